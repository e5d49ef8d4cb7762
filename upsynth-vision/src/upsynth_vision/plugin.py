"""Visual concepts: a drawing program from a few pictures of shapes."""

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
MOST_REMARKS = 10


def _part(settings: Settings, name: str) -> Any:
    """The two grammars have the same modules."""
    return import_module(f"upsynth_vision.{settings['grammar']}.{name}")


@hookimpl
def upsynth_settings() -> Sequence[Setting]:
    return [Setting("grammar", "extended", "the paper's turtle, or general relations", ("extended", "paper"))]


@hookimpl
def upsynth_context(dataset: Dataset, settings: Settings) -> Any:
    scenes = [observation.value for observation in dataset.observations]
    return survey(scenes) if settings["grammar"] == "extended" else tuple(len(scene.shapes) for scene in scenes)


@hookimpl
def upsynth_grammar(settings: Settings, context: Any) -> Sequence[Sketch]:
    return list(_part(settings, "grammar").sketches(context))


@hookimpl
def upsynth_denotation(settings: Settings, sketch: Sketch) -> Denotation:
    return dict(_part(settings, "denotation").denotation(sketch))


@hookimpl
def upsynth_noise_model(settings: Settings) -> NoiseModel:
    noise: NoiseModel = _part(settings, "noise").noise
    return noise


@hookimpl
def upsynth_input_prior(settings: Settings, sketch: Sketch) -> Prior:
    prior: Prior = _part(settings, "prior").prior(sketch.bounds)
    return prior


@hookimpl
def upsynth_types() -> Sequence[type]:
    return (*scene.TYPES, Casting, Limits, Prototype, Statement, Survey)


@hookimpl
def upsynth_read(paths: Sequence[Path], context: Any) -> Dataset:
    from upsynth_vision.reading import read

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
    return str(_part(model.settings, "wording").show(model))


@hookimpl
def upsynth_show_input(model: Model, value: Scene, hidden: Any) -> str:
    wording = _part(model.settings, "wording")
    parts = sorted(zip(wording.parts(model, value, hidden), value.shapes, strict=True), key=lambda pair: pair[0] or "~")
    where = ", ".join(f"{part or 'other'} at ({shape.x:.0f}, {shape.y:.0f})" for part, shape in parts)
    return "; ".join(filter(None, [where, wording.remark(model, value, hidden)]))


@hookimpl
def upsynth_details(model: Model) -> Details:
    wording = _part(model.settings, "wording")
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

    return sections(model, _part(model.settings, "wording").parts)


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

    return {f"sample-{i:0{len(str(len(values)))}}.png": png(value) for i, value in enumerate(values, 1)}


@hookimpl
def upsynth_commands() -> Any:
    from upsynth_vision.commands import app

    return app
