"""What a set of strokes looks like, whatever its place, turn and size."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from upsynth_library.canvas import SLACK, Canvas
from upsynth_library.statements import degrees_of
from upsynth_library.strokes import Stroke

Signature = tuple[int, ...]


class Outline(NamedTuple):
    """Copies of a figure nearly always share a `signature`, and other figures rarely do.

    `size` grows in step with the figure. `tips` lead from the centre to the farthest points, so a turn that takes one
    copy to another takes a tip to a tip. Concentric circles have the one tip 0.
    """

    signature: Signature
    centre: complex
    size: float
    tips: tuple[complex, ...]


def measure(strokes: Sequence[Stroke], fineness: int = 1) -> tuple[Signature, complex, float]:
    """An outline's signature, centre and size. A finer signature parts more figures, and more rough copies."""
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
    whole = lengths + ends or 1.0
    sums = lengths, math.sqrt(squares * len(strokes)), middles, moment / whole * len(strokes), bends
    # The odd scale and offset keep simple fractions away from the edges of the bins.
    return (
        (len(strokes), circles, *[int(each / whole * 301.7 * fineness + 0.37) for each in sums]),
        centre,
        whole / len(strokes),
    )


@lru_cache(maxsize=4096)
def outline(canvas: Canvas, mask: int) -> Outline:
    strokes, tolerance = canvas.part(mask), canvas.tolerance
    signature, centre, size = measure(strokes)
    points = [point - centre for stroke in strokes for point in stroke[:2]]
    farthest = max(map(abs, points))
    if farthest <= tolerance:
        return Outline(signature, centre, size, (0j,))
    tips: list[complex] = []
    for point in points:
        if abs(point) >= farthest - tolerance:
            for tip in tips[-64:]:
                if abs(point - tip) <= SLACK * tolerance:
                    break
            else:
                tips.append(point)
    return Outline(signature, centre, size, tuple(tips))


def snapped(degrees: float, lever: float, tolerance: float) -> float:
    """The nearest half degree, if that moves a point `lever` away by well under the tolerance."""
    nearest = round(degrees * 2) / 2
    return nearest if math.radians(abs(degrees - nearest)) * lever <= tolerance / 2 else degrees


def alignments(source: Outline, target: Outline, canvas: Canvas) -> Iterator[tuple[float, float]]:
    """The scales and turns that may take one figure to the other, least turn first."""
    scale = target.size / source.size
    if abs(target.size - source.size) <= canvas.tolerance / 4:
        scale = 1.0
    turns = [degrees_of(tip * source.tips[0].conjugate()) if tip and source.tips[0] else 0.0 for tip in target.tips]
    for turn in sorted(turns, key=abs):
        yield scale, snapped(turn, abs(target.tips[0]), canvas.tolerance)
