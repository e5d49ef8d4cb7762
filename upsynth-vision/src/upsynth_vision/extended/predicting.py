"""The bits of a new picture under a class, averaged over programs.

Three examples leave many programs nearly as short as the best, and an accident in them looks like a rule. Once the
examples' roles are cast, a program's statements are independent, so the average over all programs is a product of small
sums. The casts, and which examples share an alternative, are drawn by Gibbs sampling from the best program's.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import cycle, islice, product
from typing import Any, NamedTuple

import numpy as np

from upsynth import Dataset, Grammar, Model, Prediction, Sketch
from upsynth_vision.extended.denotation import Claim, claim_of
from upsynth_vision.extended.grammar import sketches
from upsynth_vision.extended.noise import Evidence
from upsynth_vision.layout import Array

WARM_UP, STEPS = 9, 18
OCCAM = 0.8
"""The weight of a claim's price. With few examples, a weak rule that always holds is worth more than its bits say."""
NOVELTY = 0.1
"""The weight, in examples, of an example's being an alternative of its own."""
BEAM = 1000
"""With more partial casts than this, a sample of them stands for all."""
NEGLIGIBLE = 2e-3
"""A claim or a sketch with less chance than this is left out of the sums."""


class _Step(NamedTuple):
    """Each alternative's chance of each claim, and share of the examples; and log2 of the redrawn example's chance."""

    weights: Array
    shares: Array
    chance: float


def predict(models: Mapping[str, Model], queries: Dataset) -> Iterator[Prediction]:
    averages = {label: [_Average(model, sketch) for sketch in _rivals(model)] for label, model in models.items()}
    for query in queries.observations:
        evidence = Evidence(query.value)
        yield Prediction.of(query.name, {label: _bits(rivals, evidence) for label, rivals in averages.items()})


def _rivals(model: Model) -> list[Sketch]:
    """The best program's sketch, any that has mutual claims, and the fullest.

    Extra roles may carry a rule that is not quite worth its bits.
    """
    plain = [each for each in sketches(model.context) if each.bounds.alternatives == 1]
    best = next(each for each in plain if each.bounds.named == model.objective.sketch.bounds.named)
    fullest = [each for each in plain if each.bounds.loose][-1]
    return list(dict.fromkeys([*plain[:1] * plain[0].bounds.mutual, best, fullest]))


def _bits(rivals: Sequence[_Average], evidence: Evidence) -> float:
    merits = np.array([each.merit for each in rivals])
    merits -= np.logaddexp2.reduce(merits)
    terms = [merit - each(evidence) for each, merit in zip(rivals, merits, strict=True) if 2**merit > NEGLIGIBLE]
    return -float(np.logaddexp2.reduce(terms))


class _Average:
    """The average over one sketch. Its `merit` is the logarithm of the chance of each example given the others."""

    def __init__(self, model: Model, sketch: Sketch) -> None:
        self._named, self._seed = sketch.bounds.named, model.seed
        slots = [_claims(sketch.grammar, part, role) for part, role in _slots(self._named)]
        self._claims = [claim for slot in slots for claim in slot]
        self._prices = np.array([bits for slot in slots for bits in slot.values()])
        self._starts = np.cumsum([0, *map(len, slots)])
        steps = list(self._gibbs(model, np.random.default_rng(model.seed)))[WARM_UP:]
        self._weights = np.concatenate([step.weights for step in steps])
        self._shares = np.concatenate([step.shares for step in steps]) / len(steps)
        self.merit = float(np.mean([step.chance for step in steps])) * len(model.observations)

    def __call__(self, evidence: Evidence) -> float:
        _, logs = self._casts(evidence, self._weights, np.random.default_rng(self._seed))
        return -float(logs.max() + math.log2(self._shares @ np.exp2(logs - logs.max()).sum(1)))

    def _gibbs(self, model: Model, rng: np.random.Generator) -> Iterator[_Step]:
        examples = [Evidence(each.value) for each in model.observations]
        rows = np.empty((len(examples), len(self._claims)))
        for row, example, casting in zip(rows, examples, model.inputs, strict=True):
            cast = dict.fromkeys([*casting.shapes, *range(example.count)])
            row[:] = self._row(example, tuple(cast)[: self._named])
        groups = np.array([casting.alternative for casting in model.inputs])
        for i in islice(cycle(rng.permutation(len(examples))), WARM_UP + STEPS):
            groups[i] = -1
            labels = [*np.unique(groups[groups >= 0]), groups.max() + 1]
            sizes = np.array([(groups == label).sum() or NOVELTY for label in labels])
            casts, logs = self._casts(examples[i], self._posteriors(rows, groups, labels), rng)
            chances = np.exp2(logs - logs.max()) * sizes[:, None] / sizes.sum()
            group, chosen = divmod(rng.choice(chances.size, p=chances.ravel() / chances.sum()), len(casts))
            groups[i], rows[i] = labels[group], self._row(examples[i], tuple(casts[chosen].tolist()))
            used, sizes = np.unique(groups, return_counts=True)
            yield _Step(
                self._posteriors(rows, groups, used), sizes / len(groups), logs.max() + math.log2(chances.sum())
            )

    def _row(self, evidence: Evidence, cast: tuple[int, ...]) -> Array:
        return np.array([evidence.bits(claim, cast) for claim in self._claims])

    def _posteriors(self, rows: Array, groups: Array, labels: Iterable[int]) -> Array:
        """For each alternative, the chance of each claim at its slot."""
        bits = self._prices * OCCAM + np.array([rows[groups == label].sum(0) for label in labels])
        starts, sizes = self._starts[:-1], np.diff(self._starts)
        odds = np.exp2(np.minimum.reduceat(bits, starts, axis=1).repeat(sizes, axis=1) - bits)
        chances: Array = odds / np.add.reduceat(odds, starts, axis=1).repeat(sizes, axis=1)
        return chances

    def _casts(self, evidence: Evidence, weights: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """Casts, and the logarithm of the chance of the scene with each, under each row of `weights`."""
        size = evidence.count
        casts, logs = np.zeros((1, 0), int), np.zeros((len(weights), 1))
        for slot, (part, role) in enumerate(_slots(self._named)):
            if part == "form" and role < min(size, self._named):
                casts, logs = _thinned(casts, logs, rng)
                parents, shapes = np.nonzero((casts[:, :, None] != np.arange(size)).all(1))
                casts, logs = np.column_stack([casts[parents], shapes]), logs[:, parents] - math.log2(size - role)
            start, end = self._starts[slot : slot + 2]
            # A slot's first claim says nothing. It stays, as it is what counts when the others fail.
            likely = start + np.flatnonzero(np.append(True, weights[:, start + 1 : end].mean(0) > NEGLIGIBLE))
            cast = tuple(np.ascontiguousarray(casts.T))
            bits = np.empty((len(likely), len(casts)))
            for row, claim in zip(bits, likely, strict=True):
                row[:] = evidence.bits(self._claims[claim], cast)
            least = bits.min(0)
            logs = logs + np.log2(weights[:, likely] @ np.exp2(least - bits) + 1e-300) - least
        return casts, logs


def _slots(named: int) -> Sequence[tuple[str, int]]:
    return [("count", 0), ("style", 0), ("scale", 0), *((p, r) for r in range(named + 1) for p in ("form", "place"))]


def _claims(grammar: Grammar, part: str, role: int) -> dict[Claim, float]:
    """All that the grammar can say at one slot, with the bits of saying it."""
    found = {}
    for rule in grammar.productions[part]:
        holes: Any = rule.parts
        for args in product(*(hole.values() for hole in holes)):
            if claim := claim_of(rule.name, role, *args):
                found[claim] = grammar.choice_bits(part, rule) + sum(
                    h.cost(a) for h, a in zip(holes, args, strict=True)
                )
    return found


def _thinned(casts: Array, logs: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """About `BEAM` of the casts, weighted so that sums over them stay unbiased."""
    if len(casts) <= BEAM:
        return casts, logs
    shares = np.exp2(logs - logs.max(1, keepdims=True))
    merit = (shares / shares.sum(1, keepdims=True)).mean(0)
    chances = np.minimum(1, BEAM * merit)
    kept = rng.random(len(casts)) < chances
    return casts[kept], logs[:, kept] - np.log2(chances[kept])
