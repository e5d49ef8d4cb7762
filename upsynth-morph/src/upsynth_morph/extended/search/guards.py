"""Learns the guard of an affix or a sound rule, by a top-down beam search as in the rule learners CN2 and FOIL.

A *guard* is a conjunction of tests that says where a rule applies, such as "is plural, and ends in a vowel". The input
is a matrix of *items*, each a spot where the rule could apply, and the bits that each item would gain or lose if it
did. An item's columns are the segment at each *place* that a guard can test, and then its feature in each category,
such as case, or 0. The search adds one test at a time, to maximise the admitted gains less the tests' bits.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from upsynth_morph.extended.rules.affixes import Features, Guard
from upsynth_morph.extended.saved import Place
from upsynth_morph.extended.search.guard_tests import GuardTests, ScoredTests, Test, feature_categories
from upsynth_morph.extended.search.state.data import Booleans, Floats, Integers, TrainingData
from upsynth_morph.extended.search.state.hypothesis import CellFeatures
from upsynth_morph.extended.search.tuning import Evidence, Guards
from upsynth_morph.extended.segments.alphabet import SegmentSet


class Conjunction(NamedTuple):
    net_gain: float
    """The gains of the items that the tests admit, less the tests' bits."""
    tests: tuple[Test, ...]


class _BeamEntry(NamedTuple):
    tests: tuple[Test, ...]
    rows: Integers
    """The items that the tests admit."""


class GuardSearch:
    """Learns guards that test some `places` and, if it is `on_features`, the features of the form's tag.

    The grammar writes a test of a place with the `rule` of the non-terminal `symbol`, which gives the test its price.
    """

    def __init__(
        self, data: TrainingData, places: Sequence[Place], symbol: str, rule: str, *, on_features: bool = True
    ) -> None:
        self._data, self._categories = data, feature_categories(data) if on_features else []
        self._tests = GuardTests(data, places, self._categories, symbol, rule)
        self.places, self.width = len(places), self._tests.width
        """The number of an item's columns that hold segments, and of all its columns."""
        self._last_features: tuple[CellFeatures, Integers] | None = None

    def feature_columns(self, features: CellFeatures) -> Integers:
        """Returns the columns for features of each form's item. The last answer is cached."""
        if self._last_features is None or self._last_features[0] is not features:
            numbers = {name: (i, k) for i, names in enumerate(self._categories) for k, name in enumerate(names, 1)}
            columns = np.zeros((len(features.by_cell), len(self._categories)), np.intp)
            for own, cells in features.cells_with.items():
                values = dict(map(numbers.__getitem__, own))
                columns[cells] = [values.get(i, 0) for i in range(len(self._categories))]
            self._last_features = features, columns
        return self._last_features[1]

    def admitted(self, items: Integers, tests: Sequence[Test]) -> Integers:
        """Returns the numbers of the items that pass all the tests."""
        rows = np.arange(len(items))
        for test in tests:
            rows = rows[test.allowed[items[rows, test.column]]]
        return rows

    def without_coincidences(self, items: Integers, gains: Floats, tests: tuple[Test, ...]) -> tuple[Test, ...]:
        """Drops each test of segments that keeps out too few lexemes for its bits. The items must be the forms."""
        for test in [test for test in reversed(tests) if test.column < self.places]:
            others = tuple(other for other in tests if other is not test)
            rows = self.admitted(items, others)
            kept_out = rows[(gains[rows] < 0) & ~test.allowed[items[rows, test.column]]][: Evidence.MOST_WITNESSES]
            if not self._data.is_general(kept_out.tolist(), test.bits * Evidence.EXCLUSION_FACTOR):
                tests = others
        return tests

    def guard(self, tests: Sequence[Test]) -> Guard:
        """Writes tests as a guard. A test of features that admits "none of this category" (value 0) is a negation."""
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
        """Returns the best conjunction that is found, or None if its net gain is not above `floor`.

        A conjunction that tests no feature pays `no_feature_bits`. A test of segments counts its bits `segment_factor`
        times.
        """
        relevant = np.flatnonzero(gains)
        items, gains = items[relevant], gains[relevant]
        bins = self._bins(items, gains)
        factors = np.where(self._tests.is_of_features, 1, segment_factor)
        best = Conjunction(max(floor, float(gains.sum()) - no_feature_bits), ())
        beam = [_BeamEntry((), np.arange(len(gains)))]
        for _ in range(Guards.MOST_TESTS):
            scored, harm_before = self._extensions(beam, bins, gains)
            scored = scored._replace(bits=scored.bits * factors)
            # By entry and added test: the net gain if later tests removed all the harm for free, and as it stands.
            earlier_bits = np.array([[sum(test.bits for test in entry.tests)] for entry in beam])
            bounds = scored.gain - scored.bits - earlier_bits
            nets = bounds - scored.harm
            if no_feature_bits:
                lacks_features = [all(test.column < self.places for test in entry.tests) for entry in beam]
                nets[lacks_features] -= np.where(self._tests.is_of_features, 0, no_feature_bits)

            entry, number = divmod(int(nets.argmax()), nets.shape[1])
            if nets[entry, number] > best.net_gain + Guards.TIE:
                tests = (*beam[entry].tests, self._tests.test(scored, entry, number))
                best = Conjunction(float(nets[entry, number]), tests)
            removes_some_harm = (scored.harm > 0) & (scored.harm < harm_before * (1 - Guards.TIE))
            is_open = removes_some_harm & (bounds > best.net_gain + Guards.LEAST_HOPE)
            if not (beam := self._next_beam(items, beam, scored, bounds, is_open)):
                break
        return best if best.net_gain > floor else None

    def _bins(self, items: Integers, gains: Floats) -> Integers:
        """Returns, for each item and column, its bin in a flattened histogram by sign of the gain, column and value."""
        first_bins = np.where(gains < 0, self.width * self._tests.values, 0)
        return np.asarray(first_bins[:, None] + np.arange(self.width) * self._tests.values + items)

    def _extensions(self, beam: Sequence[_BeamEntry], bins: Integers, gains: Floats) -> tuple[ScoredTests, Floats]:
        """Scores every test on the items of each entry of the beam. Also returns each entry's harm without a test."""
        size = 2 * self.width * self._tests.values
        sums = [np.bincount(bins[rows].ravel(), np.abs(gains[rows]).repeat(self.width), size) for _, rows in beam]
        histogram = np.array(sums, np.float64).reshape(len(beam), 2, self.width, -1)
        scored = self._tests.score(histogram, [any(test.is_disjunction for test in entry.tests) for entry in beam])
        self._data.work.spent += 6 + scored.bits.size / 2500 + sum(len(rows) for _, rows in beam) * self.width / 5000
        losses_by_first_column = histogram[:, 1, 0]
        return scored, losses_by_first_column.sum(axis=1, keepdims=True)

    def _next_beam(
        self, items: Integers, beam: Sequence[_BeamEntry], scored: ScoredTests, bounds: Floats, is_open: Booleans
    ) -> list[_BeamEntry]:
        """Returns the most promising open extensions, of which no two admit the same gain and harm."""
        entries, numbers = at = np.nonzero(is_open)
        gain, harm = scored.gain[at], scored.harm[at]
        promise = bounds[at] - gain * Guards.LOSS_PER_HALVING * np.log2(1 + harm / np.maximum(gain, 1e-9))
        chosen: dict[tuple[int, int], _BeamEntry] = {}
        for k in np.argsort(-promise, kind="stable")[: Guards.SHORTLIST].tolist():
            key = round(gain[k]), round(harm[k])
            if len(chosen) < Guards.BEAM_WIDTH and key not in chosen:
                earlier, rows = beam[entries[k]]
                new = self._tests.test(scored, int(entries[k]), int(numbers[k]))
                chosen[key] = _BeamEntry((*earlier, new), rows[new.allowed[items[rows, new.column]]])
        return list(chosen.values())
