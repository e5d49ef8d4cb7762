"""Chooses, from a pool of candidate programs, the mixture that describes the data in the fewest bits.

This is facility location: a program has a cost to include, and a cost for each observation that it explains. It is
solved by local search over sets of programs. An observation also pays -log2 of its program's share of the data, so the
assignment within a set is found by hard EM.
"""

from __future__ import annotations

import math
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
    """The `chosen` candidates, and each observation's candidate in `assignments`, or `NO_PROGRAM`.

    `missing_programs` is how many fewer it has than the user asked for. `impossible` is the number of observations
    with no program, which `bits` leaves out.
    """

    chosen: frozenset[int]
    assignments: NDArray[np.intp]
    missing_programs: int
    impossible: int
    bits: float

    def beats(self, other: Selection, margin: float = TOLERANCE) -> bool:
        """Returns whether it lacks fewer programs, or else explains more observations, or else saves `margin` bits."""
        own = self.missing_programs, self.impossible, self.bits + margin
        return own < (other.missing_programs, other.impossible, other.bits)

    def members(self, candidate: int) -> tuple[int, ...]:
        """Returns the positions of a candidate's observations."""
        return tuple(np.flatnonzero(self.assignments == candidate).tolist())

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
                is_allowed = 0 < len(chosen) <= (self.count or math.inf)
                if is_allowed and (other := self.assign(chosen)).beats(best):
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
        share_bits = np.zeros(len(rows))  # -log2 of each candidate's share, up to a constant.
        for _ in range(EM_STEPS):
            cheapest = (costs + share_bits[:, None]).argmin(axis=0)
            sizes = np.bincount(cheapest, weights, minlength=len(rows))
            share_bits = np.where(sizes > 0, -np.log2(np.maximum(sizes, 1)), np.inf)
        assignments = np.full(self.costs.shape[1], NO_PROGRAM, dtype=np.intp)
        assignments[possible] = rows[cheapest]
        used, used_sizes = rows[sizes > 0], sizes[sizes > 0].tolist()
        bits = self.program_bits[used].sum() + costs[cheapest, np.arange(len(cheapest))] @ weights
        if used_sizes:
            bits += assignment_bits(used_sizes) + structure_bits(used_sizes)
        missing_programs = self.count - len(used) if self.count else 0
        return Selection(frozenset(used.tolist()), assignments, missing_programs, int((~possible).sum()), float(bits))
