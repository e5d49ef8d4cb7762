"""The bits of a picture under a class's arrangements of shapes, averaged over programs.

Three examples leave many programs nearly as short as the best, and an accident in them looks like a rule. Once the
examples' roles are cast, a program's steps are independent, so the average over all programs is a product of small
sums. The casts, and which examples share an alternative, are drawn by Gibbs sampling from the best program's.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle, islice, pairwise
from typing import Any, NamedTuple

import numpy as np

from upsynth import Model, Sketch, Steps
from upsynth_vision.extended.survey import Survey
from upsynth_vision.layout import Array
from upsynth_vision.scene import Scene

WARM_UP, STEPS = 9, 18
OCCAM = 0.8
"""The weight of a constraint's price. With few examples, a weak rule that always holds is worth more than its bits say."""
NOVELTY = 0.1
"""The weight, in examples, of an example's being an alternative of its own."""
MOST_CASTS = 50_000
"""A sketch has no say on a query that has more."""
NEGLIGIBLE = 2e-3
"""A constraint or a sketch with less chance than this is left out of the sums."""

Clock = Callable[[], None]
"""Raises `TimeoutError` once time is up."""


class NotStepwiseError(Exception):
    """An override's hooks do not split into steps, so programs cannot be summed over."""


class _Draw(NamedTuple):
    """Each alternative's chance of each constraint, and share of the examples; and log2 of the redrawn example's chance."""

    weights: Array
    shares: Array
    example: int
    chance: float


class Arrangements:
    """A class. `held_out` has the bits of each of its examples, given the others."""

    def __init__(self, model: Model, clock: Clock) -> None:
        context = Survey.of(model.context)._replace(offers=())
        sketches = _rivals(model, model.domain.sketches(model.settings, context))
        self._rivals = [_Average(model, context, sketch, clock) for sketch in sketches]
        chances = np.array([each.chances for each in self._rivals])
        self._merits = chances.sum(1)
        others = self._merits[:, None] - chances
        self.held_out: Array = np.logaddexp2.reduce(others) - np.logaddexp2.reduce(self._merits)

    def bits(self, scene: Scene) -> float:
        able = [i for i, each in enumerate(self._rivals) if each.can_cast(scene)]
        merits = self._merits[able] - np.logaddexp2.reduce(self._merits[able])
        pairs = zip(able, merits, strict=True)
        terms = [merit - self._rivals[i].bits(scene) for i, merit in pairs if 2**merit > NEGLIGIBLE]
        return -float(np.logaddexp2.reduce(terms))


def _rivals(model: Model, sketches: Sequence[Sketch]) -> list[Sketch]:
    """The sketch with no names, the best program's, and the fullest.

    Extra roles may carry a rule that is not quite worth its bits.
    """
    plain = sorted((each for each in sketches if each.bounds.alternatives == 1), key=lambda each: each.bounds.named)
    best = [each for each in plain if each.bounds.named == model.objective.sketch.bounds.named]
    return list(dict.fromkeys([plain[0], *best, *[each for each in plain if each.bounds.loose][-1:]]))


class _Average:
    """The average over one sketch. `chances` has the logarithm of the chance of each example, given the others."""

    def __init__(self, model: Model, context: Survey, sketch: Sketch, clock: Clock) -> None:
        self._named, self._clock = sketch.bounds.named, clock
        self._steps = Steps(model.domain.objective(model.settings, context, sketch))
        examples = [self._costs(each.value) for each in model.observations]
        self._claims = [
            (step, constraint) for step, choices in enumerate(self._steps.choices) for constraint in choices
        ]
        self._prices = np.array([bits for choices in self._steps.choices for bits in choices.values()])
        self._starts = np.cumsum([0, *map(len, self._steps.choices)])
        draws = list(self._gibbs(model, examples, np.random.default_rng(model.seed)))[WARM_UP:]
        self._weights = np.concatenate([draw.weights for draw in draws[-STEPS:]])
        self._shares = np.concatenate([draw.shares for draw in draws[-STEPS:]]) / STEPS
        self.chances = [np.mean([draw.chance for draw in draws if draw.example == i]) for i in range(len(examples))]

    def can_cast(self, scene: Scene) -> bool:
        return math.perm(len(scene.shapes), min(len(scene.shapes), self._named)) <= MOST_CASTS

    def bits(self, scene: Scene) -> float:
        logs = self._logs(self._costs(scene), self._weights, {})
        return -float(logs.max() + math.log2(self._shares @ np.exp2(logs - logs.max()).sum(1)))

    def _costs(self, scene: Scene) -> Any:
        if (costs := self._steps.costs(scene)) is None:
            raise NotStepwiseError
        return costs

    def _gibbs(self, model: Model, examples: Sequence[Any], rng: np.random.Generator) -> Iterator[_Draw]:
        known: list[dict[int, Array]] = [{} for _ in examples]
        tables = [
            self._table(costs, range(len(self._claims)), rows) for costs, rows in zip(examples, known, strict=True)
        ]
        rows = np.array(
            [table[:, self._start(*each)] for table, *each in zip(tables, examples, model.inputs, strict=True)]
        )
        groups = np.array([casting.alternative for casting in model.inputs])
        for i in islice(cycle(rng.permutation(len(examples))), WARM_UP + max(STEPS, len(examples))):
            groups[i] = -1
            labels = [*np.unique(groups[groups >= 0]), groups.max() + 1]
            sizes = np.array([(groups == label).sum() or NOVELTY for label in labels])
            logs = self._logs(examples[i], self._posteriors(rows, groups, labels), known[i])
            chances = np.exp2(logs - logs.max()) * sizes[:, None] / sizes.sum()
            group, cast = divmod(rng.choice(chances.size, p=chances.ravel() / chances.sum()), chances.shape[1])
            groups[i], rows[i] = labels[group], tables[i][:, cast]
            used, sizes = np.unique(groups, return_counts=True)
            weights = self._posteriors(rows, groups, used)
            yield _Draw(weights, sizes / len(groups), i, logs.max() + math.log2(chances.sum()))

    def _start(self, costs: Any, casting: Any) -> int:
        """The first cast that starts as the best program's does."""
        wanted = tuple(casting.shapes[: self._named])
        found = bisect_left(range(len(costs.base)), wanted, key=lambda n: costs.input(n).shapes)
        return min(found, len(costs.base) - 1)

    def _table(self, costs: Any, constraints: Any, known: dict[int, Array]) -> Array:
        """The bits of each of these constraints under each cast. What a hook forbids is only very dear here."""
        for i in constraints:
            if i not in known:
                self._clock()
                step, constraint = self._claims[i]
                known[i] = np.minimum(costs.steps[step](constraint), 100, dtype=np.float32)
        return np.array([known[i] for i in constraints])

    def _posteriors(self, rows: Array, groups: Array, labels: Any) -> Array:
        """For each alternative, the chance of each constraint at its step."""
        bits = self._prices * OCCAM + np.array([rows[groups == label].sum(0) for label in labels])
        starts, sizes = self._starts[:-1], np.diff(self._starts)
        odds = np.exp2(np.minimum.reduceat(bits, starts, axis=1).repeat(sizes, axis=1) - bits)
        chances: Array = odds / np.add.reduceat(odds, starts, axis=1).repeat(sizes, axis=1)
        return chances

    def _logs(self, costs: Any, weights: Array, known: dict[int, Array]) -> Array:
        """The logarithm of the chance of the scene with each cast, under each row of `weights`."""
        self._clock()
        logs = -np.minimum(costs.base, 1e6)
        is_likely = weights.mean(0) > NEGLIGIBLE
        is_likely[self._starts[:-1]] = (
            True  # A step's first constraint says nothing. It is what counts if the others fail.
        )
        for start, end in pairwise(self._starts):
            likely = start + np.flatnonzero(is_likely[start:end])
            bits = self._table(costs, likely.tolist(), known)
            least = bits.min(0)
            logs = logs + np.log2(weights[:, likely] @ np.exp2(least - bits) + 1e-300) - least
        return np.asarray(logs)
