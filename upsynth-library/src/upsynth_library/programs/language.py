"""The program is a library, and a hidden input is a program that calls it. Both are text, at a bit a token."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from functools import lru_cache
from random import Random
from typing import NamedTuple

from upsynth import Grammar, Node, Objective, Opaque, Prices, Prior, Rule, Sketch, Trees
from upsynth_library.programs.expressions import APPLY, applied, count_tokens, parse, spell


class Subroutine(NamedTuple):
    """`#0` is the body's first parameter."""

    name: str
    body: str


Subroutines = tuple[Subroutine, ...]

PRIOR = Prior(Opaque(count_tokens))
MOST_DONORS = 200
"""How many programs a sample looks through for another argument."""


def sketch(w: float) -> Sketch:
    library = Opaque(lambda subroutines: w * sum(count_tokens(each.body) for each in subroutines))
    return Sketch(Grammar(library=Rule("library", library)), concrete_only=True)


def expand(program: str, library: Subroutines) -> str:
    """The program with every call replaced by its subroutine's body."""
    trees, bodies = _parsed(library)
    return spell(trees, parse(trees, program), bodies)


@lru_cache(1)
def _parsed(library: Subroutines) -> tuple[Trees, dict[Hashable, int]]:
    trees = Trees()
    return trees, {each.name: parse(trees, each.body) for each in library}


def sample(library: Subroutines, programs: Sequence[str], rng: Random) -> str:
    """One of the programs, with an argument that another gives to the same function in the same place."""
    trees, bodies = _parsed(library)
    chosen, *others = (_call(trees, parse(trees, text)) for text in rng.choices(programs, k=MOST_DONORS))
    donors = [other for other in others if other[0] == chosen[0] and len(other) == len(chosen)]
    if donors and len(chosen) > 1:
        place = rng.randrange(1, len(chosen))
        chosen[place] = rng.choice(donors)[place]
    return spell(trees, applied(trees, chosen[0], chosen[1:]), bodies)


def _call(trees: Trees, tree: int) -> list[int]:
    arguments = []
    while trees.labels[tree] == APPLY:
        tree, last = trees.children[tree]
        arguments.append(last)
    return [tree, *reversed(arguments)]


def prices_of(objective: Objective, symbol: str, name: str) -> Prices:
    """What the hooks charge, found by scoring tiny programs and libraries made of a `symbol` and a free `name`."""

    def program(text: str) -> float:
        return objective.input_bits(symbol, text)

    def library(*bodies: str) -> float:
        return objective.sketch.program_bits(Node("library", tuple(Subroutine(name, body) for body in bodies)))

    def label(label: Hashable) -> float:
        return application if label == APPLY else program(str(label))

    pair, call = f"({symbol} {symbol})", program(name)
    application = _positive(program(pair) - 2 * program(symbol), 0)
    weight = _positive((library(pair) - library(symbol)) / ((program(pair) - program(symbol)) or math.nan), 1)
    parameter = _positive((library(f"({symbol} #0)") - library(symbol)) / (weight or math.nan) - application, call)
    subroutine = _positive(library(symbol) - library() - weight * program(symbol), 0)
    arity = objective.settings["arity"]
    return Prices(label, lambda root: call, parameter, subroutine, weight, math.inf if arity is None else arity)


def _positive(bits: float, otherwise: float) -> float:
    return otherwise if math.isnan(bits) else max(0.0, bits)
