"""Samples graphics programs from an And-Or tree that was induced from some drawings.

An And node draws all of its children, an Or node draws one, and a leaf is a line of a program. Each Or node records, as
a bit mask for each choice, which drawings of the data made that choice. A sample can therefore make every choice
independently, copy those of one drawing, or give one drawing, the *host*, a choice from another, the *donor*.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from random import Random

from upsynth_library.geometry.bitsets import listed_members
from upsynth_library.geometry.raster import cell_size, cells_of, dilated_cells_of, enclosed, surrounds
from upsynth_library.geometry.strokes import bounds
from upsynth_library.language.statements import Library, Program, run
from upsynth_library.library.and_or.analogies import Analogies
from upsynth_library.library.and_or.tree import And, Or, Tree, derive

STRICT_ANALOGY_TRIES, ANALOGY_TRIES, SWAP_TRIES = 100, 150, 60
"""The attempts at one new sample, in order: analogies whose strokes all co-occur, any analogies, and swaps."""
SAME_BOX = 0.125
"""Two choices take the same room if their boxes' corners are this near, as a share of the diagonal."""


def independent_sample(tree: Tree, rng: Random) -> Program:
    """Makes each choice independently, with its frequency in the data, as Wang and Fan (2020) do."""
    return derive(tree, lambda node: rng.choices(range(len(node.counts)), node.counts)[0])


def observed_sample(tree: Tree, rng: Random) -> Program:
    """Makes the choices of one random drawing of the data."""
    return _derived_by(tree, _random_drawing(tree, rng))


def novel_sample(tree: Tree, library: Library, analogies: Analogies, rng: Random) -> Program | None:
    """Returns a drawing with a part of another: by analogy or, failing that, by swapping one choice of the tree."""
    attempts = chain(
        (analogies.attempt(rng, must_co_occur=True) for _ in range(STRICT_ANALOGY_TRIES)),
        (analogies.attempt(rng, must_co_occur=False) for _ in range(ANALOGY_TRIES)),
        (_swapped(tree, library, rng) for _ in range(SWAP_TRIES)),
    )
    return next(filter(None, attempts), None)


def _random_drawing(tree: Tree, rng: Random) -> int:
    """Returns the index, in the masks of `Or.makers`, of one of the drawings that reach this tree."""
    node = next(_choice_points(tree), None)
    return rng.choice(listed_members(sum(node.makers))) if node else 0


def _choice_of(node: Or, drawing: int) -> int:
    """Returns the index of the choice that the drawing made."""
    return next((i for i, makers in enumerate(node.makers) if makers >> drawing & 1), 0)


def _choice_points(tree: Tree, drawing: int = 0) -> Iterator[Or]:
    """Yields the Or nodes that a drawing passes, from the top."""
    if isinstance(tree, Or):
        yield tree
        yield from _choice_points(tree.choices[_choice_of(tree, drawing)], drawing)
    elif isinstance(tree, And):
        for part in tree.parts:
            yield from _choice_points(part, drawing)


def _derived_by(tree: Tree, drawing: int) -> Program:
    """Returns the lines that the tree gives with one drawing's choices."""
    return derive(tree, lambda node: _choice_of(node, drawing))


def _swapped(tree: Tree, library: Library, rng: Random) -> Program | None:
    """Returns a random host drawing with a donor's choice at one Or node, if that fits."""
    host = _random_drawing(tree, rng)
    if not (nodes := list(_choice_points(tree, host))):
        return None
    node = rng.choice(nodes)
    donor = _random_drawing(node, rng)
    old, new = _derived_by(node, host), _derived_by(node, donor)
    host_rest = tuple(line for line in _derived_by(tree, host) if line not in old)
    donor_rest = tuple(line for line in _derived_by(tree, donor) if line not in new)
    if not (old and new and host_rest) or _choice_of(node, host) == _choice_of(node, donor) or host_rest == donor_rest:
        return None
    return (*host_rest, *new) if _fits(library, old, new, host_rest, donor_rest) else None


def _fits(library: Library, old: Program, new: Program, host_rest: Program, donor_rest: Program) -> bool:
    """Returns whether `old` and `new` take the same room, touch nothing else, and enclose the same strokes.

    `host_rest` is the rest of the drawing that has `old`, and `donor_rest` of the one that has `new`.
    """
    old_strokes, new_strokes = run(old, library.shapes), run(new, library.shapes)
    (low, high), (new_low, new_high) = bounds(old_strokes), bounds(new_strokes)
    if max(abs(low - new_low), abs(high - new_high)) > SAME_BOX * abs(high - low):
        return False
    host_strokes, donor_strokes = run(host_rest, library.shapes), run(donor_rest, library.shapes)
    side = cell_size(old_strokes + host_strokes)
    old_cells, new_cells = cells_of(old_strokes, side), cells_of(new_strokes, side)
    near_host, near_donor = dilated_cells_of(host_strokes, side), dilated_cells_of(donor_strokes, side)
    if old_cells & near_host or new_cells & (near_host | near_donor):
        return False
    host_cells = cells_of(host_strokes, side)
    encloses_the_same = enclosed(host_cells, walls=new_cells) == enclosed(host_cells, walls=old_cells)
    return encloses_the_same and surrounds(host_cells, new_cells) == surrounds(host_cells, old_cells)
