"""The all-or-nothing likelihood of section 3.1."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import Any

from upsynth import NoiseModel, all_of, any_of, ite, not_
from upsynth_library.canvas import Canvas, members
from upsynth_library.strokes import Drawing, Stroke

Ink = Mapping[Stroke, Any]
"""A program's output: strokes, each with whether it is drawn. While a solver searches, that is a term."""


def ink(lines: Iterable[tuple[Drawing, Any]]) -> Ink:
    """The output of these lines, each given as its strokes and whether the program has it."""
    reasons: dict[Stroke, list[Any]] = {}
    for strokes, present in lines:
        for stroke in strokes:
            reasons.setdefault(stroke, []).append(present)
    return {stroke: _any(each) for stroke, each in reasons.items()}


def all_or_nothing(tolerance: float | None) -> NoiseModel:
    """No bits if every stroke is drawn and nothing else is. Anything less is impossible."""

    def bits(observed: Drawing, output: Ink) -> Any:
        canvas, strays = Canvas.of(observed, tolerance), []
        reasons: list[list[Any]] = [[] for _ in observed]
        for stroke, drawn in output.items():
            if not (hits := canvas.find((stroke,))):
                strays.append(drawn)
            for i in members(hits):
                reasons[i].append(drawn)
        return ite(all_of([*map(_any, reasons), *map(not_, strays)]), 0.0, math.inf)

    return bits


def _any(reasons: list[Any]) -> Any:
    return reasons[0] if len(reasons) == 1 else any_of(reasons)
