"""Corner detection by turning angle at two scales. Lengths are in grains, and lines have a point to each grain."""

from __future__ import annotations

import cmath
import math
from itertools import pairwise

import numpy as np

from upsynth_vision import curves
from upsynth_vision.curves import Curve
from upsynth_vision.layout import Array

REACH = 4
"""A corner is measured between chords at least this long, so that the pixels' steps do not show."""
LEAST_TURN = np.radians(27)
BOW, SLACK = 0.04, 0.55
"""A straight side strays from its chord by no more than this share of its length, and so many grains."""


def find_corners(line: Curve, *, closed: bool) -> list[int]:
    """A bend turns twice as far over twice the length, but a corner turns as far over any."""
    reach = min(max(REACH, len(line) // 36), max(2, len(line) // 10))
    near, far = (_turns(line, span, closed=closed) for span in (reach, 2 * reach))
    size = np.abs(near)
    sharp = size - np.maximum(0, far * np.sign(near) - size)
    steps = np.arange(len(line))
    peaks = size >= (near[(steps[:, None] + np.arange(-reach, reach + 1)) % len(line)].T * np.sign(near)).max(0)
    found = peaks & (sharp > LEAST_TURN) & (size > LEAST_TURN) & (closed | (np.minimum(steps, steps[::-1]) > reach + 1))
    places = [int(i) for i in np.flatnonzero(found & ~np.roll(found, 1))]
    measured = angles(sides_of(line, places, closed=closed), closed=closed) if places else []
    return [i for i, angle in zip(places, measured, strict=True) if abs(math.radians(angle - 180)) > 0.8 * LEAST_TURN]


def _turns(line: Curve, reach: int, *, closed: bool) -> Array:
    steps = np.arange(len(line))
    before, after = (line.take(steps + shift, mode="wrap" if closed else "clip") for shift in (-reach, reach))
    return np.angle((after - line) * (line - before).conj())


def sides_of(line: Curve, corners: list[int], *, closed: bool) -> list[Curve]:
    if not closed:
        return [line[a : b + 1] for a, b in pairwise([0, *corners, len(line) - 1])]
    starts = corners or [0]
    return [line.take(np.arange(a, b + 1), mode="wrap") for a, b in pairwise([*starts, starts[0] + len(line)])]


def angles(sides: list[Curve], *, closed: bool) -> list[float]:
    """The angle inside each corner, in degrees. It is over 180 where a closed outline points inward."""

    def ways(side: Curve) -> tuple[complex, complex]:
        """A side's direction as it leaves each of its ends. The pen rounds off the very corner."""
        reach = min(len(side) - 1, len(side) // 2 + REACH if straightness(side) > 0.5 else 2 * REACH)
        skip = min(2, reach // 5)
        return complex(side[reach] - side[skip]), complex(side[-1 - reach] - side[-1 - skip])

    found = list(map(ways, sides))
    pairs = pairwise([found[-1], *found] if closed else found)
    turns = [cmath.phase(-after * before.conjugate()) for (_, before), (after, _) in pairs]
    return [180 - math.degrees(turn if closed else abs(turn)) for turn in turns]


def straightness(side: Curve) -> float:
    """From 1 for a straight side to 0 for a bent one."""
    trim = min(2, len(side) // 5)
    middle = side[trim : len(side) - trim]
    bow = float(np.abs(((middle - middle[0]) * cmath.rect(1, -cmath.phase(middle[-1] - middle[0]))).imag).max())
    return 1 / (1 + math.pow(bow / (BOW * curves.open_length(side) + SLACK), 6))
