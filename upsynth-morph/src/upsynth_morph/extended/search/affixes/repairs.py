"""Proposes affixes from errors: each form that the rules get wrong votes for the edits that would bring it closer.

If the rules give "trys" for "tries", that form (a *cell*) votes for -y -> -ie before the slot that adds -s, for
-y -> -ies in that slot, and so on. A *slot* is one step in building a word, and is of one *kind*: it changes the inside
of the stem, adds a suffix or adds a prefix. A `Hunk` is a stretch in which the rules' output differs from the form.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import product, starmap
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


class Candidate(NamedTuple):
    """An edit, and the kind of slot that it is for."""

    kind: str
    edit: Edit


Voters = dict[int, list[Repair]]
"""The cells that vote for one candidate, with their repairs."""


class _Stages(NamedTuple):
    """A cell's word as a bare stem, before some slot, after it, and after all the slots of its kind."""

    stem: str
    before: str
    after: str
    last: str


class _EditGain(NamedTuple):
    """An edit, with how far it mends one cell."""

    edit: Edit
    distance: float
    """The edit distance that it removes."""
    is_complete: bool


def best_gain(repairs: Sequence[Repair]) -> float:
    return max([repair.gain for repair in repairs])


class Votes:
    """The votes of all the wrong cells."""

    def __init__(self, cells: int) -> None:
        self.voters: dict[Candidate, Voters] = defaultdict(dict)
        self.support: dict[Candidate, float] = defaultdict(float)
        """The sum of what each candidate's voters would gain."""
        self.by_cell: list[dict[Candidate, list[Repair]]] = [{} for _ in range(cells)]
        self._counted: list[Derivation | None] = [None] * cells
        self._harmony: tuple[SoundRule, ...] = ()

    def update(self, hypothesis: Hypothesis) -> None:
        """Recounts the cells whose derivations have changed, or all of them if vowel harmony has."""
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
    """Returns one wrong cell's votes, for every kind of slot and every position."""
    data, morphology, prices = hypothesis.data, hypothesis.morphology, hypothesis.data.prices
    derivation, form = hypothesis.derivations[cell], data.cells[cell].form
    stripped = {word: strip_boundaries(word) for word in set(derivation.words)}
    words = [stripped[word] for word in derivation.words]
    errors, distance = hunks(words[-1], derivation.surface, form), edit_distance(derivation.surface, form)
    # The errors with their missing text spelled as it was before vowel harmony, and last as it is in the form.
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
            stages = _Stages(words[0], words[before], words[after], words[slots.stop])
            edits = _edits_in_any_spelling(data.alphabet, kind, stages, spelled, prefix_length)
            for edit, removed, is_complete in edits:
                bits = min(removed, distance) * prices.edit_bits
                if is_complete and removed >= distance:  # The cell would no longer be an exception.
                    bits += prices.exception_bits
                repairs.setdefault(Candidate(kind, edit), []).append(Repair(positions, bits, is_complete))
    if movement := particle_movement(words[-1], form):
        slots = slots_of_kind(morphology, "prefix")
        bits = prices.edit_bits * (2 * len(movement.old) + 1)  # A deletion, an insertion and a separator.
        repairs[Candidate("prefix", movement)] = [Repair((Position(slots.start, is_new=not slots),), bits, True)]
    data.work.spent += 3 + len(repairs) / 4
    return repairs


@lru_cache(1 << 12)
def _equivalent_positions(
    start: int, stop: int, is_unfilled: tuple[bool, ...]
) -> list[tuple[tuple[int, int], tuple[Position, ...]]]:
    """Groups the positions in a range of slots by the numbers of the words that a cell has before and after them.

    A slot in which the cell takes no affix (`is_unfilled`) looks the same to it as a new slot beside that one.
    """
    groups: dict[tuple[int, int], list[Position]] = {}
    stage = start
    for index in range(start, stop + 1):
        groups.setdefault((stage, stage), []).append(Position(index, is_new=True))
        if index < stop and is_unfilled[index]:
            groups[stage, stage].append(Position(index, is_new=False))
        elif index < stop:
            groups[stage, index + 1], stage = [Position(index, is_new=False)], index + 1
    return [(stages, tuple(positions)) for stages, positions in groups.items()]


def _edits_in_any_spelling(
    alphabet: Alphabet, kind: str, stages: _Stages, spelled: Sequence[tuple[Hunk, ...]], prefix_length: int
) -> Iterable[_EditGain]:
    """Returns the edits for one position. If harmony can be undone in just one way, partial edits use that spelling."""
    is_ambiguous, gains = len(spelled) > 2, {}
    for number, errors in enumerate(dict.fromkeys(spelled[-1:] if kind == "stem" else spelled)):
        for gain in _edits(alphabet, kind, stages, errors, prefix_length):
            if gain.is_complete or number == 0 or is_ambiguous:
                gains[gain.edit] = gain
    return gains.values()


def _edits(
    alphabet: Alphabet, kind: str, stages: _Stages, errors: Sequence[Hunk], prefix_length: int
) -> Sequence[_EditGain]:
    """Returns the edits that mend some errors at one position. The errors' places count the word's prefixes too."""
    if kind == "prefix":  # A prefix is a suffix of the reversed word.
        size = len(stages.last)
        mirrored = tuple(Hunk(size - stop, size - start, text[::-1]) for start, stop, text, _ in reversed(errors))
        gains = _suffix_edits(_Stages(*[word[::-1] for word in stages]), mirrored, alphabet.vowels, -1)
        return [_EditGain(Edit(edit.old[::-1], edit.new[::-1]), saved, complete) for edit, saved, complete in gains]
    shifted = tuple(
        Hunk(start - prefix_length, stop - prefix_length, text)
        for start, stop, text, _ in errors
        if start >= prefix_length and stop > 0
    )
    if kind == "stem":
        return _stem_edits(alphabet, stages, shifted)
    return _suffix_edits(stages, shifted, alphabet.vowels, 1)


@lru_cache(1 << 14)
def _suffix_edits(stages: _Stages, errors: tuple[Hunk, ...], vowels: SegmentSet, direction: int) -> list[_EditGain]:
    """Returns the edits to the end of a slot's input that mend the errors near the end of its output."""
    stem, before, after, _ = stages
    near = _errors_near_the_end(stages, errors)
    gains: dict[Edit, _EditGain] = {}
    if near and before == after and near[-1].stop < len(after) - 1:  # The error is inside the word.
        return []
    for first in range(len(near)):
        wanted = patched(after, near[first:])
        cut = Prefix.similarity(before, wanted)
        old, new, distance = before[cut:], wanted[cut:], edit_distance(after, wanted)
        if len(old) > LONGEST_ENDING or (old and not cut):
            continue
        for removed, added in _whole_and_parts(old, new):
            kept = before[: len(before) - len(removed)]
            if (saved := distance - edit_distance(kept + added, wanted)) > 0:
                endings = dict.fromkeys((removed, ANY * len(removed)))
                for edit in starmap(Edit, product(endings, spellings(added, kept, stem, vowels, direction))):
                    gains.setdefault(edit, _EditGain(edit, saved, kept + added == wanted))
    return list(gains.values())


def _errors_near_the_end(stages: _Stages, errors: Sequence[Hunk]) -> list[Hunk]:
    """Returns the errors in a slot's affix and just before it, without any part that lies in later suffixes."""
    _, before, after, last = stages
    end = Prefix.similarity(after, last)
    reach = min(Prefix.similarity(before, after) - Affixes.REACH_PAST_AFFIX, len(before) - Affixes.REACH_INTO_WORD)
    return [
        Hunk(start, min(stop, end), text)
        for start, stop, text, _ in errors
        if stop >= reach and (start < end or start == stop == end)
    ]


def _whole_and_parts(old: str, new: str) -> list[tuple[str, str]]:
    """Returns a replacement, and those that add only the start or the end of its text, which may be several affixes."""
    sizes = range(min(len(new), Affixes.LONGEST_PART + 1))
    starts = [(old, new[:size]) for size in sizes]
    ends = [("", new[-size:]) for size in sizes[1:]]
    return [(old, new), *starts, *ends]


@lru_cache(1 << 14)
def _stem_edits(alphabet: Alphabet, stages: _Stages, errors: tuple[Hunk, ...]) -> list[_EditGain]:
    """Returns the edits inside a slot's input that each mend one short error."""
    (_, before, after, last), gains = stages, []
    for start, stop, text, _ in errors:
        if 0 < stop < len(last) and max(stop - start, len(text)) <= Affixes.LONGEST_STEM_CHANGE:
            shift = 0 if last[:stop] == after[:stop] else len(after) - len(last)  # Later slots may have moved it.
            wanted = patched(after, [Hunk(start + shift, stop + shift, text)])
            distance = edit_distance(after, wanted)
            gains += [_EditGain(edit, distance, True) for edit in internal_edits(alphabet, before, wanted)]
    return gains
