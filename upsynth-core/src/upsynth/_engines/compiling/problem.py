"""The whole description length as one formula, in which the program and every hidden input are unknown.

The total is the program's bits plus, for each observation, the bits of its input and of the noise between the
program's output and the observation (Ellis and others, 2015, Eq. 6). The hooks are run on *terms*, which are
expressions over a solver's variables, so the total is a term too. The 0-1 and SMT routes minimise it.
"""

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
"""In a sum with a larger cost, a float is too coarse for the differences that a proof must resolve."""


class UnsupportedError(Exception):
    """One route cannot express this problem, so the next one should be tried."""


@frozen(eq=False)
class Problem:
    """Minimise `cost`, which is finite, where `constraint` holds."""

    cost: Number
    constraint: Any
    program: Unknown
    inputs: Sequence[Unknown]

    def offer(self, tracker: Tracker, assignment: Assignment) -> float:
        """Gives the tracker the program and inputs of a solver's assignment, and returns their total by the hooks."""
        return tracker.offer(self.program.read(assignment), [hidden.read(assignment) for hidden in self.inputs])


def unknown_bits(objective: Objective, hidden: Unknown) -> Any:
    """Returns the prior's cost for an unknown input, as a term."""
    return total((hidden.least, hidden.excess)) if objective.prior.bits is None else objective.prior_bits(hidden.value)


def require_small(cost: Number) -> Number:
    """Returns the cost. Raises `TermError` if it may be finite but over `MOST_BITS`."""
    if not cost.magnitude < MOST_BITS:
        raise TermError("a cost is so large that a solver would round away the others; use math.inf to forbid")
    return cost


def compile_problem(tracker: Tracker, program: Unknown, pool: Pool) -> Problem:
    """Runs the unknown program on an unknown input for each distinct observation, and adds up the costs."""
    objective = tracker.objective
    costs = []
    with objective.watch(tracker.values):
        inputs = [unknown_input(objective.space_for(value), pool) for value in tracker.values]
        for value, weight, hidden in zip(tracker.values, tracker.weights, inputs, strict=True):
            tracker.check_time()
            pool.room = MOST_ATOMS
            output = objective.machine.run(program.value, hidden.value)
            bits = total((unknown_bits(objective, hidden), objective.noise_bits(value, output)))
            costs.append(scale(require_small(as_number(bits)), weight))
    cost = as_number(total([program.least, program.excess, *costs]))
    constraint = all_of([not_(cost.infinite_if), program.constraint, *(hidden.constraint for hidden in inputs)])
    return Problem(Number(cost.constant, cost.weights, cost.magnitude, cost.inexact), constraint, program, inputs)
