"""A model of the domain `drawing` as a `Solution` and as text."""

from __future__ import annotations

from upsynth import Details, Model
from upsynth_library.drawing.grammar import statements
from upsynth_library.language.printing import lambda_text, program_text
from upsynth_library.language.statements import Library
from upsynth_library.solution import Solution, group_label

MAX_LAMBDAS = 4
"""With more distinct drawings, only the JSON has their lambda forms."""


def solution_of(model: Model) -> Solution:
    programs = [statements(filling) for filling in model.program.args]
    return Solution.of(model, Library(), (programs[which] for which in model.inputs))


def text(solution: Solution) -> str:
    groups = solution.name_groups
    texts = [(group_label(names), program_text(solution.programs[names[0]], solution.paper)) for names in groups]
    return texts[0][1] if len(solution.programs) == 1 else "\n".join(f"; {name}\n{text}" for name, text in texts)


def details(solution: Solution) -> Details:
    lambdas = {name: lambda_text(program, solution.paper) for name, program in solution.programs.items()}
    shown = [lambdas[names[0]] for names in solution.name_groups] if len(solution.name_groups) <= MAX_LAMBDAS else []
    return Details("\n\n".join([*shown, solution.sizes_text()]), {**solution.json(), "lambda": lambdas})
