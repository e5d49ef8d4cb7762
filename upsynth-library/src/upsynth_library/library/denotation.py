"""A library is a function from a drawing's own program to its strokes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from upsynth import Denotation, implies, such_that
from upsynth_library.library.fragments import Fragment
from upsynth_library.noise import Ink, drawn, ink
from upsynth_library.statements import Library, Program, run


def _fragments(program: Mapping[Fragment, Any], library: Mapping[Fragment, Any]) -> Any:
    defined = (implies(there, library.get(line, False)) for line, there in program.items() if len(line) > 1)
    return such_that(ink((each.strokes, there) for line, there in program.items() for each in line), *defined)


def _subroutines(program: Program, library: Library) -> Ink:
    return drawn(run(program, library.shapes))


DENOTATION: Denotation = {"fragments": _fragments, "subroutines": _subroutines}
