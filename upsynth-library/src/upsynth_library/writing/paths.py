"""Writes strokes, which are lines, circles and cubic curves, as SVG paths.

A drawing keeps neither the order nor the direction of its strokes. A `Trace` supplies the order: it is one path, with
its pen and the indices of its strokes. Points are complex numbers.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from xml.etree.ElementTree import Element

from upsynth_library.context import Pen, Trace
from upsynth_library.geometry.polylines import join_strokes
from upsynth_library.geometry.strokes import Stroke, bounds

HAIRLINE_PIXELS = 1.3
"""The width of a stroke that has no width of its own."""
_PADDING = 1.1
"""A picture is this many times as large as what it shows."""


def square_around(strokes: Sequence[Stroke], margin: float = 0.0) -> tuple[complex, float]:
    """Returns the centre and the side of a square that shows the strokes, with a further `margin` on each side."""
    low, high = bounds(strokes)
    side = _PADDING * max((high - low).real, (high - low).imag) + 2 * margin
    return (low + high) / 2, side or 1.0


def numerals(*values: float) -> str:
    return " ".join(f"{value + 0.0:.13g}" for value in values)


def coordinates(*points: complex) -> str:
    return numerals(*(part for point in points for part in (point.real, point.imag)))


def traces_of(strokes: Sequence[Stroke], tolerance: float, pen: Pen) -> list[Trace]:
    """Joins the strokes end to end into long traces. Circles and dots stand alone."""
    paths = join_strokes(strokes, tolerance, look_ahead=tolerance)
    return [Trace(pen, tuple(end // 2 for end in ends), is_closed) for ends, is_closed in paths]


def runs_in(trace: Trace, mask: int) -> Iterator[Trace]:
    """Yields the stretches of a trace whose strokes are in a bit mask. A trace that is all in it is yielded itself."""
    places = trace.places
    gap = next((k for k, i in enumerate(places) if not mask >> i & 1), None)
    if gap is None:
        yield trace
        return
    if trace.closed:  # Start at a gap, so that a stretch may pass the trace's first point.
        places = places[gap:] + places[:gap]
    for inside, run in groupby(places, lambda i: mask >> i & 1):
        if inside:
            yield Trace(trace.pen, tuple(run), False)


def path_of(trace: Trace, strokes: Sequence[Stroke]) -> Element:
    """Returns a trace through the drawing's `strokes` as a <path>, or as a <circle> if it is one."""
    first, *rest = (strokes[i] for i in trace.places)
    if first.radius:
        return Element("circle", cx=numerals(first.start.real), cy=numerals(first.start.imag), r=numerals(first.radius))
    # A drawing keeps no directions, and where a path doubles back only one of the first stroke's will do.
    _, run = min(_directed(first, rest), _directed(first.reversed, rest), key=itemgetter(0))
    if trace.closed and (run[-1].controls or not rest):
        run[-1] = run[-1]._replace(end=run[0].start)
    elif trace.closed:
        run.pop()  # Z draws the last line.
    steps = "".join(("C" if stroke.controls else "L") + coordinates(*stroke.controls, stroke.end) for stroke in run)
    return Element("path", d=f"M{coordinates(run[0].start)}{steps}{'Z' if trace.closed else ''}")


def _directed(first: Stroke, rest: Sequence[Stroke]) -> tuple[float, list[Stroke]]:
    """Returns the sum of the gaps, and the strokes directed so that each starts from the last one's end."""
    gaps, run = 0.0, [first]
    for stroke in rest:
        tip = run[-1].end
        run.append(stroke if abs(stroke.start - tip) <= abs(stroke.end - tip) else stroke.reversed)
        gaps += abs(run[-1].start - tip)
    return gaps, run
