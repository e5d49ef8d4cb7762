"""The grammar of the domain `library`: the program is the library, at w bits a line."""

from __future__ import annotations

import math
from collections.abc import Sequence

from upsynth import Grammar, Opaque, Rule, Sketch, Subset
from upsynth_library.language.statements import Library, length
from upsynth_library.library.freehand.parameters import PARAMETERS
from upsynth_library.library.paper.fragments import Fragment, fragments_of
from upsynth_library.library.paper.greedy import FragmentCosts


def paper_costs(w: float) -> FragmentCosts:
    """A subroutine's size is that of its lines fully expanded."""
    return FragmentCosts(lambda line: 1.0, lambda fragment: w * len(fragment))


def paper_sketch(programs: Sequence[Fragment], w: float, greedy: bool) -> Sketch:
    """Any set of fragments. For the greedy method the set is opaque, so that no search goes on from its answer."""
    library = Subset(fragments_of(programs), bits=paper_costs(w).subroutine)
    return Sketch(Grammar(library=Rule("fragments", Opaque(library.cost) if greedy else library)), concrete_only=greedy)


def extended_sketch(w: float) -> Sketch:
    return Sketch(Grammar(library=Rule("subroutines", _any_library(w))), concrete_only=True)


def freehand_sketch(w: float) -> Sketch:
    """A library, the tolerance of the graded noise model, and how often each part is called, which prices its name."""
    tolerance = Opaque(lambda share: 0.0 if PARAMETERS.precision <= share <= 1 else math.inf)
    call_counts = Opaque(lambda counts: 0.0 if all(count >= 1 for count in counts) else math.inf)
    return Sketch(Grammar(library=Rule("freehand", _any_library(w), tolerance, call_counts)), concrete_only=True)


def _any_library(w: float) -> Opaque:
    """Any subroutines. A call is one line, in a subroutine as anywhere."""

    def bits(library: Library) -> float:
        lines = sum(map(length, library.bodies.values()))
        return lines if lines == math.inf else w * lines

    return Opaque(bits)
