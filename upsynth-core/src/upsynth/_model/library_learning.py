"""Learns a library of subroutines from related tasks by explore and compress (Dechter and others, 2013).

Each round *explores*: it searches for every task's program, in the domain's grammar extended by the current library. It
then *compresses* the programs into a new library, which is adopted if it lowers the total description length.

A task is *explained* once its program accounts for most of its data. Until then it is searched with a *speculative*
library, which has the parts of all the explained tasks' programs, even those that do not pay yet. A task is *settled*,
and skipped, once another search is unlikely to change its program.
"""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from attrs import define, evolve, field, frozen

from upsynth._data.codec import encode
from upsynth._data.datasets import Dataset
from upsynth._data.files import is_litter
from upsynth._domain.domain import Domain
from upsynth._domain.plugins import load_domain
from upsynth._engines.search.unexplained import unexplained_by
from upsynth._errors import InputError, NoProgramError
from upsynth._language.grammar import Sketch
from upsynth._language.programs import Node
from upsynth._libraries.consensus import most_typical
from upsynth._libraries.extended import LibrarySource, expanded, library_of, with_library
from upsynth._libraries.factoring import factor, rewrite
from upsynth._libraries.library import Entry, Library
from upsynth._libraries.subroutines import Extension, Subroutine
from upsynth._model.fitting import Effort, learn_each
from upsynth._model.model import Model
from upsynth._model.posterior import tied_models
from upsynth._model.reading import Data, read
from upsynth._objective.bits import Solution
from upsynth._objective.counts import CountedValues
from upsynth._scheduling.starting import start_workers
from upsynth._scheduling.workers import Workers


@frozen
class RoundTuning:
    """The constants of explore and compress."""

    first_round_share: float = 1 / 8
    """The first round's share of the time-out. Easy tasks need little, and hard ones are better tried after them."""
    least_saving: float = 1.0
    """A new library must save this many bits."""
    least_fall: float = 0.005
    """A round has stalled if it explains no new task, and lowers the total by a smaller share than this."""
    tie: float = 0.001
    """Totals that differ by fewer bits than this are equal."""
    tie_runs: int = 100_000
    """The programs that tie with a proven one are listed if that takes at most so many runs of the hooks."""
    overheads: tuple[float, ...] = (4.0, 0.0)
    """A subroutine makes every other rule dearer, which the compressor cannot see. A library is made with each of these
    charges for a subroutine, in bits, and the one with the least true total is kept."""
    speculative_overhead: float = 2.0
    """The charge for a subroutine in a speculative library."""
    explained_noise: float = 0.5
    """A task is explained if less than this share of its bits is noise that a perfect fit would not have."""
    exact_noise: float = 1e-6
    """A program fits exactly if that share is less than this."""


TUNING = RoundTuning()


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
    """Finds the subroutines that minimise the tasks' total description length, including the subroutines' own.

    Each task is what `learn` takes as data, and a single folder stands for the tasks in it. Each task has up to
    `timeout` seconds in each of up to `rounds` rounds. `library` is one to go on from. `on_round` is called with the
    result after each round.
    """
    effort = Effort(engine=engine, timeout=timeout, jobs=jobs, seed=seed, scheduler=scheduler, progress=None)
    if rounds < 2:
        raise InputError(f"it takes 2 rounds or more to learn a library and use it, not {rounds}")
    plain = with_library(load_domain(domain, overrides), None)
    start = with_library(plain, library)
    named_tasks = {name: _Task(read(plain, data, settings)) for name, data in _by_name(tasks).items()}
    learner = _Learner(start, named_tasks, settings or {}, effort, progress)
    with closing(start_workers(jobs, scheduler, plain)) as workers:
        return learner.run(rounds, workers, on_round)


def _by_name(tasks: Any) -> dict[str, Any]:
    """Returns each task's data by name. A single folder stands for its entries."""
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


@frozen
class _Attempt:
    """The result of one search for a task's program.

    `sketch` is the domain's own grammar with its bounds, and `program` is the model's with every call expanded.
    """

    model: Model
    sketch: Sketch
    program: Node
    noise_share: float
    """The share of the model's bits that is noise which a perfect fit would not have."""

    @classmethod
    def of(cls, model: Model) -> _Attempt:
        sketch = with_library(model.domain, None).objective(model.settings, model.context, model.sketch).sketch
        values = CountedValues.of(model.observations)
        noise_share = unexplained_by(model.objective, Solution(model.program, model.inputs, model.bits), values)
        return cls(model, sketch, expanded(model), noise_share)

    @property
    def is_conclusive(self) -> bool:
        """Whether the search stopped by itself, or found a program that fits exactly, though without a proof."""
        is_done = self.model.stopped == "finished" or self.noise_share < TUNING.exact_noise
        return self.model.status == "best-found" and is_done

    def with_ties(self, seconds: float) -> list[_Attempt]:
        """Returns this attempt, and one for each program that is just as good. Those are listed only after a proof."""
        tied = tied_models(self.model, TUNING.tie_runs, seconds) if self.model.status == "optimal" else []
        return [self, *(evolve(self, model=model, program=expanded(model)) for model in tied)]

    def rewritten(self, domain: Domain) -> Model | None:
        """Returns the model with the domain's library, or None if the sketch then has no room for its program."""
        sketch, program = self.sketch, self.program
        if library := library_of(domain):
            extension = Extension(sketch.grammar, library.subroutines(domain.types), library.uses)
            sketch, program = evolve(sketch, grammar=extension.grammar), rewrite(extension, program)
        if not sketch.has(program):
            return None
        bits = evolve(self.model.bits, program=sketch.program_bits(program))
        return evolve(self.model, domain=domain, program=program, bits=bits, status="best-found", lower_bound=None)


@define
class _Task:
    """One task's data, and what is known of its program."""

    dataset: Dataset
    attempts: list[_Attempt] = field(factory=list)
    """The best result so far, after each search."""
    model: Model | None = None
    """The best model that the current library can write."""
    speculated_from: int = 0
    """The number of explained tasks behind the speculative library of its last search, or 0 if it had none."""
    ties: list[_Attempt] = field(factory=list)
    """The last attempt, and then one for each other program that is known to be just as good."""

    @property
    def is_explained(self) -> bool:
        return bool(self.attempts) and self.attempts[-1].noise_share < TUNING.explained_noise

    def is_settled(self, explained_tasks: int) -> bool:
        """Returns whether another search is unlikely to differ, now that `explained_tasks` tasks are explained.

        That is so after a proof, or after two conclusive searches in a row that gave the same program.
        """
        if not self.is_explained and self.speculated_from != explained_tasks:
            return False
        latest = self.attempts[-1].model if self.speculated_from and self.attempts else self.model
        if latest and latest.status == "optimal":
            return True
        programs = [attempt.program for attempt in self.attempts[-2:] if attempt.is_conclusive]
        return len(programs) == 2 and programs[0] == programs[1]

    def record(self, attempt: _Attempt, with_current_library: Model | None, seconds: float) -> None:
        """Keeps a search's result, unless it is worse than the model that the search started from.

        That happens if the search runs out of time before it has scored that model. `with_current_library` is the
        result as the current library writes it, or None if it cannot. Listing its ties may take `seconds`.
        """
        total = (with_current_library or attempt.model).bits.total
        if self.model and self.model.bits.total < total - TUNING.tie:
            self.attempts.append(self.attempts[-1])
        else:
            self.attempts.append(attempt)
            self.model = with_current_library or self.model
            self.ties = attempt.with_ties(seconds)

    def rewritten(self, domain: Domain) -> Model | None:
        """Returns the latest model that the domain's library can write within the sketch's limits."""
        return next(filter(None, (attempt.rewritten(domain) for attempt in reversed(self.attempts))), None)


class _Rewriting(NamedTuple):
    """A domain with a new library, each task's model with it, and the bits of them all."""

    total: float
    domain: Domain
    models: list[Model | None]


class _Learner:
    """The state of explore and compress. `domain` has the library to start from, if there is one."""

    def __init__(
        self,
        domain: Domain,
        tasks: Mapping[str, _Task],
        settings: Mapping[str, Any],
        effort: Effort,
        progress: Callable[[str], None] | None,
    ) -> None:
        self._current = domain
        self._plain = with_library(domain, None)
        self._given = self._library().subroutines(domain.types)
        self._names, self._tasks = list(tasks), list(tasks.values())
        self._settings, self._effort, self._progress = settings, effort, progress
        self._totals: list[float] = []
        self._start = time.monotonic()

    def run(self, rounds: int, workers: Workers, on_round: Callable[[LearnedLibrary], None] | None) -> LearnedLibrary:
        """Runs rounds until the library stops changing, and either every task is settled or more time does not help.

        A task's time starts low, and doubles after each round in which no task advances.
        """
        timeout = self._effort.timeout
        seconds = TUNING.first_round_share * timeout
        while True:
            # The time must be able to reach the time-out by the last round, by doubling.
            rounds_left = rounds - len(self._totals) - 1
            seconds = min(timeout, max(seconds, timeout * 0.5**rounds_left))
            has_advanced = self._explore(seconds, workers)
            if not any(task.model for task in self._tasks):
                if seconds == timeout:
                    raise NoProgramError("no task has a program yet; add easier tasks, or try a longer --timeout")
                seconds = timeout
                continue
            result = self._end_round()
            if on_round:
                on_round(result)
            if not rounds_left:
                return result
            has_stalled = not has_advanced and self._totals[-1] >= self._totals[-2] * (1 - TUNING.least_fall)
            has_new_library = self._compress()
            if not has_new_library and (self._are_all_settled() or (has_stalled and seconds == timeout)):
                return result
            if not has_advanced:
                seconds *= 2

    def _explore(self, seconds: float, workers: Workers) -> bool:
        """Searches for each unsettled task's program. Returns whether a task got its first one, or became explained."""
        solved_before, explained_before = len(_programs(self._tasks)), self._count_explained()
        effort = evolve(self._effort, seed=self._effort.seed + len(self._totals), timeout=seconds)
        speculative = self._speculative_domain() if 0 < explained_before < len(self._tasks) else self._current
        for number, task in enumerate(self._tasks, 1):
            if self._progress:
                self._progress(f"round {len(self._totals) + 1}, task {number} of {len(self._tasks)}")
            if not task.is_settled(explained_before):
                task.speculated_from = 0 if task.is_explained else explained_before
                self._search(task, self._current if task.is_explained else speculative, effort, workers)
        return len(_programs(self._tasks)) > solved_before or self._count_explained() > explained_before

    def _speculative_domain(self) -> Domain:
        """Returns the domain with the library that was given at the start, and the parts of the explained programs.

        It has no counts of uses, because what a hard task lacks may be a rule that the others do not use.
        """
        programs = _programs(task for task in self._tasks if task.is_explained)
        parts = factor(programs, self._given, TUNING.speculative_overhead, self._effort.seed, speculative=True)
        return self._domain_with([*self._given, *parts], uses={})

    def _search(self, task: _Task, domain: Domain, effort: Effort, workers: Workers) -> None:
        """Searches for the task's program in a domain, starting from its best so far, and records the result."""
        effort = evolve(effort, engine=self._engine(), start=task.model)
        try:
            (model,) = learn_each(domain, [task.dataset], self._settings, effort, workers)
        except NoProgramError:
            return
        attempt = _Attempt.of(model)
        task.record(attempt, model if domain is self._current else attempt.rewritten(self._current), effort.timeout)

    def _engine(self) -> str:
        """Returns the next search's engine. If the general search has finished every one so far, "auto" means that."""
        models = [attempt.model for task in self._tasks for attempt in task.attempts]
        routes = {model.route for model in models if model.stopped == "finished"} - {"start"}
        return "search" if self._effort.engine == "auto" and routes == {"search"} else self._effort.engine

    def _end_round(self) -> LearnedLibrary:
        """Records the total description length, and returns the result so far."""
        bits = self._library_bits(self._current)
        self._totals.append(bits + sum(task.model.bits.total for task in self._tasks if task.model))
        models = {name: task.model for name, task in zip(self._names, self._tasks, strict=True)}
        return LearnedLibrary(self._library(), models, bits, tuple(self._totals), time.monotonic() - self._start)

    def _compress(self) -> bool:
        """Makes libraries from the latest programs, and adopts the best if it saves bits. Returns whether it did."""
        self._break_ties()
        subroutines: list[Subroutine] = []
        rewritings = []
        for overhead in TUNING.overheads:
            subroutines = factor(_programs(self._tasks), subroutines, overhead, self._effort.seed)
            rewritings.append(self._rewrite_all(subroutines))
        best = min(rewritings, key=lambda rewriting: rewriting.total)
        if best.total >= self._totals[-1] - TUNING.least_saving:
            return False
        self._current = best.domain
        for task, model in zip(self._tasks, best.models, strict=True):
            task.model = model
        return True

    def _rewrite_all(self, subroutines: Sequence[Subroutine]) -> _Rewriting:
        """Rewrites every task's program with the subroutines. The total is infinite if one then breaks its bounds."""
        uses = Counter[str]()
        for sketch, program in _programs(self._tasks):
            extension = Extension(sketch.grammar, subroutines)
            uses.update(extension.rules_in(rewrite(extension, program)))
        domain = self._domain_with(subroutines, uses)
        models = [task.rewritten(domain) for task in self._tasks]
        pairs = zip(self._tasks, models, strict=True)
        task_bits = sum(model.bits.total if model else math.inf for task, model in pairs if task.model)
        return _Rewriting(self._library_bits(domain) + task_bits, domain, models)

    def _break_ties(self) -> None:
        """Gives each task the one of its equally good programs that is most like the other tasks' programs."""
        tasks = [task for task in self._tasks if task.ties]
        choices = most_typical([[attempt.program for attempt in task.ties] for task in tasks])
        for task, choice in zip(tasks, choices, strict=True):
            task.attempts[-1] = task.ties[choice]

    def _domain_with(self, subroutines: Sequence[Subroutine], uses: Mapping[str, int]) -> Domain:
        """Returns the domain with a library of those subroutines that fit some task's grammar."""
        plain, extensions = self._plain, self._first_fits(subroutines)
        entries = [
            Entry(name, subroutine.symbol, extensions[name].definition(name), encode(subroutine.body, plain.types))
            for subroutine in subroutines
            if (name := subroutine.name) in extensions
        ]
        return with_library(plain, Library(plain.name, tuple(entries), dict(uses)))

    def _library_bits(self, domain: Domain) -> float:
        """Returns the description length of the domain's library: its definitions, and its counts of uses."""
        if not (library := library_of(domain)):
            return 0.0
        subroutines = library.subroutines(domain.types)
        definitions = math.fsum(extension.bits(name) for name, extension in self._first_fits(subroutines).items())
        first_sketch, _ = _programs(self._tasks)[0]
        return definitions + Extension(first_sketch.grammar, subroutines, library.uses).uses_bits()

    def _first_fits(self, subroutines: Sequence[Subroutine]) -> dict[str, Extension]:
        """Returns, by each subroutine's name, the first of the tasks' grammars that it fits."""
        extensions: dict[str, Extension] = {}
        for sketch, _ in _programs(self._tasks):
            extension = Extension(sketch.grammar, subroutines)
            extensions = dict.fromkeys(extension.subroutines, extension) | extensions
            if len(extensions) == len(subroutines):
                break
        return extensions

    def _library(self) -> Library:
        return library_of(self._current) or Library(self._plain.name)

    def _count_explained(self) -> int:
        return sum(task.is_explained for task in self._tasks)

    def _are_all_settled(self) -> bool:
        explained_tasks = self._count_explained()
        return all(task.is_settled(explained_tasks) for task in self._tasks)


def _programs(tasks: Iterable[_Task]) -> list[tuple[Sketch, Node]]:
    """Returns the latest program of each task that has one, with its sketch."""
    return [(task.attempts[-1].sketch, task.attempts[-1].program) for task in tasks if task.attempts]
