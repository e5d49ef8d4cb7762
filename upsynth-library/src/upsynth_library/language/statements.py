"""The lines of a graphics program, and what they draw.

A program is a tuple of lines. Each places a primitive (the unit circle, the unit line or a curve) or a subroutine of a
library, and may repeat it in rows and rings. Points are complex numbers, so a *pose* is a pair of a factor and a shift,
which takes z to factor * z + shift.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from attrs import frozen

from upsynth import InputError
from upsynth_library.geometry.strokes import Drawing, Stroke, degrees_of, turn_of

MAX_LOOPS = 3
"""The loops that one line may nest. A line costs the same whatever it holds, so there must be a limit."""

MAX_DRAWN = 2_000_000
"""The strokes that a program may draw. A few lines of a damaged model could otherwise ask for any number."""

PRIMITIVES = ("circle", "line", "curve")
_CIRCLE, _LINE = (Stroke(0j, 0j, 1.0),), (Stroke(-0.5j, 0.5j),)


class Loop(NamedTuple):
    """`times` copies. Each is the last one turned by `rotate` about `point` or, with no turn, moved by `point`."""

    times: int
    rotate: float
    point: complex

    @property
    def motion(self) -> tuple[complex, complex]:
        """The factor and the shift that take a copy to the next."""
        turn = turn_of(self.rotate)
        return turn, self.point * (1 - turn) if self.rotate else self.point


class Statement(NamedTuple):
    """One line: a primitive or a subroutine that is scaled, turned, moved, and then repeated by each loop in turn.

    A curve runs between the unit line's ends, and `controls` are its control points there.
    """

    draw: str
    scale: float = 1.0
    rotate: float = 0.0
    move: complex = 0j
    loops: tuple[Loop, ...] = ()
    controls: tuple[complex, ...] = ()

    @property
    def factor(self) -> complex:
        """The complex number that scales and rotates."""
        return self.scale * turn_of(self.rotate)

    @property
    def copies(self) -> int:
        """The number of times that the loops draw the primitive or subroutine."""
        return math.prod(max(1, loop.times) for loop in self.loops) if self.loops else 1

    def poses(self) -> list[tuple[complex, complex]]:
        """Returns the factor and the shift of each copy."""
        poses = [(self.factor, self.move)]
        if self.loops and self.copies > MAX_DRAWN:
            raise _too_many()
        for loop in self.loops:
            (turn, step), last = loop.motion, list(poses)
            for _ in range(loop.times - 1):
                last = [(factor * turn, shift * turn + step) for factor, shift in last]
                poses += last
        return poses

    def inside(self, call: Statement) -> Statement:
        """Returns this line of a subroutine as the caller would write it, if `call` were inlined."""
        factor = call.factor
        # A ring's centre is a point, which moves with the call. A row's step is a vector, which does not.
        loops = [Loop(times, turn, point * factor + (call.move if turn else 0)) for times, turn, point in self.loops]
        rotate = math.remainder(self.rotate + call.rotate, 360)
        move = self.move * factor + call.move
        return Statement(self.draw, self.scale * call.scale, rotate, move, (*loops, *call.loops), self.controls)


Program = tuple[Statement, ...]
Shapes = Mapping[str, Drawing]
"""The strokes that each subroutine draws, by name."""


@frozen(cache_hash=True)
class Library:
    """Subroutines with their names. Each calls only earlier ones."""

    subroutines: tuple[tuple[str, Program], ...] = ()

    @cached_property
    def bodies(self) -> dict[str, Program]:
        return dict(self.subroutines)

    @cached_property
    def shapes(self) -> dict[str, Drawing]:
        """The strokes that each subroutine draws."""
        shapes: dict[str, Drawing] = {}
        strokes_left = MAX_DRAWN
        for name, body in self.subroutines:
            if name in shapes or name in PRIMITIVES:
                raise ValueError(f"{name!r} is defined twice")
            shapes[name] = run(body, shapes, strokes_left)
            strokes_left -= len(shapes[name])
        return shapes

    def inlined(self, call: Statement) -> list[Statement]:
        """Returns the lines that a call stands for, or none if it is a primitive."""
        return [line.inside(call) for line in self.bodies.get(call.draw, ())]


def unit_strokes(statement: Statement, shapes: Shapes) -> Drawing:
    """Returns the strokes of the statement's primitive or subroutine, before they are placed."""
    if statement.draw not in PRIMITIVES:
        return shapes[statement.draw]
    if statement.draw == "circle":
        return _CIRCLE
    return (_LINE[0]._replace(controls=statement.controls),) if statement.controls else _LINE


def run(program: Sequence[Statement], shapes: Shapes, limit: int = MAX_DRAWN) -> Drawing:
    """Returns the strokes that the program draws, including repeats. Raises InputError past `limit` strokes."""
    drawn: list[Stroke] = []
    for line in program:
        strokes = unit_strokes(line, shapes)
        limit -= line.copies * max(1, len(strokes))
        if limit < 0:
            raise _too_many()
        for factor, shift in line.poses():
            drawn += [stroke.placed(factor, shift) for stroke in strokes]
    return tuple(drawn)


def _too_many() -> InputError:
    return InputError(f"a program or a library draws more than the limit of {MAX_DRAWN:,} strokes")


def length(program: Program) -> float:
    """Returns the number of lines, or infinity if one of them is outside the extended grammar."""
    return math.inf if any(len(line.loops) > MAX_LOOPS for line in program) else len(program)


def statement_for(stroke: Stroke) -> Statement:
    """Returns the line that draws just this stroke."""
    if stroke.radius:
        return Statement("circle", stroke.radius, 0.0, stroke.start)
    factor = (stroke.end - stroke.start) / 1j
    if stroke.controls:
        controls = tuple((point - stroke.middle) / factor for point in stroke.controls)
        return Statement("curve", abs(factor), degrees_of(factor), stroke.middle, (), controls)
    return Statement("line", abs(factor), degrees_of(factor) % 180, stroke.middle)


def stroke_by_stroke(drawing: Drawing) -> Program:
    """Returns the program that has a line for each stroke."""
    return tuple(map(statement_for, drawing))
