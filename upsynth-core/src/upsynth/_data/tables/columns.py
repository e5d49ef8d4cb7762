"""Reads chosen columns of tables, with an observation for each row.

A domain that asks for `{"group": str, "x": float, "y": float}` gets a value such as `("oak", 3.0, 12.5)` for each row,
in whatever order the table has those columns. Notes tell the user which columns were taken and which rows were not.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from unicodedata import normalize

from attrs import evolve

from upsynth._data.datasets import Dataset, Observation
from upsynth._data.frames import FramePath
from upsynth._data.tables.cells import Row
from upsynth._data.tables.column_choice import describe_column, inferred_columns, named_columns, names_only_first_rows
from upsynth._data.tables.measurements import Measurements, find_measurements
from upsynth._data.tables.numbers import is_missing
from upsynth._data.tables.reading import Sources, read_tables
from upsynth._data.wording import list_briefly
from upsynth._errors import InputError
from upsynth._objective.description_length import Settings

_SAVETXT_NUMBER = re.compile(r"-?\d\.\d{18}e[-+]\d\d")
"""How `numpy.savetxt` writes every number by default, even one that names a group."""


def read_columns(
    paths: Sources, settings: Settings, kinds: Mapping[str, type], *, is_new: bool = False, group: str | None = None
) -> Dataset:
    """Returns an observation for each row of the tables, named FILE:LINE: the tuple of its cells in some columns.

    `kinds` maps a name for each column to `str` or `float`. The column is the one that the setting of that name gives,
    by heading or by number; or else the one with that heading; or else the next that is left, if there is no doubt.
    A row that lacks one of the cells is left out, with a note.

    `group` is the name of a `str` column that groups the rows, and that a table may lack. Such a table is one group,
    named by its path. `is_new` says that the settings were chosen for other files, as in `read_tables`.
    """
    raw_tables, notes = read_tables(paths, settings, is_new=is_new)
    headings = [str(settings.get(name) or name) for name in kinds]
    tables = [find_measurements(table, settings, headings) for table in raw_tables]
    named = [named_columns(table, kinds, settings, group, is_new) for table in tables]
    inferred = [
        inferred_columns(table, kinds, known, group, is_new) for table, known in zip(tables, named, strict=True)
    ]
    # A column that is the same in every file, such as a unit, would merge them all. So each file is a group instead.
    if group and _is_constant_across_tables(tables, [columns.get(group) for columns in inferred]):
        inferred = [columns | {group: None} for columns in inferred]

    observations = []
    for table, known, guessed, table_name in zip(tables, named, inferred, _table_names(tables), strict=True):
        columns = {name: (known | guessed)[name] for name in kinds}
        if group and (group_column := columns[group]) is not None:
            table = _with_groups_filled_down(table, group_column)
        complete, incomplete = _read_rows(table, kinds, columns, table_name, settings)
        observations += complete
        how_read = ", ".join(f"{name} from {describe_column(table, column)}" for name, column in columns.items())
        notes += table.notes(how_read, incomplete)

    for place, (name, kind) in enumerate(kinds.items()):
        if kind is str and (similar := _similar_names(observation.value[place] for observation in observations)):
            notes.append(f"kept apart in {name}, though they differ only in case or dots: {list_briefly(similar)}")
    return Dataset(observations, notes)


def _is_constant_across_tables(tables: Sequence[Measurements], columns: Sequence[int | None]) -> bool:
    """Returns whether there are several tables, and one value fills the given column of each."""
    if len(tables) < 2 or None in columns:
        return False
    values = {row[column or 0] for table, column in zip(tables, columns, strict=True) for row in table.body}
    return len(values) == 1


def _table_names(tables: Sequence[Measurements]) -> list[str]:
    """Returns each table's path. DataFrames have none, so several of them are numbered."""
    counts = Counter(table.path for table in tables)
    return [
        f"{table.path} {number}" if isinstance(table.path, FramePath) and counts[table.path] > 1 else str(table.path)
        for number, table in enumerate(tables, 1)
    ]


def _with_groups_filled_down(table: Measurements, column: int) -> Measurements:
    """Returns the table with each group's name on all its rows, if it was written only on the first."""
    if not names_only_first_rows(table, column):
        return table
    body, name = [], ""
    for row in table.body:
        name = row[column] or name
        body.append(evolve(row, cells=[*(row[i] for i in range(column)), name, *row.cells[column + 1 :]]))
    return evolve(table, body=body)


def _read_rows(
    table: Measurements,
    kinds: Mapping[str, type],
    columns: Mapping[str, int | None],
    table_name: str,
    settings: Settings,
) -> tuple[list[Observation], list[Row]]:
    """Returns an observation for each complete row of one table, and the rows that lack a value.

    `columns` has the column of each name in `kinds`, or None for a group that is named `table_name`.
    """
    path, header = table.path, table.header
    is_numeric = [kind is not str for kind in kinds.values()]
    numeric_columns = [column for name, column in columns.items() if column is not None and kinds[name] is not str]
    if empty := [column for column in numeric_columns if column not in table.used_columns]:
        raise InputError(f"has no value in the column {describe_column(table, empty[0])}", path)
    parse_number = table.number_parser(numeric_columns, settings)

    observations, incomplete = [], []
    for row in table.body:
        if header and any(row.cells[len(header.cells) :]):
            raise InputError(f"has more cells than the header on line {header.line}", path, row.line)
        cells = [table_name if column is None else row[column] for column in columns.values()]
        typed_cells = list(zip(cells, is_numeric, strict=True))
        if any(is_missing(cell) if numeric else not cell for cell, numeric in typed_cells):
            incomplete.append(row)
            continue
        try:
            value = tuple(float(parse_number(cell)) if numeric else _as_name(cell) for cell, numeric in typed_cells)
        except ValueError as error:
            raise InputError(str(error), path, row.line) from error
        observations.append(Observation(f"{path}:{row.line}", value))
    return observations, incomplete


def _as_name(cell: str) -> str:
    """Returns a cell of a text column, with a number such as `1.000000000000000000e+00` shortened to `1`."""
    return repr(float(cell)).removesuffix(".0") if _SAVETXT_NUMBER.fullmatch(cell) else cell


def _similar_names(names: Iterable[str]) -> list[str]:
    """Returns each set of names that differ only in letter case or a final dot, as "fed and Fed."."""
    spellings: dict[str, list[str]] = {}
    for name in dict.fromkeys(names):
        spellings.setdefault(normalize("NFKC", name).casefold().rstrip("."), []).append(name)
    return [" and ".join(similar) for similar in spellings.values() if len(similar) > 1]
