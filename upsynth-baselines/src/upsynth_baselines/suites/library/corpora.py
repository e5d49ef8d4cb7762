"""Corpora of drawings: the user's, or generated ones."""

from __future__ import annotations

import cmath
import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from random import Random

from upsynth import Dataset
from upsynth_baselines.trials import Options
from upsynth_library import Drawing, circle, drawing_of, faces, line, read, to_json_lines
from upsynth_library.geometry.strokes import bounds

QUICK_DRAWINGS = 40


def corpora(options: Options) -> dict[str, list[Drawing]]:
    """Each corpus's distinct drawings. A repeated drawing would only flatter every system."""
    if folder := options.data_under("drawings", "strokes"):
        found = {path.stem: _drawings(read(path)) for path in sorted(folder.glob("*.jsonl"))}
    else:
        rng = Random(options.seed)
        found = {"faces": _drawings(faces(seed=options.seed)), "gadgets": collages(gadgets(rng), 250, rng)}
    return {name: drawings[: QUICK_DRAWINGS if options.quick else None] for name, drawings in found.items()}


def _drawings(dataset: Dataset) -> list[Drawing]:
    return list(dict.fromkeys(observation.value for observation in dataset.observations))


def gadgets(rng: Random) -> list[Drawing]:
    """Polygons with a ring of holes, about a hub."""
    made = []
    for _ in range(12):
        sides, holes, size = rng.randint(3, 8), rng.randint(3, 6), rng.choice([2, 2.5, 3])
        corners = [cmath.rect(size, math.tau * k / sides) for k in range(sides + 1)]
        centres = [cmath.rect(0.75, math.tau * k / holes) for k in range(holes)]
        edges = [line(a.real, a.imag, b.real, b.imag) for a, b in pairwise(corners)]
        made.append((*edges, *(circle(c.real, c.imag, 0.2) for c in centres), circle(0, 0, rng.choice([0.25, 0.5]))))
    return made


def collages(parts: Sequence[Drawing], count: int, rng: Random) -> list[Drawing]:
    """Two parts side by side at a random offset, so that a corpus of any size has hardly a drawing twice."""
    made = []
    for _ in range(count):
        left, right = rng.choices(parts, k=2)
        clear = math.ceil(bounds(left)[1].real - bounds(right)[0].real)
        shift = complex(clear + rng.randint(1, 40) / 4, rng.randint(-20, 20) / 4)
        made.append(drawing_of([*left, *(stroke.placed(1, shift) for stroke in right)]))
    return made


def as_json_lines(drawings: Iterable[Drawing]) -> str:
    return to_json_lines({str(i): drawing for i, drawing in enumerate(drawings)})
