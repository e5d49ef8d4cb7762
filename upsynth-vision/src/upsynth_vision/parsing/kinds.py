"""Model selection for a closed outline: is it an ellipse, a polygon of three to six sides, or neither?

The ellipse is fitted by least squares, and the polygons by dynamic programming over the places of their corners. Each
model's error is multiplied by a penalty for its complexity, and the errors are then turned into probabilities.
An outline is an array of complex numbers, x + iy. Its unit of length is the finest reliable detail, usually a pixel.
"""

from __future__ import annotations

import cmath
from itertools import pairwise

import numpy as np

from upsynth_vision import curves
from upsynth_vision.curves import Curve
from upsynth_vision.layout import Array

ELLIPSE, NO_FIT = 0, -1
"""A polygon's model is known by its number of corners, and the other two by these."""
POINTS = 60
ROUNDING, WOBBLE = 0.16, 0.012
"""The error that even the right model has: this length from the pixels, and this share of the radius from the hand."""
NO_FIT_ERROR = 3.3
"""The model of no fit competes with so many times that error."""
ELLIPSE_PENALTY, POLYGON_PENALTIES = 1.05, {3: 1.0, 4: 1.22, 5: 1.65, 6: 2.0}
REGULARITIES, IRREGULARITY_PENALTIES = (0.25, 0.6), (1.6, 1)
"""A further penalty, interpolated by a polygon's least side or turn as a share of a regular polygon's."""
CERTAINTY = 14
"""The ratio of two errors, raised to this power, is the odds of the better model."""


def fit_kinds(curve: Curve, roughness: float) -> tuple[dict[int, float], dict[int, list[int]]]:
    """Returns each model's probability, and each polygon's corners as indices. `roughness` is a further error."""
    points = curves.resample(curve, POINTS)
    least_error = float(np.hypot(np.hypot(ROUNDING, roughness), WOBBLE * curves.radius(points)))
    errors, corners = _polygon_fits(points, trim=max(1, round(POINTS / len(curve))))
    scores = {
        sides: np.hypot(errors[sides], least_error) * penalty * _irregularity_penalty(points[sorted(corners[sides])])
        for sides, penalty in POLYGON_PENALTIES.items()
    }
    scores[ELLIPSE] = np.hypot(_ellipse_error(points), least_error) * ELLIPSE_PENALTY
    scores[NO_FIT] = NO_FIT_ERROR * least_error
    odds = {model: float((least_error / score) ** CERTAINTY) for model, score in scores.items()}
    on_curve = {sides: sorted(i * len(curve) // POINTS for i in indices) for sides, indices in corners.items()}
    return {model: weight / sum(odds.values()) for model, weight in odds.items()}, on_curve


def _irregularity_penalty(corners: Curve) -> float:
    """Returns more than 1 for a very short side, which may be a rounded corner, or a very slight turn."""
    sides = (curves.rolled(corners, -1) - corners).tolist()
    shortest = min(map(abs, sides)) * len(sides) / sum(map(abs, sides))
    turns = (abs(cmath.phase(a * b.conjugate())) for a, b in pairwise([sides[-1], *sides]))
    slightest = min(turns) * len(sides) / cmath.tau
    return float(np.interp(min(shortest, slightest), REGULARITIES, IRREGULARITY_PENALTIES))


def _ellipse_error(points: Curve) -> float:
    """Returns the root mean square Sampson distance from the best conic, or a large error if that is no ellipse."""
    centred = points - points.mean()
    x, y = centred.real, centred.imag
    terms = np.column_stack([x * x, x * y, y * y, x, y])
    a, b, c, d, e = weights = np.linalg.lstsq(terms, np.ones(len(x)))[0]
    if b * b >= 4 * a * c:
        return curves.radius(points)
    gradient = np.hypot(2 * a * x + b * y + d, b * x + 2 * c * y + e)
    return float(np.sqrt(np.mean(((terms @ weights - 1) / np.maximum(gradient, 1e-9)) ** 2)))


def _polygon_fits(points: Curve, trim: int) -> tuple[dict[int, float], dict[int, list[int]]]:
    """Returns, for each number of sides, the best polygon's root mean square error and its corners.

    The point that is farthest from the middle is taken for a corner. Points less than `trim` from a corner are ignored.
    """
    start = int(np.abs(points - points.mean()).argmax())
    side_errors = _side_errors(curves.rolled(points, -start), trim)
    best_up_to, back_pointers = side_errors[0], []
    errors, corners = {}, {}
    for sides in range(2, max(POLYGON_PENALTIES) + 1):
        totals = best_up_to[:, None] + side_errors
        best_up_to = totals.min(0)
        back_pointers.append(totals.argmin(0))
        path = [len(points)]
        for previous_corner in reversed(back_pointers):
            path.append(int(previous_corner[path[-1]]))
        points_used = len(points) - sides * (2 * trim - 1)
        errors[sides] = float(np.sqrt(best_up_to[-1] / points_used))
        corners[sides] = [(start + i) % len(points) for i in path]
    return errors, corners


def _side_errors(points: Curve, trim: int) -> Array:
    """Returns at [i, j] the total squared distance of the points between i and j from their best line.

    That is the lesser eigenvalue of their scatter matrix, which running sums of their moments give for all i and j.
    """
    running = np.zeros((4, len(points) + 1), complex)
    running[:, 1:] = np.cumsum([np.ones(len(points)), points, points**2, np.abs(points) ** 2], axis=1)
    starts, ends = (running.take(np.arange(len(points) + 1) + shift, 1, mode="clip") for shift in (trim, 1 - trim))
    count, total, total_square, total_norm = ends[:, None, :] - starts[:, :, None]
    square_of_mean = total * total * (1 / np.maximum(count.real, 1))  # Times the count.
    errors = (total_norm.real - np.abs(square_of_mean) - np.abs(total_square - square_of_mean)) / 2
    return np.where(count.real >= 3, np.maximum(errors, 0), np.inf)
