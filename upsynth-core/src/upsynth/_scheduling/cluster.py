"""Jobs on the workers of a Dask scheduler."""

from __future__ import annotations

import pickle
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from functools import partial
from typing import Any

import cloudpickle

from upsynth._domain.domain import Domain
from upsynth._errors import InputError
from upsynth._scheduling.entry import prepare
from upsynth._scheduling.workers import Workers

try:
    import distributed
except ModuleNotFoundError as error:
    raise InputError("--scheduler needs Dask; in a clone, run: pip install './upsynth-core[cluster]'") from error

CONNECT_SECONDS = 5
"""Seconds to wait for the scheduler, and then for its first worker."""


class Cluster(Workers):
    """The workers of a Dask scheduler. Dask runs a job again if its worker dies.

    Jobs are sent as pickled bytes, so that the scheduler needs none of the domain's packages.
    """

    def __init__(self, address: str, domain: Domain) -> None:
        self._address, self._domain = address, domain
        self._tasks: list[Any] = []
        try:
            self._client: Any = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {address}; start one, or correct the address") from error
        self._queue = distributed.Queue(client=self._client)
        self.send = partial(_send, self._queue.name)

    def wait_until_ready(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError as error:
            raise InputError(f"the scheduler has no workers; start one: dask worker {self._address}") from error
        # One job a worker: its threads would only take turns at the interpreter.
        self.count = len(self._client.nthreads())
        answers = self._client.run(_call, cloudpickle.dumps(partial(prepare, self._domain)), on_error="return")
        for worker, answer in answers.items():
            if isinstance(answer, ImportError):
                raise InputError(f"the worker {worker} lacks a package ({answer}); install there what you have here")
        self.digests = [answer for answer in answers.values() if isinstance(answer, dict)]

    def submit(self, function: Callable[..., Any], *args: Any) -> Future[Any]:
        future: Future[Any] = Future()

        def finish(task: Any) -> None:
            try:
                future.set_result(task.result())
            except Exception as error:
                future.set_exception(error)

        if self._client.status != "running":
            future.set_exception(CancelledError())
            return future
        self._tasks.append(self._client.submit(_call, cloudpickle.dumps(partial(function, *args)), pure=False))
        self._tasks[-1].add_done_callback(finish)
        return future

    def receive(self, seconds: float) -> list[Any]:
        if self._client.status == "running":
            with suppress(OSError):  # The scheduler has gone. What it passed on before still stands.
                if messages := self._queue.get(batch=True):
                    return list(map(pickle.loads, messages))
        time.sleep(seconds / 4)
        return []

    def lost(self, error: BaseException) -> bool:
        return isinstance(error, distributed.KilledWorker | CancelledError) or self._client.status != "running"

    def close(self) -> None:
        if self._client.status == "running":
            self._queue.close()
        self._client.close()


def _call(work: bytes) -> Any:
    return pickle.loads(work)()


def _send(queue: str, message: Any) -> None:
    distributed.Queue(queue, client=distributed.get_client()).put(cloudpickle.dumps(message))
