"""Algorithm 2 of the supplement, as written: the oracle for tests and the baseline for speed."""

from __future__ import annotations

from upsynth._engines.compiling.problem import compile_problem
from upsynth._engines.compiling.tree import unknown_program
from upsynth._engines.smt.session import Session
from upsynth._engines.tracker import Tracker
from upsynth._objective.bits import TOLERANCE
from upsynth._symbolic.terms import Pool


def solve(tracker: Tracker) -> None:
    pool = Pool()
    session = Session(compile_problem(tracker, unknown_program(tracker.objective, pool, plain=True), pool), tracker)
    most = tracker.goal
    session.limit(most)
    while (found := session.find()) is not None:
        most = found - TOLERANCE / 2
        session.limit(most)
    tracker.prove(min(most, tracker.target))
