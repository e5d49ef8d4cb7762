"""A stricter equality than `==`, for deciding when one value can safely stand for another.

Python's `==` holds between 1, 1.0 and True, but a domain's code can tell them apart, for example by printing them. So
observations, options and cached states are merged only if they also have the same types throughout.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from types import FunctionType
from typing import Any

_PICKLE_PROTOCOL = 2
"""The lowest at which objects with slots describe their state."""


def indistinguishable(a: Any, b: Any) -> bool:
    """Whether two values have the same types and state throughout, so that either can stand for the other."""
    if a is b:
        return True
    kind = type(a)
    if kind is not type(b) or kind is FunctionType or isinstance(a, type):
        return False
    if kind in (str, int, bool, bytes):
        return bool(a == b)
    if kind is float:
        has_same_sign = math.copysign(1, a) == math.copysign(1, b)  # 0.0 equals -0.0.
        return (a == b and has_same_sign) or (math.isnan(a) and math.isnan(b))
    if kind in (tuple, list):
        return len(a) == len(b) and all(map(indistinguishable, a, b))
    if kind is dict:
        return indistinguishable(list(a.items()), list(b.items()))
    if kind in (frozenset, set):
        members = {member: member for member in b}
        return a == b and all(indistinguishable(member, members[member]) for member in a)
    try:
        return indistinguishable(_state(a), _state(b))
    except (TypeError, RecursionError):  # It does not show its state, or holds itself.
        return False


def _state(value: Any) -> list[Any]:
    """Returns what `copy` and `pickle` would rebuild the value from."""
    return [list(part) if isinstance(part, Iterator) else part for part in value.__reduce_ex__(_PICKLE_PROTOCOL)]


def places_of(values: Sequence[Any]) -> list[int]:
    """Numbers the distinguishable values in order of first occurrence, and returns each value's number.

    For example, [1, True, 1] gives [0, 1, 0]. Unhashable values all count as different.
    """
    known: dict[Any, list[tuple[Any, int]]] = {}
    places, count = [], 0
    for value in values:
        try:
            equals = known.setdefault(value, [])
        except TypeError:
            equals = []
        place = next((number for other, number in equals if indistinguishable(other, value)), count)
        if place == count:
            equals.append((value, place))
            count += 1
        places.append(place)
    return places


def distinct(values: Sequence[Any]) -> list[Any]:
    """Returns the values, without those that cannot be told from an earlier one."""
    if len(set(values)) == len(values):
        return list(values)
    return list(dict(zip(places_of(values), values, strict=True)).values())
