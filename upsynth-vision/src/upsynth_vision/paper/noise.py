"""The noise model of turtle programs: Eq. 32 to 40 in the supplement of Ellis, Solar-Lezama and Tenenbaum (2015).

A program's output is a list of constraints on the shapes that its steps draw: `Draw` on an outline and size, `Locate`
on a place, and `Assertion` on containing or touching. A constraint's `like` is the earlier step that it must agree
with. `order[step]` is the picture's shape that a step draws, or an array of such, to score many orders at once.
A constraint costs nothing if it holds within a tolerance, and is infinitely dear if not.

Places are complex numbers, x + iy, from the middle of a picture whose longer side is 128.
"""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np

from upsynth import total, vectorized
from upsynth_vision.layout import Index, Layout, layout_of
from upsynth_vision.paper.denotation import Assertion, Bearing, Command, Draw, Locate, Output
from upsynth_vision.scene import Scene

PLACE_TOLERANCE = 3.0
"""The paper's delta: the greatest error in each coordinate of a place."""
LARGEST_JITTER = 7.0
SCALE_TOLERANCE, TURN_TOLERANCE = 0.08, 4.0
"""How far copies may differ, in the logarithm of their size and in degrees. Measurements are never exactly equal."""
OPTION_BITS = 1.0
"""An optional relation holds in half of the pictures."""
OUTLIER_BITS = 10_000.0
"""For a picture with another number of shapes than the program draws. It is more than any program charges."""

Order = tuple[Index, ...]


def noise(scene: Scene, output: Output) -> Any:
    """Returns the bits of a picture, given a program's output."""
    if len(scene.shapes) != len(output.draws):
        return OUTLIER_BITS
    layout, commands = _cached_layout(scene), (*output.draws, *output.assertions, *output.locates)
    return total(_vectorized_command_bits(layout, command, output.order) for command in commands)


def command_bits(layout: Layout, command: Command, order: Order) -> Any:
    """Returns the bits of one constraint."""
    if isinstance(command, Draw):
        holds = _draw_holds(layout, command, order)
    elif isinstance(command, Locate):
        holds = _locate_holds(layout, command, order)
    elif command.rule == "option":
        return OPTION_BITS
    else:
        holds = _assertion_holds(layout, command, order)
    return np.where(holds, 0.0, np.inf)


_vectorized_command_bits = vectorized(command_bits)
_cached_layout = lru_cache(256)(layout_of)


def _assertion_holds(layout: Layout, assertion: Assertion, order: Order) -> Any:
    """Returns whether a relation is there if it is asserted, and absent if the program is silent about it."""
    relation = layout.contains if assertion.relation == "contains" else layout.touches
    return relation[order[assertion.a], order[assertion.b]] == (assertion.rule == "assert")


def _draw_holds(layout: Layout, draw: Draw, order: Order) -> Any:
    """Returns whether a shape is the copy that it should be (Eq. 33 and 34). A turned or mirrored one is not."""
    if draw.like is None:
        return True
    original, copy = order[draw.like], order[draw.step]
    mirrored, degrees = layout.relative_pose(original, copy)
    is_copy = (layout.outline_id[original] == layout.outline_id[copy]) & ~mirrored & (degrees < TURN_TOLERANCE)
    log_ratio = np.log(layout.radius[copy] / layout.radius[original])
    if draw.scale_steps:
        scaled, unscaled = draw.scale_steps
        log_ratio = log_ratio - draw.power * np.log(layout.radius[order[scaled]] / layout.radius[order[unscaled]])
    elif draw.power:  # This pair defines the latent scale, which may be anything up to 1.
        return is_copy & (log_ratio * draw.power <= 0)
    return is_copy & (np.abs(log_ratio) < SCALE_TOLERANCE)


def _locate_holds(layout: Layout, locate: Locate, order: Order) -> Any:
    """Returns whether a shape lies where its command puts the turtle."""

    def displacement(step: int) -> Any:
        return layout.place[order[step]] - layout.place[order[step - 1]]

    def heading(step: int) -> Any:
        return np.exp(1j * np.angle(displacement(step)))

    def direction(bearing: Bearing) -> Any:
        first = heading(bearing.like)
        latent_angle = heading(bearing.angle_step) / first / 1j**bearing.angle_quarters if bearing.angle_multiple else 1
        return first * 1j**bearing.quarters * latent_angle**bearing.angle_multiple

    here, before, like = layout.place[order[locate.step]], layout.place[order[locate.step - 1]], locate.like
    match locate.rule:
        case "teleport":
            return like is None or _is_small(here - layout.place[order[like]])
        case "flip-X":
            return _is_small(here + before.conj())
        case "flip-Y":
            return _is_small(here - before.conj())
        case "jitter":
            if like is None:
                return _is_small(here - before, LARGEST_JITTER + PLACE_TOLERANCE)
            return _is_small(here - before - displacement(like))
    # This is a move. A direction or a length that no earlier move has fixed is the one that fits best.
    along = direction(locate.bearing) if locate.bearing else heading(locate.step)
    length = np.maximum(0, ((here - before) / along).real) if like is None else np.abs(displacement(like))
    return _is_small(here - before - length * along)


def _is_small(error: Any, tolerance: float = PLACE_TOLERANCE) -> Any:
    """Returns whether both coordinates of an error are within the tolerance (Eq. 35 and 36)."""
    return np.maximum(np.abs(error.real), np.abs(error.imag)) < tolerance
