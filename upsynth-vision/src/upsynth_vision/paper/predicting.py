"""Classifies a picture under `grammar=paper`, by how much it lengthens each class's description.

Ellis and others (2015) learn each class again with the query added, which takes a search for each query and label. Here
the class's turtle program is only *repaired*. A command that the query breaks gives way to one that always holds: a
copy to a new shape, a move to a teleport, an assertion to an optional one. Every picture of the class then pays for the
further latents.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from itertools import permutations

import numpy as np

from upsynth import Dataset, Model, Prediction
from upsynth_vision.layout import layout_of
from upsynth_vision.paper.denotation import Command, output_of
from upsynth_vision.paper.grammar import assertion_bits
from upsynth_vision.paper.noise import OPTION_BITS, OUTLIER_BITS, command_bits
from upsynth_vision.paper.prior import POSITION_BITS, SHAPE_BITS, latent_bits, locate_bits
from upsynth_vision.scene import Scene


def predict(models: Mapping[str, Model], queries: Dataset) -> Iterator[Prediction]:
    growths = {label: _Growth(model) for label, model in models.items()}
    for query in queries.observations:
        yield Prediction.of(query.name, {label: growth(query.value) for label, growth in growths.items()})


class _Growth:
    """A function from a picture to the bits that it adds to one class's description."""

    def __init__(self, model: Model) -> None:
        output = output_of(model)
        self._shapes = len(output.draws)
        # Every order of drawing the picture's shapes: for each step, an array of the shape that it draws.
        self._orders = tuple(np.array(list(permutations(range(self._shapes)))).T)
        self._latent_bits = latent_bits(output)

        pictures = 1 + sum(1 for order in model.inputs if order)  # The query, and the examples that are no outliers.
        self._repair_bits: dict[Command, float] = dict.fromkeys(output.draws, pictures * SHAPE_BITS)
        for locate in output.locates:
            self._repair_bits[locate] = pictures * (POSITION_BITS - locate_bits(locate)) + math.log2(self._shapes)
        for assertion in output.assertions:
            program_bits = assertion_bits(self._shapes) if assertion.rule == "silent" else 0
            self._repair_bits[assertion] = pictures * OPTION_BITS + program_bits

    def __call__(self, scene: Scene) -> float:
        if len(scene.shapes) != self._shapes:
            return OUTLIER_BITS
        layout, bits_by_order = layout_of(scene), np.full(len(self._orders[0]), self._latent_bits)
        for command, repair_bits in self._repair_bits.items():
            noise = command_bits(layout, command, self._orders)
            bits_by_order += np.where(noise < np.inf, noise, repair_bits)
        return float(bits_by_order.min())
