"""The commands that start from a saved model."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import upsynth
from upsynth._cli import options
from upsynth._cli.output import check_outputs, emit, tell


def present(model: "upsynth.Model", report: Path | None, as_json: bool) -> None:
    from upsynth._showing.text import summary

    try:
        emit(as_json, summary(model), upsynth.show(model))
    finally:  # A reader such as `head` may have closed the output.
        if report:
            upsynth.write_report(model, report)


def show(
    model: options.ModelFile,
    plugin: options.PluginFile = None,
    overrides: options.Overrides = None,
    report: options.Report = None,
    as_json: options.Json = False,
) -> None:
    """Print a saved model as `learn` did."""
    check_outputs(report=report)
    present(upsynth.load(model, plugin, overrides or ()), report, as_json)


def explain(
    model: options.ModelFile,
    data: Annotated[list[Path], Argument(help="Files or folders.")],
    plugin: options.PluginFile = None,
    overrides: options.Overrides = None,
    as_json: options.Json = False,
) -> None:
    """Find the hidden input behind each new observation, and what it costs."""
    from upsynth._showing.text import as_text, shown_input

    loaded = upsynth.load(model, plugin, overrides or ())
    dataset = upsynth.read_for(loaded, data)
    tell(dataset.notes)
    rows, lines = [], []
    for observation, found in zip(dataset.observations, upsynth.explain(loaded, dataset), strict=True):
        shown = None if found.bits is None else shown_input(loaded, observation.value, found.input)
        rows.append({"name": found.name, "input": shown, "bits": found.bits})
        said = "the program cannot produce it" if found.bits is None else f"{found.bits:.2f} bits\t{as_text(shown)}"
        lines.append(f"{found.name}\t{said}")
    emit(as_json, {"observations": rows, "notes": dataset.notes}, "\n".join(lines))


def sample(
    model: options.ModelFile,
    output: Annotated[Path, Option("-o", "--output", metavar="DIR", help="The folder to write them in.")],
    n: Annotated[int, Option("-n", metavar="N", help="How many observations.")] = 10,
    seed: options.Seed = 0,
    plugin: options.PluginFile = None,
    overrides: options.Overrides = None,
    as_json: options.Json = False,
) -> None:
    """Draw new observations from a model."""
    loaded = upsynth.load(model, plugin, overrides or ())
    paths = list(map(str, upsynth.write_samples(loaded, upsynth.sample(loaded, n, seed=seed), output)))
    emit(as_json, {"files": paths}, "\n".join(paths))
