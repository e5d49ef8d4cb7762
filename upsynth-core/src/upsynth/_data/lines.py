"""Text files with an observation on each line."""

from __future__ import annotations

import csv
import io
import math
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any

from upsynth._data.datasets import Dataset, Observation
from upsynth._data.files import find_files, read_text
from upsynth._errors import InputError


def read_lines(
    paths: Iterable[Path],
    parse: Callable[[str], Any] = str,
    suffixes: Collection[str] = (".csv", ".tsv", ".txt"),
    encoding: str | None = None,
) -> Dataset:
    """An observation for each line that is not blank, named FILE:LINE.

    `parse` turns a line, without the spaces around it, into its value. It returns None to pass over the line, and
    raises ValueError if the line is bad. `suffixes` picks the files in a folder.
    """
    files, notes = find_files(paths, suffixes)
    observations = []
    for path in files:
        for number, line in enumerate(io.StringIO(read_text(path, encoding), newline=None), 1):
            try:
                if not line.isspace() and (value := parse(line.rstrip().lstrip(" "))) is not None:
                    observations.append(Observation(f"{path}:{number}", value))
            except ValueError as error:
                raise InputError(str(error), path, number) from error
    return Dataset(observations, notes)


def parse_numbers(line: str) -> tuple[float, ...] | None:
    """The numbers on a line, between tabs, semicolons, commas or spaces. Whole ones are ints. None if it has none."""
    separator = next((each for each in "\t;," if each in line), " ")
    try:
        cells = next(csv.reader([line.rstrip(f"{separator} ")], delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise ValueError(f"is not a row of numbers: {error}") from error
    return tuple(map(_number, cells)) if any(cells) else None


def _number(cell: str) -> float:
    try:
        value = float(cell.replace("−", "-"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError(f"{cell[:40]!r} is not a number; write one such as -1.5 in every cell, with no header")
    return int(value) if value.is_integer() and abs(value) < 2**53 else value
