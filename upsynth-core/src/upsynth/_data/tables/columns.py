"""Tables of which some columns are wanted, whatever their headings."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from unicodedata import normalize

from upsynth._data.datasets import Dataset, Observation
from upsynth._data.tables.measurements import Measurements, measurements
from upsynth._data.tables.numbers import is_missing, is_number
from upsynth._data.tables.reading import Sources, read_tables
from upsynth._data.wording import some
from upsynth._errors import InputError
from upsynth._objective.description_length import Settings

_REMARKS = re.compile(r"notes?|remarks?|comments?|units?|source", re.IGNORECASE)


def read_columns(paths: Sources, settings: Settings, kinds: Mapping[str, type], *, is_new: bool = False) -> Dataset:
    """An observation for each row of the tables, named FILE:LINE: the tuple of its cells in some columns.

    `kinds` has a name for each column, with `str` or `float`. The column is the one that the setting of that name
    gives, by heading or by number; or else the one with that heading; or else the next that is left, if that leaves
    no doubt. A row that lacks one of the cells is left out, with a note.
    """
    tables, notes = read_tables(paths, settings, is_new=is_new)
    observations = []
    for table in tables:
        found, lacking = measurements(table, settings), []
        chosen = _inferred(found, kinds, _named(found, kinds, settings, is_new))
        columns = {chosen[name]: kind is not str for name, kind in kinds.items()}
        number = found.numbers([column for column, is_numeric in columns.items() if is_numeric], settings)
        for row in found.body:
            if found.head and any(row.cells[len(found.head.cells) :]):
                raise InputError(f"has more cells than the header on line {found.head.line}", table.path, row.line)
            if any(is_missing(row[i]) if is_numeric else not row[i] for i, is_numeric in columns.items()):
                lacking.append(row)
                continue
            try:
                value = tuple(float(number(row[i])) if is_numeric else row[i] for i, is_numeric in columns.items())
            except ValueError as error:
                raise InputError(str(error), table.path, row.line) from error
            observations.append(Observation(f"{table.path}:{row.line}", value))
        notes += found.notes(", ".join(f"{name} from {_name(found, chosen[name])}" for name in kinds), lacking)
    for place, name in enumerate(kinds):
        if kinds[name] is str and (alike := _alike(each.value[place] for each in observations)):
            notes.append(f"kept apart in {name}, though they differ only in case or dots: {some(alike)}")
    return Dataset(observations, notes)


def _alike(names: Iterable[str]) -> list[str]:
    groups: dict[str, list[str]] = {}
    for name in dict.fromkeys(names):
        groups.setdefault(normalize("NFKC", name).casefold().rstrip("."), []).append(name)
    return [" and ".join(group) for group in groups.values() if group[1:]]


def _named(found: Measurements, kinds: Mapping[str, type], settings: Settings, is_new: bool) -> dict[str, int]:
    """The columns that the settings or the headings give. A new file need not be headed as the model's data was."""
    headed = {found.heading(column).casefold(): column for column in reversed(found.used)}
    known = {str(column + 1): column for column in found.used} | headed
    chosen = {}
    for name in (name for name in kinds if settings.get(name) is not None):
        if (wanted := str(settings[name]).strip().casefold()) in known:
            chosen[name] = known[wanted]
        elif not (is_new and (found.head is None or name.casefold() in headed)):
            raise InputError(f"has no column {settings[name]!r} for {name}; it has {_names(found)}", found.table.path)
    if len(set(chosen.values())) < len(chosen):
        raise InputError(f"one column is chosen twice, among {', '.join(chosen)}", found.table.path)
    free = {heading: column for heading, column in headed.items() if column not in chosen.values()}
    return {name: free[name.casefold()] for name in kinds if name.casefold() in free} | chosen


def _inferred(found: Measurements, kinds: Mapping[str, type], chosen: Mapping[str, int]) -> dict[str, int]:
    """The same, and the other columns in order. Wherever they stand, words are not taken for numbers."""
    names = [name for name in kinds if name not in chosen]
    left = [column for column in found.used if column not in chosen.values()]
    if not names:
        return dict(chosen)
    if len(left) > len(names) and _counts(found, left[0]):
        del left[0]
    words, texts = [column for column in left if _has_words(found, column)], [n for n in names if kinds[n] is str]
    if len(left) > len(names):
        left = [column for column in left if column not in words or not _REMARKS.fullmatch(found.heading(column))]
        words = [column for column in words if column in left]
    if len(words) == len(texts) or not texts:
        names.sort(key=lambda name: name not in texts)
        left = words[: len(texts)] + [column for column in left if column not in words]
    if len(left) != len(names):
        cause = f"has too {'few' if len(left) < len(names) else 'many'} columns for {', '.join(kinds)}"
    elif odd := [name for name, column in zip(names, left, strict=True) if name in texts and _measures(found, column)]:
        cause = f"has measurements where {odd[0]} would stand"
    else:
        return {**chosen, **dict(zip(names, left, strict=True))}
    advice = "choose by heading or number with " + " ".join(f"--set {name}=COLUMN" for name in names)
    raise InputError(f"{cause}: it has {_names(found)}; {advice}", found.table.path)


def _measures(found: Measurements, column: int) -> bool:
    """Whether the cells are numbers that seldom come again, as names do."""
    cells = [row[column] for row in found.body]
    return len(set(cells)) > max(len(cells) * 0.6, 2) and not _has_words(found, column)


def _counts(found: Measurements, column: int) -> bool:
    cells = [row[column] for row in found.body]
    return found.may_count(column) and all(map(str.isdecimal, cells)) and len(set(cells)) == len(cells)


def _has_words(found: Measurements, column: int) -> bool:
    cells = [row[column] for row in found.body if not is_missing(row[column])]
    return sum(map(is_number, cells)) <= len(cells) / 2


def _name(found: Measurements, column: int) -> str:
    return repr(found.heading(column)) if found.heading(column) else f"column {column + 1}"


def _names(found: Measurements) -> str:
    return some([_name(found, column) for column in found.used], 12)
