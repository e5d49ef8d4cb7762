"""Files as rows of cells: text with tabs, commas or semicolons, and Excel workbooks."""

from __future__ import annotations

import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from attrs import frozen

from upsynth import InputError, read_bytes, read_text, read_text_and_encoding
from upsynth_morph.wording import some

SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".xlsx")
MOST_BYTES = 20_000_000
MOST_UNPACKED_BYTES = 50_000_000
MOST_ROWS = 200_000
MOST_COLUMNS = 5_000
MOST_CELLS = 2_000_000
SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas"}

_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff\x1a"))
_NOTHING = re.compile(r"[-‐-―−_?]+|#?n/a", re.IGNORECASE)
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1b-\x1f\x7f-\x9f\ufffd]")
_SPREADSHEET_ERRORS = ("#NAME?", "#REF!", "#VALUE!", "#ERROR!", "#DIV/0!")


@frozen
class Row:
    """A line's cells, as typed and tidied. A tidied cell is empty if it stands for nothing, as a dash does."""

    line: int
    typed: Sequence[str]
    cells: Sequence[str]

    def __getitem__(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


@frozen
class Table:
    """`rows` includes the blank ones. `source` says, for the user, how the file was cut into cells."""

    path: Path
    rows: Sequence[Row]
    separator: str
    source: str


def read_table(path: Path, encoding: str | None, is_new: bool = False) -> Table:
    """`is_new` says that `encoding` may have been meant for another file: the one that a model was learned from."""
    if path.suffix.lower() == ".xlsx" or (path.is_file() and zipfile.is_zipfile(path)):
        return _read_workbook(path)
    given = None if encoding and is_new and _is_utf8(path) else encoding
    text, encoding = read_text_and_encoding(path, given, MOST_BYTES)
    separator = _separator(text)
    if text.count(separator) > MOST_CELLS:
        raise InputError(f"has more than the limit of {MOST_CELLS:,} cells", path)
    source = f"separated by {SEPARATORS[separator]}"
    if not encoding.startswith(("ascii", "utf-8")):
        source = f"in {encoding}, {source}"
    return Table(path, _rows(_split(text, separator, path), path), separator, source)


def _is_utf8(path: Path) -> bool:
    with suppress(InputError):
        return path.is_file() and "\0" not in read_text(path, "utf-8", MOST_BYTES)
    return False


def _separator(text: str) -> str:
    """The one that most lines have. Those in quotes do not count, nor the semicolons of tags such as V;PST."""
    lines = re.sub(r'"[^"\n]*"', "x", text[:100_000]).splitlines()
    untagged = [re.sub(r"(?<=[A-Z0-9]); ?(?=[A-Z0-9])", "", line) for line in lines]
    counts = {mark: Counter(line.count(mark) for line in untagged if mark in line) for mark in SEPARATORS}
    most = max(each.total() for each in counts.values())
    if not most:  # One column, unless those semicolons stand between phonemes.
        return ";" if any(";" in line and line.isupper() for line in lines) else "\t"
    if counts["\t"].total() > most / 2:
        return "\t"
    # On a tie, the one whose count is the same on most lines, and then the commoner.
    return max(";,", key=lambda mark: (counts[mark].total(), [each[::-1] for each in counts[mark].most_common(1)]))


def _split(text: str, separator: str, path: Path) -> Iterator[tuple[int, Sequence[str]]]:
    text = re.sub(f'" +(?=[{separator}\r\n]|$)', '"', text)
    lines = io.StringIO(text, newline=None)
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True), 1
    unpaired = "has a quotation mark that is not closed at the end of its cell"
    try:
        for cells in reader:
            # Two stray marks, one above the other, make one cell of all that lies between them.
            if any("\n" in cell and cell.count(separator) >= max(len(cells) - 1, 1) for cell in cells):
                raise InputError(unpaired, path, line)
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        too_long = "field limit" in str(error) and line == reader.line_num
        cause = f"has a cell of more than {csv.field_size_limit():,} characters" if too_long else unpaired
        raise InputError(cause, path, line) from error


def _read_workbook(path: Path) -> Table:
    """The first sheet that holds a table, as a cover sheet or a page of notes does not."""
    from openpyxl import load_workbook

    content, found = io.BytesIO(read_bytes(path, MOST_BYTES)), list[Table]()
    try:
        if sum(part.file_size for part in zipfile.ZipFile(content).infolist()) > MOST_UNPACKED_BYTES:
            raise InputError(f"unpacks to more than the limit of {MOST_UNPACKED_BYTES / 1e6:g} MB", path)
        with warnings.catch_warnings(action="ignore"):  # They are about styles and the like.
            sheets = load_workbook(content, read_only=True, data_only=True, keep_links=False).worksheets
            for sheet in sorted(sheets, key=lambda sheet: sheet.sheet_state != "visible"):
                rows, others = _rows(_cells(sheet), path), [repr(each.title) for each in sheets if each is not sheet]
                source = f"in sheet {sheet.title!r}" + f" (not {some(others)})" * bool(others)
                if any(len(row.filled) > 1 for row in rows):
                    return Table(path, rows, "\t", source)
                found += [Table(path, rows, "\t", source)] if rows and not found else []
    except InputError:
        raise
    except Exception as error:  # openpyxl raises whatever its zip and XML readers do.
        raise InputError(f"is not a whole Excel workbook ({error}); save it as .xlsx or CSV", path) from error
    return found[0] if found else Table(path, [], "\t", "")


def _cells(sheet: Any) -> Iterator[tuple[int, Sequence[str]]]:
    sheet.reset_dimensions()  # Some programs write them wrong.
    for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
        # Excel turns the words true and false into truth values.
        yield (
            line,
            ["" if value is None else str(value).lower() if type(value) is bool else str(value) for value in values],
        )


def _rows(lines: Iterable[tuple[int, Sequence[str]]], path: Path) -> list[Row]:
    rows, count, filled, width, last = [], 0, 0, 0, 0
    for line, typed in lines:
        count, filled = count + (len(typed) or 1), filled + any(typed)
        if any(islice(typed, width, None)):
            width = max(column for column, cell in enumerate(typed, 1) if cell)
        if width > MOST_COLUMNS:
            raise InputError(f"has more than the limit of {MOST_COLUMNS:,} columns", path, line)
        if max(count, filled * width) > MOST_CELLS:
            raise InputError(f"has more than the limit of {MOST_CELLS:,} cells", path, line)
        if any(typed) and line > MOST_ROWS:
            raise InputError(f"has more than the limit of {MOST_ROWS:,} rows", path, line)
        if line <= MOST_ROWS:
            rows.append(Row(line, typed, [cell and _tidy(cell, path, line) for cell in typed]))
            last = len(rows) if any(typed) else last
    return rows[:last]


def _tidy(cell: str, path: Path, line: int) -> str:
    if control := _CONTROL.search(cell):
        raise InputError(
            f"holds {control[0]!a}, which is not text; is the file damaged, or in another encoding?", path, line
        )
    if cell in _SPREADSHEET_ERRORS:
        raise InputError(f"holds {cell}, where a spreadsheet took a form for a formula; type it as text", path, line)
    text = unicodedata.normalize("NFC", " ".join(cell.translate(_INVISIBLE).split()))
    text = re.sub(r"^'(?=[-=+@])", "", text)  # What keeps a cell from being a formula.
    return "" if _NOTHING.fullmatch(text) else text
