"""The grammar of the domain `library`: the program is the library, at w bits a line."""

from __future__ import annotations

from collections.abc import Sequence

from upsynth import Grammar, Opaque, Rule, Sketch, Subset
from upsynth_library.language.statements import Library, length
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
    """Any subroutines. A call is one line, in a subroutine as anywhere."""

    def bits(library: Library) -> float:
        lines = sum(map(length, library.bodies.values()))
        return lines if lines == float("inf") else w * lines

    return Sketch(Grammar(library=Rule("subroutines", Opaque(bits))), concrete_only=True)
