"""Reads an SVG file as one drawing: the outline of every shape that a browser shows, in the units of its viewBox.

A drawing is an unordered set of lines, circles and cubic curves. To let it be written back, a `Page` also records the
file's size and its *traces*: which strokes formed each path, and with what pen.

usvg would do most of this, but it ignores CSS transforms and @media, and its Python bindings only render.
"""

from __future__ import annotations

from collections import Counter
from pathlib import Path

from upsynth import InputError
from upsynth_library.context import Page, Pen, Trace
from upsynth_library.geometry.strokes import Drawing, Stroke, canonical, drawing_of
from upsynth_library.reading.limits import MAX_STROKES
from upsynth_library.reading.svg import markup, shapes
from upsynth_library.reading.svg.walk import DocumentWalker, PaintedPath

DOT_LENGTH = 1 / 50
"""A path no longer than this share of its pen's width is a dot: all that shows of it is its caps."""
_EDGE_SHARE = 0.01
"""A point is at the page's edge if it is within this share of the page's width or height from it."""


def read_svg(content: bytes | str, path: Path, notes: list[str]) -> tuple[Drawing, Page]:
    """Returns the file's drawing and its page, and adds to `notes` whatever was left out."""
    note_counts: Counter[str] = Counter()
    walk = DocumentWalker(markup.parse(content, path), path, note_counts)
    traced: list[tuple[Pen, list[Stroke], bool]] = []
    count = 0
    for shape in walk.shapes():
        if not (pen := _pen(shape)):
            note_counts["passed over shapes that are hidden or have no paint"] += 1
        elif not any(shapes.meets(segment, shape.window, pen.width / 2) for segment in shape.subpath.segments):
            note_counts["passed over shapes that are off the page or clipped away"] += 1
        elif not traced and _is_backdrop(shape, walk.page):
            note_counts["passed over white backgrounds"] += 1
        else:
            subpath = shape.subpath if pen.width else shapes.closed(shape.subpath.segments)
            strokes = [form for stroke in shapes.strokes_of(subpath) for form in canonical(stroke)]
            traced.append((pen, strokes, subpath.closed))
            count += len(strokes)
            if count > MAX_STROKES:
                raise InputError(f"the drawing has more than the limit of {MAX_STROKES:,} strokes", path, shape.line)
    notes += [f"{path}: {remark} ({n:,})" for remark, n in note_counts.items()]
    if not traced:
        notes.append(f"{path}: draws nothing")
    drawing = drawing_of(stroke for _, strokes, _ in traced for stroke in strokes)
    places = {stroke: i for i, stroke in enumerate(drawing)}
    traces = (Trace(pen, tuple(places[stroke] for stroke in strokes), closed) for pen, strokes, closed in traced)
    return drawing, walk.page._replace(traces=tuple(traces))


def _is_backdrop(shape: PaintedPath, page: Page) -> bool:
    """Returns whether the shape is a white fill whose points are all at the page's corners, as editors paint first."""
    if shape.pen or shape.fill != "#ffffff" or not page.box:
        return False
    x, y, width, height = page.box
    points = [point for segment in shape.subpath.segments for point in segment]
    shares = [share for point in points for share in ((point.real - x) / width, (point.imag - y) / height)]
    return not any(_EDGE_SHARE < share < 1 - _EDGE_SHARE for share in shares)


def _pen(shape: PaintedPath) -> Pen | None:
    """Returns the pen that shows the shape's outline, if any. A dot needs a cap, and a fill needs an area."""
    segments = shape.subpath.segments
    if shape.pen and (shape.pen.cap != "butt" or not shapes.is_dot(segments, DOT_LENGTH * shape.pen.width)):
        return shape.pen
    return Pen(shape.fill) if shape.fill and shapes.has_area(segments) else None
