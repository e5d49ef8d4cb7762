"""Lists the ways in which the grammar can write one change to a word, so that a learner can pick the most general.

An `Edit` replaces `old` with `new`, at the word's edge or at an *anchor* inside the stem. For try -> tries, the edits
are -y -> -ies and -X -> -ies, where X (`ANY`) is any segment. For sing -> sang, they include "i -> a at the last vowel"
and "i -> a at the first vowel". A word is a string with one character for each segment (sound or letter).

Code for the end of a word also serves for its start: with `direction` -1, all its strings are reversed.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise, product
from typing import NamedTuple

from rapidfuzz.distance import Prefix

from upsynth_morph.extended.alignment import Hunk, matching_blocks
from upsynth_morph.extended.grammar import LONGEST_ENDING
from upsynth_morph.extended.rules.affixes import ANCHORS, ROOT, Edit, after_nth_last, reduplicants
from upsynth_morph.extended.search.tuning import Affixes
from upsynth_morph.extended.segments.alphabet import ANY, COPY_1, COPY_STEM, MOVED, Alphabet, SegmentSet

NO_EDIT = Edit("", "")
COPY_REACH, COPY_WINDOW = 5, 8
"""A reduplicated syllable starts within so many segments of the word's end, and is read off so many."""
SHORTEST_PARTICLE = 2
"""The fewest segments in a separable particle, and in the rest of its word."""


def spellings(added: str, kept: str, stem: str, vowels: SegmentSet, direction: int) -> Iterator[str]:
    """Yields the ways to write the text that is `added` after `kept`: literally, and as each possible reduplication."""
    yield added
    if added and added[0] in kept[-COPY_REACH:]:
        for symbol, copy in reduplicants(kept[-COPY_WINDOW:], vowels, direction).items():
            if copy and added.startswith(copy):
                yield symbol + added[len(copy) :]
    if len(stem) > 1 and stem in added:
        yield added.replace(stem, COPY_STEM, 1)


def edge_edits(
    alphabet: Alphabet, word: str, stem: str, lost: int, texts: Sequence[str], direction: int
) -> tuple[Edit, ...]:
    """Returns the edits that replace a word's last `lost` segments, or its first, with any one of `texts`."""
    if lost > LONGEST_ENDING:
        return ()
    word, stem = word[::direction], stem[::direction]
    kept, ending = word[: len(word) - lost], word[len(word) - lost :]
    edits = [
        Edit(old[::direction], new[::direction])
        for text in texts
        for new in spellings(text[::direction], kept, stem, alphabet.vowels, direction)
        for old in (ending, ANY * lost)
    ]
    return tuple(dict.fromkeys(edits))


@lru_cache(1 << 14)
def internal_edits(alphabet: Alphabet, before: str, after: str) -> tuple[Edit, ...]:
    """Returns the edits that turn one stem into another: at an anchor, or by putting its consonants in a pattern."""
    edits = []
    for anchor in ANCHORS:
        direction = 1 if anchor.origin == "end" else -1
        word, goal = before[::direction], after[::direction]
        cut = after_nth_last(word, alphabet.tiers[anchor.tier], anchor.n)
        if cut and goal.endswith(word[cut:]):  # What lies beyond the anchor must stay as it is.
            for old, new in _replacements(alphabet, word[:cut], goal.removesuffix(word[cut:]), direction):
                edits.append(Edit(old[::direction], new[::direction], anchor))
    if (pattern := root_pattern(before, after, alphabet.vowels)) and pattern.stem == after:
        edits.append(pattern.edit)
    return tuple(edits)


def _replacements(alphabet: Alphabet, word: str, goal: str, direction: int) -> Iterator[tuple[str, str]]:
    """Yields each short (old, new) that turns a word into a goal by replacing its end."""
    kept = word[: Prefix.similarity(word, goal)]
    old, new = word[len(kept) :], goal[len(kept) :]
    is_at_the_end = not (old and new and old[-1] == new[-1])
    if is_at_the_end and max(len(old), len(new)) <= Affixes.LONGEST_STEM_CHANGE:
        yield from product(dict.fromkeys((old, ANY * len(old))), spellings(new, kept, "", alphabet.vowels, direction))
        if kept and not (old and new):  # An insertion or deletion may name its neighbour, to say where it fits.
            yield kept[-1] + old, kept[-1] + new


def particle_movement(word: str, form: str) -> Edit | None:
    """Returns the edit that moves the word's start to its end, as in German aufstehen: stehe auf, or else None."""
    longest = min(LONGEST_ENDING, min(len(word), len(form)) - SHORTEST_PARTICLE)
    for size in range(SHORTEST_PARTICLE, longest + 1):
        particle, separator = word[:size], form[-size - 1]
        if form.endswith(particle) and form[0] == word[size] and separator not in word:
            return Edit(particle, separator + MOVED)
    return None


class RootPattern(NamedTuple):
    """An edit that puts a stem's consonants into a pattern, such as CuCiC, and its result, such as kutib for katab."""

    edit: Edit
    stem: str


@lru_cache(1 << 14)
def root_pattern(stem: str, form: str, vowels: SegmentSet) -> RootPattern | None:
    """Returns the shortest pattern in which a form has all the stem's consonants (its root), or None."""
    root = [segment for segment in stem if segment not in vowels]
    if len(root) not in Affixes.ROOT_SIZES:
        return None
    first_to_last_consonant, found = stem.strip("".join(vowels)), []
    for start, segment in enumerate(form):
        if segment == root[0] and (pattern := _pattern_from(form[start:], root, vowels)):
            patterned = stem.replace(first_to_last_consonant, form[start : start + len(pattern)])
            found.append(RootPattern(Edit("", pattern, ROOT), patterned))
    return min(found, key=lambda option: len(option.stem), default=None)


def _pattern_from(text: str, root: Sequence[str], vowels: SegmentSet) -> str | None:
    """Returns a text up to the root's last consonant, with `ANY` for each of them. None if it lacks some."""
    pattern, matched = "", 0
    for previous, segment in pairwise(ANY + text):
        if segment == root[matched]:
            pattern, matched = pattern + ANY, matched + 1
            if matched == len(root):
                return pattern
        elif segment == previous and segment not in vowels:  # A geminate.
            pattern += COPY_1
        else:
            pattern += segment
    return None


class StemChanges(NamedTuple):
    """The stretches of a stem that a form replaces: at its start, inside it, and at its end."""

    front: Hunk
    inside: list[Hunk]
    back: Hunk


def stem_changes(stem: str, core: str, loose: int, vowels: SegmentSet) -> StemChanges:
    """Returns what turns a stem into `core`, which is one of its forms without the affixes.

    The stem's last `loose` segments are an ending that is often lost, so a match with them may be chance.
    """
    blocks = matching_blocks(stem, core, vowels, loose)
    (stem_start, core_start, _), (stem_last, core_last, last_size) = blocks[0], blocks[-1]
    between_blocks = [
        Hunk(in_stem + size, next_in_stem, core[in_core + size : next_in_core])
        for (in_stem, in_core, size), (next_in_stem, next_in_core, _) in pairwise(blocks)
    ]
    front = Hunk(0, stem_start, core[:core_start])
    back = Hunk(stem_last + last_size, len(stem), core[core_last + last_size :])
    return StemChanges(front, between_blocks, back)
