"""Learns a mixture: several programs, each of which explains one group of the observations.

A domain may divide the data itself, with the hook `upsynth_groups`, and then one program is fitted to each group.
Otherwise `MixtureSearch` searches for the groups and their programs together.
"""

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
"""A batch of groups gets time in proportion to its observations, but at least this, as a small fit has fixed costs."""


def learn_mixture(
    domain: Domain, dataset: Dataset, count: int | None, given: Mapping[str, Any], effort: Effort, workers: Workers
) -> Mixture:
    """Returns a mixture of `count` programs or, if that is None, of the best number. `given` is the user's settings."""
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
    waiting = [members for members in map(sorted, groups) if members]
    waiting.sort(key=len, reverse=True)  # If time runs out, the fewest observations are then left without a program.
    unfitted = len(fitter.dataset.observations)
    if sorted(chain.from_iterable(waiting)) != list(range(unfitted)):
        raise DomainError("upsynth_groups must put each observation's position in exactly one group")
    parts: list[tuple[Sequence[int], Model]] = []
    stopped: Stopped
    try:
        while waiting and (seconds_left := start + fitter.effort.timeout - time.monotonic()) > 0:
            batch, waiting = waiting[:PROPOSED_AT_ONCE], waiting[PROPOSED_AT_ONCE:]
            size = sum(map(len, batch))
            seconds = min(seconds_left, max(LEAST_BATCH_SECONDS, seconds_left * size / unfitted))
            results = fitter.fit([(members, None) for members in batch], seconds, fitter.effort.seed)
            parts += [(members, fit) for members, fit in zip(batch, results, strict=True) if isinstance(fit, Model)]
            unfitted -= size
        stopped = "time-out" if waiting or any(model.stopped == "time-out" for _, model in parts) else "finished"
    except KeyboardInterrupt:
        if not parts:
            raise Interrupted from None
        stopped = "interrupt"
    if not parts:
        raise NoProgramError(NOTHING_FOUND, timed_out=stopped == "time-out")
    mixture = mixture_of(fitter.dataset, parts, separate_strays=True, seconds=time.monotonic() - start, stopped=stopped)
    if stopped == "interrupt":
        raise Interrupted(mixture)
    return mixture
