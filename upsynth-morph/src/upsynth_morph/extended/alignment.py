"""String alignment: the stretches on which two words agree, and the edits that turn one into the other.

For example, "sing" and "sang" agree on "s" and "ng", and differ by one edit, which replaces "i" with "a". The method is
Ratcliff and Obershelp's, from difflib. It matches the longest stretch first, which keeps a word's stem together.
"""

from __future__ import annotations

from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein, Postfix, Prefix

Block = tuple[int, int, int]
"""A stretch that two words share: where it starts in each, and its length."""


class Hunk(NamedTuple):
    """An edit, as in a diff: `text` replaces `word[start:stop]`. `source` is where `text` starts in the edited word."""

    start: int
    stop: int
    text: str
    source: int = 0


@lru_cache(1 << 15)
def _hunks(word: str, target: str) -> tuple[Hunk, ...]:
    if word == target:
        return ()
    head = Prefix.similarity(word, target)
    tail = Postfix.similarity(word[head:], target[head:])
    shorter, longer = sorted((len(word), len(target)))
    if head + tail in (shorter, longer - 1):  # One insertion, deletion or changed symbol, so difflib is not needed.
        return (Hunk(head, len(word) - tail, target[head : len(target) - tail], head),)
    opcodes = SequenceMatcher(None, word, target, autojunk=False).get_opcodes()
    return tuple([Hunk(i, j, target[k:m], k) for operation, i, j, k, m in opcodes if operation != "equal"])


def hunks(earlier: str, surface: str, form: str) -> Sequence[Hunk]:
    """Returns the edits that turn `surface` into `form`, but with positions in `earlier`.

    `earlier` is a stage in the derivation of `surface`, such as the word before its sound rules applied.
    """
    if len(earlier) == len(surface):
        return _hunks(surface, form)
    origin = [len(earlier)] * (len(surface) + 1)  # For each position in `surface`, the one in `earlier`.
    for step in Levenshtein.opcodes(surface, earlier):
        for offset in range(step.src_end - step.src_start):
            origin[step.src_start + offset] = min(step.dest_start + offset, step.dest_end)
    return [
        Hunk(origin[start], min(len(earlier), origin[stop - 1] + 1) if stop > start else origin[start], text, source)
        for start, stop, text, source in _hunks(surface, form)
    ]


def patched(word: str, changes: Sequence[Hunk]) -> str:
    """Applies edits, which must be in order and must not overlap."""
    for start, stop, text, _ in reversed(changes):
        word = word[:start] + text + word[stop:]
    return word


@lru_cache(1 << 15)
def matching_blocks(stem: str, form: str, vowels: frozenset[str], loose: int = 0) -> list[Block]:
    """Returns where a stem shows in a form: the longest shared stretch, and those near it. There is at least one.

    The stem's last `loose` segments are often lost, and may match a suffix by chance. They only extend the last block.
    """
    if (at := form.find(stem)) >= 0:
        return [(0, at, len(stem))]
    matcher = SequenceMatcher(None, stem[: len(stem) - loose], form, autojunk=False)
    if not (found := [(i, j, size) for i, j, size in matcher.get_matching_blocks() if size]):
        return [(0, 0, 0)]
    first = last = max(range(len(found)), key=lambda k: found[k][2])

    def joins(before_gap: int, added: int) -> bool:
        """Returns whether the block `added` is long enough, for the gap that it lies across, to be no accident."""
        (i, j, size), (next_i, next_j, _) = found[before_gap : before_gap + 2]
        gap, (start, _, length) = max(next_i - i, next_j - j) - size, found[added]
        is_lone_vowel = length == 1 and stem[start] in vowels  # This often matches by chance.
        return gap <= (length if is_lone_vowel else length + 1)

    while first > 0 and joins(first - 1, first - 1):
        first -= 1
    while last + 1 < len(found) and joins(last, last + 1):
        last += 1
    i, j, _ = found[last]
    return [*found[first:last], (i, j, Prefix.similarity(stem[i:], form[j:]))]


def shared_span(stem: str, form: str, vowels: frozenset[str], loose: int = 0) -> tuple[int, int]:
    """Returns where the stem starts and stops in the form."""
    found = matching_blocks(stem, form, vowels, loose)
    return found[0][1], max(1, found[-1][1] + found[-1][2])
