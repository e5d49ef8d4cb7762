"""Labels new pictures by one-against-one classification, and validates that by leaving out one example at a time.

Each two classes get a `Rule`, which is a weighted vote of a few tests and returns the probability of the first class.
The tests come from two searches: for a single statement that tells the classes apart, and for an arrangement of shapes
in each class.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from itertools import combinations

import numpy as np

from upsynth import Comparison, Dataset, Model, Picture, Prediction, TimeBudget
from upsynth_vision.extended.classifier.arrangements import ArrangementSearch
from upsynth_vision.extended.classifier.rules import Examples, HooksNotStepwiseError, Labels, Rule
from upsynth_vision.extended.classifier.statements import StatementSearch
from upsynth_vision.extended.classifier.tuning import TUNING
from upsynth_vision.rendering import marked
from upsynth_vision.scene import Scene


def compare(models: Mapping[str, Model], queries: Dataset, seconds: float) -> Comparison | None:
    """Returns the queries' labels, the rules and their validation, from a model of each label's examples.

    Returns None if a user's hooks have costs that this classifier cannot read. The models' own programs then decide.
    """
    budget = TimeBudget(seconds)
    try:
        pairs = [ClassPair(labels, models, budget) for labels in combinations(models, 2)]
    except HooksNotStepwiseError:
        return None
    except TimeoutError:
        return Comparison((), None, {}, finished=False)
    difference = " ".join(filter(None, (pair.difference() for pair in pairs))) or None
    rules = {pair.labels: pair.rule for pair in pairs}
    predictions = [_predict(query.name, query.value, rules) for query in budget.iterate(queries.observations)]
    finished = not budget.cut_short
    held_out = _leave_one_out(models, pairs, budget)
    text = "\n".join(pair.rule.text(pair.labels, len(pair.examples.scenes)) for pair in pairs)
    return Comparison(predictions, difference, held_out, rule=text, finished=finished, view=partial(_view, rules))


def _leave_one_out(
    models: Mapping[str, Model], pairs: list[ClassPair], budget: TimeBudget
) -> dict[str, list[Prediction]]:
    """Returns predictions for each label's examples, by rules learned without them. The labels take turns."""
    held_out: dict[str, list[Prediction]] = {label: [] for label in models}
    folds = sorted((number, label) for label, model in models.items() for number in _left_out(model))
    for number, label in budget.iterate(folds):
        example = models[label].observations[number]
        rules = {pair.labels: pair.rule_without(label, number) for pair in pairs}
        held_out[label].append(_predict(example.name, example.value, rules))
    return held_out


def _view(rules: Mapping[Labels, Rule], scene: Scene) -> Picture:
    """Returns a picture in which the shapes that each rule's best test is about are marked."""
    names = {shape: name for rule in rules.values() for shape, name in rule.voters[0].test.marks(scene)}
    return marked(scene, names.items())


def _left_out(model: Model) -> range:
    """Returns the numbers of the examples that validation leaves out, spread evenly over the class."""
    count = len(model.observations)
    return range(0, count if count > 1 else 0, math.ceil(count / TUNING.most_left_out))


def _predict(name: str, scene: Scene, rules: Mapping[Labels, Rule]) -> Prediction:
    """Returns a prediction in which a label's bits are -log2 of the probability that it beats every other label."""
    bits = {label: 0.0 for labels in rules for label in labels}
    for (first, second), rule in rules.items():
        probability = rule.probability(scene)
        bits[first] -= math.log2(probability)
        bits[second] -= math.log2(1 - probability)
    return Prediction.of(name, bits)


class ClassPair:
    """Two classes, and the rule that tells them apart. Their examples are numbered in one list, first class first."""

    def __init__(self, labels: Labels, models: Mapping[str, Model], budget: TimeBudget) -> None:
        first, second = (models[label] for label in labels)
        scenes = [observation.value for model in (first, second) for observation in model.observations]
        self.labels = labels
        self.examples = Examples(scenes, np.arange(len(scenes)) < len(first.observations))
        self._offsets = dict(zip(labels, (0, len(first.observations)), strict=True))
        left_out = [self._offsets[label] + number for label in labels for number in _left_out(models[label])]
        self._statements = StatementSearch(first, self.examples, labels, left_out, budget)
        self._arrangements: ArrangementSearch | None = None
        with suppress(TimeoutError):
            self._arrangements = ArrangementSearch(first, self.examples, budget.share(TUNING.arrangement_time_share))
        self.rule = self._rule(None)

    def _rule(self, left_out: int | None) -> Rule:
        candidates = self._statements.candidates(left_out)
        if self._arrangements:
            candidates += self._arrangements.candidates(left_out)
        return Rule.of(candidates)

    def rule_without(self, label: str, number: int) -> Rule:
        """Returns the rule that is learned without one example of a label."""
        return self._rule(self._offsets[label] + number) if label in self.labels else self.rule

    def difference(self) -> str | None:
        """Returns the best test as a sentence, or None if chance could have given it."""
        is_convincing = self.rule.voters[0].log_odds > TUNING.convincing_log_odds
        return self.rule.difference(self.labels, self.examples) if is_convincing else None
