"""Presents a model of the domain `drawing`, which has a graphics program for each drawing, as text and JSON."""

from __future__ import annotations

from upsynth import Details, Model
from upsynth_library.drawing.grammar import statements
from upsynth_library.language.printing import lambda_text, program_text
from upsynth_library.language.statements import Library
from upsynth_library.solution import Solution, group_label

MAX_LAMBDAS = 4
"""Programs are also printed in the lambda notation of Wang and Fan (2020), if there are at most this many."""


def solution_of(model: Model) -> Solution:
    """Returns each observation's program. Its input is the index of that among the arguments of the model's program."""
    programs = [statements(filling) for filling in model.program.args]
    return Solution.of(model, Library(), (programs[index] for index in model.inputs))


def text(solution: Solution) -> str:
    """Returns the programs, each under a comment with its drawing's name if there are several."""
    groups = solution.name_groups
    texts = [(group_label(names), program_text(solution.programs[names[0]], solution.paper)) for names in groups]
    return texts[0][1] if len(solution.programs) == 1 else "\n".join(f"; {name}\n{text}" for name, text in texts)


def details(solution: Solution) -> Details:
    """Returns what is printed after the programs, and what `--json` adds."""
    lambdas = {name: lambda_text(program, solution.paper) for name, program in solution.programs.items()}
    shown = [lambdas[names[0]] for names in solution.name_groups] if len(solution.name_groups) <= MAX_LAMBDAS else []
    return Details("\n\n".join([*shown, solution.sizes_text()]), {**solution.json(), "lambda": lambdas})
