"""A grammar whose programs are sequences of steps, as a layered graph in which each path is a program.

The start rule's parts are `Repeat`s of fixed length. A *command* is one item of a `Repeat`: it takes a state to the
next state, and *emits* a value, on which the observations' costs depend. A node is a state at some step, and an edge is
a command. Programs that reach the same node continue alike, so a command is run only once for each state.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

from upsynth._engines.compiling.problem import UnsupportedError
from upsynth._engines.stepwise.step_costs import Step
from upsynth._language.grammar import Part, Repeat, Sketch
from upsynth._language.holes import Hole
from upsynth._language.programs import Node
from upsynth._objective.description_length import Objective
from upsynth._symbolic.cases import terms_in
from upsynth._symbolic.deferred import NotDeferrableError, Pending

MOST_COMMANDS = 20_000
"""The most commands that are listed for one step. Each is run in every state."""


class Edge(NamedTuple):
    """A command at one step, with its bits, the value that it emits and the state that it leads to."""

    command: Node
    bits: float
    emitted: Any
    next_state: Any


def emission_bits(edges: Iterable[Edge]) -> dict[Any, float]:
    """Returns, for each value that the edges emit, the fewest bits of a command that emits it."""
    bits: dict[Any, float] = {}
    for edge in edges:
        bits[edge.emitted] = min(edge.bits, bits.get(edge.emitted, math.inf))
    return bits


class Track:
    """One `Repeat` of the start rule. The rule's meaning is given this in place of the `Repeat`'s own function.

    `scan` records the first state in `starts`, and returns a placeholder for what each step emits. Any other use
    raises NotDeferrableError.
    """

    def __init__(self, objective: Objective, number: int, repeat: Repeat) -> None:
        self.steps = [Step(number, position) for position in range(repeat.longest)]
        self.starts: list[Any] = []
        self._machine = objective.machine
        listed = _enumerate(objective.sketch, repeat.item, ())
        self._commands = [(node, bits, self._machine.function(node)) for node, bits in listed if bits != math.inf]

    def scan(self, state: Any) -> tuple[Pending, ...]:
        if terms_in(state) or self.starts not in ([], [state]):
            raise NotDeferrableError
        self.starts = [state]
        return tuple(map(Pending, self.steps))

    def __call__(self, state: Any) -> Any:
        raise NotDeferrableError

    @property
    def items(self) -> Any:
        raise NotDeferrableError

    def edges(self, state: Any) -> Iterator[Edge]:
        """Yields an edge for each command whose side constraints hold in this state."""
        for command, bits, function in self._commands:
            result = self._machine.run(function, state)
            if result.condition:
                next_state, emitted = result.value
                yield Edge(command, bits, emitted, next_state)


class StepGraph:
    """A sketch's `tracks`, the `bits` that all its programs pay, and the start rule's `function` on those tracks.

    Raises UnsupportedError unless the start symbol has one rule, whose parts are `Repeat`s of fixed lengths.
    """

    def __init__(self, objective: Objective) -> None:
        grammar = objective.sketch.grammar
        self._rule, *others = grammar.productions[grammar.start]
        repeats = [part for part in self._rule.parts if isinstance(part, Repeat) and part.shortest == part.longest]
        if others or len(repeats) < len(self._rule.parts):
            raise UnsupportedError
        self.tracks = [Track(objective, number, repeat) for number, repeat in enumerate(repeats)]
        self.bits = grammar.choice_bits(grammar.start, self._rule) + sum(repeat.bits for repeat in repeats)
        self.function = objective.machine.apply(self._rule.name, self.tracks)

    def program(self, commands: Sequence[Node]) -> Node:
        """Returns the program that has these commands, one track after another."""
        rest = iter(commands)
        return Node(self._rule.name, *(tuple(next(rest) for _ in track.steps) for track in self.tracks))


def _enumerate(sketch: Sketch, part: Part, above: tuple[str, ...]) -> list[tuple[Any, float]]:
    """Returns every value of a part, with its bits. `above` is the non-terminals on the path from the command."""
    if isinstance(part, Hole) and part.count() <= MOST_COMMANDS:
        return [(value, part.cost(value)) for value in part.values()]
    if not isinstance(part, str) or part == sketch.grammar.start:
        raise UnsupportedError
    found: list[tuple[Any, float]] = []
    for rule in sketch.grammar.productions[part] if above.count(part) < sketch.depth else ():
        child_values = [_enumerate(sketch, child, (*above, part)) for child in rule.parts]
        if len(found) + math.prod(map(len, child_values)) > MOST_COMMANDS:
            raise UnsupportedError
        choice_bits = sketch.grammar.choice_bits(part, rule)
        found += [
            (Node(rule.name, *(value for value, _ in parts)), choice_bits + sum(bits for _, bits in parts))
            for parts in product(*child_values)
        ]
    return found
