"""Lines of a graphics program, matched against a drawing.

A `Canvas` is a drawing that is indexed for look-up, and a set of its strokes is a bit mask. `shapes` has the strokes
that each subroutine draws, by name.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from upsynth_library.geometry.canvas import Canvas
from upsynth_library.language.statements import Shapes, Statement, statement_for, unit_strokes


class Match(NamedTuple):
    """A statement, with the mask of the drawing's strokes that it draws."""

    mask: int
    statement: Statement


def match_statement(canvas: Canvas, statement: Statement, shapes: Shapes, slack: float = 1.0) -> Match | None:
    """Returns the statement with the mask of what it draws, or None if it draws a stroke that the canvas lacks.

    `slack` multiplies the canvas's tolerance.
    """
    strokes, mask = unit_strokes(statement, shapes), 0
    for factor, shift in statement.poses():
        if not (hits := canvas.find(strokes, factor, shift, slack)):
            return None
        mask |= hits
    return Match(mask, statement)


def draws_all(match: Match | None, matches: Iterable[Match]) -> bool:
    """Returns whether there is a match, and it draws every stroke that the others do."""
    return match is not None and not any(other.mask & ~match.mask for other in matches)


def single_strokes(canvas: Canvas) -> list[Match]:
    """Returns a match for each stroke, with the primitive that draws it."""
    return [Match(1 << i, statement_for(stroke)) for i, stroke in enumerate(canvas.strokes)]
