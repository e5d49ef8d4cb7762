"""The best input for an observation, under a program that is already known."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import product, takewhile
from random import Random
from typing import Any

from upsynth._domain.domain import Domain
from upsynth._engines.compiling.agreement import require_agreement
from upsynth._engines.compiling.narrowing import Narrower
from upsynth._engines.compiling.tree import known_program
from upsynth._engines.compiling.unknowns import Unknown
from upsynth._engines.rare_traces import bits_with_rare_traces
from upsynth._engines.routes import solve_whole
from upsynth._engines.search.inputs import InputFitter, Thoroughness
from upsynth._engines.search.running import Example, Runner, guarded
from upsynth._engines.smt.session import GaveUpError
from upsynth._engines.stepwise.step_costs import best_inputs
from upsynth._engines.tracker import Tracker
from upsynth._engines.watchdog import OverrunError
from upsynth._errors import DomainError
from upsynth._language.holes import Opaque
from upsynth._language.programs import Node
from upsynth._language.spaces import fill, holes_of
from upsynth._objective.description_length import Objective
from upsynth._objective.distributions import NEGLIGIBLE, has_few_traces, once_for_each_input
from upsynth._symbolic.terms import MOST_ATOMS, Pool

MOST_CANDIDATES = 50_000
"""The most inputs that are listed and tried for one observation."""
FEW_CANDIDATES = 2000
"""If an observation has no more inputs than this, all are tried on plain values, and nothing is compiled."""
MOST_SECONDS = 60.0
"""The time limit for one observation."""
TRIES = 3
"""Thorough searches for an input, where they cannot all be tried."""


class Inference:
    """Call it with an observed value to get the input and its bits with the noise's; infinite if there is none.

    With `plain`, the hooks never get a term. `known` are other observations with their inputs, to start from.
    With `seeks_rare_traces`, a random program's bits may be lower than those that `Objective.score` counts.
    """

    def __init__(
        self,
        domain: Domain,
        objective: Objective,
        program: Node,
        plain: bool = False,
        known: Sequence[tuple[Any, Any]] = (),
        seeks_rare_traces: bool = False,
    ) -> None:
        self._domain, self._objective, self._program, self._others = domain, objective, program, known[:8]
        self._plain = plain or objective.sketch.concrete_only
        self._run, self._seeks_rare_traces = objective.runner(program), seeks_rare_traces and objective.is_random
        self._agreed = False

    @cached_property
    def _has_few_traces(self) -> Callable[[Any], bool]:
        return once_for_each_input(partial(has_few_traces, self._objective.trace_runner(self._program)))

    @cached_property
    def _known(self) -> Unknown:
        return known_program(self._objective, self._program)

    @cached_property
    def _pool(self) -> Pool:
        return Pool()

    @cached_property
    def _narrower(self) -> Narrower:
        return Narrower(self._objective, self._known, self._pool)

    def __call__(self, value: Any, seconds: float = MOST_SECONDS) -> tuple[Any, float]:
        objective, candidates, seconds = self._objective, None, min(seconds, MOST_SECONDS)
        # The domain's shortlist is made for its own hooks, and an override may prefer other inputs.
        if self._domain.has("upsynth_infer") and (objective.sketch.concrete_only or not self._domain.overrides):
            candidates = self._domain.call("upsynth_infer", objective=objective, program=self._program, value=value)
        if candidates is None and not any(holes_of(space := objective.prior.space_for(value))):
            candidates = [fill(space, iter(()))]
        if candidates is None and not self._plain:
            try:
                candidates = self._with_terms(value, seconds)
            except (Exception, OverrunError):  # Whatever stops the hooks on terms, they can still be run.
                self._plain = True
        return self._cheapest(value, self._by_running(value, seconds) if candidates is None else candidates)

    def _with_terms(self, value: Any, seconds: float) -> Iterable[Any] | None:
        """Returns candidates for the best input from a compiled route, or None if they must be found by running the
        hooks.
        """
        objective = self._objective
        if objective.sketch.solver == "stepwise" and (found := best_inputs(objective, self._known.value, value)):
            return found
        if math.prod(hole.count() for hole in holes_of(objective.prior.space_for(value))) <= FEW_CANDIDATES:
            return None
        if not self._agreed:
            require_agreement(objective, self._known, Pool(), value)
            self._agreed = True
        self._pool.room = MOST_ATOMS
        with objective.watch([value]):
            if (listed := self._narrower.candidates(value, MOST_CANDIDATES)) is not None:
                return listed
        tracker = Tracker(objective, [value], seconds)
        with suppress(GaveUpError, TimeoutError):
            solve_whole(tracker, self._known, Pool())
        return tracker.best.inputs if tracker.best else () if tracker.bound == math.inf else None

    @cached_property
    def _fitter(self) -> InputFitter:
        return InputFitter(Runner(self._objective, math.inf), Random(0))

    @cached_property
    def _starts(self) -> list[tuple[Any, ...]]:
        return [Example(self._objective, value).values_of(hidden) for value, hidden in self._others]

    def _by_running(self, value: Any, seconds: float) -> Iterable[Any]:
        example, fitter = Example(self._objective, value), self._fitter
        if any(isinstance(hole, Opaque) for hole in example.holes):
            raise DomainError("an input with an Opaque hole needs upsynth_infer; add it")
        if not example.input_count:
            return []
        fitter.rng.seed(0)  # An observation's input does not depend on which others are asked about.
        fitter.runner.deadline = time.monotonic() + seconds
        fitter.load(fitter.runner.trees.tree(self._program))
        with guarded(fitter.runner):
            fit = fitter.evaluate(example, fitter.random_input(example))
            with suppress(TimeoutError):
                for _ in range(TRIES if example.input_count > FEW_CANDIDATES else 0):
                    fit = fitter.fit(
                        example, [fit.values, *fitter.starts_from(example, self._starts)], Thoroughness.THOROUGH
                    )
                if example.input_count <= MOST_CANDIDATES and not (
                    example.input_count > FEW_CANDIDATES and example.is_perfect(fit.cost)
                ):
                    fit = fitter.best_of_all(example, fit)
        if fitter.runner.errors.overran:
            del self._fitter  # It has given the program up, though only some of its inputs need be at fault.
            if example.input_count <= MOST_CANDIDATES:
                every = product(*(hole.values() for hole in example.holes))
                return map(example.build, takewhile(lambda _: time.monotonic() < fitter.runner.deadline, every))
        return [example.build(fit.values)] if fit.possible else []

    def _cheapest(self, value: Any, candidates: Iterable[Any]) -> tuple[Any, float]:
        """Returns the cheapest of the candidate inputs and its bits, with the noise's. They are infinite if none is
        possible.
        """
        best, least = None, math.inf
        for hidden in candidates:
            if (bits := self._objective.input_bits(value, hidden)) < least:
                with suppress(Exception, OverrunError):  # A run that raises, or does not return, is impossible.
                    if (bits := bits + self._noise_bits(value, hidden)) < least:
                        best, least = hidden, bits
        return best, float(least)

    def _noise_bits(self, value: Any, hidden: Any) -> Any:
        objective, result = self._objective, self._run(hidden)
        if not self._seeks_rare_traces or (result.value.missing < NEGLIGIBLE and self._has_few_traces(hidden)):
            return objective.noise_bits(value, result)
        return bits_with_rare_traces(objective, objective.trace_runner(self._program), hidden, result.value, value)


def complete(domain: Domain, tracker: Tracker, program: Node, plain: bool = False) -> list[int]:
    """Offers a program with the best input for each of the tracker's values.

    Returns the indexes of the values that have no possible input. If there are any, nothing is offered.
    """
    infer = Inference(domain, tracker.objective, program, plain)
    found = []
    for value in tracker.values:
        tracker.check_time()
        found.append(infer(value, tracker.seconds))
    unexplained = [i for i, (_, bits) in enumerate(found) if bits == math.inf]
    if not unexplained:
        tracker.offer(program, [hidden for hidden, _ in found])
    return unexplained
