"""Common priors on the hidden input. For any other, put holes together in a `Prior`."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable

from upsynth._language.holes import Choice, Real, Text
from upsynth._language.spaces import Prior

__all__ = ["by_length", "fitted_real", "reals", "uniform"]


def reals(count: int, low: float, high: float, bits: float = 10.0) -> Prior:
    """Returns a prior on a tuple of `count` real numbers from `low` to `high`, at `bits` each."""
    return Prior((Real(low, high, bits),) * count)


def fitted_real(points: int, low: float, high: float) -> Real:
    """Returns a hole for a number that is fitted to n `points`, which costs log2(n) / 2 bits (Rissanen, 1978).

    n points determine the number to about one part in sqrt(n). Further digits would cost more bits than they save.
    """
    return Real(low, high, math.log2(max(2, points)) / 2)


def uniform(options: Iterable[Hashable]) -> Prior:
    """Returns a prior under which each of `options` is equally likely."""
    return Prior(Choice(tuple(options)))


def by_length(alphabet: Iterable[str], longest: int, shortest: int = 0) -> Prior:
    """Returns a prior on strings, with a uniform length and uniform symbols.

    The input is a `str` if `alphabet` is one, and otherwise a tuple of symbols.
    """
    return Prior(Text(alphabet, longest, shortest))
