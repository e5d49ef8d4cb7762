"""Draws new pictures from a program by ancestral sampling, one shape at a time.

Each grammar turns its program into a list of `Plan`s, one for each shape to draw. A plan has two cost functions, in
bits: for the shape's *form* (its outline, pose and size) and for its *place*, both given the shapes drawn so far.
The sampler lists many candidate forms, costs them all at once, and picks one, favouring the cheap. It then does the
same for every pixel at which that form could lie. At a dead end it starts the picture again.
"""

from __future__ import annotations

import cmath
import math
from collections.abc import Callable, Sequence
from itertools import permutations
from random import Random
from typing import Any

import numpy as np
from attrs import evolve, frozen
from scipy.ndimage import distance_transform_edt

from upsynth import NoProgramError
from upsynth_vision import curves, rendering
from upsynth_vision.generator.canvas import CLEARANCE, NoRoomError, random_curve
from upsynth_vision.layout import SIDE, Array, Index, Layout, layout_of, middle_of
from upsynth_vision.scene import Outline, Scene, Shape, Traits

MARGIN = 2
"""The pixels that a sample leaves free along each edge."""
LEAST_RADIUS = 3
"""In pixels. The parser cannot match smaller outlines."""


@frozen
class SamplerTuning:
    """The constants of the search for a new picture. Sizes vary by a log-normal factor, and "spread" is its sigma."""

    attempts: int = 400
    """How often a picture is started again when its shapes leave no room for the next."""
    sharpness: float = 3
    """An inverse temperature: bits count this many times over, so that samples are typical of the concept."""
    size_spreads: tuple[float, ...] = (0.1, 0.5) * 8
    """One candidate size is drawn with each spread. The wide ones weigh little, and are for "much larger"."""
    same_size_weight: float = 1e3
    """The weight of a copy at its original's size. It equals that of a size drawn with the narrow spread."""
    least_rescaling: float = 0.15
    """A copy of another size differs from its original by at least this logarithm, so that the change shows."""
    unasked_weight: float = 2.0**-10
    """The prior weight of a copy, a contact or a nesting. It is low, so they appear only if the program asks."""


SAMPLER_TUNING = SamplerTuning()

CostFunction = Callable[[Layout, tuple[Index, ...]], Any]
"""Takes a layout and the indices of the shapes so far, then an array of the candidates' indices. Returns their bits."""


@frozen
class Plan:
    """One shape to draw. Unless the costs say otherwise, it has the style and about the size of `like`."""

    like: Shape
    form_bits: CostFunction
    place_bits: CostFunction
    keeps_outline: bool = False  # Whether it also has the outline of `like`, and not a random one.


def draw_scene(
    make_plans: Callable[[Random], tuple[Scene, Sequence[Plan]]], rng: Random, attempts: int = SAMPLER_TUNING.attempts
) -> Scene:
    """Returns a new picture. `make_plans` returns an example picture, and plans whose sizes are in its pixels."""
    for attempt in range(attempts):
        example, plans = make_plans(rng)
        shrinkage = 1 - attempt / attempts / 2  # A crowd may not fit at the example's size.
        zoom = SIDE / max(example.width, example.height) * shrinkage
        shapes: list[Shape] = []
        try:
            for plan in plans:
                unplaced = _sample_form(shapes, plan, zoom, rng)
                shapes.append(_sample_place(shapes, unplaced, plan.place_bits, rng))
        except NoRoomError:
            continue
        return _scene_of(_in_parse_order(shapes))
    raise NoProgramError(f"no picture met all of the program's statements in {attempts} tries")


def _choose(weights: Array, bits: CostFunction, layout: Layout, placed: int, rng: Random) -> int:
    """Returns the number of a random candidate. In `layout`, the candidates follow the `placed` shapes."""
    candidates = placed + np.arange(len(weights))
    costs = np.where(weights > 0, bits(layout, (*range(placed), candidates)), np.inf)
    if costs.min(initial=np.inf) == np.inf:
        raise NoRoomError
    totals = np.cumsum(weights * np.exp2(SAMPLER_TUNING.sharpness * (costs.min() - costs)))
    return int(totals.searchsorted(rng.random() * totals[-1], "right"))


def _sample_form(shapes: Sequence[Shape], plan: Plan, zoom: float, rng: Random) -> Shape:
    """Returns a shape with no place yet: a new outline, or a copy of an earlier one in some pose, at some size."""
    usual_size = plan.like.radius * zoom
    sizes = [(usual_size * math.exp(rng.gauss(0, spread)), spread**-3) for spread in SAMPLER_TUNING.size_spreads]
    originals = [shape for i, shape in enumerate(shapes) if all(shape.id != earlier.id for earlier in shapes[:i])]
    outline = plan.like.outline if plan.keeps_outline else _random_outline(rng, is_open=plan.like.open)
    new = evolve(plan.like, id=len(originals), rotation=0.0, mirrored=False, outline=outline, traits=Traits())
    options = [(evolve(new, radius=size), weight) for size, weight in sizes]

    poses = [(False, 0.0), (True, 0.0), (True, 180.0), (False, rng.uniform(20, 340)), (True, rng.uniform(20, 340))]
    for original in originals:
        copy_sizes = [(original.radius, SAMPLER_TUNING.same_size_weight)]
        copy_sizes += [
            pair for pair in sizes if abs(math.log(pair[0] / original.radius)) > SAMPLER_TUNING.least_rescaling
        ]
        for mirrored, rotation in poses:
            copy = _posed_copy(original, plan, mirrored, rotation)
            options += [
                (evolve(copy, radius=size), weight * SAMPLER_TUNING.unasked_weight) for size, weight in copy_sizes
            ]

    layout = layout_of(Scene(SIDE, SIDE, (*shapes, *(shape for shape, _ in options))))
    weights = np.array([weight if shape.radius >= min(LEAST_RADIUS, usual_size) else 0 for shape, weight in options])
    return options[_choose(weights, plan.form_bits, layout, len(shapes), rng)][0]


def _posed_copy(original: Shape, plan: Plan, mirrored: bool, rotation: float) -> Shape:
    """Returns a shape in the plan's colour, mirrored left to right if asked, and then turned clockwise."""
    curve = curves.from_outline(original.outline)
    outline = curves.to_outline((curves.mirror(curve) if mirrored else curve) * cmath.rect(1, math.radians(rotation)))
    filled = (plan.like.filled and not original.open) if plan.keeps_outline else original.filled
    return evolve(
        original, filled=filled, colour=plan.like.colour, rotation=rotation, mirrored=mirrored, outline=outline
    )


def _random_outline(rng: Random, *, is_open: bool) -> Outline:
    """Returns a jagged outline of radius 1. An open one runs out and back along two thirds of a closed one."""
    outline = curves.to_outline(random_curve(rng, 1))
    if not is_open:
        return outline
    arc = curves.from_outline(outline[: len(outline) * 2 // 3])
    stroke = np.append(arc, arc[-2:0:-1]) - arc.mean()
    return curves.to_outline(stroke / curves.radius(stroke))


def _sample_place(shapes: Sequence[Shape], shape: Shape, bits: CostFunction, rng: Random) -> Shape:
    """Returns the shape at one of the pixels where it lies within the picture and crosses no other."""
    curve = rendering.trace(evolve(shape, x=0, y=0))
    ink = np.unique(_ink(curve).round())
    xs, ys = (np.arange(MARGIN - part.min(), SIDE - MARGIN - part.max()) for part in (ink.real, ink.imag))
    spots = (xs[:, None] + 1j * ys).ravel()
    layout, weights = _layout_with_candidates(shapes, shape, curve, ink, spots)
    spot = spots[_choose(weights, bits, layout, len(shapes), rng)]
    return evolve(shape, x=float(spot.real), y=float(spot.imag))


@frozen
class _CandidatePairs:
    """A relation between placed shapes and candidates. With a candidate per pixel, a square table is too large."""

    placed_to_candidate: Array
    candidate_to_placed: Array  # Also indexed by [placed, candidate].

    def __getitem__(self, pair: tuple[Index, Index]) -> Any:
        a, b = pair
        return self.candidate_to_placed[b, a] if np.ndim(a) else self.placed_to_candidate[a, b]


def _layout_with_candidates(
    shapes: Sequence[Shape], shape: Shape, curve: Array, ink: Array, spots: Array
) -> tuple[Layout, Array]:
    """Returns a layout of the placed shapes followed by `shape` at each spot, and each spot's prior weight.

    `curve` is the shape's outline about the origin, and `ink` has the pixels along it.
    """
    placed = len(shapes)
    pixels = (spots.imag * SIDE + spots.real).astype(int)[:, None] + (ink.imag * SIDE + ink.real).astype(int)
    gap = np.zeros((placed, placed + len(spots)))
    contains, is_inside, touches = np.zeros((3, *gap.shape), bool)
    weights = np.ones(len(spots))
    for i, other in enumerate(shapes):
        distances = _signed_distances(other).ravel()[pixels]
        least, greatest = distances.min(1), distances.max(1)
        gap[i, placed:] = np.maximum(0, np.maximum(least, -greatest))
        contains[i, placed:] = greatest < 0
        is_inside[i, placed:] = (least > 0) & curves.encloses(curve, rendering.trace(other)[0] - spots)
        touches[i, placed:] = (least == 1) & ~is_inside[i, placed:]
        # Outlines must touch or be clearly apart, or the parser might misread the sample.
        weights[~touches[i, placed:] & (gap[i, placed:] < CLEARANCE)] = 0
    weights *= SAMPLER_TUNING.unasked_weight ** (contains | is_inside | touches)[:, placed:].sum(0)

    scene = Scene(SIDE, SIDE, (*shapes, shape), _scene_of(tuple(shapes)).contains)
    known = layout_of(scene)
    in_scene = np.minimum(np.arange(gap.shape[1]), placed)  # Every candidate has the form of the scene's last shape.
    layout = Layout(
        place=np.append(known.place[:placed], spots - middle_of(scene)),
        radius=known.radius[in_scene],
        outline_id=known.outline_id[in_scene],
        rotation=known.rotation[in_scene],
        mirrored=known.mirrored[in_scene],
        depth=np.append(known.depth[:placed], contains[:, placed:].sum(0)),
        gap=_CandidatePairs(gap, gap),
        contains=_CandidatePairs(contains, is_inside),
        touches=_CandidatePairs(touches, touches),
    )
    return layout, weights


def _ink(curve: Array) -> Array:
    """Returns points about a pixel apart, along the curve as it is drawn."""
    return curves.resample(curve.round(), math.ceil(curves.length(curve)))


def _signed_distances(shape: Shape) -> Array:
    """Returns each pixel's distance from a shape's outline, negative inside it."""
    curve = rendering.trace(shape)
    outside = np.asarray(rendering.draw(SIDE, SIDE, [curve], fill=True)) > 0
    distances: Array = distance_transform_edt(np.asarray(rendering.draw(SIDE, SIDE, [curve])) > 0)
    return (distances * np.where(outside, 1, -1)).astype(np.float32)


def _in_parse_order(shapes: Sequence[Shape]) -> tuple[Shape, ...]:
    """Returns the shapes as the parser lists them: largest first, with each pose relative to the largest copy."""
    largest_copies: dict[int, Shape] = {}
    ordered = []
    for shape in sorted(shapes, key=lambda shape: -shape.radius):
        largest = largest_copies.setdefault(shape.id, shape)
        mirrored = shape.mirrored != largest.mirrored
        rotation = (shape.rotation + (largest.rotation if mirrored else -largest.rotation)) % 360
        outline_id, scale = list(largest_copies).index(shape.id), shape.radius / largest.radius
        ordered.append(evolve(shape, id=outline_id, scale=scale, rotation=rotation, mirrored=mirrored))
    return tuple(ordered)


def _scene_of(shapes: tuple[Shape, ...]) -> Scene:
    """Returns the scene of some shapes, with their gaps, contacts and nestings measured."""
    lines = [_ink(rendering.trace(shape)) for shape in shapes]
    gaps = tuple(tuple(round(curves.gap(a, b), 2) for b in lines) for a in lines)
    pairs = list(permutations(range(len(shapes)), 2))
    borders = tuple((a, b) for a, b in pairs if a < b and gaps[a][b] < CLEARANCE - 1)
    contains = tuple((a, b) for a, b in pairs if gaps[a][b] >= CLEARANCE - 1 and curves.encloses(lines[a], lines[b][0]))
    return Scene(SIDE, SIDE, shapes, contains, borders, gaps)
