"""Turns an edit into an affix: finds its best guard at one position in the program, and what it would save there.

An *edit* changes a word, as -y -> -ies does, and a *guard* says which forms (*cells*) it applies to. Affixes sit in
*slots*, which apply in turn. Deriving every cell with the edit would be slow, so the guard is first learned on
estimated gains: the cells that voted for the edit gain, and the others lose. Only the cells that the guard admits
are then derived, to get its true gain.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from upsynth_morph.extended.rules.affixes import AFFIX_PLACES, ROOT, STEM_PLACES, Affix, Edit, Slot
from upsynth_morph.extended.rules.morphology import Derivation
from upsynth_morph.extended.search.affixes.repairs import Position
from upsynth_morph.extended.search.guards import GuardSearch
from upsynth_morph.extended.search.state.data import Booleans, Floats, Integers, TrainingData, codes_of
from upsynth_morph.extended.search.state.hypothesis import TOLERANCE, Hypothesis
from upsynth_morph.extended.segments.alphabet import ANY, MOVED


class Placement(NamedTuple):
    """Where an affix goes: in which slot, of which kind ("stem", "suffix" or "prefix"), and with what priority."""

    kind: str
    position: Position
    rank: int = 0
    """The number of the slot's affixes that take priority over the new one."""


class NewAffix(NamedTuple):
    """An affix that could be added, and the bits that it would save."""

    gain: float
    affix: Affix
    placement: Placement
    cells: Integers
    """The cells that its guard admits."""

    def added_to(self, hypothesis: Hypothesis) -> Hypothesis:
        kind, (index, is_new), rank = self.placement
        hypothesis = hypothesis.with_empty_slot(index, kind) if is_new else hypothesis
        others = hypothesis.morphology.slots[index].affixes
        affixes = dict.fromkeys((*others[:rank], self.affix, *others[rank:]))
        return hypothesis.with_affixes(index, affixes, self.cells.tolist())


class _SlotView:
    """A cache of the inflected cells as the guards of one slot see them."""

    def __init__(self, cells: int, width: int) -> None:
        self.hypothesis: Hypothesis | None = None
        self.derivations: list[Derivation | None] = [None] * cells
        self.items = np.zeros((cells, width), np.intp)
        """Each cell as the guard search sees it: some segments of its word, and its features."""
        self.affixes = np.zeros(cells, np.intp)
        """The number of the affix that each cell takes in the slot."""


class AffixPlacer:
    """Places edits in the hypotheses about one table, and caches what does not change from one to the next."""

    def __init__(self, data: TrainingData, guards: GuardSearch) -> None:
        self._data, self._guards = data, guards
        self._views: dict[tuple[bool, int], _SlotView] = {}
        self._affix_numbers: dict[Affix | None, int] = {None: 0}
        self._applicable: tuple[object, dict[Edit, Booleans]] = None, {}

    def place(
        self, hypothesis: Hypothesis, edit: Edit, placement: Placement, votes: Mapping[int, float], floor: float
    ) -> NewAffix | None:
        """Returns the best affix with this edit, if it saves more than `floor`. `votes` estimate some cells' gains."""
        encoder, guards = self._data.encoder, self._guards
        slot_bits = encoder.slot_bits if placement.position.is_new else 0.0
        least_gain = floor + encoder.edit_bits(edit) + slot_bits
        if sum(votes.values()) <= least_gain:
            return None
        view = self._view(hypothesis, placement)
        gains = self._estimated_gains(hypothesis, view, edit, placement, votes)
        if (found := guards.best(view.items, gains, least_gain, no_feature_bits=encoder.any_cell_bits)) is None:
            return None
        tests = guards.without_coincidences(view.items, gains, found.tests)
        affix, cells = Affix(guards.guard(tests), edit), guards.admitted(view.items, tests)

        affected = cells[gains[cells] != 0]
        gains[affected] = _true_gains(hypothesis, edit, placement, affected.tolist())
        gain = float(gains[cells].sum() - encoder.rule_bits(affix) - slot_bits)
        unconditional = Affix(affix.guard._replace(conditions=()), edit)
        context_bits = encoder.rule_bits(affix) - encoder.rule_bits(unconditional)
        helped = cells[gains[cells] > 0].tolist()
        if gain > floor + TOLERANCE and self._data.is_general_affix(affix, helped, context_bits):
            return NewAffix(gain, affix, placement, cells)
        return None

    def _view(self, hypothesis: Hypothesis, placement: Placement) -> _SlotView:
        """Returns the view from a placement's slot, after updating the cells whose derivations have changed."""
        slot, index, size = _slot_at(hypothesis, placement), placement.position.slot, self._data.inflected
        if (key := (slot.kind == "prefix", index)) not in self._views:
            self._views[key] = _SlotView(size, self._guards.width)
        view, derivations, places = self._views[key], hypothesis.derivations, len(AFFIX_PLACES)
        if view.hypothesis is hypothesis:
            return view
        stale = [cell for cell, old in enumerate(view.derivations) if old is not derivations[cell]]
        contexts = [hypothesis.base(cell).profile + slot.edge(derivations[cell].words[index]) for cell in stale]
        view.items[stale, :places] = codes_of("".join(contexts)).reshape(-1, places)
        if view.hypothesis is None or view.hypothesis.features is not hypothesis.features:
            view.items[:, places:] = self._guards.feature_columns(hypothesis.features)[:size]
        if index < len(hypothesis.morphology.slots):
            view.affixes[stale] = [self._number(derivations[cell].affixes[index]) for cell in stale]
        view.hypothesis, view.derivations = hypothesis, list(derivations[:size])
        self._data.work.spent += len(stale) / 15 + size / 400
        return view

    def _number(self, affix: Affix | None) -> int:
        return self._affix_numbers.setdefault(affix, len(self._affix_numbers))

    def _estimated_gains(
        self, hypothesis: Hypothesis, view: _SlotView, edit: Edit, placement: Placement, votes: Mapping[int, float]
    ) -> Floats:
        """Returns each cell's likely gain. One that did not vote is harmed, unless the edit would leave it as it is."""
        slot, prices = _slot_at(hypothesis, placement), self._data.prices
        harm = prices.edit_bits * max(1, len(edit.old), len(edit.new))
        gains = np.where(hypothesis.is_wrong[: len(view.items)], -harm / 2, -harm - prices.exception_bits)
        if edit.anchor == ROOT or (edit.old and ANY not in edit.old):
            gains[~self._may_apply(hypothesis, view, slot, edit)] = 0
        gains[list(votes)] = list(votes.values())
        if not placement.position.is_new:
            # A cell is unaffected if its affix has priority, or makes the same edit. Number 0 is no affix at all.
            kept = [affix for rank, affix in enumerate(slot.affixes) if rank < placement.rank or affix.edit == edit]
            numbers = list(map(self._number, kept))
            is_unaffected = np.zeros(len(self._affix_numbers), bool)
            is_unaffected[numbers] = True
            is_unaffected[0] = not edit.old and not edit.new
            gains[is_unaffected[view.affixes]] = 0
        return gains

    def _may_apply(self, hypothesis: Hypothesis, view: _SlotView, slot: Slot, edit: Edit) -> Booleans:
        """Roughly, the cells that have what an edit replaces."""
        if edit.anchor is None and not edit.new.endswith(MOVED):  # The view has the word's two outermost segments.
            outermost = codes_of(edit.old if slot.kind == "prefix" else edit.old[::-1])[:2]
            return np.asarray(np.all(view.items[:, len(STEM_PLACES) :][:, : len(outermost)] == outermost, axis=1))
        if self._applicable[0] is not hypothesis.bases:
            self._applicable = hypothesis.bases, {}
        # Whether an edit can apply hardly depends on what it adds, so edits of one shape share the answer.
        shape = edit._replace(new=edit.new[-1:] if edit.anchor is None else ANY * edit.new.count(ANY))
        _, known = self._applicable
        if shape not in known:
            rows = [
                edit.old in base.text and slot.edited(base.text, shape, "") is not None for base in hypothesis.bases
            ]
            known[shape] = np.array([rows[cell.row] for cell in self._data.cells[: len(view.items)]])
            self._data.work.spent += len(rows) / 30
        return known[shape]


def _slot_at(hypothesis: Hypothesis, placement: Placement) -> Slot:
    index, is_new = placement.position
    return Slot(hypothesis.data.alphabet, placement.kind) if is_new else hypothesis.morphology.slots[index]


def _true_gains(hypothesis: Hypothesis, edit: Edit, placement: Placement, cells: Iterable[int]) -> list[float]:
    """Derives each cell with an edit in place of its affix in one slot, and returns the bits that each saves."""
    slot, (index, is_new), gains = _slot_at(hypothesis, placement), placement.position, []
    next_slot, finish = index if is_new else index + 1, hypothesis.morphology.finish
    for cell in cells:
        base, words = hypothesis.base(cell), hypothesis.derivations[cell].words
        word = slot.edited(words[index], edit, base.text)
        if word is None or word == words[next_slot]:
            gains.append(0.0)
        else:
            gains.append(hypothesis.gain(cell, finish(word, base, hypothesis.features.by_cell[cell], next_slot)))
    hypothesis.data.work.spent += len(gains) * 0.7
    return gains
