"""The benchmark of log parsing: how well, and how quickly, a system groups a log's lines by their template.

A group is right if its lines are exactly those of one true template. Grouping accuracy (GA) is the share of the lines
that are in right groups, and FGA is the F1 score over groups (Jiang and others, 2024).
"""

from __future__ import annotations

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from pathlib import Path
from random import Random

import upsynth
from upsynth import InputError, read_text
from upsynth_baselines.results import Findings, Results, Scores, Table
from upsynth_baselines.suites.datasets import read_json
from upsynth_baselines.systems import Solvers, missing_packages
from upsynth_baselines.tasks import Log
from upsynth_baselines.trials import Options, Plan, Trial, digest

TASKS = (Log,)
GENERATED_LINES, QUICK_LINES = 1_000_000, 2_000
TEMPLATES = (
    "INFO accepted connection from {host}:{number}",
    "INFO sent {number} bytes to {host} in {number} ms",
    "INFO job {id} finished with status {number}",
    "INFO session opened for user {user} (uid={number})",
    "WARN retrying /var/data/{id}.part after {number} failures",
    "WARN user {user} is over quota on {host}",
    "ERROR lost contact with {host}",
)
"""The templates of the generated log, which is timed if no data is given. Each is half as frequent as the last."""

Labelled = tuple[Sequence[str], Sequence[int]]
"""A log's lines, and the index of each one's true template."""


def plan(options: Options, rivals: Solvers) -> Plan:
    logs: dict[str, tuple[str, Callable[[], Labelled]]] = {}  # The digest of each one's files, and its loader.
    if folder := options.data_under("logs"):
        for path in sorted(folder.glob("*.json")):
            logs[path.stem] = digest(_read(path)), partial(_read, path)
        if not logs:
            raise InputError("has no log; each is a NAME.txt, with its labels in NAME.json", folder)
    else:
        logs["generated"] = "", partial(_generate, QUICK_LINES if options.quick else GENERATED_LINES, options.seed)
    missing, systems = missing_packages("logs"), rivals[Log]
    if not missing:
        systems = {"upsynth": partial(_upsynth_groups, options), **systems}
    trials = [
        Trial(name, system, data, partial(_score, load, solve))
        for name, (data, load) in logs.items()
        for system, solve in systems.items()
    ]
    return Plan(trials, _findings, {"upsynth": missing["logs"]} if missing else {})


def _read(path: Path) -> Labelled:
    lines = read_text(path.with_suffix(".txt")).splitlines()
    requirement = 'must be a JSON object whose "labels" is a list of whole numbers'
    labels = read_json(path, lambda fields: list(map(int, fields["labels"])), requirement)
    if not lines or len(labels) != len(lines):
        raise InputError(f"has {len(labels):,} labels for {len(lines):,} lines", path)
    return lines, labels


def _generate(count: int, seed: int) -> Labelled:
    rng = Random(seed)
    labels = rng.choices(range(len(TEMPLATES)), [2.0**-rank for rank in range(len(TEMPLATES))], k=count)
    lines = []
    for second, label in enumerate(labels):
        message = TEMPLATES[label].format(
            host=f"10.0.{rng.randrange(16)}.{rng.randrange(256)}",
            number=rng.randrange(10_000),
            id=f"{rng.getrandbits(32):08x}-{rng.randrange(10)}",
            user=rng.choice(["ada", "grace", "alan", "edsger", "barbara"]),
        )
        lines.append(f"{time.strftime('%Y-%m-%d %H:%M:%S', time.gmtime(second))} {message}")
    return lines, labels


def _upsynth_groups(options: Options, task: Log) -> list[Hashable]:
    """Returns the group of each line. A line that no template explains gets a negative number of its own."""
    mixture = upsynth.learn("logs", upsynth.Dataset.of(task.lines), **options.effort)
    assert isinstance(mixture, upsynth.Mixture)
    return [-1 - line if group is None else group for line, group in enumerate(mixture.assignments)]


def grouping_scores(labels: Sequence[int], found: Sequence[Hashable]) -> tuple[float, float]:
    """Returns GA and FGA, given each line's true template and the group that a system found for it."""
    sizes, groups = Counter(labels), defaultdict(list)
    for label, group in zip(labels, found, strict=True):
        groups[group].append(label)
    right = [members for members in groups.values() if len(set(members)) == 1 and sizes[members[0]] == len(members)]
    return sum(map(len, right)) / len(labels), 2 * len(right) / (len(groups) + len(sizes))


def _score(load: Callable[[], Labelled], solve: Callable[[Log], Sequence[Hashable]]) -> Scores:
    lines, labels = load()
    start = time.perf_counter()
    found = solve(Log(lines))
    seconds = time.perf_counter() - start
    accuracy, f1 = grouping_scores(labels, found)
    return {"accuracy": accuracy, "fga": f1, "seconds": seconds}


def _findings(results: Results) -> Findings:
    # Taking all of a system's logs as repeated trials of one task averages their scores.
    means = Results({("mean", system): list(results.of(system).values()) for system in results.systems})
    lines = [
        {
            "Log": log,
            "System": system,
            "GA": f"{scores['accuracy']:.3f}",
            "FGA": f"{scores['fga']:.3f}",
            "Seconds": f"{scores['seconds']:.2f}",
        }
        for log, system, scores in [*results, *means]
    ]
    note = "GA is the share of lines whose group is exactly a true template's. FGA is the F1 score over groups."
    return Findings([Table("Logs", lines, note)], list(means.rows()))
