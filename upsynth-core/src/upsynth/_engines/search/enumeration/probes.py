"""Records the *probes*: the states on which enumerated subprograms are compared, to find those that are equivalent.

A subprogram is a function of a *state*, which the rule above it supplies: in `map(f, xs)`, the states of `f` hold the
items of `xs`. So each non-terminal needs its own probes. The start symbol's are hidden inputs, and any other's are
recorded by running random programs of its *parent*, the non-terminal above it, on the parent's probes.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from random import Random
from typing import Any

from upsynth._engines.behaviour import digest
from upsynth._engines.search.mutations import LARGEST_SIZE, Mutator
from upsynth._engines.search.running import Runner
from upsynth._engines.search.values import Hints
from upsynth._engines.watchdog import OverrunError
from upsynth._language.grammar import Part, Repeat
from upsynth._objective.running import Thread

PROBES, TYPED_PROBES = 24, 40
"""The most states for one non-terminal. A typed language affords more, because it never runs a subprogram twice."""
REAL_PROBES = 3
"""Real numbers seldom agree by chance, so a few states tell their formulas apart."""
RECORDINGS = 60
"""How many random programs are run to collect one non-terminal's states."""
LARGER_SIBLING_CHANCE = 0.25
"""In those programs, the other parts are mostly the smallest, since those pass on the states that real programs see."""


class Probes:
    """The probe states of each non-terminal, recorded when they are first needed. `inputs` are the start symbol's."""

    def __init__(self, runner: Runner, hints: Hints, inputs: Sequence[Any], has_reals: bool) -> None:
        self._most = REAL_PROBES if has_reals else TYPED_PROBES if runner.is_typed else PROBES
        self._trees, self._hints = runner.trees, hints
        self._operations = runner.operations
        self._states: dict[str, list[Any]] = {self._trees.start: list(inputs)}
        self._parents = self._nearest_parents()
        self._owners = self._sharing_groups()

    def of(self, runner: Runner, symbol: str) -> list[Any]:
        owner = self._owners[symbol]
        if owner not in self._states:
            self._states[owner] = self._record(runner, owner)
        return self._states[owner]

    def _nearest_parents(self) -> dict[str, str]:
        """Returns, for each non-terminal, the one through which a breadth-first search from the start reaches it."""
        parents: dict[str, str] = {}
        queue = [self._trees.start]
        for symbol in queue:
            for child in (child for number in self._trees.productions_of[symbol] for child in self._children(number)):
                if child != self._trees.start and child not in parents:
                    parents[child] = symbol
                    queue.append(child)
        return parents

    def _children(self, number: int) -> list[str]:
        parts = (part.item if isinstance(part, Repeat) else part for part in self._trees.productions[number].parts)
        return [part for part in parts if isinstance(part, str)]

    def _sharing_groups(self) -> dict[str, str]:
        """Maps each non-terminal to the one whose probes it uses.

        A typed function with no lambda runs its arguments on its own state, so their non-terminals share probes with
        its own.
        """
        groups = {symbol: {symbol} for symbol in self._trees.productions_of}
        for production, operation in zip(self._trees.productions, self._operations, strict=True):
            for part in production.parts if operation and operation.is_first_order else ():
                if isinstance(part, str) and groups[part] is not groups[production.symbol]:
                    merged = groups[part] | groups[production.symbol]
                    groups |= dict.fromkeys(merged, merged)
        nearest_first = [self._trees.start, *self._parents]
        return {symbol: next(first for first in nearest_first if first in groups[symbol]) for symbol in nearest_first}

    def _record(self, runner: Runner, symbol: str) -> list[Any]:
        """Returns a sample of the states that reach a non-terminal when its parent's rules are filled at random."""
        trees, parent, rng = self._trees, self._parents[symbol], Random(0)
        outer_states = self.of(runner, parent)
        numbers = [number for number in trees.productions_of[parent] if symbol in self._children(number)]
        operation = self._operations[numbers[0]]
        if operation and operation.kind == "program":
            return [operation.function(hidden) for hidden in outer_states]
        mutator, recorded = Mutator(trees, self._hints, rng), list[Any]()
        for trial in range(RECORDINGS if outer_states else 0):
            number = numbers[trial % len(numbers)]
            parts = []
            for part in trees.productions[number].parts:
                if _holds(part, symbol):
                    parts.append(mutator.grown(part, LARGEST_SIZE))
                else:
                    parts.append(mutator.grown(part, 1 if rng.random() < LARGER_SIBLING_CHANCE else 0))
            function = _recording(runner, parent, (number, *parts), symbol, recorded.append)
            with runner.running_candidates(), suppress(Exception, OverrunError):
                function(rng.choice(outer_states))
        distinct = list({digest(state): state for state in recorded}.values())
        return rng.sample(distinct, min(len(distinct), self._most))


def _holds(part: Part, symbol: str) -> bool:
    return symbol == (part.item if isinstance(part, Repeat) else part)


def _recording(runner: Runner, part: Part, value: Any, symbol: str, record: Callable[[Any], None]) -> Any:
    """Returns the function of a part, in which each subprogram of `symbol` records the states that it is given."""
    if isinstance(part, Repeat):
        return Thread([_recording(runner, part.item, item, symbol, record) for item in value])
    if not isinstance(part, str):
        return runner.bind_part(part, value)
    children = zip(runner.trees.productions[value[0]].parts, value[1:], strict=True)
    function = runner.binders[value[0]](tuple(_recording(runner, *child, symbol, record) for child in children))

    def recorded(state: Any) -> Any:
        record(state)
        return function(state)

    return recorded if part == symbol else function
