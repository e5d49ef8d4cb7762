"""The extended grammar's part of the saved format."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

from attrs import frozen

from upsynth_morph.lexicon import Form
from upsynth_morph.tags import feature_list, features


@frozen(cache_hash=True)
class Inventory:
    """What the grammar knows of a table.

    `harmony` is two sets of vowels that seldom share a word, or nothing. `depth` is the mean number of forms that
    a tag has, and `breadth` that a lexeme has. A model of `edition` 1 parts its tags at semicolons alone.
    """

    sounds: str
    segments: tuple[str, ...]
    vowels: tuple[str, ...]
    harmony: tuple[tuple[str, ...], ...]
    tags: tuple[str, ...]
    longest: int
    depth: float
    breadth: float
    edition: int = 1

    @property
    def is_exercise(self) -> bool:
        """Whether the table is like a phonology problem, which is meant to be accounted for to the last form."""
        return self.sounds == "ipa" and self.depth * len(self.tags) <= 600 and self.breadth > 1.5

    @cached_property
    def features(self) -> tuple[str, ...]:
        lists = (tag.split(";") if self.edition == 1 else feature_list(tag) for tag in self.tags)
        return tuple(dict.fromkeys(feature for each in lists for feature in each))

    def features_of(self, tag: str) -> frozenset[str]:
        return frozenset(tag.split(";")) if self.edition == 1 else features(tag)


class Stem(NamedTuple):
    """A lexeme's hidden input: its underlying form, and its inflection class unless that is the regular one."""

    segments: Form
    inflection_class: str = ""


class Place(NamedTuple):
    """The `n`th member of a `tier` (segment, vowel, harmonic vowel, consonant or boundary), counted from `origin`.

    An affix counts from the stem's `start` or `end`, or from the `edge` that it attaches to. A sound rule counts to
    the `left` or `right` of its `target`.
    """

    origin: str
    tier: str
    n: int
