"""Large neighbourhood search: fills a program's templates from the bank, and selects by successive halving.

Every candidate is scored on one observation, and only the best go on to the next. Two kinds survive: those with the
shortest description so far, and those that would gain most if they were used only on the observations where they beat
the parent. The second kind are then joined to the parent by a conditional, whose test also comes from the bank (divide
and conquer, as in Alur and others, 2017).
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from heapq import nsmallest
from random import Random
from typing import Any, NamedTuple

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from upsynth._engines.search.enumeration.arrays import ArrayScorer
from upsynth._engines.search.enumeration.bank import Bank
from upsynth._engines.search.enumeration.columns import ColumnScorer
from upsynth._engines.search.enumeration.scoring import Candidates, Costs, HookScorer, Scorer
from upsynth._engines.search.enumeration.templates import Template, Templates
from upsynth._engines.search.population import Member, Population
from upsynth._engines.search.running import Example, Runner, Values
from upsynth._engines.search.trees import Tree, TreeGrammar, replaced
from upsynth._engines.search.values import FEW
from upsynth._language.grammar import Part


@frozen
class NeighbourhoodTuning:
    """The constants of the neighbourhood search."""

    first_runs: int = 1600
    first_runs_with_hooks: int = 400
    """The work, in runs, of the first look at a neighbourhood: in a typed language, and in another domain."""
    most_runs: int = 6400
    """Later looks double up to this, which is well under a round, so that no island waits long for another."""
    most_candidates: int = 3_000_000
    """A neighbourhood ends before a cost that has more, which bounds the memory."""
    rule_cost: int = 2
    """What a new rule adds to a template's cost beyond its bits. To replace a part is likelier to help than to add
    one."""
    lambda_rule_cost: int = 0
    """The same for a rule that takes a lambda, whose candidates seldom behave alike."""
    highest_cost: int = 34
    """A neighbourhood ends at this cost."""
    first_survivors: float = 0.1
    """The share of the candidates that go on after the first observation."""
    survivors: float = 0.35
    """The share that go on after each later one."""
    candidates_a_last_survivor: int = 200
    most_last_survivors: int = 40
    """These two set how many go on to the end."""
    observations: int = 32
    observations_with_inputs: int = 8
    """The most observations that candidates are compared on, without hidden inputs and with them."""
    finalists: int = 6
    finalists_with_inputs: int = 3
    """How many of the best are returned for the island to fit properly. Half as many are tried as branches."""
    highest_parsimony: float = 2.0
    """The most that a candidate's own bits are multiplied by."""
    fixed_inputs_chance: float = 0.4
    """How often candidates get only their parent's inputs, which leaves the time to try more of them."""
    branch_gain: float = 20.0
    """The bits that a branch must be able to save, beyond its own: about what a conditional and its test cost."""
    branch_share: float = 0.12
    """It must also save this share of the parent's noise. One that saves less only memorises an observation."""
    join_share: float = 0.25
    """The work spent on finding each branch's test, as a share of a look's."""


TUNING = NeighbourhoodTuning()
OCTAVE_COSTS = [octave + (octave + 1).bit_length() - 1 for octave in range(20)]
"""The cost of the first entry of a pool, of the next 2, of the next 4, and so on."""
Inputs = list[list[Values]]
"""For each observation, the hidden inputs to try."""


class Finalist(NamedTuple):
    tree: Tree
    bits: float
    total: float
    """Its estimated description length."""
    best_case: float
    """The same, if it were used only where it beats the parent."""


class Neighbourhoods:
    """`trees` is the island's view of the grammar, which may lack some rules."""

    def __init__(
        self, runner: Runner, bank: Bank, trees: TreeGrammar, examples: Sequence[Example], population: Population
    ) -> None:
        self._runner, self._bank, self._trees, self._examples, self._population = (
            runner,
            bank,
            trees,
            examples,
            population,
        )
        self._rng: Random = population.rng
        self._known_choices: dict[Any, NDArray[np.intp]] = {}
        self._rule_costs = [
            cost + (TUNING.lambda_rule_cost if operation and operation.has_lambda else TUNING.rule_cost)
            for cost, operation in zip(bank.rule_costs, runner.operations, strict=True)
        ]
        self._known_counts: dict[tuple[Part, int], int] = {}
        self._floor = sum(example.floor * example.weight for example in examples)

    @cached_property
    def _scorer(self) -> Scorer:
        if not ColumnScorer.suits(self._runner):
            return HookScorer(self._runner)
        return ArrayScorer.for_language(self._runner, self._examples[0]) or ColumnScorer(self._runner, self._bank)

    @property
    def uses_arrays(self) -> bool:
        return isinstance(self._scorer, ArrayScorer)

    def explore(self, parent: Member, parsimony: float, varied_holes: Sequence[int] | None = None) -> list[Tree]:
        """The best candidates in the next part of the member's neighbourhood.

        `parsimony` is the weight of a candidate's own bits. Each is tried with other values in the `varied_holes`.
        """
        templates = Templates(self._trees, self._rule_costs, parent.tree, parent.bits)
        inputs = self._inputs(parent, self._promising_holes() if varied_holes is None else varied_holes)
        runs = self._look_runs(parent.explorations)
        groups, parent.explored_cost = self._candidates(templates.neighbourhood(), parent.explored_cost, runs, inputs)
        parent.explorations += 1
        finalists = self._halve(groups, parent, inputs, min(parsimony, TUNING.highest_parsimony))
        return self._best(finalists, templates, parent, inputs)

    def enumerate_whole(self, parent: Member, share: slice) -> list[Tree]:
        """The best of this island's share of the next whole programs. `parent` lends its inputs, and takes branches."""
        population = self._population
        templates = Templates(self._trees, self._rule_costs, parent.tree, parent.bits)
        inputs = self._inputs(parent, self._promising_holes())
        groups, population.enumerated_cost = self._candidates(
            templates.whole_programs(),
            population.enumerated_cost,
            self._look_runs(population.enumerations) * share.step,
            inputs,
        )
        population.enumerations += 1
        shares = (
            group._replace(choices=group.choices[share] if len(group.choices) > 1 else group.choices)
            for group in groups
        )
        finalists = self._halve([group for group in shares if len(group.choices)], parent, inputs)
        return self._best(finalists, templates, parent, inputs)

    def _look_runs(self, earlier_looks: int) -> float:
        """The first look at a neighbourhood is small, since a good neighbour is often a cheap one. Later looks
        double."""
        first = TUNING.first_runs_with_hooks if isinstance(self._scorer, HookScorer) else TUNING.first_runs
        return min(TUNING.most_runs, first * 2.0 ** min(earlier_looks, 20))

    def best_inputs(self, trees: Sequence[Tree], parent: Member) -> list[list[Values]] | None:
        """For each program and observation, the best input within one change of the parent's. None without arrays."""
        holes, scorer = self._examples[0].holes, self._scorer
        if not (trees and holes and isinstance(scorer, ArrayScorer)):
            return None
        if sum(hole.count() for hole in holes) > scorer.inputs_at_once:
            return None
        return scorer.best_inputs(trees, self._examples, self._inputs(parent, range(len(holes))))

    def _best(self, finalists: list[Finalist], templates: Templates, parent: Member, inputs: Inputs) -> list[Tree]:
        """The finalists that are best, those that are best for their length, and conditionals made from some others."""
        count = TUNING.finalists_with_inputs if self._examples[0].holes else TUNING.finalists
        chosen = nsmallest(count, finalists, key=lambda finalist: finalist.total)
        chosen += nsmallest(count, finalists, key=lambda finalist: finalist.total + 2 * finalist.bits)
        needed = max(TUNING.branch_gain, TUNING.branch_share * (parent.data - self._floor))
        mark = min([parent.total, *(finalist.total for finalist in chosen)]) - needed
        branches = (finalist for finalist in finalists if finalist.best_case < mark)
        for branch in nsmallest(count // 2, branches, key=lambda finalist: finalist.best_case):
            runs = TUNING.join_share * self._look_runs(parent.explorations)
            groups, _ = self._candidates(templates.joins(branch.tree), -1, runs, inputs)
            joined = self._halve(groups, parent, inputs, with_branches=False)
            chosen += [branch, *nsmallest(count // 3, joined, key=lambda finalist: finalist.total)]
        return list(dict.fromkeys(finalist.tree for finalist in sorted(chosen, key=lambda finalist: finalist.total)))

    def _promising_holes(self) -> list[int]:
        """Small holes that have paid to change. Where every input takes a run, the parent's are often kept instead."""
        holes, room, chosen = self._examples[0].holes, self._scorer.inputs_at_once, []
        if holes and not self.uses_arrays and self._rng.random() < TUNING.fixed_inputs_chance:
            return []
        for index in self._population.hole_statistics.most_promising(range(len(holes)), math.inf, self._rng):
            if holes[index].count() <= room:
                chosen.append(index)
                room -= int(holes[index].count()) - 1
        return chosen

    def _inputs(self, parent: Member, varied_holes: Sequence[int]) -> Inputs:
        """For each observation, the parent's input, and those that differ from it in one of the holes."""
        inputs = []
        for example, fit in zip(self._examples, parent.fits, strict=True):
            inputs.append([fit.values])
            for index, hole in enumerate(example.holes):
                if index in varied_holes and hole.count() <= max(FEW, self._scorer.inputs_at_once):
                    others = (value for value in hole.values() if value != fit.values[index])
                    inputs[-1] += [replaced(fit.values, (index,), value) for value in others]
        return inputs

    def _candidates(
        self, templates: Iterable[Template], done: float, runs: float, inputs: Inputs
    ) -> tuple[list[Candidates], float]:
        """The next candidates in order of cost, as many as take about so many runs, and the cost that they reach.

        A cost of 12.25 means all the candidates up to 12, and a quarter of those at 13. Infinity means that there are
        no more.
        """
        runner, population = self._runner, self._population
        assert population.leader
        longest = min(population.leader.total - self._floor, population.longest)
        by_shape: dict[tuple[tuple[Part, ...], int], list[Template]] = defaultdict(list)
        for template in templates:
            if template.bits + sum(map(self._trees.least, template.blanks)) < longest:
                by_shape[template.blanks, template.cost].append(template)
        blocks: dict[Template, list[NDArray[np.intp]]] = defaultdict(list)
        wanted = min(runs * self._scorer.candidates_a_run / len(inputs[0]), runner.program_limit - runner.programs)
        last_run = runner.runs + 2 * runs  # Listing the bank's entries takes work too.
        while wanted >= 1 and runner.runs < last_run:
            cost = math.floor(done) + 1
            band = self._band(by_shape, cost, longest)
            size = sum(map(len, band.values())) if band else 0
            if band is None or cost > TUNING.highest_cost or size > TUNING.most_candidates:
                return self._grouped(blocks, longest), math.inf
            start = done % 1
            end = 1.0 if size * (1 - start) <= 1.5 * wanted else start + wanted / size
            for template, choices in band.items():
                blocks[template].append(choices[math.ceil(start * len(choices)) : math.ceil(end * len(choices))])
            done = cost - 1 + end
            wanted = wanted - size * (end - start) if end == 1 else 0
        return self._grouped(blocks, longest), done

    def _band(
        self, by_shape: Mapping[tuple[tuple[Part, ...], int], Sequence[Template]], cost: int, longest: float
    ) -> dict[Template, NDArray[np.intp]] | None:
        """Each template's candidates of one cost. None if none of that cost or more could be shorter than `longest`."""
        band, has_room = {}, False
        for (parts, own_cost), templates in by_shape.items():
            fewest_bits = (cost - own_cost) / 1.5  # The entry at place n of a pool has at least log2 n bits.
            if short := [template for template in templates if template.bits + fewest_bits < longest]:
                has_room = True
                if cost >= own_cost and len(choices := self._choices(parts, cost - own_cost)):
                    band |= dict.fromkeys(short, choices)
        return band if has_room else None

    def _choices(self, parts: tuple[Part, ...], cost: int) -> NDArray[np.intp]:
        """A row for each choice of an entry for every part, whose costs add up to `cost`.

        An entry's cost here is about the length of an Elias code for its place in its pool. Unlike its bits, that
        leaves no probability to the equivalent subprograms that the bank has dropped.
        """
        if not parts:
            return np.zeros((int(cost == 0), 0), dtype=np.intp)
        if (parts, cost) not in self._known_choices:
            blocks = [np.zeros((0, len(parts)), dtype=np.intp)]
            for octave, own_cost in enumerate(OCTAVE_COSTS):
                if own_cost == cost or (own_cost < cost and len(parts) > 1):
                    first, last = self.listed(parts[0], 2**octave - 1), self.listed(parts[0], 2 ** (octave + 1) - 1)
                    rest = self._choices(parts[1:], cost - own_cost) if first < last else blocks[0][:, 1:]
                    places = np.arange(first, last)
                    blocks.append(np.column_stack([places.repeat(len(rest)), np.tile(rest, (len(places), 1))]))
            self._known_choices[parts, cost] = np.concatenate(blocks)
        return self._known_choices[parts, cost]

    def listed(self, part: Part, count: int) -> int:
        """How many of the part's first `count` entries the bank has.

        An island counts each level's work once, whether or not its process had listed it, so that its result repeats.
        """
        if (part, count) in self._known_counts:
            return self._known_counts[part, count]
        available, needs = self._bank.first(part, count)
        paid_levels = self._population.paid_levels
        for symbol, level in needs.items():
            if isinstance(symbol, str) and level > (paid := paid_levels.get(symbol, 0)):
                pool, paid_levels[symbol] = self._bank.pool(symbol, level), level
                self._runner.programs += pool.tried[level] - pool.tried[paid]
                self._runner.runs += round(pool.work[level] - pool.work[paid])
        self._known_counts[part, count] = available
        return available

    def _grouped(self, blocks: dict[Template, list[NDArray[np.intp]]], longest: float) -> list[Candidates]:
        groups = []
        for template, own in blocks.items():
            group = Candidates(template, [self._bank.pool(part, 0) for part in template.blanks], np.concatenate(own))
            groups.append(group._replace(choices=group.choices[_bits(group) < longest]))
        return [group for group in groups if len(group.choices)]

    def _halve(
        self,
        groups: list[Candidates],
        parent: Member,
        inputs: Inputs,
        parsimony: float = 1.0,
        with_branches: bool = True,
    ) -> list[Finalist]:
        """Successive halving over some observations. Of the survivors that fit alike, it returns only the shortest."""
        if not groups:
            return []
        bits = np.concatenate([_bits(group) for group in groups])
        gain, best_gain, fingerprint = np.zeros((3, len(bits)))
        self._runner.programs += len(bits)
        self._population.enumerated += len(bits)
        fewest = min(TUNING.most_last_survivors, max(TUNING.finalists, len(bits) // TUNING.candidates_a_last_survivor))
        share, whole = 0.0, sum(example.weight for example in self._examples)
        for stage, index in enumerate(self._observation_order(parent)):
            example = self._examples[index]
            costs = self._scorer.costs(groups, example, inputs[index])
            gains = (parent.fits[index].cost - costs) * example.weight
            gain, best_gain, fingerprint = gain + gains, best_gain + np.maximum(gains, 0), fingerprint * 1.618 + costs
            share += example.weight / whole
            count = max(fewest, int(len(bits) * (TUNING.survivors if stage else TUNING.first_survivors)))
            kept = _lowest(parsimony * bits * share - gain, count)
            if with_branches:
                kept |= _lowest(bits * share - best_gain, count // 2)
            groups = list(_selected(groups, kept))
            bits, gain, best_gain, fingerprint = bits[kept], gain[kept], best_gain[kept], fingerprint[kept]
        trees = [tree for group in groups for tree in group.trees()]
        totals, best_totals = bits + parent.data - gain / share, bits + parent.data - best_gain / share
        shortest = {fingerprint[row]: row for row in np.argsort(-bits, kind="stable").tolist()}
        return [Finalist(trees[row], bits[row], totals[row], best_totals[row]) for row in shortest.values()]

    def _observation_order(self, parent: Member) -> list[int]:
        """A random order, in which those that the parent fits worst tend to come first, since they show gains best."""
        excess = [max(0.0, fit.cost - example.floor) for fit, example in zip(parent.fits, self._examples, strict=True)]
        keys = [self._rng.expovariate(1.0) / (bits + 1) for bits in excess]
        order = sorted(range(len(excess)), key=keys.__getitem__)
        # One that it fits best comes early too, to remove the candidates that gain only by losing elsewhere.
        easiest = min(order[2:], key=excess.__getitem__, default=None)
        order = order if easiest is None else list(dict.fromkeys([*order[:2], easiest, *order[2:]]))
        return order[: TUNING.observations_with_inputs if self._examples[0].holes else TUNING.observations]


def _bits(group: Candidates) -> Costs:
    bits = np.full(len(group.choices), group.template.bits)
    for pool, indices in zip(group.pools, group.choices.T, strict=True):
        bits += pool.bits[indices]
    return bits


def _lowest(scores: Costs, count: int) -> NDArray[np.bool_]:
    kept = np.zeros(len(scores), dtype=bool)
    kept[np.argsort(scores, kind="stable")[:count]] = True
    return kept


def _selected(groups: Sequence[Candidates], kept: NDArray[np.bool_]) -> Iterator[Candidates]:
    start = 0
    for group in groups:
        own = kept[start : start + len(group.choices)]
        start += len(own)
        if own.any():
            yield group._replace(choices=group.choices[own])
