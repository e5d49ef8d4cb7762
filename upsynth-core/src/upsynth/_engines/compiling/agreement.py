"""Differential testing of the terms against plain runs, before a solve.

A compiled route runs the hooks once on terms, which stand for a program and an input that the solver has yet to
choose. This draws random programs and inputs, and evaluates the terms for each. The output and the costs must be those
that the hooks give when they are run on that program and input directly.
"""

from __future__ import annotations

import math
from contextlib import suppress
from itertools import repeat
from numbers import Real
from random import Random
from typing import Any, NamedTuple

import numpy as np

from upsynth._engines.compiling.problem import unknown_bits
from upsynth._engines.compiling.unknowns import Unknown, unknown_input
from upsynth._errors import TermError
from upsynth._language.programs import Node
from upsynth._objective.description_length import Objective
from upsynth._symbolic.constraints import Constrained
from upsynth._symbolic.evaluation import Evaluator
from upsynth._symbolic.faithful import SCALARS
from upsynth._symbolic.logic import all_of, conjuncts
from upsynth._symbolic.terms import Assignment, Atom, Number, Pool, Quantity, Variable, walk

SLACKS = (0.0, 1.0, -1.0)
"""A comparison that is within rounding of its edge may go either way, so it is also tried shifted by its margin."""
FEWEST_SAMPLES, MOST_SAMPLES = 8, 64
SAMPLED_ATOMS = 2000
"""Between those limits, there are as many samples as can be checked by evaluating about this many terms."""
ALLOWED_ERROR = 1e-7
"""The relative or absolute difference up to which two numbers agree."""


class _SymbolicRun(NamedTuple):
    """What the hooks gave for the unknown program on the unknown input, as terms."""

    input_bits: Any
    output: Constrained
    noise_bits: Any


def require_agreement(objective: Objective, program: Unknown, pool: Pool, value: Any) -> None:
    """Raises `TermError` if the terms and a plain run differ, for a random program and the observed `value`."""
    program_variables, room_before = len(pool.variables), pool.room
    with objective.watch([value]):
        hidden = unknown_input(objective.space_for(value), pool)
        if hidden.least == math.inf:
            return
        input_bits = unknown_bits(objective, hidden)
        output = objective.machine.run(program.value, hidden.value)
        symbolic = _SymbolicRun(input_bits, output, objective.noise_bits(value, output))
    sampler = _AssignmentSampler(pool, all_of((program.constraint, hidden.constraint)))
    del pool.variables[program_variables:]  # The input's variables are of no use to the solve.
    atoms = 1 + room_before - pool.room
    for assignment in sampler.distinct_samples(max(FEWEST_SAMPLES, min(MOST_SAMPLES, SAMPLED_ATOMS // atoms))):
        plain_program, plain_input = program.read(assignment), hidden.read(assignment)
        evaluators = [Evaluator(assignment, slack) for slack in SLACKS]
        for term, plain in _pairs_to_compare(objective, value, symbolic, plain_program, plain_input):
            if not any(_agrees(term, plain, evaluate) for evaluate in evaluators):
                raise TermError(
                    f"the hooks give {objective.sketch.grammar.show(plain_program):.200} on the input "
                    f"{plain_input!r:.200} another output or cost as terms than on plain values; keep them pure, and "
                    "change no state in place"
                )


def _pairs_to_compare(
    objective: Objective, value: Any, symbolic: _SymbolicRun, program: Node, hidden: Any
) -> list[tuple[Any, Any]]:
    """Runs a program on an input, and returns each result beside its term, as (term, plain value).

    Random programs all miss the observation alike, so their costs would show little. The noise model is therefore also
    compared on an observation that equals the program's own output.
    """
    try:
        pairs = [(symbolic.input_bits, objective.input_bits(value, hidden))]
        output = objective.runner(program)(hidden)
        pairs.append((symbolic.noise_bits, objective.noise_bits(value, output)))
    except Exception:  # The run is impossible, so whatever the terms charge for it is a lower bound.
        return []
    if output.condition:
        pairs.append((symbolic.output.value, output.value))
        for bits in costs_of_itself(objective, value, output.value):
            with suppress(Exception), objective.watch([value]):
                pairs.append((objective.noise_bits(output.value, symbolic.output), bits))
    return pairs


def costs_of_itself(objective: Objective, value: Any, output: Any) -> list[Any]:
    """Returns a list with the noise's bits for observing `output` itself. It is empty if that cannot be observed."""
    try:
        return [objective.noise(output, output)] if type(output) is type(value) and not objective.prior.drawn else []
    except Exception:  # An output need not have the form of an observation.
        return []


def _agrees(term: Any, plain: Any, evaluate: Evaluator) -> bool:
    """Whether a value that may hold terms evaluates to the plain one. Objects other than containers are passed over."""
    if isinstance(term, Number | Quantity | float) and isinstance(plain, Real):
        margin = term.margin if isinstance(term, Number) else 0.0
        number = evaluate(term)
        are_both_nan = number != number and plain != plain
        return are_both_nan or math.isclose(number, plain, rel_tol=ALLOWED_ERROR, abs_tol=ALLOWED_ERROR + margin)
    value = evaluate(term)
    if type(value) in SCALARS:
        is_scalar = isinstance(plain, np.generic) or type(plain) in SCALARS
        return is_scalar and (value == plain or (value != value and plain != plain))
    if isinstance(value, tuple | list):
        has_same_length = isinstance(plain, tuple | list) and len(value) == len(plain)
        return has_same_length and all(map(_agrees, value, plain, repeat(evaluate)))
    if isinstance(value, dict) and isinstance(plain, dict):  # A plain subset leaves out what is not in it.
        return all(_agrees(item, plain.get(key, False), evaluate) for key, item in value.items())
    return True


class _AssignmentSampler:
    """Draws random values for a pool's variables, one after another, that satisfy the holes' constraint.

    Each conjunct of the constraint is tested when the last of its variables is drawn.
    """

    def __init__(self, pool: Pool, constraint: Any) -> None:
        self._variables, self._rng = list(pool.variables), Random(0)
        self._conjuncts: dict[Variable, list[Any]] = {}
        for part in conjuncts(constraint):
            if found := [term.args[0] for term in walk([part]) if isinstance(term, Atom) and term.op == "among"]:
                last = max(found, key=lambda variable: variable.serial)
                self._conjuncts.setdefault(last, []).append(part)

    def distinct_samples(self, draws: int) -> list[Assignment]:
        """Draws so many assignments, and returns them without the repeats, of which a small space has many."""
        samples = (self._draw() for _ in range(draws))
        return list({tuple(sample.values()): sample for sample in samples}.values())

    def _draw(self) -> Assignment:
        assignment: Assignment = {}
        for variable in self._variables:
            if not isinstance(variable.values, int):
                assignment[variable] = variable.values.draw(self._rng)
            elif variable not in self._conjuncts:
                assignment[variable] = self._rng.randrange(variable.values)
            else:
                for index in self._rng.sample(range(variable.values), variable.values):
                    assignment[variable] = index
                    if all(map(Evaluator(assignment), self._conjuncts[variable])):
                        break
        return assignment
