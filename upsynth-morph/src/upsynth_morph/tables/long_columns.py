"""Detects a long table of word forms, and finds which of its columns hold the lemma, the form and the tags.

A long table has a line for each form, as in `walk, walked, V;PST`. UniMorph, Paralex, CLDF and SIGMORPHON all publish
such tables, with the columns in different orders. Four kinds of evidence are tried in turn: the user's settings, the
header's names, cells that look like tags, and the pattern in which values repeat. If all fail, the table is *wide*,
with a row for each word. `known` are the tags of a learned model for which new data is read, and are otherwise empty.
"""

from __future__ import annotations

import re
from collections.abc import Sequence, Set
from functools import lru_cache
from itertools import permutations
from statistics import fmean
from typing import NamedTuple

from attrs import evolve

from upsynth import InputError, Row, Settings, Table
from upsynth_morph.tables.entries import named_column, used_columns
from upsynth_morph.tables.headers import HEADER_ROWS, SAMPLE_ROWS, has_terms, overlap, overlap_at_either_end
from upsynth_morph.tags import TRANSDUCER_TAG
from upsynth_morph.wording import some

ROLES = ("lemma", "form", "tags")
ROWS_FOR_REPEATS = 5000
"""Enough lines for a tag to recur, however many forms each word has."""
_MOST_COLUMNS, _MOST_HEADINGS = 16, 64
"""The most columns whose cells are examined, and the most whose headings are."""
_NEARLY_ALL = 0.9
_MOST_DISTINCT = 0.7
"""A column's values recur if it has no more distinct ones than this share of its cells."""
_MOST_BLANK = 0.1
"""A column of lemmas or tags has blanks in less than this share of its cells."""
_RESEMBLANCE = 0.4
"""A form's mean overlap with its lemma is above this, and the overlap of either with the tag is below it."""
_MOST_TAG_OVERLAP = 0.5
"""A cell that starts with this share of its row's first cell is a form in capitals, and not a tag."""

# The headings of each role, as regular expressions with the most certain first.
_LEMMA = ("lemmas?|lexemes?", "(lemma|lexeme|entry) id|headword|citation( form)?")
_SPELLED = ("orth form", "(inflected |word ?|surface |target )?forms?|inflection|inflected|orthography", "value|word")
_SOUNDED = ("phon form|segments|ipa|(phonemic|phonetic|phonological)( form)?|transcription",)
_TAGS = ("tags?|features?|feats|msd|(paradigm )?cells?( id)?", "unimorph( tags?| features)?|slot|feature bundle")
_CATEGORY = re.compile(
    r"case|num(ber)?|person|tense|mood|aspect|voice|gender|polarity|definiteness|degree|possess(or|ion)|animacy|state"
)
_CAPITAL_FEATURE = re.compile(r"[A-Z0-9][A-Z0-9._+()-]*")
_KEYED_FEATURES = re.compile(r"\w+=[^\s=]+([,;|] ?\w+=[^\s=]+)*")
_ADVICE = "say which columns to read, by heading or number, with --set lemma=... --set form=... --set tags=..."


class LongColumns(NamedTuple):
    """The indices of the columns that hold the lemma, the form and the tags."""

    lemma: int
    form: int
    tags: tuple[int, ...]
    header_row: int | None = None
    """The index of the header, if one names the columns."""
    source_tags: int | None = None
    """In a reinflection table, the column `lemma` holds just another form, and this column holds its tags."""


def rejoin_tags(rows: list[Row]) -> list[Row]:
    """Mends a semicolon-separated table with lines such as `walk;walked;V;PST`, whose tags were not quoted."""
    sample = rows[:SAMPLE_ROWS]
    tails = [list(filter(None, row.cells[2:])) for row in sample if not row[0].isupper()]
    tags = [tail for tail in tails if tail and all(map(_CAPITAL_FEATURE.fullmatch, tail)) and not tail[0].isdigit()]
    are_split = len(tags) > len(sample) / 2 and any(len(features) > 1 for features in tags)
    if not are_split or named_columns(rows, wider_than=len(ROLES)):
        return rows
    return [evolve(row, cells=[row[0], row[1], ";".join(filter(None, row.cells[2:]))]) for row in rows]


def find_columns(table: Table, rows: Sequence[Row], settings: Settings, known: Set[str]) -> LongColumns | None:
    """Returns the columns of a long table, or None for a wide one. Raises `InputError` if the table is ambiguous."""
    by_sound = settings["sounds"] in ("ipa", "arpabet")
    columns = (
        _columns_by_settings(table, rows, settings, known, by_sound)
        or named_columns(rows, by_sound)
        or _columns_by_tags(table, rows, known)
    )
    if columns or known:
        return columns
    if settings["ignore"] == "auto" and (columns := _columns_by_repetition(table, rows)):
        return columns
    if settings["layout"] == "auto" and _roles(rows, 0).keys() == {"form", "tags"}:
        raise InputError(f"has forms and tags, but no column of lemmas; {_ADVICE}, or --set layout=wide", table.path)
    return None


def _columns_by_settings(
    table: Table, rows: Sequence[Row], settings: Settings, known: Set[str], by_sound: bool
) -> LongColumns | None:
    """Returns the columns that the settings name. The header, or else elimination, supplies any other role.

    New data is read with its model's settings, so if those do not fit, the result is None and not an error.
    """
    given = {role: [name.strip() for name in settings[role].split(",")] for role in ROLES if settings.get(role)}
    if not given:
        return None
    names, top = [name for listed in given.values() for name in listed], range(min(len(rows), HEADER_ROWS))
    headings = {name.casefold() for name in names if not name.isdecimal()}
    header_row = next((i for i in top if headings.intersection(map(str.casefold, rows[i].cells))), None)
    header, used = () if header_row is None else rows[header_row].cells, used_columns(rows[:SAMPLE_ROWS])
    width = used[-1] + 2  # The last column may be one of forms, all of which are yet to be filled.
    column_of = {
        name: column for name in names if (column := named_column(name, header, width, table.path)) is not None
    }
    if absent := [name for name in names if name not in column_of]:
        if known:
            return None
        first = next((row for row in rows if len(row.filled) >= len(ROLES)), rows[0])
        raise InputError(f"has no column {absent[0]!r}; line {first.line} has {some(first.filled)}", table.path)

    roles = {role: tuple(column_of[name] for name in listed) for role, listed in given.items()}
    if header_row is None:
        header_row = next((i for i in top if len(_roles(rows, i)) > 1), None)
    if header_row is not None:
        roles = _roles(rows, header_row, by_sound) | roles
    columns = _completed(roles, used, header_row)
    if known:
        return columns if columns and (headings or any(tag_in(row, columns.tags) in known for row in rows)) else None
    if not columns:
        raise InputError(f"needs a column each for the lemma and the form, and others for tags; {_ADVICE}", table.path)
    return columns


def _completed(roles: dict[str, tuple[int, ...]], used: Sequence[int], header_row: int | None) -> LongColumns | None:
    """Gives the remaining columns to the remaining roles, in order. Returns None unless each role then has its own."""
    taken = [column for columns in roles.values() for column in columns]
    free, missing = [column for column in used if column not in taken], [role for role in ROLES if role not in roles]
    if missing and len(free) != len(missing):
        return None
    roles = roles | {role: (column,) for role, column in zip(missing, free, strict=False)}
    if len(set(taken)) < len(taken) or len(roles["lemma"]) > 1 or len(roles["form"]) > 1:
        return None
    return LongColumns(roles["lemma"][0], roles["form"][0], roles["tags"], header_row)


def named_columns(rows: Sequence[Row], by_sound: bool = False, wider_than: int = 0) -> LongColumns | None:
    """Finds the columns by a header such as `lemma, form, tags`, which must have more than `wider_than` cells."""
    for index, row in enumerate(rows[:HEADER_ROWS]):
        if len(roles := _roles(rows, index, by_sound)) == len(ROLES) and len(row.filled) > wider_than:
            return LongColumns(roles["lemma"][0], roles["form"][0], roles["tags"], index)
    return None


def _roles(rows: Sequence[Row], index: int, by_sound: bool = False) -> dict[str, tuple[int, ...]]:
    """Returns the columns of each role that the row at `index` names. `by_sound` prefers transcription to spelling."""
    names = [re.sub(r"[\W_]+", " ", cell.casefold()) for cell in rows[index].cells[:_MOST_HEADINGS]]

    def matching(patterns: Sequence[str]) -> list[int]:
        return [column for pattern in patterns for column, name in enumerate(names) if re.fullmatch(pattern, name)]

    lemmas, tags = matching(_LEMMA), matching(_TAGS)[:1]
    categories = [column for column, name in enumerate(names) if _CATEGORY.fullmatch(name)]
    if not tags and {names[column] for column in categories} - {"gender", "animacy"}:  # Those are a lexeme's own.
        tags = categories
    parameters = matching(["parameter id"])  # CLDF's name for whichever of the two roles has no other column.
    lemmas, tags = (lemmas or parameters, tags) if tags else (lemmas, parameters)
    forms = matching(_SOUNDED + _SPELLED if by_sound else _SPELLED + _SOUNDED)
    forms.sort(key=lambda column: not any(row[column] for row in rows[index + 1 : SAMPLE_ROWS]))  # Empty ones last.
    return {role: tuple(columns) for role, columns in zip(ROLES, (lemmas[:1], forms[:1], tags), strict=True) if columns}


def _columns_by_tags(table: Table, rows: Sequence[Row], known: Set[str]) -> LongColumns | None:
    """Finds the columns by looking for one in which at least half the cells look like tags."""

    def is_tag(cell: str) -> bool:
        return _has_several_features(cell) or cell in known

    sample = [row for row in rows[:SAMPLE_ROWS] if len(row.filled) > 1]
    if not sample:
        return None
    used = used_columns(sample)
    if len(used) > len(ROLES) and _holds_numbers(sample, used[0]):
        del used[0]
    first, half = used[0], max(len(sample) / 2, 1)
    counts = {column: sum(is_tag(row[column]) for row in sample) for column in used[:_MOST_COLUMNS]}
    found = [column for column, count in counts.items() if count >= half]
    # SIGMORPHON's reinflection tables have tags, a form, other tags, and a form that may be left empty.
    is_reinflection = len(used) in (3, 4) and found == [first, first + 2]
    if is_reinflection and min(counts[column] for column in found) > len(sample) * _NEARLY_ALL:
        return LongColumns(lemma=first + 1, form=first + 3, tags=(first + 2,), source_tags=first)
    if sum(map(is_tag, set(sample[0].filled))) > 1:
        return None  # Tags side by side head a wide table.
    if not found and used[-1] == first + 2 and not _holds_numbers(sample, last := used[-1]):
        # The third of three columns is where tags usually are, so there a single feature such as PL is enough.
        pairs = [(row.filled[0], row[last]) for row in sample]
        if sum(may_be_tag(tag, known) and overlap((lemma, tag)) < _MOST_TAG_OVERLAP for lemma, tag in pairs) >= half:
            found = [last]
    if not found or (found[0] == first and counts[first] < 2):
        return None
    return _columns_beside_tags(table, rows, used, found[0])


def _holds_numbers(rows: Sequence[Row], column: int) -> bool:
    return all(row[column].isdigit() for row in rows[1:] or rows)  # The first row may be a header.


def _columns_beside_tags(table: Table, rows: Sequence[Row], used: Sequence[int], tags: int) -> LongColumns:
    """Chooses the columns of lemmas and forms. The lemmas come first, unless the second column repeats far more."""
    first, *others = (column for column in used if column != tags)
    if not others:  # All the forms are yet to be filled. Their column is the gap before the tags, or else the last.
        return LongColumns(first, tags - 1 if tags > first + 1 else max(tags, first) + 1, (tags,))
    second = others[0]
    pairs = {(row[first], row[second]) for row in rows if row[first] and row[second]}
    first_repeats, second_repeats = (len(pairs) - len({pair[side] for pair in pairs}) for side in (0, 1))
    lemma_is_second = second_repeats > 2 * first_repeats + 1
    if len(used) > len(ROLES) and (tags not in used[1:3] or lemma_is_second):
        raise InputError(f"has tags in column {tags + 1}, among {len(used)} columns; {_ADVICE}", table.path)
    if lemma_is_second:
        return LongColumns(second, first, (tags,))
    if tags == used[0] and not first_repeats:
        raise InputError(f"has tags in column {tags + 1}, and either other may be the lemma; {_ADVICE}", table.path)
    return LongColumns(first, second, (tags,))


def _columns_by_repetition(table: Table, rows: Sequence[Row]) -> LongColumns | None:
    """Finds the columns by repetition: lemmas and tags recur but their pairs do not, and a form is like its lemma."""
    sample = list({tuple(row.cells): row for row in rows[:ROWS_FOR_REPEATS] if len(row.filled) > 2}.values())
    cells = {column: [row[column] for row in sample] for column in used_columns(sample)[:_MOST_COLUMNS]}
    with_words = [column for column in cells if sum(any(map(str.isalpha, cell)) for cell in cells[column]) > 1]
    distinct = {column: len(set(cells[column])) for column in with_words}

    def recurs(column: int) -> bool:
        is_full = cells[column].count("") < len(sample) * _MOST_BLANK
        return is_full and 1 < distinct[column] <= len(sample) * _MOST_DISTINCT

    def resemblance(one: int, other: int) -> float:
        pairs = [(row[one], row[other].replace(" ", "")) for row in sample[:SAMPLE_ROWS] if row[one] and row[other]]
        return fmean([overlap_at_either_end(pair) for pair in pairs] or [0])

    found = [
        LongColumns(lemma, form, (tags,))
        for lemma, tags in permutations(filter(recurs, with_words), 2)
        if len(set(zip(cells[lemma], cells[tags], strict=True))) > len(sample) * _NEARLY_ALL
        for form in with_words
        if distinct[form] > max(distinct[lemma], distinct[tags])
        if resemblance(lemma, form) > _RESEMBLANCE > max(resemblance(lemma, tags), resemblance(form, tags))
    ]
    if len(found) > 1:
        raise InputError(f"seems to have a line for each form; {_ADVICE}, or else --set layout=wide", table.path)
    return found[0] if found else None


def may_be_tag(text: str, known: Set[str]) -> bool:
    return ";" in text or text in known or bool(_CAPITAL_FEATURE.fullmatch(text)) or _has_several_features(text)


def _has_several_features(text: str) -> bool:
    """Returns whether a text is like V;PST, case=NOM,num=PL or nom.pl, and not a form with dots or semicolons in it."""
    if _KEYED_FEATURES.fullmatch(text) or TRANSDUCER_TAG.fullmatch(text):
        return True
    if " " in _tidy_tag(text) or not re.search(r"\w[.;] ?\w|\);", text):
        return False
    return (";" in text and not text.islower()) or has_terms(text)


@lru_cache(1 << 14)
def _tidy_tag(text: str) -> str:
    return ";".join(filter(None, map(str.strip, text.split(";"))))


def tag_in(row: Row, columns: Sequence[int]) -> str:
    """Returns the features in these columns as one tag."""
    return _tidy_tag(row[columns[0]] if len(columns) == 1 else ";".join(map(row.__getitem__, columns)))
