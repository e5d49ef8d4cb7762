"""Learning models from data."""

from __future__ import annotations

import math
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from functools import cache, partial
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

from attrs import evolve, frozen

from upsynth._data.datasets import Dataset, Observation
from upsynth._data.frames import DataFrame, FramePath, as_path, is_frame
from upsynth._data.memory import seldom_collecting
from upsynth._domain.domain import Domain
from upsynth._domain.fingerprint import Fingerprint
from upsynth._domain.plugins import load_domain
from upsynth._errors import DomainError, InputError, Interrupted, NoProgramError
from upsynth._language.spaces import are_same
from upsynth._libraries.extended import LibrarySource, library_of, starting_program, unfit, with_library
from upsynth._model.mixtures.mixture import Mixture
from upsynth._model.mixtures.search import MixtureSearch, fit_proposed
from upsynth._model.model import Alternative, Model
from upsynth._model.verifying import refutation, scores_differently, unproven
from upsynth._objective.description_length import Settings
from upsynth._scheduling.dispatching import run_searches
from upsynth._scheduling.findings import Findings, Progress
from upsynth._scheduling.jobs import Job, Values
from upsynth._scheduling.starting import start_workers
from upsynth._scheduling.waves import Ransac, Search
from upsynth._scheduling.workers import Workers

Data = Dataset | str | PathLike[str] | DataFrame | Iterable[str | PathLike[str] | DataFrame]
"""Observations in memory, or the files, folders and DataFrames that hold them."""

ENGINES = ("auto", "search", "reference")
MOST_ALTERNATIVES = 100
MOST_RESCORED_BYTES = 10_000_000
"""Scoring larger data takes seconds, so the calling process repeats it only where something is claimed to be proven."""
_IN_THIS_PROCESS = (
    "so the search ran in the calling process. To use workers, pass what varies as a setting, and sort sets before "
    "looping over them."
)
DEFAULT_OPTIONS = {"top": 1, "programs": 1}
_installed_version = cache(version)


@frozen(kw_only=True)
class Effort:
    """The options of `learn` that say how to search. Raises InputError if one is out of range."""

    engine: str
    timeout: float
    jobs: int | None
    seed: int
    scheduler: str | None
    progress: Callable[[Progress], None] | None
    ransac: Ransac | None = None
    top: int = 1
    budget: int | None = None
    start: Model | None = None

    def __attrs_post_init__(self) -> None:
        if self.engine not in ENGINES:
            raise InputError(f"there is no engine {self.engine!r}; choose from {', '.join(ENGINES)}")
        if not 0 < self.timeout < math.inf:
            raise InputError(f"the time-out must be a positive number of seconds, not {self.timeout}")
        if self.jobs is not None and self.jobs < 0:
            raise InputError(f"the number of jobs cannot be {self.jobs}")
        if self.budget is not None and self.budget < 1:
            raise InputError(f"the budget must be 1 program or more, not {self.budget}")
        if not 1 <= self.top <= MOST_ALTERNATIVES:
            raise InputError(f"the number of alternatives must be from 1 to {MOST_ALTERNATIVES}, not {self.top}")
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
    budget: int | None = None,
    top: int | None = None,
    start: Model | None = None,
    library: LibrarySource = None,
    programs: int | str | None = None,
) -> Model | Any:
    """Finds the program and the inputs that best compress `data`, or the domain's example if there is none.

    `domain` and `overrides` are what `load_domain` takes. `jobs=0` solves in this process, which suits debugging but
    cannot stop a solver that overruns. `budget` stops the general search after about so many programs, and gives one
    result on any machine and any number of jobs. `top` asks for so many alternatives. With `programs` above 1, or
    "auto" for the best number, the result is a `Mixture` and not a `Model`. `start` is a model to go on from, whose
    data and library are the defaults. `library` is one that `learn_library` found, or its file. Raises
    `NoProgramError` if nothing is found, and `Interrupted` on Ctrl-C.
    """
    loaded = load_domain(domain, overrides)
    defaults = _default_options(loaded, loaded.resolve(settings or {}))
    count = _program_count(defaults["programs"] if programs is None else programs)
    if count != 1 and (top not in (None, 1) or start):
        raise InputError("a mixture has no alternatives and cannot go on from a model; leave out --top and --start")
    if isinstance(start, Mixture):
        raise InputError("the model to start from is a mixture; give a model of one program")
    effort = Effort(
        engine=engine,
        timeout=timeout,
        jobs=jobs,
        seed=seed,
        scheduler=scheduler,
        progress=progress,
        ransac=ransac,
        budget=budget,
        top=defaults["top"] if top is None else top,
        start=start,
    )
    if start:
        if start.domain.name != loaded.name:
            raise InputError(f"the model to start from is one of {start.domain.name!r}, not of {loaded.name!r}")
        data = Dataset(start.observations, settings=start.settings) if data is None else data
        library = library_of(start.domain) if library is None else library
    if library is not None:
        loaded = with_library(loaded, library)
    models: list[Model | Mixture] = []
    try:
        with closing(start_workers(jobs, scheduler, loaded)) as workers:
            dataset = read(loaded, data, settings)
            if count == 1:
                models += learn_each(loaded, [dataset], settings or {}, effort, workers)
            else:
                models.append(_learn_mixture(loaded, dataset, count, settings or {}, effort, workers))
    except KeyboardInterrupt as stop:
        # Ctrl-C may also come while the workers are being closed.
        first = next((error for error in (stop, stop.__context__) if isinstance(error, Interrupted)), None)
        raise first or Interrupted(*models) from None
    return models[0]


def _program_count(programs: int | str) -> int | None:
    """Returns the number of programs that the option `programs` asks for, or None for "auto"."""
    if programs == "auto":
        return None
    if not str(programs).isdecimal() or int(programs) < 1:
        raise InputError(f"the number of programs must be 1 or more, or auto, and not {programs}")
    return int(programs)


def _learn_mixture(
    domain: Domain, dataset: Dataset, count: int | None, given: Mapping[str, Any], effort: Effort, workers: Workers
) -> Mixture:
    """Returns a mixture of `count` programs or, if that is None, of the best number."""
    if count and count > len(dataset.observations):
        raise InputError(f"{count} programs are more than the {len(dataset.observations)} observations")
    workers.wait_until_ready()
    if changed := _changed_in_workers(Fingerprint(domain), workers):
        workers, dataset = Workers(), evolve(dataset, notes=(*dataset.notes, changed))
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
            job = _job(domain, dataset, given, evolve(effort, start=model))
        except InputError:
            # A domain may refuse a part of the data, such as blank pictures. All of it is fitted first, and alone.
            if len(tasks) == 1:
                raise
        else:
            searches[i] = _new_search(job, effort, workers, is_component=True)
    run_searches(list(searches.values()), workers, start, max(seconds, time.monotonic() - start + seconds / 2), None)
    models: list[Model | None] = [None] * len(tasks)
    for i, search in searches.items():
        with suppress(NoProgramError):
            models[i] = _model(search, tasks[i][0])
    return models


def _changed_in_workers(fingerprint: Fingerprint, workers: Workers) -> str | None:
    """Returns a note if one of the domain's variables has another value in a worker."""
    changed = [name for digests in workers.digests for name in fingerprint.differences(digests)]
    return f"{changed[0]} has another value in a worker, {_IN_THIS_PROCESS}" if changed else None


def _default_options(domain: Domain, settings: Settings) -> dict[str, Any]:
    """Returns the defaults of the options that a domain may set with `upsynth_defaults`."""
    own = domain.call("upsynth_defaults", settings=settings) or {}
    if not isinstance(own, Mapping) or not own.keys() <= DEFAULT_OPTIONS.keys():
        raise DomainError(f"upsynth_defaults must return a dict whose keys are among: {', '.join(DEFAULT_OPTIONS)}")
    return {**DEFAULT_OPTIONS, **own}


def read(domain: Any, data: Data | None = None, settings: Mapping[str, Any] | None = None) -> Dataset:
    """Returns the observations in `data` as the domain reads them, or the domain's example if `data` is None."""
    loaded = load_domain(domain)
    return read_in_context(loaded, data, loaded.resolve(settings or {}), None)


@seldom_collecting()
def read_in_context(domain: Domain, data: Data | None, settings: Settings, context: Any) -> Dataset:
    """Reads data with resolved settings. `context` is that of the model for which it is read, or None."""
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
    if not (isinstance(dataset, Dataset) and all(isinstance(item, Observation) for item in dataset.observations)):
        hook = "upsynth_example" if data is None else "upsynth_read"
        source = "the data" if data is dataset else hook
        raise DomainError(f"{source} must give a Dataset of Observations; Dataset.of(values) makes one")
    if not dataset.observations:
        raise InputError("there are no observations", place)
    return dataset


def _paths(data: Any) -> list[Path]:
    """Returns the data's paths, with a stand-in for each DataFrame. Raises InputError if a path cannot be read."""
    given = [data] if isinstance(data, str | PathLike) or is_frame(data) else list(data)
    if not given or not all(isinstance(item, str | PathLike) or is_frame(item) for item in given):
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
    """Returns a model for each data set. They are searched side by side, and then verified in this process."""
    workers.wait_until_ready()
    start = time.monotonic()
    jobs = [_job(domain, dataset, given, effort) for dataset in datasets]
    fingerprint = Fingerprint(domain)
    if note := _changed_in_workers(fingerprint, workers):
        workers, datasets = Workers(), [evolve(dataset, notes=(*dataset.notes, note)) for dataset in datasets]
    models = _search(jobs, datasets, effort, workers, start)
    for i, (job, dataset) in enumerate(zip(jobs, datasets, strict=True)):
        try:
            models[i] = _verified(models[i], job, dataset, effort, workers, start)
        except KeyboardInterrupt:
            note = "The answer was not verified, because of an interrupt."
            raise Interrupted(unproven(models[i], note) if len(models) == 1 else None) from None
    return [model if model.lower_bound is None else evolve(model, fingerprint=fingerprint.total()) for model in models]


def _job(domain: Domain, dataset: Dataset, given: Mapping[str, Any], effort: Effort) -> Job:
    """Returns the job for one data set. The `given` settings take precedence over those that the data implies."""
    settings = domain.resolve({**dataset.settings, **given})
    context = domain.call("upsynth_context", dataset=dataset, settings=settings)
    values = Values(observation.value for observation in dataset.observations)
    job = Job(domain, settings, context, values, effort.engine, effort.seed, top=effort.top, budget=effort.budget)
    if model := effort.start:
        same = are_same(values, [observation.value for observation in model.observations])
        return evolve(job, start=(starting_program(model, domain), model.inputs if same else None))
    return job


def _new_search(job: Job, effort: Effort, workers: Workers, is_component: bool = False) -> Search:
    """Returns a job's search, which has not started, with notes on what of the job does not fit its grammar."""
    if type(workers) is not Workers:
        job.values.pack()
    sketches = job.domain.sketches(job.settings, job.context)
    if is_component:
        sketches = [sketch for sketch in sketches if not sketch.is_mixture] or sketches
    search = Search(job, sketches, effort.ransac, workers.count)
    if job.start and not any(sketch.has(job.start[0]) for sketch in sketches):
        search.findings.note("The program to start from is not in this data's grammar, so it was not used.")
    if names := unfit(job.domain, sketches):
        search.findings.note(f"These subroutines do not fit this data's grammar: {', '.join(names)}.")
    return search


def _search(
    jobs: Sequence[Job], datasets: Sequence[Dataset], effort: Effort, workers: Workers, start: float
) -> list[Model]:
    """Runs a search for each job on shared workers, and returns their models, which are not yet verified."""
    searches = [_new_search(job, effort, workers) for job in jobs]
    try:
        # Preparing large data cannot be cut short, and must not leave the search with nothing. Nor must a first search.
        timeout = max(effort.timeout, time.monotonic() - start + effort.timeout / 2)
        run_searches(searches, workers, start, timeout, effort.progress)
        return [_model(search, dataset) for search, dataset in zip(searches, datasets, strict=True)]
    except KeyboardInterrupt:
        found = searches[0].findings
        found.interrupted = True
        raise Interrupted(_model(searches[0], datasets[0]) if len(searches) == 1 and found.best else None) from None


def _verified(model: Model, job: Job, dataset: Dataset, effort: Effort, workers: Workers, start: float) -> Model:
    """Scores the answer again and tries to refute its bound. On a fault, searches again in a way that avoids it."""
    if model.lower_bound is None and len(job.values.packed) > MOST_RESCORED_BYTES:
        return model
    if difference := scores_differently(model):
        if type(workers) is Workers:
            raise DomainError(
                f"the hooks are not pure: scored again, the best description {difference}; they must give the same "
                "answer each time, so take any random numbers from the hidden input, and change no value in place"
            )
        workers, note = Workers(), f"A worker's best description {difference} here, {_IN_THIS_PROCESS}"
    elif not (refuted := refutation(model)):
        return model
    elif refuted.hooks_are_pure and job.engine == "auto":
        job, note = evolve(job, engine="search"), f"A compiled route was given up, because {refuted.reason}."
    else:
        return unproven(model, f"Nothing is proven, because {refuted.reason}.")
    dataset = evolve(dataset, notes=(*dataset.notes, note))
    workers.wait_until_ready()
    (model,) = _search([job], [dataset], effort, workers, start)
    return _verified(model, job, dataset, effort, workers, start)


def _notes(found: Findings) -> list[str]:
    """Returns the search's notes, and one more if the hooks raised errors on some programs."""
    errors = found.errors
    if not errors.programs:
        return found.notes
    raised = f"{errors.programs:,} of the programs tried raised an error, which made them impossible."
    return [*found.notes, f"{raised} First: {errors.first}"]


def _no_program(found: Findings) -> NoProgramError:
    """Returns the error for a search that found nothing, with its cause and what to try."""
    if found.bound == math.inf:
        cause = "no program in the grammar explains the data; try wider bounds or a looser noise model"
    elif found.stopped == "time-out":
        cause = f"no program was found in {found.seconds:.1f} s; try a longer --timeout, fewer observations or --ransac"
    elif found.stopped == "failure":
        cause = "no program was found before the search failed"
    else:
        cause = "the search found no program that explains the data; try wider bounds or a looser noise model"
    return NoProgramError(". ".join([cause, *_notes(found)]), found.bound == math.inf, found.stopped == "time-out")


def _model(search: Search, dataset: Dataset) -> Model:
    """Returns the model of a search that has ended. Raises NoProgramError if it found nothing."""
    found, job = search.findings, search.job
    if (best := found.best) is None or best.solution is None:
        raise _no_program(found)
    packages = {plugin.distribution: plugin.version for plugin in (job.domain.plugin, *job.domain.overrides)}
    model = Model(
        domain=job.domain,
        settings=job.settings,
        context=job.context,
        sketch=best.sketch,
        program=best.solution.program,
        observations=dataset.observations,
        inputs=best.solution.inputs,
        bits=best.solution.bits,
        lower_bound=found.total if found.proven else found.bound or None,
        status="optimal" if found.proven else "best-found",
        stopped=found.stopped,
        route=found.route,
        engine=job.engine,
        seed=job.seed,
        seconds=found.seconds,
        programs_tried=found.programs_tried,
        runs=found.runs,
        history=tuple(found.history),
        notes=(*dataset.notes, *_notes(found), *search.bound_notes()),
        trace=found.traces.get(best.sketch),
        versions={
            "python": sys.version.split()[0],
            **{name: _installed_version(name) for name in ("upsynth-core", "z3-solver", "highspy")},
            **{name: release for name, release in packages.items() if name and release},
        },
    )
    return model.with_alternatives(_alternatives(job, found)) if job.top > 1 else model


def _alternatives(job: Job, found: Findings) -> list[Alternative]:
    """Returns the best program and its `top - 1` runners-up, which the domain may choose among all that were found."""
    pairs = found.reported if job.domain.has("upsynth_alternatives") else found.alternatives
    best, *others = (Alternative(known.program, known.inputs, sketch, known.bits) for sketch, known in pairs)
    chosen = job.domain.call("upsynth_alternatives", best=best, others=others)
    return [best, *(others if chosen is None else chosen)][: job.top]
