"""Does one round of work for one island of the search for a program that makes random choices.

An *island* is an independent search on one worker. It keeps its best programs in an *archive*, and the very best is its
*leader*. A *round* is a set amount of work, after which the islands exchange their leaders. The round restores the
archive, restarts it if it has stalled, improves it, and *offers* its best programs to be scored exactly.
"""

from __future__ import annotations

import math
import pickle
from contextlib import suppress
from functools import partial
from random import Random

import cloudpickle
from attrs import define, field

from upsynth._engines.search.campaign import Outcome, Round, Seed
from upsynth._engines.search.generative.archive import Archive, Scored
from upsynth._engines.search.generative.constants import CommonPieces
from upsynth._engines.search.generative.evolution import Evolution
from upsynth._engines.search.generative.goodness_of_fit import fits_well
from upsynth._engines.search.generative.likelihood import behaviours
from upsynth._engines.search.generative.neighbours import Fillings, Neighbours
from upsynth._engines.search.generative.tuning import TUNING
from upsynth._engines.search.inputs import Fit
from upsynth._engines.search.reporting import Reporter
from upsynth._engines.search.running import Runner
from upsynth._engines.search.trees import Tree, tree_grammar

HINTED_OBSERVATIONS = 128
"""Constants are taken from so many distinct observations."""

_fillings: dict[tuple[str, str], Fillings] = {}
"""The small subprograms that this process has listed for its latest search. Listing them takes longer than a round."""


@define(slots=False)
class _ArchiveState:
    """What an island hands to its next round."""

    archive: Archive
    start: int = 0
    """How often the island has started afresh."""
    migrants: set[Tree] = field(factory=set)
    """The programs that came from other islands."""
    fitting: dict[Tree, bool] = field(factory=dict)
    """For each program that has been offered, whether it fits well."""


class GenerativeRound:
    """One island's round, as `plan` describes it. `reporter` has the observations, and takes the offers."""

    def __init__(self, plan: Round, runner: Runner, reporter: Reporter) -> None:
        self._plan, self._runner, self._reporter, self._examples = plan, runner, reporter, reporter.all_examples
        runner.all_or_nothing = True  # Where the noise model allows no error, a near miss still has to score better.
        # Only this search's own workers write the state.
        restored = pickle.loads(plan.state) if plan.state else None
        self._state: _ArchiveState = restored or _ArchiveState(Archive(Random(f"{plan.seed} {plan.island}")))

    def run(self, outcome: Outcome) -> None:
        """Searches, offers the best programs, and fills in the outcome."""
        plan, runner, state = self._plan, self._runner, self._state
        self._restart_if_stalled()
        evolution = Evolution(runner, self._examples, state.archive, self._neighbours())
        with suppress(TimeoutError):
            for seed in plan.seeds:
                # After a restart, the others' programs would only lead back to where the island was.
                if state.start == 0 and runner.objective.sketch.has(seed.program):
                    tree = runner.trees.tree(seed.program)
                    if evolution.try_program(tree):
                        state.migrants.add(tree)
            evolution.run(plan.runs)
            outcome.complete = True
        if state.archive.best:
            leader = state.archive.best[0]
            self._offer_some()
            outcome.leader, outcome.total = Seed(runner.trees.node(leader.tree)), leader.total
            outcome.start = None if leader.tree in state.migrants else state.start
            outcome.novelty = runner.programs / plan.runs
            if state.fitting[leader.tree]:
                outcome.unexplained, outcome.room = 0.0, leader.bits + TUNING.misfit_bits
        outcome.has_all_data, outcome.state = True, cloudpickle.dumps(state)

    def _neighbours(self) -> Neighbours:
        hints = CommonPieces([example.value for example in self._examples[:HINTED_OBSERVATIONS]])
        if (key := (self._plan.campaign, self._plan.sketch)) not in _fillings:
            _fillings.clear()
        known = _fillings.setdefault(key, Fillings())
        return Neighbours(self._runner.trees, hints, partial(behaviours, self._runner, self._examples[0]), known)

    def _restart_if_stalled(self) -> None:
        """An island that stalls first gets its banned rules back. The next time, it starts afresh."""
        state, old = self._state, self._state.archive
        is_main_search = self._plan.island == 0 and state.start == 0
        patience = TUNING.stall_runs * (TUNING.first_island_patience if is_main_search else 1)
        if old.work - old.work_at_gain <= max(patience, old.work_at_gain / 2):
            return
        if old.banned and old.best:
            old.lifted_bans, old.banned, old.work_at_gain = old.banned, frozenset(), old.work
            for leader in old.leaders:
                leader.runs = leader.neighbours = 0
            return
        kept = old.lifted_bans if old.rng.random() < TUNING.keep_bans_chance else frozenset()
        state.archive = Archive(old.rng, self._bans(old.best[0], kept) if old.best else frozenset())
        state.start += 1

    def _bans(self, leader: Scored, kept: frozenset[int]) -> frozenset[int]:
        """Returns the productions to do without after a restart, so that it ends somewhere new.

        They are `kept` and one of the leader's, more often an unlikely one, without which the grammar still has
        programs.
        """
        trees, sketch, rng = self._runner.trees, self._runner.objective.sketch, self._state.archive.rng
        used = dict.fromkeys(number for number in trees.productions_in(leader.tree) if trees.productions[number].parts)
        for number in sorted(used, key=lambda number: -rng.random() * trees.productions[number].bits):
            if tree_grammar(sketch.grammar, sketch.depth, kept | {number}).least(trees.start) < math.inf:
                return kept | {number}
        return frozenset()

    def _offer_some(self) -> None:
        """Offers the best programs that are new. A runner-up may win, since the scores here are estimates."""
        archive, fitting, objective = self._state.archive, self._state.fitting, self._runner.objective
        ranked = dict.fromkeys(program.tree for program in [*archive.best[: self._plan.top + 1], *archive.leaders])
        for tree in [tree for tree in ranked if tree not in fitting][: self._plan.top]:
            is_leader = tree == archive.best[0].tree
            self._reporter.offer(tree, [Fit((), 0.0, True)] * len(self._examples))
            fitting[tree] = is_leader and fits_well(objective, self._runner.trees.node(tree), self._examples)
