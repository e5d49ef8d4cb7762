"""Runs several data sets' searches side by side on one set of workers."""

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
from upsynth._scheduling.jobs import Ending, Job
from upsynth._scheduling.waves import Search
from upsynth._scheduling.workers import Workers

GRACE = 1.5
"""Seconds past the deadline in which a solver may still hand in its answer, before it is killed."""
SECONDS_A_BYTE = 1e-6
"""More grace for a search that has no program yet. To hand over and score a first one takes longer on more data."""
LOST = (
    "A worker died or was cut off, so a part of the search was lost. One cause is a hook's call into C that does not "
    "return, such as the sum of a huge range."
)

_keys = count()
"""No two jobs have one key, since a job that an earlier run left behind may still report."""


@frozen(eq=False)
class _Task:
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
    """Runs them until they end or time is up. After Ctrl-C they hold all that was reported."""
    started: dict[int, _Task] = {}
    queued: list[_Task] = []
    running: dict[int, Future[Any]] = {}
    active = list(searches)

    def left() -> float:
        return timeout - (time.monotonic() - start)

    def grace() -> float:
        sizes = (len(search.job.values.packed) for search in active if search.findings.total == math.inf)
        return GRACE + SECONDS_A_BYTE * max(sizes, default=0)

    def listen(seconds: float) -> None:
        for key, topic, news in workers.receive(seconds):
            if not (task := started.get(key)):
                continue
            if topic != "end":
                task.search.findings.hear(task.attempt, topic, news)
            elif running.pop(key, None):
                task.search.ended(task.attempt, news)
        for search in active:
            progress = search.findings.record(time.monotonic() - start)
            if report and search is active[0]:
                report(progress)

    def plan(search: Search) -> None:
        busy = {task.attempt.kind for task in [*queued, *(started[key] for key in running)] if task.search is search}
        # Searches that must wait for a worker share the time, so that the first cannot use it all.
        share = left() / math.ceil(len(active) / workers.count)
        if busy <= {"beside"} or search.exhausted:
            wave = [] if busy - {"beside"} else search.next_wave(share)
            search.findings.hurried |= bool(wave) and share <= 0
            if not wave or share <= 0:
                return active.remove(search)
        elif not queued and (idle := workers.count - len(running)) > 0 and share > 0:
            wave = search.beside(timeout - left(), share, idle)
        else:
            wave = []
        return queued.extend(_Task(search, *each) for each in wave)

    workers.all_heard = False
    try:
        listen(0)  # Progress is heard of at the start, even if the jobs run in this process.
        while left() > -grace():
            for search in list(active):
                plan(search)
            if not active:
                break
            while queued and len(running) < workers.count:
                task = queued.pop(0)
                if (seconds := min(task.job.seconds, left())) <= 0:
                    task.search.ended(task.attempt, Ending(hurried=True))
                    continue
                started[key := next(_keys)] = task
                running[key] = workers.submit(entry.run, evolve(task.job, seconds=seconds), workers.send, key)
            listen(0.1 if running else 0)
            for key, future in list(running.items()):
                if future.done() and (error := future.exception()):
                    if not workers.lost(error):
                        raise error
                    del running[key]
                    started[key].search.ended(started[key].attempt, Ending(failure=LOST))
        for search in active:
            search.findings.hurried = True
        workers.all_heard = not running
    finally:
        listen(0)
