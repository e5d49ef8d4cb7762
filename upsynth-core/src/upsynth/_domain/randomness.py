"""Tells whether a domain's meanings make random choices, by following the names in their code."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from upsynth._objective.choices import choose, flip

CHOICE_NAMES = frozenset({"flip", "choose"})
LIBRARIES = frozenset({*sys.stdlib_module_names, "numpy", "scipy", "skimage", "attr", "attrs"}) - {"__main__"}
"""Packages that are known not to call upsynth, and take long to read."""
MOST_ITEMS = 256
"""A larger container is taken to hold data, and no functions."""


def makes_choices(meanings: Iterable[Any]) -> bool:
    """Whether any of the functions can reach `flip` or `choose`."""
    pending, seen = list(meanings), dict[int, Any]()
    while pending:
        value = pending.pop()
        if value is flip or value is choose:
            return True
        if id(value) not in seen:
            seen[id(value)] = value
            pending += _reached_from(value)
    return False


def _reached_from(value: Any) -> Iterable[Any]:
    kind = type(value)
    if kind is FunctionType:
        return () if _is_library(value.__globals__.get("__name__")) else _reached_from_function(value)
    if kind in (tuple, list, dict):
        return (value.values() if kind is dict else value) if len(value) <= MOST_ITEMS else ()
    if kind is MethodType:
        return value.__func__, value.__self__
    if kind is partial:
        return value.func, value.args, value.keywords
    if kind in (staticmethod, classmethod, property):
        return (value.fget if kind is property else value.__func__,)
    if isinstance(value, type):
        is_authors = not (_is_library(value.__module__) or _is_core(value.__module__))
        return (*vars(value).values(), value.__bases__) if is_authors else ()
    return () if _is_library(kind.__module__) else (kind, getattr(value, "__dict__", None))


def _reached_from_function(function: FunctionType) -> Iterator[Any]:
    for cell in function.__closure__ or ():
        try:
            yield cell.cell_contents
        except ValueError:  # The variable has no value yet.
            continue
    yield from (function.__defaults__, function.__kwdefaults__)
    if _is_core(function.__globals__.get("__name__")):
        return
    names = _names_in(function.__code__)
    if "upsynth" in names and not CHOICE_NAMES.isdisjoint(names):  # It may import the package in its own body.
        yield flip
    yield from _named(function.__globals__, names, set())


def _named(namespace: dict[str, Any], names: frozenset[str], opened: set[int]) -> Iterator[Any]:
    """Yields the values that the names may refer to, also as attributes of the modules that they name."""
    opened.add(id(namespace))
    for value in (namespace[name] for name in names if name in namespace):
        if not isinstance(value, ModuleType):
            yield value
        elif value.__name__ == "upsynth":  # Its attributes are loaded only when they are first used.
            yield from (getattr(value, name) for name in names & CHOICE_NAMES)
        elif id(vars(value)) not in opened and not _is_library(value.__name__):
            yield from _named(vars(value), names, opened)


@lru_cache(maxsize=8192)
def _names_in(code: CodeType) -> frozenset[str]:
    nested = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return frozenset(code.co_names).union(*map(_names_in, nested))


def _is_library(module: Any) -> bool:
    return str(module).partition(".")[0] in LIBRARIES


def _is_core(module: Any) -> bool:
    return str(module).partition(".")[0] == "upsynth"
