"""The paper's fragments: subsets of the drawings' programs from stage 1, which match only in the same place."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations

from upsynth import InputError, Observation
from upsynth_library.cover import cheapest
from upsynth_library.drawing.table import Command, require_drawable, short_program

Fragment = tuple[Command, ...]
"""Commands in their fixed order. As a line of a program, one command is itself, and more are a call."""

MOST_LINES = 12
MOST_SUBSETS = 100_000


def stage_one(observations: Sequence[Observation], tolerance: float | None) -> tuple[Fragment, ...]:
    """The distinct programs of the drawings."""
    require_drawable(observations, tolerance)
    programs = {short_program(each.value, tolerance): each.name for each in observations}
    limit = "grammar=paper lists every subset of every program, up to"
    for program, name in programs.items():
        if len(program) > MOST_LINES:
            raise InputError(f"{name} takes {len(program)} lines, and {limit} {MOST_LINES} lines; try grammar=extended")
    if sum(2 ** len(program) for program in programs) > MOST_SUBSETS:
        raise InputError(f"{limit} {MOST_SUBSETS:,} in all, and these drawings have more; try grammar=extended")
    return tuple(programs)


def subsets(program: Fragment) -> Iterator[Fragment]:
    """Those of two lines or more."""
    return (subset for size in range(2, len(program) + 1) for subset in combinations(program, size))


def fragments_of(programs: Iterable[Fragment]) -> list[Fragment]:
    """Smallest first, so that in any library a subroutine follows those that it could call."""
    return sorted({subset for program in programs for subset in subsets(program)}, key=lambda each: (len(each), each))


def usable(program: Fragment, library: Iterable[Fragment]) -> list[Fragment]:
    """The lines that the program could be written with."""
    return [*((command,) for command in program), *filter(set(program).issuperset, library)]


def rewritten(
    program: Fragment, library: Iterable[Fragment], cost: Callable[[Fragment], float] = lambda line: 1.0
) -> list[Fragment]:
    """The program in the cheapest lines: by default, the fewest."""
    bits = {command: 1 << i for i, command in enumerate(program)}
    lines = {sum(bits[command] for command in line): line for line in usable(program, library)}
    masks = cheapest((1 << len(program)) - 1, {mask: cost(line) for mask, line in lines.items()}, 1 << 20)
    return [lines[mask] for mask in masks]
