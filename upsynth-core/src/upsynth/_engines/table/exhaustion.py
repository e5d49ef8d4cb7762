"""Scores every program that a table can tell apart, when they are few."""

from __future__ import annotations

import numpy as np

from upsynth._engines.compiling.problem import UnsupportedError
from upsynth._engines.compiling.unknowns import Unknown
from upsynth._engines.table.candidates import Table
from upsynth._engines.table.skeletons import Length, Skeletons
from upsynth._engines.tracker import Tracker

MOST_WORK = 500_000_000
"""Programs times entries: a few seconds."""
OVERHEAD = 3000
"""What scoring one program costs beyond its entries, in entries."""


def solve(table: Table, program: Unknown, tracker: Tracker) -> None:
    length = Length(program)
    skeletons = Skeletons(table.facts, [], length)
    if len(skeletons.bits) * (len(table.penalties) + OVERHEAD) > MOST_WORK:
        raise UnsupportedError
    floor = length.least + table.cheapest(table.best_case)[0].sum()
    for skeleton in np.argsort(skeletons.bits, kind="stable").tolist():
        bits = skeletons.bits[skeleton]
        if floor + bits >= tracker.goal or not tracker.seconds:
            tracker.prove(min(floor + bits, tracker.target))
            return
        cost, chosen = table.score(skeletons.truths[skeleton])
        if length.least + bits + cost < tracker.goal:
            answer = length.cheapest | skeletons.answer(skeleton)
            if table.offer(tracker, program.read(answer), chosen) > length.least + bits + cost + 1e-4:
                raise UnsupportedError  # Rounding has flipped a comparison, so leave it to exact arithmetic.
    tracker.prove(tracker.goal)
