"""A grammar with subroutines: their rules, their costs, their meanings and their text."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from operator import itemgetter
from typing import Any

from attrs import frozen

from upsynth._language.grammar import Grammar, Part, Repeat, Rule
from upsynth._language.holes import Hole, Opaque
from upsynth._language.programs import Node
from upsynth._objective.running import Denotation, Function, Machine, Thread

MOST_NODES, DEEPEST = 10_000, 100
"""Of a subroutine, once its calls are expanded. Python's stack sets the second limit."""
PARAMETER_BITS = 3.0
"""Of each place in a body that holds a parameter: about what choosing a rule costs."""

Body = Node | tuple[Node, ...]
Binder = Callable[[tuple[Any, ...]], Function]
"""From what a rule's parts mean, to what the rule does."""


@frozen
class Subroutine:
    """A further rule for the non-terminal `symbol`. In the body, `Node("#0")` may stand for any part of a rule.

    A body that is a tuple is a run of a `Repeat`'s items, which take the call's place there.
    """

    name: str
    symbol: str
    body: Body

    @property
    def part(self) -> Part:
        """What the body fills."""
        return Repeat(self.symbol, MOST_NODES, 2, 0.0) if isinstance(self.body, tuple) else self.symbol


def run_symbols(grammar: Grammar) -> set[str]:
    """The non-terminals for which a run may stand: those that are only items of `Repeat`s that may have one or more.

    Anywhere else a run could not be spelled out in the domain's own rules, or would break a promise of length.
    """
    parts = [part for rule in grammar.rules.values() for part in rule.parts if not isinstance(part, Hole)]
    free = [part for part in parts if isinstance(part, Repeat) and part.shortest <= 1 < part.longest]
    others = {part.item if isinstance(part, Repeat) else part for part in parts if part not in free}
    return {part.item for part in free} - others - {grammar.start}


def parameter(value: Any) -> int | None:
    """The number of the parameter that the value is, if it is one."""
    return int(value.rule[1:]) if isinstance(value, Node) and re.fullmatch(r"#[0-9]{1,3}", value.rule) else None


class Extension:
    """A grammar with those of the subroutines that fit it. Each may call the ones before it.

    In the grammar `even`, each of m subroutines beside n rules is chosen once in n + m times, and the rules share the
    rest as they did the whole. In `grammar`, that counts as n + m choices, to which each rule's `uses` are added.
    A parameter is the non-terminal, `Repeat` or hole in whose place it stands.
    """

    def __init__(self, base: Grammar, subroutines: Iterable[Subroutine], uses: Mapping[str, int] = {}) -> None:
        self.base, self._uses = base, uses
        self.subroutines: dict[str, Subroutine] = {}
        self.expanded: dict[str, Body] = {}
        """Each body with no call left in it."""
        self._rules = dict(base.rules)
        self._choices = {symbol: [rule.name for rule in rules] for symbol, rules in base.productions.items()}
        for each in subroutines:
            # A body from a file, or from another task's grammar, can be wrong in any way.
            with suppress(AttributeError, LookupError, RecursionError, TypeError, ValueError):
                self._add(each)
        self.even, self.grammar = self._priced(self._even_share), self._priced(self._share)

    def _add(self, subroutine: Subroutine) -> None:
        name, body, parts = subroutine.name, subroutine.body, dict[int, Part]()
        if name in self._rules or parameter(body) is not None or parameter(Node(name)) is not None:
            raise ValueError("its name is taken, or it does nothing")
        if isinstance(body, tuple) and subroutine.symbol not in run_symbols(self.base):
            raise ValueError("a run cannot stand for its non-terminal")
        for part, value in self._places(subroutine.part, body):
            if (number := parameter(value)) is not None:
                fits = parts.setdefault(number, part) == part
            elif isinstance(part, Repeat):
                fits = part.shortest <= len(value) <= part.longest
            else:
                fits = part.cost(value) < math.inf if isinstance(part, Hole) else value.rule in self._choices[part]
            if not fits:
                raise ValueError("its body is outside the grammar")
        rule = Rule(name, *(parts[number] for number in range(len(parts))))
        expanded = self._mapped(subroutine.part, body, self._inlined)
        level: list[tuple[Part, Any]] = [(subroutine.part, expanded)]
        size = 0
        for _ in range(DEEPEST):
            level = [each for place in level for each in self._below(*place)]
            if not level or (size := size + len(level)) > MOST_NODES:
                break
        if level:
            raise ValueError("it is too large")
        self._rules[name], self.subroutines[name], self.expanded[name] = rule, subroutine, expanded
        self._choices[subroutine.symbol].append(name)

    def _even_share(self, symbol: str, name: str) -> float:
        choices, own = len(self._choices[symbol]), len(self.base.productions[symbol])
        if name in self.subroutines:
            return 1 / choices
        return 2 ** -self.base.choice_bits(symbol, self._rules[name]) * own / choices

    def _share(self, symbol: str, name: str) -> float:
        names, even = self._choices[symbol], self._even_share(symbol, name)
        uses = sum(self._uses.get(each, 0) for each in names)
        return even and (self._uses.get(name, 0) + len(names) * even) / (uses + len(names))

    def _priced(self, share: Callable[[str, str], float]) -> Grammar:
        """A rule has one cost, so one that serves several non-terminals takes its least share."""
        rules = {}
        for name, rule in self._rules.items():
            least = min(share(symbol, name) for symbol, names in self._choices.items() if name in names)
            rules[name] = Rule(name, *rule.parts, bits=math.log2(1 / least) if least else math.inf, show=rule.show)
        return Grammar(**{symbol: [rules[name] for name in names] for symbol, names in self._choices.items()})

    def _below(self, part: Part, value: Any) -> list[tuple[Part, Any]]:
        if parameter(value) is not None or isinstance(part, Hole):
            return []
        if isinstance(part, Repeat):
            return [(part.item, item) for item in value]
        return list(zip(self._rules[value.rule].parts, value.args, strict=True))

    def _places(self, part: Part, value: Any) -> Iterator[tuple[Part, Any]]:
        """Each place in a body or a program, from the top, with what fills it."""
        yield part, value
        for place in self._below(part, value):
            yield from self._places(*place)

    def _mapped(self, part: Part, value: Any, change: Callable[[Node], Any]) -> Any:
        """The value with `change` applied to each node and parameter, from the leaves. Runs are spliced in."""
        if parameter(value) is not None:
            return change(value)
        if isinstance(part, Hole):
            return value
        if isinstance(part, Repeat):
            items = (self._mapped(part.item, item, change) for item in value)
            return tuple(each for item in items for each in (item if isinstance(item, tuple) else (item,)))
        pairs = zip(self._rules[value.rule].parts, value.args, strict=True)
        return change(Node(value.rule, *(self._mapped(*pair, change) for pair in pairs)))

    def expand(self, program: Node) -> Node:
        """The same program in the domain's own rules."""
        expanded: Node = self._mapped("", program, self._inlined)
        return expanded

    def _inlined(self, call: Node) -> Any:
        def fill(node: Node) -> Any:
            return node if (number := parameter(node)) is None else call.args[number]

        if call.rule not in self.expanded:
            return call
        return self._mapped(self.subroutines[call.rule].part, self.expanded[call.rule], fill)

    def bits(self, name: str) -> float:
        """What it costs to define a subroutine: which non-terminal it is for, and its body."""
        subroutine, grammar = self.subroutines[name], self.even
        bits = math.log2(len(grammar.productions) + 1)  # One more choice ends the library.
        if isinstance(subroutine.body, tuple):
            bits += len(subroutine.body)  # Whether each item is the last.
        for part, value in self._places(subroutine.part, subroutine.body):
            if parameter(value) is not None:
                bits += PARAMETER_BITS
            elif isinstance(part, str):
                bits += grammar.choice_bits(part, grammar.rules[value.rule])
            else:
                bits += part.bits if isinstance(part, Repeat) else part.cost(value)
        return bits

    def uses_bits(self) -> float:
        """What it costs to know the uses: the bits of choosing so while they are being counted, less those after."""
        bits = 0.0
        for symbol, names in self._choices.items():
            done = 0
            for name in names:
                prior = len(names) * self._even_share(symbol, name)
                for count in range(self._uses.get(name, 0) if prior else 0):
                    bits += math.log2(self._share(symbol, name) * (len(names) + done) / (prior + count))
                    done += 1
        return max(0.0, bits)

    def rules_in(self, program: Node) -> list[str]:
        """The rule at each of the program's nodes."""
        return [value.rule for part, value in self._places(self.base.start, program) if isinstance(part, str)]

    def binder(self, part: Part, value: Any, rules: Mapping[str, Binder]) -> Callable[[tuple[Any, ...]], Any]:
        """From what a subroutine's arguments mean, to what a place in its expanded body does."""
        if (number := parameter(value)) is not None:
            return itemgetter(number)
        if isinstance(part, Hole):
            return lambda arguments: value
        below = [self.binder(*place, rules) for place in self._below(part, value)]
        bind = Thread if isinstance(part, Repeat) else rules[value.rule]
        if all(parameter(each) is None for _, each in self._places(part, value)):
            function = bind(tuple(each(()) for each in below))
            return lambda arguments: function
        return lambda arguments: bind(tuple([each(arguments) for each in below]))

    def used(self, program: Node) -> list[str]:
        """The subroutines that the program calls, itself or through others."""
        bodies: list[tuple[Part, Body]] = [(self.grammar.start, program)]
        names = set[str]()
        for body in bodies:
            called = {value.rule for part, value in self._places(*body) if isinstance(part, str)}
            fresh = called.intersection(self.subroutines) - names
            bodies += [(self.subroutines[name].part, self.subroutines[name].body) for name in fresh]
            names |= fresh
        return [name for name in self.subroutines if name in names]

    def definition(self, name: str) -> str:
        head = Node(name, *(Node(f"#{number}") for number in range(len(self._rules[name].parts))))
        body = self._mapped(self.subroutines[name].part, self.subroutines[name].body, self._text)
        return f"{self._mapped('', head, self._text)} = {' '.join(body) if isinstance(body, tuple) else body}"

    def _text(self, node: Node) -> str:
        """A node whose subprograms are already text."""
        if parameter(node) is not None:
            return _Name(node.rule)
        rule = self._rules[node.rule]
        pairs = list(zip(rule.parts, node.args, strict=True))
        texts = [" ".join(arg) if isinstance(part, Repeat) and isinstance(arg, tuple) else arg for part, arg in pairs]
        # A `show` that computes with a hole's value cannot be given a parameter in its place.
        open_hole = any(isinstance(part, Hole) and isinstance(arg, _Name) for part, arg in pairs)
        plain = open_hole and (callable(rule.show) or re.search(r"\{\d*[.\[!]", str(rule.show)))
        flat = Rule(rule.name, *[Opaque()] * len(texts), show=None if plain else rule.show)
        return Grammar(only=flat).show(Node(rule.name, *texts))


class Inlining(Machine):
    """Runs the domain's own meanings, and a subroutine as the rules in its body."""

    def __init__(self, extension: Extension, denotation: Denotation) -> None:
        def meaning(bind: Binder) -> Callable[..., Any]:
            return lambda state, *arguments: bind(arguments)(state)

        meanings = {**denotation, **dict.fromkeys(extension.subroutines, lambda state: state)}
        super().__init__(extension.grammar, meanings)
        self._extension = extension
        own = {name: partial(self.apply, name) for name in extension.base.rules}
        meanings |= {name: meaning(bind) for name, bind in self.binders(own).items()}

    def binders(self, rules: Mapping[str, Binder]) -> dict[str, Binder]:
        """Each subroutine's, given those of the domain's own rules. A call then runs as fast as its body."""
        extension = self._extension
        return {
            name: extension.binder(each.part, extension.expanded[name], rules)
            for name, each in extension.subroutines.items()
        }


class _Name(str):
    """A parameter's name, which takes any format that its value would."""

    def __format__(self, specification: str) -> str:
        return str(self)
