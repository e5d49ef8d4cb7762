"""Programs as nested tuples, which the search can build, compare and send to a worker more quickly than `Node`s.

A *production* is one of a non-terminal's rules, and they are numbered across the grammar. A *tree* is a production's
number, followed by one item for each of its *parts*: a tree for a non-terminal, a tuple of trees for a `Repeat`, and a
value for a `Hole`. If production 0 is `add(term, term)`, 1 is `x` and 2 is `number(Integer)`, then `x + 5` is `(0,
(1,), (2, 5))`. A *path* is a sequence of indices into those tuples, so the 5 is at `(2, 1)`.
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
HoleValues = Callable[[Hole, float], Iterable[Any]]
"""The values to try in a hole, given the most bits that it may cost."""


class Production(NamedTuple):
    """One rule of the non-terminal `symbol`. `bits` is the cost of choosing it, without its parts."""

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
    """Returns a hole's value in the form that a tree holds."""
    return SubsetValue(value) if type(value) is dict else value


def is_searchable(sketch: Sketch, spaces: Iterable[Any] = ()) -> bool:
    """Whether every hole of the grammar, and of the inputs' spaces, can be drawn from."""
    parts = [part for rule in sketch.grammar.rules.values() for part in rule.parts]
    return not any(isinstance(part, Opaque) for part in chain(parts, chain.from_iterable(map(holes_of, spaces))))


@lru_cache(maxsize=16)
def tree_grammar(grammar: Grammar, depth: int, banned: frozenset[int] = frozenset()) -> TreeGrammar:
    """Returns a cached `TreeGrammar`. A large grammar takes too long to analyse again in every round."""
    return TreeGrammar(Sketch(grammar, depth), banned)


class TreeGrammar:
    """Prices, converts and lists the trees of a sketch, which is a grammar with a limit on depth.

    `banned` productions keep their numbers, but are left out of `productions_of`, so that no new tree has them.
    """

    def __init__(self, sketch: Sketch, banned: Collection[int] = ()) -> None:
        grammar = sketch.grammar
        self.start, self.depth = grammar.start, min(sketch.depth, DEEPEST)
        self.productions = [
            Production(symbol, rule.name, grammar.choice_bits(symbol, rule), rule.parts)
            for symbol, rules in grammar.productions.items()
            for rule in rules
        ]
        allowed = {number: production for number, production in enumerate(self.productions) if number not in banned}
        self.least = _least_sums(
            allowed.values(),
            of_production=lambda production: production.bits,
            of_hole=lambda hole: hole.least(),
            of_repeat=lambda repeat: repeat.bits,
        )
        """Returns the fewest bits that fill a part."""
        allowed = {
            number: production
            for number, production in allowed.items()
            if production.bits + sum(map(self.least, production.parts)) < math.inf
        }
        self.smallest = _least_sums(
            allowed.values(), of_production=lambda production: 1, of_hole=lambda hole: 0, of_repeat=lambda repeat: 0
        )
        """Returns the fewest rules that fill a part."""
        self.productions_of: dict[str, list[int]] = {symbol: [] for symbol in grammar.productions}
        """The numbers of each non-terminal's productions that can be used."""
        for number, production in allowed.items():
            self.productions_of[production.symbol].append(number)
        self.has_reals = any(type(part) is Real for production in self.productions for part in production.parts)

    def bits(self, tree: Tree) -> float:
        """Returns the tree's description length, which is infinite if it is outside the sketch."""
        return self._bits(tree, dict.fromkeys(self.productions_of, self.depth))

    def part_bits(self, part: Part, value: Any) -> float:
        """Returns the bits of the value that fills a part."""
        if isinstance(part, Repeat):
            return part.bits + sum(map(self.bits, value))
        return self.bits(value) if isinstance(part, str) else part.cost(value)

    def _bits(self, tree: Tree, levels_left: dict[str, int]) -> float:
        """`levels_left` says how many more times each non-terminal may occur on a path down to a leaf."""
        symbol, _, bits, parts = self.productions[tree[0]]
        if not levels_left[symbol]:
            return math.inf
        levels_left[symbol] -= 1
        for i, part in enumerate(parts, 1):
            if isinstance(part, str):
                bits += self._bits(tree[i], levels_left)
            elif isinstance(part, Repeat):
                bits += part.bits if part.shortest <= len(tree[i]) <= part.longest else math.inf
                for item in tree[i]:
                    bits += self._bits(item, levels_left)
            else:
                bits += part.cost(tree[i])
        levels_left[symbol] += 1
        return bits

    def node(self, tree: Tree) -> Node:
        """Returns the tree as a `Node`, the form that the rest of upsynth uses."""
        production = self.productions[tree[0]]
        return Node(production.rule, *map(self._argument, production.parts, tree[1:]))

    def _argument(self, part: Part, value: Any) -> Any:
        if isinstance(part, Hole):
            return dict(value) if type(part) is Subset else value
        return tuple(map(self.node, value)) if isinstance(part, Repeat) else self.node(value)

    def tree(self, value: Any, part: Part | None = None) -> Any:
        """Converts a `Node` of this sketch to a tree."""
        part = part or self.start
        if isinstance(part, Hole):
            return hashable(value)
        if isinstance(part, Repeat):
            return tuple(self.tree(item, part.item) for item in value)
        number = next(number for number in self.productions_of[part] if self.productions[number].rule == value.rule)
        return number, *map(self.tree, value.args, self.productions[number].parts)

    def productions_in(self, tree: Tree) -> list[int]:
        return [site.value[0] for site in self.sites(tree) if isinstance(site.part, str)]

    def real_sites(self, tree: Tree) -> list[TreeSite]:
        return [site for site in self.sites(tree) if isinstance(site.part, Real)] if self.has_reals else []

    def without_reals(self, tree: Tree) -> Tree:
        """Returns the tree with None for each real number, or the same object if it has none."""
        return blanked(tree, self.real_sites(tree))

    def sites(self, tree: Tree, path: Path = ()) -> list[TreeSite]:
        """Returns every subtree, `Repeat` and hole in the tree, starting with the whole tree."""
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

    def within(self, most: float, hole_values: HoleValues) -> Iterator[tuple[Tree, float]]:
        """Yields every program of at most `most` bits with its bits, by depth-first search."""

        def fill(part: Part, most: float, ancestors: tuple[str, ...]) -> Iterator[tuple[Any, float]]:
            """Yields each way to fill a part in `most` bits, below the non-terminals `ancestors`."""
            if isinstance(part, Hole):
                priced = ((hashable(value), part.cost(value)) for value in hole_values(part, most))
                yield from (pair for pair in priced if pair[1] <= most)
            elif isinstance(part, Repeat):
                for count in range(part.shortest, part.longest + 1):
                    if count and part.bits + count * self.least(part.item) > most:
                        break
                    yield from extend((), part.bits, (part.item,) * count, most, ancestors)
            elif ancestors.count(part) < self.depth:
                for number in self.productions_of[part]:
                    production = self.productions[number]
                    yield from extend((number,), production.bits, production.parts, most, (*ancestors, part))

        def extend(
            prefix: Tree, bits: float, parts: tuple[Part, ...], most: float, ancestors: tuple[str, ...]
        ) -> Iterator[tuple[Any, float]]:
            """Yields each way to add the remaining `parts` to a `prefix` that has cost `bits` so far."""
            if not parts:
                if bits <= most:
                    yield prefix, bits
                return
            rest = parts[1:]
            if (room := most - bits - sum(map(self.least, rest))) >= self.least(parts[0]):
                for value, cost in fill(parts[0], room, ancestors):
                    yield from extend((*prefix, value), bits + cost, rest, most, ancestors)

        return fill(self.start, most + 1e-9, ())  # Sums of bits round differently in another order.


def replaced(tree: Tree, path: Path, value: Any) -> Any:
    """Returns a copy of the tree with the value at the path."""
    if not path:
        return value
    i = path[0]
    return (*tree[:i], replaced(tree[i], path[1:], value), *tree[i + 1 :])


def blanked(tree: Tree, sites: Iterable[TreeSite]) -> Tree:
    """Returns the tree with None at each of the sites, so that trees which differ only there are equal."""
    for site in sites:
        tree = replaced(tree, site.path, None)
    return tree


def value_at(tree: Any, path: Path) -> Any:
    """Returns what the tree has at the path, or None if it has no such place."""
    for place in path:
        if type(tree) is not tuple or place >= len(tree):
            return None
        tree = tree[place]
    return tree


def _least_sums(
    productions: Collection[Production],
    of_production: Callable[[Production], float],
    of_hole: Callable[[Hole], float],
    of_repeat: Callable[[Repeat], float],
) -> Callable[[Part], float]:
    """Returns a function that gives the least sum of the three measures over anything that fills a part.

    The non-terminals' sums are found by relaxation, as in the Bellman-Ford algorithm.
    """
    of_symbol = {production.symbol: math.inf for production in productions}

    def least(part: Part) -> float:
        if isinstance(part, str):
            return of_symbol.get(part, math.inf)
        if isinstance(part, Repeat):
            return of_repeat(part) + (part.shortest * least(part.item) if part.shortest else 0)
        return of_hole(part)

    for _ in range(len(of_symbol)):
        before = dict(of_symbol)
        for production in productions:
            total = of_production(production) + sum(map(least, production.parts))
            of_symbol[production.symbol] = min(of_symbol[production.symbol], total)
        if of_symbol == before:
            break
    return least
