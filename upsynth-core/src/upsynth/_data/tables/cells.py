"""A table as rows of cells, and what each cell says."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path

from attrs import field, frozen

from upsynth._data.wording import list_briefly
from upsynth._errors import InputError

MOST_BYTES = 100_000_000
MOST_ROWS = 200_000
MOST_COLUMNS = 5_000
MOST_CELLS = 2_000_000

Lines = list[tuple[int, list[str]]]
"""The cells of each row as they were typed, after the number of its first line."""

_INVISIBLE = re.compile("[\u00ad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff\x1a]")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1b-\x1f\x7f-\x9f\ufffd]")
_ERRORS = r"#(?:[¡¿]?[^\W\d_a-z][^\s|a-z]+[!?]|\w/\w(?: N/A)?|GETTING_DATA|NV|NA|#+)|Err:5\d\d|-?1\.#(?:IND|QNAN)"
"""What spreadsheets show for a failed formula, in any language: #VALUE!, #¿NOMBRE?, #Н/Д."""
_NOTHING = rf"[-‐-―−_?…]+|:?--+:?|\.|[nN]/[aA]|n\.a\.|N\.A\.|NA|NaN|NaT|NULL|<NA>|[<(](?:null|NULL)[>)]|\\N|{_ERRORS}"
_IS_ERROR, _IS_NOTHING = re.compile(_ERRORS).fullmatch, re.compile(_NOTHING).fullmatch
_UNTIDY = re.compile(rf"\|(?:[ '=]|(?:{_NOTHING})\|)| [ |]|\ufffd")


@frozen
class Row:
    """A line's cells, as typed and tidied. A tidied cell is empty if it stands for nothing, as a dash or NA does."""

    line: int
    typed: Sequence[str]
    cells: Sequence[str]

    def __getitem__(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def filled(self) -> list[str]:
        return list(filter(None, self.cells))


@frozen
class Table:
    """The rows of a file or a DataFrame, blank ones included.

    `source` says, for the user, how it was cut into cells. `separator` is empty unless it is text, and `quotes` is
    whether a quotation mark there encloses a cell. `has_header` is true if the first row is sure to be one. `doubts`
    has, by line and column, why a cell may not hold what its author meant.
    """

    path: Path
    rows: Sequence[Row]
    source: str
    separator: str = ""
    quotes: bool = True
    has_header: bool = False
    doubts: Mapping[tuple[int, int], str] = field(factory=dict)

    def check(self, rows: Iterable[Row], columns: Collection[int]) -> None:
        """Refuses a doubtful cell among those that are to be used."""
        lines = {row.line for row in rows} if self.doubts else ()
        for (line, column), cause in self.doubts.items():
            if line in lines and column in columns:
                raise InputError(cause, self.path, line)

    @property
    def notes(self) -> list[str]:
        """What the user should know, whatever the cells mean."""
        changed = (row for row in self.rows if row.cells is not row.typed)
        errors = [(row.line, cell) for row in changed for cell in row.typed if _IS_ERROR(cell.strip())]
        places = list_briefly([f"{cell.strip()} on line {line}" for line, cell in errors])
        return [f"{self.path.name}: spreadsheet errors read as empty cells: {places}"] if errors else []


def too_many(limit: int, things: str, path: Path, line: int | None = None) -> InputError:
    return InputError(f"has more than the limit of {limit:,} {things}", path, line)


def within_limits(lines: Iterable[tuple[int, list[str]]], path: Path) -> Lines:
    """The lines up to the last that is not blank."""
    kept: Lines = []
    count = filled = width = last = 0
    for line, typed in lines:
        count += len(typed) or 1
        if is_filled := any(typed):
            filled, last = filled + 1, len(kept) + 1
            if len(typed) > width and any(islice(typed, width, None)):
                width = max(column for column, cell in enumerate(typed, 1) if cell)
        if width > MOST_COLUMNS:
            raise too_many(MOST_COLUMNS, "columns", path, line)
        if count > MOST_CELLS or filled * width > MOST_CELLS:
            raise too_many(MOST_CELLS, "cells", path, line)
        if line <= MOST_ROWS:
            kept.append((line, typed))
        elif is_filled:
            raise too_many(MOST_ROWS, "rows", path, line)
    return kept[:last]


def tidied(lines: Lines, path: Path) -> list[Row]:
    """Most rows are tidy as they are, and hold their cells once."""
    return [
        Row(line, typed, typed if _is_tidy(typed) else [cell and _tidy(cell, path, line) for cell in typed])
        for line, typed in lines
    ]


def _is_tidy(cells: Sequence[str]) -> bool:
    text = f"|{'|'.join(cells)}|"
    return text.isprintable() and not _UNTIDY.search(text) and unicodedata.is_normalized("NFC", text)


def _tidy(cell: str, path: Path, line: int) -> str:
    if control := _CONTROL.search(cell):
        raise InputError(
            f"holds {control[0]!a}, which is not text; is the file damaged, or in another encoding?", path, line
        )
    text = unicodedata.normalize("NFC", " ".join(_INVISIBLE.sub("", cell).split()))
    if text.startswith(("'-", "'=", "'+", "'@")):  # What keeps a cell from being a formula.
        text = text[1:]
    elif quoted := re.fullmatch('="([^"]*)"', text):  # What keeps one from being a number or a date.
        text = quoted[1]
    return "" if _IS_NOTHING(text) else text
