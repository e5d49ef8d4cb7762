"""The grammars of the domain `drawing`: one rule, with a hole for each distinct drawing's program. A line costs a bit.

With `grammar=paper`, the language of Wang and Fan (2020), a drawing has finitely many possible lines, and a solver
chooses among them. In the extended language lines hold real numbers, so the hole is `Opaque`: the core only prices what
the domain's own search proposes for it.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from upsynth import Grammar, Opaque, Rule, Sketch, Subset
from upsynth_library.drawing.table import candidates, in_order
from upsynth_library.geometry.canvas import Canvas
from upsynth_library.geometry.strokes import Drawing
from upsynth_library.language.statements import Program, length


def paper_sketch(drawings: Sequence[Drawing], tolerance: float | None) -> Sketch:
    """Returns the grammar in which a program is any subset of the lines that draw only strokes of its drawing."""
    programs = (Subset(candidates(drawing, tolerance), bits=1.0) for drawing in drawings)
    return Sketch(Grammar(programs=Rule("commands", *programs)))


def extended_sketch(drawings: Sequence[Drawing], tolerance: float | None) -> Sketch:
    """Returns the grammar in which a program is any tuple of lines. A program that reaches its `floor` is optimal."""
    grammar = Grammar(programs=Rule("statements", *(Opaque(length) for _ in drawings)))
    # Loops never change a size, so no line draws strokes of two size classes.
    fewest_lines = sum(len(Canvas.of(drawing, tolerance).size_classes()) for drawing in drawings)
    return Sketch(grammar, concrete_only=True, floor=fewest_lines)


def statements(filling: Any) -> Program:
    """Returns a drawing's program, from the value of its hole in either sketch."""
    if isinstance(filling, tuple):
        return filling
    return tuple(command.statement for command in in_order(filter(filling.get, filling)))
