"""The hooks that the domains `drawing` and `library` have in common: reading drawings, writing samples, saved models.

A hook is a function that the core finds by its name in a domain's plugin module, so each plugin imports these.
"""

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
    """Returns the classes that may appear in a saved model."""
    return [Stroke, Statement, Loop, Command, Library, Context, Page, Pen, Trace]


@hookimpl
def upsynth_migrate(model: Model) -> Model | None:
    """Upgrades a model of release 0.1.0, which saved only `Context.known` as the context."""
    return None if isinstance(model.context, Context) else evolve(model, context=Context(model.context, {}))


@hookimpl
def upsynth_read(paths: Sequence[Path], settings: Settings) -> Dataset:
    return reading.read(*paths, encoding=settings["encoding"])


@hookimpl
def upsynth_write(model: Model, values: Sequence[Drawing]) -> Mapping[str, bytes]:
    """Returns sampled drawings as SVG files, by name."""
    return sample_files(values, model.context.pages.values(), model.settings["y_axis"])
