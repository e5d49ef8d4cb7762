"""Subroutines with parameters, from any corpus of S-expressions.

These are the hooks of the domain `programs`, which the core finds by name. The learned program is
`library(subroutines)`, where each subroutine is a name and a body. An observation is a program of the corpus, as text,
and its hidden input is that program rewritten to call the library. A token costs one bit. An *invention*, `#(...)`, is
a subroutine that DreamCoder learned earlier.
"""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any

from attrs import evolve

from upsynth import (
    Dataset,
    Denotation,
    Details,
    Model,
    Node,
    NoiseModel,
    Objective,
    Observation,
    Prior,
    Proposal,
    Section,
    Setting,
    Settings,
    Sketch,
    TimeBudget,
    hookimpl,
)
from upsynth_library.programs import language, reading, search
from upsynth_library.programs.expressions import INVENTION, LEXEME, count_tokens, symbols_in
from upsynth_library.programs.language import Observed, Subroutine, program_of
from upsynth_library.settings import number

if TYPE_CHECKING:
    from typer import Typer


@hookimpl
def upsynth_grammar(settings: Settings) -> Sketch:
    return language.sketch(settings["w"])


@hookimpl
def upsynth_denotation() -> Denotation:
    return {"library": language.expand}


@hookimpl
def upsynth_noise_model() -> NoiseModel:
    return language.noise_bits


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
def upsynth_context(dataset: Dataset) -> tuple[str, ...]:
    """Checks the corpus, and returns the inventions that DreamCoder's file declared, which an export needs."""
    reading.check_corpus(dataset)
    return dataset.source.inventions if isinstance(dataset.source, reading.FileSource) else ()


@hookimpl
def upsynth_migrate(model: Model) -> Model | None:
    """Upgrades a model of release 0.2.0, which kept no context, and read an invention as `#` and an argument."""
    if model.context is not None:
        return None
    observations = [
        evolve(observation, value=_split_inventions(observation.value)) for observation in model.observations
    ]
    return evolve(
        model, context=(), observations=tuple(observations), inputs=tuple(map(_split_inventions, model.inputs))
    )


def _split_inventions(program: str) -> str:
    return LEXEME.sub(lambda lexeme: "# (" if lexeme[0] == INVENTION else lexeme[0], program)


@hookimpl
def upsynth_propose(
    objective: Objective, values: Sequence[Observed], budget: TimeBudget, seed: int
) -> Iterable[Proposal]:
    return search.propose(objective, values, budget, seed)


@hookimpl
def upsynth_infer(objective: Objective, program: Node, value: Observed) -> Iterable[str]:
    reading.check_programs([Observation(str(value), value)])
    return [search.rewrite(objective, program.args[0], program_of(value))]


@hookimpl
def upsynth_sample(model: Model, rng: Random) -> str:
    return language.sample(model.program.args[0], model.inputs, rng)


@hookimpl
def upsynth_write(values: Sequence[str]) -> Mapping[str, bytes]:
    return {"samples.json": json.dumps(list(values), indent=0).encode()}


@hookimpl
def upsynth_show(model: Model) -> str:
    return "\n".join(f"{name} = {body}" for name, body in model.program.args[0]) or "(no subroutine pays)"


@hookimpl
def upsynth_details(model: Model) -> Details:
    """Returns the counts of tokens, which are printed after the library, and what `--json` adds."""
    library = dict(model.program.args[0])
    before = sum(count_tokens(program_of(observation.value)) for observation in model.observations)
    in_library = sum(map(count_tokens, library.values()))
    in_programs = sum(map(count_tokens, model.inputs))
    text = (
        f"{before:,} tokens became {in_library + in_programs:,}: "
        f"{in_library:,} in the library and {in_programs:,} in the programs"
    )
    tokens = {"before": before, "library": in_library, "rewritten": in_programs}
    return Details(text, {"library": library, "rewritten": list(model.inputs), "tokens": tokens})


@hookimpl
def upsynth_view(model: Model) -> Sequence[Section]:
    library = dict(model.program.args[0])
    uses = Counter(symbol for text in [*model.inputs, *library.values()] for symbol in symbols_in(text))
    subroutines = [(name, body, str(uses[name])) for name, body in library.items()]
    programs = [(observation.name, text) for observation, text in zip(model.observations, model.inputs, strict=True)]
    return [
        Section("Library", subroutines, ("Name", "Body", "Uses")),
        Section("Programs", programs, ("Program", "Rewritten")),
    ]


@hookimpl
def upsynth_commands() -> Typer:
    from upsynth_library.programs.commands import app

    return app
