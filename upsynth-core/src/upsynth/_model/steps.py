"""Gives a domain the costs of a stepwise problem as arrays, so that it can sum over all programs.

A problem is stepwise if a program is a fixed sequence of steps, each of which emits a value (such as one constraint on
a picture), and an observation's bits are a sum with a term for each step. The engine for such problems only finds the
best program. A Bayesian classifier needs the marginal likelihood, and can compute it from these arrays.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from upsynth._engines.compiling.problem import UnsupportedError
from upsynth._engines.stepwise.step_costs import Step, StepCosts
from upsynth._engines.stepwise.step_graph import StepGraph, emission_bits
from upsynth._objective.description_length import Objective


@frozen(eq=False)
class ObservationCosts:
    """One observation's bits, as arrays with an entry for each of its inputs.

    `base` is what no step affects, and `steps[i](emitted)` is what step `i` adds. `input(n)` is the input at entry `n`.
    """

    base: NDArray[np.float64]
    steps: Sequence[Callable[[Any], NDArray[np.float64]]]
    input: Callable[[int], Any]


class Steps:
    """The programs of a stepwise sketch as an independent choice at each step, with every cost read from the hooks.

    `choices` has a mapping for each step, in the order of the start rule's parts: from each value that the step can
    emit to the bits of choosing it. It is filled in by the first successful call of `costs`.
    """

    def __init__(self, objective: Objective) -> None:
        self.choices: Sequence[Mapping[Any, float]] = ()
        self._objective = objective
        self._graph: StepGraph | None = None

    def costs(self, value: Any) -> ObservationCosts | None:
        """Returns an observation's costs, or None if the hooks are not stepwise or a choice limits a later one."""
        try:
            graph = self._graph = self._graph or StepGraph(self._objective)
            costs = StepCosts(self._objective, graph.function, value)
            self.choices = self.choices or _independent_choices(graph)
        except Exception:  # The hooks were run on symbolic values. The caller can still run them on plain ones.
            return None

        def flat_cost_function(step: Step) -> Callable[[Any], NDArray[np.float64]]:
            bits_given = costs.cost_function(step)
            return lambda emitted: costs.flat(bits_given(emitted))

        steps = [flat_cost_function(step) for track in graph.tracks for step in track.steps]
        return ObservationCosts(costs.base(), steps, costs.input)


def _independent_choices(graph: StepGraph) -> list[dict[Any, float]]:
    """Returns the bits of each value at each step. Raises UnsupportedError if a step can start in several states."""
    choices = []
    for track in graph.tracks:  # A track is a run of steps, each of which passes a state to the next.
        states = set(track.starts)
        for _ in track.steps:
            if len(states) != 1:
                raise UnsupportedError
            edges = list(track.edges(states.pop()))
            choices.append(emission_bits(edges))
            states = {edge.next_state for edge in edges}
    return choices
