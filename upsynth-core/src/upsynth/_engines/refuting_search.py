"""Tests a solver's lower bound by searching, on plain values, for a description that is shorter.

The solver works on terms that were compiled from the hooks. The general search only runs the hooks, so if it beats the
bound, the terms were wrong. Where few programs could beat the bound, all of them are tried. Otherwise the search gets
a short time.
"""

from __future__ import annotations

import math
import time
from contextlib import suppress

from upsynth._engines.refuting_budgets import REFUTING
from upsynth._engines.search.campaign import SCHEDULE
from upsynth._engines.search.exhaustion import exhaust, runs_needed
from upsynth._engines.search.inputs import Fit
from upsynth._engines.search.running import Example, Runner, guarded
from upsynth._engines.search.trees import Tree, is_searchable
from upsynth._engines.tracker import Tracker
from upsynth._engines.warm_start import search_briefly
from upsynth._objective.bits import TOLERANCE


def search_below_bound(tracker: Tracker, seed: int, seconds: float) -> None:
    """Raises `TermError` if a search of about so many seconds beats the tracker's bound.

    With more observations than the search starts on, it does nothing: the time would go on fitting one program to them.
    """
    objective, target = tracker.objective, tracker.bound - 2 * TOLERANCE
    if not tracker.bound or len(tracker.values) > SCHEDULE.first_sample or not is_searchable(objective.sketch):
        return
    seconds = max(seconds, REFUTING.least_search_seconds if target < math.inf else REFUTING.no_program_seconds)
    attempt = Tracker(objective, tracker.observed, seconds, target)
    if not _try_all_programs(attempt) and not attempt.best:
        attempt = Tracker(objective, tracker.observed, seconds, target)
        search_briefly(attempt, seed)
    if attempt.best:
        tracker.route = "search"
        tracker.keep(attempt.best)


def _try_all_programs(tracker: Tracker) -> bool:
    """Offers every description below the tracker's target, if that is quick. Returns whether all were tried."""
    objective = tracker.objective
    if objective.sketch.grammar.is_recursive:  # Even counting its programs takes longer than the search.
        return False
    runner = Runner(objective, time.monotonic() + tracker.seconds)
    examples = [Example(objective, *pair) for pair in zip(tracker.values, tracker.weights, strict=True)]
    if runs_needed(runner, examples, tracker.target) > REFUTING.most_exhaustive_runs:
        return False

    def offer(tree: Tree, fits: list[Fit]) -> float:
        inputs = [example.build(fit.values) for example, fit in zip(examples, fits, strict=True)]
        tracker.offer(runner.trees.node(tree), inputs)
        return tracker.target

    with suppress(TimeoutError), guarded(runner):
        return exhaust(runner, examples, tracker.target, slice(0, None), math.inf, offer)
    return False
