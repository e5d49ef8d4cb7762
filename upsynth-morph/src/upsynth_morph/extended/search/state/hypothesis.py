"""The state of the search: a morphology (slots of affixes, then sound rules) and a stem for each lexeme.

A *cell* is one given form and a *row* is a lexeme, each known by its number. A cell's *noise* is the bits that it takes
to get its form from the rules' output, which is little unless it is an exception. A hypothesis keeps every cell's
derivation and noise, so that a move is scored by deriving only the cells that it affects.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from attrs import define, evolve

from upsynth_morph.extended.grammar import SMALL_RATES, VOWEL_FINAL_RATES
from upsynth_morph.extended.rules.affixes import Affix, Base, Features, Guard, Slot
from upsynth_morph.extended.rules.morphology import Derivation, Morphology, Rates, with_class
from upsynth_morph.extended.rules.sound_rules import SoundRule
from upsynth_morph.extended.search.state.data import Booleans, Floats, TrainingData

TOLERANCE = 1e-6
"""Totals that differ by fewer bits are equal."""


class CellFeatures:
    """The features of each cell, including its stem's class, with an index from features to cells."""

    def __init__(self, by_cell: Sequence[Features]) -> None:
        self.by_cell = by_cell
        self.cells_with: dict[Features, list[int]] = defaultdict(list)
        for cell, features in enumerate(by_cell):
            self.cells_with[features].append(cell)
        self._admitted: dict[tuple[Features, ...], list[int]] = {}

    def admitted(self, guard: Guard) -> list[int]:
        """The cells whose features pass a guard."""
        if (key := (guard.every, guard.some, guard.none)) not in self._admitted:
            groups = (cells for features, cells in self.cells_with.items() if guard.admits(features))
            self._admitted[key] = [cell for cells in groups for cell in cells]
        return self._admitted[key]


@define(eq=False, slots=False)
class Hypothesis:
    """Rules and stems, with what they derive. It is immutable: each method that makes a move returns a new one."""

    data: TrainingData
    morphology: Morphology
    bases: Sequence[Base]
    """Each lexeme's stem."""
    features: CellFeatures
    derivations: Sequence[Derivation]
    noise: Floats
    is_wrong: Booleans
    """Whether each cell is an exception."""
    stem_bits: float

    @classmethod
    def of(cls, data: TrainingData, morphology: Morphology, bases: Sequence[Base]) -> Hypothesis:
        """Derives and scores every cell."""
        features = [with_class(cell.features, bases[cell.row]) for cell in data.cells]
        derivations = [morphology.derive(bases[cell.row], features[i]) for i, cell in enumerate(data.cells)]
        return cls._scored(data, morphology, bases, CellFeatures(features), derivations)

    @classmethod
    def _scored(
        cls,
        data: TrainingData,
        morphology: Morphology,
        bases: Sequence[Base],
        features: CellFeatures,
        derivations: Sequence[Derivation],
    ) -> Hypothesis:
        """Prices derivations that are known already, at the rates of `data`."""
        outputs = [(cell, derivation.surface) for cell, derivation in zip(data.cells, derivations, strict=True)]
        noise = np.array([data.prices.form_bits(cell, surface) for cell, surface in outputs])
        is_wrong = np.array([cell.form != surface for cell, surface in outputs])
        stems = zip(data.lexemes, bases, strict=True)
        stem_bits = sum(data.prices.stem_bits(lexeme, base, morphology.endings) for lexeme, base in stems)
        data.work.spent += len(noise)
        morphology = evolve(morphology, rates=data.prices.rates)
        return cls(data, morphology, bases, features, derivations, noise, is_wrong, stem_bits)

    @cached_property
    def with_best_rates(self) -> Hypothesis:
        """The same rules and stems, with the rates that suit them. This is what the search reports."""
        rates = Rates(
            _likeliest(SMALL_RATES, self.is_wrong),
            _likeliest(VOWEL_FINAL_RATES, [base.text[-1:] in self.data.alphabet.vowels for base in self.bases]),
            _likeliest(SMALL_RATES, [bool(base.lexical_class) for base in self.bases]),
        )
        return self._scored(self.data.with_rates(rates), self.morphology, self.bases, self.features, self.derivations)

    @cached_property
    def total(self) -> float:
        """The description length, in bits."""
        return self.data.encoder.program_bits(self.morphology) + self.stem_bits + float(self.noise.sum())

    def beats(self, other: Hypothesis) -> bool:
        return self.total < other.total - TOLERANCE

    @cached_property
    def wrong_cells(self) -> list[int]:
        return list(map(int, np.flatnonzero(self.is_wrong)))

    @property
    def wrong_rows(self) -> list[int]:
        return self.data.rows_of(self.wrong_cells)

    def base(self, cell: int) -> Base:
        """The stem of a cell's lexeme."""
        return self.bases[self.data.cells[cell].row]

    def gain(self, cell: int, surface: str) -> float:
        """The bits that would be saved if the rules gave `surface` for a cell."""
        return self.noise.item(cell) - self.data.prices.form_bits(self.data.cells[cell], surface)

    def users(self, slot: int, affix: Affix) -> list[int]:
        """The cells that take an affix in the slot of this number."""
        return [cell for cell in self.features.admitted(affix.guard) if self.derivations[cell].affixes[slot] == affix]

    @property
    def free_affixes(self) -> list[tuple[int, Affix]]:
        """The affixes that the user has not fixed, each with its slot's number."""
        return [
            (index, affix)
            for index, slot in enumerate(self.morphology.slots)
            for affix in dict.fromkeys(slot.affixes)
            if not self.data.is_fixed(slot.kind, affix)
        ]

    def with_affixes(self, index: int, affixes: Iterable[Affix], cells: Iterable[int]) -> Hypothesis:
        """Gives slot number `index` other affixes. `cells` must include every cell that this may affect."""
        slot, changed = self.morphology.slots[index].with_affixes(tuple(affixes)), {}
        morphology = self.morphology.with_slots(index, index + 1, slot)
        for cell in cells:
            if cell >= self.data.inflected:  # A lemma takes no affix.
                continue
            before, base, features = self.derivations[cell], self.base(cell), self.features.by_cell[cell]
            word, affix = slot.apply(before.words[index], base, features)
            if word != before.words[index + 1]:
                changed[cell] = morphology.derive(base, features)
            elif affix is not before.affixes[index]:
                changed[cell] = before._replace(affixes=(*before.affixes[:index], affix, *before.affixes[index + 1 :]))
        return self._updated(changed, morphology=morphology)

    def replacing(self, index: int, old: Affix, *new: Affix) -> Hypothesis:
        """Replaces an affix of slot number `index`. With nothing `new`, it removes the affix."""
        affixes = [
            kept for affix in self.morphology.slots[index].affixes for kept in (new if affix == old else [affix])
        ]
        admitted = [cell for affix in new for cell in self.features.admitted(affix.guard)]
        return self.with_affixes(index, affixes, dict.fromkeys(self.users(index, old) + admitted))

    def with_empty_slot(self, index: int, kind: str) -> Hypothesis:
        """Inserts a slot before number `index`."""
        derivations = [
            Derivation(
                (*old.words[: index + 1], *old.words[index:]),
                (*old.affixes[:index], None, *old.affixes[index:]),
                *old[2:],
            )
            for old in self.derivations
        ]
        self.data.work.spent += len(derivations) / 5
        morphology = self.morphology.with_slots(index, index, Slot(self.data.alphabet, kind))
        return evolve(self, morphology=morphology, derivations=derivations)

    def without_empty_slots(self) -> Hypothesis:
        """Removes the slots that have no affix, which renumbers the others."""
        slots = self.morphology.slots
        if len(kept := [index for index, slot in enumerate(slots) if slot.affixes]) == len(slots):
            return self
        derivations = [
            Derivation((*[old.words[i] for i in kept], old.words[-1]), tuple([old.affixes[i] for i in kept]), *old[2:])
            for old in self.derivations
        ]
        self.data.work.spent += len(derivations) / 5
        morphology = self.morphology.with_slots(0, len(slots), *(slots[index] for index in kept))
        return evolve(self, morphology=morphology, derivations=derivations)

    def with_sound_rules(self, rules: Sequence[SoundRule]) -> Hypothesis:
        """Replaces all the sound rules."""
        if tuple(rules) == self.morphology.sound_rules:
            return self
        morphology, changed = self.morphology.with_sound_rules(0, len(self.morphology.sound_rules), *rules), {}
        for cell, (before, features) in enumerate(zip(self.derivations, self.features.by_cell, strict=True)):
            if (after := morphology.pronounce(before.words, before.affixes, features)) != before:
                changed[cell] = after
        self.data.work.spent += len(self.derivations) / 4
        return self._updated(changed, morphology=morphology)

    def with_bases(self, changes: Mapping[int, Base]) -> Hypothesis:
        """Gives some rows other stems."""
        bases, by_cell, changed, stem_bits = list(self.bases), list(self.features.by_cell), {}, self.stem_bits
        for row, base in changes.items():
            lexeme, prices = self.data.lexemes[row], self.data.prices
            stem_bits += prices.stem_bits(lexeme, base) - prices.stem_bits(lexeme, bases[row])
            bases[row] = base
            for cell in self.data.rows[row]:
                by_cell[cell] = with_class(self.data.cells[cell].features, base)
                changed[cell] = self.morphology.derive(base, by_cell[cell])
        features = self.features if by_cell == self.features.by_cell else CellFeatures(by_cell)
        return self._updated(changed, bases=bases, features=features, stem_bits=stem_bits)

    def _updated(self, changed: Mapping[int, Derivation], **fields: Any) -> Hypothesis:
        """Returns a copy with other `fields`, in which the `changed` cells have new derivations and are repriced."""
        derivations, noise, is_wrong = list(self.derivations), self.noise.copy(), self.is_wrong.copy()
        for i, derivation in changed.items():
            if derivation.surface != derivations[i].surface:
                cell = self.data.cells[i]
                noise[i] = self.data.prices.form_bits(cell, derivation.surface)
                is_wrong[i] = cell.form != derivation.surface
            derivations[i] = derivation
        self.data.work.spent += len(changed) + 2
        return evolve(self, derivations=derivations, noise=noise, is_wrong=is_wrong, **fields)


def _likeliest(rates: Sequence[float], events: Booleans | Sequence[bool]) -> float:
    """The maximum-likelihood rate of some events, among those that the grammar offers."""
    share = float(np.mean(events))
    return max(rates, key=lambda rate: share * np.log2(rate) + (1 - share) * np.log2(1 - rate))
