"""Metropolis-Hastings over a program and its inputs, with subtree proposals (Goodman and others, 2008).

That is the sampler of LOTlib3 and Fleet, whose inputs are known. Here a sweep that proposes a new value for one hole of
each input follows every few programs. As in Fleet, a proposal is dropped as soon as its sum is sure to be refused, and
chains run at several temperatures and swap their states.
"""

from __future__ import annotations

import math
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from random import Random
from typing import Any

from attrs import define

from upsynth import Node, Objective, Real, Repeat, Text

TEMPERATURES = (1.0, 3.0, 10.0, 30.0)
"""They divide the data's bits."""
PROGRAMS_A_SWEEP = 4
IMPOSSIBLE = 1e9
"""The bits of an observation that cannot be produced, so that a chain can start."""


@define
class _Chain:
    program: Node
    inputs: list[Any]
    costs: list[float]
    bits: float


class _TooDeepError(Exception):
    pass


def seconds_to_reach(
    objective: Objective, values: Sequence[Any], bits: float, seconds: float, seed: int
) -> float | None:
    """The time until some chain is below so many bits; None if none is in time."""
    start, sampler = time.monotonic(), _Sampler(objective, values, Random(seed))
    with warnings.catch_warnings(action="ignore"):
        chains = [sampler.first() for _ in TEMPERATURES]
        while (elapsed := time.monotonic() - start) < seconds:
            if any(chain.bits + sum(chain.costs) < bits and max(chain.costs) < IMPOSSIBLE for chain in chains):
                return elapsed
            for chain, temperature in zip(chains, TEMPERATURES, strict=True):
                for _ in range(PROGRAMS_A_SWEEP):
                    sampler.change_program(chain, temperature)
                sampler.change_inputs(chain, temperature)
            for (i, cold), (j, hot) in pairwise(enumerate(TEMPERATURES)):
                if (sum(chains[j].costs) - sum(chains[i].costs)) * (1 / cold - 1 / hot) < sampler.allowance():
                    chains[i], chains[j] = chains[j], chains[i]
    return None


class _Sampler:
    def __init__(self, objective: Objective, values: Sequence[Any], rng: Random) -> None:
        self.objective, self.values, self.rng = objective, values, rng
        self.grammar = objective.sketch.grammar
        self.spaces = [objective.prior.space_for(value) for value in values]

    def allowance(self) -> float:
        """A move is accepted if it adds fewer bits than this."""
        return -math.log2(1 - self.rng.random())

    def first(self) -> _Chain:
        while True:
            try:
                program = self._drawn(self.grammar.start, ())
            except _TooDeepError:
                continue
            inputs = [self._input(space, None, None) for space in self.spaces]
            costs = list(self._costs(program, inputs))
            return _Chain(program, inputs, costs, self.objective.sketch.program_bits(program))

    def change_program(self, chain: _Chain, temperature: float) -> None:
        """A subtree is drawn again from the prior, whose terms then cancel, apart from the numbers of subtrees."""
        places = list(self._places(self.grammar.start, chain.program, (), lambda new: new))
        part, above, rebuilt = self.rng.choice(places)
        try:
            program = rebuilt(self._drawn(part, above))
        except _TooDeepError:
            return
        count = sum(1 for _ in self._places(self.grammar.start, program, (), lambda new: new))
        room = sum(chain.costs) + temperature * (self.allowance() + math.log2(len(places) / count))
        costs = []
        for cost in self._costs(program, chain.inputs):
            costs.append(cost)
            if (room := room - cost) < 0:
                return
        chain.program, chain.costs, chain.bits = program, costs, self.objective.sketch.program_bits(program)

    def change_inputs(self, chain: _Chain, temperature: float) -> None:
        proposed = [
            self._input(space, hidden, self.rng.choice(list(_paths(space)) or [()]))
            for space, hidden in zip(self.spaces, chain.inputs, strict=True)
        ]
        for i, cost in enumerate(self._costs(chain.program, proposed)):
            if (cost - chain.costs[i]) / temperature < self.allowance():
                chain.inputs[i], chain.costs[i] = proposed[i], cost

    def _costs(self, program: Node, inputs: Sequence[Any]) -> Iterator[float]:
        objective, run = self.objective, self.objective.runner(program)
        for value, hidden in zip(self.values, inputs, strict=True):
            try:
                bits = objective.input_bits(value, hidden) + objective.noise_bits(value, run(hidden))
            except Exception:
                bits = math.inf
            yield bits if bits < math.inf else IMPOSSIBLE

    def _drawn(self, part: Any, above: tuple[str, ...]) -> Any:
        if isinstance(part, Repeat):
            return tuple(self._drawn(part.item, above) for _ in range(self.rng.randint(part.shortest, part.longest)))
        if not isinstance(part, str):
            return part.draw(self.rng)
        if above.count(part) >= self.objective.sketch.depth:
            raise _TooDeepError
        rules = self.grammar.productions[part]
        (rule,) = self.rng.choices(rules, [2 ** -self.grammar.choice_bits(part, rule) for rule in rules])
        return Node(rule.name, *(self._drawn(child, (*above, part)) for child in rule.parts))

    def _places(
        self, part: Any, value: Any, above: tuple[str, ...], rebuilt: Callable[[Any], Any]
    ) -> Iterator[tuple[Any, tuple[str, ...], Callable[[Any], Any]]]:
        """Each part of a program, with a function that puts something else there. A list's tail is a subtree too."""
        yield part, above, rebuilt
        if isinstance(part, Repeat):
            for i, item in enumerate(value):
                yield from self._places(part.item, item, above, lambda new, i=i: rebuilt(_with(value, i, new)))  # type: ignore[misc]
                tail = Repeat(part.item, part.longest - i - 1, max(0, part.shortest - i - 1))
                yield tail, above, lambda new, i=i: rebuilt(value[: i + 1] + new)  # type: ignore[misc]
        elif isinstance(part, str):
            for i, child in enumerate(self.grammar.rules[value.rule].parts):

                def put(new: Any, i: int = i) -> Any:
                    return rebuilt(Node(value.rule, *_with(value.args, i, new)))

                yield from self._places(child, value.args[i], (*above, part), put)

    def _input(self, space: Any, old: Any, path: tuple[Any, ...] | None) -> Any:
        """`old` with a new value in the hole at `path`, or with no path, new throughout."""
        if not isinstance(space, dict | tuple):
            return self._value(space, old) if hasattr(space, "draw") else space
        keys = list(space) if isinstance(space, dict) else range(len(space))
        items = [
            self._input(space[key], None, None)
            if path is None
            else self._input(space[key], old[key], path[1:])
            if path[:1] == (key,)
            else old[key]
            for key in keys
        ]
        return dict(zip(keys, items, strict=True)) if isinstance(space, dict) else tuple(items)

    def _value(self, hole: Any, old: Any) -> Any:
        """Most proposals for a number or a string are small steps, since a fresh draw is hardly ever accepted."""
        rng = self.rng
        if old is not None and isinstance(hole, Real) and rng.random() < 0.9:
            return old + rng.gauss(0, (hole.high - hole.low) * 10 ** rng.uniform(-3, -1))
        if old is not None and isinstance(hole, Text) and rng.random() < 0.9:
            place = rng.randint(0, len(old))
            return (
                old[:place]
                + hole.spell(rng.choices(hole.alphabet, k=rng.randrange(2)))
                + old[place + rng.randrange(2) :]
            )
        return hole.draw(rng)


def _with(items: tuple[Any, ...], place: int, new: Any) -> tuple[Any, ...]:
    return *items[:place], new, *items[place + 1 :]


def _paths(space: Any) -> Iterator[tuple[Any, ...]]:
    if isinstance(space, dict | tuple):
        for key in space if isinstance(space, dict) else range(len(space)):
            yield from ((key, *path) for path in _paths(space[key]))
    elif hasattr(space, "draw"):
        yield ()
