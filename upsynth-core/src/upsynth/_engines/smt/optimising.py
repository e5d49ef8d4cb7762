"""The back end for any terms, on Z3."""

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
    linear = not any(
        isinstance(term, Quantity) and term.op == "product" for term in walk([problem.constraint, problem.cost])
    )
    if linear and all(isinstance(atom, Truth) for atom in problem.cost.weights):
        _maxsat(problem, tracker)
    if not tracker.proven:
        _bisect(problem, tracker)


def _bisect(problem: Problem, tracker: Tracker) -> None:
    """Halves the gap. After each failure it tries the least improvement, which ends the proof if costs are discrete."""
    session = Session(problem, tracker)
    high, least_step = tracker.goal, True
    while tracker.bound < high:
        session.limit(high)
        most = high if least_step or high - tracker.bound < TOLERANCE else (tracker.bound + high) / 2
        found = session.find(most)
        if found is None:
            tracker.prove(most)
        else:
            high = min(found - TOLERANCE / 2, tracker.goal)
        least_step = found is None


def _maxsat(problem: Problem, tracker: Tracker) -> None:
    """Unsatisfiable cores raise the bound much faster than arithmetic does, when every cost is a truth's."""
    script, cost = Script(), problem.cost
    scale = 8 * max(1, len(cost.weights)) / TOLERANCE  # Weights are rounded down, so the bound stays a bound.
    floor = cost.constant + sum(weight for weight in cost.weights.values() if weight < 0)
    lines = [f"(assert {script.truth(problem.constraint)})"]
    for atom, weight in cost.weights.items():
        if whole := math.floor(abs(weight) * scale):
            lines.append(f"(assert-soft {script.truth(not_(atom) if weight > 0 else atom)} :weight {whole})")
    optimiser = z3.Optimize(ctx=z3.Context())
    optimiser.set(ctrl_c=False, timeout=milliseconds(tracker))
    optimiser.from_string("\n".join([script.take(), *lines]))
    verdict = optimiser.check()
    if verdict == z3.unsat:
        tracker.prove(math.inf)
        return
    model = optimiser.model()
    if all(z3.is_true(model.eval(each, model_completion=True)) for each in optimiser.assertions()):
        problem.offer(tracker, script.read(partial(value_of, model)))
    if verdict == z3.unknown:
        raise GaveUpError(optimiser.reason_unknown())
    paid = sum(float(model.eval(each, model_completion=True).as_fraction()) for each in _objectives(optimiser))
    tracker.prove(floor + paid / scale)


def _objectives(optimiser: Any) -> list[Any]:
    return [z3.ToReal(each) if each.is_int() else each for each in optimiser.objectives()]
