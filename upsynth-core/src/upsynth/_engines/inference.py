"""Finds the hidden input that explains an observation in the fewest bits, under a program that is already known.

The bits are those of the input plus those of the noise between the program's output and the observation. Candidate
inputs come from the first of these that applies, and are all scored by running the domain's hooks:

1. the domain's own `upsynth_infer`;
2. an exact solver, which runs the hooks on *terms* (formulas over the unknown input), if there are many inputs;
3. trying every input, or a local search if there are too many.
"""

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
from upsynth._engines.routes import solve_whole
from upsynth._engines.search.inputs import Fit, InputFitter, Thoroughness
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
LOCAL_SEARCHES = 3
"""How often the local search is restarted for one observation."""
MOST_STARTS = 8
"""The local search also starts from the inputs of this many other observations."""


class Inference:
    """Call it with an observed value to get its best input, and that input's bits with the noise's.

    The bits are infinite if no input is possible. With `plain`, the hooks never get a term. `known` has other
    observations with their inputs, for the local search to start from. With `seeks_rare_traces`, a program that makes
    random choices is also searched for unlikely runs that give the observation, so its bits may be lower than those
    that `Objective.score` counts.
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
        self._domain, self._objective, self._program = domain, objective, program
        self._others = known[:MOST_STARTS]
        self._plain = plain or objective.sketch.concrete_only
        self._run = objective.runner(program)
        self._seeks_rare_traces = seeks_rare_traces and objective.is_random
        self._are_terms_tested = False
        self._pool = Pool()

    @cached_property
    def _has_few_traces(self) -> Callable[[Any], bool]:
        return once_for_each_input(partial(has_few_traces, self._objective.trace_runner(self._program)))

    @cached_property
    def _symbolic_program(self) -> Unknown:
        return known_program(self._objective, self._program)

    @cached_property
    def _narrower(self) -> Narrower:
        return Narrower(self._objective, self._symbolic_program, self._pool)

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
        if candidates is None:
            candidates = self._by_running(value, seconds)
        return self._cheapest(value, candidates)

    def _with_terms(self, value: Any, seconds: float) -> Iterable[Any] | None:
        """Returns candidate inputs from an exact solver, or None if they should be found by running the hooks."""
        objective, program = self._objective, self._symbolic_program
        if objective.sketch.solver == "stepwise" and (found := best_inputs(objective, program.value, value)):
            return found
        if math.prod(hole.count() for hole in holes_of(objective.prior.space_for(value))) <= FEW_CANDIDATES:
            return None
        if not self._are_terms_tested:
            require_agreement(objective, program, Pool(), value)
            self._are_terms_tested = True
        self._pool.room = MOST_ATOMS
        with objective.watch([value]):
            if (listed := self._narrower.candidates(value, MOST_CANDIDATES)) is not None:
                return listed
        tracker = Tracker(objective, [value], seconds)
        with suppress(GaveUpError, TimeoutError):
            solve_whole(tracker, program, Pool())
        if tracker.best:
            return tracker.best.inputs
        return () if tracker.bound == math.inf else None

    @cached_property
    def _fitter(self) -> InputFitter:
        return InputFitter(Runner(self._objective, math.inf), Random(0))

    @cached_property
    def _starts(self) -> list[tuple[Any, ...]]:
        return [Example(self._objective, value).values_of(hidden) for value, hidden in self._others]

    def _by_running(self, value: Any, seconds: float) -> Iterable[Any]:
        """Returns candidate inputs that were found on plain values, by local search and by trying them all."""
        example, fitter = Example(self._objective, value), self._fitter
        if any(isinstance(hole, Opaque) for hole in example.holes):
            raise DomainError("an input with an Opaque hole needs upsynth_infer; add it")
        if not example.input_count:
            return []
        fitter.rng.seed(0)  # An observation's input does not depend on which others are asked about.
        fitter.runner.deadline = time.monotonic() + seconds
        fitter.load(fitter.runner.trees.tree(self._program))
        with guarded(fitter.runner):
            fit = self._best_fit(example)
        if fitter.runner.errors.overran:
            del self._fitter  # It has given the program up, though only some of its inputs need be at fault.
            if example.input_count <= MOST_CANDIDATES:
                all_inputs = product(*(hole.values() for hole in example.holes))
                return map(example.build, takewhile(lambda _: time.monotonic() < fitter.runner.deadline, all_inputs))
        return [example.build(fit.values)] if fit.possible else []

    def _best_fit(self, example: Example) -> Fit:
        """Searches locally if there are many inputs. Then tries them all, if it can and no perfect one was found."""
        fitter, has_many = self._fitter, example.input_count > FEW_CANDIDATES
        fit = fitter.evaluate(example, fitter.random_input(example))
        with suppress(TimeoutError):
            for _ in range(LOCAL_SEARCHES if has_many else 0):
                starts = [fit.values, *fitter.starts_from(example, self._starts)]
                fit = fitter.fit(example, starts, Thoroughness.THOROUGH)
            is_solved = has_many and example.is_perfect(fit.cost)
            if example.input_count <= MOST_CANDIDATES and not is_solved:
                fit = fitter.best_of_all(example, fit)
        return fit

    def _cheapest(self, value: Any, candidates: Iterable[Any]) -> tuple[Any, float]:
        """Returns the cheapest of the candidate inputs, and its bits with the noise's."""
        best, least = None, math.inf
        for hidden in candidates:
            if (bits := self._objective.input_bits(value, hidden)) < least:
                with suppress(Exception, OverrunError):  # A run that raises, or does not return, is impossible.
                    if (bits := bits + self._noise_bits(value, hidden)) < least:
                        best, least = hidden, bits
        return best, float(least)

    def _noise_bits(self, value: Any, hidden: Any) -> Any:
        objective, result = self._objective, self._run(hidden)
        # For a random program, the result is a distribution, and `missing` is the probability that it left out.
        if not self._seeks_rare_traces or (result.value.missing < NEGLIGIBLE and self._has_few_traces(hidden)):
            return objective.noise_bits(value, result)
        from upsynth._engines.rare_traces import bits_with_rare_traces  # It loads RapidFuzz, which few solves need.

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
