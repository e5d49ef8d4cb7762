"""The data that passes between a domain and the core."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from attrs import field, frozen

Settings = Mapping[str, Any]

TOLERANCE = 1e-3
"""`optimal` means that no description is shorter by more than this many bits."""


def as_tuple(items: Iterable[Any]) -> tuple[Any, ...]:
    """A converter for fields. Given `tuple` itself, mypy refuses every argument."""
    return tuple(items)


@frozen(init=False)
class Node:
    """A program: a rule's name, and for each of its parts a node, a tuple of nodes or a hole's value."""

    rule: str
    args: tuple[Any, ...]

    def __init__(self, rule: str, *args: Any) -> None:
        self.__attrs_init__(rule, args)


@frozen
class Observation:
    """One item of data. The hooks see `value`; users see `name`."""

    name: str
    value: Any


@frozen
class Dataset:
    """Observations, with what was learned while reading them.

    `notes` tell the user how the files were read and what was left out. `settings` are defaults that the data
    implies, and `source` is anything else that `upsynth_context` should know.
    """

    observations: tuple[Observation, ...] = field(converter=as_tuple)
    notes: tuple[str, ...] = field(default=(), converter=as_tuple)
    settings: Settings = field(factory=dict)
    source: Any = None

    @classmethod
    def of(cls, values: Iterable[Any]) -> Dataset:
        """Values that are already in memory, named by their positions. Lists and arrays become tuples."""
        return cls([Observation(str(i), _hashable(value)) for i, value in enumerate(values)])


def _hashable(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    return tuple(map(_hashable, value)) if isinstance(value, list) else value


@frozen
class Setting:
    """One key of `--set`. `parse` gets the user's text or Python value, and raises ValueError if it is bad."""

    name: str
    default: Any
    help: str
    choices: tuple[str, ...] = ()
    parse: Callable[[Any], Any] = str


@frozen
class Bits:
    """Where a description's bits go (Eq. 6)."""

    program: float
    inputs: float
    noise: float

    @property
    def total(self) -> float:
        return self.program + self.inputs + self.noise


@frozen
class Proposal:
    """A domain's guess: a program, and an input for each observation unless the core should infer them.

    `trace` is any record of how the guess was reached. The model keeps the last one.
    """

    program: Node
    inputs: tuple[Any, ...] | None = None
    trace: Any = None


@frozen
class Solution:
    """A program and its inputs, as the four hooks score them."""

    program: Node
    inputs: tuple[Any, ...]
    bits: Bits


@frozen
class Progress:
    """The state of a search: the best total so far, and a bound that no total is below."""

    seconds: float
    best: float | None
    bound: float | None


@frozen
class Explanation:
    """An observation's best input under a fixed program. `bits` is None if the program cannot produce it."""

    name: str
    input: Any
    bits: float | None


@frozen
class Details:
    """What a domain adds to a result: text below the program, and keys of `--json`."""

    text: str = ""
    json: Mapping[str, Any] = field(factory=dict)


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
