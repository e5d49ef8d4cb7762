"""The test that compares two programs of named shapes, one for each class, which beam search finds.

`learn` gives each example the one assignment of shapes to roles that fits best, and pays to state it. That hides a weak
rule which many assignments satisfy. Here a picture's probability is summed over its assignments (the marginal
likelihood), which is what prediction needs. All costs are read from the hooks, through `Steps`.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from attrs import frozen

from upsynth import Model, Sketch, Steps, TimeBudget
from upsynth_vision.extended import wording
from upsynth_vision.extended.classifier.rules import (
    Candidate,
    Examples,
    HooksNotStepwiseError,
    Labels,
    probability_from,
)
from upsynth_vision.extended.denotation import Constraint
from upsynth_vision.extended.survey import Survey
from upsynth_vision.layout import Array
from upsynth_vision.phrases import exceptions
from upsynth_vision.scene import Scene, Shape

BEAM_WIDTH = 16
MOST_ASSIGNMENTS = 50_000
"""A program has no answer for a picture with more ways to assign its roles than this."""
FORBIDDEN_BITS = 100.0
"""What a hook forbids costs this much here, so that sums stay finite."""
PRIOR_BITS = 6.0
"""The cost of supposing that two classes differ in arrangement: a little less than that of the cheapest statement."""
BROKEN_BITS = 4.0
"""The further cost for each example that its own class's program is false of. Overfitted programs have many such."""
RESTATING_BITS = 4.0
"""The further cost if the programs differ in their count or style, their first two steps. A statement can say that."""
TEMPERATURE = 0.5
"""The lead, in bits, that makes a class twice as likely."""
ATYPICAL_BITS = 14.0
"""A picture is not in the narrower class if that class's program saves so much less on it than on any example."""


class ProgramSpace:
    """The programs of one sketch. A program is a constraint for each step, and each step's first one says nothing."""

    def __init__(self, model: Model, context: Survey, sketch: Sketch, scenes: Sequence[Scene], budget: TimeBudget):
        self._named = sketch.bounds.named
        self._steps = Steps(model.domain.objective(model.settings, context, sketch))
        self._costs: list[Any] = []
        self._blank_bits: list[Array] = []
        """For each example, its bits under each assignment when no step says anything."""
        self._extra_bits: list[list[Array]] = []
        """For each example and step, what each constraint adds under each assignment."""
        for scene in scenes:
            budget.raise_if_expired()
            costs = self._costs_of(scene)
            self._costs.append(costs)
            tables = [_table(*step) for step in zip(costs.steps, self._steps.choices, strict=True)]
            self._blank_bits.append(np.minimum(costs.base, 1e6) + sum(table[0] for table in tables))
            self._extra_bits.append([table - table[0] for table in tables])
        self._constraints = [list(choices) for choices in self._steps.choices]
        prices = (np.array(list(choices.values())) for choices in self._steps.choices)
        self._prices = [step_prices - step_prices[0] for step_prices in prices]

    def _costs_of(self, scene: Scene) -> Any:
        if (costs := self._steps.costs(scene)) is None:
            raise HooksNotStepwiseError
        return costs

    def search(self, examples: Sequence[int]) -> Program:
        """Returns the program that compresses these examples best, as far as beam search can tell."""
        beam = np.zeros((1, len(self._prices)), int)
        prices = np.zeros(1)
        bits = [self._blank_bits[example][None] for example in examples]
        for step in self._role_by_role():
            extras = [self._extra_bits[example][step] for example in examples]
            totals = prices[:, None] + self._prices[step] + sum(map(_marginal_of_sums, bits, extras))
            parents, choices = np.unravel_index(np.argsort(totals, None, "stable")[:BEAM_WIDTH], totals.shape)
            beam = beam[parents]
            beam[:, step] = choices
            prices = prices[parents] + self._prices[step][choices]
            bits = [so_far[parents] + extra[choices] for so_far, extra in zip(bits, extras, strict=True)]
        chosen = list(enumerate(beam[0]))
        fits = []
        for costs, blank, extras in zip(self._costs, self._blank_bits, self._extra_bits, strict=True):
            fits.append(_fit(costs, blank, blank + sum(extras[step][choice] for step, choice in chosen)))
        constraints = tuple(self._constraints[step][choice] for step, choice in chosen)
        return Program(self, constraints, float(prices[0]), fits)

    def _role_by_role(self) -> list[int]:
        """Returns the steps in the order of search: the whole picture's, and then each role's form and place."""
        return sorted(range(len(self._prices)), key=lambda step: self._constraints[step][0].roles)

    def fit(self, constraints: Sequence[Constraint], scene: Scene) -> Fit | None:
        """Returns how a program fits a picture, or None if the picture has too many shapes to try."""
        if math.perm(len(scene.shapes), min(len(scene.shapes), self._named)) > MOST_ASSIGNMENTS:
            return None
        costs = self._costs_of(scene)
        steps = zip(costs.steps, self._constraints, constraints, strict=True)
        tables = sum(_table(cost, [options[0], chosen]) for cost, options, chosen in steps)
        blank, bits = np.minimum(costs.base, 1e6) + tables
        return _fit(costs, blank, bits)


def _fit(costs: Any, blank_bits: Array, bits: Array) -> Fit:
    return Fit(_marginal(blank_bits) - _marginal(bits), costs.input(int(bits.argmin())).shapes)


def _table(step_cost: Any, constraints: Any) -> Array:
    """Returns the bits of each constraint (a row) under each assignment (a column)."""
    return np.minimum([step_cost(constraint) for constraint in constraints], FORBIDDEN_BITS, dtype=np.float32)


def _marginal(bits: Array) -> float:
    return -float(np.logaddexp2.reduce(-bits))


def _marginal_of_sums(first: Array, second: Array) -> Array:
    """Returns `_marginal(first[i] + second[j])` at [i, j], by one product of matrices."""
    first_least, second_least = first.min(1, keepdims=True), second.min(1, keepdims=True)
    sums = np.exp2(first_least - first) @ np.exp2(second_least - second, dtype=float).T
    return np.asarray(first_least + second_least.T - np.log2(sums + 1e-300))


class Fit(NamedTuple):
    """The bits that a program saves on a picture, and the shapes that best play its roles."""

    saving: float
    assignment: tuple[int, ...]


@frozen(eq=False)
class Program:
    """A constraint for each step, the bits of saying them, and how they fit each example of both classes."""

    space: ProgramSpace
    constraints: tuple[Constraint, ...]
    price: float
    fits: Sequence[Fit]

    @property
    def savings(self) -> Array:
        return np.array([fit.saving for fit in self.fits])

    def net_saving(self, examples: Sequence[int]) -> float:
        return float(self.savings[list(examples)].sum()) - self.price

    def breaks(self, example: int, scene: Scene) -> bool:
        """Returns whether any constraint is false of an example."""
        return bool(wording.failures(self.constraints, scene, self.fits[example].assignment))

    def fit(self, scene: Scene) -> Fit | None:
        return self.space.fit(self.constraints, scene)


@frozen(eq=False)
class ArrangementTest:
    """A picture is in the narrower class if that class's program saves more bits on it than the other's does.

    It must also save `least_saving`. A picture that neither program fits is more likely a case of the broader class
    that its few examples did not show.
    """

    narrow: Program
    broad: Program
    narrow_is_first: bool
    least_saving: float

    def probability_given(self, narrow_saving: Any, broad_saving: Any) -> Array:
        lead = narrow_saving - np.maximum(broad_saving, self.least_saving)
        return probability_from(lead if self.narrow_is_first else -lead, TEMPERATURE)

    def probability(self, scene: Scene) -> float:
        narrow, broad = self.narrow.fit(scene), self.broad.fit(scene)
        return float(self.probability_given(narrow.saving, broad.saving)) if narrow and broad else 0.5

    def condition(self, labels: Labels) -> str:
        narrow_label, broad_label = labels if self.narrow_is_first else labels[::-1]
        narrow, broad = (wording.program_lines(program.constraints) for program in (self.narrow, self.broad))
        return "\n".join(
            [
                f"{narrow_label!r} if this program saves over {self.least_saving:.0f} bits,",
                *(f"  {line}" for line in narrow),
                f"and more than this one; else {broad_label!r}",
                *(f"  {line}" for line in broad),
            ]
        )

    def description(self, is_first: bool, examples: Examples) -> str:
        program = self.narrow if is_first == self.narrow_is_first else self.broad
        own = np.flatnonzero(examples.is_first == is_first).tolist()
        failures = sum(program.breaks(i, examples.scenes[i]) for i in own)
        described = wording.arrangement([program.constraints], with_scale=True)
        return f"a picture has {described}{exceptions(failures, len(own))}"

    def affirms(self, is_first: bool) -> bool:
        return True

    def marks(self, scene: Scene) -> list[tuple[Shape, str]]:
        program = self.narrow if (self.probability(scene) > 0.5) == self.narrow_is_first else self.broad
        if (fit := program.fit(scene)) is None:
            return []
        used = wording.used_roles(program.constraints)
        roles = {shape: role for role, shape in enumerate(fit.assignment)}
        named = zip(scene.shapes, wording.names(program.constraints, scene, fit.assignment), strict=True)
        return [mark for shape, mark in enumerate(named) if roles.get(shape, len(roles)) in used]


class ArrangementSearch:
    """Finds the arrangement test for two classes, from any subset of their examples."""

    def __init__(self, model: Model, examples: Examples, budget: TimeBudget) -> None:
        counts = [len(scene.shapes) for scene in examples.scenes]
        context = Survey((min(counts), max(counts)))
        sketches = model.domain.sketches(model.settings, context)
        usable = [sketch for sketch in sketches if sketch.bounds.alternatives == 1 and sketch.bounds.loose]
        usable.sort(key=lambda sketch: sketch.bounds.named)
        # The sketch with the most roles includes the others, except for their mutual relations.
        chosen = [sketch for sketch in usable if sketch is usable[-1] or sketch.bounds.mutual]
        self._spaces = [ProgramSpace(model, context, sketch, examples.scenes, budget) for sketch in chosen]
        self._examples = examples
        self._best_program = lru_cache(3)(self._search)  # Leaving an example out changes only one class's program.

    def _search(self, used: tuple[int, ...]) -> Program:
        return max((space.search(used) for space in self._spaces), key=lambda program: program.net_saving(used))

    def candidates(self, used: Sequence[int]) -> list[Candidate]:
        """Returns the test that the examples numbered `used` give, or nothing if both classes get one program."""
        if not self._spaces:
            return []
        is_first = self._examples.is_first
        members = [i for i in used if is_first[i]], [i for i in used if not is_first[i]]
        first, second = programs = [self._best_program(tuple(numbers)) for numbers in members]
        if first.constraints == second.constraints:
            return []
        first_savings, second_savings = first.savings[members[0]], second.savings[members[1]]
        if first_savings.mean() > second_savings.mean():
            test = ArrangementTest(first, second, True, round(first_savings.min() - ATYPICAL_BITS))
        else:
            test = ArrangementTest(second, first, False, round(second_savings.min() - ATYPICAL_BITS))
        probabilities = test.probability_given(test.narrow.savings, test.broad.savings)
        log_likelihoods = self._examples.log_likelihoods(probabilities)[list(used)]
        scenes = self._examples.scenes
        # An example that is clearly mislabelled has paid already, and is not charged again for being an exception.
        unpaid = {i for i, log_likelihood in zip(used, log_likelihoods, strict=True) if log_likelihood > -1}
        broken = sum(
            program.breaks(i, scenes[i])
            for program, own in zip(programs, members, strict=True)
            for i in unpaid.intersection(own)
        )
        log_odds = float(log_likelihoods.sum()) - PRIOR_BITS - BROKEN_BITS * broken
        if first.constraints[:2] != second.constraints[:2]:
            log_odds -= RESTATING_BITS
        return [Candidate(test, log_odds, int((log_likelihoods <= 0).sum()))]
