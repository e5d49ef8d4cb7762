"""A cache of one result, for hooks that the core calls once for each observation with the same model or program."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from operator import is_
from typing import Any, TypeVar

Result = TypeVar("Result")


def remembering_last(function: Callable[..., Result]) -> Callable[..., Result]:
    """Caches the last result, and compares arguments by identity. To hash a model would cost as much as the call."""
    last: list[tuple[tuple[Any, ...], Result]] = []

    @wraps(function)
    def remembering(*arguments: Any) -> Result:
        for given, result in last[:]:
            if all(map(is_, given, arguments)):
                return result
        last[:] = [(arguments, result := function(*arguments))]
        return result

    return remembering
