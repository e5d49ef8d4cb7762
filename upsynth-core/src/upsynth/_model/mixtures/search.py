"""Searches for a mixture of programs, by multi-model fitting as in PEARL (Isack and Boykov, 2012).

Each round fits a program to each of a few groups of observations, and scores it on all the data. Every program so far
is a candidate. The mixture is the cheapest selection of candidates, which are then called components, and it suggests
the next round's groups. A fit uses an exact solver if the domain allows, and otherwise the stochastic general search.

There are two kinds of round. An exploring round gives a short fit to each of several new groups: even a poor program
tends to tell the sources apart. A refining round gives a long fit to the components that fit their members badly, as
measured by their excess noise: the share of their bits that a perfect fit would save.
"""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from random import Random

import numpy as np
from attrs import evolve, frozen

from upsynth._errors import Interrupted, NoProgramError
from upsynth._model.mixtures.candidates import CandidateProgram, infer_missing
from upsynth._model.mixtures.fitting import NOTHING_FOUND, GroupFitter
from upsynth._model.mixtures.groups import Group, Moves
from upsynth._model.mixtures.mixture import Mixture, mixture_of
from upsynth._model.mixtures.selection import NO_PROGRAM, Selection, Selector
from upsynth._model.model import Model
from upsynth._objective.counts import CountedValues, counts_of
from upsynth._scheduling.findings import Progress, Stopped


@frozen
class MixtureSchedule:
    """The constants of the search. A share is one of the whole time-out, unless it is said to be one of noise."""

    first_share: float = 0.1
    """For the first fit, of one program to all the data."""
    inference_share: float = 0.015
    """For scoring one round's programs on the observations that they were not fitted to."""

    exploring_fits: int = 4
    """The fits of an exploring round. It does not depend on the number of workers, so neither do the groups."""
    continued_fits: int = 2
    """The most of those that go on from a known program, or are of an observation that has none."""
    exploring_share: float = 0.04
    """For those fits, by the general search, which uses all the time that it gets."""
    solver_exploring_share: float = 0.1
    """For those fits by a solver, which usually ends sooner."""
    solver_samples: int = 4
    """While a component is mostly noise, a solver fits so many more samples a round. It is quick on a small one."""

    refining_fits: int = 2
    refining_share: float = 0.1
    """For the fits of the first refining round."""
    refining_growth: float = 1.3
    """Each later one is this many times as long as the last, since a hard program needs one long search."""
    explained_noise: float = 0.4
    """A component whose bits have a smaller share of excess noise is not refined."""
    unexplained_noise: float = 0.55
    """One with a larger share is refined until its search ends. In between, it is refined for as long as it gains."""

    least_gain: float = 1.0
    """A gain of fewer bits does not count as progress."""
    patience: int = 8
    """With nothing to refine, the search ends after so many rounds with no gain."""
    patience_share: float = 0.2
    """It also ends after this share of the time with no gain."""
    explained_patience: int = 2
    """If every component is explained, it ends after so many rounds with no gain."""


SCHEDULE = MixtureSchedule()
DRAWS_PER_GROUP = 5
"""Small data has few different groups, so the number of tries to find a new one is limited."""


class MixtureSearch:
    """The search for one data set's mixture, of `count` programs or, if that is None, of the best number."""

    def __init__(self, fitter: GroupFitter, count: int | None) -> None:
        self._fitter, self._count, self._timeout = fitter, count, fitter.effort.timeout
        self._values = CountedValues.of(fitter.dataset.observations)
        self._rng = Random(fitter.effort.seed)
        self._start = self._time_of_gain = time.monotonic()
        self._idle_rounds = 0
        self._programs_tried = 0
        self._refining_share = SCHEDULE.refining_share
        self._candidates: list[CandidateProgram] = []
        size = len(self._values)
        self._best = Selection(frozenset(), np.full(size, NO_PROGRAM), count or 0, impossible=size, bits=0)
        self._moves = Moves(self._best, self._rng)
        self._fitted: set[Group] = set()
        self._settled: set[tuple[int, ...]] = set()
        """The groups whose fit ended before its time did, so that another would gain nothing."""
        self._impossible: list[set[int]] = []
        """The groups that no program can produce, as has been proven."""
        self._refinements = Counter[Group]()
        """How often each component was refined. One that gains has another program, and so starts again from 0."""
        self._noise_shares: dict[Group, float] = {}
        """For each component of the mixture, the share of its bits that is excess noise."""
        self._promising: list[Group] = []
        """For each new program that was not selected, a larger group that it may suit."""

    def run(self) -> Mixture:
        """Returns the best mixture. Raises NoProgramError if there is none, and Interrupted on Ctrl-C."""
        try:
            self._fit_whole()
            while self._has_time() and not self._has_converged():
                share = SCHEDULE.solver_exploring_share if self._uses_solver else SCHEDULE.exploring_share
                self._round(self._groups_to_explore(), share)
                if self._has_time() and (groups := self._groups_to_refine()):
                    self._refinements.update(groups)
                    self._round(groups, self._refining_share)
                    self._refining_share *= SCHEDULE.refining_growth
        except KeyboardInterrupt:
            raise Interrupted(self._mixture("interrupt") if self._best.chosen else None) from None
        if not self._best.chosen:
            raise NoProgramError(NOTHING_FOUND, timed_out=not self._has_converged())
        return self._mixture("finished" if self._has_converged() else "time-out")

    def _fit_whole(self) -> None:
        """Fits one program to all the data. If no solver does that in time, the shorter fits will not wait for one."""
        self._round([Group(tuple(range(len(self._values))))], SCHEDULE.first_share)
        if self._candidates:
            needs_search = self._candidates[0].model.route == "search"
        else:
            needs_search = self._elapsed() >= SCHEDULE.first_share * self._timeout
        if needs_search and self._fitter.effort.engine != "reference":
            self._fitter = evolve(self._fitter, effort=evolve(self._fitter.effort, engine="search"))

    @property
    def _uses_solver(self) -> bool:
        return self._fitter.effort.engine != "search"

    def _elapsed(self) -> float:
        return time.monotonic() - self._start

    def _has_time(self) -> bool:
        """Whether another round can start: it needs time for a minimal fit, and as much again to score its programs."""
        return self._elapsed() < (1 - 2 * SCHEDULE.inference_share) * self._timeout

    def _has_converged(self) -> bool:
        """Whether nothing is left to refine, and the search has gone long enough without a gain."""
        if self._groups_to_refine():
            return False
        if self._idle_rounds >= SCHEDULE.patience:
            return True
        if self._best.missing_programs or self._uncovered() or self._idle_rounds < SCHEDULE.explained_patience:
            return False
        return self._is_explained() or time.monotonic() - self._time_of_gain > SCHEDULE.patience_share * self._timeout

    def _is_explained(self) -> bool:
        return all(share < SCHEDULE.explained_noise for share in self._noise_shares.values())

    def _is_open(self, group: Group) -> bool:
        """Whether a fit to the group may still find something."""
        is_impossible = any(part.issubset(group.members) for part in self._impossible)
        return bool(group.members) and group.members not in self._settled and not is_impossible

    def _uncovered(self) -> list[Group]:
        """Returns a group for each observation that has no program, unless it has been fitted alone."""
        return list(filter(self._is_open, (Group((position,)) for position in self._best.members(NO_PROGRAM))))

    def _groups_to_refine(self) -> list[Group]:
        """Returns the components that a long fit may improve, because they have much excess noise."""

        def is_doubtful(group: Group) -> bool:
            noise_limit = SCHEDULE.unexplained_noise if self._refinements[group] else SCHEDULE.explained_noise
            return self._is_open(group) and self._noise_shares[group] >= noise_limit

        # A larger component goes first, until it has had more than its share of the refinements.
        doubtful = filter(is_doubtful, self._noise_shares)
        ranked = sorted(doubtful, key=lambda group: (1 + self._refinements[group]) / len(group.members))
        return ranked[: SCHEDULE.refining_fits]

    def _groups_to_explore(self) -> list[Group]:
        """Returns a round's groups: first some that go on from a known program, and then new ones."""
        to_refine = self._groups_to_refine()
        components = [group for group in self._noise_shares if group not in to_refine]
        self._rng.shuffle(components)
        merged = [self._moves.merged()] if len(self._best.chosen) > 2 else []
        continued = [
            group
            for group in (*merged, *components, *self._promising, *self._uncovered())
            if group not in self._fitted and self._is_open(group)
        ]
        draws = islice(self._moves.new_groups(), DRAWS_PER_GROUP * SCHEDULE.exploring_fits)
        groups = self._open_groups(chain(continued[: SCHEDULE.continued_fits], draws), SCHEDULE.exploring_fits)
        if not self._uses_solver or self._is_explained():
            return groups
        samples = (self._moves.sample() for _ in range(DRAWS_PER_GROUP * SCHEDULE.solver_samples))
        return self._open_groups(chain(groups, samples), SCHEDULE.exploring_fits + SCHEDULE.solver_samples)

    def _open_groups(self, groups: Iterable[Group], most: int) -> list[Group]:
        """Returns the first groups that have different members, and for which another fit may find something."""
        kept: dict[tuple[int, ...], Group] = {}
        for group in groups:
            if self._is_open(group):
                kept.setdefault(group.members, group)
            if len(kept) == most:
                break
        return list(kept.values())

    def _round(self, groups: Sequence[Group], share: float) -> None:
        """Fits a program to each group, scores the new ones on all the data, and selects the mixture again."""
        before, first_new = self._best, len(self._candidates)
        if report := self._fitter.effort.progress:
            report(Progress(self._elapsed(), before.bits if before.chosen else None, None))
        inference_seconds = SCHEDULE.inference_share * self._timeout
        seconds = min(share * self._timeout, self._timeout - self._elapsed() - inference_seconds)
        tasks = [(group.members, self._starting_model(group)) for group in groups]
        results = self._fitter.fit(tasks, max(seconds, inference_seconds), self._rng.randrange(2**31))
        self._fitted.update(groups)
        fitted: dict[Group, int] = {}  # The index of each group's program among the candidates.
        for group, result in zip(groups, results, strict=True):
            if isinstance(result, Model):
                fitted[group] = self._keep(group, result)
            elif result.proven:
                self._impossible.append(set(group.members))
        if fitted:
            deadline = self._start + self._timeout
            infer_missing(self._candidates[first_new:], self._values, self._fitter.workers, inference_seconds, deadline)
            self._select(list(fitted.values()))
            rejected = set(range(first_new, len(self._candidates))) - self._best.chosen
            self._promising = self._moves.grown({group: index for group, index in fitted.items() if index in rejected})
        if self._best.beats(before, SCHEDULE.least_gain):
            self._idle_rounds, self._time_of_gain = 0, time.monotonic()
        else:
            self._idle_rounds += 1

    def _starting_model(self, group: Group) -> Model | None:
        """Returns the model from which a group's fit goes on, if it names one that can produce all its members."""
        if group.start is None or np.isinf(self._candidates[group.start].costs[list(group.members)]).any():
            return None
        return self._candidates[group.start].model_of(group.members)

    def _keep(self, group: Group, model: Model) -> int:
        """Records a group's model among the candidates, and returns its index there."""
        self._programs_tried += model.programs_tried
        if model.stopped == "finished":
            self._settled.add(group.members)
        same = (index for index, candidate in enumerate(self._candidates) if candidate.has_program_of(model))
        index = next(same, len(self._candidates))
        if index == len(self._candidates):
            self._candidates.append(CandidateProgram(model, self._fitter.dataset.observations))
        self._candidates[index].offer(dict(zip(group.members, model.inputs, strict=True)))
        return index

    def _select(self, fresh: Sequence[int]) -> None:
        """Selects the cheapest mixture again, now that the candidates `fresh` are new or have better inputs."""
        program_bits = np.array([candidate.model.bits.program for candidate in self._candidates])
        costs = np.array([candidate.costs for candidate in self._candidates])
        selector = Selector(program_bits, costs, np.array(counts_of(self._values), dtype=float), self._count)
        self._best = selector.best(self._best.chosen, fresh)
        self._moves.update(self._best, costs)
        self._noise_shares = {
            Group(members, index): self._candidates[index].unexplained_share(members)
            for index, members in self._best.groups().items()
        }

    def _mixture(self, stopped: Stopped) -> Mixture:
        """Returns the best selection so far as the result. `stopped` says why the search ended."""
        parts = [(members, self._candidates[index].model_of(members)) for index, members in self._best.groups().items()]
        notes = []
        if self._count and len(parts) < self._count:
            notes.append(f"Of the {self._count} programs asked for, only {len(parts)} suited any observation best.")
        return mixture_of(
            self._fitter.dataset,
            parts,
            separate_strays=self._count is None,
            seconds=self._elapsed(),
            stopped=stopped,
            notes=notes,
            programs_tried=self._programs_tried,
        )
