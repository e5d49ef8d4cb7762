"""Occlusion and amodal completion: finds shapes that lie on top of others, and draws in the parts that they hide."""

from __future__ import annotations

from itertools import combinations

import numpy as np
from attrs import evolve

from upsynth_vision import curves
from upsynth_vision.curves import Curve
from upsynth_vision.parsing.contours import Contour
from upsynth_vision.parsing.lines import is_jagged

POINTS = 120
LEAST_SHARED_EDGE = 0.11
"""The least share of a lower shape's outline that runs along the shape on top."""
BITE, KINK = 0.03, 1.0
"""What shows that a shape lies lower: to have lost this share of its area, or to turn so many radians more."""


def complete_occluded(contours: list[Contour]) -> tuple[list[Contour], list[tuple[int, int]]]:
    """The contours with their hidden parts drawn in, and the pairs (upper, lower).

    Of two shapes that share a wall, the lower has a bite out of it, and kinks where the upper runs smoothly on.
    """
    whole, covers = list(contours), []
    for pair in combinations(range(len(contours)), 2):
        a, b = (contours[i] for i in pair)
        if a.patch is not b.patch or a.body.open or b.body.open or a.body.lines or b.body.lines:
            continue
        walls = _shared_edge(a, b), _shared_edge(b, a)
        if any(curves.encloses(y.curve + y.centre, x.curve + x.centre).mean() > 0.6 for x, y in ((a, b), (b, a))):
            continue
        lead = _occlusion_cue(*walls[0]) - _occlusion_cue(*walls[1])
        if (
            abs(lead) > 1
            and LEAST_SHARED_EDGE < walls[int(lead < 0)][1] / POINTS < 0.6
            and not is_jagged([a.curve, b.curve], a.grain)
        ):
            upper, lower = pair if lead > 0 else pair[::-1]
            covers.append((upper, lower))
            whole[lower] = _completed(contours[upper], whole[lower], _shared_edge(contours[upper], whole[lower]))
    return whole, covers


def _shared_edge(other: Contour, contour: Contour) -> tuple[Curve, int]:
    """The contour's outline from where its longest wall with the other begins, and the points along that wall."""
    line = curves.resample(contour.curve + contour.centre, POINTS)
    gaps = np.abs(line[:, None] - curves.resample(other.curve + other.centre, 2 * POINTS)).min(1)
    free = np.flatnonzero(gaps > max(other.body.stroke, contour.body.stroke, other.grain) + 1.2 * other.grain)
    if not len(free):
        return line, 0
    runs = np.diff(free, append=free[0] + POINTS) - 1
    return np.roll(line, -free[runs.argmax()] - 1), int(runs.max())


def _occlusion_cue(line: Curve, count: int) -> float:
    if count < 3:
        return 0.0
    steps = line.take(
        [[-8, -2], [1, min(7, count - 1)], [max(0, count - 8), count - 2], [count + 1, count + 7]], mode="wrap"
    )
    ways = np.diff(steps).ravel()
    kinks = np.angle(ways[1::2] * ways[::2].conj())
    return max(0, -curves.area(line[:count]) / curves.area(line)) / BITE + float(kinks.min()) * 2 / KINK


def _completed(upper: Contour, lower: Contour, wall: tuple[Curve, int]) -> Contour:
    """An arc goes on round its circle, and straight sides go on until they meet."""
    seen = wall[0][wall[1] :]
    if len(seen) < 20:
        return lower
    middle, radius, error = curves.circle_fit(seen)
    (a, p), (b, q) = ((end[1], end[1] - end[9]) for end in (seen, seen[::-1]))
    cross = (p.conjugate() * q).imag
    corner = a + p * ((b - a).conjugate() * q).imag / cross if abs(cross) > 1e-6 else a
    if error < 0.045 * lower.radius and radius < 1.5 * lower.radius:
        seen = np.asarray(middle + radius * np.exp(2j * np.pi * np.arange(90) / 90), complex)
    elif curves.encloses(upper.curve + upper.centre, corner) and ((corner - a) / p).real > 0 < ((corner - b) / q).real:
        seen = np.append(seen[1:-1], corner)
    curve = curves.resample(seen, len(lower.curve))
    centre = curves.centroid(curve)
    return evolve(lower, centre=centre, curve=curve - centre, radius=curves.radius(curve - centre))
