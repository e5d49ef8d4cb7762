"""The best input for an observation, under a program that is already known."""

from __future__ import annotations

import math
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from upsynth._domain.domain import Domain
from upsynth._engines.compiling.narrowing import Narrower
from upsynth._engines.compiling.tree import known_program
from upsynth._engines.routes import solve_whole
from upsynth._engines.smt.session import GaveUpError
from upsynth._engines.stepwise.step_costs import best_inputs
from upsynth._engines.tracker import Tracker
from upsynth._errors import DomainError
from upsynth._language.programs import Node
from upsynth._objective.description_length import Objective
from upsynth._symbolic.terms import Pool

MOST_CANDIDATES = 50_000
SECONDS = 60.0


class Inference:
    """Call it with an observed value to get the input and its bits with the noise's; infinite if there is none."""

    def __init__(self, domain: Domain, objective: Objective, program: Node) -> None:
        self._domain, self._objective, self._program = domain, objective, program
        self._run = objective.runner(program)
        self._known = known_program(objective, program)
        self._narrower = Narrower(objective, self._known, Pool())

    def __call__(self, value: Any, seconds: float = SECONDS) -> tuple[Any, float]:
        objective, candidates = self._objective, None
        # The domain's shortlist is made for its own hooks, and an override may prefer other inputs.
        if objective.sketch.concrete_only or not self._domain.overrides:
            candidates = self._domain.call("upsynth_infer", objective=objective, program=self._program, value=value)
        if candidates is None and objective.sketch.solver == "stepwise":
            candidates = best_inputs(objective, self._known.value, value)
        if candidates is None:
            candidates = self._narrower.candidates(value, MOST_CANDIDATES)
        if candidates is None and objective.sketch.concrete_only:
            raise DomainError("a concrete-only sketch with this many inputs needs upsynth_infer; add it")
        return self._cheapest(value, self._solved(value, seconds) if candidates is None else candidates)

    def _cheapest(self, value: Any, candidates: Iterable[Any]) -> tuple[Any, float]:
        best, least = None, math.inf
        for hidden in candidates:
            bits = self._objective.input_bits(value, hidden)
            if bits < least and (bits := bits + self._objective.noise_bits(value, self._run(hidden))) < least:
                best, least = hidden, bits
        return best, float(least)

    def _solved(self, value: Any, seconds: float) -> tuple[Any, ...]:
        tracker = Tracker(self._objective, [value], seconds)
        with suppress(GaveUpError):
            solve_whole(tracker, self._known, Pool())
        return tracker.best.inputs if tracker.best else ()


def complete(domain: Domain, tracker: Tracker, program: Node) -> list[int]:
    """Offers a program with the best input for each of the tracker's values. Returns those that have none."""
    infer = Inference(domain, tracker.objective, program)
    found = []
    for value in tracker.values:
        if not tracker.seconds:
            raise TimeoutError
        found.append(infer(value, tracker.seconds))
    unexplained = [i for i, (_, bits) in enumerate(found) if bits == math.inf]
    if not unexplained:
        tracker.offer(program, [hidden for hidden, _ in found])
    return unexplained
