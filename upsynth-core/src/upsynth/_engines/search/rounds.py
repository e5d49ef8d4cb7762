"""One island's round of work, as a worker does it."""

from __future__ import annotations

import math
import pickle
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from hashlib import blake2b
from itertools import cycle
from random import Random

import cloudpickle
from attrs import define, field

from upsynth._engines.search.campaign import Outcome, Round, Seed
from upsynth._engines.search.closeness import digest, is_patterned, offs
from upsynth._engines.search.exhaustion import exhaust, runs_needed
from upsynth._engines.search.inputs import Effort, Fit, Fitter
from upsynth._engines.search.island import Island
from upsynth._engines.search.population import Member, Population
from upsynth._engines.search.running import GAIN, Case, Runner
from upsynth._engines.search.trees import Tree, Trees, is_searchable
from upsynth._engines.search.values import draw
from upsynth._engines.tracker import Tracker
from upsynth._engines.watchdog import watchdog
from upsynth._language.holes import Real
from upsynth._objective.bits import Solution
from upsynth._objective.description_length import ResidualBits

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
PROBES = 48
"""Two alternatives differ if they do on one of so many inputs."""
FIRST_LIMIT, LIMIT, WARM = 3.0, 0.5, 100
"""A run is taken never to return after so many seconds of CPU. The first few may also have to import or compile."""
UNKNOWN_NOISE = 0.42
"""The `unexplained` share of a program whose noise model fits its own scale, and so expects noise."""
MEMORISED = 0.48
"""The least share where inputs differ in length, since a poor program can hide its noise in them."""
PATTERNED = 0.6
"""The least share of one whose errors follow a pattern."""


@contextmanager
def guarded(runner: Runner) -> Iterator[None]:
    """For running unlikely programs, which overflow, warn and loop."""

    def seconds() -> float:
        return FIRST_LIMIT if runner.runs < WARM and not runner.errors.overran else LIMIT

    with warnings.catch_warnings(action="ignore"), watchdog(lambda: runner.runs if runner.running else None, seconds):
        yield


def play(work: Round, tracker: Tracker) -> Outcome:
    """Offers the tracker what it finds. When time is up it returns what it has."""
    player = _Player(work, tracker)
    if not is_searchable(tracker.objective.sketch, player.case(0).space):
        return Outcome(searchable=False)
    with guarded(player.runner):
        try:
            if player.runner.trees.least(player.runner.trees.start) == math.inf or not player.case(0).count:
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
        self.share = slice(work.island, None, work.islands)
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

    def exhaust(self) -> None:
        work, tracker, totals = self.work, self.tracker, dict[bytes, float]()

        def found(tree: Tree, fits: list[Fit]) -> float:
            total = self._offer(tree, fits)
            if work.top == 1:
                return min(work.bar, tracker.target)
            key = self._behaviour(tree, total)
            totals[key] = min(total, totals.get(key, math.inf))
            return min([work.bar, *sorted(totals.values())[work.top - 1 :]])

        if exhaust(self.runner, self.every_case, work.bar, self.share, work.runs, found):
            self.outcome.proven = min(work.bar, tracker.target)
        self.outcome.complete = True

    def search(self) -> None:
        work, outcome = self.work, self.outcome
        cases = [self.case(rank) for rank in range(min(work.size, len(self.order)))]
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
        island = Island(self.runner, cases, kept.population, self._found, self.share)
        before, behaviours = kept.population.leader, len(kept.population.seen)
        with suppress(TimeoutError):
            for member in carried:
                island.adopt(member.tree, [fit.values for fit in member.fits], Effort.QUICK)
            for seed in work.seeds:
                self._sow(island, seed)
            before = kept.population.leader
            island.run(work.runs)
            outcome.complete = True
        if not (leader := kept.population.leader):
            return
        self._publish(kept.population)
        kept.adopted &= bool(before and leader.total > before.total - 0.5)
        outcome.novelty = abs(len(kept.population.seen) - behaviours) / work.runs
        outcome.total, outcome.life = leader.total, None if kept.adopted else kept.life
        outcome.unexplained = self._unexplained(leader, cases)
        outcome.whole = len(cases) == len(self.order)
        inputs = {i: case.build(fit.values) for i, case, fit in zip(self.order, cases, leader.fits, strict=False)}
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
        return runs_needed(self.runner, self.every_case, bar) if self.case(0).count < math.inf else math.inf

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
        for i, case in zip(self.order, island.cases, strict=False):
            if i not in seed.inputs or self.tracker.objective.input_bits(case.value, seed.inputs[i]) == math.inf:
                break
            known.append(case.values_of(seed.inputs[i]))
        before = island.own.leader
        island.adopt(self.runner.trees.tree(seed.program), known, Effort.QUICK if known else Effort.FULL)
        if before is None or (island.own.leader and island.own.leader.total < before.total - 0.5):
            self._kept.adopted = True

    def _found(self, member: Member) -> None:
        if member.possible and (self._best is None or member.total < self._best.total - GAIN):
            self._best = member
            if len(member.fits) == len(self.order) and member.total < min(self.work.best, self.tracker.target):
                self._offer(member.tree, member.fits)

    def _publish(self, population: Population) -> None:
        """Fits the best programs to the observations outside the sample, and offers them."""
        members = [each for each in [self._best, *population.ranked()] if each and each.possible]
        members.sort(key=lambda each: each.total)
        behaviours: set[bytes] = set()
        for member in members[: 8 * self.work.top]:
            if len(behaviours) == self.work.top:
                break
            if (key := self._behaviour(member.tree, member.total) if self.work.top > 1 else b"") in behaviours:
                continue
            behaviours.add(key)
            outdone = self.work.top == 1 and member.total > self.work.sample_best + 0.01 and self.work.best < math.inf
            if not outdone and member.total < self._kept.offered.get(member.tree, math.inf) - 0.01:
                self._kept.offered[member.tree] = member.total
                self._offer(member.tree, self._completed(member))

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

    def _offer(self, tree: Tree, fits: Sequence[Fit]) -> float:
        if not fits:
            return math.inf
        built = {i: case.build(fit.values) for i, case, fit in zip(self.order, self.every_case, fits, strict=True)}
        program, inputs = self.runner.trees.node(tree), [built[place] for place in self.tracker.places]
        solution = Solution(
            program, tuple(inputs), self.tracker.objective.score(program, inputs, self.tracker.observed)
        )
        self.tracker.keep(solution)
        if self.work.top > 1:
            self.tracker.post("alternative", (self._behaviour(tree, solution.bits.total), solution))
        return solution.bits.total

    def _behaviour(self, tree: Tree, total: float) -> bytes:
        """Real numbers are never fitted alike twice, so programs that have them count as one if they fit as well."""
        if self.case(0).reals or any(isinstance(site.part, Real) for site in self.runner.trees.sites(tree)):
            return f"{total - self.runner.trees.bits(tree):.0f}".encode()
        runner, rng, outputs = Runner(self.tracker.objective, math.inf), Random(0), blake2b()
        runner.load(tree)
        for rank in range(PROBES):
            case = self.case(rank % len(self.order))
            runner.cost(case, tuple(draw(hole, case.hints, rng) for hole in case.holes), score=False)
            outputs.update(digest(runner.output))
        return outputs.digest()

    def _unexplained(self, leader: Member, cases: Sequence[Case]) -> float:
        """The share of the leader's bits that are noise which a perfect fit would not have."""
        if not leader.possible:
            return 1.0
        runner, excess, residuals, expected = self.runner, 0.0, [], False
        runner.load(leader.tree, new=False)
        for case, fit in zip(cases, leader.fits, strict=True):
            runner.cost(case, fit.values)
            excess += case.weight * (runner.noise - case.ideal_bits)
            if type(runner.noise) is ResidualBits:
                residuals.append(runner.noise.residuals.tolist())
                expected |= not case.has_ideal
            elif any(type(leaf) is float for leaf in case.ideal_leaves):
                residuals.append(offs(case.ideal, runner.output, len(case.ideal_leaves)))
        share = UNKNOWN_NOISE if expected else excess / (leader.total or 1.0)
        share = share if cases[0].flat else max(share, MEMORISED)
        return max(share, PATTERNED) if is_patterned(residuals) else share
