"""What a program of the domain `library` draws.

The learned program is a library of subroutines, and a drawing's hidden input is its own graphics program, which may
call them. So each function here takes that input and the library, and returns the strokes. There is one for each of the
domain's three grammars: that of Wang and Fan (2020), the extended one, and that for drawings made by hand.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from upsynth import Denotation, implies, such_that
from upsynth_library.language.statements import Library, Program, run
from upsynth_library.library.freehand.noise import shaky_ink
from upsynth_library.library.paper.fragments import Fragment
from upsynth_library.noise import Ink, conditional_ink, plain_ink


def _fragments(program: Mapping[Fragment, Any], library: Mapping[Fragment, Any]) -> Any:
    """Runs a program in the paper's grammar, on the condition that the library has every subroutine that it calls.

    A `Fragment` is a tuple of commands: one is a plain line, and more are a subroutine. Both arguments map each
    possible fragment to whether it is present, which is a symbolic term while a solver searches.
    """
    defined = (implies(is_used, library.get(line, False)) for line, is_used in program.items() if len(line) > 1)
    ink = conditional_ink((command.strokes, is_used) for line, is_used in program.items() for command in line)
    return such_that(ink, *defined)


def _subroutines(program: Program, library: Library) -> Ink:
    return plain_ink(run(program, library.shapes))


DENOTATION: Denotation = {"fragments": _fragments, "subroutines": _subroutines, "freehand": shaky_ink}
