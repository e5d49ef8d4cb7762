"""The loop of section 3.2: propose subsets, score them by MDL + w x size, rewrite, and stop when the loss does."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import NamedTuple

from upsynth_library.canvas import members
from upsynth_library.drawing.table import in_order
from upsynth_library.library.fragments import Fragment, rewritten

_NOTHING = 1e-9
"""A gain this small is a rounding error."""

Lines = tuple[int, ...]
"""A program or a subset of one. Each line is a mask of the commands that it stands for."""


class Learned(NamedTuple):
    """A library in the order of learning, each program in its terms, and the loss at the start and at each step."""

    library: list[Fragment]
    programs: dict[Fragment, list[Fragment]]
    losses: list[float]


def greedy(programs: Mapping[Fragment, int], w: float, deadline: float = float("inf")) -> Learned:
    """`programs` says how many drawings have each."""
    commands = in_order({command for program in programs for command in program})
    bits = {command: 1 << i for i, command in enumerate(commands)}
    written = {program: tuple(bits[command] for command in program) for program in programs}
    uses: Counter[Lines] = Counter()
    for program, lines in written.items():
        for subset in _subsets(lines):
            uses[subset] += programs[program]
    library: list[int] = []
    losses = [float(sum(len(program) * n for program, n in programs.items()))]

    def merit(subset: Lines) -> tuple[float, int]:
        size = sum(subset).bit_count()
        return round(uses[subset] * (len(subset) - 1) - w * size, 9), size

    while time.monotonic() < deadline:
        # What lies within a subroutine is never proposed again.
        ranked = sorted((each for each in uses if uses[each] * (len(each) - 1) > w), key=merit, reverse=True)
        best = next((each for each in ranked if all(sum(each) & ~known for known in library)), None)
        if best is None or (gain := merit(best)[0]) <= _NOTHING:
            break
        library.append(sum(best))
        losses.append(round(losses[-1] - gain, 9))
        for program, lines in written.items():
            if set(lines).issuperset(best):
                written[program] = tuple(sorted({*lines, sum(best)}.difference(best)))
                for sign, version in (-1, lines), (1, written[program]):
                    for subset in _subsets(version):
                        uses[subset] += sign * programs[program]

    def fragment(mask: int) -> Fragment:
        return tuple(commands[i] for i in members(mask))

    return Learned(list(map(fragment, library)), {k: list(map(fragment, v)) for k, v in written.items()}, losses)


def _subsets(lines: Lines) -> Iterator[Lines]:
    return (subset for size in range(2, len(lines) + 1) for subset in combinations(lines, size))


def pruned(programs: Mapping[Fragment, int], learned: Learned, w: float, deadline: float) -> Learned:
    """Covers each program again, and drops the subroutines that no longer pay."""
    library, written = learned.library, dict(learned.programs)
    for program in programs:
        if time.monotonic() < deadline:
            written[program] = rewritten(program, library)
    for subroutine in learned.library:
        if time.monotonic() < deadline:
            rest = [each for each in library if each != subroutine]
            without = {each: rewritten(each, rest) for each in programs if subroutine in written[each]}
            saved = sum(programs[each] * (len(lines) - len(written[each])) for each, lines in without.items())
            if saved <= w * len(subroutine):
                library, written = rest, written | without
    return Learned(library, written, learned.losses)
