"""The stems that a row may have under known rules."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping

from upsynth import Node, Objective
from upsynth_morph.lexicon import Form, Lexeme
from upsynth_morph.paper.columns import Columns

SuffixFunctions = Mapping[str, Callable[[str], Form]]
"""For each column, the suffix that follows a stem's last segment."""


def rules_of(objective: Objective, program: Node) -> SuffixFunctions:
    return dict(zip(objective.context.own.names, map(objective.machine.function, program.args), strict=True))


def forms_given(cells: Mapping[str, Form], rules: SuffixFunctions) -> dict[Form, list[Form]]:
    """Each stem from which the rules give some of a row's forms, with those forms."""
    given: dict[Form, list[Form]] = {}
    for tag, form in cells.items():
        for end, last in enumerate(form if tag in rules else (), 1):
            if rules[tag](last) == form[end:]:
                given.setdefault(form[:end], []).append(form)
    return given


def infer(objective: Objective, program: Node, lexeme: Lexeme) -> Iterable[Form]:
    """The stems that give no form differ only in length, so one of a single segment stands for them all."""
    columns: Columns = objective.context.own
    return [*forms_given(columns.cells(lexeme), rules_of(objective, program)), columns.alphabet[:1]]
