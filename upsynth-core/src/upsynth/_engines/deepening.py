"""Iterative deepening, as a warm start.

A solver may find no program at all in a deep sketch, where a shallow one takes it only a moment.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter

from attrs import evolve

from upsynth._engines.smt.session import GaveUpError
from upsynth._engines.tracker import Tracker
from upsynth._language.grammar import Grammar, Repeat

TIME_SHARE_PER_DEPTH = 0.25
"""The share of the remaining time that one depth may use."""


def deepen(tracker: Tracker, solve: Callable[[Tracker], None]) -> None:
    """Offers the best program at each depth below the sketch's own, until one is too slow or brings no gain."""
    objective = tracker.objective
    if not is_recursive(objective.sketch.grammar):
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


def is_recursive(grammar: Grammar) -> bool:
    """Whether some non-terminal can occur inside itself."""
    dependencies = TopologicalSorter[str]()
    for symbol, rules in grammar.productions.items():
        parts = (part.item if isinstance(part, Repeat) else part for rule in rules for part in rule.parts)
        dependencies.add(symbol, *(part for part in parts if isinstance(part, str)))
    try:
        dependencies.prepare()
    except CycleError:
        return True
    return False
