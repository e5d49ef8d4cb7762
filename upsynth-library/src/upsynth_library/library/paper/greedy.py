"""The greedy library learner of Wang and Fan (2020), section 3.2.

A program is a set of drawing commands, and a *fragment* is a subset of one. Each iteration adds to the library the
fragment that most lowers the loss, and replaces it by a call in every program that has it. The loss is the lines of all
the programs plus the weighted size of the library.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from functools import cache
from typing import NamedTuple

from upsynth import TimeBudget
from upsynth_library.drawing.table import in_order
from upsynth_library.geometry.bitsets import members
from upsynth_library.library.paper.fragments import Fragment, subsets

_LEAST_GAIN = 1e-9
"""A gain of fewer bits is a rounding error."""

Lines = tuple[int, ...]
"""A program or a subset of one. Each line is a bit mask of the commands that it stands for, so `sum` is their union."""


class FragmentCosts(NamedTuple):
    """The bits of a fragment as a line of a drawing's program, and as a subroutine of the library."""

    line: Callable[[Fragment], float]
    subroutine: Callable[[Fragment], float]


class GreedyResult(NamedTuple):
    """A library in the order of learning, each program rewritten, and the loss at the start and after each step."""

    library: list[Fragment]
    programs: dict[Fragment, list[Fragment]]
    losses: list[float]


def greedy(programs: Mapping[Fragment, int], costs: FragmentCosts, budget: TimeBudget) -> GreedyResult:
    """Runs the loop. `programs` gives the number of drawings that have each program."""
    commands = in_order({command for program in programs for command in program})
    masks = {command: 1 << i for i, command in enumerate(commands)}
    written = {program: tuple(masks[command] for command in program) for program in programs}
    uses: Counter[Lines] = Counter()  # For each subset of lines, the drawings whose programs now have it.
    library: list[int] = []
    losses = [sum(n * costs.line((command,)) for program, n in programs.items() for command in program)]

    def count_uses(program: Fragment, sign: int) -> None:
        """Adds the subsets of a program, as it is now written, to `uses`, or with the sign -1 takes them away."""
        for subset in subsets(written[program]):
            uses[subset] += sign * programs[program]

    @cache
    def fragment(mask: int) -> Fragment:
        return tuple(commands[i] for i in members(mask))

    @cache
    def saving_per_use(subset: Lines) -> float:
        return sum(costs.line(fragment(line)) for line in subset) - costs.line(fragment(sum(subset)))

    def gain_and_size(subset: Lines) -> tuple[float, int]:
        """Returns the bits that the subset would save as a subroutine, and its commands, which break a tie."""
        gain = uses[subset] * saving_per_use(subset) - costs.subroutine(fragment(sum(subset)))
        return round(gain, 9), sum(subset).bit_count()

    for program in programs:
        count_uses(program, +1)
    while not budget.expired():
        # A fragment that lies within a subroutine is never proposed.
        ranked = sorted((subset for subset, n in uses.items() if n), key=gain_and_size, reverse=True)
        best = next((subset for subset in ranked if all(sum(subset) & ~known for known in library)), None)
        if best is None or (gain := gain_and_size(best)[0]) <= _LEAST_GAIN:
            break
        library.append(sum(best))
        losses.append(round(losses[-1] - gain, 9))
        for program, lines in written.items():
            if set(lines).issuperset(best):
                count_uses(program, -1)
                written[program] = tuple(sorted({*lines, sum(best)}.difference(best)))
                count_uses(program, +1)
    rewritten = {program: list(map(fragment, lines)) for program, lines in written.items()}
    return GreedyResult(list(map(fragment, library)), rewritten, losses)
