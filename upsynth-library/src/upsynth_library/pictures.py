"""Drawings as the SVG pictures of an HTML report, and the report's table of drawings beside their programs.

Points are complex numbers. Only numbers are written into a picture, never a user's text.
"""

from __future__ import annotations

from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate, cycle

from attrs import frozen

from upsynth import Cell, Picture, Section, Span
from upsynth_library.geometry.strokes import Drawing, Stroke
from upsynth_library.language.printing import line_text
from upsynth_library.language.statements import PRIMITIVES, Program, run
from upsynth_library.solution import Solution, group_label
from upsynth_library.writing.paths import HAIRLINE_PIXELS, coordinates, numerals, square_around

COLOURS = ("#1c2330", "#1f63b5", "#b8400c", "#14795a", "#8a3fb0", "#8a6500")
"""The colours of a report's text spans, so that a line of a program and its strokes can have the same one."""
FAINT = "#d8dde6"
MAX_ROWS, MAX_STROKES = 1000, 100_000
"""Limits on the drawings in a report, so that a browser can still open it."""

Layers = Sequence[tuple[Drawing, str]]
"""Strokes with their colour, bottom first."""


@frozen
class Painter:
    """Draws pictures whose y axis points "down" or "up"."""

    y_axis: str = "down"

    def svg(self, layers: Layers, side: int, attributes: str = "") -> str:
        """Returns an SVG square of `side` pixels, whose own coordinates are those of the strokes."""
        centre, span = square_around([stroke for strokes, _ in layers for stroke in strokes])
        flip = ""
        if self.y_axis == "up":
            centre, flip = centre.conjugate(), ' transform="scale(1 -1)"'
        groups = (f'<g stroke="{colour}"{flip}>{"".join(map(_element, strokes))}</g>' for strokes, colour in layers)
        box = f"{coordinates(centre - complex(span, span) / 2)} {span:.6g} {span:.6g}"
        width = HAIRLINE_PIXELS * span / side
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg"{attributes} width="{side}" height="{side}" viewBox="{box}" '
            f'fill="none" stroke-linecap="round" stroke-width="{width:.3g}">{"".join(groups)}</svg>\n'
        )

    def picture(self, layers: Layers, side: int = 130, caption: str = "") -> Picture:
        return Picture(self.svg(layers, side).encode(), "image/svg+xml", caption)

    def annotated(self, solution: Solution, program: Program) -> tuple[Cell, Cell]:
        """Returns what a program draws, and its text, with a colour for each line. A call links to its part."""
        lines = list(zip(program, cycle(range(1, len(COLOURS)))))  # Colour 0 is that of plain text.
        layers = [(run([line], solution.library.shapes), COLOURS[colour]) for line, colour in lines]
        spans = (
            Span(line_text(line, solution.paper) + "\n", colour, link="" if line.draw in PRIMITIVES else line.draw)
            for line, colour in lines
        )
        return self.picture(layers), tuple(spans)

    def reconstructions(self, solution: Solution) -> Section:
        """Returns a table with a row for each distinct drawing: as observed, as redrawn, and its program."""
        shown = drawing_anchors(solution)
        rows = [
            (
                (Span(group_label(names), anchor=shown[names[0]]),),
                self.picture([(solution.drawings[names[0]], COLOURS[0])]),
                *self.annotated(solution, solution.programs[names[0]]),
            )
            for names in solution.name_groups[: len(shown)]
        ]
        note = solution.sizes_text().replace("\n", "; ") + "."
        if len(shown) < len(solution.name_groups):
            note += f" These are the first {len(shown):,} of {len(solution.name_groups):,}."
        return Section("Drawings", rows, ("Name", "Observed", "Redrawn", "Program"), note)


def drawing_anchors(solution: Solution) -> dict[str, str]:
    """Returns the anchor of each distinct drawing that has a row in the report, by its first name."""
    names = [group[0] for group in solution.name_groups[:MAX_ROWS]]
    count = bisect(list(accumulate(len(solution.drawings[name]) for name in names)), MAX_STROKES)
    return {name: f"drawing-{i}" for i, name in enumerate(names[:count])}


def _element(stroke: Stroke) -> str:
    start, end, radius, controls = stroke
    if radius:
        return f'<circle cx="{numerals(start.real)}" cy="{numerals(start.imag)}" r="{numerals(radius)}"/>'
    return f'<path d="M{coordinates(start)}{"C" if controls else "L"}{coordinates(*controls, end)}"/>'
