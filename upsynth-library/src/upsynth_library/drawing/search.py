"""Good programs, found without a solver."""

from __future__ import annotations

import time
from collections.abc import Sequence

from upsynth import Node, Settings
from upsynth_library.canvas import WORKING, Canvas
from upsynth_library.drawing.loops import with_loops
from upsynth_library.drawing.table import short_program
from upsynth_library.finishing import finished
from upsynth_library.settings import is_paper
from upsynth_library.statements import stroke_by_stroke
from upsynth_library.strokes import Drawing


def programs_for(drawings: Sequence[Drawing], settings: Settings, seconds: float) -> Node:
    """Once time is short, the remaining drawings get a line for each stroke."""
    tolerance, deadline = settings["tolerance"], time.monotonic() + 0.7 * seconds
    if is_paper(settings):
        return Node("commands", *(dict.fromkeys(short_program(each, tolerance), True) for each in drawings))
    programs = []
    for drawing in drawings:
        if time.monotonic() < deadline:
            canvas = Canvas.of(drawing, tolerance, WORKING)
            programs.append(finished(canvas, with_loops(canvas), {}))
        else:
            programs.append(stroke_by_stroke(drawing))
    return Node("statements", *programs)
