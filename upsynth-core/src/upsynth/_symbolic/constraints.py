"""Side constraints."""

from __future__ import annotations

from typing import Any

from attrs import frozen

from upsynth._symbolic.logic import all_of

ever_raised = False
"""Whether any meaning in this process has used `such_that`. Until one does, a run need not look for constraints."""


@frozen(eq=False)
class Constrained:
    """A value that counts only where `condition` holds (Eq. 47)."""

    value: Any
    condition: Any


def such_that(value: Any, *conditions: Any) -> Constrained:
    """Returned by a meaning, makes the run impossible unless all the conditions hold."""
    global ever_raised
    ever_raised = True
    return Constrained(value, all_of(conditions))
