"""The search's proof: every program whose own bits leave room to win, on every input."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import islice, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from upsynth._engines.search.inputs import Fit
from upsynth._engines.search.running import Case, Runner
from upsynth._engines.search.trees import DEEPEST, Tree, Trees
from upsynth._language.grammar import Part, Repeat
from upsynth._language.holes import Choice, Hole, Text
from upsynth._objective.bits import TOLERANCE

BINS = 128
"""Programs are counted by their bits, in so many steps up to the limit."""
ENDLESS = 1e30
MOST_STATES = 2000
"""Combinations of depths, past which the programs are not worth counting."""
OBSERVATIONS_TO_LOSE = 2
"""About how many a program is run on before it has lost."""


def runs_needed(runner: Runner, cases: Sequence[Case], bar: float) -> float:
    """An estimate for `exhaust`."""
    inputs = [case.count for case in cases]
    room = bar - sum(case.least * case.weight for case in cases)
    if math.inf in inputs or runner.objective.sketch.depth > DEEPEST:
        return math.inf
    each = min(ENDLESS, max(inputs)) * min(len(cases), OBSERVATIONS_TO_LOSE) + 2
    return _programs(runner.trees, room) * each + min(ENDLESS, sum(inputs)) if room > 0 else 0.0


def exhaust(
    runner: Runner,
    cases: Sequence[Case],
    bar: float,
    share: slice,
    most_runs: float,
    found: Callable[[Tree, list[Fit]], float],
) -> bool:
    """Tells `found` of each description below the bar in a `share` of the programs. It answers with the new bar.

    Returns whether all were tried. The shares fit together only if they start from one bar.
    """
    floor = sum(case.least * case.weight for case in cases)
    order, end = list(range(len(cases))), runner.runs + most_runs
    unlisted: list[Hole] = []

    def affordable(hole: Hole, most: float) -> Iterable[Any]:
        if isinstance(hole, Text):
            lengths = (n for n in hole.lengths if hole.bits + n * hole.bits_each <= most)
            return (text for n in lengths for text in hole.of_length(n))
        if hole.count() < math.inf:
            return hole.values()
        unlisted.append(hole)
        return ()

    programs = runner.trees.within(bar - floor - TOLERANCE / 2, affordable)
    for tree, bits in islice(programs, share.start, None, share.step):
        runner.check_time()
        runner.runs += 1
        runner.load(tree)
        total, fits = bits + floor, {}
        for i in order:
            if total >= bar - TOLERANCE / 2 or runner.runs > end:
                break
            fits[i] = fit = _best(runner, cases[i])
            total += (fit.cost - cases[i].least) * cases[i].weight
        if runner.runs > end:
            return False
        if total < bar - TOLERANCE / 2:
            bar = found(tree, [fits[i] for i in range(len(cases))])
        elif len(fits) > 1:
            order.insert(0, order.pop(len(fits) - 1))  # What ended one program is likely to end the next.
    return not (unlisted or runner.errors.overran)


def _best(runner: Runner, case: Case) -> Fit:
    best = Fit((), math.inf, False)
    for values in product(*(hole.values() for hole in case.holes)):
        if (cost := runner.cost(case, values)) < best.cost and runner.possible:
            best = Fit(values, cost, True)
            if cost <= case.least:
                break
    return best


def _programs(trees: Trees, most: float) -> float:
    """About how many have at most so many bits."""

    def at(*prices: tuple[float, float]) -> NDArray[np.float64]:
        counts = np.zeros(BINS + 1)
        for bits, count in prices:
            if bits <= most + TOLERANCE:
                counts[min(BINS, int(bits / most * BINS))] += min(count, ENDLESS)
        return counts

    def both(a: NDArray[np.float64], b: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.minimum(np.convolve(a, b)[: BINS + 1], ENDLESS)

    @cache
    def counted(part: Part, above: tuple[str, ...]) -> NDArray[np.float64]:
        if counted.cache_info().currsize > MOST_STATES:
            return at((trees.least(part), ENDLESS))
        if isinstance(part, Choice):
            return at(*Counter(cost for _, cost in part.priced).items())
        if isinstance(part, Text):
            return at(*((part.bits + n * part.bits_each, len(part.alphabet) ** min(n, 100)) for n in part.lengths))
        if isinstance(part, Hole):
            return at((part.least(), part.count()))
        counts = at()
        if isinstance(part, Repeat):
            items = at((part.bits, 1))
            for count in range(part.longest + 1):
                counts += items * (count >= part.shortest)
                if not (items := both(items, counted(part.item, above))).any():
                    break
        elif above.count(part) < trees.depth:
            for production in (trees.productions[number] for number in trees.of[part]):
                ways = at((production.bits, 1))
                for each in production.parts:
                    ways = both(ways, counted(each, tuple(sorted((*above, part)))))
                counts += ways
        return counts

    return float(counted(trees.start, ()).sum())
