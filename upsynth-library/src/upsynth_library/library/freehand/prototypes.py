"""The mean shape of aligned pen strokes, and piecewise linear approximations of a stroke.

A pen stroke is a polyline of complex numbers. It is compared with others through its *samples*, a fixed number of
evenly spaced points. A learned part is the mean of the strokes that use it, written with as few lines as pay for
themselves.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from upsynth_library.geometry.polylines import Floats, Points, nearest_segments, resampled
from upsynth_library.library.freehand.alignment import Alignments, StrokeTable
from upsynth_library.library.freehand.parameters import PARAMETERS

_TIMES = (np.arange(PARAMETERS.samples) + 0.5) / PARAMETERS.samples
"""How far along a stroke each of its samples is."""
_FIRST, _LAST, _SAMPLE = np.indices((PARAMETERS.samples,) * 3)
_IS_BETWEEN = (_FIRST < _SAMPLE) & (_SAMPLE < _LAST)
_SHARES = (_SAMPLE - _FIRST) / np.maximum(_LAST - _FIRST, 1)
"""For a chord from one sample to a later one, how far along it each sample between them belongs."""


def mean_shape(table: StrokeTable, uses: Alignments) -> tuple[Points, Floats]:
    """Returns the mean of a part's uses, and the total weight behind each of its strokes.

    Each use is first moved back into the part's own coordinates. This is one step of generalised Procrustes analysis.
    """
    aligned = (table.traversals[uses.traversals] - uses.shifts[:, None, None]) / uses.factors[:, None, None]
    weights = table.segments[uses.strokes] * abs(uses.factors[:, None]) ** 2
    return (aligned * weights[..., None]).sum(axis=0) / weights.sum(axis=0)[:, None], weights.sum(axis=0)


def fitted_polyline(points: Points, line_price: float, error_price: float) -> Points:
    """Returns the polyline through a stroke's samples with the least price for its lines and its mean squared error.

    No line is spent on an error under the precision, such as the blur that averaging gives to a corner.
    """
    best, best_price = points, np.inf
    for vertices, error in _linear_splines(points, PARAMETERS.max_stroke_lines):
        price = (len(vertices) - 1) * line_price + max(error, PARAMETERS.precision**2) * error_price
        if price < best_price:
            best, best_price = vertices, price
        if len(vertices) * line_price >= best_price:
            break
    return best


def approximations(stroke: Points, points: Points) -> tuple[list[Points], Floats]:
    """Returns the polylines that could draw a pen stroke without a part, and their squared errors.

    `points` are the stroke's samples. The last polyline is the stroke itself.
    """
    coarser = list(_linear_splines(points, min(len(stroke) - 2, PARAMETERS.max_stroke_lines)))
    return [*(vertices for vertices, _ in coarser), stroke], np.array([*(error for _, error in coarser), 0.0])


def samples_of(polylines: list[Points]) -> Points:
    return np.array([resampled(polyline, PARAMETERS.samples) for polyline in polylines])


def _linear_splines(points: Points, max_lines: int) -> Iterator[tuple[Points, float]]:
    """Yields polylines of 1, 2 and more lines near a stroke's samples, each with its mean squared error.

    Dynamic programming chooses the knots (Perez and Vidal, 1994), and least squares the vertices.
    """
    if not max_lines:
        return
    first, last, between = points[:, None, None], points[None, :, None], points
    chord_errors = (abs(first + (last - first) * _SHARES - between) ** 2 * _IS_BETWEEN).sum(axis=2)
    chord_errors[np.tril_indices(len(points))] = np.inf
    # The error and the knots of the best polyline that ends at each sample.
    errors, inner_knots = chord_errors[0], [list[int]() for _ in points]
    for lines in range(1, max_lines + 1):
        if lines > 1:
            totals = errors[:, None] + chord_errors
            errors, inner_knots = totals.min(axis=0), [[*inner_knots[i], i] for i in totals.argmin(axis=0).tolist()]
        knots = [0.0, *_TIMES[inner_knots[-1]], 1.0]
        # A row for each knot: the hat function that is 1 there, at each sample.
        basis = np.array([np.interp(_TIMES, knots, unit) for unit in np.eye(len(knots))])
        vertices = np.linalg.solve(basis @ basis.T, basis @ points).astype(np.complex128)
        yield vertices, float((nearest_segments(points, vertices[:-1], vertices[1:])[0] ** 2).mean())
