"""A digest of what a program does, so that `top` lists one program for each behaviour."""

from __future__ import annotations

import marshal
from collections.abc import Sequence
from hashlib import blake2b
from itertools import cycle, islice
from random import Random
from typing import Any

import numpy as np

from upsynth._domain.fingerprint import ADDRESS
from upsynth._language.holes import Hole, Opaque, Real
from upsynth._language.programs import Node
from upsynth._language.spaces import fill, holes_of, rebuild
from upsynth._objective.description_length import Objective

PROBES = 48
"""Besides the training inputs, programs are compared on so many others."""
FITTED_DIGITS = 3
"""Real numbers are never fitted alike twice, so outputs that rest on them are compared to so many digits."""
STRETCH, SHIFT = 1.37, 0.11
"""How given numbers are moved, to compare laws between the measured points. Any values with no pattern would do."""


def behaviour(objective: Objective, program: Node, inputs: Sequence[Any], values: Sequence[Any]) -> bytes:
    """Equal for programs that give the same outputs on their inputs for the observed `values`, and on other inputs."""
    spaces = [objective.prior.space_for(value) for value in values]
    parts = [part for rule in objective.sketch.grammar.rules.values() for part in rule.parts]
    is_fitted = any(isinstance(part, Real) for part in [*parts, *holes_of(spaces[0])])
    probes = list(map(_with_given_numbers_moved, spaces[:PROBES], inputs)) if is_fitted else _random_inputs(spaces)
    run, outputs = objective.runner(program), blake2b()
    for hidden in [*inputs, *probes]:
        try:
            result = run(hidden)
            output = result.value if result.condition else None
        except Exception:  # A run that raises is impossible.
            output = None
        outputs.update(digest(_rounded(output) if is_fitted else output))
    return outputs.digest()


def _random_inputs(spaces: Sequence[Any]) -> list[Any]:
    rng, holes = Random(0), [hole for space in spaces[:PROBES] for hole in holes_of(space)]
    if not holes or any(isinstance(hole, Opaque) or not hole.count() for hole in holes):
        return []
    return [fill(space, (hole.draw(rng) for hole in holes_of(space))) for space in islice(cycle(spaces), PROBES)]


def _with_given_numbers_moved(space: Any, hidden: Any) -> Any:
    """The input with the same values in its holes, and other numbers where the observation gives them."""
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
    """Equal for outputs that are alike."""
    try:
        return marshal.dumps(output, 2)  # Later versions depend on how objects are shared.
    except ValueError:
        return ADDRESS.sub("", repr(output)).encode(errors="replace")
