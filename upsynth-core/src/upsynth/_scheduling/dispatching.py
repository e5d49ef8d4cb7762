"""The event loop that runs the searches of one or more data sets on one set of workers.

It asks each search for jobs, submits those to idle workers, and passes the workers' messages back to the search.
"""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from itertools import count
from typing import Any

from attrs import evolve, frozen

from upsynth._scheduling import entry
from upsynth._scheduling.findings import Attempt, Progress
from upsynth._scheduling.jobs import LOST, Ending, Job
from upsynth._scheduling.waves import Search
from upsynth._scheduling.workers import Workers

GRACE = 1.5
"""Seconds past the deadline in which a solver may still hand in its answer, before it is killed."""
GRACE_PER_BYTE = 1e-6
"""More seconds, per byte of data, for a search that has no program yet. Scoring one takes longer on more data."""
POLL_SECONDS = 0.1
"""The longest wait for a message before progress is reported and the deadline is checked."""

_keys = count()
"""Keys for jobs. They are never used again, because a job that an earlier run left behind may still report."""


@frozen(eq=False)
class _Assignment:
    """A job, with the search and the attempt to which its messages belong."""

    search: Search
    attempt: Attempt
    job: Job


def run_searches(
    searches: Sequence[Search],
    workers: Workers,
    start: float,
    timeout: float,
    report: Callable[[Progress], None] | None,
) -> None:
    """Runs the searches until they end, or until `timeout` seconds after `start` on the clock of `time.monotonic`.

    Their results are in their `findings`, which also hold everything that was reported before a Ctrl-C. `report` is
    called with the progress of the first search that is still running.
    """
    _Dispatcher(searches, workers, start, timeout, report).run()


class _Dispatcher:
    """The state of `run_searches`. A job is queued, then submitted under a key, and running until its last message."""

    def __init__(
        self,
        searches: Sequence[Search],
        workers: Workers,
        start: float,
        timeout: float,
        report: Callable[[Progress], None] | None,
    ) -> None:
        self._workers, self._start, self._timeout, self._report = workers, start, timeout, report
        self._active = list(searches)
        self._queued: list[_Assignment] = []
        self._submitted: dict[int, _Assignment] = {}
        self._running: dict[int, Future[Any]] = {}

    def run(self) -> None:
        """Loops until every search has ended, or the time-out and its grace period have passed."""
        self._workers.all_heard = False
        try:
            self._receive(0)  # Reports progress once at the start, even if the jobs run in this process.
            while self._seconds_left() > -self._grace_seconds():
                for search in list(self._active):
                    self._plan(search)
                if not self._active:
                    break
                self._submit_queued()
                self._receive(POLL_SECONDS if self._running else 0)
                self._collect_failures()
            for search in self._active:
                search.findings.timed_out = True
            self._workers.all_heard = not self._running
        finally:
            self._receive(0)

    def _elapsed(self) -> float:
        return time.monotonic() - self._start

    def _seconds_left(self) -> float:
        return self._timeout - self._elapsed()

    def _grace_seconds(self) -> float:
        sizes = (len(search.job.values.packed) for search in self._active if search.findings.total == math.inf)
        return GRACE + GRACE_PER_BYTE * max(sizes, default=0)

    def _plan(self, search: Search) -> None:
        """Queues a search's next jobs, or retires the search if it has ended."""
        pending = [*self._queued, *(self._submitted[key] for key in self._running)]
        is_busy = any(other.search is search and other.attempt.kind != "background" for other in pending)
        idle_workers = self._workers.count - len(self._running)
        # Searches that must wait for a worker share the time, so that the first cannot use it all.
        seconds = self._seconds_left() / math.ceil(len(self._active) / self._workers.count)
        if not is_busy or search.is_proven_in_background:
            wave = [] if is_busy else search.next_wave(seconds)
            search.findings.timed_out |= bool(wave) and seconds <= 0
            if not wave or seconds <= 0:
                self._active.remove(search)
                return
        elif not self._queued and idle_workers > 0 and seconds > 0:
            wave = search.background_rounds(self._elapsed(), seconds, idle_workers)
        else:
            return
        self._queued += [_Assignment(search, attempt, job) for attempt, job in wave]

    def _submit_queued(self) -> None:
        workers = self._workers
        while self._queued and len(self._running) < workers.count:
            assignment = self._queued.pop(0)
            if (seconds := min(assignment.job.seconds, self._seconds_left())) <= 0:
                assignment.search.ended(assignment.attempt, Ending(timed_out=True))
                continue
            key = next(_keys)
            self._submitted[key] = assignment
            self._running[key] = workers.submit(entry.run, evolve(assignment.job, seconds=seconds), workers.send, key)

    def _receive(self, seconds: float) -> None:
        """Passes the workers' messages to their searches, waiting up to `seconds` for one, and records the progress."""
        for key, topic, content in self._workers.receive(seconds):
            if not (assignment := self._submitted.get(key)):
                continue
            if topic != "end":
                assignment.search.findings.receive(assignment.attempt, topic, content)
            elif self._running.pop(key, None):
                assignment.search.ended(assignment.attempt, content)
        for search in self._active:
            progress = search.findings.record(self._elapsed())
            if self._report and search is self._active[0]:
                self._report(progress)

    def _collect_failures(self) -> None:
        """Ends each job whose worker was lost, or retries it in isolation. Any other error is raised again here."""
        for key, future in list(self._running.items()):
            if future.done() and (error := future.exception()):
                if not self._workers.lost(error):
                    raise error
                del self._running[key]
                assignment = self._submitted[key]
                if assignment.attempt.kind != "solve" and not assignment.job.isolated and self._workers.can_isolate:
                    assignment.search.job = evolve(assignment.search.job, isolated=True)
                    self._queued.append(evolve(assignment, job=evolve(assignment.job, isolated=True)))
                else:
                    assignment.search.ended(assignment.attempt, Ending(failure=LOST))
