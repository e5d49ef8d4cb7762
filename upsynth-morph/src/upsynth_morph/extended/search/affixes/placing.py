"""Turns an edit into an affix: finds its best guard at one position, and what it would save there.

The guard is first learned on estimated gains. The cells that it admits are then derived to get their true gains, and
the guard is learned again if those were a surprise.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from upsynth_morph.extended.alignment import hunks
from upsynth_morph.extended.rules.affixes import AFFIX_PLACES, ROOT, STEM_PLACES, Affix, Edit, Slot
from upsynth_morph.extended.rules.morphology import Derivation
from upsynth_morph.extended.search.affixes.repairs import Position
from upsynth_morph.extended.search.guards import GuardSearch
from upsynth_morph.extended.search.state.data import Booleans, Floats, Integers, TrainingData, codes_of
from upsynth_morph.extended.search.state.hypothesis import TOLERANCE, Hypothesis
from upsynth_morph.extended.search.tuning import Affixes
from upsynth_morph.extended.segments.alphabet import ANY, EDGE, MOVED


class Placement(NamedTuple):
    kind: str
    position: Position
    rank: int = 0
    """The number of the slot's affixes that take priority over the new one."""


class NewAffix(NamedTuple):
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
        self.affixes = np.zeros(cells, np.intp)
        """The number of the affix that each cell takes in the slot."""
        self.missing = [""] * cells
        """The skeleton of what each cell's output lacks."""


class AffixPlacer:
    """A word's *skeleton* has `ANY` for each vowel, so that it matches whatever harmony has done to it."""

    def __init__(self, data: TrainingData, guards: GuardSearch) -> None:
        self._data, self._guards = data, guards
        self._to_skeleton = dict.fromkeys(map(ord, data.alphabet.vowels), ANY)
        self._skeletons = [cell.form.translate(self._to_skeleton) for cell in data.cells]
        self._views: dict[tuple[bool, int], _SlotView] = {}
        self._affix_numbers: dict[Affix | None, int] = {None: 0}
        self._applicable: tuple[object, dict[Edit, Booleans]] = None, {}

    def place(
        self,
        hypothesis: Hypothesis,
        edit: Edit,
        placement: Placement,
        votes: Mapping[int, float],
        floor: float,
        *,
        exact: bool = True,
    ) -> NewAffix | None:
        """The best affix with this edit that saves more than `floor`. `votes` estimate the gains of some cells.

        Unless it is `exact`, the gain that it returns is only an estimate.
        """
        encoder, guards = self._data.encoder, self._guards
        slot_bits = encoder.slot_bits * placement.position.is_new
        bits = encoder.edit_bits(edit) + slot_bits
        if sum(votes.values()) - bits <= floor:
            return None
        view = self._view(hypothesis, placement)
        items, gains, best = view.items, self._estimated_gains(hypothesis, view, edit, placement, votes), None
        is_exact = gains == 0
        for attempt in range(Affixes.GUARD_ATTEMPTS):
            found = guards.best(items, gains, floor + bits, no_feature_bits=encoder.any_cell_bits)
            if found is None:
                break
            tests = guards.without_coincidences(items, gains, found.tests)
            affix, cells = Affix(guard := guards.guard(tests), edit), guards.admitted(items, tests)
            if not exact:
                return NewAffix(found.net_gain - bits, affix, placement, cells)

            # A sound rule may make the edit right for cells that did not vote for it, so look a little wider.
            wider = guards.admitted(items, [test for test in tests if test.column >= guards.places])
            checked = wider if attempt == 0 and len(wider) < 3 * len(cells) + 10 else cells
            checked, estimates = checked[~is_exact[checked]], gains.copy()
            gains[checked], is_exact[checked] = _true_gains(hypothesis, edit, placement, checked.tolist()), True

            gain = float(gains[cells].sum() - encoder.rule_bits(affix) - slot_bits)
            context_bits = encoder.rule_bits(affix) - encoder.rule_bits(Affix(guard._replace(conditions=()), edit))
            helped = cells[gains[cells] > 0].tolist()
            if gain > floor + TOLERANCE and self._data.is_general(helped, context_bits + affix.is_lexical):
                best, floor = NewAffix(gain, affix, placement, cells), gain
            if gains[cells].sum() > estimates[cells].sum() - 3 and not ((gains > 0) & (estimates < 0)).any():
                break
        return best

    def _view(self, hypothesis: Hypothesis, placement: Placement) -> _SlotView:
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
        for cell in stale:
            view.missing[cell] = self._missing(cell, derivations[cell].surface)
        view.hypothesis, view.derivations = hypothesis, list(derivations[:size])
        self._data.work.spent += len(stale) / 15 + size / 400
        return view

    def _missing(self, cell: int, surface: str) -> str:
        errors, skeleton = hunks(surface, surface, self._data.cells[cell].form), self._skeletons[cell]
        return EDGE.join(skeleton[max(0, error.source - 1) : error.source + len(error.text)] for error in errors)

    def _number(self, affix: Affix | None) -> int:
        return self._affix_numbers.setdefault(affix, len(self._affix_numbers))

    def _estimated_gains(
        self, hypothesis: Hypothesis, view: _SlotView, edit: Edit, placement: Placement, votes: Mapping[int, float]
    ) -> Floats:
        """An edit is taken to harm the cells that did not vote for it, unless it would leave them as they are."""
        slot, prices = _slot_at(hypothesis, placement), self._data.prices
        harm = prices.edit_bits * max(1, len(edit.old), len(edit.new))
        gains = np.where(hypothesis.is_wrong[: len(view.items)], -harm / 2, -harm - prices.exception_bits)
        if len(edit.new) > 1 and edit.anchor is None:
            skeleton = edit.new.translate(self._to_skeleton)
            gains[[skeleton in missing for missing in view.missing]] = harm / 2
        if edit.anchor == ROOT or (edit.old and ANY not in edit.old):
            gains *= self._may_apply(hypothesis, view, slot, edit)
        gains[list(votes)] = list(votes.values())
        if not placement.position.is_new:
            kept = [affix for rank, affix in enumerate(slot.affixes) if rank < placement.rank or affix.edit == edit]
            numbers = list(map(self._number, kept))
            is_unaffected = np.zeros(len(self._affix_numbers), bool)
            is_unaffected[numbers], is_unaffected[0] = True, not (edit.old or edit.new)
            gains[is_unaffected[view.affixes]] = 0
        return gains

    def _may_apply(self, hypothesis: Hypothesis, view: _SlotView, slot: Slot, edit: Edit) -> Booleans:
        """Roughly, the cells that have what an edit replaces."""
        if edit.anchor is None and not edit.new.endswith(MOVED):
            outermost = codes_of(edit.old if slot.kind == "prefix" else edit.old[::-1])[:2]
            return np.asarray(np.all(view.items[:, len(STEM_PLACES) :][:, : len(outermost)] == outermost, axis=1))
        if self._applicable[0] is not hypothesis.bases:
            self._applicable = hypothesis.bases, {}
        shape = edit._replace(new=edit.new[-1:] if edit.anchor is None else ANY * edit.new.count(ANY))
        if shape not in (known := self._applicable[1]):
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
