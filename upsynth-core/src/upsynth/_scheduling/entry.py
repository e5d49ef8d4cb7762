"""The functions that a worker is asked to run. They import the solvers there, and not in the user's process."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from upsynth._domain.blame import locating

if TYPE_CHECKING:
    from upsynth._domain.domain import Domain
    from upsynth._domain.fingerprint import VariablePath
    from upsynth._scheduling.jobs import Job


def prepare(domain: Domain | None) -> dict[VariablePath, str]:
    """Imports the engines, and returns the digests of the domain's variables as this worker sees them.

    The calling process compares them with its own, since a variable that the user changed there is not changed here.
    """
    from upsynth._domain.fingerprint import Fingerprint
    from upsynth._scheduling import solving  # noqa: F401

    return Fingerprint(domain).digests if domain else {}


def run(job: Job, send: Callable[[Any], None], key: Any) -> None:
    """Runs a job. Each of its messages is sent as (key, topic, content), and the last has the topic "end"."""
    from upsynth._scheduling import solving

    with locating():
        send((key, "end", solving.run(job, lambda topic, content: send((key, topic, content)))))
