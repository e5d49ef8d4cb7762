"""What a program asks of each shape in a new picture."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from random import Random
from typing import Any

from attrs import evolve

from upsynth import Model
from upsynth_vision.layout import Index, Layout
from upsynth_vision.paper.denotation import Assertion, Draw, Locate, output_of
from upsynth_vision.paper.noise import step_bits
from upsynth_vision.sampling import Plan
from upsynth_vision.scene import Scene


def plans(model: Model, rng: Random) -> tuple[Scene, list[Plan]]:
    observation, order = rng.choice([pair for pair in zip(model.observations, model.inputs, strict=True) if pair[1]])
    output = output_of(model)
    # An optional relation holds in half of the pictures (Eq. 32).
    settled = [evolve(a, rule=rng.choice(("assert", "silent"))) if a.rule == "option" else a for a in output.assertions]
    found = []
    for step, draw in enumerate(output.draws):
        places: list[Locate | Assertion] = [
            *(locate for locate in output.locates if locate.step == step),
            *(a for a in settled if max(a.a, a.b) == step),
        ]
        found.append(Plan(observation.value.shapes[order[step]], partial(_bits, [draw]), partial(_bits, places)))
    return observation.value, found


def _bits(said: Sequence[Draw | Assertion | Locate], layout: Layout, shapes: tuple[Index, ...]) -> Any:
    return sum(step_bits(layout, command, shapes) for command in said)
