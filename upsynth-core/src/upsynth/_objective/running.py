"""Runs a program, by composing the meanings of its rules.

A *denotation* maps each rule's name to its meaning: a function of a state and then of the rule's parts. A part that is
a subprogram arrives as a function of one state, and a hole as its value. For example, `Add(left, right)` may mean
`lambda x, left, right: left(x) + right(x)`. A meaning may return a `Constrained` value, whose *side constraint* must
hold for the run to count.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from attrs import frozen

from upsynth._errors import DomainError
from upsynth._language.grammar import Grammar, Part, Repeat
from upsynth._language.holes import Hole
from upsynth._language.programs import Node
from upsynth._symbolic.constraints import Constrained
from upsynth._symbolic.logic import all_of

Function = Callable[[Any], Any]
Denotation = Mapping[str, Callable[..., Any]]


@frozen(eq=False)
class Thread:
    """The meaning of a `Repeat`: each item turns a state into the next."""

    items: Sequence[Function]

    def __call__(self, state: Any) -> Any:
        for item in self.items:
            state = item(state)
        return state

    def scan(self, state: Any) -> tuple[Any, ...]:
        """Returns the values that the items emit, where each returns a pair of the next state and a value."""
        emitted = []
        for item in self.items:
            state, value = item(state)
            emitted.append(value)
        return tuple(emitted)


class Machine:
    """Applies meanings, and gathers the side constraints that they raise."""

    def __init__(self, grammar: Grammar, denotation: Denotation) -> None:
        if missing := [name for name in grammar.rules if name not in denotation]:
            raise DomainError(f"upsynth_denotation has no meaning for {', '.join(map(repr, missing))}; add each")
        self._grammar, self.denotation = grammar, denotation
        self._conditions: list[Any] = []

    def require(self, condition: Any) -> None:
        if condition is not True:
            self._conditions.append(condition)

    def run(self, function: Function, state: Any) -> Constrained:
        """Returns the function's value, with every constraint that was raised on the way."""
        outer, self._conditions = self._conditions, []
        try:
            return Constrained(function(state), all_of(self._conditions) if self._conditions else True)
        finally:
            self._conditions = outer

    def apply(self, rule: str, parts: Sequence[Any]) -> Function:
        """Returns a rule's meaning as a function of the state alone, given what its parts mean."""
        meaning = self.denotation[rule]

        def function(state: Any) -> Any:
            value = meaning(state, *parts)
            if type(value) is Constrained:
                self.require(value.condition)
                return value.value
            return value

        return function

    def function(self, program: Node) -> Function:
        """Returns a whole program as a function of the state. Call it through `run`."""
        parts = zip(self._grammar.rules[program.rule].parts, program.args, strict=True)
        return self.apply(program.rule, [self._part(part, arg) for part, arg in parts])

    def _part(self, part: Part, arg: Any) -> Any:
        if isinstance(part, Repeat):
            return Thread([self.function(item) for item in arg])
        return arg if isinstance(part, Hole) else self.function(arg)
