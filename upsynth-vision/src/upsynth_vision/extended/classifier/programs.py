"""Learns one class's program for the classifier, with a posterior probability for each of its constraints.

A program names some shapes (its *roles*), and each *step* picks one constraint on a role's form or place, such as "b is
inside a". A step's first choice says nothing. A few examples leave many programs nearly as probable as the best, and
the best often states a coincidence. So beam search first finds a good program, which settles what the roles stand for.
Then each step gets a posterior over its constraints, given the other steps. A new picture is scored by each step's
mixture of constraints.

A picture's probability is summed over all *assignments* of its shapes to the roles (the marginal likelihood). Taking
only the best one would hide a weak rule that many assignments satisfy. All costs are in bits, and `Steps` reads them
from the domain's hooks.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np
from attrs import frozen

from upsynth import Model, Sketch, Steps, TimeBudget
from upsynth_vision.extended import wording
from upsynth_vision.extended.classifier.rules import HooksNotStepwiseError
from upsynth_vision.extended.classifier.tuning import TUNING
from upsynth_vision.extended.denotation import Alternative, Constraint
from upsynth_vision.extended.statements.prices import EXCEPTION
from upsynth_vision.extended.survey import Survey
from upsynth_vision.layout import Array
from upsynth_vision.phrases import counted
from upsynth_vision.scene import Scene

FORBIDDEN_BITS = 10_000.0
"""What a hook forbids costs this much here, so that sums stay finite. It is more than any picture's true cost."""
SURPLUS_CONTACT_BITS = -math.log2(EXCEPTION)
"""A contact that a program rules out costs as much as a constraint that fails."""
CONTACT_OF_RULE = {"inside": "nested", "centred": "nested", "at-edge": "nested", "touching": "touching"}
"""The kind of contact that each of these constraints states."""

Weights = Mapping[Constraint, float]
"""The probability of each of a step's likely constraints. With the remaining probability, the step says nothing."""


class CostTables:
    """One picture's bits under each assignment of its shapes to the roles."""

    def __init__(self, steps: Steps, scene: Scene) -> None:
        if (costs := steps.costs(scene)) is None:
            raise HooksNotStepwiseError
        self._costs = costs
        self._choices = steps.choices
        self._blank_steps = [
            np.minimum(cost(next(iter(choices))), FORBIDDEN_BITS)
            for cost, choices in zip(costs.steps, steps.choices, strict=True)
        ]
        self.blank: Array = np.minimum(costs.base, FORBIDDEN_BITS) + sum(self._blank_steps)
        """The bits under each assignment when no step says anything."""

    @cached_property
    def extras(self) -> list[Array]:
        """For each step, the bits that each constraint (a row) adds under each assignment (a column)."""
        return [self._extra_bits(step, choices) for step, choices in enumerate(self._choices)]

    def saving(self, steps: Sequence[Weights]) -> float:
        """Returns the bits that weighted constraints save on the picture, summed over the assignments."""
        return _marginal(self.blank) - _marginal(self._bits(steps))

    def best_assignment(self, constraints: Sequence[Constraint]) -> tuple[int, ...]:
        """Returns the shapes that best play the roles of a program with one constraint for each step."""
        bits = self._bits([{constraint: 1.0} if constraint.roles else {} for constraint in constraints])
        return tuple(self._costs.input(int(bits.argmin())).shapes)

    def _bits(self, steps: Sequence[Weights]) -> Array:
        """Returns the bits under each assignment, where each step mixes its constraints with saying nothing."""
        bits = self.blank
        for step, weights in enumerate(steps):
            if weights:
                extras = np.vstack([self._extra_bits(step, weights), np.zeros_like(bits)])
                log_weights = np.log2([*weights.values(), max(1 - sum(weights.values()), 1e-300)])
                bits = bits - np.logaddexp2.reduce(log_weights[:, None] - extras)
        return bits

    def _extra_bits(self, step: int, constraints: Iterable[Constraint]) -> Array:
        bits = np.array(list(map(self._costs.steps[step], constraints)))
        return np.asarray(np.minimum(bits - self._blank_steps[step], FORBIDDEN_BITS), np.float32)


class ProgramSpace:
    """The programs of one bounded grammar (`sketch`), and their costs on the examples of both classes."""

    def __init__(self, model: Model, context: Survey, sketch: Sketch, scenes: Sequence[Scene], budget: TimeBudget):
        self.named: int = sketch.bounds.named
        self.scenes = scenes
        self._steps = Steps(model.domain.objective(model.settings, context, sketch))
        self._tables: dict[Scene, CostTables] = {}
        self._extras: list[list[Array]] = []
        for scene in scenes:
            budget.raise_if_expired()
            self._tables[scene] = CostTables(self._steps, scene)
            self._extras.append(self._tables[scene].extras)
        self._blanks = [self._tables[scene].blank for scene in scenes]
        self._constraints = [list(choices) for choices in self._steps.choices]
        prices = (np.array(list(choices.values())) for choices in self._steps.choices)
        self._prices = [step_prices - step_prices[0] for step_prices in prices]

    def learn(self, examples: Sequence[int]) -> WeightedProgram:
        """Returns the program of the examples with these numbers."""
        choices, bits = self._beam_search(examples)
        steps: list[Weights] = []
        summary, price = [], 0.0
        for step, (choice, constraints) in enumerate(zip(choices, self._constraints, strict=True)):
            if constraints[0].roles:
                steps.append(self._posterior(step, choice, examples, bits))
                kept = choice if constraints[choice] in steps[-1] else 0
                summary.append(constraints[kept])
                price += self._prices[step][kept]
            else:  # The picture's count, style and scale get no weight: the classifier's other tests compare those.
                steps.append({})
                summary.append(constraints[choice])
        limits = _contact_limits(summary, [self.scenes[example] for example in examples])
        return WeightedProgram(self, tuple(steps), limits, tuple(summary), price)

    def tables(self, scene: Scene) -> CostTables | None:
        """Returns a picture's costs, or None if it has too many shapes to try every assignment."""
        if math.perm(len(scene.shapes), min(len(scene.shapes), self.named)) > TUNING.most_assignments:
            return None
        return self._tables.get(scene) or CostTables(self._steps, scene)

    def _beam_search(self, examples: Sequence[int]) -> tuple[list[int], list[Array]]:
        """Returns the best constraint's number at each step, and then each example's bits under each assignment."""
        beam = np.zeros((1, len(self._prices)), int)
        beam_prices = np.zeros(1)
        bits = [self._blanks[example][None] for example in examples]
        role_by_role = sorted(range(len(self._prices)), key=lambda step: self._constraints[step][0].roles)
        for step in role_by_role:
            extras = [self._extras[example][step] for example in examples]
            prices = beam_prices[:, None] + TUNING.search_price_weight * self._prices[step]
            totals = prices + sum(map(_marginal_of_sums, bits, extras))
            best = np.argsort(totals, axis=None, kind="stable")[: TUNING.beam_width]
            parents, choices = np.unravel_index(best, totals.shape)
            beam, beam_prices = beam[parents], prices[parents, choices]
            beam[:, step] = choices
            bits = [so_far[parents] + extra[choices] for so_far, extra in zip(bits, extras, strict=True)]
        return beam[0].tolist(), [example_bits[0] for example_bits in bits]

    def _posterior(self, step: int, choice: int, examples: Sequence[int], bits: Sequence[Array]) -> Weights:
        """Returns the weights of what could replace one step's `choice`, in a program that gives `bits`.

        They are rounded down to whole per cents, as they are printed.
        """
        extras = [self._extras[example][step] for example in examples]
        without_step = [(total - extra[choice])[None] for total, extra in zip(bits, extras, strict=True)]
        data_bits = np.sum(list(map(_marginal_of_sums, without_step, extras)), axis=0)[0]
        energies = TUNING.posterior_power * (self._prices[step] + data_bits)
        weights = np.floor(100 * np.exp2(_marginal(energies) - energies)) / 100
        is_likely, saves_bits = weights >= TUNING.least_constraint_weight, data_bits < data_bits[0] - 1e-3
        best_first = np.argsort(energies, kind="stable")
        return {self._constraints[step][i]: float(weights[i]) for i in best_first if is_likely[i] and saves_bits[i]}


@frozen(eq=False, slots=False)
class WeightedProgram:
    """The weighted constraints of each step, and the most contacts of each kind that a picture should have.

    `summary` is an ordinary program that stands for it in a sentence, and `price` is that of its roles' constraints.
    """

    space: ProgramSpace
    steps: tuple[Weights, ...]
    contact_limits: Mapping[str, int]
    summary: tuple[Constraint, ...]
    price: float

    @cached_property
    def alternative(self) -> Alternative:
        return Alternative.of(self.summary)

    def saving(self, scene: Scene) -> float | None:
        """Returns the bits that the program saves on a picture, or None if that has too many shapes to try."""
        if (tables := self.space.tables(scene)) is None:
            return None
        contacts = _contacts(scene)
        surplus = sum(max(0, contacts[kind] - limit) for kind, limit in self.contact_limits.items())
        return tables.saving(self.steps) - SURPLUS_CONTACT_BITS * surplus

    def assignment(self, scene: Scene) -> tuple[int, ...]:
        """Returns the shapes that best play the summary's roles: none, if the picture has too many to try."""
        tables = self.space.tables(scene)
        return tables.best_assignment(self.summary) if tables else ()

    @cached_property
    def savings(self) -> Array:
        """The bits that the program saves on each example of both classes."""
        return np.array([self.saving(scene) for scene in self.space.scenes])

    def breaks(self, example: int) -> bool:
        """Returns whether the summary's sentence is false of an example."""
        scene = self.space.scenes[example]
        return bool(wording.failures(self.alternative, scene, self.assignment(scene), with_scale=False))

    def lines(self) -> list[str]:
        """Returns the program as text. All that affects its savings is there."""
        limits = [f"at most {counted(limit, f'{kind} pair')} of shapes" for kind, limit in self.contact_limits.items()]
        return [*wording.weighted_lines(self.steps, self.space.named), *limits] or ["any shapes, anywhere"]


def _contacts(scene: Scene) -> dict[str, int]:
    return {"nested": len(scene.contains), "touching": len(scene.borders)}


def _contact_limits(constraints: Sequence[Constraint], scenes: Sequence[Scene]) -> dict[str, int]:
    """Returns the number of contacts of each kind that the constraints state and all the scenes have equally many of.

    This is a closed-world assumption. Shapes are seldom in contact, so saying that two are apart saves no bits and is
    never learned. Yet a class in which one shape is always inside another, and only one, is unlikely to allow a second.
    """
    stated = {CONTACT_OF_RULE[constraint.rule] for constraint in constraints if constraint.rule in CONTACT_OF_RULE}
    first, *others = map(_contacts, scenes)
    return {kind: first[kind] for kind in sorted(stated) if all(other[kind] == first[kind] for other in others)}


def _marginal(bits: Array) -> float:
    """Returns the bits of the sum of the probabilities that `bits` stand for."""
    return -float(np.logaddexp2.reduce(-bits))


def _marginal_of_sums(first: Array, second: Array) -> Array:
    """Returns `_marginal(first[i] + second[j])` at [i, j], by one product of matrices."""
    first_least, second_least = first.min(1, keepdims=True), second.min(1, keepdims=True)
    sums = np.exp2(first_least - first) @ np.exp2(second_least - second, dtype=float).T
    return np.asarray(first_least + second_least.T - np.log2(sums + 1e-300))
