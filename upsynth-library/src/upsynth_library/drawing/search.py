"""Finds a short graphics program for each drawing without a solver: loop detection, and then set cover.

The candidate lines are one for each stroke, and the loops that are found among the strokes. Set cover picks the
cheapest of them that draw everything. Prices come from the `Objective`, so a user's override of the costs changes the
result.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from upsynth import Node, Objective, Pricing, TimeBudget
from upsynth_library.drawing.cover import Prices, cover, omission_prices
from upsynth_library.drawing.loops import find_loops
from upsynth_library.drawing.table import short_program
from upsynth_library.geometry.canvas import SEARCH_SHARE, Canvas
from upsynth_library.geometry.strokes import Drawing
from upsynth_library.language.matches import single_strokes
from upsynth_library.language.rounding import rounded_program
from upsynth_library.language.statements import Program, stroke_by_stroke
from upsynth_library.settings import is_paper


def propose_programs(objective: Objective, drawings: Sequence[Drawing], budget: TimeBudget) -> Iterator[Node]:
    """Yields programs for all the drawings. Those that the budget leaves no time for keep a line for each stroke."""
    if is_paper(objective.settings):
        tolerance = objective.settings["tolerance"]
        yield Node("commands", *(dict.fromkeys(short_program(drawing, tolerance), True) for drawing in drawings))
        return
    programs = list(map(stroke_by_stroke, drawings))
    yield Node("statements", *programs)
    for i in budget.iterate(range(len(drawings))):
        programs[i] = _program_with_loops(objective, drawings[i], i)
    yield Node("statements", *programs)


def _program_with_loops(objective: Objective, drawing: Drawing, position: int) -> Program:
    """Returns a short program for the drawing whose hole is at this position in the grammar's only rule."""
    pricing, hole = Pricing(objective), objective.sketch.grammar.rules["statements"].parts[position]
    empty = pricing.part(hole, ())
    prices = Prices(lambda line: pricing.part(hole, (line,), over=empty), omission_prices(pricing, drawing))
    canvas = Canvas.of(drawing, objective.settings["tolerance"], SEARCH_SHARE)
    singles = single_strokes(canvas)
    matches = cover(canvas.everything, [*singles, *find_loops(canvas, singles, {})], prices)
    return rounded_program(canvas, filter(prices.is_worth_drawing, matches), {})
