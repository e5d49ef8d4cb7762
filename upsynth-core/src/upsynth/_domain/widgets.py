"""The building blocks of an HTML report, which a domain returns from its hook `upsynth_view`."""

from __future__ import annotations

from collections.abc import Iterable, Sized
from itertools import islice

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

MOST_ROWS = 10_000
"""The most rows that one section shows. A browser is slow to open many more, and nobody reads them."""


def _first_rows(rows: Iterable[tuple[Cell, ...]]) -> tuple[tuple[Cell, ...], ...]:
    """Returns the rows as a tuple. A generator is stopped one row past the limit, which shows that there were more."""
    return tuple(rows if isinstance(rows, Sized) else islice(rows, MOST_ROWS + 1))


@frozen
class Section:
    """A part of a report: a table or, with no `columns`, a gallery of its cells. A `first` one precedes the program."""

    title: str
    rows: tuple[tuple[Cell, ...], ...] = field(converter=_first_rows)
    columns: tuple[str, ...] = field(default=(), converter=as_tuple)
    note: str = ""
    first: bool = field(default=False, kw_only=True)
