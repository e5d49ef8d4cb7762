"""Programs as syntax trees. For example, `Node("add", Node("x"), 3)` is the program `add(x, 3)`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from attrs import frozen


def as_tuple(items: Iterable[Any]) -> tuple[Any, ...]:
    """A converter for attrs fields. With `converter=tuple`, mypy would reject every argument for the field."""
    return tuple(items)


@frozen(init=False)
class Node:
    """A program: a rule's name, and for each of its parts a node, a tuple of nodes or a hole's value."""

    rule: str
    args: tuple[Any, ...]

    def __init__(self, rule: str, *args: Any) -> None:
        self.__attrs_init__(rule, args)
