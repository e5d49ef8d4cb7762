"""The package's public functions on learned models. The commands under `upsynth library` call these.

A model of the domain `drawing` has a graphics program for each drawing. A model of `library` also has *parts*, the
subroutines that those programs share, and an And-Or grammar from which new drawings are sampled. "The paper" is Wang
and Fan (2020).
"""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from random import Random

from upsynth import InputError, Model, working, write_new_files
from upsynth_library import writing
from upsynth_library.drawing import results as drawing_results
from upsynth_library.geometry.strokes import Drawing
from upsynth_library.library.and_or.coherence import coherence_of
from upsynth_library.library.and_or.sampling import independent_sample
from upsynth_library.library.and_or.tree import Tree
from upsynth_library.library.results import analysis_of
from upsynth_library.solution import Solution

MAX_FIGURE_SAMPLES, MAX_COHERENCE_SAMPLES = 1000, 1_000_000
_DRAWING_RULES, _LIBRARY_RULES = ("commands", "statements"), ("fragments", "subroutines", "freehand")
"""The rules at the root of a model's program. They tell the two domains apart, under whatever name they were loaded."""


def solution_of(model: Model) -> Solution:
    """Returns the library and each drawing's program, from a model of `drawing` or `library`."""
    if model.program.rule in _DRAWING_RULES:
        return drawing_results.solution_of(model)
    _require_library(model, "drawing or library")
    return analysis_of(model).solution


def grammar_of(model: Model) -> Tree:
    """Returns the And-Or grammar of a model of `library`."""
    _require_library(model, "library")
    return analysis_of(model).tree


def expand(model: Model) -> dict[str, Drawing]:
    """Runs each drawing's program."""
    solution = solution_of(model)
    return {name: solution.draw(program) for name, program in solution.programs.items()}


def to_svg_files(model: Model) -> dict[str, str]:
    """Returns each drawing as an SVG document under its own file name, with the parts as symbols."""
    settings = model.settings
    return writing.svg_files(solution_of(model), model.context.pages, settings["tolerance"], settings["y_axis"])


def to_sprite(model: Model) -> str:
    """Returns one SVG document, with a symbol for each part and each drawing."""
    settings = model.settings
    return writing.sprite(solution_of(model), model.context.pages, settings["tolerance"], settings["y_axis"])


def coherence(model: Model, n: int = 1000, seed: int = 0) -> dict[str, dict[str, float]]:
    """Returns the shares of `n` samples that are coherent and that are new, for `sample` and for the paper's method."""
    if not 0 < n <= MAX_COHERENCE_SAMPLES:
        raise InputError(f"the number of samples must be from 1 to {MAX_COHERENCE_SAMPLES:,}, not {n}")
    tree, default_rng, paper_rng = grammar_of(model), Random(seed), Random(seed)
    solution, tolerance = solution_of(model), model.settings["tolerance"]
    drawn = {
        "sample": (analysis_of(model).sample(default_rng, model.settings["novelty"]) for _ in range(n)),
        "independent": (independent_sample(tree, paper_rng) for _ in range(n)),
    }
    return {way: coherence_of(programs, solution, tolerance) for way, programs in drawn.items()}


def figures(folder: str | PathLike[str], samples: int = 100, seed: int = 0) -> list[Path]:
    """Runs the paper's experiments, and writes Figures 3 and 4 with their numbers. No file is replaced."""
    from upsynth_library.library.paper.figures import draw_figures  # Matplotlib is slow to import.

    if not 0 < samples <= MAX_FIGURE_SAMPLES:
        raise InputError(f"the number of samples must be from 1 to {MAX_FIGURE_SAMPLES:,}, not {samples}")
    with working("running the experiments", folders=[Path(folder)]):
        return write_new_files(Path(folder), draw_figures(samples, seed))


def _require_library(model: Model, wanted: str) -> None:
    if model.program.rule not in _LIBRARY_RULES:
        raise InputError(f"this is a model of {model.domain.name}, not of {wanted}")
