"""Enumerates the programs that come close to the best, so that their posterior probabilities can be added up.

A program's *total* is its own bits plus the data's bits under it, and its unnormalised probability is 2 ** -total.
Programs with the same outputs form one *alternative*, and the user has asked for the `top` few alternatives.

Where the grammar is small enough, every program that could matter is scored, and the probability of all the others is
bounded. Otherwise only the shortest programs are scored. Work is measured in runs of a program on one input.
"""

from __future__ import annotations

import math
import time
from bisect import bisect
from collections.abc import Sequence
from heapq import nsmallest

from upsynth._engines.behaviour import Behaviours
from upsynth._engines.runners_up.request import LIMITS, Request
from upsynth._engines.search.campaign import Outcome
from upsynth._engines.search.exhaustion import HOPELESS, exhaust, runs_needed
from upsynth._engines.search.inputs import Fit
from upsynth._engines.search.running import Example, Runner, guarded
from upsynth._engines.search.trees import Tree
from upsynth._engines.tracker import Tracker
from upsynth._engines.watchdog import OverrunError
from upsynth._objective.bits import TOLERANCE, Solution


def enumerate_runners_up(request: Request, tracker: Tracker) -> tuple[float, Outcome]:
    """Posts the programs as alternatives, until the tracker's deadline.

    Returns a bound on the probability of all the sketch's other programs, as a multiple of the best program's, and the
    work that was done. The bound is infinite if nothing is known about those programs.
    """
    runner = Runner(tracker.objective, time.monotonic() + tracker.seconds)
    enumeration, unreported = _Enumeration(request, tracker, runner), math.inf
    try:
        unreported = enumeration.run()
    except TimeoutError:
        tracker.hurried = True
    enumeration.post_batch()
    return unreported, Outcome(programs=runner.programs, evaluations=runner.evaluations, errors=runner.errors)


class _Enumeration:
    """Scores every program below a cutoff, which falls as alternatives are found, and posts them in batches."""

    def __init__(self, request: Request, tracker: Tracker, runner: Runner) -> None:
        self._request, self._tracker, self._runner = request, tracker, runner
        objective = tracker.objective
        self._examples = [Example(objective, *pair) for pair in zip(tracker.values, tracker.weights, strict=True)]
        self._floor = sum(example.least * example.weight for example in self._examples)
        """The fewest bits that the data costs under any program."""
        self._behaviours = Behaviours(objective, tracker.values)
        self._shortest_totals: dict[bytes, float] = {}
        """For each behaviour that was found, the least total."""
        self._batch: list[tuple[bytes, Solution]] = []
        self._last_total = request.last_total
        self._most_programs = self._runs_up_to(math.inf)
        """Each program takes at least one run, so this is an upper bound on their number."""

    @property
    def _cutoff(self) -> float:
        """The total from which a program is neither one of the alternatives nor adds much to the weight of one."""
        if not self._request.with_longer:
            return self._last_total + TOLERANCE
        # Even all the programs together are negligible if each is this many bits worse than the best.
        margin = LIMITS.negligible_bits + math.log2(1 + min(self._most_programs, HOPELESS))
        return max(self._last_total + TOLERANCE, self._request.best_total + margin)

    def run(self) -> float:
        """Returns a bound on the probability of the programs that were not posted, as a multiple of the best's."""
        request = self._request
        if self._runner.trees.has_reals:
            return math.inf
        is_complete = self._runs_up_to(self._cutoff - self._floor) <= request.runs
        longest = math.inf if is_complete else self._affordable_length()
        if longest < request.best_length:
            return math.inf
        with guarded(self._runner):
            # The estimate of the runs may be too low, as it assumes that a program loses on its first observations.
            most_runs = request.runs * len(self._examples)
            is_complete &= exhaust(
                self._runner, self._examples, self._cutoff, slice(0, None), most_runs, self._found, longest
            )
        if is_complete:
            self._tracker.prove(self._tracker.target)
        if not is_complete or self._most_programs > HOPELESS:
            return math.inf
        return self._most_programs * 2 ** (request.best_total - self._cutoff + TOLERANCE)

    def _runs_up_to(self, length: float) -> float:
        """Returns about how many runs it takes to score the programs of at most so many bits."""
        return runs_needed(self._runner, self._examples, self._floor + length)

    def _affordable_length(self) -> float:
        """Returns the bits of the longest programs that an incomplete enumeration includes.

        If it can, it includes all that could be among the alternatives, though not all their equivalents.
        """
        request = self._request
        extra_bits = range(2 * int(LIMITS.negligible_bits))
        lengths = [request.best_length + 2 * TOLERANCE + extra for extra in extra_bits]
        affordable = lengths[: bisect(lengths, LIMITS.partial_share * request.runs, key=self._runs_up_to)]
        last_length = request.last_total + TOLERANCE - self._floor
        if self._runs_up_to(last_length) <= request.runs:
            affordable.append(last_length)
        return max(affordable, default=-math.inf)

    def _found(self, tree: Tree, fits: Sequence[Fit]) -> float:
        """Scores a program through the hooks and records it. Returns the new cutoff."""
        tracker, program = self._tracker, self._runner.trees.node(tree)
        distinct_inputs = [example.build(fit.values) for example, fit in zip(self._examples, fits, strict=True)]
        inputs = tuple(distinct_inputs[place] for place in tracker.places)
        solution = Solution(program, inputs, tracker.objective.score(program, inputs, tracker.observed))
        tracker.keep(solution)
        try:
            with self._runner.running_candidates():
                behaviour = self._behaviours.of(program, distinct_inputs)
        except OverrunError:  # It does not return on some other input, so it is equivalent to none that does.
            behaviour = repr(tree).encode()
        self._shortest_totals[behaviour] = min(solution.bits.total, self._shortest_totals.get(behaviour, math.inf))
        self._batch.append((behaviour, solution))
        if len(self._batch) == LIMITS.batch:
            self.post_batch()
            self._lower_last_total()
        return self._cutoff

    def _lower_last_total(self) -> None:
        """Once `top` alternatives are known, a new one must beat the last of them."""
        if len(self._shortest_totals) >= self._request.top:
            last_total = nsmallest(self._request.top, self._shortest_totals.values())[-1]
            self._last_total = min(self._last_total, last_total)

    def post_batch(self) -> None:
        self._tracker.post("alternatives", self._batch)
        self._batch = []
