"""Programs of a grammar as the compressor's trees, and back."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple

from upsynth._compression.chart import Prices
from upsynth._compression.search import Compressor
from upsynth._compression.trees import Trees
from upsynth._language.grammar import Grammar, Part, Repeat, Sketch
from upsynth._language.holes import Hole
from upsynth._language.programs import Node
from upsynth._libraries.subroutines import PARAMETER_BITS, Extension, Subroutine, parameter

EFFORT = 0.5
"""The compressor's. These corpora are small, and each is compressed several times."""


class _Choice(NamedTuple):
    """The label of a rule. Other labels stand for a hole's value or a `Repeat`'s length."""

    symbol: str
    rule: str


class _Forest:
    """The trees of programs whose grammars may differ. Each label's price is that of its first grammar."""

    def __init__(self) -> None:
        self.trees = Trees()
        self.bits: dict[Hashable, float] = {}
        self._values: dict[Hashable, Any] = {}

    def tree(self, grammar: Grammar, part: Part, value: Any) -> int:
        label: Hashable
        below: list[tuple[Part, Any]]
        if parameter(value) is not None:
            return self.trees.add(value.rule)
        if isinstance(part, Hole):
            # Holes are made anew for each task, so one is known by its first place in the grammar.
            rule = next(rule for rule in grammar.rules.values() if part in rule.parts)
            label, bits, below = (rule.name, rule.parts.index(part), repr(value)), part.cost(value), []
            self._values[label] = value
        elif isinstance(part, Repeat):
            label, bits, below = (part, len(value)), part.bits, [(part.item, item) for item in value]
        else:
            rule = grammar.rules[value.rule]
            label, bits = _Choice(part, rule.name), grammar.choice_bits(part, rule)
            below = list(zip(rule.parts, value.args, strict=True))
        self.bits.setdefault(label, bits)
        return self.trees.add(label, tuple(self.tree(grammar, *pair) for pair in below))

    def value(self, tree: int, names: Sequence[str]) -> Any:
        """Undoes `tree`, with `names` for the calls."""
        label, parts = self.trees.labels[tree], [self.value(each, names) for each in self.trees.children[tree]]
        if isinstance(label, _Choice):
            return Node(label.rule, *parts)
        if isinstance(label, int | str):
            return Node(names[label] if isinstance(label, int) else label, *parts)
        return self._values.get(label, tuple(parts))

    def symbol(self, body: int, bodies: Sequence[int]) -> str:
        label = self.trees.labels[body]
        if isinstance(label, int):
            return self.symbol(bodies[label], bodies)
        assert isinstance(label, _Choice)
        return label.symbol


def rewrite(extension: Extension, program: Node) -> Node:
    """The shortest way to write a program of the domain's own rules with the subroutines."""
    forest, grammar = _Forest(), extension.even
    tree = forest.tree(grammar, grammar.start, program)
    patterns = [
        forest.tree(grammar, extension.subroutines[name].symbol, body) for name, body in extension.expanded.items()
    ]
    calls = {symbol: math.log2(len(rules)) for symbol, rules in grammar.productions.items()}
    prices = Prices(forest.bits.__getitem__, lambda root: _call_bits(root, calls), PARAMETER_BITS)
    (rewritten,) = Compressor(forest.trees, [tree], prices).rewrite(patterns)
    found: Node = forest.value(rewritten, list(extension.expanded))
    return found


def _call_bits(root: Hashable, calls: Mapping[str, float]) -> float:
    return calls.get(root.symbol, math.inf) if isinstance(root, _Choice) else math.inf


def factor(
    programs: Sequence[tuple[Sketch, Node]], like: Sequence[Subroutine], overhead: float, seed: int
) -> list[Subroutine]:
    """Subroutines for programs of the domain's own rules, each of which must save `overhead` bits.

    A rule's bits depend on the library's size, so they are taken to be what they are with the subroutines `like`.
    """
    forest, calls, trees = _Forest(), dict[str, float](), []
    sizes = Counter(each.symbol for each in like)
    for sketch, program in programs:
        trees.append(forest.tree(Extension(sketch.grammar, like).even, sketch.grammar.start, program))
        for symbol, rules in sketch.grammar.productions.items():
            # The stepwise route needs a start with one rule.
            barred = sketch.solver == "stepwise" and symbol == sketch.grammar.start
            calls.setdefault(symbol, math.inf if barred else math.log2(len(rules) + max(1, sizes[symbol])))
    prices = Prices(forest.bits.__getitem__, lambda root: _call_bits(root, calls), PARAMETER_BITS, overhead)
    *_, (bodies, _) = Compressor(forest.trees, trees, prices, seed).search(math.inf, EFFORT)
    taken = {name for sketch, _ in programs for name in sketch.grammar.rules}
    free = (name for number in count(1) if (name := f"f{number}") not in taken)
    names = [next(free) for _ in bodies]
    return [
        Subroutine(name, forest.symbol(body, bodies), forest.value(body, names))
        for name, body in zip(names, bodies, strict=True)
    ]
