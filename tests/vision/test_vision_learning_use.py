"""Explaining, sampling, reporting and saving, with both grammars."""

from collections import Counter
from pathlib import Path

import pytest
from PIL import Image

import upsynth
from upsynth import Dataset
from upsynth_vision import parse
from vision_scenes import generated, learn

MODELS = Path(__file__).parent / "models"
GRAMMARS = ["paper", "extended"]


@pytest.mark.parametrize("grammar", GRAMMARS)
@pytest.mark.parametrize("problem", [4, 10, 11])
def test_samples_are_new_pictures_that_the_program_explains(problem, grammar, tmp_path):
    model = learn(generated(problem), grammar)
    files = upsynth.write_samples(model, upsynth.sample(model, 3), tmp_path)
    assert len({file.read_bytes() for file in files}) == 3
    worst = max(explanation.bits for explanation in upsynth.explain(model, Dataset(model.observations)))
    assert all(explanation.bits <= worst + 5 for explanation in upsynth.explain(model, files))
    for scene in map(parse, files):
        assert (len(scene.contains), len(scene.borders)) == (problem == 4, problem == 11)


def test_samples_of_pairs_in_any_number_come_in_pairs():
    model = learn([*generated(1), *generated(5), generated(7, "negative")[0]])
    assert "copy of another" in model.text
    for scene in upsynth.sample(model, 4):
        assert min(Counter(shape.id for shape in scene.shapes).values()) >= 2


def test_the_estimator_labels_queries_that_are_all_blank(tmp_path):
    Image.new("L", (100, 100), 255).save(blank := tmp_path / "blank.png")
    scenes = [*[parse(blank, blank=True)] * 3, *generated(1)]
    estimator = upsynth.Estimator("vision", jobs=0).fit(scenes, ["empty"] * 3 + ["pair"] * 3)
    assert list(estimator.predict([blank])) == ["empty"]


def test_a_seed_fixes_the_samples():
    model = learn(generated(1))
    assert upsynth.sample(model, 2, seed=5) == upsynth.sample(model, 2, seed=5) != upsynth.sample(model, 2, seed=6)


def test_explain_says_which_shape_played_which_part():
    model, query = learn(generated(4)), generated(4, count=4)[3]
    (found,) = upsynth.explain(model, Dataset.of([query]))
    outer, inner = query.shapes
    said = model.domain.call("upsynth_show_input", model=model, value=query, hidden=found.input)
    assert said.startswith(f"a at ({outer.x:.0f}, {outer.y:.0f}), b at ({inner.x:.0f}, {inner.y:.0f})")


@pytest.mark.parametrize("grammar", GRAMMARS)
def test_the_report_has_each_picture_and_new_samples(grammar):
    page = upsynth.report(learn(generated(1), grammar))
    assert page.count("data:image/svg+xml") >= 3
    assert page.count("data:image/png") == 8


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("paper", "smaller copy"),
        ("extended", "smaller copy"),
        ("paper-2", "is a copy"),
        ("statements-2", "every shape is a triangle"),
    ],
)
def test_a_model_of_an_earlier_release_opens_with_its_program_and_current_bits(name, said):
    model = upsynth.load(MODELS / f"{name}.json")
    scenes = [observation.value for observation in model.observations]
    assert model.objective.score(model.program, model.inputs, scenes).total == pytest.approx(model.bits.total)
    assert learn(scenes, model.settings["grammar"]).bits.total == pytest.approx(model.bits.total, abs=1e-3)
    assert said in str(model)
    assert len(upsynth.sample(model, 1)[0].shapes) == len(scenes[0].shapes)
