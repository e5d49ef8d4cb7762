"""Tries to refute a bound with plain runs around the description that claims to meet it.

This shares nothing with the terms, so it is a second defence against a false proof. It also shows hooks that are not
pure, for which no proof means anything.
"""

from __future__ import annotations

import math
import random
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


class Refutation(NamedTuple):
    """Why a bound does not stand. If the hooks are pure, then it is the terms that were wrong."""

    reason: str
    hooks_are_pure: bool = True


class _ImpureError(Exception):
    """Two runs of one program on one input differed."""


def refute(
    objective: Objective, solution: Solution, values: Sequence[Any], bound: float, seconds: float
) -> Refutation | None:
    """Looks, for so much CPU time, for a neighbour of the solution that is shorter than the bound."""
    if not is_searchable(objective.sketch, [objective.prior.space_for(values[0])]):
        return None
    refuter = _Refuter(objective, solution, values, bound - max(2 * TOLERANCE, 1e-9 * bound), seconds)
    try:
        with warnings.catch_warnings(action="ignore"), hook_watchdog(HOOK_SECONDS):
            found = refuter.shorter_neighbour()
    except _ImpureError as error:
        return Refutation(f"two runs of {error} on one input differ, so the hooks are not pure", hooks_are_pure=False)
    except OverrunError:
        return Refutation("a run of the hooks did not return", hooks_are_pure=False)
    return (
        Refutation(f"a plain run of {objective.sketch.grammar.show(found):.200} is below the bound") if found else None
    )


class _Refuter:
    def __init__(
        self, objective: Objective, solution: Solution, values: Sequence[Any], bound: float, seconds: float
    ) -> None:
        self._objective, self._solution, self._values, self._bound = objective, solution, values, bound
        self._counts = counts_of(values)
        self._rng, self._deadline = random.Random(0), time.process_time() + seconds

    def shorter_neighbour(self) -> Node | None:
        trees = TreeGrammar(self._objective.sketch)
        mutator, tree = Mutator(trees, Hints(self._values[:FEW]), self._rng), trees.tree(self._solution.program)
        sites = trees.sites(tree)
        self._require_pure(self._solution.program)
        while time.process_time() < self._deadline:
            if self._rng.random() < INPUT_SHARE:
                if self._another_input_is_shorter():
                    return self._solution.program
            elif (bits := trees.bits(child := mutator.child(tree, sites, self._rng.randrange(3)))) < self._bound:
                self._require_pure(program := trees.node(child))
                if self._is_shorter(program, bits):
                    return program
        return None

    def _is_shorter(self, program: Node, total: float) -> bool:
        """With the solution's own inputs."""
        run = self._objective.runner(program)
        for value, hidden, count in zip(self._values, self._solution.inputs, self._counts, strict=True):
            total += count * self._bits(run, value, hidden)
            if not total < self._bound or time.process_time() > self._deadline:
                return False
        return True

    def _another_input_is_shorter(self) -> bool:
        value, hidden = self._random_observation()
        space, hints = self._objective.prior.space_for(value), Hints([value])
        other = fill(space, (draw(hole, hints, self._rng) for hole in holes_of(space)))
        run = self._objective.runner(self._solution.program)
        saving = self._bits(run, value, hidden) - self._bits(run, value, other)
        return self._solution.bits.total - saving < self._bound

    def _require_pure(self, program: Node) -> None:
        """A hook that draws from a global generator may well give the same output twice, but it moves the generator."""
        run, (value, hidden) = self._objective.runner(program), self._random_observation()
        first, second = (self._outcome(run, value, hidden) for _ in range(2))
        if first != second:
            raise _ImpureError(f"{self._objective.sketch.grammar.show(program):.200}")

    def _outcome(self, run: Callable[[Any], Constrained], value: Any, hidden: Any) -> list[Any]:
        try:
            result = run(hidden)
            bits = float(self._objective.noise_bits(value, result))
            seen = [f"{bits:.9g}", digest(result.value)]
        except Exception:  # A run that raises is impossible.
            seen = []
        _, keys, position, *_ = np.random.get_state()
        return [*seen, random.getstate(), keys[0], position]

    def _random_observation(self) -> tuple[Any, Any]:
        number = self._rng.randrange(len(self._values))
        return self._values[number], self._solution.inputs[number]

    def _bits(self, run: Callable[[Any], Constrained], value: Any, hidden: Any) -> float:
        try:
            return float(self._objective.input_bits(value, hidden) + self._objective.noise_bits(value, run(hidden)))
        except Exception:  # A run that raises is impossible.
            return math.inf
