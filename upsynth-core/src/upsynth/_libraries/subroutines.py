"""Extends a grammar with subroutines: their rules, their costs, their meanings and their text.

A subroutine such as `f1(#0) = square(plus(#0, 1))` becomes one more rule of a non-terminal, with a part for each
parameter. A rule's *parts* are the things that it takes: non-terminals, holes for constants, and `Repeat`s, which are
lists of a non-terminal's programs. A *run* is a subroutine that stands for several consecutive items of a `Repeat`.
"""

from __future__ import annotations

import math
import re
from collections import defaultdict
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

MAX_NODES, MAX_DEPTH = 10_000, 100
"""The limits on a subroutine's size and depth, once its calls are expanded. Python's stack sets the second."""
PARAMETER_BITS = 3.0
"""The cost of each occurrence of a parameter in a body. It is about what choosing a rule costs."""
_FIELD_THAT_COMPUTES = re.compile(r"\{\d*[.\[!]")
"""A format field that takes an attribute or an item of its value, or converts it, as `{0.x}` and `{!r}` do."""

Body = Node | tuple[Node, ...]
Binder = Callable[[tuple[Any, ...]], Function]
"""A function from the meanings of a rule's parts to the meaning of the whole, which is a function of the state."""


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
        """The kind of part that the body is a value of: its non-terminal, or a `Repeat` of that if it is a run."""
        return Repeat(self.symbol, MAX_NODES, shortest=2, bits=0.0) if isinstance(self.body, tuple) else self.symbol


def run_symbols(grammar: Grammar) -> set[str]:
    """Returns the non-terminals whose subroutines may be runs.

    They occur only as the items of `Repeat`s that allow both one item and several. Anywhere else, an expanded run
    would not be a program of the domain's own rules.
    """
    parts = [part for rule in grammar.rules.values() for part in rule.parts if not isinstance(part, Hole)]
    flexible = [part for part in parts if isinstance(part, Repeat) and part.shortest <= 1 < part.longest]
    used_elsewhere = {part.item if isinstance(part, Repeat) else part for part in parts if part not in flexible}
    return {part.item for part in flexible} - used_elsewhere - {grammar.start}


def parameter(value: Any) -> int | None:
    """Returns n if the value is the parameter `Node("#n")`, and otherwise None."""
    return int(value.rule[1:]) if isinstance(value, Node) and re.fullmatch(r"#[0-9]{1,3}", value.rule) else None


class Extension:
    """A grammar, `base`, extended by those of the subroutines that fit it. Each may call the ones before it.

    There are two extended grammars, which differ in their probabilities. Suppose that a non-terminal has n rules and m
    subroutines. In `even`, each subroutine has probability 1 / (n + m), and the rules share the rest in their original
    proportions. `grammar` takes that as a Dirichlet prior of strength n + m, and updates it with the counts in `uses`.

    A parameter has the type of the non-terminal, `Repeat` or hole in whose place it stands.
    """

    def __init__(self, base: Grammar, subroutines: Iterable[Subroutine], uses: Mapping[str, int] = {}) -> None:
        self.base, self._uses = base, uses
        self.subroutines: dict[str, Subroutine] = {}
        self.expanded: dict[str, Body] = {}
        """Each body with no call left in it."""
        self._rules = dict(base.rules)
        self._choices = {symbol: [rule.name for rule in rules] for symbol, rules in base.productions.items()}
        for subroutine in subroutines:
            # A body from a file, or from another task's grammar, can be wrong in any way.
            with suppress(AttributeError, LookupError, RecursionError, TypeError, ValueError):
                self._add(subroutine)
        self.even, self.grammar = self._priced(self._prior_probability), self._priced(self._probability)

    def _add(self, subroutine: Subroutine) -> None:
        """Adds the subroutine's rule. Raises ValueError, or another error, if it does not fit the grammar."""
        name, body = subroutine.name, subroutine.body
        if name in self._rules or parameter(body) is not None or parameter(Node(name)) is not None:
            raise ValueError("its name is taken, or it does nothing")
        if isinstance(body, tuple) and subroutine.symbol not in run_symbols(self.base):
            raise ValueError("a run cannot stand for its non-terminal")
        rule = Rule(name, *self._parameter_types(subroutine))
        expanded = self._mapped(subroutine.part, body, self._inlined)
        self._check_size(subroutine.part, expanded)
        self._rules[name], self.subroutines[name], self.expanded[name] = rule, subroutine, expanded
        self._choices[subroutine.symbol].append(name)

    def _parameter_types(self, subroutine: Subroutine) -> list[Part]:
        """Type-checks the body, and returns the part in whose place each parameter stands."""
        parts: dict[int, Part] = {}
        for part, value in self._walk(subroutine.part, subroutine.body):
            if (number := parameter(value)) is not None:
                fits = parts.setdefault(number, part) == part
            elif isinstance(part, Repeat):
                fits = part.shortest <= len(value) <= part.longest
            elif isinstance(part, Hole):
                fits = part.cost(value) < math.inf
            else:
                fits = value.rule in self._choices[part]
            if not fits:
                raise ValueError("its body is outside the grammar")
        return [parts[number] for number in range(len(parts))]

    def _check_size(self, part: Part, body: Body) -> None:
        """Raises ValueError if an expanded body has too many nodes or levels."""
        level: list[tuple[Part, Any]] = [(part, body)]
        size = 0
        for _ in range(MAX_DEPTH):
            level = [child for place in level for child in self._children(*place)]
            if not level or (size := size + len(level)) > MAX_NODES:
                break
        if level:
            raise ValueError("it is too large")

    def _prior_probability(self, symbol: str, name: str) -> float:
        """Returns the probability that a non-terminal chooses a rule or a subroutine, before any uses are counted."""
        choices, own = len(self._choices[symbol]), len(self.base.productions[symbol])
        if name in self.subroutines:
            return 1 / choices
        return 2 ** -self.base.choice_bits(symbol, self._rules[name]) * own / choices

    def _probability(self, symbol: str, name: str) -> float:
        """Returns the posterior mean of that choice's probability, given the uses. A forbidden rule stays forbidden."""
        names, prior = self._choices[symbol], self._prior_probability(symbol, name)
        if not prior:
            return 0.0
        total_uses = sum(self._uses.get(choice, 0) for choice in names)
        return (self._uses.get(name, 0) + len(names) * prior) / (total_uses + len(names))

    def _priced(self, probability: Callable[[str, str], float]) -> Grammar:
        """Returns the grammar with these probabilities. A rule of several non-terminals gets the least of its own."""
        rules, symbols_of = {}, defaultdict(list)
        for symbol, names in self._choices.items():
            for name in names:
                symbols_of[name].append(symbol)
        for name, rule in self._rules.items():
            least = min(probability(symbol, name) for symbol in symbols_of[name])
            rules[name] = Rule(name, *rule.parts, bits=math.log2(1 / least) if least else math.inf, show=rule.show)
        return Grammar(**{symbol: [rules[name] for name in names] for symbol, names in self._choices.items()})

    def _children(self, part: Part, value: Any) -> list[tuple[Part, Any]]:
        """Returns the parts directly inside a value that fills `part`, each with the value that fills it."""
        if parameter(value) is not None or isinstance(part, Hole):
            return []
        if isinstance(part, Repeat):
            return [(part.item, item) for item in value]
        return list(zip(self._rules[value.rule].parts, value.args, strict=True))

    def _walk(self, part: Part, value: Any) -> Iterator[tuple[Part, Any]]:
        """Yields each part in a body or a program, in preorder, with the value that fills it."""
        yield part, value
        for place in self._children(part, value):
            yield from self._walk(*place)

    def _mapped(self, part: Part, value: Any, change: Callable[[Node], Any]) -> Any:
        """Returns the value with `change` applied to each node and parameter, bottom up. Runs are spliced in."""
        if parameter(value) is not None:
            return change(value)
        if isinstance(part, Hole):
            return value
        if isinstance(part, Repeat):
            items = (self._mapped(part.item, item, change) for item in value)
            return tuple(node for item in items for node in (item if isinstance(item, tuple) else (item,)))
        pairs = zip(self._rules[value.rule].parts, value.args, strict=True)
        return change(Node(value.rule, *(self._mapped(*pair, change) for pair in pairs)))

    def expand(self, program: Node) -> Node:
        """Returns the program with every call replaced by its subroutine's body."""
        expanded: Node = self._mapped("", program, self._inlined)
        return expanded

    def _inlined(self, call: Node) -> Any:
        """Returns a call's expanded body with its arguments filled in. Any other node is returned as it is."""

        def fill(node: Node) -> Any:
            return node if (number := parameter(node)) is None else call.args[number]

        if call.rule not in self.expanded:
            return call
        return self._mapped(self.subroutines[call.rule].part, self.expanded[call.rule], fill)

    def bits(self, name: str) -> float:
        """Returns the cost of defining a subroutine: which non-terminal it is for, and its body."""
        subroutine, grammar = self.subroutines[name], self.even
        bits = math.log2(len(grammar.productions) + 1)  # One more choice ends the library.
        if isinstance(subroutine.body, tuple):
            bits += len(subroutine.body)  # Whether each item is the last.
        for part, value in self._walk(subroutine.part, subroutine.body):
            if parameter(value) is not None:
                bits += PARAMETER_BITS
            elif isinstance(part, str):
                bits += grammar.choice_bits(part, grammar.rules[value.rule])
            else:
                bits += part.bits if isinstance(part, Repeat) else part.cost(value)
        return bits

    def uses_bits(self) -> float:
        """Returns the cost of transmitting the counts of uses.

        An adaptive (prequential) code needs no counts, since it learns them as it goes. The programs are instead priced
        with the final counts, so the library is charged the difference.
        """
        bits = 0.0
        for symbol, names in self._choices.items():
            choices_so_far = 0
            for name in names:
                pseudocount = len(names) * self._prior_probability(symbol, name)
                for uses_so_far in range(self._uses.get(name, 0) if pseudocount else 0):
                    adaptive_probability = (pseudocount + uses_so_far) / (len(names) + choices_so_far)
                    bits += math.log2(self._probability(symbol, name) / adaptive_probability)
                    choices_so_far += 1
        return max(0.0, bits)

    def rules_in(self, program: Node) -> list[str]:
        """Returns the name of the rule at each of the program's nodes."""
        return [value.rule for part, value in self._walk(self.base.start, program) if isinstance(part, str)]

    def binder(self, part: Part, value: Any, rules: Mapping[str, Binder]) -> Callable[[tuple[Any, ...]], Any]:
        """Compiles a part of an expanded body into a function from the arguments' meanings to the part's meaning.

        `rules` has the binder of each of the domain's rules. A part without parameters is bound only once.
        """
        if (number := parameter(value)) is not None:
            return itemgetter(number)
        if isinstance(part, Hole):
            return lambda arguments: value
        below = [self.binder(*place, rules) for place in self._children(part, value)]
        bind = Thread if isinstance(part, Repeat) else rules[value.rule]
        if all(parameter(inner) is None for _, inner in self._walk(part, value)):
            function = bind(tuple(child(()) for child in below))
            return lambda arguments: function
        return lambda arguments: bind(tuple([child(arguments) for child in below]))

    def used(self, program: Node) -> list[str]:
        """Returns the subroutines that the program calls, directly or through others."""
        bodies: list[tuple[Part, Body]] = [(self.grammar.start, program)]
        names = set[str]()
        for body in bodies:
            called = {value.rule for part, value in self._walk(*body) if isinstance(part, str)}
            fresh = called.intersection(self.subroutines) - names
            bodies += [(self.subroutines[name].part, self.subroutines[name].body) for name in fresh]
            names |= fresh
        return [name for name in self.subroutines if name in names]

    def definition(self, name: str) -> str:
        """Returns the subroutine as text, such as `f1(#0) = square(#0)`."""
        head = Node(name, *(Node(f"#{number}") for number in range(len(self._rules[name].parts))))
        body = self._mapped(self.subroutines[name].part, self.subroutines[name].body, self._text)
        return f"{self._mapped('', head, self._text)} = {' '.join(body) if isinstance(body, tuple) else body}"

    def _text(self, node: Node) -> str:
        """Returns the text of a node whose subprograms are already text."""
        if parameter(node) is not None:
            return _Name(node.rule)
        rule = self._rules[node.rule]
        pairs = list(zip(rule.parts, node.args, strict=True))
        texts = [" ".join(arg) if isinstance(part, Repeat) and isinstance(arg, tuple) else arg for part, arg in pairs]
        # A `show` that computes with a hole's value cannot be given a parameter in its place.
        has_open_hole = any(isinstance(part, Hole) and isinstance(arg, _Name) for part, arg in pairs)
        computes = callable(rule.show) or _FIELD_THAT_COMPUTES.search(str(rule.show))
        flat = Rule(rule.name, *[Opaque()] * len(texts), show=None if has_open_hole and computes else rule.show)
        return Grammar(only=flat).show(Node(rule.name, *texts))


class Inlining(Machine):
    """An interpreter that runs the domain's rules by their `denotation`, and a subroutine as the rules in its body."""

    def __init__(self, extension: Extension, denotation: Denotation) -> None:
        def meaning(bind: Binder) -> Callable[..., Any]:
            return lambda state, *arguments: bind(arguments)(state)

        # The subroutines' meanings need this machine, so it is made with stand-ins, which are then replaced in place.
        meanings = {**denotation, **dict.fromkeys(extension.subroutines, lambda state: state)}
        super().__init__(extension.grammar, meanings)
        self._extension = extension
        own = {name: partial(self.apply, name) for name in extension.base.rules}
        meanings |= {name: meaning(bind) for name, bind in self.binders(own).items()}

    def binders(self, rules: Mapping[str, Binder]) -> dict[str, Binder]:
        """Returns each subroutine's binder, given those of the domain's rules. A call runs as fast as its body."""
        extension = self._extension
        return {
            name: extension.binder(subroutine.part, extension.expanded[name], rules)
            for name, subroutine in extension.subroutines.items()
        }


class _Name(str):
    """A parameter's name, which takes any format that its value would."""

    def __format__(self, specification: str) -> str:
        return str(self)
