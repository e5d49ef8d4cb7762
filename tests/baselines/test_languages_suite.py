"""The suite `languages`."""

import json

import pytest

from upsynth_baselines import bench


def test_trigrams_and_programs_are_scored_on_a_finite_language(tmp_path):
    pytest.importorskip("upsynth_languages")
    (tmp_path / "pair.txt").write_text("axxxa\t50\nbxxxb\t50\n")
    reference = {"members": ["axxxa", "bxxxb"], "longest": 5, "bits": {"axxxa": 1, "bxxxb": 1}}
    (tmp_path / "pair.json").write_text(json.dumps(reference))
    report = bench("languages", tmp_path / "out", data=tmp_path, jobs=0, timeout=0.5)
    scores = {row.metric: row.value for row in report.rows if row.system == "trigrams"}
    assert scores["precision"] == pytest.approx(1 / 6, abs=0.04)  # An eighth are right, and 3/4 are short enough.
    assert (scores["recall"], scores["accuracy"]) == (1, 0)
    assert len({row.system for row in report.rows}) == 3
