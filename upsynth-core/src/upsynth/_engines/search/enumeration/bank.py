"""Bottom-up enumeration with observational equivalence (Udupa and others, 2013; Albarghouthi and others, 2013).

The *bank* has a *pool* of subprograms, or *entries*, for each part of the grammar: a non-terminal, a `Hole` for a
constant, or a `Repeat` for a sequence. A *level* is a pool's entries of one *cost*, a whole number that is about their
bits but lower for constants that the data suggests. Each level is built from lower ones. A subprogram is kept only if
no earlier one gives the same values on the *probes*, which are some test states. Work is counted in *runs*, the time
that one whole program takes on one input.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Sequence
from functools import cache, cached_property
from itertools import cycle, islice, product, repeat
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from upsynth._engines.behaviour import digest
from upsynth._engines.search.enumeration.probes import PROBES, REAL_PROBES, Probes
from upsynth._engines.search.running import Example, Runner
from upsynth._engines.search.trees import hashable
from upsynth._engines.search.values import Hints, draw, ranked_constants
from upsynth._engines.watchdog import OverrunError
from upsynth._language.grammar import Part, Repeat
from upsynth._language.holes import Hole
from upsynth._objective.running import Thread

MOST_CANDIDATES = 250_000
"""A non-terminal's listing ends before the first level that would try more subprograms than this."""
HIGHEST_COST = 48
"""No listing goes past this cost."""
FREE_WORK, WORK_FACTOR, WORK_EXPONENT = 1000, 20, 0.65
"""A request for n entries may take FREE_WORK + WORK_FACTOR * n ** WORK_EXPONENT runs. Early entries are worth more
work each, because many more candidates are built from them."""
VALUES_A_RUN, CALLS_A_RUN, LAMBDA_CALLS_A_RUN = 40, 8, 2
"""How many values on probes take as long as an ordinary run: of a first-order typed rule, of an untyped rule, and of a
rule with a lambda."""
MOST_BYTES_A_PROBE = 2000
"""A subprogram whose values are larger than this, and larger than the data, is dropped: it would slow all its users."""
LARGEST_FACTOR = 1000
"""So is one that gives a whole number this many times the data's largest, which as a count could fill the memory."""
MOST_BYTES, MOST_BANKS = 500_000_000, 8
"""The most memory of one bank at the start of a round, and how many banks a process keeps."""
MOST_BYTES_IN_A_ROUND = 900_000_000
"""Past this, a bank lists nothing more, which ends the neighbourhoods that ask it to."""
MOST_KEPT_BYTES = MOST_BYTES / 8
"""The most memory that a process keeps in the banks that it is not using."""
CANDIDATES_A_CHECK = 16
"""How often the inner loop checks the time and the memory."""
MOST_PROBED_OBSERVATIONS = 32
ENTRY_BYTES, BYTES_A_DIGEST_BYTE = 400, 5
"""For estimating the bank's memory."""


class BankEntry:
    """A subprogram, a tuple of them or a hole's value. `values` are a subprogram's results on the probes."""

    __slots__ = ("bits", "function", "tree", "values")

    def __init__(self, tree: Any, bits: float, function: Any, values: Any = None) -> None:
        self.tree, self.bits, self.function, self.values = tree, bits, function, values


class BankPool:
    """The entries for one part of the grammar, cheapest first."""

    def __init__(self) -> None:
        self.entries: list[BankEntry] = []
        self.levels: list[list[BankEntry]] = []
        """The entries of each cost."""
        self.starts = [0]
        """Where each level begins in `entries`."""
        self.tried: list[int] = []
        """How many subprograms had been tried by the end of each level."""
        self.work: list[float] = []
        """The same, in ordinary runs of the hooks."""
        self.needs: list[dict[Part, int]] = []
        """For each level, the highest level of each pool that it draws on, itself included."""
        self.total_work: list[float] = []
        """For each level, the work on all of those."""
        self.bits: NDArray[np.float64] = np.zeros(0)
        """Each entry's description length."""
        self.behaviours: set[int] = set()
        """A hash of each entry's values on the probes."""
        self.is_closed = False
        """Whether later levels are left empty, because they would be too large."""
        self.tables: dict[bytes, Any] = {}
        """A cache for scorers: the entries' values on other states than the probes, by the state's digest."""

    def add_level(self, entries: list[BankEntry], tried: int = 0, work: float = 0.0) -> None:
        self.entries += entries
        self.levels.append(entries)
        self.starts.append(len(self.entries))
        self.tried.append(tried + (self.tried[-1] if self.tried else 0))
        self.work.append(work + (self.work[-1] if self.work else 0))
        self.bits = np.concatenate([self.bits, [entry.bits for entry in entries]])


Block = list[list[BankEntry]]
"""A level for each part of a rule. It stands for every way to take one entry from each."""


def _rule_costs(runner: Runner) -> list[int]:
    """Returns each production's cost. It is at least 1, so that a level depends only on lower ones.

    As in Levin search, slow rules come later than their bits say: each variable of a lambda after its first adds 1.
    """
    costs = []
    for production, operation in zip(runner.trees.productions, runner.operations, strict=True):
        lambdas = [kind for kind, _ in operation.parameters if kind.is_function] if operation else []
        variables = sum(max(0, len(kind.arguments) - 2) for kind in lambdas)
        bits = min(production.bits, 1000)  # Infinity cannot be rounded.
        costs.append(max(1, round(bits)) + variables)
    return costs


class Bank:
    """Holds the pools, which grow on demand to the same contents in any order. `inputs` are some hidden inputs."""

    def __init__(self, runner: Runner, hints: Hints, inputs: Sequence[Any], has_reals: bool) -> None:
        self.runner = runner
        """The current round's runner. A bank outlives the round of the search that made it."""
        self._inputs, self._has_reals = inputs, has_reals
        self.rule_costs = _rule_costs(runner)
        self.bytes = 0
        self._hints = hints
        self._level_works: dict[tuple[str, int], float] = {}
        self._needs: dict[Part, int] = {}
        """The highest level of each pool that the level which is being listed has drawn on so far."""
        self._pools: dict[Part, BankPool] = {}
        self._largest_number = LARGEST_FACTOR * max([10, *map(abs, hints.numbers)])
        self._most_value_bytes = max(MOST_BYTES_A_PROBE, 2 * hints.largest_digest)

    @cached_property
    def probes(self) -> Probes:
        return Probes(self.runner, self._hints, self._inputs, self._has_reals)

    def pool(self, part: Part, cost: int) -> BankPool:
        """Returns the part's pool, with every level up to `cost`.

        Listing a level calls this for the pools below it. The levels that it draws on are recorded as its `needs`, so
        that its full work is known even if they had been listed before.
        """
        pool = self._pools.get(part) or self._pools.setdefault(part, BankPool())
        while (level := len(pool.levels)) <= cost:
            outer_needs, self._needs = self._needs, dict(pool.needs[-1]) if pool.needs else {}
            try:
                self._add_level(part, pool, level)
                pool.needs.append(self._needs | {part: level})
            finally:
                self._needs = outer_needs
            pool.total_work.append(sum(self._pools[other].work[own] for other, own in pool.needs[-1].items()))
        if cost > self._needs.get(part, -1):
            self._needs |= {other: max(own, self._needs.get(other, 0)) for other, own in pool.needs[cost].items()}
        return pool

    def first(self, part: Part, count: int) -> tuple[int, dict[Part, int]]:
        """Lists up to `count` entries, unless that is too much work. Returns their number, and the levels they need."""
        cost, pool, allowed = 0, self.pool(part, 0), FREE_WORK + WORK_FACTOR * count**WORK_EXPONENT
        while cost < HIGHEST_COST and pool.starts[cost + 1] < count and pool.total_work[cost] <= allowed:
            if pool.total_work[cost] + self._level_work(part, cost + 1) > 2 * allowed:
                break
            cost += 1
            self.pool(part, cost)
        return min(count, pool.starts[cost + 1]), pool.needs[cost]

    def _level_work(self, part: Part, cost: int) -> float:
        """Returns the runs that listing one level would take."""
        if isinstance(part, Repeat):
            return self._level_work(part.item, cost - round(part.bits))
        if isinstance(part, Hole):
            return 0.0
        if (part, cost) not in self._level_works:
            values = sum(_count(blocks) / self._values_a_run(number) for number, blocks in self._recipes(part, cost))
            self._level_works[part, cost] = values and values * len(self.probes.of(self.runner, part))
        return self._level_works[part, cost]

    def _recipes(self, symbol: str, cost: int) -> list[tuple[int, list[Block]]]:
        """Returns each production that a level can use, with the blocks of entries for its parts."""
        trees, blocks = self.runner.trees, cache(self._blocks)  # Many rules have the same parts.
        return [
            (number, blocks(trees.productions[number].parts, left))
            for number in trees.productions_of[symbol]
            if (left := cost - self.rule_costs[number]) >= 0
        ]

    def _splits(self, parts: Sequence[Part], cost: int) -> Iterator[tuple[int, ...]]:
        """Yields each way to divide a cost among some parts so that every part has entries of its share."""
        if not parts:
            if cost == 0:
                yield ()
            return
        first, rest = parts[0], parts[1:]
        most = cost - len([part for part in rest if isinstance(part, str)])  # A subprogram costs at least 1.
        for share in range(most + 1) if rest else range(max(0, cost), cost + 1):
            if self.pool(first, share).levels[share]:
                yield from ((share, *others) for others in self._splits(rest, cost - share))

    def _blocks(self, parts: Sequence[Part], cost: int) -> list[Block]:
        """Returns a block for each way to divide the cost among the parts."""
        return [
            [self._pools[part].levels[share] for part, share in zip(parts, shares, strict=True)]
            for shares in self._splits(parts, cost)
        ]

    def _add_level(self, part: Part, pool: BankPool, cost: int) -> None:
        if pool.is_closed:
            pool.add_level([])
        elif isinstance(part, Hole):
            values = (value for value, own in ranked_constants(part, self._hints) if own == cost)
            entries = [
                BankEntry(hashable(value), part.cost(value), self.runner.bind_part(part, value)) for value in values
            ]
            pool.add_level(entries)
        elif isinstance(part, Repeat):
            pool.add_level(self._sequences(part, pool, cost))
        else:
            pool.add_level(*self._subprograms(part, pool, cost))

    def _sequences(self, part: Repeat, pool: BankPool, cost: int) -> list[BankEntry]:
        """Returns every sequence of one cost. Sequences are not compared on the probes."""
        left = cost - round(part.bits)
        lengths = range(part.shortest, min(part.longest, left) + 1)
        blocks = []
        for length in lengths:
            blocks += self._blocks([part.item] * length, left)
            if _count(blocks) > MOST_CANDIDATES:
                pool.is_closed = True
                return []
        self.bytes += ENTRY_BYTES * _count(blocks)
        return [
            BankEntry(
                tuple(item.tree for item in items),
                part.bits + sum(item.bits for item in items),
                Thread([item.function for item in items]),
            )
            for block in blocks
            for items in product(*block)
        ]

    def _subprograms(self, symbol: str, pool: BankPool, cost: int) -> tuple[list[BankEntry], int, float]:
        """Returns one level's entries, how many were tried, and the work. An interrupted level leaves no trace."""
        recipes = self._recipes(symbol, cost)
        tried = sum(_count(blocks) for _, blocks in recipes)
        if tried > MOST_CANDIDATES:
            pool.is_closed = True
            return [], 0, 0.0
        states = self.probes.of(self.runner, symbol) if tried else []
        pool.is_closed = bool(tried and not states)
        found: dict[int, BankEntry] = {}
        for number, blocks in recipes if states else ():
            for block in blocks:
                with self.runner.running_candidates():
                    self._try_block(number, block, states, pool.behaviours, found)
        pool.behaviours.update(found)
        runs = sum(_count(blocks) * len(states) / self._values_a_run(number) for number, blocks in recipes)
        return list(found.values()), tried, runs

    def _values_a_run(self, number: int) -> float:
        operation = self.runner.operations[number]
        return CALLS_A_RUN if not operation else VALUES_A_RUN if operation.is_first_order else LAMBDA_CALLS_A_RUN

    def _try_block(
        self, number: int, block: Block, states: list[Any], known: set[int], found: dict[int, BankEntry]
    ) -> None:
        """Applies one production to every combination in a block. This is the enumeration's inner loop.

        It puts the shortest subprogram of each behaviour that is not `known` into `found`. A typed function with no
        lambda is applied straight to its arguments' stored values. Any other rule is run on each of the `states`.
        """
        runner = self.runner
        production, operation = runner.trees.productions[number], runner.operations[number]
        bind = runner.binders[number]
        function = operation.function if operation and operation.is_first_order and block else None
        columns = [
            [[entry.function] * len(states) if isinstance(part, Hole) else entry.values for entry in level]
            for part, level in zip(production.parts, block, strict=True)
        ]
        most_bytes = self._most_value_bytes * len(states)
        for parts, arguments in zip(product(*block), product(*columns) if function else repeat(()), strict=False):
            runner.heartbeat += 1
            if not runner.heartbeat % CANDIDATES_A_CHECK:
                runner.check_time()
                if self.bytes > MOST_BYTES_IN_A_ROUND:
                    raise OverrunError
            try:
                if function:
                    values = list(map(function, *arguments))
                else:
                    values = list(map(bind(tuple([part.function for part in parts])), states))
                behaviour = hash(text := digest(values))
            except (Exception, OverrunError) as error:  # One that raises on a probe is of no use as a part of others.
                runner.note_failure(error)
                continue
            if behaviour in known or len(text) > most_bytes:
                continue
            bits = production.bits + sum([part.bits for part in parts])
            if behaviour in found and found[behaviour].bits <= bits:
                continue
            if type(values[0]) is int and any(
                type(value) is int and abs(value) > self._largest_number for value in values
            ):
                continue
            tree = (number, *[part.tree for part in parts])
            found[behaviour] = BankEntry(tree, bits, bind(tuple([part.function for part in parts])), values)
            self.bytes += ENTRY_BYTES + BYTES_A_DIGEST_BYTE * len(text)


_banks: dict[Hashable, Bank] = {}
"""The banks that this process has used, the latest last."""


def shared_bank(key: Hashable, runner: Runner, examples: Sequence[Example]) -> Bank:
    """Returns the bank that earlier rounds with this key have filled in this process, or a new one.

    A bank is only a cache, so one that has grown too large is dropped, and so are those of other searches.
    """
    bank = _banks.pop(key, None)
    if bank is None or bank.bytes > MOST_BYTES:
        rng, probed = Random(0), examples[:MOST_PROBED_OBSERVATIONS]
        hints = Hints([example.value for example in probed], [example.ideal for example in probed])
        has_reals = runner.fits_reals(examples[0])
        probed = list(islice(cycle(probed), REAL_PROBES if has_reals else PROBES)) if examples[0].holes else probed
        inputs = [example.build(tuple(draw(hole, example.hints, rng) for hole in example.holes)) for example in probed]
        bank = Bank(runner, hints, inputs, has_reals)
    while len(_banks) >= MOST_BANKS or sum(other.bytes for other in _banks.values()) > MOST_KEPT_BYTES:
        del _banks[next(iter(_banks))]
    bank.runner, _banks[key] = runner, bank
    return bank


def _count(blocks: list[Block]) -> int:
    return sum(math.prod(map(len, block)) for block in blocks)
