"""The data of the morph domain. The names of these classes and their fields are the saved format."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from attrs import field, frozen

Form = tuple[str, ...]
"""A word form as its segments: letters or phonemes. The segment " " parts the words of a longer form."""
WORD_LIST = "words"
"""The layout of forms that have no tags: a list of words, or running text."""


@frozen
class Lexeme:
    """An observation's value: one row of the paradigm table.

    `forms` are keyed by tag bundle or column name, and lack the empty cells. `citation` is the lemma's segments, if
    the lemma is given apart from the forms and written like them. `written` has the user's text for those forms that
    their segments do not spell.
    """

    lemma: str
    forms: Mapping[str, Form] = field(hash=False)
    citation: Form | None = None
    written: Mapping[str, str] = field(factory=dict, hash=False)


@frozen
class Lexicon:
    """The context: what the hooks know about the whole table.

    `alphabet` and `longest` cover the forms alone, not the citations. `layout` is "triples" or "wide", and
    `headings` names all of a wide table's columns, also those with no forms. `cited` is whether the lemmas are written
    like the forms. `unknown` lists the words that CMUdict lacks, or the symbols that PanPhon does. `own` is the
    grammar's own context. `guesses_new_features` is whether `inflect` fills a cell whose tag has a feature that the
    table lacks, as the models of release 0.2.0 and earlier do.
    """

    sounds: str
    columns: tuple[str, ...]
    alphabet: tuple[str, ...]
    longest: int
    layout: str = "wide"
    headings: tuple[str, ...] = ()
    cited: bool = False
    unknown: tuple[str, ...] = ()
    own: Any = None
    guesses_new_features: bool = True


@frozen
class Morph:
    """A stretch of a form: the stem, or an affix."""

    segments: Form
    is_stem: bool = False
