"""The objective that every search minimises: Eq. 6 of Ellis, Solar-Lezama and Tenenbaum (2015).

    bits(program) + sum over observations of [bits(input) + bits(observation given the program's output on that input)]

The input of each observation is hidden, and is searched for too. A domain's four required hooks supply the three terms
and the program's meaning. Most methods here accept plain values or a solver's symbolic *terms*.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cached_property, partial
from operator import mul
from typing import TYPE_CHECKING, Any

from attrs import frozen

from upsynth._errors import DomainError
from upsynth._language.grammar import Sketch
from upsynth._language.holes import Hole, Subset
from upsynth._language.programs import Node
from upsynth._language.spaces import Prior, space_bits
from upsynth._objective.bits import Bits
from upsynth._objective.counts import counts_of
from upsynth._objective.distributions import Enumerator, deepened, once_for_each_input, replayed
from upsynth._objective.running import Machine
from upsynth._objective.traces import Replay
from upsynth._symbolic.constraints import Constrained
from upsynth._symbolic.numbers import total
from upsynth._symbolic.operators import ite
from upsynth._symbolic.watching import Watch, admitted

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Settings = Mapping[str, Any]
NoiseModel = Callable[[Any, Any], Any]
"""The bits of an observation's value, given the program's output."""


class ResidualBits(float):
    """A noise model's bits, with the residuals behind them and the weights under which least squares lowers them."""

    __slots__ = ("residuals", "weights")
    residuals: NDArray[np.float64]
    weights: Any


@frozen(eq=False)
class Objective:
    """The description length for one sketch, which is a grammar with bounds. `machine` runs its programs."""

    sketch: Sketch
    machine: Machine
    noise: NoiseModel
    prior: Prior
    settings: Settings
    context: Any
    is_random: bool = False
    """Whether the meanings call `flip` or `choose`."""

    @cached_property
    def _watch(self) -> Watch:
        parts = (part for rule in self.sketch.grammar.rules.values() for part in rule.parts)
        subsets = [part.options for part in parts if isinstance(part, Subset)]
        return Watch([self.machine.denotation, self.noise, self.prior.bits, self.prior.drawn, subsets])

    def space_for(self, value: Any) -> Any:
        """Returns the space of hidden inputs for an observed value. Inside `watch`, its options are checked too."""
        return admitted(self.prior.space_for(value))

    def watch(self, values: Sequence[Any]) -> AbstractContextManager[None]:
        """Returns the context in which the hooks may be run on terms. It raises if they do what a term cannot mirror.

        `values` are the observations, whose methods the hooks may call.
        """
        return self._watch.over(values)

    def runner(self, program: Node) -> Callable[[Any], Constrained]:
        """Returns the program as a function from an input to its output and whether its side constraints hold.

        Where the meanings make random choices, the output is a distribution, which `noise` accepts.
        """
        if not self.is_random:
            return self.trace_runner(program)
        distribution_of = once_for_each_input(partial(deepened, self.enumerator(program)))
        return lambda hidden: Constrained(distribution_of(hidden), True)

    def trace_runner(self, program: Node) -> Callable[[Any], Constrained]:
        """Like `runner`, but the program makes its random choices as it runs, and gives one output."""
        return partial(self.machine.run, self.machine.function(program))

    def run(self, program: Node, hidden: Any) -> Any:
        """Returns the program's output on one input. If it makes random choices, they are drawn."""
        return self.trace_runner(program)(hidden).value

    def lifter(self) -> Any:
        """Returns a typed language's `Lifter`, which runs random programs faster than replay does, or else None."""
        grammar, denotation = self.sketch.grammar, self.machine.denotation
        start_rule, *_ = grammar.productions[grammar.start]
        make_lifter = getattr(denotation.get(start_rule.name), "upsynth_lifter", None)
        return make_lifter(denotation) if make_lifter and type(self.machine) is Machine else None

    def enumerator(self, program: Node) -> Enumerator:
        """Returns a function that lists a random program's outputs with their probabilities."""
        if lifter := self.lifter():

            def lifted(node: Node) -> Any:
                return lifter.bind(node.rule, [lifted(arg) if type(arg) is Node else arg for arg in node.args])

            return partial(lifter.outcomes, lifted(program))
        run = self.trace_runner(program)
        return lambda hidden, least, work: replayed(run, hidden, Replay(least, work))

    def input_bits(self, value: Any, hidden: Any) -> float:
        """Returns the cost of `hidden` as the input behind the observed `value`."""
        bits = space_bits(self.prior.space_for(value), hidden)
        return bits if self.prior.bits is None or bits == math.inf else self.prior.bits(hidden)

    def prior_bits(self, hidden: Any) -> Any:
        """Returns the cost of an input by the prior's own `bits`, or 0 if it has none."""
        return 0.0 if self.prior.bits is None else self.prior.bits(hidden)

    def noise_bits(self, value: Any, output: Constrained) -> Any:
        """Returns the cost of the observed `value`, plus the prior's `drawn` cost for inputs that the run made up.

        It is infinite if one of the run's side constraints fails (Eq. 47 of the paper's supplement).
        """
        if output.condition is False:
            return math.inf
        bits = self.noise(value, output.value)
        if self.prior.drawn is not None:
            bits = total((bits, self.prior.drawn(value, output.value)))
        return bits if output.condition is True else total((bits, ite(output.condition, 0.0, math.inf)))

    def score(self, program: Node, inputs: Sequence[Any], values: Sequence[Any]) -> Bits:
        """Runs the program on each input, and counts every bit. A value that carries a count pays that many times."""
        length = _checked("upsynth_grammar", self.sketch.program_bits(program))
        if length == math.inf:
            return Bits(length, 0.0, 0.0)
        run, counts = self.runner(program), counts_of(values)
        drawn, noise = [], []
        for value, hidden in zip(values, inputs, strict=True):
            output = run(hidden)
            if self.prior.drawn is not None:
                drawn.append(self.prior.drawn(value, output.value) if output.condition else 0.0)
            noise.append(self.noise(value, output.value) if output.condition else math.inf)
        input_bits = _checked_total("upsynth_input_prior", self._bits_of_inputs(values, inputs), counts)
        input_bits += _checked_total("upsynth_input_prior", drawn, counts)
        return Bits(length, input_bits, _checked_total("upsynth_noise_model", noise, counts))

    def _bits_of_inputs(self, values: Sequence[Any], inputs: Sequence[Any]) -> Iterable[float]:
        """`input_bits` for each pair. A space that is one hole is asked directly, which matters on large data."""
        if isinstance(self.prior.space, Hole) and self.prior.bits is None:
            return map(self.prior.space.cost, inputs)
        return map(self.input_bits, values, inputs)


def _checked(hook: str, bits: Any) -> float:
    """Returns a hook's cost as a float. Raises DomainError if it is NaN, or negative by more than a rounding error."""
    if not bits >= -1e-9:
        raise DomainError(f"{hook} gave a cost of {bits} bits; a cost is zero or more, or math.inf to forbid")
    return float(bits)


def _checked_total(hook: str, costs: Iterable[Any], counts: Iterable[int]) -> float:
    """Returns the sum of a hook's costs, each times its count. Equal costs are checked only once."""
    floats = list(map(float, costs))
    for bits in set(floats):
        _checked(hook, bits)
    return math.fsum(map(mul, floats, counts))
