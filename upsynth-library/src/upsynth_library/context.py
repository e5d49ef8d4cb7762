"""What a model keeps about its drawings besides their strokes.

A drawing is only a set of lines, circles and curves. To write one back as SVG that looks like the original, the model
also needs the file's page size, the order in which strokes were joined into paths, and each path's style.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from attrs import define, field

from upsynth import Dataset
from upsynth_library.geometry.strokes import Drawing


class Pen(NamedTuple):
    """An SVG stroke style. With no `width`, it is a hairline: the outline of a shape that was only filled."""

    colour: str
    width: float = 0.0
    cap: str = "round"
    join: str = "round"


class Trace(NamedTuple):
    """Strokes that the pen draws without lifting. `places` are their indices in the drawing, in order."""

    pen: Pen
    places: tuple[int, ...]
    closed: bool


class Page(NamedTuple):
    """An SVG file's viewBox, its width and height as written, and its paths. The file may give no box or size."""

    box: tuple[float, ...] = ()
    size: tuple[str, ...] = ()
    traces: tuple[Trace, ...] = ()


@define
class Source:
    """What reading found besides the strokes: each SVG file's drawing and page by name, and the pen recordings."""

    pages: dict[str, tuple[Drawing, Page]] = field(factory=dict)
    pen_recordings: set[Drawing] = field(factory=set)


class Context(NamedTuple):
    """What the core saves with a model, and passes to the hooks.

    `known` is the distinct drawings in the domain `drawing`. In `library` it is their shortest programs with
    `grammar=paper`, and otherwise empty. `pages` is by drawing name. `freehand` is whether the drawings are taken to be
    made by hand, and so need be redrawn only approximately.
    """

    known: tuple[Any, ...]
    pages: Mapping[str, Page]
    freehand: bool = False


def source_of(dataset: Dataset) -> Source:
    return dataset.source if isinstance(dataset.source, Source) else Source()


def pages_in(dataset: Dataset) -> dict[str, Page]:
    """Returns the pages of the drawings that are still in the data set as they were read."""
    as_read, pages = source_of(dataset).pages, {}
    for observation in dataset.observations:
        drawing, page = as_read.get(observation.name, (None, Page()))
        if drawing == observation.value:
            pages[observation.name] = page
    return pages
