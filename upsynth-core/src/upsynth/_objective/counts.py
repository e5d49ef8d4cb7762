"""Observations with counts, as in a frequency list: a value with count 3 costs as much as three copies of it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from numbers import Real
from operator import attrgetter
from typing import Any, Self

from upsynth._errors import InputError

MOST_COUNT = 10**10
"""With larger counts, the rounding of a total would hide the differences between programs."""


class CountedValues(tuple[Any, ...]):
    """A tuple of observed values. `counts` has the count of each, or is None if every count is 1."""

    counts: Sequence[int] | None = None

    @classmethod
    def of(cls, observations: Sequence[Any]) -> Self:
        """Returns the values of some `Observation`s. Raises InputError if a count is out of range."""
        values = cls([observation.value for observation in observations])
        if any(observation.count != 1 for observation in observations):
            values.counts = list(map(_checked_count, observations))
        return values


def _checked_count(observation: Any) -> int:
    count = observation.count
    if not (isinstance(count, Real) and 1 <= float(count) <= MOST_COUNT and count % 1 == 0):
        fault = f"a count must be a whole number from 1 to {MOST_COUNT:,}, not {count!r:.40}"
        raise InputError(f"observation {observation.name}: {fault}")
    return int(float(count))


def counts_of(values: Sequence[Any]) -> Sequence[int]:
    """Returns how often each value was observed. In a plain sequence, each was observed once."""
    return getattr(values, "counts", None) or [1] * len(values)


def total_count(observations: Iterable[Any]) -> int:
    """Returns the sum of some `Observation`s' counts."""
    return int(sum(map(attrgetter("count"), observations)))
