"""Corner detection by the turning angle at two scales, and measurements of the sides between corners.

A smooth bend turns twice as far over twice the length, but a corner turns as far over any length. A line is an array of
complex numbers, x + iy, about one step apart. A step is the finest reliable detail, which is usually a pixel.
"""

from __future__ import annotations

import cmath
import math
from itertools import pairwise

import numpy as np

from upsynth_vision import curves
from upsynth_vision.curves import Curve
from upsynth_vision.layout import Array

REACH = 4
"""A turn is measured between chords of about this many steps, so that the pixel grid does not show."""
LEAST_TURN = np.radians(27)
LEAST_TURN_OF_SIDES = 0.8 * LEAST_TURN
"""A corner is dropped again if its two sides, taken whole, differ in direction by less."""
BOW, SLACK = 0.04, 0.55
"""A straight side strays from its chord by no more than this share of its length, plus so many steps."""


def find_corners(line: Curve, *, closed: bool) -> list[int]:
    """Returns the indices of a line's corners."""
    reach = min(max(REACH, len(line) // 36), max(2, len(line) // 10))  # It adapts to a very long or short line.
    near, far = _turns(line, reach, closed=closed), _turns(line, 2 * reach, closed=closed)
    turn, side = np.abs(near), np.sign(near)
    bend = np.maximum(0, far * side - turn)
    indices = np.arange(len(line))
    windows = near[(indices[:, None] + np.arange(-reach, reach + 1)) % len(line)]
    is_corner = (turn - bend > LEAST_TURN) & (turn >= (windows * side[:, None]).max(1))
    if not closed:
        is_corner &= np.minimum(indices, indices[::-1]) > reach + 1
    corners = [int(i) for i in np.flatnonzero(is_corner & ~np.roll(is_corner, 1))]
    measured = angles(sides_of(line, corners, closed=closed), closed=closed) if corners else []
    return [
        i for i, angle in zip(corners, measured, strict=True) if abs(math.radians(angle - 180)) > LEAST_TURN_OF_SIDES
    ]


def _turns(line: Curve, reach: int, *, closed: bool) -> Array:
    """Returns the signed angle at each point between the chords to the points `reach` before and after it."""
    indices = np.arange(len(line))
    before, after = (line.take(indices + shift, mode="wrap" if closed else "clip") for shift in (-reach, reach))
    return np.angle((after - line) * (line - before).conj())


def sides_of(line: Curve, corners: list[int], *, closed: bool) -> list[Curve]:
    """Returns the pieces of a line between its corners, and between those and its ends."""
    if not closed:
        return [line[a : b + 1] for a, b in pairwise([0, *corners, len(line) - 1])]
    starts = corners or [0]
    return [line.take(np.arange(a, b + 1), mode="wrap") for a, b in pairwise([*starts, starts[0] + len(line)])]


def angles(sides: list[Curve], *, closed: bool) -> list[float]:
    """Returns the angle inside each corner, in degrees. It is over 180 where a closed outline points inward."""
    directions = list(map(_end_directions, sides))
    pairs = pairwise([directions[-1], *directions] if closed else directions)
    turns = [cmath.phase(-after * before.conjugate()) for (_, before), (after, _) in pairs]
    return [180 - math.degrees(turn if closed else abs(turn)) for turn in turns]


def _end_directions(side: Curve) -> tuple[complex, complex]:
    """Returns the directions in which a side leaves its start and its end. A straight side allows a longer chord."""
    reach = min(len(side) - 1, len(side) // 2 + REACH if straightness(side) > 0.5 else 2 * REACH)
    skip = min(2, reach // 5)  # The pen rounds off the corner itself.
    return complex(side[reach] - side[skip]), complex(side[-1 - reach] - side[-1 - skip])


def straightness(side: Curve) -> float:
    """Returns a soft threshold on a side's distance from its chord: 1 if it is straight, and 0 if it is bent."""
    trim = min(2, len(side) // 5)
    middle = side[trim : len(side) - trim]
    along_chord = (middle - middle[0]) * cmath.rect(1, -cmath.phase(middle[-1] - middle[0]))
    bow = float(np.abs(along_chord.imag).max())
    return 1 / (1 + math.pow(bow / (BOW * curves.open_length(side) + SLACK), 6))
