"""Running a suite: plan it, run the trials that are not done yet, and write up all that are."""

from __future__ import annotations

import os
import platform
from collections.abc import Callable, Collection, Sequence
from importlib import import_module
from os import PathLike
from pathlib import Path

import psutil

from upsynth import InputError, UpsynthError, check_writable, write_atomically
from upsynth_baselines.results import Report, as_csv, as_markdown, other_suites
from upsynth_baselines.systems import find_rivals
from upsynth_baselines.trials import Finished, Options, Scores, Store, Trial, install_advice, is_installed, make_folder

SUITES = {
    "svrt": "vision",
    "concepts": "vision",
    "morph": "morph",
    "library": "library",
    "search": None,
    "engine": None,
}
"""Each suite, and the domain's package that it cannot do without."""

Progress = Callable[[int, int, str], None]


def bench(
    suite: str,
    output: str | PathLike[str] = "bench",
    *,
    data: str | PathLike[str] | None = None,
    quick: bool = False,
    seed: int = 0,
    systems: Collection[str] = (),
    protocol: str | None = None,
    timeout: float | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Report:
    """Runs a suite, and writes results.csv, SUITE.md and plots under `output`, where a stopped run is taken up again.

    If `systems` are named, only those run; the report has the finished trials of all. `timeout` is for each of our
    searches. `progress` is told the number of trials done, their total, and the name of the next.
    """
    if suite not in SUITES:
        raise InputError(f"there is no suite {suite!r}; choose from {', '.join(SUITES)}")
    if (package := SUITES[suite]) and not is_installed(package):
        raise InputError(install_advice(package))
    options = Options(
        data=None if data is None else Path(data),
        output=Path(output),
        quick=quick,
        seed=seed,
        protocol=protocol or ("quick" if quick else "small"),
        timeout=(15.0 if quick else 60.0) if timeout is None else float(timeout),
        jobs=jobs,
        scheduler=scheduler,
    )
    module = import_module(f"upsynth_baselines.suites.{suite}")
    rivals, skipped = find_rivals(module.TASKS)
    plan = module.plan(options, rivals)
    known = [*dict.fromkeys(trial.system for trial in plan.trials), *skipped]
    skipped |= plan.skipped
    if unknown := [name for name in systems if name not in known]:
        raise InputError(f"{suite} has no system {unknown[0]!r}; choose from {', '.join(known)}")
    store = _open(options, suite)
    failed = _run([trial for trial in plan.trials if not systems or trial.system in systems], store, progress)
    finished = _finished(plan.trials, store)
    findings = plan.findings(finished)
    unfinished = dict.fromkeys(trial.system for trial in plan.trials if (trial.task, trial.system) not in finished)
    preamble = [
        f"Data: {options.data or 'generated or bundled'}. Seed {seed}{', quick run' * quick}. {_hardware()}.",
        *(f"{each.name}: {each.rival.summary}" for each in rivals),
        *(f"{name} was skipped: {reason}" for name, reason in skipped.items()),
        *(f"{name} failed on {reason}" for name, reason in failed.items()),
        *(f"{name} has trials that are not run yet." for name in unfinished if name not in failed),
    ]
    markdown, table = as_markdown(suite, preamble, findings), options.output / "results.csv"
    write_atomically(table, as_csv(other_suites(table, suite), suite, findings.rows).encode())
    write_atomically(options.output / f"{suite}.md", markdown.encode())
    for name, picture in findings.plots.items():
        write_atomically(options.output / f"{name}.png", picture)
    return Report(findings.rows, markdown, skipped, failed)


def _open(options: Options, suite: str) -> Store:
    """Finds a bad folder before the work starts. Only the files of an earlier run of this suite may be replaced."""
    folder, table = options.output / "trials" / suite, options.output / "results.csv"
    make_folder(options.output)
    other_suites(table, suite)
    check_writable(table)
    taken = [*options.output.glob(f"{suite}.md"), *options.output.glob(f"{suite}-*.png")]
    if taken and not folder.is_dir():
        raise InputError("exists already; choose another folder, or remove it", taken[0])
    make_folder(folder)
    return Store(folder, options)


def _run(trials: Sequence[Trial], store: Store, progress: Progress | None) -> dict[str, str]:
    """Returns each system's first failure. Errors that the user can mend stop the run."""
    waiting = [trial for trial in trials if store.load(trial) is None]
    failed: dict[str, str] = {}
    for done, trial in enumerate(waiting, len(trials) - len(waiting)):
        if progress:
            progress(done, len(trials), f"{trial.task}, {trial.system}")
        try:
            scores = trial.run()
        except UpsynthError:
            raise
        except Exception as error:  # Hours of other trials should not hang on one rival's fault.
            failed.setdefault(trial.system, f"{trial.task}: {type(error).__name__}: {error}")
        else:
            store.save(trial, scores)
    return failed


def _finished(trials: Sequence[Trial], store: Store) -> Finished:
    groups: dict[tuple[str, str], list[Scores | None]] = {}
    for trial in trials:
        groups.setdefault((trial.task, trial.system), []).append(store.load(trial))
    return {key: [each for each in group if each is not None] for key, group in groups.items() if None not in group}


def _hardware() -> str:
    machine = f"{platform.system()} on {platform.machine()}, {os.cpu_count()} cores"
    return f"{machine}, {psutil.virtual_memory().total / 1e9:.0f} GB, Python {platform.python_version()}"
