"""Proposes the library of the paper's greedy loop, and rewrites new drawings with it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial

from upsynth import Node, Objective, Pricing, Proposal, TimeBudget
from upsynth_library.drawing.table import short_program
from upsynth_library.geometry.strokes import Drawing
from upsynth_library.library.paper.fragments import Fragment, rewritten, subsets, usable_lines
from upsynth_library.library.paper.greedy import FragmentCosts, greedy


def propose(objective: Objective, drawings: Sequence[Drawing], budget: TimeBudget) -> Iterator[Proposal]:
    """Yields the greedy loop's answer. Its trace is the loss with no library, and after each iteration."""
    pricing = Pricing(objective)
    programs = [short_program(drawing, objective.settings["tolerance"]) for drawing in drawings]
    examples = dict(zip(programs, drawings, strict=True))
    users = {line: drawing for program, drawing in examples.items() for line in usable_lines(program, subsets(program))}
    no_library = pricing.program(Node("fragments", {}))
    costs = FragmentCosts(
        line=cache(lambda line: _line_price(pricing, users[line], line)),
        subroutine=cache(lambda fragment: pricing.program(Node("fragments", {fragment: True}), over=no_library)),
    )
    result = greedy(Counter(programs), costs, budget)
    inputs = tuple(dict.fromkeys(result.programs[program], True) for program in programs)
    yield Proposal(Node("fragments", dict.fromkeys(result.library, True)), inputs, tuple(result.losses))


def infer(objective: Objective, library: Mapping[Fragment, bool], drawing: Drawing) -> dict[Fragment, bool]:
    """Returns the cheapest lines for a new drawing, under a library that is already learned."""
    program = short_program(drawing, objective.settings["tolerance"])
    fragments = [fragment for fragment, is_present in library.items() if is_present]
    return dict.fromkeys(rewritten(program, fragments, partial(_line_price, Pricing(objective), drawing)), True)


def _line_price(pricing: Pricing, drawing: Drawing, line: Fragment) -> float:
    return pricing.input(drawing, {line: True}, over=pricing.input(drawing, {}))
