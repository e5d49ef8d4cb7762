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
LONGER = 5
"""A case that only `auto` runs may be ten times the usual size, and gets this many times the time-out."""


def plan(options: Options, rivals: Sequence[Installed]) -> Plan:
    missing = {package: install_advice(package) for package in BY_PACKAGE if not is_installed(package)}
    cases = [case for package, make in BY_PACKAGE.items() if package not in missing for case in make(options)]
    if not cases:
        raise InputError("; ".join(["there is no data for any installed domain", *missing.values()]), options.data)
    trials, lines = [], {}
    for case in cases:
        data = digest(list(case.files.items()))
        folder = options.output / "trials" / "engine" / "data" / data
        limit = options.timeout * (1 if case.contest else LONGER)
        flags = [word for item in case.settings.items() for word in ("--set", "=".join(item))]
        flags += ["--seed", str(options.seed), "--jobs", str(1 if options.jobs is None else options.jobs)]
        flags += ["--scheduler", options.scheduler] if options.scheduler else []
        arguments = ["learn", case.domain, str(folder.absolute()), *flags]
        lines[case.name] = [*arguments, "--timeout", f"{limit:g}"]
        for system, engine in [("upsynth", "auto"), *[("upsynth-reference", "reference")] * case.contest]:
            run = partial(_run, case, folder, arguments, engine, limit)
            trials.append(Trial(case.name, system, (data, flags, limit), run))
    loads = [each for package, make in workloads.MAKERS if package not in missing for each in make(options)]
    uses = commands.uses_of(loads)

    def all_findings(finished: Finished) -> Findings:
        searches = {key: scores for key, scores in finished.items() if key[1] != commands.SYSTEM}
        return findings(cases, lines, searches) + commands.findings(uses, finished)

    return Plan([*trials, *commands.trials(uses, options, options.timeout * LONGER)], all_findings, missing)


def _run(case: Case, folder: Path, arguments: Sequence[str], engine: str, limit: float) -> Scores:
    write_new_files(folder, case.files)
    return measure([*arguments, "--engine", engine], limit, may_refuse=engine == "reference")
