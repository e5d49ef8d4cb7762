"""The shortest way to write each tree with a library, kept up to date as subroutines come and go.

A subroutine is a pattern, with every call in it expanded, so the library is a plain set and no member depends on
another. How each program and each body is best written then follows by dynamic programming.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from heapq import heapify, heappop, heappush
from itertools import takewhile

import numpy as np
from attrs import frozen

from upsynth._compression.trees import Pattern, Trees

_FEW = 8
"""So few trees are matched faster one by one than by another pass over arrays."""
_NEAR = 48
"""Only a pattern's first places are sifted by, since a place costs a pass for each step down to it."""


@frozen
class Prices:
    """What a description costs.

    `label` prices a node of a tree, and `call` a call of a subroutine whose body has that label at its root; an
    infinite price forbids such a body. A subroutine costs `subroutine` plus `weight` times its body, in which a
    parameter costs `parameter`. It has at most `arity` parameters.
    """

    label: Callable[[Hashable], float]
    call: Callable[[Hashable], float]
    parameter: float
    subroutine: float = 0.0
    weight: float = 1.0
    arity: float = math.inf


def rounded(price: float) -> float:
    """Sums of multiples of a power of two are exact, so ties are ties and nothing drifts."""
    return round(min(price, 2.0**24) * 1024) / 1024


class Chart:
    """For each tree in play: its `ways` to be written, the cheapest `way`, that one's `cost`, and the tree's `uses`.

    A way is the tree's own label with its children, or a subroutine with its arguments.
    """

    def __init__(self, trees: Trees, programs: Sequence[int], prices: Prices) -> None:
        self.trees, self.prices = trees, prices
        self.weight = max(rounded(prices.weight), 1 / 1024)
        self.total = 0.0
        self.work = 0
        """Steps taken, as a clock that is the same on every machine."""
        self.library: dict[int, int] = {}
        """Each subroutine's pattern, with the tree that stands for its definition."""
        self.price: dict[Hashable, float] = {}
        self.ways: dict[int, dict[Hashable, tuple[int, ...]]] = {}
        self.way: dict[int, tuple[Hashable, tuple[int, ...]]] = {}
        self.cost: dict[int, float] = {}
        self.uses: dict[int, float] = {}
        """How often each tree with children is written out, in the programs and the definitions."""
        self.written: defaultdict[Hashable, dict[int, None]] = defaultdict(dict)
        """The trees in `uses`, by their way."""
        self.parents: defaultdict[int, dict[int, None]] = defaultdict(dict)
        """For each tree, those in `uses` whose way has it as a part."""
        self.touched: dict[int, None] = {}
        """The trees that have come into use, or changed their way, since this was cleared."""
        self.weakened: dict[Hashable, None] = {}
        """The ways that have lost a use since this was cleared."""
        self._users: defaultdict[int, list[int]] = defaultdict(list)
        self._roots: dict[int, float] = {}
        self._definitions: dict[int, int] = {}
        self._matches: defaultdict[int, dict[int, None]] = defaultdict(dict)
        self._parts: dict[int, list[int]] = {}
        self._holders: Counter[int] = Counter()
        self._moved: defaultdict[int, float] = defaultdict(float)
        corpus = self._with_lowered(programs)
        self._table = np.zeros((max(len(trees.children[tree]) for tree in corpus), 0), np.int32)
        self._in_play = np.zeros(0, bool)
        for tree in corpus:
            self._enter(tree)
            self._holders[tree] = 1
        for tree, count in Counter(programs).items():
            self._weigh(tree, count)
        self._settle(())

    def _with_lowered(self, programs: Iterable[int]) -> list[int]:
        """All the trees in the programs, and what each becomes as an argument that is taken out from under binders."""
        found = set(self.trees.within(programs))
        waiting = sorted(found)
        while waiting:
            lowered = [low for tree in waiting if (low := self._lowered(tree)) is not None]
            waiting = [tree for tree in self.trees.within(lowered) if tree not in found]
            found.update(waiting)
        return sorted(found)

    def _lowered(self, tree: int) -> int | None:
        free = self.trees.free[tree]
        return self.trees.shift(tree, -1) if free and not free & 1 else None

    def add(self, pattern: int) -> bool:
        """Adds a subroutine, unless it matches nothing."""
        if not (matches := self._offer(pattern)):
            return False
        compiled = self.trees.pattern(pattern)
        if pattern not in self._definitions:
            self._definitions[pattern] = self.trees.add_apart(self.trees.labels[pattern], self.trees.children[pattern])
        definition = self.library[pattern] = self._definitions[pattern]
        # Whatever matches a part of the body also matches that part of any use of it, so only those are tried.
        likes = dict(zip(compiled.places[1:], (compiled.align(matches[0]) or ())[1:], strict=True))
        parts = self._parts[pattern] = [*self._body_parts(likes), definition]
        likes[definition] = matches[0]
        fresh = [part for part in parts if part not in self.ways]
        self._holders.update(parts)
        for part in fresh:
            self._enter(part)
        for part in fresh:
            for other in list(self.ways[likes[part]] if part in likes else self.library):
                if isinstance(other, int) and other != pattern:
                    self._link(part, other, self.trees.pattern(other).match(part))
        self.work += 4 * len(parts)
        self.total += self.prices.subroutine
        self._weigh(definition, self.weight)
        self._settle([*matches, *fresh])
        return True

    def _body_parts(self, places: Iterable[int]) -> Iterable[int]:
        parts = sorted(part for part in places if self.trees.arity[part])
        return self._with_lowered(parts) if any(self.trees.free[part] for part in parts) else parts

    def adopt(self, pattern: int) -> None:
        """Lets the programs call a subroutine that is already paid for."""
        self._settle(self._offer(pattern))

    def drop(self, pattern: int) -> None:
        definition = self.library.pop(pattern)
        matches = list(self._matches[pattern])
        for tree in matches:
            self._unlink(tree, pattern)
        self.total -= self.prices.subroutine
        self._weigh(definition, -self.weight)
        self._settle([tree for tree in matches if self.way[tree][0] == pattern])
        for part in self._parts.pop(pattern):
            self._holders[part] -= 1
            if not self._holders[part]:
                for way in list(self.ways[part]):
                    self._unlink(part, way)
                del self.ways[part], self.way[part], self.cost[part]
                self._in_play[part] = False

    def worth(self, pattern: int) -> float:
        """About what the total would rise by without the subroutine."""
        cost, price = self.cost, self.price
        worth = -self.prices.subroutine - self.weight * cost[self.library[pattern]]
        for tree in self.written[pattern]:
            ways = self.ways[tree].items()
            other = min([price[way] + sum([cost[part] for part in parts]) for way, parts in ways if way != pattern])
            worth += self.uses[tree] * (other - cost[tree])
        self.work += len(self.written[pattern])
        return worth

    def callees(self, pattern: int) -> list[int]:
        """The subroutines that this one's body calls."""
        parts = dict.fromkeys([self.library[pattern]])
        waiting = list(parts)
        while waiting:
            fresh = [part for part in self.way[waiting.pop()][1] if part not in parts]
            parts |= dict.fromkeys(fresh)
            waiting += fresh
        return [way for part in parts if isinstance(way := self.way[part][0], int)]

    def _offer(self, pattern: int) -> list[int]:
        """Gives a new way to each tree that the pattern matches, and returns those trees."""
        compiled = self.trees.pattern(pattern)
        if not all(child in self.ways for _, _, child in compiled.fixed):
            return []
        self.price[pattern] = rounded(self.prices.call(self.trees.labels[pattern]))
        likely = self._sift(compiled)
        self.work += 20 + len(likely) * (1 + len(compiled.spine) // 16)
        return [tree for tree in likely if self._link(tree, pattern, compiled.match(tree))]

    def _sift(self, pattern: Pattern) -> list[int]:
        """The trees in play that have the pattern's topmost fixed parts."""
        rows = np.flatnonzero(self._in_play)
        self.work += len(rows) // 200
        for place, slot, child in takewhile(lambda each: each[0] < _NEAR, pattern.fixed):
            path = [slot]
            while place:
                place, slot = pattern.parents[place]
                path.append(slot)
            if max(path) >= len(self._table):
                return []
            column = rows
            for slot in reversed(path):
                column = self._table[slot].take(column)
            rows = rows[column == child]
            if len(rows) <= _FEW:
                break
        return list(rows.tolist())

    def _enter(self, tree: int) -> None:
        label, children = self.trees.labels[tree], self.trees.children[tree]
        if label not in self.price:
            parameter = self.trees.arity[tree] and not children
            self.price[label] = rounded(self.prices.parameter if parameter else self.prices.label(label))
        self.ways[tree], self.way[tree] = {}, (label, children)
        self.cost[tree] = self.price[label] + sum([self.cost[child] for child in children])
        self._link(tree, label, children)
        if tree >= len(self._in_play):
            more = 2 * len(self.trees.labels) - len(self._in_play)
            self._table = np.pad(self._table, ((0, 0), (0, more)))
            self._in_play = np.pad(self._in_play, (0, more))
        self._in_play[tree] = True
        for slot, child in enumerate(children):
            self._table[slot, tree] = child

    def _link(self, tree: int, way: Hashable, parts: tuple[int, ...] | None) -> bool:
        if parts is None:
            return False
        self.ways[tree][way] = parts
        if isinstance(way, int):
            self._matches[way][tree] = None
        for part in parts:
            if self.trees.children[part]:
                self._users[part].append(tree)
        return True

    def _unlink(self, tree: int, way: Hashable) -> None:
        if isinstance(way, int):
            del self._matches[way][tree]
        for part in self.ways[tree].pop(way):
            if self.trees.children[part]:
                self._users[part].remove(tree)

    def _weigh(self, root: int, weight: float) -> None:
        self._roots[root] = self._roots.get(root, 0) + weight
        self._moved[root] += weight
        self.total += weight * self.cost[root]

    def _settle(self, changed: Iterable[int]) -> None:
        """Finds the cheapest way again for these trees and for those above them, lowest first."""
        cost, price, all_ways, all_users, height = self.cost, self.price, self.ways, self._users, self.trees.height
        queued = set(changed)
        waiting = [height[tree] << 32 | tree for tree in queued]
        heapify(waiting)
        while waiting:
            tree = heappop(waiting) & 0xFFFFFFFF
            least = math.inf
            for way, parts in all_ways[tree].items():
                bits = price[way]
                for part in parts:
                    bits += cost[part]
                if bits <= least:  # A tie goes to the newest subroutine, which may free an older one.
                    least, best = bits, way
            if best != self.way[tree][0]:
                self._switch(tree, best)
            if least != cost[tree]:
                if tree in self._roots:
                    self.total += self._roots[tree] * (least - cost[tree])
                cost[tree] = least
                for user in all_users[tree]:
                    if user not in queued:
                        queued.add(user)
                        heappush(waiting, height[user] << 32 | user)
        self.work += len(queued)
        self._recount()

    def _switch(self, tree: int, way: Hashable) -> None:
        (old, old_parts), parts = self.way[tree], self.ways[tree][way]
        self.way[tree] = way, parts
        if uses := self.uses.get(tree):
            del self.written[old][tree]
            self.written[way][tree] = self.touched[tree] = self.weakened[old] = None
            for part in old_parts:
                self._moved[part] -= uses
                self.parents[part].pop(tree, None)
            for part in parts:
                self._moved[part] += uses
                self.parents[part][tree] = None

    def _recount(self) -> None:
        """Passes the changes in `uses` down, highest first."""
        moved, uses, parents, height = self._moved, self.uses, self.parents, self.trees.height
        waiting = [-(height[tree] << 32 | tree) for tree in moved if height[tree]]
        heapify(waiting)
        while waiting:
            tree = -heappop(waiting) & 0xFFFFFFFF
            if not (change := moved[tree]):
                continue
            way, parts = self.way[tree]
            if change < 0:
                self.weakened[way] = None
            if now := uses.get(tree, 0) + change:
                uses[tree] = now
                self.written[way][tree] = None
                if change > 0:
                    self.touched[tree] = None
            else:
                del uses[tree], self.written[way][tree]
            for part in parts:
                if now:
                    parents[part][tree] = None
                else:
                    parents[part].pop(tree, None)
                if height[part]:
                    if part not in moved:
                        heappush(waiting, -(height[part] << 32 | part))
                    moved[part] += change
        self.work += len(moved)
        moved.clear()
