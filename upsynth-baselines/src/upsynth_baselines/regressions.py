"""Regression testing: run a suite on the working tree and on a git commit, and list the figures that got worse.

A suite is one of the benchmarks of `upsynth bench`. Each of its figures is one metric of one system (a configuration of
upsynth, or a rival learner) on one task.
"""

from __future__ import annotations

import io
import os
import subprocess
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from zipfile import ZipFile

from attrs import frozen

from upsynth import InputError, read_bytes
from upsynth_baselines.results import Findings, Table, as_markdown, read_results
from upsynth_baselines.running import suite_module
from upsynth_baselines.systems import OURS, solvers_by_task
from upsynth_baselines.trials import Options, digest

SOURCE_FOLDERS = ("upsynth-*/src", "docs/examples/*/src")
"""Where a checkout keeps the packages that a suite may import."""

Figures = Mapping[tuple[str, str, str], float]
"""A run's values, by task, system and metric."""


class Margin(NamedTuple):
    """A metric's direction and tolerance. A change counts if it exceeds both `absolute` and `relative`."""

    higher_is_better: bool = False
    absolute: float = 0.0
    relative: float = 0.0


MARGINS = {
    "accuracy": Margin(higher_is_better=True, absolute=0.01),
    "error": Margin(absolute=0.01),
    "bits": Margin(absolute=0.01, relative=0.01),
    "tokens": Margin(relative=0.01),
    "bic": Margin(absolute=2),
    "proven": Margin(higher_is_better=True),
    "work": Margin(relative=0.2),
    "cpu": Margin(absolute=0.5, relative=0.2),
}
"""A metric is compared if one of these is a word of its name, as in `rules_accuracy` or `cpu_seconds`."""


class Change(NamedTuple):
    """One figure at the commit and in the working tree. `after` is None if the working tree did not produce it."""

    task: str
    system: str
    metric: str
    before: float
    after: float | None


@frozen
class Changes:
    """The outcome of `compare`. `same` counts the figures that are equal, and `close` those within their margins."""

    worse: Sequence[Change]
    better: Sequence[Change]
    same: int
    close: int

    @classmethod
    def between(cls, before: Figures, after: Figures) -> Changes:
        """Compares the figures of two runs. Metrics that have no margin are left out."""
        worse, better, same, close = [], [], 0, 0
        for key, old in before.items():
            _, _, metric = key
            margin = next((MARGINS[word] for word in metric.split("_") if word in MARGINS), None)
            if margin is None:
                continue
            new = after.get(key)
            if new is None:
                worse.append(Change(*key, old, None))
            elif new == old:
                same += 1
            elif round(abs(new - old), 9) <= max(margin.absolute, margin.relative * abs(old)):
                close += 1
            elif (new > old) == margin.higher_is_better:
                better.append(Change(*key, old, new))
            else:
                worse.append(Change(*key, old, new))
        return cls(worse, better, same, close)

    def markdown(self, title: str) -> str:
        summary = (
            f"{len(self.worse)} worse, {len(self.better)} better, {self.close} within their margins, {self.same} equal."
        )
        tables = [Table("Worse", list(map(_line, self.worse))), Table("Better", list(map(_line, self.better)))]
        return as_markdown(title, [summary], Findings(tables))


def _line(change: Change) -> dict[str, str]:
    return {
        "Task": change.task,
        "System": change.system,
        "Metric": change.metric,
        "Commit": f"{change.before:.6g}",
        "Working tree": "missing" if change.after is None else f"{change.after:.6g}",
    }


def compare(
    suite: str, commit: str, output: str | PathLike[str] = "bench", *, systems: Collection[str] = (), **options: Any
) -> Changes:
    """Runs a suite at `commit` and in the working tree of the checkout around the current folder.

    `options` are those of `bench`. By default only upsynth's own systems run. Each side runs all of its own code, in a
    process of its own. Its results are kept under `output`/against, and used again until that code changes.
    """
    checked = Options.with_defaults(output, **options)
    root = Path(_git(Path.cwd(), "rev-parse", "--show-toplevel").decode().strip())
    if not (root / "upsynth-baselines" / "src").is_dir():
        raise InputError("is not a checkout of upsynth; a comparison with a commit must run inside one", root)
    commit_id = _commit_id(root, commit)
    arguments = [suite, *_flags(checked, systems or _our_systems(suite, checked))]
    folder = checked.output / "against"
    with TemporaryDirectory(prefix="upsynth-") as exported:
        with ZipFile(io.BytesIO(_git(root, "archive", "--format=zip", commit_id))) as archive:
            archive.extractall(exported)
        before = _figures(commit, Path(exported), arguments, folder / commit_id)
    after = _figures("the working tree", root, arguments, folder / f"tree-{_source_digest(root)}")
    return Changes.between(before, after)


def _git(folder: Path, *arguments: str) -> bytes:
    try:
        return subprocess.run(["git", *arguments], cwd=folder, capture_output=True, check=True).stdout
    except FileNotFoundError as error:
        raise InputError("a comparison with a commit needs git; install it") from error
    except subprocess.CalledProcessError as error:
        raise InputError(f"git says: {' '.join(error.stderr.decode(errors='replace').split())}") from error


def _commit_id(root: Path, commit: str) -> str:
    try:
        return _git(root, "rev-parse", "--verify", "--end-of-options", f"{commit}^{{commit}}").decode().strip()
    except InputError as error:
        raise InputError(f"has no commit {commit!r}", root) from error


def _our_systems(suite: str, options: Options) -> list[str]:
    """Returns the names of upsynth's systems in a suite, except the reference engine, which mostly times out."""
    module = suite_module(suite)
    planned = {trial.system for trial in module.plan(options, solvers_by_task(module.TASKS, [])).trials}
    return [name for name in OURS if name in planned and name != "upsynth-reference"]


def _flags(options: Options, systems: Collection[str]) -> Iterator[str]:
    """Yields the options as they are written on the command line of `upsynth bench`."""
    values = {"data": options.data, "protocol": options.protocol, **options.effort}
    yield from (f"--{name}={value}" for name, value in values.items() if value is not None)
    yield from (f"--system={name}" for name in sorted(systems))
    if options.quick:
        yield "--quick"


def _source_folders(root: Path) -> list[Path]:
    return sorted(folder for pattern in SOURCE_FOLDERS for folder in root.glob(pattern))


def _source_digest(root: Path) -> str:
    paths = sorted(path for folder in _source_folders(root) for path in folder.rglob("*"))
    files = [path for path in paths if path.is_file() and "__pycache__" not in path.parts]
    return digest([(path.relative_to(root).as_posix(), read_bytes(path)) for path in files])


def _figures(name: str, root: Path, arguments: Sequence[str], folder: Path) -> Figures:
    """Runs `upsynth bench` with the packages under `root`, and returns what it measured."""
    output = folder / digest(arguments)
    results = output / "results.csv"
    results.unlink(missing_ok=True)  # The run writes it again from its trials. If it does not, it has failed.
    search_path = [*map(str, _source_folders(root)), *filter(None, [os.environ.get("PYTHONPATH")])]
    subprocess.run(
        [sys.executable, "-P", "-m", "upsynth", "bench", *arguments, f"--output={output}"],
        env={**os.environ, "PYTHONPATH": os.pathsep.join(search_path)},
        stdout=subprocess.DEVNULL,
        check=False,
    )
    if not results.exists():
        raise InputError(f"the suite did not run with the code of {name}; the cause is shown above")
    return {(task, system, metric): float(value) for _, task, system, metric, value in read_results(results)}
