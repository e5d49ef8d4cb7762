"""SVG's shapes as strokes. Each becomes a path, so a rectangle or a circle is the same however it was saved."""

from __future__ import annotations

import cmath
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from svg import path as svg_path

from upsynth_library.geometry.strokes import Stroke
from upsynth_library.reading.limits import MAX_COORDINATE, MAX_STROKES
from upsynth_library.reading.svg import values

TAGS = ("path", "line", "polyline", "polygon", "rect", "circle", "ellipse")
CIRCLE_TOLERANCE = 1e-3
"""Closed curves are a circle if they stay this near it, as a share of its radius. Four Béziers come within 3e-4."""
_SENTINEL = 1e300
_HALVINGS = 16
"""A segment that is still at a window's edge when it has been halved this often is taken to meet it."""

Segment = Sequence[complex]
"""Two points, or a cubic curve's four."""
Box = tuple[complex, complex]
"""The least and the greatest corner."""


class Subpath(NamedTuple):
    """Segments that the pen draws without lifting."""

    segments: list[Segment]
    closed: bool

    def placed(self, matrix: values.Matrix) -> Subpath:
        segments: list[Segment] = [[matrix(point) for point in segment] for segment in self.segments]
        if not all(
            abs(z.real) < MAX_COORDINATE and abs(z.imag) < MAX_COORDINATE for segment in segments for z in segment
        ):
            raise ValueError(f"a point is not within the limit of {MAX_COORDINATE:g} from the origin")
        return Subpath(segments, self.closed)


def subpaths_of(tag: str, style: Mapping[str, str], size: Callable[[str], float]) -> list[Subpath]:
    """Returns an element's subpaths. `size` returns a property as a length, or 0 if it is absent or auto."""
    if tag == "path":
        return _path("d", re.sub(r"^none$|^path\(\s*[\"']|[\"']\s*\)$|\\[aA] ?", " ", style.get("d", "")))
    if tag == "line":
        return [Subpath([(complex(size("x1"), size("y1")), complex(size("x2"), size("y2")))], False)]
    if tag in ("polyline", "polygon"):
        return _path("points", f"M{style['points']}{'Z' * (tag == 'polygon')}") if "points" in style else []
    radii = [size(name) for name in (("r",) if tag == "circle" else ("rx", "ry")) if style.get(name, "auto") != "auto"]
    rx, ry = (radii[0], radii[-1]) if radii else (0.0, 0.0)
    if tag == "rect":
        return _rounded_box(complex(size("x"), size("y")), size("width"), size("height"), rx, ry)
    return _rounded_box(complex(size("cx") - rx, size("cy") - ry), 2 * rx, 2 * ry, rx, ry)


def _rounded_box(corner: complex, width: float, height: float, rx: float, ry: float) -> list[Subpath]:
    if min(width, height, rx, ry) < 0:
        raise ValueError("a size is negative")
    x, y = (min(rx, width / 2), 1j * min(ry, height / 2)) if rx and ry else (0, 0j)
    turns = (width, -x, y), (complex(width, height), -y, -x), (1j * height, x, -y), (0, y, x)
    segments: list[Segment] = []
    for place, before, after in turns:
        a, b = corner + place + before, corner + place + after
        segments += [(segments[-1][-1] if segments else corner + x, a)]
        segments += [_arc_as_cubic(a, corner + place + (before + after) * (1 - math.sqrt(0.5)), b, math.pi / 2)] * bool(
            x
        )
    return [Subpath(segments, True)] if width and height else []


def _path(name: str, text: str) -> list[Subpath]:
    # No stroke needs more characters or numbers than these, and parsing is slow.
    if len(text) > 500 * MAX_STROKES or len(re.findall(r"[0-9]+\.?[0-9]*|[zZ]", text)) > 10 * MAX_STROKES:
        raise ValueError(f"{name} is too long for the limit of {MAX_STROKES:,} strokes")
    found: list[Subpath] = []
    try:
        # At some faults the parser stops without a word, and so never reaches a last move of ours.
        pieces = svg_path.parse_path(re.sub(r"(?<=[a-zA-Z])[\s,]+", " ", text) + f"M{_SENTINEL} 0")
        if pieces[-1].end != _SENTINEL:
            raise ValueError("the parser stopped early")
        for piece in pieces:
            if not isinstance(piece, svg_path.Move):
                found[-1].segments.extend(_segments(piece))
                found[-1] = Subpath(found[-1].segments, isinstance(piece, svg_path.Close))
            if isinstance(piece, svg_path.Move | svg_path.Close):
                found.append(Subpath([], False))
    except (ArithmeticError, AssertionError, IndexError, ValueError) as error:
        raise ValueError(f"{name} is malformed: it has a bad number, or too few, in {text!r:.60}") from error
    return [subpath for subpath in found if subpath.segments]


def _segments(piece: Any) -> Iterator[Segment]:
    start, end = piece.start, piece.end
    if isinstance(piece, svg_path.CubicBezier):
        yield start, piece.control1, piece.control2, end
    elif isinstance(piece, svg_path.QuadraticBezier):
        yield start, (start + 2 * piece.control) / 3, (end + 2 * piece.control) / 3, end
    elif isinstance(piece, svg_path.Arc) and start != end and piece.radius.real and piece.radius.imag:
        count = max(1, math.ceil(abs(piece.delta) / 90 - 0.01))
        points = [start, *(piece.point(i / count / 2) for i in range(1, 2 * count)), end]
        for a, middle, b in zip(points[::2], points[1::2], points[2::2], strict=False):
            yield _arc_as_cubic(a, middle, b, math.radians(piece.delta / count))
    else:
        yield start, end


def _arc_as_cubic(a: complex, middle: complex, b: complex, sweep: float) -> Segment:
    """Returns the usual cubic for up to a quarter of an ellipse, through the arc's middle."""
    cosine = math.cos(sweep / 2)
    bulge, along = middle - (a + b) / 2, (b - a) / 2 * cosine / (1 + cosine)
    return a, a + (bulge + along) * 4 / 3, b + (bulge - along) * 4 / 3, b


def closed(segments: list[Segment]) -> Subpath:
    return Subpath([*segments, (segments[-1][-1], segments[0][0])], True)


def is_dot(segments: Sequence[Segment], within: float = 0.0) -> bool:
    """Returns whether every point is `within` this distance of the first."""
    return all(abs(_rounded(point) - _rounded(segments[0][0])) <= within for segment in segments for point in segment)


def has_area(segments: Sequence[Segment]) -> bool:
    ways = [point - segments[0][0] for segment in segments for point in segment]
    longest = max(ways, key=abs)
    return bool(longest) and any(abs((way / longest).imag) > 1e-9 for way in ways)


def box_of(points: Sequence[complex]) -> Box:
    xs, ys = [point.real for point in points], [point.imag for point in points]
    return complex(min(xs), min(ys)), complex(max(xs), max(ys))


def extremes(segment: Segment) -> list[complex]:
    """Returns points of the segment that have the same bounding box as the whole of it."""
    if len(segment) == 2:
        return list(segment)
    a, b, c, d = segment
    slope = np.array([d - a + 3 * (b - c), 2 * (a - 2 * b + c), b - a])
    level = [float(t.real) for axis in (slope.real, slope.imag) for t in np.roots(axis) if 0 < t.real < 1]
    return [a, d, *(_point_at(segment, t) for t in level)]


def meets(segment: Segment, window: Box, margin: float, halvings: int = _HALVINGS) -> bool:
    """Returns whether any of the segment is within `margin` of the window."""
    (low, high), (least, most) = box_of(segment), window
    gaps = low - most, least - high, least - most + margin * (1 + 1j)
    if max(max(gap.real, gap.imag) for gap in gaps) > margin + 1e-9:
        return False
    if not halvings or (least.real <= segment[0].real <= most.real and least.imag <= segment[0].imag <= most.imag):
        return True
    rows = [segment]  # De Casteljau's triangle, whose sides are the two halves.
    while len(rows[-1]) > 1:
        rows.append([(a + b) / 2 for a, b in pairwise(rows[-1])])
    return any(meets([row[side] for row in rows], window, margin, halvings - 1) for side in (0, -1))


def strokes_of(subpath: Subpath) -> Iterator[Stroke]:
    # A side of no length is no stroke, but a subpath of no length is a dot.
    segments = [segment for segment in subpath.segments if not is_dot([segment])] or [subpath.segments[0][:2]]
    if ring := _circle(segments):
        yield ring
    else:
        for start, *controls, end in segments:
            bends = () if _is_straight(start, controls, end) else tuple(map(_rounded, controls))
            yield Stroke(_rounded(start), _rounded(end), 0.0, bends)


def _is_straight(start: complex, controls: Sequence[complex], end: complex) -> bool:
    """Editors often save a line as a curve whose control points lie on it."""
    places = ((point - start) / (end - start) for point in controls)
    return not controls or (start != end and all(abs(z.imag) < 1e-5 and -1e-5 < z.real < 1 + 1e-5 for z in places))


def _circle(segments: Sequence[Segment]) -> Stroke | None:
    """Returns the circle that the segments trace, if they trace one."""
    a, b, c = (segments[len(segments) * i // 3][0] for i in range(3))
    if len(segments) < 3 or not (area := ((b - a).conjugate() * (c - a)).imag):
        return None
    centre = a + (abs(b - a) ** 2 * (c - a) - abs(c - a) ** 2 * (b - a)) / (2j * area)
    radius = abs(a - centre)
    curves = [
        segment for segment in segments if len(segment) == 4 or abs(segment[1] - segment[0]) > CIRCLE_TOLERANCE * radius
    ]
    if not curves or any(len(curve) == 2 for curve in curves):
        return None
    points = [_point_at(curve, i / 4) - centre for curve in curves for i in range(5)]
    if any(abs(abs(point) - radius) > CIRCLE_TOLERANCE * radius for point in points):
        return None
    swept = sum(cmath.phase(q / p) for p, q in pairwise(points))
    whole = abs(abs(swept) - math.tau) < 2 * CIRCLE_TOLERANCE and round(radius, 9)
    return Stroke(_rounded(centre), _rounded(centre), round(radius, 9)) if whole else None


def _point_at(curve: Segment, t: float) -> complex:
    a, b, c, d = curve
    return (1 - t) ** 3 * a + 3 * (1 - t) * t * ((1 - t) * b + t * c) + t**3 * d


def _rounded(point: complex) -> complex:
    """Removes the rounding errors of transforms."""
    return complex(round(point.real, 9) + 0.0, round(point.imag, 9) + 0.0)
