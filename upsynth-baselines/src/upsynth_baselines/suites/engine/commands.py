"""Every command and the estimator, timed from start to end as a user runs them."""

from __future__ import annotations

import json
import shlex
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from upsynth import write_new_files
from upsynth_baselines.results import Findings, Row, Table
from upsynth_baselines.suites.engine.measuring import run
from upsynth_baselines.suites.engine.workloads import Workload
from upsynth_baselines.trials import Finished, Options, Scores, Trial, digest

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
        shared = [] if workload.only_own else FOR_EACH_DOMAIN
        invocations += [Invocation(template, workload) for template in [*shared, *workload.own]]
    return invocations


def trials(invocations: Sequence[Invocation], options: Options, limit: float) -> list[Trial]:
    """Returns a trial for each invocation. Its command is stopped after `limit` seconds."""
    jobs = 1 if options.jobs is None else options.jobs
    effort = {"timeout": options.timeout / TIMEOUT_DIVISOR, "jobs": jobs, "seed": options.seed}
    digests: dict[int, str] = {}  # By the workload's identity, since its files are slow to hash.
    planned = []
    for invocation in invocations:
        workload = invocation.workload
        if id(workload) not in digests:
            digests[id(workload)] = digest([effort, workload and (workload.domain, *workload.files.items())])
        key = digests[id(workload)]
        folder = options.output / "trials" / "engine" / "data" / key
        planned.append(Trial(invocation.name, SYSTEM, (key, limit), partial(_time, invocation, folder, effort, limit)))
    return planned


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
        done = run(arguments, folder if workload.files else Path(out), limit)
    if done.code:
        raise RuntimeError(f"exit {done.code}: {done.error_message}")
    return {"wall_seconds": done.seconds, "timed_out": done.code is None, **done.cost}


def findings(invocations: Sequence[Invocation], finished: Finished) -> Findings:
    runs = {task: scores[0] for (task, system), scores in finished.items() if system == SYSTEM}
    rows = [Row(name, SYSTEM, metric, value) for name, scores in runs.items() for metric, value in scores.items()]
    # A line of the table is one command at both sizes. It is labelled with the usual size, which comes first.
    data_labels: dict[str, str] = {}
    by_size: dict[tuple[str, str], list[Scores | None]] = {}
    for invocation in invocations:
        label = ""
        if workload := invocation.workload:
            label = data_labels.setdefault(workload.domain, f"{workload.domain}, {workload.size:,} {workload.unit}s")
        by_size.setdefault((label, invocation.command), []).append(runs.get(invocation.name))
    slowest = {
        key: max(scores["wall_seconds"] for scores in pair if scores) for key, pair in by_size.items() if any(pair)
    }
    lines = []
    for key in sorted(slowest, key=slowest.__getitem__, reverse=True):
        usual, tenfold, *_ = [*by_size[key], None]
        lines.append([*key, *_cells(usual), *_cells(tenfold)])
    columns = ["Data", "Command", "Time, s", "CPU, s", "Peak, MB", "Ten times: time, s", "CPU, s", "Peak, MB"]
    note = f"Slowest first. Times are from start to end. A search has 1/{TIMEOUT_DIVISOR} of the time-out."
    return Findings(rows, [Table("Commands", columns, lines, note)])


def _cells(scores: Scores | None) -> list[str]:
    if scores is None:
        return [""] * 3
    seconds = f"{'over ' * scores['timed_out']}{scores['wall_seconds']:.1f}"
    return [seconds, f"{scores['cpu_seconds']:.1f}", f"{scores['peak_megabytes']:,.0f}"]
