"""The records that a table is read into, whatever its layout."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from attrs import frozen

from upsynth import InputError, Row
from upsynth_morph.wording import some

_MARKS = frozenset(["NA", "NaN", "NULL", "nan", "null", "None"])
"""What programs write for a missing value, and some languages have as a word."""
DEFECTIVE = "#DEF#"
"""Paralex's mark for a form that the language lacks."""
_NO_FORM = frozenset([DEFECTIVE, "#MISSING#"])


class Entry(NamedTuple):
    """One line's cells for forms. Entries with the same `lexeme` belong together. An empty text is a missing form."""

    lexeme: Hashable
    lemma: str
    tags: tuple[str, ...]
    texts: Sequence[str]
    columns: Sequence[int]
    path: Path
    line: int


@frozen
class Layout:
    """`heads` are the header's rows, and `body` the rows that are data, also those that give no form.

    `has_lemma` is false if a lexeme goes by its first form.
    """

    kind: str
    has_lemma: bool
    headings: tuple[str, ...]
    heads: Sequence[Row]
    body: Sequence[Row]
    entries: Sequence[Entry]
    notes: Sequence[str]


def used_columns(rows: Iterable[Row]) -> list[int]:
    return [column for column, cells in enumerate(zip_longest(*(row.cells for row in rows))) if any(cells)]


def named_column(name: str, headings: Sequence[str], width: int, path: Path) -> int | None:
    """The column that a setting names: by its exact heading, else by its heading in other capitals, else by number."""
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
    """The row's forms in these columns. A mark such as NA or null is a word only beside relatives such as nulled."""
    cells = row.cells
    texts = tuple(map(cells.__getitem__ if len(cells) > max(columns, default=0) else row.__getitem__, columns))
    if cells is row.typed and _MARKS.isdisjoint(texts) and _NO_FORM.isdisjoint(texts):
        return texts
    texts = tuple("" if text in _NO_FORM else text or mark_in(row, i) for i, text in zip(columns, texts, strict=True))
    words = [word for word in (lemma, *(text for text in texts if text not in _MARKS)) if word]
    if not words and sum(map(bool, texts)) == 1:
        return tuple(map(row.__getitem__, columns))
    return tuple(
        text if text not in _MARKS or any(text in word or text[:-1] == word for word in words) else "" for text in texts
    )


def mark_in(row: Row, column: int) -> str:
    """The word that the table reader took for a missing value, if it did."""
    typed = row.typed[column].strip() if column < len(row.typed) else ""
    return typed if typed in _MARKS else ""


def is_comment(row: Row) -> bool:
    return row[0].startswith(("# ", "// ", "sep=", "```")) or (len(cells := row.filled) == 1 and cells[0][0] == "#")
