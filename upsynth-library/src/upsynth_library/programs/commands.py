"""The commands under `upsynth programs`, which export a learned library for Stitch or DreamCoder."""

import json
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer, echo

import upsynth
from upsynth_library.programs.exporting import to_dreamcoder, to_stitch

app = Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None)


@app.callback()
def programs() -> None:
    """Use a library that was learned from a corpus of programs."""


@app.command()
def export(
    model: Annotated[Path, Argument(metavar="MODEL", help="A model of programs.")],
    notation: Annotated[Literal["stitch", "dreamcoder"], Option("--format", help="The system to write it for.")],
    output: Annotated[Path | None, Option("-o", "--output", metavar="FILE", help="Write here, not to stdout.")] = None,
    nested: Annotated[bool, Option("--nested", help="For Stitch: let abstractions call each other.")] = False,
    overrides: Annotated[
        list[str] | None, Option("--override", metavar="NAME", help="An override that the model was learned with.")
    ] = None,
) -> None:
    """Write the library and the rewritten programs as JSON, for Stitch or for DreamCoder."""
    with upsynth.working("exporting", files=[output]):
        loaded = upsynth.load(model, overrides=overrides or ())
        exported = to_stitch(loaded, nested) if notation == "stitch" else to_dreamcoder(loaded)
        text = json.dumps(exported, indent=1) + "\n"
        if output:
            upsynth.write_new_files(output.parent, {output.name: text.encode()})
    if not output:
        echo(text, nl=False)
