"""Eq. 6 as one term, with the program and every input unknown."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from attrs import frozen

from upsynth._engines.compiling.unknowns import Unknown, unknown_input
from upsynth._engines.tracker import Tracker
from upsynth._errors import TermError
from upsynth._objective.description_length import Objective
from upsynth._symbolic.logic import all_of, not_
from upsynth._symbolic.numbers import as_number, scale, total
from upsynth._symbolic.terms import MOST_ATOMS, Assignment, Number, Pool

MOST_BITS = 1e10
"""Beside a larger cost, a float cannot hold `TOLERANCE`."""


class UnsupportedError(Exception):
    """The problem is outside what this back end can state."""


@frozen(eq=False)
class Problem:
    """Minimise `cost`, which is finite, where `constraint` holds."""

    cost: Number
    constraint: Any
    program: Unknown
    inputs: Sequence[Unknown]

    def offer(self, tracker: Tracker, answer: Assignment) -> float:
        return tracker.offer(self.program.read(answer), [hidden.read(answer) for hidden in self.inputs])


def unknown_bits(objective: Objective, hidden: Unknown) -> Any:
    """The prior's cost for an unknown input."""
    return total((hidden.least, hidden.excess)) if objective.prior.bits is None else objective.prior_bits(hidden.value)


def observation_cost(objective: Objective, program: Unknown, value: Any, hidden: Unknown) -> Any:
    output = objective.machine.run(program.value, hidden.value)
    return total((unknown_bits(objective, hidden), objective.noise_bits(value, output)))


def require_small(cost: Number) -> Number:
    if not cost.size < MOST_BITS:
        raise TermError("a cost is so large that a solver would round away the others; use math.inf to forbid")
    return cost


def compile_problem(tracker: Tracker, program: Unknown, pool: Pool) -> Problem:
    objective = tracker.objective
    costs = []
    with objective.watch(tracker.values):
        inputs = [unknown_input(objective.space_for(value), pool) for value in tracker.values]
        for value, weight, hidden in zip(tracker.values, tracker.weights, inputs, strict=True):
            tracker.check_time()
            pool.room = MOST_ATOMS
            costs.append(scale(require_small(as_number(observation_cost(objective, program, value, hidden))), weight))
    cost = as_number(total([program.least, program.excess, *costs]))
    constraint = all_of([not_(cost.veto), program.constraint, *(hidden.constraint for hidden in inputs)])
    return Problem(Number(cost.constant, cost.weights, cost.size, cost.rough), constraint, program, inputs)
