"""Iterative deepening, as a warm start.

A solver may find no program at all in a deep sketch, where a shallow one takes it only a moment.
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
    """Offers the best program at each depth below the sketch's own, until one is too slow or brings no gain."""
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
    """The objective with the finite depth that a compiled route needs."""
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
            tracker.route = news[1]
            tracker.keep(news[0])

    shallow = Tracker(
        as_compiled(objective), tracker.observed, tracker.seconds * TIME_SHARE_PER_DEPTH, tracker.target, forward
    )
    with suppress(GaveUpError, TimeoutError):
        solve(shallow)
    return None
