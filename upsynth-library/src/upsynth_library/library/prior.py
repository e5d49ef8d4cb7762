"""The priors over hidden inputs in the domain `library`.

The learned program is a library of subroutines. A drawing's hidden input is its own graphics program, which may call
them, and costs a bit a line. In the grammar of Wang and Fan (2020), a subroutine is a *fragment*: a subset of the lines
of some drawing's shortest program.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from upsynth import Opaque, Prior, Subset
from upsynth_library.drawing.table import short_program
from upsynth_library.geometry.strokes import Drawing
from upsynth_library.language.statements import length
from upsynth_library.library.paper.fragments import Fragment, fragments_of, usable_lines

EXTENDED_PRIOR = Prior(Opaque(length))
FREEHAND_PRIOR = Prior(Opaque(length), drawn=lambda drawing, output: output.name_bits)
"""A call also pays to name its part. Otherwise, given enough drawings, it would always pay to split a part in two."""


def paper_prior(programs: Sequence[Fragment], tolerance: float | None) -> Prior:
    """Returns the prior in which a drawing's input is any set of its shortest program's lines and fragments.

    `programs` are the shortest programs of the training data. A new drawing may call only their fragments.
    """
    known = set(programs)

    @cache
    def space(drawing: Drawing) -> Subset:
        program = short_program(drawing, tolerance)
        fragments = fragments_of([program]) if program in known else all_fragments()
        return Subset(usable_lines(program, fragments), bits=1.0)

    @cache
    def all_fragments() -> list[Fragment]:
        return fragments_of(programs)

    return Prior(space)
