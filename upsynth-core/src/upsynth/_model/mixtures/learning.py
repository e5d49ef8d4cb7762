"""Learns a mixture, from the groups that the domain proposes or else by a search."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from attrs import evolve

from upsynth._data.datasets import Dataset
from upsynth._domain.domain import Domain
from upsynth._domain.fingerprint import Fingerprint
from upsynth._errors import InputError, NoProgramError
from upsynth._model.fitting import Effort, found_model, new_job, new_search, run_in_time, usable_workers
from upsynth._model.mixtures.mixture import Mixture
from upsynth._model.mixtures.search import MixtureSearch, fit_proposed
from upsynth._model.model import Model
from upsynth._scheduling.workers import Workers


def learn_mixture(
    domain: Domain, dataset: Dataset, count: int | None, given: Mapping[str, Any], effort: Effort, workers: Workers
) -> Mixture:
    """Returns a mixture of `count` programs or, if that is None, of the best number."""
    if count and count > len(dataset.observations):
        raise InputError(f"{count} programs are more than the {len(dataset.observations)} observations")
    workers.wait_until_ready()
    workers, (dataset,) = usable_workers(workers, Fingerprint(domain), [dataset])
    fit = partial(_fit_groups, domain, given, effort, workers)
    if count is None and domain.has("upsynth_groups"):
        start = time.monotonic()
        settings = domain.resolve({**dataset.settings, **given})
        if (groups := domain.call("upsynth_groups", dataset=dataset, settings=settings)) is not None:
            return fit_proposed(dataset, groups, fit, start, effort.timeout, effort.seed)
    return MixtureSearch(dataset, count, fit, workers, effort.timeout, effort.seed).run(effort.progress)


def _fit_groups(
    domain: Domain,
    given: Mapping[str, Any],
    effort: Effort,
    workers: Workers,
    tasks: Sequence[tuple[Dataset, Model | None]],
    seconds: float,
    seed: int,
    plain: bool,
) -> list[Model | None]:
    """Learns a model of each group of a mixture, or None. Proofs are not verified, since a mixture keeps none."""
    workers.wait_until_ready()
    start = time.monotonic()
    effort = evolve(effort, engine="search" if plain and effort.engine == "auto" else effort.engine, seed=seed, top=1)
    searches = {}
    for i, (dataset, model) in enumerate(tasks):
        try:
            job = new_job(domain, dataset, given, evolve(effort, start=model))
        except InputError:
            # A domain may refuse a part of the data, such as blank pictures. All of it is fitted first, and alone.
            if len(tasks) == 1:
                raise
        else:
            searches[i] = new_search(job, effort, workers, is_component=True)
    run_in_time(list(searches.values()), evolve(effort, timeout=seconds, progress=None), workers, start)
    models: list[Model | None] = [None] * len(tasks)
    for i, search in searches.items():
        with suppress(NoProgramError):
            models[i] = found_model(search, tasks[i][0])
    return models
