"""The data that a program is learned from: named observations, and notes on how they were read."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from attrs import evolve, field, frozen

from upsynth._data.frames import DataFrame, is_frame, rows_of
from upsynth._errors import InputError
from upsynth._language.programs import as_tuple
from upsynth._objective.description_length import Settings


@frozen
class Observation:
    """One item of data. A domain's hooks (its plugin functions) get `value`, and results show `name`.

    `count` is how often it was observed. Its bits are multiplied by that, so a large count takes no more time.
    """

    name: str
    value: Any
    count: int = 1


@frozen
class Dataset:
    """Observations, with what was learned while reading them.

    `notes` tell the user how the files were read and what was left out. `settings` are defaults that the data
    implies, and `source` is anything else that the reader wants to pass to the domain's hook `upsynth_context`.
    """

    observations: tuple[Observation, ...] = field(converter=as_tuple)
    notes: tuple[str, ...] = field(default=(), converter=as_tuple)
    settings: Settings = field(factory=dict)
    source: Any = None

    @classmethod
    def of(cls, values: Iterable[Any] | DataFrame, counts: Iterable[int] | None = None) -> Dataset:
        """Returns a data set of values in memory, named by their positions. Lists and arrays become tuples.

        A DataFrame gives its rows, named by its index, with None for each value that is missing. `counts` says how
        often each value was observed.
        """
        if counts is not None:
            observations, counts = cls.of(values).observations, list(counts)
            if len(counts) != len(observations):
                raise InputError(f"there are {len(counts):,} counts for {len(observations):,} values")
            return cls([evolve(seen, count=count) for seen, count in zip(observations, counts, strict=True)])
        if is_frame(values):
            frame: Any = values
            rows = zip(frame.index, rows_of(frame), strict=True)
            return cls([Observation(str(name), _hashable(list(row))) for name, row in rows])
        return cls([Observation(str(i), _hashable(value)) for i, value in enumerate(values)])


def _hashable(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    return tuple(map(_hashable, value)) if isinstance(value, list) else value
