"""What sound rules make of many candidate words. Each word has a number, so that a rule is a look-up in an array."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from upsynth_morph.extended.rules.affixes import strip_boundaries
from upsynth_morph.extended.rules.sound_rules import SoundRule
from upsynth_morph.extended.search.sites import steps
from upsynth_morph.extended.search.table import Floats, Integers, Table
from upsynth_morph.extended.segments.alphabet import MOVED

MOST_RULES = 512
"""Whose outputs are remembered."""
MOST_EDITS = 4
"""That are noted for one word."""

Rules = tuple[SoundRule, ...]
Pair = tuple[str, str]
Numbers = NDArray[np.int32]


class _Known:
    """Something about each word, or zeros where it is not yet known."""

    def __init__(self, kind: type, *shape: int) -> None:
        self.values: NDArray[Any] = np.zeros((0, *shape), kind)

    def grown(self, size: int) -> NDArray[Any]:
        if size > len(self.values):
            old, self.values = self.values, np.zeros((size * 3 // 2, *self.values.shape[1:]), self.values.dtype)
            self.values[: len(old)] = old
        return self.values


class Speech:
    """A word is one stage of a form of one cell. The numbers of words, and of `pairs` of letters, start at 1."""

    def __init__(self, table: Table) -> None:
        self._table, self.words, self._cells = table, [""], [0]
        self._numbers: list[dict[str, int]] = [{} for _ in table.cells]
        self.pairs: dict[Pair, int] = {}
        self._outputs = lru_cache(MOST_RULES)(lambda _: _Known(np.int32))
        self._noise, self._edits = _Known(np.float64), _Known(np.int32, 1 + MOST_EDITS)

    def numbered(self, cells: Iterable[int], words: Iterable[str]) -> Numbers:
        return np.array(list(map(self._number, cells, words)), np.int32)

    def _number(self, cell: int, word: str) -> int:
        if (number := self._numbers[cell].setdefault(word, len(self.words))) == len(self.words):
            self.words.append(word)
            self._cells.append(cell)
        return number

    def texts(self, numbers: Numbers) -> list[str]:
        return list(map(self.words.__getitem__, numbers.tolist()))

    def spoken(self, numbers: Numbers, rules: Rules) -> Numbers:
        for rule in rules:
            outputs = self._outputs(rule).grown(len(self.words))
            if not (made := outputs.take(numbers)).all():
                new = numbers[made == 0]
                outputs[new] = self._applied(rule, new.tolist())
                made = outputs.take(numbers)
            numbers = made
        self._table.effort.spent += len(rules) * (0.1 + len(numbers) / 10_000)
        return numbers

    def _applied(self, rule: SoundRule, numbers: list[int]) -> list[int]:
        words, cells, search, start = self.words, self._cells, rule.pattern.search, len(self.words)
        made = [self._number(cells[i], rule.apply(words[i])) if search(words[i]) else i for i in numbers]
        self._table.effort.spent += len(numbers) * (0.12 if rule.agreement else 0.03) + (len(words) - start) / 10
        return made

    def noise(self, numbers: Numbers) -> Floats:
        """What each word costs as the surface form of its cell."""
        known, table = self._noise.grown(len(self.words)), self._table
        if not (found := known.take(numbers)).all():
            new = numbers[found == 0].tolist()
            known[new] = [
                table.costs.form_bits(table.cells[self._cells[i]], strip_boundaries(self.words[i])) for i in new
            ]
            table.effort.spent += len(new) / 12
            found = known.take(numbers)
        return found

    def edits(self, numbers: Numbers) -> tuple[Integers, Integers]:
        """How many edits part each word from its cell's form, and the numbers of the first few, or 0."""
        known = self._edits.grown(len(self.words))
        if new := numbers[known[numbers, 0] == 0].tolist():
            known[new] = [self._edits_of(i) for i in new]
            self._table.effort.spent += len(new) / 6
        found = known.take(numbers, axis=0)
        return found[:, 0] - 1, found[:, 1:]

    def _edits_of(self, number: int) -> list[int]:
        pairs = edits(strip_boundaries(self.words[number]), self._table.cells[self._cells[number]].form)
        numbers = [self.pairs.setdefault(pair, len(self.pairs) + 1) for pair in pairs[:MOST_EDITS]]
        return [1 + len(pairs), *numbers, *[0] * (MOST_EDITS - len(numbers))]


def edits(word: str, form: str) -> list[Pair]:
    """The changes of single letters that lead from one to the other."""
    found = [
        ("" if each.tag == "insert" else word[each.src_pos], "" if each.tag == "delete" else form[each.dest_pos])
        for each in Levenshtein.editops(word, form)
    ]
    if len(found) == 2 and found[0] == found[1][::-1]:
        return [each[1] for each in steps(word, word, form)[0] if each[1][1] == MOVED][:1] or found
    return found
