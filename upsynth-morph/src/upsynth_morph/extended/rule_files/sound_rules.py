"""Parses the line of a sound rule, A -> B / L _ R."""

from __future__ import annotations

import re
from collections.abc import Sequence

from upsynth_morph.extended.printing import NOTES
from upsynth_morph.extended.rule_files.layout import NotationError
from upsynth_morph.extended.rule_files.terms import Terms, shown, tokens
from upsynth_morph.extended.rules.sound_rules import (
    AGREEMENT_SOURCES,
    PRESENT,
    REACH,
    SOUND_PLACES,
    SYLLABLE_END,
    SYLLABLE_START,
    Agreement,
    SoundRule,
)
from upsynth_morph.extended.saved import Place
from upsynth_morph.extended.segments.alphabet import ANY, EDGE, MOVED, SegmentSet

_FLAGS = {note: flag for flag, note in NOTES.items()}
_GAPS = {"C*": "vowel", "(X∖H)*": "harmonic"}
"""What may lie between a target and a vowel at a distance, and the tier of that vowel."""
_VARIABLE = re.compile(r"[αβ]([a-z]+)(?=[^][]*\])")
"""A dimension of agreement, inside brackets."""


def parse_sound_rule(terms: Terms, line: str) -> SoundRule:
    rule, *notes = re.split(r", (?=if |in |once\b)", " ".join(line.split()))
    change, _, context_text = rule.partition("/")
    if change.count("->") != 1 or not all(sides := [side.strip() for side in change.split("->")]):
        raise NotationError(f"cannot read {shown(line)!r}; write a sound rule such as: d -> t / _ #")
    old, new = sides
    frames = [tokens(frame.replace("_", " _ ")) for frame in (context_text.strip() or "_").split(" and ")]
    if any(frame.count("_") != 1 for frame in frames):
        raise NotationError("a context must have one _ for the place of the change")
    swapped = tokens(old) if len(tokens(old)) == 2 and tokens(old) == tokens(new)[::-1] else []
    if swapped and swapped[1] != "X":
        frames[0].insert(frames[0].index("_") + 1 + ("_ ]σ" in " ".join(frames[0])), swapped[1])
    context = _Context(terms)
    for frame in frames:
        context.read(frame)
    cells = "".join(note.removeprefix("in ") for note in notes if note not in _FLAGS and note != "once")
    places = context.places | {_FLAGS[note]: PRESENT for note in notes if note in _FLAGS}
    if not places.keys() <= set(SOUND_PLACES):
        raise NotationError(f"a sound rule sees {REACH} segments or 2 vowels on each side, but not so far")
    conditions = tuple(sorted((SOUND_PLACES.index(place), segments) for place, segments in places.items()))
    agreement = _agreement(terms, new, context.source)
    if swapped or agreement:
        targets = terms.segment_class(swapped[0] if swapped else old) - {EDGE}
        mapping = dict.fromkeys(targets, MOVED if swapped else ANY)
    else:
        mapping = _mapping(terms, old, new)
    if not mapping:
        raise NotationError(f"{shown(change.strip())!r} changes none of the table's segments")
    guard = terms.cells(cells)._replace(conditions=conditions)
    return SoundRule(terms.alphabet, tuple(sorted(mapping.items())), guard, agreement, "once" in notes)


def _agreement(terms: Terms, new: str, source: Place | None) -> Agreement | None:
    if not (dimensions := tuple(_VARIABLE.findall(new))):
        return None
    if source not in AGREEMENT_SOURCES:
        raise NotationError(f"repeat {new} in the context, on the next segment or the nearest vowel")
    if len(dimensions) > 2 or not set(dimensions) <= set(terms.alphabet.dimensions):
        raise NotationError(f"segments can agree in one or two of: {', '.join(terms.alphabet.dimensions)}")
    return Agreement(source, dimensions)


def _mapping(terms: Terms, old: str, new: str) -> dict[str, str]:
    """What each target becomes. The empty string stands for no segment."""
    if new.startswith("["):
        counterparts, targets = terms.alphabet.counterparts(terms.feature_values(new)), terms.segment_class(old)
        return {source: output for source, output in counterparts.items() if source in targets}
    outputs = [terms.word(text, {}) for text in _listed(new)]
    if any(len(output) > 1 for output in outputs):
        raise NotationError(f"a sound rule gives one segment, not {shown(new)!r}; declare a digraph, or use two rules")
    if old == "∅" and len(outputs) == 1:
        return {"": outputs[0]} if outputs[0] else {}
    if len(outputs) == 1:
        targets = SegmentSet().union(*map(terms.segment_class, _listed(old)))
        return dict.fromkeys(targets - {EDGE}, outputs[0])
    sources = [terms.word(text, {}) for text in _listed(old)]
    if len(sources) != len(outputs) or any(len(segment) != 1 for segment in sources + outputs):
        raise NotationError("lists on both sides of the arrow must pair single segments, as in: e, i -> a, o")
    return dict(zip(sources, outputs, strict=True))


def _listed(text: str) -> list[str]:
    """The items of `a, b` or `{a b}`. A class of another form is one item."""
    if re.fullmatch(r"\{[^{}]*\}", text):
        return tokens(text[1:-1].replace(",", " "))
    return [item.strip() for item in re.split(r",(?![^][{}]*[]}])", text) if item.strip()]


class _Context:
    """Collects the conditions of a rule's frames, and the place that it agrees with."""

    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self.places: dict[Place, SegmentSet] = {}
        self.source: Place | None = None

    def read(self, frame: Sequence[str]) -> None:
        middle = frame.index("_")
        self._read_side("left", frame[:middle][::-1])
        self._read_side("right", frame[middle + 1 :])

    def _read_side(self, side: str, outward: Sequence[str]) -> None:
        tier, n = "segment", 0
        for token in outward:
            if token in _GAPS:
                tier, n = _GAPS[token], n if tier == _GAPS[token] else 0
            elif token == "+":
                self.places[Place(side, "boundary", n + 1 if tier == "segment" else 0)] = PRESENT
            elif token == "σ[":
                self.places[SYLLABLE_START._replace(origin=side, n=n + 1)] = PRESENT
            elif token == "]σ":
                self._end_syllable(side, n)
            else:
                n += 1
                self._read_segment(Place(side, tier, n), token)

    def _end_syllable(self, side: str, n: int) -> None:
        self.places[Place(side, "coda", n) if n else SYLLABLE_END._replace(origin=side)] = PRESENT
        if self.places.get(last := Place(side, "segment", n)) == self._terms.alphabet.tiers["consonant"]:
            del self.places[last]  # A coda is a consonant anyway.

    def _read_segment(self, place: Place, token: str) -> None:
        if _VARIABLE.search(token):
            self.source, token = place, re.sub(r"\[\s*\]", "", _VARIABLE.sub("", token))
            if not token or (token == "V" and place.tier == "vowel"):
                return
        if token not in ("(X)", "(V)"):
            self.places[place] = self._terms.segment_class(token)
