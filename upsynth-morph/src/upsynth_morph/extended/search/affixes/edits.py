"""The ways in which the grammar can write one change to a word, as an `Edit`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

from rapidfuzz.distance import Prefix

from upsynth_morph.extended.alignment import Hunk, matching_blocks
from upsynth_morph.extended.grammar import LONGEST_ENDING
from upsynth_morph.extended.rules.affixes import ANCHORS, ROOT, Edit, after_nth_last, reduplicants
from upsynth_morph.extended.search.tuning import Affixes
from upsynth_morph.extended.segments.alphabet import ANY, COPY_1, COPY_STEM, MOVED, Alphabet, SegmentSet

NO_EDIT = Edit("", "")


def spellings(added: str, kept: str, stem: str, vowels: SegmentSet, direction: int) -> Iterator[str]:
    """What is `added` after `kept`: literally, and as a reduplication. With `direction` -1, strings are reversed."""
    yield added
    if added and added[0] in kept[-5:]:
        for symbol, copy in reduplicants(kept[-8:], vowels, direction).items():
            if copy and added.startswith(copy):
                yield symbol + added[len(copy) :]
    if len(stem) > 1 and stem in added:
        yield added.replace(stem, COPY_STEM, 1)


def edge_edits(
    alphabet: Alphabet, word: str, stem: str, lost: int, texts: Sequence[str], direction: int
) -> tuple[Edit, ...]:
    """The edits that replace a word's last `lost` segments with one of `texts`; or its first, if `direction` is -1."""
    if lost > LONGEST_ENDING:
        return ()
    word, stem, cut = word[::direction], stem[::direction], len(word) - lost
    news = (new for text in texts for new in spellings(text[::direction], word[:cut], stem, alphabet.vowels, direction))
    edits = (Edit(old[::direction], new[::direction]) for new in news for old in (word[cut:], ANY * lost))
    return tuple(dict.fromkeys(edits))


@lru_cache(1 << 14)
def internal_edits(alphabet: Alphabet, before: str, after: str) -> tuple[Edit, ...]:
    """The edits that turn one stem into another: at an anchor, or by putting its consonants into a new pattern."""
    edits = []
    for anchor in ANCHORS:
        direction = 1 if anchor.origin == "end" else -1
        word, goal = before[::direction], after[::direction]
        cut = after_nth_last(word, alphabet.tiers[anchor.tier], anchor.n)
        if not cut or not goal.endswith(word[cut:]):
            continue
        word, goal = word[:cut], goal[: len(goal) - len(word) + cut]
        same = Prefix.similarity(word, goal)
        old, new = word[same:], goal[same:]
        if max(len(old), len(new)) > Affixes.LONGEST_STEM_CHANGE or (old and new and old[-1] == new[-1]):
            continue
        news = list(spellings(new, word[:same], "", alphabet.vowels, direction))
        pairs = [(source, target) for source in dict.fromkeys((old, ANY * len(old))) for target in news]
        if same and not (old and new):  # An insertion or deletion may name its neighbour, to say where it fits.
            pairs.append((word[same - 1] + old, word[same - 1] + new))
        edits += [Edit(source[::direction], target[::direction], anchor) for source, target in pairs]
    if (pattern := root_pattern(before, after, alphabet.vowels)) and pattern[1] == after:
        edits.append(pattern[0])
    return tuple(edits)


def particle_movement(word: str, form: str) -> Edit | None:
    """The edit that moves the word's start to its end, after a separator, as in German aufstehen: stehe auf."""
    for size in range(2, min(LONGEST_ENDING, len(word) - 2, len(form) - 2) + 1):
        if form.endswith(word[:size]) and form[0] == word[size] and form[-size - 1] not in word:
            return Edit(word[:size], form[-size - 1] + MOVED)
    return None


@lru_cache(1 << 14)
def root_pattern(stem: str, form: str, vowels: SegmentSet) -> tuple[Edit, str] | None:
    """The shortest pattern in which a form has all the stem's consonants, and the stem in that pattern."""
    root, inner, found = [segment for segment in stem if segment not in vowels], stem.strip("".join(vowels)), []
    for start in (i for i, segment in enumerate(form) if len(root) in Affixes.ROOT_SIZES and segment == root[0]):
        pattern = ""
        for previous, segment in pairwise(ANY + form[start:]):
            is_geminate = segment == previous and segment not in vowels
            pattern += ANY if segment == root[pattern.count(ANY)] else COPY_1 if is_geminate else segment
            if pattern.count(ANY) == len(root):
                found.append((Edit("", pattern, ROOT), stem.replace(inner, form[start : start + len(pattern)])))
                break
    return min(found, key=lambda option: len(option[1]), default=None)


class StemChanges(NamedTuple):
    front: Hunk
    inside: list[Hunk]
    back: Hunk


def stem_changes(
    stems: Sequence[str], cores: Sequence[str], loose: Sequence[int], vowels: SegmentSet
) -> list[StemChanges]:
    """What turns each stem into its *core*, which is its form without the affixes. `loose` is as in `matching_blocks`.

    A change near the end, such as consonant gradation, is kept apart from the ending only if it occurs with several.
    """
    options = [_joined_and_apart(*row, vowels) for row in zip(stems, cores, loose, strict=True)]
    endings_with: dict[tuple[str, str], set[str]] = defaultdict(set)
    last_changes = []
    for stem, (_, (_, inside, back)) in zip(stems, options, strict=True):
        last_changes.append((stem[inside[-1].start : inside[-1].stop], inside[-1].text) if inside else ("", ""))
        endings_with[last_changes[-1]].add(stem[back.start :])
    return [
        apart if len(endings_with[change]) > 1 else joined
        for (joined, apart), change in zip(options, last_changes, strict=True)
    ]


@lru_cache(1 << 15)
def _joined_and_apart(stem: str, core: str, loose: int, vowels: SegmentSet) -> tuple[StemChanges, StemChanges]:
    """Two readings of a change near the stem's end: as part of the ending, and as a change inside the stem."""
    blocks = matching_blocks(stem, core, vowels, loose)
    (stem_start, core_start, _), (stem_last, core_last, size) = blocks[0], blocks[-1]
    front, back = Hunk(0, stem_start, core[:core_start]), Hunk(stem_last + size, len(stem), core[core_last + size :])
    inside = [Hunk(i + n, next_i, core[j + n : next_j]) for (i, j, n), (next_i, next_j, _) in pairwise(blocks)]
    aligned = StemChanges(front, inside, back)
    if inside and size <= 2 and len(stem) - inside[-1].start <= 4:
        longer_ending = Hunk(inside[-1].start, len(stem), inside[-1].text + core[core_last:])
        return StemChanges(front, inside[:-1], longer_ending), aligned
    old, new = _runs(stem[back.start :], vowels), _runs(back.text, vowels)
    if len(old) < 2 or not new or not (old[0] or new[0]) or (len(new) < 2 and not old[0]):
        return aligned, aligned
    stop = back.start + len(old[0])  # The ending's first consonants change apart from the rest of it.
    shorter_ending = Hunk(stop, len(stem), back.text[len(new[0]) :])
    return aligned, StemChanges(front, [*inside, Hunk(back.start, stop, new[0])], shorter_ending)


def _runs(text: str, vowels: SegmentSet) -> list[str]:
    """Splits a text into runs of consonants and of vowels in turn. The first, of consonants, may be empty."""
    runs = ["".join(run) for _, run in groupby(text, vowels.__contains__)]
    return ["", *runs] if text[:1] in vowels else runs
