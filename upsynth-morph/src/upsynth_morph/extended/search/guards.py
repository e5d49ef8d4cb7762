"""Finds the guard under which a change saves most, by a beam search that adds one test at a time."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from upsynth import Node, Pricing
from upsynth_morph.extended.rules.affixes import ENDING_CLASSES, Features, Guard
from upsynth_morph.extended.rules.morphology import CLASSES, class_feature
from upsynth_morph.extended.rules.sound_rules import FLAG_PLACES, TARGET
from upsynth_morph.extended.saved import Place
from upsynth_morph.extended.search.fit import Grouping
from upsynth_morph.extended.search.table import Booleans, Floats, Integers, Table
from upsynth_morph.extended.segments.alphabet import EDGE, SUFFIX, SegmentSet

BEAM, DEPTH = 3, 7
CAUTION = 0.25
"""The share of its gains that a guard is expected to lose for each halving of the harm that it still does."""
BARRING = 1.6
"""Among so many tests, some keep out a few exceptions by chance. So one must keep out more than it could list."""


class Test(NamedTuple):
    """The values that a column may have. `is_list` marks a list of several features, of which a guard has one."""

    column: int
    allowed: Booleans
    bits: float
    is_list: bool


class Found(NamedTuple):
    """`net` is the gains of the items that the tests admit, less their bits."""

    net: float
    tests: tuple[Test, ...]


class _Partial(NamedTuple):
    tests: tuple[Test, ...]
    rows: Integers


def codes_of(text: str) -> Integers:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32).astype(np.intp)


def dimensions(table: Table) -> list[list[str]]:
    """The features in groups, such as the cases, of which no cell has two."""
    counts, tags = Counter(feature for cell in table.cells for feature in cell.features), defaultdict(list)
    for tag in {cell.features for cell in table.cells}:
        for feature in tag:
            tags[feature].append(tag)
    groups: list[list[str]] = []
    numbers: dict[str, int] = {}
    for feature in sorted(counts, key=lambda name: (-counts[name], name)):
        met = {numbers.get(other) for tag in tags[feature] for other in tag}
        numbers[feature] = next(number for number in range(len(groups) + 1) if number not in met)
        groups += [[]] if numbers[feature] == len(groups) else []
        groups[numbers[feature]].append(feature)
    return [*groups, list(map(class_feature, CLASSES)), list(ENDING_CLASSES)]


class GuardSearch:
    """An item is a row of numbers: the letter at each place, and then its feature, or 0, in each dimension."""

    def __init__(self, table: Table, places: Sequence[Place], symbol: str, rule: str) -> None:
        encoder, alphabet, self._effort = table.encoder, table.alphabet, table.effort
        self._table = table
        self._dimensions, self.places = dimensions(table), len(places)
        self._size = max(alphabet.size, *(len(group) + 1 for group in self._dimensions))
        self.width = len(places) + len(self._dimensions)
        self._offsets = np.arange(self.width) * self._size
        self._features: tuple[Grouping | None, Integers] = None, self._offsets

        def bits(letters: SegmentSet) -> float:
            return encoder.bits("letters", encoder.segment_class(letters))

        groups = [members | edge for members in alphabet.named_classes.values() for edge in (set(), {EDGE}) if members]
        classes = list(dict.fromkeys([*groups, *alphabet.natural_classes]))
        self._classes = np.array([self._mask(each) for each in classes])
        self._members = self._classes.T.astype(np.float32)
        self._listable = np.zeros((self.width, self._size), bool)
        self._lettered = sum(place not in FLAG_PLACES for place in places)
        singles, in_classes = (
            np.full((self.width, self._size), Pricing.FORBIDDEN),
            np.full((self._lettered, len(classes)), Pricing.FORBIDDEN),
        )
        self._list_bits, self._each = np.full((2, self.width), Pricing.FORBIDDEN), np.ones((2, self.width))
        class_bits, edge = np.array(list(map(bits, classes))), alphabet.decode(EDGE)

        def line(symbol: str, rule: str, *parts: Any, item: tuple[str, ...] = edge) -> tuple[float, float]:
            """What a list costs when empty, and for each item."""
            two, three = (encoder.bits(symbol, Node(rule, *parts, item * n)) for n in (2, 3))
            return 3 * two - 2 * three, max(0.1, three - two)

        for i, place in enumerate(places):
            if place in FLAG_PLACES:
                singles[i, ord(SUFFIX)] = encoder.bits(symbol, Node("flag", place))
            elif pool := alphabet.tiers[place.tier]:
                start = 0 if place == TARGET else encoder.bits(symbol, Node(rule, place, Node("edge")))
                start -= 0 if place == TARGET else bits(frozenset(EDGE))
                listed = line("letters", "one of" if place.tier == "segment" else "one of the vowels")
                barred = line("letters", "all but", place.tier, False)
                self._listable[i] = self._mask(pool | {EDGE})
                self._list_bits[:, i], self._each[:, i] = (start + listed[0], start + barred[0]), (listed[1], barred[1])
                for letter in pool | {EDGE}:
                    singles[i, ord(letter)] = start + bits(frozenset(letter))
                in_classes[i] = (
                    start + class_bits + Pricing.FORBIDDEN * np.array([pool.isdisjoint(each) for each in classes])
                )
        # Of two features that do as well, the rarer claims less.
        counts = Counter(name for cell in table.cells for name in cell.features)
        for i, group in enumerate(self._dimensions, self.places):
            self._listable[i, 1 : len(group) + 1] = True
            singles[i, 1 : len(group) + 1] = [
                encoder.bits("test", Node("has", name)) + 1e-7 * counts[name] for name in group
            ]
            start, each = line("test", "has one of", item=(group[0],))
            self._list_bits[:, i], self._each[:, i] = (start, 0), (each, encoder.bits("test", Node("lacks", group[0])))
        self._fixed_bits = np.concatenate([singles.ravel(), in_classes.ravel()])
        columns = np.arange(self.width)
        self._columns = np.concatenate(
            [columns.repeat(self._size), columns[: self._lettered].repeat(len(classes)), *[columns] * 4]
        )
        self.on_features = self._columns >= self.places
        self.intricate = ~self.on_features | (np.arange(len(self._columns)) >= len(self._fixed_bits))
        """Masks for surcharges: the tests on features, and all tests but those for one feature."""

    def _mask(self, letters: SegmentSet) -> list[bool]:
        return [chr(code) in letters for code in range(self._size)]

    def feature_columns(self, grouping: Grouping) -> Integers:
        if self._features[0] is not grouping:
            numbers = {name: (i, k) for i, group in enumerate(self._dimensions) for k, name in enumerate(group, 1)}
            columns = np.zeros((len(grouping.features), len(self._dimensions)), np.intp)
            for features, cells in grouping.cells.items():
                row = dict(map(numbers.__getitem__, features))
                columns[cells] = [row.get(i, 0) for i in range(len(self._dimensions))]
            self._features = grouping, columns
        return self._features[1]

    def admitted(self, items: Integers, tests: Sequence[Test], features_only: bool = False) -> Integers:
        rows = np.arange(len(items))
        for test in tests:
            if test.column >= self.places or not features_only:
                rows = rows[test.allowed[items[rows, test.column]]]
        return rows

    def trimmed(self, items: Integers, gains: Floats, tests: tuple[Test, ...]) -> tuple[Test, ...]:
        """Without the tests of letters that keep out few lexemes for their bits. An item is a cell."""
        for test in [test for test in reversed(tests) if test.column < self.places]:
            rows = self.admitted(items, others := tuple(each for each in tests if each is not test))
            barred = rows[(gains[rows] < 0) & ~test.allowed[items[rows, test.column]]]
            tests = tests if self._table.supports(barred[:200].tolist(), test.bits * BARRING) else others
        return tests

    def guard(self, tests: Sequence[Test]) -> Guard:
        conditions: dict[int, SegmentSet] = {}
        every: Features = frozenset()
        some, none = every, every
        for column, allowed, _, is_list in tests:
            if column < self.places:
                letters = frozenset(map(chr, np.flatnonzero(allowed)))
                conditions[column] = conditions.get(column, letters) & letters
                continue
            group = self._dimensions[column - self.places]
            names = frozenset(name for k, name in enumerate(group, 1) if allowed[k] != allowed[0])
            if allowed[0]:
                none |= names
            elif is_list:
                some = names
            else:
                every |= names
        return Guard(every, some, none, tuple(sorted(conditions.items())))

    def best(
        self,
        items: Integers,
        gains: Floats,
        floor: float,
        surcharge: ArrayLike,
        bare_bits: float = 0.0,
        doubt: float = 1.0,
    ) -> Found | None:
        """The best tests found whose net gain is above `floor`. Testing no feature costs `bare_bits`."""
        live = np.flatnonzero(gains)
        items, gains = items[live], gains[live]
        cells = self.width * self._size
        codes = items + self._offsets + (gains < 0)[:, None] * cells
        best, beam = Found(max(floor, float(gains.sum()) - bare_bits), ()), [_Partial((), np.arange(len(gains)))]
        for depth in range(DEPTH + 1):
            if is_last := not beam or depth == DEPTH:
                if len(best.tests) < 2:
                    break
                # An early test was chosen for rows that later ones removed, so each gets a second chance.
                others = [best.tests[:i] + best.tests[i + 1 :] for i in range(len(best.tests))]
                beam = [_Partial(tests, self.admitted(items, tests)) for tests in others]
                for tests, rows in beam:
                    net = (
                        gains[rows].sum()
                        - sum(test.bits for test in tests)
                        - bare_bits * all(test.column < self.places for test in tests)
                    )
                    if net > best.net + 1e-3:
                        best = Found(float(net), tests)
            weights = [np.abs(gains[rows]).repeat(self.width) for _, rows in beam]
            counts = np.array(
                [np.bincount(codes[p.rows].ravel(), w, 2 * cells) for p, w in zip(beam, weights, strict=True)],
                np.float64,
            )
            good, harm, own, lists = self._tests(counts.reshape(len(beam), 2, self.width, self._size), beam)
            self._effort.spent += 6 + own.size / 2500 + sum(map(len, weights)) / 5000
            own = (own if doubt == 1 else own * np.where(self.on_features, 1, doubt)) + np.asarray(surcharge)
            left = good - own - np.array([[sum(test.bits for test in each.tests)] for each in beam])
            nets = left - harm
            if bare_bits:
                nets[[all(test.column < self.places for test in each.tests) for each in beam]] -= (
                    bare_bits * ~self.on_features
                )
            k, test = divmod(int(nets.argmax()), nets.shape[1])
            if nets[k, test] > best.net + 1e-3:
                best = Found(float(nets[k, test]), (*beam[k].tests, self._test(test, lists[k], own[k, test])))
            if is_last:
                break
            before = counts[:, cells : cells + self._size].sum(axis=1, keepdims=True)
            at = np.nonzero((left > best.net + 3) & (harm > 0) & (harm < before * 0.999))
            good, harm = good[at], harm[at]
            promise = left[at] - good * CAUTION * np.log2(1 + harm / np.maximum(good, 1e-9))
            chosen: dict[tuple[int, int], _Partial] = {}
            for j in np.argsort(-promise, kind="stable")[: 4 * BEAM].tolist():
                if len(chosen) < BEAM and (key := (round(good[j]), round(harm[j]))) not in chosen:
                    k, test = int(at[0][j]), int(at[1][j])
                    new, rows = self._test(test, lists[k], own[k, test]), beam[k].rows
                    chosen[key] = _Partial((*beam[k].tests, new), rows[new.allowed[items[rows, new.column]]])
            beam = list(chosen.values())
        return best if best.net > floor else None

    def _tests(self, counts: Floats, beam: Sequence[_Partial]) -> tuple[Floats, Floats, Floats, Booleans]:
        """For each further test, the good and the harm that it leaves and its bits; then the lists that were tried.

        A list is of values to allow or to bar. Each comes in two kinds, one of which counts on later tests.
        """
        good, harm, size = counts[:, None, 0], counts[:, None, 1], len(beam)
        net = good - harm * np.array([1, 1 / 8])[:, None, None]
        named = np.concatenate([net > self._each[0, :, None], -net > self._each[1, :, None]], axis=1) & self._listable
        lengths = named.sum(axis=3)
        list_bits = (
            self._list_bits.repeat(2, axis=0)
            + lengths * self._each.repeat(2, axis=0)
            + Pricing.FORBIDDEN * (lengths == 0)
        )
        has_list = np.array([any(test.is_list for test in each.tests) for each in beam])
        list_bits[:, :2, self.places :] += Pricing.FORBIDDEN * (
            (lengths[:, :2, self.places :] < 2) | has_list[:, None, None]
        )
        named[:, 2:] ^= True
        named[:, 2:, : self.places] &= self._listable[: self.places]
        in_classes = counts[:, :, : self._lettered].astype(np.float32) @ self._members
        in_lists = np.einsum("bgps,blps->bglp", counts, named.astype(np.float64))
        parts = [each.reshape(size, 2, -1) for each in (counts, in_classes, in_lists)]
        sums: Floats = np.concatenate(parts, axis=2, dtype=np.float64)
        bits = np.empty((size, sums.shape[2]))
        bits[:, : len(self._fixed_bits)], bits[:, len(self._fixed_bits) :] = (
            self._fixed_bits,
            list_bits.reshape(size, -1),
        )
        return sums[:, 0], sums[:, 1], bits, named

    def _test(self, test: int, lists: Booleans, bits: float) -> Test:
        column, first_class = int(self._columns[test]), self.width * self._size
        if test < first_class:
            return Test(column, np.arange(self._size) == test % self._size, bits, False)
        if test < len(self._fixed_bits):
            return Test(column, self._classes[(test - first_class) % len(self._classes)], bits, False)
        kind = (test - len(self._fixed_bits)) // self.width
        return Test(column, lists[kind, column], bits, kind < 2 and column >= self.places)
