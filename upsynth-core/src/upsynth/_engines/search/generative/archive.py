"""The archive of the search for programs that make random choices: the best few at each of several temperatures.

With much data, any gain pays for itself, so the true description length alone would favour programs that memorise the
commonest values. As in parallel tempering, each *temperature* has a ranking of its own, in which the data counts for
less, and so short programs stay in play. A ranking has one program from each *niche*, which is a set of programs that
come equally close to the commonest observations, so that variants of one idea do not crowd out the others.
"""

from __future__ import annotations

import math
from random import Random

from attrs import define

from upsynth._engines.search.generative.tuning import TUNING
from upsynth._engines.search.population import most_deserving
from upsynth._engines.search.running import ROUNDING
from upsynth._engines.search.trees import Tree
from upsynth._objective.distributions import Floats


@define(eq=False)
class Scored:
    """A program, with its own bits and the data's."""

    tree: Tree
    bits: float
    data_bits: Floats
    """The data's bits at each temperature. The last is the true description length."""
    rough_bits: Floats
    """A quicker estimate of those, by which its children are compared with it."""
    niche: bytes
    shape: Tree = ()
    """The tree without its holes' values."""
    runs: int = 0
    """The work that its children have taken."""
    neighbours: int = 0
    """How many of its neighbours have been listed."""
    is_tuned: bool = False
    """Whether its constants have been optimised."""

    @property
    def total(self) -> float:
        return self.bits + float(self.data_bits[-1])


class _Ranking:
    """The best programs at the temperature with this number."""

    def __init__(self, temperature: int) -> None:
        self._temperature = temperature
        self.programs: list[Scored] = []
        self._bar = math.inf
        """The score to beat once the ranking is full."""

    def _score(self, program: Scored) -> float:
        return program.bits + float(program.data_bits[self._temperature])

    def wants(self, new: Scored, parent: Scored | None = None) -> bool:
        """Whether a program would enter the ranking. A child that is no shorter than its parent must score near it."""
        score = self._score(new) + ROUNDING
        if score >= self._bar:
            return False
        if parent and new.bits > parent.bits - ROUNDING and score > self._score(parent) + TUNING.detour_bits:
            return False
        better = [program for program in self.programs if self._score(program) <= score]
        has_own_niche = all(program.niche != new.niche for program in better)
        return has_own_niche and [program.shape for program in better].count(new.shape) < TUNING.kept_of_a_shape

    def add(self, new: Scored) -> None:
        """Inserts a program, and drops those that it displaces."""
        candidates = sorted([*self.programs, new], key=self._score)
        self.programs, self._bar = [], math.inf
        for program in candidates:
            if len(self.programs) < TUNING.kept and self.wants(program):
                self.programs.append(program)
        if len(self.programs) == TUNING.kept:
            self._bar = self._score(self.programs[-1])


class Archive:
    """All the rankings of one search since it last restarted. Its programs do without the `banned` productions."""

    def __init__(self, rng: Random, banned: frozenset[int] = frozenset()) -> None:
        self.rng, self.banned = rng, banned
        self.lifted_bans = frozenset[int]()
        """The productions that it did without until it first stalled."""
        self._rankings = [_Ranking(number) for number in range(len(TUNING.temperatures) + 1)]
        self.seen: set[int] = set()
        """The checksums of the trees that have been scored."""
        self.work = self.work_at_gain = 0.0
        """The work done in all, and by the time that the best total last fell."""

    @property
    def best(self) -> list[Scored]:
        """The programs with the lowest true totals, best first."""
        return self._rankings[-1].programs

    @property
    def leaders(self) -> list[Scored]:
        """The best program at each temperature, the true one first."""
        return [program for ranking in reversed(self._rankings) for program in ranking.programs[:1]]

    def wants(self, new: Scored, parent: Scored | None) -> bool:
        return any(ranking.wants(new, parent) for ranking in self._rankings)

    def add(self, new: Scored, parent: Scored | None) -> bool:
        """Adds a program to the rankings that want it. Returns whether any did."""
        if not self.best or new.total < self.best[0].total * (1 - TUNING.least_gain):
            self.work_at_gain = self.work
        rankings = [ranking for ranking in self._rankings if ranking.wants(new, parent)]
        for ranking in rankings:
            ranking.add(new)
        return bool(rankings)

    def parent(self) -> Scored:
        """Returns a program that is high in a random ranking, and whose children have taken little work."""
        ranking = self.rng.choice(self._rankings)
        return most_deserving(ranking.programs, lambda program: program.runs + TUNING.runs_to_halve)

    def donor(self) -> Scored:
        """Returns a random program, for a child to copy parts from."""
        return self.rng.choice(self.rng.choice(self._rankings).programs)
