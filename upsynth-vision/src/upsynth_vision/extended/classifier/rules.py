"""A rule that tells two classes of pictures apart: a vote of a few tests, weighted by their posterior probabilities.

A *test* is a question about a picture, such as "is some shape a triangle?", whose answer points to the first class or
the second. Its posterior is its prior times the probability that it gives the examples their labels. This is Bayesian
model averaging, cut down to so few tests that the whole rule can be printed.
"""

from __future__ import annotations

from collections.abc import Sequence
from textwrap import indent
from typing import NamedTuple, Protocol

import numpy as np
from attrs import frozen

from upsynth_vision.extended.classifier.tuning import TUNING
from upsynth_vision.layout import Array
from upsynth_vision.scene import Scene, Shape

Labels = tuple[str, str]


class HooksNotStepwiseError(Exception):
    """An override's costs are not a sum over a program's steps, so tests cannot be priced one by one."""


class Test(Protocol):
    """What a rule needs from each kind of test."""

    def probability(self, scene: Scene) -> float:
        """Returns the probability that the picture is in the first class."""

    def condition(self, labels: Labels) -> str:
        """Returns the test in words, as it decides."""

    def description(self, is_first: bool, examples: Examples) -> str:
        """Returns a clause on what one class is like, which says how many of its examples that is false of."""

    def affirms(self, is_first: bool) -> bool:
        """Returns whether that clause says what the class is, and not what it is not."""

    def marks(self, scene: Scene) -> list[tuple[Shape, str]]:
        """Returns the shapes of a picture that the test is about, each with its name in the test, if any."""


class Examples(NamedTuple):
    """The pictures of two classes. `is_first` says of each whether it is in the first class."""

    scenes: Sequence[Scene]
    is_first: Array

    def members(self, is_first: bool, left_out: int | None = None) -> list[int]:
        """Returns the numbers of one class's examples."""
        return [example for example, answer in enumerate(self.is_first) if answer == is_first and example != left_out]

    def log_likelihoods(self, probabilities: Array) -> Array:
        """Returns log2 of how much likelier each example's label is than under a coin toss.

        `probabilities` are those of the first class, with the examples along the last axis.
        """
        return np.asarray(np.log2(2 * np.where(self.is_first, probabilities, 1 - probabilities)))


class Candidate(NamedTuple):
    """A test, log2 of its posterior odds against a coin toss, and the number of examples that it labels wrongly."""

    test: Test
    log_odds: float
    errors: int

    @classmethod
    def of(cls, test: Test, log_prior: float, log_likelihoods: Array) -> Candidate:
        """Applies Bayes' rule to the results of `Examples.log_likelihoods`."""
        return cls(test, log_prior + float(log_likelihoods.sum()), int((log_likelihoods <= 0).sum()))


@frozen
class Rule:
    """The tests that vote, best first."""

    voters: tuple[Candidate, ...]

    @classmethod
    def of(cls, candidates: Sequence[Candidate]) -> Rule:
        """Returns the vote of the best candidates. The runner-up always votes, since the best may have no answer."""
        ranked = sorted(candidates, key=lambda candidate: -candidate.log_odds)[: TUNING.most_tests]
        least = ranked[0].log_odds + np.log2(TUNING.least_test_share)
        return cls(tuple(voter for rank, voter in enumerate(ranked) if rank < 2 or voter.log_odds > least))

    @property
    def weights(self) -> Array:
        odds = np.exp2([voter.log_odds - self.voters[0].log_odds for voter in self.voters])
        return np.asarray(odds / odds.sum())

    def probability(self, scene: Scene) -> float:
        """Returns the probability that the picture is in the first class."""
        return float(self.weights @ [voter.test.probability(scene) for voter in self.voters])

    def difference(self, labels: Labels, examples: Examples) -> str:
        """Returns a sentence on how the classes differ, from the best test.

        Where that would only say what a class is not, an equally accurate test of the same kind may say what it is.
        """
        best = self.voters[0]
        as_good = [
            voter.test for voter in self.voters if voter.errors <= best.errors and type(voter.test) is type(best.test)
        ]

        def description(is_first: bool) -> str:
            affirming = (test for test in as_good if test.affirms(is_first))
            return next(affirming, best.test).description(is_first, examples)

        first, second = description(is_first=True), description(is_first=False)
        separator = ". In" if ";" in first + second else "; in"
        return f"In {labels[0]!r}, {first}{separator} {labels[1]!r}, {second}."

    def text(self, labels: Labels, example_count: int) -> str:
        """Returns every test of the vote, with its weight and its record on the examples."""
        entries = []
        for voter, weight in zip(self.voters, self.weights, strict=True):
            record = f"right on {example_count - voter.errors} of {example_count}"
            condition = indent(voter.test.condition(labels), " " * 6).lstrip()
            entries.append(f"{weight:4.0%}  {record}: {condition}")
        return "\n".join(entries)


def probability_from(lead: Array | float, temperature: float) -> Array:
    """Returns the probability of a class under which a picture is `lead` bits shorter than under the other.

    A lead of `temperature` bits makes the class twice as likely.
    """
    odds_against = np.exp2(np.clip(-lead / temperature, -60, 60))  # The clip prevents overflow.
    return allowing_misreads(1 / (1 + odds_against))


def allowing_misreads(probability: Array) -> Array:
    """Returns a probability moved away from 0 and 1, since any picture may be misread."""
    return np.asarray(TUNING.misread_chance + (1 - 2 * TUNING.misread_chance) * probability)
