"""Reads published.csv, the published results on the SVRT's problems, which may lie beside the real pictures.

It has a line for each problem, a column of accuracies for each system, and perhaps a count of the people who failed.
"""

from __future__ import annotations

import csv
import io
import math
from pathlib import Path

from upsynth import InputError, read_text

PEOPLE = "people_who_failed"

Published = dict[str, dict[int, float]]
"""Each column of published.csv, by the problem's number."""


def read_published(folder: Path | None) -> Published:
    """Returns the columns of the folder's published.csv, without their blank cells. There are none without the file."""
    if folder is None or not (path := folder / "published.csv").exists():
        return {}
    lines = csv.reader(io.StringIO(read_text(path), newline=""))
    columns: Published = {}
    try:
        rows = ([cell.strip() for cell in row] for row in lines if any(map(str.strip, row)))
        header = ["_".join(name.lower().split()) for name in next(rows, [])]
        if "problem" not in header:
            raise ValueError("the first line must name the columns, `problem` among them, with commas between")
        for row in rows:
            if len(row) != len(header):
                raise ValueError(f"has {len(row)} cells, and the header has {len(header)}")
            for name, cell in zip(header, row, strict=True):
                if name and cell and name != "problem":
                    columns.setdefault(name, {})[int(row[header.index("problem")])] = _figure(name, cell)
    except (ValueError, csv.Error) as error:
        raise InputError(str(error), path, lines.line_num or None) from error
    return columns


def _figure(column: str, cell: str) -> float:
    value = float(cell)
    if column == PEOPLE and not 0 <= value < math.inf:
        raise ValueError(f"{cell} is not a count")
    if column != PEOPLE and not 0 <= value <= 1:
        raise ValueError(f"{cell} is not an accuracy from 0 to 1")
    return value
