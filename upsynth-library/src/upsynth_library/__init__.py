"""Learn programs, a library of parts and a grammar from drawings."""

from upsynth_library.api import coherence, expand, figures, grammar_of, solution_of, to_sprite, to_svg_files
from upsynth_library.geometry.strokes import Drawing, Stroke, circle, curve, drawing_of, line
from upsynth_library.language.statements import Library, Loop, Statement
from upsynth_library.library.and_or.tree import And, Or
from upsynth_library.reading import read
from upsynth_library.reading.stroke_sets import to_json_lines
from upsynth_library.smileys import DISTRIBUTIONS, faces
from upsynth_library.solution import Solution
from upsynth_library.writing import to_svg

__all__ = [
    "DISTRIBUTIONS",
    "And",
    "Drawing",
    "Library",
    "Loop",
    "Or",
    "Solution",
    "Statement",
    "Stroke",
    "circle",
    "coherence",
    "curve",
    "drawing_of",
    "expand",
    "faces",
    "figures",
    "grammar_of",
    "line",
    "read",
    "solution_of",
    "to_json_lines",
    "to_sprite",
    "to_svg",
    "to_svg_files",
]
