"""The all-or-nothing likelihood of section 3.1."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

from upsynth import NoiseModel, all_of, any_of, ite, not_
from upsynth_library.canvas import Canvas, along, members
from upsynth_library.strokes import Drawing, Stroke


class Ink(dict[Stroke, Any]):
    """A program's output: strokes, each with whether it is drawn. While a solver searches, that is a term."""

    all_drawn = False


def drawn(strokes: Iterable[Stroke]) -> Ink:
    output = Ink(dict.fromkeys(strokes, True))
    output.all_drawn = True
    return output


def ink(lines: Iterable[tuple[Drawing, Any]]) -> Ink:
    """The output of these lines, each given as its strokes and whether the program has it."""
    reasons: dict[Stroke, list[Any]] = {}
    for strokes, present in lines:
        for stroke in strokes:
            reasons.setdefault(stroke, []).append(present)
    return Ink({stroke: _any(each) for stroke, each in reasons.items()})


def all_or_nothing(tolerance: float | None) -> NoiseModel:
    """No bits if every stroke is drawn and nothing else is. Anything less is impossible."""

    def bits(observed: Drawing, output: Ink) -> Any:
        if not output:
            return math.inf if observed else 0.0
        canvas, strays = Canvas.of(observed, tolerance), []
        if output.all_drawn:
            return 0.0 if _is_copy(output, canvas) or 0 < canvas.find(output) == canvas.everything else math.inf
        reasons: list[list[Any]] = [[] for _ in observed]
        for stroke, there in output.items():
            if not (hits := canvas.find((stroke,))):
                strays.append(there)
            for i in members(hits):
                reasons[i].append(there)
        return ite(all_of([*map(_any, reasons), *map(not_, strays)]), 0.0, math.inf)

    return bits


def _is_copy(output: Ink, canvas: Canvas) -> bool:
    """Whether the strokes are drawn one by one, in order. A first answer's are, and on large data it must come soon."""
    most = canvas.tolerance
    for own, (a, b, radius, controls) in zip(output, canvas.strokes, strict=False):
        start, end, size, bends = own
        if controls or bends:
            same = along((start, *bends, end), (a, *controls, b), most)
        else:
            same = abs(a - start) <= most >= abs(b - end) or abs(b - start) <= most >= abs(a - end)
        if not same or abs(size - radius) > most or (not size) != (not radius):
            return False
    return len(output) == len(canvas.strokes)


def _any(reasons: list[Any]) -> Any:
    return reasons[0] if len(reasons) == 1 else any_of(reasons)
