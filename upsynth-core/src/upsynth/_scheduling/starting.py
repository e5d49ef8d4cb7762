"""Starts the kind of workers that the user asked for. It must be quick to import, so that they start early."""

from __future__ import annotations

import multiprocessing
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

import loky

from upsynth._scheduling.processes import Processes, for_one_search
from upsynth._scheduling.workers import Workers

if TYPE_CHECKING:
    from upsynth._domain.domain import Domain

MOST_DEFAULT_JOBS = 4
"""Each worker holds the data and the solvers, so by default a large machine does not get one for every core."""


def start_workers(jobs: int | None, scheduler: str | None, domain: Domain) -> Workers:
    """Returns a Dask scheduler's workers, or `jobs` local processes, or for 0 this process. Close them after use."""
    if scheduler is not None:
        from upsynth._scheduling.cluster import Cluster

        return Cluster(scheduler, domain)
    if jobs == 0 or multiprocessing.current_process().daemon:  # A worker of a `Pool` may start no process.
        return Workers()
    return Processes(_count(jobs), domain)


def head_start(jobs: int | None, scheduler: str | None) -> AbstractContextManager[None]:
    """Returns a context for a command's search, in which workers load their modules while the command loads its own."""
    return for_one_search(_count(jobs)) if scheduler is None and (jobs is None or jobs > 0) else nullcontext()


def _count(jobs: int | None) -> int:
    return jobs or int(min(loky.cpu_count(), MOST_DEFAULT_JOBS))
