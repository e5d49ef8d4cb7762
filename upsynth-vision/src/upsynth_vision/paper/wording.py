"""Programs in the paper's notation, and as one sentence of English."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from upsynth import Model, Node
from upsynth_vision.paper.denotation import Assertion, Draw, Locate, output_of
from upsynth_vision.phrases import listed, shapes
from upsynth_vision.scene import Scene

TURNS = ("in the direction of", "at a right angle to", "opposite in direction to", "at a right angle to")


def parts(model: Model, scene: Scene, order: tuple[int, ...]) -> list[str]:
    """The step that draws each shape, or "" in an outlier."""
    return [str(order.index(i)) if order else "" for i in range(len(scene.shapes))]


def remark(model: Model, scene: Scene, order: tuple[int, ...]) -> str:
    drawn = len(model.program.args[0])
    return "" if order else f"an outlier: it has {shapes([len(scene.shapes)])}, and the program draws {drawn}"


def show(model: Model) -> str:
    draws, _, locates = model.program.args
    steps = zip((Node("teleport", 0), *locates), draws, strict=True)
    lines = [f"({_command(node)})" for step in steps for node in step]
    for assertion in output_of(model).assertions:
        if assertion.rule != "silent":
            lines.append(
                f"(assert ({assertion.relation}{'-option' * (assertion.rule == 'option')} {assertion.a} {assertion.b}))"
            )
    return "\n".join(lines)


def _command(node: Node) -> str:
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
    output = output_of(model)
    facts = [*_copies(output.draws), *map(_locate, output.locates), *map(_assertion, output.assertions)]
    said = list(filter(None, facts))
    if not said:
        return f"A picture has {shapes([len(output.draws)])} in no pattern."
    return f"A picture has {shapes([len(output.draws)])}, where {listed(said, ',' if len(said) == 2 else ';')}."


def _copies(draws: Sequence[Draw]) -> Iterator[str]:
    for like, power in dict.fromkeys((draw.like, draw.power) for draw in draws if draw.like is not None):
        steps = [str(draw.step) for draw in draws if (draw.like, draw.power) == (like, power)]
        size = {0: "", 1: "smaller ", -1: "larger "}[power]
        said = f"shapes {listed(steps)} are {size}copies" if steps[1:] else f"shape {steps[0]} is a {size}copy"
        yield f"{said} of shape {like}"


def _locate(locate: Locate) -> str:
    step, like, bearing = locate.step, locate.like, locate.bearing
    if locate.rule == "move":
        ways = [f"as long as the step to shape {like}"] * (like is not None)
        if bearing:
            turn = "turned again by the same angle from" if bearing.times else TURNS[bearing.quarters]
            ways.append(f"{turn} the step to shape {bearing.like}")
        return f"the step to shape {step} is {' and '.join(ways)}" if ways else ""
    if locate.rule == "teleport":
        return "" if like is None else f"shape {step} is centred on shape {like}"
    if locate.rule == "jitter":
        return f"shape {step} is close to the centre of shape {step - 1}"
    axis = "left-right" if locate.rule == "flip-X" else "top-bottom"
    return f"shape {step} is at the {axis} mirror place of shape {step - 1}"


def _assertion(assertion: Assertion) -> str:
    verb = "contain" if assertion.relation == "contains" else "border"
    said = f"may {verb}" if assertion.rule == "option" else f"{verb}s"
    return "" if assertion.rule == "silent" else f"shape {assertion.a} {said} shape {assertion.b}"
