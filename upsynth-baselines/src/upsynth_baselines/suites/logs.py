"""Logs: how well, and how quickly, a system groups lines by their template.

A group is right if its lines are exactly those of one true template. Grouping accuracy (GA) is the share of the lines
that are in right groups, and FGA is the F1 score over groups (Jiang and others, 2024).
"""

from __future__ import annotations

import json
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from pathlib import Path
from random import Random
from statistics import fmean

import upsynth
from upsynth import InputError, read_text
from upsynth_baselines.results import Findings, Row, Table
from upsynth_baselines.systems import Installed
from upsynth_baselines.tasks import Log
from upsynth_baselines.trials import Finished, Options, Plan, Scores, Trial, digest, is_installed

TASKS = (Log,)
GENERATED_LINES, QUICK_LINES = 1_000_000, 2_000
STATEMENTS = (
    "INFO accepted connection from {host}:{number}",
    "INFO sent {number} bytes to {host} in {number} ms",
    "INFO job {id} finished with status {number}",
    "INFO session opened for user {user} (uid={number})",
    "WARN retrying /var/data/{id}.part after {number} failures",
    "WARN user {user} is over quota on {host}",
    "ERROR lost contact with {host}",
)
"""Those of the generated log, which is for timing. Each is half as frequent as the one before."""

Labelled = tuple[Sequence[str], Sequence[int]]
"""A log's lines, and the index of each one's true template."""
Solver = Callable[[Log], Sequence[Hashable]]


def plan(options: Options, rivals: Sequence[Installed]) -> Plan:
    systems: dict[str, tuple[object, Solver]] = {found.name: (found.version, found.rival.solve) for found in rivals}
    skipped = {}
    if is_installed("logs"):
        systems = {"upsynth": ((options.timeout, options.jobs), partial(_upsynth_groups, options)), **systems}
    else:
        skipped["upsynth"] = "it needs upsynth-logs; in a checkout, run: pip install ./docs/examples/upsynth-logs"
    logs: dict[str, tuple[object, Callable[[], Labelled]]] = {}
    if folder := options.data_under("logs"):
        for path in sorted(folder.glob("*.json")):
            logs[path.stem] = digest(_read(path)), partial(_read, path)
        if not logs:
            raise InputError("has no log; each is a NAME.txt, with its labels in NAME.json", folder)
    else:
        count = QUICK_LINES if options.quick else GENERATED_LINES
        logs["generated"] = count, partial(_generated, count, options.seed)
    trials = [
        Trial(name, system, (data, inputs), partial(_run, load, solve))
        for name, (data, load) in logs.items()
        for system, (inputs, solve) in systems.items()
    ]
    return Plan(trials, _findings, skipped)


def _read(path: Path) -> Labelled:
    lines = read_text(path.with_suffix(".txt")).splitlines()
    try:
        labels = list(map(int, json.loads(read_text(path))["labels"]))
    except (ValueError, KeyError, TypeError) as error:
        raise InputError('must be a JSON object whose "labels" is a list of whole numbers', path) from error
    if not lines or len(labels) != len(lines):
        raise InputError(f"has {len(labels):,} labels for {len(lines):,} lines", path)
    return lines, labels


def _generated(count: int, seed: int) -> Labelled:
    rng = Random(seed)
    labels = rng.choices(range(len(STATEMENTS)), [2.0**-rank for rank in range(len(STATEMENTS))], k=count)
    lines = []
    for second, label in enumerate(labels):
        message = STATEMENTS[label].format(
            host=f"10.0.{rng.randrange(16)}.{rng.randrange(256)}",
            number=rng.randrange(10_000),
            id=f"{rng.getrandbits(32):08x}-{rng.randrange(10)}",
            user=rng.choice(["ada", "grace", "alan", "edsger", "barbara"]),
        )
        lines.append(f"{time.strftime('%Y-%m-%d %H:%M:%S', time.gmtime(second))} {message}")
    return lines, labels


def _upsynth_groups(options: Options, task: Log) -> list[Hashable]:
    """A line that no template explains is a group of its own."""
    mixture = upsynth.learn("logs", upsynth.Dataset.of(task.lines), **options.effort)
    assert isinstance(mixture, upsynth.Mixture)
    return [-1 - line if group is None else group for line, group in enumerate(mixture.assignments)]


def grouping_scores(labels: Sequence[int], found: Sequence[Hashable]) -> tuple[float, float]:
    """Returns GA and FGA."""
    sizes, groups = Counter(labels), defaultdict(list)
    for label, group in zip(labels, found, strict=True):
        groups[group].append(label)
    right = [members for members in groups.values() if len(set(members)) == 1 and sizes[members[0]] == len(members)]
    return sum(map(len, right)) / len(labels), 2 * len(right) / (len(groups) + len(sizes))


def _run(load: Callable[[], Labelled], solve: Solver) -> Scores:
    lines, labels = load()
    start = time.perf_counter()
    found = solve(Log(lines))
    seconds = time.perf_counter() - start
    accuracy, f1 = grouping_scores(labels, found)
    return {"accuracy": accuracy, "fga": f1, "seconds": seconds}


def _findings(finished: Finished) -> Findings:
    scores = {key: trials[0] for key, trials in finished.items()}
    for system in dict.fromkeys(system for _, system in finished):
        own = [trials[0] for (_, name), trials in finished.items() if name == system]
        scores["mean", system] = {metric: fmean(trial[metric] for trial in own) for metric in own[0]}
    rows = [Row(*key, metric, figures[metric]) for key, figures in scores.items() for metric in ("fga", "seconds")]
    lines = [
        [*key, f"{figures['accuracy']:.3f}", f"{figures['fga']:.3f}", f"{figures['seconds']:.2f}"]
        for key, figures in scores.items()
    ]
    note = "GA is the share of lines whose group is exactly a true template's. FGA is the F1 score over groups."
    return Findings(rows, [Table("Logs", ["Log", "System", "GA", "FGA", "Seconds"], lines, note)])
