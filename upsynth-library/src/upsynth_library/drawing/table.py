"""The graphics language of Table 1 in Wang and Fan (2020), and the shortest program for a drawing in it.

A line is `(move x y (scale s (rotate a (for n primitive))))`, where the primitive is a unit circle or line. Its numbers
lie on a coarse grid, so all the lines that fit a drawing can be listed, and set cover chooses among them. Points are
complex numbers, and a set of a drawing's strokes is a bit mask.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache, reduce
from operator import or_
from typing import NamedTuple

from upsynth import NoProgramError, Observation
from upsynth_library.drawing.cover import set_cover
from upsynth_library.geometry.bitsets import mask_of, members
from upsynth_library.geometry.canvas import Canvas
from upsynth_library.geometry.strokes import Drawing, turn_of
from upsynth_library.language.statements import Loop, Statement, run, unit_strokes

STEP = 2
"""How far `for` moves along x, before the turn and the scale."""
ROTATIONS, ROTATION_DEGREES = 8, 45.0
COVER_BRANCHES = 256
"""The set cover compares up to this many programs, which is enough to be exact on drawings as small as the paper's."""


class Command(NamedTuple):
    """A line of Table 1. `x`, `y` and `scale` are multiples of a half, and `rotate` counts steps of 45 degrees."""

    draw: str
    x: float
    y: float
    scale: float
    rotate: int
    times: int = 1

    @property
    def statement(self) -> Statement:
        """The same line in the extended language, which can run and print it."""
        degrees = ROTATION_DEGREES * self.rotate
        loops = (Loop(self.times, 0.0, STEP * self.scale * turn_of(degrees)),) if self.times > 1 else ()
        return Statement(self.draw, self.scale, degrees, complex(self.x, self.y), loops)

    @property
    def strokes(self) -> Drawing:
        return _strokes(self)


@lru_cache(maxsize=4096)
def _strokes(command: Command) -> Drawing:
    """Returns what a command draws. It is cached because a solver's successive answers share most of their commands."""
    return run([command.statement], {})


def in_order(commands: Iterable[Command]) -> tuple[Command, ...]:
    """Sorts commands as the paper prints them, largest first."""
    return tuple(sorted(commands, key=lambda command: (-command.scale, command.y, command.x, command)))


@lru_cache(maxsize=4096)
def candidates(drawing: Drawing, tolerance: float | None) -> dict[Command, int]:
    """Returns the commands that draw only strokes of the drawing, each with the mask of those strokes.

    A loop that could run on is left out, as the longer one draws more at the same cost.
    """
    canvas = Canvas.of(drawing, tolerance)
    found: dict[int, Command] = {}
    for rotate in range(ROTATIONS):
        for mask, command in _rows(canvas, rotate):
            found.setdefault(mask, command)
    return {command: mask for mask, command in found.items()}


def _rows(canvas: Canvas, rotate: int) -> Iterator[tuple[int, Command]]:
    """Yields each stroke's command at this rotation, and the longest loop that starts from it, with their masks."""
    turn = turn_of(ROTATION_DEGREES * rotate)
    in_loop_order = sorted(enumerate(canvas.strokes), key=lambda item: (item[1].middle / turn).real)
    in_earlier_loop = 0
    for i, stroke in in_loop_order:
        numbers = stroke.middle.real, stroke.middle.imag, stroke.radius or 2 * stroke.reach
        x, y, scale = (round(2 * number) / 2 for number in numbers)
        command = Command("circle" if stroke.radius else "line", x, y, scale, rotate)
        shape, factor, place = unit_strokes(command.statement, {}), scale * turn, complex(x, y)
        if not (mask := canvas.find(shape, factor, place)):
            continue
        yield mask, command
        if in_earlier_loop >> i & 1:
            continue
        times = 1
        while next_copy := canvas.find(shape, factor, place + times * STEP * factor) & ~mask:
            mask, times = mask | next_copy, times + 1
        in_earlier_loop |= mask
        yield mask, command._replace(times=times)


@lru_cache(maxsize=4096)
def short_program(drawing: Drawing, tolerance: float | None) -> tuple[Command, ...]:
    """Returns few commands that draw as much of the drawing as the language can."""
    options = candidates(drawing, tolerance)
    commands = {mask: command for command, mask in options.items()}
    masks = set_cover(_drawable(drawing, tolerance), dict.fromkeys(commands, 1.0), COVER_BRANCHES)
    return in_order(commands[mask] for mask in masks)


def require_drawable(observations: Iterable[Observation], tolerance: float | None) -> None:
    """Raises NoProgramError, naming the first stroke that the language cannot draw."""
    for observation in observations:
        drawing = observation.value
        if undrawable := mask_of(range(len(drawing))) & ~_drawable(drawing, tolerance):
            stroke = drawing[next(members(undrawable))]
            raise NoProgramError(
                f"{observation.name}: grammar=paper cannot draw the {stroke.kind} about ({stroke.middle.real:g}, "
                f"{stroke.middle.imag:g}). It has lines and circles whose places and sizes are multiples of 0.5, "
                "turned in steps of 45 degrees; try grammar=extended",
                proven=True,
            )


def _drawable(drawing: Drawing, tolerance: float | None) -> int:
    """Returns the mask of the strokes that some command draws."""
    return reduce(or_, candidates(drawing, tolerance).values(), 0)
