"""What the optional hooks return, apart from a report's parts."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from attrs import field, frozen

from upsynth._language.programs import Node


@frozen
class Setting:
    """One key of `--set`. `parse` gets the user's text or Python value, and raises ValueError if it is bad."""

    name: str
    default: Any
    help: str
    choices: tuple[str, ...] = ()
    parse: Callable[[Any], Any] = str


@frozen
class Proposal:
    """A domain's guess: a program, and an input for each observation unless the core should infer them.

    `trace` is any record of how the guess was reached. The model keeps the last one.
    """

    program: Node
    inputs: tuple[Any, ...] | None = None
    trace: Any = None


@frozen
class Details:
    """What a domain adds to a result: text below the program, and keys of `--json`."""

    text: str = ""
    json: Mapping[str, Any] = field(factory=dict)
