"""The shortest graphics program for each drawing."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from random import Random

from upsynth import (
    Dataset,
    Denotation,
    Details,
    Model,
    NoiseModel,
    Objective,
    Observation,
    Prior,
    Proposal,
    Section,
    Setting,
    Settings,
    Sketch,
    hookimpl,
)
from upsynth_library import reading
from upsynth_library.drawing import grammar, results
from upsynth_library.drawing.denotation import DENOTATION
from upsynth_library.drawing.search import programs_for
from upsynth_library.drawing.table import Command, require_drawable
from upsynth_library.noise import all_or_nothing
from upsynth_library.pages import Context, Page, Pen, Trace, opened, pages_in
from upsynth_library.pictures import Painter
from upsynth_library.printing import program_json
from upsynth_library.settings import COMMON, is_paper
from upsynth_library.smileys import face
from upsynth_library.statements import Loop, Statement, run
from upsynth_library.strokes import Drawing, Stroke, drawing_of
from upsynth_library.writing import sample_files


@hookimpl
def upsynth_grammar(settings: Settings, context: Context) -> Sketch:
    sketch = grammar.paper_sketch if is_paper(settings) else grammar.extended_sketch
    return sketch(opened(context).known, settings["tolerance"])


@hookimpl
def upsynth_denotation() -> Denotation:
    return DENOTATION


@hookimpl
def upsynth_noise_model(settings: Settings) -> NoiseModel:
    return all_or_nothing(settings["tolerance"])


@hookimpl
def upsynth_input_prior(context: Context) -> Prior:
    """Nothing is hidden: a drawing's input is a constant, the number of its own program."""
    return Prior({drawing: i for i, drawing in enumerate(opened(context).known)}.get)


@hookimpl
def upsynth_settings() -> Sequence[Setting]:
    return COMMON


@hookimpl
def upsynth_types() -> Sequence[type]:
    return [Stroke, Statement, Loop, Command, Context, Page, Pen, Trace]


@hookimpl
def upsynth_read(paths: Sequence[Path], settings: Settings) -> Dataset:
    return reading.read(*paths, encoding=settings["encoding"])


@hookimpl
def upsynth_example() -> Dataset:
    return Dataset([Observation("face", face("line", "line"))])


@hookimpl
def upsynth_context(dataset: Dataset, settings: Settings) -> Context:
    if is_paper(settings):
        require_drawable(dataset.observations, settings["tolerance"])
    return Context(tuple(dict.fromkeys(each.value for each in dataset.observations)), pages_in(dataset))


@hookimpl
def upsynth_propose(objective: Objective, values: Sequence[Drawing], seconds: float) -> Iterable[Proposal]:
    inputs = tuple(map(objective.prior.space_for, values))
    return (Proposal(program, inputs) for program in programs_for(objective, opened(objective.context).known, seconds))


@hookimpl
def upsynth_show(model: Model) -> str:
    return results.text(results.solution_of(model))


@hookimpl
def upsynth_show_input(model: Model, hidden: int | None) -> object:
    return [] if hidden is None else program_json(grammar.statements(model.program.args[hidden]))


@hookimpl
def upsynth_details(model: Model) -> Details:
    return results.details(results.solution_of(model))


@hookimpl
def upsynth_view(model: Model) -> Sequence[Section]:
    return [Painter(model.settings["y_axis"]).reconstructions(results.solution_of(model))]


@hookimpl
def upsynth_sample(model: Model, rng: Random) -> Drawing:
    return drawing_of(run(grammar.statements(model.program.args[rng.choice(model.inputs)]), {}))


@hookimpl
def upsynth_write(model: Model, values: Sequence[Drawing]) -> Mapping[str, bytes]:
    return sample_files(values, opened(model.context).pages.values(), model.settings["y_axis"])
