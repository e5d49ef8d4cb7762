from pathlib import Path
from random import Random

import pandas as pd
import pytest

import upsynth
from upsynth.testing import assert_contracts_hold

SOURCE = Path(pytest.importorskip("upsynth_regression").__file__).read_text("utf-8")


def test_the_hooks_keep_their_contracts():
    assert_contracts_hold("regression", strict=True, jobs=0, timeout=120)


def test_a_family_and_each_curves_parameters_are_recovered():
    rng = Random(1)
    hidden = [(rng.uniform(-3, 3), rng.uniform(-5, 5)) for _ in range(30)]
    curves = [[(a * x if x < 5 else b + 2 * x) + rng.uniform(-0.08, 0.08) for x in range(10)] for a, b in hidden]
    model = upsynth.learn("regression", upsynth.Dataset.of(curves), jobs=0, timeout=600)
    knot, left, right = model.program.args
    assert (model.status, knot, left.rule, right.rule) == ("optimal", 5, "degree 1", "degree 1")
    slope, offset = left.args[1].rule, right.args[0].rule
    for found, (a, b) in zip(model.inputs, hidden, strict=True):
        assert (found[slope], found[offset]) == (pytest.approx(a, abs=0.05), pytest.approx(b, abs=0.5))


def test_what_the_curves_share_is_not_a_parameter():
    model = upsynth.learn(
        "regression", upsynth.Dataset.of([(3, 3, 3), (3, 3, 3, 3)]), settings={"tolerance": 0}, jobs=0
    )
    assert (model.text, model.bits.inputs) == ("y = 3", 0)


def test_a_file_and_a_dataframe_give_the_same_curves(tmp_path):
    (path := tmp_path / "curves.csv").write_text("t0;t1\n1,5;2\n1,5;3\n")
    for data in (path, pd.DataFrame({"t0": [1.5, 1.5], "t1": [2, 3]})):
        assert [curve.value for curve in upsynth.read("regression", data).observations] == [(1.5, 2), (1.5, 3)]


def test_the_tutorial_builds_this_domain_in_under_80_lines():
    tutorial = (Path(__file__).parents[3] / "writing-a-domain.md").read_text("utf-8")
    _docstring, *paragraphs = SOURCE.split("\n\n")
    assert [paragraph for paragraph in paragraphs if paragraph.strip() not in tutorial] == []
    assert len(SOURCE.splitlines()) < 80
