"""What the programs draw. The input is the number of the one to run, or None for a drawing that has none."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from upsynth import Denotation
from upsynth_library.drawing.table import Command
from upsynth_library.noise import Ink, drawn, ink
from upsynth_library.statements import Program, run


def _commands(which: int | None, *programs: Mapping[Command, Any]) -> Ink:
    return Ink() if which is None else ink((command.strokes, there) for command, there in programs[which].items())


def _statements(which: int | None, *programs: Program) -> Ink:
    return drawn(() if which is None else run(programs[which], {}))


DENOTATION: Denotation = {"commands": _commands, "statements": _statements}
