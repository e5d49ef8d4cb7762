"""Subroutines with parameters, from any corpus of S-expressions."""

from __future__ import annotations

import json
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from random import Random
from typing import Any

from upsynth import (
    Dataset,
    Denotation,
    Details,
    Model,
    Node,
    NoiseModel,
    Objective,
    Prior,
    Proposal,
    Section,
    Setting,
    Settings,
    Sketch,
    hookimpl,
)
from upsynth_library.programs import language, reading, search
from upsynth_library.programs.expressions import SYMBOLS, count_tokens
from upsynth_library.programs.language import Subroutine
from upsynth_library.settings import number


@hookimpl
def upsynth_grammar(settings: Settings) -> Sketch:
    return language.sketch(settings["w"])


@hookimpl
def upsynth_denotation() -> Denotation:
    return {"library": language.expand}


@hookimpl
def upsynth_noise_model() -> NoiseModel:
    return lambda observed, output: 0.0 if output == observed or output == reading.canonical(observed) else math.inf


@hookimpl
def upsynth_input_prior() -> Prior:
    return language.PRIOR


@hookimpl
def upsynth_settings() -> Sequence[Setting]:
    return [
        Setting("w", 1.0, "What a token of the library costs; one of a program costs 1.", parse=number(0.01, 1e6)),
        Setting("arity", None, "The most parameters that a subroutine may have.", parse=_count),
        Setting("effort", 1.0, "How long to go on improving the library; 0 is greedy.", parse=number(0, 1e6)),
        Setting("encoding", None, "The text encoding, such as cp1252, where it cannot be told."),
    ]


def _count(given: Any) -> int:
    if not str(given).isdecimal():
        raise ValueError("give a whole number, 0 or more")
    return int(given)


@hookimpl
def upsynth_types() -> Sequence[type]:
    return [Subroutine]


@hookimpl
def upsynth_read(paths: Sequence[Path], settings: Settings) -> Dataset:
    return reading.read(paths, settings["encoding"])


@hookimpl
def upsynth_example() -> Dataset:
    steps = ["(+ $0 1)", "(* $0 $0)", "(- $0 2)", "(max $0 0)"]
    return Dataset.of(
        f"(lambda (fold (map (lambda {step}) (filter (lambda (> $0 {least})) $0)) 0 (lambda (lambda (+ $0 $1)))))"
        for step in steps
        for least in range(3)
    )


@hookimpl
def upsynth_context(dataset: Dataset) -> None:
    reading.check_corpus(dataset)


@hookimpl
def upsynth_propose(objective: Objective, values: Sequence[str], seconds: float, seed: int) -> Iterable[Proposal]:
    return search.propose(objective, values, seconds, seed)


@hookimpl
def upsynth_infer(objective: Objective, program: Node, value: str) -> Iterable[str]:
    reading.check(value, value)
    return [search.rewrite(objective, program.args[0], value)]


@hookimpl
def upsynth_sample(model: Model, rng: Random) -> str:
    return language.sample(model.program.args[0], model.inputs, rng)


@hookimpl
def upsynth_write(values: Sequence[str]) -> Mapping[str, bytes]:
    return {"samples.json": json.dumps(list(values), indent=0).encode()}


@hookimpl
def upsynth_show(model: Model) -> str:
    return "\n".join(f"{each.name} = {each.body}" for each in model.program.args[0]) or "(no subroutine pays)"


@hookimpl
def upsynth_details(model: Model) -> Details:
    library = {each.name: each.body for each in model.program.args[0]}
    before = sum(count_tokens(each.value) for each in model.observations)
    inside, outside = sum(map(count_tokens, library.values())), sum(map(count_tokens, model.inputs))
    text = f"{before:,} tokens became {inside + outside:,}: {inside:,} in the library and {outside:,} in the programs"
    tokens = {"before": before, "library": inside, "rewritten": outside}
    return Details(text, {"library": library, "rewritten": list(model.inputs), "tokens": tokens})


@hookimpl
def upsynth_view(model: Model) -> Sequence[Section]:
    library = model.program.args[0]
    uses = Counter(word for text in [*model.inputs, *(each.body for each in library)] for word in SYMBOLS.findall(text))
    rewritten = zip(model.observations, model.inputs, strict=True)
    return [
        Section(
            "Library", [(each.name, each.body, str(uses[each.name])) for each in library], ("Name", "Body", "Uses")
        ),
        Section("Programs", [(each.name, text) for each, text in rewritten], ("Program", "Rewritten")),
    ]
