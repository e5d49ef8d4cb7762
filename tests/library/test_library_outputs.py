"""The commands, saved models, reports and figures."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

import upsynth
from sketchbook import FLAG, assert_redrawn, learned, placed, polygon
from upsynth_library import circle, expand, faces, read
from upsynth_library.commands import app

MODELS = Path(__file__).parent / "models"


def run(*args):
    return CliRunner().invoke(app, list(map(str, args)), catch_exceptions=False).stdout


@pytest.mark.parametrize(
    ("name", "bits"),
    [
        *[("drawing-paper", 3), ("drawing-extended", 3), ("library-paper", 14.4), ("library-extended", 9)],
        *[("drawing-paper-0.2.0", 3), ("library-svg-0.2.0", 7)],
    ],
)
def test_saved_models_still_open(name, bits):
    model = upsynth.load(MODELS / f"{name}.json")
    score = model.objective.score(model.program, model.inputs, [each.value for each in model.observations])
    assert score.total == pytest.approx(model.bits.total) == bits
    assert_redrawn(model)
    assert sum(each.bits for each in upsynth.explain(model, upsynth.Dataset(model.observations))) == model.bits.inputs
    assert "Redrawn" in upsynth.report(model)


def test_faces_then_learn_then_expand_gives_the_faces_back(tmp_path):
    (data := tmp_path / "faces.jsonl").write_text(text := run("faces", "low", "-n", 20, "--seed", 4))
    assert text != run("faces", "low", "-n", 20, "--seed", 5)
    for domain in "drawing", "library":
        upsynth.save(learned(domain, read(data), grammar="paper"), tmp_path / "model.json")
        assert run("expand", tmp_path / "model.json") == text
    run("expand", tmp_path / "model.json", "--svg", tmp_path / "svg")
    assert [each.value for each in read(tmp_path / "svg").observations] == [x.value for x in read(data).observations]


def test_the_distributions_have_their_chances():
    for name, congruent, glasses in ("low", 0.4, 0.03), ("medium", 0.8, 0.03), ("high", 1, 0.03), ("unitized", 1, 1):
        drawn = [each.value for each in faces(name, 2000).observations]
        lines = [sum(stroke.kind == "line" for stroke in each) for each in drawn]
        assert sum(n in (0, 3) for n in lines) / 2000 == pytest.approx(congruent, abs=0.03)
        assert sum(len(each) == 6 for each in drawn) / 2000 == pytest.approx(glasses, abs=0.01)
    assert sum(len(each.value) for each in faces("independent", 2000).observations) / 2000 == pytest.approx(
        4.5, abs=0.1
    )


def test_samples_are_written_as_svg(tmp_path):
    model = learned("library", faces("high", 20))
    drawn = upsynth.sample(model, 3)
    upsynth.write_samples(model, drawn, tmp_path)
    assert [each.value for each in read(tmp_path).observations] == drawn


def test_the_report_shows_the_parts_the_tree_and_each_drawing():
    named = [upsynth.Observation(f"<b>{each.name}", each.value) for each in faces("medium", 40).observations]
    model = learned("library", upsynth.Dataset(named))
    parts, uses, tree, _, drawings = model.domain.call("upsynth_view", model=model)
    assert len(parts.rows[0]) == len(uses.rows) == len(model.details.json["library"]) > 0
    assert {"And", "Or"} <= set(ElementTree.fromstring(tree.rows[0][0].data).itertext())
    assert len(drawings.rows) == len(set(expand(model).values()))
    page = upsynth.report(model)
    assert "<b>medium" not in page
    assert page.index("<img") < page.index("(define")
    assert set(re.findall('href="#(.*?)"', page)) <= set(re.findall(' id="(.*?)"', page))


def test_each_part_links_to_the_drawings_that_use_it_at_any_depth():
    pair = [*FLAG, *placed(FLAG, 0.5, 40, 7), circle(0, 0, 9)]
    model = learned("library", [placed(each, 1, 0, k) for each in (FLAG, pair) for k in range(4)] + [polygon(5)])
    parts, uses, *_, drawings = model.domain.call("upsynth_view", model=model)
    names = {row[0][0].anchor: row[0][0].text for row in drawings.rows}
    linked = {row[0].anchor: "".join(names[span.link] for span in row[-1] if span.link) for row in uses.rows}
    assert [linked[picture.link] for picture in parts.rows[0]] == ["01234567", "4567"]


def test_one_command_draws_the_figures(tmp_path):
    assert len(run("figures", "-o", tmp_path, "--samples", 2).splitlines()) == 4
    assert (tmp_path / "figure3.png").read_bytes().startswith(b"\x89PNG")
    numbers = json.loads((tmp_path / "figures.json").read_text())
    assert all(rows["0.9"] and not rows["100"] for rows in numbers["figure3"].values())
    assert len(re.findall(">Or<", (tmp_path / "figure4b.svg").read_text())) == 3


@pytest.mark.parametrize("setting", [{"w": "-1"}, {"w": "nan"}, {"tolerance": "0"}, {"fuzz": "2"}])
def test_bad_settings_are_refused(setting):
    with pytest.raises(upsynth.InputError, match="give a number"):
        upsynth.learn("library", settings=setting, jobs=0)
