"""A library of the parts that drawings share, and their And-Or grammar."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any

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
from upsynth_library import reading
from upsynth_library.drawing.table import Command
from upsynth_library.library import proposing, results, view
from upsynth_library.library.denotation import DENOTATION
from upsynth_library.library.fragments import stage_one
from upsynth_library.library.grammar import extended_sketch, paper_sketch
from upsynth_library.library.prior import EXTENDED_PRIOR, paper_prior
from upsynth_library.noise import all_or_nothing
from upsynth_library.pages import Context, Page, Pen, Trace, opened, pages_in
from upsynth_library.printing import program_json
from upsynth_library.settings import COMMON, is_paper, number
from upsynth_library.smileys import faces
from upsynth_library.statements import Library, Loop, Statement
from upsynth_library.strokes import Drawing, Stroke
from upsynth_library.writing import sample_files

if TYPE_CHECKING:
    from typer import Typer


@hookimpl
def upsynth_grammar(settings: Settings, context: Context) -> Sketch:
    w, programs = settings["w"], opened(context).known
    return paper_sketch(programs, w, settings["method"] == "greedy") if is_paper(settings) else extended_sketch(w)


@hookimpl
def upsynth_denotation() -> Denotation:
    return DENOTATION


@hookimpl
def upsynth_noise_model(settings: Settings) -> NoiseModel:
    return all_or_nothing(settings["tolerance"])


@hookimpl
def upsynth_input_prior(settings: Settings, context: Context) -> Prior:
    return paper_prior(opened(context).known, settings["tolerance"]) if is_paper(settings) else EXTENDED_PRIOR


@hookimpl
def upsynth_settings() -> Sequence[Setting]:
    return [
        *COMMON,
        Setting("w", 1.0, "The cost of learning: what a line of the library costs.", parse=number(0, 1e6)),
        Setting("method", "improved", "Whether to go on from the greedy loop's answer.", ("improved", "greedy")),
        Setting("fuzz", 0.1, "How far prefixes may differ in an Or node, as a share of size.", parse=number(0, 0.5)),
        Setting("novelty", 0.9, "The share of samples that try a part in a new setting.", parse=number(0, 1)),
    ]


@hookimpl
def upsynth_types() -> Sequence[type]:
    return [Stroke, Statement, Loop, Command, Context, Page, Pen, Trace, Library]


@hookimpl
def upsynth_read(paths: Sequence[Path], settings: Settings) -> Dataset:
    return reading.read(*paths, encoding=settings["encoding"])


@hookimpl
def upsynth_example() -> Dataset:
    return faces("high")


@hookimpl
def upsynth_context(dataset: Dataset, settings: Settings) -> Context:
    programs = stage_one(dataset.observations, settings["tolerance"]) if is_paper(settings) else ()
    return Context(programs, pages_in(dataset))


@hookimpl
def upsynth_propose(objective: Objective, values: Sequence[Drawing], seconds: float, seed: int) -> Iterable[Proposal]:
    return proposing.propose(objective, values, seconds, seed)


@hookimpl
def upsynth_infer(objective: Objective, program: Node, value: Drawing) -> Iterable[Any]:
    return [proposing.infer(objective, program, value)]


@hookimpl
def upsynth_show(model: Model) -> str:
    return results.text(results.solution_of(model))


@hookimpl
def upsynth_show_input(model: Model, hidden: Any) -> Any:
    return program_json(results.program_of(model, hidden))


@hookimpl
def upsynth_details(model: Model) -> Details:
    return results.details(model)


@hookimpl
def upsynth_view(model: Model) -> Sequence[Section]:
    return view.sections(model)


@hookimpl
def upsynth_sample(model: Model, rng: Random) -> Drawing:
    return results.solution_of(model).draw(results.sample(model, rng, model.settings["novelty"]))


@hookimpl
def upsynth_write(model: Model, values: Sequence[Drawing]) -> Mapping[str, bytes]:
    return sample_files(values, opened(model.context).pages.values(), model.settings["y_axis"])


@hookimpl
def upsynth_commands() -> Typer:
    from upsynth_library.commands import app

    return app
