"""A baseline search: Metropolis-Hastings sampling over a program and each observation's hidden input.

Programs change by subtree regeneration (Goodman and others, 2008), as in LOTlib3 and Fleet. Those systems know the
inputs. Here they are hidden, so every few steps the sampler also proposes a change to one value of each input. As in
Fleet, several chains run with parallel tempering, and a proposal is dropped as soon as it is sure to be rejected.

Costs are in bits, which are negative base-2 log probabilities. A hole is a leaf of a program or of an input whose value
is drawn from a set, such as a range of integers.
"""

from __future__ import annotations

import math
import time
import warnings
from collections.abc import Iterator, Sequence
from itertools import pairwise
from random import Random
from typing import Any, NamedTuple

from attrs import define

from upsynth import Node, Objective, Real, Repeat, Text

TEMPERATURES = (1.0, 3.0, 10.0, 30.0)
"""Each chain divides the data's bits by its temperature."""
PROGRAM_STEPS = 4
"""How many changes to the program are proposed for each round of changes to the inputs."""
SMALL_STEP_RATE = 0.9
"""The share of proposals for a real number or a string that are small steps. A fresh draw is hardly ever accepted."""
IMPOSSIBLE_BITS = 1e9
"""The cost of an observation that the program cannot produce. It is finite so that a chain can start anywhere."""

Path = tuple[Any, ...]
"""The indices or keys that lead from the root of a program or an input to one of its parts."""


@define
class _Chain:
    """The state of one Markov chain. `costs` has the bits of each observation, including its input."""

    program: Node
    inputs: list[Any]
    costs: list[float]


class _Site(NamedTuple):
    """A subtree that can be regenerated. `part` is what the grammar allows there, below the non-terminals `above`.

    If the last step of `path` is a slice, the subtree is that tail of a sequence.
    """

    part: Any
    above: tuple[str, ...]
    path: Path


class _TooDeepError(Exception):
    """A random program went past the grammar's limit on depth."""


def seconds_to_reach(
    objective: Objective, values: Sequence[Any], bits: float, seconds: float, seed: int
) -> float | None:
    """Returns the time until some chain describes the observed `values` in under `bits`, or None after `seconds`."""
    start, sampler = time.monotonic(), _Sampler(objective, values, Random(seed))
    with warnings.catch_warnings(action="ignore"):
        chains = [sampler.new_chain() for _ in TEMPERATURES]
        while (elapsed := time.monotonic() - start) < seconds:
            if any(sampler.is_below(chain, bits) for chain in chains):
                return elapsed
            for chain, temperature in zip(chains, TEMPERATURES, strict=True):
                for _ in range(PROGRAM_STEPS):
                    sampler.change_program(chain, temperature)
                sampler.change_inputs(chain, temperature)
            sampler.swap_neighbours(chains)
    return None


class _Sampler:
    def __init__(self, objective: Objective, values: Sequence[Any], rng: Random) -> None:
        self.objective, self.values, self.rng = objective, values, rng
        self.grammar = objective.sketch.grammar
        self.input_spaces = [objective.prior.space_for(value) for value in values]

    def new_chain(self) -> _Chain:
        """Returns a chain that starts from a random program and random inputs."""
        while True:
            try:
                program = self._draw_subtree(self.grammar.start, ())
            except _TooDeepError:
                continue
            inputs = [self._draw_input(space) for space in self.input_spaces]
            return _Chain(program, inputs, list(self._costs(program, inputs)))

    def is_below(self, chain: _Chain, bits: float) -> bool:
        data_bits = sum(chain.costs)
        if data_bits >= bits or max(chain.costs) >= IMPOSSIBLE_BITS:
            return False
        return self.objective.sketch.program_bits(chain.program) + data_bits < bits

    def change_program(self, chain: _Chain, temperature: float) -> None:
        """Proposes to redraw a random subtree from the prior.

        The prior's terms cancel in the acceptance ratio, which leaves the likelihoods and the numbers of subtrees.
        """
        sites = list(self._sites(self.grammar.start, chain.program, (), ()))
        site = self.rng.choice(sites)
        try:
            program = _replace(chain.program, site.path, self._draw_subtree(site.part, site.above))
        except _TooDeepError:
            return
        new_site_count = sum(1 for _ in self._sites(self.grammar.start, program, (), ()))
        bits_left = sum(chain.costs) + temperature * (self._threshold() + math.log2(len(sites) / new_site_count))
        costs = []
        for cost in self._costs(program, chain.inputs):
            costs.append(cost)
            bits_left -= cost
            if bits_left < 0:
                return
        chain.program, chain.costs = program, costs

    def change_inputs(self, chain: _Chain, temperature: float) -> None:
        """Proposes a new value for one hole of each input. Each proposal is accepted or rejected by itself."""
        proposed = list(map(self._propose_input, self.input_spaces, chain.inputs))
        for i, cost in enumerate(self._costs(chain.program, proposed)):
            if (cost - chain.costs[i]) / temperature < self._threshold():
                chain.inputs[i], chain.costs[i] = proposed[i], cost

    def swap_neighbours(self, chains: list[_Chain]) -> None:
        """Proposes to swap the states of each two chains whose temperatures are adjacent."""
        for (i, cold), (j, hot) in pairwise(enumerate(TEMPERATURES)):
            if (sum(chains[j].costs) - sum(chains[i].costs)) * (1 / cold - 1 / hot) < self._threshold():
                chains[i], chains[j] = chains[j], chains[i]

    def _threshold(self) -> float:
        """Draws the number of bits that a proposal may add and still be accepted."""
        return -math.log2(1 - self.rng.random())

    def _costs(self, program: Node, inputs: Sequence[Any]) -> Iterator[float]:
        objective, run = self.objective, self.objective.runner(program)
        for value, hidden in zip(self.values, inputs, strict=True):
            try:
                bits = objective.input_bits(value, hidden) + objective.noise_bits(value, run(hidden))
            except Exception:  # A program that raises is impossible.
                bits = math.inf
            yield bits if bits < math.inf else IMPOSSIBLE_BITS

    def _draw_subtree(self, part: Any, above: tuple[str, ...]) -> Any:
        """Draws from the prior a value for a part of a rule: a `Repeat`, a hole, or the name of a non-terminal."""
        if isinstance(part, Repeat):
            length = self.rng.randint(part.shortest, part.longest)
            return tuple(self._draw_subtree(part.item, above) for _ in range(length))
        if not isinstance(part, str):
            return part.draw(self.rng)
        if above.count(part) >= self.objective.sketch.depth:
            raise _TooDeepError
        rules = self.grammar.productions[part]
        (rule,) = self.rng.choices(rules, [2 ** -self.grammar.choice_bits(part, rule) for rule in rules])
        return Node(rule.name, *(self._draw_subtree(child, (*above, part)) for child in rule.parts))

    def _sites(self, part: Any, subtree: Any, above: tuple[str, ...], path: Path) -> Iterator[_Site]:
        """Yields the site of a subtree, and those of all the subtrees within it."""
        yield _Site(part, above, path)
        if isinstance(part, Repeat):
            for i, item in enumerate(subtree):
                yield from self._sites(part.item, item, above, (*path, i))
                tail = Repeat(part.item, part.longest - i - 1, max(0, part.shortest - i - 1))
                yield _Site(tail, above, (*path, slice(i + 1, None)))
        elif isinstance(part, str):
            for i, child in enumerate(self.grammar.rules[subtree.rule].parts):
                yield from self._sites(child, subtree.args[i], (*above, part), (*path, i))

    def _draw_input(self, space: Any) -> Any:
        """Draws an input from its space, which is a hole, a constant, or a dict or tuple of spaces."""
        if isinstance(space, dict):
            return {key: self._draw_input(part) for key, part in space.items()}
        if isinstance(space, tuple):
            return tuple(map(self._draw_input, space))
        return space.draw(self.rng) if hasattr(space, "draw") else space

    def _propose_input(self, space: Any, hidden: Any) -> Any:
        """Returns the input `hidden` with a new value in one random hole, if it has any."""
        holes = list(_holes(space, hidden, ()))
        if not holes:
            return hidden
        path, hole, old = self.rng.choice(holes)
        return _replace(hidden, path, self._propose_value(hole, old))

    def _propose_value(self, hole: Any, old: Any) -> Any:
        rng = self.rng
        if isinstance(hole, Real) and rng.random() < SMALL_STEP_RATE:
            # The step's scale is log-uniform, from a thousandth to a tenth of the range.
            return old + rng.gauss(0, (hole.high - hole.low) * 10 ** rng.uniform(-3, -1))
        if isinstance(hole, Text) and rng.random() < SMALL_STEP_RATE:
            position = rng.randint(0, len(old))
            inserted = hole.spell(rng.choices(hole.alphabet, k=rng.randrange(2)))
            deleted_count = rng.randrange(2)
            return old[:position] + inserted + old[position + deleted_count :]
        return hole.draw(rng)


def _holes(space: Any, hidden: Any, path: Path) -> Iterator[tuple[Path, Any, Any]]:
    """Yields the path of each hole in an input's space, the hole, and its value in the input `hidden`."""
    if isinstance(space, dict | tuple):
        for key in space if isinstance(space, dict) else range(len(space)):
            yield from _holes(space[key], hidden[key], (*path, key))
    elif hasattr(space, "draw"):
        yield path, space, hidden


def _replace(tree: Any, path: Path, new: Any) -> Any:
    """Returns a copy of a program or an input, with `new` at the end of the path."""
    if not path:
        return new
    key, rest = path[0], path[1:]
    if isinstance(tree, Node):
        return Node(tree.rule, *_replace(tree.args, path, new))
    if isinstance(tree, dict):
        return {**tree, key: _replace(tree[key], rest, new)}
    if isinstance(key, slice):
        return tree[: key.start] + new
    return (*tree[:key], _replace(tree[key], rest, new), *tree[key + 1 :])
