"""What to run next for one data set: waves of solves, and then rounds of the general search on what they left open.

If alternatives are wanted, an enumeration of each sketch comes last.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from random import Random

from attrs import evolve, frozen

from upsynth._engines.runners_up.request import Request, allowed_runs
from upsynth._engines.search.campaign import Campaign, Outcome, Round, Seed
from upsynth._engines.search.trees import is_searchable
from upsynth._errors import DomainError, InputError
from upsynth._language.equality import places_of
from upsynth._language.grammar import SHALLOW, Sketch
from upsynth._objective.bits import TOLERANCE
from upsynth._scheduling.alternatives import ReportedPrograms
from upsynth._scheduling.findings import Attempt, Findings
from upsynth._scheduling.jobs import Ending, Job

WIDEST_WAVE = 16
"""Each wave of solves is twice the size of the one before, up to this."""
MOST_LANED_BYTES = 10_000_000
"""Larger data gets one lane, as each would hold all of it."""
BESIDE_AFTER, BESIDE_SECONDS = 1.5, 1.0
"""Once a solve has taken so long, idle workers run the general search beside it, in rounds of at most so long."""
BESIDE_SHARE = 0.2
"""Under a short time-out, they start after this share of it."""
ONLY_WORKER_SHARE = 0.75
"""A solve on the only worker leaves the rest of the time to the general search."""

RETRY_SHARE = 0.8
"""Of the time left, what the general search leaves to solves that were stopped to let others start."""
FUTILE_RUNS = 20_000
"""If so many runs have all raised an error, the hooks are at fault, and not the programs."""

Task = tuple[Attempt, Job]


@frozen
class Ransac:
    """Learn from `rounds` random samples of `size` observations, and keep the program that is best on all of them."""

    size: int
    rounds: int = 10


class Search:
    """One data set's search.

    Solves start in waves of fixed sizes, and each must beat the best of the earlier waves. What a solve is asked
    thus never depends on timing, so a proven answer is the same with any number of workers. The exceptions are a sketch
    that uses half the time left while others wait, which is stopped and tried again after them; and a sketch that the
    general search exhausts before its solve ends.
    """

    def __init__(self, job: Job, sketches: Sequence[Sketch], ransac: Ransac | None, workers: int) -> None:
        if job.engine == "reference" and any(sketch.concrete_only for sketch in sketches):
            raise InputError("this grammar is concrete only, so the reference engine cannot run it; --set another one")
        samples: list[tuple[int, ...] | None] = [None]
        if ransac and ransac.size < len(job.values):
            rng = Random(job.seed)
            samples = [tuple(rng.sample(range(len(job.values)), ransac.size)) for _ in range(ransac.rounds)]
        self.job, self._workers, self._sketches = job, workers, {sketch.name: sketch for sketch in sketches}
        laned = job.domain.takes("upsynth_propose", "lane") and samples == [None]
        self._lanes = workers if laned and len(job.values.packed) <= MOST_LANED_BYTES else 1
        self._waiting = [
            Attempt(sketch.name, sample, lane)
            for sketch in sketches
            for sample in samples
            for lane in range(self._lanes if sketch.concrete_only else 1)
        ]
        programs = ReportedPrograms({sketch.name: sketch.grammar for sketch in sketches})
        self.findings = Findings({sketch.name: sketch.floor for sketch in sketches}, list(self._waiting), programs)
        self._wave_size = max(len(samples), self._lanes if sketches[0].concrete_only else 1)
        self._open = [name for name, sketch in self._sketches.items() if is_searchable(sketch) and samples == [None]]
        if job.engine == "reference":
            self._open = []
        self._unfinished: list[Attempt] = []
        self._campaign: Campaign | None = None
        self._beside: Campaign | None = None
        self._outcomes: dict[Attempt, tuple[Round, Outcome | None]] = {}
        self._has_enumerated = False
        self._reserve = 0.0
        """The seconds that the campaign must leave for solves that are to be tried again."""

    def next_wave(self, seconds: float) -> list[Task]:
        """Returns the jobs to run next, or none if the search is over. Call it once the last wave has ended."""
        if self._has_enumerated:
            return []
        self._hear_rounds()
        return self._solves(seconds) or self._rounds(seconds) or self._retries(seconds) or self._enumerations(seconds)

    @property
    def exhausted(self) -> bool:
        """Whether the general search has finished the proof that the running solves are working on."""
        return self.job.top == 1 and bool(self._beside and self._beside.bounds) and self.findings.proven

    def bound_notes(self) -> list[str]:
        """Names each bound of the sketch that the best program has reached, since a shorter one may lie beyond it."""
        best = self.findings.best
        assert best and best.solution
        sketch = self._sketches[best.sketch]
        if sketch.concrete_only and self.job.domain.has("upsynth_propose"):
            return []
        notes = [f"The program reaches a bound: {bound}." for bound in sketch.bounds_reached(best.solution.program)]
        if sketch.is_unbounded and best.route != "search" and not self.findings.proven:
            notes.append(
                f"The sketch states no depth, and the route {best.route} looks only {SHALLOW} deep. For a proof "
                "within a depth, state it: Sketch(grammar, depth=N)."
            )
        return notes

    def _is_open(self, attempt: Attempt, cutoff: float) -> bool:
        """Whether an attempt's sketch may still hold a description below `cutoff`."""
        return self.findings.bounds[attempt.sketch] < cutoff - TOLERANCE

    def _solves(self, seconds: float) -> list[Task]:
        """Returns the next wave of solves. They get only a part of the time if other work is waiting."""
        cutoff = self.findings.solved_total
        waiting = [attempt for attempt in self._waiting if self._is_open(attempt, cutoff)]
        wave, self._waiting = waiting[: self._wave_size], waiting[self._wave_size :]
        self._wave_size = max(self._wave_size, min(2 * self._wave_size, WIDEST_WAVE))
        if wave and wave[0].sample is not None:
            seconds /= math.ceil(len(wave) / self._workers)
        elif (
            len(wave) > self._workers
            or self._waiting
            or any(self._is_open(attempt, cutoff) for attempt in self._unfinished)
        ):
            seconds /= 2
        elif self._workers == 1 and self._searches_beside(wave):
            seconds *= ONLY_WORKER_SHARE
        return self._tasks(wave, cutoff, seconds)

    def _retries(self, seconds: float) -> list[Task]:
        """Returns the solves that ran out of time, if they may still win and there is time for a second try."""
        cutoff = self.findings.total
        wave = [
            attempt
            for attempt in self._unfinished
            if self._is_open(attempt, cutoff) and seconds > max(1, attempt.seconds) / 4
        ]
        self._unfinished = []
        return self._tasks(wave, cutoff, seconds)

    def _tasks(self, wave: Sequence[Attempt], cutoff: float, seconds: float) -> list[Task]:
        job = evolve(self.job, cutoff=cutoff, seconds=seconds, cores=self._workers)
        tasks = []
        for attempt in wave:
            attempt.seconds = seconds
            lanes = self._lanes if self._sketches[attempt.sketch].concrete_only else 1
            own_job = evolve(job, sketch=attempt.sketch, sample=attempt.sample, lane=attempt.lane, lanes=lanes)
            tasks.append((attempt, own_job))
        return tasks

    def _rounds(self, seconds: float) -> list[Task]:
        findings = self.findings
        if self._campaign is None:
            self._campaign = self._new_campaign(self._open, max(2, self._workers))
            self._reserve = (
                seconds * RETRY_SHARE if any(seconds > attempt.seconds / 2 for attempt in self._unfinished) else 0.0
            )
        bar = findings.total - TOLERANCE if self.job.top == 1 else findings.programs.last_total(self.job.top)
        for name in self._open:
            if findings.bounds[name] >= bar:
                self._campaign.drop(name)
        tasks = self._play(self._campaign, seconds - self._reserve, "search")
        if self._campaign.is_over_budget and not findings.proven:
            findings.note(f"The search stopped at its budget of {self.job.budget:,} programs.")
        if tasks and seconds <= self._reserve:
            findings.hurried = True
            return []
        return tasks

    def _enumerations(self, seconds: float) -> list[Task]:
        """Returns a job for each sketch that lists its runners-up, if alternatives are wanted."""
        findings, job = self.findings, self.job
        self._has_enumerated = True
        runs = min(allowed_runs(job.top), (job.budget or math.inf) - findings.programs_tried)
        if job.top == 1 or not self._open or runs <= 0 or seconds <= 0 or not findings.best:
            return []
        assert findings.best.solution
        request = Request(
            top=job.top,
            best_total=findings.total,
            best_length=findings.best.solution.bits.program,
            last_total=findings.programs.last_total(job.top),
            runs=runs / len(self._open),
        )
        job = evolve(job, request=request, cutoff=findings.total, seconds=seconds)
        return [(findings.island("enumeration", name, 0), evolve(job, sketch=name)) for name in self._open]

    def beside(self, elapsed: float, seconds: float, idle: int) -> list[Task]:
        """Rounds for idle workers, while solves are running."""
        is_early = elapsed < min(BESIDE_AFTER, BESIDE_SHARE * (elapsed + seconds))
        if is_early or self.job.budget or self._campaign or not self._searches_beside(self.findings.solves):
            return []
        if any(outcome is None for _, outcome in self._outcomes.values()):
            return []
        self._hear_rounds()
        self._beside = self._beside or self._new_campaign(self._open, max(2, idle))
        self._beside.cut_short = False  # These rounds are meant to be cut short, so that no solve waits long.
        for name in self._open:
            if self.findings.bounds[name] >= self.findings.total - TOLERANCE:
                self._beside.drop(name)
        return self._play(self._beside, min(seconds, BESIDE_SECONDS), "beside")

    def _searches_beside(self, solves: Sequence[Attempt]) -> bool:
        """A domain that proposes programs has a search of its own."""
        compiled = any(not self._sketches[attempt.sketch].concrete_only for attempt in solves)
        return (
            bool(self._open) and compiled and self.job.engine == "auto" and not self.job.domain.has("upsynth_propose")
        )

    def _new_campaign(self, sketches: Sequence[str], islands: int) -> Campaign:
        places = places_of(self.job.values) if sketches else []
        solved = [attempt.solution for attempt in self.findings.solves if attempt.solution and sketches]
        seeds = [Seed(found.program, dict(zip(places, found.inputs, strict=True))) for found in solved]
        seeds += [Seed(self.job.start[0])] if self.job.start else []
        return Campaign(dict.fromkeys(sketches, seeds), islands, self.job.seed, self.job.top, self.job.budget)

    def _play(self, campaign: Campaign, seconds: float, kind: str) -> list[Task]:
        best = self.findings.total if kind == "beside" else self.findings.steady_total
        tasks = []
        for work in campaign.next_rounds(best):
            attempt = self.findings.island(kind, work.sketch, work.island)
            self._outcomes[attempt] = work, None
            tasks.append((attempt, evolve(self.job, sketch=work.sketch, round=work, cutoff=best, seconds=seconds)))
        return tasks

    def _hear_rounds(self) -> None:
        for kind, campaign in (("beside", self._beside), ("search", self._campaign)):
            own = [attempt for attempt in self._outcomes if attempt.kind == kind]
            if not campaign or not own or any(self._outcomes[attempt][1] is None for attempt in own):
                continue
            campaign.record([self._outcomes.pop(attempt) for attempt in own])  # type: ignore[misc]
            for sketch, bound in campaign.bounds.items():
                self.findings.prove(sketch, bound, "search")
            if kind == "search":
                self.findings.errors, self.findings.hurried = (
                    campaign.errors,
                    self.findings.hurried or campaign.cut_short,
                )
                self._require_a_run(campaign)

    def _require_a_run(self, campaign: Campaign) -> None:
        errors, tried_enough = campaign.errors, campaign.spent > FUTILE_RUNS or campaign.bounds or campaign.cut_short
        if errors.programs and not errors.fine and self.findings.best is None and tried_enough:
            raise DomainError(f"a hook raised an error on every program that was tried: {errors.first}")

    def ended(self, attempt: Attempt, ending: Ending) -> None:
        """Records that an attempt's job has ended."""
        outcome = ending.outcome or Outcome()
        self.findings.programs_tried += outcome.programs
        self.findings.runs += outcome.evaluations
        if attempt.kind == "enumeration":
            self.findings.unreported[attempt.sketch] = ending.unreported
            self.findings.errors += outcome.errors
            if ending.hurried:
                self.findings.note("Time ran out while the alternatives were being listed; try a longer --timeout.")
        elif attempt.kind != "solve":
            self._outcomes[attempt] = self._outcomes[attempt][0], outcome  # A round that was lost ends its campaign.
        elif ending.hurried and attempt.sample is None and ending.compiled:
            self._unfinished.append(attempt)
        if ending.alone and attempt.sketch in self._open:
            self._open.remove(attempt.sketch)
        self.findings.ended(attempt, ending)
