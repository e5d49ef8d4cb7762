"""Presents a model of the domain `library`: its subroutines and programs, its And-Or grammar, samples, text and JSON.

The model's program holds the library as its first argument, and each drawing's hidden input is its own program. With
`grammar=paper` both are sets of *fragments*, as dicts to booleans. A fragment is a tuple of commands: one is a plain
line, and more are a subroutine. They are converted here to the `Statement`s that the other grammars use.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from random import Random
from typing import Any
from weakref import WeakKeyDictionary

from upsynth import Details, Model, Objective
from upsynth_library.language.printing import line_text
from upsynth_library.language.statements import Library, Program, Statement
from upsynth_library.library.and_or.analogies import Analogies
from upsynth_library.library.and_or.sampling import independent_sample, novel_sample, observed_sample
from upsynth_library.library.and_or.tree import Tree, induce_tree, tree_text
from upsynth_library.library.paper.fragments import Fragment, rewritten
from upsynth_library.settings import is_paper
from upsynth_library.solution import Solution

MAX_TREE_LINES = 30
"""The lines of the And-Or tree that are printed as text. The JSON has them all."""


class Analysis:
    """What is derived from a model, computed once and only when it is needed."""

    def __init__(self, model: Model) -> None:
        self._settings, library = model.settings, model.program.args[0]
        if is_paper(model.settings):
            names = _subroutine_names(library)
            # Each body is shortened by calling the subroutines before it.
            bodies = (_as_lines(rewritten(body, list(names)[:i]), names) for i, body in enumerate(names))
            library = Library(tuple(zip(names.values(), bodies, strict=True)))
        self._programs = [program_of(model, hidden) for hidden in model.inputs]
        self.solution = Solution.of(model, library, self._programs)

    @cached_property
    def tree(self) -> Tree:
        approximate = self.solution.tolerance is not None
        return induce_tree(self._programs, self.solution.library, self._settings["fuzz"], approximate)

    @cached_property
    def _analogies(self) -> Analogies:
        return Analogies(self.solution, self._settings["tolerance"])

    def sample(self, rng: Random, novelty: float) -> Program:
        """Returns a random program. In the extended grammar, it tries to be new with the probability `novelty`."""
        if self.solution.paper:
            return independent_sample(self.tree, rng)
        if rng.random() < novelty and (program := novel_sample(self.tree, self.solution.library, self._analogies, rng)):
            return program
        return observed_sample(self.tree, rng)


_analyses: WeakKeyDictionary[Objective, Analysis] = WeakKeyDictionary()
"""A model cannot be a key, but each has an objective of its own."""


def analysis_of(model: Model) -> Analysis:
    if model.objective not in _analyses:
        _analyses[model.objective] = Analysis(model)
    return _analyses[model.objective]


def program_of(model: Model, hidden: Any) -> Program:
    """Returns a hidden input of either grammar as lines."""
    if not is_paper(model.settings):
        return tuple(hidden)
    return _as_lines(filter(hidden.get, hidden), _subroutine_names(model.program.args[0]))


def _subroutine_names(library: Mapping[Fragment, bool]) -> dict[Fragment, str]:
    """Names the fragments that are in the library f1, f2 and so on."""
    return {fragment: f"f{i}" for i, fragment in enumerate(filter(library.get, library), 1)}


def _as_lines(fragments: Iterable[Fragment], names: Mapping[Fragment, str]) -> Program:
    """Returns fragments as plain lines and calls, largest first."""
    ordered = sorted(fragments, key=lambda fragment: (-len(fragment), -fragment[0].scale, fragment))
    return tuple(Statement(names[fragment]) if len(fragment) > 1 else fragment[0].statement for fragment in ordered)


def text(solution: Solution) -> str:
    """Returns the library's definitions."""
    definitions = (
        f"(define {name}" + "".join(f"\n  {line_text(line, solution.paper)}" for line in body) + ")"
        for name, body in solution.library.subroutines
    )
    return "\n".join(definitions) or "; no subroutine pays for itself"


def details(model: Model) -> Details:
    """Returns what is printed after the library, which is the And-Or tree and the sizes, and what `--json` adds."""
    analysis, losses = analysis_of(model), list(model.trace or ())
    grammar = tree_text(analysis.tree, analysis.solution.paper)
    lines = grammar.splitlines()
    if len(lines) > MAX_TREE_LINES:
        lines[MAX_TREE_LINES:] = [f"... and {len(lines) - MAX_TREE_LINES:,} more lines, which --json has"]
    lines.append("")
    if losses:
        lines.append("loss by iteration: " + ", ".join(f"{loss:.10g}" for loss in losses))
    lines.append(analysis.solution.sizes_text())
    is_exact_by_default = model.program.rule == "subroutines" and model.settings["noise"] == "auto"
    if is_exact_by_default and not analysis.solution.library.subroutines:
        lines.append("if these drawings were made by hand, try --set noise=graded")
    return Details("\n".join(lines), {**analysis.solution.json(), "grammar": grammar, "losses": losses})
