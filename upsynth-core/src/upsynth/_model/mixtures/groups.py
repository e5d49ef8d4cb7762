"""Proposes the groups of observations to which the search for a mixture of programs fits its next programs.

A candidate is any program that has been fitted so far. The current mixture consists of some candidates, called
components, and each observation is a member of one. As in split-and-merge EM, a new group is a part of a component or
the union of two. As in RANSAC, it may also be a small sample, in the hope that all of it comes from one source.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import cycle
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from upsynth._model.mixtures.selection import NO_PROGRAM, Selection

SAMPLE_SIZES = (3, 1, 5, 2)
"""Taken in turn. A small sample is more often from one source, and a large one says more about it."""
RANDOM_SPLIT_SHARES = (1 / 4, 1 / 2)
"""The least and the greatest share of a component's members that a random split takes."""
IMPOSSIBLE_BITS = 1e6
"""Stands for an infinite cost where observations are compared."""


class Group(NamedTuple):
    """The positions of some observations, in order, and the candidate from which their fit starts, if any."""

    members: tuple[int, ...]
    start: int | None = None


def _group(positions: Sequence[int], start: int | None = None) -> Group:
    return Group(tuple(sorted(positions)), start)


def otsu_split(ascending: NDArray[np.float64]) -> int:
    """Returns where to cut two or more sorted numbers so that the parts vary least, which is Otsu's threshold."""
    count = len(ascending)
    sizes = np.arange(1, count)
    deviations = np.cumsum(ascending - ascending.mean())[:-1]
    between_variances = deviations**2 / (sizes * (count - sizes))
    return int(sizes[np.argmax(between_variances)])


def _preferences(costs: NDArray[np.float64]) -> NDArray[np.float64]:
    """Returns how much worse than its average each observation (a column) finds each candidate (a row).

    Raw costs mostly tell an observation's size. The square root keeps one very poor program from outweighing the rest.
    """
    if not len(costs):
        return costs
    costs = np.minimum(costs, IMPOSSIBLE_BITS)
    regrets = np.sqrt(costs - costs.min(axis=0))
    return np.asarray(regrets - regrets.mean(axis=0))


class Moves:
    """Call `update` after each round, with the mixture and `costs[c, i]`, the bits of observation i by candidate c."""

    def __init__(self, mixture: Selection, rng: Random) -> None:
        self._rng = rng
        self._sample_sizes = cycle(SAMPLE_SIZES)
        worst_part, best_part = partial(self._split, is_worst=True), partial(self._split, is_worst=False)
        moves: list[Callable[[], Group]] = [worst_part, self.sample, best_part, self.sample, self.merged]
        self._moves = cycle(moves)
        self._split_before: set[tuple[tuple[int, ...], bool]] = set()
        self.update(mixture, np.empty((0, len(mixture.assignments))))

    def update(self, mixture: Selection, costs: NDArray[np.float64]) -> None:
        self._mixture, self._costs, self._preferences = mixture, costs, _preferences(costs)
        assigned = np.flatnonzero(mixture.assignments != NO_PROGRAM)
        self._current_costs = np.full(len(mixture.assignments), math.inf)
        self._current_costs[assigned] = costs[mixture.assignments[assigned], assigned]

    def new_groups(self) -> Iterator[Group]:
        """Yields the results of the moves in turn, without end. A move that does not apply gives an empty group."""
        for move in self._moves:
            yield move() if self._mixture.chosen else self.sample()

    def _split(self, *, is_worst: bool) -> Group:
        """Returns the members of a random component that it explains worst, or best. A larger component is likelier.

        The worst may come from another source, and the best may suit a program that those have distorted. A component
        is first cut at Otsu's threshold of its members' costs, and on later calls at random.
        """
        members = self._mixture.members(int(self._rng.choice(self._mixture.assignments.tolist())))
        ranked = sorted(members, key=self._current_costs.__getitem__)
        costs = self._current_costs[ranked]
        if len(members) > 1 and np.isfinite(costs).all() and (members, is_worst) not in self._split_before:
            self._split_before.add((members, is_worst))
            cut = otsu_split(costs)
            return _group(ranked[cut:] if is_worst else ranked[:cut])
        size = math.ceil(len(members) * self._rng.uniform(*RANDOM_SPLIT_SHARES))
        return _group(ranked[-size:] if is_worst else ranked[:size])

    def merged(self) -> Group:
        """Returns the members of two components that lose little by sharing a program.

        Two components are drawn at random, and the one that another's program explains better gives up its own.
        """
        members = {index: list(positions) for index, positions in self._mixture.groups().items()}
        if len(members) < 2:
            return Group(())

        def loss(pair: tuple[int, int]) -> float:
            kept, lost = pair
            return float((self._costs[kept, members[lost]] - self._costs[lost, members[lost]]).sum())

        pairs = [(kept, lost) for lost in self._rng.sample(list(members), 2) for kept in members if kept != lost]
        kept, lost = min(pairs, key=loss)
        return _group(members[kept] + members[lost], kept)

    def sample(self) -> Group:
        """Returns an observation and its nearest neighbours: those that favour the candidates which it favours.

        The observation is the worse explained of two random ones, or one that has no program.
        """
        positions = list(range(len(self._current_costs)))
        self._rng.shuffle(positions)  # This breaks ties.
        if len(self._costs):
            if impossible := self._mixture.members(NO_PROGRAM):
                centre = self._rng.choice(impossible)
            else:
                centre = max(positions[:2], key=self._current_costs.__getitem__)
            distances = np.abs(self._preferences - self._preferences[:, [centre]]).sum(axis=0)
            positions.sort(key=lambda position: (position != centre, distances[position]))
        return _group(positions[: next(self._sample_sizes)])

    def grown(self, rejected: Mapping[Group, int]) -> list[Group]:
        """Returns a larger group for each candidate that was fitted to a group but not selected.

        It has the observations that lose least by the candidate: twice as many as before, or all that gain if more do.
        The candidates that save most bits on their new group come first.
        """
        group_losses = {}
        for group, candidate in rejected.items():
            costs = self._costs[candidate]
            possible = np.flatnonzero(np.isfinite(costs))
            losses = costs[possible] - self._current_costs[possible]
            doubled = min(2 * len(group.members), len(costs) // 2)  # But no more than half of the data.
            size = max(doubled, int((losses < 0).sum()), 1)
            least = np.argsort(losses, kind="stable")[:size]
            group_losses[_group(possible[least].tolist(), candidate)] = losses[least].sum()
        return sorted(group_losses, key=group_losses.__getitem__)
