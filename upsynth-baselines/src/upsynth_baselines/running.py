"""Runs a suite of benchmarks: plans its trials, runs those that are not done yet, and reports on all that are.

A trial is one run of one system (upsynth or a rival learner) on one task. Each trial's scores are saved as soon as it
ends, so a run that is stopped can resume.
"""

from __future__ import annotations

import os
import platform
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from importlib import import_module
from os import PathLike
from pathlib import Path
from types import ModuleType

import psutil

from upsynth import InputError, UpsynthError, check_writable, write_atomically
from upsynth_baselines.results import Findings, Report, Results, Row, Scores, as_csv, as_markdown, other_suites
from upsynth_baselines.systems import find_rivals, missing_packages, solvers_by_task
from upsynth_baselines.trials import Options, Store, Trial, make_folder

SUITES = {
    "svrt": "vision",
    "concepts": "vision",
    "morph": "morph",
    "phonology": "morph",
    "library": "library",
    "search": None,
    "languages": "languages",
    "mixtures": None,
    "logs": None,
    "engine": None,
}
"""The name of each suite's module in `suites`, and the domain package that the suite needs, if any."""

Progress = Callable[[int, int, str], None]
"""Takes the number of trials done, their total, and the name of the next one."""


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
    """Runs a suite, and writes results.csv, SUITE.md and plots under `output`. A stopped run resumes from there.

    If `systems` are named, only those run, but the report has the finished trials of every system. `timeout` limits
    each search. `progress` is called with the number of trials done, their total, and the name of the next one.
    """
    module = suite_module(suite)
    options = Options.with_defaults(
        output, data=data, quick=quick, seed=seed, protocol=protocol, timeout=timeout, jobs=jobs, scheduler=scheduler
    )
    rivals, skipped = find_rivals(module.TASKS)
    plan = module.plan(options, solvers_by_task(module.TASKS, rivals))
    known = [*dict.fromkeys(trial.system for trial in plan.trials), *skipped]
    if unknown := [name for name in systems if name not in known]:
        raise InputError(f"{suite} has no system {unknown[0]!r}; choose from {', '.join(known)}")
    skipped |= plan.skipped

    store = Store(_prepare_output(options.output, suite), options, {found.name: found.version for found in rivals})
    failed = _run([trial for trial in plan.trials if not systems or trial.system in systems], store, progress)

    results = _finished_results(plan.trials, store)
    findings = plan.findings(results)
    rows = [*results.rows(), *findings.rows]
    unfinished = dict.fromkeys(trial.system for trial in plan.trials if not results.get(trial.task, trial.system))
    preamble = [
        f"Data: {options.data or 'generated or bundled'}. Seed {seed}{', quick run' if quick else ''}. {_hardware()}.",
        *(f"{installed.name}: {installed.rival.summary}" for installed in rivals),
        *(f"{name} was skipped: {reason}" for name, reason in skipped.items()),
        *(f"{name} failed on {reason}" for name, reason in failed.items()),
        *(f"{name} has trials that are not run yet." for name in unfinished if name not in failed),
    ]
    markdown = as_markdown(suite, preamble, findings)
    _write(options.output, suite, rows, findings, markdown)
    return Report(rows, markdown, skipped, failed)


def suite_module(suite: str) -> ModuleType:
    """Returns the module that has the suite's `TASKS` and `plan`. Raises InputError if the suite cannot run."""
    if suite not in SUITES:
        raise InputError(f"there is no suite {suite!r}; choose from {', '.join(SUITES)}")
    if (package := SUITES[suite]) and (missing := missing_packages(package)):
        raise InputError(missing[package])
    return import_module(f"upsynth_baselines.suites.{suite}")


def _prepare_output(output: Path, suite: str) -> Path:
    """Checks the output folder before any work starts, and returns its subfolder for the suite's trials.

    Only the files of an earlier run may be overwritten.
    """
    trials_folder, results_path = output / "trials" / suite, output / "results.csv"
    make_folder(output)
    other_suites(results_path, suite)  # Raises if the file is not one of ours.
    check_writable(results_path)
    existing = [*output.glob(f"{suite}.md"), *output.glob(f"{suite}-*.png")]
    if existing and not trials_folder.is_dir():
        raise InputError("exists already; choose another folder, or remove it", existing[0])
    make_folder(trials_folder)
    return trials_folder


def _run(trials: Sequence[Trial], store: Store, progress: Progress | None) -> dict[str, str]:
    """Runs the trials that are not stored, and returns each system's first failure. Bad input stops the whole run."""
    waiting = [trial for trial in trials if store.load(trial) is None]
    failed: dict[str, str] = {}
    for done, trial in enumerate(waiting, len(trials) - len(waiting)):
        if progress:
            progress(done, len(trials), f"{trial.task}, {trial.system}")
        cpu_before = _cpu_seconds()
        try:
            scores = trial.run()
        except UpsynthError:
            raise
        except Exception as error:  # Hours of other trials should not be lost to one rival's fault.
            failed.setdefault(trial.system, f"{trial.task}: {type(error).__name__}: {error}")
        else:
            # A trial may report its own CPU time, which then replaces this one.
            store.save(trial, {"cpu_seconds": max(0.0, _cpu_seconds() - cpu_before), **scores})
    return failed


def _cpu_seconds() -> float:
    """Returns the CPU time so far of this process and its descendants, including those that have ended."""
    seconds, this = 0.0, psutil.Process()
    for process in [this, *this.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            times = process.cpu_times()
            seconds += times.user + times.system + times.children_user + times.children_system
    return seconds


def _finished_results(trials: Sequence[Trial], store: Store) -> Results:
    """Returns the scores of each task and system whose trials are all done."""
    stored: dict[tuple[str, str], list[Scores | None]] = {}
    for trial in trials:
        stored.setdefault((trial.task, trial.system), []).append(store.load(trial))
    return Results({key: list(filter(None, repeats)) for key, repeats in stored.items() if None not in repeats})


def _write(folder: Path, suite: str, rows: Sequence[Row], findings: Findings, markdown: str) -> None:
    results_path = folder / "results.csv"
    write_atomically(results_path, as_csv(other_suites(results_path, suite), suite, rows).encode())
    write_atomically(folder / f"{suite}.md", markdown.encode())
    for name, picture in findings.plots.items():
        write_atomically(folder / f"{name}.png", picture)


def _hardware() -> str:
    machine = f"{platform.system()} on {platform.machine()}, {os.cpu_count()} cores"
    return f"{machine}, {psutil.virtual_memory().total / 1e9:.0f} GB, Python {platform.python_version()}"
