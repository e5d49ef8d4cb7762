"""Algorithm 2 of the supplement, as written: the oracle for tests and the baseline for speed."""

from __future__ import annotations

from upsynth._engines.compiling.problem import compile_problem
from upsynth._engines.routes import compiled
from upsynth._engines.smt.session import Session
from upsynth._engines.tracker import Tracker
from upsynth._objective.bits import TOLERANCE


def solve(tracker: Tracker) -> None:
    tracker.route = "reference"
    session = Session(compile_problem(tracker, *compiled(tracker.objective, tracker.values[0], plain=True)), tracker)
    most = tracker.goal
    session.limit(most)
    while (found := session.find()) is not None:
        most = found - TOLERANCE / 2
        session.limit(most)
    tracker.prove(min(most, tracker.target))
