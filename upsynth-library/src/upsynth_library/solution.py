"""What either domain has learned, in one form."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from attrs import frozen

from upsynth_library.printing import program_json, tokens
from upsynth_library.statements import Library, Program, run, stroke_by_stroke
from upsynth_library.strokes import Drawing, drawing_of


@frozen(eq=False)
class Solution:
    """A library, and each drawing with its program, by name."""

    library: Library
    drawings: Mapping[str, Drawing]
    programs: Mapping[str, Program]
    paper: bool

    def draw(self, program: Program) -> Drawing:
        """Runs a program with this library."""
        return drawing_of(run(program, self.library.shapes))

    @cached_property
    def alike(self) -> list[list[str]]:
        """The names of each distinct drawing."""
        names: dict[Drawing, list[str]] = {}
        for name, drawing in self.drawings.items():
            names.setdefault(drawing, []).append(name)
        return list(names.values())

    @cached_property
    def sizes(self) -> dict[str, Any]:
        """The data beside its description, in which the library always counts."""
        bodies = self.library.bodies.values()
        strokes = sum(map(len, self.drawings.values()))
        lines = sum(map(len, (*self.programs.values(), *bodies)))
        return {
            "strokes": strokes,
            "lines": lines,
            "library_lines": sum(map(len, bodies)),
            "strokes_a_line": strokes / lines if lines else 1.0,
            "stroke_tokens": sum(tokens(stroke_by_stroke(each)) for each in self.drawings.values()),
            "tokens": sum(map(tokens, (*self.programs.values(), *bodies))),
        }

    def sizes_text(self) -> str:
        sizes = self.sizes
        library = f", {sizes['library_lines']:,} of them in the library" * bool(sizes["library_lines"])
        return (
            f"{sizes['strokes']:,} strokes in {sizes['lines']:,} lines{library}: {sizes['strokes_a_line']:.2f} strokes "
            f"a line\n{sizes['tokens']:,} tokens, against {sizes['stroke_tokens']:,} stroke by stroke"
        )

    def json(self) -> dict[str, Any]:
        return {
            "library": {name: program_json(body) for name, body in self.library.subroutines},
            "programs": {name: program_json(program) for name, program in self.programs.items()},
            "sizes": self.sizes,
        }


def label(names: list[str]) -> str:
    return names[0] + f" and {len(names) - 1:,} more" * (len(names) > 1)
