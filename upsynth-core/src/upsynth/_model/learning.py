"""Learning models from data."""

from __future__ import annotations

import math
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

from attrs import frozen

from upsynth._data.datasets import Dataset, Observation
from upsynth._data.frames import DataFrame, FramePath, as_path, is_frame
from upsynth._data.memory import seldom_collecting
from upsynth._domain.domain import Domain
from upsynth._domain.plugins import load_domain
from upsynth._errors import DomainError, InputError, Interrupted, NoProgramError
from upsynth._model.model import Model
from upsynth._objective.bits import TOLERANCE
from upsynth._objective.description_length import Settings
from upsynth._scheduling.jobs import Job
from upsynth._scheduling.starting import start_workers
from upsynth._scheduling.waves import Progress, Ransac, Search, run_searches
from upsynth._scheduling.workers import Workers

Data = Dataset | str | PathLike[str] | DataFrame | Iterable[str | PathLike[str] | DataFrame]
"""Observations in memory, or the files, folders and DataFrames that hold them."""

ENGINES = ("auto", "reference")


@frozen(kw_only=True)
class Effort:
    """How to search."""

    engine: str
    timeout: float
    jobs: int | None
    seed: int
    scheduler: str | None
    progress: Callable[[Progress], None] | None
    ransac: Ransac | None = None

    def __attrs_post_init__(self) -> None:
        if self.engine not in ENGINES:
            raise InputError(f"there is no engine {self.engine!r}; choose from {', '.join(ENGINES)}")
        if not 0 < self.timeout < math.inf:
            raise InputError(f"the time-out must be a positive number of seconds, not {self.timeout}")
        if self.jobs is not None and self.jobs < 0:
            raise InputError(f"the number of jobs cannot be {self.jobs}")
        if self.ransac and min(self.ransac.size, self.ransac.rounds) < 1:
            raise InputError("RANSAC needs a sample size and a number of rounds of 1 or more")


def learn(
    domain: Any,
    data: Data | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    engine: str = "auto",
    timeout: float = 120.0,
    jobs: int | None = None,
    seed: int = 0,
    ransac: Ransac | None = None,
    overrides: Iterable[Any] = (),
    scheduler: str | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Model:
    """Finds the program and the inputs that best compress `data`, or the domain's example if there is none.

    `domain` and `overrides` are what `load_domain` takes. `jobs=0` solves in this process, which suits debugging but
    cannot stop a solver that overruns. Raises `NoProgramError` if nothing is found, and `Interrupted` on Ctrl-C.
    """
    effort = Effort(
        engine=engine, timeout=timeout, jobs=jobs, seed=seed, scheduler=scheduler, progress=progress, ransac=ransac
    )
    loaded = load_domain(domain, overrides)
    loaded.resolve(settings or {})
    with closing(start_workers(jobs, scheduler, loaded)) as workers:
        (model,) = learn_each(loaded, [read(loaded, data, settings)], settings or {}, effort, workers)
    return model


def read(domain: Any, data: Data | None = None, settings: Mapping[str, Any] | None = None) -> Dataset:
    """The observations in `data` as the domain reads them, or its example."""
    loaded = load_domain(domain)
    return read_in_context(loaded, data, loaded.resolve(settings or {}), None)


@seldom_collecting()
def read_in_context(domain: Domain, data: Data | None, settings: Settings, context: Any) -> Dataset:
    if isinstance(data, Dataset):
        dataset, place = data, None
    elif is_frame(data) and not domain.has("upsynth_read"):
        dataset, place = Dataset.of(data), None
    elif data is None:
        dataset, place = domain.call("upsynth_example", settings=settings), None
        if dataset is None:
            raise InputError(f"{domain.name} has no example; give it data")
    else:
        paths = _paths(data)
        dataset, place = domain.call("upsynth_read", paths=paths, settings=settings, context=context), paths[0]
        if dataset is None:
            raise InputError(f"{domain.name} reads no files: it has no upsynth_read hook")
    if not (isinstance(dataset, Dataset) and all(isinstance(each, Observation) for each in dataset.observations)):
        source = "the data" if data is dataset else "upsynth_example" if data is None else "upsynth_read"
        raise DomainError(f"{source} must give a Dataset of Observations; Dataset.of(values) makes one")
    if not dataset.observations:
        raise InputError("there are no observations", place)
    return dataset


def _paths(data: Any) -> list[Path]:
    given = [data] if isinstance(data, str | PathLike) or is_frame(data) else list(data)
    if not given or not all(isinstance(each, str | PathLike) or is_frame(each) for each in given):
        raise InputError("data is one or more paths; for values in memory, pass upsynth.Dataset.of(values)")
    paths = list(map(as_path, given))
    for path in (path for path in paths if not isinstance(path, FramePath)):
        try:
            path.stat()
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}", path) from error
    return paths


def learn_each(
    domain: Domain, datasets: Sequence[Dataset], given: Mapping[str, Any], effort: Effort, workers: Workers
) -> list[Model]:
    """A model for each data set, searched side by side."""
    workers.wait_until_ready()
    start = time.monotonic()
    searches = []
    for dataset in datasets:
        settings = domain.resolve({**dataset.settings, **given})
        context = domain.call("upsynth_context", dataset=dataset, settings=settings)
        values = tuple(each.value for each in dataset.observations)
        job = Job(domain, settings, context, values, effort.engine, effort.seed)
        searches.append(Search.plan(job, domain.sketches(settings, context), effort.ransac))
    try:
        run_searches(searches, workers, start, effort.timeout, effort.progress)
    except KeyboardInterrupt:
        raise Interrupted(
            _model(searches[0], datasets[0]) if len(searches) == 1 and searches[0].best else None
        ) from None
    return [_model(search, dataset) for search, dataset in zip(searches, datasets, strict=True)]


def _model(search: Search, dataset: Dataset) -> Model:
    best, job = search.best, search.job
    if best is None or best.solution is None:
        if search.bound == math.inf:
            raise NoProgramError(
                "no program in the grammar explains the data; try wider bounds or a looser noise model", proven=True
            )
        advice = "try a longer --timeout, fewer observations or --ransac"
        raise NoProgramError(" ".join([f"no program was found in {search.seconds:.1f} s; {advice}.", *search.notes]))
    proven = search.bound >= search.total - TOLERANCE * 1.01
    packages = {each.distribution: each.version for each in (job.domain.plugin, *job.domain.overrides)}
    return Model(
        domain=job.domain,
        settings=job.settings,
        context=job.context,
        sketch=best.sketch,
        program=best.solution.program,
        observations=dataset.observations,
        inputs=best.solution.inputs,
        bits=best.solution.bits,
        lower_bound=search.total if proven else search.bound or None,
        status="optimal" if proven else "best-found",
        engine=job.engine,
        seed=job.seed,
        seconds=search.seconds,
        history=tuple(search.history),
        notes=(*dataset.notes, *search.notes),
        trace=best.trace,
        versions={
            "python": sys.version.split()[0],
            **{name: version(name) for name in ("upsynth-core", "z3-solver", "highspy")},
            **{name: found for name, found in packages.items() if name and found},
        },
    )
