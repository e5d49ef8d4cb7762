"""The ways in which the grammar can say one change to a word."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby, pairwise

from rapidfuzz.distance import Prefix

from upsynth_morph.extended.alignment import Hunk, matching_blocks
from upsynth_morph.extended.grammar import LONGEST_ENDING
from upsynth_morph.extended.rules.affixes import ANCHORS, ROOT, Edit, after_nth_last, reduplicants
from upsynth_morph.extended.segments.alphabet import ANY, COPY_1, COPY_STEM, MOVED, Alphabet, SegmentSet

LONGEST_INSIDE = 3
ROOT_SIZES = range(2, 7)

Changes = tuple[Hunk, list[Hunk], Hunk]
"""To a stem: at its start, inside it, and at its end."""


def spellings(added: str, kept: str, stem: str, vowels: SegmentSet, step: int) -> Iterator[str]:
    """As it is, and as a copy where it may be one. All three are mirror images if `step` is -1."""
    yield added
    if added and added[0] in kept[-5:]:
        for mark, copy in reduplicants(kept[-8:], vowels, step).items():
            if copy and added.startswith(copy):
                yield mark + added[len(copy) :]
    if len(stem) > 1 and stem in added:
        yield added.replace(stem, COPY_STEM, 1)


def at_edge(alphabet: Alphabet, word: str, stem: str, lost: int, texts: Sequence[str], step: int) -> tuple[Edit, ...]:
    """The edits that put one of the `texts` for so many letters at the word's end, or start if `step` is -1."""
    if lost > LONGEST_ENDING:
        return ()
    word, cut = word[::step], len(word) - lost
    news = (new for text in texts for new in spellings(text[::step], word[:cut], stem[::step], alphabet.vowels, step))
    return tuple(dict.fromkeys(Edit(old[::step], new[::step]) for new in news for old in (word[cut:], ANY * lost)))


@lru_cache(1 << 14)
def inside(alphabet: Alphabet, before: str, after: str) -> tuple[Edit, ...]:
    """The changes at an anchor that turn one stem into another."""
    found = []
    for anchor in ANCHORS:
        step = 1 if anchor.origin == "end" else -1
        word, goal = before[::step], after[::step]
        cut = after_nth_last(word, alphabet.tiers[anchor.tier], anchor.n)
        if not cut or not goal.endswith(word[cut:]):
            continue
        word, goal = word[:cut], goal[: len(goal) - len(word) + cut]
        same = Prefix.similarity(word, goal)
        old, new = word[same:], goal[same:]
        if max(len(old), len(new)) <= LONGEST_INSIDE and not (old and new and old[-1] == new[-1]):
            news = list(spellings(new, word[:same], "", alphabet.vowels, step))
            found += [Edit(a[::step], b[::step], anchor) for a in dict.fromkeys((old, ANY * len(old))) for b in news]
            if same and not (old and new):  # A letter that stays tells where the change fits.
                found.append(Edit((word[same - 1] + old)[::step], (word[same - 1] + new)[::step], anchor))
    return tuple(found)


def moved(word: str, form: str) -> Edit | None:
    """The start of the word stands at the end of the form, after a sign that the word lacks."""
    for size in range(2, min(LONGEST_ENDING, len(word) - 2, len(form) - 2) + 1):
        if form.endswith(word[:size]) and form[0] == word[size] and form[-size - 1] not in word:
            return Edit(word[:size], form[-size - 1] + MOVED)
    return None


@lru_cache(1 << 14)
def patterned(stem: str, form: str, vowels: SegmentSet) -> tuple[Edit, str] | None:
    """The tightest pattern in which the form has the stem's few consonants, and the stem in that pattern."""
    root, inner, found = [letter for letter in stem if letter not in vowels], stem.strip("".join(vowels)), []
    for start in (i for i, letter in enumerate(form) if len(root) in ROOT_SIZES and letter == root[0]):
        pattern = ""
        for previous, letter in pairwise(ANY + form[start:]):
            is_next = letter == root[pattern.count(ANY)]
            pattern += ANY if is_next else COPY_1 if letter == previous and letter not in vowels else letter
            if pattern.count(ANY) == len(root):
                found.append((Edit("", pattern, ROOT), stem.replace(inner, form[start : start + len(pattern)])))
                break
    return min(found, key=lambda each: len(each[1]), default=None)


def stem_changes(stems: Sequence[str], cores: Sequence[str], loose: Sequence[int], vowels: SegmentSet) -> list[Changes]:
    """What turns each stem into its core. A change near the end stands apart only if it comes with various endings."""
    options = [_readings(*each, vowels) for each in zip(stems, cores, loose, strict=True)]
    endings: dict[tuple[str, str], set[str]] = defaultdict(set)
    keys = []
    for stem, (_, (_, changes, back)) in zip(stems, options, strict=True):
        keys.append(key := (stem[changes[-1].start : changes[-1].stop], changes[-1].text) if changes else ("", ""))
        endings[key].add(stem[back.start :])
    return [pair[len(endings[key]) > 1] for pair, key in zip(options, keys, strict=True)]


@lru_cache(1 << 15)
def _readings(stem: str, core: str, loose: int, vowels: SegmentSet) -> tuple[Changes, Changes]:
    """With a change near the end as a part of the ending, and apart from it."""
    kept = matching_blocks(stem, core, vowels, loose)
    (i, j, _), (k, m, size) = kept[0], kept[-1]
    front, back = Hunk(0, i, core[:j]), Hunk(k + size, len(stem), core[m + size :])
    changes = [Hunk(a + n, c, core[b + n : d]) for (a, b, n), (c, d, _) in pairwise(kept)]
    if changes and size <= 2 and len(stem) - changes[-1].start <= 4:
        return (front, changes[:-1], Hunk(changes[-1].start, len(stem), changes[-1].text + core[m:])), (
            front,
            changes,
            back,
        )
    old, new = (
        ["".join(run) for _, run in groupby(text, vowels.__contains__)] for text in (stem[back.start :], back.text)
    )
    old, new = (["", *runs] if runs and runs[0][0] in vowels else runs for runs in (old, new))
    if len(old) < 2 or not new or not (old[0] or new[0]) or (len(new) < 2 and not old[0]):
        return (front, changes, back), (front, changes, back)
    stop = back.start + len(old[0])
    apart = front, [*changes, Hunk(back.start, stop, new[0])], Hunk(stop, len(stem), back.text[len(new[0]) :])
    return (front, changes, back), apart
