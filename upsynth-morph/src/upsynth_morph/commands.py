"""The commands under `upsynth morph`."""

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


@app.command()
def inflect(model: ModelFile, file: TableFile, settings: Set = None, overrides: Overrides = None) -> None:
    """Print FILE with its empty forms filled in."""
    _run(inflecting.inflect, model, file, settings or [], overrides or [])


@app.command()
def segment(model: ModelFile, file: TableFile, settings: Set = None, overrides: Overrides = None) -> None:
    """Print each form of FILE cut into morphs, between its lemma and its tags."""
    _run(inflecting.segment, model, file, settings or [], overrides or [])


def _run(work: Callable[..., inflecting.Result], model: Path, file: Path, settings: list[str], over: list[str]) -> None:
    given = {key: value for key, _, value in (pair.partition("=") for pair in settings)}
    with upsynth.working(f"applying the rules to {file.name}"):
        result = work(upsynth.load(model, overrides=over), file, given)
    for note in result.notes:
        echo(upsynth.plain(note), err=True)
    echo(result.text, nl=False)
