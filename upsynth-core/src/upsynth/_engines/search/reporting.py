"""Passes an island's best programs to the tracker, which collects the results of the whole search.

An island is one population of programs, and searches on a sample of the observations. To *offer* one of its programs is
to infer a hidden input for every other observation too, and then to score it all again through the domain's hooks. If
the user wants the `top` several programs, the island also offers *alternatives*: runners-up with other outputs.
"""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice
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
    """Offers one island's programs during one round. It also holds the observations, with the sample first."""

    def __init__(self, plan: Round, tracker: Tracker, runner: Runner) -> None:
        self._plan, self._tracker, self._runner = plan, tracker, runner
        self.order = list(dict.fromkeys(Random(plan.seed).sample(tracker.places, len(tracker.places))))
        """The distinct observations' numbers. Commoner ones tend to come first, and every island has the same order."""
        self._examples: dict[int, Example] = {}
        self._best: Member | None = None
        self._ties: dict[Tree, Member] = {}
        """The programs that are about as good as the best, by their trees without real numbers."""

    def example(self, rank: int) -> Example:
        """Returns the observation at this place in `order`, prepared for runs."""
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
            if len(member.fits) == len(self.order) and member.total < min(self._plan.best, self._tracker.target):
                self.offer(member.tree, member.fits)
        if self._plan.top > 1 and self._best and member.possible and member.total < self._best.total + TIE_BITS:
            form = self._runner.trees.without_reals(member.tree)
            self._ties[form] = min(self._ties.get(form, member), member, key=lambda tied: tied.total)

    def publish(self, population: Population, offered: dict[Tree, float]) -> None:
        """Offers the best programs at the end of a round. `offered` has the totals at which programs were last offered.

        Where alternatives are wanted, it also offers the best of each shorter length, for a domain that prefers those.
        """
        plan = self._plan
        candidates = [self._best, *population.ranked(), *self._ties.values()]
        ranked = sorted(
            (member for member in candidates if member and member.possible), key=lambda member: member.total
        )
        if plan.top > 1:
            chosen: Iterable[Member] = chain(
                islice(self._distinct(ranked), plan.top), _pareto_front(ranked)[: plan.top]
            )
        else:  # Another island may have done better on the sample.
            best_on_sample = plan.sample_best if plan.best < math.inf else math.inf
            chosen = [member for member in ranked[:1] if member.total <= best_on_sample + LEAST_GAIN]
        for member in chosen:
            if member.total < offered.get(member.tree, math.inf) - LEAST_GAIN:
                offered[member.tree] = member.total
                self.offer(member.tree, self._fitted_to_all(member))

    def _distinct(self, ranked: Sequence[Member]) -> Iterator[Member]:
        """Yields the first member with each behaviour."""
        behaviours: set[bytes] = set()
        for member in ranked[: CANDIDATES_AN_ALTERNATIVE * self._plan.top]:
            if (key := self.behaviour(member.tree, member.fits)) not in behaviours:
                behaviours.add(key)
                yield member

    def _fitted_to_all(self, member: Member) -> list[Fit]:
        """Returns a fit for every observation, or none if one has no possible input. Late fits are only quick ones."""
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
        if self._plan.top > 1:
            tracker.post("alternatives", [(self.behaviour(tree, fits), solution)])
        return solution.bits.total

    def behaviour(self, tree: Tree, fits: Sequence[Fit]) -> bytes:
        """Returns a digest of the program's outputs on the inputs that it has been fitted with, and on others."""
        ranks = sorted(range(len(fits)), key=self.order.__getitem__)
        inputs = [self.example(rank).build(fits[rank].values) for rank in ranks]
        values = [self.example(rank).value for rank in ranks]
        return behaviour(self._tracker.objective, self._runner.trees.node(tree), inputs, values)


def _pareto_front(ranked: Sequence[Member]) -> list[Member]:
    """Returns the members that are shorter than every better one."""
    front: list[Member] = []
    for member in ranked:
        if not front or member.bits < front[-1].bits - ROUNDING:
            front.append(member)
    return front
