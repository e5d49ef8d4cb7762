"""A problem whose inputs can be listed, as arrays.

Each observation is a row of candidate inputs. Running the unknown program on a known input gives a cost that is a best
case plus a penalty for each of a few facts about the program that fails. Equal facts are one term, whichever input
raised them, so the program is in effect evaluated once for all the inputs that it cannot tell apart.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from upsynth._engines.compiling.narrowing import Narrower
from upsynth._engines.compiling.problem import UnsupportedError, require_small
from upsynth._engines.compiling.unknowns import Unknown
from upsynth._engines.tracker import Tracker
from upsynth._language.programs import Node
from upsynth._symbolic.logic import conjuncts, not_
from upsynth._symbolic.numbers import as_number
from upsynth._symbolic.terms import MOST_ATOMS, Pool, Truth

MOST_CANDIDATES = 2000
Floats = NDArray[np.float64]
Indexes = NDArray[np.intp]
Flags = NDArray[np.bool_]


@frozen(eq=False)
class Table:
    """An entry is one penalty of one candidate. A link is a row and a fact, which that row's entries share."""

    facts: Sequence[Truth]
    inputs: Sequence[Any]
    candidate_rows: Indexes
    row_starts: Indexes
    best_case: Floats
    entry_candidates: Indexes
    entry_links: Indexes
    penalties: Floats
    link_facts: Indexes

    @classmethod
    def of(
        cls,
        facts: Sequence[Truth],
        inputs: Sequence[Any],
        rows: Indexes,
        best_case: Floats,
        entries: tuple[Indexes, Indexes, Floats],
    ) -> Table:
        """`entries` holds the candidate, the fact and the penalty of each."""
        candidates, entry_facts, penalties = entries
        used, entry_facts = np.unique(entry_facts, return_inverse=True)
        links, entry_links = np.unique(rows[candidates] * len(used) + entry_facts, return_inverse=True)
        starts = np.flatnonzero(np.diff(rows, prepend=-1))
        link_facts = links % max(1, len(used))
        return cls(
            [facts[i] for i in used], inputs, rows, starts, best_case, candidates, entry_links, penalties, link_facts
        )

    @cached_property
    def entry_facts(self) -> Indexes:
        return self.link_facts[self.entry_links]

    def score(self, holds: Flags) -> tuple[float, Indexes]:
        """The rows' total and their best candidates, under a program that makes these facts true."""
        least, chosen = self.cheapest(self.costs(np.where(holds[self.entry_facts], 0, self.penalties)))
        return float(least.sum()), chosen

    def offer(self, tracker: Tracker, program: Node, chosen: Indexes) -> float:
        return tracker.offer(program, [self.inputs[i] for i in chosen])

    def costs(self, charges: Floats) -> Floats:
        """Each candidate's best case plus the charges of its entries."""
        return self.best_case + np.bincount(self.entry_candidates, charges, len(self.best_case))

    def cheapest(self, costs: Floats) -> tuple[Floats, Indexes]:
        """Each row's least cost, and its first candidate at that cost."""
        least = np.minimum.reduceat(costs, self.row_starts)
        ties = np.flatnonzero(costs == least[self.candidate_rows])
        return least, ties[np.searchsorted(ties, self.row_starts)]

    def keeping(self, kept: Flags) -> Table:
        """The table with only these candidates, of which each row must have one."""
        entries = kept[self.entry_candidates]
        candidates = (np.cumsum(kept) - 1)[self.entry_candidates[entries]]
        return Table.of(
            self.facts,
            list(compress(self.inputs, kept)),
            self.candidate_rows[kept],
            self.best_case[kept],
            (candidates, self.entry_facts[entries], self.penalties[entries]),
        )


def tabulate(tracker: Tracker, program: Unknown, pool: Pool) -> Table | None:
    """None if some observation has no possible input."""
    narrower = Narrower(tracker.objective, program, pool)
    facts: dict[Truth, int] = {}
    inputs: list[Any] = []
    rows: list[int] = []
    best_case: list[float] = []
    sizes: list[int] = []
    entry_facts: list[int] = []
    penalties: list[float] = []
    for row, value in enumerate(tracker.values):
        tracker.check_time()
        pool.room = MOST_ATOMS
        if (listed := narrower.candidates(value, MOST_CANDIDATES)) is None:
            raise UnsupportedError
        if not (candidates := _candidates(tracker, program, value, listed)):
            return None
        for hidden, best, charges in candidates:
            inputs.append(hidden)
            rows.append(row)
            best_case.append(best)
            sizes.append(len(charges))
            entry_facts += [facts.setdefault(fact, len(facts)) for fact in charges]
            penalties += charges.values()
    weights = np.array(tracker.weights, dtype=float)[rows]
    owners = np.repeat(np.arange(len(sizes)), sizes)
    entries = owners, np.array(entry_facts, dtype=np.intp), np.array(penalties) * weights[owners]
    return Table.of(list(facts), inputs, np.array(rows), np.array(best_case) * weights, entries)


def _candidates(
    tracker: Tracker, program: Unknown, value: Any, listed: Iterable[Any]
) -> list[tuple[Any, float, dict[Truth, float]]]:
    objective = tracker.objective
    found = []
    for hidden in listed:
        if (best := objective.input_bits(value, hidden)) == math.inf:
            continue
        cost = require_small(as_number(objective.noise_bits(value, objective.machine.run(program.value, hidden))))
        if cost.veto is True:
            continue
        best += cost.constant
        charges: dict[Truth, float] = {}
        for atom, weight in cost.weights.items():
            if type(atom) is not Truth:
                raise UnsupportedError
            best += min(weight, 0)
            fact = atom if weight < 0 else not_(atom)
            charges[fact] = charges.get(fact, 0.0) + abs(weight)
        if cost.veto is not False:
            charges.update(dict.fromkeys(conjuncts(not_(cost.veto)), math.inf))
        found.append((hidden, best, charges))
    if not found:
        return []
    # A candidate whose best case is no better than another's worst case is never needed.
    safest = min(found, key=lambda each: each[1] + sum(each[2].values()))
    worst = safest[1] + sum(safest[2].values())
    return [each for each in found if each[1] < worst or each is safest]
