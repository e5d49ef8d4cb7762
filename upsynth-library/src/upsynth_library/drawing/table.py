"""The language of Wang and Fan's Table 1, whose lines are (move x y (scale s (rotate a (for n primitive))))."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache, reduce
from operator import or_
from typing import NamedTuple

from upsynth import NoProgramError, Observation
from upsynth_library.drawing.cover import set_cover
from upsynth_library.geometry.bitsets import members
from upsynth_library.geometry.canvas import Canvas
from upsynth_library.geometry.strokes import Drawing, turn_of
from upsynth_library.language.statements import Loop, Statement, run, unit_strokes

STEP = 2
"""How far `for` moves along x, before the turn and the scale."""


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
        step = STEP * self.scale * turn_of(45 * self.rotate)
        loops = (Loop(self.times, 0.0, step),) if self.times > 1 else ()
        return Statement(self.draw, self.scale, 45.0 * self.rotate, complex(self.x, self.y), loops)

    @property
    def strokes(self) -> Drawing:
        return _strokes(self)


@lru_cache(maxsize=4096)
def _strokes(command: Command) -> Drawing:
    """Every description that a solver offers is run again, and most of its commands have been run before."""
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
    for rotate in range(8):
        for mask, command in _rows(canvas, rotate):
            found.setdefault(mask, command)
    return {command: mask for mask, command in found.items()}


def _rows(canvas: Canvas, rotate: int) -> Iterator[tuple[int, Command]]:
    """Yields each stroke's command at this rotation, and the longest loop that starts from it."""
    turn, looped = turn_of(45 * rotate), 0
    for i, stroke in sorted(enumerate(canvas.strokes), key=lambda item: (item[1].middle / turn).real):
        numbers = stroke.middle.real, stroke.middle.imag, stroke.radius or 2 * stroke.reach
        x, y, scale = (round(2 * number) / 2 for number in numbers)
        command = Command("circle" if stroke.radius else "line", x, y, scale, rotate)
        shape, factor, place = unit_strokes(command.statement, {}), scale * turn, complex(x, y)
        if not (mask := canvas.find(shape, factor, place)):
            continue
        yield mask, command
        times = 1
        while not looped >> i & 1 and (more := canvas.find(shape, factor, place + times * STEP * factor) & ~mask):
            mask, times = mask | more, times + 1
        looped |= mask
        yield mask, command._replace(times=times)


@lru_cache(maxsize=4096)
def short_program(drawing: Drawing, tolerance: float | None) -> tuple[Command, ...]:
    """Returns few commands that draw as much of the drawing as the language can."""
    options = candidates(drawing, tolerance)
    commands = {mask: command for command, mask in options.items()}
    masks = set_cover(_drawable(drawing, tolerance), dict.fromkeys(commands, 1.0), 256)
    return in_order(commands[mask] for mask in masks)


def require_drawable(observations: Iterable[Observation], tolerance: float | None) -> None:
    """Raises NoProgramError, naming the first stroke that the language cannot draw."""
    for observation in observations:
        drawing = observation.value
        for i in members((1 << len(drawing)) - 1 & ~_drawable(drawing, tolerance)):
            stroke = drawing[i]
            raise NoProgramError(
                f"{observation.name}: grammar=paper cannot draw the {stroke.kind} about ({stroke.middle.real:g}, "
                f"{stroke.middle.imag:g}). It has lines and circles whose places and sizes are multiples of 0.5, "
                "turned in steps of 45 degrees; try grammar=extended",
                proven=True,
            )


def _drawable(drawing: Drawing, tolerance: float | None) -> int:
    return reduce(or_, candidates(drawing, tolerance).values(), 0)
