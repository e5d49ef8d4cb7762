"""The state of one solve: the data, the incumbent solution, the lower bound and the deadline.

A solve minimises the total bits of a *description*, which is a program with a hidden input for each observation. It is
complete when the lower bound meets the best total, to within `TOLERANCE`.
"""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from upsynth._domain.blame import described
from upsynth._errors import TermError, UpsynthError
from upsynth._language.equality import places_of
from upsynth._language.programs import Node
from upsynth._objective.bits import TOLERANCE, Solution
from upsynth._objective.counts import counts_of
from upsynth._objective.description_length import Objective

Post = Callable[[str, Any], None]
"""Sends a message to the main process. The topic is solution, alternatives, bound, retraction, trace or note."""

BOUND_POST_SECONDS = 0.2
"""The least interval between messages about the lower bound, which some solvers raise very often."""
LEAST_IMPROVEMENT = TOLERANCE / 1000
"""A smaller fall in the total is rounding, and does not replace the best description."""


class Tracker:
    """The interface between an engine and the rest of the core, for one sketch.

    An engine offers descriptions and proves lower bounds. Every offer is scored again through the four hooks, and only
    that score counts. `cutoff` is a total that is already known, such as another sketch's best. News is sent through
    `post`.

    With `merge`, observations that are indistinguishable appear once in `values`, and `weights` has how often each
    occurs. `observed` always has all of them.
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
        """The best total that is known, here or elsewhere. Only a lower one is of use."""
        self.bound = 0.0
        self._deadline = time.monotonic() + seconds
        self._last_bound_post = 0.0
        self.route = ""
        """The name of the method that is now running, such as "table"."""
        self.hurried = False
        """Whether the clock has cut a part of the work short."""
        self.on_offer: Callable[[Solution], None] = lambda solution: None
        self._merge = merge

    @cached_property
    def places(self) -> list[int]:
        """For each of `observed`, its index in `values`. A search that only scores proposals never needs them."""
        return places_of(self.observed) if self._merge else list(range(len(self.observed)))

    @cached_property
    def values(self) -> list[Any]:
        return list(dict(zip(self.places, self.observed, strict=True)).values())

    @cached_property
    def weights(self) -> list[int]:
        weights = Counter[int]()
        for place, count in zip(self.places, counts_of(self.observed), strict=True):
            weights[place] += count
        return list(weights.values())

    def check_time(self) -> None:
        """Raises TimeoutError if the deadline has passed."""
        if not self.seconds:
            raise TimeoutError

    @property
    def seconds(self) -> float:
        """The seconds that remain until the deadline."""
        return max(0.0, self._deadline - time.monotonic())

    @property
    def goal(self) -> float:
        """The total to beat. Proving that no total is at or below it completes the proof."""
        return self.target - TOLERANCE / 2

    @property
    def proven(self) -> bool:
        """Whether the lower bound has met the best known total."""
        return self.bound >= self.target - TOLERANCE

    def offer(self, program: Node, inputs: Sequence[Any]) -> float:
        """Scores a program with an input for each of `values`, keeps it if it is the best, and returns its total."""
        return self.offer_all(program, [inputs[place] for place in self.places])

    def offer_all(self, program: Node, inputs: Sequence[Any]) -> float:
        """Scores a program with an input for each of `observed`, keeps it if it is the best, and returns its total."""
        try:
            bits = self.objective.score(program, inputs, self.observed)
        except UpsynthError:
            raise
        except Exception as error:
            if self.route in ("proposal", "start"):  # No solver chose this program, so the error is the domain's.
                raise
            raise TermError(f"a program that is possible as terms raises {described(error)}") from error
        self.keep(Solution(program, tuple(inputs), bits))
        return bits.total

    def keep(self, solution: Solution) -> None:
        """Records a description that the hooks have already scored, if it is the best so far."""
        self.on_offer(solution)
        if solution.bits.total < self.target - LEAST_IMPROVEMENT:
            self.best, self.target = solution, solution.bits.total
            self.post("solution", (solution, self.route))
            self._check_consistency()

    def retract(self) -> None:
        """Withdraws the lower bound, because the terms have turned out not to mean what the hooks do."""
        self.bound = 0.0
        self.post("retraction", None)

    def prove(self, bound: float) -> None:
        """Records that no total is below `bound`."""
        if bound > self.bound:
            self.bound = bound
            self._check_consistency()
            if time.monotonic() > self._last_bound_post + BOUND_POST_SECONDS:
                self._last_bound_post = time.monotonic()
                self.post("bound", (bound, self.route))

    def _check_consistency(self) -> None:
        """Raises TermError if a description scores below the proven bound, which shows that the terms were wrong."""
        if self.best is not None and self.target < self.bound - TOLERANCE:
            raise TermError(
                f"the hooks score a description at {self.target:.3f} bits, but told the solver that none is below "
                f"{self.bound:.3f}; a hook must mean the same for terms and for plain values"
            )
