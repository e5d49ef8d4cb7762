"""Each suite's splits and figures."""

from pathlib import Path
from random import Random

import pytest
from scipy import stats

import upsynth
from upsynth_baselines import bench
from upsynth_baselines.results import Results
from upsynth_baselines.suites.engine import commands
from upsynth_baselines.suites.engine.cases import Case
from upsynth_baselines.suites.engine.measuring import measure
from upsynth_baselines.suites.engine.search_findings import findings as engine_findings
from upsynth_baselines.suites.engine.workloads import Workload
from upsynth_baselines.trials import Options

DATA = Path(__file__).parents[3] / "shared" / "data"

SPIES = """
tasks = []

def solve(task):
    tasks.append(task)
    return [None] * len(task.queries)

few, many = Rival(FewShot, solve, ""), Rival(ManyShot, solve, "")
"""


def figures(report):
    return {row[:3]: row.value for row in report.rows}


@pytest.fixture
def problem(tmp_path):
    """Problem 4, inside or outside, in the layout of the real pictures."""
    vision = pytest.importorskip("upsynth_vision")
    for label, pictures in vision.generate(4, 12).items():
        (folder := tmp_path / "svrt" / "04" / label).mkdir(parents=True)
        for i, picture in enumerate(pictures):
            picture.save(folder / f"{i}.png")
    return tmp_path


def test_svrt_asks_every_system_the_same_pictures_and_trains_none_on_them(install_rivals, problem):
    install_rivals(SPIES, "few", "many")
    from third_party import tasks

    report = bench("svrt", problem / "out", data=problem, quick=True, systems=["few", "many", "upsynth"], jobs=0)
    *few, many = tasks

    def pixels(pictures):
        return sorted(picture.tobytes() for picture in pictures)

    assert pixels(query for task in few for query in task.queries) == pixels(many.queries)
    assert [sorted(task.labels) for task in few] == [["negative"] * 3 + ["positive"] * 3] * 2
    trained = pixels([*many.generated, *(picture for task in tasks for picture in task.pictures)])
    assert len(set(pixels(many.queries)).difference(trained)) == 12
    found = figures(report)
    assert found["04", "few", "accuracy"] == found["04", "many", "accuracy"] == 0.5
    assert (found["04", "upsynth", "accuracy"], found["all", "upsynth", "solved"]) == (1, 1)


def test_svrt_names_a_bad_published_figure(problem):
    (problem / "svrt" / "published.csv").write_text("problem,lenet\n4,92.7\n")
    with pytest.raises(upsynth.InputError, match=r"published\.csv, line 2: 92\.7"):
        bench("svrt", problem / "out", data=problem)


def test_intervals_are_wilsons_and_widen_when_trials_disagree():
    pytest.importorskip("upsynth_vision")
    from upsynth_baselines.suites.svrt.findings import estimate

    wilson = stats.binomtest(80, 100).proportion_ci(method="wilson")
    assert estimate([{"right": 16, "asked": 20}] * 5) == pytest.approx((0.8, *wilson))
    uneven = [20, 20, 20, 10, 10]
    student = stats.ttest_1samp([right / 20 for right in uneven], 0).confidence_interval()
    assert estimate([{"right": right, "asked": 20} for right in uneven]) == pytest.approx((0.8, student.low, 1))


def test_the_published_summary_is_reproduced():
    pytest.importorskip("upsynth_vision")
    if not DATA.exists():
        pytest.skip("the shared data is absent")
    from upsynth_baselines.suites.svrt.findings import findings
    from upsynth_baselines.suites.svrt.published import read_published

    table = findings([f"{i:02}" for i in range(1, 24)], read_published(DATA / "svrt"), "", Results({})).tables[0]
    lines = [list(line.values()) for line in table.lines]
    assert ["published synthesis", "88.0", "17", "0.44"] in lines
    assert ["published lenet", "70.0", "6", "0.23"] in lines


def test_english_gold_cuts_and_held_out_verbs():
    pytest.importorskip("upsynth_morph")
    from upsynth_baselines.suites.morph.words import Verb, english_split

    def verb(**cells):
        return Verb(
            {tag: tuple(sounds.split()) for tag, (_, sounds) in cells.items()}, {t: c[0] for t, c in cells.items()}
        )

    use = verb(base=("use", "Y UW Z"), past=("used", "Y UW Z D"))
    go = verb(base=("go", "G OW"), past=("went", "W EH N T"), participle=("gone", "G AO N"))
    assert [word.gold_cuts(form) for word in (use, go) for form in word.forms.values()] == [(), (3,), (), (), ()]
    # The dictionary's first pronunciation is asked, though the past would give away a better one.
    assert english_split("", [go], [use]).test == [(("Y", "UW", "S"), [("Y", "UW", "Z", "D")], "past")]


def test_morph_on_the_bundled_verbs(tmp_path, monkeypatch):
    pytest.importorskip("upsynth_morph")
    monkeypatch.setattr("upsynth_baselines.suites.morph.QUICK_VERBS", 40)
    monkeypatch.setattr("upsynth_baselines.suites.morph.ransac.ROUNDS", (1, 2))
    found = figures(bench("morph", tmp_path, quick=True, systems=["upsynth-paper"], timeout=600, jobs=0))
    assert found["english-phonemes", "upsynth-paper", "accuracy"] > 0.6
    assert found["english-segmentation", "upsynth-paper", "segmentation_error"] < 0.1
    assert found["ransac-none", "upsynth-paper", "bits_a_form"] < found["ransac-1x1", "upsynth-paper", "bits_a_form"]


def test_library_starts_every_system_from_the_same_programs(install_rivals, tmp_path):
    pytest.importorskip("upsynth_library")
    from upsynth_baselines.suites.library.corpora import as_json_lines, collages, gadgets

    install_rivals('idle = Rival(Compression, lambda task: Compressed({}, task.programs), "")', "idle")
    drawings = collages(gadgets(Random(0))[:2], 10, Random(0))
    (tmp_path / "pairs.jsonl").write_text(as_json_lines(drawings + drawings))
    found = figures(bench("library", tmp_path / "out", data=tmp_path, systems=["upsynth", "idle"], timeout=600, jobs=0))
    assert found["pairs", "idle", "tokens"] == found["pairs", "upsynth", "tokens_before"]
    assert found["pairs", "upsynth", "tokens"] < found["pairs", "idle", "tokens"]
    # The drawings were made by two calls each, of two parts that have three lines each.
    assert found["pairs", "upsynth", "strokes_a_line"] >= sum(map(len, drawings)) / (2 * 10 + 2 * 3)


def test_engine_measures_a_whole_command(tmp_path):
    pytest.importorskip("upsynth_morph")
    (path := tmp_path / "verbs.tsv").write_text("a\twalk\tV;NFIN\na\twalked\tV;PST\n")
    run = measure(["learn", "morph", str(path), "--set", "grammar=paper", "--jobs", "0"], 120)
    assert run["bits"] == pytest.approx(upsynth.learn("morph", path, settings={"grammar": "paper"}, jobs=0).bits.total)
    assert run["proven"] and not run["timed_out"] and run["peak_megabytes"] > 10
    with pytest.raises(upsynth.InputError, match="absent"):
        measure(["learn", "morph", str(tmp_path / "absent"), "--engine", "reference"], 120)
    late = measure(["learn", "morph", "--set", "grammar=paper", "--engine", "reference", "--jobs", "1"], 0.01)
    assert (late["timed_out"], late["seconds"]) == (True, 0.01)


PLUGIN = """
import time
from upsynth import *

@hookimpl
def upsynth_grammar():
    return Sketch(Grammar(term=[Rule("x"), Rule("add", "term", "term")]), depth=30)

@hookimpl
def upsynth_denotation():
    return {"x": lambda x: 1, "add": lambda x, a, b: a(x) + b(x)}

@hookimpl
def upsynth_noise_model():
    return noise.exact()

@hookimpl
def upsynth_input_prior():
    return Prior()

@hookimpl
def upsynth_example():
    time.sleep(SECONDS)
    return Dataset.of([3])
"""


def test_engine_gives_up_on_a_problem_that_is_too_large_to_encode(tmp_path):
    (path := tmp_path / "sums.py").write_text(PLUGIN.replace("SECONDS", "0"))
    run = measure(["learn", "sums", "--plugin", str(path), "--engine", "reference", "--jobs", "0"], 120)
    assert (run["gave_up"], run["timed_out"], run["seconds"]) == (True, False, None)


def test_engine_kills_a_command_that_overruns_its_time_out(tmp_path, monkeypatch):
    monkeypatch.setattr("upsynth_baselines.suites.engine.measuring.GRACE_SECONDS", 0.1)
    (path := tmp_path / "sums.py").write_text(PLUGIN.replace("SECONDS", "600"))
    run = measure(["learn", "sums", "--plugin", str(path), "--jobs", "0"], 0.1)
    assert (run["timed_out"], run["seconds"], run["bits"]) == (True, 0.1, None)


def test_engine_times_commands_at_two_sizes(tmp_path):
    pytest.importorskip("upsynth_morph")
    lines = [f"{verb}\t{verb}{end}\t{tag}\n" for verb in ("walk", "jump") for end, tag in (("", "V"), ("ed", "V;PST"))]
    loads = [
        Workload("morph", size, "line", {"data/a.tsv": "".join(lines[:size]).encode()}, [], {"grammar": "paper"})
        for size in (2, 4)
    ]
    uses = [use for use in commands.invocations_for(loads) if use.template.startswith("explain")]
    options = Options(
        data=None, output=tmp_path, quick=True, seed=0, protocol="quick", timeout=90, jobs=0, scheduler=None
    )
    plan = commands.plan(uses, options, limit=120)
    small, large = plan.trials[0], commands.plan(uses, options, limit=0.01).trials[1]
    found = plan.findings(Results({(trial.task, trial.system): [trial.run()] for trial in (small, large)}))
    (line,) = found.tables[0].lines
    data, command, seconds, _, megabytes, tenfold, *_ = line.values()
    assert (data, command, tenfold) == ("morph, 2 lines", "explain model.json data", "over 0.0")
    assert float(seconds) > 0 and int(megabytes) > 10


def test_engine_takes_a_time_out_as_a_lower_bound():
    def run(seconds, proven, bits=9):
        cost = {"cpu_seconds": 1, "peak_megabytes": 1}
        return [{"seconds": seconds, "bits": bits, "proven": proven, "timed_out": seconds == 20, **cost}]

    cases = [Case("s", size, "verbs", "morph", {}, {}, True) for size in (1, 2, 10)]
    names = [case.name for case in cases]
    finished = {(name, "upsynth"): run(seconds, True) for name, seconds in zip(names, (0.1, 0.2, 0.5), strict=True)}
    slow = (run(2, True), run(20, False), run(20, False, None))
    finished |= {(name, "upsynth-reference"): runs for name, runs in zip(names, slow, strict=True)}
    rows = engine_findings(cases, dict.fromkeys(names, ()), Results(finished)).rows
    ratios = {(row.task, row.metric): row.value for row in rows if row.metric.startswith(("speedup", "tenfold"))}
    assert ratios == {
        ("s-1", "speedup"): 20,
        ("s-2", "speedup_at_least"): 100,
        ("s-10", "speedup_at_least"): 40,
        ("s-10", "tenfold_growth"): 5,
    }
    finished["s-10", "upsynth-reference"] = run(None, False, None)
    found = engine_findings(cases, dict.fromkeys(names, ()), Results(finished))
    assert list(found.tables[0].lines[-1].values()) == ["s-10", "0.5", "gave up", "", "no program"]
