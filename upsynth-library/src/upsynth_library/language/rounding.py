"""Rounds the numbers of a graphics program to the fewest decimals that keep its strokes within the tolerance.

A search fits numbers such as 2.9999997, where a reader wants 3. It works at only `SEARCH_SHARE` of the user's
tolerance, which leaves room to round. A `Match` is a line with the bit mask of the drawing's strokes that it must draw,
and `shapes` has the strokes of each subroutine.
"""

from __future__ import annotations

import math
from collections.abc import Iterable

from upsynth_library.geometry.canvas import SEARCH_SHARE, Canvas
from upsynth_library.language.matches import Match, draws_all, match_statement
from upsynth_library.language.statements import Loop, Program, Shapes, Statement, statement_for, unit_strokes

ROUNDING_SHARE = 1 / 8
"""Rounding a number may move a point by this share of the tolerance."""
_CHECKING_SLACK = 0.99 / SEARCH_SHARE
"""Multiplies a search's tolerance to give just under the user's."""
_MAX_DECIMALS = 16


def rounded_program(canvas: Canvas, matches: Iterable[Match], shapes: Shapes) -> Program:
    """Returns the matches as rounded lines, largest first. `canvas` has a search's share of the tolerance.

    Each line is checked at the full tolerance. One that has drifted too far is replaced by a line for each stroke.
    """
    lines: list[Statement] = []
    for match in sorted(matches, key=lambda match: -sum(stroke.reach for stroke in canvas.select(match.mask))):
        for line in rounded_statement(match.statement, shapes, ROUNDING_SHARE * canvas.tolerance), match.statement:
            if draws_all(match_statement(canvas, line, shapes, _CHECKING_SLACK), [match]):
                lines.append(line)
                break
        else:
            lines += map(statement_for, canvas.select(match.mask))
    return tuple(lines)


def rounded_statement(statement: Statement, shapes: Shapes, margin: float) -> Statement:
    """Rounds each number so that it moves no point by much more than `margin`."""
    draw, scale, rotate, move, loops, controls = statement
    # An error in the scale or the angle moves a point in proportion to its distance from the origin.
    strokes = unit_strokes(statement, shapes)
    unit_radius = max(max(abs(stroke.start), abs(stroke.end)) + stroke.radius for stroke in strokes) or 1.0
    radius = max(unit_radius * scale, margin)
    return Statement(
        draw,
        rounded(scale, margin / unit_radius) or scale,
        rounded(rotate, math.degrees(margin / radius)),
        rounded_point(move, margin),
        tuple(_rounded_loop(loop, radius + abs(move - loop.point), margin) for loop in loops),
        tuple(rounded_point(control, margin / radius / 2) for control in controls),
    )


def _rounded_loop(loop: Loop, radius: float, margin: float) -> Loop:
    """Rounds a loop whose copies reach `radius` from its centre. An error in its step adds up over the copies."""
    times, rotate, point = loop
    if not rotate:
        return Loop(times, 0.0, rounded_point(point, margin / times))
    return Loop(times, rounded(rotate, math.degrees(margin / radius / times)) or rotate, rounded_point(point, margin))


def rounded_point(point: complex, margin: float) -> complex:
    return complex(rounded(point.real, margin), rounded(point.imag, margin))


def rounded(number: float, margin: float) -> float:
    """Returns the number with the fewest decimals that is within `margin` of this one."""
    for digits in range(_MAX_DECIMALS + 1):
        if abs((candidate := round(number, digits)) - number) <= margin:
            return candidate + 0.0
    return number
