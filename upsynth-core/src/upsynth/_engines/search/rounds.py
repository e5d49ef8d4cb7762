"""Does one round of work for one island of the general search, in a worker process.

An *island* is a population of programs, whose best is its *leader*. A *round* is a set number of *runs*, each of one
program on one input. The worker restores the island from its last round, restarts it if it has stalled, adopts programs
from other islands, searches, and returns the island's new state in an `Outcome`. A round may instead be an attempt at a
proof, or a search for a program that makes random choices.
"""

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
from upsynth._engines.search.enumeration.bank import shared_bank
from upsynth._engines.search.exhaustion import exhaust, runs_needed
from upsynth._engines.search.generative.rounds import GenerativeRound
from upsynth._engines.search.inputs import Fit, InputFitter, Thoroughness
from upsynth._engines.search.island import Island
from upsynth._engines.search.mutations import Mutator
from upsynth._engines.search.population import Member, Population
from upsynth._engines.search.reporting import Reporter
from upsynth._engines.search.running import ROUNDING, Example, Runner, guarded, total_floor
from upsynth._engines.search.surrogates.forcing import forced_problem
from upsynth._engines.search.trees import Tree, is_searchable, tree_grammar
from upsynth._engines.search.tuning import TUNING
from upsynth._engines.search.unexplained import unexplained_share
from upsynth._engines.search.values import Hints
from upsynth._engines.tracker import Tracker

NOISE_TEST_PROGRAMS = 40
"""How many random programs are run to see whether the noise model allows any error."""
BAN_ATTEMPTS = 10
"""How many random sets of rules to ban are tried at a restart, since some leave no program."""


def run_round(plan: Round, tracker: Tracker) -> Outcome:
    """Does the round, and offers the tracker the programs that it finds. When time is up, it returns what it has."""
    worker = _RoundWorker(plan, tracker)
    runner, outcome, first_example = worker.runner, worker.outcome, worker.reporter.example(0)
    if not is_searchable(tracker.objective.sketch, [first_example.space]):
        return Outcome(searchable=False)
    with guarded(runner):
        try:
            if runner.trees.least(runner.trees.start) == math.inf or not first_example.input_count:
                outcome.proven, outcome.complete = math.inf, True
            elif plan.exhausting:
                worker.exhaust()
            elif tracker.objective.is_random and not first_example.holes:
                worker.search_generatively()
            else:
                worker.search()
        except TimeoutError:
            outcome.complete = False
    outcome.errors, outcome.programs, outcome.evaluations = runner.errors, runner.programs, runner.evaluations
    return outcome


@define(slots=False)
class _IslandState:
    """What an island hands to its next round."""

    population: Population
    all_or_nothing: bool
    """Whether the noise model allows no error."""
    sample_size: int
    start: int = 0
    """How often the island has started afresh."""
    leader_migrated: bool = False
    """Whether its leader came from another island."""
    forced: Population | None = None
    """Its population under teacher forcing."""
    forced_stalls: int = 0
    """How often that population has started afresh."""
    endless: set[Tree] = field(factory=set)
    """The programs that did not return, and had to be stopped."""
    offered: dict[Tree, float] = field(factory=dict)
    """The total at which each program was last offered to the tracker."""

    @property
    def novel_programs(self) -> int:
        return self.population.novel_programs + (self.forced.novel_programs if self.forced else 0)


class _RoundWorker:
    """Does one round, and fills in its `outcome`."""

    def __init__(self, plan: Round, tracker: Tracker) -> None:
        self.plan, self.tracker, self.outcome = plan, tracker, Outcome()
        self.runner = Runner(tracker.objective, time.monotonic() + tracker.seconds)
        self.runner.expects_overruns, self.runner.program_limit = plan.expects_overruns, plan.programs
        self.reporter = Reporter(plan, tracker, self.runner)
        self._share = slice(plan.island, None, plan.islands)
        """This island's part of any list of programs."""

    def exhaust(self) -> None:
        """Tries this island's share of the programs that could beat the best."""
        plan, tracker = self.plan, self.tracker

        def lower_bar(tree: Tree, fits: list[Fit]) -> float:
            self.reporter.offer(tree, fits)
            return min(plan.best, tracker.target)

        if exhaust(self.runner, self.reporter.all_examples, plan.best, self._share, plan.runs, lower_bar):
            self.outcome.proven = min(plan.best, tracker.target)
        self.outcome.complete = True

    def search_generatively(self) -> None:
        GenerativeRound(self.plan, self.runner, self.reporter).run(self.outcome)
        self._estimate_proof()

    def _estimate_proof(self) -> None:
        """The estimate is the same for every island, so only the first makes it."""
        if self.plan.island == 0 and self.reporter.example(0).input_count < math.inf:
            bar = min(self.plan.best, self.tracker.target)
            self.outcome.proof_runs = runs_needed(self.runner, self.reporter.all_examples, bar)

    def search(self) -> None:
        """Improves the island's population on the sample of observations."""
        plan = self.plan
        examples = [self.reporter.example(rank) for rank in range(min(plan.sample_size, len(self.reporter.order)))]
        state = self._restored(examples)
        carried = self._restart_if_due(state, len(examples))
        population = state.population
        bank = shared_bank((plan.campaign, plan.sketch), self.runner, examples)
        island = Island(self.runner, examples, population, bank, self.reporter.consider, self._share)
        old_leader, programs_before = population.leader, state.novel_programs
        with suppress(TimeoutError):
            for member in carried:
                island.adopt(member.tree, [fit.values for fit in member.fits], Thoroughness.QUICK)
            for seed in plan.seeds:
                state.leader_migrated |= self._adopt_seed(island, seed)
            old_leader = population.leader
            forced_runs = self._search_forced(state, island)
            island.run(plan.runs - forced_runs, is_beside_forcing=bool(forced_runs))
            self.outcome.complete = True
        if leader := population.leader:
            self.reporter.publish(population, state.offered)
            if not old_leader or leader.total <= old_leader.total - TUNING.leader_gain:
                state.leader_migrated = False
            self.outcome.novelty = abs(state.novel_programs - programs_before) / plan.runs
            self._report(state, leader, examples)

    def _search_forced(self, state: _IslandState, island: Island) -> float:
        """Spends a share of the round under teacher forcing, if that suits the domain, and returns those runs.

        Where programs iterate a step, a second population learns to predict each step from the observed ones before it.
        That is an easier problem, and its best program is then tried on the real one.
        """
        plan, leader = self.plan, island.population.leader
        if not leader or state.forced_stalls >= TUNING.most_forced_stalls:
            return 0
        if not (problem := forced_problem(self.runner, island.examples)):
            return 0
        objective, examples = problem
        population = state.forced or Population(island.population.rng)
        if population.runs_without_gain > max(TUNING.forced_stall_runs, population.work_at_gain):
            population = population.successor()
            state.forced_stalls += 1
        state.forced, old_leader = population, population.leader
        is_gaining = population.runs_without_gain < TUNING.forced_stall_runs / 2
        is_adopted = old_leader and old_leader.tree == leader.tree
        share = TUNING.forcing_share if is_gaining and not is_adopted else TUNING.idle_forcing_share
        runner = Runner(objective, self.runner.deadline)
        runner.expects_overruns, runner.program_limit = self.runner.expects_overruns, share * plan.programs
        bank = shared_bank((plan.campaign, plan.sketch, "forced"), runner, examples)
        try:
            with guarded(runner):
                Island(runner, examples, population, bank, lambda member: None, self._share).run(share * plan.runs)
        finally:
            self.runner.programs += runner.programs
            self.runner.evaluations += runner.evaluations
        if population.leader and population.leader is not old_leader:
            # If it is only a shorter form of the island's leader, it needs that leader's polished inputs to show it.
            island.adopt(population.leader.tree, [fit.values for fit in leader.fits], Thoroughness.QUICK)
            island.adopt(population.leader.tree, (), Thoroughness.FULL)
        return share * plan.runs

    def _restored(self, examples: Sequence[Example]) -> _IslandState:
        plan = self.plan
        if plan.state:
            state: _IslandState = pickle.loads(plan.state)  # Only this search's own workers write it.
        else:
            population = Population(Random(f"{plan.seed} {plan.island}"))
            state = _IslandState(population, self._allows_no_error(examples), len(examples))
        self.runner.all_or_nothing = state.all_or_nothing
        self.runner.endless = state.endless = self.runner.endless | state.endless
        return state

    def _restart_if_due(self, state: _IslandState, sample_size: int) -> list[Member]:
        """Replaces the population if the sample has grown or the island has stalled. Returns the members to carry over.

        Island 0 never restarts for a stall. An island that restarted with restrictions first has those lifted.
        """
        old, carried = state.population, []
        first_stall_runs = TUNING.real_stall_runs if self.runner.trees.has_reals else TUNING.stall_runs
        stall_runs = max(first_stall_runs * TUNING.stall_growth**state.start, old.work_at_gain / 2)
        if state.sample_size < sample_size:
            state.population, state.forced, state.sample_size = old.successor(), None, sample_size
            carried = old.ranked()[: TUNING.carried_members]
        elif self.plan.island == 0 or old.runs_without_gain <= stall_runs:
            return []
        elif old.banned or old.longest < math.inf:
            old.banned, old.longest, old.work_at_gain = frozenset(), math.inf, old.work
            return []
        else:
            state.population = self._restricted_successor(old)
        state.start, state.leader_migrated = state.start + 1, False
        return carried

    def _restricted_successor(self, old: Population) -> Population:
        """Returns an empty population that lacks some rules or has a cap on length, so that it ends somewhere new."""
        trees, sketch, rng, leader = self.runner.trees, self.tracker.objective.sketch, old.rng, old.ranked()[0]
        least, longest = trees.least(trees.start), math.inf
        if rng.random() < TUNING.length_cap_chance:
            longest = least + max(
                TUNING.least_length_cap, (leader.bits - least) * rng.uniform(*TUNING.length_cap_range)
            )
        for _ in range(BAN_ATTEMPTS):
            share = rng.choice(TUNING.banned_shares)
            banned = {number for number in range(len(trees.productions)) if rng.random() < share}
            if rng.random() < TUNING.avoid_leader_chance:
                banned.add(rng.choice(trees.productions_in(leader.tree)))
            if tree_grammar(sketch.grammar, sketch.depth, frozenset(banned)).least(trees.start) < longest:
                return old.successor(frozenset(banned), longest)
        return old.successor()

    def _allows_no_error(self, examples: Sequence[Example]) -> bool:
        """Whether the noise model only tells right from wrong, as far as a few random programs show."""
        runner, rng = self.runner, Random(0)
        mutator, fitter = Mutator(runner.trees, Hints([examples[0].value]), rng), InputFitter(runner, rng)
        has_impossible = False
        for _, example in zip(range(NOISE_TEST_PROGRAMS), cycle(examples), strict=False):
            runner.check_time()
            runner.load(mutator.grown(runner.trees.start, 2))
            runner.cost(example, fitter.random_input(example))
            if runner.possible and runner.noise > example.ideal_bits + ROUNDING:
                return False
            has_impossible |= not runner.possible
        return has_impossible and all(example.has_ideal for example in examples)

    def _adopt_seed(self, island: Island, seed: Seed) -> bool:
        """Adds a program from another island or from the domain, and returns whether it has become the leader."""
        objective = self.tracker.objective
        if not objective.sketch.has(seed.program):
            return False
        known = []
        for place, example in zip(self.reporter.order, island.examples, strict=False):
            if place not in seed.inputs or objective.input_bits(example.value, seed.inputs[place]) == math.inf:
                break
            known.append(example.values_of(seed.inputs[place]))
        before = island.population.leader
        island.adopt(self.runner.trees.tree(seed.program), known, Thoroughness.QUICK if known else Thoroughness.FULL)
        after = island.population.leader
        return before is None or bool(after and after.total < before.total - TUNING.leader_gain)

    def _report(self, state: _IslandState, leader: Member, examples: Sequence[Example]) -> None:
        """Fills in the outcome of a search."""
        outcome = self.outcome
        fitted = list(zip(examples, leader.fits, strict=True))
        inputs = dict(zip(self.reporter.order, (example.build(fit.values) for example, fit in fitted), strict=False))
        outcome.leader, outcome.total = Seed(self.runner.trees.node(leader.tree), inputs), leader.total
        outcome.start = None if state.leader_migrated else state.start
        outcome.unexplained = unexplained_share(self.runner, leader, examples)
        if all(example.has_flat_prior and example.has_ideal for example in examples):
            outcome.room = leader.total - total_floor(examples)
        outcome.has_all_data = len(examples) == len(self.reporter.order)
        self._estimate_proof()
        outcome.state = cloudpickle.dumps(state)
