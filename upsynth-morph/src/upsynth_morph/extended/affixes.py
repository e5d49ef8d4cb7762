"""Affixes, and the slots in which they compete."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from upsynth_morph.extended.alphabet import (
    ANY,
    COPY_1,
    COPY_2,
    COPY_3,
    COPY_CV,
    COPY_STEM,
    COPY_SYLLABLE,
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
ROOT = Place("start", "root", 0)
"""The anchor of a pattern, which rewrites all that lies between the stem's first consonant and its last."""
COPIES = (COPY_1, COPY_2, COPY_3, COPY_CV, COPY_SYLLABLE)
ENDING_CLASSES = tuple(f";{n}" for n in range(1, 9))
"""The features of the stems whose lemma has the first of a program's endings, its second, and so on."""

Features = frozenset[str]


def bare(word: str) -> str:
    """A word without its boundaries."""
    return word.strip(EDGE).replace(SUFFIX, "").replace(PREFIX, "")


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

    If `new` ends in `MOVED`, then `old` leaves the start of the word, and follows `new` at its end. At `ROOT`, `new`
    is a pattern with `ANY` for each consonant of the stem.
    """

    old: str
    new: str
    anchor: Place | None = None


class Affix(NamedTuple):
    guard: Guard
    edit: Edit

    @property
    def is_lexical(self) -> bool:
        """Whether it asks anything of the stem."""
        return bool(
            self.edit.old.strip(ANY)
            or self.guard.conditions
            or any(name[:1] == ";" and name not in ENDING_CLASSES for name in self.guard.features)
        )

    @property
    def is_plain(self) -> bool:
        """Whether it only adds segments, and asks only about the cell."""
        guard, (old, new, anchor) = self
        return not (
            old or anchor or MOVED in new or guard.conditions or any(name[:1] == ";" for name in guard.features)
        )


class Base(NamedTuple):
    """A stem less its lemma's `ending`, with the letter at each of `STEM_PLACES`, and its classes as features."""

    text: str
    profile: str
    classes: Features
    ending: str

    @classmethod
    def of(cls, alphabet: Alphabet, whole: str, classes: Features = frozenset(), endings: Sequence[str] = ()) -> Base:
        """The first of `endings` that the stem has is cut off, and gives it a class."""
        text = whole
        for name, ending in zip(ENDING_CLASSES, endings, strict=False):
            if whole.endswith(ending) and whole != ending:
                text, classes = whole.removesuffix(ending), classes | {name}
                break
        vowels = "".join([each for each in text if each in alphabet.vowels])
        harmonic = "".join([each for each in vowels if each in alphabet.tiers["harmonic"]])
        parts = (text[::-1], 6), (vowels[::-1], 3), (text, 4), (vowels, 1), (harmonic[::-1], 1)
        return cls(text, "".join([part[:n].ljust(n, EDGE) for part, n in parts]), classes, whole[len(text) :])

    @property
    def whole(self) -> str:
        return self.text + self.ending

    @property
    def marks(self) -> Features:
        """The class that is a part of the hidden input, if any."""
        return self.classes.difference(ENDING_CLASSES)


class _Fitting(dict[Features, list[Affix]]):
    """The affixes that a cell's features admit."""

    def __init__(self, affixes: Sequence[Affix]) -> None:
        self._affixes = affixes

    def __missing__(self, features: Features) -> list[Affix]:
        found = self[features] = [each for each in self._affixes if each[0][0] <= features and each[0].admits(features)]
        return found


class Slot:
    """Affixes in order of priority. The first whose guard holds, and whose edit fits the word, applies."""

    def __init__(self, alphabet: Alphabet, kind: str, affixes: tuple[Affix, ...] = ()) -> None:
        self.alphabet, self.kind, self.affixes, self.fitting = alphabet, kind, affixes, _Fitting(affixes)

    def having(self, affixes: tuple[Affix, ...]) -> Slot:
        return Slot(self.alphabet, self.kind, affixes)

    def apply(self, word: str, base: Base, features: Features) -> tuple[str, Affix | None]:
        """The longer word, and the affix that made it."""
        seen = base.profile
        for affix in self.fitting[features]:
            for place, letters in affix[0][3]:
                if place >= len(seen):
                    seen += self.edge(word)
                if seen[place] not in letters:
                    break
            else:
                if (edited := self.edited(word, affix[1], base.text)) is not None:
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
        step = -1 if (anchor[0] == "start" if anchor else self.kind == "prefix") else 1
        if anchor == ROOT:
            return _patterned(word, new, self.alphabet.vowels)
        if anchor is None and new[-1:] == MOVED:
            return word[len(old) :] + SUFFIX + new[:-1] + old if word.startswith(old) else None
        if step < 0:  # What happens at the start of a word happens at the end of its mirror image.
            word, old, new, stem = word[::-1], old[::-1], new[::-1], stem[::-1]
        cut = after_nth_last(word, self.alphabet.tiers[anchor[1]], anchor[2]) if anchor else len(word)
        if (head := _without(word[:cut], old) if old else word[:cut]) is None or (anchor and not cut):
            return None
        boundary = "" if anchor else SUFFIX if step > 0 else PREFIX
        head = head.rstrip(boundary) if old else head
        if new and min(new) <= COPY_STEM:
            for mark, copy in copies(bare(head), self.alphabet.vowels, step).items():
                new = new.replace(mark, copy)
            new = new.replace(COPY_STEM, word if anchor else stem)
        return (head + (new and boundary + new) + word[cut:])[::step]


def _without(word: str, old: str) -> str | None:
    if word.endswith(old):
        return word[: len(word) - len(old)]
    if old[0] != ANY or len(old) > len(word):
        return None
    for _ in old:
        word = word.rstrip(SUFFIX + PREFIX)[:-1]
    return word


@lru_cache(1 << 14)
def copies(word: str, vowels: Letters, step: int) -> dict[str, str]:
    """What each mark copies from the end of a word. If `step` is -1, the word and the copies are mirror images."""
    word, found = word[::step], {mark: word[-count:] for count, mark in enumerate(COPIES[:3], 1)}
    if not (nuclei := [i for i, letter in enumerate(word) if letter in vowels]):
        return found | {COPY_CV: "", COPY_SYLLABLE: word[::step]}
    if step > 0:
        start = nuclei[-1] - (nuclei[-1] > 0 and nuclei[-1] - 1 not in nuclei)
        return found | {COPY_CV: word[start : nuclei[-1] + 1], COPY_SYLLABLE: word[start:]}
    stop = max(nuclei[0] + 1, nuclei[1] - 1) if nuclei[1:] else len(word)
    return found | {COPY_CV: word[nuclei[0]] + word[: min(1, nuclei[0])], COPY_SYLLABLE: word[:stop][::-1]}


def _patterned(word: str, pattern: str, vowels: Letters) -> str | None:
    root = [i for i, letter in enumerate(word) if letter not in vowels]
    if not root or len(root) != pattern.count(ANY):
        return None
    made, consonants = word[: root[0]], iter(root)
    for mark in pattern:
        made += word[next(consonants)] if mark == ANY else made[-1:] if mark == COPY_1 else mark
    return made + word[root[-1] + 1 :]


@lru_cache(1 << 16)
def after_nth_last(word: str, tier: Letters, n: int) -> int:
    """The position after the `n`th last letter of the tier; 0 if there are fewer."""
    found = [i + 1 for i, letter in enumerate(word) if letter in tier]
    return found[-n] if n <= len(found) else 0
