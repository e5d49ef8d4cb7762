"""One independent solve, as a worker runs it."""

from __future__ import annotations

import gc
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import count
from random import Random
from typing import Any

from upsynth._domain.domain import Domain
from upsynth._engines import reference, routes
from upsynth._engines.compiling.unknowns import unknown_input
from upsynth._engines.deepening import deepen
from upsynth._engines.inference import complete
from upsynth._engines.smt.session import GaveUpError
from upsynth._engines.tracker import Post, Tracker
from upsynth._errors import DomainError
from upsynth._objective.description_length import Objective
from upsynth._scheduling.jobs import Job
from upsynth._symbolic.terms import Pool

WARM_SIZE, WARM_ROUNDS = 3, 4
"""RANSAC's sample size and rounds, when `auto` uses it for a first program."""


def run(job: Job, post: Post) -> None:
    objective = job.domain.objective(job.settings, job.context, job.sketch)
    tracker = Tracker(objective, job.values, job.seconds, job.cutoff, post, merge=job.engine == "auto")
    thresholds = gc.get_threshold()
    gc.set_threshold(200_000)  # Terms are many and long-lived, so collecting as often as usual doubles the time.
    try:
        _solve(job, tracker)
    except TimeoutError:
        pass
    except GaveUpError as error:
        if tracker.seconds > 0.1:
            post("note", f"The solver gave up: {error}.")
    except MemoryError:
        post("note", "The solver ran out of memory.")
    finally:
        gc.set_threshold(*thresholds)
    post("bound", tracker.bound)
    if tracker.seconds < 0.1 and job.sample is None and not objective.sketch.concrete_only:
        post("unfinished", None)


def _solve(job: Job, tracker: Tracker) -> None:
    concrete_only = tracker.objective.sketch.concrete_only
    if job.sample is not None:
        search = partial(_search, job) if concrete_only or job.engine == "auto" else reference.solve
        _generalise(job.domain, tracker, [job.values[i] for i in job.sample], search, tracker.seconds / 2)
    elif job.engine == "reference":
        reference.solve(tracker)
    else:
        _search(job, tracker)


def _search(job: Job, tracker: Tracker) -> None:
    domain, objective = job.domain, tracker.objective
    if objective.sketch.concrete_only and not domain.has("upsynth_propose"):
        raise DomainError("a concrete-only sketch needs upsynth_propose; add it")
    seconds = tracker.seconds / (1 if objective.sketch.concrete_only else 2)
    proposals = domain.call(
        "upsynth_propose", objective=objective, values=tracker.observed, seconds=seconds, seed=job.seed
    )
    for proposal in proposals or ():
        if proposal.trace is not None:
            tracker.post("trace", proposal.trace)
        if proposal.inputs is None:
            complete(domain, tracker, proposal.program)
        else:
            tracker.offer_all(proposal.program, proposal.inputs)
    if not objective.sketch.concrete_only:
        routes.solve(tracker, partial(_warm_start, job, tracker))


def _warm_start(job: Job, tracker: Tracker) -> None:
    """On many observations, RANSAC, except that one which the last program could not produce joins the sample.

    No program describes all the data in fewer bits than a sample's best, plus the cheapest input for each of the rest.
    """
    if tracker.target != math.inf:
        return
    if len(tracker.values) <= 2 * WARM_SIZE:
        deepen(tracker, routes.solve)
        return
    rng, hard, reserve = Random(job.seed), list[int](), tracker.seconds / 2
    floors = [_cheapest_input(tracker.objective, value) for value in tracker.values]
    for done in count(1):
        sample = sorted({*hard, *rng.sample(range(len(floors)), WARM_SIZE)})
        values = [tracker.values[i] for i in sample]
        bound, missed = _generalise(job.domain, tracker, values, _solve_sample, tracker.seconds / (2 * WARM_ROUNDS))
        tracker.prove(bound + sum(floor * (tracker.weights[i] - (i in sample)) for i, floor in enumerate(floors)))
        hard += missed[:1]
        if tracker.proven or (done >= WARM_ROUNDS and (tracker.best or not missed or tracker.seconds < reserve)):
            return


def _cheapest_input(objective: Objective, value: Any) -> float:
    """A finite bound on the bits of the value's input."""
    least = math.inf if objective.prior.bits else unknown_input(objective.prior.space_for(value), Pool()).least
    return least if least < math.inf else 0.0


def _solve_sample(tracker: Tracker) -> None:
    routes.solve(tracker, partial(deepen, tracker, routes.solve))


def _generalise(
    domain: Domain, tracker: Tracker, sample: Sequence[Any], solve: Callable[[Tracker], None], seconds: float
) -> tuple[float, list[int]]:
    """Learns from a sample (supplement 3.3), and scores the program on everything.

    Returns the sample's bound, and what the program misses.
    """
    small = Tracker(tracker.objective, sample, seconds)
    with suppress(GaveUpError, TimeoutError):
        solve(small)
    return small.bound, complete(domain, tracker, small.best.program) if small.best else []
