"""A relaxation of the search for a sound rule: what would the best analysis be if some changes were almost free?

An `Analysis` picks, from a lattice of candidates, one stem for each row (lexeme) of the table and one *option* (a
prefix and a suffix) for each column. Its *noise* is the cost of the edits still needed to reach the observed forms.
Making the change b -> p free, say, lets Polish klup, klubi take the stem /klub/. The relaxation ignores contexts, so it
is cheap enough to ask of every change. It ranks the changes, and gives the stems on which to learn their contexts.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from upsynth import Pricing
from upsynth_morph.extended.search.sound_rules.lattice import AffixChoice, Analysis, Scorer
from upsynth_morph.extended.search.sound_rules.sites import SegmentPair
from upsynth_morph.extended.search.state.data import Floats, Integers, Work
from upsynth_morph.extended.search.tuning import SoundRules


class RelaxedOptimum(NamedTuple):
    """The best option for each column and stem for each row, with their bits apart from the sound rules."""

    bits: float
    choice: AffixChoice
    stems: Integers


class Relaxation:
    """It holds the edits that every word of a lattice still needs after an analysis's rules."""

    def __init__(self, scorer: Scorer, analysis: Analysis, work: Work, keep_cuts: bool = False) -> None:
        """With `keep_cuts`, a column may only take affixes as long as those that it has."""
        self._analysis, self._work, self._pair_numbers = analysis, work, scorer.cache.pair_numbers
        lattice, words = analysis.lattice, scorer.words(analysis.lattice, None)
        options = [option for column in lattice.options for option in column]
        self._column_starts = np.cumsum([0, *map(len, lattice.options)])
        """The options of all columns are numbered in one sequence. This has where each column's start."""
        self._option_bits = np.array([option.bits for option in options], float)
        if keep_cuts:
            columns = zip(lattice.options, analysis.affixes, strict=True)
            is_recut = [_cut_of(option.affixes) != _cut_of(own) for column, own in columns for option in column]
            self._option_bits[is_recut] += Pricing.FORBIDDEN

        outputs, stems = scorer.cache.apply(words.numbers, analysis.rules), len(lattice.row_of_stem)
        noise = scorer.cache.noise(outputs) + words.unfaithfulness
        self._bins = np.concatenate([k * stems + option.stems for k, option in enumerate(options)])
        """For each word, its place in a matrix by option and stem."""
        self._noise = self._by_option_and_stem(self._bins, noise)
        edit_counts, edits = scorer.cache.edits(outputs)
        self._edit_counts = np.maximum(1, edit_counts)
        # For each edit of each word: the word, the change that it makes, and what it would save if it were free.
        self._edit_words, self._edit_pairs = edits.nonzero()[0], edits[edits > 0]
        self._edit_savings = (noise / self._edit_counts)[self._edit_words] * (1 - SoundRules.RESIDUAL_COST)
        self._needed_pairs = set(np.unique(self._edit_pairs).tolist())
        self._optimum = cache(self._find_optimum)
        work.spent += 5 + len(outputs) / 200

    def likely_pairs(self) -> dict[SegmentPair, float]:
        """The changes that words need most. A word weighs more if it needs few edits, and is nearly its row's best."""
        lattice, noise = self._analysis.lattice, self._noise
        chosen = noise[self._column_starts[:-1] + self._analysis.choice]
        # The bits of each row if it took each stem, and one column took each other option.
        totals = noise - np.repeat(chosen, np.diff(self._column_starts), axis=0)
        totals = totals + chosen.sum(axis=0) + lattice.stem_bits.mean(axis=0)
        best = np.minimum.reduceat(totals.min(axis=0), lattice.row_starts)[lattice.row_of_stem]
        weights = 0.5 ** ((totals - best).ravel()[self._bins] / SoundRules.HALVING_BITS) / self._edit_counts
        sums = np.bincount(self._edit_pairs, weights[self._edit_words], len(self._pair_numbers) + 1)[1:]
        needed = [(pair, weight) for pair, weight in zip(self._pair_numbers, sums.tolist(), strict=True) if weight]
        return dict(sorted(needed, key=lambda item: -item[1])[: SoundRules.MOST_PAIRS])

    def _by_option_and_stem(self, bins: Integers, bits: Floats) -> Floats:
        """Sums the bits of some words into a matrix by option and stem."""
        stems = len(self._analysis.lattice.row_of_stem)
        return np.asarray(np.bincount(bins, bits, len(self._option_bits) * stems), float).reshape(-1, stems)

    def optimum(self, free: Iterable[SegmentPair] = ()) -> RelaxedOptimum:
        """The best affixes and stems if the `free` changes cost almost nothing."""
        return self._optimum(frozenset(self._needed_pairs.intersection(map(self._pair_numbers.get, free))))

    def _find_optimum(self, free: frozenset[int]) -> RelaxedOptimum:
        """One pass of coordinate descent over the columns, in which the rows always take their best stems."""
        lattice, is_free = self._analysis.lattice, np.zeros(len(self._pair_numbers) + 1, bool)
        is_free[list(free)] = True
        (mended,) = is_free.take(self._edit_pairs).nonzero()
        noise = self._noise - self._by_option_and_stem(self._bins[self._edit_words[mended]], self._edit_savings[mended])
        choice, firsts = list(self._analysis.choice), self._column_starts[:-1]
        by_stem = noise[firsts + choice].sum(axis=0)
        stem_bits = lattice.stem_bits[len(lattice.stem_bits) // 2]  # At the middle rate of vowel-final stems.
        for column, (first, stop) in enumerate(pairwise(self._column_starts.tolist())):
            if stop - first > 1:
                trials = by_stem - noise[first + choice[column]] + noise[first:stop]
                totals = np.minimum.reduceat(trials + stem_bits, lattice.row_starts, axis=1).sum(axis=1)
                choice[column] = int((totals + self._option_bits[first:stop]).argmin())
                by_stem = trials[choice[column]]
        stems, row_bits, _ = lattice.best_stems(by_stem)
        self._work.spent += 2 + len(choice) / 2 + len(self._bins) / 3000
        return RelaxedOptimum(row_bits.sum() + self._option_bits[firsts + choice].sum(), tuple(choice), stems)


def _cut_of(affixes: tuple[str, str]) -> tuple[int, int]:
    """The lengths of a prefix and a suffix."""
    return len(affixes[0]), len(affixes[1])
