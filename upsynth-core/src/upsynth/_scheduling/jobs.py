"""What a worker is sent, and what it sends back last."""

from __future__ import annotations

import math
import pickle
from typing import Any

import cloudpickle
from attrs import define, frozen

from upsynth._domain.domain import Domain
from upsynth._engines.runners_up.request import Request
from upsynth._engines.search.campaign import Outcome, Round
from upsynth._errors import InputError
from upsynth._language.programs import Node
from upsynth._objective.counts import CountedValues
from upsynth._objective.description_length import Settings

LOST = "A worker died or was cut off, so a part of the search was lost."


class Values(CountedValues):
    """The observed values, which every job of a search takes along. They are pickled only once."""

    packed = b""
    """Empty while they stay in this process."""

    def pack(self) -> None:
        try:
            self.packed = cloudpickle.dumps(self)
        except (pickle.PicklingError, TypeError) as error:
            raise InputError(f"the observations cannot be sent to a worker ({error}); use --jobs 0") from error

    def __reduce__(self) -> tuple[Any, ...]:
        if self.packed:
            return pickle.loads, (self.packed,)
        return CountedValues, (tuple(self),), {"counts": self.counts}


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
    budget: int | None = None
    """How many programs the general search may try."""
    start: tuple[Node, tuple[Any, ...] | None] | None = None
    """A program to go on from, with its inputs if the values are the same."""
    lane: int = 0
    lanes: int = 1
    cores: int = 1
    round: Round | None = None
    """If there is one, the job is that round of the general search."""
    request: Request | None = None
    """If there is one, the job enumerates the runners-up."""
    isolated: bool = False
    """Whether the round or enumeration is guarded against calls that never return, as one has ended a worker."""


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
    unreported: float = math.inf
    """After an enumeration, a bound on the probability of the sketch's other programs, relative to the best's."""
