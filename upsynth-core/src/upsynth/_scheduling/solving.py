"""Runs one job in a worker: a solve, a round of the general search, or an enumeration of runners-up.

A solve tries, in turn, the model that the user started from, the programs that the domain proposes, and an exact
engine. That engine *compiles* the hooks, by running them on symbolic terms, and then takes one of several *routes* to a
proof. Every step reports to a `Tracker`, which scores each program and sends improvements to the calling process.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, NoReturn

from upsynth._anytime.budget import TimeBudget
from upsynth._data.memory import seldom_collecting
from upsynth._engines import reference, refuting_search, routes, warm_start, watchdog
from upsynth._engines.behaviour import behaviour
from upsynth._engines.deepening import solve_within_bounds
from upsynth._engines.inference import complete
from upsynth._engines.refuting_budgets import REFUTING
from upsynth._engines.runners_up.enumeration import enumerate_runners_up
from upsynth._engines.search.rounds import run_round
from upsynth._engines.search.trees import is_searchable
from upsynth._engines.smt.session import GaveUpError
from upsynth._engines.tracker import Post, Tracker
from upsynth._engines.watchdog import OverrunError, hook_seconds, hook_watchdog
from upsynth._errors import DomainError, InputError
from upsynth._libraries.extended import Extended
from upsynth._objective.bits import Solution
from upsynth._objective.choices import choosing_with
from upsynth._objective.description_length import Objective
from upsynth._scheduling.isolation import run_isolated
from upsynth._scheduling.jobs import LOST, Ending, Job

PROPOSAL_SHARE = 0.9
"""A domain's own search that takes this share of its time has been stopped by it. Its `budget` ends there."""
ALMOST_NO_SECONDS = 0.1
"""A job that ends with less time left than this is taken to have been stopped by its time-out."""


def _unforeseen_choice(probabilities: Sequence[float]) -> NoReturn:
    raise DomainError(
        "upsynth_denotation: a random choice was made that upsynth cannot sum over; call flip or choose by name, from "
        "a meaning or a function that it names, and not from the noise model or the prior"
    )


@choosing_with(_unforeseen_choice)
def run(job: Job, post: Post) -> Ending:
    """Runs a job, sends its results through `post` as they come, and returns how it ended."""
    objective = job.domain.objective(job.settings, job.context, job.sketch)
    if job.round or job.request:
        if job.isolated and watchdog.stuck_seconds:
            return run_isolated(objective, job.seconds, partial(_search, job, post)) or Ending(failure=LOST)
        return _search(job, post, objective, job.seconds)
    tracker = Tracker(objective, job.values, job.seconds, job.cutoff, post, merge=job.engine != "reference")
    may_compile = not objective.sketch.concrete_only and job.engine != "search"
    ending = Ending(compiled=may_compile, has_only_proposals=_has_only_proposals(tracker))
    try:
        with seldom_collecting():
            _solve(job, tracker, ending)
    except TimeoutError:
        tracker.hurried = True
    except GaveUpError as error:
        ending.failure = f"The solver gave up: {error}." if tracker.seconds > ALMOST_NO_SECONDS else ""
    except MemoryError:
        ending.failure = "The solver ran out of memory."
    if job.top > 1 and tracker.best:
        _post_alternative(tracker, tracker.best)
    ending.bound, ending.route = tracker.bound, tracker.route
    ending.timed_out = tracker.hurried or tracker.seconds < ALMOST_NO_SECONDS
    return ending


def _search(job: Job, post: Post, objective: Objective, seconds: float) -> Ending:
    """Runs a job that only uses plain values: a round of the general search, or an enumeration."""
    tracker = Tracker(objective, job.values, seconds, job.cutoff, post)
    tracker.route = "search"
    if job.round:
        return Ending(outcome=run_round(job.round, tracker))
    assert job.request
    unreported, outcome = enumerate_runners_up(job.request, tracker)
    return Ending(tracker.bound, tracker.route, tracker.hurried, outcome=outcome, unreported=unreported)


def _solve(job: Job, tracker: Tracker, ending: Ending) -> None:
    """Runs a solve, on a RANSAC sample or on all the data, and notes in `ending` whether the sketch compiled."""
    if job.engine == "reference" and tracker.objective.is_random:
        raise InputError("the reference engine cannot sum over random choices; leave out --engine")
    if job.sample is not None:
        values = [job.values[i] for i in job.sample]
        warm_start.generalise(job.domain, tracker, values, partial(_solve_sample, job), tracker.seconds / 2)
    elif job.engine == "reference":
        solve_within_bounds(tracker, reference.solve)
    else:
        ending.compiled = _propose_and_compile(job, tracker)


def _solve_sample(job: Job, tracker: Tracker) -> None:
    """Solves for a RANSAC sample, with the general search in this process if it cannot be compiled."""
    if job.engine == "reference":
        return solve_within_bounds(tracker, reference.solve)
    if not _propose_and_compile(job, tracker) and is_searchable(tracker.objective.sketch):
        warm_start.search_here(tracker, job.seed)
    return None


def _propose_and_compile(job: Job, tracker: Tracker) -> bool:
    """Tries the starting model, the domain's proposals and then a solver. Returns whether the sketch compiled."""
    sketch = tracker.objective.sketch
    if job.start and not job.lane:
        _resume(job, tracker)
    _propose(job, tracker)
    if sketch.concrete_only or job.engine == "search":
        return False
    before = tracker.seconds
    try:
        with hook_watchdog(hook_seconds(job.domain)):
            solve_within_bounds(tracker, partial(_compile, job))
        if tracker.route != "stepwise":  # That route runs the meanings on plain values.
            refuting_search.search_below_bound(tracker, job.seed, REFUTING.search_share * (before - tracker.seconds))
    except (Exception, OverrunError) as error:
        if not routes.is_obstacle(error, sketch):
            raise
        tracker.retract()
        return False
    return True


def _resume(job: Job, tracker: Tracker) -> None:
    """Offers the program of the model that the user started from, with its own inputs and with the best ones."""
    assert job.start
    program, inputs = job.start
    if not tracker.objective.sketch.has(program):
        return
    tracker.route = "start"
    if inputs and math.inf not in map(tracker.objective.input_bits, tracker.observed, inputs):
        tracker.offer_all(program, inputs)
        if job.engine == "search":  # The general search improves the inputs as it goes.
            return
    complete(job.domain, tracker, program, job.engine == "search")


def _has_only_proposals(tracker: Tracker) -> bool:
    """Whether the core can neither compile nor search the sketch, so that the domain's proposals are all there is."""
    sketch, prior = tracker.objective.sketch, tracker.objective.prior
    return sketch.concrete_only and not is_searchable(sketch, map(prior.space_for, tracker.observed))


def _propose(job: Job, tracker: Tracker) -> None:
    """Runs `upsynth_propose`, and scores what it yields. It gets half of the time if an engine is to follow."""
    domain, objective = job.domain, tracker.objective
    is_whole_search = _has_only_proposals(tracker)
    if is_whole_search and not domain.has("upsynth_propose"):
        raise DomainError("a sketch with an Opaque hole needs upsynth_propose; add it")
    seconds = tracker.seconds if is_whole_search else tracker.seconds / 2
    budget = TimeBudget(PROPOSAL_SHARE * seconds)
    arguments = {"seconds": seconds, "seed": job.seed, "lane": job.lane, "lanes": job.lanes, "cores": job.cores}
    tracker.route = "proposal"
    if job.top > 1 and is_whole_search:
        tracker.on_offer = partial(_post_alternative, tracker)
    try:
        proposals = domain.call(
            "upsynth_propose", objective=objective, values=tracker.observed, budget=budget, **arguments
        )
        trace = proposal = None
        for proposal in proposals or ():
            before_scoring = budget.elapsed
            if proposal.trace is not None:
                tracker.post("trace", trace := proposal.trace)
            if proposal.inputs is None:
                complete(domain, tracker, proposal.program, job.engine == "search")
            else:
                tracker.offer_all(proposal.program, proposal.inputs)
            budget.reserve_for_scoring(budget.elapsed - before_scoring)
        if proposal is not None:
            _train(job, tracker, trace, TimeBudget(PROPOSAL_SHARE * seconds - budget.elapsed))
    except TimeoutError:
        tracker.hurried = True
    tracker.hurried |= budget.cut_short or budget.elapsed > PROPOSAL_SHARE * seconds


def _train(job: Job, tracker: Tracker, trace: Any, budget: TimeBudget) -> None:
    """Runs `upsynth_train`, and posts the trace that it returns."""
    arguments = {"trace": trace, "budget": budget, "seed": job.seed, "lane": job.lane, "lanes": job.lanes}
    trained = job.domain.call("upsynth_train", objective=tracker.objective, values=tracker.observed, **arguments)
    if trained is not None:
        tracker.post("trace", trained)
    tracker.hurried |= budget.cut_short


def _post_alternative(tracker: Tracker, solution: Solution) -> None:
    """Reports a candidate for the list of alternatives, with a digest of its outputs that equivalent ones share."""
    inputs = list(dict(zip(tracker.places, solution.inputs, strict=True)).values())
    tracker.post("alternatives", [(behaviour(tracker.objective, solution.program, inputs, tracker.values), solution)])


def _compile(job: Job, tracker: Tracker) -> None:
    """Takes the first exact route that fits the sketch. A warm start finds a good program first, where that pays."""
    sketch = tracker.objective.sketch
    has_no_program, is_recursive = tracker.target == math.inf, sketch.grammar.is_recursive
    if sketch.solver == "stepwise" and has_no_program:
        warm_start.from_samples(job.domain, tracker, job.seed)
    if routes.solve_stepwise(tracker):
        return
    runs_to_exhaust = math.inf
    if (has_no_program or job.start) and is_recursive and is_searchable(sketch):
        runs_to_exhaust = warm_start.search_briefly(tracker, job.seed)
    program, pool = routes.compiled(tracker.objective, tracker.values[0], runs=runs_to_exhaust)
    if isinstance(job.domain, Extended) and not job.start and not is_recursive:
        warm_start.without_library(job.domain, tracker)
    if routes.solve_listed(tracker, program, pool):
        return
    if has_no_program:
        warm_start.from_samples(job.domain, tracker, job.seed)
    if not tracker.proven:
        routes.solve_whole(tracker, program, pool)
