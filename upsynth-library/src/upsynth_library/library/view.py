"""The report of the domain `library`: the parts, the And-Or tree, new samples, and the drawings redrawn."""

from __future__ import annotations

from random import Random

from attrs import evolve

from upsynth import Cell, Model, Picture, Section, Span
from upsynth_library.language.statements import Program, Statement, run
from upsynth_library.library import results
from upsynth_library.library.and_or.tree import And, Or, Tree, children, derive
from upsynth_library.pictures import COLOURS, FAINT, Painter, drawing_anchors
from upsynth_library.solution import Solution, group_label

SAMPLES = 16
MAX_LEAVES = 16
"""The leaves that the picture of a tree shows side by side."""
PICTURED_USERS = 4
"""The drawings that are pictured beside a part. The rest are named."""
_NAMES_A_LINE = 4
_COLUMN, _ROW, _THUMB = 84, 72, 76
"""In pixels: the width of a tree's column, the height of its row, and the side of a leaf's picture."""
_LEAVES_A_CHOICE = 4
"""An Or node with too many leaves shows only its commonest choices, with about so many leaves each."""


def sections(model: Model) -> list[Section]:
    analysis = results.analysis_of(model)
    solution, painter, rng = analysis.solution, Painter(model.settings["y_axis"]), Random(0)
    drawn = dict.fromkeys(solution.draw(analysis.sample(rng, novelty=1.0)) for _ in range(SAMPLES))
    samples = tuple(painter.picture([(drawing, COLOURS[0])]) for drawing in drawn)
    picture = Picture(tree_svg(analysis.tree, solution, painter).encode(), "image/svg+xml")
    note = "An And node draws all of its parts, and an Or node one. Dots mark a branch that is cut short."
    return [
        *_parts(solution, painter),
        Section("And-Or grammar", ((picture,),), note=note),
        Section("Samples from the grammar", (samples,), note="" if solution.paper else "Drawn with novelty=1."),
        painter.reconstructions(solution),
    ]


def _parts(solution: Solution, painter: Painter) -> list[Section]:
    """Returns a gallery of the parts, the most used first, and a row for each with the drawings that use it."""
    library, anchors = solution.library, drawing_anchors(solution)
    reachable: dict[str, set[str]] = {}
    for name, body in library.subroutines:
        reachable[name] = {name}.union(*(reachable.get(line.draw, ()) for line in body))
    # For each part, the groups of identical drawings that use it. A group is a list of the drawings' names.
    users: dict[str, list[list[str]]] = {name: [] for name in reachable}
    for names in solution.name_groups:
        for name in set().union(*(reachable.get(line.draw, ()) for line in solution.programs[names[0]])):
            users[name].append(names)

    def calls(program: Program, name: str) -> Program:
        """Returns the program's calls of a part, at any depth."""
        lines = [line for line in program if name in reachable.get(line.draw, ())]
        deeper = [inner for line in lines if line.draw != name for inner in library.inlined(line)]
        return (*(line for line in lines if line.draw == name), *(calls(tuple(deeper), name) if deeper else ()))

    def part_in_drawing(names: list[str], name: str) -> Picture:
        part = run(calls(solution.programs[names[0]], name), library.shapes)
        picture = painter.picture([(solution.drawings[names[0]], FAINT), (part, COLOURS[1])], _THUMB)
        return evolve(picture, link=anchors.get(names[0], ""))

    gallery: list[Cell] = []
    rows: list[tuple[Cell, ...]] = []
    for name in sorted(users, key=lambda name: -sum(map(len, users[name]))):
        count, listed = sum(map(len, users[name])), [names for names in users[name] if names[0] in anchors]
        caption = f"{name}: {count:,} drawing{'s' * (count != 1)}"
        picture = painter.picture([(library.shapes[name], COLOURS[1])], 96, caption)
        gallery.append(evolve(picture, link=name))
        pictures = [part_in_drawing(names, name) for names in users[name][:PICTURED_USERS]]
        links = [
            span
            for i, names in enumerate(listed, 1)
            for span in (Span(group_label(names), link=anchors[names[0]]), Span("   " if i % _NAMES_A_LINE else "\n"))
        ]
        rows.append((evolve(picture, anchor=name), *pictures, *[""] * (PICTURED_USERS - len(pictures)), tuple(links)))
    note = "Each leads to the drawings that use it." if rows else "No subroutine pays for itself."
    uses = Section(
        "Where the parts are used", tuple(rows), ("Part", "In place", *[""] * (PICTURED_USERS - 1), "Drawings")
    )
    return [Section("Parts", (tuple(gallery),), note=note, first=True), *([uses] if rows else [])]


def tree_svg(tree: Tree, solution: Solution, painter: Painter) -> str:
    """Draws the tree from the top down. Each leaf is shown in place, over a drawing that it could be part of."""
    marks: list[str] = []
    columns = rows = 0

    def place(node: Tree, level: int, room: int, around: tuple[Statement, ...]) -> float:
        """Draws a subtree in at most `room` columns, and returns its x. `around` is what its And siblings draw."""
        nonlocal columns, rows
        below, y = _visible_children(node, room), 24 + level * _ROW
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
        edges = "".join(f"M{x} {y}V{y + _ROW / 2 - 6}H{child_x}V{y + _ROW - 12}" for child_x in xs)
        marks.append(
            f'<path d="{edges}" fill="none" stroke="#8791a1"/><rect x="{x - 24}" y="{y - 12}" width="48" height="24" '
            f'rx="{12 if isinstance(node, Or) else 3}" fill="{COLOURS[2 if isinstance(node, Or) else 0]}"/>'
            f'<text x="{x}" y="{y + 4}" fill="#fff">{name}</text>'
        )
        return x

    place(tree, 0, MAX_LEAVES, ())
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{columns * _COLUMN}" height="{rows * _ROW + _THUMB + 36}" '
        f'font-family="sans-serif" font-size="12" text-anchor="middle"><rect width="100%" height="100%" fill="#fff"/>'
        f"{''.join(marks)}</svg>\n"
    )


def _visible_children(node: Tree, room: int) -> list[tuple[str, Tree, int]]:
    """Returns the children that fit in `room` leaves: (percentage label, child, number of leaves) for each.

    If there are none, the node is drawn as a leaf.
    """
    below = children(node)
    if isinstance(node, Or) and room > 1 and _leaf_count(node) > room:
        below = below[: max(2, room // _LEAVES_A_CHOICE)]
    if len(below) > room:
        return []
    rooms, wanted = [1] * len(below), [_leaf_count(child) for _, child in below]
    for _ in range(room - len(below) if below else 0):
        rooms[min(range(len(below)), key=lambda i: (rooms[i] >= wanted[i], rooms[i]))] += 1
    return [(share, child, width) for (share, child), width in zip(below, rooms, strict=True)]


def _leaf_count(node: Tree) -> int:
    return sum(_leaf_count(child) for _, child in children(node)) or 1
