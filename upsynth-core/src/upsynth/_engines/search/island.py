"""The outer search: children of good programs race on a few observations, and the best go on to more."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from hashlib import blake2b
from itertools import islice
from random import Random
from statistics import median
from typing import Any

from upsynth._engines.behaviour import digest
from upsynth._engines.search.inputs import Effort, Fit, Fitter
from upsynth._engines.search.mutations import Mutator
from upsynth._engines.search.population import Member, Population
from upsynth._engines.search.running import GAIN, Case, Runner, Values
from upsynth._engines.search.surrounding import surroundings
from upsynth._engines.search.trees import Site, Tree, Trees, replaced
from upsynth._engines.search.values import FEW, MANY, Hints, draw
from upsynth._language.holes import Hole, Real

BUDGETS, ODDS = (0, 8, 24, 80), (8, 5, 2, 1)
"""The runs that a child may spend on each observation's input, and how often each budget is given."""
FRESH, POLISH = 0.15, 0.15
"""The shares of the work that go to programs in order of length, and to the leaders' inputs and holes."""
LITTER = 8
"""Children of one parent in a row."""
PROMOTED = 0.3
"""The share of children that go on to twice as many observations."""
RETRIED, RETRIED_REAL = 0.03, 0.1
"""The chance of another race for a program that lost one, perhaps through poor inputs or real numbers."""
STRIKING = 0.4
"""A program that leaves only this share of the leader's noise on one observation gets more care on the others."""
CLOSE = 1.1
"""A simplified leader stays in the race while it is within this factor of the leader."""
MOST_LISTED_INPUTS = 20_000
"""Where the leader fits one observation badly, so many inputs are all tried."""
MOST_SEEN = 100_000
SURVEY_RUNS = 5000
MOST_PROMISING = 20
"""Of the surroundings, so many are fitted to every observation."""
STALLED, POOR = 8000, 0.5
"""Surroundings are listed after so many runs without a gain, if the leader's noise is this share of its bits."""


class Island:
    """`found` hears of every program that has been fitted to all the `cases`. `share` is its part of the listing."""

    def __init__(
        self, runner: Runner, cases: Sequence[Case], own: Population, found: Callable[[Member], None], share: slice
    ) -> None:
        self.runner, self.cases, self.own, self._found, self._share = runner, cases, own, found, share
        self.trees, self.rng = Trees(runner.objective.sketch, own.banned), own.rng
        self.fitter = Fitter(runner, self.rng, own.record)
        self._hints = Hints([case.value for case in cases[:FEW]])
        self._mutator = Mutator(self.trees, self._hints, self.rng)
        self._usual: list[Values] = []
        self._tried: dict[Tree, float] = {}
        self._simplifications: Iterator[tuple[Tree, Member]] = iter(())
        # More probes where one output says little.
        probing, size = Random(0), len(cases[0].ideal_leaves) or 15
        probed = [cases[i % len(cases)] for i in range(max(2, min(12, 24 // size)))]
        self._probes = [(case, tuple(draw(hole, case.hints, probing) for hole in case.holes)) for case in probed]

    def run(self, runs: float) -> None:
        own, runner = self.own, self.runner
        end, surveyed = runner.runs + runs, -math.inf
        while own.leader is None:
            runner.check_time()
            self.adopt(self._mutator.grown(self.trees.start, self.rng.randrange(2)), effort=Effort.QUICK)
        while runner.runs < end:
            runner.check_time()
            before = runner.runs
            if before > surveyed + SURVEY_RUNS:
                surveyed, self._usual = before, own.usual_inputs()
                own.record.fade()
            step = self._breed
            if own.spent["_polish"] < POLISH * own.work:
                step = self._polish
            elif own.spent["_fresh"] < FRESH * own.work:
                step = self._fresh
            step()
            while simpler := next(self._simplifications, None):
                self._consider(*simpler, math.inf)
            runner.runs += 1
            own.spent[step.__name__] += runner.runs - before
        if len(own.seen) > MOST_SEEN:
            own.seen = dict(islice(own.seen.items(), MOST_SEEN // 2, None))
            own.fitted.clear()

    def surround(self) -> None:
        """Tries a few rules around the shortest program, or else the leader. Only a new leader changes the island."""
        own, leader, cases = self.own, self.own.leader, self.cases
        assert leader
        noise = leader.data - sum(case.floor * case.weight for case in cases)
        # Each listing waits four times as long as the last, so that they take little of a long search.
        due = own.work - own.gained > STALLED and own.work > STALLED * 4 ** len(own.surrounded)
        if not due or noise < POOR * leader.total or self.trees.has_reals or cases[0].reals:
            return
        shortest = min(own.members.values(), key=lambda each: (round(each.bits), each.total))
        if not (member := next((each for each in (shortest, leader) if each.tree not in own.surrounded), None)):
            return
        own.surrounded.add(member.tree)
        inputs, fitter = [fit.values for fit in member.fits], Fitter(self.runner, Random(0))
        for tree in islice(surroundings(self.runner, cases, member, leader), MOST_PROMISING):
            fitter.load(tree, BUDGETS[2])
            fits = [fitter.fit(case, [values], Effort.QUICK) for case, values in zip(cases, inputs, strict=True)]
            if own.leader and (bits := self.trees.bits(tree)) + _sum(fits, cases) < own.leader.total - 1:
                self._admit(tree, fits, bits)

    def random_trees(self, count: int) -> list[Tree]:
        return [self._mutator.grown(self.trees.start, 2) for _ in range(count)]

    def adopt(self, tree: Tree, inputs: Sequence[Values] = (), effort: Effort = Effort.FULL) -> None:
        """Fits a program to every case, from the inputs of the first few, and keeps it."""
        if (bits := self.trees.bits(tree)) == math.inf:
            return
        fitter, fits = self.fitter, list[Fit]()
        fitter.load(tree)
        for i, case in enumerate(self.cases):
            if i < len(inputs):
                fits.append(fitter.fit(case, [inputs[i]], effort))
            else:
                starts = fitter.borrowed(case, [fit.values for fit in fits[-2:]])
                fits.append(fitter.fit(case, starts, Effort.FULL if inputs else effort))
        self._admit(*self._with_reals(tree, self.cases, fits, effort), bits)

    def _breed(self) -> None:
        parent = self.own.parent()
        sites = self.trees.sites(parent.tree)
        donor = self.rng.choice(list(self.own.members.values()))
        numbers = [value for value in self.rng.choice(parent.fits).values if type(value) is float]
        self._mutator.borrow_from(sites + self.trees.sites(donor.tree), numbers)
        for _ in range(LITTER):
            parent.tries += 1
            # Once the small changes have been tried, larger ones follow.
            for boldness in range(3):
                if self._consider(self._mutator.child(parent.tree, sites, boldness), parent):
                    break

    def _by_length(self) -> Iterator[Tree]:
        least, rng = self.trees.least(self.trees.start), Random(0)

        def listing(hole: Hole, most: float) -> Iterable[Any]:
            return hole.values() if hole.count() <= FEW / 2 else [draw(hole, self._hints, rng)]

        for most in range(0, 60, 2):
            for tree, bits in self.trees.within(least + most, listing):
                self.runner.check_time()
                if bits > least + most - 2:
                    yield tree

    def _fresh(self) -> None:
        own, share = self.own, self._share
        assert own.leader
        if not own.upcoming:
            mine = islice(self._by_length(), share.start, None, share.step)
            own.upcoming.extend(islice(mine, own.listed, 2 * own.listed + 100))
            own.upcoming.extend(self.random_trees(2 * own.listed + 100 - own.listed - len(own.upcoming)))
        own.listed += 1
        tree = own.upcoming.popleft()
        if tree[0] == own.leader.tree[0]:  # A number that every program has, such as the scale of the noise, is known.
            for i, part in enumerate(self.trees.productions[tree[0]].parts, 1):
                tree = replaced(tree, (i,), own.leader.tree[i]) if isinstance(part, Real) else tree
        most = self.trees.bits(tree) + 2
        rival = min(own.members.values(), key=lambda each: (each.bits > most, each.total))
        self._consider(tree, rival, BUDGETS[-1 if own.listed < 100 else -2])

    def _polish(self) -> None:
        """Comes back to a good program with more effort."""
        ranked = self.own.ranked()
        member = min(enumerate(ranked, 1), key=lambda pair: pair[0] ** 3 * (2 + pair[1].polished))[1]
        member.polished += 1
        leading = member is ranked[0]
        if member.polished == 1 or (member.polished in (4, 16, 64) and self._reals(member.tree)):
            effort = Effort.FULL if member.polished == 1 else Effort.THOROUGH
            self.adopt(member.tree, [fit.values for fit in member.fits], effort)
        elif not (member.polished % 2 and self._refit(member, leading)):
            retunings, turn = self._mutator.retunings(member.tree), member.polished // 2 - 1
            options = retunings[turn % len(retunings)] if retunings else ()
            for count, tree in enumerate(islice(options, MANY if leading else FEW)):
                self._consider(
                    tree, member, math.inf if leading and turn < len(retunings) and count < FEW / 2 else None
                )

    def _refit(self, member: Member, leading: bool) -> bool:
        """Looks harder for the input of an observation that fits badly. False if none is left to look at."""
        pairs = list(zip(member.fits, self.cases, strict=True))
        room = {i: fit.cost - case.floor for i, (fit, case) in enumerate(pairs) if member.refitted[i] >= 0}
        i = max(room, key=lambda i: room[i] / (1 + member.refitted[i]), default=None)
        if i is None or room[i] < GAIN:
            return False
        old, case = pairs[i]
        member.refitted[i] += 1
        self.fitter.load(member.tree)
        outlying = leading and member.refitted[i] > 1 and room[i] > 2 * median(room.values()) + 10
        if case.count <= (MOST_LISTED_INPUTS if outlying else 8 * FEW):
            fit, member.refitted[i] = self.fitter.every(case, old), -1
        else:
            fit = self.fitter.fit(case, [old.values], Effort.THOROUGH)
        if fit.cost < old.cost - 1e-3 or fit.possible > old.possible:
            self._admit(member.tree, [*member.fits[:i], fit, *member.fits[i + 1 :]], member.bits)
        return True

    def _consider(self, tree: Tree, parent: Member, budget: float | None = None) -> bool:
        """Races a program unless it has raced with such a budget, and says whether it did. Infinity insists."""
        self.runner.runs += 1  # Making a child costs about as much as a run.
        if budget is None:
            (budget,) = self.rng.choices(BUDGETS, ODDS)
        if self.cases[0].reals or not self.cases[0].holes:
            budget = max(budget, BUDGETS[-1])  # The budget would change nothing, or nothing that matters.
        form = self._form(tree)
        insisting = budget == math.inf or self.rng.random() < (RETRIED if form is tree else RETRIED_REAL)
        if self._tried.get(form, -1) >= budget and not insisting:
            return False
        self._tried[form] = budget
        bits = self.trees.bits(tree)
        if bits >= min(parent.total * 2, self.own.longest):
            return False
        self.fitter.load(tree, min(budget, BUDGETS[-1]))
        key = self._behaviour() if form is tree else _key([digest(form)])
        shortest, most = self.own.seen.get(key, (math.inf, -1))
        if bits >= shortest - GAIN and budget <= most and not insisting:
            return False
        self.own.seen[key] = min(bits, shortest), max(budget, most)
        self._race(tree, bits, parent, CLOSE if budget == math.inf else 1.0, (form is tree, not budget))
        return True

    def _behaviour(self) -> int:
        outputs = []
        for case, values in self._probes:
            self.runner.cost(case, values, score=False)
            outputs.append(digest(self.runner.output))
        return _key(outputs)

    def _race(self, tree: Tree, bits: float, parent: Member, leniency: float, league: Any) -> None:
        """Children are compared within a `league`, since a budget or a real number to fit gives a head start."""
        size, leader = len(self.cases), self.own.leader
        assert leader
        # Formulas that fit the same observations equally well are nearly always one formula, rearranged.
        by_fit = (
            (self.trees.has_reals or self.cases[0].reals) and len(self.cases[0].hints.numbers) > 5 and leniency == 1
        )
        # A gain shows best where the parent fits badly.
        starts = [self.rng.randrange(min(size, 3) if by_fit else size) for _ in range(2)]
        turn = max(starts, key=lambda i: parent.fits[i].cost - self.cases[i].floor)
        if self.cases[0].reals and (sites := self._reals(tree)) and (leniency > 1 or self.rng.random() < 0.3):
            tree = self.fitter.reals.fit_numbers(tree, sites, self.cases[turn], parent.fits[turn].values)
        fits: list[Fit] = []
        cases: list[Case] = []
        theirs = leaders = share = 0.0
        striking = 0
        for done in range(1, size + 1):
            i = (turn + done - 1) % size
            case, old = self.cases[i], parent.fits[i]
            fit = self.fitter.fit(case, [*self._usual[i : i + 1], old.values], Effort.QUICK, old.cost)
            mark = case.floor + (leader.fits[i].cost - case.floor) * STRIKING
            if fit.cost >= mark > case.floor + 1 and striking > 0:
                fit = self.fitter.fit(case, [fit.values], Effort.FULL)
                striking -= fit.cost >= mark
            striking += fit.cost < mark - 4 and striking < 2
            fits.append(fit)
            cases.append(case)
            theirs, leaders, share = theirs + old.cost, leaders + leader.fits[i].cost, share + 1 / size / case.weight
            if done & (done - 1) and done < size:
                continue
            tree, fits = self._with_reals(tree, cases, fits, Effort.QUICK)
            mine = sum(fit.cost for fit in fits) + bits * share
            if by_fit and done <= 2:
                key = turn, done, round(mine - bits * share, 2)
                if bits >= self.own.fitted.get(key, math.inf) - GAIN:
                    return
                self.own.fitted[key] = bits
            ahead = mine < leniency * (leaders + leader.bits * share) or (striking > 0 and done < 8)
            if (
                done < size
                and not self._promoted((league, done), mine / (theirs + parent.bits * share + GAIN))
                and not ahead
            ):
                return
        self._admit(tree, fits[size - turn :] + fits[: size - turn], bits)

    def _promoted(self, stage: Any, score: float) -> bool:
        scores = self.own.scores.setdefault(stage, deque(maxlen=50))
        ahead: int = sum(map(float(score).__ge__, scores))
        scores.append(score)
        return ahead <= PROMOTED * len(scores)

    def _reals(self, tree: Tree) -> list[Site]:
        return [site for site in self.trees.sites(tree) if isinstance(site.part, Real)] if self.trees.has_reals else []

    def _form(self, tree: Tree) -> Tree:
        """The tree without its real numbers."""
        return reduce(lambda form, site: replaced(form, site.path, None), self._reals(tree), tree)

    def _with_reals(self, tree: Tree, cases: Sequence[Case], fits: list[Fit], effort: Effort) -> tuple[Tree, list[Fit]]:
        """Fits the program's own real numbers."""
        if not self._reals(tree):
            return tree, fits
        reals = self.fitter.reals
        for step in [reals.fit_program, reals.fit_rest][: 1 + (len(cases) == len(self.cases))]:
            found, moved = step(tree, self._reals(tree), cases, [fit.values for fit in fits], effort)
            if found is not tree:
                self.runner.load(found, new=False)
                if _sum(again := list(map(self.fitter.tried, cases, moved)), cases) < _sum(fits, cases):
                    tree, fits = found, again
        self.runner.load(tree, new=False)
        return tree, fits

    def _admit(self, tree: Tree, fits: list[Fit], bits: float) -> None:
        new, form = Member(tree, bits, fits, _sum(fits, self.cases)), self._form(tree)
        # A formula that fits as well as another is nearly always the same one, rearranged.
        is_fitted = form is not tree or self.cases[0].reals
        behaviour = None if is_fitted else self._behaviour(), f"{new.data:.5g}"
        self._found(new)
        if self.own.admit(new, behaviour, form):
            self._simplifications = ((each, new) for each in self._mutator.simpler(tree))


def _sum(fits: Sequence[Fit], cases: Sequence[Case]) -> float:
    return sum(fit.cost * case.weight for fit, case in zip(fits, cases, strict=True))


def _key(parts: Sequence[bytes]) -> int:
    """Unlike `hash`, the same in every process."""
    return int.from_bytes(blake2b(b"".join(parts), digest_size=8).digest())
