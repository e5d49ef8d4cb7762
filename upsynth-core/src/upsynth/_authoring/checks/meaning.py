"""The check that says which route a domain gets, and what keeps it from a faster one."""

from __future__ import annotations

import time
from random import Random

from upsynth._authoring.checks.case import Case, NotApplicableError, UndecidedError
from upsynth._domain.blame import obstacle
from upsynth._engines.routes import compiled
from upsynth._engines.search.trees import is_searchable
from upsynth._errors import DomainError, TermError

SAMPLES = 100
"""Over all the sketches."""


def check_meaning(case: Case) -> str:
    objectives = [each for each in case.objectives if not each.sketch.concrete_only]
    if not objectives:
        raise NotApplicableError("the grammar is concrete only")
    rng, deadline, samples = Random(case.seed), time.monotonic() + case.seconds, max(10, SAMPLES // len(objectives))
    for reached, objective in enumerate(objectives):
        if time.monotonic() > deadline:
            raise UndecidedError(f"time ran out after {reached} of {len(objectives)} sketches; try a longer --timeout")
        try:
            compiled(objective, rng.choice(case.values), samples=samples)
        except Exception as error:
            if not is_searchable(objective.sketch) or (
                isinstance(error, DomainError) and not isinstance(error, TermError)
            ):
                raise DomainError(
                    f"upsynth_grammar: {obstacle(error)}".replace("upsynth_grammar: " * 2, "upsynth_grammar: ")
                ) from error
            case.obstacles.append(obstacle(error))
            raise NotApplicableError("the hooks run on plain values only") from error
    return f"terms and plain values agree on {samples * len(objectives)} sampled programs"


def check_route(case: Case) -> str:
    route = getattr(case.learned, "route", "")
    if case.obstacles:
        return f"search, which runs the hooks as they are. A compiled route could prove more, but {case.obstacles[0]}"
    if all(sketch.concrete_only for sketch in case.sketches):
        return (
            f"{'search' if all(map(is_searchable, case.sketches)) else 'proposal'}, since the grammar is concrete only"
        )
    slower = {
        "smt": "; the table route needs finite holes, and no comparison of sums",
        "zero-one": "; the table route needs at most 2,000 inputs for each observation",
    }
    return f"{route}{slower.get(route, '')}" if route and route != "search" else "compiled, with the search beside it"
