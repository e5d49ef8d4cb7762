"""Shallow programs first. A solver may find none at all in a deep sketch, where a shallow one takes it a moment."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter

from attrs import evolve

from upsynth._engines.smt.session import GaveUpError
from upsynth._engines.tracker import Tracker
from upsynth._language.grammar import Grammar, Repeat

SHARE = 0.25
"""The part of the time left that one depth may use."""


def deepen(tracker: Tracker, solve: Callable[[Tracker], None]) -> None:
    """Offers the best program at each depth below the sketch's own, until one is too slow or brings no gain."""
    objective = tracker.objective
    for depth in range(1, objective.sketch.depth if is_recursive(objective.sketch.grammar) else 1):
        bounded = evolve(objective, sketch=evolve(objective.sketch, depth=depth))
        shallow = Tracker(bounded, tracker.observed, tracker.seconds * SHARE, tracker.target)
        with suppress(GaveUpError, TimeoutError):
            solve(shallow)
        if shallow.best:
            tracker.route = shallow.route
            tracker.offer_all(shallow.best.program, shallow.best.inputs)
        if not shallow.seconds or (tracker.best and not shallow.best):
            return


def is_recursive(grammar: Grammar) -> bool:
    uses = TopologicalSorter[str]()
    for symbol, rules in grammar.productions.items():
        parts = (part.item if isinstance(part, Repeat) else part for rule in rules for part in rule.parts)
        uses.add(symbol, *(part for part in parts if isinstance(part, str)))
    try:
        uses.prepare()
    except CycleError:
        return True
    return False
