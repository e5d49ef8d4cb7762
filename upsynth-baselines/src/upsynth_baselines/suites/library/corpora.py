"""The corpora of drawings for the benchmarks of library learning: read from the user's files, or generated.

A drawing is a set of strokes, such as lines and circles. Generated ones are built from a few recurring parts.
"""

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

GADGETS = 12
GENERATED_DRAWINGS, QUICK_DRAWINGS = 250, 40


def corpora(options: Options) -> dict[str, list[Drawing]]:
    """Returns the distinct drawings of each corpus, by its name. Repeats would inflate every system's compression."""
    if folder := options.data_under("drawings", "strokes"):
        found = {path.stem: _distinct(read(path)) for path in sorted(folder.glob("*.jsonl"))}
    else:
        rng = Random(options.seed)
        pairs = collages(gadgets(rng), GENERATED_DRAWINGS, rng)
        found = {"faces": _distinct(faces(seed=options.seed)), "gadgets": pairs}
    return {name: drawings[: QUICK_DRAWINGS if options.quick else None] for name, drawings in found.items()}


def _distinct(dataset: Dataset) -> list[Drawing]:
    return list(dict.fromkeys(observation.value for observation in dataset.observations))


def gadgets(rng: Random) -> list[Drawing]:
    """Returns random parts, each a regular polygon with a ring of small circles about a central one."""
    made = []
    for _ in range(GADGETS):
        sides, holes, size = rng.randint(3, 8), rng.randint(3, 6), rng.choice([2, 2.5, 3])
        corners = [cmath.rect(size, math.tau * k / sides) for k in range(sides + 1)]
        centres = [cmath.rect(0.75, math.tau * k / holes) for k in range(holes)]
        edges = [line(a.real, a.imag, b.real, b.imag) for a, b in pairwise(corners)]
        made.append((*edges, *(circle(c.real, c.imag, 0.2) for c in centres), circle(0, 0, rng.choice([0.25, 0.5]))))
    return made


def collages(parts: Sequence[Drawing], count: int, rng: Random) -> list[Drawing]:
    """Returns drawings of two random parts side by side. Their offset is random too, so hardly any two are equal."""
    made = []
    for _ in range(count):
        left, right = rng.choices(parts, k=2)
        (_, left_high), (right_low, _) = bounds(left), bounds(right)  # Points are complex numbers.
        clearance = math.ceil(left_high.real - right_low.real)
        shift = complex(clearance + rng.randint(1, 40) / 4, rng.randint(-20, 20) / 4)
        made.append(drawing_of([*left, *(stroke.placed(1, shift) for stroke in right)]))
    return made


def as_json_lines(drawings: Iterable[Drawing]) -> str:
    return to_json_lines({str(i): drawing for i, drawing in enumerate(drawings)})
