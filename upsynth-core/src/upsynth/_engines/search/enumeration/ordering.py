"""Orders the ways to fill some templates by cost, and hands them out a batch at a time.

A *template* is a program with blanks, and a *candidate* is a template with each blank filled. The *bank* has a *pool*
of subprograms, or *entries*, for each part of the grammar, cheapest first. An entry's *cost* here is about the length
of an Elias code for its place in its pool. Unlike its bits, that leaves no probability to the equivalent subprograms
that the bank has dropped. A candidate costs its template's cost plus its entries'.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from upsynth._engines.search.enumeration.bank import WORK_EXPONENT, Bank
from upsynth._engines.search.enumeration.scoring import Candidates
from upsynth._engines.search.enumeration.templates import Template
from upsynth._engines.search.enumeration.tuning import TUNING
from upsynth._engines.search.population import Population
from upsynth._engines.search.running import Runner
from upsynth._engines.search.trees import TreeGrammar
from upsynth._language.grammar import Part

OCTAVE_COSTS = [octave + (octave + 1).bit_length() - 1 for octave in range(20)]
"""The cost of the first entry of a pool, of the next 2, of the next 4, and so on."""
MOST_COST_A_BIT = 1.5
"""The entry at place n has at least log2 n bits, so its cost is at most about this many times its bits."""
OVERSHOOT = 1.5
"""A batch may be this many times as large as was asked for, if that completes the candidates of one cost."""


class CandidateOrder:
    """`floor` is the data's bits under a perfect fit. A candidate that cannot beat the leader even so is left out."""

    def __init__(self, runner: Runner, bank: Bank, trees: TreeGrammar, population: Population, floor: float) -> None:
        self._runner, self._bank, self._trees = runner, bank, trees
        self._population, self._floor = population, floor
        self._known_choices: dict[tuple[tuple[Part, ...], int], NDArray[np.intp]] = {}
        self._known_counts: dict[tuple[Part, int], int] = {}

    def next_candidates(
        self, templates: Iterable[Template], done: float, count: float, runs: float, share: slice
    ) -> tuple[list[Candidates], float]:
        """Returns about `count` candidates of the lowest costs above `done`, and the cost that they reach.

        A cost of 12.25 means all the candidates up to 12, and a quarter of those at 13. Infinity means that there are
        no more. `share` is the part of the candidates that this worker takes. Listing new entries for them may take the
        work of about twice `runs` runs of a program.
        """
        runner, population = self._runner, self._population
        assert population.leader
        longest = min(population.leader.total - self._floor, population.longest)
        by_shape: dict[tuple[tuple[Part, ...], int], list[Template]] = defaultdict(list)
        for template in templates:
            if template.bits + sum(map(self._trees.least, template.blanks)) < longest:
                by_shape[template.blanks, template.cost].append(template)
        blocks: dict[Template, list[NDArray[np.intp]]] = defaultdict(list)
        wanted = min(count, runner.program_limit - runner.programs)
        last_run = runner.runs + 2 * runs
        while wanted >= 1 and runner.runs < last_run and done < self._affordable_cost():
            cost = math.floor(done) + 1
            band = self._band(by_shape, cost, longest, share)
            size = sum(map(len, band.values())) if band else 0
            if band is None or cost > TUNING.highest_cost or size > TUNING.most_candidates:
                return self._grouped(blocks, longest), math.inf
            start = done % 1
            end = 1.0 if size * (1 - start) <= OVERSHOOT * wanted else start + wanted / size
            for template, choices in band.items():
                blocks[template].append(choices[math.ceil(start * len(choices)) : math.ceil(end * len(choices))])
            done = cost - 1 + end
            wanted = wanted - size * (end - start) if end == 1 else 0
        return self._grouped(blocks, longest), done

    def _affordable_cost(self) -> float:
        """Returns the highest cost to list yet. Untyped, the next one could take longer than all the work so far."""
        if self._runner.is_typed:
            return math.inf
        doublings = math.log2(max(1.0, self._population.work / TUNING.work_for_higher_costs))
        return TUNING.highest_listed_cost + math.floor(doublings / WORK_EXPONENT)

    def _band(
        self,
        by_shape: Mapping[tuple[tuple[Part, ...], int], Sequence[Template]],
        cost: int,
        longest: float,
        share: slice,
    ) -> dict[Template, NDArray[np.intp]] | None:
        """Returns each template's candidates of one cost, or None if none from there on is shorter than `longest`.

        `by_shape` groups the templates by their blanks' parts and their own cost, since those determine the choices.
        """
        band: dict[Template, NDArray[np.intp]] = {}
        has_room = False
        for (parts, own_cost), templates in by_shape.items():
            fewest_bits = (cost - own_cost) / MOST_COST_A_BIT
            if short := [template for template in templates if template.bits + fewest_bits < longest]:
                has_room = True
                if cost >= own_cost and len(choices := self._choices(parts, cost - own_cost)):
                    band |= dict.fromkeys(short, choices[share] if len(choices) > 1 else choices)
        return band if has_room else None

    def _choices(self, parts: tuple[Part, ...], cost: int) -> NDArray[np.intp]:
        """Returns a row of places in the parts' pools for each choice of entries whose costs add up to `cost`."""
        if not parts:
            return np.zeros((1 if cost == 0 else 0, 0), dtype=np.intp)
        if (parts, cost) not in self._known_choices:
            blocks = [np.zeros((0, len(parts)), dtype=np.intp)]
            for octave, own_cost in enumerate(OCTAVE_COSTS):
                if own_cost == cost or (own_cost < cost and len(parts) > 1):
                    first, last = self._listed(parts[0], 2**octave - 1), self._listed(parts[0], 2 ** (octave + 1) - 1)
                    rest = self._choices(parts[1:], cost - own_cost) if first < last else blocks[0][:, 1:]
                    places = np.arange(first, last)
                    blocks.append(np.column_stack([places.repeat(len(rest)), np.tile(rest, (len(places), 1))]))
            self._known_choices[parts, cost] = np.concatenate(blocks)
        return self._known_choices[parts, cost]

    def _listed(self, part: Part, count: int) -> int:
        """Returns how many of the part's first `count` entries the bank has, after listing them if that is affordable.

        The bank is a cache in each process. So that the search can be repeated, the population is charged once for the
        work of each level (the entries of one cost), whether or not this process had listed it already.
        """
        if (part, count) in self._known_counts:
            return self._known_counts[part, count]
        available, needs = self._bank.first(part, count)
        paid_levels = self._population.paid_levels
        for symbol, level in needs.items():
            if isinstance(symbol, str) and level > (paid := paid_levels.get(symbol, 0)):
                pool, paid_levels[symbol] = self._bank.pool(symbol, level), level
                self._runner.programs += pool.tried[level] - pool.tried[paid]
                self._runner.runs += round(pool.work[level] - pool.work[paid])
        self._known_counts[part, count] = available
        return available

    def _grouped(self, blocks: dict[Template, list[NDArray[np.intp]]], longest: float) -> list[Candidates]:
        """Returns each template's candidates that are shorter than `longest`."""
        groups = []
        for template, own in blocks.items():
            group = Candidates(template, [self._bank.pool(part, 0) for part in template.blanks], np.concatenate(own))
            groups.append(group._replace(choices=group.choices[group.bits() < longest]))
        return [group for group in groups if len(group.choices)]
