"""A lower bound, by relaxation, for programs that are sequences of steps.

At each step a program has one *command*, which leads to the next state and *emits* a value. An observation's cost is a
sum over the steps, and each term depends on the emitted value and on the observation's hidden input. The relaxation
lets each observation choose its own command at each step, and pay an equal share of that command's bits. No real
program can do better.

The same pass unrolls the graph of states into one level for each step, and drops the commands that are dominated.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from attrs import frozen

from upsynth._engines.compiling.problem import UnsupportedError
from upsynth._engines.stepwise.step_costs import Floats, Step, StepCosts
from upsynth._engines.stepwise.step_graph import Edge, StepGraph, Track, emission_bits
from upsynth._engines.tracker import Tracker

BLOCK_CELLS, ALL_BLOCKS_CELLS = 50_000, 4_000_000
"""The costs of several emitted values are stacked in one array, since a call of NumPy takes longer than a short row.
These limit that array's size for one observation, and for all of them together."""


@frozen(eq=False)
class Level:
    """One step, with the useful edges out of each state. The states of each level are numbered from 0."""

    step: Step
    edges: Sequence[Sequence[Edge]]


class _CostRange(NamedTuple):
    """The least and the most that an emitted value can cost all the data, over all choices of inputs."""

    best: float
    worst: float


class Relaxation:
    """`levels` is the unrolled graph. `bounds[o][i]` is a lower bound on the bits of observation o with its input i.

    A bound includes the observation's share of the commands, and is not yet multiplied by the observation's weight.
    """

    def __init__(self, tracker: Tracker, graph: StepGraph, step_costs: Sequence[StepCosts]) -> None:
        self._tracker, self._step_costs = tracker, step_costs
        self.bounds: list[Floats] = [costs.base() for costs in step_costs]
        self.levels = [level for track in graph.tracks for level in self._unroll(track)]

    def _unroll(self, track: Track) -> list[Level]:
        """Returns a level for each step of one `Repeat`, with the states that can be reached there."""
        if track.steps and not track.starts:
            raise UnsupportedError
        levels, states = [], track.starts
        for step in track.steps:
            edges_by_state = []
            for state in states:
                self._tracker.check_time()
                edges = list(track.edges(state))
                if step is track.steps[-1]:  # Nothing reads the last state, so all are merged.
                    edges = [edge._replace(next_state=None) for edge in edges]
                edges_by_state.append(edges)
            ranges = self._add_to_bounds(step, emission_bits(edge for edges in edges_by_state for edge in edges))
            state_numbers: dict[Any, int] = {}
            numbered_edges = [_numbered(_undominated(edges, ranges), state_numbers) for edges in edges_by_state]
            levels.append(Level(step, numbered_edges))
            states = list(state_numbers)
        return levels

    def _add_to_bounds(self, step: Step, bits_by_value: dict[Any, float]) -> dict[Any, _CostRange]:
        """Adds a step to `bounds`, given the bits of emitting each value. Returns the range of each value's cost."""
        values, weights = list(bits_by_value), self._tracker.weights
        shares = np.array(list(bits_by_value.values())) / sum(weights)
        cost_functions = [costs.cost_function(step) for costs in self._step_costs]
        best, worst = np.zeros(len(values)), np.zeros(len(values))
        step_bounds = [np.full(costs.size, math.inf) for costs in self._step_costs]
        sizes = [costs.size for costs in self._step_costs]
        batch_size = max(1, min(BLOCK_CELLS // max(sizes), ALL_BLOCKS_CELLS // sum(sizes)))
        for start in range(0, len(values), batch_size):
            self._tracker.check_time()
            # For each observation, a block has a row for each value in the batch, and a column for each input.
            batch, blocks = slice(start, start + batch_size), []
            for costs, bits_given, weight in zip(self._step_costs, cost_functions, weights, strict=True):
                block = np.empty((len(values[batch]), *costs.shape))
                for row, (value, best_so_far) in enumerate(zip(values[batch], best[batch].tolist(), strict=True)):
                    # A value that one observation rules out need not be costed for the others.
                    block[row] = math.inf if best_so_far == math.inf else bits_given(value)
                block = block.reshape(len(block), -1)
                blocks.append(block)
                best[batch] += weight * block.min(1)
                worst[batch] += weight * block.max(1)
            batch_shares = np.where(best[batch] < math.inf, shares[batch], math.inf)[:, None]
            for step_bound, block in zip(step_bounds, blocks, strict=True):
                np.minimum(step_bound, (block + batch_shares).min(0), out=step_bound)
        self.bounds = [bound + step_bound for bound, step_bound in zip(self.bounds, step_bounds, strict=True)]
        return dict(zip(values, map(_CostRange, best.tolist(), worst.tolist()), strict=True))


def _numbered(edges: Sequence[Edge], numbers: dict[Any, int]) -> list[Edge]:
    """Returns the edges with a number in place of each next state. New states are added to `numbers`."""
    return [edge._replace(next_state=numbers.setdefault(edge.next_state, len(numbers))) for edge in edges]


def _undominated(edges: Sequence[Edge], ranges: dict[Any, _CostRange]) -> list[Edge]:
    """Drops each edge whose best case is no better than the worst case of another edge to the same state."""
    limits: dict[Any, float] = dict.fromkeys((edge.next_state for edge in edges), math.inf)
    safest: dict[Any, Edge] = {}
    for edge in edges:
        if (worst_case := edge.bits + ranges[edge.emitted].worst) < limits[edge.next_state]:
            limits[edge.next_state], safest[edge.next_state] = worst_case, edge
    return [
        edge
        for edge in edges
        if edge.bits + ranges[edge.emitted].best < limits[edge.next_state] or edge is safest.get(edge.next_state)
    ]
