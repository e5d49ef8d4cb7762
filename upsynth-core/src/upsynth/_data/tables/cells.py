"""Tables as rows of text cells, whatever format they came from, and the limits on their size.

Each cell is kept both as it was typed and tidied. Tidying removes stray spaces and invisible characters, composes
accents (Unicode NFC), undoes a spreadsheet's escapes, and turns marks such as `NA` or `#VALUE!` into empty cells.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path

from attrs import field, frozen

from upsynth._data.wording import list_briefly
from upsynth._errors import InputError

MOST_TABLE_BYTES = 100_000_000
MOST_ROWS = 200_000
MOST_COLUMNS = 5_000
MOST_CELLS = 2_000_000

Lines = list[tuple[int, list[str]]]
"""For each row, the number of its first line and its cells as they were typed."""

_INVISIBLE = re.compile("[\u00ad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff\x1a]")
"""Soft hyphens, zero-width spaces, direction marks, byte-order marks and DOS's end-of-file mark, which are dropped."""
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1b-\x1f\x7f-\x9f\ufffd]")
"""Other control characters, and the replacement character. They show that a file is damaged or wrongly decoded."""
_SPREADSHEET_ERROR = (
    r"#(?:[¡¿]?[^\W\d_a-z][^\s|a-z]+[!?]|\w/\w(?: N/A)?|GETTING_DATA|NV|NA|#+)|Err:5\d\d|-?1\.#(?:IND|QNAN)"
)
"""What spreadsheets show for a failed formula, in any language: #VALUE!, #¿NOMBRE?, #Н/Д."""
_MISSING = (
    r"[-‐-―−_?…]+|:?--+:?|\.|[nN]/[aA]|n\.a\.|N\.A\.|NA|NaN|NaT|NULL|<NA>|[<(](?:null|NULL)[>)]|\\N|"
    + _SPREADSHEET_ERROR
)
"""What people and programs write in a cell that has no value."""
_is_spreadsheet_error = re.compile(_SPREADSHEET_ERROR).fullmatch
_is_missing_mark = re.compile(_MISSING).fullmatch
_UNTIDY = re.compile(rf"\|(?:[ '=]|(?:{_MISSING})\|)| [ |]|\ufffd")
"""Matches a row, with bars around its cells, in which some cell needs tidying."""


@frozen
class Row:
    """One row of a table: the number of its first line, its cells as `typed`, and the tidied `cells`.

    A tidied cell is empty if it marks a missing value, as a dash or NA does. `row[i]` is empty past the row's end.
    """

    line: int
    typed: Sequence[str]
    cells: Sequence[str]

    def __getitem__(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def filled(self) -> list[str]:
        """The tidied cells that are not empty."""
        return list(filter(None, self.cells))


@frozen
class Table:
    """The rows of a file or a DataFrame, blank ones included.

    `source` tells the user how the cells were found, as in "separated by commas". `separator` is empty for a workbook
    or a DataFrame. `quotes` is whether quotation marks enclose cells. `has_header` is true if the first row is known to
    be a header. `doubts` maps a line and a column to the reason why that cell may not hold what its author meant.
    """

    path: Path
    rows: Sequence[Row]
    source: str
    separator: str = ""
    quotes: bool = True
    has_header: bool = False
    doubts: Mapping[tuple[int, int], str] = field(factory=dict)

    def check(self, rows: Iterable[Row], columns: Collection[int]) -> None:
        """Raises `InputError` if one of these cells is in `doubts`, as a date or a formula with no value is."""
        lines = {row.line for row in rows} if self.doubts else ()
        for (line, column), cause in self.doubts.items():
            if line in lines and column in columns:
                raise InputError(cause, self.path, line)

    @property
    def notes(self) -> list[str]:
        """Notes for the user that hold however the table is used: the spreadsheet errors in it."""
        changed = (row for row in self.rows if row.cells is not row.typed)
        errors = [(row.line, cell) for row in changed for cell in row.typed if _is_spreadsheet_error(cell.strip())]
        places = list_briefly([f"{cell.strip()} on line {line}" for line, cell in errors])
        return [f"{self.path.name}: spreadsheet errors read as empty cells: {places}"] if errors else []


def limit_error(limit: int, things: str, path: Path, line: int | None = None) -> InputError:
    return InputError(f"has more than the limit of {limit:,} {things}", path, line)


def within_limits(lines: Iterable[tuple[int, list[str]]], path: Path) -> Lines:
    """Returns the lines up to the last that is not blank. Raises `InputError` as soon as they pass a limit.

    Blank rows and cells at the end do not count as rows or columns, since spreadsheets often write thousands of them.
    """
    kept: Lines = []
    cell_count = filled_rows = width = last_filled = 0
    for line, typed in lines:
        cell_count += len(typed) or 1
        if is_filled := any(typed):
            filled_rows, last_filled = filled_rows + 1, len(kept) + 1
            if len(typed) > width and any(islice(typed, width, None)):
                width = max(column for column, cell in enumerate(typed, 1) if cell)
        if width > MOST_COLUMNS:
            raise limit_error(MOST_COLUMNS, "columns", path, line)
        if cell_count > MOST_CELLS or filled_rows * width > MOST_CELLS:
            raise limit_error(MOST_CELLS, "cells", path, line)
        if line <= MOST_ROWS:
            kept.append((line, typed))
        elif is_filled:
            raise limit_error(MOST_ROWS, "rows", path, line)
    return kept[:last_filled]


def tidy_rows(lines: Lines, path: Path) -> list[Row]:
    """Returns a `Row` for each line. To save memory, one that needs no tidying has one list as `typed` and `cells`."""
    return [
        Row(line, typed, typed if _is_tidy(typed) else [cell and _tidy_cell(cell, path, line) for cell in typed])
        for line, typed in lines
    ]


def _is_tidy(cells: Sequence[str]) -> bool:
    """Returns whether no cell needs tidying. One test of the whole row is much faster than tidying each cell."""
    text = f"|{'|'.join(cells)}|"
    return text.isprintable() and not _UNTIDY.search(text) and unicodedata.is_normalized("NFC", text)


def _tidy_cell(cell: str, path: Path, line: int) -> str:
    """Returns a cell's tidied text. Raises `InputError`, naming `path` and `line`, if it holds a control character."""
    if control := _CONTROL.search(cell):
        raise InputError(
            f"holds {control[0]!a}, which is not text; is the file damaged, or in another encoding?", path, line
        )
    text = unicodedata.normalize("NFC", " ".join(_INVISIBLE.sub("", cell).split()))
    if text.startswith(("'-", "'=", "'+", "'@")):  # The apostrophe stops a spreadsheet from seeing a formula.
        text = text[1:]
    elif quoted := re.fullmatch('="([^"]*)"', text):  # This form stops it from seeing a number or a date.
        text = quoted[1]
    return "" if _is_missing_mark(text) else text
