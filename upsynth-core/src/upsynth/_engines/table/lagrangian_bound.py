"""A Lagrangian bound on a table.

Let each row pay a price for each fact that it relies on, and let the program be paid the same for each fact that it
makes true. Rows and program then separate, and each is solved exactly. At any prices the sum of their minima is a lower
bound, and subgradient steps raise it. It usually meets the best program; if not, it rules out most candidates.
"""

from __future__ import annotations

import math
from itertools import count

import numpy as np

from upsynth._engines.compiling.unknowns import Unknown
from upsynth._engines.table.best_program import BestProgram, Response
from upsynth._engines.table.candidates import Flags, Floats, Indexes, Table
from upsynth._engines.tracker import Tracker

FIRST_STEP, LAST_STEP = 1.5, 0.01
PATIENCE = 15
"""The step is halved after this many rounds in which the gap barely closes."""
DEFLECTION = 0.7
"""How much of the last direction is kept, which damps zigzags."""
PROMISING, DESCENT_EVERY = 1.02, 4
"""A program within this factor of the best is worth improving, in one round of so many."""


def tighten(table: Table, program: Unknown, tracker: Tracker) -> Table:
    """Offers good programs and proves what it can. Returns a table that still holds every better description."""
    best_program = BestProgram(table.facts, program)
    descent = _Descent(table, program, tracker, best_program)
    descent.start()
    prices = direction = np.zeros(len(table.link_facts))
    best, floors, step, stalled = -math.inf, None, FIRST_STEP, 0
    rounds = count()
    while step > LAST_STEP and tracker.seconds and not tracker.proven and tracker.target < math.inf:
        asked = prices[table.entry_links]
        costs = table.costs(np.minimum(asked, table.penalties))
        least, chosen = table.cheapest(costs)
        paid = _by_fact(table, table.link_facts, prices)
        response = best_program.at(paid)
        bound = float(least.sum() + response.bits - paid[response.holds].sum())
        stalled = 0 if bound > best + (tracker.target - bound) / 1000 else stalled + 1
        if stalled > PATIENCE:
            step, stalled = step / 2, 0
        if bound > best:
            best, floors = bound, bound + costs - least[table.candidate_rows]
            tracker.prove(min(bound, tracker.target))
        descent.improve(response, persist=next(rounds) % DESCENT_EVERY == 0)
        slope = -response.holds[table.link_facts].astype(float)
        slope[table.entry_links[_entries_of(table, chosen) & (asked < table.penalties)]] += 1
        direction = slope + DEFLECTION * direction
        direction[(prices <= 0) & (direction < 0)] = 0
        if not direction.any():
            break
        prices = np.maximum(0, prices + step * (tracker.target - bound) / (direction @ direction) * direction)
    return table if floors is None or tracker.proven else table.keeping(floors <= tracker.goal)


def _by_fact(table: Table, facts: Indexes, amounts: Floats) -> Floats:
    return np.asarray(np.bincount(facts, amounts, len(table.facts)), dtype=float)


def _entries_of(table: Table, chosen: Indexes) -> Flags:
    flags = np.zeros(len(table.best_case), dtype=bool)
    flags[chosen] = True
    return flags[table.entry_candidates]


class _Descent:
    """Finds good programs: in turn, the best inputs for the program and the best program for those inputs."""

    def __init__(self, table: Table, program: Unknown, tracker: Tracker, best_program: BestProgram) -> None:
        self._table, self._program, self._tracker, self._best_program = table, program, tracker, best_program
        finite = table.penalties[np.isfinite(table.penalties)]
        self._stakes = np.minimum(table.penalties, 1000 + finite.max(initial=0.0))
        self._seen: set[bytes] = set()

    def start(self) -> None:
        """Begins from the program that has the most support among all the candidates."""
        self.improve(self._respond(self._stakes), persist=True)

    def improve(self, response: Response, persist: bool) -> None:
        table, tracker = self._table, self._tracker
        while (key := np.packbits(response.holds).tobytes()) not in self._seen and tracker.seconds:
            self._seen.add(key)
            cost, chosen = table.score(response.holds)
            if response.bits + cost < tracker.goal:
                table.offer(tracker, self._program.read(response.answer), chosen)
            elif not persist or response.bits + cost > tracker.target * PROMISING:
                return
            if cost == math.inf:
                chosen = table.cheapest(table.costs(np.where(response.holds[table.entry_facts], 0, self._stakes)))[1]
            response = self._respond(self._stakes * _entries_of(table, chosen))

    def _respond(self, stakes: Floats) -> Response:
        return self._best_program.at(_by_fact(self._table, self._table.entry_facts, stakes))
