"""The search for a library: grow it greedily, then again and again tear out a few subroutines and grow it back."""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from graphlib import TopologicalSorter
from random import Random

from upsynth._compression.candidates import Candidate
from upsynth._compression.chart import Chart, Prices
from upsynth._compression.trees import Trees

BATCH = 3
"""Growing takes the best of this few candidates. The very best are wide and shallow, and lead to worse libraries."""
PATIENCE = 64
"""Growing ends when this many trees in a row, and an eighth of those in use, give nothing."""
WORK, GROWTH = 2000, 0.9
"""The annealing's steps, on the chart's clock, are WORK times this power of the trees in use. Twice as many save under
1% more. The power is below 1 because a step is slower in a larger chart."""
VICTIMS = 4
"""Of so many subroutines, a move drops the one that has had the least work, which is often new or quick to replace."""
SEEDS = 8
"""How many candidates are compared for each subroutine that is grown back."""
FORCED, MORE_DROPPED = 0.5, 0.35
"""The chances that a move adds before it drops, and that it drops one more."""
HEAT, NOISE, SLACK = 0.6, 2.0, 2.0
"""In parameters' prices: the first temperature, the blur on a candidate's gain, and the loss at which one is forced."""

Written = tuple[list[int], list[int]]
"""The subroutines' bodies, each after those that it calls, and the programs. A call's label is its body's position."""


class Compressor:
    """Finds the subroutines that make `programs` shortest, or rewrites the programs with given ones.

    A pattern becomes a subroutine only if `admits` holds for it.
    """

    def __init__(
        self,
        trees: Trees,
        programs: Sequence[int],
        prices: Prices,
        seed: int = 0,
        admits: Callable[[int], bool] = lambda pattern: True,
    ) -> None:
        self._admits = admits
        self._chart, self._programs, self._rng = Chart(trees, programs, prices), programs, Random(seed)
        self._unit = prices.parameter or 1.0
        self._arity, self._spent, self._forced = prices.arity, Counter[int](), set[int]()

    def search(self, deadline: float, effort: float = 1.0) -> Iterator[Written]:
        """Yields the greedy library, and then the best that is found in a number of steps that grows with `effort`.

        At `deadline`, a time on `time.monotonic`'s clock, it yields the best so far and raises TimeoutError.
        """
        # Small subroutines first: those with many parameters save the most at once, but are hard to build on.
        for arity in (1, math.inf):
            self._arity = min(arity, self._chart.prices.arity)
            self._grow(deadline)
        yield self._written()
        if effort and time.monotonic() < deadline:
            finished = self._anneal(effort, deadline)
            yield self._written()
        else:
            finished = time.monotonic() < deadline
        if not finished:
            raise TimeoutError

    def rewrite(self, patterns: Sequence[int]) -> list[int]:
        """The programs at their shortest with these subroutines, whose bodies have no calls left in them."""
        for pattern in dict.fromkeys(patterns):
            self._chart.adopt(pattern)
        built = self._build(patterns)
        return [built.get(program, program) for program in self._programs]

    def _written(self) -> Written:
        chart = self._chart
        callees = {pattern: chart.callees(pattern) for pattern in chart.library}
        patterns = list(TopologicalSorter(callees).static_order())
        built = self._build(patterns)
        return [built[chart.library[each]] for each in patterns], [built.get(each, each) for each in self._programs]

    def _build(self, patterns: Sequence[int]) -> dict[int, int]:
        """Each tree in use, as it is written."""
        chart, trees = self._chart, self._chart.trees
        numbers = {pattern: number for number, pattern in enumerate(patterns)}
        built: dict[int, int] = {}
        for tree in sorted(chart.uses, key=trees.height.__getitem__):
            way, parts = chart.way[tree]
            label = numbers[way] if isinstance(way, int) else way
            built[tree] = trees.add(label, tuple([built.get(part, part) for part in parts]))
        return built

    def _grow(self, deadline: float) -> None:
        """Adds subroutines that pay, until few are left to find."""
        chart, idle = self._chart, 0
        while idle < PATIENCE + len(chart.uses) // 8 and time.monotonic() < deadline:
            seeds = self._some(list(chart.uses), len(chart.uses) // 8 + BATCH)
            for start in range(0, len(seeds), BATCH):
                before = chart.total
                found = self._candidates(
                    [seed for seed in seeds[start : start + BATCH] if seed in chart.uses], BATCH, 0
                )
                if found and found[0].gain > 0 and self._add(found[0]):
                    self._prune()
                idle = 0 if chart.total < before else idle + BATCH
                if time.monotonic() >= deadline:
                    return
            idle += not seeds

    def _anneal(self, effort: float, deadline: float) -> bool:
        """Simulated annealing. Returns whether there was time for all of it."""
        chart, start, first = self._chart, time.monotonic(), self._chart.work
        budget: float = effort * WORK * len(chart.uses) ** GROWTH
        least, best = chart.total, list(chart.library)
        while (done := chart.work - first) < budget and (now := time.monotonic()) < deadline:
            # The clock cools it only when it would otherwise end hot, so that a seed gives one answer.
            progress = max(done / budget, 2 * (now - start) / (deadline - start) - 1)
            self._step(HEAT * self._unit * (1 - progress))
            if chart.total < least:
                least, best = chart.total, list(chart.library)
        self._restore(best)
        return done >= budget

    def _step(self, temperature: float) -> None:
        chart, rng = self._chart, self._rng
        before, library = chart.total, list(chart.library)
        chart.touched.clear()
        chart.work += 10 + len(library) // 50
        work, victim = chart.work, None
        if not library or rng.random() < FORCED:
            if not self._force():
                return
        else:
            self._rebuild(victim := min(rng.choices(library, k=VICTIMS), key=self._spent.__getitem__))
        self._prune()
        if chart.total > before - temperature * math.log(1 - rng.random()):
            self._restore(library)
        if victim is not None:
            self._spent[victim] += chart.work - work

    def _force(self) -> bool:
        """Adds a subroutine that may not quite pay, in the hope that it makes others needless. Each is tried once."""
        for each in self._candidates(list(self._chart.uses), 1, NOISE):
            if each.gain >= -SLACK * self._unit and (pattern := self._add(each, self._forced)):
                self._forced.add(pattern)
                self._prune(spared=pattern)
                self._chart.weakened[pattern] = None
                return True
        return False

    def _rebuild(self, victim: int) -> None:
        """Drops a subroutine and perhaps some that are used near it, and adds others where they were used."""
        chart, rng = self._chart, self._rng
        dropped, victims = list[int](), [victim]
        while victims and (not dropped or rng.random() < MORE_DROPPED):
            # One with fewer uses is quicker to replace.
            dropped.append(min(rng.choices(victims, k=2), key=lambda pattern: len(chart.written[pattern])))
            chart.drop(dropped[-1])
            victims = [way for tree in self._near() if isinstance(way := chart.way[tree][0], int)]
        for attempt in range(2 * len(dropped) + 1):
            found = self._candidates(self._near(), SEEDS, NOISE)
            if not any(self._add(each, () if attempt else dropped) for each in found if each.gain > 0):
                break

    def _near(self) -> list[int]:
        """Some of the trees that this step has changed, and some that contain them."""
        chart = self._chart
        touched = self._some([tree for tree in chart.touched if tree in chart.uses], 2 * SEEDS)
        above = [parent for tree in touched for parent in self._some(list(chart.parents[tree]), 2)]
        return list(dict.fromkeys([*touched, *above]))

    def _some(self, trees: list[int], count: int) -> list[int]:
        self._chart.work += 1 + len(trees) // 200
        return self._rng.sample(trees, count) if len(trees) > count else trees

    def _candidates(self, seeds: list[int], count: int, noise: float) -> list[Candidate]:
        found = [
            Candidate(self._chart, seed, self._rng, noise * self._unit, self._arity)
            for seed in self._some(seeds, count)
        ]
        return sorted(found, key=lambda each: -each.gain)

    def _add(self, candidate: Candidate, barred: Collection[int] = ()) -> int | None:
        pattern = candidate.pattern()
        if (
            pattern in self._chart.library
            or pattern in barred
            or not self._admits(pattern)
            or not self._chart.add(pattern)
        ):
            return None
        self._chart.weakened[pattern] = None
        return pattern

    def _prune(self, spared: int | None = None) -> None:
        """Drops the subroutines that have lost uses and no longer pay."""
        chart, tried = self._chart, {spared}
        while chart.weakened:
            weakened = [way for way in chart.weakened if isinstance(way, int) and way in chart.library]
            chart.weakened.clear()
            for worth, pattern in sorted((chart.worth(each), each) for each in weakened if each not in tried):
                if worth <= 0 and chart.worth(pattern) <= 0:
                    tried.add(pattern)
                    before = chart.total
                    chart.drop(pattern)
                    if chart.total > before:
                        chart.add(pattern)

    def _restore(self, library: Iterable[int]) -> None:
        chart, wanted = self._chart, dict.fromkeys(library)
        for pattern in [each for each in wanted if each not in chart.library]:
            chart.add(pattern)
        for pattern in [each for each in chart.library if each not in wanted]:
            chart.drop(pattern)
        chart.weakened.clear()
