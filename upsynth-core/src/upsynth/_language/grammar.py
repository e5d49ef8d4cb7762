"""Context-free grammars of programs, with a cost in bits for each choice, and the sketches that bound their depth.

For example, `Grammar(E=[Rule("x"), Rule("add", "E", Integer(0, 9))])` has one non-terminal, `E`, with two rules. The
second has two parts: another `E`, and a *hole*, which is a value that the search chooses. A program is a tree of
`Node`s, such as `add(x, 3)`, and its description length is the sum of the bits of its rules and its holes' values.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Container, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any, Literal

from attrs import field, frozen

from upsynth._errors import DomainError
from upsynth._language.holes import Hole
from upsynth._language.programs import Node

DEEPEST = 40
"""How often a non-terminal may nest in itself, where its author states no depth. Python's stack sets this limit."""
SHALLOW = 3
"""The depth to which a compiled route unfolds such a grammar. The general search goes on from there."""


class _UnstatedDepth(int):
    """The default depth of a recursive grammar, as distinct from the same number when an author states it."""


@frozen
class Repeat:
    """From `shortest` to `longest` of a non-terminal, at `bits` for the count (by default all are equally likely).

    Its meaning threads a state through the items, first to last.
    """

    item: str
    longest: int
    shortest: int = 0
    bits: float = field()

    @bits.default
    def _uniform(self) -> float:
        return math.log2(max(1, self.longest - self.shortest + 1))


Part = str | Repeat | Hole


@frozen(init=False)
class Rule:
    """A production: its name, then its parts (names of non-terminals, `Repeat`s and holes).

    Choosing it costs `bits`, by default log2 of the number of its non-terminal's rules. `show` prints it:
    a format string such as "{0} + {1}", or a function of the printed subprograms and the holes' values.
    """

    name: str
    parts: tuple[Part, ...]
    bits: float | None
    show: str | Callable[..., str] | None

    def __init__(
        self, name: str, *parts: Part, bits: float | None = None, show: str | Callable[..., str] | None = None
    ) -> None:
        self.__attrs_init__(name, parts, bits, show)


@frozen(init=False, eq=False)
class Grammar:
    """Each keyword is a non-terminal with its rules. The first is the start."""

    productions: Mapping[str, tuple[Rule, ...]]
    rules: Mapping[str, Rule]

    def __init__(self, **productions: Rule | Sequence[Rule]) -> None:
        listed = {name: (rules,) if isinstance(rules, Rule) else tuple(rules) for name, rules in productions.items()}
        rules: dict[str, Rule] = {}
        if not listed:
            raise DomainError("upsynth_grammar: the grammar is empty; give it a non-terminal")
        for rule in (rule for choices in listed.values() for rule in choices):
            if not isinstance(rule, Rule):
                raise DomainError(f"upsynth_grammar: {rule!r} stands among the rules; write Rule(NAME, PARTS...)")
            if rules.setdefault(rule.name, rule) != rule:
                raise DomainError(f"upsynth_grammar: two different rules are named {rule.name!r}; rename one")
            _check_parts(rule, listed)
        self.__attrs_init__(listed, rules)

    @property
    def start(self) -> str:
        return next(iter(self.productions))

    @property
    def is_recursive(self) -> bool:
        """Whether a non-terminal can occur inside itself."""
        uses = TopologicalSorter[str]()
        for symbol, rules in self.productions.items():
            parts = (part.item if isinstance(part, Repeat) else part for rule in rules for part in rule.parts)
            uses.add(symbol, *{part for part in parts if isinstance(part, str)})
        try:
            uses.prepare()
        except CycleError:
            return True
        return False

    def choice_bits(self, symbol: str, rule: Rule) -> float:
        """Returns the bits of choosing `rule` for the non-terminal `symbol`."""
        return math.log2(len(self.productions[symbol])) if rule.bits is None else rule.bits

    def show(self, program: Node) -> str:
        """Returns the program as text, as its rules print it."""
        rule = self.rules[program.rule]
        parts = [self._show_part(part, arg) for part, arg in zip(rule.parts, program.args, strict=True)]
        if callable(rule.show):
            return rule.show(*parts)
        texts = [f"{part:.6g}" if isinstance(part, float) else part for part in parts]
        if rule.show is not None:
            return rule.show.format(*texts)
        return f"{rule.name}({', '.join(map(str, texts))})" if texts else rule.name

    def _show_part(self, part: Part, arg: Any) -> Any:
        if isinstance(part, Repeat):
            return " ".join(map(self.show, arg))
        return arg if isinstance(part, Hole) else self.show(arg)


def _check_parts(rule: Rule, non_terminals: Container[str]) -> None:
    for part in rule.parts:
        item = part.item if isinstance(part, Repeat) else part
        if not isinstance(part, Hole) and not (isinstance(item, str) and item in non_terminals):
            raise DomainError(
                f"upsynth_grammar: rule {rule.name!r} uses {item!r}, which is no non-terminal's name; define it, "
                "correct it, or use a hole such as Choice (a Repeat takes only a name)"
            )


@frozen(eq=False)
class Sketch:
    """A grammar with bounds, which is one space of programs to search. A domain may offer several.

    - `depth` is how deep a non-terminal may nest in itself. By default it is as deep as the search can run.
    - `name` tells a domain's sketches apart.
    - `bounds` is anything that the other hooks need to know about this sketch.
    - `floor` promises that no description in the sketch has fewer bits, which lets the search skip it.
    - `concrete_only` means that it is never compiled for a solver. `upsynth_propose` supplies its programs.
    - `solver` overrules the `auto` engine's choice of method.
    - `is_mixture` says that its programs choose between cases for each observation. The search for a mixture leaves
      such a sketch out, so that each case gets a program of its own.
    """

    grammar: Grammar
    depth: int = field()
    name: str = ""
    bounds: Any = None
    floor: float = 0.0
    concrete_only: bool = False
    solver: Literal["smt", "stepwise"] | None = None
    is_mixture: bool = False

    @depth.default
    def _default_depth(self) -> int:
        is_recursive = isinstance(self.grammar, Grammar) and self.grammar.is_recursive
        return _UnstatedDepth(DEEPEST) if is_recursive else SHALLOW

    @property
    def is_unbounded(self) -> bool:
        """Whether the grammar is recursive, and its author has stated no depth."""
        return isinstance(self.depth, _UnstatedDepth)

    def bounds_reached(self, program: Node) -> list[str]:
        """Describes each bound on depth or on repetition that keeps the program from growing."""
        reached: dict[str, None] = {}

        def visit(part: Part, arg: Any, ancestors: tuple[str, ...]) -> None:
            if isinstance(part, Repeat):
                is_bounded = part.longest > max(1, part.shortest)  # It is neither of fixed length nor optional.
                if is_bounded and len(arg) == part.longest:
                    reached[f"{part.item!r} is repeated {part.longest} times, which is the Repeat's longest"] = None
                for item in arg:
                    visit(part.item, item, ancestors)
            elif isinstance(part, str):
                if ancestors.count(part) + 1 == self.depth and (self.depth > 1 or self.grammar.is_recursive):
                    reached[f"{part!r} nests {self.depth} deep, which is the sketch's depth"] = None
                for pair in zip(self.grammar.rules[arg.rule].parts, arg.args, strict=True):
                    visit(*pair, (*ancestors, part))

        visit(self.grammar.start, program, ())
        return list(reached)

    def program_bits(self, program: Node) -> float:
        """Returns the program's description length, which is infinite if it is outside this sketch."""
        return self._bits(self.grammar.start, program, Counter())

    def has(self, program: Node) -> bool:
        """Whether a program, which may be one of another grammar, is in this sketch."""
        try:
            return self.program_bits(program) < math.inf
        except (AttributeError, TypeError):
            return False

    def _bits(self, part: Part, arg: Any, ancestors: Counter[str]) -> float:
        """Returns the bits of filling `part` with `arg`. `ancestors` counts the non-terminals above it."""
        if isinstance(part, Hole):
            return part.cost(arg)
        if isinstance(part, Repeat):
            fits = part.shortest <= len(arg) <= part.longest
            return part.bits + sum(self._bits(part.item, item, ancestors) for item in arg) if fits else math.inf
        rule = next((rule for rule in self.grammar.productions[part] if rule.name == arg.rule), None)
        if rule is None or len(rule.parts) != len(arg.args) or ancestors[part] >= self.depth:
            return math.inf
        ancestors[part] += 1
        below = sum(self._bits(*pair, ancestors) for pair in zip(rule.parts, arg.args, strict=True))
        ancestors[part] -= 1
        return self.grammar.choice_bits(part, rule) + below
