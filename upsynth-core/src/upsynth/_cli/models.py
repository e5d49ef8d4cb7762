"""The commands that start from a saved model: `show`, `explain`, `complete` and `sample`.

Typer makes a command of each: its parameters are the options, and its docstring is the help. Slow imports are inside
the functions, so that `--help` is quick. A model is one program, or a mixture of several, called components.
"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import upsynth
from upsynth._cli import options
from upsynth._cli.output import check_outputs, print_notes, print_result, working
from upsynth._data.escaping import plain_row

SHOWN_ANSWERS = 5
"""`complete` prints so many answers for an observation. With --json it gives them all."""
FEW_SAMPLES = 20
"""Before drawing more samples than this, `sample` refuses a folder that has earlier ones, so that no time is wasted.
Fewer are quick to draw, and are refused only if they would replace different files."""


def present_model(model: "upsynth.Model | upsynth.Mixture", report: Path | None, as_json: bool) -> None:
    """Prints a model, and writes its report if one was asked for."""
    from upsynth._showing.text import summary

    try:
        with working("writing out the result"):
            data, text = (summary(model), "") if as_json else (None, upsynth.show(model))
        print_result(as_json, data, text)
    finally:  # A reader such as `head` may have closed the output.
        if report:
            with working("drawing the report"):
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
    with working("opening the model"):
        loaded = upsynth.load(model, plugin, overrides or ())
    present_model(loaded, report, as_json)


def explain(
    model: options.ModelFile,
    data: Annotated[list[Path], Argument(help="Files or folders.")],
    plugin: options.PluginFile = None,
    overrides: options.Overrides = None,
    as_json: options.Json = False,
) -> None:
    """Find the hidden input behind each new observation, and what it costs."""
    from upsynth._showing.text import explanation_record, show_explanation

    with working("reading") as work:
        loaded = upsynth.load(model, plugin, overrides or ())
        dataset = upsynth.read_for(loaded, data)
        print_notes(dataset.notes)
        work.say(f"explaining {len(dataset.observations):,} observations")
        explained = zip(dataset.observations, upsynth.explain(loaded, dataset), strict=True)
        records = [explanation_record(loaded, observation.value, found) for observation, found in explained]
    print_result(as_json, {"observations": records, "notes": dataset.notes}, "\n".join(map(show_explanation, records)))


def complete(
    model: options.ModelFile,
    data: Annotated[list[Path], Argument(help="Files or folders of observations that lack an output or some values.")],
    plugin: options.PluginFile = None,
    overrides: options.Overrides = None,
    as_json: options.Json = False,
) -> None:
    """Fill in what each observation lacks, such as the output for a new input."""
    from upsynth._data.codec import readable
    from upsynth._showing.text import as_text

    with working("reading") as work:
        loaded = upsynth.load(model, plugin, overrides or ())
        dataset = upsynth.read_for(loaded, data)
        print_notes(dataset.notes)
        work.say(f"completing {len(dataset.observations):,} observations")
        completions = upsynth.complete(loaded, dataset)
    records, lines = [], []
    for completion in completions:
        answers = [
            {"value": readable(answer.value), "probability": answer.probability} for answer in completion.answers
        ]
        records.append({"name": completion.name, "answers": answers})
        for answer in answers[:SHOWN_ANSWERS]:
            lines.append(plain_row([completion.name, f"{answer['probability']:.1%}", as_text(answer["value"])]))
        if not answers:
            lines.append(plain_row([completion.name, "the program cannot produce it"]))
    print_result(as_json, {"observations": records, "notes": dataset.notes}, "\n".join(lines))


def sample(
    model: options.ModelFile,
    output: Annotated[Path, Option("-o", "--output", metavar="DIR", help="The folder to write them in.")],
    count: Annotated[int, Option("-n", metavar="N", help="How many observations.")] = 10,
    seed: options.Seed = 0,
    plugin: options.PluginFile = None,
    overrides: options.Overrides = None,
    as_json: options.Json = False,
) -> None:
    """Draw new observations from a model."""
    from upsynth._model.using import check_free_of_samples

    with working(f"drawing {count:,} observations", folders=[output]):
        loaded = upsynth.load(model, plugin, overrides or ())
        if count > FEW_SAMPLES:
            check_free_of_samples(loaded, output)
        paths = list(map(str, upsynth.write_samples(loaded, upsynth.sample(loaded, count, seed=seed), output)))
    print_result(as_json, {"files": paths}, "\n".join(plain_row([path]) for path in paths))
