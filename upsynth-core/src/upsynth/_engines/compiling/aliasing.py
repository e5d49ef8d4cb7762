"""On terms, all the rules of a non-terminal run on one state and share their subtrees' results.

A plain run takes only one rule. So what a meaning changes in place must not reach its rivals.
"""

from __future__ import annotations

import gc
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from upsynth._errors import TermError
from upsynth._language.spaces import rebuild
from upsynth._symbolic.terms import Term


class Snapshot(NamedTuple):
    """`marks` differ once a state has been changed. `held` keeps its parts alive, so that their ids stay theirs."""

    marks: list[Any]
    held: list[Any]


def snapshot(state: Any) -> Snapshot:
    marks, held, opened = list[Any](), [state], set()
    for value in held:
        marks.append(
            value.tobytes()
            if isinstance(value, np.ndarray)
            else bytes(value)
            if type(value) is bytearray
            else id(value)
        )
        if id(value) in opened or is_fixed(value) or isinstance(value, FunctionType | ModuleType | type):
            continue
        if isinstance(value, Iterator):
            raise TermError("a state holds an iterator, which only one rule could use; make it a tuple")
        opened.add(id(value))
        held += gc.get_referents(value)
    return Snapshot(marks, held)


def is_fixed(value: Any, copying: bool = False) -> bool:
    """Whether nothing in it can be changed in place; with `copying`, once it has been `copied`."""
    if isinstance(value, str | int | float | Term | None):
        return True
    if isinstance(value, tuple) or (copying and type(value) in (list, dict)):
        return all(is_fixed(item, copying) for item in (value.values() if isinstance(value, dict) else value))
    hashing: Any = type(value).__hash__  # What is hashed by its value promises to keep it.
    return hashing not in (None, object.__hash__)


def copied(value: Any) -> Any:
    if type(value) is list:
        return list(map(copied, value))
    if type(value) is dict:
        return {key: copied(item) for key, item in value.items()}
    return rebuild(value, map(copied, value)) if isinstance(value, tuple) else value
