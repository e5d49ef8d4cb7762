"""The tests that are one statement, which holds in one class and not in the other.

A statement's posterior is its prior times the probability that it gives the examples their labels. So what both classes
share counts for nothing. All statements are ranked by their truth values, and the best are then priced by the hooks.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from attrs import frozen

from upsynth import Model, Steps, TimeBudget
from upsynth_vision.extended.classifier.rules import (
    MISREAD,
    Candidate,
    Examples,
    HooksNotStepwiseError,
    Labels,
    probability_from,
)
from upsynth_vision.extended.denotation import Constraint
from upsynth_vision.extended.grammar import STATEMENTS, STATING_STEP
from upsynth_vision.extended.statements import prices
from upsynth_vision.extended.statements.templates import Statement, words
from upsynth_vision.extended.survey import Survey
from upsynth_vision.layout import Array
from upsynth_vision.phrases import exceptions
from upsynth_vision.scene import Scene

SHORTLIST = 30
"""How many statements are priced by the hooks."""
TEMPERATURE = 1.5
"""The lead, in bits, that makes a class twice as likely. The noise model is surer than its parses deserve."""


class StatementCosts:
    """Some statements and their denials, as the hooks price them."""

    def __init__(self, model: Model, statements: Sequence[Statement]) -> None:
        offers = tuple((None, (said,)) for statement in statements for said in (statement, statement.denial))
        context = Survey(Survey.of(model.context).counts, offers)
        self._steps = Steps(model.domain.objective(model.settings, context, STATEMENTS))

    def probabilities(self, statements: Sequence[Statement], scene: Scene) -> Array:
        """Returns, for each statement, the probability that the picture is in the class where it holds."""
        if (costs := self._steps.costs(scene)) is None:
            raise HooksNotStepwiseError
        cost = costs.steps[STATING_STEP]
        pairs = [[cost(_stating(said))[0] for said in (statement, statement.denial)] for statement in statements]
        stated, denied = np.minimum(pairs, 1e3).T
        return probability_from(denied - stated, TEMPERATURE)

    def price(self, statement: Statement) -> float:
        """Returns the bits of saying the statement or its denial, plus one for which class it holds in."""
        choices = self._steps.choices[STATING_STEP]
        cheaper = min(choices.get(_stating(said), np.inf) for said in (statement, statement.denial))
        return cheaper - choices.get(Constraint("any-style"), 0) + 1


def _stating(statement: Statement) -> Constraint:
    return Constraint("stating", (None, (statement,)))


@frozen(eq=False)
class StatementTest:
    """`statement` holds in the first class."""

    statement: Statement
    costs: StatementCosts

    def probability(self, scene: Scene) -> float:
        return float(self.costs.probabilities([self.statement], scene)[0])

    def condition(self, labels: Labels) -> str:
        if self.statement.denied:
            return f"{labels[1]!r} if {words(self.statement.denial)}; else {labels[0]!r}"
        return f"{labels[0]!r} if {words(self.statement)}; else {labels[1]!r}"

    def difference(self, labels: Labels, examples: Examples) -> str:
        holds = np.array([prices.truth(scene, self.statement) > 0.5 for scene in examples.scenes])
        first, second = holds[examples.is_first], holds[~examples.is_first]
        return (
            f"In {labels[0]!r}, {words(self.statement)}{exceptions(int((~first).sum()), len(first))}; "
            f"in {labels[1]!r}, {words(self.statement.denial)}{exceptions(int(second.sum()), len(second))}."
        )


class StatementSearch:
    """Finds the best statement tests for two classes, from all their examples or without one of those `left_out`."""

    def __init__(self, model: Model, examples: Examples, left_out: Sequence[int], budget: TimeBudget) -> None:
        self._examples = examples
        self._shortlists = _shortlists(examples, left_out, budget)
        statements = list(dict.fromkeys(statement for listed in self._shortlists.values() for statement in listed))
        self._costs = StatementCosts(model, statements)
        probabilities = []
        for scene in examples.scenes:
            budget.raise_if_expired()
            probabilities.append(self._costs.probabilities(statements, scene))
        self._log_likelihoods = dict(
            zip(statements, examples.log_likelihoods(np.transpose(probabilities)), strict=True)
        )

    def candidates(self, left_out: int | None) -> list[Candidate]:
        used = np.arange(len(self._examples.scenes)) != left_out
        found = []
        for statement in self._shortlists[left_out]:
            log_likelihoods = self._log_likelihoods[statement][used]
            log_odds = float(log_likelihoods.sum()) - self._costs.price(statement)
            found.append(Candidate(StatementTest(statement, self._costs), log_odds, int((log_likelihoods <= 0).sum())))
        return found


def _shortlists(
    examples: Examples, left_out: Sequence[int], budget: TimeBudget
) -> Mapping[int | None, list[Statement]]:
    """Returns the statements that best fit the labels without each example left out, and under None with all."""

    def log_likelihoods(example: int) -> Array:
        budget.raise_if_expired()
        holds = MISREAD + (1 - 2 * MISREAD) * prices.all_truths(examples.scenes[example])
        return np.log2([holds, 1 - holds] if examples.is_first[example] else [1 - holds, holds]).ravel()

    def best(scores: Array) -> list[Statement]:
        return [prices.statement_at(number) for number in np.sort(np.argpartition(-scores, SHORTLIST)[:SHORTLIST])]

    total = sum(map(log_likelihoods, range(len(examples.scenes))), -np.tile(prices.all_prices(), 2))
    return {None: best(total), **{example: best(total - log_likelihoods(example)) for example in left_out}}
