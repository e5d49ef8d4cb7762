"""A whole set of inflection rules, and the derivation of a form from a stem.

A stem (a `Base`) passes through the slots, each of which may add one affix. That gives the *underlying* form, such as
kitap+dan. The sound rules then apply in order, and give the *surface* form, such as kitaptan. A *cell* of the paradigm
is a set of features, such as ABL and PL. A *word* is a string with one character for each segment or boundary.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from attrs import field, frozen

from upsynth_morph.extended.rules.affixes import Affix, Base, Features, Slot, strip_boundaries
from upsynth_morph.extended.rules.sound_rules import PADDING, SoundRule
from upsynth_morph.extended.segments.alphabet import PREFIX, Alphabet

CLASSES = tuple("ABCDEFGHIJKLMNOP")
"""The names of the arbitrary inflection classes."""
LEMMA: Features = frozenset()
"""The lemma is the cell with no features. It takes no affix from the slots."""


def class_feature(name: str) -> str:
    """Returns the feature by which a guard tests for an inflection class. No tag can contain its semicolon."""
    return ";" + name


def with_class(features: Features, base: Base) -> Features:
    """Returns a cell's features together with its stem's class features. The lemma's stay empty."""
    return features | base.classes if features and base.classes else features


class Rates(NamedTuple):
    """The probabilities that a program states, and that the costs of its stems and exceptions depend on."""

    exceptions: float = 2**-8
    """That a form is an exception."""
    vowel_final: float = 0.5
    """That a stem ends in a vowel."""
    classed: float = 1 / 16
    """That a stem has an arbitrary inflection class."""


class Derivation(NamedTuple):
    """How one form is derived from its stem."""

    words: tuple[str, ...]
    """The input of each slot, and last the underlying form."""
    affixes: tuple[Affix | None, ...]
    """The affix that applied in each slot."""
    applied_rules: tuple[SoundRule, ...]
    """The sound rules that changed the word."""
    history: str
    """The underlying form and the output of each applied rule, concatenated so that one regex can search them all."""
    output: str
    """The result of the sound rules, still with its boundaries and padding."""
    surface: str

    def stages(self) -> Iterator[tuple[SoundRule, str]]:
        """Yields each sound rule that applied, and the word that it gave."""
        word = PADDING + self.words[-1] + PADDING
        for rule in self.applied_rules:
            word = rule.apply(word)
            yield rule, word[len(PADDING) : -len(PADDING)]


@frozen(eq=False)
class Morphology:
    """The meaning of a program.

    `endings` are what a lemma may have after its stem, such as the -ar of hablar. Each defines a class of stems.
    """

    slots: tuple[Slot, ...] = ()
    sound_rules: tuple[SoundRule, ...] = ()
    endings: tuple[str, ...] = ()
    rates: Rates = field(factory=Rates)
    lemma_prefix: str = ""
    """What the lemma has before its stem, such as the ku- of a Swahili infinitive."""
    _admitted_rules: dict[Features, list[SoundRule]] = field(factory=dict)
    """A cache of the sound rules that apply in each cell. Copies with the same sound rules share it."""

    def base_of(self, alphabet: Alphabet, lemma: str) -> Base:
        """Returns the stem that a lemma shows: what is left without its prefix and its ending."""
        return Base.of(alphabet, self.unprefixed(lemma), endings=self.endings)

    def unprefixed(self, lemma: str) -> str:
        return lemma.removeprefix(self.lemma_prefix) or lemma

    def _underlying_lemma(self, base: Base) -> str:
        return self.lemma_prefix + PREFIX + base.whole if self.lemma_prefix else base.whole

    def _rules_for(self, features: Features) -> list[SoundRule]:
        if (rules := self._admitted_rules.get(features)) is None:
            rules = self._admitted_rules[features] = [rule for rule in self.sound_rules if rule.guard.admits(features)]
        return rules

    def derive(self, base: Base, features: Features) -> Derivation:
        """Derives one cell. `features` must include the stem's class, which `with_class` adds."""
        if not features:
            stages = (self._underlying_lemma(base),) * (len(self.slots) + 1)
            return self.pronounce(stages, (None,) * len(self.slots), features)
        words, affixes = [word := base.text], []
        for slot in self.slots:
            word, affix = slot.apply(word, base, features) if slot.admitted[features] else (word, None)
            words.append(word)
            affixes.append(affix)
        return self.pronounce(tuple(words), tuple(affixes), features)

    def pronounce(self, words: tuple[str, ...], affixes: tuple[Affix | None, ...], features: Features) -> Derivation:
        """Completes a derivation whose affixes are known, by applying the sound rules to the last of `words`."""
        history = word = PADDING + words[-1] + PADDING
        applied: tuple[SoundRule, ...] = ()
        for rule in self._rules_for(features):
            if rule.pattern.search(word) and (changed := rule.apply(word)) != word:
                word, history, applied = changed, history + changed, (*applied, rule)
        return Derivation(words, affixes, applied, history, word, strip_boundaries(word))

    def finish(self, word: str, base: Base, features: Features, start: int) -> str:
        """Returns the surface form of a word that has already passed the slots before number `start`."""
        for slot in self.slots[start:]:
            if slot.admitted[features]:
                word = slot.apply(word, base, features)[0]
        word = PADDING + word + PADDING
        for rule in self._rules_for(features):
            if rule.pattern.search(word):
                word = rule.apply(word)
        return strip_boundaries(word)

    def surface(self, base: Base, features: Features) -> str:
        """Returns the same as `derive(base, features).surface`, but quicker."""
        if features:
            return self.finish(base.text, base, features, 0)
        return self.finish(self._underlying_lemma(base), base, features, len(self.slots))

    def with_slots(self, start: int, stop: int, *slots: Slot) -> Morphology:
        """Returns a copy in which `slots` replace those from `start` to `stop`."""
        slots = (*self.slots[:start], *slots, *self.slots[stop:])
        return Morphology(slots, self.sound_rules, self.endings, self.rates, self.lemma_prefix, self._admitted_rules)

    def with_sound_rules(self, start: int, stop: int, *rules: SoundRule) -> Morphology:
        """Returns a copy in which `rules` replace the sound rules from `start` to `stop`."""
        rules = (*self.sound_rules[:start], *rules, *self.sound_rules[stop:])
        return Morphology(self.slots, rules, self.endings, self.rates, self.lemma_prefix)
