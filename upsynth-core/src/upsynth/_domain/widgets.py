"""The parts of a report that a domain can draw."""

from __future__ import annotations

from attrs import field, frozen

from upsynth._language.programs import as_tuple


@frozen
class Picture:
    """An image in a report. `media_type` is image/png or image/svg+xml. It links as a `Span` does."""

    data: bytes
    media_type: str
    caption: str = ""
    link: str = field(default="", kw_only=True)
    anchor: str = field(default="", kw_only=True)


@frozen
class Span:
    """Text in a report. Spans of one `colour` (0 to 5) look alike, and a `marked` one stands out.

    With a `link`, it leads to the span or picture of the same model whose `anchor` is that text.
    """

    text: str
    colour: int | None = None
    marked: bool = False
    link: str = field(default="", kw_only=True)
    anchor: str = field(default="", kw_only=True)


Cell = str | Picture | tuple[Span, ...]


@frozen
class Section:
    """A part of a report: a table or, with no `columns`, a gallery of its cells. A `first` one precedes the program."""

    title: str
    rows: tuple[tuple[Cell, ...], ...] = field(converter=as_tuple)
    columns: tuple[str, ...] = field(default=(), converter=as_tuple)
    note: str = ""
    first: bool = field(default=False, kw_only=True)
