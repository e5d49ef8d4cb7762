"""The clock of a search that has an answer at any time."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


class Deadline:
    def __init__(self, seconds: float = math.inf, whole: Deadline | None = None) -> None:
        self._start, self._whole, self.struck = time.monotonic(), whole, False
        self._end = self._start + seconds

    @property
    def spent(self) -> float:
        return time.monotonic() - self._start

    def share(self, share: float, reserve: float = 0.0) -> Deadline:
        """An earlier one, for a share of the time that is left besides `reserve`."""
        return Deadline(share * (self._end - time.monotonic() - reserve), self)

    def before_last_answer(self) -> Deadline:
        """Asked once a first answer is in. The last may take twice as long, after a step that runs over."""
        return self.share(0.9, 2 * self.spent)

    def in_time(self, steps: Iterable[T]) -> Iterator[T]:
        """The steps, until the time is up."""
        for step in steps:
            if time.monotonic() >= self._end:
                return self._strike()
            yield step
        return None

    def _strike(self) -> None:
        self.struck = True
        if self._whole:
            self._whole._strike()

    def own_up(self) -> None:
        """Tells the core if any step was passed over."""
        if self.struck:
            raise TimeoutError
