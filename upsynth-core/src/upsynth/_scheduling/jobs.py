"""The two ends of a job: the `Job` that a worker is sent, and the `Ending` that it sends back last.

A job searches one sketch of a domain's grammar. Its results in between travel as separate messages.
"""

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
    """The observed values, which every job of a search takes along. They are pickled only once.

    A worker gets them as plain `CountedValues`.
    """

    packed = b""
    """Empty while they stay in this process."""

    def pack(self) -> None:
        """Pickles the values for the workers. Raises InputError if that cannot be done."""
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
    """A task on one sketch. By default it is a *solve*: the domain's own search, and then an exact engine.

    It is on all the values or on a `sample` of their positions, and only a total below `cutoff` is of use.
    """

    domain: Domain  # First, so that a plugin file has run before its classes are unpickled.
    settings: Settings
    context: Any
    """What the domain's `upsynth_context` returned."""
    values: Values
    engine: str
    seed: int
    sketch: str = ""
    sample: tuple[int, ...] | None = None
    cutoff: float = math.inf
    seconds: float = math.inf
    top: int = 1
    """How many of the best programs are wanted."""
    budget: int | None = None
    """How many programs the general search may try."""
    start: tuple[Node, tuple[Any, ...] | None] | None = None
    """A program to go on from, with its inputs if the values are the same."""
    lane: int = 0
    lanes: int = 1
    """A domain's own search, `upsynth_propose`, runs as `lanes` parallel copies. This job is copy number `lane`."""
    cores: int = 1
    """The number of workers, for a domain's own search that starts processes itself."""
    round: Round | None = None
    """If there is one, the job is that round of the general search."""
    request: Request | None = None
    """If there is one, the job enumerates the runners-up."""
    isolated: bool = False
    """Whether to guard against calls that never return. It is set after a worker has died on such a job."""


@define(eq=False)
class Ending:
    """A job's last message."""

    bound: float = 0.0
    """The lower bound that it proved on the sketch's totals."""
    route: str = ""
    """The name of the method that it used, such as "table"."""
    timed_out: bool = False
    failure: str = ""
    """A note for the user, if the solver gave up or the worker died."""
    compiled: bool = False
    """Whether a solver was at work, which more time may help."""
    has_only_proposals: bool = False
    """Whether no engine of the core can work on the sketch, so that the domain's own search is all there is."""
    outcome: Outcome | None = None
    """The result of a round of the general search, with its counts of work."""
    unreported: float = math.inf
    """After an enumeration, a bound on the probability of the sketch's other programs, relative to the best's."""
