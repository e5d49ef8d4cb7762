"""The last guard of a proof: sampled programs must cost the same as terms and on plain values."""

from __future__ import annotations

import math
from contextlib import suppress
from random import Random
from typing import Any

from upsynth._engines.compiling.problem import unknown_bits
from upsynth._engines.compiling.unknowns import Unknown, unknown_input
from upsynth._errors import TermError
from upsynth._objective.description_length import Objective
from upsynth._symbolic.evaluation import Evaluator
from upsynth._symbolic.logic import all_of, conjuncts
from upsynth._symbolic.terms import Assignment, Atom, Pool, Variable, walk

SLACKS = (0.0, 1.0, -1.0)
"""A comparison that is within rounding of its edge may go either way."""


def require_agreement(objective: Objective, program: Unknown, pool: Pool, value: Any, samples: int) -> None:
    """On one observation, and on each sampled output in its place: random programs seldom come near a real one."""
    rng, own = Random(0), len(pool.variables)
    with objective.watch([value]):
        hidden = unknown_input(objective.prior.space_for(value), pool)
        if hidden.least == math.inf:
            return
        prior = unknown_bits(objective, hidden)
        output = objective.machine.run(program.value, hidden.value)
        noise = objective.noise_bits(value, output)
    drawer = _Drawer(pool, all_of((program.constraint, hidden.constraint)), rng)
    del pool.variables[own:]  # The input's are of no use to the solve.
    for _ in range(samples):
        answer = drawer.draw()
        node, plain = program.read(answer), hidden.read(answer)
        try:
            pairs = [(prior, objective.input_bits(value, plain))]
            result = objective.runner(node)(plain)
            pairs.append((noise, objective.noise_bits(value, result)))
        except Exception:  # The run is impossible, so whatever the terms charge for it is a bound.
            continue
        for bits in costs_of_itself(objective, value, result.value) if result.condition else ():
            with suppress(Exception), objective.watch([value]):
                pairs.append((objective.noise_bits(result.value, output), bits))
        if not all(any(_alike(Evaluator(answer, slack)(term), bits) for slack in SLACKS) for term, bits in pairs):
            raise TermError(
                f"the hooks give {objective.sketch.grammar.show(node):.200} on the input {plain!r:.200} other bits as "
                "terms than on plain values; keep them pure, and change no state in place"
            )


def costs_of_itself(objective: Objective, value: Any, output: Any) -> list[Any]:
    """The noise of an observation that equals `output`, if there can be one."""
    try:
        return [objective.noise(output, output)] if type(output) is type(value) and not objective.prior.drawn else []
    except Exception:  # An output need not have the form of an observation.
        return []


def _alike(a: float, b: float) -> bool:
    return math.isclose(a, b, rel_tol=1e-7, abs_tol=1e-7)


class _Drawer:
    """Random values for the variables. Each constraint of a hole is tested once the last of its variables is drawn."""

    def __init__(self, pool: Pool, constraint: Any, rng: Random) -> None:
        self._variables, self._rng = list(pool.variables), rng
        self._constraints: dict[Variable, list[Any]] = {}
        for part in conjuncts(constraint):
            if found := [each.args[0] for each in walk([part]) if isinstance(each, Atom) and each.op == "among"]:
                self._constraints.setdefault(max(found, key=lambda each: each.serial), []).append(part)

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
