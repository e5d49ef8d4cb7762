"""Cuts what follows the stem into suffixes, and puts them in order. Prefixes are the suffixes of mirror images.

A stretch of letters is claimed wherever some features predict it, the most telling first. They need only do so
roughly, since this settles the cuts and the slots, and not yet the rules.
"""

from __future__ import annotations

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations
from math import log2
from typing import NamedTuple

import numpy as np

from upsynth import Node, Pricing
from upsynth_morph.extended.rules.affixes import Edit, Features
from upsynth_morph.extended.search.table import Floats, Table

LONGEST = 8
"""In letters, of a suffix."""
MISS = 1.5
"""How many words with a suffix it takes to make up for one that lacks it."""
VARIANT = 0.2
"""The share of that for a word that has all of it but the first letter."""
BEAM, MOST_TESTS, MOST_FEATURES = 4, 5, 250
"""For a conjunction. It names only the commonest features."""
MOST_SLOTS = 10


class Word(NamedTuple):
    """The ways to spell a form, all equally long, and where the letters that it shares with its stem end."""

    spellings: tuple[str, ...]
    floor: int


class Piece(NamedTuple):
    """A stretch of a word. `owner` is the number of its suffix, and in the end of its slot, from the inside."""

    start: int
    stop: int
    owner: int


class Conjunctions:
    """Finds the features that some cells have in common. One of them may be the lack of a feature."""

    def __init__(self, table: Table, features: Sequence[Features]) -> None:
        numbers = {each: i for i, each in enumerate(dict.fromkeys(features))}
        counts = Counter(name for each in features for name in sorted(each))
        self._groups, names = (
            np.array([numbers[each] for each in features]),
            sorted(name for name, _ in counts.most_common(MOST_FEATURES)),
        )
        has = np.array([[name in each for name in names] for each in numbers], bool)
        self._tests, self._lacks = np.hstack([has, ~has]).astype(np.float32), np.arange(2 * len(names)) >= len(names)
        self._bits = np.array(
            [table.encoder.bits("test", Node(rule, name)) for rule in ("has", "lacks") for name in names]
        )

    def best(self, gains: Floats) -> tuple[float, list[int]]:
        """The gains less the bits, and the cells."""
        sums = np.bincount(self._groups, gains).astype(np.float32)
        good, best, found = np.maximum(sums, 0), 0.0, np.zeros(len(sums))
        rows, spent, barred = np.ones((1, len(sums)), np.float32), np.zeros((1, 1)), self._lacks[None]
        for depth in range(MOST_TESTS):
            bits = spent + np.where(barred, Pricing.FORBIDDEN, self._bits)
            nets, hopes = (rows * sums) @ self._tests - bits, (rows * good) @ self._tests - bits
            k, test = divmod(int(nets.argmax()), len(self._bits))
            if nets[k, test] > best:
                best, found = float(nets[k, test]), rows[k] * self._tests[:, test]
            narrows = (harmed := rows * (sums < 0)) @ self._tests < harmed.sum(axis=1, keepdims=True)
            promise = np.where((hopes > best + 5) & narrows, hopes + (nets - hopes) / 8, -np.inf).ravel()
            chosen = [each for each in np.argsort(-promise)[:BEAM] if promise[each] > -np.inf]
            if not chosen:
                break
            ks, tests = np.divmod(chosen, len(self._bits))
            rows, spent = rows[ks] * self._tests.T[tests], bits[ks, tests][:, None]
            barred = (barred[ks] & bool(depth)) | (self._lacks[tests][:, None] & self._lacks)
        return best, np.flatnonzero(found[self._groups]).tolist()


class Cover:
    def __init__(
        self, table: Table, conjunctions: Conjunctions, words: Sequence[Word], weights: Floats, overlap: int
    ) -> None:
        """`overlap` is how many of a suffix's letters may be ones that the stem has too."""
        self._table, self._conjunctions, self._overlap = table, conjunctions, overlap
        self._words, self._weights = words, weights
        self._letter = table.costs.edit_bits
        self._pieces: list[list[Piece]] = [[] for _ in words]
        self._having: dict[str, dict[int, float]] = defaultdict(dict)
        """For each stretch, the words in which it is unclaimed, with how many letters' worth it would explain."""
        self._offered: list[dict[str, float]] = [{} for _ in words]
        self._stretches = cache(_stretches)

    def pieces(self) -> list[list[Piece]]:
        """For each word, from the inside out. They adjoin and reach its end, and no two are in one slot."""
        for cell in range(len(self._words)):
            self._offer(cell)
        queue, count = sorted((-self._bound(text), text) for text in self._having), 0
        while not self._table.effort.is_late and (found := self._best(queue)):
            self._claim(*found, count)
            count += 1
        slots = _slots(self._pieces, count)
        return [_closed(own, slots, word) for word, own in zip(self._words, self._pieces, strict=True)]

    def _bound(self, text: str) -> float:
        encoder = self._table.encoder
        return (
            sum(self._having[text].values()) * self._letter
            - encoder.segment_bits * len(text)
            - encoder.least_affix_bits
        )

    def _best(self, queue: list[tuple[float, str]]) -> tuple[str, list[int]] | None:
        found: dict[str, list[int]] = {}
        while queue and queue[0][0] < 0 and not self._table.effort.is_late:
            hope, text = queue[0]
            if text in found:
                return text, found[text]
            if (gain := self._bound(text)) >= -hope - 1e-9:
                gain, found[text] = self._guarded(text)
            heapq.heapreplace(queue, (-gain, text))
        return None

    def _guarded(self, text: str) -> tuple[float, list[int]]:
        own, encoder = self._having[text], self._table.encoder
        gains = np.full(len(self._words), -MISS * len(text))
        if len(text) > 1:  # It may have another first letter, or none.
            gains[list(self._having.get(text[1:], ()))] = -VARIANT * MISS * len(text)
        gains[list(own)] = list(own.values())
        self._table.effort.spent += 5 + len(self._words) / 300
        gain, cells = self._conjunctions.best(gains * self._weights * self._letter)
        return gain - encoder.edit_bits(Edit("", text)), cells

    def _gaps(self, cell: int) -> Iterator[tuple[int, int]]:
        start = max(1, self._words[cell].floor - self._overlap)
        for piece in self._pieces[cell]:
            if piece.start > start:
                yield start, piece.start
            start = piece.stop
        yield start, len(self._words[cell].spellings[0])

    def _places(self, cell: int, text: str) -> list[tuple[int, bool]]:
        """Where a word has a stretch, and whether that is at the end of a gap."""
        spellings, floor = self._words[cell]
        found = {
            (at, at + len(text) == stop)
            for start, stop in self._gaps(cell)
            for at in range(start, stop - len(text) + 1)
            if (at + len(text) > floor or at + len(text) == stop)
            and any(each.startswith(text, at) for each in spellings)
        }
        return sorted(found)

    def _claim(self, text: str, cells: Sequence[int], number: int) -> None:
        """Where a word has the text twice, it is the last if most others end in it. A variant is taken too."""
        places = {cell: self._places(cell, text) for cell in cells if cell in self._having[text]}
        ends = [
            own[0][0] + len(text) == len(self._words[cell].spellings[0])
            for cell, own in places.items()
            if len(own) == 1
        ]
        is_outer = sum(ends) >= len(ends) * 0.6
        for cell in cells:
            size, own, floor = len(text), places.get(cell), self._words[cell].floor
            if not own and size > 1:
                size, own = size - 1, self._places(cell, text[1:])
            if own:
                start = (own[-1] if is_outer else min(own, key=lambda each: each[0] < floor))[0]
                self._pieces[cell] = sorted([*self._pieces[cell], Piece(start, start + size, number)])
                self._offer(cell)

    def _offer(self, cell: int) -> None:
        """Notes the stretches that a word now has."""
        (spellings, floor), found = self._words[cell], dict[str, float]()
        for text in self._offered[cell]:
            del self._having[text][cell]
        for start, stop in self._gaps(cell):
            for each in spellings:
                found |= self._stretches(each[start:stop], max(0, floor - start))
        for text, letters in found.items():
            self._having[text][cell] = letters
        self._offered[cell] = found
        self._table.effort.spent += 0.5 + len(found) / 40


def _stretches(gap: str, shared: int) -> dict[str, float]:
    """Each with the letters that it explains, less the worth of saying where it is. The stem has the first few."""
    found: dict[str, float] = {}
    for start, stop in combinations(range(len(gap) + 1), 2):
        if stop - start <= LONGEST and (stop > shared or stop == len(gap)):
            letters, edges = max(0, stop - max(start, shared)), (start <= shared) + (stop == len(gap))
            where = (log2(1 + len(gap)) / 4, 0.35, 0.0)[edges]
            found[gap[start:stop]] = max(found.get(gap[start:stop], 0.0), letters - where)
    return found


def _slots(words: Sequence[Sequence[Piece]], count: int) -> list[int]:
    """The suffixes are ordered by the precedences that most words show, and each stands as far out as those allow."""
    uses = Counter(piece.owner for own in words for piece in own)
    pairs = Counter((a.owner, b.owner) for own in words for a, b in combinations(own, 2))
    outer: list[set[int]] = [set() for _ in range(count)]
    for (a, b), seen in pairs.most_common():
        if a not in outer[b] and b not in outer[a] and seen * 20 >= min(uses[a], uses[b]):
            for each in (each for each in range(count) if each == a or a in outer[each]):
                outer[each] |= {b, *outer[b]}
    depths = [0] * count
    for each in sorted(range(count), key=lambda each: len(outer[each])):
        depths[each] = max((depths[other] + 1 for other in outer[each]), default=0)
    return [max(0, MOST_SLOTS - 1 - depth) for depth in depths]


def _closed(pieces: Sequence[Piece], slots: Sequence[int], word: Word) -> list[Piece]:
    """A gap goes with the piece after it, and a piece that is out of order with the one before."""
    found: list[Piece] = []
    end = len(word.spellings[0])
    last = [Piece(pieces[-1].stop, end, MOST_SLOTS - 1)] if pieces and pieces[-1].stop < end else []
    for start, stop, slot in [*(piece._replace(owner=slots[piece.owner]) for piece in pieces), *last]:
        if found and slot <= found[-1].owner:
            found[-1] = found[-1]._replace(stop=stop)
        else:
            found.append(Piece(found[-1].stop if found else start, stop, slot))
    return found
