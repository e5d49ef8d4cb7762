"""What one data set's jobs have reported: the best description, and a lower bound for each sketch.

A *total* is a description's length in bits. The answer is proven once no sketch's lower bound is below the best total.
"""

from __future__ import annotations

import math
from typing import Any, Literal, get_args

from attrs import define, field, frozen

from upsynth._engines.search.campaign import Errors
from upsynth._objective.bits import TOLERANCE, Solution
from upsynth._scheduling.alternatives import ReportedPrograms
from upsynth._scheduling.jobs import Ending

Stopped = Literal["finished", "time-out", "interrupt", "failure"]
Kind = Literal["solve", "search", "enumeration", "background"]
"""The kinds of attempt. Among equally short descriptions, that of the earliest kind is the answer.

A "solve" runs the domain's own search and an exact engine. A "search" is one island of the general search, and so is a
"background", which runs while solves do. An "enumeration" lists the runners-up.
"""


@frozen
class Progress:
    """The state of a search: the best total so far, and a bound that no total is below."""

    seconds: float
    best: float | None
    bound: float | None


@define(eq=False)
class Attempt:
    """One line of work on a sketch, which may take several jobs, and the best description that it has reported.

    `sample` and `lane` are as in `Job`. `seconds` is the time that its last job was given.
    """

    sketch: str
    sample: tuple[int, ...] | None = None
    lane: int = 0
    kind: Kind = "solve"
    seconds: float = 0.0
    solution: Solution | None = None
    route: str = ""
    timed_out: bool = False

    @property
    def total(self) -> float:
        return self.solution.bits.total if self.solution else math.inf


@define(eq=False)
class Findings:
    """The results so far of one data set's search: its attempts, and a lower bound for each sketch by name.

    `floors` has the bounds that the domain promised, and `programs` the candidates for alternatives.
    """

    floors: dict[str, float]
    solves: list[Attempt]
    programs: ReportedPrograms
    notes: list[str] = field(factory=list)
    history: list[Progress] = field(factory=list)
    seconds: float = 0.0
    traces: dict[str, Any] = field(factory=dict)
    errors: Errors = field(factory=Errors)
    programs_tried: int = 0
    runs: int = 0
    timed_out: bool = False
    failed: bool = False
    interrupted: bool = False
    unreported: dict[str, float] = field(factory=dict)
    """For each enumerated sketch, a bound on the probability of the programs not reported, relative to the best's."""
    bounds: dict[str, float] = field()
    _provers: dict[str, str] = field(factory=dict)
    _islands: dict[tuple[int, str, int], Attempt] = field(factory=dict)

    @bounds.default
    def _floors(self) -> dict[str, float]:
        return dict(self.floors)

    def island(self, kind: Kind, sketch: str, number: int) -> Attempt:
        """Returns the attempt of one island of the general search, or of an enumeration. It is made on first use."""
        return self._islands.setdefault((get_args(Kind).index(kind), sketch, number), Attempt(sketch, kind=kind))

    @property
    def _attempts(self) -> list[Attempt]:
        return [*self.solves, *(self._islands[key] for key in sorted(self._islands))]

    @property
    def best(self) -> Attempt | None:
        """The first attempt with the least total."""
        limit = self.total + TOLERANCE / 1000
        ties = (attempt for attempt in self._attempts if attempt.solution and attempt.total <= limit)
        return next(ties, None)

    @property
    def total(self) -> float:
        return min(attempt.total for attempt in self._attempts)

    @property
    def reproducible_total(self) -> float:
        """The best total, without what the background search has found, since that depends on timing."""
        return min(attempt.total for attempt in self._attempts if attempt.kind != "background")

    @property
    def solved_total(self) -> float:
        """The best total of the solves, without the general search."""
        return min(attempt.total for attempt in self.solves)

    @property
    def bound(self) -> float:
        """No description in any sketch is shorter than this."""
        return min(self.total, *self.bounds.values())

    @property
    def proven(self) -> bool:
        return self.bound >= self.total - TOLERANCE * 1.01  # The extra 1% absorbs rounding in the bound itself.

    @property
    def route(self) -> str:
        """The route that proved the best program, or else the one that found it."""
        assert self.best
        return self._provers.get(self.best.sketch, self.best.route) if self.proven else self.best.route

    @property
    def stopped(self) -> Stopped:
        """Why the search ended. A solve that ran out of time counts only if its sketch could still have won."""
        if self.interrupted:
            return "interrupt"
        if self.proven:
            return "finished"
        if self.failed:
            return "failure"
        open_bounds = (self.bounds[attempt.sketch] for attempt in self.solves if attempt.timed_out)
        could_improve = any(bound < self.total - TOLERANCE for bound in open_bounds)
        return "time-out" if self.timed_out or could_improve else "finished"

    def prove(self, sketch: str, bound: float, route: str) -> None:
        """Records a lower bound for a sketch, and the route that proved it."""
        if bound > self.bounds[sketch] + TOLERANCE:
            self._provers[sketch] = route
        self.bounds[sketch] = max(bound, self.bounds[sketch])

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def receive(self, attempt: Attempt, topic: str, content: Any) -> None:
        """Records a message from an attempt's job. The topics are those of `Tracker.post`."""
        if topic == "note":
            self.note(content)
        elif topic == "bound":
            self.prove(attempt.sketch, *content)
        elif topic == "retraction":
            self.bounds[attempt.sketch] = self.floors[attempt.sketch]
        elif topic == "trace":
            # The lanes of a domain's search each report their own part of a trace that is a dict.
            earlier = self.traces.get(attempt.sketch)
            can_merge = attempt.kind == "solve" and isinstance(earlier, dict) and isinstance(content, dict)
            self.traces[attempt.sketch] = earlier | content if can_merge else content
        elif topic == "alternatives":
            for behaviour, solution in content:
                self.programs.add(attempt.sketch, behaviour, solution)
        else:
            solution, route = content
            if solution.bits.total <= attempt.total:  # A job that is run again, after its worker died, starts worse.
                attempt.solution, attempt.route = solution, route

    def ended(self, attempt: Attempt, ending: Ending) -> None:
        attempt.timed_out = ending.timed_out
        self.prove(attempt.sketch, ending.bound, ending.route)
        if ending.failure:
            self.failed = True
            self.note(ending.failure)

    def record(self, seconds: float) -> Progress:
        """Returns the progress after `seconds`, and adds it to `history` if the best total or the bound has changed."""
        self.seconds = seconds
        total, bound = self.total, self.bound
        now = Progress(seconds, None if total == math.inf else total, bound if 0 < bound < math.inf else None)
        previous = self.history[-1] if self.history else Progress(0.0, None, None)
        if (now.best, now.bound) != (previous.best, previous.bound):
            self.history.append(now)
        return now
