"""Visual concepts: a drawing program from a few pictures of shapes."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from upsynth import Dataset, Grammar, Prior, Rule, hookimpl
from upsynth_vision import scene


@hookimpl
def upsynth_grammar() -> Grammar:
    return Grammar(picture=Rule("anything"))


@hookimpl
def upsynth_denotation() -> Any:
    return {"anything": lambda hidden: ()}


@hookimpl
def upsynth_noise_model() -> Any:
    return lambda observed, output: 34.0 * len(observed.shapes)


@hookimpl
def upsynth_input_prior() -> Prior:
    return Prior()


@hookimpl
def upsynth_types() -> Sequence[type]:
    return scene.TYPES


@hookimpl
def upsynth_read(paths: Sequence[Path]) -> Dataset:
    from upsynth_vision.reading import read

    return read(paths)


@hookimpl
def upsynth_commands() -> Any:
    from upsynth_vision.commands import app

    return app
