"""A drawing's hidden input is its own program, at a bit a line."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from upsynth import Opaque, Prior, Subset
from upsynth_library.drawing.table import short_program
from upsynth_library.library.fragments import Fragment, fragments_of, usable
from upsynth_library.statements import length
from upsynth_library.strokes import Drawing

EXTENDED_PRIOR = Prior(Opaque(length))


def paper_prior(programs: Sequence[Fragment], tolerance: float | None) -> Prior:
    """Any set of the lines of its program from stage 1, and of calls to fragments of that."""
    known = set(programs)

    @cache
    def space(drawing: Drawing) -> Subset:
        program = short_program(drawing, tolerance)
        return Subset(usable(program, fragments_of([program]) if program in known else everything()), bits=1.0)

    @cache
    def everything() -> list[Fragment]:
        return fragments_of(programs)

    return Prior(space)
