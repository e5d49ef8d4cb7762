"""Detects vowel harmony: two sets of vowels that seldom share a word, such as Finnish a o u and ä ö y.

The model is a Markov chain that predicts each vowel from the set of the word's last harmonic vowel. A *neutral* vowel,
such as Finnish i, is in neither set and leaves that state unchanged. The sets start from a spectral partition of the
graph of consecutive vowels, and coordinate descent then shortens the code length of the table's vowels.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from upsynth_morph.extended.segments.letters import eigenvectors
from upsynth_morph.lexicon import Form
from upsynth_morph.sounds import SPACE

MOST_VOWELS = 64
"""Harmony is not sought among more vowels than this, which would be slow."""
HARMONY_BITS = 0.1
"""The bits that two sets must save on each vowel of the table, to count as harmony."""
NEUTRAL_BITS = 4.0
"""The bits that a vowel must save by being neutral."""
DESCENT_PASSES = 3
STATES = FIRST_SET, SECOND_SET, NEUTRAL, WORD_START = range(4)

Integers = NDArray[np.intp]


def harmony_sets(vowels: Sequence[str], forms: Sequence[Form]) -> tuple[tuple[str, ...], ...]:
    """Returns the two sets, or nothing if they save too few bits."""
    if not 2 <= (size := len(vowels)) <= MOST_VOWELS:
        return ()
    # `text` has the numbers of all the forms' vowels, and the number `size` at the start of each word.
    numbers = {vowel: number for number, vowel in enumerate(vowels)} | {SPACE: size}
    text = np.array([numbers[segment] for form in forms for segment in (SPACE, *form) if segment in numbers])
    pair_counts = np.zeros((size + 1, size + 1))
    np.add.at(pair_counts, (text[:-1], text[1:]), 1)
    side = eigenvectors(pair_counts[:-1, :-1])[-2] > 0  # The second eigenvector approximates the minimum cut.
    sets = np.where(side == side[0], FIRST_SET, SECOND_SET)
    for _ in range(DESCENT_PASSES):
        for vowel in range(size):
            options = (np.where(np.arange(size) == vowel, state, sets) for state in (NEUTRAL, FIRST_SET, SECOND_SET))
            sets = min(options, key=lambda option: _code_length(text, option))
    saved = _code_length(text, np.full(size, FIRST_SET)) - _code_length(text, sets)
    if saved < HARMONY_BITS * (text < size).sum() + size:  # Each vowel takes a bit to say which set it is in.
        return ()
    return tuple(tuple(vowels[i] for i in range(size) if sets[i] == state) for state in (FIRST_SET, SECOND_SET))


def _code_length(text: Integers, sets: Integers) -> float:
    """Returns the bits of all the vowels in `text`, if vowel number `i` is in `sets[i]`."""
    symbols = len(sets) + 1
    states = np.append(sets, WORD_START)[text]
    last_not_neutral = np.maximum.accumulate(np.where(states != NEUTRAL, np.arange(len(text)), 0))
    state_and_next = states[last_not_neutral[:-1]] * symbols + text[1:]
    counts = np.bincount(state_and_next, minlength=len(STATES) * symbols).reshape(-1, symbols)[:, :-1]
    shares = (counts + 0.5) / (counts + 0.5).sum(axis=1, keepdims=True)  # The Krichevsky-Trofimov estimate.
    return float(NEUTRAL_BITS * (sets == NEUTRAL).sum() - (counts * np.log2(shares)).sum())
