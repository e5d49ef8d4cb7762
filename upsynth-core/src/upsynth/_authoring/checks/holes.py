"""Checks on single holes, for `upsynth check`.

A hole is an unknown value with a range and a cost, such as `Integer(0, 9)`. Holes stand in a grammar's rules, and in an
input space: nested tuples and dicts that describe an observation's hidden input. A `Repeat` is a list in a rule.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator
from numbers import Integral
from typing import Any

from upsynth._errors import DomainError
from upsynth._language.grammar import Repeat
from upsynth._language.holes import Choice, Hole, Integer, Real, Subset, Text
from upsynth._language.spaces import holes_of


def require_valid_bounds(place: str, part: Hole | Repeat) -> None:
    """Raises DomainError if a hole's or a `Repeat`'s bounds make no sense. `place` starts with the hook's name."""
    fix = None
    match part:
        # A range that is just empty may come from the data, as Integer(1, columns - 1) does with one column.
        case Integer(low, high) if not (isinstance(low, Integral) and isinstance(high, Integral) and low <= high + 1):
            fix = "two whole numbers, the lower first"
        case Real(low, high) if not -math.inf < low <= high < math.inf:
            fix = "two finite numbers, the lower first"
        case Text() | Repeat() if not 0 <= part.shortest <= part.longest:
            fix = "its longest length first, and a shortest from 0 to that"
        case Choice(options) | Subset(options) if not all(isinstance(option, Hashable) for option in options):
            fix = "options that can be hashed, such as tuples in place of lists"
    if fix:
        raise DomainError(f"{place} has {part!r:.200}; give it {fix}")


def require_valid_space(space: Any) -> None:
    """Raises DomainError if an input space has a bad hole, or a list or range that was probably meant as holes."""
    for part in _nested_parts(space):
        if isinstance(part, range) or (isinstance(part, list) and any(holes_of(tuple(part)))):
            raise DomainError(
                "upsynth_input_prior: a list or a range counts as one constant; put holes in a tuple or a dict, and "
                "options in a Choice"
            )
    for hole in holes_of(space):
        require_valid_bounds("upsynth_input_prior", hole)


def _nested_parts(space: Any) -> Iterator[Any]:
    yield space
    if isinstance(space, tuple | dict):
        for part in space.values() if isinstance(space, dict) else space:
            yield from _nested_parts(part)


def stated_costs(part: Hole | Repeat) -> list[Any]:
    """Returns the costs that a hole or a `Repeat` declares, as far as they can be listed."""
    if isinstance(part, Choice):
        return [cost for _, cost in part.priced]
    if isinstance(part, Subset):
        return list(part.costs.values())
    if isinstance(part, Text):
        return [part.bits, part.bits_each]
    bits = getattr(part, "bits", None)
    return [] if bits is None or callable(bits) else [bits]
