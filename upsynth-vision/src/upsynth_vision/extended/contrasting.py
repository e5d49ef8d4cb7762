"""What tells two classes apart, averaged over pairs of programs.

A pair is a statement for one class and its denial for the other; or each class's own arrangement of shapes; or one
program for both. Its weight is its prior times the chance that it gives the examples their labels. So what both
classes share counts for nothing, and a statement that only one class happens to meet counts for little.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from upsynth import Model, Steps
from upsynth_vision.extended.averaging import Clock, NotStepwiseError
from upsynth_vision.extended.denotation import Constraint
from upsynth_vision.extended.grammar import STATEMENTS, STATING_STEP
from upsynth_vision.extended.statements import prices
from upsynth_vision.extended.statements.templates import Statement
from upsynth_vision.extended.survey import Survey
from upsynth_vision.layout import Array
from upsynth_vision.scene import Scene

MISREAD = 0.03
"""The chance that a picture is misread, or mislabelled, however clearly it seems to belong to a class."""
DOUBT = 1.5
"""A lead of so many bits makes a class twice as likely. The noise model is surer than its parses deserve."""
ARRANGED, ALIKE = 0.09, 0.1
"""The prior chance that the classes differ in their arrangements, and in nothing. Statements share the rest."""
UNANIMITY = 4
"""A few examples' leads under the arrangements say little, as each was cast with the others' help. But a true
arrangement gives every example a lead, so the least of them counts as evidence, up to so many bits."""
HEAD_START = 7
"""With more examples their leads count as a statement's do, once they have made up so many bits."""
ARRANGED_DOUBT = 0.5
"""The doubt of a query's lead under the arrangements, which has been averaged over programs already."""
SHORTLIST = 120
"""So many statements are priced through the hooks: those that agree best with the labels."""
WORTHLESS = 12
"""In bits. A statement that is so far behind the best is not."""
MOST_FOLDS = 24
"""With more examples than this, leaving one out does not change the shortlist enough to make another."""


def chance_from(lead: Array | float, doubt: float = DOUBT) -> Array:
    """The chance of a class under which a picture is so many bits shorter."""
    return np.asarray(MISREAD + (1 - 2 * MISREAD) / (1 + np.exp2(np.clip(-lead / doubt, -60, 60))))


class Finding(NamedTuple):
    """A statement that holds in the first class and not the second, and how many examples it misses.

    `weight` is log2 of its prior, times how much likelier it makes the labels than a coin does.
    """

    statement: Statement
    weight: float
    errors: int


class Contrast:
    """Two classes. `leads` has, for each example of one and then the other, its lead under the first's arrangements."""

    def __init__(self, first: Model, second: Model, leads: Array | None, clock: Clock) -> None:
        scenes = [each.value for model in (first, second) for each in model.observations]
        self._is_first = np.arange(len(scenes)) < len(first.observations)
        self._statements, lists = _shortlist(scenes, self._is_first)
        offers = tuple((None, (s,)) for each in self._statements for s in (each, denial(each)))
        context = Survey(tuple(len(scene.shapes) for scene in scenes), offers)
        self._steps = Steps(first.domain.objective(first.settings, context, STATEMENTS))
        self._claims = [Constraint("stating", offer) for offer in offers]
        chances = np.empty((len(scenes), len(self._statements)))
        for row, scene in zip(chances, scenes, strict=True):
            clock()
            row[:] = self._chances(scene, np.arange(len(row)))
        said = self._steps.choices[STATING_STEP]
        bits = np.array([said.get(constraint, np.inf) for constraint in self._claims]).reshape(-1, 2).min(1)
        # Each program pays for saying no style, and either class may be the one in which the statement holds.
        priors = np.log2((1 - ARRANGED - ALIKE) / 2) + said.get(Constraint("any-style"), 0) - bits
        leads = np.zeros(len(scenes)) if leads is None else leads
        self.leads: Array = np.where(self._is_first, leads, -leads)
        """Each example's lead under its own class's arrangements."""
        chances = np.column_stack([chances, chance_from(leads, ARRANGED_DOUBT), np.full(len(scenes), 0.5)])
        self._right = np.where(self._is_first[:, None], chances, 1 - chances)
        self._right[:, -2] = chance_from(self.leads)
        # There is a row of scores without each example, and last a row with all.
        logs = np.log2(self._right)
        scores = np.append(priors, np.log2([ARRANGED, ALIKE])) + logs.sum(0) - np.pad(logs, ((0, 1), (0, 0)))
        least, second = np.sort(self.leads)[:2]
        others = np.append(np.where(self.leads == least, second, least), least)
        unanimous = scores[:, -1] + np.log2(ARRANGED / ALIKE) + np.clip(others, 0, UNANIMITY)
        scores[:, -2] = np.maximum(scores[:, -2] - HEAD_START, unanimous)
        scores = np.where(np.pad(lists, ((0, 0), (0, 2)), constant_values=True), scores, -np.inf)
        self._scores, folds = scores[-1], _shares(scores[:-1])
        self.held_out: Array = (folds * chances).sum(1)
        """Each example's chance of being in the first class, by the weights that the other examples give."""

    def chance(self, scene: Scene, lead: float) -> float:
        """That a picture is in the first class. `lead` is its lead under that class's arrangements."""
        shares = _shares(self._scores)
        live = np.flatnonzero(shares[:-2] > 2.0**-WORTHLESS)
        chances = np.append(self._chances(scene, live), [chance_from(lead, ARRANGED_DOUBT), 0.5])
        return float(np.average(chances, weights=np.append(shares[live], shares[-2:])))

    def findings(self) -> list[Finding]:
        """The statements, best first."""
        errors, order = (self._right < 0.5).sum(0), np.argsort(-self._scores[:-2], kind="stable")
        return [Finding(self._statements[i], float(self._scores[i]) + len(self._right), int(errors[i])) for i in order]

    def _chances(self, scene: Scene, which: Array) -> Array:
        if (costs := self._steps.costs(scene)) is None:
            raise NotStepwiseError
        cost = costs.steps[STATING_STEP]
        bits = np.minimum([cost(self._claims[2 * i + j])[0] for i in which for j in (0, 1)], 1e3).reshape(-1, 2)
        return chance_from(bits[:, 1] - bits[:, 0])


def denial(statement: Statement) -> Statement:
    return statement._replace(denied=not statement.denied)


def _shares(scores: Array) -> Array:
    odds = np.exp2(scores - scores.max(-1, keepdims=True))
    return np.asarray(odds / odds.sum(-1, keepdims=True))


def _shortlist(scenes: Sequence[Scene], is_first: Array) -> tuple[list[Statement], Array]:
    """Statements for the first class, and a row of which are listed without each example, and last with all."""

    def agreement(i: int) -> Array:
        chance = MISREAD + (1 - 2 * MISREAD) * prices.all_truths(scenes[i])
        return np.log2(np.append(chance, 1 - chance) if is_first[i] else np.append(1 - chance, chance))

    def best(scores: Array) -> Array:
        top = np.argpartition(-scores, SHORTLIST)[:SHORTLIST]
        return np.asarray(top[scores[top] > scores.max() - WORTHLESS])

    total = sum((agreement(i) for i in range(len(scenes))), -np.tile(prices.all_prices(), 2))
    whole = best(total)
    lists = [best(total - agreement(i)) if len(scenes) <= MOST_FOLDS else whole for i in range(len(scenes))]
    union, count = np.unique(np.concatenate([*lists, whole])), len(prices.all_prices())
    statements = [prices.statement_at(i % count, i >= count) for i in union.tolist()]
    return statements, np.array([np.isin(union, each) for each in (*lists, whole)])
