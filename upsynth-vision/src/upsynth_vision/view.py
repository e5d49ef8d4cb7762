"""The domain's part of a report: each picture with its parse and roles laid over it, and new samples."""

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


def sections(model: Model, parts: Callable[[Model, Scene, Any], Sequence[str]]) -> list[Section]:
    """`parts` gives the part that each shape plays, or "" for none."""
    pictures: list[tuple[Cell, ...]] = []
    for observation, hidden in list(zip(model.observations, model.inputs, strict=True))[:MOST_SHOWN]:
        bits = model.objective.score(model.program, [hidden], [observation.value])
        caption = f"{Path(observation.name).name}\n{bits.inputs + bits.noise:,.1f} bits"
        pictures.append((rendering.overlay(observation.value, parts(model, observation.value, hidden), caption),))
    note = "Copies of one outline share a colour. A label is the part that a shape plays in the program."
    if len(model.observations) > MOST_SHOWN:
        note += f" These are the first {MOST_SHOWN} pictures of {len(model.observations):,}."
    found = [Section("Pictures", pictures, note=note)]
    with suppress(NoProgramError):  # A report is still worth having when the program is too tight to draw from.
        drawn = [(Picture(rendering.png(scene), "image/png"),) for scene in sample(model, SAMPLES, seed=model.seed)]
        found.append(Section("New samples", drawn, note="Drawn from the program."))
    return found
