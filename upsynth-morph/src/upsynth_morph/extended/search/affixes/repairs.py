"""Proposes affixes from errors: each wrong cell votes for the edits that would bring it closer to its form."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz.distance import Prefix

from upsynth_morph.extended.alignment import Hunk, hunks, patched
from upsynth_morph.extended.costs import edit_distance
from upsynth_morph.extended.grammar import LONGEST_ENDING
from upsynth_morph.extended.rules.affixes import SLOT_KINDS, Edit, strip_boundaries
from upsynth_morph.extended.rules.morphology import Derivation, Morphology
from upsynth_morph.extended.rules.sound_rules import SoundRule
from upsynth_morph.extended.search.affixes.edits import internal_edits, particle_movement, spellings
from upsynth_morph.extended.search.sound_rules.harmony import harmony_rules, undo_harmony
from upsynth_morph.extended.search.state.hypothesis import Hypothesis
from upsynth_morph.extended.search.tuning import Affixes
from upsynth_morph.extended.segments.alphabet import ANY, Alphabet, SegmentSet


class Position(NamedTuple):
    """The slot of this number or, if `is_new`, a new slot before it."""

    slot: int
    is_new: bool


class Repair(NamedTuple):
    """A cell's vote for an edit."""

    positions: tuple[Position, ...]
    """Where the edit could go. They are all the same to this cell."""
    gain: float
    """An estimate of the bits that it saves."""
    is_complete: bool
    """Whether it leaves nothing wrong in its part of the word."""


Candidate = tuple[str, Edit]
"""A kind of slot, and an edit for it."""
Voters = dict[int, list[Repair]]
"""The cells that vote for one candidate, with their repairs."""


class _EditGain(NamedTuple):
    edit: Edit
    distance: float
    """The edit distance that it removes."""
    is_complete: bool


def best_gain(repairs: Sequence[Repair]) -> float:
    return max([repair.gain for repair in repairs])


class Votes:
    """The votes of all the wrong cells. `update` recounts only the cells whose derivations have changed."""

    def __init__(self, cells: int) -> None:
        self.voters: dict[Candidate, Voters] = defaultdict(dict)
        self.support: dict[Candidate, float] = defaultdict(float)
        """The sum of what each candidate's voters would gain."""
        self.by_cell: list[dict[Candidate, list[Repair]]] = [{} for _ in range(cells)]
        self._counted: list[Derivation | None] = [None] * cells
        self._harmony: tuple[SoundRule, ...] = ()

    def update(self, hypothesis: Hypothesis) -> None:
        if (harmony := harmony_rules(hypothesis.morphology.sound_rules)) != self._harmony:
            self._harmony, self._counted = harmony, [None] * len(self._counted)
        for cell, (old, new) in enumerate(zip(self._counted, hypothesis.derivations, strict=False)):
            if old is new or old == new:
                continue
            for candidate, repairs in self.by_cell[cell].items():
                self.support[candidate] -= best_gain(repairs)
                del self.voters[candidate][cell]
                if not self.voters[candidate]:
                    del self.voters[candidate], self.support[candidate]
            self.by_cell[cell] = _repairs(hypothesis, cell, harmony) if hypothesis.is_wrong[cell] else {}
            for candidate, repairs in self.by_cell[cell].items():
                self.support[candidate] += best_gain(repairs)
                self.voters[candidate][cell] = repairs
        self._counted = list(hypothesis.derivations[: len(self._counted)])


def slots_of_kind(morphology: Morphology, kind: str) -> range:
    """The numbers of the slots of one kind."""
    return _slots_of_kind(tuple([slot.kind for slot in morphology.slots]), kind)


@lru_cache(1 << 8)
def _slots_of_kind(kinds: tuple[str, ...], kind: str) -> range:
    start = sum(SLOT_KINDS.index(other) < SLOT_KINDS.index(kind) for other in kinds)
    return range(start, start + kinds.count(kind))


def _repairs(hypothesis: Hypothesis, cell: int, harmony: tuple[SoundRule, ...]) -> dict[Candidate, list[Repair]]:
    data, morphology = hypothesis.data, hypothesis.morphology
    derivation, form, prices = hypothesis.derivations[cell], data.cells[cell].form, data.prices
    stripped = {word: strip_boundaries(word) for word in set(derivation.words)}
    words = [stripped[word] for word in derivation.words]
    errors, distance = hunks(words[-1], derivation.surface, form), edit_distance(derivation.surface, form)
    # What is missing, spelled as before harmony, and last as in the form.
    spelled = [
        tuple(Hunk(start, stop, other[source : source + len(text)]) for start, stop, text, source in errors)
        for other in (*undo_harmony(harmony, form), form)
    ]
    prefix_length = len(words[-1]) - len(words[slots_of_kind(morphology, "suffix").stop])
    is_unfilled = tuple([affix is None for affix in derivation.affixes])
    repairs: dict[Candidate, list[Repair]] = {}
    for kind in SLOT_KINDS:
        slots = slots_of_kind(morphology, kind)
        for (before, after), positions in _equivalent_positions(slots.start, slots.stop, is_unfilled):
            stages, gains = (words[before], words[after], words[slots.stop]), {}
            for number, missing in enumerate(dict.fromkeys(spelled[-1:] if kind == "stem" else spelled)):
                for gain in _edits(data.alphabet, kind, words[0], stages, missing, prefix_length):
                    if gain.is_complete or number == 0 or len(spelled) > 2:
                        gains[gain.edit] = gain
            for edit, removed, is_complete in gains.values():
                bits = min(removed, distance) * prices.edit_bits
                bits += prices.exception_bits if is_complete and removed >= distance else 0
                repairs.setdefault((kind, edit), []).append(Repair(positions, bits, is_complete))
    if movement := particle_movement(words[-1], form):
        slots, bits = slots_of_kind(morphology, "prefix"), prices.edit_bits * (len(movement.old) * 2 + 1)
        repairs["prefix", movement] = [Repair((Position(slots.start, not slots),), bits, True)]
    data.work.spent += 3 + len(repairs) / 4
    return repairs


@lru_cache(1 << 12)
def _equivalent_positions(
    start: int, stop: int, is_unfilled: tuple[bool, ...]
) -> list[tuple[tuple[int, int], tuple[Position, ...]]]:
    """Groups the positions in a range of slots by the stages of a cell's word that come before and after them."""
    groups: dict[tuple[int, int], list[Position]] = {}
    stage = start
    for index in range(start, stop + 1):
        groups.setdefault((stage, stage), []).append(Position(index, True))
        if index < stop and is_unfilled[index]:
            groups[stage, stage].append(Position(index, False))
        elif index < stop:
            groups[stage, index + 1], stage = [Position(index, False)], index + 1
    return [(stages, tuple(positions)) for stages, positions in groups.items()]


def _edits(
    alphabet: Alphabet, kind: str, stem: str, stages: tuple[str, str, str], errors: Sequence[Hunk], prefix_length: int
) -> Sequence[_EditGain]:
    """`stages` are the word before the slot, after it, and after all the slots of its kind."""
    before, after, last = stages
    if kind == "prefix":
        mirrored = tuple(Hunk(len(last) - stop, len(last) - start, text[::-1]) for start, stop, text, _ in errors[::-1])
        gains = _suffix_edits(before[::-1], after[::-1], last[::-1], mirrored, stem[::-1], alphabet.vowels, -1)
        return [_EditGain(Edit(edit.old[::-1], edit.new[::-1]), saved, complete) for edit, saved, complete in gains]
    shifted = tuple(
        Hunk(start - prefix_length, stop - prefix_length, text)
        for start, stop, text, _ in errors
        if start >= prefix_length and stop > 0
    )
    if kind == "stem":
        return _stem_edits(alphabet, before, after, last, shifted)
    return _suffix_edits(before, after, last, shifted, stem, alphabet.vowels, 1)


def _aligned_to(hunk: Hunk, word: str, end: int) -> Hunk:
    """Next to a repetition, an insertion or a deletion has several positions. Returns that at `end`, if it is one."""
    start, stop, text, _ = hunk
    if start == stop > end and (joined := word[end:start] + text).endswith(word[end:start]):
        return Hunk(end, end, joined[: len(text)])
    moved = Hunk(end - stop + start, end, "")
    if not text and stop > end >= stop - start and patched(word, [moved]) == patched(word, [hunk]):
        return moved
    return hunk


@lru_cache(1 << 14)
def _suffix_edits(
    before: str, after: str, last: str, errors: tuple[Hunk, ...], stem: str, vowels: SegmentSet, direction: int
) -> list[_EditGain]:
    """The edits of `before` that mend the errors near the end of `after`, wholly or by a part of what is missing."""
    end, reach = Prefix.similarity(after, last), min(Prefix.similarity(before, after), len(before) - 2) - 3
    aligned = [_aligned_to(error, last, end) for error in errors if error.stop >= reach]
    near = [
        Hunk(start, min(stop, end), text) for start, stop, text, _ in aligned if start < end or start == stop == end
    ]
    gains: dict[Edit, _EditGain] = {}
    for first in range(len(near)):
        wanted = patched(after, near[first:])
        cut = Prefix.similarity(before, wanted)
        old, new, distance = before[cut:], wanted[cut:], edit_distance(after, wanted)
        if len(old) > LONGEST_ENDING or (old and not cut) or (before == after and near[-1].stop < len(after) - 1):
            continue
        sizes = range(min(len(new), Affixes.LONGEST_PART + 1))
        parts = [(old, new), *((old, new[:size]) for size in sizes), *(("", new[-size:]) for size in sizes if size)]
        for removed, added in parts:
            kept = before[: len(before) - len(removed)]
            if (saved := distance - edit_distance(kept + added, wanted)) > 0:
                for ending in dict.fromkeys((removed, ANY * len(removed))):
                    for edit in (Edit(ending, text) for text in spellings(added, kept, stem, vowels, direction)):
                        gains.setdefault(edit, _EditGain(edit, saved, kept + added == wanted))
    return list(gains.values())


@lru_cache(1 << 14)
def _stem_edits(alphabet: Alphabet, before: str, after: str, last: str, errors: tuple[Hunk, ...]) -> list[_EditGain]:
    """The edits inside `before` that each mend one short error."""
    gains = []
    for start, stop, text, _ in errors:
        if 0 < stop < len(last) and max(stop - start, len(text)) <= Affixes.LONGEST_STEM_CHANGE:
            shift = 0 if last[:stop] == after[:stop] else len(after) - len(last)
            wanted = patched(after, [Hunk(start + shift, stop + shift, text)])
            distance = edit_distance(after, wanted)
            gains += [_EditGain(edit, distance, True) for edit in internal_edits(alphabet, before, wanted)]
    return gains
