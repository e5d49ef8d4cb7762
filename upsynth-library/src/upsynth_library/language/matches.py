"""Statements matched against a drawing."""

from __future__ import annotations

from typing import NamedTuple

from upsynth_library.geometry.canvas import Canvas
from upsynth_library.language.statements import Shapes, Statement, statement_for, unit_strokes


class Match(NamedTuple):
    """A statement, with the mask of the drawing's strokes that it draws."""

    mask: int
    statement: Statement


def match_statement(canvas: Canvas, statement: Statement, shapes: Shapes, slack: float = 1.0) -> Match | None:
    """Returns None if the statement draws a stroke that is not on the canvas."""
    strokes, mask = unit_strokes(statement, shapes), 0
    for factor, shift in statement.poses():
        if not (hits := canvas.find(strokes, factor, shift, slack)):
            return None
        mask |= hits
    return Match(mask, statement)


def single_strokes(canvas: Canvas) -> list[Match]:
    """Returns a match for each stroke, with the primitive that draws it."""
    return [Match(1 << i, statement_for(stroke)) for i, stroke in enumerate(canvas.strokes)]
