"""The quantities and relations from which statements about a picture are made.

- A `Measure` is a quantity of one shape or of a group, which a statement compares with a threshold: "spans over 36%".
- A `Condition` is a relation between two shapes, such as "above", or a pattern of a group, such as "lie in a line".

Each is computed for all shapes, pairs or groups at once, from a picture's `Features`. Truth is fuzzy: `ramp(value, no,
yes)` rises from 0 to 1 between two thresholds. A measure that does not apply is NaN. Lengths are per cent of the
picture's longer side, and places are complex numbers. A shape's `axis` is a unit vector at twice its direction's angle.
An `aspect` says what a thing is about.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from operator import attrgetter
from typing import Any

import numpy as np
from attrs import frozen

from upsynth_vision.extended.statements.features import Features, ramp
from upsynth_vision.extended.statements.properties import Aspect
from upsynth_vision.layout import Array

OUTLINE, POSE, SIZE, PLACE = Aspect.OUTLINE, Aspect.POSE, Aspect.SIZE, Aspect.PLACE


@frozen(slots=False)
class Measure:
    """A quantity and its thresholds. By chance, it is taken to lie between any two neighbouring ones equally often."""

    words: str  # It has a field for "over 3" or "under 3".
    aspect: Aspect
    value: Callable[[Any], Array]
    thresholds: tuple[float, ...]

    def margins(self, subjects: Features | Groups) -> Array:
        """Returns by how much each value is over each threshold, in steps between thresholds, along a new last axis."""
        extended, ranks = self._ranked_thresholds
        return np.asarray(np.interp(self.value(subjects), extended, ranks)[..., None] - ranks[1:-1])

    @cached_property
    def _ranked_thresholds(self) -> tuple[Array, Array]:
        """The thresholds with one more step at each end, and their ranks from -1."""
        extended = np.pad(np.array(self.thresholds, float), 1, "reflect", reflect_type="odd")
        return extended, np.arange(len(extended)) - 1.0


def _trait(name: str) -> Callable[[Features], Array]:
    """Returns a function that reads one of the parser's measurements."""
    return lambda features: features.trait(name)


def _length(name: str) -> Callable[[Features], Array]:
    """Returns a function that reads one of the parser's measurements, and converts it from pixels."""
    return lambda features: features.trait(name) * features.per_cent


def _area(features: Features) -> Array:
    return np.asarray(features.trait("area") * features.per_cent**2 / 100)


def _diameter(features: Features) -> Array:
    return np.asarray(2 * features.radius)


def _neck(features: Features) -> Array:
    return np.where(features.open > 0, np.nan, features.trait("neck"))


def _degrees(axis: Array) -> Array:
    """Returns an axis's angle from the horizontal, from 0 to 90."""
    return np.asarray(np.degrees(np.abs(np.angle(axis))) / 2)


def _slope(features: Features) -> Array:
    return np.where(features.has_direction > 0.5, _degrees(features.axis), np.nan)


def _neck_slope(features: Features) -> Array:
    has_neck = features.trait("neck") < 0.8
    return np.where(has_neck, 90 - np.abs(features.trait("neck_direction") - 90), np.nan)


def _thinness(features: Features) -> Array:
    """Returns the isoperimetric ratio, which is 1 for a circle. A line counts as one pixel wide."""
    length = features.trait("length")
    return np.asarray(length**2 / (4 * np.pi * np.maximum(features.trait("area"), length) + 1e-9))


_PLACES = (-28, -20, -13, -6, 0, 6, 13, 20, 28)
_TAPERS = (-0.3, -0.15, 0, 0.15, 0.3)
_SLOPES = (15, 30, 45, 60, 75)
_LENGTHS = (30, 45, 65, 90, 120, 150, 185, 225, 280, 360)
_AREAS = (0.4, 0.8, 1.5, 2.5, 4, 6.5, 10, 15, 22, 32)

OF_SHAPE = {
    "size": Measure("spans {}% of the picture", SIZE, _diameter, (6, 8, 11, 14, 18, 23, 29, 36, 45, 56)),
    "area": Measure("covers {}% of the picture", SIZE, _area, _AREAS),
    "length": Measure("has a line {}% as long as the picture", SIZE, _length("length"), _LENGTHS),
    "line": Measure("has a line width of {}% of the picture", Aspect.FILL, _length("line_width"), (1.5, 2.5, 3.5, 5)),
    "elongation": Measure(
        "is {} times as long as wide", OUTLINE, _trait("elongation"), (1.2, 1.4, 1.7, 2, 2.5, 3.2, 4.5)
    ),
    "thinness": Measure("has a thinness of {}", OUTLINE, _thinness, (1.15, 1.35, 1.6, 2, 2.6, 3.5, 5)),
    "dent": Measure("has a dent of {} of its radius", OUTLINE, _trait("dent"), (0.05, 0.1, 0.18, 0.3, 0.45, 0.65)),
    "neck": Measure("has a neck {} as wide as its lobes", OUTLINE, _neck, (0.3, 0.45, 0.6, 0.72, 0.84)),
    "wiggle": Measure("wiggles by {} degrees", OUTLINE, _trait("wiggle"), (5, 7, 9, 12, 16, 22)),
    "straightness": Measure(
        "is straight for {} of its line", OUTLINE, _trait("straightness"), (0.15, 0.35, 0.55, 0.75, 0.9)
    ),
    "asymmetry": Measure("has an asymmetry of {}", OUTLINE, _trait("asymmetry"), (0.035, 0.05, 0.07, 0.1, 0.14, 0.2)),
    "sharpest": Measure(
        "has a least angle of {} degrees", OUTLINE, attrgetter("least_angle"), (30, 45, 60, 75, 90, 110, 140)
    ),
    "inward": Measure(
        "has a greatest angle of {} degrees", OUTLINE, attrgetter("greatest_angle"), (210, 240, 270, 300)
    ),
    "sides": Measure("has {} sides", OUTLINE, _trait("sides"), (1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 8.5, 12.5)),
    "regions": Measure("encloses {} regions", OUTLINE, _trait("regions"), (0.5, 1.5, 2.5, 3.5)),
    "opening": Measure("has ends {}% of the picture apart", OUTLINE, _length("opening"), (8, 15, 24, 35, 48)),
    "x": Measure("lies {}% right of the middle", PLACE, attrgetter("place.real"), _PLACES),
    "y": Measure("lies {}% below the middle", PLACE, attrgetter("place.imag"), _PLACES),
    "off-centre": Measure("lies {}% from the middle", PLACE, lambda features: abs(features.place), (8, 14, 20, 27, 35)),
    "slope": Measure("slopes by {} degrees", POSE, _slope, _SLOPES),
    "neck-slope": Measure("has a neck that slopes by {} degrees", POSE, _neck_slope, _SLOPES),
    "taper-x": Measure("widens to the right by {}", POSE, lambda features: features.taper(1), _TAPERS),
    "taper-y": Measure("widens downward by {}", POSE, lambda features: features.taper(1j), _TAPERS),
}


@frozen
class Condition:
    """A relation, whose `test` returns at [a, b] how far a has it to b; or a pattern, which it tests of each group."""

    words: str
    aspect: Aspect
    test: Callable[[Any], Array]
    chance: float  # An estimate of the probability that it holds by accident.


def _differences(values: Array) -> Array:
    return values[:, None] - values


def _log_size_ratios(features: Features) -> Array:
    return _differences(np.log(features.radius))


def _aligned(features: Features, sign: int) -> Array:
    """Returns how far each two shapes are parallel, or perpendicular if `sign` is -1."""
    cosines = (features.axis[:, None] / features.axis).real
    return np.asarray(np.outer(features.has_direction, features.has_direction) * ramp(sign * cosines, 0.45, 0.8))


def _aimed(features: Features) -> Array:
    """Returns how far the line along each shape's length passes through each other's centre."""
    misses = np.abs((_differences(features.place) / np.sqrt(features.axis)[:, None]).imag)
    are_apart = ~(features.contains | features.contains.T)
    return np.asarray(features.has_direction[:, None] * ramp(misses, 9, 4) * are_apart)


RELATIONS = {
    "above": Condition("above", PLACE, lambda features: ramp(_differences(features.place.imag), 2, -4), 0.5),
    "left": Condition("left of", PLACE, lambda features: ramp(_differences(features.place.real), 2, -4), 0.5),
    "larger": Condition("larger than", SIZE, lambda features: ramp(_log_size_ratios(features), 0, 0.15), 0.45),
    "inside": Condition("inside", PLACE, lambda features: features.contains.T, 0.06),
    "touching": Condition("touching", PLACE, lambda features: features.touches, 0.05),
    "on": Condition("on top of", PLACE, lambda features: features.covers, 0.03),
    "near": Condition("near", PLACE, lambda features: ramp(features.gap, 12, 6), 0.2),
    "parallel": Condition("parallel to", POSE, lambda features: _aligned(features, 1), 0.1),
    "perpendicular": Condition("perpendicular to", POSE, lambda features: _aligned(features, -1), 0.1),
    "aimed": Condition("aimed at", POSE | PLACE, _aimed, 0.1),
    "corners": Condition(
        "richer in corners than", OUTLINE, lambda features: _differences(features.corner_count) > 0, 0.4
    ),
    "alike": Condition("a lookalike of", OUTLINE | PLACE, lambda features: features.alike, 0.15),
}


def _same_size(features: Features) -> Array:
    return ramp(np.abs(_log_size_ratios(features)), 0.3, 0.15)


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
    """Several groups of a picture's shapes. `members[group, shape]` is a mask. A measure has an entry per group."""

    def __init__(self, features: Features, members: Array) -> None:
        self.features, self.members, self.sizes = features, members, members.sum(1)
        self.pairs = members[:, :, None] & members[:, None] & features.others

    def needing(self, least_size: int, values: Array) -> Array:
        """Returns the values, with NaN for the groups that are too small to have them."""
        return np.where(self.sizes >= least_size, values, np.nan)

    def total(self, values: Array) -> Array:
        return np.asarray(np.where(self.members, values, 0).sum(1))

    def mean(self, values: Array) -> Array:
        return np.asarray(self.total(values) / np.maximum(self.sizes, 1))

    def least(self, pairwise: Array) -> Array:
        return self.needing(2, np.where(self.pairs, pairwise, np.inf).min((1, 2), initial=1e9))

    def most(self, pairwise: Array) -> Array:
        return -self.least(-pairwise)

    @cached_property
    def _moments(self) -> tuple[Array, Array]:
        """The centres' variance, and their mean complex square, whose angle is twice their principal axis's.

        The variances along the two principal axes are half the sum and half the difference of these in size.
        """
        offsets = self.features.place - self.mean(self.features.place)[:, None]
        return self.mean(np.abs(offsets) ** 2), self.mean(offsets**2)

    def spread(self) -> Array:
        return self.needing(2, np.sqrt(self._moments[0]))

    @cached_property
    def slope(self) -> Array:
        return self.needing(2, _degrees(self._moments[1]))

    @cached_property
    def width(self) -> Array:
        """How far the centres stray from their best line, as a share of their spread along it."""
        variance, square = self._moments
        return self.needing(3, np.sqrt(np.maximum(0, variance - np.abs(square)) / (variance + np.abs(square) + 1e-9)))

    @cached_property
    def bend(self) -> Array:
        """The least height of a triangle of three centres, as a share of its base."""
        steps = _differences(self.features.place)
        products = (
            steps[:, :, None] * steps[:, None].conj()
        )  # At [apex, a, b], the dot and cross products of two sides.
        is_obtuse = products.real < 0
        bends = np.where(is_obtuse, np.abs(products.imag) / (np.abs(steps) ** 2 + 1e-9), 1)
        distinct = {row.tobytes(): row for row in self.members}  # Many groups have the same members.
        least = {key: bends[np.ix_(row, row, row)].min(initial=1) for key, row in distinct.items()}
        return self.needing(3, np.array([least[row.tobytes()] for row in self.members]))

    def spacing(self) -> Array:
        """Returns the mean distance from a member to the nearest other."""
        nearest = np.where(self.pairs, np.abs(_differences(self.features.place)), 1e3).min(2, initial=1e3)
        return self.needing(2, self.mean(nearest))

    def gap(self) -> Array:
        return self.least(self.features.gap)

    @cached_property
    def size_ratio(self) -> Array:
        return self.most(self.features.radius[:, None] / self.features.radius)

    def fan(self) -> Array:
        """Returns the greatest angle between two members, if all have a direction."""
        axis, has_direction = self.features.axis, self.features.has_direction
        return self.most(np.where(np.outer(has_direction, has_direction) > 0.5, _degrees(axis[:, None] / axis), np.nan))


def _total(value: Callable[[Features], Array]) -> Callable[[Groups], Array]:
    """Returns a function that sums a shape's measure over each group."""
    return lambda groups: groups.needing(1, groups.total(value(groups.features)))


OF_GROUP = {
    "width": Measure(
        "stray from a line by {} of its length", PLACE, attrgetter("width"), (0.04, 0.09, 0.16, 0.27, 0.42, 0.6)
    ),
    "bend": Measure("have three that miss a line by {}", PLACE, attrgetter("bend"), (0.015, 0.03, 0.06, 0.11, 0.2)),
    "slope": Measure("lie along a slope of {} degrees", PLACE, attrgetter("slope"), _SLOPES),
    "spread": Measure("spread by {}% of the picture", PLACE, Groups.spread, (8, 12, 17, 22, 28, 35)),
    "spacing": Measure("lie {}% of the picture from their neighbours", PLACE, Groups.spacing, (9, 13, 18, 24, 32, 44)),
    "gap": Measure("have a least gap of {}% of the picture", PLACE, Groups.gap, (3, 6, 10, 15, 22, 32)),
    "ratio": Measure(
        "differ in size by a factor of {}", SIZE, attrgetter("size_ratio"), (1.12, 1.25, 1.45, 1.7, 2.1, 2.8, 4)
    ),
    "fan": Measure("differ in direction by {} degrees", POSE, Groups.fan, (10, 20, 32, 46, 62, 77)),
    "length": Measure(
        "have lines {}% as long as the picture in all", SIZE, _total(_length("length")), (*_LENGTHS, 480)
    ),
    "area": Measure("cover {}% of the picture in all", SIZE, _total(_area), _AREAS),
    "sides": Measure("have {} sides in all", OUTLINE, _total(_trait("sides")), (2.5, 3.5, 4.5, 5.5, 7.5, 10.5)),
}


PATTERNS = {
    "line": Condition("lie in a line", PLACE, lambda groups: ramp(groups.width, 0.16, 0.08), 0.03),
    "three": Condition("have three in a line", PLACE, lambda groups: ramp(groups.bend, 0.06, 0.025), 0.25),
    "row": Condition("lie side by side", PLACE, lambda groups: ramp(groups.slope, 40, 25), 0.35),
    "column": Condition("lie one over another", PLACE, lambda groups: ramp(groups.slope, 50, 65), 0.35),
    "size": Condition("are of one size", SIZE, lambda groups: ramp(groups.size_ratio, 1.45, 1.2), 0.2),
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
        lambda groups: ramp(groups.least(groups.features.alike), 0, 1) * ramp(groups.size_ratio, 1.3, 1.12),
        0.04,
    ),
    "parallel": Condition("are parallel", POSE, lambda groups: ramp(groups.fan(), 30, 15), 0.08),
}
