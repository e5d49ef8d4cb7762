"""The anytime search over a domain's sketches."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from random import Random
from typing import Any

from attrs import define, evolve, field, frozen

from upsynth._errors import InputError
from upsynth._language.grammar import Sketch
from upsynth._objective.bits import TOLERANCE, Solution
from upsynth._scheduling import jobs
from upsynth._scheduling.jobs import Job
from upsynth._scheduling.workers import Workers

GRACE = 1.5
"""Seconds past the deadline in which a solver may still hand in its answer, before it is killed."""
WIDEST_WAVE = 16


@frozen
class Progress:
    """The state of a search: the best total so far, and a bound that no total is below."""

    seconds: float
    best: float | None
    bound: float | None


@frozen
class Ransac:
    """Learn from `rounds` random samples of `size` observations, and keep the program that is best on all of them."""

    size: int
    rounds: int = 10


@define(eq=False)
class _Attempt:
    """One job, and what it has reported."""

    sketch: str
    sample: tuple[int, ...] | None
    bound: float
    solution: Solution | None = None
    trace: Any = None


@define(eq=False)
class Search:
    """One data set's search.

    Attempts start in waves of fixed sizes, and each must beat the best of the earlier waves. What an attempt is asked
    thus never depends on timing, so a proven answer is the same with any number of workers. The exception is a sketch
    that uses half the time left while others wait: it is stopped, and tried again after them.
    """

    job: Job
    attempts: list[_Attempt]
    notes: list[str] = field(factory=list)
    history: list[Progress] = field(factory=list)
    seconds: float = 0.0
    _waiting: list[_Attempt] = field(factory=list)
    _unfinished: list[_Attempt] = field(factory=list)
    _wave: int = 1

    @classmethod
    def plan(cls, job: Job, sketches: Sequence[Sketch], ransac: Ransac | None) -> Search:
        if job.engine == "reference" and any(sketch.concrete_only for sketch in sketches):
            raise InputError("this grammar is concrete only, so the reference engine cannot run it; --set another one")
        samples: list[tuple[int, ...] | None] = [None]
        if ransac and ransac.size < len(job.values):
            rng = Random(job.seed)
            samples = [tuple(rng.sample(range(len(job.values)), ransac.size)) for _ in range(ransac.rounds)]
        attempts = [_Attempt(sketch.name, sample, sketch.floor) for sketch in sketches for sample in samples]
        return cls(job, attempts, waiting=list(attempts), wave=len(samples))

    @property
    def best(self) -> _Attempt | None:
        """The first attempt with the least total."""
        solved = [(each.solution.bits.total, each) for each in self.attempts if each.solution]
        least = min((total for total, _ in solved), default=math.inf)
        return next((each for total, each in solved if total <= least + TOLERANCE / 1000), None)

    @property
    def total(self) -> float:
        return best.solution.bits.total if (best := self.best) and best.solution else math.inf

    @property
    def bound(self) -> float:
        return min(self.total, *(each.bound for each in self.attempts))

    def next_wave(self, seconds: float, workers: int) -> list[tuple[_Attempt, Job]]:
        cutoff = self.total
        waiting = [each for each in self._waiting if each.bound < cutoff - TOLERANCE]
        unfinished = [each for each in self._unfinished if each.bound < cutoff - TOLERANCE]
        wave, self._waiting = waiting[: self._wave], waiting[self._wave :]
        self._wave = max(self._wave, min(2 * self._wave, WIDEST_WAVE))
        if not wave:
            wave, self._unfinished = unfinished if seconds > 1 else [], []
        elif wave[0].sample is not None:
            seconds /= math.ceil(len(wave) / workers)
        elif len(wave) > workers or self._waiting or unfinished:
            seconds /= 2
        job = evolve(self.job, cutoff=cutoff, seconds=seconds)
        return [(each, evolve(job, sketch=each.sketch, sample=each.sample)) for each in wave]

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def hear(self, attempt: _Attempt, topic: str, news: Any) -> None:
        if topic == "note":
            self.note(news)
        elif topic == "bound":
            attempt.bound = max(attempt.bound, news)
        elif topic == "unfinished":
            self._unfinished.append(attempt)
        elif topic == "trace":
            attempt.trace = news
        elif not attempt.solution or news.bits.total <= attempt.solution.bits.total:
            attempt.solution = news  # A job that is run again, after its worker died, starts from worse ones.

    def record(self, seconds: float) -> Progress:
        self.seconds = seconds
        total, bound = self.total, self.bound
        now = Progress(seconds, None if total == math.inf else total, bound if 0 < bound < math.inf else None)
        previous = self.history[-1] if self.history else Progress(0.0, None, None)
        if (now.best, now.bound) != (previous.best, previous.bound):
            self.history.append(now)
        return now


def run_searches(
    searches: Sequence[Search],
    workers: Workers,
    start: float,
    timeout: float,
    report: Callable[[Progress], None] | None,
) -> None:
    """Runs the searches side by side until they end or time is up. After Ctrl-C they hold all that was reported."""
    attempts: list[tuple[Search, _Attempt]] = []
    queued: list[tuple[Search, _Attempt, Job]] = []
    running: dict[Future[Any], Search] = {}
    active = list(searches)

    def elapsed() -> float:
        return time.monotonic() - start

    def listen() -> None:
        for key, topic, news in workers.receive():
            search, attempt = attempts[key]
            search.hear(attempt, topic, news)
        for search in active:
            progress = search.record(elapsed())
            if report and search is active[0]:
                report(progress)

    try:
        while active and elapsed() < timeout + GRACE:
            for search in [s for s in active if s not in running.values() and all(s is not q[0] for q in queued)]:
                # Searches that must wait for a worker share the time, so that the first cannot use it all.
                share = (timeout - elapsed()) / math.ceil(len(active) / workers.count)
                wave = search.next_wave(share, workers.count) if share > 0 else []
                queued += [(search, attempt, job) for attempt, job in wave]
                if not wave:
                    active.remove(search)
            while queued and len(running) < workers.count:
                search, attempt, job = queued.pop(0)
                attempts.append((search, attempt))
                if (left := min(job.seconds, timeout - elapsed())) > 0:
                    future = workers.submit(jobs.run, evolve(job, seconds=left), workers.send, len(attempts) - 1)
                    running[future] = search
            for future in wait(running, 0.1, FIRST_COMPLETED).done:
                search = running.pop(future)
                if (error := future.exception()) and not workers.lost(error):
                    raise error
                if error:
                    search.note("A worker died or was cut off, so a part of the search was lost.")
            listen()
    finally:
        listen()
