"""Likelihood ratios of the constraints on a shape's pose and size, and on a picture's count, style and scale.

Each `*_odds` function returns how many times likelier what is seen becomes, once a program states the constraint. The
noise model takes log2 of that as the bits saved. For example, `size_odds(layout, "same", a, b)` is 16 if shapes `a` and
`b` are equally large, and 0 if not. Shapes are indices into the arrays of a `Layout`, or arrays of indices.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from upsynth_vision.extended.places import soft_below
from upsynth_vision.layout import Index, Layout
from upsynth_vision.scene import Scene, Shape

SIZE_BITS = ANGLE_BITS = 4.0
"""The cost of a shape's size, and of its angle, when nothing is said of them."""
LEAST_TURN = 4.0
"""A copy that is turned by fewer degrees is not turned."""

UPRIGHT, MIRRORED, UPENDED, TURNED, REFLECTED = range(5)
POSES = {
    "upright": (1, 0, 0, 0, 0),
    "mirrored": (0.05, 0.95, 0, 0, 0),  # Left to right.
    "upended": (0.05, 0, 0.95, 0, 0),  # Mirrored top to bottom.
    "turned": (0.05, 0.01, 0.01, 0.88, 0.05),
    "reflected": (0.02, 0.05, 0.05, 0.05, 0.83),  # Mirrored and turned.
}
"""For each true pose of a copy, the probability that the parser reports each of the five, in the same order.

They can differ because a symmetrical outline has several poses, of which the parser gives the plainest.
"""

COMPARISONS: dict[str, Callable[[Any], Any]] = {
    "any": np.ones_like,
    "similar": lambda log_ratio: 5.5 * np.exp(-(log_ratio**2) / (2 * 0.15**2)),
    "smaller": lambda log_ratio: 2.2 * soft_below(log_ratio, limit=-0.08, softness=0.05),
    "larger": lambda log_ratio: 2.2 * soft_below(-log_ratio, limit=-0.08, softness=0.05),
    "much smaller": lambda log_ratio: 3.5 * soft_below(log_ratio, limit=-0.45, softness=0.12),
    "much larger": lambda log_ratio: 3.5 * soft_below(-log_ratio, limit=-0.45, softness=0.12),
    "same": lambda log_ratio: 2**SIZE_BITS * (np.abs(log_ratio) < 0.04),
}
"""The odds of each comparison of two sizes. Its factor is an estimate of 1 over the chance that any two meet it."""

STYLES: dict[str, Callable[[Shape], bool]] = {
    "outlines": lambda shape: not shape.filled and not shape.open,
    "filled": lambda shape: shape.filled and not shape.open,
    "strokes": lambda shape: shape.open,
}

SCALES = (6, 9, 12, 18, 25, 35, 50)
"""About how wide the largest shape is, in per cent of the picture's longer side."""
SCALE_SPREAD = 0.25
"""The standard deviation of the logarithm of that width, about the stated scale."""
COUNT_LIMIT = 100
"""More shapes than any picture has."""
ONE_MORE_CHANCE, BLANK_CHANCE = 0.8, 2.0**-5
"""With no constraint, the number of shapes is geometric with this ratio. A blank picture's chance is on top of that."""
NEAR_MISS, MISS_DECAY = 0.03, 4
"""The weight of a count just outside its range, per allowed count up to three; and its fall with each further shape."""


def size_odds(layout: Layout, comparison: str, reference: Index, shape: Index) -> Any:
    return COMPARISONS[comparison](np.log(layout.radius[shape] / layout.radius[reference]))


def pose_odds(layout: Layout, pose: str, original: Index, copy: Index) -> Any:
    """Returns the odds of a copy's pose. The three poses that fix the angle also save its bits."""
    mirrored, degrees = layout.relative_pose(original, copy)
    is_unturned, is_half_turned = degrees < LEAST_TURN, degrees > 180 - LEAST_TURN
    if_mirrored = np.where(is_unturned, MIRRORED, np.where(is_half_turned, UPENDED, REFLECTED))
    reported = np.where(mirrored, if_mirrored, np.where(is_unturned, UPRIGHT, TURNED))
    return np.array(POSES[pose])[reported] * np.where(reported < TURNED, 2**ANGLE_BITS, 1)


def counts_allowed(rule: str, numbers: tuple[int, ...]) -> range:
    """Returns the numbers of shapes that meet a count rule, whose arguments are `numbers`."""
    if rule in ("exactly", "from-to"):
        return range(numbers[0], numbers[-1] + 1)
    return range(2 if rule == "even" else 1, COUNT_LIMIT, 1 if rule == "any-count" else 2)


def count_bits(count: int) -> float:
    """Returns the cost of a number of shapes, when nothing is said of it."""
    return -math.log2((1 - ONE_MORE_CHANCE) * ONE_MORE_CHANCE ** (count - 1) if count else BLANK_CHANCE)


@cache
def count_odds(count: int, allowed: range) -> float:
    """Returns the odds of a number of shapes. The parser may miscount, so one near an unbroken range keeps some."""

    def weight(number: int) -> float:
        if number in allowed:
            return 1
        miss = max(allowed[0] - number, number - allowed[-1], 1)
        return NEAR_MISS * min(len(allowed), 3) * float(MISS_DECAY ** (1 - miss)) if allowed.step == 1 else 0

    possible = range(min(count, allowed[0], 1), COUNT_LIMIT)  # It has 0 only if that is seen or allowed.
    return weight(count) / sum(weight(number) * 2 ** -count_bits(number) for number in possible)


def style_odds(scene: Scene, style: str) -> float:
    """Returns the odds of a style. A picture's shapes usually share one, so stating it saves only that one choice."""
    if not scene.shapes:
        return 1
    return len(STYLES) if all(map(STYLES[style], scene.shapes)) else 0


def scale_odds(scene: Scene, scale: int) -> float:
    """Returns the odds of the largest shape's width, which is log-normal about one of `SCALES`."""
    if not scene.shapes:
        return 1
    diameter = 2 * max(shape.radius for shape in scene.shapes)
    per_cent = np.clip(100 * diameter / max(scene.width, scene.height), SCALES[0], SCALES[-1])
    densities = {other: math.exp(-(math.log(per_cent / other) ** 2) / (2 * SCALE_SPREAD**2)) for other in SCALES}
    return len(SCALES) * densities[scale] / sum(densities.values())
