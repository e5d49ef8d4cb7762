"""Side constraints."""

from __future__ import annotations

from typing import Any

from attrs import frozen

from upsynth._symbolic.logic import all_of


@frozen(eq=False)
class Constrained:
    """A value that counts only where `condition` holds (Eq. 47)."""

    value: Any
    condition: Any


def such_that(value: Any, *conditions: Any) -> Constrained:
    """Returned by a meaning, makes the run impossible unless all the conditions hold."""
    return Constrained(value, all_of(conditions))
