"""The all-or-nothing likelihood of Wang and Fan (2020), section 3.1."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

from upsynth import NoiseModel, all_of, any_of, ite, not_
from upsynth_library.geometry.bitsets import members
from upsynth_library.geometry.canvas import Canvas
from upsynth_library.geometry.strokes import Drawing, Stroke


class Ink(dict[Stroke, Any]):
    """A program's output: strokes, each with whether it is drawn. While a solver searches, that is a term."""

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
        canvas, strays = Canvas.of(observed, tolerance), []
        if output.all_drawn:
            return 0.0 if 0 < canvas.find(output) == canvas.everything else math.inf
        conditions: list[list[Any]] = [[] for _ in observed]
        for stroke, is_drawn in output.items():
            if not (hits := canvas.find((stroke,))):
                strays.append(is_drawn)
            for i in members(hits):
                conditions[i].append(is_drawn)
        return ite(all_of([*map(any_of, conditions), *map(not_, strays)]), 0.0, math.inf)

    return bits
