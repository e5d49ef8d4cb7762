"""The parts of a report that a domain can draw."""

from __future__ import annotations

from attrs import field, frozen

from upsynth._language.programs import as_tuple


@frozen
class Picture:
    """An image in a report. `media_type` is image/png or image/svg+xml."""

    data: bytes
    media_type: str
    caption: str = ""


@frozen
class Span:
    """Text in a report. Spans of one `colour` (0 to 5) look alike, and a `marked` one stands out."""

    text: str
    colour: int | None = None
    marked: bool = False


Cell = str | Picture | tuple[Span, ...]


@frozen
class Section:
    """A part of a report: a table or, with no `columns`, a gallery of its cells."""

    title: str
    rows: tuple[tuple[Cell, ...], ...] = field(converter=as_tuple)
    columns: tuple[str, ...] = field(default=(), converter=as_tuple)
    note: str = ""
