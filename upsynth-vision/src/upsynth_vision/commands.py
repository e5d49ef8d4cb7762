"""The commands `upsynth vision parse` and `upsynth vision generate`.

`parse` prints each picture's `Scene`, which lists its shapes and their relations, as text or JSON. A scene may also
have `figures`: a second list in which shapes that touch, or a row of beads, count as one. `generate` draws example
pictures.
"""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

from attrs import asdict
from typer import Argument, Option, Typer

import upsynth
import upsynth_vision
from upsynth_vision.colours import colour_name
from upsynth_vision.scene import Scene, Shape

app = Typer(help="Pictures of shapes.", no_args_is_help=True, add_completion=False, rich_markup_mode=None)


@app.command()
def parse(
    images: Annotated[list[str], Argument(metavar="IMAGE...", help="Pictures, or folders of them.")],
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """List each picture's shapes: what and where they are, which are copies, and which touch or lie inside another."""
    from upsynth_vision.reading import read

    with upsynth.working("parsing"):
        dataset = read([Path(image) for image in images])
    for note in dataset.notes:
        print(upsynth.plain_row([note], quotes=False), file=sys.stderr)
    as_typed = {str(Path(image)): image for image in images}
    scenes = [(as_typed.get(picture.name, picture.name), picture.value) for picture in dataset.observations]
    if as_json:
        print(json.dumps({"images": [_scene_as_json(name, scene) for name, scene in scenes]}))
    else:
        print(upsynth.plain("\n\n".join(_describe(name, scene) for name, scene in scenes)))


@app.command()
def generate(
    problem: Annotated[
        int, Argument(metavar="PROBLEM", help="1 to 23 for the SVRT, or a freehand concept from 24 on.")
    ],
    output: Annotated[Path, Option("-o", "--output", metavar="DIR", help="Gets the folders positive and negative.")],
    count: Annotated[int, Option("-n", metavar="N", help="Pictures in each class.")] = 10,
    seed: Annotated[int, Option(metavar="N", help="The seed of every random choice.")] = 0,
) -> None:
    """Draw new pictures of a problem of the Synthetic Visual Reasoning Test, or of a freehand concept."""
    from upsynth_vision.generator import CONCEPTS, PROBLEMS
    from upsynth_vision.rendering import to_png

    def write(count: int) -> None:
        pictures = upsynth_vision.generate(problem, count, seed).items()
        files = {f"{label}/{i:03}.png": to_png(image) for label, images in pictures for i, image in enumerate(images)}
        upsynth.write_new_files(output, files)

    with upsynth.working("drawing", folders=[output]):
        if any(output.glob("*tive/000.png")):
            write(1)  # Fail early if the folder already holds different pictures: no file is overwritten.
        write(count)
    drawn = PROBLEMS[problem] if problem in PROBLEMS else CONCEPTS[problem]
    for label, rule in (("positive", drawn.positive), ("negative", drawn.negative)):
        print(upsynth.plain(f"{output / label}: {rule}"))


def _scene_as_json(name: str, scene: Scene) -> dict[str, Any]:
    return {
        "name": name,
        "width": scene.width,
        "height": scene.height,
        **_shapes_as_json(scene),
        "figures": scene.figures and _shapes_as_json(scene.figures),
    }


def _shapes_as_json(scene: Scene) -> dict[str, Any]:
    keys = ("x", "y", "radius", "id", "scale", "rotation", "mirrored", "open", "filled", "colour")
    return {
        "shapes": [{key: getattr(shape, key) for key in keys} | _traits_as_json(shape) for shape in scene.shapes],
        "contains": scene.contains,
        "borders": scene.borders,
        "covers": scene.covers,
        "gaps": scene.gaps,
    }


def _traits_as_json(shape: Shape) -> dict[str, Any]:
    return {**asdict(shape.traits), "kind": shape.traits.kind, "kinds": dict(shape.traits.kinds)}


def _describe(name: str, scene: Scene) -> str:
    """Returns a picture's name, and under it a line for each shape, relation and figure."""
    lines = _shape_lines(scene)
    lines += [f"{outer} contains {inner}" for outer, inner in scene.contains]
    lines += [f"{a} borders {b}" for a, b in scene.borders]
    lines += [f"{upper} lies on top of {lower}" for upper, lower in scene.covers]
    if scene.figures:
        lines += [f"figure {line}" for line in _shape_lines(scene.figures)]
    return "\n  ".join([upsynth.plain_row([name]), *lines])


def _shape_lines(scene: Scene) -> list[str]:
    from upsynth_vision.extended.statements.properties import looks

    described = enumerate(zip(scene.shapes, looks(scene), strict=True))
    return [f"{i}: {_describe_shape(shape)}; {', '.join(adjectives)}" for i, (shape, adjectives) in described]


def _describe_shape(shape: Shape) -> str:
    """Returns a shape's id, place and size, and those of its other fields that are not the default."""
    is_shown = {
        f"id {shape.id} at ({shape.x:.1f}, {shape.y:.1f}), radius {shape.radius:.1f}": True,
        colour_name(shape): colour_name(shape) not in ("", "black"),
        f"drawn in {shape.traits.marks} marks": shape.traits.marks > 0,
        "open": shape.open,
        "filled": shape.filled,
        "mirrored": shape.mirrored,
        f"turned {shape.rotation:.0f} degrees": shape.rotation != 0,
        f"scale {shape.scale:.2f}": shape.scale != 1,
    }
    return ", ".join(phrase for phrase in is_shown if is_shown[phrase])
