"""Converts SVG's shapes to strokes: lines, circles and cubic Bézier curves.

Every shape first becomes subpaths of straight and cubic segments, which any affine transform maps exactly. Circles and
straight lines are then recognised in the result, so a shape gives the same strokes however it was saved. Points are
complex numbers.
"""

from __future__ import annotations

import cmath
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from svg import path as svg_path

from upsynth_library.geometry.strokes import Box, Stroke, bezier_point, box_of
from upsynth_library.reading.limits import MAX_COORDINATE, MAX_STROKES
from upsynth_library.reading.svg import values

TAGS = ("path", "line", "polyline", "polygon", "rect", "circle", "ellipse")
CIRCLE_TOLERANCE = 1e-3
"""Closed curves are a circle if they stay this near it, as a share of its radius. Four Béziers come within 3e-4."""
_STRAIGHTNESS = 1e-5
"""A curve is a line if its control points are this near its chord, as a share of the chord's length."""
_DECIMALS = 9
"""Coordinates are rounded to this many decimals, which removes the rounding errors of transforms."""
_SENTINEL = 1e300
"""A coordinate that no file may have."""
_CSS_AROUND_PATH = re.compile(r"^none$|^path\(\s*[\"']|[\"']\s*\)$|\\[aA] ?")
"""What the CSS property `d` has besides path data: `none`, a `path("...")` around it, and escaped line breaks."""
_HALVINGS = 16
"""A segment that is still at a window's edge when it has been halved this often is taken to meet it."""

Segment = Sequence[complex]
"""Two points, or a cubic curve's four."""


class Subpath(NamedTuple):
    """Segments that the pen draws without lifting."""

    segments: list[Segment]
    closed: bool

    def placed(self, matrix: values.Matrix) -> Subpath:
        """Returns the subpath transformed by the matrix."""
        segments: list[Segment] = [[matrix(point) for point in segment] for segment in self.segments]
        points = (point for segment in segments for point in segment)
        if not all(abs(point.real) < MAX_COORDINATE and abs(point.imag) < MAX_COORDINATE for point in points):
            raise ValueError(f"a point is not within the limit of {MAX_COORDINATE:g} from the origin")
        return Subpath(segments, self.closed)


def subpaths_of(tag: str, style: Mapping[str, str], size: Callable[[str], float]) -> list[Subpath]:
    """Returns an element's subpaths. `size` returns a property as a length, or 0 if it is absent or auto."""
    if tag == "path":
        return _path("d", _CSS_AROUND_PATH.sub(" ", style.get("d", "")))
    if tag == "line":
        return [Subpath([(complex(size("x1"), size("y1")), complex(size("x2"), size("y2")))], False)]
    if tag in ("polyline", "polygon"):
        ending = "Z" if tag == "polygon" else ""
        return _path("points", f"M{style['points']}{ending}") if "points" in style else []
    # If only one of rx and ry is given, it serves for both.
    radii = [size(name) for name in (("r",) if tag == "circle" else ("rx", "ry")) if style.get(name, "auto") != "auto"]
    rx, ry = (radii[0], radii[-1]) if radii else (0.0, 0.0)
    if tag == "rect":
        return _rounded_box(complex(size("x"), size("y")), size("width"), size("height"), rx, ry)
    return _rounded_box(complex(size("cx") - rx, size("cy") - ry), 2 * rx, 2 * ry, rx, ry)


def _rounded_box(origin: complex, width: float, height: float, rx: float, ry: float) -> list[Subpath]:
    """Returns a rectangle whose corners are quarters of an ellipse with the radii `rx` and `ry`."""
    if min(width, height, rx, ry) < 0:
        raise ValueError("a size is negative")
    if not (width and height):
        return []
    x, y = (min(rx, width / 2), 1j * min(ry, height / 2)) if rx and ry else (0, 0j)
    # Each corner, clockwise from the top right, with the offsets from it to the start and the end of its arc.
    corners = (width, -x, y), (complex(width, height), -y, -x), (1j * height, x, -y), (0, y, x)
    segments: list[Segment] = []
    position = origin + x
    for offset, to_start, to_end in corners:
        corner = origin + offset
        segments.append((position, corner + to_start))
        position = corner + to_end
        if x:
            middle = corner + (to_start + to_end) * (1 - math.sqrt(0.5))
            segments.append(_arc_as_cubic(corner + to_start, middle, position, math.pi / 2))
    return [Subpath(segments, True)]


def _path(name: str, text: str) -> list[Subpath]:
    """Parses path data. `name` is the attribute that holds it, for the ValueError that is raised if it is malformed."""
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
    """Yields one of svg.path's pieces as segments. An arc is cut into pieces of up to a right angle."""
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
    """Returns the segments with a line back to their start, as a fill outlines them."""
    return Subpath([*segments, (segments[-1][-1], segments[0][0])], True)


def is_dot(segments: Sequence[Segment], within: float = 0.0) -> bool:
    """Returns whether every point is `within` this distance of the first."""
    return all(abs(_rounded(point) - _rounded(segments[0][0])) <= within for segment in segments for point in segment)


def has_area(segments: Sequence[Segment]) -> bool:
    """Returns whether the segments' points are not all on one line."""
    offsets = [point - segments[0][0] for segment in segments for point in segment]
    longest = max(offsets, key=abs)
    return bool(longest) and any(abs((offset / longest).imag) > 1e-9 for offset in offsets)


def extremes(segment: Segment) -> list[complex]:
    """Returns points of the segment that have the same bounding box as the whole of it."""
    if len(segment) == 2:
        return list(segment)
    a, b, c, d = segment
    derivative = np.array([d - a + 3 * (b - c), 2 * (a - 2 * b + c), b - a])
    roots = [float(root.real) for axis in (derivative.real, derivative.imag) for root in np.roots(axis)]
    return [a, d, *(bezier_point(segment, t) for t in roots if 0 < t < 1)]


def meets(segment: Segment, window: Box, margin: float, halvings: int = _HALVINGS) -> bool:
    """Returns whether any of the segment is within `margin` of the window, by recursive subdivision."""
    (low, high), (least, most) = box_of(segment), window
    # The last gap is over the margin only if the window is empty, with its corners the wrong way round.
    gaps = low - most, least - high, least - most + margin * (1 + 1j)
    if max(max(gap.real, gap.imag) for gap in gaps) > margin + 1e-9:
        return False
    starts_inside = least.real <= segment[0].real <= most.real and least.imag <= segment[0].imag <= most.imag
    if starts_inside or not halvings:
        return True
    rows = [segment]  # De Casteljau's triangle, whose sides are the two halves.
    while len(rows[-1]) > 1:
        rows.append([(a + b) / 2 for a, b in pairwise(rows[-1])])
    return any(meets([row[side] for row in rows], window, margin, halvings - 1) for side in (0, -1))


def strokes_of(subpath: Subpath) -> Iterator[Stroke]:
    """Yields one circle if the subpath traces one, and otherwise a line or a curve for each segment."""
    # A side of no length is no stroke, but a subpath of no length is a dot.
    segments = [segment for segment in subpath.segments if not is_dot([segment])] or [subpath.segments[0][:2]]
    if ring := _circle(segments):
        yield ring
    else:
        for start, *controls, end in segments:
            bends = () if _is_straight(start, controls, end) else tuple(map(_rounded, controls))
            yield Stroke(_rounded(start), _rounded(end), 0.0, bends)


def _is_straight(start: complex, controls: Sequence[complex], end: complex) -> bool:
    """Returns whether a segment is a line. Editors often save one as a curve whose control points lie on it."""
    if not controls or start == end:
        return not controls
    along_chord = ((point - start) / (end - start) for point in controls)
    return all(abs(z.imag) < _STRAIGHTNESS and -_STRAIGHTNESS < z.real < 1 + _STRAIGHTNESS for z in along_chord)


def _circle(segments: Sequence[Segment]) -> Stroke | None:
    """Returns the circle that the segments trace, if they stay on the one through three of them and go once round."""
    a, b, c = (segments[len(segments) * i // 3][0] for i in range(3))
    if len(segments) < 3 or not (cross_product := ((b - a).conjugate() * (c - a)).imag):
        return None
    centre = a + (abs(b - a) ** 2 * (c - a) - abs(c - a) ** 2 * (b - a)) / (2j * cross_product)
    radius = abs(a - centre)
    limit = CIRCLE_TOLERANCE * radius
    curves = [segment for segment in segments if len(segment) == 4]
    has_side = any(len(segment) == 2 and abs(segment[1] - segment[0]) > limit for segment in segments)
    if has_side or not curves or not round(radius, _DECIMALS):
        return None
    points = [bezier_point(curve, t) - centre for curve in curves for t in (0, 0.25, 0.5, 0.75, 1)]
    if any(abs(abs(point) - radius) > limit for point in points):
        return None
    swept_angle = sum(cmath.phase(after / before) for before, after in pairwise(points))
    if abs(abs(swept_angle) - math.tau) >= 2 * CIRCLE_TOLERANCE:
        return None
    return Stroke(_rounded(centre), _rounded(centre), round(radius, _DECIMALS))


def _rounded(point: complex) -> complex:
    return complex(round(point.real, _DECIMALS) + 0.0, round(point.imag, _DECIMALS) + 0.0)
