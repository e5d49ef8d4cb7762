"""The commands under `upsynth morph`."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer, echo

import upsynth
from upsynth_morph import inflecting

app = Typer(help="Use learned rules of inflection.", no_args_is_help=True, add_completion=False, rich_markup_mode=None)

ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A file that `upsynth learn morph -o` wrote.")]
TableFile = Annotated[Path, Argument(metavar="FILE", help="Triples or a wide table.")]
Set = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="How to read FILE, such as its sheet, if not as the model's data."),
]
Overrides = Annotated[
    list[str] | None, Option("--override", metavar="NAME", help="An override that the model was learned with.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
What = Annotated[
    str | None,
    Argument(metavar="[WHAT]", help="A file, or a form or lemma that was learned. By default, every learned form."),
]


@app.command()
def inflect(
    model: ModelFile, file: TableFile, settings: Set = None, overrides: Overrides = None, as_json: Json = False
) -> None:
    """Print FILE with its empty forms filled in. With --json, each one's alternatives and their probabilities."""
    _run(inflecting.inflect, model, file, settings, overrides, as_json)


@app.command()
def segment(model: ModelFile, file: TableFile, settings: Set = None, overrides: Overrides = None) -> None:
    """Print each form of FILE cut into morphs, between its lemma and its tags."""
    _run(inflecting.segment, model, file, settings, overrides)


@app.command()
def derive(
    model: ModelFile, what: What = None, settings: Set = None, overrides: Overrides = None, as_json: Json = False
) -> None:
    """Show how the rules make a form from its stem, step by step."""
    _run(inflecting.derive, model, what, settings, overrides, as_json)


def _run(
    work: Callable[..., inflecting.Result],
    model: Path,
    data: object,
    settings: list[str] | None,
    overrides: list[str] | None,
    as_json: bool = False,
) -> None:
    given = {key: value for key, _, value in (pair.partition("=") for pair in settings or ())}
    with upsynth.working("applying the rules"):
        result = work(upsynth.load(model, overrides=overrides or []), data, given)
    for note in result.notes:
        echo(upsynth.plain_row([note], quotes=False), err=True)
    echo(json.dumps({"cells": result.cells, "notes": result.notes}) + "\n" if as_json else result.text, nl=False)
