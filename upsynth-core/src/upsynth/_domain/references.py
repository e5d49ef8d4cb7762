"""Finds the variables that a function can refer to, without running it."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterable, Iterator
from types import FunctionType, ModuleType
from typing import Any


def closure_variables(function: FunctionType) -> list[tuple[str, Any]]:
    """Returns the name and value of each variable in a function's closure, except those that have no value yet."""
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    return [(name, cell.cell_contents) for name, cell in cells if gc.get_referents(cell)]


def global_variables(
    namespace: dict[str, Any], names: Iterable[str], may_open: Callable[[str], bool], opened: set[int] | None = None
) -> Iterator[tuple[str, str, Any]]:
    """Yields the module's name, the variable's name and the value for each global that is one of a function's `names`.

    Bytecode lists `helpers.TABLE` as two separate names. So where a global is a module, and `may_open` accepts its
    name, all the names are looked up there too.
    """
    opened = set() if opened is None else opened
    opened.add(id(namespace))
    for name in names:
        if name in namespace and not name.startswith("__"):
            value = namespace[name]
            yield str(namespace.get("__name__")), name, value
            if isinstance(value, ModuleType) and id(vars(value)) not in opened and may_open(value.__name__):
                yield from global_variables(vars(value), names, may_open, opened)


def package_of(module_name: object) -> str:
    """Returns the top-level package: "scipy" for "scipy.optimize"."""
    return str(module_name).partition(".")[0]
