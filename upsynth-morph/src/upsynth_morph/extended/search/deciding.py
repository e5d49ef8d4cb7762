"""Learns one slot's list of affixes, once it is known what each cell needs there."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from upsynth_morph.extended.grammar import MOST_RULES
from upsynth_morph.extended.rules.affixes import ROOT, Affix, Edit, Slot
from upsynth_morph.extended.search.fit import FAILED
from upsynth_morph.extended.search.guards import GuardSearch, Test, codes_of
from upsynth_morph.extended.search.table import Booleans, Floats, Integers, Table
from upsynth_morph.extended.segments.alphabet import ANY, MOVED

NOTHING = Edit("", "")
ASIDE = 0.15
"""What it costs to give a wrong affix to a cell that is wrong anyway, as a share of what it would cost a right one."""
PASSES = 2
SLACK = 1.15
"""An affix is taken if no other may save more by this factor."""

Wanted = tuple[Edit, ...]
"""The edits of which any would do."""


def _size(edit: Edit) -> int:
    return max(1, len(edit.old), len(edit.new.replace(ANY, "")))


class _Line(NamedTuple):
    """An affix, the number of its edit, and the cells that it would take if none came before."""

    affix: Affix
    edit: int
    admitted: Booleans


class Decider:
    """The affix that saves most comes first, and later ones go above or below. Then each is found anew."""

    def __init__(
        self,
        table: Table,
        guards: GuardSearch,
        slot: Slot,
        items: Integers,
        words: Sequence[str],
        wanted: Sequence[Wanted],
        weights: Floats,
        doubt: float,
    ) -> None:
        """`items` are the cells as `guards` sees them, but for the edges of the `words` that reach the slot.

        Conditions count `doubt` times their bits: there are so many that some fit a few cells by chance.
        """
        self._doubt = doubt
        self._table, self._guards, self._slot, self._words = table, guards, slot, words
        self._items = items.copy()
        self._items[:, guards.places - 2 : guards.places] = codes_of("".join(map(slot.edge, words))).reshape(-1, 2)
        self._tags = table.tag_numbers
        asking: dict[Edit, list[int]] = {NOTHING: []}
        for cell, edits in enumerate(wanted):
            for edit in edits:
                asking.setdefault(edit, []).append(cell)
        self._edits, self._asking = list(asking), [np.array(cells, np.intp) for cells in asking.values()]
        self._owners = np.repeat(np.arange(len(asking)), list(map(len, self._asking)))
        self._cells, encoder, costs = np.concatenate(self._asking), table.encoder, table.costs
        self._bits = np.array(
            [encoder.least_affix_bits + encoder.segment_bits * len(e.new + e.old.strip(ANY)) for e in asking]
        )
        sizes = np.array([_size(edits[0]) if edits else 1 for edits in wanted])
        self._worth = cache(lambda size: (costs.exception_bits + costs.edit_bits * np.maximum(sizes, size)) * weights)
        """What each cell costs if it gets a wrong edit of this size."""
        self._tried, self._promise = np.zeros(len(asking)), np.full(len(asking), np.inf)
        """For each edit, its support when it was last tried, and what it then saved."""
        self._fitting, self._lines = cache(self._fits), list[_Line]()

    def slot(self) -> Slot:
        for _ in range(PASSES):
            before = list(self._lines)
            self._grow()
            if len(self._lines) == len(before):
                break
            for line in self._lines[::-1] if len(self._lines) > 1 else ():
                self._revise(line)
        return self._slot.with_affixes(tuple(dict.fromkeys(line.affix for line in self._lines)))

    def _state(self) -> tuple[Integers, Booleans]:
        """The rank of the line that each cell takes, and whether its edit is one that the cell wants."""
        ranks = np.array([*(line.admitted for line in self._lines), np.ones(len(self._words), bool)]).argmax(axis=0)
        edits, is_right = np.array([*(line.edit for line in self._lines), 0])[ranks], np.zeros(len(ranks), bool)
        is_right[self._cells[edits[self._cells] == self._owners]] = True
        self._table.effort.spent += 2 + len(ranks) * len(self._lines) / 20000
        return ranks, is_right

    def _grow(self) -> None:
        while len(self._lines) < MOST_RULES:
            (ranks, is_right), best = self._state(), None
            support = np.bincount(self._owners, (self._worth(0) * ~is_right)[self._cells], len(self._bits))
            hopes = np.minimum(support - self._bits, self._promise + np.maximum(0, support - self._tried))
            for number in np.argsort(-hopes, kind="stable").tolist():
                if hopes[number] <= (best[0] * SLACK if best else 0) or self._table.effort.is_late:
                    break
                offer = self._offer(number, ranks, is_right, ())
                self._tried[number], self._promise[number] = support[number], offer[0] if offer else FAILED
                best = offer if offer and (best is None or offer[0] > best[0]) else best
            if best is None:
                return
            self._lines.insert(*best[1:])

    def _revise(self, line: _Line) -> None:
        """Keeps a line, drops it, or gives it another guard or rank, or an edit that its cells want as well."""
        rank = next(i for i, each in enumerate(self._lines) if each is line)
        del self._lines[rank]
        ranks, is_right = self._state()
        own = line.admitted & (ranks >= rank)
        bits = self._table.encoder.rule_bits(line.affix)
        plain = self._table.encoder.rule_bits(line.affix._replace(guard=line.affix.guard._replace(conditions=())))
        gain = self._gains(line.edit, is_right)[own].sum() - plain - self._doubt * (bits - plain)
        offer = self._offer(line.edit, ranks, is_right, (rank,), max(0.0, gain + 0.01))
        if offer or gain > 0:
            self._lines.insert(*(offer[1:] if offer else (rank, line)))

    def _gains(self, number: int, is_right: Booleans) -> Floats:
        gains, asking = -self._worth(_size(self._edits[number])) * np.where(is_right, 1, ASIDE), self._asking[number]
        gains[asking] = self._worth(0)[asking] * ~is_right[asking]
        return np.asarray(gains)

    def _offer(
        self, number: int, ranks: Integers, is_right: Booleans, others: Sequence[int], floor: float = 0.0
    ) -> tuple[float, int, _Line] | None:
        """What the edit saves under its best guard, and its rank: just above what it must override, or in `others`."""
        table, encoder, edit = self._table, self._table.encoder, self._edits[number]
        fits = self._fitting(edit._replace(new=MOVED if MOVED in edit.new else ANY * edit.new.count(ANY)))
        gains, bits = (
            self._gains(number, is_right) * fits,
            encoder.edit_bits(edit) + encoder.slot_bits * (not self._lines),
        )
        table.effort.spent += 3 + len(gains) / 300
        helped, best = np.sort(ranks[gains > 0]), None
        for rank in (
            dict.fromkeys([*others, *helped[[len(helped) // 2, len(helped) // 20]].tolist()]) if len(helped) else ()
        ):
            own = gains * (ranks >= rank)
            if own[own > 0].sum() <= bits + floor:
                continue
            for tests in (self._guards.trimmed(self._items, own, each) for each in self._guesses(own, bits + floor)):
                cells, admitted = self._guards.admitted(self._items, tests), np.zeros(len(gains), bool)
                spent = sum(test.bits for test in tests if test.column < self._guards.places) / self._doubt
                affix = Affix(self._guards.guard(tests), edit)
                gain = (
                    own[cells].sum()
                    - bits
                    + encoder.edit_bits(edit)
                    - encoder.rule_bits(affix)
                    - (self._doubt - 1) * spent
                )
                if gain > floor and table.supports(cells[own[cells] > 0].tolist(), spent + affix.is_lexical):
                    admitted[cells], floor = fits[cells], float(gain)
                    best = floor, rank, _Line(affix, number, admitted)
                    break
        return best

    def _guesses(self, gains: Floats, floor: float) -> Iterator[tuple[Test, ...]]:
        """The best guard for all the cells that gain and, should that not do, for those of the tag that gains most."""
        bare_bits = self._table.encoder.any_cell_bits
        if found := self._guards.best(self._items, gains, floor, 0, bare_bits, self._doubt):
            yield found.tests
        good, nets = np.bincount(self._tags, np.maximum(gains, 0)), np.bincount(self._tags, gains)
        tag = int((good + nets).argmax())
        if floor < good[tag] < good.sum():
            gains = np.where((self._tags == tag) | (gains < 0), gains, 0)
            if found := self._guards.best(self._items, gains, floor, 0, bare_bits, self._doubt):
                yield found.tests

    def _fits(self, edit: Edit) -> Booleans:
        """The cells that have what the edit replaces."""
        if edit.anchor is None and not edit.old.strip(ANY):
            return np.ones(len(self._words), bool)
        self._table.effort.spent += len(self._words) / (20 if edit.anchor == ROOT or not edit.old.strip(ANY) else 100)
        part, edited = edit.old.strip(ANY), self._slot.edited
        return np.array([part in word and edited(word, edit, "") is not None for word in self._words])
