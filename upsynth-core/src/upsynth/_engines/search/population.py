"""The programs that an island keeps, each with its inputs, and which of them to breed from."""

from __future__ import annotations

import math
from bisect import bisect_left, insort
from collections import Counter, deque
from itertools import accumulate
from random import Random
from statistics import mode
from typing import Any

from attrs import define, field

from upsynth._engines.search.inputs import Fit, Record
from upsynth._engines.search.running import GAIN, Values
from upsynth._engines.search.trees import Tree, frozen

MOST_MEMBERS = 200
TIRED = 60
"""A parent that has had this many children counts as if its rank were twice what it is."""
UNCAPPED = 0.3
"""The share of parents that may be of any length. The others are the best up to some length."""
SPECIALISTS = 0.3
"""The share of parents that are ranked on one observation alone."""
STEP = 0.5
"""A gain of fewer bits does not make a new leader."""


@define(eq=False)
class Member:
    tree: Tree
    bits: float
    fits: list[Fit]
    data: float
    tries: int = 0
    polished: int = 0
    refitted: Counter[int] = field(factory=Counter)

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
    record: Record = field(factory=Record)
    banned: frozenset[int] = frozenset()
    """Productions that it does without, so that it cannot end where the last start did."""
    longest: float = math.inf
    """Likewise, the most bits that a program may have."""
    listed: int = 0
    """How many programs have been taken in order of length."""
    upcoming: deque[Tree] = field(factory=deque)
    members: dict[tuple[Any, Tree], Member] = field(factory=dict)
    """By behaviour and form."""
    leader: Member | None = None
    seen: dict[int, tuple[float, float]] = field(factory=dict)
    """For each behaviour that has raced, the fewest bits that it was written in, and the largest budget that it had."""
    fitted: dict[tuple[int, int, float], float] = field(factory=dict)
    """For each fit that real numbers have reached on the first observations, the fewest bits that did."""
    scores: dict[Any, deque[float]] = field(factory=dict)
    """For each stage of the race, how the last children compared with their parents."""
    spent: Counter[str] = field(factory=Counter)
    """Runs, by the kind of work."""
    gained: float = 0.0
    """The `work` that had been done when the leader last changed."""
    surrounded: set[Tree] = field(factory=set)
    """The programs whose surroundings have been listed."""

    @property
    def work(self) -> float:
        return self.spent.total()

    def successor(self, banned: frozenset[int] = frozenset(), longest: float = math.inf) -> Population:
        """A fresh start, which keeps only what it has learned about the input's holes."""
        return Population(self.rng, self.record, banned, longest)

    def ranked(self) -> list[Member]:
        return sorted(self.members.values(), key=lambda each: each.total)

    def admit(self, new: Member, behaviour: Any, form: Tree) -> bool:
        """Keeps the best member of each behaviour and of each form. Returns whether there is a new leader."""
        twins = [name for name in self.members if name[0] == behaviour or name[1] == form]
        if any(self.members[name].total <= new.total + GAIN for name in twins):
            return False
        for name in twins:
            old = self.members.pop(name)
            if name[1] == form:
                new.tries, new.polished, new.refitted = old.tries // 2, old.polished, old.refitted
        self.members[behaviour, form] = new
        gain = self.leader.total - new.total if self.leader else math.inf
        if gain > GAIN:
            self.leader = new
        if gain > STEP:
            self.gained = self.work
        if len(self.members) > MOST_MEMBERS * 1.25:
            self._cull(len(new.fits))
        return gain > STEP

    def _cull(self, cases: int) -> None:
        """Keeps those that rank high among programs no longer than themselves, and the best on each observation."""
        members, ranks, shorter = self.members, {}, list[float]()
        for name in sorted(members, key=lambda name: (members[name].bits, members[name].data)):
            insort(shorter, members[name].total)
            rank = bisect_left(shorter, members[name].total)
            ranks[name] = rank * (members[name].tries + 10 * TIRED)
        for i in range(min(cases, MOST_MEMBERS // 6)):
            for weight in (0.1, 1.0):
                ranks[min(members, key=lambda name: members[name].fits[i].cost + weight * members[name].bits)] = 0
        self.members = {name: members[name] for name in sorted(ranks, key=ranks.__getitem__)[:MOST_MEMBERS]}

    def parent(self) -> Member:
        ranked, rng = self.ranked(), self.rng
        if rng.random() < SPECIALISTS:
            cases = len(ranked[0].fits)
            i = rng.randrange(cases)
            ranked.sort(key=lambda each: each.fits[i].cost + each.bits / cases)
        caps = sorted(set(accumulate((each.bits for each in ranked), min)))
        cap = math.inf if rng.random() < UNCAPPED else rng.choice(caps) + 2
        within = enumerate((each for each in ranked if each.bits <= cap), 1)
        return min(within, key=lambda pair: pair[0] * (pair[1].tries + TIRED))[1]

    def usual_inputs(self) -> list[Values]:
        """For each observation. A wrong program bends its inputs, but each in a way of its own."""
        members = sorted(self.members.values(), key=lambda each: each.bits)[:40]
        cases = zip(*(each.fits for each in members), strict=True)
        columns = (zip(*(fit.values for fit in fits), strict=True) for fits in cases)
        return [tuple(mode(map(frozen, column)) for column in case) for case in columns]
