"""Learns the guard of an affix or a sound rule, by a top-down beam search as in the rule learners CN2 and FOIL.

The input is a matrix of *items*, each a place where the rule could apply, and what each item would gain or lose if it
did. An item's columns are the segment at each place that a guard can test, and then its feature in each category (such
as case or number), or 0. The search adds one test at a time, to maximise the admitted gains less the tests' bits.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from upsynth import Node, Pricing
from upsynth_morph.extended.rules.affixes import ENDING_CLASSES, Features, Guard
from upsynth_morph.extended.rules.morphology import CLASSES, class_feature
from upsynth_morph.extended.rules.sound_rules import FLAG_PLACES, TARGET
from upsynth_morph.extended.saved import Place
from upsynth_morph.extended.search.state.data import Booleans, Floats, Integers, TrainingData
from upsynth_morph.extended.search.state.hypothesis import CellFeatures
from upsynth_morph.extended.search.tuning import Evidence, Guards
from upsynth_morph.extended.segments.alphabet import EDGE, SUFFIX, SegmentSet

FORBIDDEN = Pricing.FORBIDDEN


class Test(NamedTuple):
    """Admits the items whose value in one column is `allowed`."""

    column: int
    allowed: Booleans
    bits: float
    is_disjunction: bool
    """Whether it asks for one of several features. A guard can have only one such test."""


class Conjunction(NamedTuple):
    net_gain: float
    """The gains of the items that the tests admit, less the tests' bits."""
    tests: tuple[Test, ...]


class _BeamEntry(NamedTuple):
    tests: tuple[Test, ...]
    rows: Integers
    """The items that the tests admit."""


class _Extensions(NamedTuple):
    """Every test that could be added to each entry of the beam. The first three arrays are by entry and test."""

    gain: Floats
    """The sum of the positive gains that would still be admitted."""
    harm: Floats
    """The sum of the losses that would still be admitted."""
    bits: Floats
    lists: Booleans
    """The values of the listed tests, by entry, kind of list, column and value."""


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


class GuardSearch:
    """All possible tests are numbered, so that one array can score them: first each single value of each column, then
    each class of segments at each place, and last four lists for each column, whose values are chosen anew each time.
    """

    def __init__(
        self, data: TrainingData, places: Sequence[Place], symbol: str, rule: str, *, on_features: bool = True
    ) -> None:
        """The grammar writes a test of one of `places` with the `rule` of the non-terminal `symbol`.

        Unless it is `on_features`, items have no columns for features.
        """
        self._data, self._encoder, alphabet = data, data.encoder, data.alphabet
        self._categories, self.places = feature_categories(data) if on_features else [], len(places)
        self.width = len(places) + len(self._categories)
        self._values = max([alphabet.size, *(len(category) + 1 for category in self._categories)])
        self._segment_places = sum(place not in FLAG_PLACES for place in places)
        self._last_features: tuple[CellFeatures, Integers] | None = None

        named = [members | edge for members in alphabet.named_classes.values() for edge in (set(), {EDGE}) if members]
        classes = list(dict.fromkeys([*named, *alphabet.natural_classes]))
        self._classes = np.array([self._mask(members) for members in classes])
        self._membership = self._classes.T.astype(np.float32)

        self._listable = np.zeros((self.width, self._values), bool)
        self._empty_list_bits, self._bits_per_item = np.full((2, self.width), FORBIDDEN), np.ones((2, self.width))
        """Row 0 is for a list of allowed values, and row 1 for a list of barred ones."""
        value_bits = np.full((self.width, self._values), FORBIDDEN)
        class_bits = self._price_places(places, classes, symbol, rule, value_bits)
        self._price_features(value_bits)
        self._fixed_bits = np.concatenate([value_bits.ravel(), class_bits.ravel()])

        columns = np.arange(self.width)
        by_class = columns[: self._segment_places].repeat(len(classes))
        self._column_of = np.concatenate([columns.repeat(self._values), by_class, *[columns] * 4])
        self._tests_features = self._column_of >= self.places
        """For each test, whether it is about features."""

    def _mask(self, segments: SegmentSet) -> list[bool]:
        return [chr(code) in segments for code in range(self._values)]

    def _list_prices(self, symbol: str, rule: str, *parts: Any, item: tuple[str, ...]) -> tuple[float, float]:
        """What a list costs when it is empty, and for each item."""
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
            if place in FLAG_PLACES:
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
                class_bits[i] = start + own_bits + FORBIDDEN * np.array(list(map(tier.isdisjoint, classes)))
        return class_bits

    def _price_features(self, value_bits: Floats) -> None:
        """Fills in the prices of single features and of lists in each category."""
        bits, counts = self._encoder.bits, Counter(name for cell in self._data.cells for name in cell.features)
        for i, category in enumerate(self._categories, self.places):
            values = slice(1, len(category) + 1)
            self._listable[i, values] = True
            # Of two features that do equally well, the rarer makes the weaker claim, so it wins the tie.
            value_bits[i, values] = [bits("test", Node("has", name)) + 1e-7 * counts[name] for name in category]
            empty, per_item = self._list_prices("test", "has one of", item=(category[0],))
            self._empty_list_bits[:, i] = empty, 0
            self._bits_per_item[:, i] = per_item, bits("test", Node("lacks", category[0]))

    def feature_columns(self, features: CellFeatures) -> Integers:
        """The part of each cell's item that comes from its features."""
        if self._last_features is None or self._last_features[0] is not features:
            numbers = {name: (i, k) for i, names in enumerate(self._categories) for k, name in enumerate(names, 1)}
            columns = np.zeros((len(features.by_cell), len(self._categories)), np.intp)
            for own, cells in features.cells_with.items():
                values = dict(map(numbers.__getitem__, own))
                columns[cells] = [values.get(i, 0) for i in range(len(self._categories))]
            self._last_features = features, columns
        return self._last_features[1]

    def admitted(self, items: Integers, tests: Sequence[Test]) -> Integers:
        rows = np.arange(len(items))
        for test in tests:
            rows = rows[test.allowed[items[rows, test.column]]]
        return rows

    def without_coincidences(self, items: Integers, gains: Floats, tests: tuple[Test, ...]) -> tuple[Test, ...]:
        """Drops each test of segments that keeps out too few lexemes for its bits. The items must be the cells."""
        for test in [test for test in reversed(tests) if test.column < self.places]:
            rows = self.admitted(items, others := tuple(other for other in tests if other is not test))
            kept_out = rows[(gains[rows] < 0) & ~test.allowed[items[rows, test.column]]]
            if not self._data.is_general(kept_out[:200].tolist(), test.bits * Evidence.EXCLUSION_FACTOR):
                tests = others
        return tests

    def guard(self, tests: Sequence[Test]) -> Guard:
        conditions: dict[int, SegmentSet] = {}
        every = some = none = Features()
        for column, allowed, _, is_disjunction in tests:
            if column < self.places:
                segments = frozenset(map(chr, np.flatnonzero(allowed)))
                conditions[column] = conditions.get(column, segments) & segments
                continue
            category = self._categories[column - self.places]
            names = frozenset(name for k, name in enumerate(category, 1) if allowed[k] != allowed[0])
            if allowed[0]:
                none |= names
            elif is_disjunction:
                some = names
            else:
                every |= names
        return Guard(every, some, none, tuple(sorted(conditions.items())))

    def best(
        self,
        items: Integers,
        gains: Floats,
        floor: float,
        no_feature_bits: float = 0.0,
        segment_factor: float = 1.0,
    ) -> Conjunction | None:
        """The best conjunction that is found, or None if its net gain is not above `floor`.

        A conjunction that tests no feature pays `no_feature_bits`. A test of segments counts its bits `segment_factor`
        times.
        """
        relevant = np.flatnonzero(gains)
        items, gains = items[relevant], gains[relevant]
        size = self.width * self._values
        bins = items + np.arange(self.width) * self._values + (gains < 0)[:, None] * size
        factors = np.where(self._tests_features, 1, segment_factor)

        def extend(beam: list[_BeamEntry], best: Conjunction) -> tuple[list[_BeamEntry], Conjunction]:
            """Scores every extension of the beam. Returns the next beam, and the best conjunction so far."""
            weights = [np.abs(gains[rows]).repeat(self.width) for _, rows in beam]
            sums = [
                np.bincount(bins[entry.rows].ravel(), own, 2 * size) for entry, own in zip(beam, weights, strict=True)
            ]
            histogram = np.array(sums, np.float64).reshape(len(beam), 2, self.width, self._values)
            found = self._extensions(histogram, beam)
            found = found._replace(bits=found.bits * factors)
            self._data.work.spent += 6 + found.bits.size / 2500 + sum(map(len, weights)) / 5000
            bounds = found.gain - found.bits - np.array([[sum(test.bits for test in entry.tests)] for entry in beam])
            nets = bounds - found.harm
            if no_feature_bits:
                nets[[self._tests_no_feature(entry.tests) for entry in beam]] -= no_feature_bits * ~self._tests_features
            entry, test = divmod(int(nets.argmax()), nets.shape[1])
            if nets[entry, test] > best.net_gain + 1e-3:
                best = Conjunction(float(nets[entry, test]), (*beam[entry].tests, self._test(found, entry, test)))
            harm_before = histogram[:, 1, 0].sum(axis=1, keepdims=True)
            is_open = (
                (bounds > best.net_gain + Guards.LEAST_HOPE) & (found.harm > 0) & (found.harm < harm_before * 0.999)
            )
            return self._next_beam(items, beam, found, bounds, is_open), best

        best = Conjunction(max(floor, float(gains.sum()) - no_feature_bits), ())
        beam = [_BeamEntry((), np.arange(len(gains)))]
        for _ in range(Guards.MOST_TESTS):
            if beam:
                beam, best = extend(beam, best)
        if len(best.tests) > 1:  # An early test was chosen for items that later ones removed, so try others for it.
            shorter = [best.tests[:i] + best.tests[i + 1 :] for i in range(len(best.tests))]
            beam = [_BeamEntry(tests, self.admitted(items, tests)) for tests in shorter]
            for tests, rows in beam:
                bits = sum(test.bits for test in tests) + no_feature_bits * self._tests_no_feature(tests)
                if (net_gain := float(gains[rows].sum() - bits)) > best.net_gain + 1e-3:
                    best = Conjunction(net_gain, tests)
            _, best = extend(beam, best)
        return best if best.net_gain > floor else None

    def _tests_no_feature(self, tests: Sequence[Test]) -> bool:
        return all(test.column < self.places for test in tests)

    def _next_beam(
        self, items: Integers, beam: Sequence[_BeamEntry], found: _Extensions, bounds: Floats, is_open: Booleans
    ) -> list[_BeamEntry]:
        """The most promising open extensions, of which no two admit the same gain and harm."""
        entries, tests = at = np.nonzero(is_open)
        gain, harm = found.gain[at], found.harm[at]
        promise = bounds[at] - gain * Guards.LOSS_PER_HALVING * np.log2(1 + harm / np.maximum(gain, 1e-9))
        chosen: dict[tuple[int, int], _BeamEntry] = {}
        for k in np.argsort(-promise, kind="stable")[: 4 * Guards.BEAM_WIDTH].tolist():
            if len(chosen) < Guards.BEAM_WIDTH and (key := (round(gain[k]), round(harm[k]))) not in chosen:
                (earlier, rows), new = beam[entries[k]], self._test(found, int(entries[k]), int(tests[k]))
                chosen[key] = _BeamEntry((*earlier, new), rows[new.allowed[items[rows, new.column]]])
        return list(chosen.values())

    def _extensions(self, histogram: Floats, beam: Sequence[_BeamEntry]) -> _Extensions:
        """`histogram` has the gains and the losses by entry, column and value.

        A column's four lists allow or bar the values that pay for being listed, counting either all their harm or only
        the part that later tests are not expected to remove.
        """
        gain, harm, count = histogram[:, None, 0], histogram[:, None, 1], len(beam)
        net = gain - harm * np.array([1, Guards.LASTING_HARM])[:, None, None]
        per_item = self._bits_per_item[:, :, None]
        lists = np.concatenate([net > per_item[0], -net > per_item[1]], axis=1) & self._listable
        lengths = lists.sum(axis=3)
        list_bits = self._empty_list_bits.repeat(2, axis=0) + lengths * self._bits_per_item.repeat(2, axis=0)
        list_bits += FORBIDDEN * (lengths == 0)
        has_disjunction = np.array([any(test.is_disjunction for test in entry.tests) for entry in beam])
        list_bits[:, :2, self.places :] += FORBIDDEN * (
            (lengths[:, :2, self.places :] < 2) | has_disjunction[:, None, None]
        )
        lists[:, 2:] ^= True  # From the barred values to the allowed ones.
        lists[:, 2:, : self.places] &= self._listable[: self.places]

        in_classes = histogram[:, :, : self._segment_places].astype(np.float32) @ self._membership
        in_lists = np.einsum("bgps,blps->bglp", histogram, lists.astype(np.float64))
        parts = [part.reshape(count, 2, -1) for part in (histogram, in_classes, in_lists)]
        sums: Floats = np.concatenate(parts, axis=2, dtype=np.float64)
        bits, fixed = np.empty((count, sums.shape[2])), len(self._fixed_bits)
        bits[:, :fixed], bits[:, fixed:] = self._fixed_bits, list_bits.reshape(count, -1)
        return _Extensions(sums[:, 0], sums[:, 1], bits, lists)

    def _test(self, found: _Extensions, entry: int, number: int) -> Test:
        column, bits, first_class = int(self._column_of[number]), found.bits[entry, number], self.width * self._values
        if number < first_class:
            return Test(column, np.arange(self._values) == number % self._values, bits, False)
        if number < len(self._fixed_bits):
            return Test(column, self._classes[(number - first_class) % len(self._classes)], bits, False)
        kind = (number - len(self._fixed_bits)) // self.width
        return Test(column, found.lists[entry, kind, column], bits, kind < 2 and column >= self.places)
