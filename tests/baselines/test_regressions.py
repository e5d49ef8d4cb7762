"""`upsynth bench SUITE --against COMMIT`."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import upsynth
import upsynth_baselines
from upsynth_baselines import Changes, compare

SUITE = """
from upsynth_baselines.results import Findings
from upsynth_baselines.trials import Plan, Trial

TASKS = ()


def plan(options, rivals):
    scores = {scores!r}
    return Plan([Trial(task, "upsynth", 0, scores[task].copy) for task in scores], lambda finished: Findings())
"""


@pytest.mark.parametrize(
    ("metric", "before", "after", "verdict"),
    [
        ("accuracy", 0.9, 0.88, "worse"),
        ("rules_accuracy", 0.9, 0.89, "close"),
        ("accuracy", 0.9, 0.92, "better"),
        ("segmentation_error", 0.1, 0.2, "worse"),
        ("bits", 1000, 1011, "worse"),
        ("bits", 1000, 1000, "same"),
        ("bits", 1000, None, "worse"),
        ("bits_a_form", 10, 9, "better"),
        ("cpu_seconds", 0.1, 0.5, "close"),
        ("cpu_seconds", 10, 12.5, "worse"),
        ("proven", 1, 0, "worse"),
        ("subroutines", 1, 50, None),
    ],
)
def test_each_metric_has_its_direction_and_margin(metric, before, after, verdict):
    key = ("task", "upsynth", metric)
    changes = Changes.between({key: before}, {} if after is None else {key: after})
    assert [name for name in ("worse", "better", "close", "same") if getattr(changes, name)] == [verdict] * bool(
        verdict
    )


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """A git repository with this package, whose suite `search` reports whatever the returned function is given."""
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    package = tmp_path / "upsynth-baselines" / "src" / "upsynth_baselines"
    shutil.copytree(Path(upsynth_baselines.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))

    def report(**scores):
        (package / "suites" / "search" / "__init__.py").write_text(SUITE.format(scores=scores))

    report(a={"bits": 100, "accuracy": 1}, b={"bits": 50, "work": 1000})
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    for command in ("init -q", "add .", "-c user.name=A -c user.email=a@example.org commit -qm Start"):
        subprocess.run(["git", *command.split()], check=True)
    return report


def test_the_working_tree_is_compared_with_a_commit_and_run_again_when_it_changes(checkout):
    checkout(a={"bits": 120, "accuracy": 1}, b={"bits": 50, "work": 500})
    command = [sys.executable, "-m", "upsynth", "bench", "search", "--against", "HEAD", "--system", "upsynth"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1, done.stderr
    worse, better = done.stdout.split("## Better")
    assert "| a | upsynth | bits | 100 | 120 |" in worse and "| b | upsynth | work | 1000 | 500 |" in better

    checkout(a={"bits": 100, "accuracy": 1}, b={"bits": 50})
    assert compare("search", "HEAD", systems=["upsynth"]).worse == [("b", "upsynth", "work", 1000, None)]


def test_an_unknown_commit_is_named(checkout):
    with pytest.raises(upsynth.InputError, match="has no commit '--all'"):
        compare("search", "--all")
