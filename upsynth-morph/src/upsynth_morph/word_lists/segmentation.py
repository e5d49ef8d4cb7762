"""Cuts each word of a list into a prefix, a stem and a suffix.

The three parts are drawn from three Dirichlet processes, as in Goldwater, Griffiths and Johnson (2006), so a part is
likely if other words have it too. Inference is collapsed variational Bayes (CVB0), over all the cuts at once.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from upsynth import TimeBudget

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]

ITERATIONS = 25
DAMPING = 0.5
"""The share of its old belief that a word keeps. Without it, two words could swap their cuts for ever."""
SHORTEST_STEM = 2
FEWEST_WORDS = 3
"""An affix is tried only if this many words end or start with it."""
RAREST_PREFIX = 1 / 1000
"""A prefix must also start this share of the words. Most cuts would otherwise be spent on chance beginnings."""
PREFIX_START = 0.1
"""The starting weight of a cut that has a prefix, against one that has none."""
NEW_SHARE = 0.5
"""A process's concentration, as a share of the distinct parts that it has drawn."""
MOST_BITS = 300.0
"""A part's spelling counts as no more bits than this, so that a product of three probabilities stays above zero."""


class Cut(NamedTuple):
    prefix: str
    stem: str
    suffix: str


class _Process:
    """The Dirichlet process for one kind of part: the prefixes, the stems or the suffixes.

    Its arrays have an item for each candidate cut of each word. `word_of_cut` numbers that word, `parts` has the cut's
    part, and `beliefs` has the current probability that the cut is its word's true one.
    """

    def __init__(self, word_of_cut: Integers, parts: Sequence[str], spelling_bits: Callable[[str], float]) -> None:
        numbers = defaultdict[str, int](count().__next__)
        self._part = np.fromiter(map(numbers.__getitem__, parts), np.intp, len(parts))
        self._word_and_part = np.unique(word_of_cut * len(numbers) + self._part, return_inverse=True)[1]
        # The base distribution, from which a part that no other word has is drawn.
        self._base = np.exp2(-np.minimum([spelling_bits(part) for part in numbers], MOST_BITS))[self._part]

    def weights(self, beliefs: Floats) -> Floats:
        """Returns the unnormalised probability of each cut's part, given the other words."""
        counts = np.bincount(self._part, beliefs)
        own_counts = np.bincount(self._word_and_part, beliefs)[self._word_and_part]
        others = np.maximum(counts[self._part] - own_counts, 0)
        concentration = NEW_SHARE * np.minimum(counts, 1).sum()
        # A count below 1 is also the chance that no other word has the part at all, so it is discounted once more.
        return np.asarray(others * np.minimum(others, 1) + concentration * self._base)


def segment(
    words: Sequence[str],
    longest_prefix: int,
    stem_bits: Callable[[str], float],
    affix_bits: Callable[[str], float],
    budget: TimeBudget,
) -> list[Cut]:
    """Returns each word's likeliest cut. The two functions give the bits of spelling out a part."""
    numbers, prefixes, stems, suffixes = zip(*_candidates(words, longest_prefix), strict=True)
    word_of_cut = np.array(numbers)
    processes = [_Process(word_of_cut, stems, stem_bits), _Process(word_of_cut, suffixes, affix_bits)]
    if longest_prefix:
        processes.append(_Process(word_of_cut, prefixes, affix_bits))

    def normalised(weights: Floats) -> Floats:
        return np.asarray(weights / np.bincount(word_of_cut, weights)[word_of_cut])

    beliefs = normalised(np.where(list(map(bool, prefixes)), PREFIX_START, 1.0))
    for _ in budget.iterate(range(ITERATIONS)):
        update = normalised(np.prod([process.weights(beliefs) for process in processes], axis=0))
        beliefs = DAMPING * beliefs + (1 - DAMPING) * update
    by_word_then_belief = np.lexsort((-beliefs, word_of_cut))
    likeliest = by_word_then_belief[np.searchsorted(word_of_cut, np.arange(len(words)))]
    return [Cut(prefixes[i], stems[i], suffixes[i]) for i in likeliest]


def _candidates(words: Sequence[str], longest_prefix: int) -> Iterator[tuple[int, str, str, str]]:
    """Yields each word's number with each of its possible cuts, the uncut word first."""
    endings = Counter(word[stop:] for word in words for stop in range(SHORTEST_STEM, len(word)))
    starts = Counter(word[:start] for word in words for start in range(1, min(len(word), longest_prefix + 1)))
    fewest_starts = max(FEWEST_WORDS, RAREST_PREFIX * len(words))
    for number, word in enumerate(words):
        yield number, "", word, ""
        suffixes = [(stop, word[stop:]) for stop in range(1, len(word)) if endings[word[stop:]] >= FEWEST_WORDS]
        for start in range(min(len(word), longest_prefix + 1)):
            if start and starts[word[:start]] < fewest_starts:
                break
            prefix = word[:start]
            for stop, suffix in [*suffixes, (len(word), "")] if start else suffixes:
                if stop - start >= SHORTEST_STEM:
                    yield number, prefix, word[start:stop], suffix
