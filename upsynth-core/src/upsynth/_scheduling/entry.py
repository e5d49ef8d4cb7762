"""The functions that a worker is asked to run. They import the solvers there, and not in the user's process."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from upsynth._domain.blame import locating
from upsynth._domain.fingerprint import Fingerprint, VariablePath

if TYPE_CHECKING:
    from upsynth._domain.domain import Domain
    from upsynth._scheduling.jobs import Job


def prepare(domain: Domain | None) -> dict[VariablePath, str]:
    """Imports the engines. Returns the digests of the domain's variables, as receiving it has imported them here."""
    from upsynth._scheduling import solving  # noqa: F401

    return Fingerprint(domain).digests if domain else {}


def run(job: Job, send: Callable[[Any], None], key: Any) -> None:
    """Runs a job. Each of its messages is sent as (key, topic, news), and the last has the topic "end"."""
    from upsynth._scheduling import solving

    with locating():
        send((key, "end", solving.run(job, lambda topic, news: send((key, topic, news)))))
