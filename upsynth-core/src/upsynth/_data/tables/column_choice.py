"""Decides which column of a table stands for each of the names that a domain asks for.

A domain might ask for `kinds = {"group": str, "x": float, "y": float}`. Each name gets its column from a setting, as in
`--set x=age`; or else from a heading that matches it; or else from the place and content of the columns that are left.
Where that leaves a doubt, the user is asked for a setting.

`group` is the name, if any, whose column groups the rows. A table may lack it, and is then one group: its column is
None. `is_new` says that the table is new data for a model, whose settings were chosen for other files.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from upsynth._data.tables.headers import find_columns
from upsynth._data.tables.measurements import Measurements
from upsynth._data.tables.numbers import is_missing, is_number
from upsynth._data.wording import list_briefly
from upsynth._errors import InputError
from upsynth._objective.description_length import Settings

FILE = "file"
"""The value of a group's setting which says that each file is one group."""
_MOST_DISTINCT_SHARE = 0.6
"""A group's number comes again on each of its rows. A column with more distinct numbers than this is measurements."""
_SAMPLE_SIZE = 1_000
"""Whether a column holds words or numbers is judged from its first values, up to this many."""
_MOST_LISTED = 12
"""A message lists at most this many of a table's columns."""

_REMARK_HEADING = re.compile(r"notes?|remarks?|comments?", re.IGNORECASE)
_UNCERTAINTY_HEADING = re.compile(
    r"(\w+[ _.]|[xy])?(err(or)?s?|sigma|σ|s\.?d\.?|sem?|std(ev)?|uncertainty)([ _.]\w+)?( ?[(\[].*)?|d[xy]|±.*",
    re.IGNORECASE,
)
"""Matches headings such as `sd`, `y_err`, `sigma (cm)`, `dy` and `± 2`."""
_PROVENANCE_HEADING = re.compile(r"units?|source", re.IGNORECASE)


def named_columns(
    table: Measurements, kinds: Mapping[str, type], settings: Settings, group: str | None, is_new: bool
) -> dict[str, int | None]:
    """Returns the columns that the settings or the headings name."""
    chosen = _columns_from_settings(table, kinds, settings, group, is_new)
    # Exact headings go first, so that a column `T` is left for the name `T` where a domain also asks for `t`.
    headings = table.header.cells if table.header else ()
    for name in sorted(kinds, key=lambda name: name not in headings):
        columns = [column for column in find_columns(name, table.header) if column not in chosen.values()]
        if columns and name not in chosen:
            column = _only_column(table, columns, name)
            chosen[name] = None if name == group and column not in table.used_columns else column
    return chosen


def _columns_from_settings(
    table: Measurements, names: Iterable[str], settings: Settings, group: str | None, is_new: bool
) -> dict[str, int | None]:
    """Returns the column of each name that has a setting, which is a heading or a column's number, counting from 1."""
    chosen: dict[str, int | None] = {}
    for name in names:
        if settings.get(name) is None:
            continue
        wanted = str(settings[name])
        by_number = [column for column in table.used_columns if str(column + 1) == wanted.strip()]
        # New data need not have the model's headings, as long as the column can be found in another way.
        may_ignore_setting = is_new and (table.header is None or name == group or find_columns(name, table.header))
        if columns := find_columns(wanted, table.header) or by_number:
            chosen[name] = _only_column(table, columns, name)
        elif name == group and wanted == FILE:
            chosen[name] = None
        elif not may_ignore_setting:
            raise InputError(f"has no column {wanted!r} for {name}; it has {_describe_all(table)}", table.path)
    if len(set(chosen.values())) < len(chosen):
        raise InputError(f"one column is chosen twice, among {', '.join(chosen)}", table.path)
    return chosen


def _only_column(table: Measurements, columns: Sequence[int], name: str) -> int:
    if len(columns) > 1:
        listed = list_briefly([f"{table.heading(column)!r} (number {column + 1})" for column in columns])
        cause = f"has several columns that may be {name}: {listed}; choose by number with --set {name}=COLUMN"
        raise InputError(cause, table.path)
    return columns[0]


def inferred_columns(
    table: Measurements, kinds: Mapping[str, type], named: Mapping[str, int | None], group: str | None, is_new: bool
) -> dict[str, int | None]:
    """Returns a column for each name that `named` lacks. The group gets one only if a suitable one is left over."""
    names = [name for name in kinds if name not in named]
    spare = [column for column in table.used_columns if column not in named.values()]
    if group not in names:
        return dict(_assign_in_order(table, kinds, names, spare)) if names else {}

    other_names = [name for name in names if name != group]
    if len(spare) > len(other_names):
        spare = [column for column in spare if not _is_annotation(table, column)]
    candidates = [column for column in spare if _may_hold_groups(table, column, is_new)]
    if candidates and len(spare) > len(other_names):
        return dict(_assign_in_order(table, kinds, names, spare if other_names else candidates, group))
    return {group: None, **(_assign_in_order(table, kinds, other_names, spare) if other_names else {})}


def _assign_in_order(
    table: Measurements, kinds: Mapping[str, type], names: list[str], spare: list[int], group: str | None = None
) -> dict[str, int]:
    """Gives the spare columns to the names, from left to right. A column of words never goes to a numeric name."""
    # While there are too many columns, row numbers are dropped, and then remarks. Without a header, a first column
    # 1, 2, 3 of a table that needs no text may as well be a measurement.
    may_have_index = table.header is not None or str in map(kinds.get, names)
    if len(spare) > len(names) and may_have_index and _is_index(table, spare[0]):
        spare = spare[1:]
    if len(spare) > len(names):
        spare = [column for column in spare if not (_is_annotation(table, column) or _is_provenance(table, column))]

    # If the columns of words match the names that need text, they are paired first, wherever they stand.
    text_names = [name for name in names if kinds[name] is str]
    text_columns = [column for column in spare if _is_mostly_text(table, column)]
    if len(text_columns) == len(text_names) or not text_names:
        names = text_names + [name for name in names if name not in text_names]
        spare = text_columns[: len(text_names)] + [column for column in spare if column not in text_columns]

    if len(spare) != len(names):
        cause = f"has too {'few' if len(spare) < len(names) else 'many'} columns for {', '.join(kinds)}"
    else:
        assigned = dict(zip(names, spare, strict=True))
        misplaced = [name for name in text_names if _is_measurement(table, assigned[name])]
        if not misplaced:
            return assigned
        cause = f"has measurements where {misplaced[0]} would stand"
    advice = "choose by heading or number with " + " ".join(f"--set {name}=COLUMN" for name in names)
    if group:
        advice += f" ({group}={FILE} makes each file one {group})"
    raise InputError(f"{cause}: it has {_describe_all(table)}; {advice}", table.path)


def _may_hold_groups(table: Measurements, column: int, is_new: bool) -> bool:
    """Returns whether a column's values could name groups of rows.

    Names that never repeat label the rows, not groups. Only new data for a model may have one row in each group.
    """
    is_mostly_blank = sum(1 for row in table.body if row[column]) < len(table.body) / 2
    if is_mostly_blank:
        return names_only_first_rows(table, column)
    if not _is_mostly_text(table, column):
        return not _is_measurement(table, column)
    return is_new or len({row[column] for row in table.body}) < len(table.body)


def names_only_first_rows(table: Measurements, column: int) -> bool:
    """Returns whether each group's name is written only on its first row, with blank cells below it."""
    names = [row[column] for row in table.body if row[column]]
    return bool(table.body[0][column]) and len(set(names)) == len(names) < len(table.body)


def _is_measurement(table: Measurements, column: int) -> bool:
    """Returns whether the column holds numbers that seldom repeat."""
    distinct = len({row[column] for row in table.body})
    return distinct > max(len(table.body) * _MOST_DISTINCT_SHARE, 2) and not _is_mostly_text(table, column)


def _is_index(table: Measurements, column: int) -> bool:
    """Returns whether the column numbers the rows: it has distinct whole numbers, under no heading or one like `id`."""
    cells = [row[column] for row in table.body]
    return table.has_index_heading(column) and all(map(str.isdecimal, cells)) and len(set(cells)) == len(cells)


def _is_annotation(table: Measurements, column: int) -> bool:
    """Returns whether the column holds remarks on the measurements, or their uncertainties."""
    pattern = _REMARK_HEADING if _is_mostly_text(table, column) else _UNCERTAINTY_HEADING
    return bool(pattern.fullmatch(table.heading(column)))


def _is_provenance(table: Measurements, column: int) -> bool:
    """Returns whether the column names a unit or a source. It stands for a name only if no other column can."""
    return bool(_PROVENANCE_HEADING.fullmatch(table.heading(column))) and _is_mostly_text(table, column)


def _is_mostly_text(table: Measurements, column: int) -> bool:
    values = (row[column] for row in table.body if not is_missing(row[column]))
    sample = list(islice(values, _SAMPLE_SIZE))
    return sum(map(is_number, sample)) <= len(sample) / 2


def describe_column(table: Measurements, column: int | None) -> str:
    """Returns a column's name for a note or a message."""
    if column is None:
        return "the file's name"
    return repr(table.heading(column)) if table.heading(column) else f"column {column + 1}"


def _describe_all(table: Measurements) -> str:
    return list_briefly([describe_column(table, column) for column in table.used_columns], _MOST_LISTED)
