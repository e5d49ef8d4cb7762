"""The published figures that may lie beside the real pictures."""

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
    if not 0 <= (value := float(cell)) < math.inf or (column != PEOPLE and value > 1):
        raise ValueError(f"{cell} is not {'a count' if column == PEOPLE else 'an accuracy from 0 to 1'}")
    return value
