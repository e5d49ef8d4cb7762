"""Generates the smiley faces of Wang and Fan (2020), section 4.1. The y axis points down.

A face has a head, eyes and a mouth, and perhaps glasses. Eyes and mouths are either lines or circles. Four
distributions differ in how often the two are of the same type. In the fifth, "independent", each stroke has an even
chance.
"""

from __future__ import annotations

from random import Random

from upsynth import Dataset, InputError, Observation
from upsynth_library.geometry.strokes import Drawing, circle, drawing_of, line

HEAD = (circle(4, 3, 9),)
EYES = {"line": (line(3, 2, 3, 3), line(5, 2, 5, 3)), "circle": (circle(3, 2.5, 1), circle(5, 2.5, 1))}
MOUTH = {"line": (line(3, 4, 5, 4),), "circle": (circle(4, 4, 2),)}
GLASSES = (circle(3, 2.5, 1.5), circle(5, 2.5, 1.5))

_COHERENT = {"low": (0.4, 0.03), "medium": (0.8, 0.03), "high": (1.0, 0.03), "unitized": (1.0, 1.0)}
"""The chance that the eyes and the mouth are of one type, and the chance of glasses."""

DISTRIBUTIONS = ("independent", *_COHERENT)
MAX_FACES = 100_000


def faces(distribution: str = "high", n: int = 100, seed: int = 0) -> Dataset:
    """Returns `n` faces from the distribution independent, low, medium, high or unitized."""
    if distribution not in DISTRIBUTIONS:
        raise InputError(f"there is no distribution {distribution!r}; choose from {', '.join(DISTRIBUTIONS)}")
    if not 0 < n <= MAX_FACES:
        raise InputError(f"the number of faces must be from 1 to {MAX_FACES:,}, not {n}")
    rng = Random(seed)
    return Dataset([Observation(f"{distribution}-{i:03}", _face(distribution, rng)) for i in range(n)])


def face(eyes: str, mouth: str, glasses: bool = False) -> Drawing:
    """Returns the face whose eyes and mouth are each of the type "line" or "circle"."""
    return drawing_of((*HEAD, *EYES[eyes], *MOUTH[mouth], *(GLASSES if glasses else ())))


def _face(distribution: str, rng: Random) -> Drawing:
    if distribution == "independent":
        features = (*HEAD, *EYES["line"], *EYES["circle"], *MOUTH["line"], *MOUTH["circle"], *GLASSES)
        return drawing_of(stroke for stroke in features if rng.random() < 0.5)
    same_type_chance, glasses_chance = _COHERENT[distribution]
    eyes, other = ("line", "circle") if rng.random() < 0.5 else ("circle", "line")
    mouth = eyes if rng.random() < same_type_chance else other
    return face(eyes, mouth, glasses=rng.random() < glasses_chance)
