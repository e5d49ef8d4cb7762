"""Turns the programs that a search reported into a model's alternatives, and bounds their share of the posterior.

The posterior gives each program a probability in proportion to 2 ** -bits. Programs that behave alike are equivalent.
An alternative is the shortest program of one such class, with the others attached. The coverage is a lower bound on the
probability that the listed alternatives hold: it needs a bound on the programs that the search did not report.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from attrs import evolve

from upsynth._engines.runners_up.request import Request
from upsynth._engines.tracker import Tracker
from upsynth._model.model import Alternative, Equivalent, Model
from upsynth._objective.bits import Solution, is_same_total
from upsynth._objective.counts import CountedValues
from upsynth._scheduling.alternatives import Report
from upsynth._scheduling.findings import Findings

NEGLIGIBLE_SHARE = 1e-4
"""An alternative's longest equivalents are left out while they add up to less than this share of its weight."""


def with_posterior(model: Model, found: Findings, top: int) -> Model:
    """Returns the model with its best program and `top - 1` runners-up, which the domain may choose."""
    classes = found.programs.classes(model.sketch, Solution(model.program, model.inputs, model.bits))
    best, *others = map(_alternative, classes)
    chosen = model.domain.call("upsynth_alternatives", best=best, others=others)
    listed = [best, *(others if chosen is None else chosen)][:top]

    # These are odds relative to the best program. `found.bounds` has a key for each sketch (a part of the grammar).
    least = model.bits.total
    reported = math.fsum(2 ** (least - report.solution.bits.total) for members in classes for report in members)
    unreported = sum(found.unreported.get(sketch, math.inf) for sketch in found.bounds)
    share = math.fsum(alternative.odds(least) for alternative in listed) / (reported + unreported)
    return evolve(model, coverage=min(1.0, share) if unreported < math.inf else None).with_alternatives(listed)


def tied_models(model: Model, runs: float, seconds: float) -> list[Model]:
    """Returns a model for each other program of the sketch that is just as short and fits just as well.

    They are enumerated in this process, if that takes at most about so many `runs` of the hooks.
    """
    from upsynth._engines.runners_up.enumeration import enumerate_runners_up  # Only workers need it otherwise.

    found: list[Solution] = []

    def collect(topic: str, news: Any) -> None:
        if topic == "alternatives":
            found.extend(solution for _, solution in news)

    bits = model.bits
    tracker = Tracker(model.objective, CountedValues.of(model.observations), seconds, bits.total, collect)
    request = Request(
        top=1, best_total=bits.total, best_length=bits.program, last_total=bits.total, runs=runs, with_longer=False
    )
    enumerate_runners_up(request, tracker)
    return [
        evolve(model, program=other.program, inputs=other.inputs, bits=other.bits)
        for other in found
        if is_same_total(other.bits.total, bits.total)
        and is_same_total(other.bits.program, bits.program)
        and other.program != model.program
    ]


def _alternative(members: Sequence[Report]) -> Alternative:
    """Returns the alternative for a class of equivalent programs, which are given shortest first."""
    first, *others = members
    equivalents = [Equivalent(other.solution.program, other.sketch, other.solution.bits.total) for other in others]
    spare_odds = NEGLIGIBLE_SHARE
    while equivalents:
        spare_odds -= 2 ** (first.solution.bits.total - equivalents[-1].total)
        if spare_odds <= 0:
            break
        equivalents.pop()
    solution = first.solution
    return Alternative(solution.program, solution.inputs, first.sketch, solution.bits, equivalents=tuple(equivalents))
