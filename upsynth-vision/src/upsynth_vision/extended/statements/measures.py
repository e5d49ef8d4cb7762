"""What can be measured of one shape, of two, and of a group."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from attrs import frozen

from upsynth_vision.extended.statements.features import Features, ramp
from upsynth_vision.extended.statements.properties import Aspect
from upsynth_vision.layout import Array

OUTLINE, POSE, SIZE, PLACE = Aspect.OUTLINE, Aspect.POSE, Aspect.SIZE, Aspect.PLACE


@frozen
class Measure:
    """A quantity, and the `thresholds` that a statement may compare it with.

    By chance it is taken to lie between any two neighbouring thresholds equally often.
    `words` has a place for "over 3" or "under 3".
    """

    words: str
    aspect: Aspect
    value: Callable[[Any], Array]
    thresholds: tuple[float, ...]

    def margins(self, of: Any) -> Array:
        """By how many gaps each value is over each threshold, with those along a new last axis."""
        thresholds = np.array(self.thresholds, float)
        ladder = [2 * thresholds[0] - thresholds[1], *thresholds, 2 * thresholds[-1] - thresholds[-2]]
        return np.interp(self.value(of), ladder, range(-1, len(thresholds) + 1))[..., None] - np.arange(len(thresholds))


def _closed(features: Features, values: Array) -> Array:
    return np.where(features.open > 0, np.nan, values)


def _slope(features: Features) -> Array:
    return np.where(features.long > 0.5, np.degrees(np.abs(np.angle(features.axis))) / 2, np.nan)


def _neck_slope(features: Features) -> Array:
    return np.where(features.trait("neck") < 0.8, 90 - np.abs(features.trait("neck_direction") - 90), np.nan)


def _thinness(features: Features) -> Array:
    return np.asarray(
        features.trait("length") ** 2
        / (4 * np.pi * np.maximum(features.trait("area"), features.trait("length")) + 1e-9)
    )


_PLACES = (-28, -20, -13, -6, 0, 6, 13, 20, 28)
_TAPERS = (-0.3, -0.15, 0, 0.15, 0.3)
_SLOPES = (15, 30, 45, 60, 75)
_LENGTHS = (30, 45, 65, 90, 120, 150, 185, 225, 280, 360)
_AREAS = (0.4, 0.8, 1.5, 2.5, 4, 6.5, 10, 15, 22, 32)

OF_SHAPE = {
    "size": Measure(
        "spans {}% of the picture", SIZE, lambda features: 2 * features.radius, (6, 8, 11, 14, 18, 23, 29, 36, 45, 56)
    ),
    "area": Measure(
        "covers {}% of the picture", SIZE, lambda features: features.trait("area") * features.per_cent**2 / 100, _AREAS
    ),
    "length": Measure(
        "has a line {}% as long as the picture",
        SIZE,
        lambda features: features.trait("length") * features.per_cent,
        _LENGTHS,
    ),
    "line": Measure(
        "has a line width of {}% of the picture",
        Aspect.FILL,
        lambda features: features.trait("line_width") * features.per_cent,
        (1.5, 2.5, 3.5, 5),
    ),
    "elongation": Measure(
        "is {} times as long as wide",
        OUTLINE,
        lambda features: features.trait("elongation"),
        (1.2, 1.4, 1.7, 2, 2.5, 3.2, 4.5),
    ),
    "thinness": Measure("has a thinness of {}", OUTLINE, _thinness, (1.15, 1.35, 1.6, 2, 2.6, 3.5, 5)),
    "dent": Measure(
        "has a dent of {} of its radius",
        OUTLINE,
        lambda features: features.trait("dent"),
        (0.05, 0.1, 0.18, 0.3, 0.45, 0.65),
    ),
    "neck": Measure(
        "has a neck {} as wide as its lobes",
        OUTLINE,
        lambda features: _closed(features, features.trait("neck")),
        (0.3, 0.45, 0.6, 0.72, 0.84),
    ),
    "wiggle": Measure(
        "wiggles by {} degrees", OUTLINE, lambda features: features.trait("wiggle"), (5, 7, 9, 12, 16, 22)
    ),
    "straightness": Measure(
        "is straight for {} of its line",
        OUTLINE,
        lambda features: features.trait("straightness"),
        (0.15, 0.35, 0.55, 0.75, 0.9),
    ),
    "asymmetry": Measure(
        "has an asymmetry of {}",
        OUTLINE,
        lambda features: features.trait("asymmetry"),
        (0.035, 0.05, 0.07, 0.1, 0.14, 0.2),
    ),
    "sharpest": Measure(
        "has a least angle of {} degrees", OUTLINE, lambda features: features.angle(min), (30, 45, 60, 75, 90, 110, 140)
    ),
    "inward": Measure(
        "has a greatest angle of {} degrees", OUTLINE, lambda features: features.angle(max), (210, 240, 270, 300)
    ),
    "sides": Measure(
        "has {} sides", OUTLINE, lambda features: features.trait("sides"), (1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 8.5, 12.5)
    ),
    "regions": Measure(
        "encloses {} regions", OUTLINE, lambda features: features.trait("regions"), (0.5, 1.5, 2.5, 3.5)
    ),
    "opening": Measure(
        "has ends {}% of the picture apart",
        OUTLINE,
        lambda features: features.trait("opening") * features.per_cent,
        (8, 15, 24, 35, 48),
    ),
    "x": Measure("lies {}% right of the middle", PLACE, lambda features: features.place.real, _PLACES),
    "y": Measure("lies {}% below the middle", PLACE, lambda features: features.place.imag, _PLACES),
    "off-centre": Measure(
        "lies {}% from the middle", PLACE, lambda features: np.abs(features.place), (8, 14, 20, 27, 35)
    ),
    "slope": Measure("slopes by {} degrees", POSE, _slope, _SLOPES),
    "neck-slope": Measure("has a neck that slopes by {} degrees", POSE, _neck_slope, _SLOPES),
    "taper-x": Measure("widens to the right by {}", POSE, lambda features: features.taper(1), _TAPERS),
    "taper-y": Measure("widens downward by {}", POSE, lambda features: features.taper(1j), _TAPERS),
}


@frozen
class Condition:
    """A relation, whose `test` says at [a, b] how far a stands so to b; or a pattern, which it tests of each group."""

    words: str
    aspect: Aspect
    test: Callable[[Any], Array]
    chance: float


def _differences(values: Array) -> Array:
    return values[:, None] - values


def _turned(features: Features, sign: int) -> Array:
    return np.asarray(
        np.outer(features.long, features.long) * ramp(sign * (features.axis[:, None] / features.axis).real, 0.45, 0.8)
    )


def _aimed(features: Features) -> Array:
    misses = np.abs((_differences(features.place) / np.sqrt(features.axis)[:, None]).imag)
    return np.asarray(features.long[:, None] * ramp(misses, 9, 4) * ~(features.holds | features.holds.T))


RELATIONS = {
    "above": Condition("above", PLACE, lambda features: ramp(_differences(features.place.imag), 2, -4), 0.5),
    "left": Condition("left of", PLACE, lambda features: ramp(_differences(features.place.real), 2, -4), 0.5),
    "larger": Condition(
        "larger than", SIZE, lambda features: ramp(_differences(np.log(features.radius)), 0, 0.15), 0.45
    ),
    "inside": Condition("inside", PLACE, lambda features: features.holds.T, 0.06),
    "touching": Condition("touching", PLACE, lambda features: features.touches, 0.05),
    "on": Condition("on top of", PLACE, lambda features: features.covers, 0.03),
    "near": Condition("near", PLACE, lambda features: ramp(features.gap, 12, 6), 0.2),
    "parallel": Condition("parallel to", POSE, lambda features: _turned(features, 1), 0.1),
    "perpendicular": Condition("perpendicular to", POSE, lambda features: _turned(features, -1), 0.1),
    "aimed": Condition("aimed at", POSE | PLACE, _aimed, 0.1),
    "corners": Condition("richer in corners than", OUTLINE, lambda features: _differences(features.corners) > 0, 0.4),
    "alike": Condition("a lookalike of", OUTLINE | PLACE, lambda features: features.alike, 0.15),
}


def _same_size(features: Features) -> Array:
    return ramp(np.abs(_differences(np.log(features.radius))), 0.3, 0.15)


PAIR_CONDITIONS = {
    "same kind": Condition("of one kind", OUTLINE, lambda features: features.same_kind, 0.35),
    "other kind": Condition("of different kinds", OUTLINE, lambda features: 1 - features.same_kind, 0.65),
    "same colour": Condition("of one colour", Aspect.COLOUR, lambda features: features.same_colour, 0.7),
    "other colour": Condition("of different colours", Aspect.COLOUR, lambda features: ~features.same_colour, 0.3),
    "same size": Condition("of one size", SIZE, _same_size, 0.35),
    "other size": Condition("of different sizes", SIZE, lambda features: 1 - _same_size(features), 0.65),
    "same fill": Condition("filled alike", Aspect.FILL, lambda features: _differences(features.filled) == 0, 0.7),
    "other fill": Condition("filled unlike", Aspect.FILL, lambda features: _differences(features.filled) != 0, 0.3),
    "touching": Condition("touching", PLACE, RELATIONS["touching"].test, 0.05),
    "near": Condition("close together", PLACE, RELATIONS["near"].test, 0.2),
}
"""Symmetric relations, which a statement may combine."""


class Groups:
    """The members of several categories, a row to each. A measure is NaN for a group that is too small to have it."""

    def __init__(self, features: Features, members: Array) -> None:
        self.features, self.members, self.sizes = features, members, members.sum(1)
        self.pairs = members[:, :, None] & members[:, None] & features.others

    def given(self, least: int, values: Array) -> Array:
        return np.where(self.sizes >= least, values, np.nan)

    def total(self, values: Array) -> Array:
        return np.asarray(np.where(self.members, values, 0).sum(1))

    def least(self, pairwise: Array) -> Array:
        return self.given(2, np.where(self.pairs, pairwise, np.inf).min((1, 2), initial=1e9))

    def most(self, pairwise: Array) -> Array:
        return -self.least(-pairwise)

    @cached_property
    def moments(self) -> tuple[Array, Array]:
        """The centres' mean square distance from their middle, and their mean square as complex numbers."""
        sizes = np.maximum(self.sizes, 1)
        offsets = self.features.place - (self.total(self.features.place) / sizes)[:, None]
        return self.total(np.abs(offsets) ** 2) / sizes, self.total(offsets**2) / sizes

    @cached_property
    def width(self) -> Array:
        """How far the centres stray from their best line, as a share of their spread along it."""
        size, skew = self.moments
        return self.given(3, np.sqrt(np.maximum(0, size - np.abs(skew)) / (size + np.abs(skew) + 1e-9)))

    @cached_property
    def bend(self) -> Array:
        """The least height of a triangle of three centres, as a share of its base."""
        steps = _differences(self.features.place)
        ends = steps[:, :, None] * steps[:, None].conj()
        bends = np.where(ends.real < 0, np.abs(ends.imag) / (np.abs(steps) ** 2 + 1e-9), 1)
        groups = {row.tobytes(): row for row in self.members}  # Most categories pick the same few groups.
        least = {key: bends[np.ix_(row, row, row)].min(initial=1) for key, row in groups.items()}
        return self.given(3, np.array([least[row.tobytes()] for row in self.members]))

    @cached_property
    def slope(self) -> Array:
        return self.given(2, np.degrees(np.abs(np.angle(self.moments[1]))) / 2)

    @cached_property
    def spacing(self) -> Array:
        """The mean distance from a member to the nearest other."""
        nearest = np.where(self.pairs, np.abs(_differences(self.features.place)), 1e3).min(2, initial=1e3)
        return self.given(2, self.total(nearest) / np.maximum(self.sizes, 1))

    @cached_property
    def ratio(self) -> Array:
        return self.most(self.features.radius[:, None] / self.features.radius)

    @cached_property
    def fan(self) -> Array:
        """The greatest angle between two members."""
        features = self.features
        return self.most(
            np.where(
                np.outer(features.long, features.long) > 0.5,
                np.degrees(np.abs(np.angle(features.axis[:, None] / features.axis))) / 2,
                np.nan,
            )
        )


OF_GROUP = {
    "width": Measure(
        "stray from a line by {} of its length", PLACE, lambda groups: groups.width, (0.04, 0.09, 0.16, 0.27, 0.42, 0.6)
    ),
    "bend": Measure(
        "have three that miss a line by {}", PLACE, lambda groups: groups.bend, (0.015, 0.03, 0.06, 0.11, 0.2)
    ),
    "slope": Measure("lie along a slope of {} degrees", PLACE, lambda groups: groups.slope, _SLOPES),
    "spread": Measure(
        "spread by {}% of the picture",
        PLACE,
        lambda groups: groups.given(2, np.sqrt(groups.moments[0])),
        (8, 12, 17, 22, 28, 35),
    ),
    "spacing": Measure(
        "lie {}% of the picture from their neighbours", PLACE, lambda groups: groups.spacing, (9, 13, 18, 24, 32, 44)
    ),
    "gap": Measure(
        "have a least gap of {}% of the picture",
        PLACE,
        lambda groups: groups.least(groups.features.gap),
        (3, 6, 10, 15, 22, 32),
    ),
    "ratio": Measure(
        "differ in size by a factor of {}", SIZE, lambda groups: groups.ratio, (1.12, 1.25, 1.45, 1.7, 2.1, 2.8, 4)
    ),
    "fan": Measure("differ in direction by {} degrees", POSE, lambda groups: groups.fan, (10, 20, 32, 46, 62, 77)),
    "length": Measure(
        "have lines {}% as long as the picture in all",
        SIZE,
        lambda groups: groups.given(1, groups.total(groups.features.trait("length") * groups.features.per_cent)),
        (*_LENGTHS, 480),
    ),
    "area": Measure(
        "cover {}% of the picture in all",
        SIZE,
        lambda groups: groups.given(1, groups.total(groups.features.trait("area") * groups.features.per_cent**2 / 100)),
        _AREAS,
    ),
    "sides": Measure(
        "have {} sides in all",
        OUTLINE,
        lambda groups: groups.given(1, groups.total(groups.features.trait("sides"))),
        (2.5, 3.5, 4.5, 5.5, 7.5, 10.5),
    ),
}


PATTERNS = {
    "line": Condition("lie in a line", PLACE, lambda groups: ramp(groups.width, 0.16, 0.08), 0.03),
    "three": Condition("have three in a line", PLACE, lambda groups: ramp(groups.bend, 0.06, 0.025), 0.25),
    "row": Condition("lie side by side", PLACE, lambda groups: ramp(groups.slope, 40, 25), 0.35),
    "column": Condition("lie one over another", PLACE, lambda groups: ramp(groups.slope, 50, 65), 0.35),
    "size": Condition("are of one size", SIZE, lambda groups: ramp(groups.ratio, 1.45, 1.2), 0.2),
    "kind": Condition(
        "are of one kind", OUTLINE | PLACE, lambda groups: ramp(groups.least(groups.features.same_kind), 0, 1), 0.15
    ),
    "fill": Condition(
        "are filled alike", Aspect.FILL, lambda groups: groups.most(_differences(groups.features.filled)) == 0, 0.6
    ),
    "alike": Condition(
        "look alike", OUTLINE | PLACE, lambda groups: ramp(groups.least(groups.features.alike), 0, 1), 0.08
    ),
    "colour": Condition(
        "are of one colour", Aspect.COLOUR, lambda groups: groups.least(groups.features.same_colour) == 1, 0.7
    ),
    "identical": Condition(
        "look alike and are of one size",
        OUTLINE | PLACE | SIZE,
        lambda groups: ramp(groups.least(groups.features.alike), 0, 1) * ramp(groups.ratio, 1.3, 1.12),
        0.04,
    ),
    "parallel": Condition("are parallel", POSE, lambda groups: ramp(groups.fan, 30, 15), 0.08),
}
