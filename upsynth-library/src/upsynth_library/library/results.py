"""A model of this domain, as people read it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from random import Random
from typing import Any
from weakref import WeakKeyDictionary

from upsynth import Details, Model, Objective
from upsynth_library.library.analogies import Analogies
from upsynth_library.library.and_or import Tree, induce, tree_text
from upsynth_library.library.fragments import Fragment, rewritten
from upsynth_library.library.sampling import dependent, independent, novel
from upsynth_library.printing import line_text
from upsynth_library.settings import is_paper
from upsynth_library.solution import Solution
from upsynth_library.statements import Library, Program, Statement

MOST_TREE_LINES = 30
"""Printed as text. The JSON has them all."""

_known: WeakKeyDictionary[Objective, tuple[Solution, Tree]] = WeakKeyDictionary()
_analogies: WeakKeyDictionary[Objective, Analogies] = WeakKeyDictionary()


def solution_of(model: Model) -> Solution:
    return _analysed(model)[0]


def tree_of(model: Model) -> Tree:
    return _analysed(model)[1]


def sample(model: Model, rng: Random, novelty: float) -> Program:
    solution, tree = _analysed(model)
    if solution.paper:
        return independent(tree, rng)
    if rng.random() >= novelty:
        return dependent(tree, rng)
    if model.objective not in _analogies:
        _analogies[model.objective] = Analogies(solution, model.settings["tolerance"])
    return novel(tree, solution.library, _analogies[model.objective], rng) or dependent(tree, rng)


def _analysed(model: Model) -> tuple[Solution, Tree]:
    """Kept, as `sample` asks for each drawing in turn. A model cannot be a key, but it has an objective of its own."""
    if model.objective not in _known:
        paper, library, inputs = is_paper(model.settings), model.program.args[0], model.inputs
        if paper:
            names = _names(library)
            bodies = (_lines(rewritten(each, list(names)[:i]), names) for i, each in enumerate(names))
            library = Library(tuple(zip(names.values(), bodies, strict=True)))
            inputs = tuple(_lines(_members(each), names) for each in inputs)
        drawings = {each.name: each.value for each in model.observations}
        programs = {each.name: program for each, program in zip(model.observations, inputs, strict=True)}
        tree = induce(inputs, library, model.settings["fuzz"])
        _known[model.objective] = Solution(library, drawings, programs, paper), tree
    return _known[model.objective]


def program_of(model: Model, hidden: Any) -> Program:
    """A hidden input of either grammar, as lines."""
    return _lines(_members(hidden), _names(model.program.args[0])) if is_paper(model.settings) else hidden


def _members(subset: Mapping[Fragment, bool]) -> list[Fragment]:
    return [fragment for fragment, there in subset.items() if there]


def _names(library: Mapping[Fragment, bool]) -> dict[Fragment, str]:
    return {fragment: f"f{i}" for i, fragment in enumerate(_members(library), 1)}


def _lines(fragments: Iterable[Fragment], names: Mapping[Fragment, str]) -> Program:
    ordered = sorted(fragments, key=lambda each: (-len(each), -each[0].scale, each))
    return tuple(Statement(names[each]) if len(each) > 1 else each[0].statement for each in ordered)


def text(solution: Solution) -> str:
    definitions = (
        f"(define {name}" + "".join(f"\n  {line_text(line, solution.paper)}" for line in body) + ")"
        for name, body in solution.library.subroutines
    )
    return "\n".join(definitions) or "; no subroutine pays for itself"


def details(model: Model) -> Details:
    solution = solution_of(model)
    grammar, losses = tree_text(tree_of(model), solution.paper), list(model.trace or ())
    lines = grammar.splitlines()
    if len(lines) > MOST_TREE_LINES:
        lines[MOST_TREE_LINES:] = [f"... and {len(lines) - MOST_TREE_LINES:,} more lines, which --json has"]
    steps = ["loss by iteration: " + ", ".join(f"{loss:.10g}" for loss in losses)] * bool(losses)
    shown = "\n".join([*lines, "", *steps, solution.sizes_text()])
    return Details(shown, {**solution.json(), "grammar": grammar, "losses": losses})
