"""A stepwise objective laid open, for a domain that sums over programs where the engine picks the best."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from upsynth._engines.compiling.problem import UnsupportedError
from upsynth._engines.stepwise.step_costs import StepCosts
from upsynth._engines.stepwise.step_graph import Tracks
from upsynth._objective.description_length import Objective


@frozen(eq=False)
class Costs:
    """One observation's bits, as arrays with an entry for each of its inputs.

    `base` is what no step affects, and `steps[i](emitted)` is what step `i` adds. `input(n)` is the input at entry `n`.
    """

    base: NDArray[np.float64]
    steps: Sequence[Callable[[Any], NDArray[np.float64]]]
    input: Callable[[int], Any]


class Steps:
    """The programs of a stepwise sketch as a choice at each step, with every cost read from the hooks.

    `choices` has, for each step in the order of the start rule's parts, all that it can emit and the bits of saying so.
    It is known after the first call of `costs`, which gives None unless the hooks have the form that the stepwise
    back end needs, and no choice limits a later one.
    """

    def __init__(self, objective: Objective) -> None:
        self.choices: Sequence[Mapping[Any, float]] = ()
        self._objective = objective
        self._tracks: Tracks | None = None

    def costs(self, value: Any) -> Costs | None:
        try:
            tracks = self._tracks = self._tracks or Tracks(self._objective)
            own = StepCosts(self._objective, tracks.function, value)
            self.choices = self.choices or _choices(tracks)
        except Exception:  # Whatever stops the hooks on terms, they can still be run on plain values.
            return None

        def spread(row: Callable[[Any], Any]) -> Callable[[Any], NDArray[np.float64]]:
            return lambda emitted: own.flat(row(emitted))

        return Costs(own.base(), [spread(own.rows(step)) for track in tracks.each for step in track.steps], own.input)


def _choices(tracks: Tracks) -> list[dict[Any, float]]:
    found = []
    for track in tracks.each:
        states = set(track.starts)
        for _ in track.steps:
            if len(states) != 1:
                raise UnsupportedError
            edges = list(track.edges(states.pop()))
            prices: dict[Any, float] = {}
            for edge in edges:
                prices[edge.emitted] = min(edge.bits, prices.get(edge.emitted, edge.bits))
            found.append(prices)
            states = {edge.after for edge in edges}
    return found
