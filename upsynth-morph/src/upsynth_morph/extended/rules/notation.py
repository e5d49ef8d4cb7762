"""Parses the context of a sound rule: the part after the slash in `d -> t / V _ + C`.

A *frame* is a list of tokens, with `_` for the segment that changes. Parsing maps each `Place` that the frame tests,
such as the first segment to the right, to the segments that may stand there. `+` is the boundary of an affix, `σ[` and
`]σ` are a syllable's edges, and `C*` skips to the next vowel. Both the catalogue of common processes and the user's
files of rules are written like this, but each has its own names for classes of segments.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence

from upsynth_morph.extended.rules.sound_rules import DOUBLED, HOMORGANIC, IN_PREFIX, IN_SUFFIX, PRESENT, SOUND_PLACES
from upsynth_morph.extended.saved import Place
from upsynth_morph.extended.segments.alphabet import Alphabet, SegmentSet

NOTES = {DOUBLED: "if doubled", HOMORGANIC: "if homorganic", IN_SUFFIX: "in a suffix", IN_PREFIX: "in a prefix"}
"""The conditions that are written after the frames, following a comma."""
_TIER_AFTER = {"C*": "vowel", "(X∖H)*": "harmonic"}
"""The tokens that skip segments, each with the kind of segment that it skips to."""


def parse_context(
    alphabet: Alphabet,
    frames: Iterable[Sequence[str]],
    notes: Sequence[str],
    segments_of: Callable[[Place, str], SegmentSet | None],
) -> dict[Place, SegmentSet]:
    """Returns what each place must hold. `segments_of` reads a token, and returns None for a mere placeholder."""
    context = {flag: PRESENT for flag, note in NOTES.items() if note in notes}

    def read_side(side: str, outward: Sequence[str]) -> None:
        tier, passed = "segment", 0
        for token in outward:
            if token in _TIER_AFTER:
                if tier != _TIER_AFTER[token]:  # From here on, places count vowels instead of segments.
                    tier, passed = _TIER_AFTER[token], 0
            elif token == "+":
                # No rule can test a boundary beyond skipped segments, so that gets a place which callers refuse.
                context[Place(side, "boundary", passed + 1 if tier == "segment" else 0)] = PRESENT
            elif token == "σ[" or (token == "]σ" and not passed):
                context[Place(side, "syllable", passed + 1)] = PRESENT
            elif token == "]σ":
                context[Place(side, "coda", passed)] = PRESENT
                if context.get(last := Place(side, "segment", passed)) == alphabet.tiers["consonant"]:
                    del context[last]  # A coda is a consonant anyway.
            else:
                passed += 1
                if (segments := segments_of(place := Place(side, tier, passed), token)) is not None:
                    context[place] = segments

    for frame in frames:
        target = frame.index("_")
        read_side("left", frame[:target][::-1])
        read_side("right", frame[target + 1 :])
    return context


def as_conditions(
    context: Mapping[Place, SegmentSet], places: Sequence[Place] = SOUND_PLACES
) -> tuple[tuple[int, SegmentSet], ...]:
    """Returns a context as a `Guard` holds it, with each place as its index in `places`."""
    return tuple(sorted((places.index(place), segments) for place, segments in context.items()))
