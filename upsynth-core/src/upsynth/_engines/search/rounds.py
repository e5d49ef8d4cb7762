"""One island's round of work, as a worker does it."""

from __future__ import annotations

import math
import pickle
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import cycle
from random import Random

import cloudpickle
from attrs import define, field

from upsynth._engines.search.campaign import Outcome, Round, Seed
from upsynth._engines.search.exhaustion import exhaust, runs_needed
from upsynth._engines.search.inputs import Effort, Fit
from upsynth._engines.search.island import Island
from upsynth._engines.search.judging import unexplained
from upsynth._engines.search.offers import Offers
from upsynth._engines.search.population import Member, Population
from upsynth._engines.search.running import GAIN, Case, Runner, guarded
from upsynth._engines.search.trees import Tree, Trees, is_searchable
from upsynth._engines.tracker import Tracker

STALE, LONGER = 15_000, 1.1
"""The runs without a gain after which an exploring island starts afresh, and how they grow with each start."""
BANNED = (0.0, 0.15, 0.3)
"""The shares of the rules that a start may do without, until it first stalls."""
AVOIDING, CAPPED = 0.7, 0.5
"""The shares of starts that lack one of the last leader's rules, and that are kept short."""
SHORTEST = 25
"""Even then, a program may have so many bits more than the shortest."""
CARRIED = 10
"""The members that are fitted to a larger sample."""


def play(work: Round, tracker: Tracker) -> Outcome:
    """Offers the tracker what it finds. When time is up it returns what it has."""
    player = _Player(work, tracker)
    if not is_searchable(tracker.objective.sketch, [player.offers.case(0).space]):
        return Outcome(searchable=False)
    with guarded(player.runner):
        try:
            if player.runner.trees.least(player.runner.trees.start) == math.inf or not player.offers.case(0).count:
                player.outcome.proven, player.outcome.complete = math.inf, True
            elif work.exhausting:
                player.exhaust()
            else:
                player.search()
        except TimeoutError:
            player.outcome.complete = False
    player.outcome.errors, player.outcome.runs = player.runner.errors, player.runner.runs
    return player.outcome


@define(slots=False)
class _Kept:
    """What an island hands to its next round."""

    population: Population
    exact: bool
    size: int
    life: int = 0
    adopted: bool = False
    """Whether its leader came from elsewhere."""
    endless: set[Tree] = field(factory=set)
    offered: dict[Tree, float] = field(factory=dict)


class _Player:
    def __init__(self, work: Round, tracker: Tracker) -> None:
        self.work, self.tracker, self.outcome = work, tracker, Outcome()
        self.runner = Runner(tracker.objective, time.monotonic() + tracker.seconds)
        self.runner.expects_overruns = work.expects_overruns
        self.share, self.offers = slice(work.island, None, work.islands), Offers(work, tracker, self.runner)

    def exhaust(self) -> None:
        work, tracker, totals = self.work, self.tracker, dict[bytes, float]()

        def found(tree: Tree, fits: list[Fit]) -> float:
            total = self.offers.offer(tree, fits)
            if work.top == 1:
                return min(work.bar, tracker.target)
            key = self.offers.behaviour(tree, fits)
            totals[key] = min(total, totals.get(key, math.inf))
            return min([work.bar, *sorted(totals.values())[work.top - 1 :]])

        if exhaust(self.runner, self.offers.every_case, work.bar, self.share, work.runs, found):
            self.outcome.proven = min(work.bar, tracker.target)
        self.outcome.complete = True

    def search(self) -> None:
        work, outcome = self.work, self.outcome
        cases = [self.offers.case(rank) for rank in range(min(work.size, len(self.offers.order)))]
        rng = Random(f"{work.seed} {work.island}")
        # Only this search's own workers write the state.
        kept: _Kept = (
            pickle.loads(work.state) if work.state else _Kept(Population(rng), self._is_exact(cases), len(cases))
        )
        self.runner.exact, self._kept, old = kept.exact, kept, kept.population
        self.runner.endless |= kept.endless
        carried: list[Member] = []
        if kept.size < len(cases):
            carried, kept.size = old.ranked()[:CARRIED], len(cases)
        stale = work.island and old.work - old.gained > max(STALE * LONGER**kept.life, old.gained / 2)
        if stale and (old.banned or old.longest < math.inf) and not carried:
            old.banned, old.longest, old.gained = frozenset(), math.inf, old.work
        elif carried or stale:
            kept.population = old.successor() if carried else self._handicapped(old)
            kept.life, kept.adopted = kept.life + 1, False
        island = Island(self.runner, cases, kept.population, self.offers.found, self.share)
        before, behaviours = kept.population.leader, len(kept.population.seen)
        with suppress(TimeoutError):
            for member in carried:
                island.adopt(member.tree, [fit.values for fit in member.fits], Effort.QUICK)
            for seed in work.seeds:
                self._sow(island, seed)
            before = kept.population.leader
            island.run(work.runs)
            if not work.island:
                island.surround()
            outcome.complete = True
        if not (leader := kept.population.leader):
            return
        self.offers.publish(kept.population, kept.offered)
        kept.adopted &= bool(before and leader.total > before.total - 0.5)
        outcome.novelty = abs(len(kept.population.seen) - behaviours) / work.runs
        outcome.total, outcome.life = leader.total, None if kept.adopted else kept.life
        outcome.unexplained = unexplained(self.runner, leader, cases)
        outcome.whole = len(cases) == len(self.offers.order)
        inputs = {
            i: case.build(fit.values) for i, case, fit in zip(self.offers.order, cases, leader.fits, strict=False)
        }
        outcome.leader = Seed(self.runner.trees.node(leader.tree), inputs)
        if not work.island:
            bar = work.bar if work.top > 1 else min(work.bar, self.tracker.target)
            outcome.needed = runs_needed(self.runner, cases, bar) if outcome.whole else self._needed_for_all(bar)
        kept.endless = self.runner.endless
        outcome.state = cloudpickle.dumps(kept)

    def _handicapped(self, old: Population) -> Population:
        """A start without some rules, often one of the last leader's, and often kept to shorter programs than that."""
        trees, rng, leader = self.runner.trees, old.rng, old.ranked()[0]
        used = [site.value[0] for site in trees.sites(leader.tree) if isinstance(site.part, str)]
        least = trees.least(trees.start)
        longest = least + max(SHORTEST, (leader.bits - least) * rng.uniform(0.5, 1.2))
        longest = longest if rng.random() < CAPPED else math.inf
        for _ in range(10):
            share = rng.choice(BANNED)
            banned = {n for n in range(len(trees.productions)) if rng.random() < share}
            banned |= {rng.choice(used)} if rng.random() < AVOIDING else set()
            if Trees(self.tracker.objective.sketch, banned).least(trees.start) < longest:
                return old.successor(frozenset(banned), longest)
        return old.successor()

    def _needed_for_all(self, bar: float) -> float:
        return (
            runs_needed(self.runner, self.offers.every_case, bar) if self.offers.case(0).count < math.inf else math.inf
        )

    def _is_exact(self, cases: Sequence[Case]) -> bool:
        """Whether the noise model has only two answers, as far as a few random programs show."""
        island = Island(self.runner, cases, Population(Random(0)), lambda member: None, self.share)
        finite = impossible = 0
        for tree, case in zip(island.random_trees(40), cycle(cases), strict=False):
            self.runner.check_time()
            self.runner.load(tree)
            self.runner.cost(case, island.fitter.start(case))
            finite += self.runner.possible and self.runner.noise > case.ideal_bits + GAIN
            impossible += not self.runner.possible
        return bool(impossible) and not finite and all(case.has_ideal for case in cases)

    def _sow(self, island: Island, seed: Seed) -> None:
        if not self.tracker.objective.sketch.has(seed.program):
            return
        known = []
        for i, case in zip(self.offers.order, island.cases, strict=False):
            if i not in seed.inputs or self.tracker.objective.input_bits(case.value, seed.inputs[i]) == math.inf:
                break
            known.append(case.values_of(seed.inputs[i]))
        before = island.own.leader
        island.adopt(self.runner.trees.tree(seed.program), known, Effort.QUICK if known else Effort.FULL)
        if before is None or (island.own.leader and island.own.leader.total < before.total - 0.5):
            self._kept.adopted = True
