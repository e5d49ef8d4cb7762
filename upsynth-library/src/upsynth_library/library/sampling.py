"""New drawings from the And-Or grammar."""

from __future__ import annotations

import math
from bisect import bisect
from collections.abc import Iterator
from functools import lru_cache
from random import Random

import numpy as np

from upsynth_library.library.and_or import And, Or, Tree, derive
from upsynth_library.statements import Library, Program, Statement, run
from upsynth_library.strokes import bounds

Cells = frozenset[complex]

TRIES = 60
"""Swaps that are tried for one sample."""
CELLS = 40
"""Strokes touch if they are in neighbouring cells of a grid with this many along the drawing's longer side."""
LIKE = 0.125
"""Two things take the same room if their boxes' corners are this near, as a share of the diagonal."""
_NEIGHBOURS = [complex(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)]
_T = np.linspace(0, 1, 4 * CELLS)
"""Even on a circle that fills the drawing, these steps miss no cell."""
_ALONG = np.array([*(math.comb(3, k) * _T**k * (1 - _T) ** (3 - k) for k in range(4)), np.exp(2j * np.pi * _T)])
"""The weights of a stroke's four points and its radius, at each step."""


def independent(tree: Tree, rng: Random) -> Program:
    """As the paper has it: each choice is made afresh."""
    return derive(tree, lambda node: rng.choices(range(len(node.counts)), node.counts)[0])


def dependent(tree: Tree, library: Library, novelty: float, rng: Random) -> Program:
    """Choices that some drawing made together. With the chance `novelty`, one gives way to another that fits."""
    swaps = (_swapped(tree, library, rng) for _ in range(TRIES if rng.random() < novelty else 0))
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


def _swapped(tree: Tree, library: Library, rng: Random) -> Program | None:
    host = _maker(tree, rng)
    if not (nodes := list(_choices(tree, host))):
        return None
    node = rng.choice(nodes)
    donor = _maker(node, rng)
    old, new = _program(node, host), _program(node, donor)
    kept = tuple(line for line in _program(tree, host) if line not in old)
    left = tuple(line for line in _program(tree, donor) if line not in new)
    if not (old and new and kept) or _made(node, host) == _made(node, donor) or kept == left:
        return None
    return (*kept, *new) if _fits(library, old, new, kept, left) else None


def _fits(library: Library, old: Program, new: Program, kept: Program, left: Program) -> bool:
    """Whether `new`, which leaves the lines `left` in its own drawing, can stand for `old` among those `kept`.

    Both must be whole objects that touch nothing else and take the same room, and what was enclosed must stay so.
    """
    (low, high), (least, most) = _box(library, old), _box(library, new)
    if max(abs(low - least), abs(high - most)) > LIKE * abs(high - low):
        return False
    low, high = _box(library, old + kept)
    cell = max((high - low).real, (high - low).imag) / CELLS or 1.0

    def cells(program: Program) -> Cells:
        return frozenset().union(*(_cells(library, line, cell) for line in program))

    gone, come, around = cells(old), cells(new), cells(kept)
    return (
        not (_touch(gone, around) or _touch(come, around) or _touch(come, cells(left)))
        and _inside(around, come) == _inside(around, gone)
        and (_inside(come, around) == come) == (_inside(gone, around) == gone)
    )


@lru_cache(maxsize=4096)
def _box(library: Library, program: Program) -> tuple[complex, complex]:
    return bounds(run(program, library.shapes))


@lru_cache(maxsize=1024)
def _cells(library: Library, line: Statement, cell: float) -> Cells:
    strokes = run([line], library.shapes)
    rows = [(a, *(bends or ((2 * a + d) / 3, (a + 2 * d) / 3)), d, radius) for a, d, radius, bends in strokes]
    return frozenset(np.unique(np.round(np.array(rows) @ _ALONG / cell)).tolist())


def _touch(these: Cells, those: Cells) -> bool:
    return any(each + step in those for each in these for step in _NEIGHBOURS)


def _inside(these: Cells, walls: Cells) -> Cells:
    """The cells that have a wall on all four sides."""
    for turn in 1, 1j, -1, -1j:
        farthest = {wall.imag: wall.real for wall in sorted((each * turn for each in walls), key=lambda z: z.real)}
        these = frozenset(z for z in these if (z * turn).real < farthest.get((z * turn).imag, -math.inf))
    return these
