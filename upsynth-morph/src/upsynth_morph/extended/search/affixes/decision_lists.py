"""Learns one slot of affixes as a decision list, given the edit that each form needs there. This is supervised.

Each *line* of the list is an affix: an edit, such as -y -> -ies, under a *guard*, such as "PL, after a consonant". The
first line that fits a word applies, and a line's *rank* is its position. The learner greedily inserts the line that
saves most bits, above the lines that it must override. A *cell* is one training form, known by its number.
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
    """A line of the list so far."""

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
    """About how many segments come out wrong if an edit is missed, or made in error."""
    return max(1, len(edit.old), len(edit.new.replace(ANY, "")))


class DecisionListLearner:
    """Edits are numbered, and number 0 is no edit. An edit's *support* is the cost of the wrong cells that want it."""

    def __init__(self, examples: Examples, slot: Slot, words: Sequence[str], wanted: Sequence[WantedEdits]) -> None:
        """`words` are the cells' inputs to `slot`, which is empty."""
        data, guards = examples.data, examples.guards
        self._data, self._guards = data, guards
        self._segment_factor, self._slot, self._words = examples.segment_factor, slot, words
        self._items = examples.items.copy()
        edges = codes_of("".join(map(slot.edge, words))).reshape(-1, 2)
        self._items[:, guards.places - 2 : guards.places] = edges

        cells_wanting: dict[Edit, list[int]] = {NO_EDIT: []}
        for cell, edits in enumerate(wanted):
            for edit in edits:
                cells_wanting.setdefault(edit, []).append(cell)
        self._edits = list(cells_wanting)
        self._cells_wanting = [np.array(cells, np.intp) for cells in cells_wanting.values()]
        # Every pair of a cell and an edit that it wants, as two parallel arrays.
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
        default = np.ones(len(self._words), bool)  # After the last line, every cell takes no edit.
        ranks = np.array([*(line.admitted for line in self._lines), default]).argmax(axis=0)
        edits = np.array([*(line.edit for line in self._lines), 0])[ranks]
        is_right = np.zeros(len(ranks), bool)
        is_right[self._wish_cells[edits[self._wish_cells] == self._wish_edits]] = True
        self._data.work.spent += 2 + len(ranks) * len(self._lines) / 20000
        return ranks, is_right

    def learn(self) -> Slot:
        """Inserts lines until none pays, and returns the slot that has them."""
        while len(self._lines) < MOST_RULES and (best := self._best_of_all_edits()):
            self._lines.insert(best.rank, best.line)
        return self._slot.with_affixes(tuple(dict.fromkeys(line.affix for line in self._lines)))

    def _best_of_all_edits(self) -> _Insertion | None:
        """Returns the next line, by lazy greedy choice: edits are tried in the order of a bound on their gain."""
        ranks, is_right = self._outcome()
        savings = np.where(is_right, 0, self._error_bits(0))[self._wish_cells]
        support = np.bincount(self._wish_edits, savings, len(self._edits))
        new_support = np.maximum(0, support - self._last_support)
        bounds = np.minimum(support - self._least_bits, self._last_gain + new_support)
        best = None
        for edit in self._data.work.budget.iterate(np.argsort(-bounds, kind="stable").tolist()):
            if bounds[edit] <= (best.gain * Construction.SLACK if best else 0):
                break
            found = self._best_insertion(edit, ranks, is_right)
            self._last_support[edit] = support[edit]
            self._last_gain[edit] = found.gain if found else Affixes.FAILED_GAIN
            if found and (best is None or found.gain > best.gain):
                best = found
        return best

    def _gains(self, edit: int, is_right: Booleans) -> Floats:
        """What each cell would save if it took an edit."""
        gains = -self._error_bits(_size(self._edits[edit])) * np.where(is_right, 1, Construction.ALREADY_WRONG_SHARE)
        wanting = self._cells_wanting[edit]
        gains[wanting] = np.where(is_right[wanting], 0, self._error_bits(0)[wanting])
        return np.asarray(gains)

    def _best_insertion(self, number: int, ranks: Integers, is_right: Booleans) -> _Insertion | None:
        """Returns the best line for the edit of this number, or None if no line pays."""
        data, encoder, guards, edit = self._data, self._data.encoder, self._guards, self._edits[number]
        # Whether an edit can apply hardly depends on what it adds, so edits of one shape share the answer.
        shape = edit._replace(new=MOVED if MOVED in edit.new else ANY * edit.new.count(ANY))
        applicable = self._applicable(shape)
        all_gains = np.where(applicable, self._gains(number, is_right), 0)
        slot_bits = 0.0 if self._lines else encoder.slot_bits
        data.work.spent += 3 + len(all_gains) / 300
        taken = np.sort(ranks[all_gains > 0])  # The lines that the cells which want this edit now take.
        if not len(taken):
            return None
        best, floor = None, 0.0
        above_half, above_nearly_all = int(taken[len(taken) // 2]), int(taken[len(taken) // 20])
        for rank in dict.fromkeys((above_half, above_nearly_all)):
            gains, least = np.where(ranks >= rank, all_gains, 0), encoder.edit_bits(edit) + slot_bits + floor
            if gains[gains > 0].sum() <= least:
                continue
            if (found := guards.best(self._items, gains, least, encoder.any_cell_bits, self._segment_factor)) is None:
                continue
            cells, affix = guards.admitted(self._items, found.tests), Affix(guards.guard(found.tests), edit)
            context_bits = sum(test.bits for test in found.tests if test.column < guards.places) / self._segment_factor
            bits = slot_bits + encoder.rule_bits(affix) + (self._segment_factor - 1) * context_bits
            gain = float(gains[cells].sum() - bits)
            if gain > floor and data.is_general_affix(affix, cells[gains[cells] > 0].tolist(), context_bits):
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
