"""Incremental solving with Z3: one problem, asked again and again for a description within a limit of bits.

A description is a program with a hidden input for each observation. Z3 computes with exact rationals, but the domain's
hooks score each description in floats. Where that makes an answer worse than Z3 claimed, the session asks for a
similar one that lies a little inside its inequalities.
"""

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
"""Z3's memory limit, at which it answers `unknown`."""
CLEARANCE = 1e-8
"""How far from its edge a comparison of floats is kept where possible, so that rounding cannot flip it."""
MOST_DIGITS = 2
"""A real number in a program is rounded to this many decimal places or fewer, if that fits the data as well."""


class GaveUpError(Exception):
    """Z3 answered `unknown`."""


def milliseconds(tracker: Tracker) -> int:
    """Returns the time left, as a value for Z3's option `timeout`."""
    return max(1, int(min(tracker.seconds * 1000, 2**31)))


def value_of(model: Any, name: str, sort: str) -> Any:
    """Returns the Python value of a constant in a Z3 model. `sort` is "Bool", "Int" or "Real"."""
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
        """Rules out descriptions of more than `most` bits, for this and every later query."""
        if most != math.inf:
            self._add(f"(assert (<= total {numeral(most)}))")

    def find(self, most: float = math.inf) -> float | None:
        """Offers a description of at most `most` bits and returns its length. Returns None if there is none."""
        total = z3.Real("total", self._solver.ctx)
        if self._check(*([] if most == math.inf else [total <= f"{most:.9f}"])) == z3.unsat:
            return None
        model = self._solver.model()
        claimed = float(value_of(model, "total", "Real"))
        if self._offer(model) > claimed + TOLERANCE / 4:
            self._offer_interior_point(model, claimed)
        return claimed

    def _add(self, text: str) -> None:
        self._solver.from_string(f"{self._script.take()}\n{text}")

    def _check(self, *assumptions: Any) -> Any:
        """Returns sat or unsat. Raises `GaveUpError` if Z3 cannot tell in the time that is left."""
        self._solver.set(timeout=milliseconds(self._tracker))
        verdict = self._solver.check(*assumptions)
        if verdict == z3.unknown:
            raise GaveUpError(self._solver.reason_unknown())
        return verdict

    def _offer(self, model: Any) -> float:
        return self._problem.offer(self._tracker, self._script.read(lambda *constant: value_of(model, *constant)))

    def _offer_interior_point(self, model: Any, claimed: float) -> None:
        """Offers a description like the model's, but a little inside its inequalities.

        Z3's answers lie exactly on the edges of inequalities, so in floating point they can fall on the wrong side.
        """
        context = self._solver.ctx
        booleans = [symbol() == model[symbol] for symbol in model.decls() if symbol.range() == z3.BoolSort(context)]
        self._solver.push()
        try:
            self._solver.add(*booleans)
            self.limit(claimed + TOLERANCE / 8)
            if assumptions := self._satisfiable_assumptions(self._clearance_assumptions()):
                self._offer(self._model_with_round_numbers(assumptions))
        finally:
            self._solver.pop()

    def _clearance_assumptions(self) -> dict[str, str | None]:
        """Declares assumptions that keep each comparison of floats out of the range where rounding decides it.

        Returns the name of each one that asks for `CLEARANCE` as well, with that of a fallback that does not.
        """
        fallbacks: dict[str, str | None] = {}
        for difference, threshold in self._script.comparisons:
            weak = self._declare_clearance(difference, threshold, 0.0)
            fallbacks[self._declare_clearance(difference, threshold, CLEARANCE)] = weak
        return fallbacks

    def _declare_clearance(self, difference: str, threshold: float, clearance: float) -> str:
        """Declares an assumption that a difference is not between 0 and its threshold, nor within `clearance` of 0."""
        low, high = (-clearance, threshold) if threshold > 0 else (threshold, clearance)
        name = f"clear{next(self._serials)}"  # A declaration outlives `pop`, so no name is used twice.
        is_clear = f"(or (<= {difference} {numeral(low)}) (> {difference} {numeral(high)}))"
        self._add(f"(declare-const {name} Bool) (assert (=> {name} {is_clear}))")
        return name

    def _satisfiable_assumptions(self, fallbacks: dict[str, str | None]) -> list[Any]:
        """Weakens the assumptions in each unsatisfiable core, or else drops them, until the rest can all hold."""
        while fallbacks:
            assumptions = [z3.Bool(name, self._solver.ctx) for name in fallbacks]
            if self._check(*assumptions) == z3.sat:
                return assumptions
            core = [str(assumption) for assumption in self._solver.unsat_core()] or list(fallbacks)
            for name in [name for name in core if fallbacks[name]] or core:
                if weaker := fallbacks.pop(name):
                    fallbacks[weaker] = None
        return []

    def _model_with_round_numbers(self, assumptions: list[Any]) -> Any:
        """Returns the solver's model, with each real number of the program rounded as far as the assumptions allow."""
        model = self._solver.model()
        assignment = self._script.read(partial(value_of, model))
        in_program = set(_floats(self._problem.program.read(assignment)))
        for variable, value in assignment.items():
            if type(value) is not float or value not in in_program:
                continue
            for digits in range(MOST_DIGITS + 1):
                is_round = z3.Real(self._script.name_of(variable), model.ctx) == f"{value:.{digits}f}"
                if self._check(*assumptions, is_round) == z3.sat:
                    model, assumptions = self._solver.model(), [*assumptions, is_round]
                    break
        return model


def _floats(value: Any) -> Iterator[float]:
    """Yields every float in a program."""
    if isinstance(value, Node | tuple):
        for part in value.args if isinstance(value, Node) else value:
            yield from _floats(part)
    elif isinstance(value, float):
        yield value
