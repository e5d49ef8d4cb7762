"""Decides which column of a table stands for each of the names that a domain asks for.

A column is chosen by a setting, or else by its heading, or else by its place and content. Where that leaves a doubt,
the user is asked for a setting.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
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

_REMARK_HEADING = re.compile(r"notes?|remarks?|comments?", re.IGNORECASE)
_UNCERTAINTY_HEADING = re.compile(
    r"(\w+[ _.]|[xy])?(err(or)?s?|sigma|σ|s\.?d\.?|sem?|std(ev)?|uncertainty)([ _.]\w+)?( ?[(\[].*)?|d[xy]|±.*",
    re.IGNORECASE,
)
_PROVENANCE_HEADING = re.compile(r"units?|source", re.IGNORECASE)


def named_columns(
    parts: Measurements, kinds: Mapping[str, type], settings: Settings, group: str | None, is_new: bool
) -> dict[str, int | None]:
    """Returns the columns that the settings or the headings name. None stands for a group that the file names."""
    chosen: dict[str, int | None] = {}
    for name in kinds:
        if settings.get(name) is None:
            continue
        wanted = str(settings[name])
        if columns := _columns_for_setting(parts, wanted):
            chosen[name] = _only_column(parts, columns, name)
        elif name == group and wanted == FILE:
            chosen[name] = None
        elif not (is_new and (parts.header is None or name == group or find_columns(name, parts.header))):
            raise InputError(f"has no column {wanted!r} for {name}; it has {_describe_all(parts)}", parts.table.path)
    if len(set(chosen.values())) < len(chosen):
        raise InputError(f"one column is chosen twice, among {', '.join(chosen)}", parts.table.path)

    # Exact headings go first, so that a column `T` is left for the name `T` where a domain also asks for `t`.
    headings = parts.header.cells if parts.header else ()
    for name in sorted(kinds, key=lambda name: name not in headings):
        columns = [column for column in find_columns(name, parts.header) if column not in chosen.values()]
        if columns and name not in chosen:
            column = _only_column(parts, columns, name)
            chosen[name] = None if name == group and column not in parts.used_columns else column
    return chosen


def _columns_for_setting(parts: Measurements, wanted: str) -> list[int]:
    """A setting gives a heading, or else a column's number, counting from 1."""
    by_number = [column for column in parts.used_columns if str(column + 1) == wanted.strip()]
    return find_columns(wanted, parts.header) or by_number


def _only_column(parts: Measurements, columns: Sequence[int], name: str) -> int:
    if len(columns) > 1:
        listed = list_briefly([f"{parts.heading(column)!r} (number {column + 1})" for column in columns])
        cause = f"has several columns that may be {name}: {listed}; choose by number with --set {name}=COLUMN"
        raise InputError(cause, parts.table.path)
    return columns[0]


def inferred_columns(
    parts: Measurements, kinds: Mapping[str, type], named: Mapping[str, int | None], group: str | None, is_new: bool
) -> dict[str, int | None]:
    """Returns a column for each name that `named` lacks, or None for a group that the table has no column for."""
    names = [name for name in kinds if name not in named]
    spare = [column for column in parts.used_columns if column not in named.values()]
    if group not in names:
        return dict(_assign_in_order(parts, kinds, names, spare)) if names else {}

    other_names = [name for name in names if name != group]
    if len(spare) > len(other_names):
        spare = [column for column in spare if not _is_annotation(parts, column)]
    candidates = [column for column in spare if _may_hold_groups(parts, column, is_new)]
    if candidates and len(spare) > len(other_names):
        return dict(_assign_in_order(parts, kinds, names, spare if other_names else candidates, group))
    return {group: None, **(_assign_in_order(parts, kinds, other_names, spare) if other_names else {})}


def _assign_in_order(
    parts: Measurements, kinds: Mapping[str, type], names: list[str], spare: list[int], group: str | None = None
) -> dict[str, int]:
    """Gives the spare columns to the names, from left to right. A column of words never goes to a numeric name."""
    # Without a header, a first column 1, 2, 3 of a table that needs no text may as well be a measurement.
    may_have_index = parts.header is not None or str in map(kinds.get, names)
    if len(spare) > len(names) and may_have_index and _is_index(parts, spare[0]):
        spare = spare[1:]
    if len(spare) > len(names):
        spare = [column for column in spare if not (_is_annotation(parts, column) or _is_provenance(parts, column))]

    text_names = [name for name in names if kinds[name] is str]
    text_columns = [column for column in spare if _is_mostly_text(parts, column)]
    if len(text_columns) == len(text_names) or not text_names:
        names = text_names + [name for name in names if name not in text_names]
        spare = text_columns[: len(text_names)] + [column for column in spare if column not in text_columns]

    if len(spare) != len(names):
        cause = f"has too {'few' if len(spare) < len(names) else 'many'} columns for {', '.join(kinds)}"
    else:
        assigned = dict(zip(names, spare, strict=True))
        misplaced = [name for name in text_names if _is_measurement(parts, assigned[name])]
        if not misplaced:
            return assigned
        cause = f"has measurements where {misplaced[0]} would stand"
    advice = "choose by heading or number with " + " ".join(f"--set {name}=COLUMN" for name in names)
    if group:
        advice += f" ({group}={FILE} makes each file one {group})"
    raise InputError(f"{cause}: it has {_describe_all(parts)}; {advice}", parts.table.path)


def _may_hold_groups(parts: Measurements, column: int, is_new: bool) -> bool:
    """Names that never repeat label the rows, not groups. Only new data for a model may have one row in each group."""
    if sum(1 for row in parts.body if row[column]) < len(parts.body) / 2:
        return names_only_first_rows(parts, column)
    if not _is_mostly_text(parts, column):
        return not _is_measurement(parts, column)
    return is_new or len({row[column] for row in parts.body}) < len(parts.body)


def names_only_first_rows(parts: Measurements, column: int) -> bool:
    """Returns whether the column starts with a name, has blank cells, and never repeats a name."""
    names = [row[column] for row in parts.body if row[column]]
    return bool(parts.body[0][column]) and len(set(names)) == len(names) < len(parts.body)


def _is_measurement(parts: Measurements, column: int) -> bool:
    """Returns whether the column holds numbers that seldom repeat."""
    distinct = len({row[column] for row in parts.body})
    return distinct > max(len(parts.body) * _MOST_DISTINCT_SHARE, 2) and not _is_mostly_text(parts, column)


def _is_index(parts: Measurements, column: int) -> bool:
    cells = [row[column] for row in parts.body]
    return parts.has_index_heading(column) and all(map(str.isdecimal, cells)) and len(set(cells)) == len(cells)


def _is_annotation(parts: Measurements, column: int) -> bool:
    """Returns whether the column holds remarks on the measurements, or their uncertainties."""
    pattern = _REMARK_HEADING if _is_mostly_text(parts, column) else _UNCERTAINTY_HEADING
    return bool(pattern.fullmatch(parts.heading(column)))


def _is_provenance(parts: Measurements, column: int) -> bool:
    """Returns whether the column names a unit or a source. It stands for a name only if no other column can."""
    return bool(_PROVENANCE_HEADING.fullmatch(parts.heading(column))) and _is_mostly_text(parts, column)


def _is_mostly_text(parts: Measurements, column: int) -> bool:
    values = (row[column] for row in parts.body if not is_missing(row[column]))
    sample = list(islice(values, _SAMPLE_SIZE))
    return sum(map(is_number, sample)) <= len(sample) / 2


def describe_column(parts: Measurements, column: int | None) -> str:
    """Returns a column's name for a note or a message."""
    if column is None:
        return "the file's name"
    return repr(parts.heading(column)) if parts.heading(column) else f"column {column + 1}"


def _describe_all(parts: Measurements) -> str:
    return list_briefly([describe_column(parts, column) for column in parts.used_columns], 12)
