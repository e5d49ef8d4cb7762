"""Solves a small problem by scoring, shortest first, every program that makes a difference to the data's bits.

The problem is a `CandidateTable`: each observation's bits depend only on which of some Boolean *facts* about the
program hold. A *skeleton* is an assignment of the program's finite variables. `Skeletons` lists the cheapest one for
each combination of facts, and each is scored with a few NumPy calls.
"""

from __future__ import annotations

import numpy as np

from upsynth._engines.compiling.problem import UnsupportedError
from upsynth._engines.compiling.unknowns import Unknown
from upsynth._engines.table.candidates import CandidateTable
from upsynth._engines.table.skeletons import ProgramLength, Skeletons
from upsynth._engines.tracker import Tracker

MOST_WORK = 500_000_000
"""The limit on the number of programs times the table's entries. It takes a few seconds."""
ENTRIES_PER_CALL = 3000
"""The fixed cost of scoring one program, as a number of entries that take as long."""
ROUNDING_SLACK = 1e-4
"""If the hooks charge this many bits more than the table predicts, rounding has flipped a comparison."""


def solve(table: CandidateTable, program: Unknown, tracker: Tracker) -> None:
    """Gives the tracker the best program and the lower bound.

    Raises UnsupportedError if there are too many programs, or if the answer depends on rounding.
    """
    length = ProgramLength(program)
    skeletons = Skeletons(table.facts, [], length)
    if len(skeletons.bits) * (len(table.penalties) + ENTRIES_PER_CALL) > MOST_WORK:
        raise UnsupportedError
    row_floors, _ = table.cheapest(table.best_case)
    floor = length.least + row_floors.sum()
    for skeleton in np.argsort(skeletons.bits, kind="stable").tolist():
        extra_bits = skeletons.bits[skeleton]
        if floor + extra_bits >= tracker.goal or not tracker.seconds:
            tracker.prove(min(floor + extra_bits, tracker.target))
            return
        data_bits, chosen = table.score(skeletons.truths[skeleton])
        predicted = length.least + extra_bits + data_bits
        if predicted < tracker.goal:
            assignment = length.cheapest | skeletons.assignment(skeleton)
            if table.offer(tracker, program.read(assignment), chosen) > predicted + ROUNDING_SLACK:
                raise UnsupportedError
    tracker.prove(tracker.goal)
