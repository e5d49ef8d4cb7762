"""The columns of a table of word forms, as `grammar=paper` sees them.

That grammar derives every form of a word from a hidden stem, and gives the lemma (the dictionary form) no special role.
So if a table lists its lemmas apart, as in `walk, walked, V;PST`, they are added as one more column of forms.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

from attrs import evolve, frozen

from upsynth import Dataset, InputError, Settings
from upsynth_morph.lexicon import Form, Lexeme, Lexicon


@frozen
class Columns:
    """What the paper's grammar knows about a table. It is saved with a model, as `Lexicon.own`."""

    names: tuple[str, ...]
    lemma: str | None
    """The column that holds the lemmas. None if there are none, or if they are mere labels such as glosses."""
    alphabet: tuple[str, ...]
    longest: int
    """The number of segments in the longest form or lemma."""

    def cells(self, lexeme: Lexeme) -> Mapping[str, Form]:
        """Returns a word's forms by column, with its lemma among them."""
        return {self.lemma: lexeme.citation, **lexeme.forms} if self.lemma and lexeme.citation else lexeme.forms


def own_context(dataset: Dataset, lexicon: Lexicon, settings: Settings) -> Columns:
    """Returns the table's columns. Raises `InputError` for a setting that this grammar does not support."""
    if given := [key for key in ("stems", "affixes", "folds") if settings[key]]:
        raise InputError(f"the setting {given[0]} needs grammar=extended")
    lexemes = [observation.value for observation in dataset.observations]
    lemma = _lemma_column(lexemes, lexicon) if lexicon.cited else None
    names = (lemma, *lexicon.columns) if lemma and lemma not in lexicon.columns else lexicon.columns
    columns = Columns(names, lemma, lexicon.alphabet, lexicon.longest)
    forms = [form for lexeme in lexemes for form in columns.cells(lexeme).values()]
    return evolve(columns, alphabet=tuple(sorted(set().union(*forms))), longest=max(map(len, forms)))


def _lemma_column(lexemes: Sequence[Lexeme], lexicon: Lexicon) -> str:
    """Returns the column whose form is the lemma for most words, such as V;NFIN, or else the name of a new one."""
    repeats = Counter(tag for lexeme in lexemes for tag, form in lexeme.forms.items() if form == lexeme.citation)
    column = max(lexicon.columns, key=repeats.__getitem__)
    return column if repeats[column] > len(lexemes) / 2 else "(lemma)"
