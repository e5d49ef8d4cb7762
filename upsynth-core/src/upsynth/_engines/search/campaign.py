"""Steers the islands, round by round.

Rounds are measured in runs and all end before the next begin, so the result does not depend on the clock. Island 0
gathers every island's best programs and goes on from them. The others start afresh whenever they stall.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

from attrs import define, field, frozen

from upsynth._language.programs import Node
from upsynth._objective.bits import TOLERANCE

FIRST_SIZE, GROWTH = 32, 8
"""The search starts on a sample of so many observations, which grows by this factor each time that it settles."""
FIRST_RUNS, USUAL_RUNS, MOST_RUNS = 2000, 15_000, 40_000
"""Of one island in one round. Later rounds are longer, because passing the islands around takes time."""
PATIENCE = 60_000
"""The runs of each island without a gain, after which a search that has explained the data stops."""
DOGGED = 100
"""How many times as long it goes on if most of the bits are still noise."""
EXPLAINED, UNEXPLAINED = 0.4, 0.7
"""The shares of noise between which patience rises."""
UNCONFIRMED = (7, 7, 3, 1)
"""How many times as long it goes on, by the number of starts that have reached the best total."""
SATURATED = 0.001
"""With fewer new behaviours a run, the sketch has little more to show."""
FIRST_PROOF, LAST_PROOF = 150_000, 600_000
"""The runs that exhausting a sketch may need, to be tried at once, and when the search has settled."""
GAIN = 0.3
"""A smaller one, in bits, is polish and does not renew the search's patience."""


@define
class Errors:
    """How many programs made a hook raise, and what the first one said. `fine` is whether any run did not raise."""

    programs: int = 0
    first: str = ""
    fine: bool = False
    overran: bool = False

    def __add__(self, other: Errors) -> Errors:
        fine, overran = self.fine or other.fine, self.overran or other.overran
        return Errors(self.programs + other.programs, self.first or other.first, fine, overran)


@frozen
class Seed:
    """A program to go on from, with inputs for some of the distinct observations, by number."""

    program: Node
    inputs: Mapping[int, Any] = field(factory=dict)


@frozen(kw_only=True, eq=False)
class Round:
    """Work for one island. `best` is the total to beat, and `bar` is the total that the last alternative must."""

    sketch: str
    island: int
    islands: int
    seed: int
    top: int
    size: int
    runs: float
    best: float
    bar: float
    sample_best: float
    exhausting: bool = False
    expects_overruns: bool = False
    state: bytes | None = None
    seeds: Sequence[Seed] = ()


@define(eq=False)
class Outcome:
    """What a round reports. `total` and `leader` are on the sample."""

    searchable: bool = True
    complete: bool = False
    state: bytes | None = None
    leader: Seed | None = None
    total: float = math.inf
    life: int | None = None
    """Which of the island's starts reached the leader; None if it was handed over."""
    unexplained: float = 1.0
    novelty: float = 0.0
    whole: bool = False
    needed: float = math.inf
    """The runs that a proof would take."""
    proven: float = 0.0
    """No total in the island's share of the programs is below this."""
    runs: int = 0
    errors: Errors = field(factory=Errors)


@define(eq=False)
class _Front:
    """One sketch."""

    seeds: list[Seed]
    states: dict[int, bytes | None] = field(factory=dict)
    handed: dict[int, float] = field(factory=dict)
    needed: float = math.inf
    failed_at: float | None = None
    """The bar at which a proof took more than was allowed."""


class Campaign:
    """Ask for `rounds`, give their outcomes to `hear`, and go on until there are none."""

    def __init__(self, seeds: Mapping[str, Sequence[Seed]], islands: int, seed: int, top: int = 1) -> None:
        self._fronts = {sketch: _Front(list(given)) for sketch, given in seeds.items()}
        self._islands, self._seed, self._top = islands, seed, top
        self.bounds: dict[str, float] = {}
        """Of the sketches that have been exhausted."""
        self.errors = Errors()
        self.cut_short = False
        self.spent = 0.0
        self._size, self._whole, self._gained = FIRST_SIZE, False, 0.0
        self._lead = Outcome()
        self._reached: set[tuple[str, int, int]] = set()
        self._novelty = 1.0
        self._best_at_growth = math.inf

    def drop(self, sketch: str) -> None:
        self._fronts.pop(sketch, None)

    def rounds(self, best: float, bar: float) -> list[Round]:
        if self.cut_short:
            return []
        settled = self.spent - self._gained > self._patience(best)
        if settled and not self._whole:
            self._size, self._gained, self._best_at_growth = self._size * GROWTH, self.spent, best
            self._lead, self._reached, settled = Outcome(), set(), False
        allowed = max(LAST_PROOF if settled else FIRST_PROOF, 2 * self.spent)
        provable = [name for name, each in self._fronts.items() if each.needed <= allowed and each.failed_at != bar]
        if settled and not provable:
            return []
        runs = (
            8 * allowed if provable else min(MOST_RUNS, max(USUAL_RUNS, self.spent / 8)) if self.spent else FIRST_RUNS
        )
        return [
            Round(
                sketch=sketch,
                island=island,
                islands=self._islands,
                seed=self._seed,
                top=self._top,
                size=self._size,
                runs=runs,
                best=best,
                bar=bar,
                sample_best=self._lead.total,
                exhausting=bool(provable),
                expects_overruns=self.errors.overran,
                state=None if provable else self._fronts[sketch].states.get(island),
                seeds=() if island or provable else self._fronts[sketch].seeds,
            )
            for sketch in provable or self._fronts
            for island in range(self._islands)
        ]

    def _patience(self, best: float) -> float:
        if not self._lead.leader:
            return math.inf
        if self._size > FIRST_SIZE and best > self._best_at_growth * 0.99 and self._lead.unexplained < UNEXPLAINED:
            return USUAL_RUNS  # The smaller sample's program stands.
        doubt = min(1, max(0, (self._lead.unexplained - EXPLAINED) / (UNEXPLAINED - EXPLAINED)))
        # The first sample may be too small to pay for the right program, so it is not dwelt on.
        factor = DOGGED ** (doubt if self._whole or self._size > FIRST_SIZE else 0)
        if self._novelty <= SATURATED:
            return PATIENCE
        return max(PATIENCE * factor * UNCONFIRMED[min(len(self._reached), 3)], self._gained / 2)

    def hear(self, outcomes: Sequence[tuple[Round, Outcome]]) -> None:
        for _, outcome in outcomes:
            self.errors += outcome.errors
            self.cut_short |= outcome.searchable and not outcome.complete
        for sketch in dict.fromkeys(work.sketch for work, _ in outcomes):
            own = [pair for pair in outcomes if pair[0].sketch == sketch]
            if bound := min(outcome.proven for _, outcome in own):
                self.bounds[sketch] = bound
            if bound or not own[0][1].searchable:
                self.drop(sketch)
            elif sketch in self._fronts and own[0][0].exhausting:
                self._fronts[sketch].failed_at = own[0][0].bar
            elif sketch in self._fronts:
                front = self._fronts[sketch]
                front.seeds, front.needed = [], own[0][1].needed
                front.states = front.states | {work.island: each.state for work, each in own if each.state}
        if searched := [pair for pair in outcomes if pair[1].leader]:
            self.spent += searched[0][0].runs
            self._novelty = max(outcome.novelty for _, outcome in searched)
            self._whole = searched[0][1].whole
            self._compare(searched)

    def _compare(self, outcomes: Sequence[tuple[Round, Outcome]]) -> None:
        work, lead = min(outcomes, key=lambda pair: pair[1].total)
        if lead.total < self._lead.total - GAIN:
            self._gained, self._reached = self.spent, set()
            for sketch, front in self._fronts.items():
                front.seeds += [lead.leader] if lead.leader and sketch != work.sketch else []
        if lead.total < self._lead.total - TOLERANCE:
            self._lead = lead
        for work, outcome in outcomes:
            if outcome.life is not None and outcome.total < self._lead.total + GAIN:
                self._reached.add((work.sketch, work.island, outcome.life))
            own = self._fronts.get(work.sketch)
            if own and work.island and outcome.leader and own.handed.get(work.island) != outcome.total:
                own.handed[work.island] = outcome.total
                own.seeds.append(outcome.leader)
