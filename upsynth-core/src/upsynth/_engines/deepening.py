"""Solves a recursive grammar at smaller depths than its own, to get a first program.

A solver may find no program at all in a deep sketch (a grammar with a bound on its depth), where a shallow one takes it
only a moment. Each shallow solve has its own `Tracker`, the record of a solve's best program and lower bound. Only
programs are passed back, since a bound for a shallow sketch says nothing of the deep one.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from attrs import evolve

from upsynth._engines.smt.session import GaveUpError
from upsynth._engines.tracker import Tracker
from upsynth._language.grammar import SHALLOW
from upsynth._objective.description_length import Objective

TIME_SHARE_PER_DEPTH = 0.25
"""The share of the remaining time that one depth may use."""


def deepen(tracker: Tracker, solve: Callable[[Tracker], None]) -> None:
    """Iterative deepening: solves at each depth below the sketch's own, until one is too slow or brings no gain."""
    objective = tracker.objective
    if not objective.sketch.grammar.is_recursive:
        return
    for depth in range(1, objective.sketch.depth):
        bounded = evolve(objective, sketch=evolve(objective.sketch, depth=depth))
        shallow = Tracker(bounded, tracker.observed, tracker.seconds * TIME_SHARE_PER_DEPTH, tracker.target)
        with suppress(GaveUpError, TimeoutError):
            solve(shallow)
        if shallow.best:
            tracker.route = shallow.route
            tracker.offer_all(shallow.best.program, shallow.best.inputs)
        if not shallow.seconds or (tracker.best and not shallow.best):
            return


def as_compiled(objective: Objective) -> Objective:
    """Returns the objective with the finite depth that a compiled route needs, if its author stated none."""
    sketch = objective.sketch
    return evolve(objective, sketch=evolve(sketch, depth=SHALLOW)) if sketch.is_unbounded else objective


def solve_within_bounds(tracker: Tracker, solve: Callable[[Tracker], None]) -> None:
    """Runs a compiled route. For a sketch that states no depth, it only offers the best shallow program.

    The general search then goes on from that program, and only it can prove anything about the whole sketch.
    """
    objective = tracker.objective
    if not objective.sketch.is_unbounded:
        return solve(tracker)

    def forward(topic: str, news: Any) -> None:
        if topic == "solution":
            solution, tracker.route = news
            tracker.keep(solution)

    shallow = Tracker(
        as_compiled(objective), tracker.observed, tracker.seconds * TIME_SHARE_PER_DEPTH, tracker.target, forward
    )
    with suppress(GaveUpError, TimeoutError):
        solve(shallow)
    return None
