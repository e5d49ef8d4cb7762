"""Learns a mixture, from the groups that the domain proposes or else by a search."""

from __future__ import annotations

import time
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

from upsynth._data.datasets import Dataset
from upsynth._data.memory import seldom_collecting
from upsynth._domain.domain import Domain
from upsynth._domain.fingerprint import Fingerprint
from upsynth._errors import DomainError, InputError, Interrupted, NoProgramError
from upsynth._model.fitting import Effort, usable_workers
from upsynth._model.mixtures.fitting import NOTHING_FOUND, GroupFitter
from upsynth._model.mixtures.mixture import Mixture, mixture_of
from upsynth._model.mixtures.search import MixtureSearch
from upsynth._model.model import Model
from upsynth._scheduling.findings import Stopped
from upsynth._scheduling.workers import Workers

PROPOSED_AT_ONCE = 32
"""So many of the groups that a domain proposes are fitted side by side."""
LEAST_BATCH_SECONDS = 2.0
"""They get their observations' share of the time that is left, but at least this, since a small fit has fixed costs."""


def learn_mixture(
    domain: Domain, dataset: Dataset, count: int | None, given: Mapping[str, Any], effort: Effort, workers: Workers
) -> Mixture:
    """Returns a mixture of `count` programs or, if that is None, of the best number."""
    if count and count > len(dataset.observations):
        raise InputError(f"{count} programs are more than the {len(dataset.observations)} observations")
    workers.wait_until_ready()
    workers, (dataset,) = usable_workers(workers, Fingerprint(domain), [dataset])
    fitter = GroupFitter(domain, dataset, given, effort, workers)
    if count is None and domain.has("upsynth_groups"):
        start = time.monotonic()
        settings = domain.resolve({**dataset.settings, **given})
        with seldom_collecting():
            if (groups := domain.call("upsynth_groups", dataset=dataset, settings=settings)) is not None:
                return _fit_proposed(fitter, groups, start)
    return MixtureSearch(fitter, count).run()


def _fit_proposed(fitter: GroupFitter, groups: Iterable[Iterable[int]], start: float) -> Mixture:
    """Returns the mixture with a program for each group that a domain proposed. `start` is on `time.monotonic`."""
    waiting = sorted(filter(None, map(sorted, groups)), key=len, reverse=True)
    unfitted = len(fitter.dataset.observations)
    if sorted(chain.from_iterable(waiting)) != list(range(unfitted)):
        raise DomainError("upsynth_groups must put each observation's position in exactly one group")
    parts: list[tuple[Sequence[int], Model]] = []
    stopped: Stopped = "finished"
    try:
        while waiting and (seconds_left := start + fitter.effort.timeout - time.monotonic()) > 0:
            batch, waiting = waiting[:PROPOSED_AT_ONCE], waiting[PROPOSED_AT_ONCE:]
            size = sum(map(len, batch))
            seconds = min(seconds_left, max(LEAST_BATCH_SECONDS, seconds_left * size / unfitted))
            results = fitter.fit([(members, None) for members in batch], seconds, fitter.effort.seed)
            parts += [(members, fit) for members, fit in zip(batch, results, strict=True) if isinstance(fit, Model)]
            unfitted -= size
    except KeyboardInterrupt:
        stopped = "interrupt"
    if stopped == "finished" and (waiting or any(model.stopped == "time-out" for _, model in parts)):
        stopped = "time-out"
    if not parts:
        raise Interrupted if stopped == "interrupt" else NoProgramError(NOTHING_FOUND, timed_out=stopped == "time-out")
    mixture = mixture_of(fitter.dataset, parts, separate_strays=True, seconds=time.monotonic() - start, stopped=stopped)
    if stopped == "interrupt":
        raise Interrupted(mixture)
    return mixture
