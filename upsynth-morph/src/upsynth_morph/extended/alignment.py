"""String alignment: where two words agree, and the edits that turn one into the other."""

from __future__ import annotations

from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein, Postfix, Prefix

Block = tuple[int, int, int]
"""A stretch that two words share: where it starts in each, and its length."""


class Hunk(NamedTuple):
    """An edit, as in a diff: `text` replaces the stretch from `start` to `stop`. In the target, it is at `source`."""

    start: int
    stop: int
    text: str
    source: int = 0


@lru_cache(1 << 15)
def _hunks(made: str, wanted: str) -> tuple[Hunk, ...]:
    """Ratcliff-Obershelp alignment. It matches long stretches first, which keeps a stem together."""
    head = Prefix.similarity(made, wanted)
    tail = Postfix.similarity(made[head:], wanted[head:])
    if head + tail == min(len(made), len(wanted)) or max(len(made), len(wanted)) - head - tail == 1:
        return (Hunk(head, len(made) - tail, wanted[head : len(wanted) - tail], head),) if made != wanted else ()
    found = []
    for step, i, j, k, m in SequenceMatcher(None, made, wanted, autojunk=False).get_opcodes():
        if step != "equal":
            found.append(Hunk(i, j, wanted[k:m], k))
    return tuple(found)


def hunks(earlier: str, surface: str, form: str) -> Sequence[Hunk]:
    """The edits that turn `surface` into `form`, at their positions in an `earlier` stage of it."""
    if len(earlier) == len(surface):
        return _hunks(surface, form)
    source = [len(earlier)] * (len(surface) + 1)
    for step in Levenshtein.opcodes(surface, earlier):
        for k in range(step.src_end - step.src_start):
            source[step.src_start + k] = min(step.dest_start + k, step.dest_end)
    return [
        Hunk(source[i], min(len(earlier), source[j - 1] + 1) if j > i else source[i], text, k)
        for i, j, text, k in _hunks(surface, form)
    ]


def patched(word: str, changes: Sequence[Hunk]) -> str:
    """Applies edits, which must be in order and must not overlap."""
    for start, stop, text, _ in reversed(changes):
        word = word[:start] + text + word[stop:]
    return word


@lru_cache(1 << 15)
def matching_blocks(stem: str, form: str, vowels: frozenset[str], loose: int = 0) -> list[Block]:
    """Where a stem and a form agree: their longest shared stretch and those near it. Returns at least one block.

    The stem's last `loose` segments are often lost, and may match a suffix by chance. They only extend the last block.
    """
    if (at := form.find(stem)) >= 0:
        return [(0, at, len(stem))]
    matcher = SequenceMatcher(None, stem[: len(stem) - loose], form, autojunk=False)
    if not (found := [(i, j, size) for i, j, size in matcher.get_matching_blocks() if size]):
        return [(0, 0, 0)]
    first = last = max(range(len(found)), key=lambda k: found[k][2])

    def joins(k: int, outer: int) -> bool:
        """Whether the gap after block `k` is short enough for the block `outer` to be no accident."""
        (i, j, size), (next_i, next_j, _) = found[k : k + 2]
        gap, own = max(next_i - i, next_j - j) - size, found[outer][2]
        return gap <= own + 1 - (own == 1 and stem[found[outer][0]] in vowels)

    while first > 0 and joins(first - 1, first - 1):
        first -= 1
    while last + 1 < len(found) and joins(last, last + 1):
        last += 1
    i, j, _ = found[last]
    return [*found[first:last], (i, j, Prefix.similarity(stem[i:], form[j:]))]


def shared_span(stem: str, form: str, vowels: frozenset[str], loose: int = 0) -> tuple[int, int]:
    """Where the stem starts and stops in the form."""
    found = matching_blocks(stem, form, vowels, loose)
    return found[0][1], max(1, found[-1][1] + found[-1][2])
