"""Runs a round of the general search so that a call into C which never returns costs only one program.

Such a call can be stopped only by ending its process. So the round runs in a fork, which counts the calls of the hooks
in shared memory. If the fork gets stuck, the round is replayed in a new one, where the call with that number raises.
"""

from __future__ import annotations

import mmap
import os
import pickle
import signal
import time
import warnings
from collections.abc import Callable
from itertools import cycle
from typing import Any, NoReturn

import cloudpickle
from attrs import evolve

from upsynth._engines import watchdog
from upsynth._objective.description_length import Objective
from upsynth._scheduling.jobs import Ending

STUCK_SECONDS = 0.02
"""The CPU time after which a fork counts as stuck. It is short, since the domain is known to have such calls."""
MOST_OVERRUNS = 10_000
"""So many calls that were stopped in other ways are remembered too, so that a replay need not wait for them again."""


def run_isolated(objective: Objective, seconds: float, run: Callable[[Objective, float], Ending]) -> Ending | None:
    """Calls `run` with a counting copy of the objective, and the time left. Returns None if a fork dies otherwise."""
    deadline, stuck_calls = time.monotonic() + seconds, set[int]()
    calls, overruns = (memoryview(mmap.mmap(-1, 8 * size)).cast("Q") for size in (1, MOST_OVERRUNS))
    counting = _counting(objective, calls, overruns, stuck_calls)
    while True:
        calls[0] = 0
        reader, writer = os.pipe()
        with warnings.catch_warnings(action="ignore"):  # The worker's other threads hold nothing that the fork needs.
            child = os.fork()
        if not child:
            _run_and_exit(lambda: run(counting, max(0.0, deadline - time.monotonic())), writer)
        os.close(writer)
        with os.fdopen(reader, "rb") as pipe:
            answer = pipe.read()
        if os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) != -signal.SIGVTALRM:
            ending = pickle.loads(answer) if answer else None  # Only the fork writes to this pipe.
            if isinstance(ending, BaseException):
                raise ending
            return ending
        stuck_calls.update(calls, overruns)


def _run_and_exit(run: Callable[[], Ending], writer: int) -> NoReturn:
    """Runs in the fork. Writes the result, or the error that was raised, to the pipe `writer`."""
    try:
        watchdog.stuck_seconds = STUCK_SECONDS
        answer: Ending | Exception
        try:
            answer = run()
        except Exception as error:
            answer = error
        with os.fdopen(writer, "wb") as pipe:
            pipe.write(cloudpickle.dumps(answer))
    finally:
        os._exit(0)


def _counting(objective: Objective, calls: memoryview, overruns: memoryview, stuck_calls: set[int]) -> Objective:
    """Returns the objective with hooks that number their calls in `calls[0]`, and raise on any of `stuck_calls`.

    The numbers of calls that the watchdog interrupts are written to `overruns`, a ring buffer.
    """
    slots = cycle(range(len(overruns)))

    def counted(hook: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any) -> Any:
            calls[0] += 1
            if calls[0] in stuck_calls:
                raise watchdog.OverrunError
            try:
                return hook(*args)
            except watchdog.OverrunError:
                overruns[next(slots)] = calls[0]
                raise

        return call

    machine = objective.machine
    machine.denotation = {rule: counted(meaning) for rule, meaning in machine.denotation.items()}
    return evolve(objective, noise=counted(objective.noise))
