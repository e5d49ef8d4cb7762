"""The data of the morph domain: a table of word forms, such as walk, walks, walked.

A *lexeme* is one word with all its forms, and is a row of the table. Its *lemma* is its dictionary form. A *tag*, such
as "past" or "V;PST", names a column, and a *cell* is one lexeme's place for one tag. A *segment* is a letter or a
speech sound. Saved models name these classes and their fields, so none may be renamed.
"""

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
    """One row of the table, which is one observation.

    `forms` maps a tag to its form, and omits empty cells. `citation` is the lemma split into segments. It is None
    unless the lemma is given apart from the forms, and in the same symbols. `written` has the user's own text for any
    form that cannot be rebuilt from its segments, such as the spelling of a word that was read as phonemes.
    """

    lemma: str
    forms: Mapping[str, Form] = field(hash=False)
    citation: Form | None = None
    written: Mapping[str, str] = field(factory=dict, hash=False)


@frozen
class Lexicon:
    """What is known about the table as a whole. The core passes it to the domain's hooks as their `context`."""

    sounds: str
    """How a form is split into segments: "letters", "ipa", "arpabet" or "cmudict"."""
    columns: tuple[str, ...]
    """The tags that have forms."""
    alphabet: tuple[str, ...]
    longest: int
    """The number of segments in the longest form. Like `alphabet`, it leaves out the citations."""
    layout: str = "wide"
    """One of "wide" (a row for each lexeme), "triples" (a line for each form) and `WORD_LIST`."""
    headings: tuple[str, ...] = ()
    """The names of all a wide table's columns, including those that hold no forms."""
    cited: bool = False
    """Whether the lexemes have citations."""
    unknown: tuple[str, ...] = ()
    """The words that CMUdict lacks, or the symbols that PanPhon lacks."""
    own: Any = None
    """Whatever else the chosen grammar needs to know about the table."""
    guesses_new_features: bool = True
    """Whether `inflect` fills a cell whose tag has an unseen feature. Only models of release 0.2.0 or earlier do."""


@frozen
class Morph:
    """A stretch of a form: the stem, or an affix."""

    segments: Form
    is_stem: bool = False
