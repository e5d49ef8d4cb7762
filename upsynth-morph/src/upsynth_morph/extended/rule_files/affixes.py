"""Parses the line of an affix in a user's file of rules, such as `PL   -y -> -ie   after C`.

The line has three parts: the grammatical features of the forms that take the affix (PL), an edit to the word (replace a
final y with ie), and perhaps a context (after a consonant). The line's heading gives its `kind`: "suffix", "prefix", or
"stem" for a change inside the stem. `Terms` reads the words and classes within the parts.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from upsynth_morph.extended.grammar import LONGEST_ENDING
from upsynth_morph.extended.rule_files.layout import NotationError
from upsynth_morph.extended.rule_files.terms import Terms, shown, tokens
from upsynth_morph.extended.rules.affixes import AFFIX_PLACES, ANCHORS, ROOT, Affix, Edit
from upsynth_morph.extended.rules.notation import as_conditions
from upsynth_morph.extended.saved import Place
from upsynth_morph.extended.segments.alphabet import ANY, COPY_1, MOVED, SegmentSet

_PLACE = r"(?:(\d)\w\w )?(last |first )?(segment|vowel|consonant|H)"
"""A place in the stem, such as "2nd last vowel"."""
_EDIT = re.compile(r"root in the pattern|\S+ ->|(?<!class )(?<!\S)(?:-\S|\S+-(?!\S)|∅)")
"""How an edit starts."""
_CONTEXT = re.compile(
    r"(?<!last)(?<!first)(?<!\d\w\w),? "
    rf"(?=stem starts |stem ends |(?:after|before) (?!{_PLACE}(?![^ ,]))|{_PLACE} is |elsewhere$)"
)
"""The gap before a context. It is not inside the name of a place, such as "2nd last vowel"."""
_RUNS = {"stem starts": ("start", 1), "stem ends": ("end", -1), "before": ("edge", 1), "after": ("edge", -1)}
"""The origin of each kind of context, and whether its segments are written outward from there (1) or toward it (-1)."""
_INSIDE = re.compile(rf"(.+) -> (.+) (?:at|after|before) ({_PLACE})")
"""A change inside the stem, such as "a -> ä at last vowel"."""


def split_features(line: str) -> tuple[str, str]:
    """Separates a line's features from its edit and context. The features are empty if the line has none."""
    first, *others = re.split(r"\s{2,}|\t|: ", line)
    if others and not _EDIT.search(first.split("class -")[0]):
        return first, " ".join(" ".join(others).split())
    line = " ".join(line.split())
    start = found.start() if (found := _EDIT.search(line)) else len(line)
    return line[:start].strip(), line[start:]


def kind_of(rule: str) -> str | None:
    """Returns the kind of slot that an edit and its context belong in, or None if they are not written as an affix."""
    edit = _CONTEXT.split(rule, maxsplit=1)[0]
    if edit.startswith("root in") or _INSIDE.fullmatch(edit):
        return "stem"
    first = next((side for side in edit.split(" -> ") if side != "∅"), "")
    return "suffix" if first.startswith("-") else "prefix" if first.endswith("-") else None


def parse_affix(terms: Terms, kind: str, features: str, rule: str) -> Affix:
    """Parses the two texts that `split_features` returns. Raises `NotationError` for a mistake."""
    if not rule:
        raise NotationError(f"there is no affix in {shown(features)!r}; write a line such as: PL   -en")
    gap = _CONTEXT.search(rule)
    edit = _edit(terms, kind, rule[: gap.start()] if gap else rule)
    if len(edit.old) > LONGEST_ENDING or len(edit.new) > terms.inventory.longest + 1:
        raise NotationError(f"an affix may replace {LONGEST_ENDING} segments, and be as long as the longest form")
    replaces_special_symbol = edit.old.strip(ANY) and min(edit.old) <= MOVED  # Those have the lowest codes.
    if replaces_special_symbol or (ANY in edit.new and edit.anchor != ROOT):
        raise NotationError("an affix replaces either segments or a run of X, and cannot add an X")
    context = dict(_conditions(terms, kind, rule[gap.end() :])) if gap else {}
    if not context.keys() <= set(AFFIX_PLACES):
        raise NotationError("an affix sees the stem's last 6 and first 4 segments, and the 2 beside it, but not so far")
    return Affix(terms.cells(features)._replace(conditions=as_conditions(context, AFFIX_PLACES)), edit)


def _edit(terms: Terms, kind: str, text: str) -> Edit:
    """Parses a root pattern, a change inside the stem, a prefix that moves, or an edit at the word's edge."""
    if text.startswith("root in the pattern "):
        return Edit("", terms.word(text.removeprefix("root in the pattern "), {"C": ANY, "ː": COPY_1}), ROOT)
    if inside := _INSIDE.fullmatch(text):
        if (anchor := _place(inside[3])) not in ANCHORS:
            raise NotationError(f"a stem cannot change at its {inside[3]}")
        return Edit(terms.word(inside[1]), terms.word(inside[2]), anchor)
    old, _, new = text.rpartition(" -> ")
    if kind == "prefix" and old and new.startswith("-"):
        particle, moved = _side(terms, kind, old), _side(terms, "suffix", new)
        if not moved.endswith(particle):
            raise NotationError(f"{shown(text)!r} must move a prefix unchanged, as in: auf- -> -␣auf")
        return Edit(particle, moved.removesuffix(particle) + MOVED)
    return Edit(_side(terms, kind, old or "∅"), _side(terms, kind, new))


def _side(terms: Terms, kind: str, text: str) -> str:
    """Parses one side of an edit at the word's edge, such as `-en`, `ge-` or `∅`."""
    if text == "∅":
        return ""
    if kind == "suffix" and text.startswith("-"):
        return terms.word(text[1:])
    if kind == "prefix" and text.endswith("-"):
        return terms.word(text[:-1])
    example = {"suffix": "-en or -y -> -ie", "prefix": "ge-", "stem": "a -> ä at last vowel"}[kind]
    raise NotationError(f"cannot read {shown(text)!r}; under this heading, write an edit such as {example}")


def _place(text: str) -> Place:
    number, side, tier = re.findall(_PLACE, text)[0]
    return Place("end" if side == "last " else "start", "harmonic" if tier == "H" else tier, int(number or 1))


def _conditions(terms: Terms, kind: str, context: str) -> Iterator[tuple[Place, SegmentSet]]:
    """Yields each place that a context such as `stem ends {k p} a, first vowel is i` tests, with its segments."""
    for part in _CONTEXT.sub("\n", context).split("\n"):
        if named := re.fullmatch(rf"(?P<place>{_PLACE}) is (?P<segments>.+)", part):
            yield _place(named["place"]), terms.segment_class(named["segments"])
        elif part != "elsewhere":
            words = next((words for words in _RUNS if part.startswith(words)), None)
            if words is None or words == ("after" if kind == "prefix" else "before"):
                raise NotationError(f"cannot read the context {shown(part)!r} for this kind of affix")
            origin, direction = _RUNS[words]
            for n, token in enumerate(tokens(part.removeprefix(words))[::direction], 1):
                if token != "(X)":
                    yield Place(origin, "segment", n), terms.segment_class(token)
