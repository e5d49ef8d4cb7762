"""Scores many candidate programs on one observation, by running the domain's hooks on each. This works for any domain.

Candidates come in groups that share a *template*, which is a program with blanks. Each blank is filled from a *pool* of
small subprograms, which already have their functions. So only the path from each blank to the root has to be *bound*
(composed into a function) for each candidate. `Scorer` is the interface that the faster scorers also have.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from upsynth._engines.search.enumeration.bank import BankEntry, BankPool
from upsynth._engines.search.enumeration.templates import Blank, Template, has_blank
from upsynth._engines.search.running import Example, Runner, Values
from upsynth._engines.search.trees import Tree
from upsynth._language.grammar import Part, Repeat
from upsynth._objective.running import Thread
from upsynth._typed.meanings import Operation

Costs = NDArray[np.float64]


class Candidates(NamedTuple):
    """Some ways to fill one template. Each row of `choices` has an index into each blank's pool."""

    template: Template
    pools: list[BankPool]
    choices: NDArray[np.intp]

    def entries(self) -> list[list[BankEntry]]:
        """Returns, for each candidate, what fills each blank."""
        return [
            [pool.entries[index] for pool, index in zip(self.pools, row, strict=True)] for row in self.choices.tolist()
        ]

    def bits(self) -> Costs:
        """Returns each candidate's own description length."""
        bits = np.full(len(self.choices), self.template.bits)
        for pool, indices in zip(self.pools, self.choices.T, strict=True):
            bits += pool.bits[indices]
        return bits

    def trees(self) -> list[Tree]:
        columns = [
            [pool.entries[index].tree for index in column]
            for pool, column in zip(self.pools, self.choices.T.tolist(), strict=True)
        ]
        return list(map(self.template.fill, zip(*columns, strict=True))) if columns else [self.template.tree]


class Scorer(Protocol):
    inputs_at_once: int
    """How many hidden inputs it is worth trying for each candidate."""
    candidates_a_run: float
    """About how many candidates it scores in the time of one ordinary run of the hooks."""

    def costs(self, groups: Sequence[Candidates], example: Example, inputs: Sequence[Values]) -> Costs:
        """Returns, for each candidate of each group, the fewest bits that the observation costs with any input."""


class HookScorer:
    inputs_at_once = 8
    candidates_a_run = 1.0

    def __init__(self, runner: Runner) -> None:
        self._runner = runner

    def costs(self, groups: Sequence[Candidates], example: Example, inputs: Sequence[Values]) -> Costs:
        runner, costs = self._runner, []
        for group in groups:
            bind = template_binder(runner, runner.trees.start, group.template.tree)
            for entries, tree in zip(group.entries(), group.trees(), strict=True):
                runner.check_time()
                runner.load(tree, function=bind([entry.function for entry in entries]))
                costs.append(self._cheapest(example, inputs))
        return np.array(costs)

    def _cheapest(self, example: Example, inputs: Sequence[Values]) -> float:
        """Returns the loaded program's least cost over the inputs.

        It stops early if the first two give the same output, since the program then hardly reads what varies.
        """
        runner = self._runner
        least = runner.cost(example, inputs[0])
        output, first_cost = runner.output, least
        for count, values in enumerate(inputs[1:]):
            if example.is_perfect(least):
                break
            cost = runner.cost(example, values)
            least = min(least, cost)
            if count == 0 and cost == first_cost and repr(runner.output) == repr(output):
                break
        return least


def start_operation(runner: Runner) -> Operation | None:
    """Returns what a typed language's start rule does, which is to turn a hidden input into a state."""
    return runner.operations[runner.trees.productions_of[runner.trees.start][0]]


def template_binder(runner: Runner, part: Part, value: Any) -> Callable[[Sequence[Any]], Any]:
    """Returns a function from the functions that fill the blanks to the part's function. The rest is bound once."""
    if type(value) is Blank:
        return lambda fillings: fillings[value.number]
    if not has_blank(value):
        fixed = runner.bind_part(part, value)
        return lambda fillings: fixed
    if isinstance(part, Repeat):
        items = [template_binder(runner, part.item, item) for item in value]
        return lambda fillings: Thread([item(fillings) for item in items])
    bind, parts = runner.binders[value[0]], runner.trees.productions[value[0]].parts
    children = [template_binder(runner, *pair) for pair in zip(parts, value[1:], strict=True)]
    return lambda fillings: bind(tuple([child(fillings) for child in children]))
