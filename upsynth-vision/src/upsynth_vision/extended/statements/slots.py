"""The slots of statement templates: the options that may fill each blank, and their prior probabilities."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from itertools import combinations, product
from typing import Any

import numpy as np

from upsynth_vision.extended.statements.measures import (
    OF_GROUP,
    OF_SHAPE,
    PAIR_CONDITIONS,
    PATTERNS,
    RELATIONS,
    Measure,
)
from upsynth_vision.extended.statements.properties import (
    ANY,
    BASIC_PAIRS,
    COLOURLESS_PAIRS,
    PAIRS,
    PROPERTIES,
    SINGLES,
    SUBJECTS,
    Aspect,
    Category,
    aspect_of,
    chance_of,
)


class Slot:
    """The options for a blank, with each one's share of the prior, aspects, and chance."""

    def __init__(
        self, weights: Mapping[Any, float], aspect: Callable[[Any], int], chance: Callable[[Any], float]
    ) -> None:
        self.options = list(weights)
        self.index = {option: i for i, option in enumerate(weights)}
        self.weights = np.array(list(weights.values()))
        self.aspects = np.array([int(aspect(option)) for option in weights])
        self.chances = np.array([chance(option) for option in weights])


class CategorySlot(Slot):
    def __init__(self, *parts: tuple[float, Mapping[Category, float]]) -> None:
        """Each part is a share of the prior, and the categories that divide it by their weights."""
        weights: dict[Category, float] = defaultdict(float)
        for share, categories in parts:
            total = sum(categories.values())
            for category, weight in categories.items():
                weights[category] += share * weight / total
        super().__init__(weights, aspect_of, chance_of)
        rows = {name: i for i, name in enumerate(PROPERTIES)}
        self.rows = np.array([[*(rows[name] for name in category), -1, -1][:2] for category in self.options]).T


def _named(table: Mapping[str, Any]) -> Slot:
    return Slot(dict.fromkeys(table, 1), lambda name: table[name].aspect, lambda name: table[name].chance)


def _thresholds(table: Mapping[str, Measure]) -> Slot:
    """A measure, a side and a threshold."""

    def chance(option: tuple[str, str, float]) -> float:
        thresholds = table[option[0]].thresholds
        under = (thresholds.index(option[2]) + 1) / (len(thresholds) + 1)
        return under if option[1] == "under" else 1 - under

    weights = {
        (name, side, threshold): 1 / len(measure.thresholds)
        for side in ("over", "under")
        for name, measure in table.items()
        for threshold in measure.thresholds
    }
    return Slot(weights, lambda option: table[option[0]].aspect, chance)


def _pairings() -> Slot:
    """One condition on a pair of shapes, or two about different things. Each length has half of the prior."""
    conditions = PAIR_CONDITIONS
    doubles = [(a, b) for a, b in combinations(conditions, 2) if conditions[a].aspect != conditions[b].aspect]
    weights: dict[tuple[str, ...], float] = {(name,): 1 / len(conditions) for name in conditions}
    weights |= dict.fromkeys(doubles, 1 / len(doubles))
    return Slot(
        weights,
        # Named shapes can say that two are copies, so these count as places, and are not said beside them.
        lambda names: Aspect.PLACE | conditions[names[0]].aspect | conditions[names[-1]].aspect,
        lambda names: math.prod(conditions[name].chance for name in names),
    )


def _numbers(numbers: range, aspect: int = 0) -> Slot:
    return Slot({n: 1 / (n + 1) for n in numbers}, lambda n: aspect, float)


CATEGORIES = CategorySlot((0.68, SINGLES), (0.17, PAIRS), (0.15, BASIC_PAIRS))
PREDICATES = CategorySlot((1, SINGLES))
BASICS = CategorySlot((1, SUBJECTS))
MEASURED = CategorySlot((0.6, {ANY: 1}), (0.4, SUBJECTS))
GROUPS = CategorySlot((0.45, {ANY: 1}), (0.45, SUBJECTS), (0.1, COLOURLESS_PAIRS))
RELATED = CategorySlot((0.25, {ANY: 1}), (0.75, SUBJECTS))
COUNTED = CategorySlot((0.7, SINGLES), (0.3, BASIC_PAIRS))
COMPARED = CategorySlot((0.65, SUBJECTS), (0.35, COLOURLESS_PAIRS))
EQUATED = CategorySlot((1, {category: weight for category, weight in SINGLES.items() if weight > 2}))
RELATION_NAMES, PATTERN_NAMES = _named(RELATIONS), _named(PATTERNS)
SHAPE_THRESHOLDS, GROUP_THRESHOLDS = _thresholds(OF_SHAPE), _thresholds(OF_GROUP)
FEW, COUNTS = _numbers(range(1, 7)), _numbers(range(10), Aspect.COUNT)
CLUSTERS = _numbers(range(2, 7), Aspect.PLACE)
PAIRINGS = _pairings()
PLACES = Slot(dict.fromkeys(product(range(5, 100, 5), repeat=2), 1), lambda _: Aspect.PLACE, lambda _: 0.02)
"""Per cent of the picture's longer side, from its top left corner."""
DIRECTIONS = Slot(dict.fromkeys(range(0, 180, 15), 1), lambda _: Aspect.POSE, lambda _: 0.1)
