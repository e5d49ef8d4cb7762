"""The command `upsynth bench`, which runs a suite of benchmarks, or compares its results with a git commit's."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bar
from typer import Argument, Exit, Option, Typer, echo

from upsynth import plain
from upsynth_baselines import regressions, running

app = Typer(add_completion=False, rich_markup_mode=None)


@app.command()
def bench(
    suite: Annotated[str, Argument(metavar="SUITE", help=f"One of: {', '.join(running.SUITES)}.")],
    data: Annotated[Path | None, Option(metavar="DIR", help="Real data. [default: generated or bundled]")] = None,
    output: Annotated[Path, Option("-o", "--output", metavar="DIR", help="Where results go.")] = Path("bench"),
    against: Annotated[
        str | None, Option(metavar="COMMIT", help="List what is worse in the working tree than at this git commit.")
    ] = None,
    quick: Annotated[bool, Option("--quick", help="A small run, of under five minutes.")] = False,
    seed: Annotated[int, Option(metavar="N", help="The seed of every split and every system.")] = 0,
    systems: Annotated[
        list[str] | None, Option("--system", metavar="NAME", help="Run only this system. May be repeated.")
    ] = None,
    protocol: Annotated[
        str | None, Option(metavar="quick|small|paper", help="How the networks are trained. [default: small]")
    ] = None,
    timeout: Annotated[
        float | None, Option(metavar="SECONDS", help="The limit on each search. [default: 60, or 15 if quick]")
    ] = None,
    jobs: Annotated[int | None, Option(metavar="N", help="upsynth's worker processes; 0 solves in this one.")] = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Send the solves to this Dask scheduler.")] = None,
) -> None:
    """Run upsynth and its rivals on the same splits. Repeat the command to resume a stopped run."""
    options: dict[str, Any] = {
        "data": data,
        "quick": quick,
        "seed": seed,
        "systems": systems or (),
        "protocol": protocol,
        "timeout": timeout,
        "jobs": jobs,
        "scheduler": scheduler,
    }
    if against is not None:
        changes = regressions.compare(suite, against, output, **options)
        echo(changes.markdown(f"{suite} --against {against}"), nl=False)
        raise Exit(1 if changes.worse else 0)
    with _progress() as progress:
        report = running.bench(suite, output, progress=progress, **options)
    echo(report.markdown, nl=False)
    for name, reason in report.skipped.items():
        echo(plain(f"{name} was skipped: {reason}"), err=True)
    for name, reason in report.failed.items():
        echo(plain(f"{name} failed on {reason}"), err=True)
    echo(plain(f"Wrote {output / 'results.csv'}, {output / suite}.md and the plots."), err=True)
    raise Exit(1 if report.failed else 0)


@contextmanager
def _progress() -> Iterator[running.Progress]:
    """Shows a progress bar on a terminal, and otherwise prints a line for each trial."""
    console = Console(stderr=True)
    columns = (BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False))
    with Bar(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        bar_id = bar.add_task("reading", total=None)

        def show(done: int, total: int, name: str) -> None:
            bar.update(bar_id, completed=done, total=total, description=plain(name))
            if not console.is_terminal:
                echo(plain(f"{done + 1}/{total} {name}"), err=True)

        yield show
