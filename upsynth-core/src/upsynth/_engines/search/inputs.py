"""The inner search: a good input for one observation, under the program that is loaded."""

from __future__ import annotations

import math
from collections.abc import Sequence
from enum import IntEnum
from functools import reduce
from itertools import islice, product
from operator import ne
from random import Random
from typing import NamedTuple

from attrs import define, field

from upsynth._engines.behaviour import digest
from upsynth._engines.search.closeness import leaves, offs
from upsynth._engines.search.reals import Reals
from upsynth._engines.search.running import GAIN, Case, Runner, Values
from upsynth._engines.search.trees import Tree
from upsynth._engines.search.values import FEW, draw, near
from upsynth._language.holes import Hole

MANY_HOLES = 6
"""With so many small holes, changing one at a time on the whole output seldom finds them all."""
SWEEPS = 5
"""Over all those holes, to match the start of the output."""


class Effort(IntEnum):
    QUICK = 1
    """The holes that have lately paid to try."""
    FULL = 2
    """Every hole, until none gains."""
    THOROUGH = 3
    """More values of each, and from several starts."""


class Fit(NamedTuple):
    values: Values
    cost: float
    possible: bool


@define
class Record:
    """For each hole by number, the runs spent on it and how often that made a program beat its parent.

    Most holes mean the same under every good program, and this is how the search learns to leave them alone.
    """

    runs: dict[int, float] = field(factory=dict)
    wins: dict[int, float] = field(factory=dict)
    sizes: dict[int, int] = field(factory=dict)

    def chosen(self, holes: Sequence[int], budget: float, rng: Random) -> list[int]:
        """Those that promise most for their work."""

        def promise(hole: int) -> float:
            return (self.wins.get(hole, 0.0) + 1) / (self.runs.get(hole, 0.0) + 1) * rng.expovariate(1.0)

        found = []
        for hole in sorted(holes, key=promise, reverse=True):
            if budget <= 0:
                break
            found.append(hole)
            budget -= self.sizes.get(hole, 1)
        return found

    def fade(self) -> None:
        self.runs, self.wins = ({hole: n * 0.95 for hole, n in each.items()} for each in (self.runs, self.wins))


class Fitter:
    def __init__(self, runner: Runner, rng: Random, record: Record | None = None) -> None:
        self.runner, self.rng, self.record = runner, rng, record or Record()
        self.reals = Reals(runner, rng)

    def load(self, tree: Tree, budget: float = 0.0) -> None:
        """`budget` is about how many runs a quick fit may spend on holes."""
        self.runner.load(tree)
        self.reals.forget()
        self._unread: set[int] = set()
        self._budget = budget

    def start(self, case: Case) -> Values:
        return tuple(draw(hole, case.hints, self.rng) for hole in case.holes)

    def tried(self, case: Case, values: Values) -> Fit:
        return Fit(values, self.runner.cost(case, values), self.runner.possible)

    def fit(self, case: Case, starts: Sequence[Values], effort: Effort, rival: float = -math.inf) -> Fit:
        """Goes on from the first of the best starts. `rival` is the cost under the program's parent."""
        self.runner.check_time()
        best = reduce(_better, [self.tried(case, start) for i, start in enumerate(starts) if start not in starts[:i]])
        if case.holes and not _is_perfect(case, best) and (self._budget or effort > Effort.QUICK):
            best = self._descend(case, best, effort, rival)
            if effort > Effort.QUICK:
                best = self._restart(case, best, effort)
        return best

    def every(self, case: Case, best: Fit) -> Fit:
        """The best of all inputs."""
        for values in product(*(hole.values() for hole in case.holes)):
            if (cost := self.runner.cost(case, values)) < best.cost - GAIN or self.runner.possible > best.possible:
                best = _better(best, Fit(values, cost, self.runner.possible))
        return best

    def borrowed(self, case: Case, others: Sequence[Values]) -> list[Values]:
        """A fresh start, and those inputs of other observations that this one could have."""
        alike = [values for values in others if len(values) == len(case.holes)]
        return [self.start(case), *(each for each in alike if math.inf not in map(_cost, case.holes, each))]

    def _restart(self, case: Case, best: Fit, effort: Effort) -> Fit:
        if case.count <= (4 * FEW if effort is Effort.FULL else 32 * FEW):
            return best if _is_perfect(case, best) else self.every(case, best)
        for kept in (0.0,) if effort is Effort.FULL else (0.7, 0.7, 0.4, 0.0):
            if _is_perfect(case, best):
                break
            pairs = zip(best.values, self.start(case), strict=True)
            start = tuple(old if self.rng.random() < kept else new for old, new in pairs)
            best = _better(best, self._descend(case, self.tried(case, start), Effort.FULL, -math.inf))
        return best

    def _descend(self, case: Case, best: Fit, effort: Effort, rival: float) -> Fit:
        record, quick = self.record, effort is Effort.QUICK
        if case.reals:
            best = _better(best, self.tried(case, self.reals.fit_input(case, best.values, effort)))
        holes = [i for i in range(len(case.holes)) if i not in case.reals or effort is Effort.THOROUGH]
        if len(holes) >= MANY_HOLES and len(case.ideal_leaves) > 2 * len(holes) and case.count <= 4 ** len(holes):
            sweeps = math.ceil(self._budget / len(holes)) + 1 if quick else SWEEPS
            best = self._match_head(case, best, sweeps, effort is Effort.THOROUGH)
            if quick:
                return best
        if quick:
            holes = record.chosen([i for i in holes if i not in self._unread], self._budget, self.rng)
        else:
            self.rng.shuffle(holes)
        settled, moved = 0, set()
        for turn, i in enumerate(holes * 6):
            if settled >= len(holes) or _is_perfect(case, best) or (quick and turn >= len(holes) and best.cost > rival):
                break
            before = self.runner.runs
            found = self._scan(case, best, i, effort)
            if quick:
                record.sizes[i] = self.runner.runs - before
                record.runs[i] = record.runs.get(i, 0.0) + record.sizes[i]
            if found is best:
                settled += 1
            else:
                best, settled = found, 1
                moved.add(i)
        if quick and best.cost < rival + GAIN:
            record.wins.update({i: record.wins.get(i, 0.0) + 1 for i in moved})
        return best

    def _scan(self, case: Case, best: Fit, i: int, effort: Effort) -> Fit:
        runner, hole, values = self.runner, case.holes[i], best.values
        misses: Sequence[float] = ()
        if hole.count() > FEW and case.has_ideal and isinstance(values[i], int | float):
            runner.cost(case, values, score=False)
            misses = offs(case.ideal, runner.output)
        options = near(hole, values[i], case.hints, self.rng, effort is Effort.THOROUGH, misses)
        testing = effort is Effort.QUICK and len(options) > 3 and case.flat
        if testing:
            options[1], options[-1] = options[-1], options[1]
            options[2], options[len(options) // 2] = options[len(options) // 2], options[2]
        head, tail, outputs, first = values[:i], values[i + 1 :], set(), best.cost
        for count, option in enumerate(options, 1):
            cost = runner.cost(case, trial := (*head, option, *tail))
            if cost < best.cost - GAIN:
                best = _better(best, Fit(trial, cost, runner.possible))
                if case.is_perfect(cost):
                    break
            if testing := testing and cost == first:
                outputs.add(digest(runner.output))
                if count == 3 and len(outputs) == 1:
                    self._unread.add(i)
                    break
                testing = count < 3
        return best

    def _match_head(self, case: Case, best: Fit, sweeps: int, doubting: bool) -> Fit:
        """Matches as many leaves at the start of the output as there are holes.

        In an output that unfolds step by step, one wrong hole spoils most of the end, and only the start shows the way.
        With `doubting`, each of those leaves is also taken in turn to be noise.
        """
        wanted = case.ideal_leaves[: len(case.holes)]
        holes: list[tuple[int, Hole]] = list(enumerate(case.holes))

        def wrong(values: Values, doubted: int) -> int:
            nonlocal best
            best = _better(best, self.tried(case, values))
            misses = list(map(ne, wanted, islice(leaves(self.runner.output), len(wanted))))
            return sum(misses) + (1 - 2 * misses[doubted] if 0 <= doubted < len(misses) else 0)

        def matched(values: Values, doubted: int) -> Values:
            least, turn = wrong(values, doubted), self.rng.randrange(len(holes))
            for i, hole in (holes[turn:] + holes[:turn]) * sweeps:
                if not least:
                    break
                for option in near(hole, values[i], case.hints, self.rng):
                    if (count := wrong(trial := (*values[:i], option, *values[i + 1 :]), doubted)) <= least:
                        values, least = trial, count
            return values

        found = matched(best.values, -1)
        for leaf in range(len(wanted) if doubting else 0):
            matched(found, leaf)
        return best


def _better(a: Fit, b: Fit) -> Fit:
    return b if b.possible > a.possible or (b.possible == a.possible and b.cost < a.cost - GAIN) else a


def _is_perfect(case: Case, fit: Fit) -> bool:
    return fit.possible and case.is_perfect(fit.cost)


def _cost(hole: Hole, value: object) -> float:
    return hole.cost(value)
