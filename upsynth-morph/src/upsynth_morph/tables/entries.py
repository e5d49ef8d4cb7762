"""The records that a table of word forms is read into, and helpers for reading its cells.

A *wide* table has a row for each word and a column for each tag (the name of an inflection, such as "past"). A *long*
table has a line for each form, with its lemma and its tag. Either becomes a `Layout` with an `Entry` for each line. The
input is the core's `Row`, whose `typed` cells are raw, and whose `cells` are blank for a missing value such as NA.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from attrs import frozen

from upsynth import InputError, Row
from upsynth_morph.wording import some

_NULL_WORDS = frozenset(["NA", "NaN", "NULL", "nan", "null", "None"])
"""What programs write for a missing value, and some languages have as a word."""
DEFECTIVE = "#DEF#"
"""Paralex's mark for a form that the language lacks."""
_NO_FORM = frozenset([DEFECTIVE, "#MISSING#"])


class Entry(NamedTuple):
    """The forms on one line. `tags`, `texts` and `columns` have an item for each cell, and "" is a missing form."""

    lexeme: Hashable
    """A key that is the same for all the lines of one word."""
    lemma: str
    tags: tuple[str, ...]
    texts: Sequence[str]
    columns: Sequence[int]
    path: Path
    line: int


@frozen
class Layout:
    """One table, as it was understood. `kind` is "wide", "triples" (a long table) or "words" (a list with no tags)."""

    kind: str
    entries: Sequence[Entry]
    notes: Sequence[str] = ()
    headings: tuple[str, ...] = ()
    heads: Sequence[Row] = ()
    """The rows of the header."""
    body: Sequence[Row] = ()
    """The rows that are data, including those that give no form."""
    has_lemma: bool = False
    """Whether lemmas have a column of their own. If not, an entry's first form serves as its lemma."""


def used_columns(rows: Iterable[Row]) -> list[int]:
    return [column for column, cells in enumerate(zip_longest(*(row.cells for row in rows))) if any(cells)]


def named_column(name: str, headings: Sequence[str], width: int, path: Path) -> int | None:
    """Returns the column that a setting names: by its exact heading, else in other capitals, else by number."""
    matches = [column for column, heading in enumerate(headings) if heading == name]
    matches = matches or [column for column, heading in enumerate(headings) if heading.casefold() == name.casefold()]
    if len(matches) > 1:
        numbers = some([str(column + 1) for column in matches])
        raise InputError(f"has several columns named {name!r} ({numbers}); give the number of one", path)
    if matches:
        return matches[0]
    return int(name) - 1 if name.isdecimal() and 0 < int(name) <= width else None


def header_note(head: Row | None) -> str:
    return "no header" if head is None else f"the header on line {head.line} ({some(head.filled, 6)})"


def forms_in(row: Row, columns: Sequence[int], lemma: str = "") -> tuple[str, ...]:
    """Returns the row's forms in these columns, with "" for a missing one.

    A cell such as "null" counts as a word only if its row has a related one, such as "nulled" or "nul".
    """
    cells = row.cells if len(row.cells) > max(columns, default=0) else row  # A `Row` is slower, but pads with "".
    texts = tuple(map(cells.__getitem__, columns))
    is_as_typed = row.cells is row.typed
    if is_as_typed and _NULL_WORDS.isdisjoint(texts) and _NO_FORM.isdisjoint(texts):
        return texts
    texts = tuple("" if row[column] in _NO_FORM else row[column] or null_word(row, column) for column in columns)
    words = [word for word in (lemma, *(text for text in texts if text not in _NULL_WORDS)) if word]
    if not words and len(list(filter(None, texts))) == 1:  # With nothing to compare, the core's reading stands.
        return tuple(row[column] for column in columns)

    def is_form(text: str) -> bool:
        return text not in _NULL_WORDS or any(text in word or text[:-1] == word for word in words)

    return tuple(text if is_form(text) else "" for text in texts)


def null_word(row: Row, column: int) -> str:
    """Returns the cell as it was typed if that is one of `_NULL_WORDS`, and otherwise ""."""
    typed = row.typed[column].strip() if column < len(row.typed) else ""
    return typed if typed in _NULL_WORDS else ""


def is_comment(row: Row) -> bool:
    """Returns whether a row is a comment, Excel's `sep=` line or a Markdown fence."""
    return row[0].startswith(("# ", "// ", "sep=", "```")) or (len(cells := row.filled) == 1 and cells[0][0] == "#")


def listed_lines(rows: Iterable[Row]) -> str:
    """Names some rows for a note, each by its line and its first 40 characters."""
    return some([f"line {row.line} ({' '.join(row.filled)[:40]})" for row in rows])
