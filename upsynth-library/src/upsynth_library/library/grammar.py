"""The grammars of the domain `library`. The learned program is a library of drawing subroutines, at `w` bits a line.

Each grammar is one rule, whose holes hold the library. A solver can search a `Subset` hole. An `Opaque` hole is only a
function that prices the values which the domain's own search proposes. In the grammar of Wang and Fan (2020), "the
paper", a subroutine is a *fragment*: a subset of the lines of one drawing's program.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from upsynth import Grammar, Opaque, Rule, Sketch, Subset
from upsynth_library.language.statements import Library, length
from upsynth_library.library.freehand.parameters import PARAMETERS
from upsynth_library.library.paper.fragments import Fragment, fragments_of
from upsynth_library.library.paper.greedy import FragmentCosts


def paper_costs(w: float) -> FragmentCosts:
    """Returns the paper's costs: a bit for a line of a drawing's program, and `w` for each command of a subroutine."""
    return FragmentCosts(lambda line: 1.0, lambda fragment: w * len(fragment))


def paper_sketch(programs: Sequence[Fragment], w: float, greedy: bool) -> Sketch:
    """Returns the grammar of sets of fragments. With `greedy` it is opaque, so no solver improves the answer."""
    library = Subset(fragments_of(programs), bits=paper_costs(w).subroutine)
    return Sketch(Grammar(library=Rule("fragments", Opaque(library.cost) if greedy else library)), concrete_only=greedy)


def extended_sketch(w: float) -> Sketch:
    """Returns the grammar of any libraries, for drawings that must be redrawn exactly."""
    return Sketch(Grammar(library=Rule("subroutines", _any_library(w))), concrete_only=True)


def freehand_sketch(w: float) -> Sketch:
    """Returns the grammar for drawings made by hand.

    Besides the library, a program has the noise model's tolerance, and how often each subroutine is called, which
    prices a call. Both are free if they are in range.
    """
    tolerance = Opaque(lambda share: 0.0 if PARAMETERS.precision <= share <= 1 else math.inf)
    call_counts = Opaque(lambda counts: 0.0 if all(count >= 1 for count in counts) else math.inf)
    return Sketch(Grammar(library=Rule("freehand", _any_library(w), tolerance, call_counts)), concrete_only=True)


def _any_library(w: float) -> Opaque:
    """Returns a hole for any subroutines. A call is one line, in a subroutine as anywhere."""

    def bits(library: Library) -> float:
        lines = sum(map(length, library.bodies.values()))
        return math.inf if lines == math.inf else w * lines  # Infinity marks an illegal line, even if w is 0.

    return Opaque(bits)
