"""The command `upsynth learn-library`, which learns subroutines from related tasks, and its text and JSON output.

Learning goes in rounds. After Ctrl-C, the result of the last complete round is still saved and printed.
"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import upsynth
from upsynth._cli import options, signals
from upsynth._cli.output import check_outputs, print_notes, print_result, working
from upsynth._data.escaping import one_line


def learn_library(
    domain: options.DomainName,
    tasks: Annotated[list[Path], Argument(help="A file or folder for each task, or one folder that holds them.")],
    output: Annotated[Path | None, Option("-o", "--output", metavar="LIBRARY", help="Save the library here.")] = None,
    settings: options.Set = None,
    engine: options.Engine = "auto",
    timeout: Annotated[float, Option(metavar="SECONDS", help="The time limit for one task in one round.")] = 10.0,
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
        print_notes(["Interrupted." if results else "Interrupted before the first round had ended."])
    if results:
        try:
            if output:
                results[-1].library.save(output)
        finally:
            print_result(as_json, _as_json(results[-1]), _as_text(results[-1]))
    if interrupted:
        raise Exit(signals.INTERRUPTED_STATUS)


def _program_text(model: "upsynth.Model") -> str:
    """Returns the program as its rules print it, with its calls of subroutines not expanded."""
    return model.objective.sketch.grammar.show(model.program)


def _as_json(result: "upsynth.LearnedLibrary") -> dict[str, Any]:
    tasks = [
        {
            "name": name,
            "program": _program_text(model) if model else None,
            "bits": model.bits.total if model else None,
            "status": model.status if model else None,
        }
        for name, model in result.models.items()
    ]
    return {
        "domain": result.library.domain,
        "library": {entry.name: entry.text for entry in result.library.entries},
        "tasks": tasks,
        "bits": {"total": result.totals[-1], "library": result.bits, "rounds": result.totals},
        "seconds": result.seconds,
    }


def _as_text(result: "upsynth.LearnedLibrary") -> str:
    tasks = [
        one_line(f"{name}: {model.bits.total:,.2f} bits, {_program_text(model)}" if model else f"{name}: no program")
        for name, model in result.models.items()
    ]
    summary = [
        f"{result.totals[-1]:,.2f} bits = {result.bits:,.2f} library + {result.totals[-1] - result.bits:,.2f} tasks",
        f"after each round: {', '.join(f'{total:,.2f}' for total in result.totals)}",
        f"{len(tasks):,} tasks, {result.seconds:.2f} s",
    ]
    return "\n\n".join([str(result.library), "\n".join(tasks), "\n".join(summary)])
