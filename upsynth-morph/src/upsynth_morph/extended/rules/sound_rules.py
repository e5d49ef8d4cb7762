"""Context-sensitive rewrite rules, A -> B / L _ R. Each is compiled to one regular expression.

A rule applies to a *word*: a string with one character for each segment, for the boundaries of affixes (`SUFFIX` and
`PREFIX`) and for the word's `EDGE`. Its *target* is the segment A. Its context gives the allowed segments at some
`Place`s, such as the second segment to the left or the next vowel to the right. Boundaries are skipped unless it asks
for one.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import regex
from attrs import field, frozen

from upsynth_morph.extended.rules.affixes import Guard
from upsynth_morph.extended.saved import Place
from upsynth_morph.extended.segments.alphabet import EDGE, MOVED, PREFIX, SUFFIX, Alphabet, SegmentSet

REACH = 3
"""The most segments that a rule can see on each side."""
PADDING = EDGE * REACH
"""What a word has on each side while the sound rules apply."""
LONGEST_WORD = 2000
"""No rule applies to a longer word, since each insertion in a model file could double a word."""
SIDES = ("left", "right")
TARGET = Place("target", "segment", 0)
IN_SUFFIX, IN_PREFIX, DOUBLED = (Place("target", name, 0) for name in ("suffix", "prefix", "doubled"))
"""The target is in a suffix, is in a prefix, or repeats the segment before it."""
HOMORGANIC = Place("target", "homorganic", 0)
"""The target is made with the same articulator as the consonant before it."""
NEIGHBOUR_PLACES = tuple(Place(side, "segment", n) for n in range(1, REACH + 1) for side in SIDES)
VOWEL_PLACES = tuple(
    Place(side, tier, n) for tier, n in (("vowel", 1), ("harmonic", 1), ("vowel", 2)) for side in SIDES
)
"""The nearest vowel, the nearest that takes part in harmony, and the second nearest vowel, on either side."""
AGREEMENT_SOURCES = (*NEIGHBOUR_PLACES[:2], *VOWEL_PLACES[:2])
"""What a segment can assimilate to: the adjacent segment or the nearest vowel, on either side."""
SYLLABLE_END = Place("right", "syllable", 1)
"""The target ends a syllable: a vowel if at most one consonant leads to the next, a consonant if no vowel follows."""
CODA_PLACES = tuple(Place("right", "coda", n) for n in (1, 2))
"""The `n`th segment is a consonant that no vowel follows."""
SYLLABLE_START = Place("left", "syllable", 1)
"""The target starts the word, or is a consonant before a vowel, or a vowel after one."""
BOUNDARY_PLACES = tuple(place._replace(tier="boundary") for place in NEIGHBOUR_PLACES)
"""The `n`th boundary lies just short of the `n`th segment."""
FLAG_PLACES = (IN_SUFFIX, IN_PREFIX, DOUBLED, *BOUNDARY_PLACES, SYLLABLE_START, SYLLABLE_END, *CODA_PLACES, HOMORGANIC)
"""Places that hold no segment, but are true or false of the target."""
SOUND_PLACES = (TARGET, *NEIGHBOUR_PLACES, *VOWEL_PLACES, *FLAG_PLACES)
"""All the places that a sound rule's guard may test."""
PRESENT = frozenset(SUFFIX)
"""The segments that a guard gives for a flag place, to say that it must be true."""

SegmentPairs = tuple[tuple[str, str], ...]
"""Each segment that a rule changes, with what it becomes."""


def _among(segments: Iterable[str], negation: str = "") -> str:
    """Returns a character class for a regex. The class of no segments never matches."""
    codes = "".join(code if code > "~" or code < " " else f"\\x{ord(code):02x}" for code in sorted(segments))
    return f"[{negation}{codes}]" if codes else "(?!)"


_BOUNDARY, _SEGMENT, _INSIDE = _among(SUFFIX + PREFIX), _among(SUFFIX + PREFIX, "^"), _among(EDGE, "^")
_NEVER = "(?!)"


class Agreement(NamedTuple):
    """Assimilation, as in alpha notation: the target takes some `dimensions` from the segment at `source`."""

    source: Place
    dimensions: tuple[str, ...]


@frozen(cache_hash=True)
class SoundRule:
    """Changes segments as `pairs` say, where the guard holds.

    An empty string in a pair inserts or deletes, `MOVED` swaps a segment with the next, and `ANY` stands for what the
    `agreement` gives. A rule that applies `once` does not spread.
    """

    alphabet: Alphabet = field(eq=False, repr=False)
    pairs: SegmentPairs
    guard: Guard
    agreement: Agreement | None = None
    once: bool = False

    @cached_property
    def mapping(self) -> dict[str, str]:
        return dict(self.pairs)

    @cached_property
    def spreads(self) -> bool:
        """Whether it repeats until nothing is left to change. A substitution does, unless it changes its own output."""
        return not self.once and all(old and new > MOVED and new not in self.mapping for old, new in self.pairs)

    @cached_property
    def changes(self) -> SegmentPairs:
        """Every replacement that the rule can make."""
        if self.agreement is None:
            return tuple(pair for pair in self.pairs if pair[1] != MOVED)
        table = self.alphabet.agreements(self.agreement.dimensions)
        return tuple(sorted({(old, new) for (old, _), new in table.items() if old in self.mapping}))

    @cached_property
    def context(self) -> dict[Place, SegmentSet]:
        return {SOUND_PLACES[place]: segments for place, segments in self.guard.conditions}

    @cached_property
    def pattern(self) -> regex.Pattern[str]:
        """Matches each target in its context. For an insertion it matches the empty string."""
        if "" in self.mapping:  # The gap must touch the word. Of the two gaps at a boundary, it is the later one.
            target, parts = "", [f"(?!{_BOUNDARY})(?:(?<={_INSIDE})|(?={_INSIDE}))"]
        else:
            target = _among(self.mapping)
            parts = [f"({target})"]
        # All the lookarounds stand after the target, so one that looks behind must pass over it.
        parts += [f"(?<={''.join(reversed(pieces))}{target})" for pieces in self._side_patterns("left")]
        parts += [f"(?={''.join(pieces)})" for pieces in self._side_patterns("right")]
        parts += [pattern for flag, pattern in self._flag_patterns(target).items() if flag in self.context]
        return regex.compile("".join(parts), cache_pattern=False)

    def _flag_patterns(self, target: str) -> dict[Place, str]:
        """Returns a lookaround for each flag that the context may have. `target` is empty for an insertion."""
        gap = _BOUNDARY + "*"
        flags = {
            DOUBLED: rf"(?<=\1{gap}\1)" if target else _NEVER,
            IN_SUFFIX: f"(?<={SUFFIX}{_INSIDE}*)",
            IN_PREFIX: f"(?={_INSIDE}*{PREFIX})",
        }
        if HOMORGANIC in self.context:
            pairs = "|".join(f"{group}{gap}{group}" for group in map(_among, self.alphabet.articulators))
            flags[HOMORGANIC] = f"(?<={pairs})" if target else _NEVER
        if any(place.tier in ("syllable", "coda") for place in self.context):
            vowel, consonant = _among(self.alphabet.vowels), _among(self.alphabet.tiers["consonant"])
            coda = f"{gap}{consonant}(?!{gap}{vowel})"
            starts = f"(?:(?<={EDGE}{gap}{target})|(?<={consonant})(?={gap}{vowel})|(?<={vowel}{gap}{vowel}))"
            ends = f"(?:(?<={consonant})(?!{gap}{vowel})|(?<={vowel})(?!{coda}))"
            flags[SYLLABLE_START], flags[SYLLABLE_END] = (starts, ends) if target else (_NEVER, _NEVER)
            flags[CODA_PLACES[0]], flags[CODA_PLACES[1]] = f"(?={coda})", f"(?={gap}{_SEGMENT}{coda})"
        return flags

    def adjacent(self, side: str) -> Iterator[tuple[bool, SegmentSet | None]]:
        """Yields, for each segment outward, whether a boundary must come first, and what it may be (None for any)."""
        tested = [place.n for place in self.context if place.origin == side and place.tier in ("segment", "boundary")]
        for n in range(1, max(tested, default=0) + 1):
            yield Place(side, "boundary", n) in self.context, self.context.get(Place(side, "segment", n))

    def _side_patterns(self, side: str) -> Iterator[list[str]]:
        """Yields the lookarounds for one side, each as regex pieces from the target outward."""
        near = []
        for has_boundary, segments in self.adjacent(side):
            near += [_BOUNDARY + ("+" if has_boundary else "*"), _SEGMENT if segments is None else _among(segments)]
        if near:
            yield near
        for place, segments in self.context.items():
            if place.origin == side and place in VOWEL_PLACES:
                vowels, stops = self.alphabet.tiers[place.tier], self.stops(side)
                skip = _among([*vowels, *stops], "^") + "*"
                at_stop = f"(?<![^{stops}])" if side == "left" else f"(?![^{stops}])"
                nearer = [skip, f"(?:{_among(vowels)}|{at_stop})"] * (place.n - 1)
                # `EDGE` among the segments allows the word to have no such vowel.
                yield [*nearer, skip, _among([*(segments & vowels), *(stops if EDGE in segments else "")])]

    def stops(self, side: str) -> str:
        """Returns the symbols at which the search for a vowel on this side stops."""
        return EDGE + PREFIX if side == "left" and self.alphabet.prefix_blocks_harmony else EDGE

    def apply(self, word: str) -> str:
        """Rewrites a word, which must have its boundaries, and `PADDING` on both sides."""
        if len(word) > LONGEST_WORD:
            return word
        if self.agreement:
            return self._assimilate(word, self.agreement)
        if MOVED in self.mapping.values():
            return self._metathesise(word)
        if not self.spreads:
            return self.pattern.sub(lambda found: self.mapping[found[0]], word)
        search, mapping = self.pattern.search, self.mapping
        while found := search(word):
            at = found.start()
            word = word[:at] + mapping[word[at]] + word[at + 1 :]
        return word

    def _assimilate(self, word: str, agreement: Agreement) -> str:
        """Changes each target by its source. It works away from the sources' side, so that a feature can spread."""
        outcome, (side, tier, _) = self.alphabet.agreements(agreement.dimensions), agreement.source
        segments, members, toward_source = list(word), self.alphabet.tiers[tier], -1 if side == "left" else 1
        stops = self.stops(side) if tier == "vowel" else EDGE
        for site in list(self.pattern.finditer(word))[::-toward_source]:
            at = site.start()
            source = at + toward_source
            while word[source] not in members and word[source] not in stops:
                source += toward_source
            segments[at] = outcome.get((word[at], word[source] if self.once else segments[source]), word[at])
        return "".join(segments)

    def _metathesise(self, word: str) -> str:
        """Swaps each target with the next segment, across any boundary. No segment moves twice."""
        segments, done = list(word), -1
        for at in (found.start() for found in self.pattern.finditer(word)):
            other = len(word) - len(word[at + 1 :].lstrip(SUFFIX + PREFIX))
            if at > done and word[other] != EDGE:
                segments[at], segments[other], done = word[other], word[at], other
        return "".join(segments)
