"""A library is a function from a drawing's own program to its strokes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from upsynth import Denotation, implies, such_that
from upsynth_library.language.statements import Library, Program, run
from upsynth_library.library.freehand.noise import shaky_ink
from upsynth_library.library.paper.fragments import Fragment
from upsynth_library.noise import Ink, conditional_ink, plain_ink


def _fragments(program: Mapping[Fragment, Any], library: Mapping[Fragment, Any]) -> Any:
    """A line of several commands is a call, and so must be in the library."""
    defined = (implies(is_used, library.get(line, False)) for line, is_used in program.items() if len(line) > 1)
    ink = conditional_ink((command.strokes, is_used) for line, is_used in program.items() for command in line)
    return such_that(ink, *defined)


def _subroutines(program: Program, library: Library) -> Ink:
    return plain_ink(run(program, library.shapes))


DENOTATION: Denotation = {"fragments": _fragments, "subroutines": _subroutines, "freehand": shaky_ink}
