"""The table as the paper sees it, where the lemma is one more inflection."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

from attrs import frozen

from upsynth import Dataset, InputError, Settings
from upsynth_morph.lexicon import Form, Lexeme, Lexicon


@frozen
class Columns:
    """The context of the paper's grammar. `lemma` is the column for the lemmas, if they are written like the forms."""

    names: tuple[str, ...]
    lemma: str | None
    alphabet: tuple[str, ...]
    longest: int

    def cells(self, lexeme: Lexeme) -> Mapping[str, Form]:
        return _cells(lexeme, self.lemma)


def _cells(lexeme: Lexeme, lemma: str | None) -> Mapping[str, Form]:
    return {lemma: lexeme.citation, **lexeme.forms} if lemma and lexeme.citation else lexeme.forms


def own_context(dataset: Dataset, lexicon: Lexicon, settings: Settings) -> Columns:
    if given := [key for key in ("stems", "affixes", "folds") if settings[key]]:
        raise InputError(f"the setting {given[0]} needs grammar=extended")
    lexemes = [observation.value for observation in dataset.observations]
    lemma = _lemma_column(lexemes, lexicon) if lexicon.cited else None
    forms = [form for lexeme in lexemes for form in _cells(lexeme, lemma).values()]
    names = (lemma, *lexicon.columns) if lemma and lemma not in lexicon.columns else lexicon.columns
    return Columns(names, lemma, tuple(sorted({segment for form in forms for segment in form})), max(map(len, forms)))


def _lemma_column(lexemes: Sequence[Lexeme], lexicon: Lexicon) -> str:
    """The column that gives most lemmas again, such as V;NFIN, or else a new one."""
    repeats = Counter(tag for lexeme in lexemes for tag, form in lexeme.forms.items() if form == lexeme.citation)
    column = max(lexicon.columns, key=repeats.__getitem__)
    return column if repeats[column] > len(lexemes) / 2 else "(lemma)"
