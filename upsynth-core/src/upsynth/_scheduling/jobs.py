"""What a worker is sent, and what it sends back last."""

from __future__ import annotations

import math
import pickle
from functools import cached_property
from typing import Any

import cloudpickle
from attrs import define, frozen

from upsynth._domain.domain import Domain
from upsynth._engines.search.campaign import Outcome, Round
from upsynth._language.programs import Node
from upsynth._objective.description_length import Settings


class Values(tuple[Any, ...]):
    """The observed values, which every job of a search takes along. They are pickled once, and arrive as a tuple."""

    @cached_property
    def packed(self) -> bytes:
        return bytes(cloudpickle.dumps(tuple(self)))

    def __reduce__(self) -> tuple[Any, ...]:
        return pickle.loads, (self.packed,)

    @property
    def sent_bytes(self) -> int:
        """0 if they have stayed in this process."""
        return len(vars(self).get("packed", b""))


@frozen(eq=False)
class Job:
    """Solve one sketch, on all the values or on a `sample` of their positions, for a total below `cutoff`."""

    domain: Domain  # First, so that a plugin file has run before its classes are unpickled.
    settings: Settings
    context: Any
    values: Values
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
    alone: bool = False
    """Whether the domain's proposals are the whole search."""
    outcome: Outcome | None = None
