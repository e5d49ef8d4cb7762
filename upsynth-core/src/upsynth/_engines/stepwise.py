"""The back end for programs that are sequences of steps: branch and bound, with each observation's surviving inputs.

It suits inputs that are many but can be listed, such as permutations, which a solver must search one by one and NumPy
takes all at once.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import frozen

from upsynth._data import Node
from upsynth._engines.automata import Tracks
from upsynth._engines.ledger import Floats, Indexes, Ledger
from upsynth._engines.relaxation import Level, Relaxation
from upsynth._engines.tracker import Tracker

FIRST_WIDTH = 1500
"""The first search takes this many of each observation's most promising inputs."""
MOST_CELLS = 40_000_000


def solve(tracker: Tracker) -> None:
    tracks = Tracks(tracker.objective)
    ledgers = [Ledger(tracker.objective, tracks.function, value) for value in tracker.values]
    relaxation = Relaxation(tracker, tracks, ledgers)
    bounds = [bits * weight for bits, weight in zip(relaxation.bounds, tracker.weights, strict=True)]
    root = tracks.bits + sum(float(bits.min()) for bits in bounds)
    tracker.prove(root)
    if root >= tracker.goal:
        return
    # An input's regret is how far it lifts the bound. One whose regret closes the gap is never needed.
    regrets = [bits - bits.min() for bits in bounds]
    ranks = [np.argsort(regret, kind="stable") for regret in regrets]
    rows = sum(len({edge.emitted for edges in level.edges for edge in edges}) + 1 for level in relaxation.levels)
    widest = max(1, MOST_CELLS // (max(1, rows) * len(ledgers)))
    for width in sorted({min(FIRST_WIDTH, widest), widest}):
        ranked = list(zip(ranks, regrets, strict=True))
        chosen = [rank[:width][regret[rank[:width]] < tracker.goal - root] for rank, regret in ranked]
        _Search(tracker, tracks, ledgers, relaxation.levels, chosen).run()
        left_out = min((regret[rank[width]] for rank, regret in ranked if len(rank) > width), default=math.inf)
        tracker.prove(min(root + float(left_out), tracker.goal))
        if tracker.proven or tracker.bound == math.inf:
            return
    tracker.post("note", "The proof would need too much memory, so the search kept to the likeliest inputs.")


@frozen(eq=False)
class _Fork:
    """The edges out of one state."""

    commands: Sequence[Node]
    bits: Floats
    rows: Indexes
    afters: Sequence[int]


@frozen(eq=False)
class _Table:
    """One level. `costs` has a row for each emitted value, and a column for each input of each observation."""

    forks: Sequence[_Fork]
    costs: Floats
    prices: Floats


class _Search:
    """An exact search among the `chosen` inputs of each observation."""

    def __init__(
        self,
        tracker: Tracker,
        tracks: Tracks,
        ledgers: Sequence[Ledger],
        levels: Sequence[Level],
        chosen: Sequence[Indexes],
    ) -> None:
        self.tracker, self.tracks, self.ledgers, self.chosen = tracker, tracks, ledgers, chosen
        self.numbers = np.concatenate(chosen)
        self.owners = np.repeat(np.arange(len(chosen)), [len(each) for each in chosen])
        self.observations = np.arange(len(chosen))
        self.weights = np.array(tracker.weights, dtype=float)[self.owners]
        self.tables = [self._table(level) for level in levels]
        self.path: list[Any] = [None] * len(levels)

    def _table(self, level: Level) -> _Table:
        prices: dict[Any, float] = {}
        for edge in (edge for edges in level.edges for edge in edges):
            prices[edge.emitted] = min(edge.bits, prices.get(edge.emitted, math.inf))
        costs = np.empty((len(prices), len(self.owners)))
        end = 0
        for ledger, chosen in zip(self.ledgers, self.chosen, strict=True):
            if not self.tracker.seconds:
                raise TimeoutError
            row, start, end = ledger.rows(level.step, chosen), end, end + len(chosen)
            for i, emitted in enumerate(prices):
                costs[i, start:end] = row(emitted)
        costs *= self.weights
        places = {emitted: i for i, emitted in enumerate(prices)}
        forks = [
            _Fork(
                [edge.command for edge in edges],
                np.array([edge.bits for edge in edges]),
                np.array([places[edge.emitted] for edge in edges], dtype=np.intp),
                [edge.after for edge in edges],
            )
            for edges in level.edges
        ]
        return _Table(forks, costs, np.array(list(prices.values())))

    def run(self) -> None:
        spent = self.weights * np.concatenate([a.base(b) for a, b in zip(self.ledgers, self.chosen, strict=True)])
        shares = self.weights / sum(self.tracker.weights)
        self.ahead = [np.zeros(len(spent))]
        for table in reversed(self.tables):
            least = (table.costs + np.outer(table.prices, shares)).min(0, initial=math.inf)
            self.ahead.insert(0, self.ahead[0] + least)
        self._visit(0, 0, self.tracks.bits, np.arange(len(spent)), spent)

    def _visit(self, depth: int, state: int, paid: float, alive: Indexes, spent: Floats) -> None:
        """`paid` is the bits of the commands so far, and `spent` is what they leave each input that is `alive` with."""
        tracker, owners = self.tracker, self.owners[alive]
        if not tracker.seconds:
            raise TimeoutError
        if depth == len(self.tables):
            return self._offer(alive, spent, owners)
        table = self.tables[depth]
        fork = table.forks[state]
        costs = table.costs[fork.rows[:, None], alive] + spent
        totals = costs + self.ahead[depth + 1][alive]
        least = np.minimum.reduceat(totals, owners.searchsorted(self.observations), axis=1)
        bounds = least.sum(1) + fork.bits + paid
        for i in bounds.argsort(kind="stable").tolist():
            if not bounds[i] < tracker.goal:
                break
            kept = totals[i] - least[i][owners] < tracker.goal - bounds[i]
            self.path[depth] = fork.commands[i]
            self._visit(depth + 1, fork.afters[i], paid + fork.bits[i], alive[kept], costs[i][kept])
        return None

    def _offer(self, alive: Indexes, spent: Floats, owners: Indexes) -> None:
        best = np.lexsort((spent, owners))[owners.searchsorted(self.observations)]
        inputs = [ledger.input(int(n)) for ledger, n in zip(self.ledgers, self.numbers[alive[best]], strict=True)]
        self.tracker.offer(self.tracks.program(self.path), inputs)
