"""The check that the hooks mean the same on terms as on plain values."""

from __future__ import annotations

import math
import time
from random import Random
from typing import Any

from upsynth._authoring.checks.case import Case, NotApplicableError, UndecidedError
from upsynth._authoring.checks.costs import costs_of_itself, has_input
from upsynth._domain.blame import blaming
from upsynth._engines.compiling.tree import unknown_program
from upsynth._engines.compiling.unknowns import unknown_input
from upsynth._errors import DomainError
from upsynth._objective.description_length import Objective
from upsynth._symbolic.deferred import leaves
from upsynth._symbolic.evaluation import Evaluator
from upsynth._symbolic.logic import all_of, conjuncts
from upsynth._symbolic.terms import Assignment, Atom, Pool, Variable, walk

SAMPLES = 100
"""For each sketch."""
SLACKS = (0.0, 1e-9, -1e-9)
"""Sums are rounded differently as terms, so a comparison that is on its edge may go either way."""


def check_meaning(case: Case) -> str:
    objectives = [each for each in case.objectives if not each.sketch.concrete_only]
    if not objectives:
        raise NotApplicableError("the grammar is concrete only")
    rng, start, runs, reached = Random(case.seed), time.monotonic(), 0, 0
    for objective in objectives:
        if time.monotonic() > start + case.seconds:
            raise UndecidedError(f"time ran out after {reached} of {len(objectives)} sketches; try a longer --timeout")
        value, reached = rng.choice(case.values), reached + 1
        if not has_input(objective, value):
            continue
        compiled = _Compiled(objective, value)
        for _ in range(SAMPLES):
            compiled.compare(compiled.draw(rng))
            runs += 1
            if time.monotonic() > start + case.seconds * reached / len(objectives) / 2:
                break
    return f"terms and plain values agree on {runs} sampled programs"


class _Compiled:
    """One observation's costs, with the program and the input unknown."""

    def __init__(self, objective: Objective, value: Any) -> None:
        self._objective, self._value, self._pool = objective, value, Pool()
        with blaming("upsynth_grammar"):
            self._program = unknown_program(objective, self._pool)
        with blaming("upsynth_input_prior"):
            self._hidden = unknown_input(objective.prior.space_for(value), self._pool)
            self._prior = objective.prior.bits(self._hidden.value) if objective.prior.bits else None
        with blaming("upsynth_denotation"):
            self._output = objective.machine.run(self._program.value, self._hidden.value)
        with blaming("upsynth_noise_model"):
            self._noise = objective.noise_bits(value, self._output)
        # Each constraint of a hole is tested as soon as the last of its variables is drawn.
        self._constraints: dict[Variable, list[Any]] = {}
        for constraint in conjuncts(all_of((self._program.constraint, self._hidden.constraint))):
            found = [each.args[0] for each in walk([constraint]) if isinstance(each, Atom) and each.op == "among"]
            if found:
                self._constraints.setdefault(max(found, key=lambda each: each.serial), []).append(constraint)

    def draw(self, rng: Random) -> Assignment:
        answer: Assignment = {}
        for variable in self._pool.variables:
            size, constraints = variable.values, self._constraints.get(variable, [])
            if not isinstance(size, int):
                answer[variable] = size.draw(rng)
                continue
            for answer[variable] in rng.sample(range(size), size if constraints else 1):
                if all(map(Evaluator(answer), constraints)):
                    break
        return answer

    def compare(self, answer: Assignment) -> None:
        objective = self._objective
        program, hidden = self._program.read(answer), self._hidden.read(answer)
        with blaming("upsynth_input_prior"):
            if self._prior is not None and not _agree(self._prior, objective.input_bits(self._value, hidden), answer):
                raise _mismatch("upsynth_input_prior", f"the cost of the input {hidden!r:.200}")
        with blaming("upsynth_denotation"):
            output = objective.runner(program)(hidden)
        with blaming("upsynth_noise_model"):
            pairs = [(self._noise, objective.noise_bits(self._value, output))]
            # Outputs are compared through the noise model, as their forms may differ in ways that mean nothing.
            for bits in costs_of_itself(objective, self._value, output.value) if output.condition else ():
                pairs.append((objective.noise_bits(output.value, self._output), bits))
        if not all(_agree(term, bits, answer) for term, bits in pairs):
            run = f"{objective.sketch.grammar.show(program):.200} on the input {hidden!r:.200}"
            if any(map(callable, leaves(output.value))):
                raise DomainError(f"upsynth_denotation: {run} gives a function; call each subprogram with the state")
            solved = Evaluator(answer)((self._output.value, self._output.condition))
            if _alike(solved, (output.value, output.condition)):
                raise _mismatch("upsynth_noise_model", f"the noise of {run}")
            outputs = f"{solved[0]!r:.200} against {output.value!r:.200}"
            raise _mismatch("upsynth_denotation", f"the output of {run} ({outputs})")


def _agree(term: Any, bits: float, answer: Assignment) -> bool:
    return any(_alike(Evaluator(answer, slack)(term), bits) for slack in SLACKS)


def _alike(a: Any, b: Any) -> bool:
    if isinstance(a, int | float) and isinstance(b, int | float):
        return math.isclose(a, b, rel_tol=1e-7, abs_tol=1e-7)
    if isinstance(a, tuple | list) and isinstance(b, tuple | list):
        return len(a) == len(b) and all(map(_alike, a, b))
    if isinstance(a, dict) and isinstance(b, dict):
        return all(_alike(a.get(key, False), b.get(key, False)) for key in a | b)
    return bool(a == b)


def _mismatch(hook: str, what: str) -> DomainError:
    return DomainError(
        f"{hook}: {what} differs between the solver's terms and plain values; keep the hook pure, and replace tests "
        "of type or identity (isinstance, is, in, dict look-ups) with upsynth.equal or @upsynth.tabulated"
    )
