"""How well samples hold together."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from itertools import combinations

from upsynth_library.canvas import Canvas, mask_of, members
from upsynth_library.solution import Solution
from upsynth_library.statements import Program, Statement, run

_SLACK = 2.0
"""A line is within a tolerance of its own drawing, and so within two of another that it would fit."""


def shares(samples: Iterable[Program], solution: Solution, tolerance: float | None) -> dict[str, float]:
    """`together`: any two of a sample's lines are drawn, in those places, by one drawing. `new`: it is no drawing."""
    canvases = [Canvas.of(each, tolerance) for each in set(solution.drawings.values())]

    @cache
    def drawn_by(line: Statement) -> int:
        strokes = run([line], solution.library.shapes)
        return mask_of(i for i, canvas in enumerate(canvases) if canvas.find(strokes, slack=_SLACK))

    together, new = [], []
    for program in samples:
        masks, strokes = list(map(drawn_by, program)), solution.draw(program)
        together.append(all(masks) and all(a & b for a, b in combinations(masks, 2)))
        rivals = [canvases[i] for i in members(min(masks, key=int.bit_count))] if masks else canvases
        new.append(all(each.find(strokes, slack=_SLACK) != each.everything for each in rivals))
    return {"together": sum(together) / len(together), "new": sum(new) / len(new)}
