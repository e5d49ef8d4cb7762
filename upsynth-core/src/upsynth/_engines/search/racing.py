"""Evaluates one new program at a time by asynchronous successive halving (Li and others, 2020), here called a *race*.

The program is a *child*: a changed copy of a *parent*, whose hidden inputs it starts from. It is fitted to 1, 2, 4 and
more observations, and after each stage it goes on only if it is among the better recent children at that stage. The
rule is more lenient for a child that is ahead of the *leader*, the best program so far. A child is not raced at all if
an earlier one had the same *behaviour*, which is its outputs on a few fixed inputs, the *probes*.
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
MOST_BREAKTHROUGHS = 2
"""A child keeps the credit for at most this many observations on which it did far better than the leader."""
FEWEST_NUMBERS_TO_COMPARE = 6
"""On an observation with fewer numbers, different formulas often fit equally well."""
FIRST_OBSERVATIONS = 3
"""Where equal fits are looked for, races start on one of only this many observations, so that fits can be compared."""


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
    """The observations on which it did far better than the leader, less those on which it then did not."""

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
        """The population's commonest input for each observation, which is a second start for a child's."""
        self._raced_budgets: dict[Tree, float] = {}
        self._has_reals = runner.fits_reals(examples[0])
        output_size = sum(len(leaf) if isinstance(leaf, Sized) else 1 for leaf in examples[0].ideal_leaves)
        count = max(FEWEST_PROBES, min(MOST_PROBES, PROBE_LEAVES // (output_size or PROBE_LEAVES)))
        rng, probed = Random(0), [examples[index % len(examples)] for index in range(count)]
        self._probes = [
            (example, tuple(draw(hole, example.hints, rng) for hole in example.holes)) for example in probed
        ]

    def behaviour(self) -> int:
        """Returns a hash of the loaded program's outputs on the probes."""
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
        """Races a program, unless one like it has raced before with as large a budget.

        `budget` is the runs that it may spend on each observation's input. It is random by default, and an infinite one
        forces the race. Returns whether the program raced, and its member of the population if it reached the end.
        """
        population, runner = self._population, self._runner
        runner.runs += 1  # Making a child costs about as much as a run.
        if budget is None:
            (budget,) = self._rng.choices(TUNING.input_budgets, TUNING.input_budget_odds)
        if self._examples[0].real_holes or not self._examples[0].holes:
            budget = max(budget, TUNING.input_budgets[-1])  # The budget would change nothing that matters.
        form = self._trees.without_reals(tree)
        has_own_reals = form is not tree
        retry_chance = TUNING.retry_chance_with_reals if has_own_reals else TUNING.retry_chance
        is_forced = budget == math.inf or self._rng.random() < retry_chance
        if self._raced_budgets.get(form, -1) >= budget and not is_forced:
            return False, None
        self._raced_budgets[form] = budget
        bits = self._trees.bits(tree)
        if bits >= 2 * parent.total or bits >= population.longest:
            return False, None
        runner.programs += 1
        self._fitter.load(tree, min(budget, TUNING.input_budgets[-1]))
        behaviour = (
            _stable_hash(self._fitter.reals.behaviour(tree, self._probes)) if self._has_reals else self.behaviour()
        )
        shortest, largest_budget = population.seen.get(behaviour, (math.inf, -1))
        if bits >= shortest - ROUNDING and budget <= largest_budget and not is_forced:
            return False, None
        population.seen[behaviour] = min(bits, shortest), max(budget, largest_budget)
        # A budget or a real number to fit gives a head start, so such children are compared only with each other.
        bracket = has_own_reals, budget > 0
        return True, self._race(_Entrant(tree, bits, parent, is_favoured=budget == math.inf), bracket)

    def _race(self, entrant: _Entrant, bracket: Any) -> Member | None:
        """Returns the entrant as a member if it passes every stage. It is compared with others in its `bracket`."""
        examples, count = self._examples, len(self._examples)
        # Formulas that fit the same observations equally well are nearly always one formula, rearranged.
        has_many_numbers = self._has_reals and len(examples[0].hints.numbers) >= FEWEST_NUMBERS_TO_COMPARE
        merges_equal_fits = has_many_numbers and not entrant.is_favoured
        first = self._first_observation(entrant.parent, min(count, FIRST_OBSERVATIONS) if merges_equal_fits else count)
        self._refit_constants(entrant, first)
        for done in range(1, count + 1):
            self._fit_next(entrant, (first + done - 1) % count)
            is_power_of_two = done.bit_count() == 1
            if not is_power_of_two and done < count:
                continue
            entrant.tree, entrant.fits = self._fitter.fit_program_reals(
                entrant.tree, entrant.examples, entrant.fits, Thoroughness.QUICK, is_last=done == count
            )
            # On one observation, a constant fits just as a hidden input does.
            is_comparable = done == 2 or (done == 1 and not self._fitter.reals.has_fitted_constants)
            if merges_equal_fits and is_comparable and self._repeats_a_fit(entrant, first):
                return None
            if done < count and not self._goes_on(entrant, bracket):
                return None
        fits = entrant.fits[count - first :] + entrant.fits[: count - first]  # Back in the examples' order.
        return Member(entrant.tree, entrant.bits, fits, weighted_cost(fits, examples))

    def _first_observation(self, parent: Member, among: int) -> int:
        """Draws two observations and returns the one that the parent fits worse, since a gain shows best there."""
        drawn = [self._rng.randrange(among) for _ in range(2)]
        return max(drawn, key=lambda index: parent.fits[index].cost - self._examples[index].floor)

    def _refit_constants(self, entrant: _Entrant, index: int) -> None:
        """Sometimes fits the child's own real numbers on its parent's input, before that input is allowed to move."""
        example, sites = self._examples[index], self._trees.real_sites(entrant.tree)
        if example.real_holes and sites and (entrant.is_favoured or self._rng.random() < TUNING.refit_constants_chance):
            values = entrant.parent.fits[index].values
            entrant.tree = self._fitter.reals.fit_constants(entrant.tree, sites, example, values)

    def _fit_next(self, entrant: _Entrant, index: int) -> None:
        """Fits one more observation.

        A *breakthrough* is a fit that leaves only a small share of the leader's noise. A child that has had one, but
        misses here, may only have the wrong input, so it gets a full search for that.
        """
        leader = self._population.leader
        assert leader
        example, parent_fit, leader_cost = self._examples[index], entrant.parent.fits[index], leader.fits[index].cost
        starts = [parent_fit.values]
        if self.consensus_inputs and not example.real_holes:
            starts.insert(0, self.consensus_inputs[index])
        fit = self._fitter.fit(example, starts, Thoroughness.QUICK, parent_fit.cost)
        breakthrough_cost = example.floor + (leader_cost - example.floor) * TUNING.breakthrough_noise
        if entrant.breakthroughs and fit.cost >= breakthrough_cost > example.floor + 1:
            fit = self._fitter.fit(example, [fit.values], Thoroughness.FULL)
            if fit.cost >= breakthrough_cost:
                entrant.breakthroughs -= 1
        if fit.cost < breakthrough_cost - TUNING.breakthrough_bits:
            entrant.breakthroughs = min(MOST_BREAKTHROUGHS, entrant.breakthroughs + 1)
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
        """Records the entrant's cost as a share of its parent's, and returns whether it passes this stage."""
        leader, share, done = self._population.leader, entrant.data_share, len(entrant.fits)
        assert leader
        cost = entrant.data_cost + entrant.bits * share
        score = float(cost / (entrant.parent_cost + entrant.parent.bits * share + ROUNDING))
        recent = self._population.race_scores.setdefault((bracket, done), deque(maxlen=TUNING.recent_children))
        better_children = len([other for other in recent if other <= score])
        recent.append(score)
        lead = entrant.leader_cost + leader.bits * share - cost
        return (
            better_children <= (TUNING.ahead_share if lead > 0 else TUNING.promoted_share) * len(recent)
            or (entrant.is_favoured and lead > -TUNING.simplification_slack)
            or (entrant.breakthroughs > 0 and done < TUNING.breakthrough_observations)
        )


def _stable_hash(parts: Sequence[bytes]) -> int:
    """Returns a hash that, unlike `hash`, is the same in every process."""
    return int.from_bytes(blake2b(b"".join(parts), digest_size=8).digest())
