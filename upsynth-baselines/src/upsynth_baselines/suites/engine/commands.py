"""Times each of upsynth's commands, and its scikit-learn estimator, from start to end as a user runs them.

A command is written as a template, such as `sample model.json -n {size} -o {out}`, and runs in the folder of a
workload, which is one domain's data. Each domain has two workloads: one of the usual size, and one of ten times that.
"""

from __future__ import annotations

import json
import shlex
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from upsynth import write_new_files
from upsynth_baselines.results import Findings, Results, Scores, Table
from upsynth_baselines.suites.engine.measuring import at_least, data_folder, run
from upsynth_baselines.suites.engine.workloads import Workload
from upsynth_baselines.trials import Options, Plan, Trial, digest

SYSTEM = "upsynth-commands"
TIMEOUT_DIVISOR = 3
"""A search gets the time-out divided by this, since this table is about the work around the search."""

LEARN = "learn {domain} data -o model.json {settings} {effort}"
ESTIMATOR = "Estimator: fit on train, then predict, transform and score_samples on data"
FOR_EACH_DOMAIN = [
    LEARN,
    "show model.json",
    "show model.json --report {out}/report.html",
    "explain model.json data",
    "sample model.json -n {size} -o {out}",
    "classify {domain} --train train data {settings} {effort}",
    "check {domain} data {settings}",
    ESTIMATOR,
]
FOR_NO_DATA = ["--help", "domains", "new example --dir {out}"]


class Invocation(NamedTuple):
    """A command to time: its template, and its data if it takes any."""

    template: str
    workload: Workload | None = None

    @property
    def command(self) -> str:
        """The command as the table shows it, which is the same for every size of data."""
        domain = self.workload.domain if self.workload else ""
        words = {"domain": domain, "size": "N", "tenth": "N/10", "out": "out", "settings": "", "effort": ""}
        return self.template.format(**words).strip()

    @property
    def name(self) -> str:
        return f"{self.workload.domain}-{self.workload.size}: {self.command}" if self.workload else self.command


def invocations_for(workloads: Sequence[Workload]) -> list[Invocation]:
    invocations = list(map(Invocation, FOR_NO_DATA))
    for workload in workloads:
        shared = [] if workload.only_own_commands else FOR_EACH_DOMAIN
        invocations += [Invocation(template, workload) for template in [*shared, *workload.own_commands]]
    return invocations


def plan(invocations: Sequence[Invocation], options: Options, limit: float) -> Plan:
    """Returns a trial for each invocation. Its command is stopped after `limit` seconds."""
    jobs = 1 if options.jobs is None else options.jobs
    effort = {"timeout": options.timeout / TIMEOUT_DIVISOR, "jobs": jobs, "seed": options.seed}
    trials = []
    for workload, group in groupby(invocations, lambda invocation: invocation.workload):
        data = digest([effort, workload and (workload.domain, *workload.files.items())])
        for invocation in group:
            time_command = partial(_time, invocation, data_folder(options, data), effort, limit)
            trials.append(Trial(invocation.name, SYSTEM, data, time_command))
    return Plan(trials, partial(_findings, invocations))


def _time(invocation: Invocation, folder: Path, effort: Mapping[str, float], limit: float) -> Scores:
    """Runs one command in the folder of its data. If it needs a model, that is learned first, and not timed."""
    workload = invocation.workload or Workload("", 0, "", {})
    write_new_files(folder, workload.files)
    if "model.json" in invocation.template and invocation.template != LEARN and not (folder / "model.json").exists():
        _time(Invocation(LEARN, workload), folder, effort, limit)
    with TemporaryDirectory() as out:
        if invocation.template == ESTIMATOR:
            parameters = json.dumps({"domain": workload.domain, "settings": workload.settings, **effort})
            arguments = ["-m", f"{__package__}.estimating", parameters]
        else:
            line = invocation.template.format(
                domain=workload.domain,
                size=workload.size,
                tenth=workload.size // 10,
                out=shlex.quote(out),
                settings=" ".join(f"--set {key}={value}" for key, value in workload.settings.items()),
                effort=" ".join(f"--{key} {value:g}" for key, value in effort.items()),
            )
            arguments = ["-m", "upsynth", *shlex.split(line)]
        done = run(arguments, limit, folder if workload.files else Path(out))
    if done.code:
        raise RuntimeError(f"exit {done.code}: {done.error_message}")
    return {"wall_seconds": done.seconds, "timed_out": done.code is None, **done.cost}


def _findings(invocations: Sequence[Invocation], results: Results) -> Findings:
    """Returns a table with a line for each domain and command, which has its runs at both sizes."""
    data_labels: dict[str, str] = {}  # By domain. A label gives the usual size, which comes first.
    runs_by_line: dict[tuple[str, str], list[Scores]] = {}
    for invocation in invocations:
        label = ""
        if workload := invocation.workload:
            label = data_labels.setdefault(workload.domain, f"{workload.domain}, {workload.size:,} {workload.unit}s")
        runs_by_line.setdefault((label, invocation.command), []).append(results.get(invocation.name, SYSTEM))

    def longest_time(key: tuple[str, str]) -> float:
        return float(max(scores.get("wall_seconds", 0) for scores in runs_by_line[key]))

    lines = []
    for label, command in sorted(filter(longest_time, runs_by_line), key=longest_time, reverse=True):
        line = {"Data": label, "Command": command}
        for size, scores in zip(("", " at ten times"), runs_by_line[label, command], strict=False):
            if scores:
                line[f"Time{size}, s"] = at_least(f"{scores['wall_seconds']:.1f}", scores)
                line[f"CPU{size}, s"] = f"{scores['cpu_seconds']:.1f}"
                line[f"Peak{size}, MB"] = f"{scores['peak_megabytes']:,.0f}"
        lines.append(line)
    note = f"Slowest first. Times are from start to end. A search has 1/{TIMEOUT_DIVISOR} of the time-out."
    return Findings([Table("Commands", lines, note)])
