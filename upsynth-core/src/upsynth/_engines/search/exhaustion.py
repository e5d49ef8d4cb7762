"""Proves a result by exhaustive search: it tries every program that is short enough to win, on every hidden input.

`bar` is the total description length to beat. A program can win only if its own bits, plus the cheapest input for each
observation, are below that. `runs_needed` estimates beforehand whether the proof is affordable, by counting those
programs without listing them. A *run* is one program on one input.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from itertools import islice, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from upsynth._engines.search.inputs import Fit
from upsynth._engines.search.running import Example, Runner
from upsynth._engines.search.trees import Tree, TreeGrammar
from upsynth._language.grammar import DEEPEST, Part, Repeat
from upsynth._language.holes import Choice, Hole, Text
from upsynth._objective.bits import TOLERANCE
from upsynth._objective.distributions import THRESHOLDS

BINS = 128
"""The number of bins in a histogram of programs by their bits."""
ENDLESS = 1e30
"""Stands for any count that is far too large."""
HOPELESS = 1e9
"""Counting stops at so many programs."""
SETTLED_GROWTH = 1.02
"""Counting also stops when taller trees raise no non-terminal's count by more than this factor."""
MOST_STATES = 2000
"""Under a limit on depth, counting gives up after this many combinations of a non-terminal and its ancestors."""
BUILDING_RUNS, TYPED_BUILDING_RUNS = 2, 20
"""The work of building one program, in runs. A typed language has far more rules to go through at each node."""
OBSERVATIONS_TO_LOSE = 2
"""About how many observations a program is run on before its total passes the bar."""


def runs_needed(runner: Runner, examples: Sequence[Example], bar: float) -> float:
    """Returns about how many runs `exhaust` would take."""
    input_counts = [example.input_count for example in examples]
    if math.inf in input_counts or runner.objective.sketch.depth > DEEPEST:
        return math.inf
    most_program_bits = bar - _least_data_bits(examples)
    if not most_program_bits > 0:
        return 0.0
    building = TYPED_BUILDING_RUNS if runner.is_typed else BUILDING_RUNS
    runs_a_program = min(ENDLESS, max(input_counts)) * min(len(examples), OBSERVATIONS_TO_LOSE) + building
    return _count_programs(runner.trees, most_program_bits) * runs_a_program + min(ENDLESS, sum(input_counts))


def _least_data_bits(examples: Sequence[Example]) -> float:
    return sum(example.least * example.weight for example in examples)


def exhaust(
    runner: Runner,
    examples: Sequence[Example],
    bar: float,
    share: slice,
    most_runs: float,
    found: Callable[[Tree, list[Fit]], float],
    longest: float = math.inf,
) -> bool:
    """Tries a `share` of the programs, and returns whether it tried all of those within `most_runs`.

    It calls `found` with each description below the bar, which returns the new bar. Shares that are tried by different
    workers cover all the programs only if they start from the same bar. Programs over `longest` bits are left out.
    """
    floor = _least_data_bits(examples)
    order, end = list(range(len(examples))), runner.runs + most_runs
    unlisted: list[Hole] = []
    runner.least_trace = THRESHOLDS[-1]

    def affordable(hole: Hole, most: float) -> Iterable[Any]:
        """Returns the hole's values. A hole that has infinitely many is noted, since there is then no proof."""
        if isinstance(hole, Text):
            lengths = (n for n in hole.lengths if hole.bits + n * hole.bits_each <= most)
            return (text for n in lengths for text in hole.of_length(n))
        if hole.count() < math.inf:
            return hole.values()
        unlisted.append(hole)
        return ()

    programs = runner.trees.within(min(longest, bar - floor - TOLERANCE / 2), affordable)
    for tree, bits in islice(programs, share.start, None, share.step):
        runner.check_time()
        runner.runs += 1
        runner.programs += 1
        runner.load(tree)
        total, fits = bits + floor, {}
        for index in order:
            if total >= bar - TOLERANCE / 2 or runner.runs > end:
                break
            fits[index] = fit = _best_fit(runner, examples[index])
            total += (fit.cost - examples[index].least) * examples[index].weight
        if runner.runs > end or runner.has_dropped_traces:  # A dropped trace might have made the program win.
            return False
        if total < bar - TOLERANCE / 2:
            bar = found(tree, [fits[index] for index in range(len(examples))])
        elif len(fits) > 1:
            order.insert(0, order.pop(len(fits) - 1))  # What ended one program is likely to end the next.
    return not (unlisted or runner.errors.overran)


def _best_fit(runner: Runner, example: Example) -> Fit:
    """Returns the observation's cheapest input under the loaded program."""
    best = Fit((), math.inf, False)
    for values in product(*(hole.values() for hole in example.holes)):
        if (cost := runner.cost(example, values)) < best.cost and runner.possible:
            best = Fit(values, cost, True)
            if cost <= example.least:
                break
    return best


@lru_cache(maxsize=16)
def _count_programs(trees: TreeGrammar, most: float) -> float:
    """Returns about how many programs have at most `most` bits."""
    counter = _ProgramCounter(trees, most)
    return float((counter.at_any_depth() if trees.depth == DEEPEST else counter.within_depth()).sum())


Histogram = NDArray[np.float64]
"""How many ways to fill a part have each number of bits, from 0 to the most that a program may have."""


class _ProgramCounter:
    """Counts programs by dynamic programming. A rule's histogram is the convolution of its parts' histograms."""

    def __init__(self, trees: TreeGrammar, most: float) -> None:
        self._trees, self._most = trees, most
        self._by_parts: dict[str, dict[tuple[Part, ...], Histogram]] = {symbol: {} for symbol in trees.productions_of}
        """For each non-terminal and tuple of parts, the histogram of the rules that have those parts, without them."""
        for symbol, numbers in trees.productions_of.items():
            bits_by_parts = defaultdict(list)
            for production in (trees.productions[number] for number in numbers):
                if production.bits + sum(map(trees.least, production.parts)) <= most + TOLERANCE:
                    bits_by_parts[production.parts].append((production.bits, 1))
            self._by_parts[symbol] = {parts: self._histogram(*prices) for parts, prices in bits_by_parts.items()}
        self._of_hole = cache(self._hole)

    def within_depth(self) -> Histogram:
        """Counts the programs in which no non-terminal nests deeper than the sketch allows."""
        trees = self._trees

        @cache
        def counted(symbol: str, ancestors: tuple[str, ...]) -> Histogram:
            if counted.cache_info().currsize > MOST_STATES:
                return self._histogram((trees.least(symbol), ENDLESS))
            if ancestors.count(symbol) >= trees.depth:
                return self._histogram()
            below = tuple(sorted((*ancestors, symbol)))
            return self._non_terminal(symbol, lambda child: counted(child, below))

        return counted(trees.start, ())

    def at_any_depth(self) -> Histogram:
        """Counts taller and taller programs, until that adds hardly any."""
        start, counts = self._trees.start, dict.fromkeys(self._trees.productions_of, self._histogram())
        for _ in range(DEEPEST * len(counts)):
            before = dict(counts)
            for symbol in reversed(counts):
                counts[symbol] = self._non_terminal(symbol, counts.__getitem__)
            if counts[start].sum() > HOPELESS:
                return self._histogram((0, ENDLESS))
            if all(counts[symbol].sum() <= SETTLED_GROWTH * before[symbol].sum() for symbol in counts):
                break
        return counts[start]

    def _histogram(self, *prices: tuple[float, float]) -> Histogram:
        """Returns the histogram of some pairs, each of a number of bits and how many things have it."""
        counts = np.zeros(BINS + 1)
        for bits, count in prices:
            if bits <= self._most + TOLERANCE:
                counts[min(BINS, int(bits / self._most * BINS))] += min(count, ENDLESS)
        return counts

    def _non_terminal(self, symbol: str, of_symbol: Callable[[str], Histogram]) -> Histogram:
        """Returns a non-terminal's histogram. `of_symbol` gives those of the non-terminals below it."""
        counts = self._histogram()
        for parts, ways in self._by_parts[symbol].items():
            for part in parts:
                if isinstance(part, Repeat):
                    ways = _convolved(ways, self._repeat(part, of_symbol(part.item)))
                else:
                    ways = _convolved(ways, of_symbol(part) if isinstance(part, str) else self._of_hole(part))
            counts += ways
        return counts

    def _repeat(self, repeat: Repeat, item: Histogram) -> Histogram:
        counts, sequences = self._histogram(), self._histogram((repeat.bits, 1))
        for length in range(repeat.longest + 1):
            if length >= repeat.shortest:
                counts += sequences
            if not (sequences := _convolved(sequences, item)).any():
                break
        return counts

    def _hole(self, hole: Hole) -> Histogram:
        if isinstance(hole, Choice):
            return self._histogram(*Counter(cost for _, cost in hole.priced).items())
        if isinstance(hole, Text):
            size = len(hole.alphabet)  # Its 100th power is past `ENDLESS`, and is still a float.
            return self._histogram(*((hole.bits + n * hole.bits_each, size ** min(n, 100)) for n in hole.lengths))
        return self._histogram((hole.least(), hole.count()))


def _convolved(first: Histogram, second: Histogram) -> Histogram:
    return np.minimum(np.convolve(first, second)[: BINS + 1], ENDLESS)
