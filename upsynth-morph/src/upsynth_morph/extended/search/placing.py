"""Finds the best guard for one edit in one place, and what the affix would save."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import repeat
from typing import NamedTuple

import numpy as np

from upsynth_morph.extended.alignment import hunks
from upsynth_morph.extended.rules.affixes import AFFIX_PLACES, ROOT, STEM_PLACES, Affix, Edit, Slot
from upsynth_morph.extended.rules.morphology import Derivation
from upsynth_morph.extended.search.fit import Fit
from upsynth_morph.extended.search.guards import GuardSearch, codes_of
from upsynth_morph.extended.search.repairs import Position
from upsynth_morph.extended.search.table import Booleans, Floats, Integers, Table
from upsynth_morph.extended.segments.alphabet import ANY, EDGE, MOVED

LOOKS = 3
"""How often a guard is sought again, after the true gains of the cells that it admits replace guesses."""


class Placement(NamedTuple):
    """Where an affix goes: its slot, and how many of the slot's affixes come before it."""

    kind: str
    position: Position
    rank: int = 0


class Offer(NamedTuple):
    """`cells` are those that the guard admits."""

    gain: float
    affix: Affix
    placement: Placement
    cells: Integers


class _View:
    """The cells as the guards at one position see them, with the affix that each takes there."""

    def __init__(self, size: int, width: int) -> None:
        self.fit: Fit | None = None
        self.derivations: list[Derivation | None] = [None] * size
        self.missing = [""] * size
        self.items, self.affixes = np.zeros((size, width), np.intp), np.zeros(size, np.intp)


class Placer:
    def __init__(self, table: Table) -> None:
        self._table, self.guards = table, GuardSearch(table, AFFIX_PLACES, "condition", "condition")
        self.caution = 0.0
        """A surcharge on each test but for one feature. It keeps early guards simple, while most cells are wrong."""
        self.doubt = 0.0
        """With any caution, how many times over an affix's letters count against it in a cell that lacks them."""
        self._vowels_alike = dict.fromkeys(map(ord, table.alphabet.vowels), ANY)
        self._skeletons = [cell.form.translate(self._vowels_alike) for cell in table.cells]
        self._views: dict[tuple[bool, int], _View] = {}
        self._numbers: dict[Affix | None, int] = {None: 0}
        self._fitting: tuple[object, dict[Edit, Booleans]] = None, {}

    def offer(
        self,
        fit: Fit,
        edit: Edit,
        placement: Placement,
        asked: Mapping[int, float],
        floor: float,
        *,
        exact: bool = True,
    ) -> Offer | None:
        """`asked` has guesses at what some cells would gain."""
        encoder = self._table.encoder
        slot_bits = encoder.slot_bits * placement.position.is_new
        bits = encoder.edit_bits(edit) + slot_bits
        if sum(asked.values()) - bits <= floor:
            return None
        view = self._view(fit, placement)
        gains, best = self._guesses(fit, view, edit, placement, asked), None
        known = gains == 0
        for look in range(LOOKS):
            if (
                found := self.guards.best(
                    view.items, gains, floor + bits, self.guards.intricate * self.caution, encoder.any_cell_bits
                )
            ) is None:
                break
            found = found._replace(tests=self.guards.trimmed(view.items, gains, found.tests))
            affix, cells = Affix(self.guards.guard(found.tests), edit), self.guards.admitted(view.items, found.tests)
            if not exact:
                return Offer(found.net - bits, affix, placement, cells)
            # A sound rule may make the edit right for cells that did not ask for it.
            wider = self.guards.admitted(view.items, found.tests, features_only=True)
            fresh = wider if not look and len(wider) < 3 * len(cells) + 10 else cells
            fresh, guessed = fresh[~known[fresh]], gains.copy()
            gains[fresh], known[fresh] = _true_gains(fit, edit, placement, fresh.tolist()), True
            if self.caution:
                gains[fresh] = self._doubted(fit, edit, fresh, gains[fresh])
            doubt = self.caution * (len(affix.guard.conditions) + bool(affix.guard.some) + bool(affix.guard.none))
            spent = encoder.rule_bits(affix) - encoder.rule_bits(Affix(affix.guard._replace(conditions=()), edit))
            gain = gains[cells].sum() - encoder.rule_bits(affix) - slot_bits - doubt
            if gain > floor + 1e-6 and self._table.supports(cells[gains[cells] > 0].tolist(), spent + affix.is_lexical):
                best, floor = Offer(float(gain), affix, placement, cells), float(gain)
            if gains[cells].sum() > guessed[cells].sum() - 3 and not ((gains > 0) & (guessed < 0)).any():
                break
        return best

    def _doubted(self, fit: Fit, edit: Edit, cells: Integers, gains: Floats) -> Floats:
        """While much is missing, any letters match some of it. So they count only in a row."""
        if not edit.new or min(edit.new) <= MOVED:
            return gains
        skeleton, bits = edit.new.translate(self._vowels_alike), self._table.costs.edit_bits
        present = np.array([skeleton in self._skeletons[cell] for cell in cells.tolist()], bool)
        doubted = np.where(present, gains, np.minimum(gains, 0) - self.doubt * bits * len(edit.new))
        return np.where(
            (gains == 0) | (fit.noise[cells] - gains < self._table.costs.exception_bits + 1.6 * bits), gains, doubted
        )

    def core(self, offer: Offer) -> Edit:
        """The start of an affix that more of its cells have than the whole, which is then probably two affixes."""
        (old, new, anchor), step = offer.affix.edit, -1 if offer.placement.kind == "prefix" else 1
        if anchor is None and len(new) > 2 and min(new) > MOVED:
            parts = [new[::step][:size][::step] for size in range(len(new), 1, -1)]
            skeletons = [self._skeletons[cell] for cell in offer.cells.tolist()]
            counts = [
                sum(map(str.__contains__, skeletons, repeat(part.translate(self._vowels_alike)))) for part in parts
            ]
            enough = counts[-1] * 0.95
            new = next(part for part, count in zip(parts, counts, strict=True) if count >= enough)
        return Edit(old, new, anchor)

    def _view(self, fit: Fit, placement: Placement) -> _View:
        slot, index, size = _slot(fit, placement), placement.position.slot, self._table.inflected
        if (key := (slot.kind == "prefix", index)) not in self._views:
            self._views[key] = _View(size, self.guards.width)
        view = self._views[key]
        if view.fit is not fit:
            stale = [
                i for i, (old, new) in enumerate(zip(view.derivations, fit.derivations, strict=False)) if old is not new
            ]
            seen = "".join([fit.base(i).profile + slot.edge(fit.derivations[i].words[index]) for i in stale])
            view.items[stale, : len(AFFIX_PLACES)] = codes_of(seen).reshape(-1, len(AFFIX_PLACES))
            if view.fit is None or view.fit.grouping is not fit.grouping:
                view.items[:, len(AFFIX_PLACES) :] = self.guards.feature_columns(fit.grouping)[:size]
            if index < len(fit.morphology.slots):
                view.affixes[stale] = [self._number(fit.derivations[i].affixes[index]) for i in stale]
            for i in stale:
                view.missing[i] = self._missing(fit, i)
            view.fit, view.derivations = fit, list(fit.derivations[:size])
            self._table.effort.spent += len(stale) / 15 + size / 400
        return view

    def _missing(self, fit: Fit, cell: int) -> str:
        """The skeleton of what an output lacks."""
        surface, form = fit.derivations[cell].surface, self._table.cells[cell].form
        parts = (
            self._skeletons[cell][max(0, each.source - 1) : each.source + len(each.text)]
            for each in hunks(surface, surface, form)
        )
        return EDGE.join(parts)

    def _number(self, affix: Affix | None) -> int:
        return self._numbers.setdefault(affix, len(self._numbers))

    def _guesses(self, fit: Fit, view: _View, edit: Edit, placement: Placement, asked: Mapping[int, float]) -> Floats:
        """An edit harms the cells that do not ask for it, unless it leaves them as they are."""
        slot, costs = _slot(fit, placement), self._table.costs
        harm = costs.edit_bits * max(1, len(edit.old), len(edit.new))
        gains = np.where(fit.is_wrong[: len(view.items)], -harm / 2, -harm - costs.exception_bits)
        if len(edit.new) > 1 and edit.anchor is None:
            skeleton = edit.new.translate(self._vowels_alike)
            gains[[skeleton in each for each in view.missing]] = harm / 2
        if edit.anchor == ROOT or (edit.old and ANY not in edit.old):
            gains *= self._fits(fit, view, slot, edit)
        gains[list(asked)] = list(asked.values())
        if not placement.position.is_new:
            same = [
                self._number(each) for k, each in enumerate(slot.affixes) if k < placement.rank or each.edit == edit
            ]
            unmoved = np.zeros(len(self._numbers), bool)
            unmoved[same], unmoved[0] = True, not (edit.old or edit.new)
            gains[unmoved[view.affixes]] = 0
        return gains

    def _fits(self, fit: Fit, view: _View, slot: Slot, edit: Edit) -> Booleans:
        """Roughly, the cells that have what the edit replaces."""
        if edit.anchor is None and not edit.new.endswith(MOVED):
            outermost = codes_of(edit.old if slot.kind == "prefix" else edit.old[::-1])[:2]
            return np.asarray(np.all(view.items[:, len(STEM_PLACES) :][:, : len(outermost)] == outermost, axis=1))
        if self._fitting[0] is not fit.bases:
            self._fitting = fit.bases, {}
        key = edit._replace(new=edit.new[-1:] if edit.anchor is None else ANY * edit.new.count(ANY))
        if key not in self._fitting[1]:
            rows = [edit.old in base.text and slot.edited(base.text, key, "") is not None for base in fit.bases]
            self._fitting[1][key] = np.array([rows[cell.row] for cell in self._table.cells[: len(view.items)]])
            self._table.effort.spent += len(rows) / 30
        return self._fitting[1][key]


def _slot(fit: Fit, placement: Placement) -> Slot:
    index, is_new = placement.position
    return Slot(fit.table.alphabet, placement.kind) if is_new else fit.morphology.slots[index]


def _true_gains(fit: Fit, edit: Edit, placement: Placement, cells: Iterable[int]) -> list[float]:
    slot, (index, is_new), gains = _slot(fit, placement), placement.position, []
    rest, features = index + (not is_new), fit.grouping.features
    for cell in cells:
        base, words = fit.base(cell), fit.derivations[cell].words
        word = slot.edited(words[index], edit, base.text)
        same = word is None or word == words[rest]
        gains.append(
            0.0 if word is None or same else fit.gain(cell, fit.morphology.finish(word, base, features[cell], rest))
        )
    fit.table.effort.spent += len(gains) * 0.7
    return gains


def accepted(fit: Fit, offer: Offer) -> Fit:
    (index, is_new), rank = offer.placement.position, offer.placement.rank
    if is_new:
        count = len(fit.morphology.slots)
        morphology = fit.morphology.with_slots(index, index, _slot(fit, offer.placement))
        sources = [*range(index + 1), *range(index, count)]
        fit = fit.with_empty_slots(morphology, sources, [i != index for i in range(count + 1)])
    affixes = fit.morphology.slots[index].affixes
    return fit.with_affixes(index, dict.fromkeys((*affixes[:rank], offer.affix, *affixes[rank:])), offer.cells.tolist())
