"""Affixes, and the slots (position classes) in which they compete.

An affix is an `Edit` to the word under a `Guard`, as in "add -es, in the plural, if the stem ends in a sibilant". A
`Slot` is a decision list of affixes: the first that fits applies. A *cell* of a word's paradigm is a set of features,
such as PL and DAT. A *word* is a string with one character for each segment, and for special symbols such as the
boundaries `SUFFIX` and `PREFIX`. A `Place` is a position in it, such as the last vowel.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from upsynth_morph.extended.saved import Place
from upsynth_morph.extended.segments.alphabet import (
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
    SegmentSet,
)

SLOT_KINDS = ("stem", "suffix", "prefix")
"""The kinds of slot, in the order in which they apply. A slot of the kind "stem" changes the inside of the stem."""
STEM_PLACES = (
    *(Place("end", "segment", n) for n in range(1, 7)),
    *(Place("end", "vowel", n) for n in range(1, 4)),
    *(Place("start", "segment", n) for n in range(1, 5)),
    Place("start", "vowel", 1),
    Place("end", "harmonic", 1),
)
"""The places in the stem that an affix's guard may test."""
_PROFILE_SIZES = [len(list(places)) for _, places in groupby(STEM_PLACES, lambda place: (place.origin, place.tier))]
AFFIX_PLACES = (*STEM_PLACES, Place("edge", "segment", 1), Place("edge", "segment", 2))
"""All the places that an affix's guard may test: those in the stem, and the two segments next to the affix."""
ANCHORS = tuple(
    Place(origin, tier, n)
    for tier, counts in (("vowel", range(1, 5)), ("consonant", range(1, 5)), ("segment", range(2, 5)))
    for n in counts
    for origin in ("end", "start")
)
"""The places at which a stem may change."""
ROOT = Place("start", "root", 0)
"""The anchor of a root-and-pattern edit, which rewrites everything from the stem's first consonant to its last."""
ENDING_CLASSES = tuple(f";{n}" for n in range(1, 9))
"""The class features of stems whose lemma has the program's first ending, its second, and so on.

The name of a class feature starts with a semicolon, so that no tag can contain it.
"""

Features = frozenset[str]
"""Morphosyntactic features, such as PL and DAT, and perhaps class features."""


def strip_boundaries(word: str) -> str:
    """Removes a word's edges and morpheme boundaries."""
    return word.strip(EDGE).replace(SUFFIX, "").replace(PREFIX, "")


class Guard(NamedTuple):
    """Says where an affix or a sound rule applies."""

    every: Features = frozenset()
    """The cell must have all of these features."""
    some: Features = frozenset()
    """The cell must have at least one of these, unless there are none."""
    none: Features = frozenset()
    """The cell must have none of these."""
    conditions: tuple[tuple[int, SegmentSet], ...] = ()
    """The segments that must be at some places, which are indices into `AFFIX_PLACES` or `SOUND_PLACES`."""

    def admits(self, features: Features) -> bool:
        """Returns whether a cell's features pass. It does not check the conditions."""
        return self.every <= features and not self.none & features and (not self.some or bool(self.some & features))

    @property
    def features(self) -> Features:
        return self.every | self.some | self.none


class Edit(NamedTuple):
    """Replaces `old` with `new`, at the word's edge or, in a stem slot, at `anchor`.

    If `new` ends in `MOVED`, then `old` leaves the start of the word, and follows `new` at its end. If the anchor is
    `ROOT`, then `new` is a pattern with `ANY` for each consonant of the stem.
    """

    old: str
    new: str
    anchor: Place | None = None


class Affix(NamedTuple):
    guard: Guard
    edit: Edit

    @property
    def is_lexical(self) -> bool:
        """Whether it applies only to some stems, by their segments or by an arbitrary class."""
        has_class = any(name[:1] == ";" and name not in ENDING_CLASSES for name in self.guard.features)
        return bool(self.edit.old.strip(ANY) or self.guard.conditions or has_class)

    @property
    def is_plain(self) -> bool:
        """Whether it only concatenates segments, and depends only on the cell's tag."""
        guard, (old, new, anchor) = self
        has_class = any(name[:1] == ";" for name in guard.features)
        return not (old or anchor or MOVED in new or guard.conditions or has_class)


class Base(NamedTuple):
    """A stem as the affixes see it."""

    text: str
    """The coded segments that affixes attach to."""
    profile: str
    """The segment at each of `STEM_PLACES`, or `EDGE` where the stem is too short."""
    classes: Features
    """The class features: that of the lemma's ending, and the arbitrary inflection class."""
    ending: str
    """What only the lemma has after `text`, such as the -ar of hablar."""

    @classmethod
    def of(cls, alphabet: Alphabet, whole: str, classes: Features = frozenset(), endings: Sequence[str] = ()) -> Base:
        """Cuts off the first of `endings` that `whole` has, and adds that ending's class to `classes`."""
        text = whole
        for name, ending in zip(ENDING_CLASSES, endings, strict=False):
            if whole.endswith(ending) and whole != ending:
                text, classes = whole.removesuffix(ending), classes | {name}
                break
        vowels = "".join([segment for segment in text if segment in alphabet.vowels])
        harmonic = "".join([vowel for vowel in vowels if vowel in alphabet.tiers["harmonic"]])
        runs = text[::-1], vowels[::-1], text, vowels, harmonic[::-1]  # In the order of `STEM_PLACES`.
        profile = "".join([run[:size].ljust(size, EDGE) for run, size in zip(runs, _PROFILE_SIZES)])  # noqa: B905
        return cls(text, profile, classes, whole[len(text) :])

    @property
    def whole(self) -> str:
        return self.text + self.ending

    @property
    def lexical_class(self) -> Features:
        """The arbitrary class, which the stem's shape does not tell. Empty for the regular class."""
        return self.classes.difference(ENDING_CLASSES)

    def in_class(self, lexical_class: Features) -> Base:
        return self._replace(classes=self.classes - self.lexical_class | lexical_class)


class _AdmittedAffixes(dict[Features, list[Affix]]):
    """Maps a cell's features to the affixes whose guards admit them. It fills itself on demand."""

    def __init__(self, affixes: Sequence[Affix]) -> None:
        self._affixes = affixes

    def __missing__(self, features: Features) -> list[Affix]:
        # The first test is part of the second, but is much quicker, and rules out most affixes.
        self[features] = [
            affix for affix in self._affixes if affix.guard.every <= features and affix.guard.admits(features)
        ]
        return self[features]


class Slot:
    """Affixes in order of priority. The first whose guard holds, and whose edit fits the word, applies."""

    def __init__(self, alphabet: Alphabet, kind: str, affixes: tuple[Affix, ...] = ()) -> None:
        self.alphabet, self.kind, self.affixes = alphabet, kind, affixes
        self.admitted = _AdmittedAffixes(affixes)

    def with_affixes(self, affixes: tuple[Affix, ...]) -> Slot:
        return Slot(self.alphabet, self.kind, affixes)

    def apply(self, word: str, base: Base, features: Features) -> tuple[str, Affix | None]:
        """Returns the word after this slot, and the affix that applied, if any."""
        context = base.profile
        for affix in self.admitted[features]:
            for place, allowed in affix.guard.conditions:
                if place >= len(context):  # The places beside the affix are looked up only when they are needed.
                    context += self.edge(word)
                if context[place] not in allowed:
                    break
            else:
                if (edited := self.edited(word, affix.edit, base.text)) is not None:
                    return edited, affix
        return word, None

    def edge(self, word: str) -> str:
        """Returns the word's two outermost segments on this slot's side, outermost first."""
        if self.kind == "prefix":
            return (word[:3].replace(PREFIX, "").replace(SUFFIX, "") + EDGE + EDGE)[:2]
        return (word[:-4:-1].replace(SUFFIX, "") + EDGE + EDGE)[:2]

    def edited(self, word: str, edit: Edit, stem: str) -> str | None:
        """Applies an edit, whatever the guards say. Returns None if the word lacks what the edit replaces."""
        old, new, anchor = edit
        if old not in word and ANY not in old:  # Most edits that do not fit can be refused at once.
            return None
        if anchor == ROOT:
            return _in_pattern(word, new, self.alphabet.vowels)
        if anchor is None and new[-1:] == MOVED:
            return word[len(old) :] + SUFFIX + new[:-1] + old if word.startswith(old) else None
        # An edit at the start of a word is done as an edit at the end of the reversed word.
        is_at_start = anchor.origin == "start" if anchor else self.kind == "prefix"
        if is_at_start:
            word, old, new, stem = word[::-1], old[::-1], new[::-1], stem[::-1]
            direction, boundary = -1, PREFIX
        else:
            direction, boundary = 1, SUFFIX
        head, tail = word, ""
        if anchor:  # The edit is at the end of `head`, and leaves no boundary.
            if not (cut := after_nth_last(word, self.alphabet.tiers[anchor.tier], anchor.n)):
                return None
            head, tail, boundary = word[:cut], word[cut:], ""
        if old:
            if (shortened := _without_ending(head, old)) is None:
                return None
            head = shortened.rstrip(boundary)
        if new and min(new) <= COPY_STEM:  # It has a special symbol, since those have the lowest codes.
            for symbol, copy in reduplicants(strip_boundaries(head), self.alphabet.vowels, direction).items():
                new = new.replace(symbol, copy)
            new = new.replace(COPY_STEM, word if anchor else stem)
        return (head + boundary + new + tail if new else head + tail)[::direction]


def _without_ending(word: str, ending: str) -> str | None:
    """Removes an ending, which may be a run of wildcards. Returns None if the word lacks it."""
    if word.endswith(ending):
        return word[: len(word) - len(ending)]
    if ending[0] != ANY or len(ending) > len(word):
        return None
    for _ in ending:
        word = word.rstrip(SUFFIX + PREFIX)[:-1]
    return word


@lru_cache(1 << 14)
def reduplicants(word: str, vowels: SegmentSet, direction: int) -> dict[str, str]:
    """Returns what each symbol of reduplication copies: the last 1 to 3 segments, the last CV, or the last syllable.

    For a prefix, `direction` is -1, and the word and the copies are all reversed.
    """
    copies = {COPY_1: word[-1:], COPY_2: word[-2:], COPY_3: word[-3:]}
    word = word[::direction]
    if not (nuclei := [i for i, segment in enumerate(word) if segment in vowels]):
        return copies | {COPY_CV: "", COPY_SYLLABLE: word[::direction]}
    if direction > 0:
        last = nuclei[-1]
        start = last - 1 if last > 0 and word[last - 1] not in vowels else last
        return copies | {COPY_CV: word[start : last + 1], COPY_SYLLABLE: word[start:]}
    first = nuclei[0]
    onset = word[0] if first > 0 else ""
    stop = max(first + 1, nuclei[1] - 1) if nuclei[1:] else len(word)  # The next syllable keeps one consonant.
    return copies | {COPY_CV: word[first] + onset, COPY_SYLLABLE: word[:stop][::-1]}


def _in_pattern(word: str, pattern: str, vowels: SegmentSet) -> str | None:
    """Puts the word's consonants into a pattern, in which `ANY` takes the next one and `COPY_1` doubles a segment.

    Returns None if the pattern is for more or fewer consonants.
    """
    root = [i for i, segment in enumerate(word) if segment not in vowels]
    if not root or len(root) != pattern.count(ANY):
        return None
    result, consonants = word[: root[0]], iter(root)
    for symbol in pattern:
        result += word[next(consonants)] if symbol == ANY else result[-1:] if symbol == COPY_1 else symbol
    return result + word[root[-1] + 1 :]


@lru_cache(1 << 16)
def after_nth_last(word: str, tier: SegmentSet, n: int) -> int:
    """Returns the position after the word's `n`th last segment in the tier, or 0 if it has fewer."""
    positions = [i + 1 for i, segment in enumerate(word) if segment in tier]
    return positions[-n] if n <= len(positions) else 0
