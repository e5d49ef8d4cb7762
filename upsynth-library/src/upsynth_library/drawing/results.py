"""A model of this domain, as people read it."""

from __future__ import annotations

from upsynth import Details, Model
from upsynth_library.drawing.grammar import statements
from upsynth_library.printing import lambda_text, program_text
from upsynth_library.settings import is_paper
from upsynth_library.solution import Solution, label
from upsynth_library.statements import Library

MOST_LAMBDAS = 4
"""With more distinct drawings, only the JSON has their lambda forms."""


def solution_of(model: Model) -> Solution:
    programs = [statements(filling) for filling in model.program.args]
    return Solution(
        Library(),
        {each.name: each.value for each in model.observations},
        {each.name: programs[which] for each, which in zip(model.observations, model.inputs, strict=True)},
        is_paper(model.settings),
    )


def text(solution: Solution) -> str:
    texts = [(label(names), program_text(solution.programs[names[0]], solution.paper)) for names in solution.alike]
    return texts[0][1] if len(solution.programs) == 1 else "\n".join(f"; {name}\n{text}" for name, text in texts)


def details(solution: Solution) -> Details:
    lambdas = {name: lambda_text(program, solution.paper) for name, program in solution.programs.items()}
    shown = [lambdas[names[0]] for names in solution.alike] if len(solution.alike) <= MOST_LAMBDAS else []
    return Details("\n\n".join([*shown, solution.sizes_text()]), {**solution.json(), "lambda": lambdas})
