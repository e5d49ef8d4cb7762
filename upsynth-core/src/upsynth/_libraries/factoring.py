"""Finds subroutines for the programs of a grammar, and rewrites programs to call them.

The work is done by `Compressor`, which knows only labelled trees. This module encodes programs as such trees, priced by
the grammar, and decodes the result. A rule, a hole's value and a `Repeat`'s length each become a label. In a tree, the
label "#0" is a subroutine's first parameter, and an int is a call of the subroutine with that number.

A *run* is a subroutine that stands for several consecutive items of a `Repeat`, which is a list of subprograms. An
`Extension` is a grammar together with some subroutines.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple

from attrs import evolve, frozen

from upsynth._compression.prices import Prices
from upsynth._compression.search import Compressor
from upsynth._compression.trees import Trees
from upsynth._language.grammar import Part, Repeat, Sketch
from upsynth._language.holes import Hole
from upsynth._language.programs import Node
from upsynth._libraries.subroutines import PARAMETER_BITS, Extension, Subroutine, parameter, run_symbols

EFFORT = 2.0
"""The compressor's effort. It is above the default because these corpora are small and save only a modest share."""
SPECULATIVE_WEIGHT = 1 / 4
"""The share of its bits that a body is charged in a speculative library. A part of three rules then pays at once."""
COPIES = 2
"""Each program is compressed together with one variant of it, so the library's costs are multiplied by this."""


class _RuleLabel(NamedTuple):
    """The label of a non-terminal's rule. Other labels stand for a hole's value or a `Repeat`'s length."""

    symbol: str
    rule: str


@frozen
class _Cons:
    """The label of a linked list's cell, whose children are an item and the rest of the list.

    A `Repeat` whose items may form runs is encoded as a linked list, so that a pattern can match any run of them.
    """

    symbol: str


_NIL = ()
"""The label that ends a linked list."""


@frozen(eq=False)
class _Placeholder:
    """The label of a leaf that equals no other, so that a pattern can match it only with a parameter."""


class _Encoding:
    """Programs as the compressor's trees. Their grammars may differ, and a label's price is that in the first."""

    def __init__(self) -> None:
        self.trees = Trees()
        self._bits: dict[Hashable, float] = {_NIL: 0.0}
        self._hole_values: dict[Hashable, Any] = {}
        self._is_open_run: dict[int, bool] = {}
        """For each subroutine that is a run, by number, whether its last parameter is the rest of the list."""

    def use(self, extension: Extension) -> None:
        """Sets the grammar of the programs that are encoded next."""
        self._grammar, self._run_symbols = extension.even, run_symbols(extension.base)

    def encode(self, part: Part, value: Any, tail: Hashable = _NIL) -> int:
        """Returns the tree of a value that fills `part`. Its outermost linked lists end in the label `tail`."""
        grammar = self._grammar
        label: Hashable
        below: list[tuple[Part, Any]]
        if parameter(value) is not None:
            return self.trees.add(value.rule)
        if isinstance(part, Hole):
            # Holes are made anew for each task, so a hole is identified by its first place in the grammar.
            rule = next(rule for rule in grammar.rules.values() if part in rule.parts)
            label, bits, below = (rule.name, rule.parts.index(part), repr(value)), part.cost(value), []
            self._hole_values[label] = value
        elif isinstance(part, Repeat) and part.item in self._run_symbols:
            return self._encode_list(part.item, value, tail)
        elif isinstance(part, Repeat):
            label, bits, below = (part, len(value)), part.bits, [(part.item, item) for item in value]
        else:
            rule = grammar.rules[value.rule]
            label, bits = _RuleLabel(part, rule.name), grammar.choice_bits(part, rule)
            below = list(zip(rule.parts, value.args, strict=True))
        self._bits.setdefault(label, bits)
        return self.trees.add(label, tuple(self.encode(child_part, child, tail) for child_part, child in below))

    def _encode_list(self, symbol: str, items: Sequence[Node], tail: Hashable) -> int:
        self._bits[_Cons(symbol)] = 0.0
        cells = self.trees.add(tail)
        for item in reversed(items):
            cells = self.trees.add(_Cons(symbol), (self.encode(symbol, item), cells))
        return cells

    def placeholder(self, bits: float = 0.0) -> Hashable:
        """Returns a new label that equals no other."""
        label = _Placeholder()
        self._bits[label] = bits
        return label

    def leaf_arguments(self, root: int) -> list[int]:
        """Returns the rules without parts that are arguments of a rule of their non-terminal, such as `x` in `f(x)`."""
        labels, children = self.trees.labels, self.trees.children
        leaves = []
        for tree in self.trees.within([root]):
            for leaf in (child for child in children[tree] if not children[child]):
                outer, inner = labels[tree], labels[leaf]
                if isinstance(outer, _RuleLabel) and isinstance(inner, _RuleLabel) and outer.symbol == inner.symbol:
                    leaves.append(leaf)
        return list(dict.fromkeys(leaves))

    def masked(self, root: int, leaf: int) -> int:
        """Returns the tree with one new placeholder wherever it has the leaf."""
        trees = self.trees
        built = {leaf: trees.add(self.placeholder(self._bits[trees.labels[leaf]]))}
        for tree in trees.within([root]):
            if tree != leaf:
                built[tree] = trees.add(trees.labels[tree], tuple(built[child] for child in trees.children[tree]))
        return built[root]

    def admits(self, pattern: int) -> bool:
        """Returns whether the pattern can be a rule of a grammar.

        It may hold no placeholder. Only a run, which has two items or more, may have a parameter for the rest of a
        list, and then only for its own rest, as its last parameter.
        """
        trees, items, tail = self.trees, [], pattern
        while isinstance(trees.labels[tail], _Cons):
            item, tail = trees.children[tail]
            items.append(item)
        if len(items) == 1:
            return False
        # `arity` is one more than a tree's highest parameter, so this tests that the tail's parameter is last.
        if trees.arity[tail] and any(trees.arity[item] >= trees.arity[tail] for item in items):
            return False
        subtrees = trees.within(items or [pattern])
        if any(isinstance(trees.labels[tree], _Placeholder) for tree in (tail, *subtrees)):
            return False
        inner_tails = (trees.children[tree][1] for tree in subtrees if isinstance(trees.labels[tree], _Cons))
        has_open_inner_list = any(trees.arity[inner] and not trees.children[inner] for inner in inner_tails)
        return not has_open_inner_list

    def decode_body(self, number: int, body: int, names: Sequence[str]) -> Any:
        """Decodes the body of subroutine `number`. Trees that call it can be decoded only after this."""
        if not self._is_list(body):
            return self.decode(body, names)
        items, self._is_open_run[number] = self._decode_list(body, names)
        return items

    def decode(self, tree: int, names: Sequence[str]) -> Any:
        """Returns the value that a tree encodes. `names` has the name of each subroutine, by number."""
        if self._is_list(tree):
            return self._decode_list(tree, names)[0]
        label = self.trees.labels[tree]
        parts = [self.decode(child, names) for child in self.trees.children[tree]]
        if isinstance(label, _RuleLabel):
            return Node(label.rule, *parts)
        if isinstance(label, int | str):  # A call or a parameter.
            return Node(names[label] if isinstance(label, int) else label, *parts)
        return self._hole_values.get(label, tuple(parts))

    def _is_list(self, tree: int) -> bool:
        """Returns whether the tree is a cell of a linked list, or a call of a run."""
        label = self.trees.labels[tree]
        return isinstance(label, _Cons) or label in self._is_open_run

    def _decode_list(self, cells: int, names: Sequence[str]) -> tuple[tuple[Node, ...], bool]:
        """Returns the list's items, and whether it ends in a parameter."""
        items = []
        while self._is_list(cells):
            label, children = self.trees.labels[cells], self.trees.children[cells]
            if isinstance(label, int) and not self._is_open_run[label]:  # This call ends the list.
                children = (*children, self.trees.add(_NIL))
            *arguments, cells = children
            values = [self.decode(argument, names) for argument in arguments]
            items.append(Node(names[label], *values) if isinstance(label, int) else values[0])
        return tuple(items), self.trees.labels[cells] != _NIL

    def non_terminal(self, body: int, bodies: Sequence[int]) -> str:
        """Returns the non-terminal that a body stands for. `bodies` has each subroutine's body, by number."""
        label = self.trees.labels[body]
        if isinstance(label, int):
            return self.non_terminal(bodies[label], bodies)
        assert isinstance(label, _RuleLabel | _Cons)
        return label.symbol

    def prices(self, call_bits: Mapping[str, float]) -> Prices:
        """Returns the compressor's prices, given the bits of a call for each non-terminal."""

        def call(root: Hashable) -> float:
            return call_bits.get(root.symbol, math.inf) if isinstance(root, _RuleLabel | _Cons) else math.inf

        return Prices(self._bits.__getitem__, call, PARAMETER_BITS)


def rewrite(extension: Extension, program: Node) -> Node:
    """Returns the shortest way to write a program of the domain's own rules with the extension's subroutines."""
    grammar, names = extension.even, list(extension.expanded)
    encoding = _Encoding()
    encoding.use(extension)
    tree = encoding.encode(grammar.start, program)
    patterns = []
    for number, (name, body) in enumerate(extension.expanded.items()):
        # A run may be followed by more items, which an extra parameter matches.
        tail = f"#{len(grammar.rules[name].parts)}" if isinstance(body, tuple) else _NIL
        patterns.append(encoding.encode(extension.subroutines[name].part, body, tail))
        encoding.decode_body(number, patterns[-1], names)
    prices = encoding.prices({symbol: math.log2(len(rules)) for symbol, rules in grammar.productions.items()})
    (rewritten,) = Compressor(encoding.trees, [tree], prices).rewrite(patterns)
    decoded: Node = encoding.decode(rewritten, names)
    return decoded


def factor(
    programs: Sequence[tuple[Sketch, Node]],
    existing: Sequence[Subroutine],
    overhead: float,
    seed: int,
    speculative: bool = False,
) -> list[Subroutine]:
    """Returns subroutines for programs of the domain's own rules. Each must save `overhead` bits.

    A rule's bits depend on the library's size, so they are taken as they are with the `existing` subroutines.
    In a `speculative` library, a part that only one program has may pay, and no name is one of the existing ones.
    """
    encoding = _Encoding()
    trees = _with_variants(encoding, programs, existing)
    prices = evolve(
        encoding.prices(_call_bits([sketch for sketch, _ in programs], existing)),
        subroutine=COPIES * overhead,
        weight=COPIES * (SPECULATIVE_WEIGHT if speculative else 1),
    )
    *_, (bodies, _) = Compressor(encoding.trees, trees, prices, seed, encoding.admits).search(math.inf, EFFORT)
    taken = {name for sketch, _ in programs for name in sketch.grammar.rules}
    if speculative:
        taken |= {subroutine.name for subroutine in existing}
    unused_names = (name for number in count(1) if (name := f"f{number}") not in taken)
    names = [next(unused_names) for _ in bodies]
    return [
        Subroutine(names[number], encoding.non_terminal(body, bodies), encoding.decode_body(number, body, names))
        for number, body in enumerate(bodies)
    ]


def _with_variants(
    encoding: _Encoding, programs: Sequence[tuple[Sketch, Node]], existing: Sequence[Subroutine]
) -> list[int]:
    """Returns the programs' trees, and then a variant of each, which stands for a task that is yet to come.

    In a variant, placeholders replace the commonest leaf argument and the end of each outermost list. A subroutine
    therefore gains little by fixing either, and the library gets `f(#0)` where it would have got `f(x)`.
    """
    trees, open_ended = [], []
    for sketch, program in programs:
        encoding.use(Extension(sketch.grammar, existing))
        trees.append(encoding.encode(sketch.grammar.start, program))
        open_ended.append(encoding.encode(sketch.grammar.start, program, encoding.placeholder()))
    counts = Counter(leaf for tree in trees for leaf in encoding.leaf_arguments(tree))
    for tree in open_ended:
        commonest = max(encoding.leaf_arguments(tree), key=counts.__getitem__, default=None)
        trees.append(tree if commonest is None else encoding.masked(tree, commonest))
    return trees


def _call_bits(sketches: Sequence[Sketch], existing: Sequence[Subroutine]) -> dict[str, float]:
    """Returns an estimate of the bits of a call for each non-terminal, in the first sketch that has it."""
    subroutine_counts = Counter(subroutine.symbol for subroutine in existing)
    bits: dict[str, float] = {}
    for sketch in sketches:
        for symbol, rules in sketch.grammar.productions.items():
            # The stepwise route needs a start symbol with only one rule.
            is_barred = sketch.solver == "stepwise" and symbol == sketch.grammar.start
            choices = len(rules) + max(1, subroutine_counts[symbol])
            bits.setdefault(symbol, math.inf if is_barred else math.log2(choices))
    return bits
