"""Learns one slot as a decision list, given the edit that each cell needs there. This is supervised rule learning.

It greedily inserts the line that saves most, above the lines that it must override.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from upsynth_morph.extended.grammar import MOST_RULES
from upsynth_morph.extended.rules.affixes import ROOT, Affix, Edit, Slot
from upsynth_morph.extended.search.affixes.edits import NO_EDIT
from upsynth_morph.extended.search.guards import GuardSearch
from upsynth_morph.extended.search.state.data import Booleans, Floats, Integers, TrainingData, codes_of
from upsynth_morph.extended.search.tuning import Affixes, Construction
from upsynth_morph.extended.segments.alphabet import ANY, MOVED

WantedEdits = tuple[Edit, ...]
"""The edits that would be right for a cell."""


class Examples(NamedTuple):
    """The inflected cells, as all the slots of one construction see them."""

    data: TrainingData
    guards: GuardSearch
    items: Integers
    """Each cell as `guards` sees it, apart from the two segments at the word's edge, which depend on the slot."""
    weights: Floats
    segment_factor: float
    """Tests of segments count this many times their bits. There are so many that some fit a few cells by chance."""


class _Line(NamedTuple):
    affix: Affix
    edit: int
    """The number of its edit."""
    admitted: Booleans
    """The cells that it would apply to if it were first."""


class _Insertion(NamedTuple):
    gain: float
    rank: int
    line: _Line


def _size(edit: Edit) -> int:
    return max(1, len(edit.old), len(edit.new.replace(ANY, "")))


class DecisionListLearner:
    def __init__(self, examples: Examples, slot: Slot, words: Sequence[str], wanted: Sequence[WantedEdits]) -> None:
        """`words` are the cells' inputs to `slot`, which is empty."""
        data, guards = examples.data, examples.guards
        self._data, self._guards = data, guards
        self._segment_factor, self._slot, self._words = examples.segment_factor, slot, words
        self._items = examples.items.copy()
        self._items[:, guards.places - 2 : guards.places] = codes_of("".join(map(slot.edge, words))).reshape(-1, 2)

        cells_wanting: dict[Edit, list[int]] = {NO_EDIT: []}
        for cell, edits in enumerate(wanted):
            for edit in edits:
                cells_wanting.setdefault(edit, []).append(cell)
        self._edits = list(cells_wanting)
        self._cells_wanting = [np.array(cells, np.intp) for cells in cells_wanting.values()]
        # These two have an item for each wish of each cell.
        self._wish_cells = np.concatenate(self._cells_wanting)
        self._wish_edits = np.repeat(np.arange(len(self._edits)), list(map(len, self._cells_wanting)))

        encoder, prices = data.encoder, data.prices
        lengths = np.array([len(edit.new + edit.old.strip(ANY)) for edit in self._edits])
        self._least_bits = encoder.least_affix_bits + encoder.segment_bits * lengths
        sizes = np.array([_size(edits[0]) if edits else 1 for edits in wanted])
        self._error_bits = cache(
            lambda size: (prices.exception_bits + prices.edit_bits * np.maximum(sizes, size)) * examples.weights
        )
        """What each cell costs if it gets a wrong edit of this size."""
        self._last_support, self._last_gain = np.zeros(len(self._edits)), np.full(len(self._edits), np.inf)
        """For each edit, its support when it was last tried, and what it then saved."""
        self._applicable, self._lines = cache(self._find_applicable), list[_Line]()

    def _outcome(self) -> tuple[Integers, Booleans]:
        """For each cell, the rank of the line that it takes, and whether that line's edit is one that it wants."""
        ranks = np.array([*(line.admitted for line in self._lines), np.ones(len(self._words), bool)]).argmax(axis=0)
        edits, is_right = np.array([*(line.edit for line in self._lines), 0])[ranks], np.zeros(len(ranks), bool)
        is_right[self._wish_cells[edits[self._wish_cells] == self._wish_edits]] = True
        self._data.work.spent += 2 + len(ranks) * len(self._lines) / 20000
        return ranks, is_right

    def learn(self) -> Slot:
        """Inserts lines until none pays. It tries the edits in the order of an optimistic bound on their gain."""
        while len(self._lines) < MOST_RULES:
            (ranks, is_right), best = self._outcome(), None
            savings = (self._error_bits(0) * ~is_right)[self._wish_cells]
            support = np.bincount(self._wish_edits, savings, len(self._edits))
            bounds = np.minimum(
                support - self._least_bits, self._last_gain + np.maximum(0, support - self._last_support)
            )
            for edit in self._data.work.budget.iterate(np.argsort(-bounds, kind="stable").tolist()):
                if bounds[edit] <= (best.gain * Construction.SLACK if best else 0):
                    break
                found = self._best_insertion(edit, ranks, is_right)
                self._last_support[edit] = support[edit]
                self._last_gain[edit] = found.gain if found else Affixes.FAILED_GAIN
                if found and (best is None or found.gain > best.gain):
                    best = found
            if best is None:
                break
            self._lines.insert(best.rank, best.line)
        return self._slot.with_affixes(tuple(dict.fromkeys(line.affix for line in self._lines)))

    def _gains(self, edit: int, is_right: Booleans) -> Floats:
        """What each cell would save if it took an edit."""
        gains = -self._error_bits(_size(self._edits[edit])) * np.where(is_right, 1, Construction.ALREADY_WRONG_SHARE)
        wanting = self._cells_wanting[edit]
        gains[wanting] = self._error_bits(0)[wanting] * ~is_right[wanting]
        return np.asarray(gains)

    def _best_insertion(self, number: int, ranks: Integers, is_right: Booleans) -> _Insertion | None:
        """The best line for an edit. It goes above the lines that half of its cells now take, or nearly all."""
        data, encoder, guards, edit = self._data, self._data.encoder, self._guards, self._edits[number]
        applicable = self._applicable(edit._replace(new=MOVED if MOVED in edit.new else ANY * edit.new.count(ANY)))
        all_gains = self._gains(number, is_right) * applicable
        slot_bits = 0.0 if self._lines else encoder.slot_bits
        data.work.spent += 3 + len(all_gains) / 300
        if not len(taken := np.sort(ranks[all_gains > 0])):
            return None
        best, floor = None, 0.0
        for rank in dict.fromkeys(taken[[len(taken) // 2, len(taken) // 20]].tolist()):
            gains, least = all_gains * (ranks >= rank), encoder.edit_bits(edit) + slot_bits + floor
            if gains[gains > 0].sum() <= least:
                continue
            if (found := guards.best(self._items, gains, least, encoder.any_cell_bits, self._segment_factor)) is None:
                continue
            cells, affix = guards.admitted(self._items, found.tests), Affix(guards.guard(found.tests), edit)
            context_bits = sum(test.bits for test in found.tests if test.column < guards.places) / self._segment_factor
            bits = slot_bits + encoder.rule_bits(affix) + (self._segment_factor - 1) * context_bits
            gain = float(gains[cells].sum() - bits)
            if gain > floor and data.is_general(cells[gains[cells] > 0].tolist(), context_bits + affix.is_lexical):
                admitted = np.zeros(len(gains), bool)
                admitted[cells] = applicable[cells]
                best, floor = _Insertion(gain, rank, _Line(affix, number, admitted)), gain
        return best

    def _find_applicable(self, edit: Edit) -> Booleans:
        """The cells that have what an edit replaces."""
        replaced = edit.old.strip(ANY)
        if edit.anchor is None and not replaced:
            return np.ones(len(self._words), bool)
        self._data.work.spent += len(self._words) / (20 if edit.anchor == ROOT or not replaced else 100)
        return np.array([replaced in word and self._slot.edited(word, edit, "") is not None for word in self._words])
