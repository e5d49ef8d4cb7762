"""Minimises a description length with Z3: by weighted MaxSAT where that applies, and otherwise by bisection.

The `Problem` has the cost and the constraint as formulas over the unknown program and inputs. Each description that is
found, and each lower bound that is proven, goes to the `Tracker`.
"""

from __future__ import annotations

import math
from functools import partial
from typing import Any

from upsynth._engines.compiling.problem import Problem
from upsynth._engines.smt.session import GaveUpError, Session, milliseconds, value_of, z3
from upsynth._engines.smt.smtlib import Script
from upsynth._engines.tracker import Tracker
from upsynth._objective.bits import TOLERANCE
from upsynth._symbolic.logic import not_
from upsynth._symbolic.terms import Quantity, Truth, walk


def solve(problem: Problem, tracker: Tracker) -> None:
    """Uses MaxSAT if the cost is a weighted sum of Booleans and nothing is non-linear. Bisection closes any gap."""
    is_linear = not any(
        isinstance(term, Quantity) and term.op == "product" for term in walk([problem.constraint, problem.cost])
    )
    if is_linear and all(isinstance(atom, Truth) for atom in problem.cost.weights):
        _maxsat(problem, tracker)
    if not tracker.proven:
        _bisect(problem, tracker)


def _bisect(problem: Problem, tracker: Tracker) -> None:
    """Bisects between the lower bound and the best total.

    At the start, and whenever the lower half is empty, it asks for any improvement at all. If costs are discrete there
    is often none, which ends the proof at once.
    """
    session = Session(problem, tracker)
    high, try_any_improvement = tracker.goal, True
    while tracker.bound < high:
        session.limit(high)
        is_narrow = high - tracker.bound < TOLERANCE
        limit = high if try_any_improvement or is_narrow else (tracker.bound + high) / 2
        found = session.find(limit)
        if found is None:
            tracker.prove(limit)
        else:
            high = min(found - TOLERANCE / 2, tracker.goal)
        try_any_improvement = found is None


def _maxsat(problem: Problem, tracker: Tracker) -> None:
    """Solves a problem whose cost is a weighted sum of Boolean terms, with a soft constraint for each.

    On such a cost, unsatisfiable cores raise the lower bound much faster than arithmetic does.
    """
    script, cost = Script(), problem.cost
    # Weights are scaled and rounded down to integers. The bound stays valid, and loses at most TOLERANCE / 8.
    scale = 8 * max(1, len(cost.weights)) / TOLERANCE
    floor = cost.constant + sum(weight for weight in cost.weights.values() if weight < 0)
    lines = [f"(assert {script.truth(problem.constraint)})"]
    for atom, weight in cost.weights.items():
        if integer_weight := math.floor(abs(weight) * scale):
            lines.append(f"(assert-soft {script.truth(not_(atom) if weight > 0 else atom)} :weight {integer_weight})")
    optimiser = z3.Optimize(ctx=z3.Context())
    optimiser.set(ctrl_c=False, timeout=milliseconds(tracker))
    optimiser.from_string("\n".join([script.take(), *lines]))
    verdict = optimiser.check()
    if verdict == z3.unsat:
        tracker.prove(math.inf)
        return
    model = optimiser.model()
    if all(z3.is_true(model.eval(assertion, model_completion=True)) for assertion in optimiser.assertions()):
        problem.offer(tracker, script.read(partial(value_of, model)))
    if verdict == z3.unknown:
        raise GaveUpError(optimiser.reason_unknown())
    tracker.prove(floor + _violated_weight(optimiser, model) / scale)


def _violated_weight(optimiser: Any, model: Any) -> float:
    """Returns the total weight of the soft constraints that a model violates."""
    objectives = [z3.ToReal(objective) if objective.is_int() else objective for objective in optimiser.objectives()]
    return sum(float(model.eval(objective, model_completion=True).as_fraction()) for objective in objectives)
