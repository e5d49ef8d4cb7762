"""The description length of a corpus of S-expressions under a library of subroutines, at one bit a token.

The learned program is the library. An observation is a program of the corpus, and its hidden input is that program
rewritten to call the library. With `fn_0 = (add #0 1)`, the input `(fn_0 x)` expands to the observation `(add x 1)`.
Programs and bodies are kept as text.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from functools import lru_cache
from random import Random
from typing import NamedTuple

from upsynth import Grammar, Opaque, Prior, Rule, Sketch, Trees
from upsynth_library.programs.expressions import (
    APPLY,
    application,
    canonical,
    count_tokens,
    parse,
    unparse,
)


class Subroutine(NamedTuple):
    """A named expression, in which `#0` is the first parameter."""

    name: str
    body: str


Subroutines = tuple[Subroutine, ...]
Observed = str | tuple[str | int, str]
"""An observation's value: a program, or a pair of a task's name and a program that solves the task."""

PRIOR = Prior(Opaque(count_tokens))
MAX_DONORS = 200
"""The number of programs that a sample looks through for another argument."""


def program_of(observed: Observed) -> str:
    return observed if isinstance(observed, str) else observed[1]


def task_of(observed: Observed) -> str | int | None:
    return None if isinstance(observed, str) else observed[0]


def sketch(w: float) -> Sketch:
    """Returns the grammar of libraries, in which a token of a body costs `w` bits."""
    library = Opaque(lambda subroutines: w * sum(count_tokens(subroutine.body) for subroutine in subroutines))
    return Sketch(Grammar(library=Rule("library", library)), concrete_only=True)


def expand(program: str, library: Subroutines) -> str:
    """Returns the program with every call replaced by its subroutine's body."""
    trees, bodies = _parsed(library)
    return unparse(trees, parse(trees, program), inline=bodies)


@lru_cache(1)
def _parsed(library: Subroutines) -> tuple[Trees, dict[Hashable, int]]:
    """Returns a store of trees, and each subroutine's body in it by name."""
    trees = Trees()
    return trees, {subroutine.name: parse(trees, subroutine.body) for subroutine in library}


def noise_bits(observed: Observed, output: str) -> float:
    """Allows only the observed program, however it is spaced and bracketed."""
    program = program_of(observed)
    return 0.0 if output == program or output == canonical(program) else math.inf


def sample(library: Subroutines, programs: Sequence[str], rng: Random) -> str:
    """Returns one of the rewritten programs, expanded, with one argument taken from another call of its function."""
    trees, bodies = _parsed(library)
    chosen, *others = (_as_call(trees, parse(trees, program)) for program in rng.choices(programs, k=MAX_DONORS))
    donors = [other for other in others if other[0] == chosen[0] and len(other) == len(chosen)]
    if donors and len(chosen) > 1:
        position = rng.randrange(1, len(chosen))
        chosen[position] = rng.choice(donors)[position]
    return unparse(trees, application(trees, chosen[0], chosen[1:]), inline=bodies)


def _as_call(trees: Trees, tree: int) -> list[int]:
    """Returns the function that the tree applies, followed by its arguments."""
    arguments = []
    while trees.labels[tree] == APPLY:
        tree, argument = trees.children[tree]
        arguments.append(argument)
    return [tree, *reversed(arguments)]
