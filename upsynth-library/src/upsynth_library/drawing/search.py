"""Good programs, found without a solver."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from upsynth import Node, Objective
from upsynth_library.canvas import WORKING, Canvas
from upsynth_library.deadline import Deadline
from upsynth_library.drawing.loops import with_loops
from upsynth_library.drawing.table import short_program
from upsynth_library.finishing import finished
from upsynth_library.prices import Prices
from upsynth_library.settings import is_paper
from upsynth_library.statements import stroke_by_stroke
from upsynth_library.strokes import Drawing


def programs_for(objective: Objective, drawings: Sequence[Drawing], seconds: float) -> Iterator[Node]:
    """Once time is short, the remaining drawings keep a line for each stroke."""
    tolerance, deadline = objective.settings["tolerance"], Deadline(seconds)
    if is_paper(objective.settings):
        yield Node("commands", *(dict.fromkeys(short_program(each, tolerance), True) for each in drawings))
        return
    programs = list(map(stroke_by_stroke, drawings))
    yield Node("statements", *programs)
    holes: Any = objective.sketch.grammar.rules["statements"].parts
    for i in deadline.before_last_answer().in_time(range(len(drawings))):
        canvas, prices = Canvas.of(drawings[i], tolerance, WORKING), Prices.of(objective, drawings[i], holes[i].cost)
        programs[i] = finished(canvas, filter(prices.is_drawn, with_loops(canvas, prices)), {})
    yield Node("statements", *programs)
    deadline.own_up()
