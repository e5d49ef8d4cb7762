"""The cost model of the search for a library: what a node, a call of a subroutine and a definition cost."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable

from attrs import frozen

RESOLUTION = 2.0**-10
"""Prices are rounded to multiples of this. Sums of them are then exact, so ties are ties and totals do not drift."""
MAX_PRICE = 2.0**24
"""Prices are capped at this, so that sums of very many of them are still exact."""


@frozen
class Prices:
    """What a description costs.

    `label` returns the price of a node with a given label. `call` returns the price of calling a subroutine whose body
    has a given label at its root; an infinite price forbids such bodies. Defining a subroutine costs `subroutine` plus
    `weight` times the price of its body, in which each parameter costs `parameter`. It has at most `arity` parameters.
    """

    label: Callable[[Hashable], float]
    call: Callable[[Hashable], float]
    parameter: float
    subroutine: float = 0.0
    weight: float = 1.0
    arity: float = math.inf


def rounded(price: float) -> float:
    """Returns the nearest price that can be added to others without a rounding error."""
    return round(min(price, MAX_PRICE) / RESOLUTION) * RESOLUTION
