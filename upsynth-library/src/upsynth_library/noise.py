"""The all-or-nothing likelihood of Wang and Fan (2020), section 3.1.

A program's output costs no bits if it has every stroke of the observed drawing and no other, within a tolerance.
Otherwise it is impossible. The same code runs while a constraint solver chooses the program's lines. Whether a stroke
is drawn is then a symbolic term, which is why `any_of`, `all_of` and `ite` stand in for Python's own logic.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

from upsynth import NoiseModel, all_of, any_of, ite, not_
from upsynth_library.geometry.bitsets import members
from upsynth_library.geometry.canvas import Canvas
from upsynth_library.geometry.strokes import Drawing, Stroke


class Ink(dict[Stroke, Any]):
    """A program's output: strokes, each with whether it is drawn. `all_drawn` says that every one certainly is."""

    all_drawn = False


def plain_ink(strokes: Iterable[Stroke]) -> Ink:
    """Returns the output of a program that certainly draws these strokes."""
    output = Ink(dict.fromkeys(strokes, True))
    output.all_drawn = True
    return output


def conditional_ink(lines: Iterable[tuple[Drawing, Any]]) -> Ink:
    """Returns the output of some lines, each given as its strokes and whether the program has it."""
    conditions: dict[Stroke, list[Any]] = {}
    for strokes, is_present in lines:
        for stroke in strokes:
            conditions.setdefault(stroke, []).append(is_present)
    return Ink({stroke: any_of(alternatives) for stroke, alternatives in conditions.items()})


def all_or_nothing(tolerance: float | None) -> NoiseModel:
    """Returns a model that charges no bits if every stroke is drawn and nothing else is, and forbids the rest."""

    def bits(observed: Drawing, output: Ink) -> Any:
        if not output:
            return math.inf if observed else 0.0
        canvas = Canvas.of(observed, tolerance)
        if output.all_drawn:
            return 0.0 if observed and canvas.find(output) == canvas.everything else math.inf
        ways_to_draw: list[list[Any]] = [[] for _ in observed]
        strays = []  # Whether each stroke that the drawing lacks is drawn.
        for stroke, is_drawn in output.items():
            if not (matched := canvas.find((stroke,))):
                strays.append(is_drawn)
            for i in members(matched):
                ways_to_draw[i].append(is_drawn)
        return ite(all_of([*map(any_of, ways_to_draw), *map(not_, strays)]), 0.0, math.inf)

    return bits
