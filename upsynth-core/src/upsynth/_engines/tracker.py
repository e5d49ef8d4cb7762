"""What an engine is asked, and where it reports."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from typing import Any

from upsynth._errors import DomainError
from upsynth._language.programs import Node
from upsynth._objective.bits import TOLERANCE, Solution
from upsynth._objective.description_length import Objective

Post = Callable[[str, Any], None]
"""Takes a topic (solution, bound, trace, note or unfinished) and its news."""


class Tracker:
    """One solve. Engines offer descriptions and prove bounds; only the four hooks' own score is believed.

    With `merge`, an engine sees equal observations once, in `values`, with their number in `weights`.
    """

    def __init__(
        self,
        objective: Objective,
        observed: Sequence[Any],
        seconds: float,
        cutoff: float = math.inf,
        post: Post = lambda topic, news: None,
        merge: bool = True,
    ) -> None:
        self.objective, self.observed, self.post = objective, observed, post
        self.best: Solution | None = None
        self.target = cutoff
        """Only a total below this is of use."""
        self.bound = 0.0
        self._deadline = time.monotonic() + seconds
        self._posted = 0.0
        self.values: list[Any] = []
        self.weights: list[int] = []
        self._places = []
        seen: dict[Any, int] = {}
        for i, value in enumerate(observed):
            place = seen.setdefault(_identity(value) if merge else i, len(seen))
            if place == len(self.values):
                self.values.append(value)
                self.weights.append(0)
            self.weights[place] += 1
            self._places.append(place)

    @property
    def seconds(self) -> float:
        """The time left."""
        return max(0.0, self._deadline - time.monotonic())

    @property
    def goal(self) -> float:
        """To show that no total is at or below this completes the proof."""
        return self.target - TOLERANCE / 2

    @property
    def proven(self) -> bool:
        return self.bound >= self.target - TOLERANCE

    def offer(self, program: Node, inputs: Sequence[Any]) -> float:
        """Scores a program with an input for each of `values`, keeps it if it is the best, and returns its total."""
        return self.offer_all(program, [inputs[place] for place in self._places])

    def offer_all(self, program: Node, inputs: Sequence[Any]) -> float:
        """The same, with an input for each of `observed`."""
        bits = self.objective.score(program, inputs, self.observed)
        if bits.total < self.target - TOLERANCE / 1000:
            self.best, self.target = Solution(program, tuple(inputs), bits), bits.total
            self._check()
            self.post("solution", self.best)
        return bits.total

    def prove(self, bound: float) -> None:
        """Records that no total is below `bound`."""
        if bound > self.bound:
            self.bound = bound
            self._check()
            if time.monotonic() > self._posted + 0.2:
                self._posted = time.monotonic()
                self.post("bound", bound)

    def _check(self) -> None:
        if self.best is not None and self.target < self.bound - TOLERANCE:
            raise DomainError(
                f"the hooks score a description at {self.target:.3f} bits, but told the solver that none is below "
                f"{self.bound:.3f}; a hook must mean the same for terms and for plain values (try `upsynth check`)"
            )


def _identity(value: Any) -> Any:
    try:
        hash(value)
    except TypeError:
        return id(value)
    return type(value), value
