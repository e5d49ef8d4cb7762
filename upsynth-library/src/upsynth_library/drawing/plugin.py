"""The shortest graphics program for each drawing.

These are the hooks of the domain `drawing`, which the core finds by name. An observation is a set of lines, circles and
curves. A line of its program costs one bit, and the program must redraw it within a tolerance. The setting `grammar`
chooses between the language of Wang and Fan (2020), "paper", and one with real numbers and nested loops.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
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
    TimeBudget,
    hookimpl,
)
from upsynth_library.context import Context, pages_in
from upsynth_library.drawing import grammar, results
from upsynth_library.drawing.denotation import DENOTATION
from upsynth_library.drawing.search import propose_programs
from upsynth_library.drawing.table import require_drawable
from upsynth_library.geometry.strokes import Drawing, drawing_of
from upsynth_library.language.printing import program_json
from upsynth_library.language.statements import run
from upsynth_library.noise import all_or_nothing
from upsynth_library.pictures import Painter
from upsynth_library.settings import SHARED_SETTINGS, is_paper
from upsynth_library.shared_hooks import upsynth_migrate, upsynth_read, upsynth_types, upsynth_write  # noqa: F401
from upsynth_library.smileys import face


@hookimpl
def upsynth_grammar(settings: Settings, context: Context) -> Sketch:
    sketch = grammar.paper_sketch if is_paper(settings) else grammar.extended_sketch
    return sketch(context.known, settings["tolerance"])


@hookimpl
def upsynth_denotation() -> Denotation:
    return DENOTATION


@hookimpl
def upsynth_noise_model(settings: Settings) -> NoiseModel:
    return all_or_nothing(settings["tolerance"])


@hookimpl
def upsynth_input_prior(context: Context) -> Prior:
    """Nothing is hidden: a drawing's input is a constant, the index of its own program."""
    return Prior({drawing: i for i, drawing in enumerate(context.known)}.get)


@hookimpl
def upsynth_settings() -> Sequence[Setting]:
    return SHARED_SETTINGS


@hookimpl
def upsynth_example() -> Dataset:
    return Dataset([Observation("face", face("line", "line"))])


@hookimpl
def upsynth_context(dataset: Dataset, settings: Settings) -> Context:
    """Lists the distinct drawings, as `Context.known`. The learned program has a graphics program for each."""
    if is_paper(settings):
        require_drawable(dataset.observations, settings["tolerance"])
    return Context(tuple(dict.fromkeys(observation.value for observation in dataset.observations)), pages_in(dataset))


@hookimpl
def upsynth_propose(objective: Objective, values: Sequence[Drawing], budget: TimeBudget) -> Iterable[Proposal]:
    inputs = tuple(map(objective.prior.space_for, values))
    return (Proposal(program, inputs) for program in propose_programs(objective, objective.context.known, budget))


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
