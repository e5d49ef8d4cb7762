"""The programs that an island keeps, each with its hidden inputs, and the choice of which to improve next."""

from __future__ import annotations

import math
from bisect import bisect_left, insort
from collections import Counter, defaultdict, deque
from itertools import accumulate
from random import Random
from statistics import mode
from typing import Any

from attrs import define, field

from upsynth._engines.search.inputs import Fit, HoleStatistics
from upsynth._engines.search.running import ROUNDING, Values
from upsynth._engines.search.trees import Tree, hashable
from upsynth._engines.search.tuning import TUNING

CULLING_SLACK = 1.25
"""The population is cut back to its size only once it is this many times as large."""
CONSENSUS_MEMBERS = 40
"""The shortest so many members vote on each observation's input."""


@define(eq=False)
class Listing:
    """How far some candidates have been listed, and those of them that are still to be raced."""

    cost: float = -1
    waiting: list[Tree] = field(factory=list)


@define(eq=False)
class Draft:
    """A program that is being fitted to one observation."""

    tree: Tree
    observation: int
    fit: Fit
    runs_without_gain: int = 0
    tries: Counter[Tree] = field(factory=Counter)
    """How often each change of structure has been tried."""


@define(eq=False)
class Member:
    """A program with a fit for each observation of the sample. `bits` are its own, and `data` are the fits'."""

    tree: Tree
    bits: float
    fits: list[Fit]
    data: float
    children: int = 0
    polishings: int = 0
    idle_polishings: int = 0
    """Those since its fits last improved."""
    refits: Counter[int] = field(factory=Counter)
    """How often each observation's input has been searched again; -1 once all its inputs have been tried."""
    has_been_drafted: bool = False
    """Whether a draft has been generalised while this was the leader."""
    repairs: int = 0
    """How many of its simplifications have had their neighbourhood searched."""
    explorations: int = 0
    explored_cost: float = -1
    """Its neighbourhood has been searched up to this cost, which is infinite once there is no more of it."""
    neighbours: Listing = field(factory=Listing)
    """Its neighbours that are raced one at a time."""

    @property
    def total(self) -> float:
        return self.bits + self.data

    @property
    def possible(self) -> bool:
        return all(fit.possible for fit in self.fits)


@define(eq=False)
class Population:
    """All that an island keeps from one round to the next."""

    rng: Random
    hole_statistics: HoleStatistics = field(factory=HoleStatistics)
    paid_levels: dict[str, int] = field(factory=dict)
    """For each non-terminal, the highest level of the bank whose work this island has counted."""
    enumerations: int = 0
    enumerated_cost: float = -1
    """Whole programs have been enumerated up to this cost, which is infinite once there are no more."""
    banned: frozenset[int] = frozenset()
    """The productions that this start does without."""
    longest: float = math.inf
    """The most bits that a program of this start may have."""
    whole_programs: Listing = field(factory=Listing)
    """Those that are raced one at a time."""
    members: dict[tuple[Any, Tree], Member] = field(factory=dict)
    """By behaviour and by form, which is the tree without its real numbers."""
    leader: Member | None = None
    draft: Draft | None = None
    failed_drafts: int = 0
    """How many drafts in a row have been generalised in vain."""
    drafting_penalty: float = 0.0
    """Runs that count against the share of drafting, although they were never made."""
    seen: dict[int, tuple[float, float]] = field(factory=dict)
    """For each behaviour that has raced: the fewest bits that it was written in, and its largest budget for inputs."""
    shortest_by_fit: dict[tuple[int, int, float], float] = field(factory=dict)
    """For each cost that fitted real numbers have reached early in a race, the fewest bits that reached it."""
    race_scores: dict[Any, deque[float]] = field(factory=dict)
    """For each stage of a race, how the latest children compared with their parents."""
    enumerated: int = 0
    """How many candidates enumeration has scored."""
    spent: defaultdict[str, float] = field(factory=lambda: defaultdict(float))
    """Runs, by the kind of work."""
    work_at_gain: float = 0.0
    """The `work` that had been done when the leader last gained."""

    @property
    def work(self) -> float:
        return sum(self.spent.values())

    @property
    def runs_without_gain(self) -> float:
        return self.work - self.work_at_gain

    @property
    def novel_programs(self) -> int:
        """About how many programs of new behaviour have been tried."""
        return len(self.seen) + self.enumerated

    def successor(self, banned: frozenset[int] = frozenset(), longest: float = math.inf) -> Population:
        """A fresh start, which keeps only what has been learned about the input's holes."""
        return Population(
            self.rng,
            self.hole_statistics,
            self.paid_levels,
            self.enumerations,
            self.enumerated_cost,
            banned,
            longest,
            self.whole_programs,
        )

    def ranked(self) -> list[Member]:
        return sorted(self.members.values(), key=lambda member: member.total)

    def admit(self, new: Member, behaviour: Any, form: Tree) -> bool:
        """Keeps the best member of each behaviour and of each form. Returns whether the leader has gained."""
        rivals = [key for key in self.members if key[0] == behaviour or key[1] == form]
        if any(self.members[key].total <= new.total + ROUNDING for key in rivals):
            return False
        for key in rivals:
            old = self.members.pop(key)
            if key[1] == form:
                new.children, new.polishings, new.refits = old.children // 2, old.polishings, old.refits
                new.neighbours = old.neighbours if old.total - new.total < 1 else new.neighbours
        self.members[behaviour, form] = new
        gain = self.leader.total - new.total if self.leader else math.inf
        if gain > ROUNDING:
            self.leader = new
        if gain > TUNING.leader_gain:
            self.work_at_gain = self.work
        if len(self.members) > TUNING.population * CULLING_SLACK:
            self._cull(len(new.fits))
        return gain > TUNING.leader_gain

    def _cull(self, observations: int) -> None:
        """Keeps those that rank high among programs no longer than themselves, and the best on each observation."""
        members, ranks, shorter_totals = self.members, {}, list[float]()
        for key in sorted(members, key=lambda key: (members[key].bits, members[key].data)):
            insort(shorter_totals, members[key].total)
            rank = bisect_left(shorter_totals, members[key].total)
            ranks[key] = rank * (members[key].children + 10 * TUNING.children_to_halve)
        for index in range(min(observations, TUNING.population // 6)):
            for weight in (0.1, 1.0):
                ranks[min(members, key=lambda key: members[key].fits[index].cost + weight * members[key].bits)] = 0
        self.members = {key: members[key] for key in sorted(ranks, key=ranks.__getitem__)[: TUNING.population]}

    def parent_to_mutate(self) -> Member:
        """The member that ranks best for the children that it has had, often among short ones or on one observation."""
        ranked, rng = self.ranked(), self.rng
        if rng.random() < TUNING.specialist_share:
            observations = len(ranked[0].fits)
            index = rng.randrange(observations)
            ranked.sort(key=lambda member: member.fits[index].cost + member.bits / observations)
        pareto_lengths = sorted(set(accumulate((member.bits for member in ranked), min)))
        longest = math.inf if rng.random() < TUNING.any_length_share else rng.choice(pareto_lengths) + 2
        eligible = enumerate((member for member in ranked if member.bits <= longest), 1)
        return min(eligible, key=lambda pair: pair[0] * (pair[1].children + TUNING.children_to_halve))[1]

    def parent_to_explore(self, parsimony: float) -> Member | None:
        """The member that ranks best for the looks that it has had. Its share of them falls with its rank."""
        unfinished = (member for member in self.members.values() if member.explored_cost < math.inf)
        ranked = enumerate(sorted(unfinished, key=lambda member: member.data + parsimony * member.bits), 1)
        return min(ranked, key=lambda pair: pair[0] * (1 + pair[1].explorations) ** 1.3, default=(0, None))[1]

    def consensus_inputs(self) -> list[Values]:
        """Each hole's commonest value for each observation. Wrong programs distort inputs, but each in its own way."""
        voters = sorted(self.members.values(), key=lambda member: member.bits)[:CONSENSUS_MEMBERS]
        consensus = []
        for fits in zip(*(member.fits for member in voters), strict=True):
            votes_by_hole = zip(*(fit.values for fit in fits), strict=True)
            consensus.append(tuple(mode(map(hashable, votes)) for votes in votes_by_hole))
        return consensus
