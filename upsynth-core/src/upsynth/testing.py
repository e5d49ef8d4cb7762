"""`upsynth check` as assertions, for pytest or any other test runner.

The check tests that a domain's hooks keep their contracts: for example, that no cost is negative, and that a saved
model opens again. A domain's test suite needs only `assert_contracts_hold("my-domain")`.
"""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import Any

from upsynth._authoring.checks.runner import Finding, check
from upsynth._model.reading import Data

__all__ = ["assert_contracts_hold"]


def assert_contracts_hold(
    domain: Any, data: Data | None = None, *, strict: bool = False, **options: Any
) -> Sequence[Finding]:
    """Raises AssertionError if a check fails, and otherwise returns the findings. The options are `upsynth.check`'s.

    A check that could not finish is undecided. It gives a warning or, with `strict`, fails.
    """
    __tracebackhide__ = True  # pytest then points at the caller's line.
    findings = check(domain, data, **options)
    for finding in findings:
        message = f"{finding.check} {finding.verdict}: {finding.detail}"
        if finding.verdict == "failed" or (strict and finding.verdict == "undecided"):
            raise AssertionError(message)
        if finding.verdict == "undecided":
            warnings.warn(message, stacklevel=2)
    return findings
