"""Affixes, and the slots in which they compete."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from upsynth_morph.extended.alphabet import (
    ANY,
    COPY_1,
    COPY_2,
    COPY_3,
    COPY_STEM,
    EDGE,
    MOVED,
    PREFIX,
    SUFFIX,
    Alphabet,
    Letters,
)
from upsynth_morph.extended.saved import Place

KINDS = ("stem", "suffix", "prefix")
"""Of slots, in the order in which they apply."""
STEM_PLACES = (
    *(Place("end", "segment", n) for n in range(1, 7)),
    *(Place("end", "vowel", n) for n in range(1, 4)),
    *(Place("start", "segment", n) for n in range(1, 5)),
    Place("start", "vowel", 1),
    Place("end", "harmonic", 1),
)
AFFIX_PLACES = (*STEM_PLACES, Place("edge", "segment", 1), Place("edge", "segment", 2))
"""Where an affix's guard may look."""
ANCHORS = tuple(
    Place(origin, tier, n)
    for tier, counts in (("vowel", range(1, 5)), ("consonant", range(1, 5)), ("segment", range(2, 5)))
    for n in counts
    for origin in ("end", "start")
)
"""Where a stem may change."""
COPIES = {COPY_1: 1, COPY_2: 2, COPY_3: 3}

Features = frozenset[str]

_NO_BOUNDARIES = str.maketrans("", "", EDGE + SUFFIX + PREFIX)


def bare(word: str) -> str:
    """A word without its boundaries."""
    return word.translate(_NO_BOUNDARIES)


class Guard(NamedTuple):
    """A cell must have `every` one of some features, one of `some` if there are any, and `none` of others.

    `conditions` give for some places, by number, the letters that must be there.
    """

    every: Features = frozenset()
    some: Features = frozenset()
    none: Features = frozenset()
    conditions: tuple[tuple[int, Letters], ...] = ()

    def admits(self, features: Features) -> bool:
        return self.every <= features and not self.none & features and (not self.some or bool(self.some & features))

    @property
    def features(self) -> Features:
        return self.every | self.some | self.none


class Edit(NamedTuple):
    """Replaces `old` with `new`: at the word's edge or, in a stem slot, at `anchor`.

    If `new` ends in `MOVED`, then `old` leaves the start of the word, and follows `new` at its end.
    """

    old: str
    new: str
    anchor: Place | None = None


class Affix(NamedTuple):
    guard: Guard
    edit: Edit


class Base(NamedTuple):
    """A stem, with the letter at each of `STEM_PLACES`, and its inflection class, if any, as a feature."""

    text: str
    profile: str
    classes: frozenset[str]

    @classmethod
    def of(cls, alphabet: Alphabet, text: str, classes: frozenset[str] = frozenset()) -> Base:
        kept = {tier: [each for each in text if each in alphabet.tiers[tier]] for tier in ("vowel", "harmonic")}
        tiers = [(kept.get(tier, text), origin, n) for origin, tier, n in STEM_PLACES]
        seen = [EDGE if n > len(tier) else tier[n - 1 if origin == "start" else -n] for tier, origin, n in tiers]
        return cls(text, "".join(seen), classes)


class Slot:
    """Affixes in order of priority. The first whose guard holds, and whose edit fits the word, applies."""

    def __init__(self, alphabet: Alphabet, kind: str, affixes: tuple[Affix, ...] = ()) -> None:
        self.alphabet, self.kind, self.affixes = alphabet, kind, affixes
        self._by_features: dict[frozenset[str], list[Affix]] = {}

    def having(self, affixes: tuple[Affix, ...]) -> Slot:
        return Slot(self.alphabet, self.kind, affixes)

    def apply(self, word: str, base: Base, features: frozenset[str]) -> tuple[str, Affix | None]:
        """The longer word, and the affix that made it."""
        affixes = self._by_features.get(features)
        if affixes is None:
            likely = [each for each in self.affixes if each[0][0] <= features]
            affixes = self._by_features[features] = [each for each in likely if each.guard.admits(features)]
        if affixes:
            seen = base.profile + self.edge(word)
            for affix in affixes:
                for place, letters in affix.guard.conditions:
                    if seen[place] not in letters:
                        break
                else:
                    if (edited := self.edited(word, affix.edit, base.text)) is not None:
                        return edited, affix
        return word, None

    def edge(self, word: str) -> str:
        """The two outermost letters on this slot's side."""
        if self.kind == "prefix":
            return (word[:3].replace(PREFIX, "").replace(SUFFIX, "") + EDGE + EDGE)[:2]
        return (word[:-4:-1].replace(SUFFIX, "") + EDGE + EDGE)[:2]

    def edited(self, word: str, edit: Edit, stem: str) -> str | None:
        """None if the word lacks what the edit replaces."""
        old, new, anchor = edit
        if anchor is not None:
            tier = self.alphabet.tiers[anchor.tier]
            if anchor.origin == "end":
                return _changed_inside(word, old, new, tier, anchor.n)
            mirrored = _changed_inside(word[::-1], old[::-1], new[::-1], tier, anchor.n)
            return mirrored and mirrored[::-1]
        if new.endswith(MOVED):
            return word[len(old) :] + SUFFIX + new[:-1] + old if word.startswith(old) else None
        if self.kind == "suffix":
            return _suffixed(word, old, new, stem, SUFFIX)
        mirrored = _suffixed(word[::-1], old[::-1], new[::-1], stem[::-1], PREFIX)
        return mirrored and mirrored[::-1]


def _without(word: str, old: str) -> str | None:
    if word.endswith(old):
        return word[: len(word) - len(old)]
    if old[0] != ANY or len(old) > len(word):
        return None
    for _ in old:
        word = word.rstrip(SUFFIX + PREFIX)[:-1]
    return word


def _copied(new: str, word: str, stem: str) -> str:
    for mark, count in COPIES.items():
        new = new.replace(mark, bare(word)[-count:])
    return new.replace(COPY_STEM, stem)


def _suffixed(word: str, old: str, new: str, stem: str, boundary: str) -> str | None:
    if old:
        if (shorter := _without(word, old)) is None:
            return None
        word = shorter.rstrip(boundary)
    if not new:
        return word
    return word + boundary + (_copied(new, word, stem) if min(new) <= COPY_STEM else new)


@lru_cache(1 << 16)
def after_nth_last(word: str, tier: Letters, n: int) -> int:
    """The position after the `n`th last letter of the tier; 0 if there are fewer."""
    found = [i + 1 for i, letter in enumerate(word) if letter in tier]
    return found[-n] if n <= len(found) else 0


def _changed_inside(word: str, old: str, new: str, tier: Letters, n: int) -> str | None:
    cut = after_nth_last(word, tier, n)
    if not cut or (head := _without(word[:cut], old)) is None:
        return None
    return head + (_copied(new, head, word) if new and min(new) <= COPY_STEM else new) + word[cut:]
