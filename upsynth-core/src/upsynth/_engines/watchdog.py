"""Stops a hook that does not return."""

from __future__ import annotations

import ctypes
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager


class OverrunError(BaseException):
    """Raised inside the hook. It is no `Exception`, so that the hook does not catch it."""

    def __str__(self) -> str:
        return "it did not return"


@contextmanager
def watchdog(activity: Callable[[], Hashable | None], seconds: Callable[[], float]) -> Iterator[None]:
    """Raises `OverrunError` in this thread when `activity` has stayed the same, and not None, for so much CPU time.

    A hook that waits uses none, so it gets ten times as long by the clock. Python cannot stop a call into C.
    """
    thread, done = threading.get_ident(), threading.Event()

    def watch() -> None:
        last, cpu, clock = None, 0.0, 0.0
        while not done.wait(0.1):
            spent = max(time.process_time() - cpu, (time.monotonic() - clock) / 10)
            if (now := activity()) is not None and now == last:
                if spent < seconds():
                    continue
                ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(OverrunError))
            last, cpu, clock = now, time.process_time(), time.monotonic()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
