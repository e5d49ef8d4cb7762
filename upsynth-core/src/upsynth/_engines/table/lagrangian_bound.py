"""Lagrangian relaxation of a `CandidateTable`, maximised by the deflected subgradient method with Polyak's step size.

The table has a *row* for each observation, which must choose one candidate input. A candidate pays a penalty for each
of some Boolean *facts* about the program that is false. An *entry* is one such penalty, and a *link* is a pair of a row
and a fact.

The constraint that a row may rely on a fact only if the program makes it true is relaxed. In its place, each row pays
a multiplier for each fact that it relies on, and the program earns the same for each fact that it makes true. The rows
and the program then separate, and each is solved exactly. For any multipliers, the sum of their minima is a lower
bound. The bound usually meets the best program. If it does not, reduced-cost fixing still rules out most candidates.
"""

from __future__ import annotations

import math

import numpy as np
from attrs import frozen

from upsynth._engines.compiling.unknowns import Unknown
from upsynth._engines.table.best_program import ProgramSubproblem, SolvedProgram
from upsynth._engines.table.candidates import CandidateTable, Flags, Floats, Indexes
from upsynth._engines.tracker import Tracker


@frozen
class SubgradientParameters:
    """These affect speed only: the bound is valid at any values."""

    first_step: float = 1.5
    """The first step size, as a multiple of Polyak's."""
    last_step: float = 0.01
    """The method ends when the step size has fallen to this."""
    patience: int = 15
    """The step size is halved after this many iterations without progress."""
    least_progress: float = 0.001
    """An iteration makes progress if it raises the bound by this share of the gap."""
    deflection: float = 0.7
    """The share of the previous direction that is added to the subgradient, to damp zigzags."""
    promising: float = 1.02
    """Descent goes on from a program whose total is within this factor of the best."""
    descent_interval: int = 4
    """Promising programs are followed up in one iteration of this many. New best programs always are."""
    forbidden_bits: float = 1000
    """In descent, an infinite penalty counts as this many bits more than the largest finite one."""


PARAMETERS = SubgradientParameters()


def tighten(table: CandidateTable, program: Unknown, tracker: Tracker) -> CandidateTable:
    """Offers good programs and proves a lower bound.

    Returns the table without the candidates that are in no description shorter than the best so far.
    """
    subproblem = ProgramSubproblem(table.facts, program)
    descent = _AlternatingDescent(table, program, tracker, subproblem)
    descent.start()
    multipliers = direction = np.zeros(len(table.link_facts))
    best: _RelaxedSolution | None = None
    step, stalled, iteration = PARAMETERS.first_step, 0, 0
    while step > PARAMETERS.last_step and tracker.seconds and not tracker.proven and tracker.target < math.inf:
        relaxed = _RelaxedSolution(table, subproblem, multipliers)
        best_bound = best.bound if best else -math.inf
        has_progressed = relaxed.bound > best_bound + PARAMETERS.least_progress * (tracker.target - relaxed.bound)
        stalled = 0 if has_progressed else stalled + 1
        if stalled > PARAMETERS.patience:
            step, stalled = step / 2, 0
        if relaxed.bound > best_bound:
            best = relaxed
            tracker.prove(min(relaxed.bound, tracker.target))
        descent.improve(relaxed.program, follow_promising=iteration % PARAMETERS.descent_interval == 0)

        direction = relaxed.subgradient() + PARAMETERS.deflection * direction
        direction[(multipliers <= 0) & (direction < 0)] = 0
        if not direction.any():
            break
        distance = step * (tracker.target - relaxed.bound) / (direction @ direction)
        multipliers = np.maximum(0, multipliers + distance * direction)
        iteration += 1
    return table if best is None or tracker.proven else table.keeping(best.candidate_bounds() <= tracker.goal)


class _RelaxedSolution:
    """The optimum of the relaxed problem, given a multiplier for each link of the table. Its value is `bound`."""

    def __init__(self, table: CandidateTable, subproblem: ProgramSubproblem, multipliers: Floats) -> None:
        self._table = table
        # For each entry, a candidate either pays the multiplier and relies on the fact, or pays the penalty.
        self._entry_multipliers = multipliers[table.entry_links]
        self._costs = table.costs(np.minimum(self._entry_multipliers, table.penalties))
        self._row_costs, self._chosen = table.cheapest(self._costs)
        rewards = _sum_by_fact(table, table.link_facts, multipliers)
        self.program = subproblem.solve(rewards)
        self.bound = float(self._row_costs.sum() + self.program.bits - rewards[self.program.holds].sum())

    def subgradient(self) -> Floats:
        """For each link: 1 if the row relies on the fact, less 1 if the program makes it true."""
        table = self._table
        relied_on = _entries_of(table, self._chosen) & (self._entry_multipliers < table.penalties)
        slope = -self.program.holds[table.link_facts].astype(float)
        slope[table.entry_links[relied_on]] += 1
        return slope

    def candidate_bounds(self) -> Floats:
        """For each candidate, a lower bound on any description that uses it: the bound plus its reduced cost."""
        return self.bound + self._costs - self._row_costs[self._table.candidate_rows]


def _sum_by_fact(table: CandidateTable, facts: Indexes, amounts: Floats) -> Floats:
    return np.asarray(np.bincount(facts, amounts, len(table.facts)), dtype=float)


def _entries_of(table: CandidateTable, chosen: Indexes) -> Flags:
    """Flags the entries that belong to the chosen candidates."""
    is_chosen = np.zeros(len(table.best_case), dtype=bool)
    is_chosen[chosen] = True
    return is_chosen[table.entry_candidates]


class _AlternatingDescent:
    """The primal heuristic: in turn, finds the best inputs for the program and the best program for those inputs."""

    def __init__(
        self, table: CandidateTable, program: Unknown, tracker: Tracker, subproblem: ProgramSubproblem
    ) -> None:
        self._table, self._program, self._tracker, self._subproblem = table, program, tracker, subproblem
        largest = table.penalties[np.isfinite(table.penalties)].max(initial=0.0)
        self._finite_penalties = np.minimum(table.penalties, PARAMETERS.forbidden_bits + largest)
        self._visited: set[bytes] = set()

    def start(self) -> None:
        """Descends from the program that escapes the most penalties, summed over all candidates."""
        self.improve(self._best_program(self._finite_penalties), follow_promising=True)

    def improve(self, solved: SolvedProgram, follow_promising: bool) -> None:
        """Descends while each program is the best so far or, with `follow_promising`, is close to the best."""
        table, tracker = self._table, self._tracker
        while (key := np.packbits(solved.holds).tobytes()) not in self._visited and tracker.seconds:
            self._visited.add(key)
            data_bits, chosen = table.score(solved.holds)
            total = solved.bits + data_bits
            if total < tracker.goal:
                table.offer(tracker, self._program.read(solved.assignment), chosen)
            elif not follow_promising or total > tracker.target * PARAMETERS.promising:
                return
            if data_bits == math.inf:  # Some row has no possible candidate, so take those that come closest.
                charges = np.where(solved.holds[table.entry_facts], 0, self._finite_penalties)
                _, chosen = table.cheapest(table.costs(charges))
            solved = self._best_program(self._finite_penalties * _entries_of(table, chosen))

    def _best_program(self, entry_rewards: Floats) -> SolvedProgram:
        return self._subproblem.solve(_sum_by_fact(self._table, self._table.entry_facts, entry_rewards))
