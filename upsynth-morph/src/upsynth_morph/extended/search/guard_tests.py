"""Every test that the guard of a rule could make, with its price, in arrays that score them all at once.

A *guard* says where an affix or a sound rule applies. It is a conjunction of tests, such as "is plural" and "the last
segment is a vowel". A spot where the rule could apply is an *item*: a row of integers. Its first columns hold the
segment at each *place* that a guard can see. The others hold its feature in each category, such as case, or 0 for none.

A test admits some values of one column. Tests are numbered in three blocks: each single value of each column, each
class of segments at each place, and four lists of values for each column, which are chosen anew to suit the items.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from upsynth import Node, Pricing
from upsynth_morph.extended.rules.affixes import ENDING_CLASSES
from upsynth_morph.extended.rules.morphology import CLASSES, class_feature
from upsynth_morph.extended.rules.sound_rules import FLAG_PLACES, TARGET
from upsynth_morph.extended.saved import Place
from upsynth_morph.extended.search.state.data import Booleans, Floats, TrainingData
from upsynth_morph.extended.search.tuning import Guards
from upsynth_morph.extended.segments.alphabet import EDGE, SUFFIX, SegmentSet

FORBIDDEN = Pricing.FORBIDDEN
ALLOWING, BARRING = slice(0, 2), slice(2, 4)
"""Of a column's four lists, two name the values that they allow, and two those that they bar."""


class Test(NamedTuple):
    """Admits the items whose value in one column is `allowed`."""

    column: int
    allowed: Booleans
    bits: float
    is_disjunction: bool = False
    """Whether it asks for one of several features. A guard can have only one such test."""


class ScoredTests(NamedTuple):
    """Every test, on each of several sets of items. The first three arrays are by set and test."""

    gain: Floats
    """The sum of the positive gains of the items that the test admits."""
    harm: Floats
    """The sum of their losses."""
    bits: Floats
    lists: Booleans
    """The values that the lists admit, by set, list, column and value."""


def feature_categories(data: TrainingData) -> list[list[str]]:
    """Groups features that never share a cell, such as the cases, by greedy graph colouring. The classes come last."""
    counts, columns_with = Counter(feature for cell in data.cells for feature in cell.features), defaultdict(list)
    for column in data.columns:
        for feature in column:
            columns_with[feature].append(column)
    categories: list[list[str]] = []
    numbers: dict[str, int] = {}
    for feature in sorted(counts, key=lambda name: (-counts[name], name)):
        taken = {numbers.get(other) for column in columns_with[feature] for other in column}
        numbers[feature] = next(number for number in range(len(categories) + 1) if number not in taken)
        if numbers[feature] == len(categories):
            categories.append([])
        categories[numbers[feature]].append(feature)
    return [*categories, list(map(class_feature, CLASSES)), list(ENDING_CLASSES)]


class GuardTests:
    """The tests at some `places` and on some `categories` of features.

    The grammar writes a test of a place with the `rule` of the non-terminal `symbol`, which gives the test its price.
    """

    def __init__(
        self, data: TrainingData, places: Sequence[Place], categories: Sequence[Sequence[str]], symbol: str, rule: str
    ) -> None:
        self._data, self._encoder, alphabet = data, data.encoder, data.alphabet
        self._categories, self._places = categories, len(places)
        self.width = len(places) + len(categories)
        """The number of an item's columns."""
        self.values = max([alphabet.size, *(len(category) + 1 for category in categories)])
        """The number of values that a column can have."""
        self._segment_places = len([place for place in places if place not in FLAG_PLACES])  # These come first.

        named = [members | edge for members in alphabet.named_classes.values() for edge in (set(), {EDGE}) if members]
        classes = list(dict.fromkeys([*named, *alphabet.natural_classes]))
        self._classes = np.array([self._mask(members) for members in classes])
        self._membership = self._classes.T.astype(np.float32)

        self._listable = np.zeros((self.width, self.values), bool)
        self._empty_list_bits, self._bits_per_item = np.full((2, self.width), FORBIDDEN), np.ones((2, self.width))
        """Row 0 is for a list of allowed values, and row 1 for a list of barred ones."""
        value_bits = np.full((self.width, self.values), FORBIDDEN)
        class_bits = self._price_places(places, classes, symbol, rule, value_bits)
        self._price_features(value_bits)
        self._fixed_bits = np.concatenate([value_bits.ravel(), class_bits.ravel()])

        columns = np.arange(self.width)
        by_class = columns[: self._segment_places].repeat(len(classes))
        self._column_of = np.concatenate([columns.repeat(self.values), by_class, *[columns] * BARRING.stop])
        self.is_of_features = self._column_of >= self._places
        """For each test, whether it is about features."""

    def _mask(self, segments: SegmentSet) -> list[bool]:
        return [chr(code) in segments for code in range(self.values)]

    def _list_prices(self, symbol: str, rule: str, *parts: Any, item: tuple[str, ...]) -> tuple[float, float]:
        """Returns what a list costs when it is empty, and for each item, by extrapolating from two and three items."""
        two, three = (self._encoder.bits(symbol, Node(rule, *parts, item * n)) for n in (2, 3))
        return 3 * two - 2 * three, max(0.1, three - two)

    def _price_places(
        self, places: Sequence[Place], classes: Sequence[SegmentSet], symbol: str, rule: str, value_bits: Floats
    ) -> Floats:
        """Fills in the prices of single segments and of lists at each place. Returns those of the classes."""
        encoder, alphabet = self._encoder, self._data.alphabet

        def bits(segments: SegmentSet) -> float:
            return encoder.bits("letters", encoder.segment_class(segments))

        class_bits, edge = np.full((self._segment_places, len(classes)), FORBIDDEN), alphabet.decode(EDGE)
        own_bits = np.array(list(map(bits, classes)))
        for i, place in enumerate(places):
            if place in FLAG_PLACES:  # A yes-or-no place, whose column has `SUFFIX` for yes.
                value_bits[i, ord(SUFFIX)] = encoder.bits(symbol, Node("flag", place))
            elif tier := alphabet.tiers[place.tier]:
                start = 0 if place == TARGET else encoder.bits(symbol, Node(rule, place, ...))
                list_rule = "one of" if place.tier == "segment" else "one of the vowels"
                allowed = self._list_prices("letters", list_rule, item=edge)
                barred = self._list_prices("letters", "all but", place.tier, False, item=edge)
                self._listable[i] = self._mask(tier | {EDGE})
                self._empty_list_bits[:, i] = start + allowed[0], start + barred[0]
                self._bits_per_item[:, i] = allowed[1], barred[1]
                for segment in tier | {EDGE}:
                    value_bits[i, ord(segment)] = start + bits(frozenset(segment))
                is_impossible = list(map(tier.isdisjoint, classes))
                class_bits[i] = np.where(is_impossible, FORBIDDEN, start + own_bits)
        return class_bits

    def _price_features(self, value_bits: Floats) -> None:
        """Fills in the prices of single features and of lists in each category."""
        bits, counts = self._encoder.bits, Counter(name for cell in self._data.cells for name in cell.features)
        for i, category in enumerate(self._categories, self._places):
            values = slice(1, len(category) + 1)
            self._listable[i, values] = True
            # Of two features that do equally well, the rarer makes the weaker claim, so it wins the tie.
            value_bits[i, values] = [bits("test", Node("has", name)) + 1e-7 * counts[name] for name in category]
            empty, per_item = self._list_prices("test", "has one of", item=(category[0],))
            self._empty_list_bits[:, i] = empty, 0
            self._bits_per_item[:, i] = per_item, bits("test", Node("lacks", category[0]))

    def score(self, histogram: Floats, has_disjunction: Sequence[bool]) -> ScoredTests:
        """Scores every test on some sets of items. A set that `has_disjunction` already may not get another.

        `histogram` sums the items' gains by set, sign (gains and then losses), column and value.
        """
        sets, (lists, list_bits) = len(histogram), self._best_lists(histogram, has_disjunction)
        in_classes = histogram[:, :, : self._segment_places].astype(np.float32) @ self._membership
        in_lists = np.einsum("sgcv,slcv->sglc", histogram, lists.astype(np.float64))
        blocks = [block.reshape(sets, 2, -1) for block in (histogram, in_classes, in_lists)]
        sums: Floats = np.concatenate(blocks, axis=2, dtype=np.float64)
        bits, fixed = np.empty((sets, sums.shape[2])), len(self._fixed_bits)
        bits[:, :fixed], bits[:, fixed:] = self._fixed_bits, list_bits.reshape(sets, -1)
        return ScoredTests(sums[:, 0], sums[:, 1], bits, lists)

    def _best_lists(self, histogram: Floats, has_disjunction: Sequence[bool]) -> tuple[Booleans, Floats]:
        """Returns the values that each list admits, and each list's bits.

        A value is listed if that saves more than it costs. One list of each pair counts all the harm, and the other
        only the part that later tests are not expected to remove.
        """
        gain, harm = histogram[:, None, 0], histogram[:, None, 1]
        net = gain - harm * np.array([1, Guards.LASTING_HARM])[:, None, None]
        allowing_bits, barring_bits = self._bits_per_item[:, :, None]
        lists = np.concatenate([net > allowing_bits, -net > barring_bits], axis=1) & self._listable
        lengths = lists.sum(axis=3)
        bits = self._empty_list_bits.repeat(2, axis=0) + lengths * self._bits_per_item.repeat(2, axis=0)
        bits[lengths == 0] += FORBIDDEN
        # A list of allowed features is a disjunction. It needs two features, and a guard can have only one.
        is_barred = (lengths[:, ALLOWING, self._places :] < 2) | np.array(has_disjunction)[:, None, None]
        bits[:, ALLOWING, self._places :][is_barred] += FORBIDDEN
        lists[:, BARRING] ^= True  # From the barred values to the admitted ones.
        lists[:, BARRING, : self._places] &= self._listable[: self._places]
        return lists, bits

    def test(self, scored: ScoredTests, item_set: int, number: int) -> Test:
        """Returns the test of this number, as it was scored on one set of items."""
        column, bits = int(self._column_of[number]), scored.bits[item_set, number]
        first_class, first_list = self.width * self.values, len(self._fixed_bits)
        if number < first_class:
            return Test(column, np.arange(self.values) == number % self.values, bits)
        if number < first_list:
            return Test(column, self._classes[(number - first_class) % len(self._classes)], bits)
        kind = (number - first_list) // self.width
        return Test(column, scored.lists[item_set, kind, column], bits, kind < ALLOWING.stop and column >= self._places)
