"""The records that optional hooks return: settings, proposals and details."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from attrs import field, frozen

from upsynth._language.programs import Node


@frozen
class Setting:
    """One of a domain's settings, which the user changes with `--set NAME=VALUE`.

    If there are `choices`, the value must be one of them. `parse` receives the user's text or Python value, returns the
    setting's value, and raises ValueError if it is not valid.
    """

    name: str
    default: Any
    help: str
    choices: tuple[str, ...] = ()
    parse: Callable[[Any], Any] = str


@frozen
class Proposal:
    """A program that a domain's own search has found, with an input for each observation.

    If `inputs` is None, the core infers them. `trace` is any record of the search. The model keeps the last one.
    """

    program: Node
    inputs: tuple[Any, ...] | None = None
    trace: Any = None


@frozen
class Details:
    """What a domain adds to a result: `text` to print below the program, and more keys for `--json`."""

    text: str = ""
    json: Mapping[str, Any] = field(factory=dict)
