"""Applies a learned model or mixture: explains new observations, and samples more.

To explain an observation is to find the hidden input on which the fixed program comes closest to it, and the bits of
that input and of the noise that is left. To sample is to run the program on a random input. A mixture has several
programs, called components, each with a share of the observations.
"""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path
from random import Random
from typing import Any

from attrs import frozen

from upsynth._data.codec import readable
from upsynth._data.datasets import Dataset
from upsynth._data.files import write_new_files
from upsynth._data.memory import seldom_collecting
from upsynth._domain.blame import place_of
from upsynth._engines.watchdog import OverrunError, hook_seconds, hook_watchdog
from upsynth._errors import DomainError, InputError, NoProgramError
from upsynth._language.spaces import fill, holes_of
from upsynth._model.mixtures.mixture import Mixture
from upsynth._model.model import Model, inference_of
from upsynth._model.reading import Data, read_in_context
from upsynth._objective.choices import choosing_with, drawing_from

MOST_REJECTIONS = 10_000
"""Rejection sampling gives up after this many impossible inputs in a row."""
MOST_SAMPLES = 1_000_000


@frozen
class Explanation:
    """An observation's best input under a fixed program. `bits` is None if the program cannot produce it.

    For a mixture, `component` is the index of the program that explains it best, and `bits` include that one's share.
    """

    name: str
    input: Any
    bits: float | None
    component: int | None = None


class Explanations(list[Explanation]):
    """The list that `explain` returns. `spaces` has each observation's input space, which names its input's parts."""

    def __init__(self, found: Iterable[Explanation], spaces: Iterable[Any]) -> None:
        super().__init__(found)
        self._spaces = spaces

    def to_frame(self) -> Any:
        """Returns a pandas DataFrame, indexed by name, with a column for each part of the input and then `bits`."""
        import pandas

        rows = [
            dict(_named_parts(space, found.input)) if found.bits is not None else {}
            for found, space in zip(self, self._spaces, strict=True)
        ]
        frame = pandas.DataFrame(rows, pandas.Index([found.name for found in self], name="name"))
        frame = frame.rename(columns={"bits": "input.bits"})
        if any(found.component is not None for found in self):
            frame = frame.rename(columns={"component": "input.component"})
            frame = frame.assign(component=pandas.array([found.component for found in self], "Int64"))
        return frame.assign(bits=[math.nan if found.bits is None else found.bits for found in self])


def _named_parts(space: Any, hidden: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[str, Any]]:
    """Yields each part of an input, with a name made of its keys, fields or positions, such as `offset.0`.

    `space` has the input's shape, with a hole in place of each unknown value. A part with no hole is not split further.
    """
    if isinstance(space, dict | tuple) and (not path or any(holes_of(space))):
        keys = space if isinstance(space, dict) else range(len(space))
        for key, name in zip(keys, getattr(space, "_fields", keys), strict=True):
            yield from _named_parts(space[key], hidden[key], (*path, name))
    elif space is not None:
        yield ".".join(map(str, path)) or "input", hidden


def components_of(model: Model | Mixture) -> tuple[Model, ...]:
    """Returns a mixture's components, largest first, or else the model alone."""
    return model.components if isinstance(model, Mixture) else (model,)


def read_for(model: Model | Mixture, data: Data) -> Dataset:
    """Returns `data` as a data set, read with the model's settings and context."""
    model = components_of(model)[0]
    return read_in_context(model.domain, data, model.settings, model.context)


def explain(model: Model | Mixture, data: Data) -> Explanations:
    """Returns each observation's best hidden input under the model, and the bits of that input and the noise."""
    if isinstance(model, Mixture):
        return _explain_by_best_component(model, read_for(model, data))
    infer = inference_of(model)
    observations = read_for(model, data).observations
    with hook_watchdog(hook_seconds(model.domain)):
        inferred = [(observation.name, *infer(observation.value)) for observation in observations]
    found = (Explanation(name, hidden, None if bits == math.inf else bits) for name, hidden, bits in inferred)
    return Explanations(found, [model.objective.prior.space_for(observation.value) for observation in observations])


@seldom_collecting()
def _explain_by_best_component(mixture: Mixture, dataset: Dataset) -> Explanations:
    """Explains each observation by the component with the fewest bits, which include -log2 of that one's share."""
    values = [observation.value for observation in dataset.observations]
    best = [Explanation(observation.name, None, None) for observation in dataset.observations]
    least_bits = [math.inf] * len(values)
    for index, (component, share) in enumerate(zip(mixture.components, mixture.shares, strict=True)):
        infer = inference_of(component)
        positions = _shortlist(component, values)
        with hook_watchdog(hook_seconds(mixture.domain)):
            for i in positions:
                hidden, bits = infer(values[i])
                bits -= math.log2(share)
                if bits < least_bits[i]:
                    best[i], least_bits[i] = Explanation(best[i].name, hidden, bits, index), bits
    priors = [component.objective.prior for component in mixture.components]
    spaces = [priors[found.component or 0].space_for(value) for found, value in zip(best, values, strict=True)]
    return Explanations(best, spaces)


def _shortlist(model: Model, values: Sequence[Any]) -> Iterable[int]:
    """Returns the positions of the values that the model may produce: all, unless the domain has a quick filter.

    The filter is not used under an override (a user's change to the hooks), which may allow more than the domain does.
    """
    positions: Iterable[int] | None = None
    if not model.domain.overrides:
        positions = model.domain.call("upsynth_shortlist", program=model.program, values=values)
    return range(len(values)) if positions is None else positions


def sample(model: Model | Mixture, n: int, *, seed: int = 0) -> list[Any]:
    """Returns the values of `n` new observations."""
    if not 0 < n <= MOST_SAMPLES:
        raise InputError(f"the number of samples must be from 1 to {MOST_SAMPLES:,}, not {n}")
    rng = Random(seed)
    sources = rng.choices(model.components, model.shares, k=n) if isinstance(model, Mixture) else [model] * n

    def draw(source: Model) -> Any:
        value = model.domain.call("upsynth_sample", model=source, rng=rng)
        return _run_on_random_input(source, rng) if value is None else value

    try:
        with hook_watchdog(hook_seconds(model.domain)), choosing_with(drawing_from(rng)):
            return list(map(draw, sources))
    except OverrunError as error:
        raise DomainError(f"the program did not return on a random input{place_of(error)}; bound its loops") from None


def _run_on_random_input(model: Model, rng: Random) -> Any:
    """Returns the program's output on an input drawn, by rejection sampling, from a random observation's space."""
    objective = model.objective
    run = objective.trace_runner(model.program)
    for _ in range(MOST_REJECTIONS):
        template = rng.choice(model.observations).value
        space = objective.prior.space_for(template)
        hidden = fill(space, (hole.draw(rng) for hole in holes_of(space)))
        with suppress(Exception):  # A run that raises is impossible.
            if objective.input_bits(template, hidden) != math.inf and (output := run(hidden)).condition:
                return output.value
    raise NoProgramError(
        f"none of {MOST_REJECTIONS:,} random inputs met the constraints; the domain needs upsynth_sample"
    )


def write_samples(model: Model | Mixture, values: Sequence[Any], folder: str | PathLike[str]) -> list[Path]:
    """Writes sampled values in the domain's own format. No file is replaced."""
    return write_new_files(Path(folder), _sample_files(model, values))


def check_free_of_samples(model: Model | Mixture, folder: Path) -> None:
    """Raises InputError if the folder has a file whose name is a sample's, apart from its digits."""
    for name in _sample_files(model, sample(model, 1)) if folder.is_dir() else ():
        path = folder / name
        pattern = re.sub(r"\d+", r"\\d+", re.escape(path.name))
        if taken := [file for file in path.parent.glob("*") if re.fullmatch(pattern, file.name)]:
            raise InputError("exists already; choose another folder, or remove it", min(taken))


def _sample_files(model: Model | Mixture, values: Sequence[Any]) -> Mapping[str, bytes]:
    """Returns sampled values as file contents by name: the domain's own format, or else JSON Lines."""
    model = components_of(model)[0]
    files: Mapping[str, bytes] | None = model.domain.call("upsynth_write", model=model, values=values)
    if files is None:
        return {"samples.jsonl": "".join(json.dumps(readable(value)) + "\n" for value in values).encode()}
    return files
