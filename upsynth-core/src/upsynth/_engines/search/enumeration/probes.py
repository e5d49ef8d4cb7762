"""Probes: the states on which subprograms are compared. They are recorded from runs of small random programs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from random import Random
from typing import Any

from upsynth._engines.behaviour import digest
from upsynth._engines.search.mutations import Mutator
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


class Probes:
    """The probe states of each non-terminal, recorded when they are first needed. `inputs` are the start symbol's."""

    def __init__(self, runner: Runner, hints: Hints, inputs: Sequence[Any], has_reals: bool) -> None:
        self._most = REAL_PROBES if has_reals else TYPED_PROBES if any(runner.operations) else PROBES
        self._trees, self._hints = runner.trees, hints
        self._operations = runner.operations
        self._states: dict[str, list[Any]] = {self._trees.start: list(inputs)}
        self._parents = self._nearest_parents()
        self._leaders = self._sharing_groups()

    def of(self, runner: Runner, symbol: str) -> list[Any]:
        leader = self._leaders[symbol]
        if leader not in self._states:
            self._states[leader] = self._record(runner, leader)
        return self._states[leader]

    def _nearest_parents(self) -> dict[str, str]:
        """For each non-terminal, the one through which the start symbol first reaches it."""
        parents: dict[str, str] = {}
        queue = [self._trees.start]
        for symbol in queue:
            for child in (child for number in self._trees.of[symbol] for child in self._children(number)):
                if child != self._trees.start and child not in parents:
                    parents[child] = symbol
                    queue.append(child)
        return parents

    def _children(self, number: int) -> list[str]:
        parts = (part.item if isinstance(part, Repeat) else part for part in self._trees.productions[number].parts)
        return [part for part in parts if isinstance(part, str)]

    def _sharing_groups(self) -> dict[str, str]:
        """Maps each non-terminal to the one whose probes it uses. A first-order rule and its parts share theirs."""
        groups = {symbol: {symbol} for symbol in self._trees.of}
        for production, operation in zip(self._trees.productions, self._operations, strict=True):
            for part in production.parts if operation and operation.is_first_order else ():
                if isinstance(part, str) and groups[part] is not groups[production.symbol]:
                    merged = groups[part] | groups[production.symbol]
                    groups |= dict.fromkeys(merged, merged)
        nearest_first = [self._trees.start, *self._parents]
        return {symbol: next(first for first in nearest_first if first in groups[symbol]) for symbol in nearest_first}

    def _record(self, runner: Runner, symbol: str) -> list[Any]:
        """The states that reach a non-terminal when its parent's rules are filled at random and run."""
        trees, parent, rng = self._trees, self._parents[symbol], Random(0)
        outer_states = self.of(runner, parent)
        numbers = [number for number in trees.of[parent] if symbol in self._children(number)]
        operation = self._operations[numbers[0]]
        if operation and operation.kind == "program":
            return [operation.function(hidden) for hidden in outer_states]
        mutator, recorded = Mutator(trees, self._hints, rng), list[Any]()
        for trial in range(RECORDINGS if outer_states else 0):
            number = numbers[trial % len(numbers)]
            # The other parts are mostly the smallest, since those pass on the states that real programs see.
            parts = [
                mutator.grown(part, 3 if _holds(part, symbol) else int(rng.random() < 0.25))
                for part in trees.productions[number].parts
            ]
            function = _recording(runner, parent, (number, *parts), symbol, recorded.append)
            with runner.running_candidates(), suppress(Exception, OverrunError):
                function(rng.choice(outer_states))
        distinct = list({digest(state): state for state in recorded}.values())
        return rng.sample(distinct, min(len(distinct), self._most))


def _holds(part: Part, symbol: str) -> bool:
    return symbol == (part.item if isinstance(part, Repeat) else part)


def _recording(runner: Runner, part: Part, value: Any, symbol: str, record: Callable[[Any], None]) -> Any:
    """What a part means, with every subprogram of one non-terminal recording the states that it is given."""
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
