"""`grammar=paper`: the supplement's rules and costs, on both engines."""

import cmath
import math
import re
from random import Random

import pytest

import upsynth
from upsynth import Dataset
from vision_scenes import generated, labels, learn, real, scattered, scene

RULES = {
    1: r"\(teleport r\[0\]\) \(draw s\[0\]\) \(teleport r\[1\]\) \(draw s\[0\]\)$",
    4: r"\(assert \(contains \d \d\)\)$",
    10: r"\(move l\[0\] 0deg\) \(draw s\[0\]\) (\(move l\[0\] -?90deg\) \(draw s\[0\]\)) \1$",
    11: r"\(assert \(borders 0 1\)\)$",
    14: r"\(move l\[0\] 0deg\) \(draw s\[0\]\) \(move l\[1\] 0deg\) \(draw s\[0\]\)$",
    18: r"(\(flip-X\) \(draw s\[0\]\).*){3}",
    19: r"^(?!.*s\[1\]).*:scale z",
}


@pytest.mark.parametrize("problem", RULES)
@pytest.mark.long
def test_the_papers_rule_is_found_in_real_pictures(problem):
    assert re.search(RULES[problem], learn(real(problem, "positive", 3), "paper").text.replace("\n", " "))


@pytest.mark.parametrize(("problem", "label"), [(1, "positive"), (8, "positive"), (11, "negative"), (14, "positive")])
@pytest.mark.long
def test_the_engines_agree(problem, label):
    scenes = generated(problem, label)[:2]
    expected = learn(scenes, "paper", engine="reference").bits.total
    assert learn(scenes, "paper").bits.total == pytest.approx(expected, abs=2e-3)


def walk(rng, lengths, turns):
    place, heading, places = complex(rng.uniform(55, 70), rng.uniform(55, 70)), rng.uniform(0, 7), []
    for length, turn in zip([0, *lengths], [0, *turns], strict=True):
        heading += turn
        places.append(place := place + cmath.rect(length, heading))
    return places


def test_a_square_costs_a_shape_a_position_a_length_and_a_heading():
    rng = Random(0)
    squares = [scene(walk(rng, [side] * 3, [0, math.pi / 2, math.pi / 2]), [0] * 4) for side in (20, 31, 42)]
    bits = learn(squares, "paper").bits
    assert (bits.inputs, bits.noise) == (3 * (1000 + 20 + 10 + 10), 0)


def test_a_latent_angle_is_fixed_by_its_first_use_and_tested_by_the_next():
    rng = Random(1)
    arcs = [scene(walk(rng, [22] * 3, [0, turn, turn]), [0] * 4) for turn in (0.5, 0.8, 1.1)]
    model = learn(arcs, "paper")
    assert model.text.count("(move l[0] a[0])") >= 2
    assert model.bits.inputs == 3 * (1000 + 20 + 10 + 10 + 10)
    fits, misses = (scene(walk(rng, [25] * 3, [0, 0.7, turn]), [0] * 4) for turn in (0.7, 1.3))
    assert [explanation.bits for explanation in upsynth.explain(model, Dataset.of([fits, misses]))] == [1050, None]


def test_a_relation_that_holds_in_some_pictures_is_optional_at_a_bit_each():
    rng = Random(2)
    model = learn([scene(scattered(rng, 2), borders=[(0, 1)] * touch) for touch in (1, 0, 1)], "paper")
    assert "(assert (borders-option 0 1))" in model.text
    assert model.bits.noise == 3


def test_a_turned_copy_is_another_shape():
    assert "s[1]" in learn(generated(21), "paper").text


def test_a_picture_with_another_count_is_a_named_outlier():
    model = learn([*generated(1), generated(14)[0]], "paper")
    assert model.text == learn(generated(1), "paper").text
    assert model.details.json["remarks"] == {"3": "an outlier: it has 3 shapes, and the program draws 2"}


def test_a_query_that_fits_neither_program_still_gets_a_label():
    rng = Random(3)
    models = {
        "alike": learn([scene(scattered(rng, 2), [0, 0]) for _ in range(3)], "paper"),
        "unlike": learn([scene(scattered(rng, 2), [0, 1]) for _ in range(3)], "paper"),
    }
    touching = [scene(scattered(rng, 2), ids, borders=[(0, 1)]) for ids in ([0, 0], [0, 1])]
    assert labels(models, touching) == ["alike", "unlike"]


def test_too_many_shapes_are_refused():
    with pytest.raises(upsynth.InputError, match="at most 8 shapes, not 9"):
        learn([scene(scattered(Random(4), 9))], "paper")
