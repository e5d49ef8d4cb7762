"""The costs of single stems and single forms, in bits, as the objective's prior and noise model give them.

The objective scores whole lexemes, but the search changes one form or one stem at a time. A form's *noise* is the cost
of getting it from the *surface* form that the rules give. If the two differ, the form is an exception.
"""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from upsynth import Objective, Pricing
from upsynth_morph.extended.costs import EditNoise
from upsynth_morph.extended.denotation import Paradigm, stem_of
from upsynth_morph.extended.rules.affixes import Base, Features
from upsynth_morph.extended.rules.morphology import CLASSES, LEMMA, Morphology, Rates, class_feature
from upsynth_morph.extended.segments.alphabet import Alphabet, alphabet_of
from upsynth_morph.lexicon import Lexeme

LEAST_EDIT_BITS = 0.1
"""Keeps the search's estimates positive under a noise model that charges nothing for edits."""


class Cell(NamedTuple):
    """A given form, as coded segments. A lemma is a cell with no tag and no features."""

    row: int
    features: Features
    form: str
    lexeme: Lexeme
    tag: str | None


def cells_of(alphabet: Alphabet, lexeme: Lexeme, row: int = 0) -> list[Cell]:
    """A lexeme's cells, with its lemma first if it has one."""
    cells = [Cell(row, LEMMA, alphabet.read(lexeme.citation), lexeme, None)] if lexeme.citation else []
    return cells + [
        Cell(row, alphabet.features_of(tag), alphabet.read(form), lexeme, tag) for tag, form in lexeme.forms.items()
    ]


class _SingleForm(NamedTuple):
    """Stands in for a `Paradigm` when an overriding noise model is asked about one form."""

    rates: Rates
    alphabet: Alphabet
    form: str

    def surface(self, _: str | None) -> str:
        return self.form


class Prices:
    """The bits of forms and stems under a program with these `rates`."""

    def __init__(self, objective: Objective, rates: Rates) -> None:
        inventory = objective.context.own
        self.objective, self.rates, self._alphabet = objective, rates, alphabet_of(inventory)
        self._pricing, self._noise = Pricing(objective), objective.noise
        self._program_with = cache(lambda endings: Morphology(endings=endings, rates=rates))
        self.fixed_stems = {lexeme: self._alphabet.read(stem) for lexeme, stem in inventory.stems}

        # These three are measured on a made-up form. They serve only to estimate what a move will save.
        lexeme = Lexeme("", {inventory.tags[0]: inventory.segments[:1] * 3})
        (cell,) = cells_of(self._alphabet, lexeme)
        regular, one_edit, two_edits = (self.form_bits(cell, cell.form[edits:]) for edits in range(3))
        self.edit_bits = max(LEAST_EDIT_BITS, two_edits - one_edit)
        """What each edit of an exception costs."""
        self.exception_bits = max(0.0, one_edit - regular - self.edit_bits)
        """What an exception costs apart from its edits."""
        plain = Base.of(self._alphabet, cell.form)
        classed = plain._replace(classes=frozenset([class_feature(CLASSES[0])]))
        self.class_bits = self.stem_bits(lexeme, classed) - self.stem_bits(lexeme, plain)
        """What it costs to put a stem in an inflection class."""

    def form_bits(self, cell: Cell, surface: str) -> float:
        """The noise of a cell for which the rules give `surface`."""
        if type(self._noise) is EditNoise:  # The same as below, but much quicker.
            return self._noise.form_bits(cell.form, surface, self.rates.exceptions)
        lemma, forms, citation = cell.lexeme.lemma, cell.lexeme.forms, cell.lexeme.citation
        alone = Lexeme(lemma, {}, citation) if cell.tag is None else Lexeme(lemma, {cell.tag: forms[cell.tag]})
        return self._pricing.noise(alone, _SingleForm(self.rates, self._alphabet, surface))

    def stem_bits(self, lexeme: Lexeme, base: Base, endings: tuple[str, ...] = ()) -> float:
        """The bits of a lexeme's stem, under a program with these lemma endings."""
        bits = self._pricing.input(lexeme, stem_of(self._alphabet, base))
        if drawn := self.objective.prior.drawn:  # The part of the prior that depends on the program.
            bits += drawn(lexeme, Paradigm(self._program_with(endings), base, self._alphabet))
        return min(Pricing.FORBIDDEN, bits)
