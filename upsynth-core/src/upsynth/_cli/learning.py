"""The commands `domains`, `learn` and `classify`. A domain is a plugin that defines a kind of data and its programs.

Typer makes a command of each function: its parameters are the options, and its docstring is the help. Slow imports are
inside the functions, so that `--help` is quick. `head_start` starts the worker processes while those imports run.
"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import upsynth
from upsynth._cli import options, signals
from upsynth._cli.models import present_model
from upsynth._cli.output import check_outputs, print_notes, print_result, progress_display, working


def domains(as_json: options.Json = False) -> None:
    """List the installed domains and their settings."""
    from attrs import asdict

    found = upsynth.domains()
    lines = []
    for info in found:
        lines.append(f"{info.name}  ({info.distribution} {info.version})  {info.error or info.summary}")
        if info.error:
            continue
        for setting in upsynth.load_domain(info.name).settings.values():
            choices = f" ({', '.join(setting.choices)})" if setting.choices else ""
            lines.append(f"    --set {setting.name}={setting.default}{choices}: {setting.help}")
    text = "\n".join(lines) or "No domain is installed. Install a package such as upsynth-morph, or try `upsynth new`."
    print_result(as_json, {"domains": [asdict(info) for info in found]}, text)


def learn(
    domain: options.DomainName,
    data: Annotated[list[Path] | None, Argument(help="Files or folders; by default the domain's example.")] = None,
    output: Annotated[Path | None, Option("-o", "--output", metavar="MODEL", help="Save the model here.")] = None,
    settings: options.Set = None,
    engine: options.Engine = "auto",
    timeout: options.Timeout = 120.0,
    jobs: options.Jobs = None,
    seed: options.Seed = 0,
    ransac: Annotated[int | None, Option(metavar="SIZE", help="Learn from random samples of this size.")] = None,
    rounds: Annotated[int, Option(metavar="N", help="How many samples --ransac draws.")] = 10,
    budget: Annotated[
        int | None, Option(metavar="N", help="Stop after trying about N programs, with one result on any machine.")
    ] = None,
    top: Annotated[
        int | None, Option(metavar="K", help="Also give the K shortest programs that behave differently.")
    ] = None,
    programs: Annotated[
        str | None, Option(metavar="N|auto", help="Sort the data among N programs, or among the best number.")
    ] = None,
    start: Annotated[
        Path | None, Option(metavar="MODEL", help="Go on from this model; its data is the default.")
    ] = None,
    library: options.Library = None,
    scheduler: options.Scheduler = None,
    plugin: options.PluginFile = None,
    overrides: options.Overrides = None,
    report: options.Report = None,
    as_json: options.Json = False,
) -> None:
    """Find the shortest program that explains the data."""
    from upsynth._scheduling.starting import head_start

    check_outputs(model=output, report=report)
    try:
        with head_start(jobs, scheduler), progress_display() as progress:
            model: upsynth.Model | upsynth.Mixture = upsynth.learn(
                options.domain_source(domain, plugin),
                data or None,
                settings=options.parse_settings(settings),
                engine=engine,
                timeout=timeout,
                jobs=jobs,
                seed=seed,
                ransac=None if ransac is None else upsynth.Ransac(ransac, rounds),
                overrides=overrides or (),
                scheduler=scheduler,
                progress=progress,
                budget=budget,
                top=top,
                start=upsynth.load(start, plugin, overrides or ()) if start else None,
                library=library,
                programs=programs,
            )
            signals.hold()  # From here on, Ctrl-C waits until the model is saved.
    except upsynth.Interrupted as stop:
        if stop.model is None:
            print_notes(["Interrupted before any program was found."])
            raise Exit(signals.INTERRUPTED_STATUS) from None
        model = stop.model
    try:
        if output:
            with working("saving the model"):
                upsynth.save(model, output)
    finally:  # The result is printed even if it cannot be saved.
        if interrupted := signals.release():
            print_notes(["Interrupted."])
        present_model(model, report, as_json)
    if interrupted:
        raise Exit(signals.INTERRUPTED_STATUS)


def classify(
    domain: options.DomainName,
    queries: Annotated[list[Path], Argument(help="The files or folders to label.")],
    train: Annotated[Path, Option(metavar="DIR", help="A folder with a subfolder of examples for each label.")],
    settings: options.Set = None,
    engine: options.Engine = "auto",
    timeout: options.Timeout = 120.0,
    jobs: options.Jobs = None,
    seed: options.Seed = 0,
    scheduler: options.Scheduler = None,
    plugin: options.PluginFile = None,
    overrides: options.Overrides = None,
    top: Annotated[int, Option(metavar="K", help="Average each label's bits over its K shortest programs.")] = 1,
    validate: Annotated[bool, Option(help="Learn again, if need be, for the leave-one-out accuracy.")] = True,
    report: options.Report = None,
    as_json: options.Json = False,
) -> None:
    """Learn a program for each label, say what tells them apart, and give each query the label that fits best."""
    from upsynth._scheduling.starting import head_start

    check_outputs(report=report)
    with head_start(jobs, scheduler), progress_display() as progress:
        from upsynth._showing.predictions import show_classification, summarise_classification

        result = upsynth.classify(
            options.domain_source(domain, plugin),
            train,
            queries,
            settings=options.parse_settings(settings),
            engine=engine,
            timeout=timeout,
            jobs=jobs,
            seed=seed,
            overrides=overrides or (),
            scheduler=scheduler,
            progress=progress,
            top=top,
            validate=validate,
        )
    for model in result.models.values():
        print_notes(model.notes)
    print_notes([*result.queries.notes, *result.notes])
    print_result(as_json, summarise_classification(result), show_classification(result))
    if report:
        with working("drawing the report"):
            upsynth.write_report(result, report)
