"""Prototypes: statements that a picture has the same figure as an example has, in any size and place.

Figures are compared as point sets. Correlating their circular harmonics gives likely rotations, and iterative closest
points (Besl and McKay, 1992) refines each. The distance that is left is the *distortion*.

Like any statement, a prototype has a degree of `truth` in a picture, a `chance` of holding by accident, and a cost in
`bits`.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from upsynth_vision import curves
from upsynth_vision.curves import Curve
from upsynth_vision.extended.statements.features import ramp
from upsynth_vision.extended.statements.properties import Aspect
from upsynth_vision.extended.statements.tuning import STATEMENT_TUNING
from upsynth_vision.layout import Array
from upsynth_vision.phrases import listed
from upsynth_vision.scene import Outline, Scene, Shape

SHARE = 0.15
"""These statements' share of the prior."""
PLAIN_BITS = 4
"""The further cost of a prototype whose kind has a name, since the name says nearly as much, and more clearly."""
TOLERANCES = {0.03: 2.0**-8, 0.05: 2.0**-6, 0.07: 2.0**-4, 0.1: 2.0**-2, 0.15: 2.0**-1}
"""The distortions that a statement may allow, as shares of the radius, and the chance that a figure meets each."""
SOFTNESS = 1.25
"""A figure matches fully below the tolerance divided by this, and not at all above the tolerance times this."""
MOST_SOURCES = 3
"""Prototypes come from so many examples of a class. The price of a prototype includes the choice among them."""
HARMONICS, RINGS = 12, np.linspace(0.2, 1.8, 7)
"""How many circular harmonics describe a figure, and on which rings. The rings' radii are shares of the figure's."""
RING_WIDTH, HARMONIC_DECAY = 0.2, 8
"""The standard deviation of a ring's Gaussian profile, and the order at which a harmonic's weight has fallen to 1/e."""
ROTATIONS = 120
"""The number of rotations at which the harmonics are correlated."""
UNLIKE = 1.0
"""The distortion that is reported for figures that are too unlike to align."""


class Prototype(NamedTuple):
    """Says that a picture has a match for each of `figures`, which are point sets. `source` says where they came from.

    They are `plain` if each is of a kind with a name of its own, such as a circle. If `upright`, a match may not be
    turned. If `denied`, the statement says the opposite.
    """

    figures: tuple[Outline, ...]
    source: str
    tolerance: float
    plain: bool
    upright: bool = False
    denied: bool = False

    @property
    def denial(self) -> Prototype:
        return self._replace(denied=not self.denied)

    @property
    def aspects(self) -> int:
        return int(Aspect.OUTLINE | Aspect.POSE if self.upright else Aspect.OUTLINE)

    @property
    def choice_bits(self) -> float:
        """The cost of choosing a source, a tolerance and whether it is upright."""
        return math.log2(MOST_SOURCES * len(TOLERANCES) * 2 / SHARE) + PLAIN_BITS * self.plain

    @property
    def bits(self) -> float:
        """The outline costs what the statement then saves on the example that it came from."""
        return self.choice_bits - math.log2(self._chance)

    @property
    def _chance(self) -> float:
        return TOLERANCES[self.tolerance] / (2 if self.upright else 1)

    @property
    def words(self) -> str:
        turn = "in the same orientation" if self.upright else "in any orientation"
        match = f"a match for {self.source}, {turn}, to within {self.tolerance:.0%} of its radius"
        return f"there is not {match}" if self.denied else f"there is {match}"

    def chance(self, scene: Scene) -> float:
        return 1 - self._chance if self.denied else self._chance

    def truth(self, scene: Scene) -> float:
        seen = [_points(shape) for shape in _figures(scene)]
        worst = max(_least_distortion(figure, seen, self.upright) for figure in self.figures)
        truth = float(ramp(math.log(worst / self.tolerance + 1e-9), math.log(SOFTNESS), -math.log(SOFTNESS)))
        return 1 - truth if self.denied else truth

    def subjects(self, scene: Scene) -> list[Shape]:
        """Returns the figures of a picture that match."""
        return [
            shape
            for shape in _figures(scene)
            if any(_distortion(figure, _points(shape), self.upright) < self.tolerance for figure in self.figures)
        ]


def prototypes(scenes: Sequence[Scene], name: str = "example") -> Iterator[tuple[int, Prototype]]:
    """Yields the statements that the first few scenes suggest, each with its scene's position.

    They are about each of a scene's figures alone and, if it has only a few, about all of them.
    """
    for number, scene in enumerate(scenes[:MOST_SOURCES]):
        originals: dict[int, Shape] = {}
        for shape in _figures(scene):
            if shape.outline:
                originals.setdefault(shape.id, shape)
        choices = [[shape] for shape in list(originals.values())[: STATEMENT_TUNING.figures_per_source]]
        if 1 < len(originals) < STATEMENT_TUNING.figures_per_source:
            choices.append(list(originals.values()))
        for shapes in choices:
            places = listed([f"({shape.x:.0f}, {shape.y:.0f})" for shape in shapes])
            source = f"{'each of the figures' if len(shapes) > 1 else 'the figure'} at {places} in {name} {number + 1}"
            plain = all(shape.traits.kind not in ("polygon", "curve") for shape in shapes)
            for tolerance in TOLERANCES:
                for upright in (False, True):
                    yield number, Prototype(tuple(map(_points, shapes)), source, tolerance, plain, upright)


def _figures(scene: Scene) -> Sequence[Shape]:
    """Returns a picture's largest figures: its shapes, with those that touch or form a row of beads taken as one."""
    return (scene.figures or scene).shapes[: STATEMENT_TUNING.most_compared]


def _points(shape: Shape) -> Outline:
    return shape.ink or shape.outline


def _least_distortion(prototype: Outline, figures: Sequence[Outline], upright: bool) -> float:
    if prototype in figures:  # This is the prototype's source, and needs no aligning.
        return 0.0
    return min((_distortion(prototype, figure, upright) for figure in figures), default=UNLIKE)


@lru_cache(2**14)
def _distortion(prototype: Outline, figure: Outline, upright: bool) -> float:
    """Returns how far two point sets lie apart once they are aligned, as a share of their radius."""
    if not figure:
        return UNLIKE
    (a, a_harmonics), (b, b_harmonics) = _normalised(prototype), _normalised(figure)
    correlations = np.fft.irfft((b_harmonics * a_harmonics.conj()).sum(0), ROTATIONS) * ROTATIONS
    is_peak = (correlations >= np.roll(correlations, 1)) & (correlations >= np.roll(correlations, -1))
    turns = [0] if upright else np.argsort(-correlations * is_peak)[: STATEMENT_TUNING.turns_tried]
    starts = [
        np.exp(2j * np.pi * turn / ROTATIONS)
        for turn in turns
        if correlations[turn] > STATEMENT_TUNING.least_correlation
    ]
    return min((_aligned_distance(a * start, b, turning=not upright) for start in starts), default=UNLIKE)


@lru_cache(2**10)
def _normalised(outline: Outline) -> tuple[Curve, Array]:
    """Returns the points about their mean at unit radius, and their circular harmonics on several rings."""
    points = curves.from_outline(outline)
    points = points[:: math.ceil(len(points) / STATEMENT_TUNING.most_points)]
    points = (points - points.mean()) / (curves.radius(points - points.mean()) or 1)
    on_ring = np.exp(-((np.abs(points) - RINGS[:, None]) ** 2) / (2 * RING_WIDTH**2))
    orders = np.arange(HARMONICS)
    harmonics = on_ring @ np.exp(-1j * np.angle(points)[:, None] * orders) * np.exp(-((orders / HARMONIC_DECAY) ** 2))
    energy = 2 * (np.abs(harmonics) ** 2).sum() - (np.abs(harmonics[:, 0]) ** 2).sum()
    return points, harmonics / np.sqrt(energy)


def _aligned_distance(moved: Curve, fixed: Curve, *, turning: bool) -> float:
    """Runs iterative closest points, pairing points both ways. Returns the 4-norm mean of the distances left."""
    for _ in range(STATEMENT_TUNING.iterations):
        distances = np.abs(moved[:, None] - fixed)
        sources = np.append(moved, moved[distances.argmin(0)])
        targets = np.append(fixed[distances.argmin(1)], fixed)
        about_mean = sources - sources.mean()
        factor = np.vdot(about_mean, targets) / (np.vdot(about_mean, about_mean) + 1e-12)
        moved = (moved - sources.mean()) * (factor if turning else abs(factor)) + targets.mean()
    errors = np.append(_distances_to_line(moved, fixed), _distances_to_line(fixed, moved))
    return float(np.mean(errors**4) ** 0.25)


def _distances_to_line(points: Curve, line: Curve) -> Array:
    """Returns each point's distance from the segment between the two nearest points of `line`, which has no order."""
    first, second = line[np.argpartition(np.abs(points[:, None] - line), 1)[:, :2].T]
    step = second - first
    along = ((points - first) * step.conj()).real / (np.abs(step) ** 2 + 1e-12)
    return np.asarray(np.abs(points - first - along.clip(-0.5, 1) * step))
