"""The candidate subroutines of Wang and Fan (2020), called *fragments*: subsets of the drawings' shortest programs.

A program is a set of `Command`s, each of which draws at a fixed place. A fragment takes no arguments, so a program can
call it only if it has all of the fragment's commands.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations
from typing import TypeVar

from upsynth import InputError, Observation
from upsynth_library.drawing.cover import set_cover
from upsynth_library.drawing.table import Command, require_drawable, short_program

Line = TypeVar("Line")
Fragment = tuple[Command, ...]
"""Commands in their fixed order. As a line of a program, one command is itself, and more are a call."""

MAX_LINES = 12
MAX_SUBSETS = 100_000
_ALL_BRANCHES = 1 << 20
"""So many branches that the set cover of a program of `MAX_LINES` is exact."""


def distinct_programs(observations: Sequence[Observation], tolerance: float | None) -> tuple[Fragment, ...]:
    """Returns the drawings' shortest programs. Raises InputError if they have too many subsets to list."""
    require_drawable(observations, tolerance)
    programs = {short_program(drawing.value, tolerance): drawing.name for drawing in observations}
    limit = "grammar=paper lists every subset of every program, up to"
    for program, name in programs.items():
        if len(program) > MAX_LINES:
            raise InputError(f"{name} takes {len(program)} lines, and {limit} {MAX_LINES} lines; try grammar=extended")
    if sum(2 ** len(program) for program in programs) > MAX_SUBSETS:
        raise InputError(f"{limit} {MAX_SUBSETS:,} in all, and these drawings have more; try grammar=extended")
    return tuple(programs)


def subsets(program: tuple[Line, ...]) -> Iterator[tuple[Line, ...]]:
    """Yields the subsets of two lines or more."""
    return (subset for size in range(2, len(program) + 1) for subset in combinations(program, size))


def fragments_of(programs: Iterable[Fragment]) -> list[Fragment]:
    """Returns the programs' subsets, smallest first, so that a subroutine follows those that it could call."""
    return sorted({subset for program in programs for subset in subsets(program)}, key=lambda f: (len(f), f))


def usable_lines(program: Fragment, library: Iterable[Fragment]) -> list[Fragment]:
    """Returns the lines that the program could be written with."""
    return [*((command,) for command in program), *filter(set(program).issuperset, library)]


def rewritten(
    program: Fragment, library: Iterable[Fragment], cost: Callable[[Fragment], float] = lambda line: 1.0
) -> list[Fragment]:
    """Returns the program in the cheapest lines: by default, the fewest."""
    bits = {command: 1 << i for i, command in enumerate(program)}
    lines = {sum(bits[command] for command in line): line for line in usable_lines(program, library)}
    masks = set_cover((1 << len(program)) - 1, {mask: cost(line) for mask, line in lines.items()}, _ALL_BRANCHES)
    return [lines[mask] for mask in masks]
