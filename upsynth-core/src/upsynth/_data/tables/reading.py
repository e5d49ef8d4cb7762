"""Reads files, folders and DataFrames as tables, each with the reader for its format."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from os import PathLike
from pathlib import Path

from upsynth._data.files import find_files, read_text
from upsynth._data.frames import DataFrame, FramePath, as_path, rows_of
from upsynth._data.tables.cells import MOST_CELLS, MOST_TABLE_BYTES, Table, limit_error, tidy_rows, within_limits
from upsynth._data.tables.separated import read_separated
from upsynth._data.tables.workbooks import read_workbook
from upsynth._errors import InputError
from upsynth._objective.description_length import Settings

Sources = Iterable[str | PathLike[str] | DataFrame]

SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".dat", ".xlsx", ".xlsm")
_ZIP = b"PK\3\4"
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "is an old or encrypted Excel workbook; save it as .xlsx or CSV, with no password",
    b"{\\rt": "is rich text (RTF); save it as plain text",
    b"\x1f\x8b\x08": "is compressed; unpack it first",
}
"""The first bytes of formats that cannot be read, and the advice for each."""


def read_tables(
    paths: Sources, settings: Settings | None = None, *, is_new: bool = False
) -> tuple[list[Table], list[str]]:
    """Returns the tables in files, folders and DataFrames, and notes for the user.

    It uses the settings `encoding` and `sheet`. `is_new` says that they were chosen for other files, from which a model
    was learned. A UTF-8 file is then read as UTF-8 whatever `encoding` says, and a workbook need not have the sheet.
    """
    files, notes = find_files(map(as_path, paths), SUFFIXES)
    tables = [_read_table(file, settings or {}, is_new) for file in files]
    return tables, [*notes, *(note for table in tables for note in table.notes)]


def _read_table(path: Path, settings: Settings, is_new: bool) -> Table:
    """Returns the table in a DataFrame, a workbook or a text file. A file's first bytes tell its format."""
    if isinstance(path, FramePath):
        return _from_frame(path)
    start = _first_bytes(path)
    for signature, cause in _OTHER_FORMATS.items():
        if start.startswith(signature):
            raise InputError(cause, path)
    if start == _ZIP or path.suffix.lower() == ".xlsx":
        return read_workbook(path, settings.get("sheet"), is_new)
    encoding = settings.get("encoding")
    if encoding and is_new and _is_utf8(path):
        encoding = None
    return read_separated(path, encoding)


def _first_bytes(path: Path) -> bytes:
    with suppress(OSError):
        if path.is_file():  # A pipe can be read only once.
            with path.open("rb") as file:
                return file.read(len(_ZIP))
    return b""


def _is_utf8(path: Path) -> bool:
    """Returns whether a file is valid UTF-8. UTF-16 can be valid as that too, but it is full of zero bytes."""
    with suppress(InputError):
        return path.is_file() and "\0" not in read_text(path, "utf-8", MOST_TABLE_BYTES)
    return False


def _from_frame(path: FramePath) -> Table:
    """Returns the table that `to_csv` would write, without an index or headings that are only 0, 1, 2 and so on."""
    frame = path.frame
    if frame.size > MOST_CELLS:
        raise limit_error(MOST_CELLS, "cells", path)
    has_header = list(frame.columns) != list(range(frame.shape[1]))
    headings = [" ".join(map(str, name)).strip() if isinstance(name, tuple) else name for name in frame.columns]
    rows = list(rows_of(frame))
    has_default_index = not any(frame.index.names) and frame.index.dtype.kind in "iu"  # Unnamed integers.
    if not has_default_index:
        headings = [*frame.index.names, *headings]
        rows = [labels + row for labels, row in zip(rows_of(frame.index.to_frame()), rows, strict=True)]
    if has_header:
        rows.insert(0, tuple(headings))
    cells = (["" if value is None else str(value) for value in row] for row in rows)
    return Table(path, tidy_rows(within_limits(enumerate(cells, 1), path), path), "from memory", has_header=has_header)
