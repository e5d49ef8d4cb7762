"""The permutation noise model of Eq. 32 to 40."""

from __future__ import annotations

from typing import Any

import numpy as np

from upsynth import total, vectorized
from upsynth_vision.layout import Index, Layout, layout_of
from upsynth_vision.paper.denotation import Assertion, Bearing, Draw, Locate, Output
from upsynth_vision.scene import Scene

DELTA = 3.0
JITTER = 7.0
SCALE_TOLERANCE = 0.08
"""Eq. 34 asks for equal scales, which measured ones never are."""
TURN_TOLERANCE = 4.0
OUTLIER_BITS = 10_000.0
"""For a picture with another number of shapes than the program draws. It is more than any program charges."""

Order = tuple[Index, ...]


def noise(scene: Scene, output: Output) -> Any:
    if len(scene.shapes) != len(output.draws):
        return OUTLIER_BITS
    layout = layout_of(scene)
    return total(
        _bits(layout, command, output.order) for command in (*output.draws, *output.assertions, *output.locates)
    )


def step_bits(layout: Layout, said: Draw | Assertion | Locate, order: Order) -> Any:
    if isinstance(said, Assertion):
        if said.rule == "option":
            return 1.0
        there = (layout.holds if said.relation == "contains" else layout.touches)[order[said.a], order[said.b]]
        holds = there == (said.rule == "assert")
    else:
        holds = _draws(layout, said, order) if isinstance(said, Draw) else _locates(layout, said, order)
    return np.where(holds, 0.0, np.inf)


_bits = vectorized(step_bits)


def _draws(layout: Layout, draw: Draw, order: Order) -> Any:
    """Eq. 33 and 34. A turned or mirrored copy is another shape."""
    if draw.like is None:
        return True
    a, b = order[draw.like], order[draw.step]
    mirrored, degrees = layout.turn(a, b)
    same = (layout.kind[a] == layout.kind[b]) & ~mirrored & (degrees < TURN_TOLERANCE)
    growth = np.log(layout.radius[b] / layout.radius[a])
    if draw.power and not draw.fixed:
        return same & (growth * draw.power <= 0)
    z = np.log(layout.radius[order[draw.fixed[0]]] / layout.radius[order[draw.fixed[1]]]) if draw.fixed else 0
    return same & (np.abs(growth - draw.power * z) < SCALE_TOLERANCE)


def _locates(layout: Layout, locate: Locate, order: Order) -> Any:
    def stride(step: int) -> Any:
        return layout.place[order[step]] - layout.place[order[step - 1]]

    def heading(step: int) -> Any:
        return np.exp(1j * np.angle(stride(step)))

    def direction(bearing: Bearing) -> Any:
        first = heading(bearing.like)
        angle = heading(bearing.to) / first / 1j**bearing.to_quarters if bearing.times else 1
        return first * 1j**bearing.quarters * angle**bearing.times

    here, before, like = layout.place[order[locate.step]], layout.place[order[locate.step - 1]], locate.like
    match locate.rule:
        case "teleport":
            return like is None or _within(here - layout.place[order[like]], DELTA)
        case "flip-X":
            return _within(here + before.conj(), DELTA)
        case "flip-Y":
            return _within(here - before.conj(), DELTA)
        case "jitter":
            if like is None:
                return _within(here - before, JITTER + DELTA)
            return _within(here - before - stride(like), DELTA)
    along = direction(locate.bearing) if locate.bearing else heading(locate.step)
    length = np.maximum(0, ((here - before) / along).real) if like is None else np.abs(stride(like))
    return _within(here - before - length * along, DELTA)


def _within(error: Any, most: float) -> Any:
    """Eq. 35 and 36."""
    return np.maximum(np.abs(error.real), np.abs(error.imag)) < most
