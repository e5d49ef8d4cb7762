"""A problem loaded into Z3."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import Any

import lazy_loader

from upsynth._engines.compiling.problem import Problem
from upsynth._engines.smt.smtlib import Script, numeral
from upsynth._engines.tracker import Tracker
from upsynth._language.programs import Node
from upsynth._objective.bits import TOLERANCE

z3 = lazy_loader.load("z3")  # Many searches never need it.

MOST_MEGABYTES = 4000
MARGIN = 1e-8
MOST_DIGITS = 2


class GaveUpError(Exception):
    """Z3 answered `unknown`."""


def milliseconds(tracker: Tracker) -> int:
    return max(1, int(min(tracker.seconds * 1000, 2**31)))


def value_of(model: Any, name: str, sort: str) -> Any:
    found = model.eval(getattr(z3, sort)(name, model.ctx), model_completion=True)
    if sort == "Bool":
        return z3.is_true(found)
    if sort == "Int":
        return found.as_long()
    return float((found.approx(20) if z3.is_algebraic_value(found) else found).as_fraction())


class Session:
    """Asks Z3 for descriptions of at most a given length, and offers each one that it finds."""

    def __init__(self, problem: Problem, tracker: Tracker) -> None:
        self._problem, self._tracker, self._script = problem, tracker, Script()
        self._serials = count()
        self._solver = z3.Solver(ctx=z3.Context())
        # Ctrl-C is for the parent process; Z3 would swallow it.
        self._solver.set(ctrl_c=False, max_memory=MOST_MEGABYTES)
        constraint, cost = self._script.truth(problem.constraint), self._script.number(problem.cost)
        self._add(f"(declare-const total Real) (assert (= total {cost})) (assert {constraint})")

    def limit(self, most: float) -> None:
        """Rules out longer descriptions for good."""
        if most != math.inf:
            self._add(f"(assert (<= total {numeral(most)}))")

    def find(self, most: float = math.inf) -> float | None:
        """The length of some description of at most `most` bits, or None if it is proven that there is none."""
        total = z3.Real("total", self._solver.ctx)
        if self._check(*([] if most == math.inf else [total <= f"{most:.9f}"])) == z3.unsat:
            return None
        model = self._solver.model()
        claimed = float(value_of(model, "total", "Real"))
        if self._offer(model) > claimed + TOLERANCE / 4:
            self._step_inside(model, claimed)
        return claimed

    def _add(self, text: str) -> None:
        self._solver.from_string(f"{self._script.take()}\n{text}")

    def _check(self, *assumptions: Any) -> Any:
        self._solver.set(timeout=milliseconds(self._tracker))
        verdict = self._solver.check(*assumptions)
        if verdict == z3.unknown:
            raise GaveUpError(self._solver.reason_unknown())
        return verdict

    def _offer(self, model: Any) -> float:
        return self._problem.offer(self._tracker, self._script.read(lambda *constant: value_of(model, *constant)))

    def _step_inside(self, model: Any, claimed: float) -> None:
        """Z3's answers lie on the edges of inequalities, which floats can miss. Finds one a little inside."""
        context, script = self._solver.ctx, self._script
        booleans = [each() == model[each] for each in model.decls() if each.range() == z3.BoolSort(context)]
        self._solver.push()
        try:
            self._solver.add(*booleans)
            self.limit(claimed + TOLERANCE / 8)
            # Each keeps a comparison clear of where floats may disagree, and has a weaker one to fall back on.
            demands: dict[str, list[str]] = {}
            for gap, threshold in script.comparisons:
                wishes = []
                for room in (0.0, MARGIN):
                    low, high = (-room, threshold) if threshold > 0 else (threshold, room)
                    wishes.append(name := f"clear{next(self._serials)}")  # A declaration outlives `pop`.
                    clear = f"(or (<= {gap} {numeral(low)}) (> {gap} {numeral(high)}))"
                    self._add(f"(declare-const {name} Bool) (assert (=> {name} {clear}))")
                demands[wishes.pop()] = wishes
            while demands and self._check(*(z3.Bool(name, context) for name in demands)) == z3.unsat:
                core = [str(each) for each in self._solver.unsat_core()] or list(demands)
                for name in [name for name in core if demands[name]] or core:
                    demands |= {weaker: [] for weaker in demands.pop(name)}
            if demands:
                self._offer(self._rounded([z3.Bool(name, context) for name in demands]))
        finally:
            self._solver.pop()

    def _rounded(self, demands: list[Any]) -> Any:
        """The solver's model, with a short number in place of each of the program's real ones, where one serves."""
        model = self._solver.model()
        answer = self._script.read(partial(value_of, model))
        used = set(_floats(self._problem.program.read(answer)))
        for variable, value in answer.items():
            for digits in range(MOST_DIGITS + 1) if type(value) is float and value in used else ():
                short = z3.Real(self._script.name_of(variable), model.ctx) == f"{value:.{digits}f}"
                if self._check(*demands, short) == z3.sat:
                    model, demands = self._solver.model(), [*demands, short]
                    break
        return model


def _floats(value: Any) -> Iterator[float]:
    if isinstance(value, Node | tuple):
        for each in value.args if isinstance(value, Node) else value:
            yield from _floats(each)
    elif isinstance(value, float):
        yield value
