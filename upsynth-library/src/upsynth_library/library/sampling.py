"""New drawings from the And-Or grammar."""

from __future__ import annotations

import math
from bisect import bisect
from collections.abc import Iterator
from random import Random

import numpy as np

from upsynth_library.library.and_or import And, Or, Tree, derive
from upsynth_library.statements import Program, Shapes, run
from upsynth_library.strokes import Drawing, bounds

Cells = set[complex]

TRIES = 60
"""Swaps that are tried for one sample."""
CELLS = 40
"""Strokes touch if they are in neighbouring cells of a grid with this many along the drawing's longer side."""
LIKE = 0.125
"""Two things take the same room if their boxes' corners are this near, as a share of the diagonal."""
_NEIGHBOURS = [complex(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)]
_STEPS = np.linspace(0, 1, 4 * CELLS)
"""Even on a circle that fills the drawing, these points miss no cell."""


def independent(tree: Tree, rng: Random) -> Program:
    """As the paper has it: each choice is made afresh."""
    return derive(tree, lambda node: rng.choices(range(len(node.counts)), node.counts)[0])


def dependent(tree: Tree, shapes: Shapes, novelty: float, rng: Random) -> Program:
    """Choices that some drawing made together. With the chance `novelty`, one gives way to another that fits."""
    swaps = (_swapped(tree, shapes, rng) for _ in range(TRIES if rng.random() < novelty else 0))
    return next(filter(None, swaps), None) or _program(tree, _maker(tree, rng))


def _maker(tree: Tree, rng: Random) -> int:
    """One of the drawings that reach the tree, by its place in the masks."""
    node = next(_choices(tree), None)
    makers = sum(node.makers) if node else 1
    rank = rng.randrange(makers.bit_count())
    return bisect(range(makers.bit_length()), rank, key=lambda i: (makers & (2 << i) - 1).bit_count())


def _made(node: Or, maker: int) -> int | None:
    return next((i for i, makers in enumerate(node.makers) if makers >> maker & 1), None)


def _choices(tree: Tree, maker: int = 0) -> Iterator[Or]:
    """The Or nodes that a drawing passes, from the top."""
    if isinstance(tree, Or):
        yield tree
        yield from _choices(tree.choices[_made(tree, maker) or 0], maker)
    elif isinstance(tree, And):
        for part in tree.parts:
            yield from _choices(part, maker)


def _program(tree: Tree, maker: int) -> Program:
    return derive(tree, lambda node: _made(node, maker) or 0)


def _swapped(tree: Tree, shapes: Shapes, rng: Random) -> Program | None:
    host = _maker(tree, rng)
    if not (nodes := list(_choices(tree, host))):
        return None
    node = rng.choice(nodes)
    donor = _maker(node, rng)
    old, new = _program(node, host), _program(node, donor)
    kept = [line for line in _program(tree, host) if line not in old]
    left = [line for line in _program(tree, donor) if line not in new]
    if not (old and new and kept) or _made(node, host) == _made(node, donor) or kept == left:
        return None
    gone, come, around, behind = (run(each, shapes) for each in (old, new, kept, left))
    (low, high), (least, most) = bounds(gone), bounds(come)
    if max(abs(low - least), abs(high - most)) > LIKE * abs(high - low):
        return None
    low, high = bounds(gone + around)
    cell = max((high - low).real, (high - low).imag) / CELLS or 1.0
    return (*kept, *new) if _fits(*(_cells(each, cell) for each in (gone, come, around, behind))) else None


def _fits(gone: Cells, come: Cells, around: Cells, behind: Cells) -> bool:
    """Whether whole objects change places, and all that was inside another still is.

    `come` is to replace `gone` among the strokes `around`, and leaves those `behind` in its own drawing.
    """
    return (
        not (_touch(come, around) or _touch(gone, around) or _touch(come, behind))
        and _inside(around, come) == _inside(around, gone)
        and (_inside(come, around) == come) == (_inside(gone, around) == gone)
    )


def _touch(these: Cells, those: Cells) -> bool:
    return any(place + step in those for place in these for step in _NEIGHBOURS)


def _inside(these: Cells, walls: Cells) -> Cells:
    """The cells that have a wall on all four sides."""
    for turn in 1, 1j, -1, -1j:
        farthest = {wall.imag: wall.real for wall in sorted((each * turn for each in walls), key=lambda z: z.real)}
        these = {each for each in these if (each * turn).real < farthest.get((each * turn).imag, -math.inf)}
    return these


def _cells(strokes: Drawing, cell: float) -> Cells:
    cells: Cells = set()
    t, s = _STEPS, 1 - _STEPS
    for a, d, radius, controls in strokes:
        b, c = controls or ((2 * a + d) / 3, (a + 2 * d) / 3)
        points = s**3 * a + 3 * s * t * (s * b + t * c) + t**3 * d + radius * np.exp(2j * np.pi * t)
        cells.update(np.round(points / cell).tolist())
    return cells
