"""Programs of a grammar as the compressor's trees, and back."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple

from attrs import evolve, frozen

from upsynth._compression.chart import Prices
from upsynth._compression.search import Compressor
from upsynth._compression.trees import Trees
from upsynth._language.grammar import Part, Repeat, Sketch
from upsynth._language.holes import Hole
from upsynth._language.programs import Node
from upsynth._libraries.subroutines import PARAMETER_BITS, Extension, Subroutine, parameter, run_symbols

EFFORT = 0.5
"""The compressor's. These corpora are small, and each is compressed several times."""
HOPE = 1 / 4
"""The share of their bits that bodies are charged in a hopeful library. A part of three rules then pays at once."""


class _Choice(NamedTuple):
    """The label of a rule. Other labels stand for a hole's value or a `Repeat`'s length."""

    symbol: str
    rule: str


@frozen
class _Link:
    """Where runs may be subroutines, a `Repeat` is a chain: each link holds an item and the rest, until `_END`."""

    symbol: str


@frozen(eq=False)
class _Unknown:
    """What a sibling has in place of a part of its program."""


_END = ()


class _Forest:
    """The trees of programs whose grammars may differ. Each label's price is that of its first grammar."""

    def __init__(self) -> None:
        self.trees = Trees()
        self.bits: dict[Hashable, float] = {_END: 0.0}
        self._values: dict[Hashable, Any] = {}
        self._runs: dict[int, bool] = {}
        """For each subroutine that is a run, by number, whether its last parameter is the rest of the chain."""

    def use(self, extension: Extension) -> None:
        """The grammar of the next trees."""
        self._grammar, self._chained = extension.even, run_symbols(extension.base)

    def tree(self, part: Part, value: Any, rest: Hashable = _END) -> int:
        """The outermost chains end in `rest`."""
        grammar = self._grammar
        label: Hashable
        below: list[tuple[Part, Any]]
        if parameter(value) is not None:
            return self.trees.add(value.rule)
        if isinstance(part, Hole):
            # Holes are made anew for each task, so one is known by its first place in the grammar.
            rule = next(rule for rule in grammar.rules.values() if part in rule.parts)
            label, bits, below = (rule.name, rule.parts.index(part), repr(value)), part.cost(value), []
            self._values[label] = value
        elif isinstance(part, Repeat) and part.item in self._chained:
            chain, self.bits[_Link(part.item)] = self.trees.add(rest), 0.0
            for item in reversed(value):
                chain = self.trees.add(_Link(part.item), (self.tree(part.item, item), chain))
            return chain
        elif isinstance(part, Repeat):
            label, bits, below = (part, len(value)), part.bits, [(part.item, item) for item in value]
        else:
            rule = grammar.rules[value.rule]
            label, bits = _Choice(part, rule.name), grammar.choice_bits(part, rule)
            below = list(zip(rule.parts, value.args, strict=True))
        self.bits.setdefault(label, bits)
        return self.trees.add(label, tuple(self.tree(*pair, rest) for pair in below))

    def unknown(self, bits: float = 0.0) -> Hashable:
        self.bits[label := _Unknown()] = bits
        return label

    def arguments(self, tree: int) -> list[int]:
        """The bare rules to which another rule of the same non-terminal is applied, such as a program's input."""
        labels, children = self.trees.labels, self.trees.children
        return list(
            dict.fromkeys(
                part
                for each in self.trees.within([tree])
                for part in children[each]
                if isinstance(outer := labels[each], _Choice) and isinstance(inner := labels[part], _Choice)
                if outer.symbol == inner.symbol and not children[part]
            )
        )

    def without(self, tree: int, leaf: int) -> int:
        """The tree with an unknown wherever it has the leaf."""
        trees = self.trees
        built = {leaf: trees.add(self.unknown(self.bits[trees.labels[leaf]]))}
        for each in trees.within([tree]):
            built.setdefault(each, trees.add(trees.labels[each], tuple(built[part] for part in trees.children[each])))
        return built[tree]

    def admits(self, pattern: int) -> bool:
        """Whether it can be written in a grammar: only a run may leave the rest of a chain open, and only its own."""
        trees, items = self.trees, []
        while isinstance(trees.labels[pattern], _Link):
            item, pattern = trees.children[pattern]
            items.append(item)
        if len(items) == 1 or any(trees.arity[item] >= trees.arity[pattern] > 0 for item in items):
            return False
        inner = trees.within(items or [pattern])
        rests = (trees.children[each][1] for each in inner if isinstance(trees.labels[each], _Link))
        if any(isinstance(trees.labels[each], _Unknown) for each in (pattern, *inner)):
            return False
        return not any(trees.arity[rest] and not trees.children[rest] for rest in rests)

    def define(self, number: int, body: int, names: Sequence[str]) -> Any:
        """Undoes `tree` for a body, which later values may then call."""
        if not self._is_chain(body):
            return self.value(body, names)
        items, self._runs[number] = self._items(body, names)
        return items

    def value(self, tree: int, names: Sequence[str]) -> Any:
        """Undoes `tree`, with `names` for the calls."""
        if self._is_chain(tree):
            return self._items(tree, names)[0]
        label, parts = self.trees.labels[tree], [self.value(each, names) for each in self.trees.children[tree]]
        if isinstance(label, _Choice):
            return Node(label.rule, *parts)
        if isinstance(label, int | str):
            return Node(names[label] if isinstance(label, int) else label, *parts)
        return self._values.get(label, tuple(parts))

    def _is_chain(self, tree: int) -> bool:
        return isinstance(label := self.trees.labels[tree], _Link) or label in self._runs

    def _items(self, chain: int, names: Sequence[str]) -> tuple[tuple[Node, ...], bool]:
        """Also whether the chain ends in a parameter."""
        items = []
        while self._is_chain(chain):
            label, parts = self.trees.labels[chain], self.trees.children[chain]
            *own, chain = parts if not isinstance(label, int) or self._runs[label] else (*parts, self.trees.add(_END))
            values = [self.value(each, names) for each in own]
            items.append(Node(names[label], *values) if isinstance(label, int) else values[0])
        return tuple(items), self.trees.labels[chain] != _END

    def symbol(self, body: int, bodies: Sequence[int]) -> str:
        label = self.trees.labels[body]
        if isinstance(label, int):
            return self.symbol(bodies[label], bodies)
        assert isinstance(label, _Choice | _Link)
        return label.symbol

    def prices(self, calls: Mapping[str, float]) -> Prices:
        """`calls` has the bits of a call for each non-terminal."""

        def call(root: Hashable) -> float:
            return calls.get(root.symbol, math.inf) if isinstance(root, _Choice | _Link) else math.inf

        return Prices(self.bits.__getitem__, call, PARAMETER_BITS)


def rewrite(extension: Extension, program: Node) -> Node:
    """The shortest way to write a program of the domain's own rules with the subroutines."""
    forest, grammar, names, patterns = _Forest(), extension.even, list(extension.expanded), list[int]()
    forest.use(extension)
    tree = forest.tree(grammar.start, program)
    for number, (name, body) in enumerate(extension.expanded.items()):
        rest = f"#{len(grammar.rules[name].parts)}" if isinstance(body, tuple) else _END
        patterns.append(forest.tree(extension.subroutines[name].part, body, rest))
        forest.define(number, patterns[-1], names)
    prices = forest.prices({symbol: math.log2(len(rules)) for symbol, rules in grammar.productions.items()})
    (rewritten,) = Compressor(forest.trees, [tree], prices).rewrite(patterns)
    found: Node = forest.value(rewritten, names)
    return found


def factor(
    programs: Sequence[tuple[Sketch, Node]],
    like: Sequence[Subroutine],
    overhead: float,
    seed: int,
    hopeful: bool = False,
) -> list[Subroutine]:
    """Subroutines for programs of the domain's own rules, each of which must save `overhead` bits.

    A rule's bits depend on the library's size, so they are taken to be what they are with the subroutines `like`.
    If `hopeful`, a part that only one program has may pay, and the names differ from those in `like`.

    A library is for tasks that are yet to come. So each program shares its weight with a sibling, which has another
    argument and goes on where the program ends, and a subroutine gains little by fixing either.
    """
    forest, calls, trees, siblings = _Forest(), dict[str, float](), [], []
    sizes = Counter(each.symbol for each in like)
    for sketch, program in programs:
        forest.use(Extension(sketch.grammar, like))
        trees.append(forest.tree(sketch.grammar.start, program))
        siblings.append(forest.tree(sketch.grammar.start, program, forest.unknown()))
        for symbol, rules in sketch.grammar.productions.items():
            # The stepwise route needs a start with one rule.
            barred = sketch.solver == "stepwise" and symbol == sketch.grammar.start
            calls.setdefault(symbol, math.inf if barred else math.log2(len(rules) + max(1, sizes[symbol])))
    counts = Counter(leaf for tree in trees for leaf in forest.arguments(tree))
    for tree in siblings:
        leaf = max(forest.arguments(tree), key=counts.__getitem__, default=None)
        trees.append(tree if leaf is None else forest.without(tree, leaf))
    prices = evolve(forest.prices(calls), subroutine=2 * overhead, weight=2 * HOPE if hopeful else 2)
    compressor = Compressor(forest.trees, trees, prices, seed, forest.admits)
    *_, (bodies, _) = compressor.search(math.inf, EFFORT)
    taken = {name for sketch, _ in programs for name in sketch.grammar.rules} | {each.name for each in like if hopeful}
    free = (name for number in count(1) if (name := f"f{number}") not in taken)
    names = [next(free) for _ in bodies]
    return [
        Subroutine(names[number], forest.symbol(body, bodies), forest.define(number, body, names))
        for number, body in enumerate(bodies)
    ]
