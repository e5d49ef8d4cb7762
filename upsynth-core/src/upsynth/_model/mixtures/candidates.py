"""The pool of programs from which a mixture is selected, and what each observation costs under each of them.

A candidate is fitted to a few observations, and must then be scored on all the others. To score it on an observation is
to infer the hidden input on which it comes closest. The cost is the bits of that input and of the noise that is left.
"""

from __future__ import annotations

import math
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import wait
from contextlib import suppress
from typing import Any

import numpy as np
from attrs import evolve

from upsynth._data.datasets import Observation
from upsynth._engines.watchdog import OverrunError, hook_seconds, hook_watchdog
from upsynth._language.spaces import are_same
from upsynth._model.model import Model, inference_of
from upsynth._objective.bits import Solution
from upsynth._objective.counts import CountedValues
from upsynth._scheduling.dispatching import GRACE
from upsynth._scheduling.workers import Workers

LEAST_INFERENCE_SECONDS = 0.02
"""However many observations there are, the search for one input may take this long."""


class CandidateProgram:
    """The program of `model`, with its best known input for each of the `observations`.

    `costs` has the bits of each observation. They are infinite if no input is known that can produce it.
    """

    def __init__(self, model: Model, observations: Sequence[Observation]) -> None:
        self.model, self._observations = model, observations
        self.inputs: list[Any] = [None] * len(observations)
        self.costs = np.full(len(observations), math.inf)

    def has_program_of(self, model: Model) -> bool:
        """Returns whether a model has this program, with the same bounds and the same context from its data."""
        own = self.model
        return (own.sketch, own.program) == (model.sketch, model.program) and are_same(own.context, model.context)

    def offer(self, inputs: Mapping[int, Any]) -> None:
        """Scores inputs, keyed by their observations' positions, and keeps each that is the cheapest so far."""
        objective = self.model.objective
        run = objective.runner(self.model.program)
        for position, hidden in inputs.items():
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
    missing_count = max(1, sum(map(len, missing.values())))
    seconds_each = max(LEAST_INFERENCE_SECONDS, seconds * workers.count / missing_count)
    tasks = []
    for candidate, positions in missing.items():
        for worker in range(min(workers.count, len(positions))):
            batch = {position: values[position] for position in positions[worker :: workers.count]}
            model = evolve(candidate.model)  # A copy has no cached objective, which could not be sent to a worker.
            tasks.append((candidate, workers.submit(_infer, model, batch, seconds_each, deadline - time.monotonic())))
    done, late = wait([future for _, future in tasks], max(0, deadline - time.monotonic()) + GRACE)
    workers.all_heard = not late  # Workers that are still busy cannot be kept for another search.
    for candidate, future in tasks:
        if future not in done:
            continue
        error = future.exception()
        if error is None or not workers.lost(error):  # A worker's death loses its batch. Any other error is raised.
            candidate.offer(future.result())


def _infer(model: Model, values: Mapping[int, Any], seconds_each: float, seconds: float) -> dict[int, Any]:
    """Returns the best input for each value that the model's program can produce. Both are keyed by position."""
    deadline = time.monotonic() + seconds
    infer = inference_of(model, seeks_rare_traces=False)
    found = {}
    with hook_watchdog(hook_seconds(model.domain)):  # It raises OverrunError if the program does not return.
        for position, value in values.items():
            if time.monotonic() > deadline:
                break
            with suppress(TimeoutError, OverrunError):
                hidden, bits = infer(value, seconds_each)
                if bits < math.inf:
                    found[position] = hidden
    return found
