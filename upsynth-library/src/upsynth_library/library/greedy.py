"""The loop of section 3.2: propose subsets, score them by MDL + w x size, rewrite, and stop when the loss does."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from itertools import combinations, count
from typing import NamedTuple

from upsynth_library.canvas import members
from upsynth_library.deadline import Deadline
from upsynth_library.drawing.table import in_order
from upsynth_library.library.fragments import Fragment, rewritten

_NOTHING = 1e-9
"""A gain this small is a rounding error."""

Lines = tuple[int, ...]
"""A program or a subset of one. Each line is a mask of the commands that it stands for."""


class Costs(NamedTuple):
    """The bits of a fragment as a line of a drawing's program, and as a subroutine of the library."""

    line: Callable[[Fragment], float]
    subroutine: Callable[[Fragment], float]


class Learned(NamedTuple):
    """A library in the order of learning, each program in its terms, and the loss at the start and at each step."""

    library: list[Fragment]
    programs: dict[Fragment, list[Fragment]]
    losses: list[float]


def greedy(programs: Mapping[Fragment, int], costs: Costs, deadline: Deadline) -> Learned:
    """`programs` says how many drawings have each."""
    commands = in_order({command for program in programs for command in program})
    bits = {command: 1 << i for i, command in enumerate(commands)}
    written = {program: tuple(bits[command] for command in program) for program in programs}
    uses: Counter[Lines] = Counter()
    for program, lines in written.items():
        for subset in _subsets(lines):
            uses[subset] += programs[program]
    library: list[int] = []
    losses = [sum(n * costs.line((command,)) for program, n in programs.items() for command in program)]

    @cache
    def fragment(mask: int) -> Fragment:
        return tuple(commands[i] for i in members(mask))

    @cache
    def terms(subset: Lines) -> tuple[float, float]:
        """What a subroutine of these lines saves at each use, and what it costs."""
        whole = fragment(sum(subset))
        return sum(costs.line(fragment(line)) for line in subset) - costs.line(whole), costs.subroutine(whole)

    def merit(subset: Lines) -> tuple[float, int]:
        saving, cost = terms(subset)
        return round(uses[subset] * saving - cost, 9), sum(subset).bit_count()

    for _ in deadline.in_time(count()):
        # What lies within a subroutine is never proposed again.
        ranked = sorted((each for each, n in uses.items() if n), key=merit, reverse=True)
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
    return Learned(list(map(fragment, library)), {k: list(map(fragment, v)) for k, v in written.items()}, losses)


def _subsets(lines: Lines) -> Iterator[Lines]:
    return (subset for size in range(2, len(lines) + 1) for subset in combinations(lines, size))


def pruned(programs: Mapping[Fragment, int], learned: Learned, costs: Costs, deadline: Deadline) -> Learned:
    """Covers each program again, and drops the subroutines that no longer pay."""
    library, written = learned.library, dict(learned.programs)

    def bits(lines: list[Fragment]) -> float:
        return sum(map(costs.line, lines))

    for program in deadline.in_time(programs):
        written[program] = rewritten(program, library, costs.line)
    for subroutine in deadline.in_time(learned.library):
        rest = [each for each in library if each != subroutine]
        without = {each: rewritten(each, rest, costs.line) for each in programs if subroutine in written[each]}
        saved = sum(programs[each] * (bits(lines) - bits(written[each])) for each, lines in without.items())
        if saved <= costs.subroutine(subroutine):
            library, written = rest, written | without
    return Learned(library, written, learned.losses)
