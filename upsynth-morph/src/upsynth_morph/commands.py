"""The commands under `upsynth morph`, which apply a saved model of word inflection.

Each loads the model, calls the Python function of the same name, and prints the result. Docstrings are help texts.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer, echo

import upsynth
from upsynth_morph import analysing, exporting, inflecting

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


@app.command()
def analyse(
    model: ModelFile,
    file: Annotated[Path, Argument(metavar="FILE", help="A form on each line.")],
    encoding: Annotated[str | None, Option(metavar="NAME", help="The encoding of FILE, if it is misread.")] = None,
    overrides: Overrides = None,
    as_json: Json = False,
) -> None:
    """Print the likely lemmas and tags of each form in FILE, with their probabilities. The lemma may be new."""
    with upsynth.working("analysing"):
        words = analysing.analyse(upsynth.load(model, overrides=overrides or []), file, encoding)
    if as_json:
        found = [{"form": form, "analyses": [analysis._asdict() for analysis in analyses]} for form, analyses in words]
        echo(json.dumps({"words": found}))
        return
    for form, analyses in words:
        rows = [(form, lemma, tags, f"{probability:.3f}") for lemma, tags, probability in analyses]
        for row in rows or [(form, "?", "?", "")]:
            echo(upsynth.plain_row(row))


@app.command()
def export(
    model: ModelFile,
    format: Annotated[str, Option(metavar="foma|rules", help="A script for foma, or the rules as text to edit.")],
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="By default it is printed.")] = None,
    overrides: Overrides = None,
) -> None:
    """Write the grammar for foma, or as a file that `learn morph --set rules=FILE` reads."""
    if output and output.resolve() == model.resolve():
        raise upsynth.InputError("is the model itself; name another file to write", output)
    with upsynth.working("exporting"):
        text = exporting.export(upsynth.load(model, overrides=overrides or []), format)
    if output:
        upsynth.write_atomically(output, text.encode())
    else:
        echo(text, nl=False)


def _run(
    work: Callable[..., inflecting.Result],
    model: Path,
    data: object,
    settings: list[str] | None,
    overrides: list[str] | None,
    as_json: bool = False,
) -> None:
    """Loads the model and calls `work` on it. Prints the notes to standard error, and the result as text or JSON."""
    given = {key: value for key, _, value in (pair.partition("=") for pair in settings or ())}
    with upsynth.working("applying the rules"):
        result = work(upsynth.load(model, overrides=overrides or []), data, given)
    for note in result.notes:
        echo(upsynth.plain_row([note], quotes=False), err=True)
    echo(json.dumps({"cells": result.cells, "notes": result.notes}) + "\n" if as_json else result.text, nl=False)
