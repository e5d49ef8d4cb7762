"""`upsynth bench phonology`."""

import json

import pytest

import upsynth

bench = pytest.importorskip("upsynth_baselines").bench
TABLE = "bunt,bunde\nrat,rade\nlop,lobe\ntip,tipe\ntak,tage\nfus,fuse\nglas,glaze\nbal,bale\n"
STEMS = [["bund"], ["rad"], ["lob"], ["tip"], ["tak", "taɡ"], ["fus"], ["ɡlaz"], ["not the stem"]]


def test_a_problem_is_scored_by_its_share_of_accepted_stems(saved, tmp_path):
    saved(TABLE, "german.csv")
    saved(json.dumps({"german": {"stems": STEMS, "ellis_2022": 0.5}}), "answers.json")
    report = bench("phonology", tmp_path / "out", data=tmp_path, jobs=0, timeout=600)
    figures = {(row.task, row.metric): row.value for row in report.rows if row.system == "upsynth"}
    assert (figures["german", "accuracy"], figures["all", "whole"]) == (7 / 8, 0)
    assert figures["german", "bits"] > 0 < figures["german", "work"]
    assert "| Ellis 2022 (published) | 50.0 | 0 of 1 |" in report.markdown


@pytest.mark.parametrize("answers", ["[]", "{}", '{"german": {}}', "{", '{"german": {"stems": [["bund"]]}}'])
def test_answers_that_do_not_fit_are_an_error(answers, saved, tmp_path):
    saved(TABLE, "german.csv")
    saved(answers, "answers.json")
    with pytest.raises(upsynth.InputError, match=r"answers\.json|8 different rows"):
        bench("phonology", tmp_path / "out", data=tmp_path, jobs=0, timeout=600)
