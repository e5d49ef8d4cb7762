"""One island: a population of programs, and the steps that improve it.

The work is divided among the kinds of step in fixed shares. Enumerating tries whole programs in order of cost, and
exploring does so in a good program's neighbourhood. Mutating is genetic programming. Polishing spends more effort on a
good program's inputs and constants. Where a parent's inputs say little about a child's, as with real numbers, listing
replaces the first two: it fits programs one at a time, in the order of enumeration.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from statistics import median

from upsynth._engines.search.enumeration.bank import Bank
from upsynth._engines.search.enumeration.neighbourhoods import Neighbourhoods
from upsynth._engines.search.inputs import INPUT_TUNING, Fit, InputFitter, Thoroughness, weighted_cost
from upsynth._engines.search.mutations import Mutator
from upsynth._engines.search.population import Member, Population
from upsynth._engines.search.racing import Race
from upsynth._engines.search.running import ROUNDING, Example, Runner, Values
from upsynth._engines.search.trees import Tree, hashable, replaced, tree_grammar
from upsynth._engines.search.tuning import TUNING
from upsynth._engines.search.values import FEW, MANY, Hints
from upsynth._engines.watchdog import OverrunError
from upsynth._language.holes import Real

IDLE_RUNS = 1000
"""What a step counts as when it has nothing left to try, so that the other steps get their turn."""
CAREFULLY_LISTED = 100
"""The first so many listed programs get the largest budget for their inputs."""
THOROUGH_POLISHINGS = (4, 16, 64)
"""The polishings of a member at which its own real numbers are fitted again from the start."""


class Island:
    """Improves a population on a sample of the observations.

    `report` hears of each program that is fitted to all the `examples`. `share` is this island's part of an
    enumeration.
    """

    def __init__(
        self,
        runner: Runner,
        examples: Sequence[Example],
        population: Population,
        bank: Bank,
        report: Callable[[Member], None],
        share: slice,
    ) -> None:
        self.examples, self.population = examples, population
        self._runner, self._bank, self._report, self._share, self._rng = runner, bank, report, share, population.rng
        sketch = runner.objective.sketch
        self._trees = tree_grammar(sketch.grammar, sketch.depth, population.banned)
        self._fitter = InputFitter(runner, self._rng, population.hole_statistics)
        self._mutator = Mutator(self._trees, Hints([example.value for example in examples[:FEW]]), self._rng)
        self._race = Race(runner, self._fitter, examples, population)
        self._simplifications: Iterator[tuple[Tree, Member]] = iter(())

    @cached_property
    def _neighbourhoods(self) -> Neighbourhoods:
        return Neighbourhoods(self._runner, self._bank, self._trees, self.examples, self.population)

    def run(self, runs: float) -> None:
        """Takes steps until so many runs have been spent, or the runner's limit on programs is reached."""
        population, runner = self.population, self._runner
        end, last_consensus, shares = runner.runs + runs, -math.inf, self._shares()
        while population.leader is None:
            runner.check_time()
            runner.programs += 1
            self.adopt(self._mutator.grown(self._trees.start, self._rng.randrange(2)), (), Thoroughness.QUICK)
        while runner.runs < end and runner.programs < runner.program_limit:
            runner.check_time()
            before = runner.runs
            if before > last_consensus + TUNING.consensus_runs:
                last_consensus, self._race.consensus_inputs = before, population.consensus_inputs()
                population.hole_statistics.decay()
            due = (step for step, share in shares if population.spent[step.__name__] <= share * population.work)
            step = next(due, self._mutate)
            step()
            while simplification := next(self._simplifications, None):
                self._enter(*simplification, budget=math.inf)
            runner.runs += 1
            population.spent[step.__name__] += runner.runs - before
        self._race.forget_old_behaviours()

    def _shares(self) -> list[tuple[Callable[[], None], float]]:
        example = self.examples[0]
        if self._trees.has_reals or example.real_holes or len(example.holes) >= INPUT_TUNING.many_holes:
            return [(self._polish, TUNING.polishing_share), (self._fit_next_listed, TUNING.listing_share)]
        exploring = TUNING.typed_exploring_share if any(self._runner.operations) else TUNING.exploring_share
        exploring = TUNING.array_exploring_share if self._neighbourhoods.uses_arrays else exploring
        return [
            (self._enumerate, exploring * TUNING.whole_programs_share),
            (self._explore, exploring * (1 - TUNING.whole_programs_share)),
            (self._polish, TUNING.polishing_share * (1 - exploring)),
        ]

    def adopt(self, tree: Tree, inputs: Sequence[Values], thoroughness: Thoroughness) -> None:
        """Fits a program to every observation, starting from `inputs` for the first ones, and offers it a place."""
        if (bits := self._trees.bits(tree)) == math.inf:
            return
        fitter, fits = self._fitter, list[Fit]()
        fitter.load(tree)
        for index, example in enumerate(self.examples):
            if index < len(inputs):
                fits.append(fitter.fit(example, [inputs[index]], thoroughness))
            else:
                starts = fitter.starts_from(example, [fit.values for fit in fits[-2:]])
                fits.append(fitter.fit(example, starts, Thoroughness.FULL if inputs else thoroughness))
        tree, fits = fitter.fit_program_reals(tree, self.examples, fits, thoroughness, is_last=True)
        self._admit(self._member(tree, bits, fits))

    def _member(self, tree: Tree, bits: float, fits: list[Fit]) -> Member:
        return Member(tree, bits, fits, weighted_cost(fits, self.examples))

    def _admit(self, member: Member) -> None:
        """The member's program must be the loaded one. A new leader's simplifications are raced next."""
        form = self._trees.without_reals(member.tree)
        # Fitted real numbers are never alike twice, so such programs count as one if they fit equally well.
        is_fitted = form is not member.tree or self.examples[0].real_holes
        behaviour = None if is_fitted else self._race.behaviour(), f"{member.data:.5g}"
        self._report(member)
        if self.population.admit(member, behaviour, form):
            self._simplifications = ((tree, member) for tree in self._mutator.simplifications(member.tree))

    def _enter(self, tree: Tree, parent: Member, budget: float | None = None) -> bool:
        """Races a program, and returns whether it was new enough to race."""
        has_raced, member = self._race.enter(tree, parent, budget)
        if member:
            self._admit(member)
        return has_raced

    # Enumerating and exploring

    def _enumerate(self) -> None:
        population = self.population
        if population.enumerated_cost == math.inf or not population.leader:
            population.spent[self._enumerate.__name__] += IDLE_RUNS
            return
        try:
            parent = self._with_better_inputs(population.leader)
            self._adopt_neighbours(self._neighbourhoods.enumerate_whole(parent, self._share), parent)
        except OverrunError:
            population.enumerated_cost = math.inf

    def _explore(self) -> None:
        parsimony = self._rng.choice(TUNING.parsimonies)
        if not (parent := self.population.parent_to_explore(parsimony)):
            self.population.spent[self._explore.__name__] += IDLE_RUNS
            return
        try:
            is_first = not parent.explorations
            if is_first:
                parent = self._with_better_inputs(parent)
            self._adopt_neighbours(self._neighbourhoods.explore(parent, parsimony), parent)
            if is_first and parent.total < self.population.ranked()[0].total * TUNING.freeing_margin:
                self._free_constant_holes(parent)
            elif parent is self.population.leader:
                self._simplify_and_repair(parent)
        except OverrunError:
            parent.explored_cost = math.inf

    def _with_better_inputs(self, member: Member) -> Member:
        """Every candidate starts from its parent's inputs, so it is worth scanning each of their holes first."""
        if not self.examples[0].holes:
            return member
        refitted = member
        for _ in self.examples[0].holes:  # Arrays change one hole at a time.
            before, (refitted,) = refitted, self._refitted([member.tree], refitted, math.inf)
            if refitted.total > before.total - TUNING.leader_gain or not self._neighbourhoods.uses_arrays:
                break
        if refitted.total > member.total - TUNING.leader_gain:
            return member
        member.explorations += 1  # It stays if the population keeps another program of the new behaviour.
        self._admit(refitted)
        return refitted

    def _refitted(self, trees: Sequence[Tree], parent: Member, budget: float) -> Iterator[Member]:
        """Each program with inputs fitted from the parent's. It is still the loaded one when it is yielded."""
        scanned = self._neighbourhoods.best_inputs(trees, parent) if budget else None
        for index, tree in enumerate(trees):
            self._fitter.load(tree, 0 if scanned else budget)
            starts = scanned[index] if scanned else [fit.values for fit in parent.fits]
            fits = [
                self._fitter.fit(example, [start], Thoroughness.QUICK, old.cost)
                for example, start, old in zip(self.examples, starts, parent.fits, strict=True)
            ]
            yield self._member(tree, self._trees.bits(tree), fits)

    def _adopt_neighbours(self, trees: Sequence[Tree], parent: Member) -> None:
        allowed = [tree for tree in trees if self._is_allowed(tree) and tree != parent.tree]
        for member in self._refitted(allowed, parent, TUNING.input_budgets[1]):
            self._admit(member)

    def _is_allowed(self, tree: Tree) -> bool:
        """The bank knows nothing of depth, or of this start's restrictions."""
        has_banned_rule = not self.population.banned.isdisjoint(self._trees.productions_in(tree))
        return self._trees.bits(tree) < self.population.longest and not has_banned_rule

    def _simplify_and_repair(self, member: Member) -> None:
        """Leaves out a random part, and looks for a change that makes up for it in fewer bits."""
        simpler = [tree for tree in self._mutator.simplifications(member.tree) if self._is_allowed(tree)]
        # Those that leave out least are the likeliest to need only one repair.
        simpler.sort(key=self._trees.bits, reverse=True)
        if simpler:
            (ruined,) = self._refitted(
                [simpler[int(len(simpler) * self._rng.random() ** 2)]], member, TUNING.input_budgets[1]
            )
            self._adopt_neighbours(self._neighbourhoods.explore(ruined, 1.0, varied_holes=[]), ruined)

    def _free_constant_holes(self, member: Member) -> None:
        """Escapes the local optimum in which a hidden value does the work of a constant, and so is not free for its
        own.

        With that hole's value spoiled, the best neighbour is one that has the constant. That neighbour fits no better
        than the member, so it would hardly be chosen, but its own neighbours may use the hole well.
        """
        holes = self.examples[0].holes
        if any(example.holes != holes for example in self.examples):
            return
        for index, hole in enumerate(holes):
            ((commonest, count),) = Counter(hashable(fit.values[index]) for fit in member.fits).most_common(1)
            if not 3 < hole.count() <= FEW or count <= max(2, TUNING.constant_input_share * len(member.fits)):
                continue
            others = [value for value in hole.values() if hashable(value) != commonest]
            self._fitter.load(member.tree)
            spoiled_fits = [
                self._fitter.evaluate(example, replaced(fit.values, (index,), self._rng.choice(others)))
                for example, fit in zip(self.examples, member.fits, strict=True)
            ]
            spoiled = self._member(member.tree, member.bits, spoiled_fits)
            if spoiled.total > member.total + 1:
                for tree in self._neighbourhoods.explore(spoiled, 1.0, varied_holes=[])[:1]:
                    (freed,) = self._refitted([tree], member, 0)
                    self._adopt_neighbours(self._neighbourhoods.explore(freed, 1.0, varied_holes=[index]), freed)

    # Mutating

    def _mutate(self) -> None:
        parent = self.population.parent_to_mutate()
        sites = self._trees.sites(parent.tree)
        donor = self._rng.choice(list(self.population.members.values()))
        numbers = [value for value in self._rng.choice(parent.fits).values if type(value) is float]
        self._mutator.borrow_from(sites + self._trees.sites(donor.tree), numbers)
        for _ in range(TUNING.children_at_once):
            parent.children += 1
            for boldness in range(3):  # Once the small changes have been tried, larger ones follow.
                if self._enter(self._mutator.child(parent.tree, sites, boldness), parent):
                    break

    # Listing

    def _fit_next_listed(self) -> None:
        population, leader = self.population, self.population.leader
        assert leader
        place = self._share.start + population.listed * self._share.step
        population.listed += 1
        try:
            is_listed = self._neighbourhoods.order.listed(self._trees.start, place + 1) > place
        except OverrunError:
            is_listed = False
        tree = self._bank.pool(self._trees.start, 0).entries[place].tree if is_listed else None
        if tree is None or not self._is_allowed(tree):
            tree = self._mutator.grown(self._trees.start, 2)
        for site in self._trees.real_sites(tree):
            tree = replaced(tree, site.path, self._mutator.grown(site.part, 0))
        if tree[0] == leader.tree[0]:  # A number that every program has, such as the scale of the noise, is known.
            for index, part in enumerate(self._trees.productions[tree[0]].parts, 1):
                tree = replaced(tree, (index,), leader.tree[index]) if isinstance(part, Real) else tree
        longest = self._trees.bits(tree) + 2
        rival = min(population.members.values(), key=lambda member: (member.bits > longest, member.total))
        self._enter(tree, rival, TUNING.input_budgets[-1 if population.listed < CAREFULLY_LISTED else -2])

    # Polishing

    def _polish(self) -> None:
        """The first time, all a member's inputs are searched again. Later, by turns, one input or one constant is."""
        ranked = self.population.ranked()
        member = min(enumerate(ranked, 1), key=lambda pair: pair[0] ** 3 * (2 + pair[1].polishings))[1]
        member.polishings += 1
        is_leader, inputs = member is ranked[0], [fit.values for fit in member.fits]
        if member.polishings == 1:
            self.adopt(member.tree, inputs, Thoroughness.FULL)
        elif member.polishings in THOROUGH_POLISHINGS and self._trees.real_sites(member.tree):
            self.adopt(member.tree, inputs, Thoroughness.THOROUGH)
        elif member.polishings % 2 == 0 or not self._refit_worst_input(member, is_leader):
            self._retune_next_leaf(member, is_leader)

    def _retune_next_leaf(self, member: Member, is_leader: bool) -> None:
        if not (by_leaf := self._mutator.retunings(member.tree)):
            return
        turn = member.polishings // 2 - 1
        for count, tree in enumerate(islice(by_leaf[turn % len(by_leaf)], MANY if is_leader else FEW)):
            insists = is_leader and turn < len(by_leaf) and count < FEW / 2
            self._enter(tree, member, math.inf if insists else None)

    def _refit_worst_input(self, member: Member, is_leader: bool) -> bool:
        """Looks harder for the input of an observation that fits badly. Returns False if none is left to look at."""
        excess = {
            index: fit.cost - example.floor
            for index, (fit, example) in enumerate(zip(member.fits, self.examples, strict=True))
            if member.refits[index] >= 0
        }
        index = max(excess, key=lambda index: excess[index] / (1 + member.refits[index]), default=None)
        if index is None or excess[index] < ROUNDING:
            return False
        old, example = member.fits[index], self.examples[index]
        member.refits[index] += 1
        self._fitter.load(member.tree)
        is_outlier = is_leader and member.refits[index] > 1 and excess[index] > 2 * median(excess.values()) + 10
        if example.input_count <= (TUNING.most_listed_inputs if is_outlier else 8 * FEW):
            fit, member.refits[index] = self._fitter.best_of_all(example, old), -1
        else:
            fit = self._fitter.fit(example, [old.values], Thoroughness.THOROUGH)
        if fit.cost < old.cost - 1e-3 or fit.possible > old.possible:
            self._admit(self._member(member.tree, member.bits, [*member.fits[:index], fit, *member.fits[index + 1 :]]))
        return True
