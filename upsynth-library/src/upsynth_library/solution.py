"""What the domain `drawing` or `library` has learned, in one form for both.

Each drawing, a set of strokes, has a graphics program that redraws it. The programs may call a library of subroutines,
which is empty in the domain `drawing`.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from attrs import frozen

from upsynth import Model
from upsynth_library.geometry.strokes import Drawing, drawing_of
from upsynth_library.language.printing import program_json, tokens
from upsynth_library.language.statements import Library, Program, run, stroke_by_stroke
from upsynth_library.settings import is_paper


@frozen(eq=False)
class Solution:
    """A library, and each drawing with its program, by name.

    `paper` is whether programs are printed in the notation of Wang and Fan (2020). `tolerance` is None if the programs
    redraw the drawings exactly. For drawings made by hand, it is the typical distance between a pen stroke and what its
    program draws, as a share of the drawing's size.
    """

    library: Library
    drawings: Mapping[str, Drawing]
    programs: Mapping[str, Program]
    paper: bool
    tolerance: float | None = None

    @classmethod
    def of(cls, model: Model, library: Library, programs: Iterable[Program]) -> Solution:
        """Returns a model's solution, given its library and a program for each of its observations."""
        drawings = {observation.name: observation.value for observation in model.observations}
        names = (observation.name for observation in model.observations)
        # The program of a freehand model is freehand(library, tolerance, call counts).
        tolerance = model.program.args[1] if model.context.freehand else None
        return cls(library, drawings, dict(zip(names, programs, strict=True)), is_paper(model.settings), tolerance)

    def draw(self, program: Program) -> Drawing:
        """Runs a program with this library."""
        return drawing_of(run(program, self.library.shapes))

    @cached_property
    def redrawn(self) -> Mapping[str, Drawing]:
        """What each program draws. For exact drawings that is the drawing itself, without the programs' rounding."""
        if self.tolerance is None:
            return self.drawings
        return {name: self.draw(program) for name, program in self.programs.items()}

    @cached_property
    def name_groups(self) -> list[list[str]]:
        """For each distinct drawing, the names under which it occurs."""
        names: dict[Drawing, list[str]] = {}
        for name, drawing in self.drawings.items():
            names.setdefault(drawing, []).append(name)
        return list(names.values())

    @cached_property
    def sizes(self) -> dict[str, Any]:
        """The sizes of the data and of its description, which includes the library."""
        bodies = self.library.bodies.values()
        strokes = sum(map(len, self.drawings.values()))
        lines = sum(map(len, (*self.programs.values(), *bodies)))
        return {
            "strokes": strokes,
            "lines": lines,
            "library_lines": sum(map(len, bodies)),
            "strokes_a_line": strokes / lines if lines else 1.0,
            "stroke_tokens": sum(tokens(stroke_by_stroke(drawing)) for drawing in self.drawings.values()),
            "tokens": sum(map(tokens, (*self.programs.values(), *bodies))),
        }

    def sizes_text(self) -> str:
        sizes = self.sizes
        library = f", {sizes['library_lines']:,} of them in the library" if sizes["library_lines"] else ""
        text = (
            f"{sizes['strokes']:,} strokes in {sizes['lines']:,} lines{library}: {sizes['strokes_a_line']:.2f} strokes "
            f"a line\n{sizes['tokens']:,} tokens, against {sizes['stroke_tokens']:,} stroke by stroke"
        )
        if self.tolerance is None:
            return text
        return f"{text}\ndrawn by hand, so redrawn with a learned tolerance: {self.tolerance:.1%} of a drawing's size"

    def json(self) -> dict[str, Any]:
        return {
            "library": {name: program_json(body) for name, body in self.library.subroutines},
            "programs": {name: program_json(program) for name, program in self.programs.items()},
            "sizes": self.sizes,
            **({} if self.tolerance is None else {"tolerance": self.tolerance}),
        }


def group_label(names: list[str]) -> str:
    """Returns a label for the names of one drawing, such as "a and 3 more"."""
    return f"{names[0]} and {len(names) - 1:,} more" if len(names) > 1 else names[0]
