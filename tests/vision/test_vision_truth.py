"""What is printed is true of the examples, and the printed rule is the one that labels the queries."""

import base64
import re
from random import Random
from xml.etree import ElementTree

import pytest
from attrs import evolve

import upsynth
from upsynth import Dataset
from upsynth_vision.extended.checking import violations
from upsynth_vision.extended.denotation import Constraint
from vision_scenes import generated, learn, scattered, scene


def test_a_line_that_is_false_of_examples_says_how_many():
    rng = Random(0)
    model = learn(
        [scene(scattered(rng, len(ids)), ids) for ids in ([0, 0, 1, 1, 2, 2, 3, 3, 4],) * 2 + ([0, 0, 1, 1],)]
    )
    assert "each shape: copy of another, anywhere (fails on 2 of 3 examples, for 2 shapes in all)" in model.text
    assert model.details.json["reading"].endswith(f"(fails on {len(model.details.json['remarks'])} of 3 examples).")


@pytest.mark.parametrize("change", [{"id": 1}, {"rotation": 40.0}, {"mirrored": True}, {"radius": 4.0}])
def test_any_difference_makes_a_plain_copy_false(change):
    pair, copy = scene([20 + 20j, 80 + 80j], [0, 0]), Constraint("copy", ("upright", "same"), (0, 1))
    changed = evolve(pair, shapes=(pair.shapes[0], evolve(pair.shapes[1], **change)))
    assert (violations(copy, pair, (0, 1)), violations(copy, changed, (0, 1))) == (0, 1)


def classify(train, queries):
    classes = {label: Dataset.of(scenes) for label, scenes in train.items()}
    return upsynth.classify("vision", classes, Dataset.of(queries), jobs=0)


def test_the_difference_counts_a_mislabelled_example():
    triangles, quadrangles = generated(24, "positive", 9), generated(24, "negative", 9)
    result = classify({"a": [*triangles[:8], quadrangles[8]], "b": quadrangles[:8]}, triangles[8:])
    assert re.match(r"In 'a', [^;]* \(fails on 1 of 9 examples\); in 'b', [^(]*$", result.difference)
    assert "right on 16 of 17" in result.rule


def test_a_reader_who_applies_the_printed_rule_gets_the_labels():
    train = {label: generated(4, label, 8) for label in ("positive", "negative")}
    queries = [query for scenes in train.values() for query in scenes[3:]]
    result = classify({label: scenes[:3] for label, scenes in train.items()}, queries)
    weights = [int(weight) for weight in re.findall(r"^ *(\d+)%  right on", result.rule, re.MULTILINE)]
    assert len(weights) <= 5 and sum(weights) == pytest.approx(100, abs=2)
    assert re.search(r"'positive' if[^']*(inside|in the middle of a)", result.rule)
    assert [prediction.label == "positive" for prediction in result.predictions] == [bool(q.contains) for q in queries]


def test_the_report_has_a_figure_with_the_rules_shapes_marked_and_labels_as_text():
    train = {"<with>": generated(34, "positive", 6), "with&out": generated(34, "negative", 6)}
    page = upsynth.report(classify(train, train["<with>"][:1]))
    figure = ElementTree.fromstring(base64.b64decode(re.search(r'href="data:[^,]*,([^"]*)" download', page)[1]))
    assert list(figure.itertext())[:2] == list(train)
    addresses = [image.get("{http://www.w3.org/1999/xlink}href") for image in figure.findall(".//{*}image")]
    is_marked = [b"<rect" in base64.b64decode(address.partition(",")[2]) for address in addresses]
    assert is_marked == [True] * 6 + [False] * 6
