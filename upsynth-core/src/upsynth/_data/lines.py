"""Reads text files that have an observation on each line."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any

from upsynth._data.datasets import Dataset, Observation
from upsynth._data.files import find_files, is_default_encoding, read_text_and_encoding
from upsynth._data.frames import FramePath, rows_of
from upsynth._data.tables.headers import is_heading
from upsynth._data.tables.measurements import without_comment
from upsynth._data.tables.numbers import NumberParser, check_thousands
from upsynth._data.tables.separated import find_separator, split_cells
from upsynth._data.wording import excerpt
from upsynth._errors import InputError


class _HeadingError(ValueError):
    """A line has words in place of numbers. Above a file's first observation, it is a title or a header."""


def read_lines(
    paths: Iterable[Path],
    parse: Callable[[str], Any] = str,
    suffixes: Collection[str] = (".csv", ".tsv", ".txt"),
    encoding: str | None = None,
) -> Dataset:
    """Returns an observation for each line that is not blank, named FILE:LINE.

    `parse` turns a line, without the spaces around it, into its value. It returns None to pass over the line, and
    raises ValueError if the line is bad. `suffixes` picks the files in a folder.
    """
    files, notes = find_files(paths, suffixes)
    observations: list[Observation] = []
    for path in files:
        text, used_encoding = _read_text_or_frame(path, encoding)
        if not is_default_encoding(used_encoding):
            notes.append(f"{path.name}: read as {used_encoding}")
        earlier_count, file_name = len(observations), str(path)
        for number, line in enumerate(text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1):
            try:
                if (stripped := line.rstrip().lstrip(" ")) and (value := parse(stripped)) is not None:
                    observations.append(Observation(f"{file_name}:{number}", value))
            except ValueError as error:
                is_above_data = len(observations) == earlier_count
                if not (isinstance(error, _HeadingError) and is_above_data):
                    raise InputError(str(error), path, number) from error
                notes.append(f"{path.name}: passed over as a title or header: line {number} ({excerpt(line.strip())})")
    return Dataset(observations, notes)


def _read_text_or_frame(path: Path, encoding: str | None) -> tuple[str, str]:
    """Returns a file's text and its encoding. A DataFrame gives a line for each row, with tabs between the cells."""
    if isinstance(path, FramePath):
        lines = ("\t".join("" if value is None else str(value) for value in row) for row in rows_of(path.frame))
        return "".join(" ".join(line.splitlines()) + "\n" for line in lines), "utf-8"
    return read_text_and_encoding(path, encoding)


def parse_numbers(line: str) -> tuple[float, ...] | None:
    """Returns the numbers on a line, or None if it is blank or a comment. Raises ValueError if a cell is no number.

    The line is read as a table of one row. Whole numbers are ints.
    """
    if not without_comment([line.strip()]):
        return None
    separator = find_separator(line)
    try:
        rows = list(split_cells(line.rstrip(f"{separator} ,;"), separator, None))
    except InputError as error:
        raise ValueError(str(error)) from error
    cells = without_comment([cell.strip() for _, row in rows for cell in row])
    if is_heading(cells):
        raise _HeadingError(f"{excerpt(next(filter(None, cells)))!r} is not a number; write one such as -1.5")
    check_thousands(cells, separator)
    parse_number = NumberParser(cells)
    return tuple(map(parse_number, cells)) if any(cells) else None
