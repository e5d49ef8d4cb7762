"""`upsynth vision parse` and `upsynth vision generate`."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

import upsynth
import upsynth_vision
from upsynth_vision.scene import Scene, Shape

app = Typer(help="Pictures of shapes.", no_args_is_help=True, add_completion=False, rich_markup_mode=None)


@app.command()
def parse(
    images: Annotated[list[str], Argument(metavar="IMAGE...", help="Pictures, or folders of them.")],
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """List each picture's shapes: where they are, which are copies, and which touch or lie inside another."""
    from upsynth_vision.reading import read

    dataset = read([Path(image) for image in images])
    for note in dataset.notes:
        print(upsynth.plain(note), file=sys.stderr)
    given = {str(Path(image)): image for image in images}
    scenes = [(given.get(seen.name, seen.name), seen.value) for seen in dataset.observations]
    if as_json:
        print(json.dumps({"images": [_record(name, scene) for name, scene in scenes]}))
    else:
        print(upsynth.plain("\n\n".join(_describe(name, scene) for name, scene in scenes)))


@app.command()
def generate(
    problem: Annotated[int, Argument(metavar="PROBLEM", help="The number of an SVRT problem, 1 to 23.")],
    output: Annotated[Path, Option("-o", "--output", metavar="DIR", help="Gets the folders positive and negative.")],
    count: Annotated[int, Option("-n", metavar="N", help="Pictures in each class.")] = 10,
    seed: Annotated[int, Option(metavar="N", help="The seed of every random choice.")] = 0,
) -> None:
    """Draw new pictures of one of the 23 problems of the Synthetic Visual Reasoning Test."""
    from upsynth_vision.generator import PROBLEMS
    from upsynth_vision.rendering import to_png

    files = {
        f"{label}/{index:03}.png": to_png(image)
        for label, images in upsynth_vision.generate(problem, count, seed).items()
        for index, image in enumerate(images)
    }
    upsynth.write_new_files(output, files)
    for label, rule in (("positive", PROBLEMS[problem].positive), ("negative", PROBLEMS[problem].negative)):
        print(upsynth.plain(f"{output / label}: {rule}"))


def _record(name: str, scene: Scene) -> dict[str, Any]:
    keys = ("x", "y", "radius", "id", "scale", "rotation", "mirrored", "open", "filled")
    return {
        "name": name,
        "width": scene.width,
        "height": scene.height,
        "shapes": [{key: getattr(shape, key) for key in keys} for shape in scene.shapes],
        "contains": scene.contains,
        "borders": scene.borders,
        "gaps": scene.gaps,
    }


def _describe(name: str, scene: Scene) -> str:
    lines = [f"{position}: {_describe_shape(shape)}" for position, shape in enumerate(scene.shapes)]
    lines += [f"{outer} contains {inner}" for outer, inner in scene.contains]
    lines += [f"{a} borders {b}" for a, b in scene.borders]
    return "\n  ".join([name, *lines])


def _describe_shape(shape: Shape) -> str:
    facts = {
        f"id {shape.id} at ({shape.x:.1f}, {shape.y:.1f}), radius {shape.radius:.1f}": True,
        "open": shape.open,
        "filled": shape.filled,
        "mirrored": shape.mirrored,
        f"turned {shape.rotation:.0f} degrees": shape.rotation != 0,
        f"scale {shape.scale:.2f}": shape.scale != 1,
    }
    return ", ".join(fact for fact, holds in facts.items() if holds)
