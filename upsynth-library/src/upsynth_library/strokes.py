"""Strokes and drawings. A point is a complex number, so that to scale and turn is to multiply and to move is to add."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple


class Stroke(NamedTuple):
    """A line; with a `radius`, a circle about `start`; with two `controls`, a cubic Bézier curve."""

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
        """From the middle to an end, or to the rim."""
        return self.radius or abs(self.end - self.start) / 2

    @property
    def reversed(self) -> Stroke:
        return Stroke(self.end, self.start, self.radius, self.controls[::-1])

    def placed(self, factor: complex, shift: complex) -> Stroke:
        start, end, radius, controls = self
        controls = controls and tuple(point * factor + shift for point in controls)
        return Stroke(start * factor + shift, end * factor + shift, radius * abs(factor), controls)

    def __reduce__(self) -> tuple[Any, ...]:
        """Complex numbers are slow to send to a worker, and there may be a million."""
        start, end, radius, controls = self
        return _received, (start.real, start.imag, end.real, end.imag, radius, controls)


def _received(x1: float, y1: float, x2: float, y2: float, radius: float, controls: tuple[complex, ...]) -> Stroke:
    return Stroke(complex(x1, y1), complex(x2, y2), radius, controls)


Drawing = tuple[Stroke, ...]


def line(x1: float, y1: float, x2: float, y2: float) -> Stroke:
    """The straight stroke between two points."""
    return Stroke(complex(x1, y1), complex(x2, y2))


def circle(x: float, y: float, r: float) -> Stroke:
    """The circle of radius `r` about a point."""
    return Stroke(complex(x, y), complex(x, y), float(r))


def curve(x1: float, y1: float, cx1: float, cy1: float, cx2: float, cy2: float, x2: float, y2: float) -> Stroke:
    """The cubic Bézier curve between two points, with its two control points."""
    return Stroke(complex(x1, y1), complex(x2, y2), 0.0, (complex(cx1, cy1), complex(cx2, cy2)))


def drawing_of(strokes: Iterable[Stroke]) -> Drawing:
    """The strokes as an observation. Their order, their directions and repeats make no difference."""
    return tuple(sorted({each for stroke in strokes for each in filed(stroke)}, key=_order))


def filed(stroke: Stroke) -> list[Stroke]:
    """The stroke as a drawing holds it: in one direction, and cut in two if it is a loop."""
    if stroke.controls:
        return [min(each, each.reversed, key=_order) for each in _opened(stroke)]
    start, end, _, _ = stroke
    return [stroke if (start.real, start.imag) <= (end.real, end.imag) else stroke.reversed]


def bounds(strokes: Sequence[Stroke]) -> tuple[complex, complex]:
    """The least and the greatest corner of a box that holds the strokes."""
    points: list[complex] = []
    for start, end, radius, controls in strokes:
        points += (start - radius * (1 + 1j), end + radius * (1 + 1j)) if radius else (start, end, *controls)
    xs, ys = [point.real for point in points] or [0.0], [point.imag for point in points] or [0.0]
    return complex(min(xs), min(ys)), complex(max(xs), max(ys))


def _order(stroke: Stroke) -> tuple[float, ...]:
    start, end, radius, controls = stroke
    bends = [part for point in controls for part in (point.real, point.imag)] if controls else ()
    return radius, start.real, start.imag, end.real, end.imag, *bends


def _opened(stroke: Stroke) -> Iterator[Stroke]:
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
        yield from _opened(Stroke(a, middle, 0.0, ((a + b) / 2, (a + 2 * b + c) / 4)))
        yield from _opened(Stroke(middle, d, 0.0, ((b + 2 * c + d) / 4, (c + d) / 2)))
