"""The programs that the search keeps: the best few at each of several temperatures.

With much data, any gain pays for itself, so the true ranking alone would favour programs that memorise the commonest
values. As in parallel tempering, the other rankings count the data for less, and so keep short programs in play. Each
ranking has one program from each niche, so that variants of one idea do not crowd out the others.
"""

from __future__ import annotations

import math
from random import Random

from attrs import define

from upsynth._engines.search.generative.tuning import TUNING
from upsynth._engines.search.running import ROUNDING
from upsynth._engines.search.trees import Tree
from upsynth._objective.distributions import Floats


@define(eq=False)
class Scored:
    """A program with its own bits. `data` and `rough` are the data's bits at each temperature, by the two scores."""

    tree: Tree
    bits: float
    data: Floats
    rough: Floats
    niche: bytes
    shape: Tree = ()
    """The tree without its holes' values."""
    runs: int = 0
    """The work that its children have taken."""
    neighbours: int = 0
    """How many of its neighbours have been listed."""
    is_tuned: bool = False

    @property
    def total(self) -> float:
        return self.bits + float(self.data[-1])


class _Ranking:
    """The best programs at the temperature with this number."""

    def __init__(self, temperature: int) -> None:
        self._temperature = temperature
        self.programs: list[Scored] = []
        self._bar = math.inf

    def _score(self, program: Scored) -> float:
        return program.bits + float(program.data[self._temperature])

    def wants(self, new: Scored, parent: Scored | None = None) -> bool:
        score = self._score(new) + ROUNDING
        if score >= self._bar:
            return False
        if parent and new.bits > parent.bits - ROUNDING and score > self._score(parent) + TUNING.detour_bits:
            return False
        better = [program for program in self.programs if self._score(program) <= score]
        has_own_niche = all(program.niche != new.niche for program in better)
        return has_own_niche and sum(program.shape == new.shape for program in better) < TUNING.kept_of_a_shape

    def add(self, new: Scored) -> None:
        candidates, self.programs, self._bar = sorted([*self.programs, new], key=self._score), [], math.inf
        for program in candidates:
            if len(self.programs) < TUNING.kept and self.wants(program):
                self.programs.append(program)
        if len(self.programs) == TUNING.kept:
            self._bar = self._score(self.programs[-1])


class Archive:
    """All that one start of an island keeps from one round to the next. It does without the `banned` productions."""

    def __init__(self, rng: Random, banned: frozenset[int] = frozenset()) -> None:
        self.rng, self.banned = rng, banned
        self.lifted_bans = frozenset[int]()
        """The productions that it did without until it first stalled."""
        self._rankings = [_Ranking(number) for number in range(len(TUNING.temperatures) + 1)]
        self.seen: set[int] = set()
        """The checksums of the trees that have been scored."""
        self.work = self.work_at_gain = 0.0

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
        """Returns the program that ranks best, in a random ranking, for the work that its children have taken."""
        ranked = enumerate(self.rng.choice(self._rankings).programs, 1)
        return min(ranked, key=lambda pair: pair[0] * (pair[1].runs + TUNING.runs_to_halve))[1]

    def donor(self) -> Scored:
        """Returns a random program, for a child to copy parts from."""
        return self.rng.choice(self.rng.choice(self._rankings).programs)
