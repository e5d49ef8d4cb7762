"""Random jagged outlines, and a canvas that places them at random, clear of its edge and of each other.

The generator of the Synthetic Visual Reasoning Test's pictures is built on these. An outline is a closed polygon,
stored as an array of complex numbers, x + iy, in pixels. Placing is by rejection sampling.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from itertools import combinations
from random import Random

import numpy as np

from upsynth_vision import curves
from upsynth_vision.curves import Curve
from upsynth_vision.generator.figures import heading
from upsynth_vision.layout import SIDE

CLEARANCE = 3.5
"""The least gap between outlines that do not touch. Rounding to pixels then still leaves paper between them."""
TRIES = 30
"""How many random places are tried before giving up."""
TOUCHING_GAP = 0.7
"""Outlines that are this close are drawn with no paper between them."""
HALVINGS, ROUGHNESS = 4, 0.17
"""How often an outline's sides are split, and how far a side's midpoint may be pushed, as a share of the side."""
LEAST_REACH = 0.3
"""No point of an outline in the unit circle lies nearer its middle than this, so that a small copy stays hollow."""


class NoRoomError(Exception):
    """The picture has no room for what its rule needs, and must be started again."""


def require(holds: bool) -> None:
    if not holds:
        raise NoRoomError


def random_curve(rng: Random, radius: float) -> Curve:
    """Returns a random quadrangle with its sides roughened by midpoint displacement. Its centroid is the origin."""
    while True:
        turn = rng.random()
        angles = np.array([turn + (quadrant + rng.uniform(0.1, 0.9)) / 4 for quadrant in range(4)])
        curve: Curve = np.array([rng.uniform(0.45, 1) for _ in angles]) * np.exp(2j * np.pi * angles)
        for _ in range(HALVINGS):
            pushes = np.array([rng.uniform(-ROUGHNESS, ROUGHNESS) for _ in curve])
            middles = curve + np.diff(curve, append=curve[0]) * (0.5 + 1j * pushes)
            curve = np.column_stack([curve, middles]).ravel()
        # A curve that always advances round the origin cannot cross itself.
        if np.abs(curve).min() >= LEAST_REACH and (np.roll(curve, -1) / curve).imag.min() > 0:
            curve -= curves.centroid(curve)
            return curve * (radius / curves.radius(curves.resample(curve, len(curve))))


def snap(point: complex) -> complex:
    """Returns the nearest pixel. Copies that are a whole number of pixels apart are drawn exactly alike."""
    return complex(round(point.real), round(point.imag))


def distance(a: Curve, b: Curve) -> float:
    return curves.gap(*(curves.resample(curve, math.ceil(curves.length(curve))) for curve in (a, b)))


def are_apart(a: Curve, b: Curve) -> bool:
    """Returns whether two outlines lie clear of each other, and neither is inside the other."""
    reach_a, reach_b = np.abs(a - a.mean()).max(), np.abs(b - b.mean()).max()
    if abs(a.mean() - b.mean()) > reach_a + reach_b + CLEARANCE:  # Their bounding circles are apart.
        return True
    return not curves.encloses(a, b[0]) and not curves.encloses(b, a[0]) and distance(a, b) >= CLEARANCE


def all_apart(group: Sequence[Curve]) -> bool:
    return all(are_apart(later, earlier) for earlier, later in combinations(group, 2))


class Canvas:
    """A square picture under construction. Its methods raise `NoRoomError` if they find no place."""

    def __init__(self, rng: Random) -> None:
        self.rng = rng
        self.curves: list[Curve] = []

    def outline(self, radius: float) -> Curve:
        """Returns a new outline about the origin, of about this radius."""
        return random_curve(self.rng, radius * self.rng.uniform(0.88, 1.12))

    def heading(self) -> complex:
        return heading(self.rng)

    def step(self, least: float, most: float) -> complex:
        """Returns an offset in a random direction, with a length in this range."""
        return self.rng.uniform(least, most) * self.heading()

    def scatter(self, *outlines: Curve) -> None:
        """Puts each outline in a free place of its own."""
        for outline in outlines:
            self.put([outline])

    def arrange(self, outlines: Iterable[Curve], offsets: Iterable[complex]) -> None:
        """Puts the outlines at these offsets from one free place."""
        group = [outline + snap(offset) for outline, offset in zip(outlines, offsets, strict=True)]
        require(all_apart(group))
        self.put(group)

    def put(self, group: Sequence[Curve], *, centred: bool = False) -> None:
        """Moves a group as one to a free place. If `centred`, its y axis goes on the picture's middle."""
        points = np.concatenate(group)
        # The range of shifts that leaves one pixel free along each edge.
        left, right = math.ceil(1 - points.real.min()), math.floor(SIDE - 2 - points.real.max())
        top, bottom = math.ceil(1 - points.imag.min()), math.floor(SIDE - 2 - points.imag.max())
        require(top <= bottom and (left <= SIDE // 2 <= right if centred else left <= right))
        for _ in range(TRIES):
            shift = complex(SIDE // 2 if centred else self.rng.randint(left, right), self.rng.randint(top, bottom))
            moved = [curve + shift for curve in group]
            if all(are_apart(new, old) for new in moved for old in self.curves):
                self.curves += moved
                return
        raise NoRoomError

    def within(self, outer: Curve, inner: Curve, least: float = CLEARANCE, most: float = math.inf) -> Curve:
        """Returns `inner` moved inside `outer`, between `least` and `most` pixels from its edge."""
        for _ in range(TRIES):
            on_edge = complex(outer[self.rng.randrange(len(outer))])
            moved = inner + snap(on_edge * math.sqrt(self.rng.random()))
            if curves.encloses(outer, moved[0]) and least <= distance(outer, moved) <= most:
                return moved
        raise NoRoomError

    def against(self, fixed: Curve, moving: Curve) -> Curve:
        """Returns `moving` slid toward `fixed`, from a random side, until they touch."""
        direction = self.heading()
        moved: Curve = moving + fixed.mean() + SIDE * direction
        while (gap := distance(fixed, moved)) > TOUCHING_GAP:
            moved -= direction * max(gap - 0.5, 0.3)  # Stop half a pixel short, but always advance.
        return moved
