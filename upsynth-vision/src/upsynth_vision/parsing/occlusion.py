"""Occlusion and amodal completion: finds shapes that lie on top of others, and draws in the parts that they hide.

Where a square lies on a circle, the two visible outlines have a *shared edge*, which really belongs to the square. Two
cues show that the circle is the lower. The shared edge takes a bite out of it, and its outline has a kink at each end
of that edge (a T-junction), where the square's runs smoothly on. Points are complex numbers, x + iy.
"""

from __future__ import annotations

from itertools import combinations
from typing import NamedTuple

import numpy as np
from attrs import evolve

from upsynth_vision import curves
from upsynth_vision.curves import Curve
from upsynth_vision.parsing.contours import Contour
from upsynth_vision.parsing.lines import is_jagged

POINTS = 120
"""An outline is resampled to this many points."""
LEAST_SHARED, MOST_SHARED = 0.11, 0.6
"""The share of a lower shape's outline that runs along the shape on top."""
NESTED = 0.6
"""A shape with this share of its outline within another is inside it, and neither hides the other."""
BITE, KINK = 0.03, 0.5
"""Either is enough to show that a shape is lower: a bite of this share of its area, or kinks of so many radians."""
LEAST_VISIBLE = 20
"""An outline with fewer visible points than this is not completed."""
ARC_ERROR, ARC_RADIUS = 0.045, 1.5
"""The visible part is an arc if a circle fits it this well and is no larger than this, both in the shape's radii."""


class _Outline(NamedTuple):
    """An outline whose first `shared` points are its shared edge."""

    points: Curve
    shared: int


def complete_occluded(contours: list[Contour]) -> tuple[list[Contour], list[tuple[int, int]]]:
    """Returns the contours with their hidden parts drawn in, and the pairs of indices (upper, lower)."""
    completed, covers = list(contours), []
    for i, j in combinations(range(len(contours)), 2):
        a, b = contours[i], contours[j]
        if not _may_occlude(a, b):
            continue
        outline_a, outline_b = _from_shared_edge(a, b), _from_shared_edge(b, a)
        a_is_lower = _evidence_of_being_lower(outline_a) - _evidence_of_being_lower(outline_b)
        upper, lower, lower_outline = (j, i, outline_a) if a_is_lower > 0 else (i, j, outline_b)
        is_clear = abs(a_is_lower) > 1 and LEAST_SHARED < lower_outline.shared / POINTS < MOST_SHARED
        if is_clear and not is_jagged([a.curve, b.curve], a.grain):
            covers.append((upper, lower))
            completed[lower] = _completed(completed[lower], contours[upper])
    return completed, covers


def _may_occlude(a: Contour, b: Contour) -> bool:
    """Returns whether two closed shapes share ink and are not nested. Lines that were traced are whole already."""
    if a.patch is not b.patch or a.body.open or b.body.open or a.body.lines or b.body.lines:
        return False
    line_a, line_b = a.curve + a.centre, b.curve + b.centre
    return bool(max(curves.encloses(line_a, line_b).mean(), curves.encloses(line_b, line_a).mean()) <= NESTED)


def _from_shared_edge(contour: Contour, other: Contour) -> _Outline:
    """Returns a contour's outline, starting with the longest stretch that runs along the other."""
    points = curves.resample(contour.curve + contour.centre, POINTS)
    gaps = np.abs(points[:, None] - curves.resample(other.curve + other.centre, 2 * POINTS)).min(1)
    unshared = np.flatnonzero(gaps > max(other.body.stroke, contour.body.stroke, other.grain) + 1.2 * other.grain)
    if not len(unshared):
        return _Outline(points, 0)
    runs = np.diff(unshared, append=unshared[0] + POINTS) - 1
    return _Outline(np.roll(points, -unshared[runs.argmax()] - 1), int(runs.max()))


def _evidence_of_being_lower(outline: _Outline) -> float:
    """Returns the sum of the two cues, on a scale where 1 is enough."""
    points, end = outline
    if end < 3:
        return 0.0

    def kink(before: tuple[int, int], after: tuple[int, int]) -> float:
        """Returns the turn from the chord between two points to that between two later ones."""
        (a, b), (c, d) = points.take([before, after], mode="wrap")
        return float(np.angle((d - c) * (b - a).conjugate()))

    at_start = kink((-8, -2), (1, min(7, end - 1)))
    at_end = kink((max(0, end - 8), end - 2), (end + 1, end + 7))
    bite = max(0, -curves.area(points[:end]) / curves.area(points))
    return bite / BITE + min(at_start, at_end) / KINK


def _completed(lower: Contour, upper: Contour) -> Contour:
    """Returns a contour with its shared edge replaced: by the rest of a circle, by a hidden corner, or by a chord."""
    points, shared = _from_shared_edge(lower, upper)
    visible = points[shared:]
    if len(visible) < LEAST_VISIBLE:
        return lower
    middle, radius, error = curves.circle_fit(visible)
    if error < ARC_ERROR * lower.radius and radius < ARC_RADIUS * lower.radius:
        visible = np.asarray(middle + radius * np.exp(2j * np.pi * np.arange(90) / 90), complex)
    elif (corner := _where_ends_meet(visible)) is not None and curves.encloses(upper.curve + upper.centre, corner):
        visible = np.append(visible[1:-1], corner)
    curve = curves.resample(visible, len(lower.curve))
    centre = curves.centroid(curve)
    return evolve(lower, centre=centre, curve=curve - centre, radius=curves.radius(curve - centre))


def _where_ends_meet(line: Curve) -> complex | None:
    """Returns where the two ends of a line meet if both go straight on, or None if they never do."""
    (a, a_direction), (b, b_direction) = ((end[1], end[1] - end[9]) for end in (line, line[::-1]))
    cross = (a_direction.conjugate() * b_direction).imag
    if abs(cross) <= 1e-6:
        return None
    corner = a + a_direction * ((b - a).conjugate() * b_direction).imag / cross
    is_ahead = ((corner - a) / a_direction).real > 0 and ((corner - b) / b_direction).real > 0
    return complex(corner) if is_ahead else None
