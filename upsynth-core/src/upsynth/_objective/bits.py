"""A *description* is a program and a hidden input for each observation. Its length in bits is its *total*."""

from __future__ import annotations

import math
from typing import Any

from attrs import frozen

from upsynth._language.programs import Node

TOLERANCE = 1e-3
"""`optimal` means that no description is shorter by more than this many bits."""


def is_same_total(a: float, b: float) -> bool:
    """Whether two scorings of one description agree, up to the tolerance or the rounding of a huge total."""
    return math.isclose(a, b, rel_tol=1e-9, abs_tol=TOLERANCE)


@frozen
class Bits:
    """The three terms of a description's length: Eq. 6 of Ellis, Solar-Lezama and Tenenbaum (2015)."""

    program: float
    inputs: float
    noise: float

    @property
    def total(self) -> float:
        return self.program + self.inputs + self.noise


@frozen
class Solution:
    """A description, with the bits that the domain's hooks give it."""

    program: Node
    inputs: tuple[Any, ...]
    bits: Bits
