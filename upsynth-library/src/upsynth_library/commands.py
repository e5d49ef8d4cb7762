"""The commands under `upsynth library`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer, echo

import upsynth
import upsynth_library

app = Typer(help="Make and redraw drawings.", no_args_is_help=True, add_completion=False, rich_markup_mode=None)

Seed = Annotated[int, Option(metavar="N", help="The same seed gives the same drawings.")]
Overrides = Annotated[
    list[str] | None, Option("--override", metavar="NAME", help="An override that the model was learned with.")
]


@app.command()
def expand(
    model: Annotated[Path, Argument(metavar="MODEL", help="A model of drawing or library.")],
    svg: Annotated[Path | None, Option(metavar="DIR", help="Write an SVG file for each drawing here instead.")] = None,
    sprite: Annotated[Path | None, Option(metavar="FILE", help="Write one SVG sprite sheet instead.")] = None,
    overrides: Overrides = None,
) -> None:
    """Run each drawing's program, and print the strokes as JSON Lines."""
    rows: list[tuple[object, ...]] = []
    with upsynth.working("drawing", files=[sprite], folders=[svg]):
        loaded = upsynth.load(model, overrides=overrides or ())
        text = "" if svg or sprite else upsynth_library.to_json_lines(upsynth_library.expand(loaded))
        if svg:
            files = {name: markup.encode() for name, markup in upsynth_library.to_svg_files(loaded).items()}
            names = [observation.name for observation in loaded.observations]
            rows += zip(upsynth.write_new_files(svg, files), names, strict=True)
        if sprite:
            upsynth.write_new_files(sprite.parent, {sprite.name: upsynth_library.to_sprite(loaded).encode()})
            rows.append((sprite,))
    echo(text + "".join(upsynth.plain_row(row) + "\n" for row in rows), nl=False)


@app.command()
def coherence(
    model: Annotated[Path, Argument(metavar="MODEL", help="A model of library.")],
    n: Annotated[int, Option("-n", metavar="N", help="How many samples.")] = 1000,
    seed: Seed = 0,
    overrides: Overrides = None,
) -> None:
    """Measure how many samples have parts that occur together in the data, and how many are new."""
    with upsynth.working("sampling"):
        found = upsynth_library.coherence(upsynth.load(model, overrides=overrides or ()), n, seed)
    for way, shares in found.items():
        together, joined, new = (f"{shares[name]:.1%}" for name in ("together", "joined", "new"))
        echo(f"{way}: {together} have parts that occur together, {joined} join only as the data does, {new} are new")


@app.command()
def faces(
    distribution: Annotated[str, Argument(help="independent, low, medium, high or unitized.")],
    n: Annotated[int, Option("-n", metavar="N", help="How many faces.")] = 100,
    seed: Seed = 0,
) -> None:
    """Print faces from one of the paper's distributions, as JSON Lines."""
    drawn = upsynth_library.faces(distribution, n, seed).observations
    echo(upsynth_library.to_json_lines({face.name: face.value for face in drawn}), nl=False)


@app.command()
def figures(
    output: Annotated[Path, Option("-o", "--output", metavar="DIR", help="The folder to write them in.")],
    samples: Annotated[int, Option(metavar="N", help="Samples of 100 faces from each distribution.")] = 100,
    seed: Seed = 0,
) -> None:
    """Run the paper's experiments, and draw its Figures 3 and 4."""
    for path in upsynth_library.figures(output, samples, seed):
        echo(upsynth.plain_row([path]))
