"""Learns a library with the core's compressor, and rewrites new programs with one."""

from __future__ import annotations

import time
from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache
from itertools import count

from upsynth import Compressor, Node, Objective, Prices, Proposal, Trees
from upsynth_library.programs.expressions import SYMBOLS, parse, spell
from upsynth_library.programs.language import Subroutine, Subroutines, prices_of

SCORINGS = 8
"""Time is kept back to write out and score the answer: this many times what the corpus itself took to score."""


def propose(objective: Objective, values: Sequence[str], seconds: float, seed: int) -> Iterator[Proposal]:
    start = time.monotonic()
    yield Proposal(Node("library", ()), tuple(values))
    deadline = start + seconds - SCORINGS * (time.monotonic() - start)
    trees, symbols = Trees(), {symbol for text in values for symbol in SYMBOLS.findall(text)}
    programs = [parse(trees, text) for text in values]
    compressor = Compressor(trees, programs, _prices(objective, symbols), seed)
    for bodies, rewritten in compressor.search(deadline, objective.settings["effort"]):
        names: dict[Hashable, str] = dict(zip(range(len(bodies)), _names(symbols), strict=False))
        library = tuple(Subroutine(names[number], spell(trees, body, {}, names)) for number, body in enumerate(bodies))
        yield Proposal(Node("library", library), tuple(spell(trees, each, {}, names) for each in rewritten))


def rewrite(objective: Objective, library: Subroutines, program: str) -> str:
    """The shortest way to write the program with the library."""
    trees, patterns = _patterns(library)
    compressor = Compressor(trees, [parse(trees, program)], _prices(objective, set(SYMBOLS.findall(program))))
    (rewritten,) = compressor.rewrite(patterns)
    return spell(trees, rewritten, {}, {number: each.name for number, each in enumerate(library)})


@lru_cache(1)
def _patterns(library: Subroutines) -> tuple[Trees, list[int]]:
    trees = Trees()
    bodies: dict[Hashable, int] = {each.name: parse(trees, each.body) for each in library}
    return trees, [parse(trees, spell(trees, body, bodies)) for body in bodies.values()]


def _prices(objective: Objective, symbols: set[str]) -> Prices:
    return prices_of(objective, min(symbols), next(_names(symbols)))


def _names(taken: set[str]) -> Iterator[str]:
    return (name for number in count() if (name := f"fn_{number}") not in taken)
