"""The blanks of statements: what may fill each, and at what share of the prior."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from upsynth_vision.extended.facts.measures import OF_GROUP, OF_SHAPE, PATTERNS, RELATIONS, Measure
from upsynth_vision.extended.facts.sorts import (
    ANY,
    BASIC_PAIRS,
    PAIRS,
    PROPERTIES,
    SINGLES,
    SUBJECTS,
    Aspect,
    Sort,
    aspect_of,
    chance_of,
)
from upsynth_vision.layout import Array

CONTRAST = 12
"""Two sorts are so many times likelier to be compared if they differ in one respect, as "filled" and "outlined" do."""


class Axis:
    """The options for a blank, with each one's share of the prior, aspects, and chance."""

    def __init__(
        self, weights: Mapping[Any, float], aspect: Callable[[Any], int], chance: Callable[[Any], float]
    ) -> None:
        self.options = list(weights)
        self.index = {option: i for i, option in enumerate(weights)}
        self.weights = np.array(list(weights.values()))
        self.aspects = np.array([int(aspect(option)) for option in weights])
        self.chances = np.array([chance(option) for option in weights])


class SortAxis(Axis):
    def __init__(self, *parts: tuple[float, Mapping[Sort, float]]) -> None:
        """Each part is a share of the prior, and the sorts that divide it by their weights."""
        weights: dict[Sort, float] = defaultdict(float)
        for share, sorts in parts:
            total = sum(sorts.values())
            for sort, weight in sorts.items():
                weights[sort] += share * weight / total
        super().__init__(weights, aspect_of, chance_of)
        rows = {name: i for i, name in enumerate(PROPERTIES)}
        self.rows = np.array([[*(rows[name] for name in sort), -1, -1][:2] for sort in self.options]).T

    @cached_property
    def contrasts(self) -> Array:
        """How much likelier each pair of sorts is to be compared."""
        aspects = np.array([*(each.aspect for each in PROPERTIES.values()), 0])[self.rows]
        differ = (self.rows[:, :, None] != self.rows[:, None]).sum(0)
        alike = (aspects[:, :, None] == aspects[:, None]).all(0)
        return np.where(alike & (differ == 1), CONTRAST, 1.0)


def _named(table: Mapping[str, Any]) -> Axis:
    return Axis(
        {name: each.weight for name, each in table.items()}, lambda n: table[n].aspect, lambda n: table[n].chance
    )


def _marked(table: Mapping[str, Measure]) -> Axis:
    """A measure, a side and a mark."""

    def chance(option: tuple[str, str, float]) -> float:
        marks = table[option[0]].marks
        under = (marks.index(option[2]) + 1) / (len(marks) + 1)
        return under if option[1] == "under" else 1 - under

    weights = {
        (n, side, x): m.weight / len(m.marks) for side in ("over", "under") for n, m in table.items() for x in m.marks
    }
    return Axis(weights, lambda option: table[option[0]].aspect, chance)


def _numbers(numbers: range, aspect: int = 0) -> Axis:
    return Axis({n: 1 / (n + 1) for n in numbers}, lambda n: aspect, float)


SORTS = SortAxis((0.68, SINGLES), (0.17, PAIRS), (0.15, BASIC_PAIRS))
PREDICATES = SortAxis((1, SINGLES))
BASICS = SortAxis((1, SUBJECTS))
TOPICS = SortAxis((0.6, {ANY: 1}), (0.4, SUBJECTS))
GROUPS = SortAxis((0.45, {ANY: 1}), (0.45, SUBJECTS), (0.1, BASIC_PAIRS))
PARTIES = SortAxis((0.25, {ANY: 1}), (0.75, SUBJECTS))
COUNTED = SortAxis((0.7, SINGLES), (0.3, BASIC_PAIRS))
RIVALS = SortAxis((0.65, SUBJECTS), (0.35, BASIC_PAIRS))
TRAITS = SortAxis((1, {sort: weight for sort, weight in SINGLES.items() if weight > 2}))
LINKS, FORMATIONS = _named(RELATIONS), _named(PATTERNS)
SHAPE_MARKS, GROUP_MARKS = _marked(OF_SHAPE), _marked(OF_GROUP)
FEW, COUNTS = _numbers(range(1, 7)), _numbers(range(10), Aspect.COUNT)
CLUSTERS = _numbers(range(2, 7), Aspect.PLACE)
