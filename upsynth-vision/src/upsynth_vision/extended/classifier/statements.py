"""The classifier's tests that are one statement, such as "some shape is a triangle", which holds in only one class.

A statement's posterior is its prior times the probability that it gives the examples their labels. So what both classes
share counts for nothing. All statements are first ranked in bulk by their truth values. A shortlist is then scored
through the domain's hooks, so that a user's override of a cost counts.

A statement is a filled template, said of a picture's shapes or of the *figures* that they group into; or else a
*prototype*, which says that the picture has the same figure as one example, its *source*. Examples are known by their
numbers.
"""

from __future__ import annotations

from collections.abc import Sequence
from heapq import nlargest

import numpy as np
from attrs import frozen

from upsynth import Model, Steps, TimeBudget
from upsynth_vision.extended.classifier.rules import (
    Candidate,
    Examples,
    HooksNotStepwiseError,
    Labels,
    allowing_misreads,
    probability_from,
)
from upsynth_vision.extended.classifier.tuning import TUNING
from upsynth_vision.extended.denotation import Constraint, stating
from upsynth_vision.extended.grammar import STATEMENTS_SKETCH, STATING_STEP
from upsynth_vision.extended.statements import prices
from upsynth_vision.extended.statements.prototypes import Prototype, prototypes
from upsynth_vision.extended.statements.statement import Proposition
from upsynth_vision.extended.statements.tuning import STATEMENT_TUNING
from upsynth_vision.extended.survey import Survey
from upsynth_vision.layout import Array
from upsynth_vision.phrases import exceptions
from upsynth_vision.scene import Scene, Shape

Shortlists = dict[int | None, list[Proposition]]
"""The best statements when each example is left out for validation, and under None when none is."""
FORBIDDEN_BITS = 1e3
"""What a hook forbids costs this much here, so that differences stay finite."""


class StatementCosts:
    """Some statements and their denials, as the hooks price them."""

    def __init__(self, model: Model, statements: Sequence[Proposition]) -> None:
        offers = tuple((None, (said,)) for statement in statements for said in (statement, statement.denial))
        context = Survey(Survey.of(model.context).counts, offers)
        self._steps = Steps(model.domain.objective(model.settings, context, STATEMENTS_SKETCH))

    def probabilities(self, statements: Sequence[Proposition], scene: Scene) -> Array:
        """Returns, for each statement, the probability that the picture is in the class where it holds."""
        if (costs := self._steps.costs(scene)) is None:
            raise HooksNotStepwiseError
        cost = costs.steps[STATING_STEP]
        pairs = [[cost(stating(said))[0] for said in (statement, statement.denial)] for statement in statements]
        stated, denied = np.minimum(pairs, FORBIDDEN_BITS).T
        return probability_from(denied - stated, TUNING.statement_temperature)

    def price(self, statement: Proposition) -> float:
        """Returns the bits of saying the statement or its denial, plus one for which class it holds in."""
        choices = self._steps.choices[STATING_STEP]
        cheaper = min(choices.get(stating(said), np.inf) for said in (statement, statement.denial))
        return cheaper - choices.get(Constraint("any-style"), 0) + 1


@frozen(eq=False)
class StatementTest:
    """`statement` holds in the first class."""

    statement: Proposition
    costs: StatementCosts

    def probability(self, scene: Scene) -> float:
        return float(self.costs.probabilities([self.statement], scene)[0])

    def condition(self, labels: Labels) -> str:
        if self.statement.denied:
            return f"{labels[1]!r} if {self.statement.denial.words}; else {labels[0]!r}"
        return f"{labels[0]!r} if {self.statement.words}; else {labels[1]!r}"

    def description(self, is_first: bool, examples: Examples) -> str:
        said = self.statement if is_first else self.statement.denial
        own = examples.members(is_first)
        return said.words + exceptions(sum(said.truth(examples.scenes[i]) <= 0.5 for i in own), len(own))

    def affirms(self, is_first: bool) -> bool:
        return self.statement.denied != is_first

    def marks(self, scene: Scene) -> list[tuple[Shape, str]]:
        return [(shape, "") for shape in self.statement.subjects(scene)]


class StatementSearch:
    """Finds the best statement tests for two classes, from all their examples or without one of those `left_out`."""

    def __init__(
        self, model: Model, examples: Examples, labels: Labels, left_out: Sequence[int], budget: TimeBudget
    ) -> None:
        self._examples = examples
        self._shortlists = _shortlists(examples, left_out, budget)
        self._sources = _prototype_sources(examples, labels, budget)
        for example, listed in self._shortlists.items():
            listed.extend(prototype for prototype, source in self._sources.items() if source != example)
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
        """Returns a test for each statement on the shortlist, with its posterior given all examples but `left_out`."""
        used = np.arange(len(self._examples.scenes)) != left_out
        found = []
        for statement in self._shortlists[left_out]:
            if self._repeats_shapes(statement):
                continue
            log_likelihoods = self._log_likelihoods[statement]
            log_prior = -self._costs.price(statement)
            if isinstance(statement, Prototype):
                # Its outline comes with the examples, so is refunded. But a match with its own source is no evidence.
                outline_bits = statement.bits - statement.choice_bits
                log_prior += outline_bits - log_likelihoods[self._sources[statement]]
            found.append(Candidate.of(StatementTest(statement, self._costs), log_prior, log_likelihoods[used]))
        return found

    def _repeats_shapes(self, statement: Proposition) -> bool:
        """Returns whether a statement about figures judges every example as the same one about shapes does."""
        if isinstance(statement, Prototype) or not statement.of_figures:
            return False
        twin = self._log_likelihoods.get(statement._replace(of_figures=False))
        return twin is not None and bool(np.allclose(twin, self._log_likelihoods[statement], atol=0.1))


def _shortlists(examples: Examples, left_out: Sequence[int], budget: TimeBudget) -> Shortlists:
    """Returns the templates' statements that best fit the labels: without each example left out, and with all."""
    levels = prices.levels(examples.scenes)

    def log_likelihoods(example: int) -> Array:
        """Returns log2 of the probability of an example's label under every statement, in `statement_at`'s order."""
        budget.raise_if_expired()
        truths = np.array([prices.all_truths(examples.scenes[example], of_figures) for of_figures in levels])
        holds = allowing_misreads(truths if examples.is_first[example] else 1 - truths)
        return np.ravel(np.log2(np.stack([holds, 1 - holds], axis=1)))

    def best(scores: Array) -> list[Proposition]:
        numbers = np.argpartition(-scores, TUNING.shortlist)[: TUNING.shortlist]
        return [prices.statement_at(number) for number in np.sort(numbers)]

    total = sum(map(log_likelihoods, range(len(examples.scenes))), prices.log_priors(examples.scenes).ravel())
    return {None: best(total), **{example: best(total - log_likelihoods(example)) for example in left_out}}


def _prototype_sources(examples: Examples, labels: Labels, budget: TimeBudget) -> dict[Proposition, int]:
    """Returns the prototypes that best fit the labels, a few from each source, with the source's number."""
    sources: dict[Proposition, int] = {}
    members = [examples.members(is_first) for is_first in (True, False)]
    screened = [i for own in members for i in own[: STATEMENT_TUNING.screening_examples]]
    sample = Examples([examples.scenes[i] for i in screened], examples.is_first[screened])
    for label, is_first, own in zip(labels, (True, False), members, strict=True):
        scores: dict[int, dict[Proposition, float]] = {}
        for position, prototype in prototypes([examples.scenes[i] for i in own], f"{label!r} example"):
            budget.raise_if_expired()
            statement = prototype if is_first else prototype.denial
            truths = np.array([statement.truth(scene) for scene in sample.scenes])
            log_likelihood = sample.log_likelihoods(allowing_misreads(truths)).sum()
            if log_likelihood > TUNING.hopeless_bits * len(screened):
                scores.setdefault(own[position], {})[statement] = log_likelihood - prototype.choice_bits
        for example, scored in scores.items():
            sources |= dict.fromkeys(nlargest(TUNING.prototypes_per_source, scored, key=scored.__getitem__), example)
    return sources
