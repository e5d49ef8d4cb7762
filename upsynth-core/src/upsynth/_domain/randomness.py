"""Tells whether a domain's meanings, the functions that its rules stand for, can make random choices.

A random program must be scored by summing over its choices, so the core has to know before it runs one. This is a
reachability analysis: it follows closures, globals, containers and attributes, looking for `flip` and `choose`.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from upsynth._domain.references import closure_variables, global_variables, package_of
from upsynth._objective.choices import choose, flip
from upsynth._symbolic.survey import is_core, nested_code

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
            seen[id(value)] = value  # Keeping the value stops another from getting its id.
            pending += _reached_from(value)
    return False


def _reached_from(value: Any) -> Iterable[Any]:
    """Returns the values that are one step away from this one. Nothing is followed into one of the `LIBRARIES`."""
    kind = type(value)
    if kind is FunctionType:
        return _reached_from_function(value) if _may_choose(value.__globals__.get("__name__")) else ()
    if kind in (tuple, list, dict):
        return (value.values() if kind is dict else value) if len(value) <= MOST_ITEMS else ()
    if kind is MethodType:
        return value.__func__, value.__self__
    if kind is partial:
        return value.func, value.args, value.keywords
    if kind in (staticmethod, classmethod, property):
        return (value.fget if kind is property else value.__func__,)
    if isinstance(value, type):
        is_authors = _may_choose(value.__module__) and not is_core(value.__module__)
        return (*vars(value).values(), value.__bases__) if is_authors else ()
    return (kind, getattr(value, "__dict__", None)) if _may_choose(kind.__module__) else ()


def _reached_from_function(function: FunctionType) -> Iterator[Any]:
    """Yields a function's closure and defaults and, unless it is one of the core's wrappers, its globals."""
    yield from (value for _, value in closure_variables(function))
    yield from (function.__defaults__, function.__kwdefaults__)
    if is_core(function.__globals__.get("__name__")):
        return
    names = _names_in(function.__code__)
    values = [value for _, _, value in global_variables(function.__globals__, names, _may_choose)]
    yield from values
    # `upsynth.flip` is loaded only when it is first used, and the function may import the package in its own body.
    modules = (value.__name__ for value in values if isinstance(value, ModuleType))
    if not CHOICE_NAMES.isdisjoint(names) and ("upsynth" in names or "upsynth" in modules):
        yield flip


@lru_cache(maxsize=8192)
def _names_in(code: CodeType) -> frozenset[str]:
    return frozenset(name for nested in nested_code(code) for name in nested.co_names)


def _may_choose(module_name: object) -> bool:
    return package_of(module_name) not in LIBRARIES
