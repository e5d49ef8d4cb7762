"""`upsynth check`: tests that a domain's hooks (the functions of its plugin) keep their contracts.

Each check is a function of a `Case`, which is the domain with a few observations. It returns a sentence if it passes,
and raises if it fails, does not apply or cannot finish. The checks run in order, and stop at the first failure.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal

from attrs import evolve, frozen

from upsynth._authoring.checks.case import Case, Check, NotApplicableError, UndecidedError
from upsynth._authoring.checks.costs import check_costs
from upsynth._authoring.checks.meaning import check_meaning, check_route
from upsynth._authoring.checks.solving import check_engines, check_floors
from upsynth._authoring.checks.structure import check_denotation, check_grammar
from upsynth._authoring.checks.using import check_optional, check_saving
from upsynth._data.datasets import Dataset
from upsynth._domain.blame import blaming
from upsynth._domain.domain import Domain
from upsynth._domain.plugins import load_domain
from upsynth._errors import DomainError, InputError
from upsynth._model.reading import Data, read

MOST_SECONDS = 1e9
"""A longer time-out, of over 30 years, can overflow the system's timers."""
CHECKS: dict[str, Check] = {
    "grammar": check_grammar,
    "denotation": check_denotation,
    "costs": check_costs,
    "meaning": check_meaning,
    "route": check_route,
    "floors": check_floors,
    "engines": check_engines,
    "saving": check_saving,
    "optional": check_optional,
}


@frozen
class Finding:
    """One check's result. A failure's `detail` names the hook and the fix."""

    check: str
    verdict: Literal["passed", "failed", "undecided", "skipped"]
    detail: str


def check(
    domain: Any,
    data: Data | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    size: int = 2,
    timeout: float = 5.0,
    jobs: int | None = None,
    seed: int = 0,
    overrides: Iterable[Any] = (),
) -> list[Finding]:
    """Tests a domain against the hooks' contracts, on the `size` smallest observations of `data` or of its example.

    Each solve may take `timeout` seconds. Every check builds on the ones before it, so the first failure is the last
    finding.
    """
    if size < 1 or not 0 < timeout < MOST_SECONDS or (jobs or 0) < 0:
        raise InputError("a check needs a size of 1 or more, a positive time-out, and no negative number of jobs")
    try:
        loaded = load_domain(domain, overrides)
        dataset = _smallest(loaded, data, settings or {}, size)
    except DomainError as error:
        return [Finding("hooks", "failed", str(error))]
    case = Case(loaded, dataset, loaded.resolve({**dataset.settings, **(settings or {})}), timeout, jobs, seed)
    return [Finding("hooks", "passed", "all four are there, and every name is a hook's"), *_findings(case)]


def _smallest(domain: Domain, data: Data | None, settings: Mapping[str, Any], size: int) -> Dataset:
    """Reads the data, and keeps the `size` observations whose values have the shortest `repr`."""
    with blaming("upsynth_example" if data is None else "upsynth_read", unless=InputError):
        dataset = read(domain, data, settings)
    return evolve(dataset, observations=sorted(dataset.observations, key=lambda seen: len(repr(seen.value)))[:size])


def _findings(case: Case) -> Iterator[Finding]:
    """Yields each check's result, up to the first failure. An unexpected exception counts as the domain's fault."""
    for name, run in CHECKS.items():
        try:
            with blaming("the domain", unless=(DomainError, NotApplicableError, UndecidedError)):
                summary = run(case)
            yield Finding(name, "passed", summary)
        except NotApplicableError as reason:
            yield Finding(name, "skipped", str(reason))
        except UndecidedError as reason:
            yield Finding(name, "undecided", str(reason))
        except DomainError as fault:
            yield Finding(name, "failed", str(fault))
            return
