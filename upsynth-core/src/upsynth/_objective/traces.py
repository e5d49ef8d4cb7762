"""Enumerates the traces of a random function by replay. A trace is the sequence of the choices that one run makes.

Each run repeats the choices of an earlier one up to some point, takes another option there, and from then on takes the
likeliest options. The other options that it passes are left for later runs.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from upsynth._objective.choices import current_chooser

MOST_CHOICES = 100_000
"""A run that makes more choices is dropped, since a loop on a choice that is nearly certain may never end."""


class TooMuchWorkError(BaseException):
    """An enumeration has used up its `StepCounter`. It is no `Exception`, so that a meaning does not catch it."""


class _DroppedError(BaseException):
    """Ends a run whose probability has fallen below the threshold."""


class StepCounter:
    """Counts the steps of an enumeration, and stops it at `limit`."""

    __slots__ = ("done", "limit")

    def __init__(self, limit: float) -> None:
        self.done, self.limit = 0, limit

    def add(self, steps: int) -> None:
        self.done += steps
        if self.done > self.limit:
            raise TooMuchWorkError


class Replay:
    """Enumerates the traces whose probability is at least `least`. During a run, it is the current chooser."""

    __slots__ = ("_choices", "_made", "_pending", "_work", "has_dropped", "least", "probability")

    def __init__(self, least: float, work: StepCounter) -> None:
        self.least, self._work = least, work
        self.has_dropped = False
        """Whether a trace has been left out. One that raises is impossible, and does not count as left out."""
        self.probability = 1.0
        """The probability of the choices which the current run has made so far."""
        self._pending: list[list[int]] = [[]]
        """For each run that is still to come, the choices with which it starts."""
        self._choices: list[int] = []
        self._made = 0

    def __call__(self, probabilities: Sequence[float]) -> int:
        """Returns the current run's next choice: a recorded one while there are any, and after that the likeliest."""
        if self._made == len(self._choices):
            self._branch(probabilities)
        choice = self._choices[self._made]
        self._made += 1
        self.probability *= probabilities[choice]
        return choice

    def _branch(self, probabilities: Sequence[float]) -> None:
        """Adds the likeliest option to this run's choices, and queues a run for each other that is likely enough."""
        needed, likeliest = self.least / self.probability, probabilities.index(max(probabilities))
        for option, probability in enumerate(probabilities):
            if probability < needed:
                self.has_dropped |= probability > 0
            elif option != likeliest:
                self._pending.append([*self._choices, option])
        if probabilities[likeliest] < needed or self._made > MOST_CHOICES:
            self.has_dropped = True
            raise _DroppedError
        self._choices.append(likeliest)

    def outcomes(self, function: Callable[[], Any]) -> list[tuple[Any, float]]:
        """Returns the function's result and the probability for each trace that does not raise."""
        outcomes = []
        token = current_chooser.set(self)
        try:
            while self._pending:
                self._work.add(1)
                self._choices, self._made, self.probability = self._pending.pop(), 0, 1.0
                try:
                    outcomes.append((function(), self.probability))
                except (RecursionError, MemoryError):
                    self.has_dropped = True
                except (_DroppedError, Exception):
                    continue
        finally:
            current_chooser.reset(token)
        return outcomes
