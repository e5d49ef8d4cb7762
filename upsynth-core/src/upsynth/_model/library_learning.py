"""Learns a library from related tasks: solve them, compress the programs, and solve again with the new rules."""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

from attrs import define, evolve, field, frozen

from upsynth._data.codec import encode
from upsynth._data.datasets import Dataset
from upsynth._data.files import is_litter
from upsynth._domain.domain import Domain
from upsynth._domain.plugins import load_domain
from upsynth._engines.search.judging import unexplained_by
from upsynth._errors import InputError, NoProgramError
from upsynth._language.grammar import Sketch
from upsynth._language.programs import Node
from upsynth._libraries.extended import LibrarySource, expanded, library_of, with_library
from upsynth._libraries.factoring import factor, rewrite
from upsynth._libraries.library import Entry, Library
from upsynth._libraries.subroutines import Extension, Subroutine
from upsynth._model.learning import Data, Effort, learn_each, read
from upsynth._model.model import Model
from upsynth._objective.bits import Solution
from upsynth._scheduling.starting import start_workers
from upsynth._scheduling.workers import Workers

GAIN, FALL = 1.0, 0.005
"""A new library must save this many bits. A round that lowers the total by a smaller share than this is the last."""
OVERHEADS = (32.0, 16.0, 8.0, 4.0, 0.0)
"""A subroutine makes every other rule dearer, which the compressor cannot see. It is charged each of these in turn."""
FIRST_SHARE = 1 / 8
"""Of the time-out, for the first round. Easy tasks need little, and hard ones are better tried after them."""
HOPEFUL_OVERHEAD = 2.0
"""The overhead of a subroutine that is only tried."""
REFRESH = 1.08
"""Within a round, the explained tasks' parts are found again each time that their number grows by this factor."""
EXACT, EXPLAINED = 1e-6, 0.5
"""A program fits its task exactly, or roughly, if less than this share of the bits is noise that need not be."""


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
    unexplained: float


@define
class _Task:
    """`found` is its best program after each search, and `model` is the best that the present library can write."""

    dataset: Dataset
    found: list[_Found] = field(factory=list)
    model: Model | None = None
    lenders: int = 0
    """How many explained tasks lent their parts to its last search."""

    @property
    def is_explained(self) -> bool:
        return bool(self.found) and self.found[-1].unexplained < EXPLAINED

    def is_settled(self, explained: int) -> bool:
        """Whether another search is unlikely to differ, now that so many tasks are explained.

        That is so after a proof, and if two searches in a row gave one program, which fits exactly or ended both.
        """
        if not self.is_explained and self.lenders != explained:
            return False
        latest = self.found[-1].model if self.lenders and self.found else self.model
        if latest and latest.status == "optimal":
            return True
        last = [
            each.program
            for each in self.found[-2:]
            if each.model.status == "best-found" and (each.model.stopped == "finished" or each.unexplained < EXACT)
        ]
        return len(last) == 2 and last[0] == last[1]

    def search(
        self, domain: Domain, current: Domain, settings: Mapping[str, Any], effort: Effort, workers: Workers
    ) -> None:
        """Searches in `domain`, whose library may be another than the `current` one."""
        try:
            (model,) = learn_each(domain, [self.dataset], settings, evolve(effort, start=self.model), workers)
        except NoProgramError:
            return
        own = with_library(domain, None).objective(model.settings, model.context, model.sketch).sketch
        values = [each.value for each in model.observations]
        share = unexplained_by(model.objective, Solution(model.program, model.inputs, model.bits), values)
        found = _Found(model, own, expanded(model), share)
        moved = model if domain is current else _moved(found, current)
        # A search that is short of time may end before it has scored the program that it started from.
        if self.model and self.model.bits.total < (moved or model).bits.total - GAIN / 1000:
            self.found.append(self.found[-1])
        else:
            self.found.append(found)
            self.model = moved or self.model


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

    Each task is what `learn` takes as data, and one folder stands for the tasks in it. Each has up to `timeout`
    seconds in each of up to `rounds` rounds. `library` is one to go on from. `on_round` gets the result so far.
    """
    effort = Effort(engine=engine, timeout=timeout, jobs=jobs, seed=seed, scheduler=scheduler, progress=None)
    if rounds < 2:
        raise InputError(f"it takes 2 rounds or more to learn a library and use it, not {rounds}")
    plain = with_library(load_domain(domain, overrides), None)
    current = with_library(plain, library)
    given = (library_of(current) or Library(plain.name)).subroutines(plain.types)
    named = {name: _Task(read(plain, data, settings)) for name, data in _named(tasks).items()}
    every, began, totals, seconds = list(named.values()), time.monotonic(), list[float](), FIRST_SHARE * timeout
    with closing(start_workers(jobs, scheduler, plain)) as workers:
        while True:
            seconds = min(timeout, max(seconds, timeout / 2 ** min(rounds - len(totals) - 1, 10)))
            attempt, before = evolve(effort, seed=seed + len(totals), timeout=seconds), _advance(every)
            # Rules keep their own prices for a hard task, since what it lacks may be one that the others do not use.
            hopeful = cache(lambda _: _with_subroutines(plain, every, [*given, *_hopes(every, seed, given)], {}))
            for number, task in enumerate(every, 1):
                if progress:
                    progress(f"round {len(totals) + 1}, task {number} of {len(every)}")
                explained = _explained(every) if totals else 0
                if not task.is_settled(explained):
                    task.lenders = 0 if task.is_explained else explained
                    searched = hopeful(int(math.log(explained, REFRESH))) if task.lenders else current
                    task.search(searched, current, settings or {}, _routed(attempt, every), workers)
            if not (models := [task.model for task in every if task.model]):
                if seconds == timeout:
                    raise NoProgramError("no task has a program yet; add easier tasks, or try a longer --timeout")
                seconds = timeout
                continue
            totals.append((bits := _library_bits(current, every)) + sum(model.bits.total for model in models))
            result = LearnedLibrary(
                library_of(current) or Library(plain.name),
                {name: task.model for name, task in named.items()},
                bits,
                tuple(totals),
                time.monotonic() - began,
            )
            if on_round:
                on_round(result)
            if len(totals) == rounds:
                return result
            advanced = _advance(every) > before
            fell = advanced or totals[-1] < totals[-2] * (1 - FALL)
            total, better, moved = _compress(plain, every, seed)
            if total < totals[-1] - GAIN and (fell or total < totals[-1] * (1 - FALL)):
                current = better
                for task, model in zip(every, moved, strict=True):
                    task.model = model
            elif (seconds == timeout and not fell) or all(task.is_settled(_explained(every)) for task in every):
                return result
            if not advanced:
                seconds *= 2


def _routed(effort: Effort, tasks: Sequence[_Task]) -> Effort:
    """If the general search has finished every search so far, a compiled route would only delay the next."""
    routes = {each.model.route for task in tasks for each in task.found if each.model.stopped == "finished"}
    return evolve(effort, engine="search") if effort.engine == "auto" and routes - {"start"} == {"search"} else effort


def _explained(tasks: Sequence[_Task]) -> int:
    return sum(task.is_explained for task in tasks)


def _advance(tasks: Sequence[_Task]) -> int:
    return sum(bool(task.found) for task in tasks) + _explained(tasks)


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


def _defined(subroutines: Sequence[Subroutine], tasks: Sequence[_Task]) -> dict[str, tuple[str, float]]:
    """Each subroutine's text and bits, in the first grammar that it fits."""
    defined: dict[str, tuple[str, float]] = {}
    for sketch, _ in _programs(tasks):
        extension = Extension(sketch.grammar, subroutines)
        fresh = [name for name in extension.subroutines if name not in defined]
        defined |= {name: (extension.definition(name), extension.bits(name)) for name in fresh}
        if len(defined) == len(subroutines):
            break
    return defined


def _programs(tasks: Sequence[_Task]) -> list[tuple[Sketch, Node]]:
    return [(task.found[-1].sketch, task.found[-1].program) for task in tasks if task.found]


def _library_bits(domain: Domain, tasks: Sequence[_Task]) -> float:
    if not (library := library_of(domain)):
        return 0.0
    subroutines, (first, _) = library.subroutines(domain.types), _programs(tasks)[0]
    defined = _defined(subroutines, tasks).values()
    return math.fsum(bits for _, bits in defined) + Extension(first.grammar, subroutines, library.uses).uses_bits()


def _hopes(tasks: Sequence[_Task], seed: int, beside: Sequence[Subroutine] = ()) -> list[Subroutine]:
    """The parts of the explained tasks, also those that do not pay yet."""
    programs = _programs([task for task in tasks if task.is_explained])
    return factor(programs, beside, HOPEFUL_OVERHEAD, seed, hopeful=True) if programs else []


def _compress(plain: Domain, tasks: Sequence[_Task], seed: int) -> tuple[float, Domain, list[Model | None]]:
    """The best library for the latest programs: the total, the domain with it, and the models rewritten."""
    libraries, tried = [list[Subroutine]()], []
    for overhead in OVERHEADS:
        libraries.append(factor(_programs(tasks), libraries[-1], overhead, seed))
    for subroutines in [*libraries[1:], _hopes(tasks, seed)]:
        domain = _with_subroutines(plain, tasks, subroutines, _uses(tasks, subroutines))
        # A program that another library let pass the sketch's depth may not fit now, and an earlier one stands in.
        models = [next(filter(None, (_moved(each, domain) for each in task.found[::-1])), None) for task in tasks]
        bits = (
            model.bits.total if model else math.inf for task, model in zip(tasks, models, strict=True) if task.model
        )
        tried.append((_library_bits(domain, tasks) + sum(bits), domain, models))
    return min(tried, key=lambda each: each[0])


def _uses(tasks: Sequence[_Task], subroutines: Sequence[Subroutine]) -> Counter[str]:
    uses = Counter[str]()
    for sketch, program in _programs(tasks):
        extension = Extension(sketch.grammar, subroutines)
        uses.update(extension.rules_in(rewrite(extension, program)))
    return uses


def _with_subroutines(
    domain: Domain, tasks: Sequence[_Task], subroutines: Sequence[Subroutine], uses: Mapping[str, int]
) -> Domain:
    defined = _defined(subroutines, tasks)
    entries = [
        Entry(each.name, each.symbol, defined[each.name][0], encode(each.body, domain.types))
        for each in subroutines
        if each.name in defined
    ]
    return with_library(domain, Library(domain.name, tuple(entries), dict(uses)))


def _moved(found: _Found, domain: Domain) -> Model | None:
    """The model with the domain's library; None if the sketch then has no room for its program."""
    sketch, program = found.sketch, found.program
    if library := library_of(domain):
        extension = Extension(sketch.grammar, library.subroutines(domain.types), library.uses)
        sketch, program = evolve(sketch, grammar=extension.grammar), rewrite(extension, program)
    if not sketch.has(program):
        return None
    bits = evolve(found.model.bits, program=sketch.program_bits(program))
    return evolve(found.model, domain=domain, program=program, bits=bits, status="best-found", lower_bound=None)
