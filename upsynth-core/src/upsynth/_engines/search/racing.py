"""Evaluates one child at a time by asynchronous successive halving (Li and others, 2020).

A child is fitted to 1, 2, 4 and more observations. After each stage it goes on only if it is ahead of the leader, or
among the best of the recent children at that stage. A child that behaves as an earlier one did is not raced at all.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence, Sized
from hashlib import blake2b
from itertools import islice
from random import Random
from typing import Any

from attrs import define, field

from upsynth._engines.behaviour import digest
from upsynth._engines.search.inputs import Fit, InputFitter, Thoroughness, weighted_cost
from upsynth._engines.search.population import Member, Population
from upsynth._engines.search.running import ROUNDING, Example, Runner, Values
from upsynth._engines.search.trees import Tree
from upsynth._engines.search.tuning import TUNING
from upsynth._engines.search.values import draw

PROBE_LEAVES, FEWEST_PROBES, MOST_PROBES = 24, 2, 12
"""A behaviour is the outputs on enough fixed inputs to give about so many numbers or symbols."""
RECENT_CHILDREN = 50
"""A child is compared with so many before it."""
BREAKTHROUGH_OBSERVATIONS = 8
"""A breakthrough carries a child through the stages before this many observations."""
REFIT_CONSTANTS_CHANCE = 0.3
"""How often a child's own real numbers are fitted first, before they can drag its inputs away."""


@define(eq=False)
class _Entrant:
    """A child in a race, with the sums over the observations that it has been fitted to."""

    tree: Tree
    bits: float
    parent: Member
    is_favoured: bool
    """Whether it is a close variant of the leader, which gets more effort and may fall a little behind."""
    examples: list[Example] = field(factory=list)
    fits: list[Fit] = field(factory=list)
    parent_cost: float = 0.0
    leader_cost: float = 0.0
    data_share: float = 0.0
    """The share of the program's bits that those observations have to pay for."""
    breakthroughs: int = 0
    """Up to 2 observations on which it did far better than the leader, less those on which it then did not."""

    @property
    def data_cost(self) -> float:
        return sum(fit.cost for fit in self.fits)


class Race:
    """The races of one island in one round."""

    def __init__(
        self, runner: Runner, fitter: InputFitter, examples: Sequence[Example], population: Population
    ) -> None:
        self._runner, self._fitter, self._examples, self._population = runner, fitter, examples, population
        self._trees, self._rng = runner.trees, population.rng
        self.consensus_inputs: list[Values] = []
        self._raced_budgets: dict[Tree, float] = {}
        self._has_reals = self._trees.has_reals or bool(examples[0].real_holes)
        size = sum(len(leaf) if isinstance(leaf, Sized) else 1 for leaf in examples[0].ideal_leaves)
        count = max(FEWEST_PROBES, min(MOST_PROBES, PROBE_LEAVES // (size or PROBE_LEAVES)))
        rng, probed = Random(0), [examples[index % len(examples)] for index in range(count)]
        self._probes = [
            (example, tuple(draw(hole, example.hints, rng) for hole in example.holes)) for example in probed
        ]

    def behaviour(self) -> int:
        """A digest of the loaded program's outputs on a few fixed inputs."""
        outputs = []
        for example, values in self._probes:
            self._runner.cost(example, values, score=False)
            outputs.append(digest(self._runner.output))
        return _stable_hash(outputs)

    def forget_old_behaviours(self) -> None:
        population, most = self._population, TUNING.remembered_behaviours
        if len(population.seen) > most:
            population.seen = dict(islice(population.seen.items(), most // 2, None))
            population.shortest_by_fit.clear()

    def enter(self, tree: Tree, parent: Member, budget: float | None = None) -> tuple[bool, Member | None]:
        """Races a program, unless one like it has raced with as large a `budget` for inputs. Infinity insists.

        Returns whether it raced, and the member if it was fitted to every observation.
        """
        population, runner = self._population, self._runner
        runner.runs += 1  # Making a child costs about as much as a run.
        if budget is None:
            (budget,) = self._rng.choices(TUNING.input_budgets, TUNING.input_budget_odds)
        if self._examples[0].real_holes or not self._examples[0].holes:
            budget = max(budget, TUNING.input_budgets[-1])  # The budget would change nothing that matters.
        form = self._trees.without_reals(tree)
        retry_chance = TUNING.retry_chance if form is tree else TUNING.retry_chance_with_reals
        insists = budget == math.inf or self._rng.random() < retry_chance
        if self._raced_budgets.get(form, -1) >= budget and not insists:
            return False, None
        self._raced_budgets[form] = budget
        if (bits := self._trees.bits(tree)) >= min(parent.total * 2, population.longest):
            return False, None
        runner.programs += 1
        self._fitter.load(tree, min(budget, TUNING.input_budgets[-1]))
        behaviour = (
            _stable_hash(self._fitter.reals.behaviour(tree, self._probes)) if self._has_reals else self.behaviour()
        )
        shortest, largest_budget = population.seen.get(behaviour, (math.inf, -1))
        if bits >= shortest - ROUNDING and budget <= largest_budget and not insists:
            return False, None
        population.seen[behaviour] = min(bits, shortest), max(budget, largest_budget)
        # A budget or a real number to fit gives a head start, so such children are compared only with each other.
        bracket = form is tree, not budget
        return True, self._race(_Entrant(tree, bits, parent, is_favoured=budget == math.inf), bracket)

    def _race(self, entrant: _Entrant, bracket: Any) -> Member | None:
        examples, count = self._examples, len(self._examples)
        # Formulas that fit the same observations equally well are nearly always one formula, rearranged.
        merges_equal_fits = self._has_reals and len(examples[0].hints.numbers) > 5 and not entrant.is_favoured
        first = self._first_observation(entrant.parent, min(count, 3) if merges_equal_fits else count)
        self._refit_constants(entrant, first, always=entrant.is_favoured)
        for done in range(1, count + 1):
            self._fit_next(entrant, (first + done - 1) % count)
            if done & (done - 1) and done < count:  # Stages end at powers of two.
                continue
            entrant.tree, entrant.fits = self._fitter.fit_program_reals(
                entrant.tree, entrant.examples, entrant.fits, Thoroughness.QUICK, is_last=done == count
            )
            if (
                merges_equal_fits
                and (done == 2 or (done == 1 and not self._fitter.reals.has_fitted_constants))
                and self._repeats_a_fit(entrant, first)
            ):
                return None
            if done < count and not self._goes_on(entrant, bracket):
                return None
        fits = entrant.fits[count - first :] + entrant.fits[: count - first]
        return Member(entrant.tree, entrant.bits, fits, weighted_cost(fits, examples))

    def _first_observation(self, parent: Member, among: int) -> int:
        """Of two at random, the one that the parent fits worse, since a gain shows best there."""
        drawn = [self._rng.randrange(among) for _ in range(2)]
        return max(drawn, key=lambda index: parent.fits[index].cost - self._examples[index].floor)

    def _refit_constants(self, entrant: _Entrant, index: int, always: bool) -> None:
        example, sites = self._examples[index], self._trees.real_sites(entrant.tree)
        values = entrant.parent.fits[index].values
        if example.real_holes and sites and (always or self._rng.random() < REFIT_CONSTANTS_CHANCE):
            entrant.tree = self._fitter.reals.fit_constants(entrant.tree, sites, example, values)

    def _fit_next(self, entrant: _Entrant, index: int) -> None:
        """Fits one more observation, with more effort after a breakthrough on the last ones."""
        leader = self._population.leader
        assert leader
        example, parent_fit, leader_cost = self._examples[index], entrant.parent.fits[index], leader.fits[index].cost
        starts = [*self.consensus_inputs[index : index + (not example.real_holes)], parent_fit.values]
        fit = self._fitter.fit(example, starts, Thoroughness.QUICK, parent_fit.cost)
        mark = example.floor + (leader_cost - example.floor) * TUNING.breakthrough_noise
        if entrant.breakthroughs and fit.cost >= mark > example.floor + 1:
            fit = self._fitter.fit(example, [fit.values], Thoroughness.FULL)
            if fit.cost >= mark:
                entrant.breakthroughs -= 1
        if fit.cost < mark - TUNING.breakthrough_bits:
            entrant.breakthroughs = min(2, entrant.breakthroughs + 1)
        entrant.examples.append(example)
        entrant.fits.append(fit)
        entrant.parent_cost += parent_fit.cost
        entrant.leader_cost += leader_cost
        entrant.data_share += 1 / len(self._examples) / example.weight

    def _repeats_a_fit(self, entrant: _Entrant, first: int) -> bool:
        """Whether a program that is no longer has reached the same cost on the same observations."""
        shortest, key = self._population.shortest_by_fit, (first, len(entrant.fits), round(entrant.data_cost, 2))
        if entrant.bits >= shortest.get(key, math.inf) - ROUNDING:
            return True
        shortest[key] = entrant.bits
        return False

    def _goes_on(self, entrant: _Entrant, bracket: Any) -> bool:
        leader, share, done = self._population.leader, entrant.data_share, len(entrant.fits)
        assert leader
        cost = entrant.data_cost + entrant.bits * share
        score = float(cost / (entrant.parent_cost + entrant.parent.bits * share + ROUNDING))
        recent = self._population.race_scores.setdefault((bracket, done), deque(maxlen=RECENT_CHILDREN))
        better_children: int = sum(map(score.__ge__, recent))
        recent.append(score)
        lead = entrant.leader_cost + leader.bits * share - cost
        return (
            better_children <= (TUNING.ahead_share if lead > 0 else TUNING.promoted_share) * len(recent)
            or (entrant.is_favoured and lead > -TUNING.simplification_slack)
            or (entrant.breakthroughs > 0 and done < BREAKTHROUGH_OBSERVATIONS)
        )


def _stable_hash(parts: Sequence[bytes]) -> int:
    """Unlike `hash`, it is the same in every process."""
    return int.from_bytes(blake2b(b"".join(parts), digest_size=8).digest())
