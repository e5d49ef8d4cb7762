"""Tables in which each row of numbers is an observation."""

from __future__ import annotations

from upsynth._data.datasets import Dataset, Observation
from upsynth._data.tables.measurements import Measurements, is_heading, measurements
from upsynth._data.tables.numbers import check_thousands, is_missing
from upsynth._data.tables.reading import Sources, read_tables
from upsynth._errors import InputError
from upsynth._objective.description_length import Settings


def read_numbers(paths: Sources, settings: Settings | None = None, *, is_new: bool = False) -> Dataset:
    """An observation for each row of the tables: the tuple of its numbers, with None for one that is missing.

    A row ends at its last number. It is named by its label, if the first column has labels, and otherwise FILE:LINE.
    """
    tables, notes = read_tables(paths, settings, is_new=is_new)
    observations = []
    for table in tables:
        found, lacking = measurements(table, settings or {}), []
        labelled = _has_labels(found)
        last = next((i for i in found.used[::-1] if not (found.heading(i) and found.has_words(i))), found.used[-1])
        columns = range(found.used[0] + labelled, last + 1)
        number = found.numbers(columns, settings or {})
        for row in found.body:
            cells = row.cells[columns.start : columns.stop]
            try:
                check_thousands(cells, table.separator)
                values = [None if is_missing(cell) else number(cell) for cell in cells]
            except ValueError as error:
                raise InputError(str(error), table.path, row.line) from error
            while values and values[-1] is None:
                values.pop()
            if values:
                name = (labelled and row[found.used[0]]) or f"{table.path}:{row.line}"
                observations.append(Observation(name, tuple(values)))
            else:
                lacking.append(row)
        notes += found.notes(
            "as rows of numbers" + " after a label" * labelled + " before remarks" * (last < found.used[-1]), lacking
        )
    return Dataset(observations, notes)


def _has_labels(found: Measurements) -> bool:
    """Whether the first column names or counts the rows."""
    first, *others = found.used
    are_words = all(is_heading([row[first]]) and not is_missing(row[first]) for row in found.body)
    return bool(others) and (are_words or (found.head is not None and found.may_count(first)))
