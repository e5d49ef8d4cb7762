"""Learns a library from a corpus of S-expressions with the core's `Compressor`, and rewrites new programs with one.

The domain keeps programs and bodies as text, and the compressor works on hash-consed `Trees`, in which a call's label
is its subroutine's number. This module converts between the two, and reads the compressor's prices from the hooks.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Hashable, Iterator, Sequence
from functools import lru_cache

from upsynth import Compressor, Node, Objective, Prices, Pricing, Proposal, TimeBudget, Trees
from upsynth_library.programs.expressions import APPLY, parse, symbols_in, unparse, unused_names
from upsynth_library.programs.language import Observed, Subroutine, Subroutines, program_of, task_of

NAME_PREFIX = "fn_"


def propose(objective: Objective, values: Sequence[Observed], budget: TimeBudget, seed: int) -> Iterator[Proposal]:
    """Yields the empty library, and then better ones."""
    texts = tuple(map(program_of, values))
    yield Proposal(Node("library", ()), texts)
    trees = Trees()
    programs = [parse(trees, text) for text in texts]
    symbols = {label for label in trees.labels if isinstance(label, str)}
    compressor = Compressor(trees, programs, _prices(objective, symbols), seed, tasks=list(map(task_of, values)))
    for bodies, rewritten in compressor.search(budget.deadline, objective.settings["effort"]):
        names: dict[Hashable, str] = dict(zip(range(len(bodies)), unused_names(NAME_PREFIX, symbols), strict=False))
        library = [Subroutine(names[number], unparse(trees, body, names=names)) for number, body in enumerate(bodies)]
        inputs = tuple(unparse(trees, program, names=names) for program in rewritten)
        yield Proposal(Node("library", tuple(library)), inputs)


def rewrite(objective: Objective, library: Subroutines, program: str) -> str:
    """Returns the shortest way to write the program with the library."""
    trees, patterns = _inlined_bodies(library)
    compressor = Compressor(trees, [parse(trees, program)], _prices(objective, set(symbols_in(program))))
    (rewritten,) = compressor.rewrite(patterns)
    return unparse(trees, rewritten, names={number: subroutine.name for number, subroutine in enumerate(library)})


@lru_cache(1)
def _inlined_bodies(library: Subroutines) -> tuple[Trees, list[int]]:
    """Returns each subroutine's body with no calls left in it, and the store that holds them."""
    trees = Trees()
    bodies: dict[Hashable, int] = {subroutine.name: parse(trees, subroutine.body) for subroutine in library}
    return trees, [parse(trees, unparse(trees, body, inline=bodies)) for body in bodies.values()]


def _prices(objective: Objective, symbols: Collection[str]) -> Prices:
    """Returns what the hooks charge for each part of a program and of a library, so that overrides steer the search.

    The hooks price only whole programs and libraries. Each price is therefore the difference between two tiny ones,
    made from one of the corpus's `symbols`. The argument `over` is a price to subtract.
    """
    pricing = Pricing(objective)
    symbol, name = min(symbols), next(unused_names(NAME_PREFIX, symbols))

    def program_price(text: str, over: float | None = None) -> float:
        return pricing.input(symbol, text, over)

    def library_price(*bodies: str, over: float | None = None) -> float:
        return pricing.program(Node("library", tuple(Subroutine(name, body) for body in bodies)), over)

    symbol_price, one_symbol_library = program_price(symbol), library_price(symbol)
    argument_price = program_price(f"({symbol} {symbol})", over=symbol_price)
    application_price = max(0.0, argument_price - symbol_price)
    weight = library_price(f"({symbol} {symbol})", over=one_symbol_library) / argument_price
    call_price, arity = program_price(name), objective.settings["arity"]
    return Prices(
        label=lambda label: application_price if label == APPLY else program_price(str(label)),
        call=lambda root: call_price,
        parameter=max(0.0, library_price(f"({symbol} #0)", over=one_symbol_library) / weight - application_price),
        subroutine=max(0.0, library_price(symbol, over=library_price()) - weight * symbol_price),
        weight=weight,
        arity=math.inf if arity is None else arity,
    )
