"""This domain's part of a report: the parts, the And-Or tree, new samples, and the drawings redrawn."""

from __future__ import annotations

from collections import Counter
from random import Random

from upsynth import Picture, Section
from upsynth_library.library.and_or import And, Or, Tree, children, derive
from upsynth_library.pictures import COLOURS, FAINT, Painter
from upsynth_library.solution import Solution
from upsynth_library.statements import Statement

SAMPLES = 16
LEAVES = 16
"""The most that a tree shows side by side."""
_COLUMN, _ROW, _THUMB = 84, 72, 76


def sections(solution: Solution, tree: Tree, painter: Painter) -> list[Section]:
    rng = Random(0)
    samples = [painter.picture([(solution.draw(derive(tree, rng)), COLOURS[0])]) for _ in range(SAMPLES)]
    picture = Picture(tree_svg(tree, solution, painter).encode(), "image/svg+xml")
    note = "An And node draws all of its parts, and an Or node one. Dots mark a branch that is cut short."
    return [
        _parts(solution, painter),
        Section("And-Or grammar", ((picture,),), note=note),
        Section("Samples from the grammar", (tuple(samples),)),
        painter.reconstructions(solution),
    ]


def _parts(solution: Solution, painter: Painter) -> Section:
    library = solution.library
    calls = Counter(line.draw for each in (*solution.programs.values(), *library.bodies.values()) for line in each)
    thumbnails = tuple(
        painter.picture([(strokes, COLOURS[1])], 96, f"{name}: {calls[name]:,} call{'s' * (calls[name] != 1)}")
        for name, strokes in library.shapes.items()
    )
    return Section("Parts", (thumbnails,), note="" if thumbnails else "No subroutine pays for itself.")


def tree_svg(tree: Tree, solution: Solution, painter: Painter) -> str:
    """The grammar from the top down. Each leaf is shown in its place, over a drawing that it could be part of."""
    marks: list[str] = []
    columns = rows = 0

    def place(node: Tree, level: int, room: int, around: tuple[Statement, ...]) -> float:
        nonlocal columns, rows
        below, y = _shown(node, room), 24 + level * _ROW
        if not below:
            x, columns, rows = (columns + 0.5) * _COLUMN, columns + 1, max(rows, level)
            layers = [(solution.draw(around), FAINT), (solution.draw(derive(node)), COLOURS[1])]
            marks.append(painter.svg(layers, _THUMB, f' x="{x - _THUMB / 2}" y="{y - 12}"'))
            caption = "..." if children(node) else "nothing" if node == And(()) else ""
            marks.append(f'<text x="{x}" y="{y + _THUMB}">{caption}</text>')
            return x
        xs = []
        for i, (share, child, width) in enumerate(below):
            others = [part for j, (_, part, _) in enumerate(below) if j != i and isinstance(node, And)]
            xs.append(x := place(child, level + 1, width, (*around, *derive(And(tuple(others))))))
            marks.append(
                f'<text x="{x + 4}" y="{y + _ROW - 18}" text-anchor="start">{share.replace("<", "&lt;")}</text>'
            )
        x, name = (xs[0] + xs[-1]) / 2, type(node).__name__ + " ..." * (len(below) < len(children(node)))
        edges = "".join(f"M{x} {y}V{y + _ROW / 2 - 6}H{each}V{y + _ROW - 12}" for each in xs)
        marks.append(
            f'<path d="{edges}" fill="none" stroke="#8791a1"/><rect x="{x - 24}" y="{y - 12}" width="48" height="24" '
            f'rx="{12 if isinstance(node, Or) else 3}" fill="{COLOURS[2 if isinstance(node, Or) else 0]}"/>'
            f'<text x="{x}" y="{y + 4}" fill="#fff">{name}</text>'
        )
        return x

    place(tree, 0, LEAVES, ())
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{columns * _COLUMN}" height="{rows * _ROW + _THUMB + 36}" '
        f'font-family="sans-serif" font-size="12" text-anchor="middle"><rect width="100%" height="100%" fill="#fff"/>'
        f"{''.join(marks)}</svg>\n"
    )


def _shown(node: Tree, room: int) -> list[tuple[str, Tree, int]]:
    """The children to draw in `room` leaves, each with its own room. With none, the node is drawn as a leaf."""
    below = children(node)
    if isinstance(node, Or) and room > 1 and _leaves(node) > room:
        below = below[: max(2, room // 4)]
    if len(below) > room:
        return []
    rooms, wanted = [1] * len(below), [_leaves(child) for _, child in below]
    for _ in range(room - len(below) if below else 0):
        rooms[min(range(len(below)), key=lambda i: (rooms[i] >= wanted[i], rooms[i]))] += 1
    return [(share, child, each) for (share, child), each in zip(below, rooms, strict=True)]


def _leaves(node: Tree) -> int:
    return sum(_leaves(child) for _, child in children(node)) or 1
