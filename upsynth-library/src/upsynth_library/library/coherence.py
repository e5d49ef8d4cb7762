"""How well samples hold together."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache, reduce
from itertools import combinations
from operator import and_

from upsynth_library.canvas import Canvas, holders_in, members
from upsynth_library.library.cells import cell_for, cells_of, halo_of
from upsynth_library.solution import Solution
from upsynth_library.statements import Program, Statement

_SLACK = 2.0
"""A line is within a tolerance of its own drawing, and so within two of another that it would fit."""


def shares(samples: Iterable[Program], solution: Solution, tolerance: float | None) -> dict[str, float]:
    """`together`: any two of a sample's lines are drawn, in those places, by one drawing.

    `joined`: that holds for any two of its strokes that touch. `new`: it is no drawing.
    """
    canvases = [Canvas.of(each, tolerance) for each in set(solution.drawings.values())]
    holders = holders_in(canvases, _SLACK)

    @cache
    def drawn_by(line: Statement) -> int:
        return reduce(and_, map(holders, solution.draw((line,))), (1 << len(canvases)) - 1)

    @cache
    def judged(program: Program) -> tuple[bool, bool, bool]:
        masks, strokes = list(map(drawn_by, program)), solution.draw(program)
        together, cell = all(masks) and all(a & b for a, b in combinations(masks, 2)), cell_for(strokes)
        strangers = (pair for pair in combinations(strokes, 2) if not holders(pair[0]) & holders(pair[1]))
        joined = together or not any(halo_of([a], cell) & cells_of([b], cell) for a, b in strangers)
        rivals = [canvases[i] for i in members(min(masks, key=int.bit_count))] if masks else canvases
        return together, joined, all(each.find(strokes, slack=_SLACK) != each.everything for each in rivals)

    columns = zip(*map(judged, samples), strict=True)
    return {name: sum(each) / len(each) for name, each in zip(("together", "joined", "new"), columns, strict=True)}
