"""The HTML report of the domain `library`: the parts, the And-Or tree, new samples, and the drawings redrawn.

A *part* is a learned subroutine, which draws some strokes. The tree is a grammar over drawings: an And node draws all
of its children, an Or node one of them, and a leaf is a line of a program. The core lays out the `Section`s.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from html import escape
from random import Random

from attrs import evolve

from upsynth import Cell, Model, Picture, Section, Span
from upsynth_library.language.statements import Program, run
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
_PART_SIDE, _NODE_WIDTH, _NODE_HEIGHT = 96, 48, 24
"""In pixels: the side of a part's picture, and the box of an And or an Or node."""
_LEAVES_A_CHOICE = 4
"""An Or node with too many leaves shows only its commonest choices, with about so many leaves each."""


def sections(model: Model) -> list[Section]:
    """Returns the report's sections, in order."""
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
    if not library.subroutines:
        return [Section("Parts", ((),), note="No subroutine pays for itself.", first=True)]
    reachable: dict[str, set[str]] = {}  # For each part: itself, and the parts that it calls at any depth.

    def called_by(program: Program) -> set[str]:
        return set().union(*(reachable.get(line.draw, ()) for line in program))

    for part, body in library.subroutines:
        reachable[part] = {part} | called_by(body)
    # For each part, the groups of identical drawings that use it. A group is a list of the drawings' names.
    users: dict[str, list[list[str]]] = {part: [] for part in reachable}
    for names in solution.name_groups:
        for part in called_by(solution.programs[names[0]]):
            users[part].append(names)

    def part_in_drawing(part: str, drawing: str) -> Picture:
        lines = list(solution.programs[drawing])
        for line in lines:  # The list grows, until it has every call of the part at any depth.
            if line.draw != part and part in reachable.get(line.draw, ()):
                lines += library.inlined(line)
        strokes = run([line for line in lines if line.draw == part], library.shapes)
        picture = painter.picture([(solution.drawings[drawing], FAINT), (strokes, COLOURS[1])], _THUMB)
        return evolve(picture, link=anchors.get(drawing, ""))

    gallery: list[Cell] = []
    rows: list[tuple[Cell, ...]] = []
    for part, count in Counter({part: sum(map(len, groups)) for part, groups in users.items()}).most_common():
        caption = f"{part}: {count:,} {'drawing' if count == 1 else 'drawings'}"
        picture = painter.picture([(library.shapes[part], COLOURS[1])], _PART_SIDE, caption)
        gallery.append(evolve(picture, link=part))
        examples = [part_in_drawing(part, names[0]) for names in users[part][:PICTURED_USERS]]
        padding = [""] * (PICTURED_USERS - len(examples))
        rows.append((evolve(picture, anchor=part), *examples, *padding, tuple(_links(users[part], anchors))))
    header = "Part", "In place", *[""] * (PICTURED_USERS - 1), "Drawings"
    return [
        Section("Parts", (tuple(gallery),), note="Each leads to the drawings that use it.", first=True),
        Section("Where the parts are used", tuple(rows), header),
    ]


def _links(name_groups: list[list[str]], anchors: Mapping[str, str]) -> Iterator[Span]:
    """Yields a link to each of the drawings that has a row in the report, a few to a line."""
    shown = [names for names in name_groups if names[0] in anchors]
    for number, names in enumerate(shown, 1):
        yield Span(group_label(names), link=anchors[names[0]])
        yield Span("   " if number % _NAMES_A_LINE else "\n")


def tree_svg(tree: Tree, solution: Solution, painter: Painter) -> str:
    """Draws the tree from the top down. Each leaf is shown in place, over a drawing that it could be part of."""
    marks: list[str] = []
    columns = rows = 0

    def place(node: Tree, level: int, room: int, around: Program) -> float:
        """Draws a subtree in at most `room` columns, and returns its x. `around` is what its And siblings draw."""
        nonlocal columns, rows
        visible, y = _visible_children(node, room), _NODE_HEIGHT + level * _ROW
        if not visible:
            x = (columns + 0.5) * _COLUMN
            columns, rows = columns + 1, max(rows, level)
            layers = [(solution.draw(around), FAINT), (solution.draw(derive(node)), COLOURS[1])]
            marks.append(painter.svg(layers, _THUMB, f' x="{x - _THUMB / 2}" y="{y - _NODE_HEIGHT // 2}"'))
            caption = "..." if children(node) else "nothing" if node == And(()) else ""
            marks.append(f'<text x="{x}" y="{y + _THUMB}">{caption}</text>')
            return x
        child_xs = []
        for i, (share, child, child_room) in enumerate(visible):
            siblings = node.parts[:i] + node.parts[i + 1 :] if isinstance(node, And) else ()
            child_xs.append(x := place(child, level + 1, child_room, (*around, *derive(And(siblings)))))
            marks.append(f'<text x="{x + 4}" y="{y + _ROW - 18}" text-anchor="start">{escape(share)}</text>')
        x = (child_xs[0] + child_xs[-1]) / 2
        marks.append(_node_svg(node, x, y, child_xs))
        return x

    place(tree, 0, MAX_LEAVES, ())
    height = rows * _ROW + _THUMB + 3 * _NODE_HEIGHT // 2
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{columns * _COLUMN}" height="{height}" '
        f'font-family="sans-serif" font-size="12" text-anchor="middle"><rect width="100%" height="100%" fill="#fff"/>'
        f"{''.join(marks)}</svg>\n"
    )


def _node_svg(node: Tree, x: float, y: int, child_xs: list[float]) -> str:
    """Returns the box of an And or an Or node, centred at (x, y), and its edges to the children that are shown."""
    half = _NODE_HEIGHT // 2
    edges = "".join(f"M{x} {y}V{y + (_ROW - half) / 2}H{child_x}V{y + _ROW - half}" for child_x in child_xs)
    label, corner_radius, colour = ("Or", half, COLOURS[2]) if isinstance(node, Or) else ("And", 3, COLOURS[0])
    if len(child_xs) < len(children(node)):
        label += " ..."
    return (
        f'<path d="{edges}" fill="none" stroke="#8791a1"/><rect x="{x - _NODE_WIDTH / 2}" y="{y - half}" '
        f'width="{_NODE_WIDTH}" height="{_NODE_HEIGHT}" rx="{corner_radius}" fill="{colour}"/>'
        f'<text x="{x}" y="{y + 4}" fill="#fff">{label}</text>'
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
    # Each spare column goes to the narrowest child that still wants more.
    for _ in range(room - len(below) if below else 0):
        rooms[min(range(len(below)), key=lambda i: (rooms[i] >= wanted[i], rooms[i]))] += 1
    return [(share, child, width) for (share, child), width in zip(below, rooms, strict=True)]


def _leaf_count(node: Tree) -> int:
    return sum(_leaf_count(child) for _, child in children(node)) or 1
