"""Running a suite: plan it, run the trials that are not done yet, and write up all that are."""

from __future__ import annotations

import os
import platform
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from importlib import import_module
from os import PathLike
from pathlib import Path
from statistics import fmean
from types import ModuleType

import psutil

from upsynth import InputError, UpsynthError, check_writable, write_atomically
from upsynth_baselines.results import Findings, Report, Row, as_csv, as_markdown, other_suites
from upsynth_baselines.systems import find_rivals
from upsynth_baselines.trials import Options, Record, Store, Trial, install_advice, is_installed, make_folder

SUITES = {
    "svrt": "vision",
    "concepts": "vision",
    "morph": "morph",
    "phonology": "morph",
    "library": "library",
    "search": None,
    "languages": None,
    "mixtures": None,
    "logs": None,
    "engine": None,
}
"""The name of each suite's module in `suites`, and the domain package that the suite needs, if any."""

COMMON_METRICS = ("accuracy", "bits", "work")
"""Scores that become rows of results.csv in every suite, averaged over the trials of a task."""

Progress = Callable[[int, int, str], None]
"""Takes the number of trials done, their total, and the name of the next one."""
Records = Mapping[tuple[str, str], Sequence[Record]]
"""The records of the trials of each task and system."""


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
    plan = module.plan(options, rivals)
    known = [*dict.fromkeys(trial.system for trial in plan.trials), *skipped]
    if unknown := [name for name in systems if name not in known]:
        raise InputError(f"{suite} has no system {unknown[0]!r}; choose from {', '.join(known)}")
    skipped |= plan.skipped

    store = _open_store(options, suite)
    failed = _run([trial for trial in plan.trials if not systems or trial.system in systems], store, progress)

    records = _finished_records(plan.trials, store)
    findings = plan.findings({key: [record.scores for record in group] for key, group in records.items()})
    findings += Findings(list(_common_rows(records, findings.rows)))
    unfinished = dict.fromkeys(trial.system for trial in plan.trials if (trial.task, trial.system) not in records)
    preamble = [
        f"Data: {options.data or 'generated or bundled'}. Seed {seed}{', quick run' if quick else ''}. {_hardware()}.",
        *(f"{installed.name}: {installed.rival.summary}" for installed in rivals),
        *(f"{name} was skipped: {reason}" for name, reason in skipped.items()),
        *(f"{name} failed on {reason}" for name, reason in failed.items()),
        *(f"{name} has trials that are not run yet." for name in unfinished if name not in failed),
    ]
    markdown = as_markdown(suite, preamble, findings)
    _write(options.output, suite, findings, markdown)
    return Report(findings.rows, markdown, skipped, failed)


def suite_module(suite: str) -> ModuleType:
    """Returns the module that has the suite's `TASKS` and `plan`. Raises InputError if the suite cannot run."""
    if suite not in SUITES:
        raise InputError(f"there is no suite {suite!r}; choose from {', '.join(SUITES)}")
    if (package := SUITES[suite]) and not is_installed(package):
        raise InputError(install_advice(package))
    return import_module(f"upsynth_baselines.suites.{suite}")


def _open_store(options: Options, suite: str) -> Store:
    """Checks the output folder before any work starts. Only an earlier run of this suite may be overwritten."""
    folder, results = options.output / "trials" / suite, options.output / "results.csv"
    make_folder(options.output)
    other_suites(results, suite)
    check_writable(results)
    taken = [*options.output.glob(f"{suite}.md"), *options.output.glob(f"{suite}-*.png")]
    if taken and not folder.is_dir():
        raise InputError("exists already; choose another folder, or remove it", taken[0])
    make_folder(folder)
    return Store(folder, options)


def _run(trials: Sequence[Trial], store: Store, progress: Progress | None) -> dict[str, str]:
    """Runs the trials that have no record, and returns each system's first failure. Bad input stops the whole run."""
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
            store.save(trial, Record(scores, max(0.0, _cpu_seconds() - cpu_before)))
    return failed


def _cpu_seconds() -> float:
    """The CPU time so far of this process and of its descendants, both those that run and those that have ended."""
    seconds, this = 0.0, psutil.Process()
    for process in [this, *this.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            times = process.cpu_times()
            seconds += times.user + times.system + times.children_user + times.children_system
    return seconds


def _finished_records(trials: Sequence[Trial], store: Store) -> Records:
    """The records of each task and system whose trials are all done."""
    groups: dict[tuple[str, str], list[Record | None]] = {}
    for trial in trials:
        groups.setdefault((trial.task, trial.system), []).append(store.load(trial))
    return {key: list(filter(None, group)) for key, group in groups.items() if None not in group}


def _common_rows(records: Records, suite_rows: Sequence[Row]) -> Iterator[Row]:
    """Yields the common metrics and the CPU time of each task and system, unless the suite has a row for them."""
    reported = {(row.task, row.system, row.metric) for row in suite_rows}
    for (task, system), group in records.items():
        measured = {metric: [record.scores.get(metric) for record in group] for metric in COMMON_METRICS}
        measured["cpu_seconds"] = [record.cpu_seconds for record in group]
        for metric, values in measured.items():
            numbers = [value for value in values if value is not None]
            if len(numbers) == len(group) and (task, system, metric) not in reported:
                yield Row(task, system, metric, fmean(numbers))


def _write(folder: Path, suite: str, findings: Findings, markdown: str) -> None:
    results = folder / "results.csv"
    write_atomically(results, as_csv(other_suites(results, suite), suite, findings.rows).encode())
    write_atomically(folder / f"{suite}.md", markdown.encode())
    for name, picture in findings.plots.items():
        write_atomically(folder / f"{name}.png", picture)


def _hardware() -> str:
    machine = f"{platform.system()} on {platform.machine()}, {os.cpu_count()} cores"
    return f"{machine}, {psutil.virtual_memory().total / 1e9:.0f} GB, Python {platform.python_version()}"
