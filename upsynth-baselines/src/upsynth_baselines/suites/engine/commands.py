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
SHORTER = 3
"""The searches here get this many times less than the time-out, as it is the work around them that is in question."""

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


class Use(NamedTuple):
    """A command's template, and its data if it takes any."""

    template: str
    workload: Workload | None = None

    @property
    def command(self) -> str:
        """As the table shows it, the same for each size."""
        domain = self.workload.domain if self.workload else ""
        words = {"domain": domain, "size": "N", "tenth": "N/10", "out": "out", "settings": "", "effort": ""}
        return self.template.format(**words).strip()

    @property
    def name(self) -> str:
        return f"{self.workload.domain}-{self.workload.size}: {self.command}" if self.workload else self.command


def uses_of(workloads: Sequence[Workload]) -> list[Use]:
    with_data = (
        Use(template, each) for each in workloads for template in [*FOR_EACH_DOMAIN * (not each.only_own), *each.own]
    )
    return [*map(Use, FOR_NO_DATA), *with_data]


def trials(uses: Sequence[Use], options: Options, limit: float) -> list[Trial]:
    """A command is stopped after `limit` seconds."""
    effort = {"timeout": options.timeout / SHORTER, "jobs": 1 if options.jobs is None else options.jobs}
    effort["seed"] = options.seed
    digests = {id(use.workload): use.workload for use in uses}
    keys = {key: digest([effort, each and (each.domain, *each.files.items())]) for key, each in digests.items()}
    folder = options.output / "trials" / "engine" / "data"
    return [
        Trial(use.name, SYSTEM, (key, limit), partial(_time, use, folder / key, effort, limit))
        for use in uses
        for key in [keys[id(use.workload)]]
    ]


def _time(use: Use, folder: Path, effort: Mapping[str, float], limit: float) -> Scores:
    workload = use.workload or Workload("", 0, "", {})
    write_new_files(folder, workload.files)
    if "model.json" in use.template and use.template != LEARN and not (folder / "model.json").exists():
        _time(Use(LEARN, workload), folder, effort, limit)
    with TemporaryDirectory() as out:
        if use.template == ESTIMATOR:
            parameters = json.dumps({"domain": workload.domain, "settings": workload.settings, **effort})
            arguments = ["-m", f"{__package__}.estimating", parameters]
        else:
            line = use.template.format(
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
        raise RuntimeError(f"exit {done.code}: {done.cause}")
    return {"wall_seconds": done.seconds, "timed_out": done.code is None, **done.cost}


def findings(uses: Sequence[Use], finished: Finished) -> Findings:
    runs = {use.name: finished[use.name, SYSTEM][0] for use in uses if (use.name, SYSTEM) in finished}
    rows = [Row(name, SYSTEM, *figure) for name, scores in runs.items() for figure in scores.items()]
    pairs: dict[tuple[str, str], list[Scores | None]] = {}
    sizes: dict[str, str] = {}
    for use in uses:
        domain = use.workload.domain if use.workload else ""
        sizes.setdefault(domain, f"{domain}, {use.workload.size:,} {use.workload.unit}s" if use.workload else "")
        pairs.setdefault((sizes[domain], use.command), []).append(runs.get(use.name))
    done = {key: [*pair, None][:2] for key, pair in pairs.items() if any(pair)}
    order = sorted(done, key=lambda key: -max(each["wall_seconds"] for each in done[key] if each))
    lines = [[*key, *(cell for each in done[key] for cell in _cells(each))] for key in order]
    columns = ["Data", "Command", "Time, s", "CPU, s", "Peak, MB", "Ten times: time, s", "CPU, s", "Peak, MB"]
    note = f"Slowest first. Times are from start to end. A search has 1/{SHORTER} of the time-out."
    return Findings(rows, [Table("Commands", columns, lines, note)])


def _cells(scores: Scores | None) -> list[str]:
    if scores is None:
        return [""] * 3
    seconds = f"{'over ' * scores['timed_out']}{scores['wall_seconds']:.1f}"
    return [seconds, f"{scores['cpu_seconds']:.1f}", f"{scores['peak_megabytes']:,.0f}"]
