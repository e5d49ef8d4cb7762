"""Decides which jobs to run next for one data set. A *wave* is a batch of jobs that all end before the next starts.

A domain offers one or more sketches, and a *solve* is a job that tries the domain's own search and then an exact engine
on one of them. A search has four phases:

1. Solves, lowest floor first. While one is slow, idle workers run the general search in the background.
2. The general search, on the sketches that may still hold a shorter description.
3. A second try for the solves that ran out of time.
4. If alternatives are wanted, an enumeration of each sketch's runners-up.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from random import Random

from attrs import evolve, frozen

from upsynth._engines.runners_up.request import Request, allowed_runs
from upsynth._engines.search.campaign import Campaign, Outcome
from upsynth._engines.search.trees import is_searchable
from upsynth._errors import DomainError, InputError
from upsynth._language.grammar import SHALLOW, Sketch
from upsynth._objective.bits import TOLERANCE
from upsynth._scheduling.alternatives import ReportedPrograms
from upsynth._scheduling.campaigns import CampaignJobs
from upsynth._scheduling.findings import Attempt, Findings
from upsynth._scheduling.jobs import Ending, Job

WIDEST_WAVE = 16
"""Each wave of solves is twice the size of the one before, up to this."""
MOST_BYTES_FOR_LANES = 10_000_000
"""A domain's own search runs as parallel copies, its *lanes*, only on data up to this size, since each holds it all."""
BACKGROUND_DELAY, BACKGROUND_DELAY_SHARE = 1.5, 0.2
"""The background search starts after so many seconds, or this share of the time-out. Most solves have ended by then."""
BACKGROUND_ROUND_SECONDS = 1.0
"""The longest round of the background search, so that the next wave of solves never waits long for a worker."""
ONLY_WORKER_SHARE = 0.75
"""The share of the time for a solve on the only worker. The rest is left for the general search."""
RETRY_SHARE = 0.8
"""The share of the remaining time that the general search leaves for the solves that get a second try."""
FUTILE_RUNS = 20_000
"""If so many runs have all raised an error, the hooks are at fault, and not the programs."""

Task = tuple[Attempt, Job]


@frozen
class Ransac:
    """Learn from `rounds` random samples of `size` observations, and keep the program that is best on all of them."""

    size: int
    rounds: int = 10


class Search:
    """One data set's search. The dispatcher calls `next_wave` and `ended`, and the results gather in `findings`.

    Waves have fixed sizes, and each solve must beat the best of the earlier waves. What a solve is asked thus never
    depends on timing, so a proven answer is the same with any number of workers. The exceptions are a solve that runs
    out of time and is tried again, and a sketch whose proof the background search finishes first.
    """

    def __init__(self, job: Job, sketches: Sequence[Sketch], ransac: Ransac | None, workers: int) -> None:
        if job.engine == "reference" and any(sketch.concrete_only for sketch in sketches):
            raise InputError("this grammar is concrete only, so the reference engine cannot run it; --set another one")
        self.job, self._workers = job, workers
        self._sketches = {sketch.name: sketch for sketch in sketches}
        samples = _ransac_samples(job, ransac)
        is_small = len(job.values.packed) <= MOST_BYTES_FOR_LANES
        self._has_lanes = job.domain.takes("upsynth_propose", "lane") and is_small and not samples
        self._waiting = [
            Attempt(name, sample, lane)
            for name in self._sketches
            for sample in samples or [None]
            for lane in range(self._lanes(name))
        ]
        self._wave_size = max(len(samples), self._lanes(sketches[0].name))
        self._timed_out: list[Attempt] = []
        programs = ReportedPrograms({sketch.name: sketch.grammar for sketch in sketches})
        self.findings = Findings({sketch.name: sketch.floor for sketch in sketches}, list(self._waiting), programs)

        may_search = not samples and job.engine != "reference"
        self._searchable = [sketch.name for sketch in sketches if may_search and is_searchable(sketch)]
        self._general: CampaignJobs | None = None
        self._background: CampaignJobs | None = None
        self._seconds_for_retries = 0.0
        self._has_enumerated = False

    def next_wave(self, seconds: float) -> list[Task]:
        """Returns the jobs to run next, or none if the search is over. Call it once the last wave has ended."""
        if self._has_enumerated:
            return []
        if self._background:
            self._background.record_outcomes()
        if self._general and self._general.record_outcomes():
            self._review(self._general.campaign)
        return self._solves(seconds) or self._rounds(seconds) or self._retries(seconds) or self._enumerations(seconds)

    def background_rounds(self, elapsed: float, seconds: float, idle_workers: int) -> list[Task]:
        """Returns rounds of the general search for the workers that are idle while solves are running."""
        is_early = elapsed < min(BACKGROUND_DELAY, BACKGROUND_DELAY_SHARE * (elapsed + seconds))
        if is_early or self.job.budget or self._general or not self._suits_background_search(self.findings.solves):
            return []
        if self._background is None:
            self._background = CampaignJobs("background", self.job, self.findings, self._searchable, idle_workers)
        if self._background.is_running:
            return []
        self._background.record_outcomes()
        self._background.campaign.cut_short = False  # Its rounds are meant to be cut short, and it goes on after them.
        self._background.drop_sketches_bounded_by(self.findings.total - TOLERANCE)
        return self._background.next_jobs(self.job, self.findings.total, min(seconds, BACKGROUND_ROUND_SECONDS))

    @property
    def is_proven_in_background(self) -> bool:
        """Whether the background search has finished the proof that the running solves are working on."""
        has_bounds = bool(self._background and self._background.campaign.bounds)
        return self.job.top == 1 and has_bounds and self.findings.proven

    def ended(self, attempt: Attempt, ending: Ending) -> None:
        """Records that an attempt's job has ended."""
        outcome = ending.outcome or Outcome()  # A round that was lost has the empty outcome, which ends its campaign.
        self.findings.programs_tried += outcome.programs
        self.findings.runs += outcome.evaluations
        if attempt.kind == "enumeration":
            self.findings.unreported[attempt.sketch] = ending.unreported
            self.findings.errors += outcome.errors
            if ending.timed_out:
                self.findings.note("Time ran out while the alternatives were being listed; try a longer --timeout.")
        elif attempt.kind != "solve":
            campaign = self._general if attempt.kind == "search" else self._background
            assert campaign
            campaign.ended(attempt, outcome)
        elif ending.timed_out and ending.compiled and attempt.sample is None:
            self._timed_out.append(attempt)
        if ending.has_only_proposals and attempt.sketch in self._searchable:
            self._searchable.remove(attempt.sketch)
        self.findings.ended(attempt, ending)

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

    def _lanes(self, sketch: str) -> int:
        """Returns how many parallel copies of the domain's own search run on a sketch."""
        return self._workers if self._has_lanes and self._sketches[sketch].concrete_only else 1

    def _may_beat(self, attempts: Sequence[Attempt], cutoff: float) -> list[Attempt]:
        """Returns the attempts whose sketches may still hold a description below `cutoff`."""
        return [attempt for attempt in attempts if self.findings.bounds[attempt.sketch] < cutoff - TOLERANCE]

    def _suits_background_search(self, solves: Sequence[Attempt]) -> bool:
        """Whether the general search can help these solves. A domain that proposes programs has a search of its own."""
        if not self._searchable or self.job.engine != "auto" or self.job.domain.has("upsynth_propose"):
            return False
        return any(not self._sketches[attempt.sketch].concrete_only for attempt in solves)

    def _solves(self, seconds: float) -> list[Task]:
        """Returns the next wave of solves. They get only a part of the time if other work is waiting."""
        cutoff = self.findings.solved_total
        waiting = self._may_beat(self._waiting, cutoff)
        wave, self._waiting = waiting[: self._wave_size], waiting[self._wave_size :]
        self._wave_size = max(self._wave_size, min(2 * self._wave_size, WIDEST_WAVE))
        if wave and wave[0].sample is not None:
            seconds /= math.ceil(len(wave) / self._workers)
        elif len(wave) > self._workers or self._waiting or self._may_beat(self._timed_out, cutoff):
            seconds /= 2
        elif self._workers == 1 and self._suits_background_search(wave):
            seconds *= ONLY_WORKER_SHARE
        return [self._solve_task(attempt, cutoff, seconds) for attempt in wave]

    def _retries(self, seconds: float) -> list[Task]:
        """Returns the solves that ran out of time, if they may still win and a quarter of their time is left."""
        cutoff = self.findings.total
        wave = [attempt for attempt in self._may_beat(self._timed_out, cutoff) if seconds > max(1, attempt.seconds) / 4]
        self._timed_out = []
        return [self._solve_task(attempt, cutoff, seconds) for attempt in wave]

    def _solve_task(self, attempt: Attempt, cutoff: float, seconds: float) -> Task:
        attempt.seconds = seconds
        job = evolve(self.job, sketch=attempt.sketch, sample=attempt.sample, cutoff=cutoff, seconds=seconds)
        return attempt, evolve(job, lane=attempt.lane, lanes=self._lanes(attempt.sketch), cores=self._workers)

    def _rounds(self, seconds: float) -> list[Task]:
        """Returns the next rounds of the general search, or none if it has ended or must leave time for retries."""
        findings, job = self.findings, self.job
        if self._general is None:
            self._general = CampaignJobs("search", job, findings, self._searchable, self._workers)
            if any(seconds > attempt.seconds / 2 for attempt in self._timed_out):
                self._seconds_for_retries = RETRY_SHARE * seconds
        total_to_beat = findings.total - TOLERANCE if job.top == 1 else findings.programs.last_total(job.top)
        self._general.drop_sketches_bounded_by(total_to_beat)
        tasks = self._general.next_jobs(job, findings.reproducible_total, seconds - self._seconds_for_retries)
        if self._general.campaign.is_over_budget and not findings.proven:
            findings.note(f"The search stopped at its budget of {job.budget:,} programs.")
        if tasks and seconds <= self._seconds_for_retries:
            findings.timed_out = True
            return []
        return tasks

    def _review(self, campaign: Campaign) -> None:
        """Records the general search's errors so far. Raises DomainError if many programs were tried and none ran."""
        self.findings.errors = errors = campaign.errors
        self.findings.timed_out |= campaign.cut_short
        has_tried_enough = campaign.spent > FUTILE_RUNS or campaign.bounds or campaign.cut_short
        if errors.programs and not errors.fine and self.findings.best is None and has_tried_enough:
            raise DomainError(f"a hook raised an error on every program that was tried: {errors.first}")

    def _enumerations(self, seconds: float) -> list[Task]:
        """Returns a job for each sketch that lists its runners-up, if alternatives are wanted."""
        findings, job = self.findings, self.job
        self._has_enumerated = True
        runs = min(allowed_runs(job.top), (job.budget or math.inf) - findings.programs_tried)
        if job.top == 1 or not self._searchable or runs <= 0 or seconds <= 0 or not findings.best:
            return []
        assert findings.best.solution
        request = Request(
            top=job.top,
            best_total=findings.total,
            best_length=findings.best.solution.bits.program,
            last_total=findings.programs.last_total(job.top),
            runs=runs / len(self._searchable),
        )
        job = evolve(job, request=request, cutoff=findings.total, seconds=seconds)
        return [(findings.island("enumeration", name, 0), evolve(job, sketch=name)) for name in self._searchable]


def _ransac_samples(job: Job, ransac: Ransac | None) -> Sequence[tuple[int, ...] | None]:
    """Returns the positions of the observations in each random sample, or no samples if all the data is to be used."""
    if ransac is None or ransac.size >= len(job.values):
        return []
    rng = Random(job.seed)
    return [tuple(rng.sample(range(len(job.values)), ransac.size)) for _ in range(ransac.rounds)]
