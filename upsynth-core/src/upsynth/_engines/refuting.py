"""Tests a proof by mutation: looks near the best description for one that is shorter than the proven lower bound.

A description is a program with a hidden input for each observation. A solver proves its bound on formulas that were
compiled from the domain's hooks. This test only runs the hooks, so it can catch a wrong formula. It also runs each
program twice, to catch hooks that are not pure, for which no proof means anything.
"""

from __future__ import annotations

import math
import random
import sys
import time
import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from upsynth._engines.behaviour import digest
from upsynth._engines.search.mutations import Mutator
from upsynth._engines.search.trees import TreeGrammar, is_searchable
from upsynth._engines.search.values import FEW, Hints, draw
from upsynth._engines.watchdog import HOOK_SECONDS, OverrunError, hook_watchdog
from upsynth._language.programs import Node
from upsynth._language.spaces import fill, holes_of
from upsynth._objective.bits import TOLERANCE, Solution
from upsynth._objective.counts import counts_of
from upsynth._objective.description_length import Objective
from upsynth._symbolic.constraints import Constrained

INPUT_SHARE = 0.25
"""The share of the tries that change an input, and not the program."""
MUTATION_SIZES = 3
"""Mutations are drawn from this many of the general search's levels of boldness, the mildest."""
RELATIVE_ROUNDING = 1e-9
"""A total must be below the bound by this share of it, and by twice the tolerance, to refute it."""


class Refutation(NamedTuple):
    """Why a bound does not stand. If the hooks are pure, then it is the terms that were wrong."""

    reason: str
    hooks_are_pure: bool = True


class _ImpureError(Exception):
    """Two runs of one program on one input differed."""


def refute(
    objective: Objective, solution: Solution, values: Sequence[Any], bound: float, seconds: float
) -> Refutation | None:
    """Looks for a neighbour that beats the bound, for so many seconds of CPU time. Returns None if the bound stands."""
    if not is_searchable(objective.sketch, [objective.prior.space_for(values[0])]):
        return None
    margin = max(2 * TOLERANCE, RELATIVE_ROUNDING * bound)
    refuter = _Refuter(objective, solution, values, bound - margin, seconds)
    try:
        with warnings.catch_warnings(action="ignore"), hook_watchdog(HOOK_SECONDS):
            found = refuter.shorter_neighbour()
    except _ImpureError as error:
        return Refutation(f"two runs of {error} on one input differ, so the hooks are not pure", hooks_are_pure=False)
    except OverrunError:
        return Refutation("a run of the hooks did not return", hooks_are_pure=False)
    if found is None:
        return None
    return Refutation(f"a plain run of {objective.sketch.grammar.show(found):.200} is below the bound")


class _Refuter:
    """Tries random changes to a solution for the observed `values`, until its time is up."""

    def __init__(
        self, objective: Objective, solution: Solution, values: Sequence[Any], bound: float, seconds: float
    ) -> None:
        self._objective, self._solution, self._values, self._bound = objective, solution, values, bound
        self._counts = counts_of(values)
        self._rng, self._deadline = random.Random(0), time.process_time() + seconds

    def shorter_neighbour(self) -> Node | None:
        """Returns a program that has a description below the bound, or None."""
        trees = TreeGrammar(self._objective.sketch)
        mutator, tree = Mutator(trees, Hints(self._values[:FEW]), self._rng), trees.tree(self._solution.program)
        sites = trees.sites(tree)
        self._require_pure(self._solution.program)
        while time.process_time() < self._deadline:
            if self._rng.random() < INPUT_SHARE:
                if self._another_input_is_shorter():
                    return self._solution.program
                continue
            mutant = mutator.child(tree, sites, self._rng.randrange(MUTATION_SIZES))
            if (program_bits := trees.bits(mutant)) < self._bound:
                program = trees.node(mutant)
                self._require_pure(program)
                if self._is_shorter(program, program_bits):
                    return program
        return None

    def _is_shorter(self, program: Node, program_bits: float) -> bool:
        """Whether a program beats the bound when it is given the solution's own inputs."""
        run, total = self._objective.runner(program), program_bits
        for value, hidden, count in zip(self._values, self._solution.inputs, self._counts, strict=True):
            total += count * self._bits(run, value, hidden)
            if not total < self._bound or time.process_time() > self._deadline:
                return False
        return True

    def _another_input_is_shorter(self) -> bool:
        """Whether the solution beats the bound when one observation gets a random input in place of its own."""
        value, hidden = self._random_observation()
        space, hints = self._objective.prior.space_for(value), Hints([value])
        other = fill(space, (draw(hole, hints, self._rng) for hole in holes_of(space)))
        run = self._objective.runner(self._solution.program)
        saving = self._bits(run, value, hidden) - self._bits(run, value, other)
        return self._solution.bits.total - saving < self._bound

    def _require_pure(self, program: Node) -> None:
        """Raises `_ImpureError` if two runs of a program on one input differ."""
        run, (value, hidden) = self._objective.runner(program), self._random_observation()
        first, second = (self._outcome(run, value, hidden) for _ in range(2))
        if first != second:
            raise _ImpureError(f"{self._objective.sketch.grammar.show(program):.200}")

    def _outcome(self, run: Callable[[Any], Constrained], value: Any, hidden: Any) -> list[Any]:
        """Returns a run's cost and output, and the state of the global random generators afterwards.

        A hook that draws from one of them may well give the same output twice, but it does move the generator.
        """
        try:
            result = run(hidden)
            bits = float(self._objective.noise_bits(value, result))
            seen: list[Any] = [f"{bits:.9g}", digest(result.value)]
        except Exception:  # A run that raises is impossible.
            seen = []
        if "numpy.random" in sys.modules:  # It is slow to import, and until then no hook can have drawn from it.
            _, keys, position, *_ = np.random.get_state()
            seen += [keys[0], position]
        return [*seen, random.getstate()]

    def _random_observation(self) -> tuple[Any, Any]:
        number = self._rng.randrange(len(self._values))
        return self._values[number], self._solution.inputs[number]

    def _bits(self, run: Callable[[Any], Constrained], value: Any, hidden: Any) -> float:
        try:
            return float(self._objective.input_bits(value, hidden) + self._objective.noise_bits(value, run(hidden)))
        except Exception:  # A run that raises is impossible.
            return math.inf
