"""A synthesis problem whose hidden inputs can be listed, as a table in flat arrays.

Each observation is a *row* of candidate inputs. The domain's hooks are run on each candidate with a symbolic program,
which gives a cost of a simple form: a best case, plus a penalty for each of a few facts that fails. A *fact* is a
Boolean formula about the program alone, such as `suffix == "ed"`. The best description is then the program with the
least sum of its own bits and each row's cheapest candidate.

Equal facts are one object, whichever input raised them, so each is evaluated only once for a program.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from upsynth._engines.compiling.narrowing import Narrower
from upsynth._engines.compiling.problem import UnsupportedError, require_small
from upsynth._engines.compiling.unknowns import Unknown
from upsynth._engines.tracker import Tracker
from upsynth._language.programs import Node
from upsynth._objective.description_length import Objective
from upsynth._symbolic.logic import conjuncts, not_
from upsynth._symbolic.numbers import as_number
from upsynth._symbolic.terms import MOST_ATOMS, Pool, Truth

MOST_CANDIDATES = 2000
"""The most inputs that are listed for one observation. The program is run on each, so more would be slow."""

Floats = NDArray[np.float64]
Indexes = NDArray[np.intp]
Flags = NDArray[np.bool_]


@frozen(eq=False)
class CandidateTable:
    """The candidate inputs of all observations, in flat arrays of three lengths.

    A *candidate* is one input of one row. They are stored row by row, in `inputs`, `candidate_rows` and `best_case`.
    An *entry* is one penalty of one candidate: see `entry_candidates`, `entry_links` and `penalties`.
    A *link* is a pair of a row and a fact, shared by that row's entries for that fact: see `link_facts`.
    """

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
        candidate_rows: Indexes,
        best_case: Floats,
        entry_candidates: Indexes,
        entry_facts: Indexes,
        penalties: Floats,
    ) -> CandidateTable:
        """Finds the links and the rows' starts, and drops the facts that no entry uses."""
        used, entry_facts = np.unique(entry_facts, return_inverse=True)
        entry_rows = candidate_rows[entry_candidates]
        links, entry_links = np.unique(entry_rows * len(used) + entry_facts, return_inverse=True)
        return cls(
            facts=[facts[i] for i in used],
            inputs=inputs,
            candidate_rows=candidate_rows,
            row_starts=np.flatnonzero(np.diff(candidate_rows, prepend=-1)),
            best_case=best_case,
            entry_candidates=entry_candidates,
            entry_links=entry_links,
            penalties=penalties,
            link_facts=links % max(1, len(used)),
        )

    @cached_property
    def entry_facts(self) -> Indexes:
        return self.link_facts[self.entry_links]

    def score(self, holds: Flags) -> tuple[float, Indexes]:
        """Returns the data's bits and each row's best candidate, under a program for which these facts hold."""
        least, chosen = self.cheapest(self.costs(np.where(holds[self.entry_facts], 0, self.penalties)))
        return float(least.sum()), chosen

    def offer(self, tracker: Tracker, program: Node, chosen: Indexes) -> float:
        """Offers a program with the inputs of the chosen candidates, and returns the total that the hooks give it."""
        return tracker.offer(program, [self.inputs[i] for i in chosen])

    def costs(self, charges: Floats) -> Floats:
        """Returns each candidate's cost, given a charge for each entry."""
        return self.best_case + np.bincount(self.entry_candidates, charges, len(self.best_case))

    def cheapest(self, costs: Floats) -> tuple[Floats, Indexes]:
        """Returns each row's least cost and its first candidate at that cost, given a cost for each candidate."""
        least = np.minimum.reduceat(costs, self.row_starts)
        ties = np.flatnonzero(costs == least[self.candidate_rows])
        return least, ties[np.searchsorted(ties, self.row_starts)]

    def keeping(self, kept: Flags) -> CandidateTable:
        """Returns the table with only the flagged candidates. Every row must keep at least one."""
        kept_entries = kept[self.entry_candidates]
        new_numbers = np.cumsum(kept) - 1
        return CandidateTable.of(
            self.facts,
            list(compress(self.inputs, kept)),
            self.candidate_rows[kept],
            self.best_case[kept],
            new_numbers[self.entry_candidates[kept_entries]],
            self.entry_facts[kept_entries],
            self.penalties[kept_entries],
        )


class _CandidateInput(NamedTuple):
    """An input, its cost if every fact holds, and the penalty for each fact that fails."""

    hidden: Any
    best_case: float
    penalties: dict[Truth, float]

    @property
    def worst_case(self) -> float:
        return self.best_case + sum(self.penalties.values())


def build_table(tracker: Tracker, program: Unknown, pool: Pool) -> CandidateTable | None:
    """Returns the problem's table, or None if some observation has no possible input.

    Raises UnsupportedError if an observation has too many inputs, or a cost that is not a sum of penalties.
    """
    narrower = Narrower(tracker.objective, program, pool)
    fact_numbers: dict[Truth, int] = {}
    inputs: list[Any] = []
    rows: list[int] = []
    best_case: list[float] = []
    entry_counts: list[int] = []
    entry_facts: list[int] = []
    penalties: list[float] = []
    for row, value in enumerate(tracker.values):
        tracker.check_time()
        pool.room = MOST_ATOMS
        if (listed := narrower.candidates(value, MOST_CANDIDATES)) is None:
            raise UnsupportedError
        costed = (_costed(tracker.objective, program, value, hidden) for hidden in listed)
        if not (candidates := list(filter(None, costed))):
            return None
        for candidate in _undominated(candidates):
            inputs.append(candidate.hidden)
            rows.append(row)
            best_case.append(candidate.best_case)
            entry_counts.append(len(candidate.penalties))
            entry_facts += [fact_numbers.setdefault(fact, len(fact_numbers)) for fact in candidate.penalties]
            penalties += candidate.penalties.values()
    weights = np.array(tracker.weights, dtype=float)[rows]
    entry_candidates = np.repeat(np.arange(len(inputs)), entry_counts)
    return CandidateTable.of(
        list(fact_numbers),
        inputs,
        np.array(rows),
        np.array(best_case) * weights,
        entry_candidates,
        np.array(entry_facts, dtype=np.intp),
        np.array(penalties) * weights[entry_candidates],
    )


def _costed(objective: Objective, program: Unknown, value: Any, hidden: Any) -> _CandidateInput | None:
    """Runs the unknown program on one input. Returns None if that input is impossible under every program."""
    if (best_case := objective.input_bits(value, hidden)) == math.inf:
        return None
    cost = require_small(as_number(objective.noise_bits(value, objective.machine.run(program.value, hidden))))
    if cost.infinite_if is True:
        return None
    best_case += cost.constant
    penalties: dict[Truth, float] = {}
    for atom, weight in cost.weights.items():
        if type(atom) is not Truth:
            raise UnsupportedError
        # A negative weight is earned if the atom holds, and a positive one is avoided if it does not.
        best_case += min(weight, 0)
        fact = atom if weight < 0 else not_(atom)
        penalties[fact] = penalties.get(fact, 0.0) + abs(weight)
    if cost.infinite_if is not False:
        penalties.update(dict.fromkeys(conjuncts(not_(cost.infinite_if)), math.inf))
    return _CandidateInput(hidden, best_case, penalties)


def _undominated(candidates: Sequence[_CandidateInput]) -> Iterable[_CandidateInput]:
    """Drops each candidate whose best case is no better than another's worst case."""
    safest = min(candidates, key=lambda candidate: candidate.worst_case)
    limit = safest.worst_case
    return [candidate for candidate in candidates if candidate.best_case < limit or candidate is safest]
