"""Reads tables in which each row of numbers is an observation.

The row `oak, 1.5, NA, 3, measured twice` gives an observation named "oak" with the value `(1.5, None, 3)`: a first
column of labels names the rows, and columns of remarks at the end are left out.
"""

from __future__ import annotations

import re

from upsynth._data.datasets import Dataset, Observation
from upsynth._data.tables.headers import is_heading
from upsynth._data.tables.measurements import Measurements, find_measurements
from upsynth._data.tables.numbers import check_thousands, is_missing
from upsynth._data.tables.reading import Sources, read_tables
from upsynth._errors import InputError
from upsynth._objective.description_length import Settings


def read_numbers(paths: Sources, settings: Settings | None = None, *, is_new: bool = False) -> Dataset:
    """Returns an observation for each row of the tables: the tuple of its numbers, with None for a missing one.

    A row ends at its last number. It is named by its label, if the first column has labels, and otherwise FILE:LINE.
    `is_new` says that the settings were chosen for other files, as in `read_tables`.
    """
    tables, notes = read_tables(paths, settings, is_new=is_new)
    observations: list[Observation] = []
    for table in tables:
        dataset = _read_rows(find_measurements(table, settings or {}), settings or {})
        observations += dataset.observations
        notes += dataset.notes
    return Dataset(observations, notes)


def _read_rows(measurements: Measurements, settings: Settings) -> Dataset:
    """Returns one table's observations, and notes on how it was read."""
    used = measurements.used_columns
    has_labels = _has_labels(measurements)
    last_numeric = next((column for column in reversed(used) if not _holds_remarks(measurements, column)), used[-1])
    columns = range(used[0] + 1 if has_labels else used[0], last_numeric + 1)
    parse_number = measurements.number_parser(columns, settings)

    observations, empty_rows = [], []
    for row in measurements.body:
        cells = row.cells[columns.start : columns.stop]
        try:
            check_thousands(cells, measurements.table.separator)
            values = [None if is_missing(cell) else parse_number(cell) for cell in cells]
        except ValueError as error:
            raise InputError(str(error), measurements.path, row.line) from error
        while values and values[-1] is None:
            values.pop()
        if values:
            label = row[used[0]] if has_labels else ""
            observations.append(Observation(label or f"{measurements.path}:{row.line}", tuple(values)))
        else:
            empty_rows.append(row)

    how_read = "as rows of numbers"
    if has_labels:
        how_read += " after a label"
    if last_numeric < used[-1]:
        how_read += " before remarks"
    return Dataset(observations, measurements.notes(how_read, empty_rows))


def _has_labels(measurements: Measurements) -> bool:
    """Returns whether the first column names or numbers the rows."""
    first, *others = measurements.used_columns
    has_words = all(is_heading([row[first]]) and not is_missing(row[first]) for row in measurements.body)
    return bool(others) and (has_words or (measurements.header is not None and measurements.has_index_heading(first)))


def _holds_remarks(measurements: Measurements, column: int) -> bool:
    """Returns whether a column has a heading and holds only words. `$1.50` and `<5` are bad numbers, not words."""
    cells = (row[column] for row in measurements.body if not is_missing(row[column]))
    has_only_words = all(is_heading([cell]) and not re.fullmatch(r"\W*\d[\d\W]*", cell) for cell in cells)
    return bool(measurements.heading(column)) and has_only_words
