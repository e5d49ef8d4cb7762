"""Hands an island's best programs to the tracker, fitted to every observation and scored by the hooks."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from functools import cached_property
from random import Random

from upsynth._engines.behaviour import behaviour
from upsynth._engines.search.campaign import Round
from upsynth._engines.search.inputs import Fit, InputFitter, Thoroughness
from upsynth._engines.search.population import Member, Population
from upsynth._engines.search.running import ROUNDING, Example, Runner
from upsynth._engines.search.trees import Tree
from upsynth._engines.tracker import Tracker
from upsynth._objective.bits import Solution

CANDIDATES_AN_ALTERNATIVE = 8
"""So many members are looked at for each alternative that is wanted, since many behave alike."""
LEAST_GAIN = 0.01
"""A program is offered again only if it has gained so many bits."""
TIE_BITS = 1.0
"""A program within so many bits of the best may be an alternative, even if the population does not keep it."""
GRACE_SECONDS = 1.0
"""How long past the deadline the observations outside the sample may take to fit."""


class Reporter:
    """It also holds the distinct observations, in an order whose first few are the search's sample."""

    def __init__(self, work: Round, tracker: Tracker, runner: Runner) -> None:
        self._work, self._tracker, self._runner = work, tracker, runner
        self.order = list(dict.fromkeys(Random(work.seed).sample(tracker.places, len(tracker.places))))
        """The distinct observations' numbers. Commoner ones tend to come first, and every island has the same order."""
        self._examples: dict[int, Example] = {}
        self._best: Member | None = None
        self._ties: dict[Tree, Member] = {}
        """By form, programs about as good as the best. The population keeps one of those that fit equally well."""

    def example(self, rank: int) -> Example:
        if rank not in self._examples:
            tracker, place = self._tracker, self.order[rank]
            self._examples[rank] = Example(tracker.objective, tracker.values[place], tracker.weights[place])
        return self._examples[rank]

    @cached_property
    def all_examples(self) -> list[Example]:
        return [self.example(rank) for rank in range(len(self.order))]

    def consider(self, member: Member) -> None:
        """Offers a program at once if it is the best so far, and the sample is all the data."""
        if member.possible and (self._best is None or member.total < self._best.total - ROUNDING):
            self._best = member
            if len(member.fits) == len(self.order) and member.total < min(self._work.best, self._tracker.target):
                self.offer(member.tree, member.fits)
        if self._work.top > 1 and self._best and member.possible and member.total < self._best.total + TIE_BITS:
            form = self._runner.trees.without_reals(member.tree)
            self._ties[form] = min(self._ties.get(form, member), member, key=lambda tied: tied.total)

    def publish(self, population: Population, offered: dict[Tree, float]) -> None:
        """At the end of a round, offers the best programs that behave differently, unless they have been `offered`.

        Where alternatives are wanted, it also offers the best of each shorter length, for a domain that prefers those.
        """
        work = self._work
        members = [
            member for member in [self._best, *population.ranked(), *self._ties.values()] if member and member.possible
        ]
        members.sort(key=lambda member: member.total)
        behaviours: set[bytes] = set()
        for member in members[: CANDIDATES_AN_ALTERNATIVE * work.top]:
            if len(behaviours) == work.top:
                break
            if (key := self.behaviour(member.tree, member.fits) if work.top > 1 else b"") in behaviours:
                continue
            behaviours.add(key)
            is_beaten = work.top == 1 and member.total > work.sample_best + LEAST_GAIN and work.best < math.inf
            if not is_beaten and member.total < offered.get(member.tree, math.inf) - LEAST_GAIN:
                offered[member.tree] = member.total
                self.offer(member.tree, self._fitted_to_all(member))
        for member in _pareto_front(members)[: work.top] if work.top > 1 else ():
            if member.total < offered.get(member.tree, math.inf) - LEAST_GAIN:
                offered[member.tree] = member.total
                self.offer(member.tree, self._fitted_to_all(member))

    def _fitted_to_all(self, member: Member) -> list[Fit]:
        """Empty if an observation has no possible input. Past the deadline, the fits are only quick ones."""
        runner, fits = self._runner, list(member.fits)
        fitter = InputFitter(runner, Random(0))
        fitter.load(member.tree)
        deadline, runner.deadline = runner.deadline, runner.deadline + GRACE_SECONDS
        try:
            for example in self.all_examples[len(fits) :]:
                starts = fitter.starts_from(example, [fit.values for fit in fits[-2:]])
                thoroughness = Thoroughness.FULL if time.monotonic() < deadline else Thoroughness.QUICK
                fit = fitter.fit(example, starts, thoroughness)
                if not fit.possible:
                    fit = fitter.fit(example, starts, Thoroughness.THOROUGH)
                if not fit.possible:
                    return []
                fits.append(fit)
        finally:
            runner.deadline = deadline
        return fits

    def offer(self, tree: Tree, fits: Sequence[Fit]) -> float:
        """Scores a program with a fit for every observation through the hooks, and returns its total."""
        if not fits:
            return math.inf
        tracker, program = self._tracker, self._runner.trees.node(tree)
        built = (example.build(fit.values) for example, fit in zip(self.all_examples, fits, strict=True))
        by_place = dict(zip(self.order, built, strict=True))
        inputs = tuple(by_place[place] for place in tracker.places)
        solution = Solution(program, inputs, tracker.objective.score(program, inputs, tracker.observed))
        tracker.keep(solution)
        if self._work.top > 1:
            tracker.post("alternatives", [(self.behaviour(tree, fits), solution)])
        return solution.bits.total

    def behaviour(self, tree: Tree, fits: Sequence[Fit]) -> bytes:
        """A digest of what the program does on the observations that it has been fitted to, and on other inputs."""
        ranks = sorted(range(len(fits)), key=self.order.__getitem__)
        inputs = [self.example(rank).build(fits[rank].values) for rank in ranks]
        values = [self.example(rank).value for rank in ranks]
        return behaviour(self._tracker.objective, self._runner.trees.node(tree), inputs, values)


def _pareto_front(ranked: Sequence[Member]) -> list[Member]:
    """The members that are shorter than every better one."""
    front: list[Member] = []
    for member in ranked:
        if not front or member.bits < front[-1].bits - ROUNDING:
            front.append(member)
    return front
