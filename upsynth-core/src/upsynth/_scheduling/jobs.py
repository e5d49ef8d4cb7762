"""What a worker is sent. The solvers load there, not in the user's process."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

from attrs import frozen

from upsynth._domain.blame import locating
from upsynth._domain.domain import Domain
from upsynth._objective.description_length import Settings

_RUNNER = "upsynth._scheduling.solving"


@frozen(eq=False)
class Job:
    """Solve one sketch, on all the values or on a `sample` of their positions, for a total below `cutoff`."""

    domain: Domain  # First, so that a plugin file has run before its classes are unpickled.
    settings: Settings
    context: Any
    values: Sequence[Any]
    engine: str
    seed: int
    sketch: str = ""
    sample: tuple[int, ...] | None = None
    cutoff: float = math.inf
    seconds: float = math.inf


def prepare(domain: Domain) -> None:
    """Imports the engines. Receiving `domain` has imported its package."""
    import_module(_RUNNER)


def run(job: Job, send: Callable[[Any], None], key: Any) -> None:
    with locating():
        import_module(_RUNNER).run(job, lambda topic, news: send((key, topic, news)))
