"""Chooses the candidate programs that describe the data in the fewest bits.

This is facility location: a program has a cost to include, and a cost for each observation that it serves. It is solved
by local search, with hard EM for the assignment, because an observation also pays for its program's share.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from upsynth._model.mixtures.mixture import assignment_bits, structure_bits
from upsynth._objective.bits import TOLERANCE

EM_STEPS = 3
"""The shares move an observation by a few bits at most, so the assignment settles at once."""
NO_PROGRAM = -1


@frozen(eq=False)
class Selection:
    """The `chosen` candidates, and each observation's candidate in `owners`, or `NO_PROGRAM`.

    `shortfall` is the number of programs missing from the number asked for, and then that of impossible observations.
    It matters more than `bits`.
    """

    chosen: frozenset[int]
    owners: NDArray[np.intp]
    shortfall: tuple[int, int]
    bits: float

    def beats(self, other: Selection, margin: float = TOLERANCE) -> bool:
        return (self.shortfall, self.bits + margin) < (other.shortfall, other.bits)

    def members(self, candidate: int) -> tuple[int, ...]:
        """Returns the positions of a candidate's observations."""
        return tuple(np.flatnonzero(self.owners == candidate).tolist())

    def groups(self) -> dict[int, tuple[int, ...]]:
        """Returns the positions of each chosen candidate's observations."""
        return {candidate: self.members(candidate) for candidate in sorted(self.chosen)}


@frozen(eq=False)
class Selector:
    """`costs[c, i]` is the bits of observation i under candidate c, and `weights[i]` is how often it was observed.

    `count` is the number of programs, if that is fixed.
    """

    program_bits: NDArray[np.float64]
    costs: NDArray[np.float64]
    weights: NDArray[np.float64]
    count: int | None

    def best(self, start: frozenset[int], fresh: Sequence[int]) -> Selection:
        """Returns a local optimum, searched from the candidates `start`. The `fresh` ones were not tried before."""
        best = self.assign(start or frozenset(fresh[:1]))
        while True:
            before = best
            for chosen in set(self._neighbours(before.chosen, fresh)):
                if chosen and len(chosen) <= (self.count or len(chosen)) and (other := self.assign(chosen)).beats(best):
                    best = other
            if best is before:
                return best

    def _neighbours(self, chosen: frozenset[int], fresh: Sequence[int]) -> Iterator[frozenset[int]]:
        """Yields the sets with at most one candidate dropped, and at most two added, of which one is fresh."""
        for kept in (chosen, *(chosen - {dropped} for dropped in chosen)):
            yield kept
            for added in range(len(self.program_bits)):
                yield kept | {added}
                yield from (kept | {added, second} for second in fresh)

    def assign(self, chosen: frozenset[int]) -> Selection:
        """Gives each observation to the cheapest of the chosen candidates, and drops those that get none."""
        rows = np.array(sorted(chosen), dtype=np.intp)
        possible = np.isfinite(self.costs[rows]).any(axis=0)
        costs, weights = self.costs[rows][:, possible], self.weights[possible]
        share_bits = np.zeros(len(rows))
        for _ in range(EM_STEPS):
            cheapest = (costs + share_bits[:, None]).argmin(axis=0)
            sizes = np.bincount(cheapest, weights, minlength=len(rows))
            share_bits = np.where(sizes > 0, -np.log2(np.maximum(sizes, 1)), np.inf)
        owners = np.full(self.costs.shape[1], NO_PROGRAM, dtype=np.intp)
        owners[possible] = rows[cheapest]
        used, used_sizes = rows[sizes > 0], sizes[sizes > 0].tolist()
        bits = self.program_bits[used].sum() + costs[cheapest, np.arange(len(cheapest))] @ weights
        if used_sizes:
            bits += assignment_bits(used_sizes) + structure_bits(used_sizes)
        shortfall = (self.count or len(used)) - len(used), int((~possible).sum())
        return Selection(frozenset(used.tolist()), owners, shortfall, float(bits))
