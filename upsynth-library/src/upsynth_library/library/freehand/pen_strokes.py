"""Recovers pen strokes from a drawing's lines, and decides whether drawings were made by hand.

A drawing is stored as an unordered set of short lines and curves. A *pen stroke* is a chain of them that was drawn
without lifting the pen. It is recovered by joining their ends, and simplified by the Douglas-Peucker algorithm. A
polyline is an array of complex numbers.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from upsynth_library.geometry.descriptors import Signature, moments
from upsynth_library.geometry.polylines import (
    Points,
    douglas_peucker,
    join_strokes,
    nearest_segments,
    segments_of,
    vertices_of,
)
from upsynth_library.geometry.strokes import Drawing, Stroke, bounds
from upsynth_library.library.freehand.parameters import PARAMETERS

_SIGNATURE_FINENESS = 16
"""Multiplies the bins of a shape's signature, so that only exact copies share one."""


class PenDrawing(NamedTuple):
    """A drawing as simplified pen strokes, whose coordinates are the drawing's divided by `size`."""

    strokes: tuple[Points, ...]
    size: float


def traced(drawing: Drawing) -> list[Points]:
    """Joins lines and curves end to end into polylines. A closed one starts at its farthest point from the centre."""
    diagonal, polylines = _diagonal(drawing), []
    for ends, is_closed in join_strokes(drawing, PARAMETERS.joining * diagonal, PARAMETERS.look_ahead * diagonal):
        # A path enters stroke i at its start if the end's number is 2i, and runs through it backward if it is 2i + 1.
        pieces = [vertices_of(drawing[end // 2])[:: -1 if end % 2 else 1] for end in ends]
        points = np.array([pieces[0][0], *(point for piece in pieces for point in piece[1:])])
        if is_closed:
            start = abs(points[:-1] - points[:-1].mean()).argmax()
            points = np.concatenate([points[start:-1], points[: start + 1]])
        polylines.append(points)
    return polylines


@lru_cache(maxsize=1 << 16)
def pen_drawing(drawing: Drawing) -> PenDrawing:
    """Returns the drawing's simplified pen strokes, without the short stubs that lie on longer ones.

    Its size is its diagonal, or twice that of its largest stroke if that is less, so that a long word keeps its detail.
    """
    polylines = traced(drawing)
    extents = [abs(complex(np.ptp(line.real), np.ptp(line.imag))) for line in polylines]
    diagonal = _diagonal(drawing)
    size = float(np.clip(2 * max(extents, default=0.0), PARAMETERS.least_size * diagonal, diagonal))
    strokes = [_simplified(line / size) for line in polylines]
    # Where the pen runs over ink that is already there, tracing leaves a stub.
    is_short = [extent < PARAMETERS.look_ahead / 2 * size for extent in extents]
    if any(is_short) and not all(is_short):
        starts, ends, _ = segments_of([stroke for stroke, short in zip(strokes, is_short, strict=True) if not short])
        strokes = [
            stroke
            for stroke, short in zip(strokes, is_short, strict=True)
            if not short or nearest_segments(stroke, starts, ends)[0].max() > 2 * PARAMETERS.resolution
        ]
    return PenDrawing(tuple(strokes), size)


def lines_of(polyline: Points) -> list[Stroke]:
    return [Stroke(start, end) for start, end in pairwise(polyline.tolist())]


def look_exact(drawings: Sequence[Drawing]) -> bool:
    """Returns whether most of the ink has a regularity that a hand cannot achieve.

    A segment is regular if it is parallel to an axis, if it is as long as another in its drawing, or if its pen stroke
    or its whole drawing has an exact copy.
    """
    sample = drawings[:: 1 + len(drawings) // PARAMETERS.inspected_drawings]
    pen_strokes = [list(map(lines_of, pen_drawing(drawing).strokes)) for drawing in sample if drawing]
    wholes = [[line for stroke in strokes for line in stroke] for strokes in pen_strokes]
    copies = Counter(map(_signature, wholes))
    copies.update(_signature(stroke) for strokes in pen_strokes if len(strokes) > 1 for stroke in strokes)
    regular_ink = all_ink = 0.0
    for strokes, whole in zip(pen_strokes, wholes, strict=True):
        lengths = Counter(round(line.reach, 5) for line in whole)
        for stroke in strokes:
            is_copy = any(len(figure) > 1 and copies[_signature(figure)] > 1 for figure in (stroke, whole))
            for line in stroke:
                is_upright = line.start.real == line.end.real or line.start.imag == line.end.imag
                all_ink += line.reach
                if is_copy or is_upright or lengths[round(line.reach, 5)] > 1:
                    regular_ink += line.reach
    return regular_ink >= PARAMETERS.exact_share * all_ink


def _signature(lines: Sequence[Stroke]) -> Signature:
    return moments(lines, _SIGNATURE_FINENESS)[0]


def _diagonal(drawing: Drawing) -> float:
    """Returns the diagonal of the drawing's box, but no less than floating point can resolve there."""
    low, high = bounds(drawing)
    return max(abs(high - low), 1e-9 * abs(low), 1e-30)


def _simplified(polyline: Points) -> Points:
    return next(polyline[kept] for kept, error in douglas_peucker(polyline) if error <= PARAMETERS.resolution)
