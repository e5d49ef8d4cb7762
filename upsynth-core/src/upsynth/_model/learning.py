"""The function `learn`, which checks its options, reads the data, and fits one program or a mixture of several.

A domain is a plugin whose hooks define a grammar of programs, their meanings and the cost of noise. Learning finds the
program, and a hidden input for each observation, with the minimum description length.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from typing import Any

from attrs import evolve

from upsynth._data.datasets import Dataset
from upsynth._domain.domain import Domain
from upsynth._domain.plugins import load_domain
from upsynth._errors import DomainError, InputError, Interrupted
from upsynth._libraries.extended import LibrarySource, library_of, with_library
from upsynth._model.fitting import Effort, learn_each
from upsynth._model.mixtures.learning import learn_mixture
from upsynth._model.mixtures.mixture import Mixture
from upsynth._model.model import Model
from upsynth._model.reading import Data, read
from upsynth._objective.description_length import Settings
from upsynth._scheduling.findings import Progress
from upsynth._scheduling.starting import start_workers
from upsynth._scheduling.waves import Ransac

DEFAULT_OPTIONS = {"top": 1, "programs": 1}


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

    def as_requested(found: Model | Mixture | None) -> Any:
        return evolve(found, is_mixture_of_one=programs is not None) if isinstance(found, Model) else found

    result: Model | Mixture | None = None
    try:
        with closing(start_workers(jobs, scheduler, loaded)) as workers:
            dataset = read(loaded, data, settings)
            if count == 1:
                (result,) = learn_each(loaded, [dataset], settings or {}, effort, workers)
            else:
                result = learn_mixture(loaded, dataset, count, settings or {}, effort, workers)
    except KeyboardInterrupt as stop:
        # Ctrl-C may also come while the workers are being closed, after a result or after an earlier Ctrl-C.
        best_so_far = (error.model for error in (stop, stop.__context__) if isinstance(error, Interrupted))
        raise Interrupted(as_requested(next(best_so_far, result))) from None
    return as_requested(result)


def _program_count(programs: int | str) -> int | None:
    """Returns the number of programs that the option `programs` asks for, or None for "auto"."""
    if programs == "auto":
        return None
    if not str(programs).isdecimal() or int(programs) < 1:
        raise InputError(f"the number of programs must be 1 or more, or auto, and not {programs}")
    return int(programs)


def _default_options(domain: Domain, settings: Settings) -> dict[str, Any]:
    """Returns the defaults of the options that a domain may set with `upsynth_defaults`."""
    own = domain.call("upsynth_defaults", settings=settings) or {}
    if not isinstance(own, Mapping) or not own.keys() <= DEFAULT_OPTIONS.keys():
        raise DomainError(f"upsynth_defaults must return a dict whose keys are among: {', '.join(DEFAULT_OPTIONS)}")
    return {**DEFAULT_OPTIONS, **own}
