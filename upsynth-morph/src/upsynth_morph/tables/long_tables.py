"""Tables with a line for each form: UniMorph's triples, and the long tables of Paralex, CLDF and SIGMORPHON."""

from __future__ import annotations

import re
from collections.abc import Sequence, Set
from functools import lru_cache
from itertools import permutations
from statistics import fmean
from typing import NamedTuple

from attrs import evolve

from upsynth import InputError, Row, Settings, Table
from upsynth_morph.tables.entries import Entry, Layout, forms_in, header_note, mark_in, named_column, used_columns
from upsynth_morph.tables.headers import has_terms, overlap
from upsynth_morph.tags import TRANSDUCER_TAG
from upsynth_morph.wording import some

ROLES = ("lemma", "form", "tags")

_TAG = re.compile(r"[A-Z0-9][A-Z0-9._+()-]*")
_KEYED = re.compile(r"\w+=[^\s=]+([,;|] ?\w+=[^\s=]+)*")
_LEMMA = ("lemmas?|lexemes?", "(lemma|lexeme|entry) id|headword|citation( form)?")
_SPELLED = ("orth form", "(inflected |word ?|surface |target )?forms?|inflection|inflected|orthography", "value|word")
_SOUNDED = ("phon form|segments|ipa|(phonemic|phonetic|phonological)( form)?|transcription",)
_TAGS = ("tags?|features?|feats|msd|(paradigm )?cells?( id)?", "unimorph( tags?| features)?|slot|feature bundle")
_CATEGORY = re.compile(
    r"case|num(ber)?|person|tense|mood|aspect|voice|gender|polarity|definiteness|degree|possess(or|ion)|animacy|state"
)
_ADVICE = "say which columns to read, by heading or number, with --set lemma=... --set form=... --set tags=..."
_TOP = 20
"""A header is sought in the first so many rows."""
_SAMPLE, _WIDEST = 200, 16
"""The most rows and columns from which the layout is judged."""
_LONG_SAMPLE = 5000
"""Enough lines for a tag to come again, however large the paradigm."""


class LongColumns(NamedTuple):
    """The indices of the columns that hold the lemma, the form and the tags.

    `head` is the index of the header row, if a header named them. In a reinflection table, the lemma is just another
    form, and the column `source` has its tags.
    """

    lemma: int
    form: int
    tags: tuple[int, ...]
    head: int | None = None
    source: int | None = None


def rejoin_tags(rows: list[Row]) -> list[Row]:
    """Mends lines such as `walk;walked;V;PST`, whose tags were not quoted."""
    tags = [list(filter(None, row.cells[2:])) for row in rows[:_SAMPLE] if not row[0].isupper()]
    split = [len(cells) > 1 for cells in tags if cells and all(map(_TAG.fullmatch, cells)) and not cells[0].isdigit()]
    if len(split) <= len(rows[:_SAMPLE]) / 2 or not any(split) or named_columns(rows, False, wider_than=3):
        return rows
    return [evolve(row, cells=[row[0], row[1], ";".join(filter(None, row.cells[2:]))]) for row in rows]


def find_columns(table: Table, rows: Sequence[Row], settings: Settings, known: Set[str]) -> LongColumns | None:
    """Finds the columns of a long table, or returns None for a wide one. `known` are a model's tags."""
    columns = (
        _chosen_columns(table, rows, settings, known)
        or named_columns(rows, _by_sound(settings))
        or _tagged_columns(table, rows, known)
        or (None if known or settings["ignore"] != "auto" else _repeating_columns(table, rows))
    )
    if not (columns or known) and settings["layout"] == "auto" and _roles(rows, 0, False).keys() == {"form", "tags"}:
        raise InputError(f"has forms and tags, but no column of lemmas; {_ADVICE}, or --set layout=wide", table.path)
    return columns


def _by_sound(settings: Settings) -> bool:
    return settings["sounds"] in ("ipa", "arpabet")


def _chosen_columns(table: Table, rows: Sequence[Row], settings: Settings, known: Set[str]) -> LongColumns | None:
    """The columns that the settings name. A model's own settings are ignored if they do not fit a new table."""
    given = {role: [name.strip() for name in settings[role].split(",")] for role in ROLES if settings.get(role)}
    if not given:
        return None
    names = {name.casefold() for listed in given.values() for name in listed if not name.isdecimal()}
    head = next((i for i, row in enumerate(rows[:_TOP]) if names & set(map(str.casefold, row.cells))), None)
    used = used_columns(rows[:_SAMPLE])
    headings = () if head is None else rows[head].cells
    places = {
        name: named_column(name, headings, used[-1] + 2, table.path) for listed in given.values() for name in listed
    }
    if absent := [name for name, column in places.items() if column is None]:
        if known:
            return None
        first = next((row for row in rows if len(row.filled) > 2), rows[0])
        raise InputError(f"has no column {absent[0]!r}; line {first.line} has {some(first.filled)}", table.path)
    chosen = {role: tuple(places[name] or 0 for name in listed) for role, listed in given.items()}
    if head is None:
        head = next((i for i in range(len(rows[:_TOP])) if len(_roles(rows, i, False)) > 1), None)
    if head is not None:
        chosen = _roles(rows, head, _by_sound(settings)) | chosen
    taken = [column for columns in chosen.values() for column in columns]
    if len(left := [column for column in used if column not in taken]) == len(ROLES) - len(chosen):
        taken += left
        chosen |= {role: (left.pop(0),) for role in ROLES if role not in chosen}
    is_whole = len(chosen) == len(ROLES) and len(set(taken)) == len(taken) == 2 + len(chosen["tags"])
    if known and not (is_whole and (names or any(_tags(row, chosen["tags"]) in known for row in rows))):
        return None
    if not is_whole:
        raise InputError(f"needs a column each for the lemma and the form, and others for tags; {_ADVICE}", table.path)
    return LongColumns(chosen["lemma"][0], chosen["form"][0], chosen["tags"], head)


def named_columns(rows: Sequence[Row], by_sound: bool, wider_than: int = 0) -> LongColumns | None:
    """Finds the columns by a header such as `lemma, form, tags`."""
    for place, row in enumerate(rows[:_TOP]):
        if len(found := _roles(rows, place, by_sound)) == len(ROLES) and len(row.filled) > wider_than:
            return LongColumns(found["lemma"][0], found["form"][0], found["tags"], place)
    return None


def _roles(rows: Sequence[Row], place: int, by_sound: bool) -> dict[str, tuple[int, ...]]:
    """The columns of each role, if the row at index `place` is read as a header."""
    names = [re.sub(r"[\W_]+", " ", cell.casefold()) for cell in rows[place].cells[: _WIDEST * 4]]
    lemmas, tags = _matching(_LEMMA, names), _matching(_TAGS, names)[:1]
    categories = [column for column, name in enumerate(names) if _CATEGORY.fullmatch(name)]
    if not tags and {names[column] for column in categories} - {"gender", "animacy"}:  # Those are a lexeme's own.
        tags = categories
    meanings = _matching(["parameter id"], names)  # CLDF's name for either.
    lemmas, tags = (lemmas or meanings, tags) if tags else (lemmas, meanings)
    forms = _matching(_SOUNDED + _SPELLED if by_sound else _SPELLED + _SOUNDED, names)
    forms.sort(key=lambda column: not any(row[column] for row in rows[place + 1 : _SAMPLE]))
    return {role: tuple(columns) for role, columns in zip(ROLES, (lemmas[:1], forms[:1], tags), strict=True) if columns}


def _matching(patterns: Sequence[str], names: Sequence[str]) -> list[int]:
    return [column for pattern in patterns for column, name in enumerate(names) if re.fullmatch(pattern, name)]


def _tagged_columns(table: Table, rows: Sequence[Row], known: Set[str]) -> LongColumns | None:
    """Finds the columns by one whose cells look like tags."""
    sample = [row for row in rows[:_SAMPLE] if len(row.filled) > 1]
    used = used_columns(sample)
    if len(used) > 3 and all(row[used[0]].isdigit() for row in sample[1:] or sample):  # The rows' numbers.
        del used[0]
    half = max(len(sample) / 2, 1)
    bundles = {i: sum(_is_bundle(row[i]) or row[i] in known for row in sample) for i in used[:_WIDEST]}
    found = [column for column, count in bundles.items() if count >= half]
    if len(used) in (3, 4) and found == [used[0], used[0] + 2] and min(bundles[i] for i in found) > len(sample) * 0.9:
        return LongColumns(used[0] + 1, used[0] + 3, (used[0] + 2,), source=used[0])  # SIGMORPHON's reinflection.
    if any(sum(_is_bundle(cell) or cell in known for cell in set(row.filled)) > 1 for row in sample[:1]):
        return None  # Tags side by side head a wide table.
    if (
        not found
        and used
        and used[-1] == used[0] + 2
        and not all(row[used[-1]].isdigit() for row in sample[1:] or sample)
    ):
        last = [(row.filled[0], row[used[-1]]) for row in sample]
        found = used[-1:] * (sum(_is_tags(pair[1], known) and overlap(pair) < 0.5 for pair in last) >= half)
    if not found or (found[0] == used[0] and bundles[found[0]] < 2):
        return None
    tags, others = found[0], [column for column in used if column != found[0]]
    if len(others) == 1:  # With no forms given, theirs is the column before the tags or, if there is none, the last.
        return LongColumns(others[0], tags - 1 if tags > others[0] + 1 else max(tags, others[0]) + 1, (tags,))
    if not others:
        return None
    place, (first, second) = used.index(tags), _repeats(rows, *others[:2])
    if len(others) > 2 and (place not in (1, 2) or second > 2 * first + 1):
        raise InputError(f"has tags in column {tags + 1}, among {len(used)} columns; {_ADVICE}", table.path)
    if second > 2 * first + 1:  # It is the lemma that comes again and again.
        return LongColumns(others[1], others[0], (tags,))
    if place == 0 and not first:
        raise InputError(f"has tags in column {tags + 1}, and either other may be the lemma; {_ADVICE}", table.path)
    return LongColumns(others[0], others[1], (tags,))


def _repeats(rows: Sequence[Row], *columns: int) -> tuple[int, ...]:
    """For each column, how many of its cells have come before, in the different lines that have them all."""
    lines = {cells for row in rows if all(cells := tuple(map(row.__getitem__, columns)))}
    return tuple(len(lines) - len({cells[i] for cells in lines}) for i in range(len(columns)))


def _repeating_columns(table: Table, rows: Sequence[Row]) -> LongColumns | None:
    """Finds the columns by repetition: lemmas and tags recur but their pairs do not, and a form is like its lemma."""
    sample = list({tuple(row.cells): row for row in rows[:_LONG_SAMPLE] if len(row.filled) > 2}.values())
    used = [i for i in used_columns(sample)[:_WIDEST] if sum(any(map(str.isalpha, row[i])) for row in sample) > 1]
    cells = {column: [row[column] for row in sample] for column in used}
    kinds = {column: len(set(texts)) for column, texts in cells.items()}
    repeating = [i for i in used if 1 < kinds[i] <= len(sample) * 0.7 and cells[i].count("") < len(sample) / 10]
    found = [
        LongColumns(lemma, form, (tags,))
        for lemma, tags in permutations(repeating, 2)
        if len(set(zip(cells[lemma], cells[tags], strict=True))) > len(sample) * 0.9
        for form in used
        if kinds[form] > max(kinds[lemma], kinds[tags])
        and _resemblance(sample, lemma, form)
        > 0.4
        > max(_resemblance(sample, lemma, tags), _resemblance(sample, form, tags))
    ]
    if len(found) > 1:
        raise InputError(f"seems to have a line for each form; {_ADVICE}, or else --set layout=wide", table.path)
    return found[0] if found else None


def _resemblance(rows: Sequence[Row], one: int, other: int) -> float:
    pairs = [(row[one], row[other].replace(" ", "")) for row in rows[:_SAMPLE] if row[one] and row[other]]
    return fmean([max(overlap(pair), overlap(pair, -1)) for pair in pairs] or [0])


def _is_tags(text: str, known: Set[str]) -> bool:
    return ";" in text or text in known or bool(_TAG.fullmatch(text)) or _is_bundle(text)


def _is_bundle(text: str) -> bool:
    """Whether a text is like V;PST, case=NOM,num=PL or nom.pl, and not a form with dots or semicolons in it."""
    if _KEYED.fullmatch(text) or TRANSDUCER_TAG.fullmatch(text):
        return True
    if " " in _bundle(text) or not re.search(r"\w[.;] ?\w|\);", text):
        return False
    return (";" in text and not text.islower()) or has_terms(text)


@lru_cache(1 << 14)
def _bundle(text: str) -> str:
    return ";".join(filter(None, map(str.strip, text.split(";"))))


def _tags(row: Row, columns: Sequence[int]) -> str:
    return _bundle(row[columns[0]] if len(columns) == 1 else ";".join(map(row.__getitem__, columns)))


def long_layout(table: Table, rows: Sequence[Row], columns: LongColumns, header: str, known: Set[str]) -> Layout:
    lemma, form, tags, _, source = columns
    head, first = _header(rows, columns, header, known)
    body = [row for row in rows[first:] if head is None or row[lemma] != head[lemma] or row.filled != head.filled]
    wanted = [lemma, form, *tags, *([] if source is None else [source])]
    table.check(body, wanted)
    words = {mark for row in body if not row[lemma] and (mark := mark_in(row, lemma)) and mark in row[form]}
    entries, places = [], (form,) if source is None else (lemma, form)
    for row in body:
        name, bundle = row[lemma] or mark_in(row, lemma), _tags(row, tags)
        if not (has_lemma := row[lemma] or name in words) or not bundle:
            missing = "tags" if has_lemma else "lemma"
            raise InputError(f"has no {missing}; a line holds a lemma, a form and tags", table.path, row.line)
        bundles = (bundle,) if source is None else (_tags(row, [source]), bundle)
        entries.append(Entry(name, name, bundles, forms_in(row, places, name), places, table.path, row.line))
    others = [column for column in used_columns(body) if column not in wanted]
    for column in others:
        odd = [row for row in body if row[column]]
        if len(odd) < len(body) / 2 and not (head and head[column]):
            raise InputError(f"has a cell too many ({odd[0][column][:40]})", table.path, odd[0].line)
        is_language = head and re.fullmatch(r"language(.id)?|doculect|glottocode", head[column].casefold())
        if is_language and len(languages := sorted({row[column] for row in odd})) > 1:
            raise InputError(f"holds several languages ({some(languages)}); keep the rows of one", table.path)

    def names(columns: Sequence[int]) -> str:
        return some([(head and head[column]) or str(column + 1) for column in columns])

    where = "" if wanted == [0, 1, 2] else f" (columns {names(wanted)})"
    notes = [f"read as triples of lemma, form and tags{where}, {table.source}, with {header_note(head)}"]
    notes += [f"passed over column {names(others)}"] if others else []
    return Layout("triples", source is None, (), [head] if head else [], body, entries, notes)


def _header(rows: Sequence[Row], columns: LongColumns, header: str, known: Set[str]) -> tuple[Row | None, int]:
    """Returns the header, if any, and the index of the first row that is not a title."""
    lemma, _, (tags, *_), named, _ = columns
    first = next((i for i, row in enumerate(rows) if row[tags]), 0) if named is None else named
    top, rest = rows[first], [row for row in rows[first + 1 : first + _LONG_SAMPLE] if row.cells != rows[first].cells]
    odd_one = bool(rest) and not _is_tags(top[tags], known)
    if not any(_is_tags(row[tags], known) for row in rest):  # Tags in plain words come again, and a heading does not.
        values = [row[tags] for row in rest]
        odd_one &= top[tags] not in values and len(set(values)) < len(values)
    is_data = any(row[lemma] == top[lemma] for row in rest)
    if header == "yes" or (header == "auto" and (named is not None or (odd_one and not is_data))):
        return top, first
    # A line whose tags were forgotten is not a title.
    return None, next((i for i, row in enumerate(rows[:first]) if overlap(row.filled) > 0.25), first)
