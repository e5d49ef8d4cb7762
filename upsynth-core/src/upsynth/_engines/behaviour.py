"""Observational equivalence: a hash of a program's outputs, by which programs that behave alike are grouped.

When the user asks for the `top` few programs, `x + x` and `2 * x` should count as one. So each program is run on the
hidden inputs of the observations and on further inputs, the *probes*, and its outputs are hashed.
"""

from __future__ import annotations

import marshal
import math
from collections.abc import Sequence
from hashlib import blake2b
from itertools import cycle, islice, product
from random import Random
from typing import Any

import numpy as np

from upsynth._domain.fingerprint import ADDRESS
from upsynth._language.holes import Hole, Opaque, Real
from upsynth._language.programs import Node
from upsynth._language.spaces import fill, holes_of, rebuild
from upsynth._objective.description_length import Objective

PROBES = 48
"""Besides the training inputs, programs are compared on so many random ones."""
MOST_LISTED_PROBES = 256
"""If the first observation has at most so many possible inputs, programs are also compared on all of those."""
FITTED_DIGITS = 3
"""Outputs that depend on fitted real numbers are compared to this many significant digits."""
STRETCH, SHIFT = 1.37, 0.11
"""A probe for a fitted formula has x * STRETCH + SHIFT for each measured x. Any values with no pattern would do."""


class Behaviours:
    """Compares programs by their outputs on their inputs for the observed `values`, and on other inputs."""

    def __init__(self, objective: Objective, values: Sequence[Any]) -> None:
        self._objective = objective
        self._spaces = [objective.prior.space_for(value) for value in values[:PROBES]]
        parts = [part for rule in objective.sketch.grammar.rules.values() for part in rule.parts]
        self._is_fitted = any(isinstance(part, Real) for part in [*parts, *holes_of(self._spaces[0])])
        """Whether real numbers are fitted. They never come out the same twice, so outputs are then rounded."""
        self._probes = [] if self._is_fitted else _other_inputs(self._spaces)

    def of(self, program: Node, inputs: Sequence[Any]) -> bytes:
        """Returns a digest that is equal for programs whose outputs are. `inputs` has one for each of the values."""
        probes = map(_with_given_numbers_moved, self._spaces, inputs) if self._is_fitted else self._probes
        run, outputs = self._objective.runner(program), blake2b()
        for hidden in [*inputs, *probes]:
            try:
                result = run(hidden)
                output = result.value if result.condition else None
            except Exception:  # A run that raises is impossible.
                output = None
            outputs.update(digest(_rounded(output) if self._is_fitted else output))
        return outputs.digest()


def behaviour(objective: Objective, program: Node, inputs: Sequence[Any], values: Sequence[Any]) -> bytes:
    """Returns the digest of one program, as `Behaviours.of` does."""
    return Behaviours(objective, values).of(program, inputs)


def _other_inputs(spaces: Sequence[Any]) -> list[Any]:
    """Returns inputs from these spaces, which are the same for every program."""
    rng, holes = Random(0), [hole for space in spaces for hole in holes_of(space)]
    if not holes or any(isinstance(hole, Opaque) or not hole.count() for hole in holes):
        return []
    inputs = [fill(space, (hole.draw(rng) for hole in holes_of(space))) for space in islice(cycle(spaces), PROBES)]
    first_holes = list(holes_of(spaces[0]))
    if math.prod(hole.count() for hole in first_holes) <= MOST_LISTED_PROBES:
        inputs += [fill(spaces[0], iter(values)) for values in product(*(hole.values() for hole in first_holes))]
    return inputs


def _with_given_numbers_moved(space: Any, hidden: Any) -> Any:
    """Returns a probe: the input with the same values in its holes, but other numbers where the space fixes them."""
    if isinstance(space, Hole) or isinstance(hidden, bool):
        return hidden
    if isinstance(space, dict):
        return {key: _with_given_numbers_moved(part, hidden[key]) for key, part in space.items()}
    if isinstance(space, tuple):
        return rebuild(space, map(_with_given_numbers_moved, space, hidden))
    if isinstance(hidden, int):
        return 2 * hidden + 1
    is_real = isinstance(hidden, float) or (isinstance(hidden, np.ndarray) and hidden.dtype.kind == "f")
    return hidden * STRETCH + SHIFT if is_real else hidden


def _rounded(output: Any) -> Any:
    """Returns an output as nested lists, with each number as text of `FITTED_DIGITS` digits."""
    if isinstance(output, np.ndarray | np.generic):
        return _rounded(output.tolist())
    if isinstance(output, dict):
        return _rounded(list(output.values()))
    if isinstance(output, tuple | list):
        return list(map(_rounded, output))
    if isinstance(output, set | frozenset):
        return len(output)  # Its members may name the fitted parameters, which two forms of one law do differently.
    return f"{output + 0.0:.{FITTED_DIGITS}g}" if isinstance(output, int | float) else output


def digest(output: Any) -> bytes:
    """Returns bytes that are equal for equal outputs, even in different processes."""
    try:
        return marshal.dumps(output, 2)  # Later versions depend on how objects are shared.
    except ValueError:
        return ADDRESS.sub("", repr(output)).encode(errors="replace")
