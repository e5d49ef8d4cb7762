"""Jobs in other processes, so that a solver that overruns or dies cannot take the search with it."""

from __future__ import annotations

import os
import pickle
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import partial
from pathlib import Path
from typing import Any

import cloudpickle
import loky

from upsynth._domain.domain import Domain
from upsynth._scheduling.jobs import prepare
from upsynth._scheduling.workers import Workers

IDLE_SECONDS = 60


class Processes(Workers):
    """Local processes. They are kept for a minute after a clean finish, for the next search."""

    def __init__(self, count: int, domain: Domain) -> None:
        self.count = count
        self._folder = tempfile.TemporaryDirectory(prefix="upsynth-", ignore_cleanup_errors=True)
        self.send = partial(_leave_message, self._folder.name)
        executor, imports = _idle.pop(count, (None, None))
        if executor and not imports.are_current():
            executor.shutdown(wait=True, kill_workers=True)
            executor = None
        self._executor = executor or self._start()
        self._futures: list[Future[Any]] = []
        self._starting = [self.submit(prepare, domain) for _ in range(count)]

    def _start(self) -> Any:
        # A fixed hash seed makes a domain's sets iterate alike in every worker; one thread each keeps to --jobs.
        environment = {"PYTHONHASHSEED": "0", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        return loky.ProcessPoolExecutor(
            self.count, timeout=IDLE_SECONDS, initializer=_become_worker, initargs=(os.getpid(),), env=environment
        )

    def submit(self, function: Callable[..., Any], *args: Any) -> Future[Any]:
        try:
            future: Future[Any] = self._executor.submit(function, *args)
        except loky.BrokenProcessPool:
            self._executor = self._start()
            future = self._executor.submit(function, *args)
        self._futures.append(future)
        return future

    def receive(self) -> list[Any]:
        messages = []
        for path in sorted(Path(self._folder.name).glob("*.sent")):
            messages.append(pickle.loads(path.read_bytes()))  # Only this search's own workers write here.
            path.unlink()
        return messages

    def lost(self, error: BaseException) -> bool:
        return isinstance(error, loky.process_executor.TerminatedWorkerError)

    def wait_until_ready(self) -> None:
        wait(self._starting)

    def close(self) -> None:
        clean = all(future.done() and not future.exception() for future in self._futures)
        if not clean or _idle.setdefault(self.count, (self._executor, _Imports()))[0] is not self._executor:
            self._executor.shutdown(wait=True, kill_workers=True)
        self._folder.cleanup()


class _Imports:
    """What a worker would import. After a reload, as in a notebook, a kept one would still run the old code."""

    def __init__(self) -> None:
        self._places = list(map(os.path.abspath, sys.path))
        self._specs = {name: getattr(each, "__spec__", None) for name, each in sys.modules.copy().items()}

    def are_current(self) -> bool:
        now = _Imports()
        return now._places == self._places and all(now._specs.get(name) is spec for name, spec in self._specs.items())


_idle: dict[int, tuple[Any, Any]] = {}


def _leave_message(folder: str, message: Any) -> None:
    """A file that is renamed into place arrives whole or not at all, even if the worker is killed."""
    draft = Path(folder, f"{time.monotonic_ns():020}-{os.getpid()}")
    draft.write_bytes(cloudpickle.dumps(message))
    draft.rename(draft.with_suffix(".sent"))


def _become_worker(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.setrecursionlimit(5000)
    os.dup2(2, 1)  # What a hook prints must not mix with the result on standard output.

    def die_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.getppid() == parent:
        threading.Thread(target=die_with_parent, daemon=True).start()
