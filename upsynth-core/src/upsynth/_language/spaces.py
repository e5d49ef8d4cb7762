"""The prior on hidden inputs, and the spaces that they are drawn from.

Each observation is explained as the program's output on a hidden input of its own. A *space* is the set of possible
inputs, written as holes and constants nested in tuples, named tuples and dicts. For example, the space
`(Integer(0, 9), "a")` contains the input `(4, "a")`.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from attrs import frozen

from upsynth._language.holes import Hole


@frozen
class Prior:
    """The hidden inputs that an observation may have, and what each costs.

    `space` is a hole, a tuple or dict of spaces, or a constant; or a function from the observation's value to one
    of these. An input costs the sum of its holes' bits, unless `bits` gives its cost instead. Where a program draws
    further latent values as it runs, `drawn` is a function from the observation's value and the output to their bits.
    """

    space: Any = None
    bits: Callable[[Any], Any] | None = None
    drawn: Callable[[Any, Any], Any] | None = None

    def space_for(self, value: Any) -> Any:
        """Returns the space of the inputs behind one observed value."""
        return self.space(value) if callable(self.space) else self.space


def rebuild(like: tuple[Any, ...], items: Iterable[Any]) -> tuple[Any, ...]:
    """Returns the items as a tuple of the same type as `like`, which may be a named tuple."""
    return like._make(items) if hasattr(like, "_make") else tuple(items)


def holes_of(space: Any) -> Iterator[Hole]:
    """Yields the holes of a space, depth first and left to right."""
    if isinstance(space, Hole):
        yield space
    elif isinstance(space, tuple | dict):
        for part in space.values() if isinstance(space, dict) else space:
            yield from holes_of(part)


def fill(space: Any, values: Iterator[Any]) -> Any:
    """Returns the input that has the next of `values` in each hole, depth first and left to right."""
    if isinstance(space, Hole):
        return next(values)
    if isinstance(space, tuple):
        return rebuild(space, [fill(part, values) for part in space])
    if isinstance(space, dict):
        return {key: fill(part, values) for key, part in space.items()}
    return space


def space_bits(space: Any, value: Any) -> float:
    """Returns the sum of the bits of an input's holes, or infinity if `value` is not in the space."""
    if isinstance(space, Hole):
        return space.cost(value)
    if isinstance(space, tuple) and isinstance(value, tuple) and len(space) == len(value):
        return sum(map(space_bits, space, value))
    if isinstance(space, dict) and isinstance(value, dict) and space.keys() == value.keys():
        return sum(space_bits(part, value[key]) for key, part in space.items())
    return 0.0 if are_same(space, value) else math.inf


def is_missing(value: Any) -> bool:
    """Whether a value was not observed, which None and NaN both say."""
    return value is None or (isinstance(value, float) and math.isnan(value))


def are_same(a: Any, b: Any) -> bool:
    """Like `a == b`, but it compares arrays whole, takes lists for tuples, and takes NaN to equal NaN."""
    if a is b:
        return True
    if isinstance(a, np.ndarray) or isinstance(b, np.ndarray):
        return np.shape(a) == np.shape(b) and are_same(np.ravel(a).tolist(), np.ravel(b).tolist())
    if isinstance(a, tuple | list) and isinstance(b, tuple | list):
        return len(a) == len(b) and all(map(are_same, a, b))
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(are_same(item, b[key]) for key, item in a.items())
    return bool(a == b or (a != a and b != b))
