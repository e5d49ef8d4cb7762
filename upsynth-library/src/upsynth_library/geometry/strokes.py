"""Strokes and drawings. A point is a complex number, so that to scale and turn is to multiply and to move is to add."""

from __future__ import annotations

import cmath
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_QUARTER_TURNS = 1, 1j, -1, -1j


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
        controls = controls and tuple(point * factor + shift for point in controls)
        return Stroke(start * factor + shift, end * factor + shift, radius * abs(factor), controls)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles as floats, which takes half as long as complex numbers when large data goes to a worker."""
        start, end, radius, controls = self
        return _unpickled, (start.real, start.imag, end.real, end.imag, radius, controls)


def _unpickled(x1: float, y1: float, x2: float, y2: float, radius: float, controls: tuple[complex, ...]) -> Stroke:
    return Stroke(complex(x1, y1), complex(x2, y2), radius, controls)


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


def bounds(strokes: Sequence[Stroke]) -> tuple[complex, complex]:
    """Returns the least and the greatest corner of a box that holds the strokes."""
    points: list[complex] = []
    for start, end, radius, controls in strokes:
        points += (start - radius * (1 + 1j), end + radius * (1 + 1j)) if radius else (start, end, *controls)
    xs, ys = [point.real for point in points] or [0.0], [point.imag for point in points] or [0.0]
    return complex(min(xs), min(ys)), complex(max(xs), max(ys))


def longer_side(drawing: Drawing) -> float:
    """Returns the longer side of the drawing's box, or 1 if it has no extent."""
    low, high = bounds(drawing)
    return max((high - low).real, (high - low).imag) or 1.0


def points_along(stroke: Stroke, count: int) -> NDArray[np.complex128]:
    """Returns `count` points from the stroke's start to its end, or once around a circle."""
    a, d, radius, controls = stroke
    b, c = controls or ((2 * a + d) / 3, (a + 2 * d) / 3)
    t = np.linspace(0, 1, count)
    bezier = (1 - t) ** 3 * a + 3 * (1 - t) * t * ((1 - t) * b + t * c) + t**3 * d
    return np.asarray(bezier + radius * np.exp(2j * np.pi * t))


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
    """A curve is placed by its ends, so one whose ends nearly meet is cut in half (de Casteljau)."""
    a, d, _, controls = stroke
    spread = max((abs(point - a) for point in controls), default=0.0)
    if spread <= abs(a) * 1e-12:
        yield stroke if a != d else Stroke(a, d, stroke.radius)
    elif abs(d - a) > spread / 100:
        yield stroke
    else:
        b, c = controls
        middle = (a + 3 * b + 3 * c + d) / 8
        yield from _open_pieces(Stroke(a, middle, 0.0, ((a + b) / 2, (a + 2 * b + c) / 4)))
        yield from _open_pieces(Stroke(middle, d, 0.0, ((b + 2 * c + d) / 4, (c + d) / 2)))
