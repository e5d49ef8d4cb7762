"""Shape descriptors: moments of a set of strokes that do not change when it is moved, turned or scaled."""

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
    """Returns a figure's signature, centre and size. `fineness` multiplies the number of bins."""
    centre = sum([start + end for start, end, _, _ in strokes]) / (2 * len(strokes))
    circles, lengths, squares, middles, ends, moment, bends = 0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
    for start, end, radius, controls in strokes:
        start, end = start - centre, end - centre
        length, middle = 2 * radius or abs(end - start), abs(start + end)
        circles += radius > 0
        lengths += length
        squares += length * length
        middles += middle
        ends += abs(start) + abs(end)
        moment += length * middle
        if controls:
            bends += abs(controls[0] - centre) + abs(controls[1] - centre)
    norm = lengths + ends or 1.0
    sums = lengths, math.sqrt(squares * len(strokes)), middles, moment / norm * len(strokes), bends
    bins = [int(value / norm * _BINS * fineness + _BIN_OFFSET) for value in sums]
    return (len(strokes), circles, *bins), centre, norm / len(strokes)


@lru_cache(maxsize=4096)
def describe(canvas: Canvas, mask: int) -> Descriptor:
    strokes, tolerance = canvas.select(mask), canvas.tolerance
    signature, centre, size = moments(strokes)
    points = [point - centre for stroke in strokes for point in stroke[:2]]
    farthest = max(map(abs, points))
    if farthest <= tolerance:
        return Descriptor(signature, centre, size, (0j,))
    tips: list[complex] = []
    for point in points:
        if abs(point) >= farthest - tolerance and all(abs(point - t) > SLACK * tolerance for t in tips[-_RECENT_TIPS:]):
            tips.append(point)
    return Descriptor(signature, centre, size, tuple(tips))


def snapped(degrees: float, radius: float, tolerance: float) -> float:
    """Rounds to the nearest half degree, if that moves a point at `radius` by at most half the tolerance."""
    nearest = round(degrees * 2) / 2
    return nearest if math.radians(abs(degrees - nearest)) * radius <= tolerance / 2 else degrees


def alignments(source: Descriptor, target: Descriptor, tolerance: float) -> Iterator[tuple[float, float]]:
    """Yields each scale and angle that may take one figure to the other, smallest angle first."""
    scale = 1.0 if abs(target.size - source.size) <= tolerance / 4 else target.size / source.size
    angles = [degrees_of(tip * source.tips[0].conjugate()) if tip and source.tips[0] else 0.0 for tip in target.tips]
    for angle in sorted(angles, key=abs):
        yield scale, snapped(angle, abs(target.tips[0]), tolerance)
