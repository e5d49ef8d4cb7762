"""The programs that a search has reported, from which the alternatives to the best one are chosen.

Programs are grouped by observational equivalence: two are in one class if they have the same *behaviour*, which is a
digest of their outputs on the data. A program's *form* is its syntax tree without its real numbers.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping
from heapq import nsmallest
from typing import Any, NamedTuple

from upsynth._engines.behaviour import digest
from upsynth._language.grammar import Grammar, Part, Repeat
from upsynth._language.holes import Opaque, Real, Subset
from upsynth._objective.bits import TOLERANCE, Solution


class Report(NamedTuple):
    """A program's shortest description so far."""

    sketch: str
    solution: Solution
    behaviour: bytes
    form: Hashable


class ReportedPrograms:
    """Holds each program once, however often it is reported. `grammars` has each sketch's, by the sketch's name."""

    def __init__(self, grammars: Mapping[str, Grammar]) -> None:
        self._grammars = grammars
        self._reports: dict[Hashable, Report] = {}

    def add(self, sketch: str, behaviour: bytes, solution: Solution) -> None:
        if solution.bits.total == math.inf:  # A domain may propose a program that is not even of the grammar.
            return
        key, form = self._identify(sketch, solution)
        known = self._reports.get(key)
        # On a tie the later report wins. An enumeration comes last, and picks the same inputs for equivalent programs.
        if known is None or solution.bits.total < known.solution.bits.total + TOLERANCE:
            self._reports[key] = Report(sketch, solution, behaviour, form)

    def last_total(self, top: int) -> float:
        """Returns the total that a new behaviour must beat to be among the `top` shortest."""
        totals: dict[bytes, float] = {}
        for report in self._reports.values():
            totals[report.behaviour] = min(report.solution.bits.total, totals.get(report.behaviour, math.inf))
        return nsmallest(top, totals.values())[-1] if len(totals) >= top else math.inf

    def classes(self, best_sketch: str, best: Solution) -> list[list[Report]]:
        """Returns a list of programs for each behaviour. The shortest come first, in a list and among the lists.

        Fits of one form with the same behaviour count as one program, and so does a program that two sketches share.
        """
        best_key, best_form = self._identify(best_sketch, best)
        behaviour = self._reports[best_key].behaviour if best_key in self._reports else b""
        others = [report for key, report in self._reports.items() if key != best_key]
        # The text breaks ties, since the order in which workers report depends on timing.
        others.sort(key=lambda report: (round(report.solution.bits.total, 6), repr(report.solution.program)))
        classes: dict[bytes, dict[Hashable, Report]] = {}
        for report in [Report(best_sketch, best, behaviour, best_form), *others]:
            classes.setdefault(report.behaviour, {}).setdefault(report.form, report)
        return [list(members.values()) for members in classes.values()]

    def _identify(self, sketch: str, solution: Solution) -> tuple[Hashable, Hashable]:
        """Returns a key for the program in its sketch, and its form."""
        grammar, reals = self._grammars[sketch], list[float]()
        form = _form(grammar, grammar.start, solution.program, reals)
        return (sketch, form, *reals), form


def _form(grammar: Grammar, part: Part, value: Any, reals: list[float]) -> Hashable:
    """Returns what fills a part, as something hashable. Real numbers are left out, and appended to `reals`."""
    if isinstance(part, str):
        pairs = zip(grammar.rules[value.rule].parts, value.args, strict=True)
        return value.rule, *(_form(grammar, *pair, reals) for pair in pairs)
    if isinstance(part, Repeat):
        return tuple(_form(grammar, part.item, item, reals) for item in value)
    if isinstance(part, Real):
        reals.append(value)
        return None
    if isinstance(part, Subset):
        return frozenset(option for option, is_member in value.items() if is_member)
    return type(value).__name__, digest(value) if isinstance(part, Opaque) else value
