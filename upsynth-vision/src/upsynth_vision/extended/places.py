"""The spatial relations that may place a shape, given earlier ones: "inside a", "in line with a and b", and so on.

Each relation is a function of a `Layout`, the shapes that it refers to, and last the `shape` that it places. Shapes are
indices, or arrays of them. It returns a likelihood ratio: the density of the shape's place under the relation, over its
uniform density under "anywhere". A relation that confines the shape to a point or a curve has a Gaussian error, whose
variance is propagated from the errors in the shapes' centres. A vague one is a soft threshold, divided by an estimate
of the share of places that meet it.

Places are complex numbers, x + iy, from the middle of a picture whose longer side is 128. `PLACES`, at the end, has
each one's wording.
"""

from __future__ import annotations

import cmath
import math
from collections.abc import Callable
from itertools import combinations
from typing import Any, Literal

import numpy as np
from attrs import frozen

from upsynth_vision.layout import Array, Index, Layout

SPAN = 100.0
"""The side of the square over which "anywhere" spreads a shape's centre."""
ARC = 170.0
"""The length of a typical circle that lies within that square."""
INSIDE, TOUCHING = 64.0, 128.0
"""Shapes that lie anywhere are mostly apart: one is inside or against a given other about once in so many."""
NEAR_GAP, FAR_DISTANCE = 14, 0.6 * SPAN
"""Shapes are near if the gap between them is under the first, and far if their distance is over the second."""
MIDDLE_VARIANCE = 36
"""That of each coordinate of a shape "in the middle of the picture"."""
PIXEL_ERROR = 0.4
"""The standard error of a coordinate, from rounding to pixels."""
CENTROID_ERROR = 0.19
"""How far a centroid may be from where a person would say that the shape is, as a share of its radius."""
CURVE_ONLY = 0.15
"""The probability that a shape which should be at a point is only on a related curve through it."""
TINY = 1e-9


@frozen
class Place:
    """A relation, and the earlier shapes that it refers to, which fill the fields of `words`.

    It refers first to `any` earlier shape or a `pair` of consecutive ones, if `chosen` lets the program pick them, and
    then to the `previous` few shapes.
    """

    odds: Callable[..., Any]
    words: str
    previous: int = 0
    chosen: Literal["any", "pair"] | None = None
    exact: bool = False  # Chance seldom meets it.
    common: bool = False  # It has an everyday name, and needs no direction or construction.


def _are_identical(layout: Layout, a: Index, b: Index) -> Any:
    same_form = (layout.outline_id[a] == layout.outline_id[b]) & (layout.radius[a] == layout.radius[b])
    return same_form & (layout.rotation[a] == layout.rotation[b]) & (layout.mirrored[a] == layout.mirrored[b])


def _offset_variance(layout: Layout, a: Index, b: Index, sign: int = 1) -> Any:
    """Returns the variance of each coordinate of the place of `b`, less `sign` times that of `a`.

    The centroids of identical shapes are off in the same way, so their errors cancel in a difference and add in a sum.
    """
    first, second = layout.radius[a], layout.radius[b]
    drift = np.where(_are_identical(layout, a, b), (second - sign * first) ** 2, first**2 + second**2)
    return 2 * PIXEL_ERROR**2 + CENTROID_ERROR**2 * drift


def _linear_combination(layout: Layout, *terms: tuple[Any, Index]) -> tuple[Any, Any]:
    """Returns a sum of places, whose complex weights must add up to 0, and the variance of each of its coordinates."""
    pairs = combinations(terms, 2)
    variance = -sum((p * np.conj(q)).real * _offset_variance(layout, a, b) for (p, a), (q, b) in pairs)
    return sum(weight * layout.place[shape] for weight, shape in terms), np.maximum(variance, PIXEL_ERROR**2)


def _on_curve(error: Any, variance: Any, length: Any) -> Any:
    """Returns the odds of lying anywhere along a curve of this length, with a Gaussian error across it."""
    return SPAN**2 / length * np.exp(-(error**2) / (2 * variance)) / np.sqrt(2 * np.pi * variance)


def _at_point(error: Any, variance: Any) -> Any:
    """Returns the odds of lying at a point, with a Gaussian error in each coordinate."""
    return SPAN**2 * np.exp(-(np.abs(error) ** 2) / (2 * variance)) / (2 * np.pi * variance)


def _ratio(a: Any, b: Any) -> Any:
    """Returns a / b, but finite: a table of a relation also has entries where one shape plays two roles."""
    return a / np.where(np.abs(b) < TINY, TINY, b)


def soft_below(value: Any, limit: float, softness: float) -> Any:
    """Returns a smooth step, from 1 well under the limit to 0 well over it."""
    return (1 - np.tanh((value - limit) / softness)) / 2


def _inside(layout: Layout, a: Index, shape: Index) -> Any:
    """Returns the odds of lying directly inside `a`, with no outline between them."""
    return INSIDE * (layout.contains[a, shape] & (layout.depth[shape] == layout.depth[a] + 1))


def _centred(layout: Layout, a: Index, shape: Index) -> Any:
    """Returns the odds of lying within a third of the radius from the centre of `a`: a sixth of its inside."""
    distance = np.abs(layout.place[shape] - layout.place[a]) / layout.radius[a]
    return _inside(layout, a, shape) * 6 * soft_below(distance, limit=0.33, softness=0.1)


def _at_edge(layout: Layout, a: Index, shape: Index) -> Any:
    """Returns the odds of lying in the outer third of the inside of `a`."""
    return (
        _inside(layout, a, shape) * 3 * soft_below(layout.gap[a, shape] / layout.radius[a], limit=0.18, softness=0.06)
    )


def _touching(layout: Layout, a: Index, shape: Index) -> Any:
    return TOUCHING * layout.touches[a, shape]


def _near(layout: Layout, a: Index, shape: Index) -> Any:
    ring_area = 2 * np.pi * (layout.radius[a] + layout.radius[shape] + NEAR_GAP / 2) * NEAR_GAP
    are_apart = ~(layout.contains[a, shape] | layout.contains[shape, a])
    return np.maximum(1, SPAN**2 / ring_area) * soft_below(layout.gap[a, shape], NEAR_GAP, softness=5) * are_apart


def _far(layout: Layout, a: Index, shape: Index) -> Any:
    share_of_places = np.clip(np.abs(layout.place[a]) / SPAN + 0.05, 0.2, 0.75)  # More are far from a corner.
    return soft_below(-np.abs(layout.place[shape] - layout.place[a]), -FAR_DISTANCE, softness=8) / share_of_places


def _towards(direction: complex) -> Callable[..., Array]:
    """Returns the relation of lying further in a direction than `a`, such as "left of"."""

    def odds(layout: Layout, a: Index, shape: Index) -> Any:
        share_of_places = np.clip(0.5 - (layout.place[a] / direction).real / SPAN, 0.2, 1)
        return soft_below(-((layout.place[shape] - layout.place[a]) / direction).real, 0, softness=3) / share_of_places

    return odds


def _in_half(direction: complex) -> Callable[..., Array]:
    return lambda layout, shape: 2 * soft_below(-(layout.place[shape] / direction).real, 0, softness=3)


def _in_middle(layout: Layout, shape: Index) -> Any:
    return _at_point(layout.place[shape], MIDDLE_VARIANCE)


def _aligned(direction: complex) -> Callable[..., Array]:
    """Returns the relation of lying on the line through `a` that has this direction."""
    return lambda layout, a, shape: _on_curve(
        ((layout.place[shape] - layout.place[a]) / direction).imag, _offset_variance(layout, a, shape), SPAN
    )


def _opposite(x: int, y: int) -> Callable[..., Array]:
    """Returns the relation of lying at the place of `a`, with its coordinates multiplied by these signs."""

    def odds(layout: Layout, a: Index, shape: Index) -> Any:
        across, down = (_offset_variance(layout, a, shape, sign) for sign in (x, y))
        here, there = layout.place[shape], layout.place[a]
        return _on_curve(here.real - x * there.real, across, SPAN) * _on_curve(here.imag - y * there.imag, down, SPAN)

    return odds


def _along(layout: Layout, a: Index, b: Index, shape: Index) -> Any:
    """Returns the place of `shape` in the frame where `a` is at 0 and `b` at 1."""
    return _ratio(layout.place[shape] - layout.place[a], layout.place[b] - layout.place[a])


def _heading(layout: Layout, a: Index, b: Index) -> Any:
    """Returns the unit factor that turns the step from `a` to `b` onto the real axis."""
    return np.exp(-1j * np.angle(layout.place[b] - layout.place[a]))


def _in_line(layout: Layout, a: Index, b: Index, shape: Index) -> Any:
    t = _along(layout, a, b, shape).real
    error, variance = _linear_combination(layout, (1, shape), (t - 1, a), (-t, b))
    return _on_curve(np.abs(error), variance, SPAN)


def _between(layout: Layout, a: Index, b: Index, shape: Index) -> Any:
    t = _along(layout, a, b, shape).real
    room = np.abs(layout.place[b] - layout.place[a]) - layout.radius[a] - layout.radius[b] - 2 * layout.radius[shape]
    return _in_line(layout, a, b, shape) * SPAN / np.clip(room, SPAN / 5, SPAN) * ((t > 0) & (t < 1))


def _isosceles(layout: Layout, apex: Index, a: Index, b: Index) -> tuple[Any, Any, Any]:
    """Returns the difference of two distances from the apex, its variance, and its slope as the apex moves."""
    p, q = _heading(layout, apex, a), _heading(layout, apex, b)
    error, variance = _linear_combination(layout, (p, a), (-q, b), (q - p, apex))
    return error.real, variance, np.abs(q - p)


def _equidistant(layout: Layout, a: Index, b: Index, shape: Index) -> Any:
    error, variance, slope = _isosceles(layout, shape, a, b)
    return _on_curve(error, variance, SPAN) * slope


def _orbit(layout: Layout, a: Index, b: Index, shape: Index) -> Any:
    error, variance, _ = _isosceles(layout, a, b, shape)
    return _on_curve(error, variance, _arc(layout, a, b))


def _arc(layout: Layout, a: Index, b: Index) -> Any:
    """Returns about how much of a circle, with the radius from `a` to `b`, lies within the picture."""
    return np.clip(5 * np.abs(layout.place[b] - layout.place[a]), SPAN, ARC)


def _right_angle(layout: Layout, a: Index, b: Index, shape: Index) -> Any:
    turn = 1j * _along(layout, a, b, shape).imag
    error, variance = _linear_combination(layout, (1, shape), (-1 - turn, b), (turn, a))
    return _on_curve(np.abs(error), variance, SPAN)


def _as_far(layout: Layout, a: Index, b: Index, c: Index, shape: Index) -> Any:
    p, q = _heading(layout, a, b), _heading(layout, c, shape)
    error, variance = _linear_combination(layout, (p, b), (-p, a), (-q, shape), (q, c))
    return _on_curve(error.real, variance, _arc(layout, a, b))


def _same_way(layout: Layout, a: Index, b: Index, c: Index, shape: Index) -> Any:
    t = _ratio(layout.place[shape] - layout.place[c], layout.place[b] - layout.place[a]).real
    error, variance = _linear_combination(layout, (1, shape), (-1, c), (-t, b), (t, a))
    return _on_curve(np.abs(error), variance, SPAN / 2) * (t > 0)


def _point_or_curve(point: Any, curve: Any) -> Any:
    """Returns a mixture of two odds. A few examples on a curve may all lie at one point of it by chance."""
    return (1 - CURVE_ONLY) * point + CURVE_ONLY * curve


def _same_offset(layout: Layout, a: Index, b: Index, c: Index, shape: Index) -> Any:
    point = _at_point(*_linear_combination(layout, (1, shape), (-1, c), (-1, b), (1, a)))
    return _point_or_curve(point, _same_way(layout, a, b, c, shape))


def _reflected(layout: Layout, a: Index, b: Index, c: Index, shape: Index) -> Any:
    at = _along(layout, a, b, c)
    # An error in the mirror's direction grows with the distance from the middle of `a` and `b`.
    variance = (_offset_variance(layout, a, b) + _offset_variance(layout, c, shape)) * (1 + np.abs(at - 0.5) ** 2)
    error = layout.place[shape] - layout.place[b] + at.conj() * (layout.place[b] - layout.place[a])
    return _point_or_curve(_at_point(error, variance), _as_far(layout, a, c, b, shape))


def _corner(degrees: float) -> Callable[..., Array]:
    """Returns the relation of repeating the step from `a` to `b`, after a turn by so many degrees either way."""
    turns = [cmath.rect(1, math.radians(sign * degrees)) for sign in (1, -1)]
    return lambda layout, a, b, shape: np.mean(
        [_at_point(*_linear_combination(layout, (1, shape), (-1 - z, b), (z, a))) for z in turns], axis=0
    )


def _same_turn(layout: Layout, a: Index, b: Index, c: Index, shape: Index) -> Any:
    """Returns the odds of being the next corner of a regular polygon. Its error is linearised in the four places."""
    z = _along(layout, a, b, c) - 1  # The second step over the first.
    are_equally_long = soft_below(np.abs(np.abs(z) - 1), limit=0.25, softness=0.05)
    error, variance = _linear_combination(layout, (1, shape), (-1 - 2 * z, c), (2 * z + z**2, b), (-(z**2), a))
    return are_equally_long * _at_point(error, variance)


def _on_circle(layout: Layout, a: Index, b: Index, c: Index, shape: Index) -> Any:
    at = _along(layout, a, b, c)
    circumcentre = layout.place[a] + (layout.place[b] - layout.place[a]) * _ratio(at - np.abs(at) ** 2, 2j * at.imag)
    error = np.abs(layout.place[shape] - circumcentre) - np.abs(layout.place[a] - circumcentre)
    variance = _offset_variance(layout, a, b) + _offset_variance(layout, b, c) + _offset_variance(layout, c, shape)
    return _on_curve(error, variance, ARC)


PLACES = {
    "inside": Place(_inside, "inside {0}", chosen="any", exact=True, common=True),
    "centred": Place(_centred, "in the middle of {0}", chosen="any", exact=True),
    "at-edge": Place(_at_edge, "inside {0} near its edge", chosen="any", exact=True),
    "touching": Place(_touching, "touching {0}", chosen="any", exact=True, common=True),
    "near": Place(_near, "near {0}", 1, common=True),
    "far": Place(_far, "far from {0}", 1),
    "left-of": Place(_towards(-1), "left of {0}", 1),
    "right-of": Place(_towards(1), "right of {0}", 1),
    "above": Place(_towards(-1j), "above {0}", 1),
    "below": Place(_towards(1j), "below {0}", 1),
    "left-half": Place(_in_half(-1), "in the left half"),
    "right-half": Place(_in_half(1), "in the right half"),
    "top-half": Place(_in_half(-1j), "in the top half"),
    "bottom-half": Place(_in_half(1j), "in the bottom half"),
    "middle": Place(_in_middle, "in the middle of the picture"),
    "level": Place(_aligned(1), "level with {0}", 1, common=True),
    "plumb": Place(_aligned(1j), "straight above or below {0}", 1, common=True),
    "flip-x": Place(_opposite(-1, 1), "at the left-right mirror place of {0}", 1, exact=True, common=True),
    "flip-y": Place(_opposite(1, -1), "at the top-bottom mirror place of {0}", 1, exact=True),
    "flip-xy": Place(_opposite(-1, -1), "opposite {0} across the picture's middle", 1, exact=True),
    "in-line": Place(_in_line, "in line with {0} and {1}", 2, common=True),
    "between": Place(_between, "between {0} and {1}", 2, common=True),
    "equidistant": Place(_equidistant, "equally far from {0} and {1}", 2, common=True),
    "right-angle": Place(_right_angle, "at a right angle from {0} through {1}", 2),
    "square": Place(_corner(90), "at the next corner of a square after {0} and {1}", 2, common=True),
    "triangle": Place(_corner(120), "in an equilateral triangle with {0} and {1}", 2),
    "orbit": Place(_orbit, "as far from {0} as {1} is", 1, "any", common=True),
    "as-far": Place(_as_far, "as far from {2} as {1} is from {0}", 1, "pair", common=True),
    "same-way": Place(_same_way, "in the direction from {2} that {1} is from {0}", 1, "pair"),
    "offset": Place(_same_offset, "offset from {2} as {1} is from {0}", 1, "pair", exact=True, common=True),
    "reflected": Place(_reflected, "opposite {2} in the mirror that swaps {0} and {1}", 1, "pair", exact=True),
    "same-turn": Place(_same_turn, "one more even step and turn on from {0}, {1} and {2}", 3, exact=True, common=True),
    "on-circle": Place(_on_circle, "on the circle through {0}, {1} and {2}", 3),
}
PARTNERS = ("touching", "inside", "near", "level", "plumb", "flip-x", "flip-y", "flip-xy")
"""The relations that every shape may have with some other."""
