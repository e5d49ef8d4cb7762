"""New drawings from the And-Or grammar."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from random import Random

from upsynth_library.library.analogies import Analogies
from upsynth_library.library.and_or import And, Or, Tree, derive
from upsynth_library.library.cells import cell_for, cells_of, fills, halo_of, inside
from upsynth_library.statements import Library, Program, run
from upsynth_library.strokes import bounds

TOGETHER, ANALOGIES, SWAPS = 100, 150, 60
"""The tries for one new sample: analogies whose strokes all occur together, any analogies, and then swaps."""
LIKE = 0.125
"""Two things take the same room if their boxes' corners are this near, as a share of the diagonal."""


def independent(tree: Tree, rng: Random) -> Program:
    """As the paper has it: each choice is made afresh."""
    return derive(tree, lambda node: rng.choices(range(len(node.counts)), node.counts)[0])


def dependent(tree: Tree, rng: Random) -> Program:
    """Choices that some drawing made together."""
    return _program(tree, _maker(tree, rng))


def novel(tree: Tree, library: Library, analogies: Analogies, rng: Random) -> Program | None:
    """A drawing with a part of another. Where no analogy is found, a choice gives way to one that fits in its room."""
    tries = chain(
        (analogies.attempt(rng, together=i < TOGETHER) for i in range(TOGETHER + ANALOGIES)),
        (_swapped(tree, library, rng) for _ in range(SWAPS)),
    )
    return next(filter(None, tries), None)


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
    cell = cell_for(run(old + kept, library.shapes))
    gone, come, around = (cells_of(run(each, library.shapes), cell) for each in (old, new, kept))
    near, home = (halo_of(run(each, library.shapes), cell) for each in (kept, left))
    return (
        not (gone & near or come & near or come & home)
        and inside(around, come) == inside(around, gone)
        and fills(come, around) == fills(gone, around)
    )


@lru_cache(maxsize=4096)
def _box(library: Library, program: Program) -> tuple[complex, complex]:
    return bounds(run(program, library.shapes))
