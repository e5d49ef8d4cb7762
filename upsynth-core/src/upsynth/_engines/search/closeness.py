"""Compares a program's output with an observation item by item, where the noise model's one number says too little.

An observation's *ideal output* is the output that would cost it least. The *leaves* of a nested value are the numbers
and symbols in it: those of `([1, 2], "a")` are 1, 2 and "a". These measures only steer the search. Every reported
description length comes from the domain's hooks.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import attrs
import numpy as np

MOST_PARTS = 8
"""An observation with more items than this is a sequence, not a record of which one field is the outcome."""
LARGEST_NUMBER = 1e300
"""A larger number is treated as infinite, since arithmetic on it could overflow."""
WRONG_INTEGER_DISTANCE, CLOSENESS_SHARE = 0.8, 0.2
"""A wrong whole number has the first distance, plus up to the second for its error. Being close seldom helps it."""
SHARED_END_CREDIT = 0.75
"""What a character counts for if two strings have it at the same distance from their start, or from their end."""


def items_of(value: Any) -> Iterable[Any] | None:
    """Returns the items of a container, and None for any other value."""
    if isinstance(value, tuple | list):
        return value
    if isinstance(value, dict):
        return value.values()
    if isinstance(value, np.ndarray):
        return value.ravel().tolist()
    return attrs.astuple(value, recurse=False) if attrs.has(type(value)) else None


def leaves(value: Any) -> Iterator[Any]:
    """Yields everything in a nested value that is not a container, in order."""
    if (items := items_of(value)) is None:
        yield value
        return
    for item in items:
        if type(item) is int:
            yield item
        else:
            yield from leaves(item)


def ideal_output(noise: Callable[[Any, Any], Any], observed: Any) -> tuple[Any, float]:
    """Guesses the ideal output, and returns it with its bits. They are infinite if no guess is a possible output.

    The guesses are the observation and each of its fields, with a tuple also tried as a list, an array and a set.
    """
    parts = list(islice(items_of(observed) or (), MOST_PARTS + 1))
    best, least = None, math.inf
    for candidate in [observed, *(parts if len(parts) <= MOST_PARTS else ())]:
        conversions: Any = (tuple, list, np.array, set) if type(candidate) is tuple else (lambda same: same,)
        for convert in conversions:
            with suppress(Exception):  # An output need not have the form of any part of an observation.
                output = convert(candidate)
                if (bits := float(noise(observed, output))) < least:
                    best, least = output, bits
    return best, least


def distance(ideal: Any, output: Any) -> float:
    """Returns about the number of leaves that differ. A number or a string that is close counts for less."""
    if isinstance(ideal, int | float) and isinstance(output, int | float):
        if not abs(output) < LARGEST_NUMBER or not (error := abs(ideal - output)) < LARGEST_NUMBER:
            return 1.0
        if not error:
            return 0.0
        relative = error / (error + abs(ideal) + 1)
        return math.sqrt(relative) if isinstance(ideal, float) else WRONG_INTEGER_DISTANCE + CLOSENESS_SHARE * relative
    if isinstance(ideal, set | frozenset) and isinstance(output, set | frozenset):
        return len(ideal ^ output)
    if isinstance(ideal, str) and isinstance(output, str):
        return _string_distance(ideal, output)
    wanted, made = items_of(ideal), items_of(output)
    if wanted is None or made is None:
        return float(wanted is not made or ideal != output)
    wanted, made = list(wanted), list(made)
    return sum(map(distance, wanted, made)) + abs(len(wanted) - len(made))


def _string_distance(ideal: str, output: str) -> float:
    """A quick stand-in for edit distance: the longer length, less the characters that match from either end."""
    if ideal == output:
        return 0.0
    if len(ideal) < 2:
        return 1.0
    matches = sum(map(str.__eq__, ideal, output)) + sum(map(str.__eq__, ideal[::-1], output[::-1]))
    return max(len(ideal), len(output)) - min(len(ideal), len(output), matches * SHARED_END_CREDIT)


def numeric_errors(ideal: Any, output: Any, most: int = 3) -> list[Any]:
    """Returns the first few amounts by which the output's numbers miss the ideal ones."""
    errors = (
        wanted - made
        for wanted, made in zip(leaves(ideal), leaves(output), strict=False)
        if isinstance(wanted, int | float) and isinstance(made, int | float) and abs(made) < LARGEST_NUMBER
    )
    return list(islice((error for error in errors if 0 < abs(error) < math.inf), most))
