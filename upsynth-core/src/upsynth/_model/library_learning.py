"""Learns a library from related tasks: solve them, compress the programs, and solve again with the new rules."""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import Any

from attrs import evolve, frozen

from upsynth._data.codec import encode
from upsynth._data.datasets import Dataset
from upsynth._data.files import is_litter
from upsynth._domain.domain import Domain
from upsynth._domain.plugins import load_domain
from upsynth._errors import InputError, NoProgramError
from upsynth._language.grammar import Sketch
from upsynth._language.programs import Node
from upsynth._libraries.extended import LibrarySource, expanded, library_of, with_library
from upsynth._libraries.factoring import factor, rewrite
from upsynth._libraries.library import Entry, Library
from upsynth._libraries.subroutines import Extension, Subroutine
from upsynth._model.learning import Data, Effort, learn_each, read
from upsynth._model.model import Model
from upsynth._scheduling.starting import start_workers

GAIN, FALL = 1.0, 0.005
"""A new library must save this many bits. A round that lowers the total by a smaller share than this is the last."""
OVERHEADS = (32.0, 16.0, 8.0, 4.0, 0.0)
"""A subroutine makes every other rule dearer, which the compressor cannot see. It is charged each of these in turn."""


@frozen
class LearnedLibrary:
    """A library, and each task's model with it; None where no program was found.

    `bits` is the library's own length. `totals` is that plus the models' totals, after each round.
    """

    library: Library
    models: Mapping[str, Model | None]
    bits: float
    totals: tuple[float, ...]
    seconds: float


@frozen
class _Found:
    """A task's model, with its sketch and its program in the domain's own rules."""

    model: Model
    sketch: Sketch
    program: Node


def learn_library(
    domain: Any,
    tasks: Mapping[str, Data] | Iterable[Data] | str | PathLike[str],
    *,
    settings: Mapping[str, Any] | None = None,
    engine: str = "auto",
    timeout: float = 10.0,
    rounds: int = 10,
    jobs: int | None = None,
    seed: int = 0,
    overrides: Iterable[Any] = (),
    scheduler: str | None = None,
    library: LibrarySource = None,
    progress: Callable[[str], None] | None = None,
    on_round: Callable[[LearnedLibrary], None] | None = None,
) -> LearnedLibrary:
    """Finds the subroutines that make the tasks' descriptions shortest in all, with their own bits counted.

    Each task is what `learn` takes as data, and one folder stands for the tasks in it. Each has `timeout` seconds in
    each of up to `rounds` rounds. `library` is one to go on from. `on_round` gets the result so far.
    """
    effort = Effort(engine=engine, timeout=timeout, jobs=jobs, seed=seed, scheduler=scheduler, progress=None)
    if rounds < 2:
        raise InputError(f"it takes 2 rounds or more to learn a library and use it, not {rounds}")
    plain = with_library(load_domain(domain, overrides), None)
    current = with_library(plain, library)
    datasets = {name: read(plain, data, settings) for name, data in _named(tasks).items()}
    found: dict[str, list[_Found]] = {name: [] for name in datasets}
    starts: dict[str, Model] = {}
    began, totals = time.monotonic(), list[float]()
    with closing(start_workers(jobs, scheduler, plain)) as workers:
        while True:
            models: dict[str, Model | None] = dict.fromkeys(datasets)
            for number, (name, dataset) in enumerate(datasets.items(), 1):
                if progress:
                    progress(f"round {len(totals) + 1}, task {number} of {len(datasets)}")
                if _is_settled(found[name]):
                    models[name] = starts[name]
                    continue
                attempt = evolve(effort, seed=seed + len(totals), start=starts.get(name))
                try:
                    (model,) = learn_each(current, [dataset], settings or {}, attempt, workers)
                except NoProgramError:
                    model = None
                models[name] = model = _better(model, starts.get(name))
                if model:
                    own = plain.objective(model.settings, model.context, model.sketch).sketch
                    found[name].append(_Found(model, own, expanded(model)))
            solved = {name: each for name, each in found.items() if each}
            if not solved:
                raise NoProgramError("no task has a program yet; add easier tasks, or try a longer --timeout")
            known = library_of(current) or Library(plain.name)
            bits = _library_bits(known, plain, solved)
            totals.append(bits + sum(model.bits.total for model in models.values() if model))
            result = LearnedLibrary(known, models, bits, tuple(totals), time.monotonic() - began)
            if on_round:
                on_round(result)
            if len(totals) == rounds:
                return result
            fell = len(solved) > len(starts) or totals[-1] < totals[-2] * (1 - FALL)
            total, better, starts = _compress(plain, solved, seed)
            if total < totals[-1] - GAIN and (fell or total < totals[-1] * (1 - FALL)):
                current = better
            elif fell and not all(model and model.status == "optimal" for model in models.values()):
                starts = {name: model for name, model in models.items() if model}
            else:
                return result


def _named(tasks: Any) -> dict[str, Any]:
    if isinstance(tasks, Mapping):
        named = {str(name): data for name, data in tasks.items()}
    else:
        given = [tasks] if isinstance(tasks, str | PathLike | Dataset) else list(tasks)
        if len(given) == 1 and isinstance(given[0], str | PathLike) and Path(given[0]).is_dir():
            given = [path for path in sorted(Path(given[0]).iterdir()) if not is_litter(path)]
        named = {str(data if isinstance(data, str | PathLike) else i): data for i, data in enumerate(given)}
    if len(named) < 2:
        raise InputError("a library needs two tasks or more: a file or folder for each, or one folder of them")
    return named


def _is_settled(history: Sequence[_Found]) -> bool:
    """Whether two unproven searches in a row ended by themselves with one program. A third is unlikely to differ."""
    last = [
        each.program for each in history[-2:] if (each.model.stopped, each.model.status) == ("finished", "best-found")
    ]
    return len(last) == 2 and last[0] == last[1]


def _better(model: Model | None, start: Model | None) -> Model | None:
    """A search that is short of time may end before it has scored the program that it started from."""
    return start if start and (not model or start.bits.total < model.bits.total - GAIN / 1000) else model


def _defined(subroutines: Sequence[Subroutine], found: Mapping[str, list[_Found]]) -> dict[str, tuple[str, float]]:
    """Each subroutine's text and bits, in the first grammar that it fits."""
    defined: dict[str, tuple[str, float]] = {}
    for history in found.values():
        extension = Extension(history[-1].sketch.grammar, subroutines)
        fresh = [name for name in extension.subroutines if name not in defined]
        defined |= {name: (extension.definition(name), extension.bits(name)) for name in fresh}
        if len(defined) == len(subroutines):
            break
    return defined


def _library_bits(library: Library, plain: Domain, found: Mapping[str, list[_Found]]) -> float:
    subroutines, first = library.subroutines(plain.types), next(iter(found.values()))[-1]
    defined = _defined(subroutines, found).values()
    return (
        math.fsum(bits for _, bits in defined) + Extension(first.sketch.grammar, subroutines, library.uses).uses_bits()
    )


def _compress(plain: Domain, found: Mapping[str, list[_Found]], seed: int) -> tuple[float, Domain, dict[str, Model]]:
    """The best library for the latest programs: the total, the domain with it, and the models rewritten."""
    programs = [(history[-1].sketch, history[-1].program) for history in found.values()]
    tried, subroutines = [], list[Subroutine]()
    for overhead in OVERHEADS:
        subroutines = factor(programs, subroutines, overhead, seed)
        tried.append(_with_subroutines(plain, found, subroutines))
    return min(tried, key=lambda each: each[0])


def _with_subroutines(
    plain: Domain, found: Mapping[str, list[_Found]], subroutines: Sequence[Subroutine]
) -> tuple[float, Domain, dict[str, Model]]:
    defined, uses, rewritten = _defined(subroutines, found), Counter[str](), {}
    for name, history in found.items():
        # A program that the last library let pass the sketch's depth may not fit now, and an earlier one stands in.
        for each in reversed(history):
            extension = Extension(each.sketch.grammar, subroutines)
            program = rewrite(extension, each.program)
            if evolve(each.sketch, grammar=extension.grammar).has(program):
                break
        uses.update(extension.rules_in(program))
        rewritten[name] = each, program
    entries = [
        Entry(each.name, each.symbol, defined[each.name][0], encode(each.body, plain.types))
        for each in subroutines
        if each.name in defined
    ]
    library = Library(plain.name, tuple(entries), dict(uses) if entries else {})
    domain, models = with_library(plain, library), {}
    for name, (each, program) in rewritten.items():
        sketch = evolve(each.sketch, grammar=Extension(each.sketch.grammar, subroutines, library.uses).grammar)
        bits = evolve(each.model.bits, program=sketch.program_bits(program))
        models[name] = evolve(
            each.model, domain=domain, program=program, bits=bits, status="best-found", lower_bound=None
        )
    return _library_bits(library, plain, found) + sum(each.bits.total for each in models.values()), domain, models
