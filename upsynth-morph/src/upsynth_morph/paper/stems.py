"""Finds the possible stems of a word under a known program of `grammar=paper`.

In that grammar each form is the stem plus a suffix, which depends only on the column and on the stem's last segment. So
a stem that explains a form is one of that form's prefixes, and it is enough to try them all.
"""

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
    """Maps each stem from which the rules give some of a word's forms to those forms. `cells` has them by column."""
    given: dict[Form, list[Form]] = {}
    for tag, form in cells.items():
        for end, last in enumerate(form if tag in rules else (), 1):
            if rules[tag](last) == form[end:]:
                given.setdefault(form[:end], []).append(form)
    return given


def infer(objective: Objective, program: Node, lexeme: Lexeme) -> Iterable[Form]:
    """Returns the candidate stems. Of those that explain no form, it returns one of the cheapest: a single segment."""
    columns: Columns = objective.context.own
    return [*forms_given(columns.cells(lexeme), rules_of(objective, program)), columns.alphabet[:1]]
