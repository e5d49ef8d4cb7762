"""Where a shape may lie, given earlier ones.

Each function takes a layout, the shapes that it refers to, and last the shape `s` that it places. It returns how many
times likelier the place of `s` is under the relation than under "anywhere".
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
"""How much of a typical circle lies within that square."""
INSIDE, TOUCHING = 64.0, 128.0
"""Shapes that lie anywhere are mostly apart: one is inside or against a given other about once in so many."""
GRAIN = 0.4
"""The standard error of a coordinate, from rounding to pixels."""
DRIFT = 0.19
"""How far a centroid may be from where a person would say that the shape is, as a share of its radius."""
CURVE_ONLY = 0.15
TINY = 1e-9


@frozen
class Place:
    """A relation, its wording, and whom it refers to.

    It refers to `any` earlier shape or a `pair` of consecutive ones, as the program chooses, and then to the `last`
    few shapes. It is `exact` if chance seldom meets it. Its `weight` is its share of the grammar's prior: a relation
    that has a common name counts for more than one that needs a direction or a construction.
    """

    odds: Callable[..., Any]
    words: str
    last: int = 0
    chosen: Literal["any", "pair"] | None = None
    exact: bool = False
    weight: float = 1


def _blur(v: Layout, a: Index, b: Index) -> Any:
    """The variance of each coordinate of the offset between two shapes. Identical shapes drift alike."""
    alike = (v.kind[a] == v.kind[b]) & (v.radius[a] == v.radius[b])
    alike &= (v.rotation[a] == v.rotation[b]) & (v.mirrored[a] == v.mirrored[b])
    return 2 * GRAIN**2 + ~alike * DRIFT**2 * (v.radius[a] ** 2 + v.radius[b] ** 2)


def _combined(v: Layout, *terms: tuple[Any, Index]) -> tuple[Any, Any]:
    """A sum of places with complex weights that add up to 0, and the variance of each of its coordinates."""
    pairs = combinations(terms, 2)
    variance = -sum((p * np.conj(q)).real * _blur(v, a, b) for (p, a), (q, b) in pairs)
    return sum(weight * v.place[shape] for weight, shape in terms), np.maximum(variance, GRAIN**2)


def _on_curve(error: Any, variance: Any, length: Any) -> Any:
    return SPAN**2 / length * np.exp(-(error**2) / (2 * variance)) / np.sqrt(2 * np.pi * variance)


def _at_point(error: Any, variance: Any) -> Any:
    return SPAN**2 * np.exp(-(np.abs(error) ** 2) / (2 * variance)) / (2 * np.pi * variance)


def _ratio(a: Any, b: Any) -> Any:
    """Tables also hold the entries where one shape stands in two roles, which must stay finite."""
    return a / np.where(np.abs(b) < TINY, TINY, b)


def below(value: Any, limit: float, softness: float) -> Any:
    """From 1 well under the limit to 0 well over it."""
    return (1 - np.tanh((value - limit) / softness)) / 2


def _inside(v: Layout, a: Index, s: Index) -> Any:
    """Directly inside, with no outline between them."""
    return INSIDE * (v.holds[a, s] & (v.depth[s] == v.depth[a] + 1))


def _centred(v: Layout, a: Index, s: Index) -> Any:
    return _inside(v, a, s) * 6 * below(np.abs(v.place[s] - v.place[a]) / v.radius[a], 0.33, 0.1)


def _at_edge(v: Layout, a: Index, s: Index) -> Any:
    return _inside(v, a, s) * 3 * below(v.gap[a, s] / v.radius[a], 0.18, 0.06)


def _touching(v: Layout, a: Index, s: Index) -> Any:
    return TOUCHING * v.touches[a, s]


def _near(v: Layout, a: Index, s: Index) -> Any:
    band = 2 * np.pi * (v.radius[a] + v.radius[s] + 7) * 14
    return np.maximum(1, SPAN**2 / band) * below(v.gap[a, s], 14, 5) * ~(v.holds[a, s] | v.holds[s, a])


def _far(v: Layout, a: Index, s: Index) -> Any:
    room = np.clip(np.abs(v.place[a]) / SPAN + 0.05, 0.2, 0.75)
    return below(-np.abs(v.place[s] - v.place[a]), -0.6 * SPAN, 8) / room


def _towards(direction: complex) -> Callable[..., Array]:
    def odds(v: Layout, a: Index, s: Index) -> Any:
        room = np.clip(0.5 - (v.place[a] / direction).real / SPAN, 0.2, 1)
        return below(-((v.place[s] - v.place[a]) / direction).real, 0, 3) / room

    return odds


def _in_half(direction: complex) -> Callable[..., Array]:
    return lambda v, s: 2 * below(-(v.place[s] / direction).real, 0, 3)


def _in_middle(v: Layout, s: Index) -> Any:
    return _at_point(v.place[s], 36)


def _aligned(direction: complex) -> Callable[..., Array]:
    return lambda v, a, s: _on_curve(((v.place[s] - v.place[a]) / direction).imag, _blur(v, a, s), SPAN)


def _opposite(x: int, y: int) -> Callable[..., Array]:
    """The place of `a` with its coordinates multiplied by these signs."""

    def odds(v: Layout, a: Index, s: Index) -> Any:
        # The drifts of copies add up along a flipped axis, where they would otherwise cancel.
        flipped = _blur(v, a, s) + 2 * DRIFT**2 * v.radius[a] * v.radius[s]
        across, down = (flipped if sign < 0 else _blur(v, a, s) for sign in (x, y))
        here, there = v.place[s], v.place[a]
        return _on_curve(here.real - x * there.real, across, SPAN) * _on_curve(here.imag - y * there.imag, down, SPAN)

    return odds


def _along(v: Layout, a: Index, b: Index, s: Index) -> Any:
    """The place of `s`, where `a` is at 0 and `b` at 1."""
    return _ratio(v.place[s] - v.place[a], v.place[b] - v.place[a])


def _heading(v: Layout, a: Index, b: Index) -> Any:
    """The factor that turns the step from `a` to `b` into its length."""
    return np.exp(-1j * np.angle(v.place[b] - v.place[a]))


def _in_line(v: Layout, a: Index, b: Index, s: Index) -> Any:
    t = _along(v, a, b, s).real
    error, variance = _combined(v, (1, s), (t - 1, a), (-t, b))
    return _on_curve(np.abs(error), variance, SPAN)


def _between(v: Layout, a: Index, b: Index, s: Index) -> Any:
    t, room = _along(v, a, b, s).real, np.abs(v.place[b] - v.place[a]) - v.radius[a] - v.radius[b] - 2 * v.radius[s]
    return _in_line(v, a, b, s) * SPAN / np.clip(room, SPAN / 5, SPAN) * (t > 0) * (t < 1)


def _isosceles(v: Layout, apex: Index, a: Index, b: Index) -> tuple[Any, Any, Any]:
    """The difference of two distances from the apex, its variance, and how fast it changes as the apex moves."""
    p, q = _heading(v, apex, a), _heading(v, apex, b)
    error, variance = _combined(v, (p, a), (-q, b), (q - p, apex))
    return error.real, variance, np.abs(q - p)


def _equidistant(v: Layout, a: Index, b: Index, s: Index) -> Any:
    error, variance, slope = _isosceles(v, s, a, b)
    return _on_curve(error, variance, SPAN) * slope


def _orbit(v: Layout, a: Index, b: Index, s: Index) -> Any:
    error, variance, _ = _isosceles(v, a, b, s)
    return _on_curve(error, variance, _arc(v, a, b))


def _arc(v: Layout, a: Index, b: Index) -> Any:
    """About how much of a circle of this radius lies within the picture."""
    return np.clip(5 * np.abs(v.place[b] - v.place[a]), SPAN, ARC)


def _right_angle(v: Layout, a: Index, b: Index, s: Index) -> Any:
    turn = 1j * _along(v, a, b, s).imag
    error, variance = _combined(v, (1, s), (-1 - turn, b), (turn, a))
    return _on_curve(np.abs(error), variance, SPAN)


def _as_far(v: Layout, a: Index, b: Index, c: Index, s: Index) -> Any:
    p, q = _heading(v, a, b), _heading(v, c, s)
    error, variance = _combined(v, (p, b), (-p, a), (-q, s), (q, c))
    return _on_curve(error.real, variance, _arc(v, a, b))


def _same_way(v: Layout, a: Index, b: Index, c: Index, s: Index) -> Any:
    t = _ratio(v.place[s] - v.place[c], v.place[b] - v.place[a]).real
    error, variance = _combined(v, (1, s), (-1, c), (-t, b), (t, a))
    return _on_curve(np.abs(error), variance, SPAN / 2) * (t > 0)


def _or_only(point: Any, curve: Any) -> Any:
    """A few examples on a curve may all lie at one point of it by chance, so the rest of the curve still counts."""
    return (1 - CURVE_ONLY) * point + CURVE_ONLY * curve


def _same_offset(v: Layout, a: Index, b: Index, c: Index, s: Index) -> Any:
    return _or_only(_at_point(*_combined(v, (1, s), (-1, c), (-1, b), (1, a))), _same_way(v, a, b, c, s))


def _reflected(v: Layout, a: Index, b: Index, c: Index, s: Index) -> Any:
    at = _along(v, a, b, c)
    variance = (_blur(v, a, b) + _blur(v, c, s)) * (1 + np.abs(at - 0.5) ** 2)
    point = _at_point(v.place[s] - v.place[b] + at.conj() * (v.place[b] - v.place[a]), variance)
    return _or_only(point, _as_far(v, a, c, b, s))


def _corner(degrees: float) -> Callable[..., Array]:
    """The last step again, turned either way."""
    turns = [cmath.rect(1, math.radians(sign * degrees)) for sign in (1, -1)]
    return lambda v, a, b, s: np.mean([_at_point(*_combined(v, (1, s), (-1 - z, b), (z, a))) for z in turns], axis=0)


def _same_turn(v: Layout, a: Index, b: Index, c: Index, s: Index) -> Any:
    z = _along(v, a, b, c) - 1
    even = below(np.abs(np.abs(z) - 1), 0.25, 0.05)
    return even * _at_point(*_combined(v, (1, s), (-1 - 2 * z, c), (2 * z + z**2, b), (-(z**2), a)))


def _on_circle(v: Layout, a: Index, b: Index, c: Index, s: Index) -> Any:
    at = _along(v, a, b, c)
    centre = v.place[a] + (v.place[b] - v.place[a]) * _ratio(at - np.abs(at) ** 2, 2j * at.imag)
    error = np.abs(v.place[s] - centre) - np.abs(v.place[a] - centre)
    return _on_curve(error, _blur(v, a, b) + _blur(v, b, c) + _blur(v, c, s), ARC)


PLACES = {
    "inside": Place(_inside, "inside {0}", chosen="any", exact=True, weight=4),
    "centred": Place(_centred, "in the middle of {0}", chosen="any", exact=True),
    "at-edge": Place(_at_edge, "inside {0} near its edge", chosen="any", exact=True),
    "touching": Place(_touching, "touching {0}", chosen="any", exact=True, weight=4),
    "near": Place(_near, "near {0}", 1, weight=4),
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
    "level": Place(_aligned(1), "level with {0}", 1, weight=4),
    "plumb": Place(_aligned(1j), "straight above or below {0}", 1, weight=4),
    "flip-x": Place(_opposite(-1, 1), "at the left-right mirror place of {0}", 1, exact=True, weight=4),
    "flip-y": Place(_opposite(1, -1), "at the top-bottom mirror place of {0}", 1, exact=True),
    "flip-xy": Place(_opposite(-1, -1), "opposite {0} across the picture's middle", 1, exact=True),
    "in-line": Place(_in_line, "in line with {0} and {1}", 2, weight=4),
    "between": Place(_between, "between {0} and {1}", 2, weight=4),
    "equidistant": Place(_equidistant, "equally far from {0} and {1}", 2, weight=4),
    "right-angle": Place(_right_angle, "at a right angle from {0} through {1}", 2),
    "square": Place(_corner(90), "at the next corner of a square after {0} and {1}", 2, weight=4),
    "triangle": Place(_corner(120), "in an equilateral triangle with {0} and {1}", 2),
    "orbit": Place(_orbit, "as far from {0} as {1} is", 1, "any", weight=4),
    "as-far": Place(_as_far, "as far from {2} as {1} is from {0}", 1, "pair", weight=4),
    "same-way": Place(_same_way, "in the direction from {2} that {1} is from {0}", 1, "pair"),
    "offset": Place(_same_offset, "offset from {2} as {1} is from {0}", 1, "pair", exact=True, weight=4),
    "reflected": Place(_reflected, "opposite {2} in the mirror that swaps {0} and {1}", 1, "pair", exact=True),
    "same-turn": Place(_same_turn, "one more even step and turn on from {0}, {1} and {2}", 3, exact=True, weight=4),
    "on-circle": Place(_on_circle, "on the circle through {0}, {1} and {2}", 3),
}
PARTNERS = ("touching", "inside", "near", "level", "plumb", "flip-x", "flip-y", "flip-xy")
"""The relations that every shape may have with some other."""
