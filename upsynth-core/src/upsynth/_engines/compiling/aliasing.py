"""Detects mutation and aliasing, which would make a symbolic run of a grammar differ from a plain run.

A plain run applies one rule of each non-terminal. A symbolic run applies all of them to the same state object, and lets
them share their subtrees' results. If one rule changed either in place, the others would see that. So the state is
compared before and after each rule, by `snapshot`, and a result is shared only if it is immutable or can be copied.
"""

from __future__ import annotations

import gc
from enum import Enum
from types import CellType, FunctionType, ModuleType
from typing import Any, Generic, NamedTuple

import numpy as np

from upsynth._errors import TermError
from upsynth._language.spaces import rebuild
from upsynth._symbolic import faithful
from upsynth._symbolic.survey import is_core, referents
from upsynth._symbolic.terms import Term

_SCALAR_TYPES: tuple[Any, ...] = tuple(faithful.SCALARS)


class Snapshot(NamedTuple):
    """`marks` has the id or the bytes of each part of a state. `held` keeps those parts alive, so no id is reused."""

    marks: list[Any]
    held: list[Any]


def snapshot(state: Any) -> Snapshot:
    """Returns a record of a state, whose `marks` differ from those of a later record if the state has changed.

    Raises `TermError` if a part of the state could change unseen, as an iterator or a random generator can.
    """
    marks, held, opened = list[Any](), [state], set()
    for value in held:  # It grows during the loop, which makes this a breadth-first search.
        marks.append(value.tobytes() if isinstance(value, np.ndarray) else id(value))
        if id(value) not in opened and not is_immutable(value):
            opened.add(id(value))
            held += _visible_parts(value)
    return Snapshot(marks, held)


def _visible_parts(value: Any) -> list[Any]:
    """Returns what a mutable object holds. Raises `TermError` if it may also have state that is hidden in C."""
    if isinstance(value, dict):
        return [*dict.keys(value), *dict.values(value)]
    if type(value) is FunctionType:  # A subprogram, which is the core's, keeps only its own records.
        return [] if is_core(value.__globals__.get("__name__")) else list(referents(value))
    if isinstance(value, np.ndarray):
        return list(referents(value))
    built_in = [base for base in type(value).__mro__ if faithful.is_written_in_c(base)]
    if not {*faithful.CONTAINERS, object, CellType, Generic}.issuperset(built_in):
        raise TermError(
            f"a state holds a {type(value).__name__}, which one rule could change for its rivals; use numbers, "
            "strings, tuples, lists, dicts and records of them"
        )
    return gc.get_referents(value)


def is_immutable(value: Any, copying: bool = False) -> bool:
    """Whether nothing in a value can be changed in place. With `copying`, lists and dicts are allowed: see `copied`."""
    kind: Any = type(value)
    # A subclass counts as a scalar if it has no attributes, like the hash that attrs caches in a record.
    is_scalar = isinstance(value, _SCALAR_TYPES) and not getattr(value, "__dict__", None)
    if is_scalar or isinstance(value, Term | Enum | type | ModuleType):
        return True
    if isinstance(value, tuple | frozenset) or (copying and kind in (list, dict)):
        return all(is_immutable(item, copying) for item in (value.values() if kind is dict else value))
    if not faithful.is_hashed_by_value(value):
        return False
    # A built-in value that is hashed by its content never changes. Nor does a frozen record of such values.
    if faithful.is_written_in_c(kind):
        is_bound_method = callable(value) and not isinstance(getattr(value, "__self__", None), ModuleType)
        return not is_bound_method
    is_frozen = kind.__setattr__ is not object.__setattr__
    return is_frozen and all(map(is_immutable, referents(value)))


def copied(value: Any) -> Any:
    """Returns nested tuples, lists and dicts with each of those containers made anew."""
    if type(value) is list:
        return list(map(copied, value))
    if type(value) is dict:
        return {key: copied(item) for key, item in value.items()}
    return rebuild(value, map(copied, value)) if isinstance(value, tuple) else value
