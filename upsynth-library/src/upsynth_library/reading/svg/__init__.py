"""An SVG file as one drawing: the outline of every shape that a browser shows, in the units of its viewBox.

usvg would do most of this, but it ignores CSS transforms and @media, and its Python bindings only render.
"""

from __future__ import annotations

from collections import Counter
from pathlib import Path

from upsynth import InputError
from upsynth_library.pages import Page, Pen, Trace
from upsynth_library.reading.limits import MOST_STROKES
from upsynth_library.reading.svg import markup, shapes
from upsynth_library.reading.svg.walk import Shape, Walk
from upsynth_library.strokes import Drawing, Stroke, drawing_of, filed


def read_svg(content: bytes | str, path: Path, notes: list[str]) -> tuple[Drawing, Page]:
    remarks: Counter[str] = Counter()
    walk = Walk(markup.parse(content, path), path, remarks)
    traced: list[tuple[Pen, list[Stroke], bool]] = []
    count = 0
    for shape in walk.shapes():
        if not (pen := _pen(shape)):
            remarks["passed over shapes that are hidden or have no paint"] += 1
        elif not any(shapes.meets(each, shape.window, pen.width / 2) for each in shape.outline.segments):
            remarks["passed over shapes that are off the page or clipped away"] += 1
        elif not traced and _is_backdrop(shape, walk.page):
            remarks["passed over white backgrounds"] += 1
        else:
            outline = shape.outline if pen.width else shapes.closed(shape.outline.segments)
            traced.append(
                (pen, [each for stroke in shapes.strokes_of(outline) for each in filed(stroke)], outline.closed)
            )
            if (count := count + len(traced[-1][1])) > MOST_STROKES:
                raise InputError(f"the drawing has more than the limit of {MOST_STROKES:,} strokes", path, shape.line)
    notes += [f"{path}: {remark} ({n:,})" for remark, n in remarks.items()]
    if not traced:
        notes.append(f"{path}: draws nothing")
    drawing = drawing_of(stroke for _, strokes, _ in traced for stroke in strokes)
    places = {stroke: i for i, stroke in enumerate(drawing)}
    traces = (Trace(pen, tuple(places[each] for each in strokes), closed) for pen, strokes, closed in traced)
    return drawing, walk.page._replace(traces=tuple(traces))


def _is_backdrop(shape: Shape, page: Page) -> bool:
    """Plotting and drawing programs paint the whole page first."""
    if shape.pen or shape.fill != "#ffffff" or not page.box:
        return False
    x, y, width, height = page.box
    points = [point for each in shape.outline.segments for point in each]
    inside = (0.01 < (z.real - x) / width < 0.99 or 0.01 < (z.imag - y) / height < 0.99 for z in points)
    return not any(inside)


def _pen(shape: Shape) -> Pen | None:
    """What shows the shape's outline, if anything does. A dot needs a cap, and a fill needs an area."""
    if shape.pen and (shape.pen.cap != "butt" or not shapes.is_dot(shape.outline.segments)):
        return shape.pen
    return Pen(shape.fill) if shape.fill and shapes.has_area(shape.outline.segments) else None
