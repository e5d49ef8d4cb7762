"""Fills in what observations lack, by posterior prediction: the output for a new input, or the gaps in a row.

An observation is explained as a program's output on a hidden input, plus noise. Each of the model's programs is run on
each hidden input that could lie behind the observation, and the output fills the gaps: `(None, 14, None)` may become
`[7, 14, 28]`. An answer's probability is the sum of 2 ** -bits over the programs and inputs that give it, normalised.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import product
from typing import Any

import numpy as np
from attrs import frozen

from upsynth._engines.behaviour import digest
from upsynth._engines.watchdog import OverrunError, hook_seconds, hook_watchdog
from upsynth._errors import InputError
from upsynth._language.holes import Opaque
from upsynth._language.spaces import fill, holes_of, is_missing
from upsynth._model.mixtures.mixture import Mixture
from upsynth._model.model import Model, inference_of
from upsynth._model.reading import Data
from upsynth._model.using import read_for
from upsynth._objective.distributions import Distribution
from upsynth._symbolic.constraints import Constrained

MOST_INPUTS = 20_000
"""So many hidden inputs are summed over. Where there are more, the likeliest stands for them all."""
LEAST_PROBABILITY = 1e-6
"""A less likely answer is left out."""


@frozen
class Answer:
    """One way to complete an observation, and its probability."""

    value: Any
    probability: float


@frozen
class Completion:
    """An observation's answers, likeliest first. There are none if no program of the model can produce it."""

    name: str
    answers: tuple[Answer, ...]


def complete(model: Model | Mixture, data: Data) -> list[Completion]:
    """Fills in each observation's missing parts, which are None, averaging over the model's programs.

    Where one field of an observation is the program's output, as in a pair of an input and an output, an answer is that
    field. Otherwise it is the whole observation.
    """
    programs = _weighted_programs(model)
    field = _output_field(programs[0][0])
    completers = [_Completer(program, prior_bits, field) for program, prior_bits in programs]
    completions = []
    for observation in read_for(model, data).observations:
        if field is not None and field not in _fields(observation.value):
            raise InputError(
                f"observation {observation.name} has another form than the model's; write None for the output"
            )
        with hook_watchdog(hook_seconds(model.domain)):
            answers = [answer for completer in completers for answer in completer.answers(observation.value)]
        completions.append(Completion(observation.name, _normalised(answers)))
    return completions


def _weighted_programs(model: Model | Mixture) -> list[tuple[Model, float]]:
    """Returns a model for each program to average over, with -log2 of its probability."""
    if isinstance(model, Mixture):
        return [(part, -math.log2(share)) for part, share in zip(model.components, model.shares, strict=True)]
    return model.posterior()


def _fields(value: Any) -> Mapping[Any, Any]:
    """Returns a dict's items by key, or a sequence's by position. Any other value has no fields."""
    if isinstance(value, tuple | list):
        return dict(enumerate(value))
    return value if isinstance(value, dict) else {}


def _output_field(model: Model) -> Any:
    """Returns the key or position of the field that holds the program's output, or None if the whole observation does.

    Hooks do not declare this, so each field of the first observation is offered to the noise model as the output, and
    the cheapest wins. On a tie the whole observation wins, and then the last field.
    """
    objective, value = model.objective, model.observations[0].value
    output, _ = _outputs(objective.runner(model.program)(model.inputs[0]))[0]
    noise_bits = {}
    for key, candidate in {None: value, **_fields(value)}.items():
        with suppress(Exception):  # Most fields do not have the output's form.
            as_output = type(output)(candidate) if type(output) in (list, tuple) else candidate
            noise_bits[key] = float(objective.noise(value, as_output))
    least = min(noise_bits.values(), default=math.inf)
    if noise_bits.get(None, math.inf) <= least:
        return None
    return [key for key, bits in noise_bits.items() if bits == least][-1]


class _Completer:
    """Completes observations with one program, of probability 2 ** -prior_bits. `field` is from `_output_field`."""

    def __init__(self, model: Model, prior_bits: float, field: Any) -> None:
        self._model, self._prior_bits, self._field = model, prior_bits, field
        self._run = model.objective.runner(model.program)

    def answers(self, value: Any) -> list[tuple[Any, float]]:
        """Returns, for each possible hidden input, the answer and the bits of the whole description that gives it."""
        objective = self._model.objective
        observed = value if self._field is None else value[self._field]
        inputs, found = self._inputs(value), []
        with suppress(OverrunError):  # If a run does not return, the answers so far stand.
            for hidden in inputs:
                with suppress(Exception):  # A run that raises is impossible.
                    for output, bits in _outputs(self._run(hidden)):
                        if not is_missing(observed):
                            bits += objective.noise_bits(value, Constrained(output, True))
                        bits += self._prior_bits + objective.input_bits(value, hidden)
                        found.append((_filled(observed, output), bits))
        return found

    def _inputs(self, value: Any) -> Iterable[Any]:
        """Returns every hidden input if they are few enough to list, and otherwise the best one, if there is any."""
        space = self._model.objective.prior.space_for(value)
        holes = list(holes_of(space))  # The unknowns of the input. The values of an `Opaque` one cannot be listed.
        can_be_listed = not any(isinstance(hole, Opaque) for hole in holes)
        if can_be_listed and math.prod(hole.count() for hole in holes) <= MOST_INPUTS:
            return (fill(space, iter(values)) for values in product(*(hole.values() for hole in holes)))
        hidden, bits = inference_of(self._model)(value)
        return [hidden] if bits < math.inf else []


def _outputs(result: Constrained) -> list[tuple[Any, float]]:
    """Returns a run's outputs, each with the bits of its random choices. There are none if it broke a constraint."""
    if type(result.value) is Distribution:
        return list(zip(result.value.outputs, map(float, -np.log2(result.value.probabilities)), strict=True))
    return [(result.value, 0.0)] if result.condition else []


def _filled(observed: Any, output: Any) -> Any:
    """Returns the observed value, with the output's part in place of each part that is missing."""
    output = output.tolist() if hasattr(output, "tolist") else output
    if is_missing(observed):
        return output
    made = dict(enumerate(output)) if isinstance(output, str) else _fields(output)
    parts = {key: _filled(part, made.get(key)) for key, part in _fields(observed).items()}
    if isinstance(observed, dict):
        return parts
    return list(parts.values()) if isinstance(observed, tuple | list) else observed


def _normalised(answers: Iterable[tuple[Any, float]]) -> tuple[Answer, ...]:
    """Turns pairs of a value and its bits into answers, likeliest first. Equal values' probabilities are added."""
    possible = [(value, bits) for value, bits in answers if bits < math.inf]
    least = min((bits for _, bits in possible), default=0.0)
    odds_by_value: dict[bytes, tuple[Any, list[float]]] = {}
    for value, bits in possible:
        _, odds = odds_by_value.setdefault(digest(value), (value, []))  # A value need not be hashable.
        odds.append(2 ** (least - bits))
    total = math.fsum(math.fsum(odds) for _, odds in odds_by_value.values())
    distinct = (Answer(value, math.fsum(odds) / total) for value, odds in odds_by_value.values())
    likely = (answer for answer in distinct if answer.probability >= LEAST_PROBABILITY)
    return tuple(sorted(likely, key=lambda answer: -answer.probability))
