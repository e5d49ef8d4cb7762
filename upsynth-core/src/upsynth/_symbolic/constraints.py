"""Side constraints: conditions that a run of a program must meet, or else be impossible.

For example, a rule's meaning may return `such_that(a - b, a >= b)`. The conditions may be bools, or terms whose values
a solver has yet to choose.
"""

from __future__ import annotations

from typing import Any

from attrs import frozen

from upsynth._symbolic.logic import all_of

ever_raised = False
"""Whether any meaning in this process has used `such_that`. Until one does, a run need not look for constraints."""


@frozen(eq=False)
class Constrained:
    """A value that counts only where `condition` holds."""

    value: Any
    condition: Any


def such_that(value: Any, *conditions: Any) -> Constrained:
    """Returns `value` for a meaning to return, and makes the run impossible unless all the conditions hold."""
    global ever_raised
    ever_raised = True
    return Constrained(value, all_of(conditions))
