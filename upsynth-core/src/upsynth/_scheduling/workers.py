"""The interface to whatever runs jobs: the calling process itself, local processes or a cluster."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from upsynth._domain.fingerprint import VariablePath


class Workers:
    """Like a `concurrent.futures.Executor`, but a job can also send messages while it runs.

    This base class runs each job as soon as it is submitted, in the calling process.
    """

    count = 1
    can_isolate = False
    """Whether a round of the search that has lost its worker can be tried again in a fork."""
    all_heard = True
    """Whether every job's last message has been received."""
    digests: Sequence[Mapping[VariablePath, str]] = ()
    """Once they are ready, the digests of the domain's variables as other processes see them."""

    def __init__(self) -> None:
        self._messages: list[Any] = []
        self.send: Callable[[Any], None] = self._messages.append
        """A job may be given this, and call it from wherever it runs."""

    def submit(self, function: Callable[..., Any], *args: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(function(*args))
        return future

    def receive(self, seconds: float) -> list[Any]:
        """Returns the messages since the last call, each job's in order. It waits up to `seconds` for the first."""
        messages, self._messages[:] = self._messages[:], []
        return messages

    def lost(self, error: BaseException) -> bool:
        """Whether a job's error means that its worker died. If so, other jobs can be submitted after this."""
        return False

    def wait_until_ready(self) -> None:
        """Waits for the workers to start, or to be free of an earlier search."""

    def close(self) -> None:
        """Stops whatever is still running."""
