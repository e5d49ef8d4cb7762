"""Before a solve, sampled programs must give the same outputs and costs as terms as they do on plain values."""

from __future__ import annotations

import math
from contextlib import suppress
from itertools import repeat
from numbers import Real
from random import Random
from typing import Any

import numpy as np

from upsynth._engines.compiling.problem import unknown_bits
from upsynth._engines.compiling.unknowns import Unknown, unknown_input
from upsynth._errors import TermError
from upsynth._objective.description_length import Objective
from upsynth._symbolic.evaluation import Evaluator
from upsynth._symbolic.faithful import SCALARS
from upsynth._symbolic.logic import all_of, conjuncts
from upsynth._symbolic.terms import Assignment, Atom, Number, Pool, Quantity, Variable, walk

SLACKS = (0.0, 1.0, -1.0)
"""A comparison that is within rounding of its edge may go either way."""
FEWEST_SAMPLES, MOST_SAMPLES, SAMPLED_ATOMS = 8, 64, 2000
"""As many programs are sampled, between these limits, as can be done by evaluating about so many terms."""


def require_agreement(objective: Objective, program: Unknown, pool: Pool, value: Any) -> None:
    """Raises `TermError` on a difference for the observed `value`, or for a sampled output in its place.

    Costs alone would show little, since random programs all miss the observation alike.
    """
    rng, own, room = Random(0), len(pool.variables), pool.room
    with objective.watch([value]):
        hidden = unknown_input(objective.space_for(value), pool)
        if hidden.least == math.inf:
            return
        prior = unknown_bits(objective, hidden)
        output = objective.machine.run(program.value, hidden.value)
        noise = objective.noise_bits(value, output)
    drawer = _Drawer(pool, all_of((program.constraint, hidden.constraint)), rng)
    del pool.variables[own:]  # The input's are of no use to the solve.
    for _ in range(max(FEWEST_SAMPLES, min(MOST_SAMPLES, SAMPLED_ATOMS // (1 + room - pool.room)))):
        answer = drawer.draw()
        node, plain = program.read(answer), hidden.read(answer)
        try:
            pairs = [(prior, objective.input_bits(value, plain))]
            result = objective.runner(node)(plain)
            pairs.append((noise, objective.noise_bits(value, result)))
        except Exception:  # The run is impossible, so whatever the terms charge for it is a bound.
            continue
        if result.condition:
            pairs.append((output.value, result.value))
            for bits in costs_of_itself(objective, value, result.value):
                with suppress(Exception), objective.watch([value]):
                    pairs.append((objective.noise_bits(result.value, output), bits))
        evaluators = [Evaluator(answer, slack) for slack in SLACKS]
        if not all(any(_agrees(term, given, evaluate) for evaluate in evaluators) for term, given in pairs):
            raise TermError(
                f"the hooks give {objective.sketch.grammar.show(node):.200} on the input {plain!r:.200} another output "
                "or cost as terms than on plain values; keep them pure, and change no state in place"
            )


def costs_of_itself(objective: Objective, value: Any, output: Any) -> list[Any]:
    """The noise of an observation that equals `output`, if there can be one."""
    try:
        return [objective.noise(output, output)] if type(output) is type(value) and not objective.prior.drawn else []
    except Exception:  # An output need not have the form of an observation.
        return []


def _agrees(term: Any, plain: Any, evaluate: Evaluator) -> bool:
    """Whether a value that may hold terms stands for the plain one. Objects other than containers are passed over."""
    if isinstance(term, Number | Quantity | float) and isinstance(plain, Real):
        rounding = term.margin if isinstance(term, Number) else 0.0
        value = evaluate(term)
        return math.isclose(value, plain, rel_tol=1e-7, abs_tol=1e-7 + rounding) or (value != value and plain != plain)
    term = evaluate(term)
    if type(term) in SCALARS:
        return (isinstance(plain, np.generic) or type(plain) in SCALARS) and (term == plain or term != term)
    if isinstance(term, tuple | list):
        same_form = isinstance(plain, tuple | list) and len(term) == len(plain)
        return same_form and all(map(_agrees, term, plain, repeat(evaluate)))
    if isinstance(term, dict) and isinstance(plain, dict):  # A plain subset leaves out what is not in it.
        return all(_agrees(item, plain.get(key, False), evaluate) for key, item in term.items())
    return True


class _Drawer:
    """Random values for the variables. Each constraint of a hole is tested once the last of its variables is drawn."""

    def __init__(self, pool: Pool, constraint: Any, rng: Random) -> None:
        self._variables, self._rng = list(pool.variables), rng
        self._constraints: dict[Variable, list[Any]] = {}
        for part in conjuncts(constraint):
            if found := [term.args[0] for term in walk([part]) if isinstance(term, Atom) and term.op == "among"]:
                self._constraints.setdefault(max(found, key=lambda variable: variable.serial), []).append(part)

    def draw(self) -> Assignment:
        answer: Assignment = {}
        for variable in self._variables:
            size, constraints = variable.values, self._constraints.get(variable)
            if not constraints:
                answer[variable] = self._rng.randrange(size) if isinstance(size, int) else size.draw(self._rng)
                continue
            for answer[variable] in self._rng.sample(range(size), size):
                if all(map(Evaluator(answer), constraints)):
                    break
        return answer
