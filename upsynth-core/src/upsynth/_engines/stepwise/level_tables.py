"""The tables of costs that branch and bound reads, for programs that are sequences of steps.

At each step, or *level*, a program has one *command*, which leads to the next state and *emits* a value. A level's
table has a row for each value that may be emitted, and a column for each hidden input of each observation. An entry is
the bits that the step adds for that observation, if it has that input.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import frozen

from upsynth._engines.stepwise.relaxation import Level
from upsynth._engines.stepwise.step_costs import Floats, Indexes, StepCosts
from upsynth._engines.stepwise.step_graph import Edge, emission_bits
from upsynth._engines.tracker import Tracker
from upsynth._language.programs import Node


class InputColumns:
    """The chosen inputs of all observations, side by side. Each is one column of every table.

    `chosen` has the numbers of each observation's inputs. `owners` gives each column's observation, in ascending
    order, and `weights` the number of times that this observation occurs.
    """

    def __init__(self, tracker: Tracker, step_costs: Sequence[StepCosts], chosen: Sequence[Indexes]) -> None:
        self._tracker, self._step_costs, self._chosen = tracker, step_costs, chosen
        self._input_numbers = np.concatenate(chosen)
        self.observations = np.arange(len(chosen))
        self.owners = np.repeat(self.observations, [len(numbers) for numbers in chosen])
        self.weights: Floats = np.array(tracker.weights, dtype=float)[self.owners]
        self.shares = self.weights / sum(tracker.weights)
        """The share of the program's bits that each column's observation pays in the relaxation."""

    def __len__(self) -> int:
        return len(self.owners)

    def base_bits(self) -> Floats:
        """Returns each column's bits that no step affects."""
        pairs = zip(self._step_costs, self._chosen, strict=True)
        bits: Floats = np.concatenate([costs.base(numbers) for costs, numbers in pairs])
        return self.weights * bits

    def step_bits(self, level: Level, values: Sequence[Any]) -> Floats:
        """Returns a row for each value that a step may emit, with the bits that it adds to each column."""
        bits, start = np.empty((len(values), len(self))), 0
        for costs, numbers in zip(self._step_costs, self._chosen, strict=True):
            self._tracker.check_time()
            bits_given = costs.cost_function(level.step, numbers)
            for row, value in enumerate(values):
                bits[row, start : start + len(numbers)] = bits_given(value)
            start += len(numbers)
        bits *= self.weights
        return bits

    def minima(self, rows: Floats, owners: Indexes) -> Floats:
        """Returns each row's minimum for each observation, given the observation of each of the rows' columns."""
        return np.minimum.reduceat(rows, owners.searchsorted(self.observations), axis=1)

    def cheapest_inputs(self, columns: Indexes, bits: Floats) -> list[Any]:
        """Returns each observation's cheapest input among these columns, given their bits."""
        owners = self.owners[columns]
        cheapest = columns[np.lexsort((bits, owners))[owners.searchsorted(self.observations)]]
        numbers = self._input_numbers[cheapest].tolist()
        return [costs.input(number) for costs, number in zip(self._step_costs, numbers, strict=True)]


@frozen(eq=False)
class Branches:
    """The edges out of one state: each one's command, bits, row in the level's table, and next state."""

    commands: Sequence[Node]
    bits: Floats
    rows: Indexes
    next_states: Sequence[int]

    @classmethod
    def of(cls, edges: Sequence[Edge], row_of: dict[Any, int]) -> Branches:
        """Keeps the edges whose emitted value has a row."""
        kept = [edge for edge in edges if edge.emitted in row_of]
        return cls(
            [edge.command for edge in kept],
            np.array([edge.bits for edge in kept]),
            np.array([row_of[edge.emitted] for edge in kept], dtype=np.intp),
            [edge.next_state for edge in kept],
        )


@frozen(eq=False)
class LevelTable:
    """One step. `costs` has a row for each value that the step may emit, and a column for each input.

    `branches` is indexed by state. `command_bits` has, for each row, the fewest bits of a command that emits its value.
    `least` is a lower bound for each column: the minimum over the rows of its cost plus its share of the command.
    """

    branches: Sequence[Branches]
    costs: Floats
    command_bits: Floats
    least: Floats

    @classmethod
    def of(cls, level: Level, columns: InputColumns, reduced_costs: Floats, gap: float) -> LevelTable:
        """Leaves out each value that would raise the lower bound by `gap` or more if the step emitted it.

        `reduced_costs` has, for each column, how much the bound rises if its observation must use that input.
        """
        bits_by_value = emission_bits(edge for edges in level.edges for edge in edges)
        values, command_bits = list(bits_by_value), np.array(list(bits_by_value.values()))
        costs = columns.step_bits(level, values)
        increases = np.outer(command_bits, columns.shares)
        increases += costs
        least = increases.min(0, initial=math.inf)
        increases += reduced_costs - np.where(least < math.inf, least, 0)
        is_needed = columns.minima(increases, columns.owners).sum(1) < gap
        row_of = {values[number]: row for row, number in enumerate(np.flatnonzero(is_needed).tolist())}
        branches = [Branches.of(edges, row_of) for edges in level.edges]
        return cls(branches, costs[is_needed], command_bits[is_needed], least)

    @property
    def is_forced(self) -> bool:
        """Whether the step has one state and one command, so that there is nothing to choose."""
        return [list(branches.next_states) for branches in self.branches] == [[0]]
