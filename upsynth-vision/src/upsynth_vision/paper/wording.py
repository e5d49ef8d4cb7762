"""Prints a turtle program in the notation of Ellis and others (2015), and as one sentence of English.

Step n of a program locates the turtle and draws "shape n". The sentence is made from the program's constraints, in
which `like` is the earlier step whose shape, position or length a step repeats. A picture's hidden input is `order`,
which has the shape that each step draws. It is empty for an outlier: a picture with another number of shapes than the
program draws.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from upsynth import Model, Node
from upsynth_vision.paper.denotation import Assertion, Draw, Locate, output_of
from upsynth_vision.phrases import counted, listed, listed_clauses
from upsynth_vision.scene import Scene

TURNS = ("in the direction of", "at a right angle to", "opposite in direction to", "at a right angle to")
"""The words for a turn by 0 to 3 right angles."""
SIZES = {0: "", 1: "smaller ", -1: "larger "}
"""The words for a copy, by the power of the latent scale z, which is at most 1."""


def shape_names(model: Model, scene: Scene, order: tuple[int, ...]) -> list[str]:
    """Returns the number of the step that draws each shape, or "" in an outlier."""
    return [str(order.index(i)) if order else "" for i in range(len(scene.shapes))]


def remark(model: Model, scene: Scene, order: tuple[int, ...]) -> str:
    draws, _, _ = model.program.args
    return (
        "" if order else f"an outlier: it has {counted(len(scene.shapes), 'shape')}, and the program draws {len(draws)}"
    )


def show(model: Model) -> str:
    """Returns the program's text, with a command on each line."""
    draws, _, locates = model.program.args
    steps = zip((Node("teleport", 0), *locates), draws, strict=True)
    lines = [f"({_command_text(node)})" for step in steps for node in step]
    for assertion in output_of(model).assertions:
        if assertion.rule != "silent":
            suffix = "-option" if assertion.rule == "option" else ""
            lines.append(f"(assert ({assertion.relation}{suffix} {assertion.a} {assertion.b}))")
    return "\n".join(lines)


def _command_text(node: Node) -> str:
    match node.rule, node.args:
        case "teleport", (j,):
            return f"teleport r[{j}]"
        case "move", (j, angle):
            return f"move l[{j}] {'a[0]' if angle == 'a' else angle + 'deg'}"
        case "draw", (j,):
            return f"draw s[{j}]"
        case "draw-scaled", (j,):
            return f"draw s[{j}] :scale z"
    return node.rule


def reading(model: Model) -> str:
    """Returns the program as a sentence, with a clause for each command that constrains the picture."""
    output = output_of(model)
    clauses = [
        *_copy_clauses(output.draws),
        *map(_locate_clause, output.locates),
        *map(_assertion_clause, output.assertions),
    ]
    clauses = [clause for clause in clauses if clause]
    opening = f"A picture has {counted(len(output.draws), 'shape')}"
    return f"{opening}, where {listed_clauses(clauses)}." if clauses else f"{opening} in no pattern."


def _copy_clauses(draws: Sequence[Draw]) -> Iterator[str]:
    """Yields a clause for each group of copies that have the same original and the same size."""
    for like, power in dict.fromkeys((draw.like, draw.power) for draw in draws if draw.like is not None):
        steps = [str(draw.step) for draw in draws if (draw.like, draw.power) == (like, power)]
        if len(steps) == 1:
            yield f"shape {steps[0]} is a {SIZES[power]}copy of shape {like}"
        else:
            yield f"shapes {listed(steps)} are {SIZES[power]}copies of shape {like}"


def _locate_clause(locate: Locate) -> str:
    """Returns what a locate command says of its shape's place, or "" if the shape may lie anywhere."""
    step, like, bearing = locate.step, locate.like, locate.bearing
    if locate.rule == "move":
        ways = [] if like is None else [f"as long as the step to shape {like}"]
        if bearing:
            turn = "turned again by the same angle from" if bearing.angle_multiple else TURNS[bearing.quarters]
            ways.append(f"{turn} the step to shape {bearing.like}")
        return f"the step to shape {step} is {' and '.join(ways)}" if ways else ""
    if locate.rule == "teleport":
        return "" if like is None else f"shape {step} is centred on shape {like}"
    if locate.rule == "jitter":
        return f"shape {step} is close to the centre of shape {step - 1}"
    axis = "left-right" if locate.rule == "flip-X" else "top-bottom"
    return f"shape {step} is at the {axis} mirror place of shape {step - 1}"


def _assertion_clause(assertion: Assertion) -> str:
    verb = "contain" if assertion.relation == "contains" else "border"
    said = f"may {verb}" if assertion.rule == "option" else f"{verb}s"
    return "" if assertion.rule == "silent" else f"shape {assertion.a} {said} shape {assertion.b}"
