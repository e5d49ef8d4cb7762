"""What an engine is asked, and where it reports."""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from upsynth._domain.blame import described
from upsynth._errors import TermError, UpsynthError
from upsynth._language.equality import places_of
from upsynth._language.programs import Node
from upsynth._objective.bits import TOLERANCE, Solution
from upsynth._objective.description_length import Objective

Post = Callable[[str, Any], None]
"""Takes a topic (solution, alternative, bound, retraction, trace or note) and its news."""


class Tracker:
    """One solve. Engines offer descriptions and prove bounds; only the four hooks' own score is believed.

    With `merge`, an engine sees indistinguishable observations once, in `values`, with their number in `weights`.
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
        self.route = ""
        """The one that is at work."""
        self.hurried = False
        """Whether the clock has cut a part of the work short."""
        self.on_offer: Callable[[Solution], None] = lambda solution: None
        self.places = places_of(observed) if merge else list(range(len(observed)))
        """Where each of `observed` is in `values`."""
        self.values: list[Any] = list(dict(zip(self.places, observed, strict=True)).values())
        self.weights: list[int] = list(Counter(self.places).values())

    def check_time(self) -> None:
        if not self.seconds:
            raise TimeoutError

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
        return self.offer_all(program, [inputs[place] for place in self.places])

    def offer_all(self, program: Node, inputs: Sequence[Any]) -> float:
        """The same, with an input for each of `observed`."""
        try:
            bits = self.objective.score(program, inputs, self.observed)
        except UpsynthError:
            raise
        except Exception as error:
            if self.route in ("proposal", "start"):
                raise
            raise TermError(f"a program that is possible as terms raises {described(error)}") from error
        self.keep(Solution(program, tuple(inputs), bits))
        return bits.total

    def keep(self, solution: Solution) -> None:
        """Takes a description that the hooks have scored."""
        self.on_offer(solution)
        if solution.bits.total < self.target - TOLERANCE / 1000:
            self.best, self.target = solution, solution.bits.total
            self.post("solution", (solution, self.route))
            self._check()

    def retract(self) -> None:
        """The terms have turned out not to mean what the hooks do."""
        self.bound = 0.0
        self.post("retraction", None)

    def prove(self, bound: float) -> None:
        """Records that no total is below `bound`."""
        if bound > self.bound:
            self.bound = bound
            self._check()
            if time.monotonic() > self._posted + 0.2:
                self._posted = time.monotonic()
                self.post("bound", (bound, self.route))

    def _check(self) -> None:
        if self.best is not None and self.target < self.bound - TOLERANCE:
            raise TermError(
                f"the hooks score a description at {self.target:.3f} bits, but told the solver that none is below "
                f"{self.bound:.3f}; a hook must mean the same for terms and for plain values"
            )
