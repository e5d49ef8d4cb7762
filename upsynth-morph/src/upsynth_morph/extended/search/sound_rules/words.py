"""Memoises the sound rules. Every word gets a number, so that applying a rule to many words is one array look-up.

A *word* here is any stage of any candidate derivation of one *cell*, which is an observed form of the table. For each
word the cache holds what each rule makes of it, its *noise* (the bits that the cell would cost if the word were the
rules' output), and the edits that would turn it into the cell's form.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from upsynth_morph.extended.rules.affixes import Features, strip_boundaries
from upsynth_morph.extended.rules.sound_rules import SoundRule
from upsynth_morph.extended.search.sound_rules.sites import SegmentPair, wanted_changes
from upsynth_morph.extended.search.state.data import Floats, Integers, TrainingData
from upsynth_morph.extended.segments.alphabet import MOVED

MOST_RULES = 512
"""The number of rules whose outputs are remembered."""
MOST_EDITS = 4
"""The number of edits that are recorded for a word that differs from its form."""

WordNumbers = NDArray[np.int32]


class _ByWord:
    """An array with a row for each word, which grows with the words. A row is zero until it is computed."""

    def __init__(self, dtype: type, *shape: int) -> None:
        self._rows: NDArray[Any] = np.zeros((0, *shape), dtype)

    def covering(self, words: int) -> NDArray[Any]:
        """Returns the array, grown if need be to have rows for so many words."""
        if words > len(self._rows):
            old, self._rows = self._rows, np.zeros((words * 3 // 2, *self._rows.shape[1:]), self._rows.dtype)
            self._rows[: len(old)] = old
        return self._rows


class WordCache:
    """Words, and edits of one segment (`SegmentPair`s), are numbered from 1. So 0 in an array means not yet known."""

    def __init__(self, data: TrainingData, features: Sequence[Features]) -> None:
        """`features` are those of each cell, for rules that apply only in some cells."""
        self._data, self._features = data, features
        self.words, self._cells = [""], [0]
        self._numbers: list[dict[str, int]] = [{} for _ in data.cells]
        self.pair_numbers: dict[SegmentPair, int] = {}
        self._outputs = lru_cache(MOST_RULES)(lambda _: _ByWord(np.int32))
        self._noise, self._edits = _ByWord(np.float64), _ByWord(np.int32, 1 + MOST_EDITS)

    def numbered(self, cells: Iterable[int], words: Iterable[str]) -> WordNumbers:
        return np.array(list(map(self._number, cells, words)), np.int32)

    def _number(self, cell: int, word: str) -> int:
        number = self._numbers[cell].setdefault(word, len(self.words))
        if number == len(self.words):
            self.words.append(word)
            self._cells.append(cell)
        return number

    def texts(self, numbers: WordNumbers) -> list[str]:
        return list(map(self.words.__getitem__, numbers.tolist()))

    def apply(self, numbers: WordNumbers, rules: Sequence[SoundRule]) -> WordNumbers:
        """What these words become under these rules, in order."""
        for rule in rules:
            known = self._outputs(rule).covering(len(self.words))
            if not (outputs := known.take(numbers)).all():
                new = numbers[outputs == 0]
                known[new] = self._apply_anew(rule, new.tolist())
                outputs = known.take(numbers)
            numbers = outputs
        self._data.work.spent += len(rules) * (0.1 + len(numbers) / 10_000)
        return numbers

    def _apply_anew(self, rule: SoundRule, numbers: list[int]) -> list[int]:
        """Runs a rule on words that it has not met before. This is the search's innermost loop."""
        words, cells, matches, before = self.words, self._cells, rule.pattern.search, len(self.words)
        everywhere, admits = not rule.guard.features, rule.guard.admits
        outputs = [
            self._number(cells[i], rule.apply(words[i]))
            if matches(words[i]) and (everywhere or admits(self._features[cells[i]]))
            else i
            for i in numbers
        ]
        self._data.work.spent += len(numbers) * (0.12 if rule.agreement else 0.03) + (len(words) - before) / 10
        return outputs

    def noise(self, numbers: WordNumbers) -> Floats:
        """The noise of each word's cell, if that word is the surface form."""
        known, data = self._noise.covering(len(self.words)), self._data
        if not (bits := known.take(numbers)).all():
            new = numbers[bits == 0].tolist()
            known[new] = [
                data.prices.form_bits(data.cells[self._cells[i]], strip_boundaries(self.words[i])) for i in new
            ]
            data.work.spent += len(new) / 12
            bits = known.take(numbers)
        return bits

    def edits(self, numbers: WordNumbers) -> tuple[Integers, Integers]:
        """The number of edits from each word to its cell's form, and the pair numbers of the first few, or 0."""
        known = self._edits.covering(len(self.words))
        if new := numbers[known[numbers, 0] == 0].tolist():
            known[new] = [self._edits_of(number) for number in new]
            self._data.work.spent += len(new) / 6
        rows = known.take(numbers, axis=0)
        return rows[:, 0] - 1, rows[:, 1:]

    def _edits_of(self, number: int) -> list[int]:
        """A word's row of the array of edits: one more than their count, and then their numbers, padded with 0."""
        pairs = segment_edits(strip_boundaries(self.words[number]), self._data.cells[self._cells[number]].form)
        numbers = [self.pair_numbers.setdefault(pair, len(self.pair_numbers) + 1) for pair in pairs[:MOST_EDITS]]
        return [1 + len(pairs), *numbers, *[0] * (MOST_EDITS - len(numbers))]


def segment_edits(word: str, form: str) -> list[SegmentPair]:
    """The fewest changes of single segments that turn a word into a form. A lone metathesis counts as one."""
    pairs = [
        ("" if edit.tag == "insert" else word[edit.src_pos], "" if edit.tag == "delete" else form[edit.dest_pos])
        for edit in Levenshtein.editops(word, form)
    ]
    if len(pairs) == 2 and pairs[0] == pairs[1][::-1]:
        swaps = [change.pair for change in wanted_changes(word, word, form)[0] if change.pair[1] == MOVED]
        return swaps[:1] or pairs
    return pairs
