"""Depth-first branch and bound, for programs that are sequences of steps.

The aim is the program, and the hidden input for each observation, with the fewest bits in total. The program has one
*command* at each step, and `level_tables` gives the bits that a command adds for each input of each observation.

A node of the search is a prefix of the program, with the inputs that could still be part of a better total. NumPy
handles all those inputs at once, where a solver would have to branch on them. The lower bound lets each observation
finish the program in its own way and pay a share of its bits. Where the search is slow, those shares are optimised by
min-sum diffusion (Werner, 2007).
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import frozen

from upsynth._engines.stepwise.level_tables import InputColumns, LevelTable
from upsynth._engines.stepwise.relaxation import Level, Relaxation
from upsynth._engines.stepwise.step_costs import Floats, Indexes, StepCosts
from upsynth._engines.stepwise.step_graph import StepGraph
from upsynth._engines.tracker import Tracker


@frozen
class BranchAndBoundParameters:
    """These affect speed and memory. A bound that is proven is valid at any values. A cell is one entry of an array."""

    first_width: int = 1500
    """The first pass takes only this many of each observation's inputs, the most promising."""
    most_cells: int = 40_000_000
    """The limit on the size of all the tables together, about 300 MB."""
    cells_per_call: int = 4000
    """The fixed cost of visiting a node, or of updating a table in a sweep, as a number of cells that take as long."""
    most_sweeps: int = 6
    """The limit on the sweeps over all tables in one round of diffusion."""
    least_progress: float = 0.15
    """A round of diffusion also ends when a sweep closes less than this share of the gap."""
    least_delay: float = 2.0
    """Diffusion is run at a depth once the search below it has done the work of at least this many sweeps."""
    small_data_delay: float = 1000
    """Few observations gain little from diffusion, so the delay is this over the cube of their number, if more."""


PARAMETERS = BranchAndBoundParameters()
NEARLY_INFINITE = 1e7
"""Stands for infinitely many bits where bits are subtracted. Lowering a cost keeps a lower bound valid."""


class _TooWideError(Exception):
    """The tables for these inputs would take too much memory."""


def solve(tracker: Tracker) -> None:
    """Raises UnsupportedError unless the sketch and the hooks have the stepwise form."""
    root = _RootProblem(tracker)
    tracker.prove(root.bound)
    if root.bound >= tracker.goal:
        return
    for width in (PARAMETERS.first_width, root.most_inputs):
        root.search(width)
        if tracker.proven or tracker.bound == math.inf:
            return
    tracker.post("note", "The proof would need too much memory, so the search kept to the likeliest inputs.")


class _RootProblem:
    """The whole problem, with its lower `bound` and each observation's inputs in order of reduced cost.

    An input's reduced cost is how much the bound rises if that input must be used.
    """

    def __init__(self, tracker: Tracker) -> None:
        self._tracker, self._graph = tracker, StepGraph(tracker.objective)
        self._step_costs = [StepCosts(tracker.objective, self._graph.function, value) for value in tracker.values]
        relaxation = Relaxation(tracker, self._graph, self._step_costs)
        self._levels = relaxation.levels
        input_bounds = [bits * weight for bits, weight in zip(relaxation.bounds, tracker.weights, strict=True)]
        self.bound = self._graph.bits + sum(float(bits.min()) for bits in input_bounds)
        self.most_inputs = max(map(len, input_bounds))
        self._ranked = [np.argsort(bits, kind="stable") for bits in input_bounds]
        with np.errstate(invalid="ignore"):  # If some observation has no possible input, the bound ends the solve.
            self._reduced_costs = [
                bits[ranked] - bits.min() for bits, ranked in zip(input_bounds, self._ranked, strict=True)
            ]

    def search(self, width: int) -> None:
        """Searches among the first `width` inputs of each observation, or fewer if memory demands it."""
        while True:
            # An input whose reduced cost closes the gap is in no better description.
            gap = self._tracker.goal - self.bound
            counts = [max(1, min(width, int(costs.searchsorted(gap)))) for costs in self._reduced_costs]
            try:
                search = self._search_among(counts)
            except _TooWideError:
                width = max(counts) // 2
            else:
                break
        search.run()
        least_left_out = min((costs[width] for costs in self._reduced_costs if len(costs) > width), default=math.inf)
        self._tracker.prove(min(self.bound + float(least_left_out), self._tracker.goal))

    def _search_among(self, counts: Sequence[int]) -> _DepthFirstSearch:
        chosen = [ranked[:count] for ranked, count in zip(self._ranked, counts, strict=True)]
        reduced_costs = [costs[:count] for costs, count in zip(self._reduced_costs, counts, strict=True)]
        columns = InputColumns(self._tracker, self._step_costs, chosen)
        gap = self._tracker.goal - self.bound
        return _DepthFirstSearch(self._tracker, self._graph, self._levels, columns, np.concatenate(reduced_costs), gap)


@frozen(eq=False)
class _FutureBounds:
    """Lower bounds on what the steps from `depth` on add to some inputs. There is a row for each of those steps.

    `least` is the bound for the step itself, and `after` is the sum of the bounds for the steps after it.
    """

    depth: int
    least: Floats
    after: Floats

    @classmethod
    def of(cls, least: Floats, depth: int) -> _FutureBounds:
        after = np.zeros_like(least)
        after[:-1] = least[:0:-1].cumsum(0)[::-1]
        return cls(depth, least, after)


class _DepthFirstSearch:
    """An exact search among the inputs in `columns`. Building it raises `_TooWideError` if there are too many."""

    def __init__(
        self,
        tracker: Tracker,
        graph: StepGraph,
        levels: Sequence[Level],
        columns: InputColumns,
        reduced_costs: Floats,
        gap: float,
    ) -> None:
        self._tracker, self._graph, self._columns = tracker, graph, columns
        self._commands: list[Any] = [None] * len(levels)
        self._tables: list[LevelTable] = []
        self._positions: list[int] = []
        """The position in the program of each table's step. A forced step is paid for at once, and has no table."""
        self._root_program_bits, self._root_input_bits = graph.bits, columns.base_bits()
        for position, level in enumerate(levels):
            self._check_memory(level)
            self._add_table(position, LevelTable.of(level, columns, reduced_costs, gap))

        row_counts = [len(table.costs) for table in self._tables]
        self._rows_from = [sum(row_counts[depth:]) for depth in range(len(levels))]
        self._delay = max(PARAMETERS.least_delay, PARAMETERS.small_data_delay / len(columns.observations) ** 3)
        """The sweeps' worth of search below a depth, after which diffusion is run there."""
        self._work = 0
        self._work_since_diffusion = [0] * len(levels)
        """For each depth, the work done below it, in cells, since diffusion was last run there."""

    def _check_memory(self, level: Level) -> None:
        """Building a table takes two arrays of its full size. One input for each observation is always allowed."""
        row_count = len({edge.emitted for edges in level.edges for edge in edges})
        cells = 2 * row_count * len(self._columns) + sum(table.costs.size for table in self._tables)
        if cells > PARAMETERS.most_cells and len(self._columns) > len(self._columns.observations):
            raise _TooWideError

    def _add_table(self, position: int, table: LevelTable) -> None:
        if table.is_forced:
            (only,) = table.branches
            self._commands[position] = only.commands[0]
            self._root_program_bits += only.bits[0]
            self._root_input_bits += table.costs[only.rows[0]]
        else:
            self._tables.append(table)
            self._positions.append(position)

    def run(self) -> None:
        """Offers the tracker each better description among these inputs."""
        program_bits, input_bits = self._root_program_bits, self._root_input_bits
        if program_bits + self._columns.minima(input_bits[None], self._columns.owners).sum() < self._tracker.goal:
            everything = np.arange(len(self._columns))
            least = np.array([table.least for table in self._tables]).reshape(-1, len(everything))
            self._visit(0, 0, program_bits, everything, input_bits, _FutureBounds.of(least, 0), everything)

    def _visit(
        self,
        depth: int,
        state: int,
        program_bits: float,
        alive: Indexes,
        input_bits: Floats,
        future: _FutureBounds,
        future_columns: Indexes,
    ) -> None:
        """Searches below a prefix of `depth` steps that ends in `state`, best branch first.

        `program_bits` is the length of the prefix. `alive` is the columns that are still in play, and `input_bits` is
        their cost so far. `future_columns` says where those same inputs are in `future`.
        """
        tracker, owners = self._tracker, self._columns.owners[alive]
        tracker.check_time()
        if depth == len(self._tables):
            tracker.offer(self._graph.program(self._commands), self._columns.cheapest_inputs(alive, input_bits))
            return
        table = self._tables[depth]
        branches = table.branches[state]
        costs = table.costs[branches.rows[:, None], alive] + input_bits
        self._work += PARAMETERS.cells_per_call + costs.size
        work_limit = self._delay * self._sweep_work(depth, len(alive))
        waiting, best_first = set(range(len(costs))), None
        while waiting:
            if self._work_since_diffusion[depth] > work_limit and tracker.goal < math.inf:
                least = future.least[depth - future.depth :, future_columns]
                future = _FutureBounds.of(self._diffused(depth, program_bits, alive, input_bits, least), depth)
                future_columns, best_first = np.arange(len(alive)), None
                self._work_since_diffusion[depth] = 0
            if best_first is None:  # Each branch's bound is the sum, over the observations, of its cheapest input.
                totals = costs + future.after[depth - future.depth][future_columns]
                minima = self._columns.minima(totals, owners)
                bounds = minima.sum(1) + branches.bits + program_bits
                best_first = filter(waiting.__contains__, bounds.argsort(kind="stable").tolist())
            branch = next(best_first)
            if not bounds[branch] < tracker.goal:
                break
            waiting.remove(branch)
            # An input stays in play only if using it would leave the branch's bound below the goal.
            (kept,) = (totals[branch] - minima[branch][owners] < tracker.goal - bounds[branch]).nonzero()
            self._commands[self._positions[depth]] = branches.commands[branch]
            work_before = self._work
            self._visit(
                depth + 1,
                branches.next_states[branch],
                program_bits + branches.bits[branch],
                alive[kept],
                costs[branch][kept],
                future,
                future_columns[kept],
            )
            self._work_since_diffusion[depth] += self._work - work_before

    def _sweep_work(self, depth: int, column_count: int) -> int:
        """The work, in cells, of one sweep of diffusion over the tables from `depth` on."""
        return PARAMETERS.cells_per_call * (len(self._tables) - depth) + self._rows_from[depth] * column_count

    def _diffused(self, depth: int, program_bits: float, alive: Indexes, input_bits: Floats, least: Floats) -> Floats:
        """Returns tighter bounds than `least` for the steps from `depth` on, by min-sum diffusion.

        A command's bits may be shared among the observations in any way, and the bound stays valid. Each update shares
        them so that all observations find the command equally good. Those that would gain most from it pay most.
        """
        minima, owners = self._columns.minima, self._columns.owners[alive]
        is_impossible, least = least == math.inf, np.minimum(least, NEARLY_INFINITE)
        column_counts = np.bincount(owners)
        totals = np.minimum(input_bits, NEARLY_INFINITE) + least.sum(0)
        tables = [(table.costs[:, alive], table.command_bits) for table in self._tables[depth:]]

        def gap() -> float:
            return float(self._tracker.goal - program_bits - minima(totals[None], owners).sum())

        gap_before = gap()
        for _ in range(PARAMETERS.most_sweeps):
            for (costs, command_bits), step_least in zip(tables, least, strict=True):
                totals -= step_least
                marginals = np.minimum(minima(costs + totals, owners), NEARLY_INFINITE)
                shares = ((command_bits + marginals.sum(1)) / len(column_counts))[:, None] - marginals
                step_least[:] = (costs + shares.repeat(column_counts, axis=1)).min(0, initial=NEARLY_INFINITE)
                totals += step_least
            gap_after = gap()
            if not 0 < gap_after < (1 - PARAMETERS.least_progress) * gap_before or not self._tracker.seconds:
                break
            gap_before = gap_after
        return np.where(is_impossible, math.inf, least)
