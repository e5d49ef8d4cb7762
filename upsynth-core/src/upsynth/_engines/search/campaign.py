"""Coordinates the island model: plans rounds of work, passes programs between islands, and decides when to stop.

An *island* is a population of programs for one sketch. In a *round*, every island searches for a set number of *runs*
(one program on one input). All end before the next round begins, so the result does not depend on the clock. An
island's *leader* is its best program, and a *total* is the description length of a program and the data. Island 0
receives the others' leaders, and the others restart whenever they stall.

The search starts on a sample of the data. When it has gone without a gain for longer than its *patience*, the sample
grows or, once that is all the data, the search stops. A round tries to prove the result instead, by trying every
program that could beat it, whenever that is cheap enough.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any
from uuid import uuid4

from attrs import define, field, frozen

from upsynth._language.programs import Node
from upsynth._objective.bits import TOLERANCE


@frozen
class Schedule:
    """How long rounds are, and when the search stops. Lengths of time are in runs for each island."""

    first_sample: int = 32
    """The number of observations that the search starts on."""
    sample_growth: int = 8
    """The sample grows by this factor each time that the patience runs out."""
    least_sample_gain: float = 0.01
    """If a larger sample lowers the total by less than this share, the smaller one's program is taken to be right."""
    first_round: int = 2000
    round_growth: float = 1.5
    """A round is at most this many times as long as all before it, so that a quick answer is noticed soon."""
    usual_round: int = 15_000
    late_round_share: float = 1 / 8
    """Later rounds take this share of the runs so far, because passing the islands' state around takes time."""
    longest_round: int = 40_000
    islands_under_budget: int = 4
    """With a budget of programs, the number of islands must not depend on the machine."""

    least_gain: float = 0.3
    """A smaller gain, in bits, does not renew the search's patience."""
    patience: int = 60_000
    """The runs without a gain after which the search stops, before any multiplier."""
    patience_by_confirmations: tuple[int, ...] = (7, 7, 3, 1)
    """Multiplies the patience. The index is the number of independent starts that have reached the best total."""
    explained_share: float = 0.4
    """A program has explained the data if at most this share of its total is noise."""
    unexplained_share: float = 0.7
    """It has not explained the data if the share is at least this."""
    unexplained_multiplier: float = 100.0
    """Multiplies the patience while the data is unexplained. Between the two shares, it rises geometrically from 1."""
    saturation: float = 0.001
    """With fewer new behaviours for each run, the sketch has little more to show, so the patience is not multiplied."""
    short_patience: int = 5000
    """The patience once any better program would have to be shorter than `short_bits`, as after an exact fit."""
    short_bits: float = 25.0
    doubling_bits: float = 9.0
    """`short_patience` doubles with each so many further bits, since they leave room for many more programs."""
    most_doublings: int = 20
    """Keeps that power of two finite."""

    first_proof: int = 150_000
    """A proof that needs at most this many runs is tried at once."""
    last_proof: int = 600_000
    """A proof that needs at most this many runs is tried before stopping."""
    proof_overrun: float = 8.0
    """A proof is given up when it has taken this many times the runs that were allowed."""


SCHEDULE = Schedule()


@define
class Errors:
    """How many programs made a hook raise, and what the first one said."""

    programs: int = 0
    first: str = ""
    fine: bool = False
    """Whether any run did not raise."""
    overran: bool = False
    """Whether any run had to be stopped."""

    def __add__(self, other: Errors) -> Errors:
        fine, overran = self.fine or other.fine, self.overran or other.overran
        return Errors(self.programs + other.programs, self.first or other.first, fine, overran)


@frozen
class Seed:
    """A program for an island to start from, with the hidden inputs of some distinct observations, by their numbers."""

    program: Node
    inputs: Mapping[int, Any] = field(factory=dict)


@frozen(kw_only=True, eq=False)
class Round:
    """The instructions for one island's round."""

    campaign: str
    """Tells a worker which of its earlier rounds were for the same data."""
    sketch: str
    island: int
    islands: int
    seed: int
    top: int
    """How many of the best programs the user wants."""
    sample_size: int
    runs: float
    programs: float
    """The most programs that the island may try."""
    best: float
    """The total to beat, on all the data."""
    sample_best: float
    """The best total so far on the sample."""
    exhausting: bool = False
    """Whether to attempt a proof in place of searching."""
    expects_overruns: bool = False
    """Whether an earlier run did not return, and had to be stopped."""
    state: bytes | None = None
    """The `state` of the island's last `Outcome`."""
    seeds: Sequence[Seed] = ()


@define(eq=False)
class Outcome:
    """What a round reports. `leader` and `total` are the island's best program and its bits on the sample."""

    searchable: bool = True
    complete: bool = False
    """Whether it ended before the time ran out."""
    state: bytes | None = None
    leader: Seed | None = None
    total: float = math.inf
    start: int | None = None
    """How often the island had restarted when it found the leader; None if that came from another island."""
    unexplained: float = 1.0
    """The share of the leader's bits that are noise which a perfect fit would not have."""
    room: float = math.inf
    """The most bits that a better program could have, even with a perfect fit; infinite if that is not known."""
    novelty: float = 0.0
    """The number of programs with new outputs that it found, divided by its runs."""
    has_all_data: bool = False
    """Whether the sample is all the data."""
    proof_runs: float = math.inf
    """The runs that a proof would take."""
    proven: float = 0.0
    """After a proof, no total in the island's share of the programs is below this. Otherwise it is 0."""
    programs: int = 0
    evaluations: int = 0
    errors: Errors = field(factory=Errors)


@define(eq=False)
class _SketchProgress:
    """What the campaign keeps about one sketch's islands."""

    seeds: list[Seed]
    """The programs for island 0 to take up in its next round."""
    states: dict[int, bytes | None] = field(factory=dict)
    migrated_totals: dict[int, float] = field(factory=dict)
    """For each island, the total of the last program that it passed on."""
    proof_runs: float = math.inf
    failed_proof_total: float | None = None
    """The best total at which a proof took more than was allowed."""


class Campaign:
    """One whole search. Call `next_rounds`, give their outcomes to `record`, and repeat until there are no more rounds.

    `seeds` has each sketch's name, with the programs to start from. `budget` is how many programs may be tried.
    """

    def __init__(
        self, seeds: Mapping[str, Sequence[Seed]], islands: int, seed: int, top: int = 1, budget: int | None = None
    ) -> None:
        self._name = uuid4().hex
        self._sketches = {sketch: _SketchProgress(list(given)) for sketch, given in seeds.items()}
        self._islands = SCHEDULE.islands_under_budget if budget else islands
        self._seed, self._top = seed, top
        self._programs_left = budget or math.inf
        self.bounds: dict[str, float] = {}
        """The lower bound of each sketch that has been exhausted."""
        self.errors = Errors()
        self.cut_short = False
        """Whether the time ran out during a round."""
        self.spent = 0.0
        """The runs given to each island so far."""
        self._spent_at_gain = 0.0
        self._sample_size, self._has_all_data = SCHEDULE.first_sample, False
        self._best_on_last_sample = math.inf
        self._best = Outcome()
        self._confirmations: set[tuple[str, int, int]] = set()
        """The sketch, island and start of each independent search that has reached the best total."""
        self._novelty = 1.0

    @property
    def is_over_budget(self) -> bool:
        return self._programs_left <= 0

    def drop(self, sketch: str) -> None:
        self._sketches.pop(sketch, None)

    def next_rounds(self, best: float) -> list[Round]:
        """Returns a round for each island of each open sketch. `best` is the best total on all the data."""
        if self.cut_short or self.is_over_budget:
            return []
        patience_left = self._patience(best) - (self.spent - self._spent_at_gain)
        settled = patience_left <= 0
        if settled and not self._has_all_data:
            self._grow_sample(best)
            settled, patience_left = False, math.inf
        affordable_runs = max(SCHEDULE.last_proof if settled else SCHEDULE.first_proof, 2 * self.spent)
        provable = [
            name
            for name, progress in self._sketches.items()
            if progress.proof_runs <= min(affordable_runs, self._programs_left) and progress.failed_proof_total != best
        ]
        if settled and not provable:
            return []
        sketches = provable or list(self._sketches)
        runs = SCHEDULE.proof_overrun * affordable_runs if provable else self._round_length(patience_left)
        return [
            Round(
                campaign=self._name,
                sketch=sketch,
                island=island,
                islands=self._islands,
                seed=self._seed,
                top=self._top,
                sample_size=self._sample_size,
                runs=runs,
                programs=self._programs_left / (self._islands * len(sketches)),
                best=best,
                sample_best=self._best.total,
                exhausting=bool(provable),
                expects_overruns=self.errors.overran,
                state=None if provable else self._sketches[sketch].states.get(island),
                seeds=() if island or provable else self._sketches[sketch].seeds,
            )
            for sketch in sketches
            for island in range(self._islands)
        ]

    def _round_length(self, patience_left: float) -> float:
        usual = min(SCHEDULE.longest_round, max(SCHEDULE.usual_round, self.spent * SCHEDULE.late_round_share))
        return max(SCHEDULE.first_round, min(usual, SCHEDULE.round_growth * self.spent, patience_left + 1))

    def _grow_sample(self, best: float) -> None:
        self._sample_size *= SCHEDULE.sample_growth
        self._spent_at_gain, self._best_on_last_sample = self.spent, best
        self._best, self._confirmations = Outcome(), set()

    def _patience(self, best: float) -> float:
        """Returns the runs without a gain after which the search is done with its sample."""
        leading = self._best
        if not leading.leader:
            return math.inf
        has_grown = self._sample_size > SCHEDULE.first_sample
        has_hardly_gained = best > self._best_on_last_sample * (1 - SCHEDULE.least_sample_gain)
        if has_grown and has_hardly_gained and leading.unexplained < SCHEDULE.unexplained_share:
            return SCHEDULE.usual_round
        patience = float(SCHEDULE.patience)
        if self._novelty > SCHEDULE.saturation:
            confirmations = min(len(self._confirmations), len(SCHEDULE.patience_by_confirmations) - 1)
            patience *= SCHEDULE.patience_by_confirmations[confirmations]
            if self._has_all_data or has_grown:  # The first sample may be too small to pay for the right program.
                low, high = SCHEDULE.explained_share, SCHEDULE.unexplained_share
                doubt = min(1, max(0, (leading.unexplained - low) / (high - low)))
                patience *= SCHEDULE.unexplained_multiplier**doubt
            patience = max(patience, self._spent_at_gain / 2)
        if self._top == 1:  # Runners-up may be longer than the best, so for them there is always room.
            doublings = max(0.0, leading.room - SCHEDULE.short_bits) / SCHEDULE.doubling_bits
            patience = min(patience, SCHEDULE.short_patience * 2 ** min(doublings, SCHEDULE.most_doublings))
        return patience

    def record(self, results: Sequence[tuple[Round, Outcome]]) -> None:
        """Takes the outcomes of all the rounds that `next_rounds` last returned."""
        for _, outcome in results:
            self.errors += outcome.errors
            self._programs_left -= outcome.programs
            self.cut_short |= outcome.searchable and not outcome.complete
        for sketch in dict.fromkeys(plan.sketch for plan, _ in results):
            self._record_sketch(sketch, [result for result in results if result[0].sketch == sketch])
        if searched := [(plan, outcome) for plan, outcome in results if outcome.leader]:
            self.spent += searched[0][0].runs
            self._novelty = max(outcome.novelty for _, outcome in searched)
            self._has_all_data = searched[0][1].has_all_data
            self._record_leaders(searched)

    def _record_sketch(self, sketch: str, results: Sequence[tuple[Round, Outcome]]) -> None:
        """Closes a sketch that is proven or cannot be searched, and otherwise keeps its islands' states."""
        first_round, first_outcome = results[0]
        if bound := min(outcome.proven for _, outcome in results):
            self.bounds[sketch] = bound
        if bound or not first_outcome.searchable:
            self.drop(sketch)
        elif (progress := self._sketches.get(sketch)) and first_round.exhausting:
            progress.failed_proof_total = first_round.best
        elif progress:
            progress.seeds, progress.proof_runs = [], first_outcome.proof_runs
            progress.states |= {plan.island: outcome.state for plan, outcome in results if outcome.state}

    def _record_leaders(self, results: Sequence[tuple[Round, Outcome]]) -> None:
        """Notes a gain, and passes new leaders to island 0, and the best of all to the other sketches."""
        best_round, best = min(results, key=lambda result: result[1].total)
        if best.total < self._best.total - SCHEDULE.least_gain:
            self._spent_at_gain, self._confirmations = self.spent, set()
            for sketch, other in self._sketches.items():
                if best.leader and sketch != best_round.sketch:
                    other.seeds.append(best.leader)
        if best.total < self._best.total - TOLERANCE:
            self._best = best
        for plan, outcome in results:
            if outcome.start is not None and outcome.total < self._best.total + SCHEDULE.least_gain:
                self._confirmations.add((plan.sketch, plan.island, outcome.start))
            progress = self._sketches.get(plan.sketch)
            if not progress or plan.island == 0 or not outcome.leader:
                continue
            if progress.migrated_totals.get(plan.island) != outcome.total:
                progress.migrated_totals[plan.island] = outcome.total
                progress.seeds.append(outcome.leader)
