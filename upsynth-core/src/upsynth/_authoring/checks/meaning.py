"""The parts of `upsynth check` that say which route (method of search) a domain gets, and why not a faster one.

A compiled route runs the domain's hooks on terms, which are symbolic values, and hands the result to a solver that can
prove an optimum. That needs hooks that mean the same on terms as on plain values. An obstacle is something in them that
does not, and it leaves the general search. A grammar that is marked `concrete_only` is never compiled.
"""

from __future__ import annotations

import time

from upsynth._authoring.checks.case import Case, NotApplicableError, UndecidedError
from upsynth._domain.blame import obstacle
from upsynth._engines.deepening import as_compiled
from upsynth._engines.routes import is_obstacle, require_faithful
from upsynth._engines.search.trees import is_searchable
from upsynth._engines.watchdog import OverrunError, hook_seconds, hook_watchdog
from upsynth._errors import DomainError
from upsynth._model.model import Model


def check_meaning(case: Case) -> str:
    """Tests the hooks on terms, as `learn` does before it solves a sketch. Records any obstacle in the case."""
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
            if not is_obstacle(error, objective.sketch):  # The general search cannot take over, so it is a fault.
                raise DomainError(f"upsynth_grammar: {obstacle(error).removeprefix('upsynth_grammar: ')}") from error
            case.obstacles.append(obstacle(error))
            raise NotApplicableError("the hooks run on plain values only") from error
    return "terms meet only faithful operations, and agree with plain values on sampled programs"


def check_route(case: Case) -> str:
    """Returns the route that `learn` takes, with the reason. It never fails."""
    route = case.learned.route if isinstance(case.learned, Model) else None
    if case.obstacles:
        return f"search, which runs the hooks as they are. A compiled route could prove more, but {case.obstacles[0]}"
    if all(objective.is_random for objective in case.objectives):
        return "search, since the programs make random choices"
    if all(sketch.concrete_only for sketch in case.sketches):
        route = "search" if all(map(is_searchable, case.sketches)) else "proposal"  # The domain's own search proposes.
        return f"{route}, since the grammar is concrete only"
    if not route or route == "search":
        return "compiled, with the search beside it"
    why_not_table = {
        "smt": "; the table route needs finite holes, and no comparison of sums",
        "zero-one": "; the table route needs at most 2,000 inputs for each observation",
    }
    return route + why_not_table.get(route, "")
