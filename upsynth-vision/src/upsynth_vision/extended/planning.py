"""Turns a program of the extended grammar into plans for the sampler, which draws a picture one shape at a time.

A program has *roles*: its named shapes, and then "each other shape". Each role has a constraint on its form and one on
its place. A shape's `Plan` has those two as cost functions, and a shape of an example picture to imitate. The example's
hidden input, its `casting`, says which of its shapes play the named roles.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from random import Random
from typing import Any

import numpy as np

from upsynth import Model
from upsynth_vision.extended.denotation import Constraint, alternatives_of
from upsynth_vision.extended.forms import counts_allowed
from upsynth_vision.extended.noise import SceneCosts, shape_bits, unconstrained_bits
from upsynth_vision.extended.survey import Survey
from upsynth_vision.layout import Index, Layout
from upsynth_vision.sampling import CostFunction, Plan
from upsynth_vision.scene import Scene, Shape

SLACK_BITS = 2.0
"""A sample must meet each constraint to within this many bits of how well the example does."""
ROUNDING_BITS = 0.1
"""A constraint that costs more than this above no constraint has failed."""


def plans(model: Model, rng: Random, vary: Callable[[Shape, Random], Shape] | None = None) -> tuple[Scene, list[Plan]]:
    """Returns a random example, and a plan for each new shape.

    The shapes get random outlines. With `vary`, they are the example's own shapes instead, each changed by it.
    """
    observation, casting = rng.choice(list(zip(model.observations, model.inputs, strict=True)))
    example: Scene = observation.value
    alternative = alternatives_of(model)[casting.alternative]
    count = _random_count(model, alternative.count_rule, rng)
    if vary or not example.shapes:
        count = len(example.shapes)
    named = [example.shapes[i] for i in casting.shapes]
    unnamed = [shape for i, shape in enumerate(example.shapes) if i not in casting.shapes] or list(example.shapes)
    imitated = [vary(shape, rng) for shape in named + unnamed] if vary else named + rng.choices(unnamed, k=count)
    costs = SceneCosts(example)

    def cost_function(constraint: Constraint) -> CostFunction:
        limit = unconstrained_bits(constraint) + ROUNDING_BITS
        if not constraint.mutual and (players := costs.players(constraint.roles[-1], casting.shapes)):
            limit = min(limit, costs.bits(constraint, casting.shapes) / players + SLACK_BITS)
        return partial(_bits, constraint, limit, count)

    found = []
    for number in range(count):
        form, place = alternative.roles[min(number, len(alternative.roles) - 1)]
        found.append(Plan(imitated[number], cost_function(form), cost_function(place), keeps_outline=bool(vary)))
    return example, found


def _random_count(model: Model, constraint: Constraint, rng: Random) -> int:
    """Returns a number of shapes that the constraint allows, within the examples' range if possible."""
    allowed, seen = counts_allowed(constraint.rule, constraint.options), Survey.of(model.context).counts
    return rng.choice([count for count in allowed if min(seen) <= count <= max(seen)] or [allowed[0]])


def _bits(constraint: Constraint, limit: float, count: int, layout: Layout, shapes: tuple[Index, ...]) -> Any:
    """Returns the bits of the last of the `shapes` so far, out of `count`, or infinity where they pass the limit."""
    if constraint.mutual:
        # Every shape needs a partner, so they are drawn in pairs. An odd one at the end joins the last pair.
        starts_pair = len(shapes) == 1 or (len(shapes) % 2 == 1 and len(shapes) < count)
        if starts_pair:
            return 0.0
        shapes = shapes[-2:]
    bits = shape_bits(layout, constraint, *(shapes[role] for role in constraint.roles[:-1]), shapes[-1])
    return np.where(bits <= limit, bits, np.inf)
