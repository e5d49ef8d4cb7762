"""What is wrong with every candidate word under some rules, to tell which would be best if a change were free."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from itertools import pairwise

import numpy as np

from upsynth import Pricing
from upsynth_morph.extended.search.analyses import Analysis
from upsynth_morph.extended.search.frames import Choice, Words
from upsynth_morph.extended.search.speech import Pair, Speech
from upsynth_morph.extended.search.table import Floats, Integers, Table

PAIRS = 40
"""How many pairs of letters are kept, to make changes of."""
UNEXPLAINED = 0.1
"""The share of an error's cost that stays when a supposed change would mend it."""


class Errors:
    def __init__(self, table: Table, speech: Speech, words: Words, of: Analysis, keeps_cuts: bool = False) -> None:
        self._of, frame, self._effort, self._numbers = of, of.frame, table.effort, speech.pairs
        options = [each for column in frame.options for each in column]
        self._firsts = np.cumsum([0, *map(len, frame.options)])
        self._bits = np.array([each.bits for each in options], float)
        if keeps_cuts:
            pairs = (
                (each.affixes, own) for column, own in zip(frame.options, of.affixes, strict=True) for each in column
            )
            self._bits += [Pricing.FORBIDDEN * (list(map(len, one)) != list(map(len, other))) for one, other in pairs]
        spoken = speech.spoken(words.numbers, of.rules)
        self._noise = speech.noise(spoken) + words.drift
        self._places = np.concatenate([k * len(frame.stems) + each.stems for k, each in enumerate(options)])
        sizes, edits = speech.edits(spoken)
        self._owners, self._pairs, self._sizes = edits.nonzero()[0], edits[edits > 0], np.maximum(1, sizes)
        self._shares = (self._noise / self._sizes)[self._owners] * (1 - UNEXPLAINED)
        self._plain = self._table(self._places, self._noise)
        self._best = cache(self._best_with)
        self._seen = set(np.unique(self._pairs).tolist())
        table.effort.spent += 5 + len(spoken) / 200

    def likely_pairs(self) -> dict[Pair, float]:
        """The changes that words ask for. A word counts more if little is wrong with it, and it is near the best."""
        frame, table = self._of.frame, self._plain
        chosen = table[self._firsts[:-1] + self._of.choice]
        totals = (
            table - np.repeat(chosen, np.diff(self._firsts), axis=0) + chosen.sum(axis=0) + frame.stem_bits.mean(axis=0)
        )
        best = np.minimum.reduceat(totals.min(axis=0), frame.starts)[frame.rows]
        weights = 0.5 ** ((totals - best).ravel()[self._places] / 10) / self._sizes
        sums = np.bincount(self._pairs, weights[self._owners], len(self._numbers) + 1)[1:]
        found = (item for item in zip(self._numbers, sums.tolist(), strict=True) if item[1])
        return dict(sorted(found, key=lambda item: -item[1])[:PAIRS])

    def _table(self, places: Integers, bits: Floats) -> Floats:
        """By option and stem."""
        size = len(self._of.frame.stems)
        return np.asarray(np.bincount(places, bits, len(self._bits) * size), float).reshape(-1, size)

    def best(self, free: Iterable[Pair] = ()) -> tuple[float, Choice, Integers]:
        """The bits, affixes and stems, if these changes cost little."""
        return self._best(frozenset(self._seen.intersection(map(self._numbers.get, free))))

    def _best_with(self, free: frozenset[int]) -> tuple[float, Choice, Integers]:
        frame, is_free = self._of.frame, np.zeros(len(self._numbers) + 1, bool)
        is_free[list(free)] = True
        (mended,) = is_free.take(self._pairs).nonzero()
        table = self._plain - self._table(self._places[self._owners[mended]], self._shares[mended])
        choice, firsts = list(self._of.choice), self._firsts.tolist()
        noise, stem_bits = table[self._firsts[:-1] + choice].sum(axis=0), frame.stem_bits[len(frame.stem_bits) // 2]
        for column, (first, stop) in enumerate(pairwise(firsts)):
            if stop - first > 1:
                trials = noise - table[first + choice[column]] + table[first:stop]
                totals = np.minimum.reduceat(trials + stem_bits, frame.starts, axis=1).sum(axis=1)
                choice[column] = int((totals + self._bits[first:stop]).argmin())
                noise = trials[choice[column]]
        stems, rows, _ = frame.best_stems(noise)
        self._effort.spent += 2 + len(choice) / 2 + len(self._noise) / 3000
        return rows.sum() + self._bits[self._firsts[:-1] + choice].sum(), tuple(choice), stems
