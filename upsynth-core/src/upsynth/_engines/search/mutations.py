"""The mutation operators of genetic programming: subtree, point, insertion and hoist mutation, and edits of a `Repeat`.

A child may be outside the sketch. Its bits are then infinite.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import accumulate, product
from random import Random
from typing import Any

from upsynth._engines.search.trees import Tree, TreeGrammar, TreeSite, hashable, replaced
from upsynth._engines.search.values import FEW, Hints, draw, nearby_values
from upsynth._language.grammar import Part, Repeat
from upsynth._language.holes import Hole, Integer, Real, Text

GROWTH_FACTORS = (0.0, 0.15, 0.5, 0.9)
"""For each level of size: the factor on a production's chance for each further rule that it needs below it."""
CROSSOVER_CHANCE = 0.2
"""The chance that a new subtree is copied from the parent or from another good program."""
SECOND_CHANGE_CHANCE = 0.15
"""For each step of boldness, the chance that a child gets a second change."""
HOLE_WEIGHT, FIXED_RULE_WEIGHT = 0.7, 0.1
"""The chance of changing a hole, or a non-terminal with one rule, beside that of changing any other subtree."""


class Mutator:
    """Makes random programs, and random changes to a program."""

    def __init__(self, trees: TreeGrammar, hints: Hints, rng: Random) -> None:
        self._trees, self._hints, self._rng = trees, hints, rng
        self._weights, self._wrappers = cache(self._cumulative_weights), cache(self._wrappers_of)
        self._donated: dict[Part, list[Any]] = {}

    def _wrappers_of(self, symbol: str) -> list[tuple[int, int]]:
        """Each of the symbol's productions that can hold the symbol, with the place where it can."""
        return [
            (number, i)
            for number in self._trees.of[symbol]
            for i, part in enumerate(self._trees.productions[number].parts)
            if part == symbol or (isinstance(part, Repeat) and part.item == symbol)
        ]

    def _cumulative_weights(self, symbol: str, growth_factor: float) -> list[float]:
        productions = [self._trees.productions[number] for number in self._trees.of[symbol]]
        weights = []
        for production in productions:
            extra_rules = 1 + sum(map(self._trees.smallest, production.parts)) - self._trees.smallest(symbol)
            # The square root of the rule's probability, so that unlikely rules are tried too.
            weights.append(2 ** -min(production.bits / 2, 6) * growth_factor ** min(extra_rules, 4))
        return list(accumulate(weights))

    def borrow_from(self, sites: Sequence[TreeSite], numbers: Sequence[float] = ()) -> None:
        """Later children may copy from these subtrees, and start real holes at these numbers."""
        self._donated, self._numbers = {}, numbers
        for site in sites:
            if isinstance(site.part, str):
                self._donated.setdefault(site.part, []).append(site.value)

    def grown(self, part: Part, level: int) -> Any:
        """Something random to fill a part. Level 0 gives one of the smallest, and 3 the largest."""
        rng = self._rng
        if isinstance(part, Hole):
            if isinstance(part, Real) and self._donated and self._numbers and rng.random() < 0.5:
                return min(part.high, max(part.low, rng.choice(self._numbers)))
            return hashable(draw(part, self._hints, rng))
        if isinstance(part, Repeat):
            more = int(rng.expovariate(1.0) * level / 2) if self._trees.of[part.item] else 0
            count = min(part.longest, part.shortest + more)
            return tuple(self.grown(part.item, level) for _ in range(count))
        if part in self._donated and rng.random() < CROSSOVER_CHANCE:
            return rng.choice(self._donated[part])
        options = self._trees.of[part]
        (number,) = rng.choices(options, cum_weights=self._weights(part, GROWTH_FACTORS[level]))
        # A rule with no rival is no step down, but may nest in itself through a `Repeat`.
        below = level if len(options) == 1 and rng.random() < 0.7 else max(0, level - rng.randint(1, 2))
        return number, *(self.grown(child, below) for child in self._trees.productions[number].parts)

    def child(self, tree: Tree, sites: Sequence[TreeSite], boldness: int = 0) -> Tree:
        """The tree with a random change at one of its sites. A `boldness` of 1 or 2 makes the change larger."""
        self._boldness = boldness
        weights = [self._site_weight(site) for site in sites]
        while True:
            (site,) = self._rng.choices(sites, weights)
            if (changed := self._changed(tree, sites, site)) is not None:
                break
        return (
            self.child(changed, self._trees.sites(changed))
            if self._rng.random() < SECOND_CHANGE_CHANCE * boldness
            else changed
        )

    def _site_weight(self, site: TreeSite) -> float:
        if isinstance(site.part, Repeat):
            return len(site.value) + 2
        if isinstance(site.part, str):
            return 1.0 if len(self._trees.of[site.part]) > 1 else FIXED_RULE_WEIGHT
        return HOLE_WEIGHT

    def _changed(self, tree: Tree, sites: Sequence[TreeSite], site: TreeSite) -> Tree | None:
        """None if the operator that was drawn does not apply there. One that is listed twice is twice as likely."""
        operators: Sequence[Callable[[Any, Any], Any]]
        if isinstance(site.part, Hole):
            return self._with_hole_changed(tree, sites, site, site.part)
        if isinstance(site.part, Repeat):
            operators = [*[self._inserted] * 4, self._varied, self._moved, *[self._grouped] * 2, self._spliced]
        elif self._rng.random() < 0.05:
            return self._exchanged(tree, sites, site)
        else:
            operators = [*[self._regrown] * 2, *[self._relabelled] * 2, *[self._wrapped] * 4, self._hoisted]
        value = self._rng.choice(operators)(site.part, site.value)
        return None if value is None else replaced(tree, site.path, value)

    def _with_hole_changed(self, tree: Tree, sites: Sequence[TreeSite], site: TreeSite, hole: Hole) -> Tree:
        rng = self._rng
        if isinstance(hole, Integer) and rng.random() < 0.15:
            return rng.choice(list(self.shifts(tree)))
        options = nearby_values(hole, site.value, self._hints, rng) if rng.random() < 0.6 else ()
        if isinstance(hole, Integer) and rng.random() < 0.4:
            options = [site.value - 1, site.value + 1]
        value = hashable(rng.choice(options)) if options else self.grown(hole, 0)
        return replaced(tree, site.path, value)  # type: ignore[no-any-return]

    def _regrown(self, symbol: str, tree: Tree) -> Any:
        """A new random subtree."""
        return self.grown(symbol, min(3, self._rng.randint(1, 2) + self._boldness))

    def _relabelled(self, symbol: str, tree: Tree) -> Tree:
        """Another rule, with as many of the old parts as fit."""
        productions, rng = self._trees.productions, self._rng
        number = rng.choice(self._trees.of[symbol])
        old = list(zip(productions[tree[0]].parts, tree[1:], strict=True))
        if number == tree[0] or rng.random() < 0.2:
            rng.shuffle(old)
        parts = []
        for part in productions[number].parts:
            place = next((i for i, (old_part, _) in enumerate(old) if old_part == part), None)
            parts.append(self.grown(part, 1) if place is None else old.pop(place)[1])
        return number, *parts

    def _wrapped(self, symbol: str, *inner: Tree) -> Tree | None:
        """A new rule around a subtree, or around several where it has a `Repeat`."""
        productions = self._trees.productions
        options = [(n, i) for n, i in self._wrappers(symbol) if len(inner) == 1 or productions[n].parts[i] != symbol]
        if not options:
            return None
        number, place = self._rng.choice(options)
        parts = productions[number].parts
        kept = inner[0] if parts[place] == symbol else inner
        level = min(3, self._rng.randint(0, 1) + self._boldness)
        return number, *(kept if i == place else self.grown(part, level) for i, part in enumerate(parts))

    def _hoisted(self, symbol: str, tree: Tree) -> Any:
        """One of the subtree's own subtrees."""
        inner = [site.value for site in self._trees.sites(tree)[1:] if site.part == symbol]
        return self._rng.choice(inner) if inner else None

    def _exchanged(self, tree: Tree, sites: Sequence[TreeSite], site: TreeSite) -> Tree:
        """Two subtrees change places, or two rules do so throughout."""
        productions = self._trees.productions
        if self._rng.random() < 0.5:
            other = self._rng.choice([other for other in sites if other.part == site.part])
            if all(a.path != b.path[: len(a.path)] for a, b in ((site, other), (other, site))):
                return replaced(replaced(tree, site.path, other.value), other.path, site.value)  # type: ignore[no-any-return]
        a = site.value[0]
        b = self._rng.choice(
            [n for n in self._trees.of[productions[a].symbol] if productions[n].parts == productions[a].parts]
        )
        for other in sites:
            if other.part == site.part and other.value[0] in (a, b):
                tree = replaced(tree, (*other.path, 0), a + b - other.value[0])
        return tree

    def shifts(self, tree: Tree) -> Iterator[Tree]:
        """Moves a number by 1 in every use of its rule, as a shift of the hidden input would make up for."""
        sites = self._trees.sites(tree)
        owners = {site.path: site.value[0] for site in sites if isinstance(site.part, str)}
        uses = defaultdict(list)
        for site in sites:
            if isinstance(site.part, Integer):
                uses[owners[site.path[:-1]], site.path[-1]].append(site)
        for alike, step in product(uses.values(), (-1, 1)):
            shifted = tree
            for site in alike:
                shifted = replaced(shifted, site.path, site.value + step)
            yield shifted

    def _slice(self, items: Tree) -> tuple[int, int]:
        start = self._rng.randrange(len(items) or 1) if self._rng.random() < 0.7 else 0
        return start, self._rng.randint(min(start + 1, len(items)), len(items))

    def _inserted(self, repeat: Repeat, items: Tree) -> Tree | None:
        """Adds one or two new items."""
        if not self._trees.of[repeat.item]:
            return None
        place = self._rng.randint(0, len(items))
        new = [self.grown(repeat.item, 3) for _ in range(self._rng.choice((1, 1, 1, 2)))]
        return *items[:place], *new, *items[place + (len(items) >= repeat.longest) :]

    def _varied(self, repeat: Repeat, items: Tree) -> Tree | None:
        """Adds a copy of an item, with a few changes."""
        if not 0 < len(items) < repeat.longest:
            return None
        place = self._rng.randrange(len(items))
        new = items[place]
        for _ in range(self._rng.randint(1, 4)):
            sites = self._trees.sites(new)
            new = self._changed(new, sites, self._rng.choice(sites[1:] or sites)) or new
        return *items[: place + 1], new, *items[place + 1 :]

    def _moved(self, repeat: Repeat, items: Tree) -> Tree:
        """Moves, copies or deletes some items."""
        start, end = self._slice(items)
        rest = items if self._rng.random() < 0.2 else items[:start] + items[end:]
        place = self._rng.randint(0, len(rest))
        return rest if self._rng.random() < 0.3 else rest[:place] + items[start:end] + rest[place:]

    def _grouped(self, repeat: Repeat, items: Tree) -> Tree | None:
        """Puts some neighbouring items inside a new one."""
        start, end = self._slice(items)
        group = self._wrapped(repeat.item, *items[start:end]) if items else None
        if group is None:
            return None
        return (*items[:start], group, *items[end:]) if self._rng.random() < 0.7 else (*items[:start], group)

    def _spliced(self, repeat: Repeat, items: Tree) -> Tree | None:
        """An item gives way to what it holds, or a neighbour moves into it."""
        i, _ = self._slice(items)
        inner = [s for s in self._trees.sites(items[i]) if s.part == repeat] if items else []
        if not inner:
            return (*items[:i], *items[i + 1 :]) if items else None
        site = self._rng.choice(inner)
        match self._rng.randrange(4):
            case 0:
                return *items[:i], *site.value, *items[i + 1 :]
            case 1:
                return *items[:i], replaced(items[i], site.path, site.value + items[i + 1 : i + 2]), *items[i + 2 :]
            case 2 if i:
                return *items[: i - 1], replaced(items[i], site.path, (items[i - 1], *site.value)), *items[i + 1 :]
        return *items[:i], replaced(items[i], site.path, site.value[:-1]), *site.value[-1:], *items[i + 1 :]

    def simplifications(self, tree: Tree) -> Iterator[Tree]:
        """Every way to leave one thing out."""
        sites = self._trees.sites(tree)
        for site in sites:
            if isinstance(site.part, Repeat):
                for i in range(len(site.value)):
                    held = [inner.value for inner in self._trees.sites(site.value[i]) if inner.part == site.part]
                    for kept in [(), *held[:1]]:
                        yield replaced(tree, site.path, site.value[:i] + kept + site.value[i + 1 :])
            elif isinstance(site.part, Text):
                yield from (replaced(tree, site.path, text) for text in (site.value[1:], site.value[:-1]))
            elif isinstance(site.part, str) and len(site.value) > 1:
                inner = [other.value for other in self._trees.sites(site.value)[1:] if other.part == site.part]
                bare = [(n,) for n in self._trees.of[site.part] if not self._trees.productions[n].parts]
                yield from (replaced(tree, site.path, subtree) for subtree in inner + bare[:8])

    def retunings(self, tree: Tree) -> list[Iterator[Tree]]:
        """For each hole, and each subtree with no subtree of its own, the tree with other values there."""
        productions = self._trees.productions

        def is_leaf(number: int) -> bool:
            return all(isinstance(part, Hole) for part in productions[number].parts)

        def values(site: TreeSite) -> Iterator[Tree]:
            assert isinstance(site.part, Hole)
            for value in nearby_values(site.part, site.value, self._hints, self._rng, thorough=True):
                yield replaced(tree, site.path, hashable(value))

        def leaves(site: TreeSite) -> Iterator[Tree]:
            assert isinstance(site.part, str)
            for number in (n for n in self._trees.of[site.part] if is_leaf(n) and n != site.value[0]):
                holes: Any = productions[number].parts
                listed = math.prod(hole.count() for hole in holes) <= FEW
                options = [hole.values() if listed else [self.grown(hole, 0)] for hole in holes]
                yield from (replaced(tree, site.path, (number, *map(hashable, values))) for values in product(*options))

        sites = self._trees.sites(tree)
        return [
            *(values(site) for site in sites if isinstance(site.part, Hole) and not isinstance(site.part, Real)),
            *(leaves(site) for site in sites if isinstance(site.part, str) and is_leaf(site.value[0])),
        ]
