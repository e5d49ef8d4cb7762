"""The check that says which route a domain gets, and what keeps it from a faster one."""

from __future__ import annotations

import time

from upsynth._authoring.checks.case import Case, NotApplicableError, UndecidedError
from upsynth._domain.blame import obstacle
from upsynth._engines.deepening import as_compiled
from upsynth._engines.routes import is_obstacle, require_faithful
from upsynth._engines.search.trees import is_searchable
from upsynth._engines.watchdog import OverrunError, hook_seconds, hook_watchdog
from upsynth._errors import DomainError


def check_meaning(case: Case) -> str:
    """The test that `learn` makes before it solves a sketch."""
    objectives = [objective for objective in case.objectives if not objective.sketch.concrete_only]
    if not objectives:
        raise NotApplicableError("the grammar is concrete only")
    deadline = time.monotonic() + case.seconds
    for reached, objective in enumerate(objectives):
        if time.monotonic() > deadline:
            raise UndecidedError(f"time ran out after {reached} of {len(objectives)} sketches; try a longer --timeout")
        try:
            with hook_watchdog(hook_seconds(case.domain)):
                require_faithful(as_compiled(objective), case.values[0])
        except (Exception, OverrunError) as error:
            if not is_obstacle(error, objective.sketch):
                raise DomainError(f"upsynth_grammar: {obstacle(error).removeprefix('upsynth_grammar: ')}") from error
            case.obstacles.append(obstacle(error))
            raise NotApplicableError("the hooks run on plain values only") from error
    return "terms meet only faithful operations, and agree with plain values on sampled programs"


def check_route(case: Case) -> str:
    route = getattr(case.learned, "route", "")
    if case.obstacles:
        return f"search, which runs the hooks as they are. A compiled route could prove more, but {case.obstacles[0]}"
    if all(objective.is_random for objective in case.objectives):
        return "search, since the programs make random choices"
    if all(sketch.concrete_only for sketch in case.sketches):
        return (
            f"{'search' if all(map(is_searchable, case.sketches)) else 'proposal'}, since the grammar is concrete only"
        )
    slower = {
        "smt": "; the table route needs finite holes, and no comparison of sums",
        "zero-one": "; the table route needs at most 2,000 inputs for each observation",
    }
    return f"{route}{slower.get(route, '')}" if route and route != "search" else "compiled, with the search beside it"
