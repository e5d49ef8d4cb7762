"""Fits one program to each of some data sets: prepares the searches, runs them on workers and verifies their answers.

A `Job` is one data set's problem, in a form that can be sent to a worker process. A `Search` schedules the solves of a
job, one for each sketch (a grammar with bounds on its programs), and collects their `Findings`. Those become a `Model`.
A worker's answer is not taken on trust: the calling process scores it again and tries to refute its lower bound. The
class `Workers` itself, unlike its subclasses, runs everything in the calling process.
"""

from __future__ import annotations

import math
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from importlib.metadata import version
from typing import Any

from attrs import evolve, frozen

from upsynth._data.datasets import Dataset
from upsynth._domain.domain import Domain
from upsynth._domain.fingerprint import Fingerprint
from upsynth._errors import DomainError, InputError, Interrupted, NoProgramError
from upsynth._language.spaces import are_same
from upsynth._libraries.extended import starting_program, unfit
from upsynth._model.model import Model
from upsynth._model.posterior import with_posterior
from upsynth._model.verifying import refutation, score_mismatch, unproven
from upsynth._scheduling.dispatching import run_searches
from upsynth._scheduling.findings import Findings, Progress
from upsynth._scheduling.jobs import Job, Values
from upsynth._scheduling.waves import Ransac, Search
from upsynth._scheduling.workers import Workers

ENGINES = ("auto", "search", "reference")
MOST_RESCORED_BYTES = 10_000_000
"""Scoring larger data takes seconds, so the calling process repeats it only where something is claimed to be proven."""
_IN_THIS_PROCESS = (
    "so the search ran in the calling process. To use workers, pass what varies as a setting, and sort sets before "
    "looping over them."
)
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
        if self.top < 1:
            raise InputError(f"the number of alternatives must be 1 or more, not {self.top}")
        if self.ransac and min(self.ransac.size, self.ransac.rounds) < 1:
            raise InputError("RANSAC needs a sample size and a number of rounds of 1 or more")


def learn_each(
    domain: Domain, datasets: Sequence[Dataset], given: Mapping[str, Any], effort: Effort, workers: Workers
) -> list[Model]:
    """Returns a verified model for each data set. They are searched side by side. `given` has the user's settings."""
    workers.wait_until_ready()
    start = time.monotonic()
    jobs = [new_job(domain, dataset, given, effort) for dataset in datasets]
    fingerprint = Fingerprint(domain)
    workers, datasets = usable_workers(workers, fingerprint, datasets)
    models = _search(jobs, datasets, effort, workers, start)
    for i, (job, dataset) in enumerate(zip(jobs, datasets, strict=True)):
        try:
            models[i] = _verified(models[i], job, dataset, effort, workers, start)
        except KeyboardInterrupt:
            note = "The answer was not verified, because of an interrupt."
            raise Interrupted(unproven(models[i], note) if len(models) == 1 else None) from None
    return [model if model.lower_bound is None else evolve(model, fingerprint=fingerprint.total()) for model in models]


def usable_workers(
    workers: Workers, fingerprint: Fingerprint, datasets: Sequence[Dataset]
) -> tuple[Workers, Sequence[Dataset]]:
    """Returns the workers, which must be ready, and the data sets.

    If one of the domain's variables has another value in a worker, the calling process takes the workers' place, and
    each data set gets a note that says why.
    """
    changed = [name for digests in workers.digests for name in fingerprint.differences(digests)]
    if not changed:
        return workers, datasets
    note = f"{changed[0]} has another value in a worker, {_IN_THIS_PROCESS}"
    return Workers(), [evolve(dataset, notes=(*dataset.notes, note)) for dataset in datasets]


def new_job(domain: Domain, dataset: Dataset, given: Mapping[str, Any], effort: Effort) -> Job:
    """Returns the job for one data set. The `given` settings take precedence over those that the data implies."""
    settings = domain.resolve({**dataset.settings, **given})
    context = domain.call("upsynth_context", dataset=dataset, settings=settings)
    values = Values.of(dataset.observations)
    job = Job(domain, settings, context, values, effort.engine, effort.seed, top=effort.top, budget=effort.budget)
    if model := effort.start:
        has_same_data = are_same(values, [observation.value for observation in model.observations])
        return evolve(job, start=(starting_program(model, domain), model.inputs if has_same_data else None))
    return job


def new_search(job: Job, effort: Effort, workers: Workers, is_component: bool = False) -> Search:
    """Returns a job's search, which has not started, with notes on what of the job does not fit its grammar.

    The program for one component of a mixture is not looked for in sketches whose programs are mixtures themselves.
    """
    if type(workers) is not Workers:
        job.values.pack()  # Serialises the data once, for all the solves.
    sketches = job.domain.sketches(job.settings, job.context)
    if is_component:
        sketches = [sketch for sketch in sketches if not sketch.is_mixture] or sketches
    search = Search(job, sketches, effort.ransac, workers.count)
    if job.start and not any(sketch.has(job.start[0]) for sketch in sketches):
        search.findings.note("The program to start from is not in this data's grammar, so it was not used.")
    if names := unfit(job.domain, sketches):
        search.findings.note(f"These subroutines do not fit this data's grammar: {', '.join(names)}.")
    return search


def run_in_time(searches: Sequence[Search], effort: Effort, workers: Workers, start: float) -> None:
    """Runs the searches until the time-out, which counts from `start` on `time.monotonic`.

    They get at least half of the time-out, because preparing large data, or an earlier search, may have used it all.
    """
    timeout = max(effort.timeout, time.monotonic() - start + effort.timeout / 2)
    run_searches(searches, workers, start, timeout, effort.progress)


def _search(
    jobs: Sequence[Job], datasets: Sequence[Dataset], effort: Effort, workers: Workers, start: float
) -> list[Model]:
    """Runs a search for each job on shared workers, and returns their models, which are not yet verified."""
    searches = [new_search(job, effort, workers) for job in jobs]
    try:
        run_in_time(searches, effort, workers, start)
        return [found_model(search, dataset) for search, dataset in zip(searches, datasets, strict=True)]
    except KeyboardInterrupt:
        findings = searches[0].findings
        findings.interrupted = True
        has_result = len(searches) == 1 and findings.best
        raise Interrupted(found_model(searches[0], datasets[0]) if has_result else None) from None


def _verified(model: Model, job: Job, dataset: Dataset, effort: Effort, workers: Workers, start: float) -> Model:
    """Returns the model after scoring it again and trying to refute its bound, or else one from a second search.

    If a worker's score is wrong, the second search runs in this process. If a solver's bound is refuted, it uses the
    general search, which runs the hooks on plain values. Where neither can help, the proof is dropped.
    """
    if model.lower_bound is None and len(job.values.packed) > MOST_RESCORED_BYTES:
        return model
    if difference := score_mismatch(model):
        if type(workers) is Workers:
            raise DomainError(
                f"the hooks are not pure: scored again, the best description {difference}; they must give the same "
                "answer each time, so make random choices with upsynth.flip or upsynth.choose, and change no value "
                "in place"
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


def found_model(search: Search, dataset: Dataset) -> Model:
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
    return with_posterior(model, found, job.top) if job.top > 1 else model
