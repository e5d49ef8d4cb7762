"""Measures how well sampled drawings hold together, by comparing them with the data."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache, reduce
from itertools import combinations
from operator import and_

from upsynth_library.geometry.bitsets import mask_of, members
from upsynth_library.geometry.canvas import Canvas, hash_point, index_strokes
from upsynth_library.geometry.raster import cell_size, cells_of, dilated_cells_of
from upsynth_library.geometry.strokes import Stroke
from upsynth_library.language.statements import Program, Statement
from upsynth_library.solution import Solution

_SLACK = 2.0
"""A line is within one tolerance of its own drawing, and so within two of any other that it fits."""


def coherence_of(samples: Iterable[Program], solution: Solution, tolerance: float | None) -> dict[str, float]:
    """Returns the share of the samples that pass each of three tests.

    `together`: any two of its lines are drawn, in those places, by one drawing of the data. `joined`: the same holds
    for any two of its strokes that touch. `new`: it equals no drawing of the data.
    """
    canvases = [Canvas.of(drawing, tolerance) for drawing in set(solution.redrawn.values())]
    numbered = ((i, stroke) for i, canvas in enumerate(canvases) for stroke in canvas.strokes)
    index = index_strokes(numbered, max(canvas.tolerance for canvas in canvases))

    @cache
    def having_stroke(stroke: Stroke) -> int:
        near = index.near(hash_point(stroke.start, stroke.end, stroke.radius))
        return mask_of(i for i in set(near) if canvases[i].find([stroke], slack=_SLACK))

    @cache
    def having_line(line: Statement) -> int:
        return reduce(and_, map(having_stroke, solution.draw((line,))), (1 << len(canvases)) - 1)

    @cache
    def tests(program: Program) -> tuple[bool, bool, bool]:
        masks, strokes = list(map(having_line, program)), solution.draw(program)
        together, side = all(masks) and all(a & b for a, b in combinations(masks, 2)), cell_size(strokes)
        never_together = ((a, b) for a, b in combinations(strokes, 2) if not having_stroke(a) & having_stroke(b))
        joined = together or not any(dilated_cells_of([a], side) & cells_of([b], side) for a, b in never_together)
        similar = [canvases[i] for i in members(min(masks, key=int.bit_count))] if masks else canvases
        return together, joined, all(canvas.find(strokes, slack=_SLACK) != canvas.everything for canvas in similar)

    columns = zip(("together", "joined", "new"), zip(*map(tests, samples), strict=True), strict=True)
    return {name: sum(passed) / len(passed) for name, passed in columns}
