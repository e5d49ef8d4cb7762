"""The hooks of the `vision` domain, which learns a visual concept from a few pictures of shapes.

An observation is a `Scene`: the list of shapes that the parser found in a picture. The setting `grammar` chooses
between two subpackages. In `paper`, a program moves a drawing turtle. In `extended`, it describes the shapes and where
they lie. Both have the modules `grammar`, `denotation`, `noise`, `prior` and `wording`, and most hooks only forward to
those.

Modules that need an image library are imported inside their hooks, so that a solver's process starts quickly.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from random import Random
from typing import Any

from upsynth import (
    Cell,
    Comparison,
    Dataset,
    Denotation,
    Details,
    InputError,
    Model,
    NoiseModel,
    Observation,
    Prediction,
    Prior,
    Section,
    Setting,
    Settings,
    Sketch,
    hookimpl,
)
from upsynth_vision import scene
from upsynth_vision.extended.denotation import Casting
from upsynth_vision.extended.statements.prototypes import Prototype
from upsynth_vision.extended.statements.statement import Statement
from upsynth_vision.extended.survey import Limits, Survey, survey
from upsynth_vision.scene import Scene

EXAMPLE_PROBLEM = 8
"""The generator's problem for the built-in example: a half-size copy inside a shape."""
MOST_REMARKS = 10
"""The most pictures that are listed under a program as its exceptions."""


def _grammar_module(settings: Settings, name: str) -> Any:
    """Returns the module of this name in the chosen grammar's subpackage."""
    return import_module(f"upsynth_vision.{settings['grammar']}.{name}")


@hookimpl
def upsynth_settings() -> Sequence[Setting]:
    return [Setting("grammar", "extended", "the paper's turtle, or general relations", ("extended", "paper"))]


@hookimpl
def upsynth_context(dataset: Dataset, settings: Settings) -> Any:
    """Returns what the grammar must know of the data: each picture's number of shapes and, if extended, more."""
    scenes = [observation.value for observation in dataset.observations]
    return survey(scenes) if settings["grammar"] == "extended" else tuple(len(scene.shapes) for scene in scenes)


@hookimpl
def upsynth_grammar(settings: Settings, context: Any) -> Sequence[Sketch]:
    return list(_grammar_module(settings, "grammar").sketches(context))


@hookimpl
def upsynth_denotation(settings: Settings, sketch: Sketch) -> Denotation:
    return dict(_grammar_module(settings, "denotation").denotation(sketch))


@hookimpl
def upsynth_noise_model(settings: Settings) -> NoiseModel:
    noise: NoiseModel = _grammar_module(settings, "noise").noise
    return noise


@hookimpl
def upsynth_input_prior(settings: Settings, sketch: Sketch) -> Prior:
    prior: Prior = _grammar_module(settings, "prior").prior(sketch.bounds)
    return prior


@hookimpl
def upsynth_types() -> Sequence[type]:
    return (*scene.TYPES, Casting, Limits, Prototype, Statement, Survey)


@hookimpl
def upsynth_read(paths: Sequence[Path], context: Any) -> Dataset:
    from upsynth_vision.reading import read

    # There is a context if the pictures are queries to a learned model, and those may all be blank.
    return read(paths, blank=context is not None)


@hookimpl
def upsynth_example() -> Dataset:
    from upsynth_vision import generate, parse

    pictures = generate(EXAMPLE_PROBLEM, 3)["positive"]
    return Dataset([Observation(f"example {i + 1}", parse(picture)) for i, picture in enumerate(pictures)])


@hookimpl
def upsynth_compare(models: Mapping[str, Model], queries: Dataset, seconds: float) -> Comparison | None:
    from upsynth_vision.extended.classifier.comparing import compare

    return compare(models, queries, seconds) if _grammar_of(models) == "extended" else None


@hookimpl
def upsynth_predict(models: Mapping[str, Model], queries: Dataset) -> Iterable[Prediction] | None:
    from upsynth_vision.paper.predicting import predict

    return predict(models, queries) if _grammar_of(models) == "paper" else None


def _grammar_of(models: Mapping[str, Model]) -> str:
    grammars = {model.settings["grammar"] for model in models.values()}
    if len(grammars) > 1:
        raise InputError("the labels' models have different grammars, whose bits do not compare")
    return str(grammars.pop())


@hookimpl
def upsynth_show(model: Model) -> str:
    return str(_grammar_module(model.settings, "wording").show(model))


@hookimpl
def upsynth_show_input(model: Model, value: Scene, hidden: Any) -> str:
    """Returns which shape has which name in the program, as in "a at (42, 10), b at (79, 74)", and any remark."""
    wording = _grammar_module(model.settings, "wording")
    named_shapes = zip(wording.shape_names(model, value, hidden), value.shapes, strict=True)
    unnamed_last = sorted(named_shapes, key=lambda pair: (not pair[0], pair[0]))
    places = ", ".join(f"{name or 'other'} at ({shape.x:.0f}, {shape.y:.0f})" for name, shape in unnamed_last)
    return "; ".join(filter(None, [places, wording.remark(model, value, hidden)]))


@hookimpl
def upsynth_details(model: Model) -> Details:
    """Returns the program as an English sentence, and a remark on each picture that is an exception to it."""
    wording = _grammar_module(model.settings, "wording")
    reading = wording.reading(model)
    pairs = zip(model.observations, model.inputs, strict=True)
    remarks = {
        observation.name: remark
        for observation, hidden in pairs
        if (remark := wording.remark(model, observation.value, hidden))
    }
    lines = [reading, *(f"{name}: {remark}" for name, remark in remarks.items())]
    if len(lines) > MOST_REMARKS + 1:
        lines[MOST_REMARKS + 1 :] = [f"and {len(remarks) - MOST_REMARKS:,} more pictures; --json lists them all"]
    return Details("\n".join(lines), {"reading": reading, "remarks": remarks})


@hookimpl
def upsynth_view(model: Model) -> Sequence[Section]:
    from upsynth_vision.view import sections

    return sections(model, _grammar_module(model.settings, "wording").shape_names)


@hookimpl
def upsynth_view_value(value: Scene) -> Cell:
    from upsynth_vision.rendering import marked

    return marked(value)


@hookimpl
def upsynth_sample(model: Model, rng: Random) -> Scene:
    from upsynth_vision.extended.perturbing import sample
    from upsynth_vision.paper.planning import plans
    from upsynth_vision.sampling import draw_scene

    return sample(model, rng) if model.settings["grammar"] == "extended" else draw_scene(partial(plans, model), rng)


@hookimpl
def upsynth_write(values: Sequence[Scene]) -> Mapping[str, bytes]:
    from upsynth_vision.rendering import png

    digits = len(str(len(values)))
    return {f"sample-{i:0{digits}}.png": png(value) for i, value in enumerate(values, 1)}


@hookimpl
def upsynth_commands() -> Any:
    from upsynth_vision.commands import app

    return app
