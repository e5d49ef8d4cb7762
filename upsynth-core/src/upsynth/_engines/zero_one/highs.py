"""Minimises the description length of a finite problem as a mixed-integer program, with HiGHS.

A linear relaxation bounds a long sum of costs far better than an SMT solver does. The problem is either one formula
over the program and all the hidden inputs, or a `CandidateTable`. That has a *row* of candidate inputs for each
observation, and each candidate pays a penalty for each of some Boolean *facts* about the program that is false.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import lazy_loader
import numpy as np

from upsynth._engines.compiling.problem import Problem
from upsynth._engines.compiling.unknowns import Unknown
from upsynth._engines.table.candidates import CandidateTable
from upsynth._engines.tracker import Tracker
from upsynth._engines.zero_one.encoding import ONE, LinearSum, ZeroOneProgram
from upsynth._objective.bits import TOLERANCE
from upsynth._symbolic.numbers import as_number, total

highspy = lazy_loader.load("highspy")  # Many searches never need it.


def solve(problem: Problem, tracker: Tracker) -> None:
    """Solves for the program and all the inputs. Raises UnsupportedError if the problem has no 0-1 encoding."""
    model = ZeroOneProgram()
    model.minimise(problem.cost)
    model.require(problem.constraint)
    _run(model, tracker, lambda solution: problem.offer(tracker, model.read(solution)))


def solve_table(table: CandidateTable, program: Unknown, tracker: Tracker) -> None:
    """Solves a table, with a column for each candidate input and one for each penalty that a candidate may escape."""
    model = ZeroOneProgram()
    model.minimise(as_number(total((program.least, program.excess))))
    model.require(program.constraint)
    candidate_columns = np.array([model.add_column() for _ in table.inputs], dtype=int)
    for row in np.split(candidate_columns, table.row_starts[1:]):
        model.exactly_one(row.tolist())
    model.cost.update(zip(candidate_columns.tolist(), table.best_case.tolist(), strict=True))

    # A row's candidates may escape their penalties for a fact only if the program makes that fact true.
    escapes_by_link: list[LinearSum] = [{} for _ in table.link_facts]
    entries = candidate_columns[table.entry_candidates].tolist(), table.entry_links.tolist(), table.penalties.tolist()
    for candidate, link, penalty in zip(*entries, strict=True):
        if penalty == math.inf:
            escape = candidate
        else:
            escape = model.add_column()
            model.at_most({escape: 1}, {candidate: 1})
            model.cost[candidate] += penalty
            model.cost[escape] = -penalty
        escapes_by_link[link][escape] = 1
    for escapes, fact in zip(escapes_by_link, table.link_facts, strict=True):
        model.at_most(escapes, model.holds(table.facts[fact]))

    def offer(solution: Sequence[float]) -> None:
        _, chosen = table.cheapest(-np.asarray(solution)[candidate_columns])  # Each row's highest column.
        table.offer(tracker, program.read(model.read(solution)), chosen)

    _run(model, tracker, offer)


def _run(model: ZeroOneProgram, tracker: Tracker, offer: Callable[[Sequence[float]], object]) -> None:
    """Runs HiGHS. It calls `offer` with the columns' values in each better solution, and reports its lower bounds."""
    model.finish()
    model.add_column(integer=True)  # With no integer column HiGHS would solve an LP, and report no dual bound.
    highs = _load(model)
    cutoff = tracker.goal
    options = {
        "time_limit": tracker.seconds,
        "mip_rel_gap": 0.0,
        "mip_abs_gap": TOLERANCE / 4,
        "objective_bound": cutoff,
    }
    for option, value in options.items():
        highs.setOptionValue(option, value)
    highs.cbMipImprovingSolution.subscribe(lambda event: offer(event.data_out.mip_solution))
    highs.cbMipInterrupt.subscribe(lambda event: tracker.prove(min(event.data_out.mip_dual_bound, cutoff)))
    highs.run()
    status, info = highs.getModelStatus(), highs.getInfo()
    if info.primal_solution_status == highspy.SolutionStatus.kSolutionStatusFeasible:
        offer(highs.getSolution().col_value)
    if status in (highspy.HighsModelStatus.kInfeasible, highspy.HighsModelStatus.kObjectiveBound):
        tracker.prove(cutoff)
    elif status in (highspy.HighsModelStatus.kOptimal, highspy.HighsModelStatus.kTimeLimit):
        tracker.prove(min(info.mip_dual_bound, cutoff))
    else:
        tracker.post("note", f"The solver gave up: {highs.modelStatusToString(status)}.")


def _load(model: ZeroOneProgram) -> Any:
    """Returns a HiGHS solver that holds the model. Multiples of `ONE` move to the offset and the rows' bounds."""
    lp = highspy.HighsLp()
    lp.num_col_, lp.num_row_ = len(model.upper), len(model.rows)
    lp.offset_ = model.cost.get(ONE, 0.0)
    lp.col_cost_ = [model.cost.get(column, 0.0) for column in range(lp.num_col_)]
    lp.col_lower_, lp.col_upper_ = [0.0] * lp.num_col_, model.upper
    kinds = highspy.HighsVarType
    lp.integrality_ = [kinds.kInteger if integer else kinds.kContinuous for integer in model.is_integer]
    lp.row_lower_ = [low - row.get(ONE, 0.0) for row, low, _ in model.rows]
    lp.row_upper_ = [high - row.get(ONE, 0.0) for row, _, high in model.rows]
    rows = [{column: weight for column, weight in row.items() if weight and column != ONE} for row, _, _ in model.rows]
    lp.a_matrix_.format_ = highspy.MatrixFormat.kRowwise
    lp.a_matrix_.start_ = np.cumsum([0, *map(len, rows)])
    lp.a_matrix_.index_ = [column for row in rows for column in row]
    lp.a_matrix_.value_ = [weight for row in rows for weight in row.values()]
    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False)
    highs.passModel(lp)
    return highs
