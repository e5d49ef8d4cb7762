"""What the commands do, as functions."""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from random import Random

from upsynth import InputError, Model, working, write_new_files
from upsynth_library import writing
from upsynth_library.drawing import results as drawing_results
from upsynth_library.library import results as library_results
from upsynth_library.library.and_or import Tree
from upsynth_library.library.coherence import shares
from upsynth_library.library.sampling import independent
from upsynth_library.pages import opened
from upsynth_library.solution import Solution
from upsynth_library.strokes import Drawing

MOST_SAMPLES, MOST_MEASURED = 1000, 1_000_000


def solution_of(model: Model) -> Solution:
    """The library and each drawing's program, from a model of `drawing` or `library`."""
    if model.program.rule in ("commands", "statements"):
        return drawing_results.solution_of(model)
    _require_library(model, "drawing or library")
    return library_results.solution_of(model)


def grammar_of(model: Model) -> Tree:
    """The And-Or grammar of a model of `library`."""
    _require_library(model, "library")
    return library_results.tree_of(model)


def expand(model: Model) -> dict[str, Drawing]:
    """Runs each drawing's program."""
    solution = solution_of(model)
    return {name: solution.draw(program) for name, program in solution.programs.items()}


def to_svg_files(model: Model) -> dict[str, str]:
    """Each drawing as an SVG document under its own file name, with the parts as symbols."""
    settings = model.settings
    return writing.svg_files(solution_of(model), opened(model.context).pages, settings["tolerance"], settings["y_axis"])


def to_sprite(model: Model) -> str:
    """One SVG document, with a symbol for each part and each drawing."""
    settings = model.settings
    return writing.sprite(solution_of(model), opened(model.context).pages, settings["tolerance"], settings["y_axis"])


def coherence(model: Model, n: int = 1000, seed: int = 0) -> dict[str, dict[str, float]]:
    """The shares of `n` samples whose parts occur together in the data, and that are new, beside the paper's way."""
    if not 0 < n <= MOST_MEASURED:
        raise InputError(f"the number of samples must be from 1 to {MOST_MEASURED:,}, not {n}")
    tree, ours, papers = grammar_of(model), Random(seed), Random(seed)
    drawn = {
        "sample": (library_results.sample(model, ours, model.settings["novelty"]) for _ in range(n)),
        "independent": (independent(tree, papers) for _ in range(n)),
    }
    return {way: shares(each, solution_of(model), model.settings["tolerance"]) for way, each in drawn.items()}


def figures(folder: str | PathLike[str], samples: int = 100, seed: int = 0) -> list[Path]:
    """Runs the paper's experiments, and writes Figures 3 and 4 with their numbers. No file is replaced."""
    from upsynth_library.plots import draw_figures  # Matplotlib is slow to import.

    if not 0 < samples <= MOST_SAMPLES:
        raise InputError(f"the number of samples must be from 1 to {MOST_SAMPLES:,}, not {samples}")
    with working("running the experiments", folders=[Path(folder)]):
        return write_new_files(Path(folder), draw_figures(samples, seed))


def _require_library(model: Model, wanted: str) -> None:
    if model.program.rule not in ("fragments", "subroutines"):
        raise InputError(f"this is a model of {model.domain.name}, not of {wanted}")
