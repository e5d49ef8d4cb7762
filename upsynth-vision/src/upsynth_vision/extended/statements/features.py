"""A parsed picture as arrays of features, from which the truth of statements such as "some shape is convex" is
computed.

Truth is fuzzy, from 0 to 1. Points are complex numbers, x + iy. The parser's measurements of a shape are its `traits`.
A shape that was not parsed from a picture has none, so its features are NaN, and nothing holds of it.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from operator import attrgetter
from typing import Any

import numpy as np

from upsynth_vision import curves
from upsynth_vision.colours import colour_name
from upsynth_vision.layout import SIDE, Array, layout_of
from upsynth_vision.scene import Scene, Traits

POINTS = 48
"""Outlines are compared at so many points."""
PLACING_SLACK = 10
"""It is added to the shapes' size when symmetry is judged, since even tiny shapes are placed only roughly."""
GAP_SLACK, LEAST_JUMP = 2, 0.45
"""Shapes form groups if the logarithm of their gaps, each with this length added, jumps by more than this."""


def ramp(value: Any, no: float, yes: float) -> Array:
    """Returns a degree of truth that rises linearly from 0 at `no` to 1 at `yes`. It is 0 for NaN."""
    return np.asarray(np.fmin(np.fmax((value - no) / (yes - no), 0), 1))


class Features:
    """Each array has an entry for each shape, or for each pair. Lengths are per cent of the picture's longer side."""

    def __init__(self, scene: Scene) -> None:
        layout = layout_of(scene)
        self.scene, self.count = scene, len(scene.shapes)
        self.per_cent = 100 / max(scene.width, scene.height)  # The length of a pixel.
        self.place, self.radius = layout.place * 100 / SIDE, layout.radius * 100 / SIDE
        self.others = ~np.eye(self.count, dtype=bool)  # The pairs of different shapes.
        self.gap = np.asarray(layout.gap) * 100 / SIDE
        self.contains, self.touches, self.depth = np.asarray(layout.contains), np.asarray(layout.touches), layout.depth
        self.copies = (layout.outline_id[:, None] == layout.outline_id) & self.others
        self.outline_count = len(set(layout.outline_id.tolist()))
        self.covers = np.zeros_like(self.others)
        for pair in scene.covers:
            self.covers[pair] = True
        self.filled = np.array([shape.filled for shape in scene.shapes], float)
        self.open = np.array([shape.open for shape in scene.shapes], float)
        self.colours = np.array([colour_name(shape) for shape in scene.shapes], str)
        self.same_colour = self.colours[:, None] == self.colours
        self._traits: dict[str, Array] = {}
        self._kinds = [dict(shape.traits.kinds) for shape in scene.shapes]

        self.corner_count = self._measured(lambda traits: len(traits.corners))
        self.least_angle = self._measured(lambda traits: min((*traits.corners, 180)))
        self.greatest_angle = self._measured(lambda traits: max((*traits.corners, 180)))
        self.worst_right_angle = self._measured(lambda traits: max((abs(a - 90) for a in traits.corners), default=90))
        self.has_direction = ramp(self.trait("elongation"), 1.15, 1.4)
        # A direction is the same after half a turn, so its angle is doubled: 1 is horizontal, and -1 is vertical.
        self.axis = np.exp(2j * np.radians(np.nan_to_num(self.trait("direction"))))

    def _measured(self, value: Callable[[Traits], float]) -> Array:
        return np.array([value(shape.traits) if shape.traits.kinds else np.nan for shape in self.scene.shapes], float)

    def trait(self, name: str) -> Array:
        if name not in self._traits:
            self._traits[name] = self._measured(attrgetter(name))
        return self._traits[name]

    def kind(self, *names: str) -> Array:
        """Returns how far each shape is of one of these kinds, such as "circle", from the parser's probabilities."""
        return ramp(np.array([sum(kinds.get(name, 0) for name in names) for kinds in self._kinds]), 0.1, 0.8)

    @cached_property
    def outlines(self) -> Array:
        """A row of points for each shape, about its centre and in units of its radius."""
        lines = [curves.from_outline(shape.outline or ((1, 0), (-1, 0))) for shape in self.scene.shapes]
        return np.array([curves.resample(line, POINTS) for line in lines]).reshape(-1, POINTS)

    def taper(self, direction: complex) -> Array:
        """Returns how steadily each shape widens in a direction: a correlation of width with position, from -1 to 1."""
        points = (self.outlines - self.outlines.mean(1, keepdims=True)) / direction
        along, width = points.real, np.abs(points.imag)
        taper = (along * width).mean(1) / (along.std(1) * np.sqrt((width**2).mean(1)) + 1e-9)
        return np.where(np.isnan(self.corner_count), np.nan, taper)

    @cached_property
    def same_kind(self) -> Array:
        kinds = np.array([self.kind(name) for name in sorted({name for chances in self._kinds for name in chances})])
        return ramp(kinds.T @ kinds, 0.1, 0.7) if len(kinds) else self.copies.astype(float)

    @cached_property
    def alike(self) -> Array:
        """How far two shapes are copies as a hand draws them, at any size and in any pose.

        The test is their Procrustes distance, over all starting points of the outlines, by cross-correlation.
        """
        spectra = np.fft.fft(self.outlines)[:, 1:]  # Dropping the first term centres the outlines.
        mirrored_spectra = np.fft.fft(-self.outlines[:, ::-1].conj())[:, 1:]
        correlation = np.zeros((self.count, self.count))
        for second in (spectra, mirrored_spectra):
            products = np.zeros((self.count, self.count, POINTS), complex)
            products[..., 1:] = spectra[:, None] * second.conj()
            correlation = np.maximum(correlation, np.abs(np.fft.fft(products)).max(2))
        norms = np.sqrt((np.abs(spectra) ** 2).sum(1)) + 1e-9
        distance = np.sqrt(np.maximum(0, 2 - 2 * correlation / np.outer(norms, norms)))
        return np.asarray(np.maximum(self.copies, ramp(distance, 0.19, 0.13) * self.same_kind * self.others))

    @cached_property
    def asymmetry(self) -> float:
        """The whole picture's distance from its best mirror image, relative to the shapes' sizes.

        The mirrors that are tried are horizontal, vertical, and along the picture's two principal axes.
        """
        if self.count < 2:
            return float(self.trait("asymmetry")[0]) if self.count else np.nan
        points = self.outlines * self.radius[:, None] + self.place[:, None]
        middle = np.average(points.mean(1), weights=self.radius)
        principal = np.exp(1j * np.angle((((points - middle) ** 2).mean(1) * self.radius).sum()))
        errors = []
        for axis in (1, -1, principal, -principal):
            image = (points - middle).conj() * axis + middle
            # Each mirrored shape is compared with the shape that is nearest to it in place and size.
            mismatch = np.abs(image.mean(1)[:, None] - points.mean(1)) + np.abs(self.radius[:, None] - self.radius)
            distances = np.abs(image[:, ::2, None] - points[mismatch.argmin(1), None]).min(2)
            errors.append(np.sqrt((distances**2).mean()))
        return float(min(errors) / (self.radius.mean() + PLACING_SLACK))

    @cached_property
    def clusters(self) -> int:
        """The number of groups, by single linkage: the minimum spanning tree is cut where its gaps jump most."""
        if self.count < 3:
            return self.count
        gap_to_tree, in_tree, tree_gaps = self.gap[0], np.arange(self.count) == 0, []
        while not in_tree.all():  # Prim's algorithm.
            nearest = int(np.where(in_tree, np.inf, gap_to_tree).argmin())
            tree_gaps.append(gap_to_tree[nearest])
            in_tree[nearest] = True
            gap_to_tree = np.minimum(gap_to_tree, self.gap[nearest])
        jumps = np.diff(np.log(np.sort(tree_gaps) + GAP_SLACK))
        return self.count - 1 - int(jumps.argmax()) if jumps.max() > LEAST_JUMP else self.count
