"""A lattice of underlying forms: a few candidate stems for each row, and a few candidate affixes for each column.

A row of the table is a lexeme, a column is a tag, and a *cell* is one observed form. For Polish klup, klubi the
candidate stems are /klup/ and /klub/, and which is better depends on the sound rules. Given the affixes and the rules,
the rows are independent, so each simply takes the stem with the fewest bits: its own, plus the *noise* of any forms
that come out wrong. So a set of rules is always scored with the stems that suit it best.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from upsynth import Pricing
from upsynth_morph.extended.rules.affixes import Features
from upsynth_morph.extended.rules.sound_rules import PADDING, SoundRule
from upsynth_morph.extended.search.sound_rules.words import WordCache, WordNumbers
from upsynth_morph.extended.search.state.data import Booleans, Floats, Integers, TrainingData
from upsynth_morph.extended.search.state.hypothesis import Hypothesis
from upsynth_morph.extended.search.tuning import SoundRules

AffixChoice = tuple[int, ...]
"""The number of the option that each column takes."""
RuleOrder = tuple[SoundRule, ...]


class AffixOption(NamedTuple):
    """One way to affix a column. The last four fields have an item for each candidate stem of each of its cells."""

    affixes: tuple[str, str]
    """The prefix and the suffix."""
    bits: float
    stems: Integers
    cells: Integers
    words: list[str]
    """The underlying forms, with their boundaries and padding."""
    unfaithfulness: Floats
    """A small penalty in bits for the distance between each underlying form and the observed form."""


class CandidateWords(NamedTuple):
    """The words of several options, each with its stem, its cell and its penalty."""

    numbers: WordNumbers
    stems: Integers
    cells: Integers
    unfaithfulness: Floats


class Lattice:
    """The candidate stems are numbered row by row. `options` has each column's affixes, likeliest first."""

    def __init__(self, stems_per_row: Sequence[int], stem_bits: Floats, options: list[list[AffixOption]]) -> None:
        self.row_starts = np.array([0, *accumulate(stems_per_row)][:-1])
        self.row_of_stem = np.repeat(np.arange(len(stems_per_row)), stems_per_row)
        self.stem_bits = stem_bits
        """A matrix by rate and stem. A program states a rate of vowel-final stems, on which their bits depend."""
        self.options = options

    @staticmethod
    def of(hypothesis: Hypothesis) -> Lattice:
        """The lattice whose only candidates are a hypothesis's own underlying forms."""
        data = hypothesis.data
        words = [PADDING + derivation.words[-1] + PADDING for derivation in hypothesis.derivations]
        rows, cells = np.array([cell.row for cell in data.cells]), np.arange(len(words))
        option = AffixOption(("", ""), 0.0, rows, cells, words, np.zeros(len(words)))
        return Lattice([1] * len(data.rows), np.zeros((1, len(data.rows))), [[option]])

    def chosen(self, choice: AffixChoice) -> list[AffixOption]:
        return [options[k] for options, k in zip(self.options, choice, strict=True)]

    def affix_bits(self, choice: AffixChoice) -> float:
        return sum(option.bits for option in self.chosen(choice))

    def best_stems(self, noise: Floats) -> tuple[Integers, Floats, int]:
        """Given each stem's noise, returns each row's best stem, each row's bits, and the number of the best rate."""
        totals = self.stem_bits + noise
        least = np.minimum.reduceat(totals, self.row_starts, axis=1)
        rate = least.sum(axis=1).argmin()
        (best,) = (totals[rate] == least[rate].take(self.row_of_stem)).nonzero()
        return best[best.searchsorted(self.row_starts)], least[rate], int(rate)


class Analysis(NamedTuple):
    """Ordered sound rules with a path through a lattice: an option for each column, and a stem for each row."""

    lattice: Lattice
    choice: AffixChoice
    stems: Integers
    rules: RuleOrder
    total: float
    """The bits of the stems, affixes, rules and noise, and the penalty for unfaithfulness."""
    rule_bits: float
    noise: float
    row_bits: Floats
    """Each row's part of the total."""
    rate: int
    """The number of the rate of vowel-final stems."""

    @property
    def affixes(self) -> tuple[tuple[str, str], ...]:
        return tuple(option.affixes for option in self.lattice.chosen(self.choice))

    @property
    def signature(self) -> tuple[int, bytes]:
        """A key that is equal for analyses that differ only in how their rules are written."""
        return round(self.total), self.row_bits.round(1).tobytes()

    @property
    def stem_mask(self) -> Booleans:
        """Whether the analysis has each of its lattice's stems."""
        mask = np.zeros(len(self.lattice.row_of_stem), bool)
        mask[self.stems] = True
        return mask


def total_of(analysis: Analysis) -> float:
    return analysis.total


class Scorer:
    """Scores affixes and rules with the stems that suit them best, and remembers the results."""

    def __init__(self, data: TrainingData, features: Sequence[Features]) -> None:
        self._data, self._features = data, features
        self.clear()

    def clear(self) -> None:
        """Frees the caches. It makes all word numbers invalid."""
        self._scored: dict[tuple[Lattice, AffixChoice, RuleOrder], Analysis] = {}
        self.cache = WordCache(self._data, self._features)
        self.words, self._unfaithfulness = cache(self._words), cache(self._unfaithfulness_by_stem)

    def _words(self, lattice: Lattice, choice: AffixChoice | None) -> CandidateWords:
        """The words of the chosen options or, with no choice, of all."""
        options = lattice.chosen(choice) if choice else [option for column in lattice.options for option in column]
        cells = np.concatenate([option.cells for option in options])
        self._data.work.spent += len(cells) / 100
        return CandidateWords(
            self.cache.numbered(cells.tolist(), [word for option in options for word in option.words]),
            np.concatenate([option.stems for option in options]),
            cells,
            np.concatenate([option.unfaithfulness for option in options]),
        )

    def _unfaithfulness_by_stem(self, lattice: Lattice, choice: AffixChoice) -> Floats:
        words = self.words(lattice, choice)
        return np.asarray(np.bincount(words.stems, words.unfaithfulness), float)

    def score(self, lattice: Lattice, choice: AffixChoice, rules: RuleOrder, near: Analysis | None = None) -> Analysis:
        """Returns the analysis with these affixes and rules, and the best stems. A similar one, `near`, saves time."""
        if (analysis := self._scored.get(key := (lattice, choice, rules))) is None:
            analysis = self._scored[key] = self._score_anew(*key, near)
        return analysis

    def with_rules(self, analysis: Analysis, rules: RuleOrder) -> Analysis:
        return self.score(analysis.lattice, analysis.choice, rules, analysis)

    def with_rule(self, analysis: Analysis, stage: int, rule: SoundRule) -> Analysis:
        """Inserts a rule after the first `stage` rules."""
        return self.with_rules(analysis, (*analysis.rules[:stage], rule, *analysis.rules[stage:]))

    def without_rule(self, analysis: Analysis, index: int) -> Analysis:
        return self.with_rules(analysis, (*analysis.rules[:index], *analysis.rules[index + 1 :]))

    def _score_anew(self, lattice: Lattice, choice: AffixChoice, rules: RuleOrder, near: Analysis | None) -> Analysis:
        """Derives the words of every stem that could be its row's best, and picks the best."""
        words, penalties = self.words(lattice, choice), self._unfaithfulness(lattice, choice)

        def noise_of(stems: Booleans) -> Floats:
            """The noise of each stem that this mask selects, and 0 for the others."""
            (own,) = stems.take(words.stems).nonzero()
            bits = self.cache.noise(self.cache.apply(words.numbers.take(own), rules))
            self._data.work.spent += 1.5 + len(words.numbers) / 4000
            return np.asarray(np.bincount(words.stems.take(own), bits, len(stems)), float)

        is_tried = np.ones(len(lattice.row_of_stem), bool)
        if near and len(words.numbers) > SoundRules.FEW_WORDS:
            # Branch and bound: score the stems of `near`, and then only those that could be cheaper with no noise.
            bounds, is_near = lattice.stem_bits[near.rate] + penalties, near.stem_mask
            noise = noise_of(is_near)
            to_beat = (bounds + noise).take(near.stems).take(lattice.row_of_stem)
            is_tried = bounds < to_beat + SoundRules.BOUND_MARGIN
            noise += noise_of(is_tried & ~is_near)
        else:
            noise = noise_of(is_tried)
        stems, row_bits, rate = lattice.best_stems(np.where(is_tried, noise + penalties, Pricing.FORBIDDEN))
        rule_bits = sum(map(self._data.encoder.rule_bits, rules))
        total = float(row_bits.sum()) + lattice.affix_bits(choice) + rule_bits
        return Analysis(lattice, choice, stems, rules, total, rule_bits, float(noise.take(stems).sum()), row_bits, rate)

    def underlying(self, analysis: Analysis) -> WordNumbers:
        """Each cell's underlying form."""
        words = self.words(analysis.lattice, analysis.choice)
        is_own, by_cell = analysis.stem_mask.take(words.stems), np.zeros(len(self._data.cells), np.int32)
        by_cell[words.cells[is_own]] = words.numbers[is_own]
        return by_cell

    def unfaithfulness(self, analysis: Analysis) -> Floats:
        """Each row's penalty."""
        return self._unfaithfulness(analysis.lattice, analysis.choice)[analysis.stems]
