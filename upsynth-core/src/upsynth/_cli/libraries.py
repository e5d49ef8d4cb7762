"""`upsynth learn-library`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import upsynth
from upsynth._cli import options
from upsynth._cli.output import check_outputs, emit, tell, working
from upsynth._data.escaping import one_line


def learn_library(
    domain: options.DomainName,
    tasks: Annotated[list[Path], Argument(help="A file or folder for each task, or one folder that holds them.")],
    output: Annotated[Path | None, Option("-o", "--output", metavar="LIBRARY", help="Save the library here.")] = None,
    settings: options.Set = None,
    engine: options.Engine = "auto",
    timeout: Annotated[float, Option(metavar="SECONDS", help="The most for one task in one round.")] = 10.0,
    rounds: Annotated[int, Option(metavar="N", help="The most times that the tasks are solved.")] = 10,
    library: options.Library = None,
    jobs: options.Jobs = None,
    seed: options.Seed = 0,
    scheduler: options.Scheduler = None,
    plugin: options.PluginFile = None,
    overrides: options.Overrides = None,
    as_json: options.Json = False,
) -> None:
    """Solve related tasks, and learn the subroutines that make new ones easier."""
    check_outputs(library=output)
    results: list[upsynth.LearnedLibrary] = []
    interrupted = False
    try:
        with working("reading") as work:
            upsynth.learn_library(
                options.domain_source(domain, plugin),
                tasks,
                settings=options.parse_settings(settings),
                engine=engine,
                timeout=timeout,
                rounds=rounds,
                jobs=jobs,
                seed=seed,
                overrides=overrides or (),
                scheduler=scheduler,
                library=library,
                progress=work.say,
                on_round=results.append,
            )
    except KeyboardInterrupt:
        interrupted = True
        tell(["Interrupted." if results else "Interrupted before the first round had ended."])
    if results:
        try:
            if output:
                results[-1].library.save(output)
        finally:
            _present(results[-1], as_json)
    if interrupted:
        raise Exit(130)


def _present(result: "upsynth.LearnedLibrary", as_json: bool) -> None:
    programs = {
        name: model.objective.sketch.grammar.show(model.program) if model else None
        for name, model in result.models.items()
    }
    rows = [
        {"name": name, "program": programs[name], "bits": model and model.bits.total, "status": model and model.status}
        for name, model in result.models.items()
    ]
    data = {
        "domain": result.library.domain,
        "library": {each.name: each.text for each in result.library.entries},
        "tasks": rows,
        "bits": {"total": result.totals[-1], "library": result.bits, "rounds": result.totals},
        "seconds": result.seconds,
    }
    lines = [
        one_line(f"{name}: {model.bits.total:,.2f} bits, {programs[name]}" if model else f"{name}: no program")
        for name, model in result.models.items()
    ]
    summary = [
        f"{result.totals[-1]:,.2f} bits = {result.bits:,.2f} library + {result.totals[-1] - result.bits:,.2f} tasks",
        f"after each round: {', '.join(f'{total:,.2f}' for total in result.totals)}",
        f"{len(rows):,} tasks, {result.seconds:.2f} s",
    ]
    emit(as_json, data, "\n\n".join([str(result.library), "\n".join(lines), "\n".join(summary)]))
