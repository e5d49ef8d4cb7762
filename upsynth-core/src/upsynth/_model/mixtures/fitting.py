"""Fits a program to each of some groups of observations: the M step of learning a mixture of programs.

Each fit is an ordinary search for the shortest program, on that group's data alone. The fits of one call run side by
side on the same worker processes, under one time limit.
"""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from typing import Any

from attrs import evolve, frozen

from upsynth._data.datasets import Dataset
from upsynth._domain.domain import Domain
from upsynth._errors import InputError, NoProgramError
from upsynth._model.fitting import Effort, found_model, new_job, new_search, run_in_time
from upsynth._model.model import Model
from upsynth._scheduling.workers import Workers

Task = tuple[Sequence[int], Model | None]
"""The positions of some observations, and perhaps a model to go on from."""

NOTHING_FOUND = "no program was found for any group of the observations; try a longer --timeout or looser noise"


@frozen(eq=False)
class GroupFitter:
    """Fits programs to parts of `dataset`. `settings` are the user's, and `effort` has the options of `learn`."""

    domain: Domain
    dataset: Dataset
    settings: Mapping[str, Any]
    effort: Effort
    workers: Workers

    def fit(self, tasks: Sequence[Task], seconds: float, seed: int) -> list[Model | NoProgramError]:
        """Returns a model for each task, or the reason why it has none. Proofs are not verified, or kept."""
        self.workers.wait_until_ready()
        start = time.monotonic()
        effort = evolve(self.effort, timeout=seconds, seed=seed, top=1, progress=None)
        observations, searches = self.dataset.observations, {}
        results: dict[int, Model | NoProgramError] = {}
        for index, (members, model) in enumerate(tasks):
            subset = evolve(self.dataset, observations=[observations[member] for member in members], notes=())
            try:
                job = new_job(self.domain, subset, self.settings, evolve(effort, start=model))
            except InputError as error:
                # A domain may refuse a part of the data, such as blank pictures, and accept the whole.
                if len(members) == len(observations):
                    raise
                results[index] = NoProgramError(str(error))
            else:
                searches[index] = new_search(job, effort, self.workers, is_component=True), subset
        run_in_time([search for search, _ in searches.values()], effort, self.workers, start)
        for index, (search, subset) in searches.items():
            try:
                results[index] = found_model(search, subset)
            except NoProgramError as error:
                results[index] = error
        return [results[index] for index in range(len(tasks))]
