"""Strokes, which are lines, circles and cubic curves, and drawings, which are sets of strokes in a canonical order.

A point is a complex number, so that to scale and turn is to multiply, and to move is to add.
"""

from __future__ import annotations

import cmath
import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Box = tuple[complex, complex]
"""The least and the greatest corner of an upright rectangle."""

_QUARTER_TURNS = 1, 1j, -1, -1j
_CLOSED_GAP = 1 / 100
"""A curve counts as closed if the gap between its ends is under this share of the distance to its control points."""


class Stroke(NamedTuple):
    """A line, or with a `radius` a circle about `start`, or with two `controls` a cubic Bézier curve."""

    start: complex
    end: complex
    radius: float = 0.0
    controls: tuple[complex, ...] = ()

    @property
    def kind(self) -> str:
        return "circle" if self.radius else "curve" if self.controls else "line"

    @property
    def middle(self) -> complex:
        return (self.start + self.end) / 2

    @property
    def reach(self) -> float:
        """The distance from the middle to an end, or a circle's radius."""
        return self.radius or abs(self.end - self.start) / 2

    @property
    def reversed(self) -> Stroke:
        return Stroke(self.end, self.start, self.radius, self.controls[::-1])

    def placed(self, factor: complex, shift: complex) -> Stroke:
        """Returns the stroke with each point z at factor * z + shift."""
        start, end, radius, controls = self
        if controls:
            controls = tuple(point * factor + shift for point in controls)
        return Stroke(start * factor + shift, end * factor + shift, radius * abs(factor), controls)


Drawing = tuple[Stroke, ...]


def line(x1: float, y1: float, x2: float, y2: float) -> Stroke:
    """Returns the straight stroke between two points."""
    return Stroke(complex(x1, y1), complex(x2, y2))


def circle(x: float, y: float, r: float) -> Stroke:
    """Returns the circle of radius `r` about a point."""
    return Stroke(complex(x, y), complex(x, y), float(r))


def curve(x1: float, y1: float, cx1: float, cy1: float, cx2: float, cy2: float, x2: float, y2: float) -> Stroke:
    """Returns the cubic Bézier curve between two points, with its two control points."""
    return Stroke(complex(x1, y1), complex(x2, y2), 0.0, (complex(cx1, cy1), complex(cx2, cy2)))


def drawing_of(strokes: Iterable[Stroke]) -> Drawing:
    """Returns the strokes as an observation. Their order, their directions and repeats make no difference."""
    return tuple(sorted({form for stroke in strokes for form in canonical(stroke)}, key=_order))


def canonical(stroke: Stroke) -> list[Stroke]:
    """Returns the stroke as a drawing holds it: in a fixed direction, and cut in two if it is a closed curve."""
    if stroke.controls:
        return [min(piece, piece.reversed, key=_order) for piece in _open_pieces(stroke)]
    start, end, _, _ = stroke
    return [stroke if (start.real, start.imag) <= (end.real, end.imag) else stroke.reversed]


def bounds(strokes: Sequence[Stroke]) -> Box:
    """Returns a box that holds the strokes, and the control points of any curves."""
    points: list[complex] = []
    for start, end, radius, controls in strokes:
        points += (start - radius * (1 + 1j), end + radius * (1 + 1j)) if radius else (start, end, *controls)
    return box_of(points or [0j])


def box_of(points: Sequence[complex]) -> Box:
    xs, ys = [point.real for point in points], [point.imag for point in points]
    return complex(min(xs), min(ys)), complex(max(xs), max(ys))


def diagonal(strokes: Sequence[Stroke]) -> float:
    """Returns the length of the diagonal of the strokes' box."""
    low, high = bounds(strokes)
    return abs(high - low)


def longer_side(drawing: Drawing) -> float:
    """Returns the longer side of the drawing's box, or 1 if it has no extent."""
    low, high = bounds(drawing)
    return max((high - low).real, (high - low).imag) or 1.0


def points_along(stroke: Stroke, count: int) -> NDArray[np.complex128]:
    """Returns `count` points from the stroke's start to its end, or once around a circle."""
    start, end, radius, controls = stroke
    controls = controls or ((2 * start + end) / 3, (start + 2 * end) / 3)
    return np.asarray(np.array([start, *controls, end, radius]) @ _point_weights(count))


@cache
def _point_weights(count: int) -> NDArray[np.complex128]:
    """Returns a row of weights at `count` points for each of a curve's four control points, and one for a radius."""
    t = np.linspace(0, 1, count)
    return np.array([*(bezier_point(unit, t) for unit in np.eye(4).tolist()), np.exp(2j * np.pi * t)])


def bezier_point(points: Sequence[complex], t: Any) -> Any:
    """Returns the point of a cubic Bézier curve at `t`, which is a number from 0 to 1 or an array of them."""
    a, b, c, d = points
    return (1 - t) ** 3 * a + 3 * (1 - t) * t * ((1 - t) * b + t * c) + t**3 * d


def turn_of(degrees: float) -> complex:
    """Returns the factor that rotates by `degrees`. It is exact for right angles."""
    quarters, rest = divmod(degrees, 90)
    return _QUARTER_TURNS[int(quarters % 4)] * cmath.rect(1, math.radians(rest))


def degrees_of(factor: complex) -> float:
    return math.degrees(cmath.phase(factor))


def _order(stroke: Stroke) -> tuple[float, ...]:
    start, end, radius, controls = stroke
    bends = [part for point in controls for part in (point.real, point.imag)] if controls else ()
    return radius, start.real, start.imag, end.real, end.imag, *bends


def _open_pieces(stroke: Stroke) -> Iterator[Stroke]:
    """Yields a curve whole or, if its ends nearly meet, cut in halves by de Casteljau's algorithm.

    A program places a curve by its ends, so they must be apart.
    """
    a, d, _, controls = stroke
    spread = max((abs(point - a) for point in controls), default=0.0)
    if spread <= abs(a) * 1e-12:  # The control points are at the start, but for rounding errors.
        yield stroke if a != d else Stroke(a, d, stroke.radius)
    elif abs(d - a) > _CLOSED_GAP * spread:
        yield stroke
    else:
        b, c = controls
        middle = (a + 3 * b + 3 * c + d) / 8
        yield from _open_pieces(Stroke(a, middle, 0.0, ((a + b) / 2, (a + 2 * b + c) / 4)))
        yield from _open_pieces(Stroke(middle, d, 0.0, ((b + 2 * c + d) / 4, (c + d) / 2)))
