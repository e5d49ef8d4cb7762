"""Reads one sheet of an Excel workbook with openpyxl, as it looks on the screen.

Every cell becomes text, and a merged cell's text is repeated in each cell that it covers. Dates, which Excel often
makes of other text, and formulas with no stored value are recorded as doubts. A doubt is an error only if a reader goes
on to use that cell. Rows (`line`) count from 1, as Excel's do, and columns from 0.
"""

from __future__ import annotations

import datetime
import io
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from upsynth._data.files import read_bytes
from upsynth._data.tables.cells import MOST_CELLS, MOST_TABLE_BYTES, Lines, Table, limit_error, tidy_rows, within_limits
from upsynth._data.wording import list_briefly
from upsynth._errors import InputError

MOST_UNPACKED_BYTES = 200_000_000
_SAMPLE_ROWS = 200
"""A sheet is chosen by looking at this many rows of each."""
_MAIN_SHEET_RATIO = 5
"""A sheet with this many times the cells of every later sheet holds the data. The later ones are notes on it."""
_MOST_MERGED_CELLS = 10 * MOST_CELLS
"""Merged ranges may overlap, so the work of filling them has a limit of its own."""
_COVER_TITLE = re.compile(
    r"cover( ?(sheet|page))?|read ?me|about|info(rmation)?|notes?|title( page)?|meta ?data|contents|legend|key|"
    r"instructions|abbreviations|sources?|licen[cs]e",
    re.IGNORECASE,
)
_FORMULA_TAG = re.compile(rb"[<:]f[ >/]")
_MERGED_RANGE = re.compile(rb"mergeCell ref=[\"']([A-Z0-9:]+)")
_DATE_AND_TIME_TYPES = (datetime.date, datetime.time, datetime.timedelta)

Doubts = dict[tuple[int, int], str]
"""For a line and a column, why that cell may not hold what its author meant."""


def read_workbook(path: Path, title: str | None, is_new: bool) -> Table:
    """Returns the sheet with this title or number or, if `title` is None, the one that holds a table.

    `is_new` says that the title was chosen for another workbook, so this one need not have it.
    """
    content = read_bytes(path, MOST_TABLE_BYTES)
    try:
        archive = ZipFile(io.BytesIO(content))
        if sum(part.file_size for part in archive.infolist()) > MOST_UNPACKED_BYTES:
            raise InputError(f"unpacks to more than the limit of {MOST_UNPACKED_BYTES / 1e6:g} MB", path)
        if _fewest_cells(archive) > MOST_CELLS:
            raise limit_error(MOST_CELLS, "cells", path)
        with warnings.catch_warnings(action="ignore"):  # They are about styles and the like.
            sheets = _open_sheets(content, values=True)
            sheet = _named_sheet(sheets, title, path, is_new) or _likeliest_sheet(sheets, path)
            doubts = Doubts()
            lines = within_limits(_sheet_lines(sheet, doubts), path)
            # In read-only mode, openpyxl reports no merged cells, and gives either formulas or their values.
            xml = archive.read(sheet._worksheet_path)
            if _FORMULA_TAG.search(xml):
                formulas = _open_sheets(content, values=False)[sheets.index(sheet)]
                _mark_formulas(sheet, formulas, lines, doubts, b"fullCalcOnLoad" in archive.read("xl/workbook.xml"))
            _fill_merged(lines, _MERGED_RANGE.findall(xml), path)
    except InputError:
        raise
    except Exception as error:  # openpyxl raises whatever its zip and XML readers do.
        raise InputError(f"is not a whole Excel workbook ({error}); save it as .xlsx or CSV", path) from error
    others = [other for other in sheets if other is not sheet]
    source = f"in sheet {sheet.title!r}" + (f" (not {_titles(others)})" if others else "")
    return Table(path, tidy_rows(within_limits(lines, path), path), source, doubts=doubts)


def _fewest_cells(archive: ZipFile) -> int:
    """Returns the cell count of the smallest sheet, without parsing it, which takes half a minute at the limit."""
    names = [name for name in archive.namelist() if re.fullmatch(r"xl/worksheets/[^/]*\.xml", name)]
    return min((archive.read(name).count(b"</c>") for name in names), default=0)


def _open_sheets(content: bytes, values: bool) -> list[Any]:
    from openpyxl import load_workbook

    book = load_workbook(io.BytesIO(content), read_only=True, data_only=values, keep_links=False)
    sheets: list[Any] = book.worksheets
    for sheet in sheets:
        sheet.reset_dimensions()  # Some programs write them wrong.
    return sheets


def _named_sheet(sheets: Sequence[Any], title: str | None, path: Path, is_new: bool) -> Any:
    """Returns the sheet with this title, in any letter case, or else with this number; or None if none is asked for."""
    if title is None:
        return None
    by_name = {str(number): sheet for number, sheet in enumerate(sheets, 1) if not is_new}
    by_name |= {sheet.title.strip().casefold(): sheet for sheet in sheets}
    if title.strip().casefold() not in by_name and not is_new:
        raise InputError(f"has no sheet {title!r}; it has {_titles(sheets)}", path)
    exact = (sheet for sheet in sheets if sheet.title == title)
    return next(exact, by_name.get(title.strip().casefold()))


def _likeliest_sheet(sheets: Sequence[Any], path: Path) -> Any:
    """Returns the sheet that holds a table, and not a cover or notes. Raises `InputError` if several may."""
    samples = {sheet: _first_rows(sheet) for sheet in sheets}

    def rank(sheet: Any) -> tuple[bool, bool, bool, bool]:
        sample = samples[sheet]
        has_columns = any(len(row) > 1 for row in sample)
        return any(sample), sheet.sheet_state == "visible", not _is_cover(sheet, sample), has_columns

    best_rank = max(map(rank, sheets))
    best = [sheet for sheet in sheets if rank(sheet) == best_rank]
    first_size, *later_sizes = (sum(map(len, samples[sheet])) for sheet in best)
    if any(first_size < _MAIN_SHEET_RATIO * size for size in later_sizes):
        titles = _titles(best)
        raise InputError(f"has several sheets that may be the data ({titles}); choose one with --set sheet=NAME", path)
    return best[0]


def _titles(sheets: Iterable[Any]) -> str:
    return list_briefly([repr(sheet.title) for sheet in sheets])


def _first_rows(sheet: Any) -> list[list[str]]:
    """Returns the cells that are not empty in each of the sheet's first rows."""
    return [list(filter(None, row)) for _, row in islice(_sheet_lines(sheet, {}), _SAMPLE_ROWS)]


def _is_cover(sheet: Any, sample: Sequence[Sequence[str]]) -> bool:
    """Returns whether a sheet has a title such as `About`, or mostly rows that start with a label such as `Author:`."""
    labels = [row[0].rstrip().endswith(":") for row in sample if row]
    return bool(_COVER_TITLE.fullmatch(sheet.title.strip())) or sum(labels) > len(labels) / 2


def _sheet_lines(sheet: Any, doubts: Doubts) -> Iterator[tuple[int, list[str]]]:
    """Yields each row's number and its cells as text. Adds each date or time to `doubts`."""
    from openpyxl.utils.escape import unescape

    for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
        cells = []
        for column, value in enumerate(values):
            if isinstance(value, str):
                cells.append(unescape(value) if "_x" in value else value)
            elif isinstance(value, _DATE_AND_TIME_TYPES):
                cells.append(str(value).removesuffix(" 00:00:00"))
                cause = f"{_cell_name(line, column)} holds a date or a time ({cells[-1]})"
                doubts[line, column] = f"{cause}; if the spreadsheet made it one, format the cell as text and retype it"
            else:  # Excel turns the words true and false into truth values.
                cells.append("" if value is None else str(value).lower())
        yield line, cells


def _mark_formulas(values: Any, formulas: Any, lines: Lines, doubts: Doubts, is_stale: bool) -> None:
    """Adds to `doubts` each formula whose value the workbook does not store.

    A library that writes a formula cannot compute it. It stores no value, or it stores 0 and asks the spreadsheet
    program to compute everything on opening, which is what `is_stale` says.
    """
    formula_cells = [
        (line, column, stored, cell.value)
        for line, rows in enumerate(zip(values.iter_rows(), formulas.iter_rows(), strict=True), 1)
        for column, (stored, cell) in enumerate(zip(*rows, strict=True))
        if cell.data_type == "f"
    ]
    is_stale = is_stale and not any(stored.value for _, _, stored, _ in formula_cells)
    for line, column, stored, formula in formula_cells:
        if stored.data_type == "n" and (stored.value is None or is_stale):  # An empty cell has the numeric type, "n".
            _set_cell(lines, line, column, formula if isinstance(formula, str) else "=")
            advice = "open the workbook in a spreadsheet program and save it"
            doubts[line, column] = f"{_cell_name(line, column)} holds a formula with no stored value; {advice}"


def _fill_merged(lines: Lines, ranges: Iterable[bytes], path: Path) -> None:
    """Copies the text of each merged cell to all the cells that it covers, unless it is a title across the table."""
    from openpyxl.worksheet.cell_range import CellRange

    table_start = next((line for line, cells in lines if _count_filled(cells) > 1), 0)
    last_line, cells_written = len(lines), 0
    for merged in (CellRange(reference.decode()) for reference in ranges):
        cells = lines[merged.min_row - 1][1] if merged.min_row <= last_line else []
        text = cells[merged.min_col - 1] if merged.min_col <= len(cells) else ""
        if not text:
            continue
        looks_like_title = merged.min_row < table_start or " " in text or text[0].isupper()
        if looks_like_title and _count_filled(cells) == 1:
            continue
        rows = range(merged.min_row, min(merged.max_row, last_line) + 1)
        cells_written += len(rows) * merged.max_col  # Each row may have to be padded from its first column on.
        if cells_written > _MOST_MERGED_CELLS:
            raise limit_error(MOST_CELLS, "cells", path, merged.min_row)
        for line, column in product(rows, range(merged.min_col - 1, merged.max_col)):
            _set_cell(lines, line, column, text)


def _count_filled(cells: Sequence[str]) -> int:
    return len(cells) - cells.count("")


def _set_cell(lines: Lines, line: int, column: int, text: str) -> None:
    """Sets a cell's text, after adding any rows and cells that are missing before it."""
    lines.extend((number, []) for number in range(len(lines) + 1, line + 1))
    cells = lines[line - 1][1]
    cells += [""] * (column + 1 - len(cells))
    cells[column] = text


def _cell_name(line: int, column: int) -> str:
    from openpyxl.utils import get_column_letter

    return f"cell {get_column_letter(column + 1)}{line}"
