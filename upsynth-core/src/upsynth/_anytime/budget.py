"""The time that an anytime search may use.

An anytime search yields better and better answers until its budget expires. Its caller scores each answer, which takes
time too, so the deadline is brought forward to leave room for scoring the last one.
"""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

Step = TypeVar("Step")

SCORINGS_RESERVED = 4
"""Time is kept for this many scorings of an answer. The last answer must also be written out and sent, it may be slower
to score than the first, and the step before it may overrun."""
MAX_RESERVED_SHARE = 0.9
"""The greatest share of a budget that is kept for scoring, so that the search always gets some time."""


class TimeBudget:
    """A deadline, `seconds` from now, that can be divided among the phases of a search.

    `cut_short` becomes true when a search finds this budget, or a share of it, to have expired. The search's answer
    then depends on the clock.
    """

    def __init__(self, seconds: float = math.inf) -> None:
        self._start = time.monotonic()
        self._seconds = max(0.0, seconds)
        self._parent: TimeBudget | None = None
        self._reserved = 0.0
        self.cut_short = False

    @property
    def deadline(self) -> float:
        """The time at which the budget expires, on the clock of `time.monotonic`."""
        own = self._start + self._seconds - self._reserved
        return own if self._parent is None else min(own, self._parent.deadline)

    @property
    def remaining(self) -> float:
        """The seconds until the deadline, or 0 once it has passed."""
        return max(0.0, self.deadline - time.monotonic())

    @property
    def elapsed(self) -> float:
        """The seconds since the budget was made."""
        return time.monotonic() - self._start

    def share(self, fraction: float, reserve: float = 0.0) -> TimeBudget:
        """Returns a budget for one phase: `fraction` of the remaining time, after `reserve` seconds are set aside."""
        phase = TimeBudget(fraction * (self.remaining - reserve) if fraction else 0.0)
        phase._parent = self
        return phase

    def reserve_for_scoring(self, seconds: float) -> None:
        """Brings the deadline forward, given that one answer takes `seconds` to score. The slowest scoring counts."""
        wanted = min(SCORINGS_RESERVED * seconds, MAX_RESERVED_SHARE * self._seconds)
        self._reserved = max(self._reserved, wanted)

    def expired(self) -> bool:
        """Returns whether the deadline has passed. If so, the caller is taken to stop early: see `cut_short`."""
        if time.monotonic() < self.deadline:
            return False
        budget: TimeBudget | None = self
        while budget is not None:
            budget.cut_short = True
            budget = budget._parent
        return True

    def raise_if_expired(self) -> None:
        """Raises TimeoutError if the deadline has passed."""
        if self.expired():
            raise TimeoutError

    def iterate(self, steps: Iterable[Step]) -> Iterator[Step]:
        """Yields the steps until they end or the deadline passes."""
        for step in steps:
            if self.expired():
                return
            yield step
