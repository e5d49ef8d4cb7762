"""Classification by how much a query lengthens each class's description.

The paper learns each class again with the query added, which takes a search for each query and label. Here the program
is only loosened: a command that the query breaks gives way to one that always holds, and every picture pays for that.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from itertools import permutations

import numpy as np

from upsynth import Dataset, Model, Prediction
from upsynth_vision.layout import layout_of
from upsynth_vision.paper.denotation import Assertion, Draw, Locate, output_of
from upsynth_vision.paper.grammar import assertion_bits
from upsynth_vision.paper.noise import OUTLIER_BITS, step_bits
from upsynth_vision.paper.prior import POSITION_BITS, SHAPE_BITS, draw_bits, locate_bits
from upsynth_vision.scene import Scene


def predict(models: Mapping[str, Model], queries: Dataset) -> Iterator[Prediction]:
    growths = {label: _Growth(model) for label, model in models.items()}
    for query in queries.observations:
        yield Prediction.of(query.name, {label: growth(query.value) for label, growth in growths.items()})


class _Growth:
    def __init__(self, model: Model) -> None:
        output = output_of(model)
        count, pictures = len(output.draws), 1 + sum(map(bool, model.inputs))
        self._orders = tuple(np.array(list(permutations(range(count)))).T)
        self._latents = POSITION_BITS + sum(map(draw_bits, output.draws)) + sum(map(locate_bits, output.locates))
        self._repairs: list[tuple[Draw | Locate | Assertion, float]] = [
            *((draw, pictures * SHAPE_BITS) for draw in output.draws),
            *(
                (locate, pictures * (POSITION_BITS - locate_bits(locate)) + math.log2(count))
                for locate in output.locates
            ),
            *(
                (assertion, pictures + assertion_bits(count) * (assertion.rule == "silent"))
                for assertion in output.assertions
            ),
        ]

    def __call__(self, scene: Scene) -> float:
        if len(scene.shapes) != len(self._orders):
            return OUTLIER_BITS
        layout, bits = layout_of(scene), np.full(len(self._orders[0]), self._latents)
        for said, repair in self._repairs:
            noise = step_bits(layout, said, self._orders)
            bits += np.where(noise < np.inf, noise, repair)
        return float(bits.min())
