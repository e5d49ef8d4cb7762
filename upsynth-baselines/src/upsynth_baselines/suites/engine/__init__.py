"""The benchmark of time and memory. Every measurement is of a separate `upsynth` process.

The first part, planned here, runs `upsynth learn` on data sets of growing size. On the small ones it also compares the
default engine, `auto`, with `reference`, the published algorithm. The second part, `commands`, times every command.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from upsynth import InputError, write_new_files
from upsynth_baselines.results import Scores
from upsynth_baselines.suites.engine import commands, search_findings
from upsynth_baselines.suites.engine.cases import CASES, Case
from upsynth_baselines.suites.engine.measuring import data_folder, measure
from upsynth_baselines.suites.engine.workloads import WORKLOADS, library_tasks
from upsynth_baselines.systems import BUNDLED_DOMAINS, Solvers, missing_packages
from upsynth_baselines.trials import Options, Plan, Trial, digest

TASKS = ()
ENGINES = {"upsynth": "auto", "upsynth-reference": "reference"}
TIMEOUT_MULTIPLIER = 5
"""A case that only `auto` runs may be ten times the usual size, and gets this many times the time-out."""


def plan(options: Options, rivals: Solvers) -> Plan:
    missing = missing_packages(*BUNDLED_DOMAINS)
    installed = [package for package in BUNDLED_DOMAINS if package not in missing]
    cases = [case for package in installed for case in CASES[package](options)]
    if not cases:
        raise InputError("; ".join(["there is no data for any installed domain", *missing.values()]), options.data)
    workloads = [workload for package in installed for workload in WORKLOADS[package](options)]
    invocations = commands.invocations_for([*workloads, *library_tasks(options)])
    command_limit = options.timeout * TIMEOUT_MULTIPLIER
    return Plan(skipped=missing) + _search_plan(cases, options) + commands.plan(invocations, options, command_limit)


def _search_plan(cases: Sequence[Case], options: Options) -> Plan:
    """Returns a trial of `upsynth learn` for each case and each engine that can run it."""
    trials, command_lines = [], {}
    for case in cases:
        data = digest(list(case.files.items()))
        folder, flags = data_folder(options, data), _flags(case, options)
        limit = options.timeout * (1 if case.with_reference else TIMEOUT_MULTIPLIER)
        arguments = ["learn", case.domain, str(folder.absolute()), *flags]
        command_lines[case.name] = [*arguments, "--timeout", f"{limit:g}"]
        for system, engine in ENGINES.items():
            if engine == "auto" or case.with_reference:
                run = partial(_run, case, folder, [*arguments, "--engine", engine], limit)
                trials.append(Trial(case.name, system, (data, flags), run))
    return Plan(trials, partial(search_findings.findings, cases, command_lines))


def _flags(case: Case, options: Options) -> list[str]:
    flags = [word for key, value in case.settings.items() for word in ("--set", f"{key}={value}")]
    flags += ["--seed", str(options.seed), "--jobs", str(1 if options.jobs is None else options.jobs)]
    if options.scheduler:
        flags += ["--scheduler", options.scheduler]
    return flags


def _run(case: Case, folder: Path, arguments: Sequence[str], limit: float) -> Scores:
    write_new_files(folder, case.files)
    return measure(arguments, limit)
