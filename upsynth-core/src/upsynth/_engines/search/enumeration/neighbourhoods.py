"""Large neighbourhood search: finds the best of very many changes to a *parent* program, by successive halving.

A *template* is the parent with some blanks, and a *candidate* has them filled from a *bank* of small subprograms. A
neighbourhood has no end, so it is searched in *batches*, in order of cost. A batch is scored on one observation, with
the parent's hidden input or a few near it, and only the best candidates go on to the next.

Two kinds survive: those with the shortest description so far, and *branches*, which would gain most if they were used
only where they beat the parent. A branch is then joined to the parent by a conditional, whose test also comes from the
bank (divide and conquer, as in Alur and others, 2017). Work is counted in *runs* of one program on one input.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from heapq import nsmallest
from itertools import product
from operator import attrgetter
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from upsynth._engines.search.enumeration.arrays import ArrayScorer
from upsynth._engines.search.enumeration.bank import Bank
from upsynth._engines.search.enumeration.columns import ColumnScorer
from upsynth._engines.search.enumeration.ordering import CandidateOrder
from upsynth._engines.search.enumeration.scoring import Candidates, Costs, HookScorer, Scorer
from upsynth._engines.search.enumeration.templates import Template, Templates
from upsynth._engines.search.enumeration.tuning import TUNING
from upsynth._engines.search.inputs import excess_bits
from upsynth._engines.search.population import Member, Population
from upsynth._engines.search.running import ROUNDING, Example, Runner, Values, total_floor
from upsynth._engines.search.trees import Tree, TreeGrammar, replaced
from upsynth._engines.search.values import FEW

EVERY = slice(None)
Inputs = list[list[Values]]
"""For each observation, the hidden inputs to try."""
FINGERPRINT_FACTOR = 1.618
"""Mixes a candidate's costs into one number, which is equal for candidates that fit alike. Any uneven one would do."""


class Finalist(NamedTuple):
    tree: Tree
    bits: float
    total: float
    """Its estimated description length."""
    best_case: float
    """The same, if it were used only where it beats the parent."""


_total = attrgetter("total")


class Neighbourhoods:
    """Searches neighbourhoods for one population. `trees` is its view of the grammar, which may lack some rules."""

    def __init__(
        self, runner: Runner, bank: Bank, trees: TreeGrammar, examples: Sequence[Example], population: Population
    ) -> None:
        self._runner, self._bank, self._trees = runner, bank, trees
        self._examples, self._population = examples, population
        self._rng: Random = population.rng
        self._rule_costs = [
            cost + (TUNING.rule_cost if operation and not operation.has_lambda else 0)
            for cost, operation in zip(bank.rule_costs, runner.operations, strict=True)
        ]
        self._floor = total_floor(examples)
        self._order = CandidateOrder(runner, bank, trees, population, self._floor)

    @cached_property
    def _scorer(self) -> Scorer:
        if not ColumnScorer.suits(self._runner):
            return HookScorer(self._runner)
        return ArrayScorer.for_language(self._runner, self._examples[0]) or ColumnScorer(self._runner, self._bank)

    @property
    def uses_arrays(self) -> bool:
        return isinstance(self._scorer, ArrayScorer)

    def explore(self, parent: Member, parsimony: float, varied_holes: Sequence[int] | None = None) -> list[Tree]:
        """Returns the best candidates in the next batch of the parent's neighbourhood.

        `parsimony` is the weight of a candidate's own bits. Each is tried with other values in the input's
        `varied_holes`.
        """
        templates = self._templates(parent)
        inputs = self._inputs(parent, self._promising_holes() if varied_holes is None else varied_holes)
        runs = self._batch_runs(parent.explorations)
        groups, parent.explored_cost = self._candidates(templates.neighbourhood(), parent.explored_cost, runs, inputs)
        parent.explorations += 1
        finalists = self._halve(groups, parent, inputs, min(parsimony, TUNING.highest_parsimony))
        return self._best(finalists, templates, parent, inputs)

    def enumerate_whole(self, parent: Member, share: slice) -> list[Tree]:
        """Returns the best of a `share` of the next whole programs. They use the parent's inputs, and may join it."""
        population = self._population
        templates = self._templates(parent)
        inputs = self._inputs(parent, self._promising_holes())
        runs = self._batch_runs(population.enumerations)
        groups, population.enumerated_cost = self._candidates(
            templates.whole_programs(), population.enumerated_cost, runs, inputs, share
        )
        population.enumerations += 1
        finalists = self._halve(groups, parent, inputs)
        return self._best(finalists, templates, parent, inputs)

    def list_neighbours(self, parent: Member, screens: bool) -> None:
        """Queues the parent's next neighbours. With `screens`, only those that do best on its input are kept."""
        templates = self._templates(parent).neighbourhood()
        count = TUNING.listed_at_once / (TUNING.screened_share if screens else 1)
        groups, parent.neighbours.cost = self._order.next_candidates(
            templates, parent.neighbours.cost, count, count, EVERY
        )
        if parent.neighbours.cost >= TUNING.highest_listed_cost:
            parent.neighbours.cost = math.inf
        if screens and groups:
            index = self._observation_order(parent)[0]
            costs = self._scorer.costs(groups, self._examples[index], [parent.fits[index].values])
            # One that changes nothing here gives the input no reason to change either.
            costs[np.abs(costs - parent.fits[index].cost) < ROUNDING] = math.inf
            groups = list(_selected(groups, _lowest(costs, math.ceil(TUNING.screened_share * len(costs)))))
        parent.neighbours.waiting = self._shortest_last(groups)

    def list_whole_programs(self, parent: Member, share: slice) -> None:
        """Queues a `share` of the next whole programs. `parent` lends the parts that every program has."""
        queue, count = self._population.whole_programs, TUNING.listed_at_once
        templates = self._templates(parent).whole_programs()
        groups, queue.cost = self._order.next_candidates(templates, queue.cost, count, 10 * count, share)
        queue.waiting = self._shortest_last(groups)

    def _templates(self, parent: Member) -> Templates:
        return Templates(self._trees, self._rule_costs, parent.tree, parent.bits)

    def _shortest_last(self, groups: Sequence[Candidates]) -> list[Tree]:
        """Returns the candidates as a stack, with ties in random order."""
        priced = [pair for group in groups for pair in zip(group.bits().tolist(), group.trees(), strict=True)]
        self._rng.shuffle(priced)
        return [tree for _, tree in sorted(priced, key=lambda pair: -pair[0])]

    def _batch_runs(self, earlier_batches: int) -> float:
        """Returns a batch's work. The first is small, since a good neighbour is often cheap, and later ones double."""
        first = TUNING.first_runs_with_hooks if isinstance(self._scorer, HookScorer) else TUNING.first_runs
        return min(TUNING.most_runs, first * 2.0 ** min(earlier_batches, 20))

    def _candidates(
        self, templates: Iterable[Template], done: float, runs: float, inputs: Inputs, share: slice = EVERY
    ) -> tuple[list[Candidates], float]:
        """Returns the candidates after the cost `done` that take about so many runs, and the cost that they reach."""
        count = runs * self._scorer.candidates_a_run / len(inputs[0])
        return self._order.next_candidates(templates, done, count, runs, share)

    def best_inputs(self, trees: Sequence[Tree], parent: Member) -> list[list[Values]] | None:
        """Returns each program's best inputs within one change of the parent's, or None if arrays cannot say."""
        holes, scorer = self._examples[0].holes, self._scorer
        if not (trees and holes and isinstance(scorer, ArrayScorer)):
            return None
        if sum(hole.count() for hole in holes) > scorer.inputs_at_once:
            return None
        return scorer.best_inputs(trees, self._examples, self._inputs(parent, range(len(holes))))

    def _best(self, finalists: list[Finalist], templates: Templates, parent: Member, inputs: Inputs) -> list[Tree]:
        """Returns the best finalists, those that are best for their length, and conditionals made from branches."""
        has_holes = bool(self._examples[0].holes)
        count = TUNING.finalists_with_inputs if has_holes else TUNING.finalists
        chosen = nsmallest(count, finalists, key=_total)
        chosen += nsmallest(
            count, finalists, key=lambda finalist: finalist.total + TUNING.short_finalist_parsimony * finalist.bits
        )
        if has_holes and not self.uses_arrays:  # Fitting each one's inputs takes as long as a batch.
            gaining = [found for found in chosen if found.total < parent.total - 1 or found.bits < parent.bits - 1]
            chosen = gaining or chosen[:1]
        least_gain = max(TUNING.branch_gain, TUNING.branch_share * (parent.data_bits - self._floor))
        best_total = min([parent.total, *map(_total, chosen)])
        branches = (finalist for finalist in finalists if finalist.best_case < best_total - least_gain)
        for branch in nsmallest(count // 2, branches, key=attrgetter("best_case")):
            runs = TUNING.join_share * self._batch_runs(parent.explorations)
            groups, _ = self._candidates(templates.joins(branch.tree), -1, runs, inputs)
            joined = self._halve(groups, parent, inputs, with_branches=False)
            chosen += [branch, *nsmallest(count // 3, joined, key=_total)]
        return list(dict.fromkeys(finalist.tree for finalist in sorted(chosen, key=_total)))

    def _promising_holes(self) -> list[int]:
        """Returns some small holes of the input that have paid to change, or at times none, which is quicker."""
        holes, room, chosen = self._examples[0].holes, self._scorer.inputs_at_once, []
        if holes and not self.uses_arrays and self._rng.random() < TUNING.fixed_inputs_chance:
            return []
        for index in self._population.hole_statistics.most_promising(range(len(holes)), math.inf, self._rng):
            if holes[index].count() <= room:
                chosen.append(index)
                room -= int(holes[index].count()) - 1
        return chosen

    def _inputs(self, parent: Member, varied_holes: Sequence[int]) -> Inputs:
        """Returns each observation's input under the parent, and those that differ in one hole; or all, if few."""
        inputs = []
        for example, fit in zip(self._examples, parent.fits, strict=True):
            inputs.append([fit.values])
            if varied_holes and example.input_count <= self._scorer.inputs_at_once:
                every = product(*(hole.values() for hole in example.holes))
                inputs[-1] += [values for values in every if values != fit.values]
                continue
            for index, hole in enumerate(example.holes):
                if index in varied_holes and hole.count() <= max(FEW, self._scorer.inputs_at_once):
                    others = (value for value in hole.values() if value != fit.values[index])
                    inputs[-1] += [replaced(fit.values, (index,), value) for value in others]
        return inputs

    def _halve(
        self,
        groups: list[Candidates],
        parent: Member,
        inputs: Inputs,
        parsimony: float = 1.0,
        with_branches: bool = True,
    ) -> list[Finalist]:
        """Does successive halving over some observations. Of the survivors that fit alike, it returns the shortest.

        The arrays have a row for each surviving candidate. `gain` is the bits that it has saved beside the parent, and
        `branch_gain` leaves out the observations on which it lost.
        """
        if not groups:
            return []
        bits = np.concatenate([group.bits() for group in groups])
        gain, branch_gain, fingerprint = np.zeros((3, len(bits)))
        self._runner.programs += len(bits)
        self._population.enumerated += len(bits)
        fewest = min(TUNING.most_last_survivors, max(TUNING.finalists, len(bits) // TUNING.candidates_a_last_survivor))
        data_share, data_size = 0.0, sum(example.weight for example in self._examples)
        for stage, index in enumerate(self._observation_order(parent)):
            example = self._examples[index]
            costs = self._scorer.costs(groups, example, inputs[index])
            gains = (parent.fits[index].cost - costs) * example.weight
            gain += gains
            branch_gain += np.maximum(gains, 0)
            fingerprint = fingerprint * FINGERPRINT_FACTOR + costs
            data_share += example.weight / data_size
            count = max(fewest, int(len(bits) * (TUNING.survivors if stage else TUNING.first_survivors)))
            kept = _lowest(parsimony * bits * data_share - gain, count)
            if with_branches:
                kept |= _lowest(bits * data_share - branch_gain, count // 2)
            groups = list(_selected(groups, kept))
            bits, gain, branch_gain, fingerprint = bits[kept], gain[kept], branch_gain[kept], fingerprint[kept]
        trees = [tree for group in groups for tree in group.trees()]
        totals = bits + parent.data_bits - gain / data_share
        best_cases = bits + parent.data_bits - branch_gain / data_share
        longest_first = np.argsort(-bits, kind="stable").tolist()
        shortest = {fingerprint[row]: row for row in longest_first}
        return [Finalist(trees[row], bits[row], totals[row], best_cases[row]) for row in shortest.values()]

    def _observation_order(self, parent: Member) -> list[int]:
        """Returns a random order that tends to start with those that the parent fits worst, which show gains best."""
        excess = [max(0.0, bits) for bits in excess_bits(parent.fits, self._examples)]
        keys = [self._rng.expovariate(1.0) / (bits + 1) for bits in excess]
        order = sorted(range(len(excess)), key=keys.__getitem__)
        # One that it fits best comes early too, to remove the candidates that gain only by losing elsewhere.
        easiest = min(order[2:], key=excess.__getitem__, default=None)
        order = order if easiest is None else list(dict.fromkeys([*order[:2], easiest, *order[2:]]))
        return order[: TUNING.observations_with_inputs if self._examples[0].holes else TUNING.observations]


def _lowest(scores: Costs, count: int) -> NDArray[np.bool_]:
    """Returns a mask of the `count` lowest scores."""
    kept = np.zeros(len(scores), dtype=bool)
    kept[np.argsort(scores, kind="stable")[:count]] = True
    return kept


def _selected(groups: Sequence[Candidates], kept: NDArray[np.bool_]) -> Iterator[Candidates]:
    """Yields the groups with only the kept candidates. `kept` is a mask over all the groups together."""
    start = 0
    for group in groups:
        own = kept[start : start + len(group.choices)]
        start += len(own)
        if own.any():
            yield group._replace(choices=group.choices[own])
