"""Turns a turtle program into plans for the sampler, which draws a new picture one shape at a time.

Each step of the program draws a shape. That shape's `Plan` has a shape of an example to imitate, and two cost
functions: for the step's constraint on the outline (`Draw`), and for its constraints on the place (`Locate` and
`Assertion`).
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from random import Random
from typing import Any

from attrs import evolve

from upsynth import Model
from upsynth_vision.layout import Index, Layout
from upsynth_vision.paper.denotation import Assertion, Command, output_of
from upsynth_vision.paper.noise import command_bits
from upsynth_vision.sampling import Plan
from upsynth_vision.scene import Scene


def plans(model: Model, rng: Random) -> tuple[Scene, list[Plan]]:
    """Returns a random example, and a plan for each step."""
    # An example's hidden input is the order in which its shapes are drawn. An outlier's is empty.
    examples = [(seen.value, order) for seen, order in zip(model.observations, model.inputs, strict=True) if order]
    example, order = rng.choice(examples)
    output = output_of(model)
    assertions = [_decided(assertion, rng) for assertion in output.assertions]
    found = []
    for step, draw in enumerate(output.draws):
        on_place: list[Command] = [locate for locate in output.locates if locate.step == step]
        on_place += [assertion for assertion in assertions if max(assertion.a, assertion.b) == step]
        found.append(Plan(example.shapes[order[step]], partial(_bits, [draw]), partial(_bits, on_place)))
    return example, found


def _decided(assertion: Assertion, rng: Random) -> Assertion:
    """Returns an optional relation as required or forbidden, with equal chances, and any other as it is."""
    return evolve(assertion, rule=rng.choice(("assert", "silent"))) if assertion.rule == "option" else assertion


def _bits(commands: Sequence[Command], layout: Layout, order: tuple[Index, ...]) -> Any:
    return sum(command_bits(layout, command, order) for command in commands)
