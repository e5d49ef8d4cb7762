"""The table of word forms that a search explains, with the prices and the count of work that all its moves share.

A *row* is a lexeme, a *column* is a tag (a set of features, such as {N, PL}), and a *cell* is one given form. A lemma
is a cell too, in a column with no features. Affixes go in *slots*, and an affix's *guard* says where it applies.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from functools import cached_property
from random import Random

import numpy as np
from attrs import define
from numpy.typing import NDArray

from upsynth import Objective, TimeBudget
from upsynth_morph.extended.encoding import ProgramEncoder
from upsynth_morph.extended.grammar import LONGEST_ENDING
from upsynth_morph.extended.rules.affixes import SLOT_KINDS, Affix, Base, Edit, Features, Guard, Slot
from upsynth_morph.extended.rules.morphology import Morphology, Rates
from upsynth_morph.extended.search.state.prices import Cell, Prices, cells_of
from upsynth_morph.extended.search.tuning import Columns, Evidence, Schedule
from upsynth_morph.lexicon import Lexeme

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
Booleans = NDArray[np.bool_]


def codes_of(text: str) -> Integers:
    """A string of coded segments as an array."""
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32).astype(np.intp)


def count_cells(lexemes: Sequence[Lexeme]) -> int:
    """The number of forms and lemmas."""
    return sum(len(lexeme.forms) + bool(lexeme.citation) for lexeme in lexemes)


def sample_of(lexemes: Sequence[Lexeme], cells: int, rng: Random) -> Sequence[Lexeme]:
    """Random lexemes that have about so many cells. Returns `lexemes` itself if it has no more."""
    if (size := count_cells(lexemes)) <= cells:
        return lexemes
    return rng.sample(lexemes, min(len(lexemes), max(Schedule.FEWEST_SAMPLED_ROWS, len(lexemes) * cells // size)))


@define
class Work:
    """A count of the work done, which does not depend on the machine. One unit is about one derivation of a form.

    Each step adds a rough estimate of its own cost. The search plans by this count, so that its result is reproducible
    unless the time runs out first.
    """

    budget: TimeBudget
    spent: float = 0.0

    @property
    def is_out_of_time(self) -> bool:
        return self.budget.expired()


class TrainingData:
    """A table's cells, which are known by their numbers. The inflected forms come first, and then the lemmas.

    `encoder` prices rules, and holds those that the user gave. `prices` prices stems and exceptions.
    """

    def __init__(self, encoder: ProgramEncoder, prices: Prices, lexemes: Sequence[Lexeme], work: Work) -> None:
        self.encoder, self.alphabet, self.prices = encoder, encoder.alphabet, prices
        self.lexemes, self.work = lexemes, work
        cells = [cell for row, lexeme in enumerate(lexemes) for cell in cells_of(self.alphabet, lexeme, row)]
        self.cells = sorted(cells, key=lambda cell: not cell.features)
        self.inflected = sum(bool(cell.features) for cell in cells)
        """The number of cells that are not lemmas."""
        self.rows: list[list[int]] = [[] for _ in lexemes]
        """The cells of each lexeme."""
        for i, cell in enumerate(self.cells):
            self.rows[cell.row].append(i)
        self.fixed_affixes = [
            (kind, Affix(Guard(self.alphabet.features_of(tag)), Edit("", self.alphabet.read(text))))
            for tag, kind, text in encoder.inventory.affixes
        ]
        """The affixes that the user fixed, each with its kind of slot."""

    @classmethod
    def of(cls, objective: Objective, lexemes: Sequence[Lexeme], budget: TimeBudget) -> TrainingData:
        """Returns the data with exceptions priced as rare, whatever the table. That favours finding rules."""
        return cls(ProgramEncoder(objective), Prices(objective, Rates()), lexemes, Work(budget))

    def with_rates(self, rates: Rates) -> TrainingData:
        """The same table, priced with other rates of exceptions, vowel-final stems and classes."""
        other = copy(self)
        other.prices = Prices(self.prices.objective, rates)
        return other

    def with_forms(self, change: Callable[[str], str]) -> TrainingData:
        """The same table with every form and lemma changed."""
        other = TrainingData(self.encoder, self.prices, self.lexemes, self.work)
        other.cells = [cell._replace(form=change(cell.form)) for cell in self.cells]
        return other

    def sample(self, cells: int, rng: Random) -> TrainingData:
        """About so many cells of this table, or the table itself if it has no more."""
        lexemes = sample_of(self.lexemes, cells, rng)
        return self if lexemes is self.lexemes else TrainingData(self.encoder, self.prices, lexemes, self.work)

    @cached_property
    def columns(self) -> list[Features]:
        """The features of each tag, and last the lemma's if there are lemmas."""
        return list(dict.fromkeys(cell.features for cell in self.cells))

    @property
    def _tag_count(self) -> int:
        return len([column for column in self.columns if column])

    @cached_property
    def paradigms(self) -> float:
        """The number of complete paradigms that the table amounts to, whose forms can be compared with each other.

        A lemma with one form counts 0, and one with every form counts 1. So does any lexeme that has no lemma, since
        only its forms can show its stem.
        """
        further_columns = max(1, self._tag_count - 1)
        further_forms = (max(0, len(lexeme.forms) - 1) for lexeme in self.lexemes if lexeme.citation)
        return sum(further_forms) / further_columns + sum(not lexeme.citation for lexeme in self.lexemes)

    @cached_property
    def suits_columns(self) -> float:
        """From 0 to 1, how well one affix for each column could describe the table.

        It is lower if the paradigms have gaps, or if the tags are the many combinations of a few features.
        """
        features, tags = len(self.encoder.inventory.features), max(1, self._tag_count)
        independence = min(1.0, Columns.COLUMNS_PER_FEATURE * features / tags) ** 2
        lemmas = len(self.cells) - self.inflected
        without_lemma = len(self.lexemes) - lemmas  # Only the search by columns can find their stems.
        return max(self.paradigms * independence, without_lemma) / len(self.lexemes)

    @cached_property
    def lemma_prefix(self) -> str:
        """The start of the lemmas that saves most bits if it is taken out of their stems, or "" if none saves any.

        An example is the ku- of Swahili infinitives. It is paid for twice, as the lemma's prefix and as an affix, since
        the other forms may have it too. A lemma that lacks it is an exception.
        """
        given, prices, lemmas = self.encoder.given, self.prices, self.cells[self.inflected :]
        if given.lemma_prefix or given.slots or prices.fixed_stems:
            return given.lemma_prefix

        def stem_bits(lemma: Cell, start: int) -> float:
            return prices.stem_bits(lemma.lexeme, Base.of(self.alphabet, lemma.form[start:]))

        def saving(prefix: str) -> float:
            bits = self.encoder.program_bits(Morphology()) - self.encoder.program_bits(Morphology(lemma_prefix=prefix))
            bits -= self.encoder.slot_bits + self.encoder.edit_bits(Edit("", prefix))
            for lemma in lemmas:
                if lemma.form[:-1].startswith(prefix):
                    bits += stem_bits(lemma, 0) - stem_bits(lemma, len(prefix))
                else:
                    bits -= prices.form_bits(lemma, prefix + lemma.form)
            return bits

        starts = Counter(lemma.form[:size] for lemma in lemmas for size in range(1, len(lemma.form[:LONGEST_ENDING])))
        savings = {start: saving(start) for start, count in starts.items() if count > len(lemmas) / 2}
        return max((start for start in savings if savings[start] > 0), key=savings.__getitem__, default="")

    @cached_property
    def fewest_lexemes(self) -> int:
        """The number of lexemes that a rule must help, if it applies only to some stems.

        In a paradigm an irregular lexeme has several exceptions, so a few that agree by chance can pay for a rule.
        """
        return max(Evidence.FEWEST_LEXEMES, int(self.paradigms / Evidence.PARADIGMS_PER_COINCIDENCE))

    def is_general(self, helped: Iterable[int], bits: float) -> bool:
        """Whether a context of so many bits is more than a disguised list of the lexemes whose cells it helps."""
        rows = len(self.rows_of(helped))
        return not bits or (rows >= self.fewest_lexemes and bits <= Evidence.BITS_PER_LEXEME * rows)

    def is_general_affix(self, affix: Affix, helped: Iterable[int], context_bits: float) -> bool:
        """The same for an affix. One that depends on the stem in any way has a context of at least one bit."""
        return self.is_general(helped, context_bits + (1 if affix.is_lexical else 0))

    def is_fixed(self, kind: str, affix: Affix) -> bool:
        """Whether the user gave an affix, in the setting `affixes` or in a file of rules."""
        return (kind, affix) in self.fixed_affixes or self.encoder.is_given(affix)

    def rows_of(self, cells: Iterable[int]) -> list[int]:
        """The distinct rows of some cells, in order."""
        return sorted({self.cells[cell].row for cell in cells})

    @property
    def fixed_slots(self) -> tuple[Slot, ...]:
        """The user's affixes in slots, from the inside out. Neighbours that never share a cell share a slot."""
        slots: list[Slot] = []
        for kind, affix in sorted(self.fixed_affixes, key=lambda fixed: SLOT_KINDS.index(fixed[0])):
            columns = filter(affix.guard.admits, self.columns)
            if slots and slots[-1].kind == kind and not any(slots[-1].admitted[features] for features in columns):
                slots[-1] = slots[-1].with_affixes((*slots[-1].affixes, affix))
            else:
                slots.append(Slot(self.alphabet, kind, (affix,)))
        return tuple(slots)

    @cached_property
    def _shared_features(self) -> Features:
        return frozenset.intersection(*filter(None, self.columns))

    def guard_for(self, column: Features) -> Guard:
        """A guard that admits a column. It leaves out the features that all columns have."""
        return Guard(column - self._shared_features or frozenset(sorted(column)[:1]))
