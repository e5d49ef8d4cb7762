"""Shape descriptors: moments of a *figure*, a set of strokes, that do not change when it is moved, turned or scaled.

They let a search find the likely copies of a figure by hashing, and then recover the scale and rotation between two
copies. Points are complex numbers. A figure in a drawing is given by a bit mask of the drawing's strokes.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from upsynth_library.geometry.canvas import SLACK, Canvas
from upsynth_library.geometry.strokes import Stroke, degrees_of

Signature = tuple[int, ...]
"""Quantised invariant moments. Copies of a figure nearly always share a signature, and other figures rarely do."""

_BINS, _BIN_OFFSET = 301.7, 0.37
"""The bins of a moment. The numbers are irregular so that simple fractions avoid the bins' edges."""
_RECENT_TIPS = 64
"""A tip is compared with this many earlier ones for being a repeat, which bounds the time on a large ring."""


class Descriptor(NamedTuple):
    """A figure's signature, and what fixes its pose. `size` is proportional to the figure's scale.

    `tips` are the vectors from the centre to the farthest points, so a rotation that takes one copy to another takes a
    tip to a tip. Concentric circles have the single tip 0.
    """

    signature: Signature
    centre: complex
    size: float
    tips: tuple[complex, ...]


def moments(strokes: Sequence[Stroke], fineness: int = 1) -> tuple[Signature, complex, float]:
    """Returns a figure's signature, centre and size. `fineness` multiplies the number of bins.

    The moments are sums of the strokes' lengths and of their points' distances from the centre. They are divided by
    the figure's total extent, which makes them independent of its scale.
    """
    centre = sum([start + end for start, end, _, _ in strokes]) / (2 * len(strokes))
    circles = 0
    lengths = squared_lengths = middle_distances = end_distances = weighted_distances = control_distances = 0.0
    for start, end, radius, controls in strokes:
        start, end = start - centre, end - centre
        length, middle_distance = 2 * radius or abs(end - start), abs(start + end)
        if radius:
            circles += 1
        lengths += length
        squared_lengths += length * length
        middle_distances += middle_distance
        end_distances += abs(start) + abs(end)
        weighted_distances += length * middle_distance
        if controls:
            control_distances += abs(controls[0] - centre) + abs(controls[1] - centre)
    count, extent = len(strokes), lengths + end_distances or 1.0
    second_moments = math.sqrt(squared_lengths * count), weighted_distances / extent * count
    sums = lengths, middle_distances, control_distances, *second_moments
    bins = [int(value / extent * _BINS * fineness + _BIN_OFFSET) for value in sums]
    return (count, circles, *bins), centre, extent / count


@lru_cache(maxsize=4096)
def describe(canvas: Canvas, mask: int) -> Descriptor:
    """Returns the descriptor of the canvas's strokes that are in the mask."""
    strokes, tolerance = canvas.select(mask), canvas.tolerance
    signature, centre, size = moments(strokes)
    points = [point - centre for stroke in strokes for point in stroke[:2]]
    farthest = max(map(abs, points))
    if farthest <= tolerance:
        return Descriptor(signature, centre, size, (0j,))
    tips: list[complex] = []
    for point in points:
        is_farthest = abs(point) >= farthest - tolerance
        if is_farthest and all(abs(point - tip) > SLACK * tolerance for tip in tips[-_RECENT_TIPS:]):
            tips.append(point)
    return Descriptor(signature, centre, size, tuple(tips))


def snapped(degrees: float, radius: float, tolerance: float) -> float:
    """Rounds to the nearest half degree, if that moves a point at `radius` by at most half the tolerance.

    Otherwise a row with rounded coordinates would be written as a ring that turns by 0.01 degrees about a distant
    point.
    """
    nearest = round(degrees * 2) / 2
    return nearest if math.radians(abs(degrees - nearest)) * radius <= tolerance / 2 else degrees


def alignments(source: Descriptor, target: Descriptor, tolerance: float) -> Iterator[tuple[float, float]]:
    """Yields each scale and angle that may take one figure to the other, smallest angle first."""
    is_same_size = abs(target.size - source.size) <= tolerance / 4  # The rest of the tolerance is for other errors.
    scale = 1.0 if is_same_size else target.size / source.size
    angles = [degrees_of(tip * source.tips[0].conjugate()) if tip and source.tips[0] else 0.0 for tip in target.tips]
    for angle in sorted(angles, key=abs):
        yield scale, snapped(angle, abs(target.tips[0]), tolerance)
