"""Rewrite rules, which turn an underlying word into its surface form."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property

import regex
from attrs import field, frozen

from upsynth_morph.extended.affixes import Guard
from upsynth_morph.extended.alphabet import EDGE, PREFIX, SUFFIX, Alphabet, Letters
from upsynth_morph.extended.saved import Place

REACH = 3
PADDING = EDGE * REACH
LONGEST_WORD = 2000
"""No rule applies to a longer one, since each insertion in a model file could double a word."""
SIDES = ("left", "right")
TARGET = Place("target", "segment", 0)
IN_SUFFIX, IN_PREFIX, DOUBLED = (Place("target", name, 0) for name in ("suffix", "prefix", "doubled"))
NEIGHBOURS = tuple(Place(side, "segment", n) for n in range(1, REACH + 1) for side in SIDES)
VOWELS = (*(Place(side, tier, 1) for tier in ("vowel", "harmonic") for side in SIDES), Place("left", "vowel", 2))
FLAGS = (IN_SUFFIX, IN_PREFIX, DOUBLED, *(place._replace(tier="boundary") for place in NEIGHBOURS))
"""Places that are only present or not. The `n`th boundary lies just short of the `n`th segment."""
SOUND_PLACES = (TARGET, *NEIGHBOURS, *VOWELS, *FLAGS)
PRESENT = frozenset(SUFFIX)
"""What a guard asks of a flag."""

Pairs = tuple[tuple[str, str], ...]


def _among(letters: Iterable[str], negation: str = "") -> str:
    codes = "".join(each if each > "~" or each < " " else f"\\x{ord(each):02x}" for each in sorted(letters))
    return f"[{negation}{codes}]" if codes else "(?!)"


_BOUNDARY, _SEGMENT, _INSIDE = _among(SUFFIX + PREFIX), _among(SUFFIX + PREFIX, "^"), _among(EDGE, "^")


@frozen(cache_hash=True)
class SoundRule:
    """Changes letters as `pairs` say, where the guard holds. An empty string in a pair inserts or deletes."""

    alphabet: Alphabet = field(eq=False, repr=False)
    pairs: Pairs
    guard: Guard

    @cached_property
    def mapping(self) -> dict[str, str]:
        return dict(self.pairs)

    @cached_property
    def spreads(self) -> bool:
        """A substitution applies until nothing is left to change, unless it could change its own output."""
        return all(old and new and new not in self.mapping for old, new in self.pairs)

    @cached_property
    def context(self) -> dict[Place, Letters]:
        return {SOUND_PLACES[place]: letters for place, letters in self.guard.conditions}

    @cached_property
    def pattern(self) -> regex.Pattern[str]:
        inserts = "" in self.mapping
        target = "" if inserts else _among(self.mapping)
        parts = [f"(?!{_BOUNDARY})(?:(?<={_INSIDE})|(?={_INSIDE}))" if inserts else f"({target})"]
        parts += [f"(?<={''.join(reversed(side))}{target})" for side in self._patterns("left")]
        parts += [f"(?={''.join(side)})" for side in self._patterns("right")]
        flags = {
            DOUBLED: "(?!)" if inserts else rf"(?<=\1{_BOUNDARY}*\1)",
            IN_SUFFIX: f"(?<={SUFFIX}{_INSIDE}*)",
            IN_PREFIX: f"(?={_INSIDE}*{PREFIX})",
        }
        parts += [pattern for flag, pattern in flags.items() if flag in self.context]
        return regex.compile("".join(parts), cache_pattern=False)

    def _patterns(self, side: str) -> Iterator[list[str]]:
        """What must be found on one side, from the target outward."""
        places, near = [place for place in self.context if place.origin == side], []
        for n in range(1, 1 + max((place.n for place in places if place not in VOWELS), default=0)):
            letters = self.context.get(Place(side, "segment", n))
            near.append(_BOUNDARY + ("+" if Place(side, "boundary", n) in self.context else "*"))
            near.append(_SEGMENT if letters is None else _among(letters))
        if near:
            yield near
        for place in (place for place in places if place in VOWELS):
            # A stem's start ends the search as a word's does, since a prefix may be a word of its own.
            tier, ends = self.alphabet.tiers[place.tier], EDGE + PREFIX * (side == "left")
            skip, found = _among([*tier, *ends], "^") + "*", self.context[place] & tier
            passed = [skip, f"(?:{_among(tier)}|(?<![^{ends}]))"] * (place.n - 1)
            yield [*passed, skip, _among([*found, *ends * (EDGE in self.context[place])])]

    def apply(self, word: str) -> str:
        """`word` has its boundaries, and `PADDING` on both sides."""
        if len(word) > LONGEST_WORD:
            return word
        if not self.spreads:
            return self.pattern.sub(lambda found: self.mapping[found[0]], word)
        search, mapping = self.pattern.search, self.mapping
        while found := search(word):
            at = found.start()
            word = word[:at] + mapping[word[at]] + word[at + 1 :]
        return word
