"""A picture under construction, on which outlines keep clear of the edge and of each other."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from random import Random

import numpy as np

from upsynth_vision import curves
from upsynth_vision.curves import Curve
from upsynth_vision.generator.figures import heading
from upsynth_vision.generator.outlines import random_curve
from upsynth_vision.layout import SIDE

CLEARANCE = 3.5
"""Between outlines that do not touch. Rounding to pixels leaves paper between them."""
TRIES = 30


class Misfit(Exception):
    """The picture has no room for what its rule needs, and must be started again."""


def require(holds: bool) -> None:
    if not holds:
        raise Misfit


def snap(point: complex) -> complex:
    """The nearest pixel. Copies a whole number of pixels apart are drawn exactly alike."""
    return complex(round(point.real), round(point.imag))


def distance(a: Curve, b: Curve) -> float:
    return curves.gap(*(curves.resample(curve, math.ceil(curves.length(curve))) for curve in (a, b)))


def are_apart(a: Curve, b: Curve) -> bool:
    """Whether the two lie clear of each other, and neither inside the other."""
    middles = a.mean(), b.mean()
    if abs(middles[0] - middles[1]) > np.abs(a - middles[0]).max() + np.abs(b - middles[1]).max() + CLEARANCE:
        return True
    return not curves.encloses(a, b[0]) and not curves.encloses(b, a[0]) and distance(a, b) >= CLEARANCE


class Canvas:
    def __init__(self, rng: Random) -> None:
        self.rng = rng
        self.curves: list[Curve] = []

    def outline(self, radius: float) -> Curve:
        """A new outline about the origin, of about this radius."""
        return random_curve(self.rng, radius * self.rng.uniform(0.88, 1.12))

    def heading(self) -> complex:
        return heading(self.rng)

    def step(self, least: float, most: float) -> complex:
        """An offset in any direction."""
        return self.rng.uniform(least, most) * self.heading()

    def scatter(self, *outlines: Curve) -> None:
        """Puts each outline in a free place of its own."""
        for outline in outlines:
            self.put([outline])

    def arrange(self, outlines: Iterable[Curve], offsets: Iterable[complex]) -> None:
        """Puts the outlines at these offsets from one free place."""
        group = [outline + snap(offset) for outline, offset in zip(outlines, offsets, strict=True)]
        require(all(are_apart(a, b) for i, a in enumerate(group) for b in group[:i]))
        self.put(group)

    def put(self, group: Sequence[Curve], *, centred: bool = False) -> None:
        """Moves a group as one to a free place. If `centred`, its y axis goes on the picture's middle."""
        points = np.concatenate(group)
        (left, right), (top, bottom) = (
            (math.ceil(1 - along.min()), math.floor(SIDE - 2 - along.max())) for along in (points.real, points.imag)
        )
        require(top <= bottom and (left <= SIDE // 2 <= right if centred else left <= right))
        for _ in range(TRIES):
            shift = complex(SIDE // 2 if centred else self.rng.randint(left, right), self.rng.randint(top, bottom))
            moved = [curve + shift for curve in group]
            if all(are_apart(new, old) for new in moved for old in self.curves):
                self.curves += moved
                return
        raise Misfit

    def within(self, outer: Curve, inner: Curve, least: float = CLEARANCE, most: float = math.inf) -> Curve:
        """`inner` moved inside `outer`, between `least` and `most` pixels from its edge."""
        for _ in range(TRIES):
            moved = inner + snap(complex(outer[self.rng.randrange(len(outer))]) * math.sqrt(self.rng.random()))
            if curves.encloses(outer, moved[0]) and least <= distance(outer, moved) <= most:
                return moved
        raise Misfit

    def against(self, fixed: Curve, moving: Curve) -> Curve:
        """`moving` slid toward `fixed`, from any side, until they touch."""
        direction = self.heading()
        moved: Curve = moving + fixed.mean() + SIDE * direction
        while (gap := distance(fixed, moved)) > 0.7:
            moved -= direction * max(gap - 0.5, 0.3)
        return moved
