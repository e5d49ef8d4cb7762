"""What an island hands to the tracker: programs that are fitted to every observation, and scored by the hooks."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from functools import cached_property
from random import Random

from upsynth._engines.behaviour import behaviour
from upsynth._engines.search.campaign import Round
from upsynth._engines.search.inputs import Effort, Fit, Fitter
from upsynth._engines.search.population import Member, Population
from upsynth._engines.search.running import GAIN, Case, Runner
from upsynth._engines.search.trees import Tree
from upsynth._engines.tracker import Tracker
from upsynth._objective.bits import Solution


class Offers:
    """Also holds the distinct observations, ranked so that the first few are the search's sample."""

    def __init__(self, work: Round, tracker: Tracker, runner: Runner) -> None:
        self.work, self.tracker, self.runner = work, tracker, runner
        # Commoner values come earlier, and every island has the same order.
        self.order = list(dict.fromkeys(Random(work.seed).sample(tracker.places, len(tracker.places))))
        self._cases: dict[int, Case] = {}
        self._best: Member | None = None

    def case(self, rank: int) -> Case:
        if rank not in self._cases:
            tracker, i = self.tracker, self.order[rank]
            self._cases[rank] = Case(tracker.objective, tracker.values[i], tracker.weights[i])
        return self._cases[rank]

    @cached_property
    def every_case(self) -> list[Case]:
        return [self.case(rank) for rank in range(len(self.order))]

    def found(self, member: Member) -> None:
        if member.possible and (self._best is None or member.total < self._best.total - GAIN):
            self._best = member
            if len(member.fits) == len(self.order) and member.total < min(self.work.best, self.tracker.target):
                self.offer(member.tree, member.fits)

    def publish(self, population: Population, offered: dict[Tree, float]) -> None:
        """Fits the best programs to the observations outside the sample, and offers those not yet `offered`."""
        members = [each for each in [self._best, *population.ranked()] if each and each.possible]
        members.sort(key=lambda each: each.total)
        behaviours: set[bytes] = set()
        for member in members[: 8 * self.work.top]:
            if len(behaviours) == self.work.top:
                break
            if (key := self.behaviour(member.tree, member.fits) if self.work.top > 1 else b"") in behaviours:
                continue
            behaviours.add(key)
            outdone = self.work.top == 1 and member.total > self.work.sample_best + 0.01 and self.work.best < math.inf
            if not outdone and member.total < offered.get(member.tree, math.inf) - 0.01:
                offered[member.tree] = member.total
                self.offer(member.tree, self._completed(member))

    def _completed(self, member: Member) -> list[Fit]:
        """Once time is short, the other observations get only the best of a few starts."""
        fitter, fits = Fitter(self.runner, Random(0)), list(member.fits)
        fitter.load(member.tree)
        deadline, self.runner.deadline = self.runner.deadline, self.runner.deadline + 1
        try:
            for case in self.every_case[len(fits) :]:
                starts = fitter.borrowed(case, [fit.values for fit in fits[-2:]])
                fits.append(fitter.fit(case, starts, Effort.FULL if time.monotonic() < deadline else Effort.QUICK))
                if not fits[-1].possible and not (fit := fitter.fit(case, starts, Effort.THOROUGH)).possible:
                    return []
                if not fits[-1].possible:
                    fits[-1] = fit
        finally:
            self.runner.deadline = deadline
        return fits

    def offer(self, tree: Tree, fits: Sequence[Fit]) -> float:
        if not fits:
            return math.inf
        built = {i: case.build(fit.values) for i, case, fit in zip(self.order, self.every_case, fits, strict=True)}
        program, inputs = self.runner.trees.node(tree), [built[place] for place in self.tracker.places]
        solution = Solution(
            program, tuple(inputs), self.tracker.objective.score(program, inputs, self.tracker.observed)
        )
        self.tracker.keep(solution)
        if self.work.top > 1:
            self.tracker.post("alternative", (self.behaviour(tree, fits), solution))
        return solution.bits.total

    def behaviour(self, tree: Tree, fits: Sequence[Fit]) -> bytes:
        """What the program does on the observations that it has been fitted to, and on other inputs."""
        ranks = sorted(range(len(fits)), key=self.order.__getitem__)
        inputs = [self.case(rank).build(fits[rank].values) for rank in ranks]
        values = [self.case(rank).value for rank in ranks]
        return behaviour(self.tracker.objective, self.runner.trees.node(tree), inputs, values)
