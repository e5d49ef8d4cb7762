"""What the programs draw. The input is the index of the program to run, or None for a drawing that has none."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from upsynth import Denotation
from upsynth_library.drawing.table import Command
from upsynth_library.language.statements import Program, run
from upsynth_library.noise import Ink, conditional_ink, plain_ink


def _commands(which: int | None, *programs: Mapping[Command, Any]) -> Ink:
    commands = {} if which is None else programs[which]
    return conditional_ink((command.strokes, is_present) for command, is_present in commands.items())


def _statements(which: int | None, *programs: Program) -> Ink:
    return plain_ink(() if which is None else run(programs[which], {}))


DENOTATION: Denotation = {"commands": _commands, "statements": _statements}
