"""Common priors on the hidden input. For any other, put holes together in a `Prior`."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable

from upsynth._language.holes import Choice, Real, Text
from upsynth._language.spaces import Prior

__all__ = ["by_length", "fitted_real", "reals", "uniform"]


def reals(count: int, low: float, high: float, bits: float = 10.0) -> Prior:
    """A tuple of `count` real numbers from `low` to `high`, at `bits` each."""
    return Prior((Real(low, high, bits),) * count)


def fitted_real(points: int, low: float, high: float) -> Real:
    """A hole for a number that is fitted to so many points, at half of log2 of their number (Rissanen, 1978).

    The points fix it to one part in their square root, and further digits would not pay for themselves.
    """
    return Real(low, high, math.log2(max(2, points)) / 2)


def uniform(options: Iterable[Hashable]) -> Prior:
    """One of `options`, all equally likely."""
    return Prior(Choice(tuple(options)))


def by_length(alphabet: Iterable[str], longest: int, shortest: int = 0) -> Prior:
    """A string whose length is uniform, and so is each symbol (Eq. 63). It is a str if `alphabet` is, else a tuple."""
    return Prior(Text(alphabet, longest, shortest))
