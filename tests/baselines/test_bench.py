"""What every suite shares: finding rivals, resuming, and the files that a run writes."""

import csv
import subprocess
import sys

import pytest

import upsynth
from upsynth_baselines import Inflection, bench
from upsynth_baselines.results import Findings, Row, Table, as_csv, as_markdown
from upsynth_baselines.systems import find_rivals

RIVALS = """
asked = []

def solve(task):
    asked.append(task)
    return [lemma + ("s",) for lemma, _ in task.queries]

plural = Rival(Inflection, solve, "adds an s.")
heavy = Rival(Inflection, solve, "", needs=("no_such_module",), install="pip install heavy[all]")
faulty = Rival(Inflection, lambda task: 1 / 0, "")
upsynth = plural
wrong = 3
"""


@pytest.fixture
def languages(tmp_path):
    """Two languages, in which adding an s is right for all and for half of the held-out forms."""
    pytest.importorskip("upsynth_morph")
    (folder := tmp_path / "data").mkdir()
    for name, last in (("aa", "hats"), ("bb", "hatten")):
        (folder / f"{name}-train-low").write_text(
            "".join(f"{w}\t{w}s\tN;PL\n" for w in ["dog", "cup", "pen", "map", "log"])
        )
        (folder / f"{name}-dev").write_text(f"cat\tcats\tN;PL\nhat\t{last}\tN;PL\n")
    return folder


def lines(folder):
    with (folder / "results.csv").open(newline="") as file:
        return list(csv.reader(file))


def command(*args):
    return subprocess.run([sys.executable, "-m", "upsynth", "bench", *map(str, args)], capture_output=True, text=True)


def test_rivals_that_cannot_run_are_skipped_with_the_reason(install_rivals):
    install_rivals(RIVALS, "plural", "heavy", "wrong", "absent", "upsynth")
    found, skipped = find_rivals([Inflection])
    assert [rival.name for rival in found] == ["affix-rules", "plural"]
    assert "run: pip install heavy[all]" in skipped["heavy"]
    assert "not an upsynth_baselines.Rival" in skipped["wrong"]
    assert "AttributeError" in skipped["absent"]
    assert "same name" in skipped["upsynth"]


def test_a_third_partys_rival_is_scored_and_a_faulty_one_stops_no_other(install_rivals, languages, tmp_path):
    install_rivals(RIVALS, "plural", "heavy", "faulty")
    report = bench("morph", tmp_path, data=languages, systems=["faulty", "heavy", "plural"])
    assert [line[1] for line in lines(tmp_path) if line[3] == "cpu_seconds"] == ["aa-low", "bb-low"]
    assert [line for line in lines(tmp_path) if line[3] != "cpu_seconds"] == [
        ["suite", "task", "system", "metric", "value"],
        ["morph", "aa-low", "plural", "accuracy", "1"],
        ["morph", "bb-low", "plural", "accuracy", "0.5"],
    ]
    assert "ZeroDivisionError" in report.failed["faulty"]
    assert "pip install heavy[all]" in report.markdown == (tmp_path / "morph.md").read_text("utf-8")
    assert (tmp_path / "morph-inflection.png").read_bytes().startswith(b"\x89PNG")


def test_a_stopped_run_resumes_and_no_stale_trial_is_used(install_rivals, languages, tmp_path):
    install_rivals(RIVALS, "plural")
    from third_party import asked

    def stop_at_the_second(done, total, name):
        if done == 1:
            raise KeyboardInterrupt

    def run(**options):
        bench("morph", tmp_path, data=languages, systems=["plural"], **options)
        return len(asked)

    with pytest.raises(KeyboardInterrupt):
        run(progress=stop_at_the_second)
    assert (len(asked), run(), run()) == (1, 2, 2)
    (languages / "aa-dev").write_text("ox\toxen\tN;PL\n")
    assert run() == 3
    assert [line[4] for line in lines(tmp_path) if line[3] == "accuracy"] == ["0", "0.5"]
    assert run(timeout=7, jobs=3) == 3  # This rival has no time limit and no workers.
    assert run(seed=1) == 5


def test_the_command_runs_upsynth_beside_a_rival_and_keeps_other_suites_results(languages, tmp_path):
    (tmp_path / "results.csv").write_text("suite,task,system,metric,value\nsvrt,01,upsynth,accuracy,1\nmorph,x,y,z,0\n")
    done = command("morph", "--data", languages, "-o", tmp_path, "--jobs", 0)
    assert done.returncode == 0, done.stderr
    assert "4/4 bb-low" in done.stderr and done.stdout == (tmp_path / "morph.md").read_text("utf-8")
    accuracies = {(task, system): value for _, task, system, metric, value in lines(tmp_path) if metric == "accuracy"}
    expected = {
        (task, system): a for task, a in (("aa-low", "1"), ("bb-low", "0.5")) for system in ("upsynth", "affix-rules")
    }
    assert accuracies == {("01", "upsynth"): "1", **expected}
    assert "x" not in [line[1] for line in lines(tmp_path)]


def test_the_scheduler_is_passed_on(languages, tmp_path, monkeypatch):
    def learn(*args, scheduler, **options):
        raise upsynth.InputError(f"asked {scheduler}")

    monkeypatch.setattr(upsynth, "learn", learn)
    with pytest.raises(upsynth.InputError, match="asked a-scheduler"):
        bench("morph", tmp_path, data=languages, scheduler="a-scheduler")


@pytest.mark.parametrize("name", ["results.csv", "morph.md", "morph-ransac.png"])
def test_a_users_own_file_is_never_replaced(languages, tmp_path, name):
    (tmp_path / name).write_text("my,own\n")
    with pytest.raises(upsynth.InputError, match=name):
        bench("morph", tmp_path, data=languages)
    assert (tmp_path / name).read_text() == "my,own\n"


@pytest.mark.parametrize(
    "options, message",
    [
        ({"systems": ["lenet"]}, "no system 'lenet'"),
        ({"protocol": "long"}, "no protocol"),
        ({"timeout": 0}, "time-out"),
        ({"data": "no/such/folder"}, "is not a folder"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(languages, tmp_path, options, message):
    with pytest.raises(upsynth.InputError, match=message):
        bench("morph", tmp_path / "out", **{"data": languages, **options})
    assert not (tmp_path / "out").exists()


def test_a_bad_line_is_named(languages, tmp_path):
    (languages / "bb-dev").write_text("cat\tcats\tN;PL\nhat hats\n")
    with pytest.raises(upsynth.InputError, match="bb-dev, line 2"):
        bench("morph", tmp_path, data=languages)


def test_an_unknown_suite_is_one_message():
    done = command("nothing")
    assert (done.returncode, done.stderr.count("\n")) == (
        2,
        1,
    ) and "svrt, concepts, morph, phonology, library, search, languages, mixtures, logs, engine" in done.stderr


def test_a_users_names_stay_text():
    assert "'=1+1" in as_csv([], "svrt", [Row("=1+1", "upsynth", "accuracy", 1)])
    table = Table("T", [{"Task": "<b>a|b\n[c](d)"}])
    assert r"| \<b>a\|b [c\](d) |" in as_markdown("svrt", [], Findings([table]))
