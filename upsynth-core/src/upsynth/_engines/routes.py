"""The `auto` engine's compiled routes: it reads the form of the terms, and takes the first route that fits."""

from __future__ import annotations

import math
from contextlib import suppress

from upsynth._engines.compiling.agreement import require_agreement
from upsynth._engines.compiling.problem import UnsupportedError, compile_problem
from upsynth._engines.compiling.tree import unknown_program
from upsynth._engines.compiling.unknowns import Unknown
from upsynth._engines.search.trees import is_searchable
from upsynth._engines.smt import optimising
from upsynth._engines.smt.session import GaveUpError
from upsynth._engines.stepwise import branch_and_bound
from upsynth._engines.stepwise.step_costs import StepCosts
from upsynth._engines.stepwise.step_graph import StepGraph
from upsynth._engines.table import exhaustion, lagrangian_bound
from upsynth._engines.table.candidates import tabulate
from upsynth._engines.tracker import Tracker
from upsynth._engines.zero_one import highs
from upsynth._errors import DomainError, InputError, TermError
from upsynth._language.grammar import Sketch
from upsynth._language.holes import Integer, Real
from upsynth._objective.description_length import Objective
from upsynth._symbolic.terms import MOST_ATOMS, Pool

FEW_ATOMS = 5_000
"""So many terms are made in a moment."""


def solve_stepwise(tracker: Tracker) -> bool:
    """Solves by the stepwise route. Returns False, without solving, if the sketch does not have that form."""
    if tracker.objective.sketch.solver == "stepwise":
        with suppress(UnsupportedError):
            tracker.route = "stepwise"
            branch_and_bound.solve(tracker)
            return True
    return False


def compiled(
    objective: Objective, value: object, plain: bool = False, *, runs: float = math.inf
) -> tuple[Unknown, Pool]:
    """The sketch's program as terms. Raises `TermError` unless they mean what plain values do.

    It does so too if they outnumber the `runs` of a proof by the general search, since a term costs about a run.
    """
    pool = Pool()
    pool.room = int(min(MOST_ATOMS, max(FEW_ATOMS, runs)))
    program = unknown_program(objective, pool, plain)
    require_agreement(objective, program, pool, value)
    pool.room = MOST_ATOMS
    return program, pool


def require_faithful(objective: Objective, value: object) -> None:
    """Makes the terms that a solve starts with, and raises what would send the sketch to the general search."""
    if objective.sketch.solver == "stepwise":
        with suppress(UnsupportedError):
            StepCosts(objective, StepGraph(objective).function, value)
            return
    compiled(objective, value)


def is_obstacle(error: BaseException, sketch: Sketch) -> bool:
    """Whether an error on terms only sends the sketch to the general search, where the hooks can still be run."""
    is_fatal = isinstance(error, GaveUpError | MemoryError | TimeoutError | InputError | DomainError)
    return (isinstance(error, TermError) or not is_fatal) and is_searchable(sketch)


def solve_listed(tracker: Tracker, program: Unknown, pool: Pool) -> bool:
    """Solves by the table route. Returns False unless the program is finite and each observation has few inputs."""
    if tracker.objective.sketch.solver != "smt" and not any(
        isinstance(variable.values, Real | Integer) for variable in pool.variables
    ):
        with suppress(UnsupportedError):
            tracker.route = "table"
            _solve_table(tracker, program, pool)
            return True
    return False


def _solve_table(tracker: Tracker, program: Unknown, pool: Pool) -> None:
    """Tries enumeration, then Lagrangian relaxation, and then a 0-1 program on whatever that leaves."""
    with tracker.objective.watch(tracker.values):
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


def solve_whole(tracker: Tracker, program: Unknown, pool: Pool) -> None:
    """Solves for the program and the inputs together."""
    problem = compile_problem(tracker, program, pool)
    if tracker.objective.sketch.solver != "smt":
        with suppress(UnsupportedError):
            tracker.route = "zero-one"
            return highs.solve(problem, tracker)
    tracker.route = "smt"
    return optimising.solve(problem, tracker)


def solve(tracker: Tracker) -> None:
    """Solves by the first compiled route that fits, with no warm start."""
    if not solve_stepwise(tracker):
        program, pool = compiled(tracker.objective, tracker.values[0])
        if not solve_listed(tracker, program, pool):
            solve_whole(tracker, program, pool)
