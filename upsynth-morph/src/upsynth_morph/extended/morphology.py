"""A whole program: slots of affixes, and then sound rules."""

from __future__ import annotations

from typing import NamedTuple

from attrs import field, frozen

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


class Rates(NamedTuple):
    """The share of forms that are exceptions, of stems that end in a vowel, and of stems marked with a class."""

    exceptions: float = 2**-8
    open_stems: float = 0.5
    marked: float = 1 / 16


class Derivation(NamedTuple):
    """How one form is made.

    `words` has the input of each slot, and last the underlying form. `fired` are the sound rules that changed it.
    `history` runs together every form that those saw or made, and `spoken` is the last of them.
    """

    words: tuple[str, ...]
    affixes: tuple[Affix | None, ...]
    fired: tuple[SoundRule, ...]
    history: str
    spoken: str
    surface: str


@frozen(eq=False)
class Morphology:
    """A stem with one of the `endings` is of that ending's class, and keeps the ending only in its lemma."""

    slots: tuple[Slot, ...] = ()
    sounds: tuple[SoundRule, ...] = ()
    endings: tuple[str, ...] = ()
    rates: Rates = field(factory=Rates)
    _by_features: dict[Features, list[SoundRule]] = field(factory=dict)

    def _rules(self, features: Features) -> list[SoundRule]:
        if (rules := self._by_features.get(features)) is None:
            rules = self._by_features[features] = [rule for rule in self.sounds if rule.guard.admits(features)]
        return rules

    def derive(self, base: Base, features: Features) -> Derivation:
        """`features` are the cell's, with the stem's class."""
        if not features:
            return self.pronounce((base.whole,) * (len(self.slots) + 1), (None,) * len(self.slots), features)
        words, affixes = [word := base.text], []
        for slot in self.slots:
            word, affix = slot.apply(word, base, features) if slot.fitting[features] else (word, None)
            words.append(word)
            affixes.append(affix)
        return self.pronounce(tuple(words), tuple(affixes), features)

    def pronounce(self, words: tuple[str, ...], affixes: tuple[Affix | None, ...], features: Features) -> Derivation:
        history = word = PADDING + words[-1] + PADDING
        fired: tuple[SoundRule, ...] = ()
        for rule in self._rules(features):
            if rule.pattern.search(word) and (changed := rule.apply(word)) != word:
                word, history, fired = changed, history + changed, (*fired, rule)
        return Derivation(words, affixes, fired, history, word, bare(word))

    def finish(self, word: str, base: Base, features: Features, start: int) -> str:
        """The surface form of a word that has passed the slots before `start`."""
        for slot in self.slots[start:]:
            if slot.fitting[features]:
                word = slot.apply(word, base, features)[0]
        word = PADDING + word + PADDING
        for rule in self._rules(features):
            if rule.pattern.search(word):
                word = rule.apply(word)
        return bare(word)

    def surface(self, base: Base, features: Features) -> str:
        """What `derive` ends in, without the record."""
        if features:
            return self.finish(base.text, base, features, 0)
        return self.finish(base.whole, base, features, len(self.slots))

    def with_slots(self, start: int, stop: int, *slots: Slot) -> Morphology:
        slots = (*self.slots[:start], *slots, *self.slots[stop:])
        return Morphology(slots, self.sounds, self.endings, self.rates, self._by_features)

    def with_sounds(self, start: int, stop: int, *rules: SoundRule) -> Morphology:
        return Morphology(self.slots, (*self.sounds[:start], *rules, *self.sounds[stop:]), self.endings, self.rates)
