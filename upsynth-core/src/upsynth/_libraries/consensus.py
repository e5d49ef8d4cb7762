"""Chooses among each task's equally good programs the one that has most in common with the other tasks' programs.

A search breaks ties arbitrarily: it may find `plus(1, plus(2, x))` for one task and `plus(2, plus(1, x))` for another.
A library can only hold the parts that the chosen programs share. Programs are trees of rules, and are compared by their
short downward paths, as texts are by n-grams.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from upsynth._language.programs import Node

LONGEST_PATH = 3
"""The most rules in a path."""

RulePath = tuple[str, ...]
"""Alternately a rule with its constants, and the position of the argument that the path goes on into."""


def most_typical(tasks: Sequence[Sequence[Node]]) -> list[int]:
    """Returns, for each task, the index of its program whose paths the most other tasks have. The first wins a tie."""
    paths = [[set(_paths(program, ())) for program in programs] for programs in tasks]
    tasks_with = Counter(path for task_paths in paths for path in set().union(*task_paths))
    scores = [[sum(tasks_with[path] - 1 for path in own) for own in task_paths] for task_paths in paths]
    return [task_scores.index(max(task_scores)) for task_scores in scores]


def _paths(program: Node, above: RulePath) -> Iterator[RulePath]:
    """Yields each path that ends at a node of the program. `above` is the end of the path that leads to its root."""
    hole_values = [argument for argument in program.args if not _subprograms(argument)]
    path = (*above, f"{program.rule} {hole_values!r}")
    yield from (path[start:] for start in range(0, len(path), 2))
    for position, argument in enumerate(program.args):
        for child in _subprograms(argument):
            yield from _paths(child, (*path, str(position))[-2 * (LONGEST_PATH - 1) :])


def _subprograms(argument: Any) -> list[Node]:
    items = argument if isinstance(argument, tuple) else [argument]
    return [item for item in items if isinstance(item, Node)]
