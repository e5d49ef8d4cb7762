"""One island of the general search: a population of programs, and the steps that improve it.

A *member* of the population is a program with a hidden input for each observation, and the *leader* is the best one.
Work is counted in *runs* of one program on one input. Each kind of step gets a fixed share of it:

- *Enumerating* scores whole programs in bulk, in order of cost, and *exploring* does so for a member's neighbours.
- *Repairing* leaves out a part of the leader, and explores what remains.
- *Racing* takes the same candidates one at a time, infers new inputs for each, and drops poor ones early.
- *Mutating* is genetic programming. Its children are raced too.
- *Drafting* builds a program for one observation, and then generalises it.
- *Polishing* searches harder for a good member's inputs and constants.

Scoring in bulk uses the inputs of a candidate's parent. With real numbers or many holes, those say little about the
candidate's, so only racing, mutating and polishing are used.

*Wrapping* has no share. When the first island stalls on a poor fit, it enumerates the ways to put a few rules around a
member.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain, islice
from statistics import median

from upsynth._engines.search.campaign import SCHEDULE
from upsynth._engines.search.enumeration.bank import Bank
from upsynth._engines.search.enumeration.neighbourhoods import Neighbourhoods
from upsynth._engines.search.enumeration.wrapping import promising_wrappings
from upsynth._engines.search.inputs import INPUT_TUNING, Fit, InputFitter, Thoroughness, excess_bits, weighted_cost
from upsynth._engines.search.mutations import Mutator
from upsynth._engines.search.population import EXHAUSTED, SIMILAR_LENGTH_BITS, CandidateQueue, Draft, Member, Population
from upsynth._engines.search.racing import Race
from upsynth._engines.search.running import ROUNDING, Example, Runner, Values, total_floor
from upsynth._engines.search.surrogates.generalising import Generaliser
from upsynth._engines.search.trees import Tree, replaced, tree_grammar
from upsynth._engines.search.tuning import TUNING, Shares
from upsynth._engines.search.values import FEW, MANY, Hints, placeholder
from upsynth._engines.watchdog import OverrunError
from upsynth._language.holes import Real

Step = Callable[[], None]

IDLE_RUNS = 1000
"""What a step counts as when it has nothing left to try, so that the other steps get their turn."""
PAUSE_RUNS = 100
"""The same for a step that may soon have something to try again."""
BOLDNESSES = range(3)
"""The sizes of a mutation. A larger one is tried when a smaller one gives a program that has been seen before."""
OUTLIER_REFITS = 2
"""How often an outlier's input is searched again before it stops being urgent."""
LEAST_REFIT_GAIN = 1e-3
"""A new input that gains fewer bits than this is only a real number that has converged a little further."""


class Island:
    """Improves a population on a sample of the observations.

    `bank` lists small subprograms in order of cost. `report` is called with each program that has been fitted to all
    the `examples`. `share` is this island's part of a list of programs that all the islands divide among them.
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
        self._has_reals = runner.fits_reals(examples[0])
        self._has_holes = bool(examples[0].holes)
        self._scores_in_bulk = not self._has_reals and len(examples[0].holes) < INPUT_TUNING.many_holes
        self._variants: Iterator[tuple[Tree, Member]] = iter(())
        """Small changes to a new leader, each with that leader. They are tried before the next step."""

    @cached_property
    def _neighbourhoods(self) -> Neighbourhoods:
        return Neighbourhoods(self._runner, self._bank, self._trees, self.examples, self.population)

    @cached_property
    def _generaliser(self) -> Generaliser:
        return Generaliser(self._runner, self._bank, self._trees, self._mutator, self.examples, self._rng)

    @cached_property
    def _uses_arrays(self) -> bool:
        """Whether candidates are scored in NumPy arrays, which is fast enough to try many inputs for each."""
        return self._scores_in_bulk and self._neighbourhoods.uses_arrays

    def run(self, runs: float, is_beside_forcing: bool = False) -> None:
        """Takes steps until so many runs have been spent, or the runner's limit on programs is reached.

        `is_beside_forcing` says that another population is looking for the program under teacher forcing.
        """
        population, runner = self.population, self._runner
        end, last_consensus = runner.runs + runs, -math.inf
        self._ensure_leader()
        steps = self._steps(self._shares_beside_forcing() if is_beside_forcing else self._usual_shares())
        while runner.runs < end and runner.programs < runner.program_limit:
            runner.check_time()
            before = runner.runs
            if before > last_consensus + TUNING.consensus_runs:
                last_consensus, self._race.consensus_inputs = before, population.consensus_inputs()
                population.hole_statistics.decay()
            step = self._next_step(steps)
            step()
            self._try_variants()
            runner.runs += 1
            population.spent[step.__name__] += runner.runs - before
        self._race.forget_old_behaviours()

    def _ensure_leader(self) -> None:
        """Gives an empty population a small random program."""
        population, runner = self.population, self._runner
        while population.leader is None:
            runner.check_time()
            runner.programs += 1
            self.adopt(self._mutator.grown(self._trees.start, self._rng.randrange(2)), (), Thoroughness.QUICK)
        for example, fit in zip(self.examples, population.leader.fits, strict=True):
            if fit.cost < example.floor - ROUNDING:  # The guess at a perfect fit's cost was too high.
                example.forget_ideal()

    def _shares_beside_forcing(self) -> Shares:
        is_explained = self._scores_in_bulk and self._is_explained()
        return TUNING.shares_after_forcing if is_explained else TUNING.shares_beside_forcing

    def _is_explained(self) -> bool:
        """Whether little of the leader's description length is noise."""
        leader = self.population.leader
        assert leader
        return leader.data_bits - total_floor(self.examples) < SCHEDULE.explained_share * leader.total

    def _usual_shares(self) -> Shares:
        if not self._scores_in_bulk:
            return TUNING.shares_with_reals if self._has_reals else TUNING.shares_with_many_holes
        if self._runner.is_typed:
            return TUNING.shares_with_arrays if self._uses_arrays else TUNING.shares_when_typed
        is_restarting = self._share.start % 2 == 1 and self._has_holes
        return TUNING.shares_when_restarting if is_restarting else TUNING.shares_with_hooks

    def _steps(self, shares: Shares) -> dict[Step, float]:
        """Returns the steps that apply, each with its share of the work. Mutating gets what the others leave."""
        steps: dict[Step, float] = {
            self._enumerate: shares.enumerating,
            self._explore: shares.exploring,
            self._simplify_and_repair: shares.repairing,
            self._polish: shares.polishing,
            self._race_whole_programs: shares.racing_whole_programs,
        }
        if self._has_holes or self._has_reals:
            steps[self._race_neighbours] = shares.racing_neighbours
        if self._has_holes:
            steps[self._draft] = shares.drafting
        steps[self._mutate] = 1 - sum(steps.values())
        return {step: share for step, share in steps.items() if share > 0}

    def _next_step(self, shares: dict[Step, float]) -> Step:
        """Returns the step that is furthest behind its share, unless polishing is urgent or wrapping is due."""
        population, spent = self.population, self.population.spent
        if spent[self._polish.__name__] < TUNING.urgent_polishing_share * population.work and self._needs_polishing():
            return self._polish
        if self._member_to_wrap():
            return self._wrap

        def shares_used(step: Step) -> float:
            penalty = population.drafting_penalty if step == self._draft else 0
            return (spent[step.__name__] + penalty) / shares[step]

        return min(shares, key=shares_used)

    def _charge(self, step: Step, runs: float) -> None:
        """Counts runs that were not made against a step's share."""
        self.population.spent[step.__name__] += runs

    def _try_variants(self) -> None:
        """Tries the small changes that `_admit` has listed for a new leader, and for each leader that they lead to."""
        while variant := next(self._variants, None):
            tree, leader = variant
            if self._uses_arrays:
                self._adopt_neighbours([tree, *(other for other, _ in self._variants)], leader)
            else:
                self._enter(tree, leader, budget=math.inf)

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
        """Offers the population a member whose program is the loaded one. A new leader has its variants listed."""
        form = self._trees.without_reals(member.tree)
        # Fitted real numbers are never alike twice, so such programs count as one if they fit equally well.
        is_fitted = form is not member.tree or self.examples[0].real_holes
        outputs = None if is_fitted else self._race.behaviour()
        behaviour = (outputs, f"{member.data_bits:.5g}")
        self._report(member)
        if self.population.admit(member, behaviour, form):
            shifts = self._mutator.shifts(member.tree) if self._has_holes else ()
            self._variants = ((tree, member) for tree in chain(self._mutator.simplifications(member.tree), shifts))

    def _enter(self, tree: Tree, parent: Member, budget: float | None = None) -> bool:
        """Races a program with a `budget` of runs for each input, and returns whether it was new enough to race."""
        has_raced, member = self._race.enter(tree, parent, budget)
        if member:
            self._admit(member)
        return has_raced

    # Enumerating and exploring

    def _enumerate(self) -> None:
        """Scores the next batch of whole programs, and adopts the best."""
        population = self.population
        if population.enumerated_cost == math.inf or not population.leader:
            self._charge(self._enumerate, IDLE_RUNS)
            return
        try:
            parent = self._with_better_inputs(population.leader)
            if not (trees := self._neighbourhoods.enumerate_whole(parent, self._share)):
                self._charge(self._enumerate, IDLE_RUNS)
            self._adopt_neighbours(trees, parent)
        except OverrunError:  # It took too much time or memory.
            population.enumerated_cost = math.inf

    def _explore(self) -> None:
        """Scores the next batch of a good member's neighbours, and adopts the best."""
        parsimony = self._rng.choice(TUNING.parsimonies)
        if not (parent := self.population.parent_to_explore(parsimony)):
            self._charge(self._explore, IDLE_RUNS)
            return
        try:
            if parent.explorations == 0 and (parent is self.population.leader or self._uses_arrays):
                parent = self._with_better_inputs(parent)
            if not (trees := self._neighbourhoods.explore(parent, parsimony)):
                self._charge(self._explore, PAUSE_RUNS)
            self._adopt_neighbours(trees, parent)
        except OverrunError:
            parent.explored_cost = math.inf

    def _with_better_inputs(self, member: Member) -> Member:
        """Returns the member with its inputs improved, which is worth doing since every candidate starts from them."""
        if not self._has_holes:
            return member
        refitted = member
        for _ in self.examples[0].holes:  # Arrays change one hole at a time.
            before = refitted
            (refitted,) = self._refitted([member.tree], before, math.inf)
            if refitted.total > before.total - TUNING.leader_gain or not self._uses_arrays:
                break
        if refitted.total > member.total - TUNING.leader_gain:
            return member
        member.explorations += 1  # It stays if the population keeps another program of the new behaviour.
        self._admit(refitted)
        return refitted

    def _refitted(self, trees: Sequence[Tree], parent: Member, budget: float) -> Iterator[Member]:
        """Yields each program, still loaded, with inputs fitted from the parent's in `budget` runs for each."""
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
        """Whether a program obeys the limit on depth and the last restart's restrictions, which enumeration ignores."""
        has_banned_rule = not self.population.banned.isdisjoint(self._trees.productions_in(tree))
        return self._trees.bits(tree) < self.population.longest and not has_banned_rule

    def _simplify_and_repair(self) -> None:
        """Leaves out a part of the leader, and looks for a change that makes up for it in fewer bits."""
        leader = self.population.leader
        assert leader
        # Those that leave out least come first, since they are the likeliest to need only one repair.
        bits_of = {tree: self._trees.bits(tree) for tree in self._mutator.simplifications(leader.tree)}
        trees = [tree for tree, bits in bits_of.items() if bits < leader.bits - 1]
        trees.sort(key=bits_of.__getitem__, reverse=True)
        if not leader.explorations or leader.repairs >= len(trees):
            self._charge(self._simplify_and_repair, PAUSE_RUNS)
            return
        leader.repairs += 1
        with suppress(OverrunError):
            (ruined,) = self._refitted([trees[leader.repairs - 1]], leader, 0)
            repairs = self._neighbourhoods.explore(ruined, parsimony=1.0, varied_holes=[])
            self._adopt_neighbours(repairs[: TUNING.adopted_repairs], ruined)

    # Wrapping

    def _member_to_wrap(self) -> Member | None:
        """Returns the shortest member or else the leader, if wrapping is due and has not been tried on it."""
        population = self.population
        # A typed language's bank is listed fast enough to reach such programs by itself.
        applies = self._share.start == 0 and self._scores_in_bulk and not self._runner.is_typed
        has_waited = population.work > TUNING.wrapping_stall * TUNING.wrapping_backoff ** len(population.wrapped)
        if (
            not (applies and has_waited and population.runs_without_gain > TUNING.wrapping_stall)
            or self._is_explained()
        ):
            return None
        shortest = min(population.members.values(), key=lambda member: (round(member.bits), member.total))
        members = (member for member in (shortest, population.leader) if member)
        return next((member for member in members if member.tree not in population.wrapped), None)

    def _wrap(self) -> None:
        """Enumerates the ways to put a few rules around a member, and adopts the promising ones."""
        member, leader = self._member_to_wrap(), self.population.leader
        assert member
        assert leader
        self.population.wrapped.add(member.tree)
        wrappings = promising_wrappings(self._runner, self.examples, member, leader)
        for tree in islice(wrappings, TUNING.adopted_wrappings):
            self._adopt_neighbours([tree], member)

    # Drafting

    def _draft(self) -> None:
        """Starts, improves or finishes the draft. Each draft that leads to no gain lowers the share of the next."""
        population, leader, before = self.population, self.population.leader, self._runner.runs
        assert leader
        if population.draft is None and population.runs_without_gain < TUNING.drafting_stall:
            population.drafting_penalty += PAUSE_RUNS
        elif population.draft is None:
            is_fresh = self._rng.random() < TUNING.fresh_draft_chance
            tree = self._mutator.grown(self._trees.start, 0) if is_fresh else leader.tree
            population.draft = self._generaliser.start(tree, leader.fits)
        elif not self._generaliser.specialise(population.draft):
            draft, population.draft = population.draft, None
            gain = leader.fits[draft.observation].cost - draft.fit.cost
            # Even the leader itself may generalise better a second time, as its inputs are then inferred afresh.
            if gain > TUNING.leader_gain or (gain > -ROUNDING and not leader.has_been_drafted):
                leader.has_been_drafted = True
                self._adopt_generalised(draft, leader)
                population.failed_drafts = population.failed_drafts + 1 if population.leader is leader else 0
        population.drafting_penalty += (self._runner.runs - before) * population.failed_drafts * TUNING.draft_backoff

    def _adopt_generalised(self, draft: Draft, leader: Member) -> None:
        tree, fits = self._generaliser.generalise(draft, leader.fits)
        is_promising = weighted_cost(fits, self.examples) < leader.data_bits
        self.adopt(tree, [fit.values for fit in fits], Thoroughness.FULL if is_promising else Thoroughness.QUICK)

    # Mutating

    def _parent(self) -> Member:
        """Returns the member whose children are to be raced next.

        With real numbers each child is slow to fit. Choosing by length would spend nearly half of that work on the
        children of a bare constant, since that is often the only program that is much shorter than the leader.
        """
        return self.population.parent_by_parsimony() if self._has_reals else self.population.parent_by_length()

    def _mutate(self) -> None:
        """Races a few random children of one parent. They may copy subtrees from a random member."""
        parent = self._parent()
        sites = self._trees.sites(parent.tree)
        donor = self._rng.choice(list(self.population.members.values()))
        numbers = [value for value in self._rng.choice(parent.fits).values if type(value) is float]
        self._mutator.borrow_from(sites + self._trees.sites(donor.tree), numbers)
        for _ in range(TUNING.children_at_once):
            parent.children += 1
            for boldness in BOLDNESSES:
                if self._enter(self._mutator.child(parent.tree, sites, boldness), parent):
                    break

    # Racing

    def _race_whole_programs(self) -> None:
        """Races the next whole program, from the inputs of the best member that is no longer than it."""
        population, leader = self.population, self.population.leader
        assert leader
        queue = population.whole_programs
        if not self._has_waiting(queue, lambda: self._neighbourhoods.list_whole_programs(leader, self._share)):
            self._mutate()
        elif self._is_allowed(tree := queue.waiting.pop()):
            longest = self._trees.bits(tree) + SIMILAR_LENGTH_BITS
            rival = min(population.members.values(), key=lambda member: (member.bits > longest, member.total))
            self._enter(self._with_random_reals(tree), rival, TUNING.input_budgets[-1])

    def _race_neighbours(self) -> None:
        """Races the next few neighbours of a good member."""
        parent = self._parent()
        queue, screens = parent.neighbours, self._scores_in_bulk and self.examples[0].input_count > FEW
        if not self._has_waiting(queue, lambda: self._neighbourhoods.list_neighbours(parent, screens)):
            self._mutate()
        for _ in range(min(len(queue.waiting), TUNING.children_at_once)):
            tree = queue.waiting.pop()
            if self._is_allowed(tree) and self._enter(self._with_random_reals(tree), parent, TUNING.input_budgets[-1]):
                parent.children += 1

    def _with_random_reals(self, tree: Tree) -> Tree:
        """Replaces the placeholder that enumeration gives each real number by a random start for its fit."""
        for site in self._trees.real_sites(tree):
            assert isinstance(site.part, Real)
            if site.value == placeholder(site.part):
                tree = replaced(tree, site.path, self._mutator.grown(site.part, 0))
        return tree

    def _has_waiting(self, queue: CandidateQueue, list_more: Callable[[], None]) -> bool:
        """Refills an empty queue by calling `list_more`, and returns whether it now has a program."""
        if not queue.waiting and queue.cost < math.inf:
            try:
                list_more()
            except OverrunError:
                queue.cost = math.inf
        return bool(queue.waiting)

    # Polishing

    def _needs_polishing(self) -> bool:
        """Whether the leader may be the right program with some wrong inputs."""
        leader = self.population.leader
        if not leader or not self._has_holes or self._has_reals or self._uses_arrays:
            return False
        if not leader.polishings:  # A leader that is replaced at once is not worth it.
            return leader.children >= TUNING.children_at_once
        return leader.idle_polishings < TUNING.urgent_polishings or bool(self._outliers(leader))

    def _outliers(self, member: Member) -> list[int]:
        """Returns the observations that fit far worse than most, and whose inputs have not been searched hard."""
        excess = excess_bits(member.fits, self.examples)
        threshold = TUNING.outlier_factor * median(excess) + TUNING.outlier_bits
        outliers = [index for index, bits in enumerate(excess) if bits > threshold]
        return [index for index in outliers if EXHAUSTED != member.refits[index] < OUTLIER_REFITS]

    def _polish(self) -> None:
        """Polishes one of the very best members.

        The first time, all its inputs are searched again. After that, one input and one of the program's leaves take
        turns.
        """
        ranked = self.population.ranked()
        if self._needs_polishing():
            member = ranked[0]
        else:  # A member's share of the polishings falls with the cube of its rank.
            _, member = min(enumerate(ranked, 1), key=lambda pair: pair[0] ** 3 * (2 + pair[1].polishings))
        member.polishings += 1
        member.idle_polishings += 1
        is_leader, inputs = member is ranked[0], [fit.values for fit in member.fits]
        if member.polishings == 1:
            self.adopt(member.tree, inputs, Thoroughness.FULL)
        elif member.polishings in TUNING.thorough_polishings and self._trees.real_sites(member.tree):
            self.adopt(member.tree, inputs, Thoroughness.THOROUGH)
        elif member.polishings % 2 == 0 or not self._refit_worst_input(member, is_leader):
            self._retune_next_leaf(member, is_leader)

    def _retune_next_leaf(self, member: Member, is_leader: bool) -> None:
        """Races other values at the member's next leaf. On the leader's first pass, the first few get extra effort."""
        if not (by_leaf := self._mutator.retunings(member.tree)):
            return
        turn = member.polishings // 2 - 1
        for count, tree in enumerate(islice(by_leaf[turn % len(by_leaf)], MANY if is_leader else FEW)):
            is_forced = is_leader and turn < len(by_leaf) and count < FEW / 2
            self._enter(tree, member, math.inf if is_forced else None)

    def _refit_worst_input(self, member: Member, is_leader: bool) -> bool:
        """Looks harder for the input of an observation that fits badly. Returns False if none is left to look at."""
        excess = excess_bits(member.fits, self.examples)
        unfinished = (index for index in range(len(excess)) if member.refits[index] != EXHAUSTED)
        index = max(unfinished, key=lambda index: excess[index] / (1 + member.refits[index]), default=None)
        if index is None or excess[index] < ROUNDING:
            return False
        old, example = member.fits[index], self.examples[index]
        is_outlier = is_leader and member.refits[index] > 0 and index in self._outliers(member)
        member.refits[index] += 1
        self._fitter.load(member.tree)
        if example.input_count <= (TUNING.most_listed_inputs if is_outlier else TUNING.polished_inputs):
            fit = self._fitter.best_of_all(example, old)
            member.refits[index] = EXHAUSTED
        else:
            fit = self._fitter.fit(example, [old.values], Thoroughness.THOROUGH)
        if fit.cost < old.cost - LEAST_REFIT_GAIN or (fit.possible and not old.possible):
            self._admit(self._member(member.tree, member.bits, [*member.fits[:index], fit, *member.fits[index + 1 :]]))
        return True
