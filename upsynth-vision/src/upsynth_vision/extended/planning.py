"""Turns a program into a plan for sampling: the constraints on each shape of a new picture, in drawing order."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from random import Random
from typing import Any

import numpy as np

from upsynth import Model
from upsynth_vision.extended.denotation import Constraint, output_of, roles
from upsynth_vision.extended.forms import counts_allowed
from upsynth_vision.extended.noise import SceneCosts, shape_bits, unconstrained_bits
from upsynth_vision.extended.survey import Survey
from upsynth_vision.layout import Index, Layout
from upsynth_vision.sampling import SAMPLER_TUNING, Bits, Plan
from upsynth_vision.scene import Scene, Shape


def plans(model: Model, rng: Random, vary: Callable[[Shape, Random], Shape] | None = None) -> tuple[Scene, list[Plan]]:
    """With `vary`, a sample has one example's shapes, each varied by it, in place of random outlines."""
    observation, casting = rng.choice(list(zip(model.observations, model.inputs, strict=True)))
    example: Scene = observation.value
    constraints = output_of(model).alternatives[casting.alternative]
    *named, others = roles(constraints)
    allowed = counts_allowed(constraints[0].rule, constraints[0].options)
    counts = Survey.of(model.context).counts
    count = rng.choice([number for number in allowed if min(counts) <= number <= max(counts)] or [allowed[0]])
    count = len(example.shapes) if vary or not example.shapes else count
    spare = [shape for i, shape in enumerate(example.shapes) if i not in casting.shapes] or example.shapes
    likes = [example.shapes[i] for i in casting.shapes] + (list(spare) if vary else rng.choices(spare, k=count))
    likes = [vary(like, rng) for like in likes] if vary else likes
    costs = SceneCosts(example)

    def asked(constraint: Constraint) -> Bits:
        most = unconstrained_bits(constraint) + 0.1
        if not constraint.mutual and (subjects := costs.players(constraint.roles[-1], casting.shapes)):
            most = min(most, costs.bits(constraint, casting.shapes) / subjects + SAMPLER_TUNING.slack_bits)
        return partial(_bits, constraint, most, count)

    wanted = [*named, *[others] * count][:count]
    return example, [
        Plan(like, asked(form), asked(place), bool(vary)) for like, (form, place) in zip(likes, wanted, strict=False)
    ]


def _bits(constraint: Constraint, most: float, count: int, layout: Layout, shapes: tuple[Index, ...]) -> Any:
    if constraint.mutual:  # Every second shape is the partner of the one before it, and so is an odd one at the end.
        if len(shapes) == 1 or (len(shapes) % 2 and len(shapes) < count):
            return 0.0
        shapes = shapes[-2:]
    bits = shape_bits(layout, constraint, *(shapes[role] for role in constraint.roles[:-1]), shapes[-1])
    return np.where(bits <= most, bits, np.inf)
