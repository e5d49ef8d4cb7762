"""Drawings as the pictures of a report. Only numbers are written, never a user's text."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate

from attrs import frozen

from upsynth import Cell, Picture, Section, Span
from upsynth_library.printing import line_text
from upsynth_library.solution import Solution, label
from upsynth_library.statements import PRIMITIVES, Program, run
from upsynth_library.strokes import Drawing, Stroke, bounds
from upsynth_library.writing.paths import numbers, pairs

COLOURS = ("#1c2330", "#1f63b5", "#b8400c", "#14795a", "#8a3fb0", "#8a6500")
"""Those of a report's spans, so that a line of text and its strokes look alike."""
FAINT = "#d8dde6"
MOST_ROWS, MOST_STROKES = 1000, 100_000
"""Of the drawings in a report, which a browser must still be able to open."""

Layers = Sequence[tuple[Drawing, str]]
"""Strokes with their colour, bottom first."""


@frozen
class Painter:
    y_axis: str = "down"

    def svg(self, layers: Layers, side: int, place: str = "") -> str:
        """A square of `side` pixels, whose own coordinates are those of the strokes. `place` is more attributes."""
        low, high = bounds([stroke for strokes, _ in layers for stroke in strokes])
        span = 1.1 * max((high - low).real, (high - low).imag) or 1.0
        centre, flip = (low + high) / 2, ""
        if self.y_axis == "up":
            centre, flip = centre.conjugate(), ' transform="scale(1 -1)"'
        groups = (f'<g stroke="{colour}"{flip}>{"".join(map(_element, each))}</g>' for each, colour in layers)
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg"{place} width="{side}" height="{side}" '
            f'viewBox="{pairs(centre - span * (0.5 + 0.5j))} {span:.6g} {span:.6g}" fill="none" stroke-linecap="round" '
            f'stroke-width="{1.3 * span / side:.3g}">{"".join(groups)}</svg>\n'
        )

    def picture(self, layers: Layers, side: int = 130, caption: str = "") -> Picture:
        return Picture(self.svg(layers, side).encode(), "image/svg+xml", caption)

    def annotated(self, solution: Solution, program: Program) -> tuple[Cell, Cell]:
        """What a program draws, and its text, with a colour for each line. A call links to its part."""
        colours = [1 + i % (len(COLOURS) - 1) for i in range(len(program))]
        lines = list(zip(program, colours, strict=True))
        layers = [(run([line], solution.library.shapes), COLOURS[colour]) for line, colour in lines]
        spans = (
            Span(line_text(line, solution.paper) + "\n", colour, link="" if line.draw in PRIMITIVES else line.draw)
            for line, colour in lines
        )
        return self.picture(layers), tuple(spans)

    def reconstructions(self, solution: Solution) -> Section:
        shown = shown_drawings(solution)
        rows = [
            (
                (Span(label(names), anchor=shown[names[0]]),),
                self.picture([(solution.drawings[names[0]], COLOURS[0])]),
                *self.annotated(solution, solution.programs[names[0]]),
            )
            for names in solution.alike[: len(shown)]
        ]
        cut = f" These are the first {len(shown):,} of {len(solution.alike):,}." * (len(solution.alike) > len(shown))
        note = f"{solution.sizes_text().replace(chr(10), '; ')}.{cut}"
        return Section("Drawings", rows, ("Name", "Observed", "Redrawn", "Program"), note)


def shown_drawings(solution: Solution) -> dict[str, str]:
    """The anchor of each distinct drawing that has a row, by its first name."""
    names = [each[0] for each in solution.alike[:MOST_ROWS]]
    count = bisect(list(accumulate(len(solution.drawings[name]) for name in names)), MOST_STROKES)
    return {name: f"drawing-{i}" for i, name in enumerate(names[:count])}


def _element(stroke: Stroke) -> str:
    start, end, radius, controls = stroke
    if radius:
        return f'<circle cx="{numbers(start.real)}" cy="{numbers(start.imag)}" r="{numbers(radius)}"/>'
    return f'<path d="M{pairs(start)}{"C" if controls else "L"}{pairs(*controls, end)}"/>'
