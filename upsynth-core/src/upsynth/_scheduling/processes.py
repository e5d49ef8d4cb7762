"""Runs jobs in a pool of local processes, so that a solver that overruns or crashes cannot end the whole search.

The pool is loky's. Jobs send their messages on a queue of its own. Starting a pool takes about a second, so one that
finishes cleanly is kept for the next search.
"""

from __future__ import annotations

import multiprocessing
import os
import pickle
import queue
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from functools import cache
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cloudpickle
import loky
from loky.backend import get_context

from upsynth._data.memory import collect_less
from upsynth._engines import watchdog
from upsynth._scheduling.entry import prepare
from upsynth._scheduling.workers import Workers

if TYPE_CHECKING:
    from upsynth._domain.domain import Domain

IDLE_SECONDS = 60
"""A worker that has had no job for so long exits."""
RETURN_SECONDS = 0.1
"""How long a job that has sent its last message may take to return, before its worker counts as stuck."""
RECURSION_LIMIT = 5000
"""A worker's limit on Python frames. Each level of a program takes several, so deep ones need more than the default."""
STUCK_SECONDS = 3.0
"""A call into C that heeds no signal for so much CPU time ends its worker, and the search's round is retried."""
ENVIRONMENT = {"PYTHONHASHSEED": "0", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
"""A fixed hash seed makes a domain's sets iterate alike in every worker, and one thread each keeps to --jobs."""


class _Pool:
    """Processes, and the queue on which they report. A worker that dies may leave both broken."""

    def __init__(self, count: int, inbox: queue.SimpleQueue[bytes]) -> None:
        self.inbox, self.imports = inbox, _Imports()
        self._pids: set[int] = set()
        with _without_working_folder():
            self._channel = get_context().SimpleQueue()
            arguments = _lifeline()[0], self._channel
            self.executor = loky.ProcessPoolExecutor(
                count, timeout=IDLE_SECONDS, initializer=_become_worker, initargs=arguments, env=ENVIRONMENT
            )
        threading.Thread(target=self._pass_on, daemon=True).start()

    def _pass_on(self) -> None:
        """Moves the workers' messages to `inbox`. A worker's first message is its process id.

        This runs in a thread, because reading a message that was cut off by a worker's death would block for good.
        """
        with suppress(EOFError, OSError, TypeError):  # The queue has been closed.
            while True:
                message = self._channel.get()
                if isinstance(message, int):
                    self._pids.add(message)
                else:
                    self.inbox.put(message)

    def shut_down(self, *, kill: bool) -> None:
        # loky's threads would drop the last hold on these locks, and may be cut off at exit while they free them.
        _ended[:] = self, self.executor._call_queue
        self.executor.shutdown(wait=kill, kill_workers=kill)

    def kill(self) -> None:
        self.shut_down(kill=True)
        # loky finds what to kill with `pgrep`, which may be missing, or stopped by a second Ctrl-C.
        for child in multiprocessing.active_children():
            if child.pid in self._pids:
                with suppress(OSError):
                    os.kill(child.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
        self._channel.close()


class Processes(Workers):
    """Local processes. They are kept for a minute after a clean finish, for the next search."""

    can_isolate = sys.platform == "linux"

    def __init__(self, count: int, domain: Domain) -> None:
        self.count, self.send, self._domain = count, _send, domain
        pool = _idle.pop(count, None)
        if pool and not pool.imports.are_current():
            pool.kill()
            pool = None
        self._start(pool)

    def _start(self, pool: _Pool | None = None) -> None:
        self._pool, self.all_heard = pool or _Pool(self.count, queue.SimpleQueue()), True
        self._futures: list[Future[Any]] = []
        self._starting = [self.submit(prepare, self._domain) for _ in range(self.count)]

    def submit(self, function: Callable[..., Any], *args: Any) -> Future[Any]:
        with _without_working_folder():  # Workers start here.
            try:
                future: Future[Any] = self._pool.executor.submit(function, *args)
            except loky.BrokenProcessPool:
                self._pool.kill()
                self._pool = _Pool(self.count, self._pool.inbox)
                future = self._pool.executor.submit(function, *args)
        self._futures = [*(earlier for earlier in self._futures if not earlier.done() or earlier.exception()), future]
        return future

    def receive(self, seconds: float) -> list[Any]:
        messages = []
        with suppress(queue.Empty):
            messages.append(self._pool.inbox.get(timeout=seconds))
            while True:
                messages.append(self._pool.inbox.get_nowait())
        return list(map(pickle.loads, messages))  # Only this search's own workers write here.

    def lost(self, error: BaseException) -> bool:
        return isinstance(error, loky.process_executor.TerminatedWorkerError)

    def wait_until_ready(self) -> None:
        if not self.all_heard:  # A job that the last search left running would hold its worker.
            self._pool.kill()
            self._start()
        wait(self._starting)
        self.digests = [future.result() for future in self._starting if not future.exception()]

    def close(self) -> None:
        """Keeps the pool for the next search if every job has returned without an error, and otherwise kills it."""
        has_finished = self.all_heard and not wait(self._futures, RETURN_SECONDS).not_done
        if has_finished and not any(future.exception() for future in self._futures):
            self._pool.imports = _Imports()
            if _idle.setdefault(self.count, self._pool) is self._pool:
                return
        self._pool.kill()


@contextmanager
def for_one_search(count: int) -> Iterator[None]:
    """Starts the processes that a search in the block will get, and lets them go after it."""
    early = _idle[count] = _Pool(count, queue.SimpleQueue())
    try:
        with _without_working_folder():
            for _ in range(count):
                early.executor.submit(prepare, None)
        yield
    except BaseException:
        if pool := _idle.pop(count, None):
            pool.kill()
        raise
    if pool := _idle.pop(count, None):
        pool.shut_down(kill=False)


class _Imports:
    """A snapshot of `sys.path` and the imported modules.

    If either changes, as after a reload in a notebook, a worker that was kept would still run the old code.
    """

    def __init__(self) -> None:
        self._places = list(map(os.path.abspath, sys.path))
        self._specs = {name: getattr(module, "__spec__", None) for name, module in sys.modules.copy().items()}

    def are_current(self) -> bool:
        now = _Imports()
        return now._places == self._places and all(now._specs.get(name) is spec for name, spec in self._specs.items())


_idle: dict[int, _Pool] = {}
"""The pools that are kept for the next search, by their number of workers."""
_ended: list[Any] = []
"""Keeps the last pool that was shut down from being garbage-collected."""
_channel: Any = None
"""In a worker, the queue to its parent."""


@contextmanager
def _without_working_folder() -> Iterator[None]:
    """Keeps the working folder off the import path of processes that are started in the block.

    loky starts them with `python -m` and `python -c`, where a user's random.py would replace the standard module.
    """
    before = os.environ.get("PYTHONSAFEPATH")
    os.environ["PYTHONSAFEPATH"] = "1"
    try:
        yield
    finally:
        if before is None:
            os.environ.pop("PYTHONSAFEPATH", None)
        else:
            os.environ["PYTHONSAFEPATH"] = before


def _send(message: Any) -> None:
    _channel.put(cloudpickle.dumps(message))


@cache
def _lifeline() -> tuple[Connection, Connection]:
    """A pipe on which nothing is sent. The system closes it when this process ends, however that happens."""
    return multiprocessing.Pipe(duplex=False)


def _forget_workers() -> None:
    """Forgets the pools after a fork, since they belong to the parent process."""
    _idle.clear()
    _lifeline.cache_clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_workers)


def _become_worker(lifeline: Connection, channel: Any) -> None:
    """Sets up a new worker process: its queue, its signals, its import path, and its exit when the parent dies."""
    global _channel
    _channel, watchdog.stuck_seconds = channel, STUCK_SECONDS
    channel.put(os.getpid())
    # The parent decides what a signal to the whole group means.
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_IGN)
    # A script or a notebook may have the working folder on its path, for its own modules. They replace no other.
    sys.path.sort(key=lambda place: Path(place).resolve() == Path.cwd())
    sys.setrecursionlimit(RECURSION_LIMIT)
    collect_less()
    os.dup2(2, 1)  # What a hook prints must not mix with the result on standard output.

    def die_with_parent() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(1)

    threading.Thread(target=die_with_parent, daemon=True).start()
