"""Measures how well sampled drawings hold together, by comparing them with the data.

A sample is a graphics program, and each of its lines draws some strokes. It is coherent if whatever it draws together
is also drawn together somewhere in the data. A set of the data's drawings is a bit mask of their indices, so two things
occur together if their masks intersect.
"""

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
        """Returns the mask of the drawings that have the stroke."""
        near = index.near(hash_point(stroke.start, stroke.end, stroke.radius))
        return mask_of(i for i in set(near) if canvases[i].find([stroke], slack=_SLACK))

    @cache
    def having_line(line: Statement) -> int:
        """Returns the mask of the drawings that have every stroke of the line."""
        return reduce(and_, map(having_stroke, solution.draw((line,))), (1 << len(canvases)) - 1)

    @cache
    def tests(program: Program) -> dict[str, bool]:
        masks, strokes = list(map(having_line, program)), solution.draw(program)
        together = all(masks) and all(a & b for a, b in combinations(masks, 2))
        side = cell_size(strokes)
        never_together = ((a, b) for a, b in combinations(strokes, 2) if not having_stroke(a) & having_stroke(b))
        joined = together or not any(dilated_cells_of([a], side) & cells_of([b], side) for a, b in never_together)
        # Only a drawing that has the sample's rarest line can equal the sample.
        similar = [canvases[i] for i in members(min(masks, key=int.bit_count))] if masks else canvases
        new = all(canvas.find(strokes, slack=_SLACK) != canvas.everything for canvas in similar)
        return {"together": together, "joined": joined, "new": new}

    outcomes = list(map(tests, samples))
    return {name: sum(outcome[name] for outcome in outcomes) / len(outcomes) for name in outcomes[0]}
