"""The domain's part of the HTML report: the example pictures with their parses drawn over them, and new samples."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from upsynth import Cell, Model, NoProgramError, Picture, Section, sample
from upsynth_vision import rendering
from upsynth_vision.scene import Scene

MOST_SHOWN = 200
SAMPLES = 8


def sections(model: Model, shape_names: Callable[[Model, Scene, Any], Sequence[str]]) -> list[Section]:
    """Returns the sections. Given a picture's hidden input, `shape_names` returns the program's name for each shape."""
    pictures: list[tuple[Cell, ...]] = []
    for observation, hidden in zip(model.observations[:MOST_SHOWN], model.inputs, strict=False):
        scene = observation.value
        bits = model.objective.score(model.program, [hidden], [scene])
        caption = f"{Path(observation.name).name}\n{bits.inputs + bits.noise:,.1f} bits"
        pictures.append((rendering.overlay(scene, shape_names(model, scene, hidden), caption),))
    note = "Copies of one outline share a colour. A label is the part that a shape plays in the program."
    if len(model.observations) > MOST_SHOWN:
        note += f" These are the first {MOST_SHOWN} pictures of {len(model.observations):,}."
    found = [Section("Pictures", pictures, note=note)]
    with suppress(NoProgramError):  # A report is still worth having when no new picture meets the program.
        drawn = [(Picture(rendering.png(scene), "image/png"),) for scene in sample(model, SAMPLES, seed=model.seed)]
        found.append(Section("New samples", drawn, note="Drawn from the program."))
    return found
