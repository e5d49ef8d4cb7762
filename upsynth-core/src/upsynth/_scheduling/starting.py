"""Picks the kind of workers."""

from __future__ import annotations

import loky

from upsynth._domain.domain import Domain
from upsynth._scheduling.processes import Processes
from upsynth._scheduling.workers import Workers

MOST_DEFAULT_JOBS = 4


def start_workers(jobs: int | None, scheduler: str | None, domain: Domain) -> Workers:
    """`jobs` local processes, or none for 0, or the workers of a Dask scheduler. Close them after use."""
    if scheduler is not None:
        from upsynth._scheduling.cluster import Cluster

        return Cluster(scheduler, domain)
    if jobs == 0:
        return Workers()
    return Processes(jobs or min(loky.cpu_count(), MOST_DEFAULT_JOBS), domain)
