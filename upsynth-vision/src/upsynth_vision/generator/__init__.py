"""Generates example pictures for numbered two-class problems, by rejection sampling.

`PROBLEMS` has the 23 problems of the Synthetic Visual Reasoning Test (SVRT), which are drawn on a `Canvas`. `CONCEPTS`
has further problems, which are drawn on a `Page` as if by hand. Each has a function that lays out a picture of either
class, or raises `NoRoomError`. The picture is then started again.
"""

from __future__ import annotations

from contextlib import suppress
from random import Random

from PIL import Image

from upsynth import InputError
from upsynth_vision.generator.canvas import Canvas, NoRoomError
from upsynth_vision.generator.concepts import CONCEPTS
from upsynth_vision.generator.held_out import HELD_OUT
from upsynth_vision.generator.page import Page
from upsynth_vision.generator.problems import PROBLEMS
from upsynth_vision.layout import SIDE
from upsynth_vision.rendering import draw

__all__ = ["CONCEPTS", "HELD_OUT", "PROBLEMS", "generate"]

MOST_PICTURES = 10_000


def generate(problem: int, count: int, seed: int = 0) -> dict[str, list[Image.Image]]:
    """Returns `count` pictures under "positive", and as many under "negative". A larger count only adds pictures."""
    if problem not in PROBLEMS and problem not in CONCEPTS:
        raise InputError(f"there is no problem {problem}: they run from 1 to {max(CONCEPTS)}")
    if not 1 <= count <= MOST_PICTURES:
        raise InputError(f"cannot draw {count} pictures a class: ask for 1 to {MOST_PICTURES:,}")
    return {
        label: [_picture(problem, positive, Random(f"{problem} {label} {seed} {i}")) for i in range(count)]
        for label, positive in (("positive", True), ("negative", False))
    }


def _picture(problem: int, positive: bool, rng: Random) -> Image.Image:
    while True:
        with suppress(NoRoomError):
            if problem in CONCEPTS:
                page = Page(rng)
                CONCEPTS[problem].layout(page, positive)
                return page.scan()
            canvas = Canvas(rng)
            PROBLEMS[problem].layout(canvas, positive)
            return draw(SIDE, SIDE, canvas.curves)
