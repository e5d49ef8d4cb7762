"""How the learned forms go, letter by letter. It sees patterns that are too weak or too rare to pay for a rule."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from heapq import nlargest
from itertools import count
from math import inf, log10
from random import Random

import numpy as np

from upsynth_morph.extended.affixes import Features
from upsynth_morph.extended.alphabet import Alphabet
from upsynth_morph.extended.network import Network, Rows, trained
from upsynth_morph.extended.saved import Cue, SavedHabits
from upsynth_morph.extended.spelling import CORE, DROP, KEEP, STOP, Cues, Speller, State

FEWEST, MOST_CUES = 3, 4000
"""A cue is used if so many forms have it, and it is among the commonest."""
MOST_LETTERS = 250_000
"""In the lemmas and forms that are learned from. It bounds the memory."""
SHOWN, SHOWN_BY_TENFOLD = 0.15, 0.125
"""The share of the cues that a step of the training sees, at random, and what it gains with ten times the forms."""
KEEP_ODDS = 0.3
"""Most moves keep a letter and teach little, so they are drawn less often."""
STEPS = 36
"""Of training, times the root of the number of forms."""
BEAM, MOST_ADDED = 4, 40
WORST = -12.0
"""The logarithm of the probability of a move, however unheard of."""

Example = tuple[str, Features, str]
"""A lemma, a cell and its form."""


class _Reader:
    """Turns states into the network's rows."""

    def __init__(
        self, speller: Speller, numbers: Mapping[Cue, int], features: Sequence[str], moves: Sequence[str]
    ) -> None:
        def numbered(first: int, cues: Cues) -> list[int]:
            return list(map(numbers.__getitem__, enumerate(cues, first)))

        whole = lru_cache(16)(lambda lemma: numbered(200, speller.whole(lemma)))
        self._fixed = lru_cache(256)(lambda lemma, at: numbered(100, speller.around(lemma, at)) + whole(lemma))
        self._behind = lru_cache(1 << 12)(lambda state: numbered(0, speller.behind(state)))
        self._features = lru_cache(1 << 12)(lambda cell: np.array([each in cell for each in features], np.float32))
        barred = (STOP,), (KEEP, DROP)
        self._barred = np.array([[-inf if move in each else 0 for move in moves] for each in barred], np.float32)

    def rows(self, asked: Sequence[tuple[str, Features, State]]) -> Rows:
        return Rows(
            np.array([self._behind(state) + self._fixed(lemma, state.passed) for lemma, _, state in asked], np.int32),
            np.array([self._features(cell) for _, cell, _ in asked]),
            self._barred[[int(state.passed == len(lemma)) for lemma, _, state in asked]],
        )


def learned_habits(
    alphabet: Alphabet, examples: Sequence[Example], step: int, seconds: float, seed: int, share: float = 1.0
) -> SavedHabits:
    """`step` is 1 to spell from left to right, or -1. `share` is that of the usual effort."""
    letters = sum(len(lemma) + len(form) for lemma, _, form in examples)
    examples = Random(seed).sample(examples, min(len(examples), len(examples) * MOST_LETTERS // letters))
    speller, names = Speller(alphabet, step), defaultdict[Cue, int](count().__next__)
    made = [(lemma, cell, *each) for lemma, cell, form in examples for each in speller.moves(lemma, form)]
    moves = {move: i for i, move in enumerate(dict.fromkeys([KEEP, DROP, STOP, *(each[3] for each in made)]))}
    features = sorted({feature for _, cell, _ in examples for feature in cell})
    reader = _Reader(speller, names, features, list(moves))
    rows, classes = reader.rows([each[:3] for each in made]), np.array([moves[each[3]] for each in made], np.int32)
    owners = np.cumsum(classes == moves[STOP]) - (classes == moves[STOP])
    uses = np.bincount(np.unique(rows.cues + owners[:, None] * len(names)) % len(names))
    is_used = uses >= max(FEWEST, np.sort(uses)[-MOST_CUES:][0])
    rows = rows._replace(cues=(is_used.cumsum() * is_used).astype(np.int32)[rows.cues])
    shown = SHOWN + SHOWN_BY_TENFOLD * log10(len(examples))
    kept = np.where(np.isin(range(rows.cues.shape[1]), CORE), 1, shown).astype(np.float32)
    odds, steps = np.where(classes == moves[KEEP], KEEP_ODDS, 1), round(STEPS * share * len(examples) ** 0.5)
    network = trained(rows, classes, odds, kept, steps, seconds, np.random.default_rng(seed))
    cues = tuple(name for name, i in names.items() if is_used[i])
    return SavedHabits(step, len(examples), cues, tuple(features), tuple(moves), network.saved())


class Habits:
    """One network. Probabilities are given as their logarithms."""

    def __init__(self, alphabet: Alphabet, saved: SavedHabits) -> None:
        self.forms, self._speller, self._moves = saved.forms, Speller(alphabet, saved.step), saved.moves
        self._network = Network.opened(saved.weights, len(saved.cues), len(saved.features), len(saved.moves))
        numbers = Counter({name: i for i, name in enumerate(saved.cues, 1)})
        self._reader = _Reader(self._speller, numbers, saved.features, saved.moves)
        self._numbers = {move: i for i, move in enumerate(saved.moves)}

    def likelihoods(self, lemma: str, cell: Features, forms: Iterable[str]) -> list[float]:
        made = [list(self._speller.moves(lemma, form)) for form in forms]
        rows = {state: i for i, state in enumerate(dict.fromkeys(state for each in made for state, _ in each))}
        found = np.maximum(self._network.log_probabilities(self._reader.rows([(lemma, cell, s) for s in rows])), WORST)
        known = self._numbers
        return [sum([found.item(rows[s], known[move]) if move in known else WORST for s, move in own]) for own in made]

    def likely(self, lemma: str, cell: Features, least: float) -> list[str]:
        """A few forms that are likelier than `least`."""
        beam, found, step = [(0.0, State())], list[str](), self._speller.step
        while beam:
            rows = self._reader.rows([(lemma, cell, state) for _, state in beam])
            totals = self._network.log_probabilities(rows) + [[total] for total, _ in beam]
            options = [(totals.item(i, j), beam[i][1], self._moves[j]) for i, j in np.argwhere(totals > least).tolist()]
            options = nlargest(BEAM - len(found), options)
            found += [state.made[::step] for _, state, move in options if move == STOP]
            beam = [
                (total, state.after(move, lemma[::step]))
                for total, state, move in options
                if move != STOP and len(state.made) < len(lemma) + MOST_ADDED
            ]
        return found
