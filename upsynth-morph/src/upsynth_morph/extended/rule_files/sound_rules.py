"""Parses the line of a sound rule in a user's file of rules, such as `[-sonorant] -> [-voice] / V _ #, in PL`.

The line has a change, then after the slash a context of one or more *frames* joined by "and", and last any notes after
commas. Besides a substitution, the change may be a metathesis (`t s -> s t`) or an assimilation, in which a variable
recurs on the segment that is its *source* (`N -> [αplace] / _ [αplace]`). `Terms` reads words and classes of segments.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from upsynth_morph.extended.rule_files.layout import NotationError
from upsynth_morph.extended.rule_files.terms import Terms, shown, tokens
from upsynth_morph.extended.rules.notation import NOTES, as_conditions, parse_context
from upsynth_morph.extended.rules.sound_rules import (
    AGREEMENT_SOURCES,
    REACH,
    SOUND_PLACES,
    Agreement,
    SoundRule,
)
from upsynth_morph.extended.saved import Place
from upsynth_morph.extended.segments.alphabet import ANY, EDGE, MOVED, SegmentSet

_VARIABLE = re.compile(r"[αβ]([a-z]+)(?=[^][]*\])")
"""A dimension of agreement, inside brackets."""


def parse_sound_rule(terms: Terms, line: str) -> SoundRule:
    """Returns the rule on a line. Raises `NotationError` for a mistake."""
    rule, *notes = re.split(r", (?=if |in |once\b)", " ".join(line.split()))
    change, _, context_text = rule.partition("/")
    sides = [side.strip() for side in change.split("->")]
    if len(sides) != 2 or not all(sides):
        raise NotationError(f"cannot read {shown(line)!r}; write a sound rule such as: d -> t / _ #")
    old, new = sides
    frames = [tokens(frame.replace("_", " _ ")) for frame in (context_text.strip() or "_").split(" and ")]
    if any(frame.count("_") != 1 for frame in frames):
        raise NotationError("a context must have one _ for the place of the change")
    is_metathesis = len(tokens(old)) == 2 and tokens(old) == tokens(new)[::-1]
    if is_metathesis:  # The first segment is the target, and the second joins its right context.
        old, partner = tokens(old)
        if partner != "X":
            frames[0].insert(frames[0].index("_") + (2 if "_ ]σ" in " ".join(frames[0]) else 1), partner)
    context, source = _context(terms, frames, notes)
    agreement = _agreement(terms, new, source)
    if is_metathesis or agreement:
        mapping = dict.fromkeys(terms.segment_class(old) - {EDGE}, MOVED if is_metathesis else ANY)
    else:
        mapping = _mapping(terms, old, new)
    if not mapping:
        raise NotationError(f"{shown(change.strip())!r} changes none of the table's segments")
    cells = "".join(note.removeprefix("in ") for note in notes if note not in ("once", *NOTES.values()))
    guard = terms.cells(cells)._replace(conditions=as_conditions(context))
    return SoundRule(terms.alphabet, tuple(sorted(mapping.items())), guard, agreement, "once" in notes)


def _context(
    terms: Terms, frames: Sequence[Sequence[str]], notes: Sequence[str]
) -> tuple[dict[Place, SegmentSet], Place | None]:
    """Returns the segments that each place must hold, and the place that has a variable, if any."""
    source = None

    def segments_of(place: Place, token: str) -> SegmentSet | None:
        nonlocal source
        if _VARIABLE.search(token):
            source, token = place, re.sub(r"\[\s*\]", "", _VARIABLE.sub("", token))
            if not token or (token == "V" and place.tier == "vowel"):
                return None
        return None if token in ("(X)", "(V)") else terms.segment_class(token)

    context = parse_context(terms.alphabet, frames, notes, segments_of)
    if not context.keys() <= set(SOUND_PLACES):
        raise NotationError(f"a sound rule sees {REACH} segments or 2 vowels on each side, but not so far")
    return context, source


def _agreement(terms: Terms, new: str, source: Place | None) -> Agreement | None:
    """Returns the assimilation that an output such as `[αback βround]` describes, or None if it has no variable."""
    if not (dimensions := tuple(_VARIABLE.findall(new))):
        return None
    if source not in AGREEMENT_SOURCES:
        raise NotationError(f"repeat {new} in the context, on the next segment or the nearest vowel")
    if len(dimensions) > 2 or not set(dimensions) <= set(terms.alphabet.dimensions):
        raise NotationError(f"segments can agree in one or two of: {', '.join(terms.alphabet.dimensions)}")
    return Agreement(source, dimensions)


def _mapping(terms: Terms, old: str, new: str) -> dict[str, str]:
    """Returns what each target becomes. The empty string stands for no segment."""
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
    """Returns the items of `a, b` or `{a b}`. A class of another form is one item."""
    if re.fullmatch(r"\{[^{}]*\}", text):
        return tokens(text[1:-1].replace(",", " "))
    return [item.strip() for item in re.split(r",(?![^][{}]*[]}])", text) if item.strip()]
