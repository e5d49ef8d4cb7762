"""What a model keeps about its data besides the strokes, such as each SVG file's page and pens."""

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
    """`known` is the distinct drawings or, for the paper's library, their programs. `pages` is by drawing name.

    `freehand` is whether the drawings are taken to be made by hand, and so get the graded noise model.
    """

    known: tuple[Any, ...]
    pages: Mapping[str, Page]
    freehand: bool = False


def source_of(dataset: Dataset) -> Source:
    return dataset.source if isinstance(dataset.source, Source) else Source()


def pages_in(dataset: Dataset) -> dict[str, Page]:
    """Returns the pages of the drawings that are still in the data set as they were read."""
    pages = source_of(dataset).pages
    names = (x.name for x in dataset.observations if x.name in pages and pages[x.name][0] == x.value)
    return {name: pages[name][1] for name in names}
