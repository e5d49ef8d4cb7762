"""A program for each distinct drawing, at a bit a line."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from upsynth import Grammar, Opaque, Rule, Sketch, Subset
from upsynth_library.canvas import Canvas
from upsynth_library.drawing.table import candidates, in_order
from upsynth_library.statements import Program, length
from upsynth_library.strokes import Drawing


def paper_sketch(drawings: Sequence[Drawing], tolerance: float | None) -> Sketch:
    """The order of lines means nothing, so a program is a set of commands, which the engine chooses."""
    programs = (Subset(candidates(each, tolerance), bits=1.0) for each in drawings)
    return Sketch(Grammar(programs=Rule("commands", *programs)))


def extended_sketch(drawings: Sequence[Drawing], tolerance: float | None) -> Sketch:
    grammar = Grammar(programs=Rule("statements", *(Opaque(length) for _ in drawings)))
    return Sketch(grammar, concrete_only=True, floor=sum(fewest_lines(Canvas.of(each, tolerance)) for each in drawings))


def fewest_lines(canvas: Canvas) -> int:
    """A lower bound. Loops never change a size, so one line draws strokes of one kind and, within tolerance, size."""
    lines, kind, first = 0, "", -math.inf
    for own, reach in sorted((stroke.kind, stroke.reach) for stroke in canvas.strokes):
        if own != kind or reach - first > 2.001 * canvas.tolerance:
            lines, kind, first = lines + 1, own, reach
    return lines


def statements(filling: Any) -> Program:
    """A drawing's program, from the value of its hole in either sketch."""
    if isinstance(filling, tuple):
        return filling
    return tuple(each.statement for each in in_order(command for command, there in filling.items() if there))
