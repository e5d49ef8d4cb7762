"""The library suite's corpora of programs and families of tasks."""

import json
from random import Random

import pytest

import upsynth
from upsynth_baselines import bench

pytest.importorskip("upsynth_library")

from upsynth_baselines.suites.library import families
from upsynth_baselines.suites.library.programs import GROWN


def test_programs_are_scored_with_their_library_and_apart_from_it(install_rivals, tmp_path):
    install_rivals(
        'idle = Rival(Compression, lambda task: Compressed({}, task.programs, True, task.held_out), "")', "idle"
    )
    (tmp_path / "sums.json").write_text(json.dumps([f"(add (mul x{i} x{i}) one two)" for i in range(10)]))
    report = bench("library", tmp_path / "out", data=tmp_path, systems=["upsynth-programs", "idle"], jobs=0)
    found = {row[:3]: row.value for row in report.rows}
    assert [found["programs-sums", system, "tokens"] for system in ("upsynth-programs", "idle")] == [6 + 10 * 2, 60]
    assert found["programs-all", "upsynth-programs", "held_out_tokens_over_idle"] == pytest.approx(2 / 6)
    assert found[GROWN, "upsynth-programs", "finished"] == 1


@pytest.mark.parametrize("family", families.FAMILIES.values())
def test_a_family_s_tasks_are_in_its_grammar(family):
    objective = upsynth.load_domain(family).objective({}, None, "")
    for first in family.IDIOMS:
        program = first(first(first(family.STARTS[0])))
        hidden = family.draw_input(Random(0))
        bits = objective.score(program, [hidden], [family.observed(hidden, objective.run(program, hidden))])
        assert bits.noise == 0 and bits.total < float("inf")
    assert len(families.tasks_of(family, families.TRAINING, Random(0))) == 20


@pytest.mark.parametrize("family", families.FAMILIES.values())
@pytest.mark.parametrize("seed", range(2))
def test_the_search_finds_every_idiom_with_no_library(family, seed):
    """A library can only be learned from solved tasks. Some idioms use their argument twice, far from any near fit."""
    for task in families.tasks_of(family, {1: len(family.IDIOMS)}, Random(seed)):
        assert upsynth.learn(family, task, engine="search", jobs=0, seed=seed, budget=40_000).bits.noise == 0


def test_frontiers_are_scored_with_and_without_their_tasks(tmp_path):
    pytest.importorskip("stitch_core")
    frontiers = [
        {
            "programs": [
                {"program": f"(#(lambda (g $0)) b c (own{task} d{task} e{task} f{task} {x}{task}))"} for x in "xy"
            ]
        }
        for task in range(5)
    ]
    (tmp_path / "run.json").write_text(json.dumps({"frontiers": frontiers}))
    report = bench("library", tmp_path / "out", data=tmp_path, systems=["upsynth-programs", "stitch"], jobs=0)
    found = {row[:3]: row.value for row in report.rows}
    for system in ("upsynth-programs", "stitch"):
        assert found["programs-run", system, "tokens_before"] == 10 * 8
        assert found["programs-run", system, "tokens"] == 3 + 10 * 6
        assert found["programs-run-pooled", system, "tokens"] < 3 + 10 * 6
    assert found["programs-frontiers", "upsynth-programs", "tokens_over_stitch"] == pytest.approx(1)
