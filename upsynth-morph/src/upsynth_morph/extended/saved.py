"""The extended grammar's part of the saved format."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

from attrs import frozen

from upsynth import Node
from upsynth_morph.lexicon import Form, Lexeme
from upsynth_morph.tags import feature_list, features


@frozen(cache_hash=True)
class Inventory:
    """What the grammar knows of a table.

    `harmony` is two sets of vowels that seldom share a word, or nothing. `vowels_before` is the share of vowels among
    the segments before a consonant, and before a vowel. If stress marks are read as features of vowels, `onsets` has
    what may stand between the two. `stems` and `affixes` are those that the user fixed; an affix is its tag, its kind
    and its segments.

    A model of `edition` 1 parts its tags at semicolons alone, and has no features of tone or stress. Only such a model
    has `depth` and `breadth`, which nothing reads.
    """

    sounds: str
    segments: tuple[str, ...]
    vowels: tuple[str, ...]
    harmony: tuple[tuple[str, ...], ...]
    tags: tuple[str, ...]
    longest: int
    vowels_before: tuple[float, ...] = ()
    onsets: tuple[Form, ...] = ()
    stems: tuple[tuple[Lexeme, Form], ...] = ()
    affixes: tuple[tuple[str, str, Form], ...] = ()
    edition: int = 1
    depth: float | None = None
    breadth: float | None = None

    @cached_property
    def features(self) -> tuple[str, ...]:
        lists = (tag.split(";") if self.edition == 1 else feature_list(tag) for tag in self.tags)
        return tuple(dict.fromkeys(feature for each in lists for feature in each))

    def features_of(self, tag: str) -> frozenset[str]:
        return frozenset(tag.split(";")) if self.edition == 1 else features(tag)


class Stem(NamedTuple):
    """A lexeme's hidden input: its underlying form, and its inflection class unless that is the regular one.

    If its lemma has one of the program's endings, `ending` is the number of that, from 1.
    """

    segments: Form
    inflection_class: str = ""
    ending: int = 0


Cue = tuple[int, str | int]
"""A cue's place among those that a `Speller` gives, and its value."""


class Matrix(NamedTuple):
    """Numbers, row by row, each a multiple of `unit`. The multiples are signed bytes, in base64."""

    rows: int
    unit: float
    units: str


class SavedHabits(NamedTuple):
    """A network that spells forms from left to right, or back if `step` is -1, with its inputs' and outputs' names.

    `forms` is how many it learned from.
    """

    step: int
    forms: int
    cues: tuple[Cue, ...]
    features: tuple[str, ...]
    moves: tuple[str, ...]
    weights: tuple[Matrix, ...]


class Findings(NamedTuple):
    """What one lane of the search found beside its best program. A model's trace has these by lane.

    `rivals` are programs with their bits of program and noise. `folds` are the right and the held-out forms of each
    fold of a cross-validation. `habits` are the networks that the lane trained.
    """

    rivals: tuple[tuple[float, Node], ...]
    folds: tuple[tuple[int, int], ...]
    habits: tuple[SavedHabits, ...] = ()


class Place(NamedTuple):
    """The `n`th member of a `tier` (such as segment, vowel, consonant or boundary), counted from `origin`.

    An affix counts from the stem's `start` or `end`, or from the `edge` that it attaches to. A sound rule counts to
    the `left` or `right` of its `target`.
    """

    origin: str
    tier: str
    n: int
