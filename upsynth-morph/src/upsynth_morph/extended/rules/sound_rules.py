"""Context-sensitive rewrite rules, A -> B / L _ R. Each is compiled to one regular expression."""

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
HOMORGANIC = Place("target", "homorganic", 0)
"""The target is made with the same articulator as the consonant before it."""
NEIGHBOUR_PLACES = tuple(Place(side, "segment", n) for n in range(1, REACH + 1) for side in SIDES)
VOWEL_PLACES = tuple(
    Place(side, tier, n) for tier, n in (("vowel", 1), ("harmonic", 1), ("vowel", 2)) for side in SIDES
)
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
    """A character class for a regex. The class of no segments never matches."""
    codes = "".join(code if code > "~" or code < " " else f"\\x{ord(code):02x}" for code in sorted(segments))
    return f"[{negation}{codes}]" if codes else "(?!)"


_BOUNDARY, _SEGMENT, _INSIDE = _among(SUFFIX + PREFIX), _among(SUFFIX + PREFIX, "^"), _among(EDGE, "^")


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
        """Whether it applies until nothing is left to change. A substitution does, unless it changes its own output."""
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
            pairs = "|".join(f"{group}{_BOUNDARY}*{group}" for group in map(_among, self.alphabet.articulators))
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
            CODA_PLACES[0]: f"(?={closing})",
            CODA_PLACES[1]: f"(?={gap}{_SEGMENT}{closing})",
        }

    def _patterns(self, side: str) -> Iterator[list[str]]:
        """The regex pieces that must match on one side, from the target outward. Each list is one lookaround."""
        places, near = [place for place in self.context if place.origin == side], []
        for n in range(
            1, 1 + max((place.n for place in places if place in NEIGHBOUR_PLACES + BOUNDARY_PLACES), default=0)
        ):
            segments = self.context.get(Place(side, "segment", n))
            near.append(_BOUNDARY + ("+" if Place(side, "boundary", n) in self.context else "*"))
            near.append(_SEGMENT if segments is None else _among(segments))
        if near:
            yield near
        for place in (place for place in places if place in VOWEL_PLACES):
            tier, ends = self.alphabet.tiers[place.tier], self._ends(side)
            skip, found = _among([*tier, *ends], "^") + "*", self.context[place] & tier
            passed = [skip, f"(?:{_among(tier)}|(?{'<' * (side == 'left')}![^{ends}]))"] * (place.n - 1)
            yield [*passed, skip, _among([*found, *ends * (EDGE in self.context[place])])]

    def _ends(self, side: str) -> str:
        """The symbols at which the search for a vowel on this side stops."""
        return EDGE + PREFIX * (side == "left" and self.alphabet.prefix_blocks_harmony)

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
        """Works away from the source's side, so that what one segment takes it can pass on."""
        table, (side, tier, _) = self.alphabet.agreements(agreement.dimensions), agreement.source
        segments, members, step = list(word), self.alphabet.tiers[tier], -1 if side == "left" else 1
        ends = self._ends(side) if tier == "vowel" else EDGE
        for site in list(self.pattern.finditer(word))[::-step]:
            at = source = site.start()
            while word[source := source + step] not in members and word[source] not in ends:
                pass
            segments[at] = table.get((word[at], word[source] if self.once else segments[source]), word[at])
        return "".join(segments)

    def _metathesise(self, word: str) -> str:
        segments, done = list(word), -1
        for at in (found.start() for found in self.pattern.finditer(word)):
            other = len(word) - len(word[at + 1 :].lstrip(SUFFIX + PREFIX))
            if at > done and word[other] != EDGE:
                segments[at], segments[other], done = word[other], word[at], other
        return "".join(segments)
