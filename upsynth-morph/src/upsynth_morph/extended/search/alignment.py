"""Where an output differs from its form."""

from __future__ import annotations

from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein, Postfix, Prefix


class Hunk(NamedTuple):
    """`text` should stand from `start` to `stop`. In the form it stands at `source`."""

    start: int
    stop: int
    text: str
    source: int = 0


@lru_cache(1 << 15)
def _hunks(made: str, wanted: str) -> tuple[Hunk, ...]:
    """Long stretches are matched first, which keeps a stem together better than the fewest edits would."""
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
    """What is wrong with the surface form, located in an earlier stage of it."""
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
    for start, stop, text, _ in reversed(changes):
        word = word[:start] + text + word[stop:]
    return word
