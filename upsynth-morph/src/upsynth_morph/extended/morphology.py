"""A whole program: slots of affixes, and then sound rules."""

from __future__ import annotations

from typing import NamedTuple

from upsynth_morph.extended.affixes import Affix, Base, Features, Slot, bare
from upsynth_morph.extended.phonology import PADDING, SoundRule

CLASSES = tuple("ABCDEFGHIJKLMNOP")
LEMMA: Features = frozenset()
"""The lemma is the cell with no features. It takes no affix."""


def class_feature(name: str) -> str:
    """No tag can hold it."""
    return ";" + name


def with_class(features: Features, base: Base) -> Features:
    return features | base.classes if features and base.classes else features


class Derivation(NamedTuple):
    """How one form is made.

    `words` has the input of each slot, and last the underlying form. `history` runs together every form that the
    sound rules saw or made, and `spoken` is the last of those.
    """

    words: tuple[str, ...]
    affixes: tuple[Affix | None, ...]
    history: str
    spoken: str
    surface: str


class Morphology:
    def __init__(self, slots: tuple[Slot, ...] = (), sounds: tuple[SoundRule, ...] = ()) -> None:
        self.slots, self.sounds = slots, sounds
        self._by_features: dict[Features, list[SoundRule]] = {}

    def _rules(self, features: Features) -> list[SoundRule]:
        if (rules := self._by_features.get(features)) is None:
            rules = self._by_features[features] = [rule for rule in self.sounds if rule.guard.admits(features)]
        return rules

    def derive(self, base: Base, features: Features) -> Derivation:
        """`features` are the cell's, with the stem's class."""
        words, affixes = [base.text], []
        for slot in self.slots:
            word, affix = slot.apply(words[-1], base, features) if features else (base.text, None)
            words.append(word)
            affixes.append(affix)
        return self.pronounce(tuple(words), tuple(affixes), features)

    def pronounce(self, words: tuple[str, ...], affixes: tuple[Affix | None, ...], features: Features) -> Derivation:
        history = word = PADDING + words[-1] + PADDING
        for rule in self._rules(features):
            if rule.pattern.search(word):
                word = rule.apply(word)
                history += word
        return Derivation(words, affixes, history, word, bare(word))

    def finish(self, word: str, base: Base, features: Features, start: int) -> str:
        """The surface form of a word that has passed the slots before `start`."""
        for slot in self.slots[start:]:
            word = slot.apply(word, base, features)[0]
        word = PADDING + word + PADDING
        for rule in self._rules(features):
            if rule.pattern.search(word):
                word = rule.apply(word)
        return bare(word)

    def with_slots(self, start: int, stop: int, *slots: Slot) -> Morphology:
        changed = Morphology((*self.slots[:start], *slots, *self.slots[stop:]), self.sounds)
        changed._by_features = self._by_features
        return changed

    def with_sounds(self, start: int, stop: int, *rules: SoundRule) -> Morphology:
        return Morphology(self.slots, (*self.sounds[:start], *rules, *self.sounds[stop:]))
