"""The data that a search explains, and what the hooks charge for it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from copy import copy
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from upsynth import Objective, Pricing, TimeBudget
from upsynth_morph.extended.costs import EditNoise
from upsynth_morph.extended.denotation import Paradigm, stem_of
from upsynth_morph.extended.encoding import ProgramEncoder
from upsynth_morph.extended.rules.affixes import SLOT_KINDS, Affix, Base, Edit, Features, Guard, Slot
from upsynth_morph.extended.rules.morphology import CLASSES, LEMMA, Morphology, Rates, class_feature
from upsynth_morph.extended.segments.alphabet import Alphabet, alphabet_of
from upsynth_morph.lexicon import Lexeme

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
Booleans = NDArray[np.bool_]

LISTING_BITS = 5.5
"""About what it takes to point out one lexeme."""
SMALL = 400
"""A table of no more cells is searched more thoroughly."""
FEW_COLUMNS = 12
BY_CHANCE = 40
"""In full columns an irregular lexeme errs in several cells, and one in so many may agree with it by chance."""


class Cell(NamedTuple):
    """A given form. The lemma has no tag, and no features."""

    row: int
    features: Features
    form: str
    lexeme: Lexeme
    tag: str | None


def cells_of(alphabet: Alphabet, lexeme: Lexeme, row: int = 0) -> list[Cell]:
    cells = [Cell(row, LEMMA, alphabet.read(lexeme.citation), lexeme, None)] if lexeme.citation else []
    return cells + [
        Cell(row, alphabet.features_of(tag), alphabet.read(form), lexeme, tag) for tag, form in lexeme.forms.items()
    ]


class _Output(NamedTuple):
    """Stands in for a `Paradigm` that gives one form."""

    rates: Rates
    alphabet: Alphabet
    form: str

    def surface(self, _: str | None) -> str:
        return self.form


class Costs:
    """The objective's noise model and prior, a form or a stem at a time."""

    def __init__(self, objective: Objective, rates: Rates) -> None:
        self.objective, self.rates, self._alphabet = objective, rates, alphabet_of(objective.context.own)
        self._noise, self._programs = objective.noise, cache(lambda endings: Morphology(endings=endings, rates=rates))
        self.known = {lexeme: self._alphabet.read(stem) for lexeme, stem in objective.context.own.stems}
        """The stems that the user gave."""
        tag, form = objective.context.own.tags[0], objective.context.own.segments[:1] * 3
        (cell,) = cells_of(self._alphabet, lexeme := Lexeme("", {tag: form}))
        none, one, two = (self.form_bits(cell, cell.form[n:]) for n in range(3))
        self.edit_bits = max(0.1, two - one)
        self.exception_bits = max(0.0, one - none - self.edit_bits)
        plain, marked = (
            Base.of(self._alphabet, cell.form, frozenset(each)) for each in ((), [class_feature(CLASSES[0])])
        )
        self.class_bits = self.stem_bits(lexeme, marked) - self.stem_bits(lexeme, plain)
        """These three are typical costs, for guessing what a change will save."""

    def form_bits(self, cell: Cell, surface: str) -> float:
        if type(self._noise) is EditNoise:  # The same as below, without the wrapping.
            return self._noise.form_bits(cell.form, surface, self.rates.exceptions)
        lemma, forms, citation = cell.lexeme.lemma, cell.lexeme.forms, cell.lexeme.citation
        alone = Lexeme(lemma, {}, citation) if cell.tag is None else Lexeme(lemma, {cell.tag: forms[cell.tag]})
        return min(Pricing.FORBIDDEN, float(self._noise(alone, _Output(self.rates, self._alphabet, surface))))

    def stem_bits(self, lexeme: Lexeme, base: Base, endings: tuple[str, ...] = ()) -> float:
        bits, drawn = self.objective.input_bits(lexeme, stem_of(self._alphabet, base)), self.objective.prior.drawn
        return min(
            Pricing.FORBIDDEN,
            bits + (drawn(lexeme, Paradigm(self._programs(endings), base, self._alphabet)) if drawn else 0.0),
        )


class Effort:
    """The work done so far, in derivations or their like. It ends the search, unless the deadline comes first."""

    def __init__(self, budget: TimeBudget) -> None:
        self.spent, self._budget = 0.0, budget

    @property
    def is_late(self) -> bool:
        return self._budget.expired()


class Table:
    """The first `inflected` cells are forms, and the rest are lemmas."""

    def __init__(self, encoder: ProgramEncoder, costs: Costs, lexemes: Sequence[Lexeme], effort: Effort) -> None:
        self.encoder, self.alphabet, self.costs = encoder, encoder.alphabet, costs
        self.lexemes, self.effort, inventory = lexemes, effort, encoder.inventory
        cells = [cell for row, lexeme in enumerate(lexemes) for cell in cells_of(self.alphabet, lexeme, row)]
        self.cells = sorted(cells, key=lambda cell: not cell.features)
        self.inflected = sum(bool(cell.features) for cell in cells)
        self.is_small = len(cells) <= SMALL
        self.is_cited = len(cells) - self.inflected > len(lexemes) / 2
        self.is_full = not self.is_cited or (self.inflected > 1.5 * len(lexemes) and len(inventory.tags) <= FEW_COLUMNS)
        """Whether it is worth looking for stems other than the lemmas, and for the order of sound rules."""
        self.fewest = max(2, self.is_full * len(lexemes) // BY_CHANCE)
        """The lexemes that a rule must help, if it asks anything of the stem."""
        self.rows: list[list[int]] = [[] for _ in lexemes]
        for i, cell in enumerate(self.cells):
            self.rows[cell.row].append(i)
        self.fixed = [
            (kind, Affix(Guard(inventory.features_of(tag)), Edit("", self.alphabet.read(text))))
            for tag, kind, text in inventory.affixes
        ]
        """The affixes that the user gave, with their kinds."""

    def at(self, rates: Rates) -> Table:
        other = copy(self)
        other.costs = Costs(self.costs.objective, rates)
        return other

    def having(self, lexemes: Sequence[Lexeme], effort: Effort | None = None) -> Table:
        return Table(self.encoder, self.costs, lexemes, effort or self.effort)

    @property
    def fixed_slots(self) -> tuple[Slot, ...]:
        """The user's affixes, from the inside out in the order given. Those that never meet share a slot."""
        cells, slots = {cell.features for cell in self.cells}, list[Slot]()
        for kind, affix in sorted(self.fixed, key=lambda each: SLOT_KINDS.index(each[0])):
            own = [each for each in cells if affix.guard.admits(each)]
            if slots and slots[-1].kind == kind and not any(slots[-1].admitted[each] for each in own):
                slots[-1] = slots[-1].with_affixes((*slots[-1].affixes, affix))
            else:
                slots.append(Slot(self.alphabet, kind, (affix,)))
        return tuple(slots)

    @cached_property
    def _shared(self) -> Features:
        return frozenset.intersection(*{cell.features for cell in self.cells[: self.inflected]})

    @cached_property
    def tag_numbers(self) -> Integers:
        """For each inflected cell, the same number as for others with its features."""
        numbers: dict[Features, int] = {}
        return np.array([numbers.setdefault(cell.features, len(numbers)) for cell in self.cells[: self.inflected]])

    def guard_for(self, features: Features) -> Guard:
        """For a column. It leaves out the features that all columns have."""
        return Guard(features - self._shared or frozenset(sorted(features)[:1]))

    def rows_of(self, cells: Iterable[int]) -> list[int]:
        return sorted({self.cells[cell].row for cell in cells})

    def supports(self, cells: Iterable[int], bits: float) -> bool:
        """Whether a context of so many bits is more than a roundabout list of the lexemes that it helps."""
        rows = len(self.rows_of(cells))
        return not bits or (rows >= self.fewest and bits <= LISTING_BITS * rows)
