"""Warm starts: cheap ways to find a good first program, so that a solver only has to show that none is better.

The first program comes from the general search, from the grammar without its library, or from small random samples of
the data (RANSAC). Each function offers what it finds to the `Tracker`, which holds the best description so far.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count
from random import Random
from typing import Any

from upsynth._domain.domain import Domain
from upsynth._engines import routes
from upsynth._engines.deepening import deepen
from upsynth._engines.inference import complete
from upsynth._engines.search.campaign import Campaign
from upsynth._engines.search.rounds import run_round
from upsynth._engines.smt.session import GaveUpError
from upsynth._engines.tracker import Tracker
from upsynth._language.spaces import holes_of
from upsynth._libraries.extended import Extended, with_calls
from upsynth._objective.description_length import Objective

SAMPLE_SIZE, ROUNDS = 3, 4
"""The observations in each of RANSAC's samples, and the samples that it usually solves. They get half of the time."""
NO_LIBRARY_SHARE = 0.1
"""The share of the time that is given to a first solve without the library."""


def search_here(tracker: Tracker, seed: int) -> None:
    """Runs the general search to its end, with one population, in this process."""
    campaign = _campaign(tracker, seed)
    while rounds := campaign.next_rounds(tracker.target):
        campaign.record([(work, run_round(work, tracker)) for work in rounds])


def search_briefly(tracker: Tracker, seed: int) -> float:
    """Runs one round of the general search. Returns the runs that trying every better program would take."""
    (work,) = _campaign(tracker, seed).next_rounds(tracker.target)
    return run_round(work, tracker).proof_runs


def _campaign(tracker: Tracker, seed: int) -> Campaign:
    tracker.route = "search"
    return Campaign({tracker.objective.sketch.name: ()}, islands=1, seed=seed)


def _solve_for(tracker: Tracker, easier: Tracker, solve: Callable[[Tracker], None]) -> None:
    """Solves an easier problem. The tracker takes its route, and learns if it was cut short."""
    with suppress(GaveUpError, TimeoutError):
        solve(easier)
    tracker.route, tracker.hurried = easier.route, tracker.hurried or not easier.seconds


def without_library(domain: Extended, tracker: Tracker) -> None:
    """Offers the optimum of the domain's own grammar, rewritten with the library.

    That grammar may be solved in a moment, where the one with the library takes minutes to find as good a program.
    """
    plain = Tracker(domain.own_objective(tracker.objective), tracker.observed, tracker.seconds * NO_LIBRARY_SHARE)
    _solve_for(tracker, plain, routes.solve)
    if plain.best:
        tracker.offer_all(with_calls(tracker.objective.sketch, plain.best.program), plain.best.inputs)


def from_samples(domain: Domain, tracker: Tracker, seed: int) -> None:
    """Counterexample-guided RANSAC: solves small random samples, and offers each program for all the data.

    An observation that a program cannot produce joins the later samples. Each sample also gives a lower bound: its own
    optimum, plus the cheapest input for each of the other observations. With few observations, it uses iterative
    deepening instead.
    """
    if len(tracker.values) <= 2 * SAMPLE_SIZE:
        deepen(tracker, routes.solve)
        return
    rng, reserved_seconds = Random(seed), tracker.seconds / 2
    counterexamples: list[int] = []
    floors = [_cheapest_input(tracker.objective, value) for value in tracker.values]
    for rounds_done in count(1):
        sample = sorted({*counterexamples, *rng.sample(range(len(floors)), SAMPLE_SIZE)})
        values = [tracker.values[i] for i in sample]
        bound, missed = generalise(domain, tracker, values, _solve_sample, tracker.seconds / (2 * ROUNDS))
        copies_left_out = [weight - 1 if i in sample else weight for i, weight in enumerate(tracker.weights)]
        tracker.prove(bound + sum(floor * copies for floor, copies in zip(floors, copies_left_out, strict=True)))
        counterexamples += missed[:1]
        needs_more_rounds = not tracker.best and missed and tracker.seconds >= reserved_seconds
        if tracker.proven or (rounds_done >= ROUNDS and not needs_more_rounds):
            return


def _cheapest_input(objective: Objective, value: Any) -> float:
    """Returns a finite lower bound on the bits of an observed value's input."""
    if objective.prior.bits:
        return 0.0
    least = sum(hole.least() for hole in holes_of(objective.prior.space_for(value)))
    return least if least < math.inf else 0.0


def _solve_sample(tracker: Tracker) -> None:
    deepen(tracker, routes.solve)
    routes.solve(tracker)


def generalise(
    domain: Domain, tracker: Tracker, sample: Sequence[Any], solve: Callable[[Tracker], None], seconds: float
) -> tuple[float, list[int]]:
    """Learns from a sample (supplement, section 3.3), and offers that program for all the data.

    Returns the sample's lower bound, and the indexes of the tracker's values that the program cannot produce.
    """
    small = Tracker(tracker.objective, sample, seconds)
    _solve_for(tracker, small, solve)
    if not small.best:
        return small.bound, []
    return small.bound, complete(domain, tracker, small.best.program, plain=small.route == "search")
