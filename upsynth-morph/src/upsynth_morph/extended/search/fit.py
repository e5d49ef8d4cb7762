"""A morphology and stems, with every cell's derivation, so that a small change is scored quickly."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from attrs import define, evolve

from upsynth_morph.extended.grammar import SMALL_RATES, VOWEL_FINAL_RATES
from upsynth_morph.extended.rules.affixes import Affix, Base, Features, Guard
from upsynth_morph.extended.rules.morphology import Derivation, Morphology, Rates, with_class
from upsynth_morph.extended.rules.sound_rules import SoundRule
from upsynth_morph.extended.search.table import Booleans, Floats, Integers, Table

FAILED = -10.0
"""The gain noted for a change that found no guard, so that it is tried again only with this much more support."""


def _is_wider(old: SoundRule, new: SoundRule) -> bool:
    """Then only a word that has one of the further letters in the rule's context can change."""
    return (
        old == evolve(new, pairs=old.pairs)
        and not old.agreement
        and old.spreads == new.spreads
        and set(old.pairs) < set(new.pairs)
    )


class Grouping:
    """The features of each cell, with its stem's class."""

    def __init__(self, features: Sequence[Features]) -> None:
        self.features = features
        self.cells: dict[Features, list[int]] = defaultdict(list)
        for i, each in enumerate(features):
            self.cells[each].append(i)
        self._admitted: dict[tuple[Features, ...], list[int]] = {}

    def admitted(self, guard: Guard) -> list[int]:
        """The cells whose features pass."""
        if (key := guard[:3]) not in self._admitted:
            self._admitted[key] = [i for each, cells in self.cells.items() if guard.admits(each) for i in cells]
        return self._admitted[key]


@define(eq=False, slots=False)
class Fit:
    """Never changed: a revision is a new one."""

    table: Table
    morphology: Morphology
    bases: Sequence[Base]
    grouping: Grouping
    derivations: Sequence[Derivation]
    noise: Floats
    is_wrong: Booleans
    stem_bits: float

    @classmethod
    def of(cls, table: Table, morphology: Morphology, bases: Sequence[Base]) -> Fit:
        features = [with_class(cell.features, bases[cell.row]) for cell in table.cells]
        derivations = [morphology.derive(bases[cell.row], features[i]) for i, cell in enumerate(table.cells)]
        return cls._scored(table, morphology, bases, Grouping(features), derivations)

    @classmethod
    def _scored(
        cls, table: Table, morphology: Morphology, bases: Sequence[Base], grouping: Grouping, made: Sequence[Derivation]
    ) -> Fit:
        pairs, morphology = list(zip(table.cells, made, strict=True)), evolve(morphology, rates=table.costs.rates)
        noise = np.array([table.costs.form_bits(cell, each.surface) for cell, each in pairs])
        is_wrong = np.array([cell.form != each.surface for cell, each in pairs])
        table.effort.spent += len(noise)
        stem_bits = sum(
            table.costs.stem_bits(*each, morphology.endings) for each in zip(table.lexemes, bases, strict=True)
        )
        return cls(table, morphology, bases, grouping, made, noise, is_wrong, stem_bits)

    def at(self, rates: Rates) -> Fit:
        return self._scored(self.table.at(rates), self.morphology, self.bases, self.grouping, self.derivations)

    @cached_property
    def rated(self) -> Fit:
        """With the rates that suit its own exceptions and stems."""
        ends = np.array([base.text[-1:] in self.table.alphabet.vowels for base in self.bases])
        marks = np.array([bool(base.lexical_class) for base in self.bases])
        return self.at(
            Rates(*map(likeliest, (SMALL_RATES, VOWEL_FINAL_RATES, SMALL_RATES), (self.is_wrong, ends, marks)))
        )

    @cached_property
    def _histories(self) -> tuple[str, Integers]:
        histories = [each.history for each in self.derivations]
        return "".join(histories), np.cumsum(list(map(len, histories)))

    def touched(self, rule: SoundRule) -> list[int]:
        """The cells that the rule could change at some stage."""
        text, ends = self._histories
        cells = np.unique(
            np.searchsorted(ends, [found.start() for found in rule.pattern.finditer(text)], "right")
        ).tolist()
        self.table.effort.spent += 25 + len(text) / 2000 + len(cells) / 20
        return [i for i in cells if rule.guard.admits(self.grouping.features[i])] if rule.guard.features else cells

    @cached_property
    def total(self) -> float:
        return self.table.encoder.program_bits(self.morphology) + self.stem_bits + float(self.noise.sum())

    def beats(self, other: Fit) -> bool:
        return self.total < other.total - 1e-6

    @cached_property
    def wrong(self) -> list[int]:
        return list(map(int, np.flatnonzero(self.is_wrong)))

    @property
    def wrong_rows(self) -> list[int]:
        return self.table.rows_of(self.wrong)

    def base(self, cell: int) -> Base:
        return self.bases[self.table.cells[cell].row]

    def gain(self, cell: int, surface: str) -> float:
        """The bits saved if the cell came out as `surface`."""
        return self.noise.item(cell) - self.table.costs.form_bits(self.table.cells[cell], surface)

    def users(self, index: int, affix: Affix) -> list[int]:
        """The cells that take an affix of slot `index`."""
        return [i for i in self.grouping.admitted(affix.guard) if self.derivations[i].affixes[index] == affix]

    def with_affixes(self, index: int, affixes: Iterable[Affix], cells: Iterable[int]) -> Fit:
        """Gives a slot other affixes, which can matter to `cells` alone."""
        slot, features, changed = self.morphology.slots[index].with_affixes(tuple(affixes)), self.grouping.features, {}
        morphology = self.morphology.with_slots(index, index + 1, slot)
        for i in (i for i in cells if i < self.table.inflected):
            before, base = self.derivations[i], self.base(i)
            word, affix = slot.apply(before.words[index], base, features[i])
            if word != before.words[index + 1]:
                changed[i] = morphology.derive(base, features[i])
            elif affix is not before.affixes[index]:
                changed[i] = before._replace(affixes=(*before.affixes[:index], affix, *before.affixes[index + 1 :]))
        return self._updated(changed, morphology=morphology)

    def replacing(self, index: int, old: Affix, *new: Affix) -> Fit:
        affixes = (
            each for affix in self.morphology.slots[index].affixes for each in (new if affix == old else (affix,))
        )
        cells = [i for each in new for i in self.grouping.admitted(each.guard)]
        return self.with_affixes(index, affixes, dict.fromkeys(self.users(index, old) + cells))

    def with_empty_slots(self, morphology: Morphology, sources: Sequence[int], filled: Sequence[bool]) -> Fit:
        """Adds or removes empty slots. Slot `i` has the input of old slot `sources[i]`, and is it if `filled[i]`."""
        derivations = [
            Derivation(
                (*[each.words[i] for i in sources], each.words[-1]),
                tuple([each.affixes[i] if own else None for i, own in zip(sources, filled, strict=True)]),
                *each[2:],
            )
            for each in self.derivations
        ]
        self.table.effort.spent += len(derivations) / 5
        return evolve(self, morphology=morphology, derivations=derivations)

    def with_sounds(self, morphology: Morphology) -> Fit:
        """`morphology` differs by sound rules that were added or removed."""
        rules = list(set(self.morphology.sound_rules) ^ set(morphology.sound_rules))
        swapped = [
            pair
            for pair in zip(self.morphology.sound_rules, morphology.sound_rules, strict=False)
            if pair[0] != pair[1]
        ]
        if len(rules) == 2 and len(swapped) == 1 and _is_wider(*swapped[0]):
            rules = [evolve(rules[0], pairs=tuple(sorted(set(rules[0].pairs) ^ set(rules[1].pairs))))]
        changed, features = {}, self.grouping.features
        for i in {i for rule in rules for i in self.touched(rule)}:
            before = self.derivations[i]
            self.table.effort.spent += 0.5
            if (after := morphology.pronounce(before.words, before.affixes, features[i])) != before:
                changed[i] = after
        return self._updated(changed, morphology=morphology)

    def with_bases(self, changes: Mapping[int, Base]) -> Fit:
        bases, features, changed, stem_bits = list(self.bases), list(self.grouping.features), {}, self.stem_bits
        for row, base in changes.items():
            lexeme, costs = self.table.lexemes[row], self.table.costs
            stem_bits += costs.stem_bits(lexeme, base) - costs.stem_bits(lexeme, bases[row])
            bases[row] = base
            for i in self.table.rows[row]:
                features[i] = with_class(self.table.cells[i].features, base)
                changed[i] = self.morphology.derive(base, features[i])
        grouping = self.grouping if features == self.grouping.features else Grouping(features)
        return self._updated(changed, bases=bases, grouping=grouping, stem_bits=stem_bits)

    def _updated(self, changed: Mapping[int, Derivation], **fields: Any) -> Fit:
        derivations, noise, is_wrong = list(self.derivations), self.noise.copy(), self.is_wrong.copy()
        for i, derivation in changed.items():
            if derivation.surface != derivations[i].surface:
                cell = self.table.cells[i]
                noise[i], is_wrong[i] = (
                    self.table.costs.form_bits(cell, derivation.surface),
                    cell.form != derivation.surface,
                )
            derivations[i] = derivation
        self.table.effort.spent += len(changed) + 2
        return evolve(self, derivations=derivations, noise=noise, is_wrong=is_wrong, **fields)


def likeliest(rates: Sequence[float], events: Booleans) -> float:
    share = float(events.mean())
    return max(rates, key=lambda rate: share * np.log2(rate) + (1 - share) * np.log2(1 - rate))
