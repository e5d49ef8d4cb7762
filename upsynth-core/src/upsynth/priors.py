"""Common priors on the hidden input. For any other, put holes together in a `Prior`."""

from __future__ import annotations

from collections.abc import Hashable, Iterable

from upsynth._language.holes import Choice, Real, Text
from upsynth._language.spaces import Prior

__all__ = ["by_length", "reals", "uniform"]


def reals(count: int, low: float, high: float, bits: float = 10.0) -> Prior:
    """A tuple of `count` real numbers from `low` to `high`, at `bits` each."""
    return Prior((Real(low, high, bits),) * count)


def uniform(options: Iterable[Hashable]) -> Prior:
    """One of `options`, all equally likely."""
    return Prior(Choice(tuple(options)))


def by_length(alphabet: Iterable[str], longest: int, shortest: int = 0) -> Prior:
    """A string whose length is uniform, and so is each symbol (Eq. 63). It is a str if `alphabet` is, else a tuple."""
    return Prior(Text(alphabet, longest, shortest))
