"""Turns what a search has matched into lines that are fit to print, and sure to pass the noise model."""

from __future__ import annotations

import math
from collections.abc import Iterable

from upsynth_library.canvas import WORKING, Canvas, Piece
from upsynth_library.statements import Loop, Program, Shapes, Statement, statement_for, unit

ROUNDING = 1 / 8
"""A number is shortened by up to this share of the tolerance."""


def finished(canvas: Canvas, pieces: Iterable[Piece], shapes: Shapes) -> Program:
    """The pieces with short numbers, largest first. One that has drifted too far is drawn stroke by stroke."""
    lines: list[Statement] = []
    for mask, statement in sorted(pieces, key=lambda piece: -sum(each.reach for each in canvas.part(piece.mask))):
        for written in _rounded(statement, shapes, ROUNDING * canvas.tolerance), statement:
            if (found := canvas.piece(written, shapes, 0.99 / WORKING)) and not mask & ~found.mask:
                lines.append(written)
                break
        else:
            lines += map(statement_for, canvas.part(mask))
    return tuple(lines)


def _rounded(statement: Statement, shapes: Shapes, margin: float) -> Statement:
    """No number moves a point by much more than `margin`."""
    draw, scale, rotate, move, loops, controls = statement
    lever = max(max(abs(each.start), abs(each.end)) + each.radius for each in unit(statement, shapes)) or 1.0
    reach = max(lever * scale, margin)
    return Statement(
        draw,
        short(scale, margin / lever) or scale,
        short(rotate, math.degrees(margin / reach)),
        short_point(move, margin),
        tuple(_loop(loop, reach + abs(move - loop.point), margin) for loop in loops),
        tuple(short_point(control, margin / reach / 2) for control in controls),
    )


def _loop(loop: Loop, reach: float, margin: float) -> Loop:
    times, rotate, point = loop
    if not rotate:
        return Loop(times, 0.0, short_point(point, margin / times))
    return Loop(times, short(rotate, math.degrees(margin / reach / times)) or rotate, short_point(point, margin))


def short_point(point: complex, margin: float) -> complex:
    return complex(short(point.real, margin), short(point.imag, margin))


def short(number: float, margin: float) -> float:
    """The number of fewest decimals within the margin."""
    for digits in range(17):
        if abs((rounded := round(number, digits)) - number) <= margin:
            return rounded + 0.0
    return number
