"""The options that may fill the blanks of a statement's template.

The template "every _ is _ every _" has three blanks: a category, a relation and a category. A *category* is a tuple of
up to two properties of a shape, such as ("triangle", "red"), and `ANY` is the empty one. A `Slot` lists one blank's
options. A grid of statements has an axis for each slot, so the templates with many blanks get the smaller slots.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping
from itertools import combinations, product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from upsynth_vision.extended.statements import measures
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
)


class Slot:
    """The options for a blank. The arrays have an entry for each option, and may be given as one value for all."""

    def __init__(self, weights: Mapping[Any, float], aspects: ArrayLike, chances: ArrayLike = np.nan) -> None:
        self.options = list(weights)
        self.index = {option: i for i, option in enumerate(weights)}
        self.weights = np.array(list(weights.values()))  # The relative prior probability that it is chosen.
        self.aspects = np.full(len(weights), aspects, int)  # What it is about, as `Aspect` flags.
        self.chances = np.full(len(weights), chances, float)  # The probability that it holds by accident.


class CategorySlot(Slot):
    """A slot of categories. Its prior is a mixture: each part is a share, and categories that divide it by weight."""

    def __init__(self, *parts: tuple[float, Mapping[Category, float]]) -> None:
        weights: dict[Category, float] = defaultdict(float)
        for share, categories in parts:
            total = sum(categories.values())
            for category, weight in categories.items():
                weights[category] += share * weight / total
        numbers = {name: number for number, name in enumerate(PROPERTIES)}
        self.property_numbers = np.full((2, len(weights)), -1)
        """Each category's two properties, as positions in `PROPERTIES`. -1 stands for one that always holds."""
        for option, category in enumerate(weights):
            for row, name in enumerate(category):
                self.property_numbers[row, option] = numbers[name]
        aspects = np.array([*(int(prop.aspect) for prop in PROPERTIES.values()), 0])
        chances = np.array([*(prop.chance for prop in PROPERTIES.values()), 1])
        super().__init__(weights, aspects[self.property_numbers].sum(0), chances[self.property_numbers].prod(0))


def _conditions(table: Mapping[str, measures.Condition]) -> Slot:
    """Returns a slot of the names in a table, all equally probable."""
    conditions = table.values()
    return Slot(dict.fromkeys(table, 1), [one.aspect for one in conditions], [one.chance for one in conditions])


def _thresholds(table: Mapping[str, measures.Measure]) -> Slot:
    """Returns a slot of options such as ("size", "over", 36). Each measure is equally probable."""
    weights, aspects, chances = {}, [], []
    for side, (name, measure) in product(("over", "under"), table.items()):
        for rank, threshold in enumerate(measure.thresholds, 1):
            chance_under = rank / (len(measure.thresholds) + 1)
            weights[name, side, threshold] = 1 / len(measure.thresholds)
            aspects.append(measure.aspect)
            chances.append(chance_under if side == "under" else 1 - chance_under)
    return Slot(weights, aspects, chances)


def _pairings() -> Slot:
    """Returns a slot of one condition on two shapes, or two about different aspects. Each length has half the prior."""
    table = measures.PAIR_CONDITIONS
    doubles = [(a, b) for a, b in combinations(table, 2) if table[a].aspect != table[b].aspect]
    weights: dict[tuple[str, ...], float] = {(name,): 1 / len(table) for name in table}
    weights |= dict.fromkeys(doubles, 1 / len(doubles))
    # A program that names shapes can say that two are copies. Counting these as places keeps them out of it.
    aspects = [Aspect.PLACE | table[names[0]].aspect | table[names[-1]].aspect for names in weights]
    return Slot(weights, aspects, [math.prod(table[name].chance for name in names) for names in weights])


def _numbers(numbers: range, aspect: int = 0) -> Slot:
    """Returns a slot of numbers, in which the smaller are more probable."""
    return Slot({number: 1 / (number + 1) for number in numbers}, aspect)


# SINGLES and PAIRS have categories of one property and of two. SUBJECTS and BASIC_PAIRS have only everyday ones.
CATEGORIES = CategorySlot((0.68, SINGLES), (0.17, PAIRS), (0.15, BASIC_PAIRS))  # "some shape is _"
PREDICATES = CategorySlot((1, SINGLES))  # "every circle is _"
BASICS = CategorySlot((1, SUBJECTS))  # "every _ is red"
MEASURED = CategorySlot((0.6, {ANY: 1}), (0.4, SUBJECTS))  # "some _ spans over 36% of the picture"
GROUPS = CategorySlot((0.45, {ANY: 1}), (0.45, SUBJECTS), (0.1, COLOURLESS_PAIRS))  # "the _ lie in a line"
RELATED = CategorySlot((0.25, {ANY: 1}), (0.75, SUBJECTS))  # "some _ is above a _"
COUNTED = CategorySlot((0.7, SINGLES), (0.3, BASIC_PAIRS))  # "there are exactly 2 _"
COMPARED = CategorySlot((0.65, SUBJECTS), (0.35, COLOURLESS_PAIRS))  # "there are more _ than _"
EQUATED = CategorySlot((1, {category: weight for category, weight in SINGLES.items() if weight > 2}))  # "_ just when _"
RELATION_NAMES, PATTERN_NAMES = _conditions(measures.RELATIONS), _conditions(measures.PATTERNS)
SHAPE_THRESHOLDS, GROUP_THRESHOLDS = _thresholds(measures.OF_SHAPE), _thresholds(measures.OF_GROUP)
FEW, COUNTS = _numbers(range(1, 7)), _numbers(range(10), Aspect.COUNT)
CLUSTERS = _numbers(range(2, 7), Aspect.PLACE)
PAIRINGS = _pairings()
PLACES = Slot(dict.fromkeys(product(range(5, 100, 5), repeat=2), 1), Aspect.PLACE, chances=0.02)
"""Per cent of the picture's longer side, from its top left corner."""
DIRECTIONS = Slot(dict.fromkeys(range(0, 180, 15), 1), Aspect.POSE, chances=0.1)
