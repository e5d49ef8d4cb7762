"""Learns a mixture by sampling, splitting and merging groups of observations.

The method follows multi-model fitting, such as PEARL (Isack and Boykov, 2012). Each round fits a program to each of a
few groups, by an ordinary solve, and scores it on all the data. The mixture is the cheapest selection from all the
programs so far. It suggests the next round's groups.
"""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import cycle, islice
from random import Random
from typing import NamedTuple, Protocol

import numpy as np
from attrs import evolve, frozen

from upsynth._data.datasets import Dataset
from upsynth._errors import DomainError, Interrupted, NoProgramError
from upsynth._model.mixtures.candidates import Candidate, infer_missing
from upsynth._model.mixtures.mixture import Mixture, mixture_of
from upsynth._model.mixtures.selection import NO_PROGRAM, Selection, Selector
from upsynth._model.model import Model
from upsynth._scheduling.findings import Progress, Stopped
from upsynth._scheduling.workers import Workers


@frozen
class MixtureSchedule:
    """The constants of the search. Shares are of the whole time-out."""

    first_share: float = 0.12
    """For the first fit, of one program to all the data."""
    round_share: float = 0.08
    """For the fits of one round."""
    inference_share: float = 0.02
    """For scoring one round's programs on the observations that they were not fitted to."""
    refits: int = 2
    """The most fits in a round that go on from a known program."""
    fits: int = 4
    """All the fits in a round. It does not depend on the number of workers, so neither do the groups."""
    sample_sizes: tuple[int, ...] = (3, 1, 5, 2)
    """Taken in turn. A small sample is more often from one source, and a large one says more about it."""
    patience: int = 6
    """The search ends after so many rounds in a row with no gain."""
    proposed_at_once: int = 16
    """So many of the groups that a domain proposes are fitted side by side."""


SCHEDULE = MixtureSchedule()
NOTHING_FOUND = "no program was found for any group of the observations; try a longer --timeout or looser noise"


class Group(NamedTuple):
    """The positions of some observations, in order, and the candidate from which their fit starts, if any."""

    members: tuple[int, ...]
    start: int | None = None


class Fit(Protocol):
    """Learns a model of each data set, from the model beside it if there is one. None means that none was found."""

    def __call__(
        self, tasks: Sequence[tuple[Dataset, Model | None]], seconds: float, seed: int, plain: bool
    ) -> list[Model | None]:
        """With `plain`, only the general search is used."""


def _subset(dataset: Dataset, members: Iterable[int]) -> Dataset:
    return evolve(dataset, observations=[dataset.observations[member] for member in members], notes=())


def _notes(dataset: Dataset, parts: Sequence[tuple[Sequence[int], Model]]) -> tuple[str, ...]:
    """Returns the data's notes, and one more if some observations are in no part."""
    if missing := len(dataset.observations) - sum(len(members) for members, _ in parts):
        return (*dataset.notes, f"No program was found for {missing:,} of the observations. The bits leave them out.")
    return dataset.notes


def fit_proposed(
    dataset: Dataset, groups: Iterable[Iterable[int]], fit: Fit, start: float, timeout: float, seed: int
) -> Mixture:
    """Returns the mixture with a program for each group that a domain proposed. `start` is on `time.monotonic`."""
    waiting = sorted(filter(None, map(sorted, groups)), key=len, reverse=True)
    if sorted(member for members in waiting for member in members) != list(range(len(dataset.observations))):
        raise DomainError("upsynth_groups must put each observation's position in exactly one group")
    parts: list[tuple[Sequence[int], Model]] = []
    stopped: Stopped = "finished"
    try:
        while waiting and (seconds_left := start + timeout - time.monotonic()) > 0:
            batch = waiting[: SCHEDULE.proposed_at_once]
            seconds = seconds_left * sum(map(len, batch)) / sum(map(len, waiting))
            models = fit([(_subset(dataset, members), None) for members in batch], seconds, seed, False)
            parts += [(members, model) for members, model in zip(batch, models, strict=True) if model]
            del waiting[: len(batch)]
    except KeyboardInterrupt:
        stopped = "interrupt"
    if stopped == "finished" and (waiting or any(model.stopped == "time-out" for _, model in parts)):
        stopped = "time-out"
    if not parts:
        raise Interrupted if stopped == "interrupt" else NoProgramError(NOTHING_FOUND, timed_out=stopped == "time-out")
    facts = {"seconds": time.monotonic() - start, "stopped": stopped, "notes": _notes(dataset, parts)}
    mixture = mixture_of(dataset.observations, parts, separate_strays=True, **facts)
    if stopped == "interrupt":
        raise Interrupted(mixture)
    return mixture


class MixtureSearch:
    """The search for one data set's mixture, of `count` programs or, if that is None, of the best number."""

    def __init__(
        self, dataset: Dataset, count: int | None, fit: Fit, workers: Workers, timeout: float, seed: int
    ) -> None:
        self._dataset, self._count, self._fit, self._workers, self._timeout = dataset, count, fit, workers, timeout
        self._values = [observation.value for observation in dataset.observations]
        self._rng = Random(seed)
        self._start = time.monotonic()
        self._candidates: list[Candidate] = []
        self._best = Selection(frozenset(), np.full(len(self._values), NO_PROGRAM), (count or 0, len(self._values)), 0)
        self._fitted: set[Group] = set()
        self._settled: set[tuple[int, ...]] = set()
        """The groups whose fit ended before its time did, so that another would gain nothing."""
        self._promising: list[Group] = []
        """For each new program that was not selected, a larger group that it may suit."""
        self._plain = False
        self._programs_tried = 0
        self._sample_sizes = cycle(SCHEDULE.sample_sizes)
        self._moves = cycle([self._worst_part, self._sample, self._best_part, self._sample, self._merged])

    def run(self, report: Callable[[Progress], None] | None) -> Mixture:
        """Returns the best mixture. Raises NoProgramError if there is none, and Interrupted on Ctrl-C."""
        try:
            self._round([Group(tuple(range(len(self._values))))], SCHEDULE.first_share)
            self._plain = self._solvers_are_slow()
            idle_rounds = 0
            while idle_rounds < SCHEDULE.patience and self._seconds_left() > SCHEDULE.inference_share * self._timeout:
                before = self._best
                if report:
                    report(Progress(time.monotonic() - self._start, before.bits if before.chosen else None, None))
                self._round(self._next_groups(), SCHEDULE.round_share)
                idle_rounds = 0 if self._best.beats(before) else idle_rounds + 1
        except KeyboardInterrupt:
            raise Interrupted(self._mixture("interrupt") if self._best.chosen else None) from None
        timed_out = idle_rounds < SCHEDULE.patience
        if not self._best.chosen:
            raise NoProgramError(NOTHING_FOUND, timed_out=timed_out)
        return self._mixture("time-out" if timed_out else "finished")

    def _seconds_left(self) -> float:
        return self._start + self._timeout - time.monotonic()

    def _solvers_are_slow(self) -> bool:
        """Whether the first fit came from the general search, or found nothing in its time.

        The later fits are shorter still, and then should not wait for a solver.
        """
        if self._candidates:
            return self._candidates[0].model.route == "search"
        return time.monotonic() - self._start >= SCHEDULE.first_share * self._timeout

    def _round(self, groups: Sequence[Group], share: float) -> None:
        """Fits a program to each group, scores the new ones on all the data, and selects the mixture again."""
        inference_seconds = SCHEDULE.inference_share * self._timeout
        seconds = min(share * self._timeout, self._seconds_left() - inference_seconds / 2)
        tasks = [(_subset(self._dataset, group.members), self._starting_model(group)) for group in groups]
        models = self._fit(tasks, seconds, self._rng.randrange(2**31), self._plain)
        known = len(self._candidates)
        self._fitted.update(groups)
        fitted = [(group, self._keep(group, model)) for group, model in zip(groups, models, strict=True) if model]
        if not fitted:
            return
        deadline = self._start + self._timeout
        infer_missing(self._candidates[known:], self._values, self._workers, inference_seconds, deadline)
        program_bits = np.array([candidate.model.bits.program for candidate in self._candidates])
        selector = Selector(program_bits, self._costs(), self._count)
        self._best = selector.best(self._best.chosen, [index for _, index in fitted])
        rejected = [(group, index) for group, index in fitted if index >= known and index not in self._best.chosen]
        self._promising = [self._grown(group, index) for group, index in rejected] if self._best.chosen else []

    def _starting_model(self, group: Group) -> Model | None:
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
            self._candidates.append(Candidate(model, self._dataset.observations))
        self._candidates[index].offer(group.members, model.inputs)
        return index

    def _costs(self) -> np.ndarray:
        return np.array([candidate.costs for candidate in self._candidates])

    def _current_costs(self) -> np.ndarray:
        """Returns each observation's bits under its program in the mixture, which are infinite if it has none."""
        owners = self._best.owners.tolist()
        return np.array(
            [math.inf if owner == NO_PROGRAM else self._candidates[owner].costs[i] for i, owner in enumerate(owners)]
        )

    def _next_groups(self) -> list[Group]:
        """Returns a round's groups: first some that go on from a known program, and then new ones."""
        components = [Group(self._best.members(index), index) for index in sorted(self._best.chosen)]
        self._rng.shuffle(components)
        merged = [self._merged()] if len(components) > 2 else []
        untried = [group for group in (*merged, *components, *self._promising) if group not in self._fitted]
        refits = [group for group in (*untried, *components) if group.members not in self._settled]
        groups = {group.members: group for group in refits[: SCHEDULE.refits]}
        # Small data has few groups, so the number of draws is limited.
        for group in islice(self._new_groups(), 5 * SCHEDULE.fits):
            if group.members and group.members not in self._settled:
                groups.setdefault(group.members, group)
            if len(groups) == SCHEDULE.fits:
                break
        return list(groups.values())

    def _new_groups(self) -> Iterator[Group]:
        for move in self._moves:
            yield move() if self._best.chosen else self._sample()

    def _ranked_members(self) -> tuple[list[int], int]:
        """Returns the members of a random observation's group, cheapest first, and the size of a part to split off."""
        members = self._best.members(int(self._rng.choice(self._best.owners.tolist())))
        size = math.ceil(len(members) * self._rng.uniform(1 / 4, 1 / 2))
        return sorted(members, key=self._current_costs().__getitem__), size

    def _worst_part(self) -> Group:
        """Returns the members of a component that it explains worst."""
        members, size = self._ranked_members()
        return Group(tuple(sorted(members[-size:])))

    def _best_part(self) -> Group:
        """Returns the members of a component that it explains best, whose program the others may have distorted."""
        members, size = self._ranked_members()
        return Group(tuple(sorted(members[:size])))

    def _merged(self) -> Group:
        """Returns the members of two components that lose little by sharing a program, or none if there is only one.

        Two components are drawn at random, and the one that another's program explains better gives up its own.
        """
        if len(self._best.chosen) < 2:
            return Group(())
        members = {index: list(self._best.members(index)) for index in sorted(self._best.chosen)}
        costs = self._costs()

        def loss(pair: tuple[int, int]) -> float:
            kept, lost = pair
            return float((costs[kept, members[lost]] - costs[lost, members[lost]]).sum())

        pairs = [(kept, lost) for lost in self._rng.sample(list(members), 2) for kept in members if kept != lost]
        kept, lost = min(pairs, key=loss)
        return Group(tuple(sorted(members[kept] + members[lost])), kept)

    def _sample(self) -> Group:
        """Returns an observation and its nearest neighbours: those that the candidates so far rank as they rank it.

        The observation is the worse explained of two random ones, or one that has no program.
        """
        positions = list(range(len(self._values)))
        self._rng.shuffle(positions)  # This breaks ties.
        if self._candidates:
            impossible = self._best.members(NO_PROGRAM)
            centre = max(positions[:2], key=self._current_costs().__getitem__)
            centre = self._rng.choice(impossible) if impossible else centre
            costs = self._costs()
            ranks = np.array([np.searchsorted(np.sort(row), row) for row in costs], dtype=float)
            distances = np.abs(ranks - ranks[:, [centre]]).sum(axis=0)
            positions.sort(key=lambda position: (position != centre, distances[position]))
        return Group(tuple(sorted(positions[: next(self._sample_sizes)])))

    def _grown(self, group: Group, index: int) -> Group:
        """Returns the observations that lose least by a candidate: twice its group, or all that gain if more do."""
        costs = self._candidates[index].costs
        possible = np.flatnonzero(np.isfinite(costs))
        losses = costs[possible] - self._current_costs()[possible]
        size = max(min(2 * len(group.members), len(costs) // 2), int((losses < 0).sum()), 1)
        return Group(tuple(sorted(possible[np.argsort(losses, kind="stable")[:size]].tolist())), index)

    def _mixture(self, stopped: Stopped) -> Mixture:
        members = {index: self._best.members(index) for index in self._best.chosen}
        parts = [(positions, self._candidates[index].model_of(positions)) for index, positions in members.items()]
        notes = _notes(self._dataset, parts)
        if self._count and len(parts) < self._count:
            notes += (f"Of the {self._count} programs asked for, only {len(parts)} suited any observation best.",)
        return mixture_of(
            self._dataset.observations,
            parts,
            separate_strays=self._count is None,
            seconds=time.monotonic() - self._start,
            stopped=stopped,
            notes=notes,
            programs_tried=self._programs_tried,
        )
