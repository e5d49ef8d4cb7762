"""What the programs of the domain `drawing` draw.

The learned program is one rule whose arguments are graphics programs, one for each distinct drawing. An observation's
input is the index of the program to run, or None for a drawing that has none. The output is `Ink`: strokes, each with
whether it is drawn.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from upsynth import Denotation
from upsynth_library.drawing.table import Command
from upsynth_library.language.statements import Program, run
from upsynth_library.noise import Ink, conditional_ink, plain_ink


def _commands(index: int | None, *programs: Mapping[Command, Any]) -> Ink:
    """Runs a program of Wang and Fan (2020), given as a map from each possible line to whether it is present."""
    commands = {} if index is None else programs[index]
    return conditional_ink((command.strokes, is_present) for command, is_present in commands.items())


def _statements(index: int | None, *programs: Program) -> Ink:
    """Runs a program in the extended language, which is a tuple of lines."""
    return plain_ink(() if index is None else run(programs[index], {}))


DENOTATION: Denotation = {"commands": _commands, "statements": _statements}
