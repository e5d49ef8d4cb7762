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

from upsynth._engines.stepwise.relaxation import Level, Relaxation
from upsynth._engines.stepwise.step_costs import Floats, Indexes, StepCosts
from upsynth._engines.stepwise.step_graph import Tracks
from upsynth._engines.tracker import Tracker
from upsynth._language.programs import Node

FIRST_WIDTH = 1500
"""The first search takes this many of each observation's most promising inputs."""
MOST_CELLS = 40_000_000
CELLS_A_VISIT = 4000
"""A visit, or a table's turn in a sweep, takes as long as so many cells do, on top of its own cells."""
SWEEPS, STALLED = 6, 0.15
"""Tightening stops after so many sweeps, or when one closes less than this share of the gap."""
FEW_DELAY = 1000
"""Few observations gain little from tightening. Over their number cubed, this is how many sweeps' work it waits for."""
DEAR = 1e7
"""Stands for infinity where bits are subtracted. A lower cost keeps a bound true."""


class _TooWideError(Exception):
    """The tables of these inputs would pass `MOST_CELLS`."""


def solve(tracker: Tracker) -> None:
    tracks = Tracks(tracker.objective)
    step_costs = [StepCosts(tracker.objective, tracks.function, value) for value in tracker.values]
    relaxation = Relaxation(tracker, tracks, step_costs)
    bounds = [bits * weight for bits, weight in zip(relaxation.bounds, tracker.weights, strict=True)]
    root = tracks.bits + sum(float(bits.min()) for bits in bounds)
    tracker.prove(root)
    if root >= tracker.goal:
        return
    # An input's regret is how far it lifts the bound. One whose regret closes the gap is never needed.
    ranks = [np.argsort(bits, kind="stable") for bits in bounds]
    regrets = [bits[rank] - bits.min() for bits, rank in zip(bounds, ranks, strict=True)]

    def search(width: int) -> None:
        counts = [max(1, min(width, int(regret.searchsorted(tracker.goal - root)))) for regret in regrets]
        chosen = [rank[:count] for rank, count in zip(ranks, counts, strict=True)]
        regret = np.concatenate([each[:count] for each, count in zip(regrets, counts, strict=True)])
        try:
            built = _Search(tracker, tracks, step_costs, relaxation.levels, chosen, root, regret)
        except _TooWideError:
            built = None  # Leaving the handler frees the tables, before narrower ones are built.
        if built is None:
            return search(max(counts) // 2)
        built.run()
        left_out = min((each[width] for each in regrets if len(each) > width), default=math.inf)
        return tracker.prove(min(root + float(left_out), tracker.goal))

    for width in (FIRST_WIDTH, max(map(len, ranks))):
        search(width)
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
    """One level. `costs` has a row for each emitted value, and a column for each input of each observation.

    `prices` has the fewest bits of a command that emits each value. `least` is each column's least cost, with its
    observation's share of that price.
    """

    forks: Sequence[_Fork]
    costs: Floats
    prices: Floats
    least: Floats


@frozen(eq=False)
class _Ahead:
    """For each step from `depth` on, the `least` that it adds to each input, and the sum over the steps `after` it."""

    depth: int
    least: Floats
    after: Floats

    @classmethod
    def of(cls, least: Floats, depth: int) -> _Ahead:
        after = np.zeros_like(least)
        after[:-1] = least[:0:-1].cumsum(0)[::-1]
        return cls(depth, least, after)


class _Search:
    """An exact search among the `chosen` inputs of each observation, whose `regrets` are above the bound `root`."""

    def __init__(
        self,
        tracker: Tracker,
        tracks: Tracks,
        step_costs: Sequence[StepCosts],
        levels: Sequence[Level],
        chosen: Sequence[Indexes],
        root: float,
        regrets: Floats,
    ) -> None:
        self.tracker, self.tracks, self.step_costs, self.chosen = tracker, tracks, step_costs, chosen
        self.numbers: Indexes = np.concatenate(chosen)
        self.owners = np.repeat(np.arange(len(chosen)), [len(each) for each in chosen])
        self.observations = np.arange(len(chosen))
        self.weights = np.array(tracker.weights, dtype=float)[self.owners]
        self.tables: list[_Table] = []
        self.path: list[Any] = [None] * len(levels)
        self.steps: list[int] = []
        """Each table's place in the path. A step that leaves no choice is paid for at the start, and has no table."""
        self.paid = tracks.bits
        self.spent = self.weights * np.concatenate([a.base(b) for a, b in zip(step_costs, chosen, strict=True)])
        for step, level in enumerate(levels):
            table = self._table(level, tracker.goal - root, regrets)
            if [list(fork.afters) for fork in table.forks] == [[0]]:
                (fork,) = table.forks
                self.path[step], self.paid = fork.commands[0], self.paid + fork.bits[0]
                self.spent += table.costs[fork.rows[0]]
            else:
                self.tables.append(table)
                self.steps.append(step)
        self.rows_from = [sum(len(each.prices) for each in self.tables[depth:]) for depth in range(len(levels))]
        self.work, self.delay = 0, max(2.0, FEW_DELAY / len(chosen) ** 3)
        self.dues = [0] * len(levels)
        """For each depth, the work done below it since a bound was last tightened there."""

    def _table(self, level: Level, gap: float, regrets: Floats) -> _Table:
        prices: dict[Any, float] = {}
        for edge in (edge for edges in level.edges for edge in edges):
            prices[edge.emitted] = min(edge.bits, prices.get(edge.emitted, math.inf))
        cells = 2 * len(prices) * len(self.owners) + sum(table.costs.size for table in self.tables)
        if cells > MOST_CELLS and len(self.owners) > len(self.chosen):
            raise _TooWideError
        costs = np.empty((len(prices), len(self.owners)))
        end = 0
        for own, chosen in zip(self.step_costs, self.chosen, strict=True):
            if not self.tracker.seconds:
                raise TimeoutError
            row, start, end = own.rows(level.step, chosen), end, end + len(chosen)
            for i, emitted in enumerate(prices):
                costs[i, start:end] = row(emitted)
        costs *= self.weights
        # What each value adds to the bound, if the step must emit it. One that closes the gap is never needed.
        shared = np.outer(list(prices.values()), self.weights / sum(self.tracker.weights))
        shared += costs
        least = shared.min(0, initial=math.inf)
        shared += regrets - np.where(least < math.inf, least, 0)
        needed = self._each_least(shared, self.owners).sum(1) < gap
        places = {emitted: i for i, emitted in enumerate(e for e, kept in zip(prices, needed, strict=True) if kept)}
        forks = []
        for every in level.edges:
            edges = [edge for edge in every if edge.emitted in places]
            bits, rows = np.array([e.bits for e in edges]), np.array([places[e.emitted] for e in edges], dtype=np.intp)
            forks.append(_Fork([edge.command for edge in edges], bits, rows, [edge.after for edge in edges]))
        return _Table(forks, costs[needed], np.array(list(prices.values()))[needed], least)

    def _each_least(self, rows: Floats, owners: Indexes) -> Floats:
        """Each row's least value for each observation."""
        return np.minimum.reduceat(rows, owners.searchsorted(self.observations), axis=1)

    def run(self) -> None:
        every = np.arange(len(self.spent))
        least = np.array([table.least for table in self.tables]).reshape(-1, len(every))
        if self.paid + self._each_least(self.spent[None], self.owners).sum() < self.tracker.goal:
            self._visit(0, 0, self.paid, every, self.spent, _Ahead.of(least, 0), every)

    def _visit(
        self, depth: int, state: int, paid: float, alive: Indexes, spent: Floats, ahead: _Ahead, columns: Indexes
    ) -> None:
        """`paid` is the bits of the commands so far, and `spent` is what they leave each input that is `alive` with.

        `ahead` bounds what the steps to come add to those inputs, which are its `columns`. It is tightened only
        when the search below has taken longer than that would.
        """
        tracker, owners = self.tracker, self.owners[alive]
        if not tracker.seconds:
            raise TimeoutError
        if depth == len(self.tables):
            return self._offer(alive, spent, owners)
        table = self.tables[depth]
        fork = table.forks[state]
        costs = table.costs[fork.rows[:, None], alive] + spent
        self.work += CELLS_A_VISIT + costs.size
        sweep = CELLS_A_VISIT * (len(self.tables) - depth) + self.rows_from[depth] * len(alive)
        waiting, ranked = set(range(len(costs))), None
        while waiting:
            if self.dues[depth] > self.delay * sweep and tracker.goal < math.inf:
                least = self._tightened(depth, paid, alive, spent, ahead.least[depth - ahead.depth :, columns])
                ahead, columns, ranked, self.dues[depth] = _Ahead.of(least, depth), np.arange(len(alive)), None, 0
            if ranked is None:
                totals = costs + ahead.after[depth - ahead.depth][columns]
                best = self._each_least(totals, owners)
                bounds = best.sum(1) + fork.bits + paid
                ranked = filter(waiting.__contains__, bounds.argsort(kind="stable").tolist())
            if not bounds[i := next(ranked)] < tracker.goal:
                break
            (kept,) = (totals[i] - best[i][owners] < tracker.goal - bounds[i]).nonzero()
            self.path[self.steps[depth]], before = fork.commands[i], self.work
            waiting.remove(i)
            self._visit(
                depth + 1, fork.afters[i], paid + fork.bits[i], alive[kept], costs[i][kept], ahead, columns[kept]
            )
            self.dues[depth] += self.work - before
        return None

    def _tightened(self, depth: int, paid: float, alive: Indexes, spent: Floats, least: Floats) -> Floats:
        """Shares out each price so that all observations like its value equally (min-sum diffusion).

        Any shares that add up to the price give a true bound. These charge most to those that would gain by it alone.
        """
        owners, is_dead, least = self.owners[alive], least == math.inf, np.minimum(least, DEAR)
        sizes, total = np.bincount(owners), np.minimum(spent, DEAR) + least.sum(0)
        tables = [(table.costs[:, alive], table.prices) for table in self.tables[depth:]]
        gap = self.tracker.goal - paid - self._each_least(total[None], owners).sum()
        for _ in range(SWEEPS):
            for (costs, prices), own in zip(tables, least, strict=True):
                total -= own
                best = np.minimum(self._each_least(costs + total, owners), DEAR)
                shares = ((prices + best.sum(1)) / len(sizes))[:, None] - best
                own[:] = (costs + shares.repeat(sizes, axis=1)).min(0, initial=DEAR)
                total += own
            before, gap = gap, self.tracker.goal - paid - self._each_least(total[None], owners).sum()
            if not 0 < gap < (1 - STALLED) * before or not self.tracker.seconds:
                break
        return np.where(is_dead, math.inf, least)

    def _offer(self, alive: Indexes, spent: Floats, owners: Indexes) -> None:
        best = np.lexsort((spent, owners))[owners.searchsorted(self.observations)]
        inputs = [own.input(int(n)) for own, n in zip(self.step_costs, self.numbers[alive[best]], strict=True)]
        self.tracker.offer(self.tracks.program(self.path), inputs)
