"""Speed: `auto` against `reference`, time and memory against the size of the data, and every command."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from upsynth import InputError, write_new_files
from upsynth_baselines.results import Findings
from upsynth_baselines.suites.engine import commands, workloads
from upsynth_baselines.suites.engine.cases import BY_PACKAGE, Case
from upsynth_baselines.suites.engine.findings import findings
from upsynth_baselines.suites.engine.measuring import measure
from upsynth_baselines.systems import Installed
from upsynth_baselines.trials import Finished, Options, Plan, Scores, Trial, digest, install_advice, is_installed

TASKS = ()
ENGINES = {"upsynth": "auto", "upsynth-reference": "reference"}
TIMEOUT_MULTIPLIER = 5
"""A case that only `auto` runs may be ten times the usual size, and gets this many times the time-out."""


def plan(options: Options, rivals: Sequence[Installed]) -> Plan:
    missing = {package: install_advice(package) for package in BY_PACKAGE if not is_installed(package)}
    cases = [case for package, make in BY_PACKAGE.items() if package not in missing for case in make(options)]
    if not cases:
        raise InputError("; ".join(["there is no data for any installed domain", *missing.values()]), options.data)
    trials, command_lines = [], {}
    for case in cases:
        data_digest = digest(list(case.files.items()))
        folder = options.output / "trials" / "engine" / "data" / data_digest
        limit = options.timeout * (1 if case.with_reference else TIMEOUT_MULTIPLIER)
        flags = _flags(case, options)
        arguments = ["learn", case.domain, str(folder.absolute()), *flags]
        command_lines[case.name] = [*arguments, "--timeout", f"{limit:g}"]
        for system, engine in ENGINES.items():
            if engine == "auto" or case.with_reference:
                run = partial(_run, case, folder, arguments, engine, limit)
                trials.append(Trial(case.name, system, (data_digest, flags, limit), run))
    makers = [make for package, make in workloads.MAKERS if package not in missing]
    invocations = commands.invocations_for([workload for make in makers for workload in make(options)])
    trials += commands.trials(invocations, options, options.timeout * TIMEOUT_MULTIPLIER)

    def all_findings(finished: Finished) -> Findings:
        searches = {(task, system): scores for (task, system), scores in finished.items() if system in ENGINES}
        return findings(cases, command_lines, searches) + commands.findings(invocations, finished)

    return Plan(trials, all_findings, missing)


def _flags(case: Case, options: Options) -> list[str]:
    flags = [word for key, value in case.settings.items() for word in ("--set", f"{key}={value}")]
    flags += ["--seed", str(options.seed), "--jobs", str(1 if options.jobs is None else options.jobs)]
    if options.scheduler:
        flags += ["--scheduler", options.scheduler]
    return flags


def _run(case: Case, folder: Path, arguments: Sequence[str], engine: str, limit: float) -> Scores:
    write_new_files(folder, case.files)
    return measure([*arguments, "--engine", engine], limit, may_refuse=engine == "reference")
