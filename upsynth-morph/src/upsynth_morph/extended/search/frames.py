"""The stems and affixes that are worth trying, near one way to cut the forms."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import accumulate, combinations, product
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from upsynth_morph.extended.alignment import Hunk, patched
from upsynth_morph.extended.costs import edit_distance
from upsynth_morph.extended.grammar import VOWEL_FINAL_RATES
from upsynth_morph.extended.rules.affixes import Affix, Base, Edit, Features
from upsynth_morph.extended.rules.sound_rules import PADDING
from upsynth_morph.extended.search.cuts import Affixes, fixed_text
from upsynth_morph.extended.search.speech import Numbers, Pair, Speech
from upsynth_morph.extended.search.table import Costs, Floats, Integers, Table
from upsynth_morph.extended.segments.alphabet import DEPENDENT_FEATURES, PREFIX, SUFFIX, Alphabet

MOST_SHOWN, MOST_BLENDS, MOST_OTHERS = 5, 8, 3
"""Of a row's stems: as its forms show them, blends of those, and other readings of its forms."""
READINGS, LOOSE = 12, 1.5
"""A row of few forms has so many readings among them. An affix in one may be so many edits further than it need be."""
MOST_VARIANTS, MOST_OPTIONS = 5, 6
"""For one side of a column, and for both its sides."""
MOST_BETWEEN, FEW_EDITS = 2, 3
"""Two stems that differ in so few places are blended in every way."""
DRIFT_BITS = 0.25
"""What the search adds for each edit between an underlying form and its surface. Of analyses that are about as short,
it so takes the one nearest to what is heard, and none that puts a segment in an affix only to delete it from most."""

Choice = tuple[int, ...]
"""The number of each column's option."""
StemBits = Callable[[int, str], list[float]]
"""For a row and a stem, its bits at each rate of open stems."""


def stem_prices(table: Table) -> StemBits:
    costs = [Costs(table.costs.objective, table.costs.rates._replace(vowel_final=each)) for each in VOWEL_FINAL_RATES]

    @cache
    def bits(row: int, stem: str) -> list[float]:
        base = Base.of(table.alphabet, stem)
        table.effort.spent += 2
        return [each.stem_bits(table.lexemes[row], base) for each in costs]

    return bits


class Option(NamedTuple):
    """A column's affixes, and their bits. With the frame's `stems` of these numbers they make `words`, for `cells`."""

    affixes: tuple[str, str]
    bits: float
    stems: Integers
    cells: Integers
    words: list[str]
    drift: Floats


class Words(NamedTuple):
    """The words of some options, each with its stem, its cell and its drift."""

    numbers: Numbers
    stems: Integers
    cells: Integers
    drift: Floats


class Frame:
    """`stems` has every row's candidates, which start at `starts`. `options` has each column's, likeliest first."""

    def __init__(
        self, table: Table, stem_bits: StemBits, columns: Sequence[Features], affixes: Affixes, undone: frozenset[Pair]
    ) -> None:
        """`undone` are changes that may have hidden a stem's segment."""
        self._table, self.affixes, self.undone = table, affixes, undone
        column_of = [columns.index(cell.features) for cell in table.cells]
        self._affixes = [affixes[column] for column in column_of]
        pools = [self._stems(row) for row in range(len(table.rows))]
        self.stems = [stem for pool in pools for stem in pool]
        self.starts = np.array([0, *accumulate(map(len, pools))][:-1])
        self.rows = np.repeat(np.arange(len(pools)), list(map(len, pools)))
        self.stem_bits = np.array(list(map(stem_bits, self.rows.tolist(), self.stems))).T.copy()
        """By the rate of open stems, and the stem."""
        self.options: list[list[Option]] = []
        for column, features in enumerate(columns):
            cells = [i for i, own in enumerate(column_of) if own == column]
            sides = [self._variants(cells, pools, features, side) for side in (0, 1)]
            pairs = sorted(product(*sides), key=lambda pair: sum(map(list.index, sides, pair)))[:MOST_OPTIONS]
            self.options.append([self._option(features, (a, b), cells, pools) for a, b in pairs])

    def chosen(self, choice: Choice) -> list[Option]:
        return [options[k] for options, k in zip(self.options, choice, strict=True)]

    def words(self, speech: Speech, choice: Choice | None) -> Words:
        """Without a choice, of all the options."""
        options = self.chosen(choice) if choice else [each for column in self.options for each in column]
        stems, cells = (
            np.concatenate([each.stems for each in options]),
            np.concatenate([each.cells for each in options]),
        )
        numbers = speech.numbered(cells.tolist(), [word for each in options for word in each.words])
        self._table.effort.spent += len(numbers) / 100
        return Words(numbers, stems, cells, np.concatenate([each.drift for each in options]))

    def _readings(self, cell: int) -> Iterator[tuple[float, str]]:
        """What may be left of a form without its affixes, with how far these are from their usual shapes."""
        form, (prefix, suffix) = self._table.cells[cell].form, self._affixes[cell]
        fronts, backs = (
            [
                (edit_distance(end[:size], text), size)
                for size in range(max(0, len(text) - 2), len(text) + 2 * bool(text) + 1)
            ]
            for end, text in ((form, prefix), (form[::-1], suffix[::-1]))
        )
        for (one, front), (other, back) in product(fronts, backs):
            if front + back < len(form) and one <= min(fronts)[0] + LOOSE and other <= min(backs)[0] + LOOSE:
                yield one + other, form[front : len(form) - back]

    def _stems(self, row: int) -> list[str]:
        """The stem as each form shows it, blends of two of those, and other readings. The nearest to all is first."""
        table, cells = self._table, self._table.rows[row]
        if known := table.costs.known.get(table.lexemes[row]):
            return [known]
        readings = [sorted(self._readings(cell)) or [(0, table.cells[cell].form)] for cell in cells]
        shown = [stem for stem, _ in Counter(each[0][1] for each in readings).most_common(MOST_SHOWN)]
        blends = [blend for pair in combinations(shown[:4], 2) for blend in _blends(table.alphabet, self.undone, *pair)]

        @cache
        def far(stem: str) -> float:
            return sum(edit_distance(stem.join(self._affixes[i]), table.cells[i].form) for i in cells)

        found, others = shown, [stem for each in readings for _, stem in each]
        first, undone = shown[0], sorted(self.undone)
        deeper = [first[:i] + old + first[i + 1 :] for i, own in enumerate(first) for old, new in undone if new == own]
        for stems, most in (
            (blends, MOST_BLENDS),
            (others, max(MOST_OTHERS, READINGS // len(cells))),
            (deeper, MOST_OTHERS),
        ):
            found += sorted((stem for stem in dict.fromkeys(stems) if stem and stem not in found), key=far)[:most]
        table.effort.spent += len(cells) * (1 + far.cache_info().currsize / 20)
        return sorted(found, key=far)

    def _variants(self, cells: Sequence[int], pools: Sequence[list[str]], features: Features, side: int) -> list[str]:
        """The shapes that a prefix or suffix has, next to the likeliest stems."""
        if (text := fixed_text(self._table, features, side)) is not None:
            return [text]
        counts, step, usual = Counter[str](), 1 if side else -1, self._affixes[cells[0]][side]
        for cell in cells:
            form, stem = self._table.cells[cell].form[::step], pools[self._table.cells[cell].row][0][::step]
            rest = self._affixes[cell][1 - side][::step] + stem
            cuts = {cut: edit_distance(form[:cut], rest) for cut in range(len(form) + 1)}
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
        drift = [edit_distance(self.stems[stem].join(affixes), table.cells[cell].form) for cell, stem in own]
        table.effort.spent += len(own) / 10
        return Option(
            affixes,
            sum(table.encoder.rule_bits(Affix(table.guard_for(features), Edit("", text))) for text in affixes if text),
            np.array([stem for _, stem in own]),
            np.array([cell for cell, _ in own]),
            [front + self.stems[stem] + back for _, stem in own],
            DRIFT_BITS * np.array(drift),
        )

    def best_stems(self, noise: Floats) -> tuple[Integers, Floats, int]:
        """Each row's, given every stem's noise; its bits with that; and the number of the best rate of open stems."""
        least = np.minimum.reduceat(totals := self.stem_bits + noise, self.starts, axis=1)
        rate = least.sum(axis=1).argmin()
        (places,) = (totals[rate] == least[rate].take(self.rows)).nonzero()
        return places[places.searchsorted(self.starts)], least[rate], int(rate)


def _blends(alphabet: Alphabet, undone: frozenset[Pair], one: str, other: str) -> Iterator[str]:
    """Stems that have, wherever the two differ, what either has. Or in one place, a segment that neither shows."""
    edits = [
        Hunk(each.src_pos, each.src_pos + (each.tag != "insert"), "" if each.tag == "delete" else other[each.dest_pos])
        for each in Levenshtein.editops(one, other)
    ]
    sizes = range(1, len(edits)) if len(edits) <= FEW_EDITS else (1, len(edits) - 1)
    yield from (patched(one, some) for size in sizes for some in combinations(edits, size))
    for k, (start, stop, new, _) in enumerate(edits):
        old = one[start:stop]
        sources = sorted(source for source, output in undone if source and output and output in (old, new))
        for hidden in (*sources, *_between(alphabet, old, new)):
            yield one[:start] + hidden + one[stop:]
            yield patched(one, [*edits[:k], Hunk(start, stop, hidden), *edits[k + 1 :]])


@lru_cache(1 << 10)
def _between(alphabet: Alphabet, one: str, other: str) -> list[str]:
    """The letters that have some features of each of two, and no others, as d has of t and ð."""

    def apart(a: str, b: str) -> set[str]:
        return {value[1:] for value in alphabet.feature_values[a] ^ alphabet.feature_values[b]}

    if not (one and other) or (one in alphabet.vowels) != (other in alphabet.vowels):
        return []
    whole = apart(one, other).difference(DEPENDENT_FEATURES)
    found = [
        each for each in sorted(alphabet.segments) if set() < apart(one, each).difference(DEPENDENT_FEATURES) < whole
    ]
    return sorted(found, key=lambda each: len(apart(one, each)) + len(apart(other, each)))[:MOST_BETWEEN]
