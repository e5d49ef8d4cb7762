"""Connects the greedy library learner of Wang and Fan (2020) to the core, and rewrites new drawings with its library.

A `Fragment` is a tuple of drawing commands: one is a plain line, and more are a subroutine. A library and a drawing's
program are both sets of fragments, which the core takes as dicts to True. `Pricing` asks the domain's hooks what things
cost, so a user's override of the costs steers the search.
"""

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
    # A line can be priced only as part of the input of a drawing that could use it.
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
    """Returns what the line adds to the cost of the drawing's program."""
    return pricing.input(drawing, {line: True}, over=pricing.input(drawing, {}))
