"""Learns a library from related tasks by explore and compress (Dechter and others, 2013), as DreamCoder does.

Each round searches for every task's program with the current library. Then the programs are compressed into a new
library, whose subroutines are further rules of the grammar in the next round.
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
    """A round has stalled if it lowers the total by a smaller share than this."""
    tie: float = 0.001
    """Totals that differ by fewer bits than this are equal."""
    tie_runs: int = 100_000
    """A proven program's equally good rivals are listed if that takes at most so many runs of the hooks."""
    overheads: tuple[float, ...] = (32.0, 16.0, 8.0, 4.0, 0.0)
    """A subroutine makes every other rule dearer, which the compressor cannot see. A library is made with each of these
    charges for a subroutine, in bits, and the one with the least true total is kept."""
    speculative_overhead: float = 2.0
    """The charge for a subroutine in a speculative library."""
    speculative_refresh: float = 1.08
    """Within a round, the speculative library is made again whenever the explained tasks grow by this factor."""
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
    """The result of one search for a task's program. `sketch` and `program` have only the domain's own rules."""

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

    def rivals(self, seconds: float) -> list[_Attempt]:
        """Returns the other programs that are just as good. Without a proof, there would be too many to try."""
        tied = tied_models(self.model, TUNING.tie_runs, seconds) if self.model.status == "optimal" else []
        return [evolve(self, model=model, program=expanded(model)) for model in tied]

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

        That happens if the search runs out of time before it has scored that model. Listing the result's ties may
        take `seconds`.
        """
        total = (with_current_library or attempt.model).bits.total
        if self.model and self.model.bits.total < total - TUNING.tie:
            self.attempts.append(self.attempts[-1])
        else:
            self.attempts.append(attempt)
            self.model = with_current_library or self.model
            self.ties = [attempt, *attempt.rivals(seconds)]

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
        """Runs rounds until one with the whole time-out stalls, or every task is settled."""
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
            has_stalled = not has_advanced and not self._is_clear_fall(self._totals[-2], self._totals[-1])
            if not self._compress(has_stalled) and ((has_stalled and seconds == timeout) or self._are_all_settled()):
                return result
            if not has_advanced:
                seconds *= 2

    def _explore(self, seconds: float, workers: Workers) -> bool:
        """Searches for each unsettled task's program. Returns whether a task got its first one, or became explained."""
        before = self._score_of_advance()
        effort = evolve(self._effort, seed=self._effort.seed + len(self._totals), timeout=seconds)
        speculative: dict[int, Domain] = {}
        for number, task in enumerate(self._tasks, 1):
            if self._progress:
                self._progress(f"round {len(self._totals) + 1}, task {number} of {len(self._tasks)}")
            explained_tasks = self._count_explained() if self._totals else 0
            if task.is_settled(explained_tasks):
                continue
            task.speculated_from = 0 if task.is_explained else explained_tasks
            domain = self._current
            if task.speculated_from:
                generation = int(math.log(explained_tasks, TUNING.speculative_refresh))
                if generation not in speculative:
                    # It has no counts of uses: what a hard task lacks may be a rule that the others do not use.
                    speculative[generation] = self._domain_with([*self._given, *self._speculate(self._given)], {})
                domain = speculative[generation]
            self._search(task, domain, effort, workers)
        return self._score_of_advance() > before

    def _search(self, task: _Task, domain: Domain, effort: Effort, workers: Workers) -> None:
        effort = evolve(effort, engine=self._engine(), start=task.model)
        try:
            (model,) = learn_each(domain, [task.dataset], self._settings, effort, workers)
        except NoProgramError:
            return
        attempt = _Attempt.of(model)
        task.record(attempt, model if domain is self._current else attempt.rewritten(self._current), effort.timeout)

    def _engine(self) -> str:
        """If the general search has finished every search so far, a compiled route would only delay the next."""
        models = [attempt.model for task in self._tasks for attempt in task.attempts]
        routes = {model.route for model in models if model.stopped == "finished"} - {"start"}
        return "search" if self._effort.engine == "auto" and routes == {"search"} else self._effort.engine

    def _end_round(self) -> LearnedLibrary:
        bits = self._library_bits(self._current)
        self._totals.append(bits + sum(task.model.bits.total for task in self._tasks if task.model))
        models = {name: task.model for name, task in zip(self._names, self._tasks, strict=True)}
        return LearnedLibrary(self._library(), models, bits, tuple(self._totals), time.monotonic() - self._start)

    def _compress(self, has_stalled: bool) -> bool:
        """Adopts the best library for the latest programs, if it saves enough. Returns whether it did.

        After a round that has stalled, a small saving is not worth another round.
        """
        best = self._best_over_ties()
        if best.total >= self._totals[-1] - TUNING.least_saving:
            return False
        if has_stalled and not self._is_clear_fall(self._totals[-1], best.total):
            return False
        self._current = best.domain
        for task, model in zip(self._tasks, best.models, strict=True):
            task.model = model
        return True

    def _best_over_ties(self) -> _Rewriting:
        """Returns the better library of two: for the programs as they were found, and for the most typical ties.

        The tasks keep the programs that gave it.
        """
        tasks = [task for task in self._tasks if task.ties]

        def choose(choices: Sequence[int]) -> None:
            for task, choice in zip(tasks, choices, strict=True):
                task.attempts[-1] = task.ties[choice]

        typical = most_typical([[attempt.program for attempt in task.ties] for task in tasks])
        rewritings = {}
        for choices in dict.fromkeys([(0,) * len(tasks), tuple(typical)]):
            choose(choices)
            rewritings[choices] = self._best_rewriting()
        choose(best_choices := min(rewritings, key=lambda choices: rewritings[choices].total))
        return rewritings[best_choices]

    def _best_rewriting(self) -> _Rewriting:
        """Makes several libraries for the latest programs, and returns the one with the least true total."""
        libraries: list[list[Subroutine]] = []
        for overhead in TUNING.overheads:
            previous = libraries[-1] if libraries else []
            libraries.append(factor(_programs(self._tasks), previous, overhead, self._effort.seed))
        return min(map(self._rewrite_all, [*libraries, self._speculate()]), key=lambda rewriting: rewriting.total)

    def _speculate(self, existing: Sequence[Subroutine] = ()) -> list[Subroutine]:
        """Returns a speculative library: the parts of the explained tasks' programs, even those that do not pay yet."""
        if not (programs := _programs(task for task in self._tasks if task.is_explained)):
            return []
        return factor(programs, existing, TUNING.speculative_overhead, self._effort.seed, speculative=True)

    def _rewrite_all(self, subroutines: Sequence[Subroutine]) -> _Rewriting:
        uses = Counter[str]()
        for sketch, program in _programs(self._tasks):
            extension = Extension(sketch.grammar, subroutines)
            uses.update(extension.rules_in(rewrite(extension, program)))
        domain = self._domain_with(subroutines, uses)
        models = [task.rewritten(domain) for task in self._tasks]
        pairs = zip(self._tasks, models, strict=True)
        task_bits = sum(model.bits.total if model else math.inf for task, model in pairs if task.model)
        return _Rewriting(self._library_bits(domain) + task_bits, domain, models)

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

    def _score_of_advance(self) -> int:
        """Returns one point for each task that has a program, and one more for each that is explained."""
        return sum(bool(task.attempts) for task in self._tasks) + self._count_explained()

    def _are_all_settled(self) -> bool:
        explained_tasks = self._count_explained()
        return all(task.is_settled(explained_tasks) for task in self._tasks)

    @staticmethod
    def _is_clear_fall(before: float, after: float) -> bool:
        return after < before * (1 - TUNING.least_fall)


def _programs(tasks: Iterable[_Task]) -> list[tuple[Sketch, Node]]:
    """Returns the latest program of each task that has one, with its sketch."""
    return [(task.attempts[-1].sketch, task.attempts[-1].program) for task in tasks if task.attempts]
