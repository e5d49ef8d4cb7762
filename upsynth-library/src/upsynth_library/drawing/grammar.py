"""A program for each distinct drawing, at a bit a line."""

from __future__ import annotations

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
    # Loops never change a size, so no line draws strokes of two families.
    return Sketch(grammar, concrete_only=True, floor=sum(len(Canvas.of(x, tolerance).families()) for x in drawings))


def statements(filling: Any) -> Program:
    """A drawing's program, from the value of its hole in either sketch."""
    if isinstance(filling, tuple):
        return filling
    return tuple(each.statement for each in in_order(command for command, there in filling.items() if there))
