"""The reference engine: Algorithm 2 in the supplement of Ellis and others (2015), with no optimisations.

The whole description length is compiled to one formula, and Z3 is asked for a shorter description until there is none.
It is the oracle for tests, and the baseline for speed.
"""

from __future__ import annotations

from upsynth._engines.compiling.problem import compile_problem
from upsynth._engines.routes import compiled
from upsynth._engines.smt.session import Session
from upsynth._engines.tracker import Tracker
from upsynth._objective.bits import TOLERANCE


def solve(tracker: Tracker) -> None:
    """Gives the tracker each description that Z3 finds, and at the end the lower bound that this proves."""
    tracker.route = "reference"
    program, pool = compiled(tracker.objective, tracker.values[0], as_published=True)
    session = Session(compile_problem(tracker, program, pool), tracker)
    most_bits = tracker.goal
    session.limit(most_bits)
    while (found_bits := session.find()) is not None:
        most_bits = found_bits - TOLERANCE / 2
        session.limit(most_bits)
    tracker.prove(min(most_bits, tracker.target))
