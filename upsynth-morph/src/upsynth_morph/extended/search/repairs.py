"""Reads off a wrong cell the edits that would bring it closer to its form."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz.distance import Prefix

from upsynth_morph.extended.alignment import Hunk, hunks, patched
from upsynth_morph.extended.costs import edit_distance
from upsynth_morph.extended.grammar import LONGEST_ENDING
from upsynth_morph.extended.rules.affixes import SLOT_KINDS, Edit, strip_boundaries
from upsynth_morph.extended.rules.morphology import Morphology
from upsynth_morph.extended.rules.sound_rules import SoundRule
from upsynth_morph.extended.search.edits import LONGEST_INSIDE, inside, moved, spellings
from upsynth_morph.extended.search.fit import Fit
from upsynth_morph.extended.search.harmony import undone
from upsynth_morph.extended.segments.alphabet import ANY, Alphabet, SegmentSet

LONGEST_PART = 8


class Position(NamedTuple):
    """The slot of this number or, if `is_new`, a new slot before it."""

    slot: int
    is_new: bool


class Repair(NamedTuple):
    """`gain` is a guess at the bits saved. A `whole` repair leaves nothing wrong at its place."""

    positions: tuple[Position, ...]
    gain: float
    whole: bool


Key = tuple[str, Edit]
"""A kind of slot, and an edit in it."""
_Option = tuple[Edit, float, bool]
"""An edit, the distance that it saves, and whether it is whole."""


def span(morphology: Morphology, kind: str) -> range:
    """The numbers of the slots of one kind."""
    return _span(tuple([slot.kind for slot in morphology.slots]), kind)


@lru_cache(1 << 8)
def _span(kinds: tuple[str, ...], kind: str) -> range:
    start = sum(SLOT_KINDS.index(each) < SLOT_KINDS.index(kind) for each in kinds)
    return range(start, start + kinds.count(kind))


def repairs(fit: Fit, cell: int, harmony: tuple[SoundRule, ...]) -> dict[Key, list[Repair]]:
    derivation, form, costs = fit.derivations[cell], fit.table.cells[cell].form, fit.table.costs
    plain = {word: strip_boundaries(word) for word in set(derivation.words)}
    words = [plain[word] for word in derivation.words]
    changes = tuple(hunks(words[-1], derivation.surface, form))
    readings = [
        tuple(Hunk(i, j, other[k : k + len(text)]) for i, j, text, k in changes)
        for other in (*undone(harmony, form), form)
    ]
    edits, shift = (
        edit_distance(derivation.surface, form),
        len(words[-1]) - len(words[span(fit.morphology, "suffix").stop]),
    )
    found: dict[Key, list[Repair]] = {}
    for kind in SLOT_KINDS:
        slots = span(fit.morphology, kind)
        for (before, after), where in _positions(
            slots.start, slots.stop, tuple([each is None for each in derivation.affixes])
        ):
            stages, options = (words[before], words[after], words[slots.stop]), {}
            for number, spelling in enumerate(dict.fromkeys(readings[-1:] if kind == "stem" else readings)):
                for edit, saved, whole in _edits(fit.table.alphabet, kind, words[0], stages, spelling, shift):
                    if whole or not number or len(readings) > 2:
                        options[edit] = saved, whole
            for edit, (saved, whole) in options.items():
                gain = min(saved, edits) * costs.edit_bits + costs.exception_bits * (whole and saved >= edits)
                found.setdefault((kind, edit), []).append(Repair(where, gain, whole))
    if move := moved(words[-1], form):
        slots = span(fit.morphology, "prefix")
        where = (Position(slots.start, not slots),)
        found["prefix", move] = [Repair(where, costs.edit_bits * (len(move.old) * 2 + 1), True)]
    fit.table.effort.spent += 3 + len(found) / 4
    return found


@lru_cache(1 << 12)
def _positions(start: int, stop: int, empty: tuple[bool, ...]) -> list[tuple[tuple[int, int], tuple[Position, ...]]]:
    """The positions that are alike to a cell, by the stages of its word before and after them."""
    found: dict[tuple[int, int], list[Position]] = {}
    since = start
    for index in range(start, stop + 1):
        found.setdefault((since, since), []).append(Position(index, True))
        if index < stop and empty[index]:
            found[since, since].append(Position(index, False))
        elif index < stop:
            found[since, index + 1], since = [Position(index, False)], index + 1
    return [(stages, tuple(where)) for stages, where in found.items()]


def _edits(
    alphabet: Alphabet, kind: str, stem: str, stages: tuple[str, str, str], changes: Sequence[Hunk], shift: int
) -> Sequence[_Option]:
    """`stages` are the word before the slot, after it, and after all the slots of its kind."""
    before, after, last = stages
    if kind == "prefix":
        mirrored = tuple(Hunk(len(last) - j, len(last) - i, text[::-1]) for i, j, text, _ in reversed(changes))
        options = _at_end(before[::-1], after[::-1], last[::-1], mirrored, stem[::-1], alphabet.vowels, -1)
        return [(Edit(edit.old[::-1], edit.new[::-1]), saved, whole) for edit, saved, whole in options]
    shifted = tuple(Hunk(i - shift, j - shift, text) for i, j, text, _ in changes if i >= shift and j > 0)
    return (
        _inside(alphabet, *stages, shifted) if kind == "stem" else _at_end(*stages, shifted, stem, alphabet.vowels, 1)
    )


def _slid(hunk: Hunk, word: str, end: int) -> Hunk:
    """An insertion or deletion next to a repetition has several places. This is the one at `end`, if it has one."""
    start, stop, text, _ = hunk
    if start == stop > end and (joined := word[end:start] + text).endswith(word[end:start]):
        return Hunk(end, end, joined[: len(text)])
    if (
        not text
        and stop > end >= stop - start
        and patched(word, [slid := Hunk(end - stop + start, end, "")]) == patched(word, [hunk])
    ):
        return slid
    return hunk


@lru_cache(1 << 14)
def _at_end(
    before: str, after: str, last: str, changes: tuple[Hunk, ...], stem: str, vowels: SegmentSet, step: int
) -> list[_Option]:
    end, reach = Prefix.similarity(after, last), min(Prefix.similarity(before, after), len(before) - 2) - 3
    slid = [_slid(hunk, last, end) for hunk in changes if hunk.stop >= reach]
    near = [Hunk(i, min(j, end), text) for i, j, text, _ in slid if i < end or i == j == end]
    found: dict[Edit, tuple[float, bool]] = {}
    for first in range(len(near)):
        wanted = patched(after, near[first:])
        cut = Prefix.similarity(before, wanted)
        old, new, far = before[cut:], wanted[cut:], edit_distance(after, wanted)
        if len(old) > LONGEST_ENDING or (old and not cut) or (before == after and near[-1].stop < len(after) - 1):
            continue
        sizes = range(min(len(new), LONGEST_PART + 1))
        parts = [(old, new), *((old, new[:k]) for k in sizes), *(("", new[len(new) - k :]) for k in sizes if k)]
        for removed, added in parts:
            kept = before[: len(before) - len(removed)]
            if (saved := far - edit_distance(kept + added, wanted)) > 0:
                for ending in dict.fromkeys((removed, ANY * len(removed))):
                    for material in spellings(added, kept, stem, vowels, step):
                        found.setdefault(Edit(ending, material), (saved, kept + added == wanted))
    return [(edit, *rest) for edit, rest in found.items()]


@lru_cache(1 << 14)
def _inside(alphabet: Alphabet, before: str, after: str, last: str, changes: tuple[Hunk, ...]) -> list[_Option]:
    found = []
    for start, stop, text, _ in changes:
        if not 0 < stop < len(last) or max(stop - start, len(text)) > LONGEST_INSIDE:
            continue
        shift = 0 if last[:stop] == after[:stop] else len(after) - len(last)
        wanted = patched(after, [Hunk(start + shift, stop + shift, text)])
        found += [(edit, edit_distance(after, wanted), True) for edit in inside(alphabet, before, wanted)]
    return found
