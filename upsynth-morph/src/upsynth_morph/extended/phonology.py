"""Rewrite rules, which turn an underlying word into its surface form."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import regex
from attrs import field, frozen

from upsynth_morph.extended.affixes import Guard
from upsynth_morph.extended.alphabet import EDGE, MOVED, PREFIX, SUFFIX, Alphabet, Letters
from upsynth_morph.extended.saved import Place

REACH = 3
PADDING = EDGE * REACH
LONGEST_WORD = 2000
"""No rule applies to a longer one, since each insertion in a model file could double a word."""
SIDES = ("left", "right")
TARGET = Place("target", "segment", 0)
IN_SUFFIX, IN_PREFIX, DOUBLED = (Place("target", name, 0) for name in ("suffix", "prefix", "doubled"))
HOMORGANIC = Place("target", "homorganic", 0)
"""The target is made with the same articulator as the consonant before it."""
NEIGHBOURS = tuple(Place(side, "segment", n) for n in range(1, REACH + 1) for side in SIDES)
VOWELS = tuple(Place(side, tier, n) for tier, n in (("vowel", 1), ("harmonic", 1), ("vowel", 2)) for side in SIDES)
SOURCES = (*NEIGHBOURS[:2], *VOWELS[:2])
"""What a segment can agree with."""
SYLLABLE_END = Place("right", "syllable", 1)
"""The target ends a syllable: a vowel if at most one consonant leads to the next, a consonant if no vowel follows."""
CLOSING = tuple(Place("right", "coda", n) for n in (1, 2))
"""The `n`th segment is a consonant that no vowel follows."""
SYLLABLE_START = Place("left", "syllable", 1)
"""The target starts the word, or is a consonant before a vowel, or a vowel after one."""
BOUNDARIES = tuple(place._replace(tier="boundary") for place in NEIGHBOURS)
"""The `n`th boundary lies just short of the `n`th segment."""
FLAGS = (IN_SUFFIX, IN_PREFIX, DOUBLED, *BOUNDARIES, SYLLABLE_START, SYLLABLE_END, *CLOSING, HOMORGANIC)
"""Places that are only present or not."""
SOUND_PLACES = (TARGET, *NEIGHBOURS, *VOWELS, *FLAGS)
PRESENT = frozenset(SUFFIX)
"""What a guard asks of a flag."""

Pairs = tuple[tuple[str, str], ...]


def _among(letters: Iterable[str], negation: str = "") -> str:
    codes = "".join(each if each > "~" or each < " " else f"\\x{ord(each):02x}" for each in sorted(letters))
    return f"[{negation}{codes}]" if codes else "(?!)"


_BOUNDARY, _SEGMENT, _INSIDE = _among(SUFFIX + PREFIX), _among(SUFFIX + PREFIX, "^"), _among(EDGE, "^")


class Agreement(NamedTuple):
    """A target takes some `dimensions` from the segment at `source`, as alpha notation has it."""

    source: Place
    dimensions: tuple[str, ...]


@frozen(cache_hash=True)
class SoundRule:
    """Changes letters as `pairs` say, where the guard holds.

    An empty string in a pair inserts or deletes, `MOVED` swaps a letter with the next, and `ANY` stands for what the
    `agreement` gives. A rule that applies `once` does not spread.
    """

    alphabet: Alphabet = field(eq=False, repr=False)
    pairs: Pairs
    guard: Guard
    agreement: Agreement | None = None
    once: bool = False

    @cached_property
    def mapping(self) -> dict[str, str]:
        return dict(self.pairs)

    @cached_property
    def spreads(self) -> bool:
        """A substitution applies until nothing is left to change, unless it could change its own output."""
        return not self.once and all(old and new > MOVED and new not in self.mapping for old, new in self.pairs)

    @cached_property
    def changes(self) -> Pairs:
        """Every replacement that the rule can make."""
        if self.agreement is None:
            return tuple(pair for pair in self.pairs if pair[1] != MOVED)
        table = self.alphabet.agreements(self.agreement.dimensions)
        return tuple(sorted({(old, new) for (old, _), new in table.items() if old in self.mapping}))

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
        if HOMORGANIC in self.context:
            pairs = "|".join(f"{each}{_BOUNDARY}*{each}" for each in map(_among, self.alphabet.articulators))
            flags[HOMORGANIC] = "(?!)" if inserts else f"(?<={pairs})"
        if any(place.tier in ("syllable", "coda") for place in self.context):
            flags |= self._syllable_patterns(target)
        parts += [pattern for flag, pattern in flags.items() if flag in self.context]
        return regex.compile("".join(parts), cache_pattern=False)

    def _syllable_patterns(self, target: str) -> dict[Place, str]:
        v, c = (_among(self.alphabet.tiers[tier]) for tier in ("vowel", "consonant"))
        gap = _BOUNDARY + "*"
        closing = f"{gap}{c}(?!{gap}{v})"
        starts = f"(?:(?<={EDGE}{gap}{target})|(?<={c})(?={gap}{v})|(?<={v}{gap}{v}))"
        ends = f"(?:(?<={c})(?!{gap}{v})|(?<={v})(?!{closing}))"
        return {
            SYLLABLE_START: starts if target else "(?!)",
            SYLLABLE_END: ends if target else "(?!)",
            CLOSING[0]: f"(?={closing})",
            CLOSING[1]: f"(?={gap}{_SEGMENT}{closing})",
        }

    def _patterns(self, side: str) -> Iterator[list[str]]:
        """What must be found on one side, from the target outward."""
        places, near = [place for place in self.context if place.origin == side], []
        for n in range(1, 1 + max((place.n for place in places if place in NEIGHBOURS + BOUNDARIES), default=0)):
            letters = self.context.get(Place(side, "segment", n))
            near.append(_BOUNDARY + ("+" if Place(side, "boundary", n) in self.context else "*"))
            near.append(_SEGMENT if letters is None else _among(letters))
        if near:
            yield near
        for place in (place for place in places if place in VOWELS):
            tier, ends = self.alphabet.tiers[place.tier], self._ends(side)
            skip, found = _among([*tier, *ends], "^") + "*", self.context[place] & tier
            passed = [skip, f"(?:{_among(tier)}|(?{'<' * (side == 'left')}![^{ends}]))"] * (place.n - 1)
            yield [*passed, skip, _among([*found, *ends * (EDGE in self.context[place])])]

    def _ends(self, side: str) -> str:
        """What ends the search for a vowel."""
        return EDGE + PREFIX * (side == "left" and self.alphabet.prefixes_bar)

    def apply(self, word: str) -> str:
        """`word` has its boundaries, and `PADDING` on both sides."""
        if len(word) > LONGEST_WORD:
            return word
        if self.agreement:
            return self._agreed(word, self.agreement)
        if MOVED in self.mapping.values():
            return self._swapped(word)
        if not self.spreads:
            return self.pattern.sub(lambda found: self.mapping[found[0]], word)
        search, mapping = self.pattern.search, self.mapping
        while found := search(word):
            at = found.start()
            word = word[:at] + mapping[word[at]] + word[at + 1 :]
        return word

    def _agreed(self, word: str, agreement: Agreement) -> str:
        """Works away from the source's side, so that what one segment takes it can pass on."""
        table, (side, tier, _) = self.alphabet.agreements(agreement.dimensions), agreement.source
        letters, members, step = list(word), self.alphabet.tiers[tier], -1 if side == "left" else 1
        ends = self._ends(side) if tier == "vowel" else EDGE
        for site in list(self.pattern.finditer(word))[::-step]:
            at = source = site.start()
            while word[source := source + step] not in members and word[source] not in ends:
                pass
            letters[at] = table.get((word[at], word[source] if self.once else letters[source]), word[at])
        return "".join(letters)

    def _swapped(self, word: str) -> str:
        letters, done = list(word), -1
        for at in (found.start() for found in self.pattern.finditer(word)):
            other = len(word) - len(word[at + 1 :].lstrip(SUFFIX + PREFIX))
            if at > done and word[other] != EDGE:
                letters[at], letters[other], done = word[other], word[at], other
        return "".join(letters)
