"""Interrupts a domain's code when it does not return, as a synthesised program with an endless loop will not.

A watchdog polls what is running, and raises `OverrunError` in it if that has stayed the same for too long. It polls in
two ways, since neither is always enough. A timer's signal reaches long arithmetic, which lets no other thread run. A
second thread covers code that waits, and systems and threads that have no such signal. `hard_limits` is the last
resort, for calls into C that heed neither.
"""

from __future__ import annotations

import ctypes
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from types import FrameType
from typing import TYPE_CHECKING

from upsynth._domain.blame import running_hook

if TYPE_CHECKING:
    from upsynth._domain.domain import Domain

HOOK_SECONDS, LONG_HOOK_SECONDS = 3.0, 60.0
"""Outside the general search, a call of a hook is taken never to return after so much CPU time."""
THREAD_PERIOD, TIMER_PERIOD = 0.1, 0.005
"""Seconds between checks. Waking a thread slows the search, and a timer's signal hardly does."""
WAITING_ALLOWANCE = 10
"""A hook that waits uses no CPU, so it is stopped after this many times its limit by the clock."""
EXTRA_BYTES = 3 * 2**30
"""The memory that a search may take under `hard_limits`, beyond what its process has."""

stuck_seconds: float | None = None
"""In a process that may be ended without harm, the CPU time that a call into C which heeds no signal may take."""


class OverrunError(BaseException):
    """Raised inside the hook. It is no `Exception`, so that the hook does not catch it."""

    def __str__(self) -> str:
        return "it did not return"


@contextmanager
def watchdog(
    activity: Callable[[], object], seconds: Callable[[], float], on_overrun: Callable[[], None] = lambda: None
) -> Iterator[None]:
    """Raises `OverrunError` in this thread once `activity()` has stayed the same for `seconds()` of CPU time.

    `activity` returns anything that identifies the current call, or None while nothing is to be timed.
    """
    thread, done, checking = threading.get_ident(), threading.Event(), threading.Lock()
    last_activity, cpu_at_change, clock_at_change = None, 0.0, 0.0

    def has_overrun() -> bool:
        nonlocal last_activity, cpu_at_change, clock_at_change
        if not checking.acquire(blocking=False):  # The other way of polling is checking right now.
            return False
        try:
            waited = (time.monotonic() - clock_at_change) / WAITING_ALLOWANCE
            spent = max(time.process_time() - cpu_at_change, waited)
            current = activity()
            is_unchanged = current is not None and current == last_activity
            if is_unchanged and spent < seconds():
                return False
            last_activity, cpu_at_change, clock_at_change = current, time.process_time(), time.monotonic()
            if is_unchanged:
                on_overrun()
            return is_unchanged
        finally:
            checking.release()

    def check_from_thread() -> None:
        while not done.wait(THREAD_PERIOD):
            if has_overrun():
                ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(OverrunError))

    def check_on_signal(number: int, frame: FrameType | None) -> None:
        if has_overrun():
            raise OverrunError

    watcher = threading.Thread(target=check_from_thread, daemon=True)
    watcher.start()
    try:
        with _cpu_timer(check_on_signal):
            yield
    finally:
        done.set()
        watcher.join()


@contextmanager
def hard_limits() -> Iterator[Callable[[], object]]:
    """Has the operating system limit memory and CPU time, in a local worker on Linux. Elsewhere it does nothing.

    A huge allocation, as in `"a" * 10**11`, raises MemoryError at once. A loop inside C, as in `sum(range(10**11))`,
    ends the process, unless the function that this yields has been called in the last `stuck_seconds`.
    """
    if stuck_seconds is None or sys.platform != "linux":
        yield lambda: None
        return
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    data_pages = int(Path("/proc/self/statm").read_text().split()[5])  # The sixth field is the data and the stack.
    most = data_pages * resource.getpagesize() + EXTRA_BYTES
    resource.setrlimit(resource.RLIMIT_DATA, (most if soft == resource.RLIM_INFINITY else min(soft, most), hard))
    try:
        yield partial(signal.setitimer, signal.ITIMER_VIRTUAL, stuck_seconds)  # By default, its signal is fatal.
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))


def hook_watchdog(seconds: float) -> AbstractContextManager[None]:
    """Raises `OverrunError` when one call of a meaning, a noise model or a prior has taken so much CPU time.

    Later calls then get a tenth as long, since more of them are likely not to return.
    """
    thread, limit = threading.get_ident(), seconds

    def shorten_limit() -> None:
        nonlocal limit
        limit = seconds / 10

    return watchdog(lambda: running_hook(sys._current_frames()[thread]), lambda: limit, shorten_limit)


def hook_seconds(domain: Domain) -> float:
    """Returns the limit for `hook_watchdog`. A domain with its own search may have programs that run for long."""
    return LONG_HOOK_SECONDS if domain.has("upsynth_propose") else HOOK_SECONDS


@contextmanager
def _cpu_timer(handler: Callable[[int, FrameType | None], None]) -> Iterator[None]:
    """Calls the handler at intervals of CPU time, on a main thread of a system that has such timers.

    Long arithmetic and regular expressions let no other thread run, but they do let Python handle signals.
    """
    if not hasattr(signal, "setitimer") or threading.current_thread() is not threading.main_thread():
        yield
        return
    outer_handler = signal.signal(signal.SIGPROF, handler)
    outer_timer = signal.setitimer(signal.ITIMER_PROF, TIMER_PERIOD, TIMER_PERIOD)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, *outer_timer)
        # By default, a last signal that is still on its way would end the process.
        signal.signal(signal.SIGPROF, outer_handler or signal.SIG_IGN)
