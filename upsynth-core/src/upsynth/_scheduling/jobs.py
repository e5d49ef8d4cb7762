"""What a worker is sent, and what it sends back last."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from attrs import define, frozen

from upsynth._domain.domain import Domain
from upsynth._engines.search.campaign import Outcome, Round
from upsynth._language.programs import Node
from upsynth._objective.description_length import Settings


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
    top: int = 1
    start: tuple[Node, tuple[Any, ...] | None] | None = None
    """A program to go on from, with its inputs if the values are the same."""
    lane: int = 0
    lanes: int = 1
    cores: int = 1
    round: Round | None = None
    """If there is one, the job is that round of the general search."""


@define(eq=False)
class Ending:
    """A job's last message."""

    bound: float = 0.0
    route: str = ""
    hurried: bool = False
    """Whether the clock cut it short."""
    failure: str = ""
    compiled: bool = False
    """Whether a solver was at work, which more time may help."""
    outcome: Outcome | None = None
