"""A good subroutine for one tree: the part of it that the most other trees share.

The tree, as it is now written, is laid over every other that is written the same way. Each of its places gets the set
of trees that agree with it there, as the bits of an int. A pattern is then an intersection of those sets.
"""

from __future__ import annotations

import math
from collections.abc import Hashable
from random import Random

from upsynth._compression.chart import Chart

MOST_PLACES = 64
"""A longer body is reached in steps: a later subroutine calls this one, which is then dropped."""
FEW_RIVALS, LONGEST_PATH = 2, 6
"""Rivals are narrowed along a path into the seed, until they are this few or it is this long."""
STOP = 0.3
"""The chance that the path ends at a node that has a price, so that what is below it may become a parameter."""
MOST_RIVALS = 200
"""More trees than this are sampled."""
MOST_COUNTED = 16
"""A tree that is used more often counts as this many."""
MOST_TWINS = 4
"""How many earlier places with the same tree a place may share a parameter with."""


class Candidate:
    """A pattern that matches `seed`, and about what it would save: its `gain`. `noise` blurs the comparisons."""

    def __init__(self, chart: Chart, seed: int, rng: Random, noise: float, arity: float) -> None:
        self._chart, self.seed, self._arity = chart, seed, arity
        self.gain, self._sharers = -math.inf, 0
        self._call = chart.prices.call(chart.trees.labels[seed])
        if self._call == math.inf:
            return
        column, width, uses = {}, 0, chart.uses
        for tree in self._rivals(rng):
            count = 1 if uses[tree] <= 1 else min(MOST_COUNTED, math.ceil(uses[tree]))
            column[((1 << count) - 1) << width] = tree
            width += count
            if tree == seed:
                self._own = count
        if width > 1:
            self._descend(self._overlay(column), rng, noise)

    def _rivals(self, rng: Random) -> list[int]:
        """The trees that are written like the seed. If they are many, those that also agree along a random path."""
        chart, tree, path = self._chart, self.seed, list[tuple[int, int]]()
        way_of, parents = chart.way, chart.parents
        while (parts := way_of[tree][1]) and len(chart.written[way_of[tree][0]]) > FEW_RIVALS:
            slots = [slot for slot, part in enumerate(parts) if chart.trees.height[part] or not chart.trees.arity[part]]
            if not slots or len(path) == LONGEST_PATH or (chart.price[way_of[tree][0]] and rng.random() < STOP):
                break
            path.append((tree, slot := rng.choice(slots)))
            tree = parts[slot]
        rivals, self._scale = list(chart.written[way_of[tree][0]]) if parts else [tree], 1.0
        while True:
            chart.work += 2 + len(rivals) // 16
            if len(rivals) > MOST_RIVALS:
                self._scale *= len(rivals) / MOST_RIVALS
                rivals = list(dict.fromkeys([tree, *rng.sample(rivals, MOST_RIVALS)]))
            if not path:
                return rivals
            tree, slot = path.pop()
            way = way_of[tree][0]
            rivals = [
                parent
                for rival in rivals
                for parent in parents[rival]
                if (found := way_of[parent])[0] == way and found[1][slot] == rival
            ]

    def _overlay(self, rivals: dict[int, int]) -> int:
        """Finds who agrees with the seed at each place. Returns the trees that a pattern could match at all."""
        chart, trees = self._chart, self._chart.trees
        way_of = chart.way
        self._trees, self._below = [self.seed], [range(0)]
        self._ways: dict[int, Hashable] = {}
        self._twins: list[tuple[int, int, int]] = []
        self._groups: dict[int, tuple[float, int, int]] = {}
        columns, depths, above, beside = [list(rivals.items())], [0], [0], [1]
        seen: dict[int, list[int]] = {}
        possible = sum(rivals)
        for place, tree in enumerate(self._trees):
            column, (way, parts) = columns[place], way_of[tree]
            chart.work += 2 + len(column) // 8
            same = sum([bits for bits, other in column if other == tree])
            earlier = seen.setdefault(tree, [])
            for twin in earlier[-MOST_TWINS:]:
                there = dict(columns[twin])
                equal = sum([bits for bits, other in column if there.get(bits) == other])
                if equal & ~same or (equal and (trees.arity[tree] or trees.free[tree])):
                    self._twins.append((equal, twin, place))
            earlier.append(place)
            outside = trees.arity[tree] or trees.free[tree] >> depths[place]
            bound = trees.free[tree] & ((1 << depths[place]) - 1)
            agreeing = (
                [(bits, found[1]) for bits, other in column if (found := way_of[other])[0] == way] if parts else []
            )
            sharers = sum([bits for bits, _ in agreeing])
            whole = not outside and (sharers == same or len(self._trees) >= MOST_PLACES)
            if whole or not parts or len(self._trees) >= MOST_PLACES or not sharers & (sharers - 1):
                price, sharers, children = chart.cost[tree], 0 if outside else same, 0
                if bound:
                    possible &= sharers
            else:
                start = len(self._trees)
                self._ways[place], self._below[place] = way, range(start, start + len(parts))
                price, children = chart.price[way], ((1 << len(parts)) - 1) << start
                self._trees += parts
                self._below += [range(0)] * len(parts)
                columns += [[(bits, found[slot]) for bits, found in agreeing] for slot in range(len(parts))]
                depths += [depths[place] + (tree in trees.binders and not isinstance(way, int))] * len(parts)
                above += [above[place] | 1 << place] * len(parts)
                beside += [beside[place] | children] * len(parts)
            if (price or not place) and sharers & (sharers - 1):
                total, inside, reached = self._groups.get(sharers, (0.0, 0, 0))
                self._groups[sharers] = (
                    total + price,
                    inside | above[place] | 1 << place,
                    reached | beside[place] | children,
                )
        return possible

    def _descend(self, sharers: int, rng: Random, noise: float) -> None:
        """Narrows the set of trees one agreement at a time, and keeps the best set on the way."""
        best, options = -math.inf, {sharers}
        splits = {*self._groups, *(equal for equal, _, _ in self._twins)}
        while options := {option for option in options if option & (option - 1)}:
            self._chart.work += 1 + len(options) * len(splits) // 16
            gains = [(self._judge(option)[0], option) for option in options]
            score, gain, sharers = max((gain + noise * rng.random(), gain, option) for gain, option in gains)
            if score > best:
                best, self.gain, self._sharers = score, gain, sharers
            splits = {split & sharers for split in splits} - {sharers}
            options = splits

    def _judge(self, sharers: int) -> tuple[float, int, dict[int, int]]:
        """The gain of the pattern that these trees share, the places that it fixes, and its repeated parameters."""
        chart, body, inside, reached = self._chart, 0.0, 0, 0
        for group, (price, above, beside) in self._groups.items():
            if group & sharers == sharers:
                body += price
                inside |= above
                reached |= beside
        holes, saved, repeats = reached & ~inside, body - self._call, {}
        for equal, first, second in self._twins:
            if equal & sharers == sharers and holes >> first & holes >> second & 1 and second not in repeats:
                repeats[second] = first
                saved += chart.cost[self._trees[second]]
        count, prices = holes.bit_count(), chart.prices
        if not inside or count - len(repeats) > self._arity:
            return -math.inf, inside, repeats
        uses = self._own + (sharers.bit_count() - self._own) * self._scale
        return uses * saved - prices.subroutine - chart.weight * (body + count * prices.parameter), inside, repeats

    def pattern(self) -> int:
        """The pattern, with its calls expanded and its parameters numbered as they first occur."""
        trees = self._chart.trees
        _, inside, repeats = self._judge(self._sharers)
        built: dict[int, int] = {}
        reached = [0]
        for place in reached:
            if inside >> place & 1:
                reached += self._below[place]
            else:
                built[place] = built[repeats[place]] if place in repeats else trees.add(f"#{len(built)}")
        for place in reversed(reached):
            if place not in built:
                tree = self._trees[place]
                if parts := tuple([built[part] for part in self._below[place]]):
                    way = self._ways[place]
                    tree = trees.fill(way, parts) if isinstance(way, int) else trees.add(way, parts)
                built[place] = tree
        # The seed may be a definition, which has a number apart from its pattern's.
        return trees.renumber(trees.add(trees.labels[built[0]], trees.children[built[0]]))
