"""What an SVG file says besides its strokes. A model keeps it, to write each drawing as it was."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from upsynth import Dataset
from upsynth_library.strokes import Drawing


class Pen(NamedTuple):
    """With no `width`, it is a hairline: the outline of a shape that was only filled."""

    colour: str
    width: float = 0.0
    cap: str = "round"
    join: str = "round"


class Trace(NamedTuple):
    """Strokes that the pen draws without lifting, in order, by their places in the drawing."""

    pen: Pen
    places: tuple[int, ...]
    closed: bool


class Page(NamedTuple):
    """`box` is the viewBox, and `size` the width and the height as written. The file may give neither."""

    box: tuple[float, ...] = ()
    size: tuple[str, ...] = ()
    traces: tuple[Trace, ...] = ()


class Pages(dict[str, tuple[Drawing, Page]]):
    """A data set's source: each SVG file's drawing and page, by name."""


class Context(NamedTuple):
    """`known` is what a domain's hooks need of the data. `pages` are by the names of the drawings."""

    known: tuple[Any, ...]
    pages: Mapping[str, Page]


def pages_in(dataset: Dataset) -> dict[str, Page]:
    """Those that `read` left with the data, which a caller may have thinned or made by hand."""
    found = dataset.source if isinstance(dataset.source, Pages) else {}
    return {
        each.name: found[each.name][1]
        for each in dataset.observations
        if found.get(each.name, (None,))[0] == each.value
    }


def opened(context: Any) -> Context:
    """A model that release 0.1.0 saved holds only `known`."""
    return context if isinstance(context, Context) else Context(context, {})
