"""A sketch's programs as nested tuples, which are quick to build, compare and send to a worker.

A tree is the number of its production, and then for each part a tree, a tuple of trees or a hole's value.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

from upsynth._language.grammar import DEEPEST, Grammar, Part, Repeat, Sketch
from upsynth._language.holes import Hole, Opaque, Real, Subset
from upsynth._language.programs import Node
from upsynth._language.spaces import holes_of

Tree = tuple[Any, ...]
Path = tuple[int, ...]
Listing = Callable[[Hole, float], Iterable[Any]]
"""The values to try in a hole, given the most bits that it may cost."""


class Production(NamedTuple):
    symbol: str
    rule: str
    bits: float
    parts: tuple[Part, ...]


class TreeSite(NamedTuple):
    """A place in a tree, the part of the grammar that it fills, and what is there."""

    path: Path
    part: Part
    value: Any


class SubsetValue(dict[Any, bool]):
    """A `Subset`'s value inside a tree, which must be hashable."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self))


def hashable(value: Any) -> Any:
    """A hole's value as a tree holds it."""
    return SubsetValue(value) if type(value) is dict else value


def is_searchable(sketch: Sketch, spaces: Iterable[Any] = ()) -> bool:
    """Whether every hole of the grammar, and of the inputs' spaces, can be drawn from."""
    parts = [part for rule in sketch.grammar.rules.values() for part in rule.parts]
    return not any(isinstance(part, Opaque) for part in chain(parts, chain.from_iterable(map(holes_of, spaces))))


@lru_cache(maxsize=16)
def tree_grammar(grammar: Grammar, depth: int, banned: frozenset[int] = frozenset()) -> TreeGrammar:
    """A cached `TreeGrammar`. A large grammar takes too long to analyse again in every round."""
    return TreeGrammar(Sketch(grammar, depth), banned)


class TreeGrammar:
    """A sketch, for working on trees. `banned` productions keep their numbers, but no new tree has them."""

    def __init__(self, sketch: Sketch, banned: Collection[int] = ()) -> None:
        grammar = sketch.grammar
        self.start, self.depth = grammar.start, min(sketch.depth, DEEPEST)
        self.productions = [
            Production(symbol, rule.name, grammar.choice_bits(symbol, rule), rule.parts)
            for symbol, rules in grammar.productions.items()
            for rule in rules
        ]
        allowed = {number: production for number, production in enumerate(self.productions) if number not in banned}
        self._least = _fixpoint(
            allowed.values(), lambda production: production.bits, lambda part: part.least(), lambda part: part.bits
        )
        allowed = {
            n: production
            for n, production in allowed.items()
            if production.bits + sum(map(self.least, production.parts)) < math.inf
        }
        self._smallest = _fixpoint(allowed.values(), lambda production: 1, lambda part: 0, lambda part: 0)
        self.of: dict[str, list[int]] = {symbol: [] for symbol in grammar.productions}
        """The numbers of each non-terminal's productions that can be used."""
        for number, production in allowed.items():
            self.of[production.symbol].append(number)
        self.has_reals = any(type(part) is Real for production in self.productions for part in production.parts)

    def least(self, part: Part) -> float:
        """The fewest bits that fill a part."""
        return self._least(part)

    def smallest(self, part: Part) -> float:
        """The fewest rules that fill a part."""
        return self._smallest(part)

    def bits(self, tree: Tree) -> float:
        """The tree's description length; infinite if it is outside the sketch."""
        return self._bits(tree, dict.fromkeys(self.of, self.depth))

    def part_bits(self, part: Part, value: Any) -> float:
        """The bits of what fills a part."""
        if isinstance(part, Repeat):
            return part.bits + sum(map(self.bits, value))
        return self.bits(value) if isinstance(part, str) else part.cost(value)

    def _bits(self, tree: Tree, room: dict[str, int]) -> float:
        symbol, _, bits, parts = self.productions[tree[0]]
        if not room[symbol]:
            return math.inf
        room[symbol] -= 1
        for i, part in enumerate(parts, 1):
            if isinstance(part, str):
                bits += self._bits(tree[i], room)
            elif isinstance(part, Repeat):
                bits += part.bits if part.shortest <= len(tree[i]) <= part.longest else math.inf
                for item in tree[i]:
                    bits += self._bits(item, room)
            else:
                bits += part.cost(tree[i])
        room[symbol] += 1
        return bits

    def node(self, tree: Tree) -> Node:
        """The tree as a program that the rest of upsynth can use."""
        production = self.productions[tree[0]]
        return Node(production.rule, *map(self._argument, production.parts, tree[1:]))

    def _argument(self, part: Part, value: Any) -> Any:
        if isinstance(part, Hole):
            return dict(value) if type(part) is Subset else value
        return tuple(map(self.node, value)) if isinstance(part, Repeat) else self.node(value)

    def tree(self, value: Any, part: Part | None = None) -> Any:
        """Undoes `node`, for a program of this sketch."""
        part = part or self.start
        if isinstance(part, Hole):
            return hashable(value)
        if isinstance(part, Repeat):
            return tuple(self.tree(item, part.item) for item in value)
        number = next(number for number in self.of[part] if self.productions[number].rule == value.rule)
        return number, *map(self.tree, value.args, self.productions[number].parts)

    def productions_in(self, tree: Tree) -> list[int]:
        return [site.value[0] for site in self.sites(tree) if isinstance(site.part, str)]

    def real_sites(self, tree: Tree) -> list[TreeSite]:
        return [site for site in self.sites(tree) if isinstance(site.part, Real)] if self.has_reals else []

    def without_reals(self, tree: Tree) -> Tree:
        """The tree with None for each real number; the tree itself if it has none."""
        for site in self.real_sites(tree):
            tree = replaced(tree, site.path, None)
        return tree

    def sites(self, tree: Tree, path: Path = ()) -> list[TreeSite]:
        """Every subtree, `Repeat` and hole, the whole tree first."""
        production = self.productions[tree[0]]
        found = [TreeSite(path, production.symbol, tree)]
        for i, part in enumerate(production.parts, 1):
            if isinstance(part, str):
                found += self.sites(tree[i], (*path, i))
                continue
            found.append(TreeSite((*path, i), part, tree[i]))
            if isinstance(part, Repeat):
                for place, item in enumerate(tree[i]):
                    found += self.sites(item, (*path, i, place))
        return found

    def within(self, most: float, listing: Listing) -> Iterator[tuple[Tree, float]]:
        """Every program of at most `most` bits whose holes have listed values, with its bits."""

        def fill(part: Part, most: float, above: tuple[str, ...]) -> Iterator[tuple[Any, float]]:
            if isinstance(part, Hole):
                priced = ((hashable(value), part.cost(value)) for value in listing(part, most))
                yield from (pair for pair in priced if pair[1] <= most)
            elif isinstance(part, Repeat):
                for count in range(part.shortest, part.longest + 1):
                    if count and part.bits + count * self.least(part.item) > most:
                        break
                    yield from extend((), part.bits, (part.item,) * count, most, above)
            elif above.count(part) < self.depth:
                for number in self.of[part]:
                    production = self.productions[number]
                    yield from extend((number,), production.bits, production.parts, most, (*above, part))

        def extend(
            done: Tree, bits: float, parts: tuple[Part, ...], most: float, above: tuple[str, ...]
        ) -> Iterator[tuple[Any, float]]:
            if not parts:
                if bits <= most:
                    yield done, bits
                return
            rest = parts[1:]
            if (room := most - bits - sum(map(self.least, rest))) >= self.least(parts[0]):
                for value, cost in fill(parts[0], room, above):
                    yield from extend((*done, value), bits + cost, rest, most, above)

        return fill(self.start, most + 1e-9, ())  # Sums of bits round differently in another order.


def replaced(tree: Tree, path: Path, value: Any) -> Any:
    """A copy of the tree with the value at the path."""
    if not path:
        return value
    i = path[0]
    return (*tree[:i], replaced(tree[i], path[1:], value), *tree[i + 1 :])


def _fixpoint(
    productions: Collection[Production],
    own: Callable[[Production], float],
    hole: Callable[[Hole], float],
    repeat: Callable[[Repeat], float],
) -> Callable[[Part], float]:
    """The least sum of these measures over anything that fills a part."""
    symbols = {production.symbol: math.inf for production in productions}

    def measure(part: Part) -> float:
        if isinstance(part, str):
            return symbols.get(part, math.inf)
        if isinstance(part, Repeat):
            return repeat(part) + (part.shortest and part.shortest * measure(part.item))
        return hole(part)

    for _ in range(len(symbols)):
        before = dict(symbols)
        for production in productions:
            symbols[production.symbol] = min(
                symbols[production.symbol], own(production) + sum(map(measure, production.parts))
            )
        if symbols == before:
            break
    return measure
