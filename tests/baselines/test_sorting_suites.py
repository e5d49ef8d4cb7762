"""The suites `logs` and `mixtures`."""

import json

import pytest

from upsynth import InputError
from upsynth_baselines import bench
from upsynth_baselines.suites.logs import grouping_scores
from upsynth_baselines.suites.mixtures import sorted_share


def test_only_exact_groups_count():
    assert grouping_scores([0, 0, 1, 1, 2], "aabcd") == pytest.approx((3 / 5, 2 * 2 / (4 + 3)))


def test_a_group_serves_one_source():
    assert sorted_share([0, 0, 0, 1, 1], [4, 4, 4, 4, 4]) == 3 / 5
    assert sorted_share([0, 0, 0, 1, 1], [1, 1, None, 0, 0]) == 4 / 5


def test_the_logs_suite_scores_a_labelled_log(tmp_path):
    pytest.importorskip("upsynth_logs")
    (tmp_path / "app.txt").write_text("took 3 ms\nport 80 is open\ntook 12 ms\nport 22 is open\n")
    (tmp_path / "app.json").write_text(json.dumps({"labels": [0, 1, 0, 1]}))
    report = bench("logs", tmp_path / "out", data=tmp_path, jobs=0)
    scores = [row for row in report.rows if row.task == "app" and row.metric in ("accuracy", "fga")]
    assert "upsynth" in {row.system for row in scores}
    assert {row.value for row in scores} == {1.0}
    (tmp_path / "app.json").write_text(json.dumps({"labels": [0]}))
    with pytest.raises(InputError, match="1 labels for 4 lines"):
        bench("logs", tmp_path / "out", data=tmp_path, jobs=0)
