"""SVG's shapes as strokes. Each becomes a path, so a rectangle or a circle is the same however it was saved."""

from __future__ import annotations

import cmath
import math
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import svgelements

from upsynth_library.reading import values
from upsynth_library.reading.limits import LARGEST
from upsynth_library.strokes import Stroke

TAGS = ("path", "line", "polyline", "polygon", "rect", "circle", "ellipse")
ROUND = 1e-3
"""Closed curves are a circle if they stay this near it, as a share of its radius. Four Béziers come within 3e-4."""

Segment = Sequence[complex]
"""Two points, or a cubic curve's four."""


def path_of(tag: str, attributes: dict[str, str], size: Callable[[str], float]) -> svgelements.Path:
    """`size` gives an attribute as a length, and 0 if it is absent."""
    if tag == "path":
        return values.path_data(attributes.get("d", ""))
    if tag == "line":
        return values.path_data(f"M{size('x1')} {size('y1')} {size('x2')} {size('y2')}")
    if tag in ("polyline", "polygon"):
        numbers = values.numbers("points", attributes.get("points", ""))
        if len(numbers) % 2:
            raise ValueError("points has an odd count of numbers")
        return values.path_data(f"M{' '.join(map(str, numbers))}{'Z' * (tag == 'polygon')}" if numbers[2:] else "")
    rx, ry = (size("r"),) * 2 if tag == "circle" else (size(k if k in attributes else o) for k, o in _RADII)
    if tag == "rect":
        return _box(size("x"), size("y"), size("width"), size("height"), rx, ry)
    return _box(size("cx") - rx, size("cy") - ry, 2 * rx, 2 * ry, rx, ry)


_RADII = ("rx", "ry"), ("ry", "rx")


def _box(x: float, y: float, width: float, height: float, rx: float, ry: float) -> svgelements.Path:
    if min(width, height, rx, ry) < 0:
        raise ValueError("a size is negative")
    rx, ry = (min(rx, width / 2), min(ry, height / 2)) if rx and ry else (0, 0)
    across, down, arc = width - 2 * rx, height - 2 * ry, f"a{rx} {ry} 0 0 1"
    sides = f"h{across}{arc} {rx} {ry}v{down}{arc} {-rx} {ry}h{-across}{arc} {-rx} {-ry}v{-down}{arc} {rx} {-ry}"
    return values.path_data(f"M{x + rx} {y}{sides}" if width and height else "")


def strokes_of(path: svgelements.Path, matrix: svgelements.Matrix) -> Iterator[Stroke]:
    def placed(z: complex) -> complex:
        x, y = matrix.a * z.real + matrix.c * z.imag + matrix.e, matrix.b * z.real + matrix.d * z.imag + matrix.f
        if not (abs(x) < LARGEST and abs(y) < LARGEST):
            raise ValueError(f"a point is not within the limit of {LARGEST:g} from the origin")
        return complex(x, y)

    for outline in _subpaths(path):
        segments = [[placed(point) for point in segment] for segment in outline]
        # A side of no length is no stroke, but a subpath of no length is a dot.
        segments = [each for each in segments if len(set(map(_tidy, each))) > 1] or [segments[0][:2]]
        if ring := _circle(segments):
            yield ring
        else:
            for start, *controls, end in segments:
                bends = () if _straight(start, controls, end) else tuple(map(_tidy, controls))
                yield Stroke(_tidy(start), _tidy(end), 0.0, bends)


def _subpaths(path: svgelements.Path) -> Iterator[list[Segment]]:
    found: list[list[Segment]] = []
    for segment in path:
        if not isinstance(segment, svgelements.Move):
            found[-1] += _segments(segment)
        if isinstance(segment, svgelements.Move | svgelements.Close):
            found.append([])
    return filter(None, found)


def _segments(segment: Any) -> Iterator[Segment]:
    start, end = complex(segment.start), complex(segment.end)
    if isinstance(segment, svgelements.CubicBezier):
        yield start, complex(segment.control1), complex(segment.control2), end
    elif isinstance(segment, svgelements.QuadraticBezier):
        control = complex(segment.control)
        yield start, (start + 2 * control) / 3, (end + 2 * control) / 3, end
    elif isinstance(segment, svgelements.Arc) and segment.sweep:
        count = max(1, math.ceil(abs(segment.sweep) / (math.pi / 2) - 0.01))
        cosine = math.cos(segment.sweep / count / 2)
        points = [start, *(complex(*segment.point(i / count / 2)) for i in range(1, 2 * count)), end]
        # The usual cubic for up to a quarter turn, through the arc's middle. svgelements' own strays 7 times as far.
        for a, middle, b in zip(points[::2], points[1::2], points[2::2], strict=False):
            bulge, along = middle - (a + b) / 2, (b - a) / 2 * cosine / (1 + cosine)
            yield a, a + (bulge + along) * 4 / 3, b + (bulge - along) * 4 / 3, b
    else:
        yield start, end


def _straight(start: complex, controls: Sequence[complex], end: complex) -> bool:
    """Editors often save a line as a curve whose control points lie on it."""
    places = ((point - start) / (end - start) for point in controls)
    return not controls or (start != end and all(abs(z.imag) < 1e-5 and -1e-5 < z.real < 1 + 1e-5 for z in places))


def _circle(segments: Sequence[Segment]) -> Stroke | None:
    a, b, c = (segments[len(segments) * i // 3][0] for i in range(3))
    if len(segments) < 3 or not (area := ((b - a).conjugate() * (c - a)).imag):
        return None
    centre = a + (abs(b - a) ** 2 * (c - a) - abs(c - a) ** 2 * (b - a)) / (2j * area)
    radius = abs(a - centre)
    curves = [each for each in segments if len(each) == 4 or abs(each[1] - each[0]) > ROUND * radius]
    if not curves or any(len(each) == 2 for each in curves):
        return None
    points = [_along(each, i / 4) - centre for each in curves for i in range(5)]
    if any(abs(abs(point) - radius) > ROUND * radius for point in points):
        return None
    swept = sum(cmath.phase(q / p) for p, q in pairwise(points))
    whole = abs(abs(swept) - math.tau) < 2 * ROUND and round(radius, 9)
    return Stroke(_tidy(centre), _tidy(centre), round(radius, 9)) if whole else None


def _along(curve: Segment, t: float) -> complex:
    a, b, c, d = curve
    return (1 - t) ** 3 * a + 3 * (1 - t) * t * ((1 - t) * b + t * c) + t**3 * d


def _tidy(point: complex) -> complex:
    """Without the rounding errors of transforms."""
    return complex(round(point.real, 9) + 0.0, round(point.imag, 9) + 0.0)
