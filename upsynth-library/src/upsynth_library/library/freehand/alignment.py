"""Procrustes alignment of a prototype with every group of pen strokes that it resembles, in many drawings at once.

A *pen stroke* is a polyline that was drawn without lifting the pen, and a *prototype* is the mean shape of one or more
of them. Each is resampled to the same number of points. With points as complex numbers, a *pose* is z -> factor * z +
shift. The best pose, and the error that is left, follow from inner products, so one matrix product serves all strokes.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from upsynth_library.geometry.polylines import Floats, Points, resampled
from upsynth_library.library.freehand.parameters import PARAMETERS
from upsynth_library.library.freehand.pen_strokes import PenDrawing

Indices = NDArray[np.intp]

_FORWARD = np.arange(PARAMETERS.samples)
_ORDERS = np.array([np.roll(_FORWARD[::step], shift) for shift in _FORWARD for step in (1, -1)])
"""The orders in which the pen may have visited a stroke's points. An open stroke has only the first two."""
_DOT_VARIANCE = 1e-24
"""A stroke with less variance is a dot, which fixes no pose."""


class Alignments(NamedTuple):
    """Places where a prototype fits, one in each row. Its point z lands at `factors * z + shifts`.

    The other arrays have a column for each stroke of the prototype.
    """

    strokes: Indices
    traversals: Indices
    squared_errors: Floats
    factors: Points
    shifts: Points

    def rows(self, rows: NDArray[np.intp] | NDArray[np.bool_] | list[int]) -> Alignments:
        return Alignments(*(column[rows] for column in self))  # type: ignore[arg-type]


class Moments(NamedTuple):
    """The mean of each stroke's points and, about that mean, the mean of |z|² and of z², which gives its slant."""

    centre: Points
    variance: Floats
    slant: Points

    @classmethod
    def of(cls, points: Points) -> Moments:
        centred = points - points.mean(axis=1, keepdims=True)
        return cls(points.mean(axis=1), (abs(centred) ** 2).mean(axis=1), (centred**2).mean(axis=1))


class StrokeTable:
    """The pen strokes of many drawings, as arrays. A traversal is a stroke's points in one of their possible orders."""

    def __init__(self, drawings: Sequence[PenDrawing]) -> None:
        counts = [len(drawing.strokes) for drawing in drawings]
        self.polylines = [stroke for drawing in drawings for stroke in drawing.strokes]
        self.drawing = np.repeat(np.arange(len(drawings)), counts)
        """The index of each stroke's drawing."""
        self.first_stroke: list[int] = np.cumsum([0, *counts]).tolist()
        """The index of each drawing's first stroke, and then the number of strokes."""
        self.segments = np.array([len(stroke) - 1.0 for stroke in self.polylines])
        """The number of straight pieces in each stroke."""
        self.points = np.array([resampled(stroke, PARAMETERS.samples) for stroke in self.polylines])
        self._moments = Moments.of(self.points)
        self.neighbours, self.neighbour_count = self._nearest_strokes()

        order_count = np.array([len(_ORDERS) if _is_closed(stroke) else 2 for stroke in self.polylines])
        first_traversal = np.cumsum(order_count) - order_count
        self._stroke_of = np.repeat(np.arange(len(self.polylines)), order_count)
        """The stroke of each traversal."""
        orders = _ORDERS[np.arange(len(self._stroke_of)) - first_traversal[self._stroke_of]]
        self.traversals: Points = self.points[self._stroke_of[:, None], orders]
        self._centred = self.traversals - self._moments.centre[self._stroke_of, None]
        self._traversals_of = first_traversal[:, None] + np.arange(order_count.max()) % order_count[:, None]
        """A row of each stroke's traversals, padded with repeats."""

    def align(self, prototype: Points, tolerance: float) -> Alignments:
        """Returns the fits of a prototype, which has a row of points for each of its strokes.

        The prototype's largest stroke is the anchor. Each stroke that resembles it suggests a pose, the pose picks a
        partner for each other stroke, and it is then fitted to all of them. Several fits may use the same strokes.
        """
        own = Moments.of(prototype)
        anchor, own_strokes = int(own.variance.argmax()), np.arange(len(prototype))
        # The mean inner product of each traversal with each of the prototype's strokes, both centred.
        products = self._centred @ (prototype - own.centre[:, None]).conj().T / PARAMETERS.samples
        factors = products[:, anchor] / max(own.variance[anchor], _DOT_VARIANCE)
        residuals = self._moments.variance[self._stroke_of] - abs(factors) ** 2 * own.variance[anchor]
        is_plausible = PARAMETERS.normal_share * residuals < (PARAMETERS.anchor_gate * tolerance) ** 2
        is_plausible &= self.neighbour_count[self._stroke_of] >= len(prototype)
        is_plausible &= np.minimum(abs(factors) ** 2, 1) * own.variance[anchor] > _DOT_VARIANCE
        traversals = np.flatnonzero(is_plausible)[:, None]
        if len(prototype) > 1:
            anchors = self._stroke_of[is_plausible]
            strokes, factors = self._partners(own, anchor, anchors, factors[is_plausible], tolerance)
            # Take the traversal of each partner that agrees best with the pose. The axes are pose, stroke, traversal.
            options = self._traversals_of[strokes]
            agreement = (products[options, own_strokes[:, None]] * factors.conj()[:, None, None]).real
            traversals = np.take_along_axis(options, agreement.argmax(axis=2)[..., None], axis=2)[..., 0]
        return self._fitted(own, traversals, products[traversals, own_strokes])

    def _partners(
        self, own: Moments, anchor: int, anchors: Indices, factors: Points, tolerance: float
    ) -> tuple[Indices, Points]:
        """Returns a different observed stroke for each of the prototype's, and the factor, in each pose that has them.

        A pose is given by the observed stroke that the anchor lands on, and a factor. The other strokes are placed from
        the largest down. They are compared by their moments, which do not depend on the direction in which they were
        drawn.
        """
        centre, variance, slant = self._moments
        gate = PARAMETERS.neighbour_gate * tolerance
        strokes = np.repeat(anchors[:, None], len(own.centre), axis=1)
        for i in (i for i in np.argsort(-own.variance) if i != anchor):
            options = self.neighbours[strokes[:, anchor]]
            expected = centre[strokes[:, anchor]] + factors * (own.centre[i] - own.centre[anchor])
            offsets = centre[options] - expected[:, None]
            distances = offsets.real**2 + offsets.imag**2
            poses, columns = np.nonzero(distances < gate**2)
            near, factor = options[poses, columns], factors[poses]
            spread, expected_spread = np.sqrt(variance[near]), abs(factor) * np.sqrt(own.variance[i])
            slant_gap = abs(slant[near] - factor**2 * own.slant[i]) / (spread + expected_spread + 1e-9)
            gaps = distances[poses, columns] + (spread - expected_spread) ** 2 + slant_gap**2
            allowed = np.flatnonzero((gaps < gate**2) & (strokes[poses] != near[:, None]).all(axis=1))
            # Each pose keeps its closest partner, and a pose that has none is dropped.
            by_gap = allowed[np.argsort(gaps[allowed])]
            survivors, best = np.unique(poses[by_gap], return_index=True)
            strokes, factors = strokes[survivors], factors[survivors]
            strokes[:, i] = near[by_gap[best]]
        return strokes, factors

    def _fitted(self, own: Moments, traversals: Indices, products: Points) -> Alignments:
        """Fits each pose by least squares, weighting a stroke by its segments as the noise model does."""
        strokes = self._stroke_of[traversals]
        weights = self.segments[strokes] / self.segments[strokes].sum(axis=1, keepdims=True)
        own_mean, mean = weights @ own.centre, (weights * self._moments.centre[strokes]).sum(axis=1)
        own_offsets, offsets = own.centre - own_mean[:, None], self._moments.centre[strokes] - mean[:, None]
        covariance = (weights * (products + own_offsets.conj() * offsets)).sum(axis=1)
        factors = covariance / (weights * (own.variance + abs(own_offsets) ** 2)).sum(axis=1)
        factor = factors[:, None]
        variances = self._moments.variance[strokes] + abs(factor) ** 2 * own.variance
        shape_errors = np.maximum(variances - 2 * (products * factor.conj()).real, 0)
        position_errors = abs(factor * own_offsets - offsets) ** 2
        errors = PARAMETERS.normal_share * (shape_errors + position_errors)
        return Alignments(strokes, traversals, errors, factors, mean - factors * own_mean)

    def _nearest_strokes(self) -> tuple[Indices, Indices]:
        """Returns a row for each stroke with the nearest strokes of its drawing, and the number of those.

        A row starts with the stroke itself, and is padded with it too.
        """
        count = np.minimum(np.diff(self.first_stroke), PARAMETERS.max_part_strokes)[self.drawing]
        neighbours = np.repeat(np.arange(len(self.polylines))[:, None], count.max(), axis=1)
        for first, end in pairwise(self.first_stroke):
            centres = self._moments.centre[first:end]
            nearest = np.argsort(abs(centres[:, None] - centres) - np.eye(end - first), axis=1)[:, : count.max()]
            neighbours[first:end, : nearest.shape[1]] = first + nearest
        return neighbours, count


def _is_closed(polyline: Points) -> bool:
    return bool(abs(polyline[-1] - polyline[0]) < PARAMETERS.closed_gap * abs(np.diff(polyline)).sum())
