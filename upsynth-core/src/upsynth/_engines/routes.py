"""The fast engine: it reads the form of the problem, and gives it to the back end that suits it."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress

from upsynth._engines.compiling.problem import UnsupportedError, compile_problem
from upsynth._engines.compiling.tree import unknown_program
from upsynth._engines.compiling.unknowns import Unknown
from upsynth._engines.smt import optimising
from upsynth._engines.stepwise import branch_and_bound
from upsynth._engines.table import exhaustion, lagrangian_bound
from upsynth._engines.table.candidates import tabulate
from upsynth._engines.tracker import Tracker
from upsynth._engines.zero_one import highs
from upsynth._language.holes import Integer, Real
from upsynth._symbolic.terms import Pool


def solve(tracker: Tracker, warm_start: Callable[[], None] = lambda: None) -> None:
    """`warm_start` looks for a good first program. It is worth its time only before the slower back ends."""
    if tracker.objective.sketch.solver == "stepwise":
        warm_start()
        with suppress(UnsupportedError):
            return branch_and_bound.solve(tracker)
    pool = Pool()
    program = unknown_program(tracker.objective, pool)
    finite = not any(isinstance(variable.values, Real | Integer) for variable in pool.variables)
    if finite and tracker.objective.sketch.solver != "smt":
        with suppress(UnsupportedError):
            return _solve_listed(tracker, program, pool)
    warm_start()
    return None if tracker.proven else solve_whole(tracker, program, pool)


def solve_whole(tracker: Tracker, program: Unknown, pool: Pool) -> None:
    """Solves for the program and the inputs together."""
    problem = compile_problem(tracker, program, pool)
    if tracker.objective.sketch.solver != "smt":
        with suppress(UnsupportedError):
            return highs.solve(problem, tracker)
    return optimising.solve(problem, tracker)


def _solve_listed(tracker: Tracker, program: Unknown, pool: Pool) -> None:
    table = tabulate(tracker, program, pool)
    if table is None:
        return tracker.prove(math.inf)
    with suppress(UnsupportedError):
        return exhaustion.solve(table, program, tracker)
    with suppress(UnsupportedError):
        table = lagrangian_bound.tighten(table, program, tracker)
    if tracker.seconds and not tracker.proven:
        highs.solve_table(table, program, tracker)
    return None
