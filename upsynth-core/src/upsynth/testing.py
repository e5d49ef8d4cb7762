"""`upsynth check` as assertions, for pytest or any other test runner."""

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
    """Fails if a check does. An undecided one warns or, with `strict`, fails. The options are `upsynth.check`'s."""
    __tracebackhide__ = True
    findings = check(domain, data, **options)
    for finding in findings:
        message = f"{finding.check} {finding.verdict}: {finding.detail}"
        if finding.verdict == "failed" or (strict and finding.verdict == "undecided"):
            raise AssertionError(message)
        if finding.verdict == "undecided":
            warnings.warn(message, stacklevel=2)
    return findings
