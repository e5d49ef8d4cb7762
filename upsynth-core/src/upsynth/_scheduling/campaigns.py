"""Runs the general search as jobs on the workers.

The general search is an island model. A `Campaign` plans it as a series of rounds, one for each island at a time, and
needs the outcomes of all of those before it plans the next ones. Here each round becomes a job.
"""

from __future__ import annotations

from collections.abc import Sequence

from attrs import evolve

from upsynth._engines.search.campaign import Campaign, Outcome, Round, Seed
from upsynth._language.equality import places_of
from upsynth._scheduling.findings import Attempt, Findings, Kind
from upsynth._scheduling.jobs import Job

LEAST_ISLANDS = 2
"""One island receives the others' best programs, so the model needs two even on one worker."""


class CampaignJobs:
    """A campaign on some sketches, which starts from the programs that the `findings` have so far."""

    def __init__(self, kind: Kind, job: Job, findings: Findings, sketches: Sequence[str], workers: int) -> None:
        self._kind, self._findings = kind, findings
        seeds = dict.fromkeys(sketches, _seeds(job, findings) if sketches else [])
        self.campaign = Campaign(seeds, max(LEAST_ISLANDS, workers), job.seed, job.top, job.budget)
        self._rounds: dict[Attempt, Round] = {}
        self._outcomes: dict[Attempt, Outcome] = {}

    @property
    def is_running(self) -> bool:
        """Whether a round has been handed out and has not ended."""
        return len(self._outcomes) < len(self._rounds)

    def drop_sketches_bounded_by(self, total: float) -> None:
        """Stops searching each sketch that is proven to have no description shorter than `total`."""
        for sketch, bound in self._findings.bounds.items():
            if bound >= total:
                self.campaign.drop(sketch)

    def next_jobs(self, job: Job, best_total: float, seconds: float) -> list[tuple[Attempt, Job]]:
        """Returns a copy of `job` for each of the next rounds, or none if the campaign is over."""
        tasks = []
        for work in self.campaign.next_rounds(best_total):
            attempt = self._findings.island(self._kind, work.sketch, work.island)
            self._rounds[attempt] = work
            tasks.append((attempt, evolve(job, sketch=work.sketch, round=work, cutoff=best_total, seconds=seconds)))
        return tasks

    def ended(self, attempt: Attempt, outcome: Outcome) -> None:
        self._outcomes[attempt] = outcome

    def record_outcomes(self) -> bool:
        """If all the rounds have ended, gives their outcomes to the campaign, records its bounds and returns True."""
        if not self._rounds or self.is_running:
            return False
        self.campaign.record([(work, self._outcomes[attempt]) for attempt, work in self._rounds.items()])
        self._rounds, self._outcomes = {}, {}
        for sketch, bound in self.campaign.bounds.items():
            self._findings.prove(sketch, bound, "search")
        return True


def _seeds(job: Job, findings: Findings) -> list[Seed]:
    """Returns the programs to start from: the best of each solve, and the one that the user gave."""
    places = places_of(job.values)
    solutions = [attempt.solution for attempt in findings.solves if attempt.solution]
    seeds = [Seed(solution.program, dict(zip(places, solution.inputs, strict=True))) for solution in solutions]
    return [*seeds, Seed(job.start[0])] if job.start else seeds
