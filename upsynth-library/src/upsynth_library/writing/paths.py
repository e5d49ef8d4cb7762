"""Strokes as SVG paths, joined where they meet."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from xml.etree.ElementTree import Element

from upsynth_library.context import Pen, Trace
from upsynth_library.geometry.polylines import join_strokes
from upsynth_library.geometry.strokes import Stroke


def numerals(*values: float) -> str:
    return " ".join(f"{value + 0.0:.13g}" for value in values)


def coordinates(*points: complex) -> str:
    return numerals(*(part for point in points for part in (point.real, point.imag)))


def traces_of(strokes: Sequence[Stroke], tolerance: float, pen: Pen) -> list[Trace]:
    """Joins the strokes end to end into long traces. Circles and dots stand alone."""
    paths = join_strokes(strokes, tolerance, look_ahead=tolerance)
    return [Trace(pen, tuple(end // 2 for end in ends), is_closed) for ends, is_closed in paths]


def runs_in(trace: Trace, mask: int) -> Iterator[Trace]:
    """Yields the runs of a trace whose strokes are in the mask."""
    places = trace.places
    gap = next((k for k, i in enumerate(places) if not mask >> i & 1), None)
    if gap is None:
        yield trace
        return
    for inside, run in groupby(places[gap:] + places[:gap] if trace.closed else places, lambda i: mask >> i & 1):
        if inside:
            yield Trace(trace.pen, tuple(run), False)


def path_of(trace: Trace, strokes: Sequence[Stroke]) -> Element:
    first, *rest = (strokes[i] for i in trace.places)
    if first.radius:
        return Element("circle", cx=numerals(first.start.real), cy=numerals(first.start.imag), r=numerals(first.radius))
    # A drawing keeps no directions, and where a path doubles back only one of the first stroke's will do.
    run = min((_directed(start, rest) for start in (first, first.reversed)), key=lambda found: found[0])[1]
    if trace.closed:
        run[-1:] = [run[-1]._replace(end=run[0].start)] if run[-1].controls or not rest else []
    steps = "".join(("C" if stroke.controls else "L") + coordinates(*stroke.controls, stroke.end) for stroke in run)
    return Element("path", d=f"M{coordinates(run[0].start)}{steps}{'Z' * trace.closed}")


def _directed(first: Stroke, rest: Sequence[Stroke]) -> tuple[float, list[Stroke]]:
    """Returns the sum of the gaps, and the strokes directed so that each starts from the last one's end."""
    gaps, run = 0.0, [first]
    for stroke in rest:
        tip = run[-1].end
        run.append(stroke if abs(stroke.start - tip) <= abs(stroke.end - tip) else stroke.reversed)
        gaps += abs(run[-1].start - tip)
    return gaps, run
