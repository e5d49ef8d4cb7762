"""The stems and affixes that are worth trying, near one way to cut the forms, and what any sound rules make of them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import accumulate, permutations, product
from operator import getitem
from typing import Any, NamedTuple, TypeVar

import numpy as np
from rapidfuzz.distance import Levenshtein

from upsynth_morph.extended.affixes import Affix, Base, Edit, Features, bare
from upsynth_morph.extended.alphabet import PREFIX, SUFFIX
from upsynth_morph.extended.costs import distance
from upsynth_morph.extended.grammar import OPEN_STEM_RATES
from upsynth_morph.extended.phonology import PADDING, SoundRule
from upsynth_morph.extended.search.cuts import Affixes, fixed_text
from upsynth_morph.extended.search.table import Costs, Floats, Integers, Table

MOST_STEMS, MOST_VARIANTS, MOST_OPTIONS = 8, 4, 6
"""For a row; for one side of a column; and for both its sides."""
DRIFT_BITS = 1e-3
"""For each edit between an underlying form and its surface. It breaks ties, in favour of what is heard."""

Rules = tuple[SoundRule, ...]
Value = TypeVar("Value")


class Memo(dict[Any, Value]):
    """A function's results. It is faster than `functools.cache` where a list is mapped through it."""

    def __init__(self, function: Callable[[Any], Value]) -> None:
        self._function = function

    def __missing__(self, key: Any) -> Value:
        value = self[key] = self._function(key)
        return value


class Speech:
    """Remembers what each rule makes of a word, and what each word costs in a cell."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._outputs = lru_cache(256)(lambda rule: Memo(partial(self._applied, rule)))
        self.bits = [Memo(partial(self._bits, cell)) for cell in range(len(table.cells))]
        self._costs = [
            Costs(table.costs.objective, table.costs.rates._replace(open_stems=each)) for each in OPEN_STEM_RATES
        ]
        self.stem_bits = Memo(self._stem_bits)
        """For a row and a stem, its bits at each rate of open stems."""

    def _applied(self, rule: SoundRule, word: str) -> str:
        self._table.effort.spent += 0.2 if rule.agreement else 0.05
        return rule.apply(word) if rule.pattern.search(word) else word

    def _bits(self, cell: int, word: str) -> float:
        return self._table.costs.form_bits(self._table.cells[cell], bare(word))

    def _stem_bits(self, key: tuple[int, str]) -> list[float]:
        base = Base.of(self._table.alphabet, key[1])
        return [costs.stem_bits(self._table.lexemes[key[0]], base) for costs in self._costs]

    def spoken(self, words: list[str], rules: Rules) -> list[str]:
        for rule in rules:
            words = list(map(self._outputs(rule).__getitem__, words))
        self._table.effort.spent += len(words) * (1 + len(rules)) / 400
        return words


class Option(NamedTuple):
    """A column's affixes, and their bits. With the frame's `stems` of these numbers they make `words`, for `cells`."""

    affixes: tuple[str, str]
    bits: float
    stems: Integers
    cells: list[int]
    words: list[str]
    drift: Floats


class Frame:
    """`stems` has every row's candidates, which start at `starts`. `options` has each column's, likeliest first."""

    def __init__(self, table: Table, speech: Speech, columns: Sequence[Features], affixes: Affixes) -> None:
        self._table, self._speech, self.affixes = table, speech, affixes
        self.column_of = [columns.index(cell.features) for cell in table.cells]
        self._affixes = [affixes[column] for column in self.column_of]
        pools = [self._stems(row) for row in range(len(table.rows))]
        self.stems = [stem for pool in pools for stem in pool]
        self.starts = np.array([0, *accumulate(map(len, pools))][:-1])
        self.rows = np.repeat(np.arange(len(pools)), list(map(len, pools)))
        self.stem_bits = np.array([speech.stem_bits[key] for key in zip(self.rows.tolist(), self.stems, strict=True)]).T
        """By the rate of open stems, and the stem."""
        self.options: list[list[Option]] = []
        for column, features in enumerate(columns):
            cells = [i for i, own in enumerate(self.column_of) if own == column]
            sides = [self._variants(cells, pools, features, side) for side in (0, 1)]
            pairs = sorted(product(*sides), key=lambda pair: sum(map(list.index, sides, pair)))[:MOST_OPTIONS]
            self.options.append([self._option(features, (a, b), cells, pools) for a, b in pairs])

    def _readings(self, cell: int) -> Iterator[tuple[float, str]]:
        """What may be left of a form without its affixes, with how far these are from their usual shapes."""
        form, (prefix, suffix) = self._table.cells[cell].form, self._affixes[cell]
        fronts, backs = (
            [
                (distance(end[:size], text), size)
                for size in range(max(0, len(text) - 2), len(text) + 2 * bool(text) + 1)
            ]
            for end, text in ((form, prefix), (form[::-1], suffix[::-1]))
        )
        for (one, front), (other, back) in product(fronts, backs):
            if front + back < len(form) and one <= min(fronts)[0] + 1 and other <= min(backs)[0] + 1:
                yield one + other, form[front : len(form) - back]

    def _stems(self, row: int) -> list[str]:
        """The stem as each form shows it, blends of two of those, and other readings. The nearest to all is first."""
        table, cells = self._table, self._table.rows[row]
        if known := table.costs.known.get(table.lexemes[row]):
            return [known]
        readings = [sorted(self._readings(cell)) or [(0, table.cells[cell].form)] for cell in cells]
        shown = list(dict.fromkeys(each[0][1] for each in readings))
        blends = [blend for pair in permutations(shown[:4], 2) for blend in _blends(*pair)]

        def far(stem: str) -> float:
            return sum(distance(stem.join(self._affixes[i]), table.cells[i].form) for i in cells)

        others = dict.fromkeys([*blends, *(stem for each in readings for _, stem in each)])
        table.effort.spent += len(cells) * (2 + len(others) / 10)
        return sorted(list(dict.fromkeys([*shown, *sorted(filter(None, others), key=far)]))[:MOST_STEMS], key=far)

    def _variants(self, cells: Sequence[int], pools: Sequence[list[str]], features: Features, side: int) -> list[str]:
        """The shapes that a prefix or suffix has, next to the likeliest stems."""
        if (text := fixed_text(self._table, features, side)) is not None:
            return [text]
        counts, step, usual = Counter[str](), 1 if side else -1, self._affixes[cells[0]][side]
        for cell in cells:
            form, stem = self._table.cells[cell].form[::step], pools[self._table.cells[cell].row][0][::step]
            rest = self._affixes[cell][1 - side][::step] + stem
            cuts = {cut: distance(form[:cut], rest) for cut in range(len(form) + 1)}
            for cut in (cut for cut, far in cuts.items() if far <= min(cuts.values()) + 0.5):
                counts[form[cut:][::step]] += 1
        return list(dict.fromkeys([usual, *(text for text, _ in counts.most_common())]))[:MOST_VARIANTS]

    def _option(
        self, features: Features, affixes: tuple[str, str], cells: list[int], pools: Sequence[list[str]]
    ) -> Option:
        table, (prefix, suffix) = self._table, affixes
        front, back = PADDING + (prefix and prefix + PREFIX), (suffix and SUFFIX + suffix) + PADDING
        rows = [table.cells[cell].row for cell in cells]
        own = [
            (cell, self.starts[row] + k) for cell, row in zip(cells, rows, strict=True) for k in range(len(pools[row]))
        ]
        drift = [distance(self.stems[stem].join(affixes), table.cells[cell].form) for cell, stem in own]
        table.effort.spent += len(own) / 10
        return Option(
            affixes,
            sum(table.notation.rule_bits(Affix(table.guard_for(features), Edit("", text))) for text in affixes if text),
            np.array([stem for _, stem in own]),
            [cell for cell, _ in own],
            [front + self.stems[stem] + back for _, stem in own],
            DRIFT_BITS * np.array(drift),
        )

    def noise(self, option: Option, rules: Rules) -> Floats:
        """For each of the option's words."""
        memos = map(self._speech.bits.__getitem__, option.cells)
        return np.asarray(
            np.fromiter(map(getitem, memos, self._speech.spoken(option.words, rules)), float) + option.drift
        )

    def by_stem(self, option: Option, noise: Floats) -> Floats:
        return np.asarray(np.bincount(option.stems, noise, len(self.stems)), float)

    def best_stems(self, noise: Floats) -> tuple[Integers, float]:
        """Each row's, given every stem's noise; and their bits, at the rate of open stems that suits them best."""
        least = np.minimum.reduceat(totals := self.stem_bits + noise, self.starts, axis=1)
        rate = int(least.sum(axis=1).argmin())
        places = np.where(totals[rate] == least[rate, self.rows], np.arange(len(self.stems)), len(self.stems))
        stems = np.minimum.reduceat(places, self.starts)
        return stems, float(self.stem_bits[rate, stems].sum())


def _blends(one: str, other: str) -> Iterator[str]:
    """The first, with one of the edits that lead to the second."""
    for step in Levenshtein.editops(one, other):
        new = "" if step.tag == "delete" else other[step.dest_pos]
        yield one[: step.src_pos] + new + one[step.src_pos + (step.tag != "insert") :]
