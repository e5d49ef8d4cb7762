"""Likelihood ratios of the constraints on a shape's form (its outline, pose and size), and on a whole picture."""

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
STRAIGHT = 4.0
"""A turn of fewer degrees is none."""

POSES = {
    # The chance that a copy is seen as: upright, mirrored left to right, top to bottom, turned, mirrored and turned.
    # A symmetrical outline has several poses, and the parser gives the plainest.
    "upright": (1, 0, 0, 0, 0),
    "mirrored": (0.05, 0.95, 0, 0, 0),
    "upended": (0.05, 0, 0.95, 0, 0),
    "turned": (0.05, 0.01, 0.01, 0.88, 0.05),
    "reflected": (0.02, 0.05, 0.05, 0.05, 0.83),
}

COMPARISONS: dict[str, Callable[[Any], Any]] = {
    # From the logarithm of the ratio of two sizes, to how many times likelier it is than with no comparison.
    "any": np.ones_like,
    "similar": lambda x: 5.5 * np.exp(-(x**2) / (2 * 0.15**2)),
    "smaller": lambda x: 2.2 * soft_below(x, -0.08, 0.05),
    "larger": lambda x: 2.2 * soft_below(-x, -0.08, 0.05),
    "much smaller": lambda x: 3.5 * soft_below(x, -0.45, 0.12),
    "much larger": lambda x: 3.5 * soft_below(-x, -0.45, 0.12),
    "same": lambda x: 2**SIZE_BITS * (np.abs(x) < 0.04),
}

STYLES: dict[str, Callable[[Shape], bool]] = {
    "outlines": lambda shape: not shape.filled and not shape.open,
    "filled": lambda shape: shape.filled and not shape.open,
    "strokes": lambda shape: shape.open,
}

SCALES = (6, 9, 12, 18, 25, 35, 50)
"""About how wide the largest shape is, in per cent of the picture's longer side."""
COUNTS = range(100)
BLANK = 2.0**-5
"""With no constraint about the count, the chance of no shape at all. It is on top of the others' chances."""
NEAR_MISS = 0.03
MORE = 0.8
"""With no constraint about the count, the chance that there is one more shape."""


def size_odds(layout: Layout, comparison: str, a: Index, s: Index) -> Any:
    return COMPARISONS[comparison](np.log(layout.radius[s] / layout.radius[a]))


def pose_odds(layout: Layout, pose: str, a: Index, s: Index) -> Any:
    """Against a pose of any of the five classes, at any angle."""
    mirrored, degrees = layout.turn(a, s)
    straight = degrees < STRAIGHT
    seen = np.where(mirrored, np.where(straight, 1, np.where(degrees > 180 - STRAIGHT, 2, 4)), np.where(straight, 0, 3))
    return np.array(POSES[pose])[seen] * np.where(seen < 3, 2**ANGLE_BITS, 1)


def counts_allowed(rule: str, numbers: tuple[int, ...]) -> range:
    if rule in ("exactly", "from-to"):
        return range(numbers[0], numbers[-1] + 1)
    return range(2 if rule == "even" else 1, COUNTS.stop, 1 if rule == "any-count" else 2)


def count_bits(count: int) -> float:
    return -math.log2((1 - MORE) * MORE ** (count - 1) if count else BLANK)


@cache
def count_odds(count: int, allowed: range) -> float:
    """A count just outside a range is likelier than one far from it."""

    def weight(number: int) -> float:
        beyond = max(allowed[0] - number, number - allowed[-1], 1)
        return 1 if number in allowed else NEAR_MISS * min(len(allowed), 3) * 4 ** (1 - beyond) * (allowed.step == 1)

    return weight(count) / sum(
        weight(number) * 2 ** -count_bits(number) for number in COUNTS[min(count, allowed[0], 1) :]
    )


def style_odds(scene: Scene, style: str) -> float:
    """A picture's shapes share a style as a rule, so the statement saves the choice of one."""
    return len(STYLES) * all(map(STYLES[style], scene.shapes)) if scene.shapes else 1


def scale_odds(scene: Scene, scale: int) -> float:
    if not scene.shapes:
        return 1
    per_cent = 200 * max(shape.radius for shape in scene.shapes) / max(scene.width, scene.height)
    width = np.clip(per_cent, SCALES[0], SCALES[-1])
    fits = {candidate: math.exp(-(math.log(width / candidate) ** 2) / (2 * 0.25**2)) for candidate in SCALES}
    return len(SCALES) * fits[scale] / sum(fits.values())
