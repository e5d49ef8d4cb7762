"""Model selection for a closed outline: an ellipse, or a polygon of three to six sides. Lengths are in grains.

The ellipse is fitted by least squares, and the polygons by dynamic programming.
"""

from __future__ import annotations

import cmath
from itertools import pairwise

import numpy as np

from upsynth_vision import curves
from upsynth_vision.curves import Curve
from upsynth_vision.layout import Array

POINTS = 60
ROUNDING, WOBBLE = 0.16, 0.012
"""The error of any fit: so many grains from the pixels, and this share of the radius from the hand."""
LOOSEST = 3.3
"""An outline that no model fits to within so many times that error is of no named kind."""
HANDICAPS = {3: 1.0, 4: 1.22, 5: 1.65, 6: 2.0}
"""More corners fit anything better, so their errors count for so much more."""
ODDNESS = (0.25, 0.6), (1.6, 1)
"""The further handicap, by a polygon's least side or turn as a share of a regular one's."""
CERTAINTY = 14
"""The power of the ratio of two errors that gives the odds of the better fit."""


def fit_kinds(curve: Curve, roughness: float) -> tuple[dict[int, float], dict[int, list[int]]]:
    """The chance of each number of corners, with 0 for an ellipse and -1 for no fit; and where those corners lie."""
    points = curves.resample(curve, POINTS)
    floor = float(np.hypot(np.hypot(ROUNDING, roughness), WOBBLE * curves.radius(points)))
    errors, corners = _polygon_fits(points, max(1, round(POINTS / len(curve))))
    scores = {
        sides: np.hypot(errors[sides], floor) * handicap * _oddness(points[sorted(corners[sides])])
        for sides, handicap in HANDICAPS.items()
    }
    scores |= {0: np.hypot(_ellipse_error(points), floor) * 1.05, -1: LOOSEST * floor}
    odds = {sides: float((floor / score) ** CERTAINTY) for sides, score in scores.items()}
    places = {sides: sorted(i * len(curve) // POINTS for i in indices) for sides, indices in corners.items()}
    return {sides: weight / sum(odds.values()) for sides, weight in odds.items()}, places


def _oddness(corners: Curve) -> float:
    """A very short side may be a rounded corner, and a very slight corner a bend in a side."""
    sides = (curves.rolled(corners, -1) - corners).tolist()
    shortest = min(map(abs, sides)) * len(sides) / sum(map(abs, sides))
    turns = (abs(cmath.phase(a * b.conjugate())) for a, b in pairwise([sides[-1], *sides]))
    slightest = min(turns) * len(sides) / cmath.tau
    return float(np.interp(min(shortest, slightest), *ODDNESS))


def _ellipse_error(points: Curve) -> float:
    """The root mean square distance from the best conic, to first order."""
    points_about = points - points.mean()
    x, y = points_about.real, points_about.imag
    terms = np.column_stack([x * x, x * y, y * y, x, y])
    a, b, c, d, e = weights = np.linalg.lstsq(terms, np.ones(len(x)))[0]
    if b * b >= 4 * a * c:
        return curves.radius(points)
    slope = np.hypot(2 * a * x + b * y + d, b * x + 2 * c * y + e)
    return float(np.sqrt(np.mean(((terms @ weights - 1) / np.maximum(slope, 1e-9)) ** 2)))


def _polygon_fits(points: Curve, trim: int) -> tuple[dict[int, float], dict[int, list[int]]]:
    """The best ways to cut the outline into straight sides, from its farthest point, which is a corner."""
    start = int(np.abs(points - points.mean()).argmax())
    costs = _line_errors(curves.rolled(points, -start), trim)
    best, cuts = costs[0], []
    errors, corners = {}, {}
    for sides in range(2, max(HANDICAPS) + 1):
        totals = best[:, None] + costs
        best = totals.min(0)
        cuts.append(totals.argmin(0))
        found = [len(points)]
        for cut in reversed(cuts):
            found.append(int(cut[found[-1]]))
        errors[sides] = float(np.sqrt(best[-1] / (len(points) - sides * (2 * trim - 1))))
        corners[sides] = [(start + i) % len(points) for i in found]
    return errors, corners


def _line_errors(points: Curve, trim: int) -> Array:
    """At [i, j], the squared distances from their best line of the points between i and j, less the rounded ends."""
    sums = np.zeros((4, len(points) + 1), complex)
    sums[:, 1:] = np.cumsum([np.ones(len(points)), points, points**2, np.abs(points) ** 2], axis=1)
    starts, ends = (sums.take(np.arange(len(points) + 1) + shift, 1, mode="clip") for shift in (trim, 1 - trim))
    count, first, second, size = ends[:, None, :] - starts[:, :, None]
    square = first * first * (1 / np.maximum(count.real, 1))
    errors = (size.real - np.abs(square) - np.abs(second - square)) / 2
    return np.where(count.real >= 3, np.maximum(errors, 0), np.inf)
