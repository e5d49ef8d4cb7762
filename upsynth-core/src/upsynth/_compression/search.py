"""Learns the subroutines that compress a set of trees: greedy construction, then local search by ruin and recreate.

A subroutine is a *pattern*, a tree with parameters such as `(f #0 1)`. Trees and patterns are hash-consed ints. A
`Candidate` is a pattern that a randomly chosen subtree, its *seed*, shares with others. The `Chart` keeps the cheapest
way to write every tree with the current library. It also keeps their `total` cost, the `uses` of each subtree that is
still written out, and `work`, a deterministic clock that limits the local search.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from graphlib import TopologicalSorter
from operator import attrgetter
from random import Random
from typing import NamedTuple

from upsynth._anytime.ruin_and_recreate import ruin_and_recreate
from upsynth._compression.candidates import Candidate
from upsynth._compression.chart import Chart
from upsynth._compression.prices import Prices
from upsynth._compression.tasks import Tasks
from upsynth._compression.trees import Trees
from upsynth._compression.tuning import TUNING

Compressed = tuple[list[int], list[int]]
"""The subroutines' bodies, each after those that it calls, and the programs. A call's label is its body's position."""


class _Snapshot(NamedTuple):
    """A state of the local search. The chart follows from the library."""

    total: float
    library: list[int]


class Compressor:
    """Finds the subroutines that make `programs` shortest, or rewrites the programs with given ones.

    A pattern becomes a subroutine only if `admits` returns true for it. `tasks` names the task that each program
    solves. If it is given, each subroutine must be used by two tasks, or by a program whose task is None.
    """

    def __init__(
        self,
        trees: Trees,
        programs: Sequence[int],
        prices: Prices,
        seed: int = 0,
        admits: Callable[[int], bool] = lambda pattern: True,
        tasks: Sequence[Hashable] | None = None,
    ) -> None:
        self._programs, self._admits = programs, admits
        self._chart = Chart(trees, programs, prices)
        self._tasks = Tasks(self._chart, programs, tasks)
        self._rng = Random(seed)
        self._uncompressed_total = self._chart.total

    def search(self, deadline: float, effort: float = 1.0) -> Iterator[Compressed]:
        """Yields the greedy library, and then the best that local search finds. Its work is proportional to `effort`.

        At `deadline`, a time on the clock of `time.monotonic`, it yields the best so far and raises TimeoutError.
        """
        for arity in TUNING.arity_schedule:
            self._grow(min(arity, self._chart.prices.arity), deadline)
        yield self._compressed()
        finished = time.monotonic() < deadline
        if finished and effort and self._chart.library:
            finished = self._improve(effort, deadline)
            yield self._compressed()
        if not finished:
            raise TimeoutError

    def rewrite(self, patterns: Sequence[int]) -> list[int]:
        """Returns the programs at their shortest with these subroutines, whose bodies have no calls left in them."""
        for pattern in dict.fromkeys(patterns):
            self._chart.add_free(pattern)
        rewritten = self._cheapest_forms(patterns)
        return [rewritten.get(program, program) for program in self._programs]

    def _compressed(self) -> Compressed:
        """Returns the current library and the programs rewritten with it."""
        chart = self._chart
        # Pruning checks only subroutines that lost a use, and one may also have swapped a use for another task's.
        while unshared := [pattern for pattern in chart.library if not self._tasks.serves_two(pattern)]:
            chart.drop(unshared[0])
            self._prune()
        callees = {pattern: chart.callees(pattern) for pattern in chart.library}
        patterns = list(TopologicalSorter(callees).static_order())
        rewritten = self._cheapest_forms(patterns)
        bodies = [rewritten[chart.library[pattern]] for pattern in patterns]
        return bodies, [rewritten.get(program, program) for program in self._programs]

    def _cheapest_forms(self, patterns: Sequence[int]) -> dict[int, int]:
        """Returns each tree in use as it is written, with a call labelled by its subroutine's place in `patterns`."""
        chart, trees = self._chart, self._chart.trees
        numbers = {pattern: number for number, pattern in enumerate(patterns)}
        rewritten: dict[int, int] = {}
        for tree in sorted(chart.uses, key=trees.height.__getitem__):
            operator, operands = chart.best[tree]
            label = numbers[operator] if isinstance(operator, int) else operator
            rewritten[tree] = trees.add(label, tuple([rewritten.get(operand, operand) for operand in operands]))
        return rewritten

    def _grow(self, arity: float, deadline: float) -> None:
        """Adds the best candidates of random seeds, until many seeds in a row have saved nothing."""
        chart = self._chart
        fruitless, least_total = 0, chart.total
        while chart.uses and fruitless < TUNING.patience + TUNING.patience_share * len(chart.uses):
            # Seeds are drawn many at a time, since each draw lists all the trees in use.
            count = int(TUNING.patience_share * len(chart.uses)) + TUNING.seeds_per_step
            seeds = self._sample(list(chart.uses), count)
            for first in range(0, len(seeds), TUNING.seeds_per_step):
                if time.monotonic() >= deadline:
                    return
                if self._add_best(seeds[first : first + TUNING.seeds_per_step], arity):
                    self._prune()
                fruitless = 0 if chart.total < least_total else fruitless + TUNING.seeds_per_step
                least_total = min(least_total, chart.total)

    def _improve(self, effort: float, deadline: float) -> bool:
        """Runs the local search, which undoes any move that raises the total. Returns whether it ended in time."""
        chart = self._chart
        first_work = chart.work
        # Local search rearranges what the library already saves. Where that is a small share, it has little to gain.
        saved_share = 1 - chart.total / self._uncompressed_total if chart.total < self._uncompressed_total else 0.0
        allowed_work = 1 + effort * TUNING.work_scale * len(chart.uses) ** TUNING.work_exponent * saved_share**2

        def progress() -> float:
            return float((chart.work - first_work) / allowed_work) if time.monotonic() < deadline else 1.0

        ruin_and_recreate(self._snapshot(), self._move, attrgetter("total"), progress, self._rng, restore=self._restore)
        return bool(chart.work - first_work >= allowed_work)

    def _move(self, current: _Snapshot) -> _Snapshot | None:
        """Drops a random subroutine, and adds others whose seeds are among the trees that have changed."""
        chart = self._chart
        chart.work += 10 + len(current.library) // 50
        if not current.library:
            return None
        chart.changed.clear()
        chart.drop(self._rng.choice(current.library))
        for _ in range(TUNING.max_replacements):
            changed = [tree for tree in chart.changed if tree in chart.uses]
            if not self._add_best(self._sample(changed, TUNING.seeds_per_step), chart.prices.arity):
                break
        self._prune()
        return self._snapshot()

    def _sample(self, trees: list[int], count: int) -> list[int]:
        self._chart.work += 1 + len(trees) // 200
        return self._rng.sample(trees, count) if len(trees) > count else trees

    def _add_best(self, seeds: list[int], arity: float) -> bool:
        """Adds the most promising of the seeds' candidates that can be added. Returns whether there was one."""
        chart, sole_task = self._chart, self._tasks.sole_task
        candidates = [Candidate(chart, seed, sole_task, arity, self._rng) for seed in seeds if seed in chart.uses]
        best_first = sorted(candidates, key=lambda candidate: -candidate.utility)
        return any(self._add(candidate) for candidate in best_first)

    def _add(self, candidate: Candidate) -> bool:
        """Adds the candidate to the library, if it promises to save something and is new. Returns whether it did."""
        if candidate.utility <= 0:
            return False
        chart, pattern = self._chart, candidate.pattern()
        if pattern in chart.library or not self._admits(pattern) or not chart.add(pattern):
            return False
        chart.weakened[pattern] = None  # Its utility was only an estimate, so pruning must check it.
        return True

    def _prune(self) -> None:
        """Drops the subroutines that have lost uses, and now cost more than they save or serve only one task."""
        chart, tried = self._chart, set()
        while chart.weakened:
            weakened = [pattern for pattern in chart.weakened if isinstance(pattern, int) and pattern in chart.library]
            chart.weakened.clear()
            # The newest subroutine is judged last, since it may pay only once those that it replaces are gone.
            newest = next(reversed(chart.library), None)
            ranked = sorted((pattern == newest, chart.utility(pattern), pattern) for pattern in weakened)
            for _, utility, pattern in ranked:
                if not self._tasks.serves_two(pattern):
                    chart.drop(pattern)
                elif utility <= 0 and pattern not in tried and chart.utility(pattern) <= 0:
                    # The utility is estimated again after the earlier drops, and then checked by dropping.
                    tried.add(pattern)
                    before = chart.total
                    chart.drop(pattern)
                    if chart.total > before:
                        chart.add(pattern)

    def _snapshot(self) -> _Snapshot:
        return _Snapshot(self._chart.total, list(self._chart.library))

    def _restore(self, snapshot: _Snapshot) -> None:
        chart, wanted = self._chart, set(snapshot.library)
        for pattern in snapshot.library:
            if pattern not in chart.library:
                chart.add(pattern)
        for pattern in [pattern for pattern in chart.library if pattern not in wanted]:
            chart.drop(pattern)
        chart.weakened.clear()
