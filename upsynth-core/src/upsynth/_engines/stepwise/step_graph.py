"""A sketch of scanned `Repeat`s as a layered graph, whose paths are its programs.

Programs that reach one state at one step go on alike, so each meaning runs once for each state and command.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

from upsynth._engines.compiling.problem import UnsupportedError
from upsynth._engines.stepwise.step_costs import Step
from upsynth._language.grammar import Part, Repeat, Sketch
from upsynth._language.holes import Hole
from upsynth._language.programs import Node
from upsynth._objective.description_length import Objective
from upsynth._symbolic.deferred import NotDeferrableError, Pending, leaves
from upsynth._symbolic.terms import Term

MOST_COMMANDS = 20_000


class Edge(NamedTuple):
    """A command at one step, with its bits, what it emits and the state that it leaves."""

    command: Node
    bits: float
    emitted: Any
    after: Any


class Track:
    """Stands in for a `Repeat`'s meaning, and learns from which state it is scanned."""

    def __init__(self, objective: Objective, number: int, repeat: Repeat) -> None:
        self.steps = [Step(number, position) for position in range(repeat.longest)]
        self.starts: list[Any] = []
        self._machine = objective.machine
        listed = _listed(objective.sketch, repeat.item, ())
        self._commands = [(node, bits, self._machine.function(node)) for node, bits in listed if bits != math.inf]

    def scan(self, state: Any) -> tuple[Pending, ...]:
        if any(isinstance(leaf, Term) for leaf in leaves(state)) or self.starts not in ([], [state]):
            raise NotDeferrableError
        self.starts = [state]
        return tuple(map(Pending, self.steps))

    def __call__(self, state: Any) -> Any:
        raise NotDeferrableError

    @property
    def items(self) -> Any:
        raise NotDeferrableError

    def edges(self, state: Any) -> Iterator[Edge]:
        """The commands whose side constraints hold in this state."""
        for command, bits, function in self._commands:
            result = self._machine.run(function, state)
            if result.condition:
                after, emitted = result.value
                yield Edge(command, bits, emitted, after)


class Tracks:
    """Raises `UnsupportedError` unless the start has one rule, whose parts are `Repeat`s of fixed lengths."""

    def __init__(self, objective: Objective) -> None:
        grammar = objective.sketch.grammar
        self._rule, *others = grammar.productions[grammar.start]
        repeats = [part for part in self._rule.parts if isinstance(part, Repeat) and part.shortest == part.longest]
        if others or len(repeats) < len(self._rule.parts):
            raise UnsupportedError
        self.each = [Track(objective, number, repeat) for number, repeat in enumerate(repeats)]
        self.bits = grammar.choice_bits(grammar.start, self._rule) + sum(repeat.bits for repeat in repeats)
        self.function = objective.machine.apply(self._rule.name, self.each)

    def program(self, commands: Sequence[Node]) -> Node:
        """The program that has these commands, one track after another."""
        rest = iter(commands)
        return Node(self._rule.name, *(tuple(next(rest) for _ in track.steps) for track in self.each))


def _listed(sketch: Sketch, part: Part, above: tuple[str, ...]) -> list[tuple[Any, float]]:
    """Every value of a part, with its bits."""
    if isinstance(part, Hole) and part.count() <= MOST_COMMANDS:
        return [(value, part.cost(value)) for value in part.values()]
    if not isinstance(part, str) or part == sketch.grammar.start:
        raise UnsupportedError
    found: list[tuple[Any, float]] = []
    for rule in sketch.grammar.productions[part] if above.count(part) < sketch.depth else ():
        below = [_listed(sketch, each, (*above, part)) for each in rule.parts]
        if len(found) + math.prod(map(len, below)) > MOST_COMMANDS:
            raise UnsupportedError
        own = sketch.grammar.choice_bits(part, rule)
        found += [
            (Node(rule.name, *(value for value, _ in parts)), own + sum(bits for _, bits in parts))
            for parts in product(*below)
        ]
    return found
