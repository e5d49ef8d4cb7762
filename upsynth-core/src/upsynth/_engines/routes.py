"""Chooses the exact method, or *route*, that solves a sketch (a grammar with bounds).

The domain's hooks are compiled to *terms*, which are formulas over the unknown program and inputs. The first of these
routes that fits is taken. One that does not fit raises `UnsupportedError`.

- "stepwise": branch and bound, if the sketch asks for it and its programs are sequences of steps;
- "table": enumeration or Lagrangian relaxation, if the program is finite and each observation's inputs can be listed;
- "zero-one": a 0-1 linear program, for any other finite problem;
- "smt": Z3, for everything else.

Results go to the `Tracker`, which holds the best description and the lower bound.
"""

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
from upsynth._engines.table.candidates import build_table
from upsynth._engines.tracker import Tracker
from upsynth._engines.zero_one import highs
from upsynth._errors import DomainError, InputError, TermError
from upsynth._language.grammar import Sketch
from upsynth._language.holes import Integer, Real
from upsynth._objective.description_length import Objective
from upsynth._symbolic.terms import MOST_ATOMS, Pool

FEW_ATOMS = 5_000
"""Compiling may always make this many terms, which takes only a moment."""


def solve_stepwise(tracker: Tracker) -> bool:
    """Solves by the stepwise route. Returns False, without solving, if the sketch does not have that form."""
    if tracker.objective.sketch.solver == "stepwise":
        with suppress(UnsupportedError):
            tracker.route = "stepwise"
            branch_and_bound.solve(tracker)
            return True
    return False


def compiled(
    objective: Objective, value: object, as_published: bool = False, *, runs: float = math.inf
) -> tuple[Unknown, Pool]:
    """Returns the sketch's symbolic program and its variables, tested against plain runs on one observed value.

    Raises `TermError` if the test fails. It also does if the terms come to outnumber `runs`, the runs in which the
    general search could try every program, since making a term takes about as long as a run.
    """
    pool = Pool()
    pool.room = int(min(MOST_ATOMS, max(FEW_ATOMS, runs)))
    program = unknown_program(objective, pool, as_published)
    require_agreement(objective, program, pool, value)
    pool.room = MOST_ATOMS
    return program, pool


def require_faithful(objective: Objective, value: object) -> None:
    """Compiles the hooks without solving, and so raises any error that would send the sketch to the general search."""
    if objective.sketch.solver == "stepwise":
        with suppress(UnsupportedError):
            StepCosts(objective, StepGraph(objective).function, value)
            return
    compiled(objective, value)


def is_obstacle(error: BaseException, sketch: Sketch) -> bool:
    """Whether an error in a compiled route only means that the general search, on plain values, should take over."""
    is_fatal = isinstance(error, GaveUpError | MemoryError | TimeoutError | InputError | DomainError)
    return (isinstance(error, TermError) or not is_fatal) and is_searchable(sketch)


def solve_listed(tracker: Tracker, program: Unknown, pool: Pool) -> bool:
    """Solves by the table route. Returns False unless the program is finite and each observation has few inputs."""
    has_unlisted_numbers = any(isinstance(variable.values, Real | Integer) for variable in pool.variables)
    if tracker.objective.sketch.solver != "smt" and not has_unlisted_numbers:
        with suppress(UnsupportedError):
            tracker.route = "table"
            _solve_table(tracker, program, pool)
            return True
    return False


def _solve_table(tracker: Tracker, program: Unknown, pool: Pool) -> None:
    """Tries enumeration, then Lagrangian relaxation, and then a 0-1 program on whatever that leaves."""
    with tracker.objective.watch(tracker.values):
        table = build_table(tracker, program, pool)
    if table is None:  # Some observation is impossible under every program.
        return tracker.prove(math.inf)
    with suppress(UnsupportedError):
        return exhaustion.solve(table, program, tracker)
    with suppress(UnsupportedError):
        table = lagrangian_bound.tighten(table, program, tracker)
    if tracker.seconds and not tracker.proven:
        highs.solve_table(table, program, tracker)
    return None


def solve_whole(tracker: Tracker, program: Unknown, pool: Pool) -> None:
    """Solves for the program and all the inputs together, by the 0-1 route if it fits and otherwise by SMT."""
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
