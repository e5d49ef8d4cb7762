"""Ancestral sampling of new pictures, one shape at a time. Forms and places are drawn by the noise model's bits."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import permutations, product
from random import Random
from typing import Any

import numpy as np
from attrs import evolve, frozen
from scipy.ndimage import distance_transform_edt

from upsynth import NoProgramError
from upsynth_vision import curves, rendering
from upsynth_vision.generator import random_outline
from upsynth_vision.layout import SIDE, Array, Index, Layout, layout_of, middle_of
from upsynth_vision.scene import Outline, Scene, Shape, Traits

APART = 3.5
"""Outlines touch or are this far apart, so that the parser reads a sample as it was meant."""
MARGIN = 2
"""The pixels that a sample leaves free along each edge."""


@frozen
class SamplerTuning:
    """The constants of the search for a new picture."""

    attempts: int = 400
    """How often a picture is started again when its shapes leave no room for the next."""
    sharpness: float = 3
    """Bits count this many times over, so that samples are typical of the concept."""
    unasked_weight: float = 2.0**-10
    """The weight of a copy, a contact or a nesting, before any constraint asks for it."""
    slack_bits: float = 2.0
    """A sample meets each constraint to within this many bits of how well an example does."""

    # For a program with statements, whose samples are perturbed examples
    perturbations: int = 120
    """How many are tried, until one meets the statements."""
    caution: float = 0.93
    """Each strays this much less far from the example than the one before."""
    stretch: float = 0.25
    """The standard deviation of the logarithm of a shape's stretch, at the first try."""
    growth: float = 0.15
    """The same for its size."""
    stray: float = 10
    """The standard deviation of its place, in pixels."""


SAMPLER_TUNING = SamplerTuning()

Bits = Callable[[Layout, tuple[Index, ...]], Any]
"""From a layout and its shapes in drawing order, the last an array of candidates, to their bits; infinite to forbid."""


@frozen
class Plan:
    """One shape to draw. Unless the bits say otherwise, it has the style and about the size of `like`."""

    like: Shape
    form: Bits
    place: Bits
    keeps_outline: bool = False


class _MisfitError(Exception):
    """The shapes so far leave no room for the next."""


def draw_scene(
    plans: Callable[[Random], tuple[Scene, Sequence[Plan]]], rng: Random, attempts: int = SAMPLER_TUNING.attempts
) -> Scene:
    """`plans` gives an example to take sizes from, and the shapes to draw."""
    for attempt in range(attempts):
        example, wanted = plans(rng)
        # A crowd may not fit at the examples' size.
        zoom = SIDE / max(example.width, example.height) * (1 - attempt / attempts / 2)
        shapes: list[Shape] = []
        try:
            for plan in wanted:
                shapes.append(_placed(shapes, _formed(shapes, plan, zoom, rng), plan.place, rng))
        except _MisfitError:
            continue
        return _scene(_in_parse_order(shapes))
    raise NoProgramError(f"no picture met all of the program's statements in {attempts} tries")


def _choose(weights: Array, bits: Bits, layout: Layout, count: int, rng: Random) -> int:
    costs = np.where(weights > 0, bits(layout, (*range(count), count + np.arange(len(weights)))), np.inf)
    if costs.min(initial=np.inf) == np.inf:
        raise _MisfitError
    totals = np.cumsum(weights * np.exp2(SAMPLER_TUNING.sharpness * (costs.min() - costs)))
    return int(totals.searchsorted(rng.random() * totals[-1], "right"))


def _formed(shapes: Sequence[Shape], plan: Plan, zoom: float, rng: Random) -> Shape:
    """A new outline, or a copy of an earlier one in some pose, at some size."""
    sizes = [(plan.like.radius * zoom * math.exp(rng.gauss(0, spread)), spread**-3) for spread in [0.1, 0.5] * 8]
    originals = [shape for i, shape in enumerate(shapes) if all(shape.id != earlier.id for earlier in shapes[:i])]
    outline = plan.like.outline if plan.keeps_outline else _outline(plan.like, rng)
    new = evolve(plan.like, id=len(originals), rotation=0.0, mirrored=False, outline=outline, traits=Traits())
    options = [(evolve(new, radius=size), weight) for size, weight in sizes]
    poses = [(False, 0.0), (True, 0.0), (True, 180.0), *((side, rng.uniform(20, 340)) for side in (False, True))]
    for original, (mirrored, rotation) in product(originals, poses):
        posed = rendering.place(original.outline, 0, 0, 1, rotation=rotation, mirrored=mirrored).outline
        filled = plan.like.filled and not original.open if plan.keeps_outline else original.filled
        copy = evolve(
            original, filled=filled, colour=plan.like.colour, rotation=rotation, mirrored=mirrored, outline=posed
        )
        scaled = [(size, weight) for size, weight in sizes if abs(math.log(size / copy.radius)) > 0.15]
        options += [
            (evolve(copy, radius=size), weight * SAMPLER_TUNING.unasked_weight)
            for size, weight in [(copy.radius, 1e3), *scaled]
        ]
    layout = layout_of(Scene(SIDE, SIDE, (*shapes, *(shape for shape, _ in options))))
    weights = np.array([weight * (shape.radius >= min(3, plan.like.radius * zoom)) for shape, weight in options])
    return options[_choose(weights, plan.form, layout, len(shapes), rng)][0]


def _outline(like: Shape, rng: Random) -> Outline:
    outline = random_outline(rng)
    if not like.open:
        return outline
    arc = curves.from_outline(outline[: len(outline) * 2 // 3])
    stroke = np.append(arc, arc[-2:0:-1]) - arc.mean()
    return curves.to_outline(stroke / curves.radius(stroke))


@frozen
class _Pairs:
    """A table of pairs in which one is a placed shape, and the other may be any of many candidates."""

    rows: Array
    columns: Array

    def __getitem__(self, pair: tuple[Index, Index]) -> Any:
        a, b = pair
        return self.columns[b, a] if np.ndim(a) else self.rows[a, b]


def _placed(shapes: Sequence[Shape], shape: Shape, bits: Bits, rng: Random) -> Shape:
    """Tries every pixel at which the shape lies within the picture and crosses no other."""
    curve = rendering.trace(evolve(shape, x=0, y=0))
    ink = np.unique(_ink(curve).round())
    xs, ys = (np.arange(MARGIN - part.min(), SIDE - MARGIN - part.max()) for part in (ink.real, ink.imag))
    spots = (xs[:, None] + 1j * ys).ravel()
    layout, weights = _candidates(shapes, shape, curve, ink, spots)
    spot = spots[_choose(weights, bits, layout, len(shapes), rng)]
    return evolve(shape, x=float(spot.real), y=float(spot.imag))


def _candidates(shapes: Sequence[Shape], shape: Shape, curve: Array, ink: Array, spots: Array) -> tuple[Layout, Array]:
    """Returns a layout of the placed shapes, followed by `shape` at each spot, and each spot's prior weight."""
    count = len(shapes)
    pixels = (spots.imag * SIDE + spots.real).astype(int)[:, None] + (ink.imag * SIDE + ink.real).astype(int)
    gap = np.zeros((count, count + len(spots)))
    holds, held, touches = np.zeros((3, *gap.shape), bool)
    weights = np.ones(len(spots))
    for i, other in enumerate(shapes):
        distances = _signed_distances(other).ravel()[pixels]
        nearest, farthest = distances.min(1), distances.max(1)
        gap[i, count:] = np.maximum(0, np.maximum(nearest, -farthest))
        holds[i, count:] = farthest < 0
        held[i, count:] = (nearest > 0) & curves.encloses(curve, rendering.trace(other)[0] - spots)
        touches[i, count:] = (nearest == 1) & ~held[i, count:]
        weights *= touches[i, count:] | (gap[i, count:] >= APART)
    weights *= SAMPLER_TUNING.unasked_weight ** (holds | held | touches)[:, count:].sum(0)
    scene = Scene(SIDE, SIDE, (*shapes, shape), _scene(tuple(shapes)).contains)
    known, who = layout_of(scene), np.minimum(np.arange(gap.shape[1]), count)
    layout = Layout(
        place=np.append(known.place[:count], spots - middle_of(scene)),
        radius=known.radius[who],
        kind=known.kind[who],
        rotation=known.rotation[who],
        mirrored=known.mirrored[who],
        depth=np.append(known.depth[:count], holds[:, count:].sum(0)),
        gap=_Pairs(gap, gap),
        holds=_Pairs(holds, held),
        touches=_Pairs(touches, touches),
    )
    return layout, weights


def _ink(curve: Array) -> Array:
    """Points about a pixel apart, along the curve as it is drawn."""
    return curves.resample(curve.round(), math.ceil(curves.length(curve)))


def _signed_distances(shape: Shape) -> Array:
    """Each pixel's distance from the outline, negative inside it."""
    curve = rendering.trace(shape)
    outside = np.asarray(rendering.draw(SIDE, SIDE, [curve], fill=True)) > 0
    distances: Array = distance_transform_edt(np.asarray(rendering.draw(SIDE, SIDE, [curve])) > 0)
    return (distances * np.where(outside, 1, -1)).astype(np.float32)


def _in_parse_order(shapes: Sequence[Shape]) -> tuple[Shape, ...]:
    """Largest first, with each copy's id and pose given from the largest of its kind."""
    firsts: dict[int, Shape] = {}
    ordered = []
    for shape in sorted(shapes, key=lambda shape: -shape.radius):
        first = firsts.setdefault(shape.id, shape)
        mirrored = shape.mirrored != first.mirrored
        rotation = (shape.rotation + (first.rotation if mirrored else -first.rotation)) % 360
        kind, scale = list(firsts).index(shape.id), shape.radius / first.radius
        ordered.append(evolve(shape, id=kind, scale=scale, rotation=rotation, mirrored=mirrored))
    return tuple(ordered)


def _scene(shapes: tuple[Shape, ...]) -> Scene:
    lines = [_ink(rendering.trace(shape)) for shape in shapes]
    gaps = tuple(tuple(round(curves.gap(a, b), 2) for b in lines) for a in lines)
    pairs = list(permutations(range(len(shapes)), 2))
    borders = tuple((a, b) for a, b in pairs if a < b and gaps[a][b] < APART - 1)
    inside = tuple((a, b) for a, b in pairs if gaps[a][b] >= APART - 1 and curves.encloses(lines[a], lines[b][0]))
    return Scene(SIDE, SIDE, shapes, inside, borders, gaps)
