"""The programs that one island of the search keeps, and the choice of which to improve next.

A *member* is a program together with a hidden input for each observation, and its *total* is the description length of
both. The *leader* is the member with the lowest total. To stay diverse, the population has only one member for each
*behaviour* (a program's outputs on some fixed inputs), and favours short programs. Parents are chosen by rank, with a
penalty for the work that they have already had. Work is counted in *runs* of one program on one input.
"""

from __future__ import annotations

import math
from bisect import bisect_left, insort
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable
from itertools import accumulate
from random import Random
from statistics import mode
from typing import Any, TypeVar

from attrs import define, field

from upsynth._engines.search.inputs import Fit, HoleStatistics
from upsynth._engines.search.running import ROUNDING, Values
from upsynth._engines.search.trees import Tree, hashable
from upsynth._engines.search.tuning import TUNING

T = TypeVar("T")

CULLING_SLACK = 1.25
"""The population is cut back to its size only once it is this many times as large."""
EXHAUSTED = -1
"""Marks an observation for which every input has been tried."""
CONSENSUS_MEMBERS = 40
"""How many of the shortest members vote on each observation's input."""
SIMILAR_LENGTH_BITS = 2
"""Programs whose bits differ by no more than this count as equally long."""


@define(eq=False)
class CandidateQueue:
    """Programs that have been enumerated in order of cost, and wait to be evaluated one at a time."""

    cost: float = -1
    """The cost up to which programs have been enumerated. It is infinite once there are no more."""
    waiting: list[Tree] = field(factory=list)


@define(eq=False)
class Draft:
    """A program that is being fitted to one observation, before it is generalised to the others."""

    tree: Tree
    observation: int
    fit: Fit
    runs_without_gain: int = 0
    tries: Counter[Tree] = field(factory=Counter)
    """How often each change of structure has been tried."""


@define(eq=False)
class Member:
    """A program with a fit for each observation of the sample. `bits` are the program's, and `data_bits` the fits'."""

    tree: Tree
    bits: float
    fits: list[Fit]
    data_bits: float
    children: int = 0
    polishings: int = 0
    """How often its inputs or constants have been searched again."""
    idle_polishings: int = 0
    """The same, since its fits last improved."""
    refits: Counter[int] = field(factory=Counter)
    """How often each observation's input has been searched again, or `EXHAUSTED`."""
    has_been_drafted: bool = False
    """Whether a draft has been generalised while this was the leader."""
    repairs: int = 0
    """How many of its simplifications have had their neighbourhood searched."""
    explorations: int = 0
    """How many batches of its neighbours have been scored."""
    explored_cost: float = -1
    """Its neighbourhood has been searched up to this cost, which is infinite once there is no more of it."""
    neighbours: CandidateQueue = field(factory=CandidateQueue)

    @property
    def total(self) -> float:
        return self.bits + self.data_bits

    @property
    def possible(self) -> bool:
        return all(fit.possible for fit in self.fits)


@define(eq=False)
class Population:
    """All that an island keeps from one round to the next."""

    rng: Random
    hole_statistics: HoleStatistics = field(factory=HoleStatistics)
    paid_levels: dict[str, int] = field(factory=dict)
    """For each non-terminal, the highest cost up to which this island has counted the work of enumerating it."""
    enumerations: int = 0
    """How many batches of whole programs have been scored."""
    enumerated_cost: float = -1
    """Those batches have reached this cost, which is infinite once there are no more."""
    banned: frozenset[int] = frozenset()
    """The productions that the island does without after a restart."""
    longest: float = math.inf
    """The most bits that a program may have after a restart."""
    whole_programs: CandidateQueue = field(factory=CandidateQueue)
    wrapped: set[Tree] = field(factory=set)
    """The programs whose wrappings have been enumerated."""
    members: dict[tuple[Any, Tree], Member] = field(factory=dict)
    """By behaviour and by form, which is the tree without its real numbers."""
    leader: Member | None = None
    draft: Draft | None = None
    failed_drafts: int = 0
    """How many drafts in a row have been generalised in vain."""
    drafting_penalty: float = 0.0
    """Runs that count against the share of drafting, although they were never made."""
    seen: dict[int, tuple[float, float]] = field(factory=dict)
    """For each behaviour that has been tried: its shortest program's bits, and the most runs given to its inputs."""
    shortest_by_fit: dict[tuple[int, int, float], float] = field(factory=dict)
    """For each cost that fitted real numbers have reached on the first observations, the shortest program's bits."""
    race_scores: dict[Any, deque[float]] = field(factory=dict)
    """For each stage of successive halving, how the latest children compared with their parents."""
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
        """Returns an empty population for a restart. It keeps the holes' statistics and the enumeration's progress."""
        return Population(
            rng=self.rng,
            hole_statistics=self.hole_statistics,
            paid_levels=self.paid_levels,
            enumerations=self.enumerations,
            enumerated_cost=self.enumerated_cost,
            banned=banned,
            longest=longest,
            whole_programs=self.whole_programs,
        )

    def ranked(self) -> list[Member]:
        return sorted(self.members.values(), key=lambda member: member.total)

    def admit(self, new: Member, behaviour: Any, form: Tree) -> bool:
        """Adds a member, unless one with the same behaviour or form is as good. Returns whether the leader has gained.

        If it is the same program with better inputs or numbers, it inherits the record of the work that the old one has
        had.
        """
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
        """Keeps the members that rank high among those no longer than themselves, and each observation's best."""
        members, shorter_totals = self.members, list[float]()
        penalties = {}
        for key in sorted(members, key=lambda key: (members[key].bits, members[key].data_bits)):
            insort(shorter_totals, members[key].total)
            rank = bisect_left(shorter_totals, members[key].total)
            penalties[key] = rank * (members[key].children + TUNING.children_to_cull)
        for index in range(min(observations, TUNING.specialist_observations)):
            for weight in TUNING.specialist_parsimonies:
                specialist = min(members, key=lambda key: members[key].fits[index].cost + weight * members[key].bits)
                penalties[specialist] = 0
        kept = sorted(penalties, key=penalties.__getitem__)[: TUNING.population]
        self.members = {key: members[key] for key in kept}

    def parent_by_length(self) -> Member:
        """Returns a member that ranks high and has had few children.

        Sometimes the ranking is on one observation alone. Usually it is among the members up to a random length, which
        is that of some member on the Pareto front of length and rank.
        """
        ranked, rng = self.ranked(), self.rng
        if rng.random() < TUNING.specialist_share:
            observations = len(ranked[0].fits)
            index = rng.randrange(observations)
            ranked.sort(key=lambda member: member.fits[index].cost + member.bits / observations)
        if rng.random() >= TUNING.any_length_share:
            pareto_lengths = sorted(set(accumulate((member.bits for member in ranked), min)))
            longest = rng.choice(pareto_lengths) + SIMILAR_LENGTH_BITS
            ranked = [member for member in ranked if member.bits <= longest]
        return most_deserving(ranked, lambda member: member.children + TUNING.children_to_halve)

    def parent_by_parsimony(self) -> Member:
        """Returns a member that ranks high and has had few children, under a random weight on its own bits."""
        parsimony = self.rng.choice(TUNING.parsimonies_with_reals)
        ranked = sorted(self.members.values(), key=lambda member: member.data_bits + parsimony * member.bits)
        return most_deserving(ranked, lambda member: member.children + TUNING.children_to_halve)

    def parent_to_explore(self, parsimony: float) -> Member | None:
        """Returns a member that ranks high and has been explored little. `parsimony` is the weight of its own bits."""
        ranked = [member for member in self.members.values() if member.explored_cost < math.inf]
        if not ranked:
            return None
        ranked.sort(key=lambda member: member.data_bits + parsimony * member.bits)
        return most_deserving(ranked, lambda member: (1 + member.explorations) ** TUNING.exploration_power)

    def consensus_inputs(self) -> list[Values]:
        """Returns an input for each observation, in which each hole has its commonest value among the members.

        A wrong program distorts the inputs to suit itself, but each does so in its own way.
        """
        voters = sorted(self.members.values(), key=lambda member: member.bits)[:CONSENSUS_MEMBERS]
        consensus = []
        for fits in zip(*(member.fits for member in voters), strict=True):
            votes_by_hole = zip(*(fit.values for fit in fits), strict=True)
            consensus.append(tuple(mode(map(hashable, votes)) for votes in votes_by_hole))
        return consensus


def most_deserving(ranked: Iterable[T], effort: Callable[[T], float]) -> T:
    """Returns the item whose rank times its effort so far is least. Over time, effort goes as one over the rank."""
    _, item = min(enumerate(ranked, 1), key=lambda pair: pair[0] * effort(pair[1]))
    return item
