"""The hooks that the domains `drawing` and `library` have in common. Each plugin imports them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from attrs import evolve

from upsynth import Dataset, Model, Settings, hookimpl
from upsynth_library import reading
from upsynth_library.context import Context, Page, Pen, Trace
from upsynth_library.drawing.table import Command
from upsynth_library.geometry.strokes import Drawing, Stroke
from upsynth_library.language.statements import Library, Loop, Statement
from upsynth_library.writing import sample_files


@hookimpl
def upsynth_types() -> Sequence[type]:
    return [Stroke, Statement, Loop, Command, Library, Context, Page, Pen, Trace]


@hookimpl
def upsynth_migrate(model: Model) -> Model | None:
    """Release 0.1.0 saved only `Context.known` as the context."""
    return None if isinstance(model.context, Context) else evolve(model, context=Context(model.context, {}))


@hookimpl
def upsynth_read(paths: Sequence[Path], settings: Settings) -> Dataset:
    return reading.read(*paths, encoding=settings["encoding"])


@hookimpl
def upsynth_write(model: Model, values: Sequence[Drawing]) -> Mapping[str, bytes]:
    return sample_files(values, model.context.pages.values(), model.settings["y_axis"])
