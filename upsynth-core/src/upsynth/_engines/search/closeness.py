"""Compares an output with an observation item by item, where the noise model's one number says too little.

The "ideal" output of an observation is the one that would cost least, and its "leaves" are the numbers and symbols in
it. All of this only steers the search. Bits come from the hooks alone.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, pairwise
from typing import Any

import attrs
import numpy as np

MOST_PARTS = 8
"""An observation with more items than this is a sequence, not a record of which one field is the outcome."""


def items_of(value: Any) -> Iterable[Any] | None:
    """The items of a container; None for any other value."""
    if isinstance(value, tuple | list):
        return value
    if isinstance(value, dict):
        return value.values()
    if isinstance(value, np.ndarray):
        return value.ravel().tolist()
    return attrs.astuple(value, recurse=False) if attrs.has(type(value)) else None


def leaves(value: Any) -> Iterator[Any]:
    """Everything in a nested value that is not a container, in order."""
    if (items := items_of(value)) is None:
        yield value
        return
    for item in items:
        if type(item) is int:
            yield item
        else:
            yield from leaves(item)


def ideal_output(noise: Callable[[Any, Any], Any], observed: Any) -> tuple[Any, float]:
    """The observation, or the field of it, that costs least as an output; and that cost, which is infinite if none."""
    parts = list(islice(items_of(observed) or (), MOST_PARTS + 1))
    best, least = None, math.inf
    for candidate in [observed, *(parts if len(parts) <= MOST_PARTS else ())]:
        kinds: Any = (tuple, list, np.array, set) if type(candidate) is tuple else (lambda same: same,)
        for kind in kinds:
            with suppress(Exception):  # An output need not have the form of any part of an observation.
                if (bits := float(noise(observed, form := kind(candidate)))) < least:
                    best, least = form, bits
    return best, least


def distance(ideal: Any, output: Any) -> float:
    """About the number of leaves that differ. A number that is close counts for less."""
    if isinstance(ideal, int | float) and isinstance(output, int | float):
        if not abs(output) < 1e300 or not abs(off := ideal - output) < 1e300:
            return 1.0
        relative = abs(off) / (abs(off) + abs(ideal) + 1)
        return 0.0 if not off else math.sqrt(relative) if isinstance(ideal, float) else 0.8 + 0.2 * relative
    if isinstance(ideal, set | frozenset) and isinstance(output, set | frozenset):
        return len(ideal ^ output)
    if isinstance(ideal, str) and isinstance(output, str):
        if len(ideal) < 2:
            return float(ideal != output)
        ends = (sum(map(str.__eq__, *pair)) for pair in ((ideal, output), (ideal[::-1], output[::-1])))
        return max(len(ideal), len(output)) - min(len(ideal), len(output), sum(ends) * 0.75 + 0.25 * (ideal == output))
    a, b = items_of(ideal), items_of(output)
    if a is None or b is None:
        return float(a is not b or ideal != output)
    a, b = list(a), list(b)
    return sum(map(distance, a, b)) + abs(len(a) - len(b))


def numeric_errors(ideal: Any, output: Any, most: int = 3) -> list[Any]:
    """The first few amounts by which the output's numbers miss."""
    pairs = zip(leaves(ideal), leaves(output), strict=False)
    found = (a - b for a, b in pairs if isinstance(a, int | float) and isinstance(b, int | float) and abs(b) < 1e300)
    return list(islice((off for off in found if 0 < abs(off) < math.inf), most))


def are_autocorrelated(residuals: Sequence[Sequence[float]]) -> bool:
    """Whether neighbours err the same way, as they do under a formula that is only nearly right."""
    pairs = [pair for series in residuals for pair in pairwise(series)]
    return len(pairs) > 1 and sum(a * b for a, b in pairs) * math.sqrt(len(pairs)) > sum(a * a for a, _ in pairs)
