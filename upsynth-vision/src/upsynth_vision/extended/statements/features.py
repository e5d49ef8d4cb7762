"""A scene as arrays of features, from which the truth of statements is computed."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from upsynth_vision import curves
from upsynth_vision.colours import colour_name
from upsynth_vision.layout import SIDE, Array, layout_of
from upsynth_vision.scene import Scene

POINTS = 48
"""Outlines are compared at so many points."""


def ramp(value: Any, no: float, yes: float) -> Array:
    """How far something holds: not at all where the value is `no`, and fully where it is `yes`. NaN does not."""
    return np.asarray(np.fmin(np.fmax((value - no) / (yes - no), 0), 1))


class Features:
    """Each array has an entry for each shape, or for each pair. Lengths are per cent of the picture's longer side."""

    def __init__(self, scene: Scene) -> None:
        self.scene, self.count, layout = scene, len(scene.shapes), layout_of(scene)
        self.per_cent = 100 / max(scene.width, scene.height)
        self.place, self.radius = layout.place * 100 / SIDE, layout.radius * 100 / SIDE
        self.others = ~np.eye(self.count, dtype=bool)
        self.gap = np.asarray(layout.gap) * 100 / SIDE
        self.holds, self.touches, self.depth = np.asarray(layout.holds), np.asarray(layout.touches), layout.depth
        self.copies = (layout.kind[:, None] == layout.kind) & self.others
        self.distinct = len(set(layout.kind.tolist()))
        self.covers = np.zeros_like(self.others)
        for pair in scene.covers:
            self.covers[pair] = True
        self.filled = np.array([shape.filled for shape in scene.shapes], float)
        self.open = np.array([shape.open for shape in scene.shapes], float)
        self.colours = np.array([colour_name(shape) for shape in scene.shapes], str)
        self.same_colour = self.colours[:, None] == self.colours
        self._kinds = [dict(shape.traits.kinds) for shape in scene.shapes]

    def trait(self, name: str) -> Array:
        """NaN for a shape that was never measured."""
        return np.array([getattr(s.traits, name) if s.traits.kinds else np.nan for s in self.scene.shapes], float)

    def kind(self, *names: str) -> Array:
        return ramp(np.array([sum(kinds.get(name, 0) for name in names) for kinds in self._kinds]), 0.1, 0.8)

    @cached_property
    def corners(self) -> Array:
        return np.array([len(s.traits.corners) if s.traits.kinds else np.nan for s in self.scene.shapes], float)

    def angle(self, pick: Any) -> Array:
        """The least or the greatest angle in each outline, in degrees. It is 180 where there is no corner."""
        return np.array(
            [pick((*s.traits.corners, 180)) if s.traits.kinds else np.nan for s in self.scene.shapes], float
        )

    @cached_property
    def skew(self) -> Array:
        """The degrees by which the corner that is furthest from a right angle misses one."""
        return np.array([max((abs(a - 90) for a in s.traits.corners), default=90) for s in self.scene.shapes], float)

    @cached_property
    def long(self) -> Array:
        """How surely each shape has a direction."""
        return ramp(self.trait("elongation"), 1.15, 1.4)

    @cached_property
    def axis(self) -> Array:
        """Twice each direction, as a unit vector: 1 for level, and -1 for upright."""
        return np.asarray(np.exp(2j * np.radians(np.nan_to_num(self.trait("direction")))))

    @cached_property
    def outlines(self) -> Array:
        """A row of points for each shape, about its centre and in units of its radius."""
        lines = [curves.from_outline(shape.outline or ((1, 0), (-1, 0))) for shape in self.scene.shapes]
        return np.array([curves.resample(line, POINTS) for line in lines]).reshape(-1, POINTS)

    def taper(self, way: complex) -> Array:
        """From -1 to 1, how steadily each shape widens in this direction."""
        points = (self.outlines - self.outlines.mean(1, keepdims=True)) / way
        along, width = points.real, np.abs(points.imag)
        taper = (along * width).mean(1) / (along.std(1) * np.sqrt((width**2).mean(1)) + 1e-9)
        return np.where(np.isnan(self.corners), np.nan, taper)

    @cached_property
    def same_kind(self) -> Array:
        kinds = np.array([self.kind(name) for name in sorted({name for chances in self._kinds for name in chances})])
        return ramp(kinds.T @ kinds, 0.1, 0.7) if len(kinds) else self.copies * 1.0

    @cached_property
    def alike(self) -> Array:
        """Copies as a hand draws them, at any size and in any pose. The parser's own are far more exact."""
        a, b = (np.fft.fft(lines)[:, 1:] for lines in (self.outlines, -self.outlines[:, ::-1].conj()))
        size = np.sqrt((np.abs(a) ** 2).sum(1)) + 1e-9
        best = [np.abs(np.fft.fft(np.pad(a[:, None] * c.conj(), ((0, 0), (0, 0), (1, 0))))).max(2) for c in (a, b)]
        distance = np.sqrt(np.maximum(0, 2 - 2 * np.maximum(*best) / np.outer(size, size)))
        return np.asarray(np.maximum(self.copies, ramp(distance, 0.19, 0.13) * self.same_kind * self.others))

    @cached_property
    def asymmetry(self) -> float:
        """How far the picture is from its best mirror image, as a share of the shapes' sizes."""
        if self.count < 2:
            return float(self.trait("asymmetry").sum()) if self.count else np.nan
        points = self.outlines * self.radius[:, None] + self.place[:, None]
        middle = np.average(points.mean(1), weights=self.radius)
        turn = np.exp(1j * np.angle((((points - middle) ** 2).mean(1) * self.radius).sum()))
        errors = []
        for mirror in (1, -1, turn, -turn):
            image = (points - middle).conj() * mirror + middle
            apart = np.abs(image.mean(1)[:, None] - points.mean(1)) + np.abs(self.radius[:, None] - self.radius)
            nearest = np.abs(image[:, ::2, None] - points[apart.argmin(1), None]).min(2)
            errors.append(np.sqrt((nearest**2).mean()))
        return float(min(errors) / (self.radius.mean() + 10))

    @cached_property
    def clusters(self) -> int:
        """How many groups the shapes fall into, where the gaps within a group are clearly the smaller."""
        if self.count < 3:
            return self.count
        reach, joined, links = self.gap[0].copy(), np.arange(self.count) == 0, []
        while not joined.all():
            nearest = int(np.where(joined, np.inf, reach).argmin())
            links.append(reach[nearest])
            joined[nearest], reach = True, np.minimum(reach, self.gap[nearest])
        steps = np.diff(np.log(np.sort(links) + 2))
        return self.count - 1 - int(steps.argmax()) if steps.max() > 0.45 else self.count
