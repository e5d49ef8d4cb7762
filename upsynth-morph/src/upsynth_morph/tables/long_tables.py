"""Reads a long table of word forms, once its columns are known.

A long table has a line for each form, with its lemma and its tags, as in UniMorph's `walk, walked, V;PST`. Each line
becomes an `Entry`. `known` are the tags of a learned model for which new data is read, and are otherwise empty.
"""

from __future__ import annotations

import re
from collections.abc import Sequence, Set

from upsynth import InputError, Row, Table
from upsynth_morph.tables.entries import Entry, Layout, forms_in, header_note, null_word, used_columns
from upsynth_morph.tables.headers import RELATED, overlap
from upsynth_morph.tables.long_columns import ROWS_FOR_REPEATS, LongColumns, may_be_tag, tag_in
from upsynth_morph.wording import some

_LANGUAGE_HEADING = re.compile(r"language(.id)?|doculect|glottocode")


def long_layout(table: Table, rows: Sequence[Row], columns: LongColumns, header: str, known: Set[str]) -> Layout:
    """Reads the rows. `header` is the user's setting: "yes", "no" or "auto"."""
    head, start = _find_header(rows, columns, header, known)
    lemma = columns.lemma
    body = [row for row in rows[start:] if head is None or row[lemma] != head[lemma] or row.filled != head.filled]
    wanted = [lemma, columns.form, *columns.tags]
    if columns.source_tags is not None:
        wanted.append(columns.source_tags)
    table.check(body, wanted)
    entries = _entries(table, body, columns)
    others = [column for column in used_columns(body) if column not in wanted]
    for column in others:
        _check_ignored_column(table, body, column, head[column] if head else "")

    def names(indices: Sequence[int]) -> str:
        return some([(head and head[column]) or str(column + 1) for column in indices])

    where = "" if wanted == [0, 1, 2] else f" (columns {names(wanted)})"
    notes = [f"read as triples of lemma, form and tags{where}, {table.source}, with {header_note(head)}"]
    if others:
        notes.append(f"passed over column {names(others)}")
    return Layout("triples", entries, notes, (), [head] if head else [], body, has_lemma=columns.source_tags is None)


def _entries(table: Table, body: Sequence[Row], columns: LongColumns) -> list[Entry]:
    """Returns an entry for each line. In a reinflection table it has two forms, since the "lemma" has tags too."""
    lemma, form, tags, _, source_tags = columns
    # A lemma such as "null" looks like a missing value, but is a word if one of its forms contains it.
    null_lemmas = {word for row in body if not row[lemma] and (word := null_word(row, lemma)) and word in row[form]}
    entries, form_columns = [], (form,) if source_tags is None else (lemma, form)
    for row in body:
        name, tag = row[lemma] or null_word(row, lemma), tag_in(row, tags)
        has_lemma = row[lemma] or name in null_lemmas
        if not (has_lemma and tag):
            missing = "tags" if has_lemma else "lemma"
            raise InputError(f"has no {missing}; a line holds a lemma, a form and tags", table.path, row.line)
        form_tags = (tag,) if source_tags is None else (tag_in(row, [source_tags]), tag)
        texts = forms_in(row, form_columns, name)
        entries.append(Entry(name, name, form_tags, texts, form_columns, table.path, row.line))
    return entries


def _check_ignored_column(table: Table, body: Sequence[Row], column: int, heading: str) -> None:
    """Raises `InputError` if the column is only a stray cell on some lines, or shows that languages are mixed."""
    filled = [row for row in body if row[column]]
    if len(filled) < len(body) / 2 and not heading:
        raise InputError(f"has a cell too many ({filled[0][column][:40]})", table.path, filled[0].line)
    if _LANGUAGE_HEADING.fullmatch(heading.casefold()) and len(languages := {row[column] for row in filled}) > 1:
        raise InputError(f"holds several languages ({some(sorted(languages))}); keep the rows of one", table.path)


def _find_header(rows: Sequence[Row], columns: LongColumns, header: str, known: Set[str]) -> tuple[Row | None, int]:
    """Returns the header, if there is one, and the index of the first row that is not a title."""
    top = columns.header_row
    if top is None:
        top = next((index for index, row in enumerate(rows) if row[columns.tags[0]]), 0)
    if header == "auto":
        has_header = columns.header_row is not None or _differs_from_data(rows, top, columns, known)
    else:
        has_header = header == "yes"
    if has_header:
        return rows[top], top
    # A line above that has related cells is not a title, but a form whose tags were forgotten.
    return None, next((index for index, row in enumerate(rows[:top]) if overlap(row.filled) > RELATED), top)


def _differs_from_data(rows: Sequence[Row], index: int, columns: LongColumns, known: Set[str]) -> bool:
    """Returns whether the row at `index` must be a header, since its lemma never recurs and its tag is not one."""
    candidate, lemma, tags = rows[index], columns.lemma, columns.tags[0]
    below = [row for row in rows[index + 1 : index + ROWS_FOR_REPEATS] if row.cells != candidate.cells]
    if not below or may_be_tag(candidate[tags], known) or any(row[lemma] == candidate[lemma] for row in below):
        return False
    values = [row[tags] for row in below]
    if any(may_be_tag(value, known) for value in values):
        return True
    # The tags are plain words, such as "past". Those recur, and a heading does not.
    return candidate[tags] not in values and len(set(values)) < len(values)
