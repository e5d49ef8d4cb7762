"""Candidate programs for a mixture, each with its best known input and bits for every observation."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from concurrent.futures import wait
from contextlib import suppress
from typing import Any

import numpy as np
from attrs import evolve

from upsynth._data.datasets import Observation
from upsynth._engines.watchdog import OverrunError, hook_seconds, hook_watchdog
from upsynth._language.spaces import are_same
from upsynth._model.model import Model
from upsynth._objective.bits import Solution
from upsynth._objective.counts import CountedValues
from upsynth._scheduling.dispatching import GRACE
from upsynth._scheduling.workers import Workers

LEAST_INFERENCE_SECONDS = 0.02
"""However many observations there are, the search for one input may take this long."""


class CandidateProgram:
    """The program of `model`, which was fitted to some of the `observations`. `costs` is infinite where not known."""

    def __init__(self, model: Model, observations: Sequence[Observation]) -> None:
        self.model, self._observations = model, observations
        self.inputs: list[Any] = [None] * len(observations)
        self.costs = np.full(len(observations), math.inf)

    def has_program_of(self, model: Model) -> bool:
        own = self.model
        return (own.sketch, own.program) == (model.sketch, model.program) and are_same(own.context, model.context)

    def offer(self, positions: Sequence[int], inputs: Sequence[Any]) -> None:
        """Scores an input for each of these observations in this process, and keeps those that are cheaper."""
        objective = self.model.objective
        run = objective.runner(self.model.program)
        for position, hidden in zip(positions, inputs, strict=True):
            value = self._observations[position].value
            with suppress(Exception):  # A run that raises is impossible.
                bits = objective.input_bits(value, hidden) + objective.noise_bits(value, run(hidden))
                if bits < self.costs[position]:
                    self.inputs[position], self.costs[position] = hidden, bits

    def model_of(self, members: Sequence[int]) -> Model:
        """Returns the program as a model of these observations, which it must be able to produce."""
        observations = tuple(self._observations[member] for member in members)
        inputs = tuple(self.inputs[member] for member in members)
        bits = self.model.objective.score(self.model.program, inputs, CountedValues.of(observations))
        return evolve(self.model, observations=observations, inputs=inputs, bits=bits, history=())

    def unexplained_share(self, members: Sequence[int]) -> float:
        """Estimates the share of these observations' bits that is noise which a perfect fit would not have."""
        from upsynth._engines.search.unexplained import unexplained_by  # Only a search for groups needs this module.

        objective, program = self.model.objective, self.model.program
        values = [self._observations[member].value for member in members]
        inputs = tuple(self.inputs[member] for member in members)
        return unexplained_by(objective, Solution(program, inputs, objective.score(program, inputs, values)), values)


def infer_missing(
    candidates: Sequence[CandidateProgram], values: Sequence[Any], workers: Workers, seconds: float, deadline: float
) -> None:
    """Infers, on the workers, the candidates' inputs for the observations that they have none for.

    It aims to take at most `seconds`. Whatever is not done at `deadline`, on `time.monotonic`, stays impossible.
    """
    workers.wait_until_ready()
    missing = {candidate: np.flatnonzero(np.isinf(candidate.costs)).tolist() for candidate in candidates}
    seconds_each = max(LEAST_INFERENCE_SECONDS, seconds * workers.count / max(1, sum(map(len, missing.values()))))
    seconds_left = deadline - time.monotonic()
    tasks = []
    for candidate, positions in missing.items():
        for share in filter(None, (positions[lane :: workers.count] for lane in range(workers.count))):
            arguments = evolve(candidate.model), [values[position] for position in share], seconds_each
            future = workers.submit(_infer, *arguments, min(seconds_left, deadline - time.monotonic()))
            tasks.append((candidate, share, future))
    done, late = wait([future for _, _, future in tasks], max(0, deadline - time.monotonic()) + GRACE)
    workers.all_heard = not late
    for candidate, share, future in tasks:
        if future in done and not ((error := future.exception()) and workers.lost(error)):
            found = future.result()
            candidate.offer([share[index] for index in found], list(found.values()))


def _infer(model: Model, values: Sequence[Any], seconds_each: float, seconds: float) -> dict[int, Any]:
    """Returns the best input for each value that the model's program can produce, by the value's index."""
    from upsynth._engines.inference import Inference  # This loads every engine, which only workers need.

    deadline = time.monotonic() + seconds
    known = [(seen.value, hidden) for seen, hidden in zip(model.observations, model.inputs, strict=True)]
    infer = Inference(model.domain, model.objective, model.program, "search" in (model.route, model.engine), known)
    found = {}
    with hook_watchdog(hook_seconds(model.domain)):
        for index, value in enumerate(values):
            if time.monotonic() > deadline:
                break
            with suppress(TimeoutError, OverrunError):
                hidden, bits = infer(value, seconds_each)
                if bits < math.inf:
                    found[index] = hidden
    return found
