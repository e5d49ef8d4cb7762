"""Colour, grouping and prototypes: what the parser sees of them, and what is learned from them."""

import cmath
import math
import re
from random import Random

import numpy as np
import pytest
from PIL import Image, ImageDraw

import upsynth
from upsynth import Dataset
from upsynth_vision import curves, parse
from upsynth_vision.colours import colour_name
from upsynth_vision.extended.statements.statement import Statement
from vision_scenes import learn

SIDE = 384


def polygon(sides, turn, radius=130, centre=192 + 192j):
    return centre + radius * np.exp(1j * (turn + math.tau * np.arange(sides) / sides))


def blob(seed):
    """An angular outline of about unit radius."""
    rng = Random(seed)
    return np.array([cmath.rect(rng.uniform(0.5, 1.3), math.tau * (i + rng.uniform(-0.3, 0.3)) / 8) for i in range(8)])


def drawn(*outlines, side=SIDE, width=3, colours=None):
    image = Image.new("RGB", (side, side), "white")
    for number, outline in enumerate(outlines):
        points = [(z.real, z.imag) for z in outline]
        if colours:
            ImageDraw.Draw(image).polygon(points, fill=colours[number])
        else:
            ImageDraw.Draw(image).line(points + points[:2], fill="black", width=width)
    return image


def decorated(corners, style):
    image = Image.new("RGB", (SIDE, SIDE), "white")
    pen = ImageDraw.Draw(image)
    marks = {"beads": 12, "chain": 60, "dashes": 48, "zigzag": 120}[style]
    points = curves.resample(corners, marks)
    if style == "zigzag":
        return drawn(points + 4 * curves.normals(points) * (-1) ** np.arange(len(points)))
    for point, following in zip(points, np.roll(points, -1), strict=True):
        if style == "dashes":
            end = point + 0.6 * (following - point)
            pen.line([(point.real, point.imag), (end.real, end.imag)], fill="black", width=3)
        else:
            pen.circle((point.real, point.imag), 11 if style == "beads" else 6.5, outline="black", width=2)
    return image


def classify(first, second, examples=4):
    train = {"first": Dataset.of(first[:examples]), "second": Dataset.of(second[:examples])}
    result = upsynth.classify("vision", train, Dataset.of(first[examples:] + second[examples:]), jobs=0)
    expected = ["first"] * len(first[examples:]) + ["second"] * len(second[examples:])
    assert [prediction.label for prediction in result.predictions] == expected
    return result


@pytest.mark.parametrize("name", ["red", "orange", "yellow", "green", "blue", "purple", "pink", "grey", "black"])
def test_a_web_colour_gets_its_own_name(name):
    (shape,) = parse(drawn(polygon(4, 0), colours=[name])).shapes
    assert colour_name(shape) == name


def test_a_shape_on_another_keeps_its_own_colour():
    scene = parse(drawn(polygon(4, 0, 170), polygon(4, 0, 140), colours=["blue", "red"]))
    assert list(map(colour_name, scene.shapes)) == ["blue", "red"]


def test_colour_is_learned_and_samples_have_it():
    scenes = [parse(drawn(polygon(3 + i, i, 50 + 15 * i), colours=["red"])) for i in range(5)]
    model = learn(scenes)
    assert "red" in model.text
    assert [colour_name(shape) for shape in upsynth.sample(model, 1)[0].shapes] == ["red"]


def test_pair_conditions_combine():
    places = (100 + 100j, 280 + 100j, 190 + 280j)
    outlines = [polygon(sides, 0.3, 50, place) for sides, place in zip((3, 3, 4), places, strict=True)]
    statement = Statement("pair", (("same kind", "other colour"),))
    assert statement.words == "some two shapes are of one kind and of different colours"
    holds, fails = (parse(drawn(*outlines, colours=names.split())) for names in ("red blue red", "red red blue"))
    assert (statement.truth(holds), statement.truth(fails)) == (1, 0)
    assert [shape.traits.kind for shape in statement.subjects(holds)] == ["triangle"] * 2


@pytest.mark.parametrize("style", ["beads", "chain", "dashes", "zigzag"])
@pytest.mark.parametrize(("sides", "kind"), [(3, "triangle"), (4, "quadrangle")])
def test_a_decorated_outline_is_one_figure(style, sides, kind):
    scene = parse(decorated(polygon(sides, 0.4), style))
    (figure,) = (scene.figures or scene).shapes
    assert figure.traits.kind == kind and figure.traits.marks
    assert abs(complex(figure.x, figure.y) - (192 + 192j)) < 5


def test_separate_beads_are_shapes_too():
    assert [shape.traits.kind for shape in parse(decorated(polygon(3, 1), "beads")).shapes] == ["circle"] * 12


def test_shapes_that_touch_are_one_figure_and_others_need_no_second_reading():
    left, right = polygon(3, 0, 70, 122 + 192j), polygon(4, 0, 70, 262 + 192j)
    (figure,) = parse(drawn(left, right)).figures.shapes
    assert figure.traits.regions == 2
    assert parse(drawn(left - 20, right + 20)).figures is None


def test_classes_may_differ_in_the_figure_that_beads_make():
    scenes = (
        [parse(decorated(polygon(sides, i, 90 + 6 * i, 160 + 9 * i + 170j), "beads")) for i in range(6)]
        for sides in (3, 4)
    )
    assert "figure is a" in classify(*scenes).difference


def posed(outline, rng, turning=True):
    shaky = outline + np.array([complex(rng.gauss(0, 0.015), rng.gauss(0, 0.015)) for _ in outline])
    pose = cmath.rect(rng.uniform(45, 90), rng.uniform(0, math.tau) * turning)
    return parse(drawn(shaky * pose + complex(rng.uniform(130, 250), rng.uniform(130, 250))))


def test_one_outline_in_any_pose_is_told_from_others():
    rng = Random(0)
    result = classify([posed(blob(0), rng) for _ in range(8)], [posed(blob(1 + i), rng) for i in range(8)], 6)
    assert "there is a match for the figure" in result.difference


@pytest.mark.parametrize(("turning", "said"), [(True, "in any orientation"), (False, "same orientation|runs about")])
def test_an_outline_that_every_picture_has_is_learned_and_saved(turning, said, tmp_path):
    rng = Random(1)
    model = learn([posed(blob(3), rng, turning) for _ in range(6)])
    assert re.search(said, model.text) and "fails" not in model.text.splitlines()[1]
    upsynth.save(model, tmp_path / "model.json")
    assert upsynth.load(tmp_path / "model.json").text == model.text


def test_a_place_that_every_picture_has_is_learned():
    scenes = [parse(drawn(polygon(3 + i % 3, i, 20 + 8 * i, SIDE * (0.25 + 0.7j)))) for i in range(6)]
    assert "about 25% across and 70% down" in learn(scenes).text


def test_small_copies_match_wherever_they_fall_between_pixels():
    rng = Random(0)
    places = [complex(x, y) for x in (24, 64, 104) for y in (40, 90)]
    paired = distinct = 0
    for seed in range(10):
        outlines = [6 * blob(3 * seed + i // 2) + z + complex(rng.random(), rng.random()) for i, z in enumerate(places)]
        by_place = sorted(parse(drawn(*outlines, side=128, width=1)).shapes, key=lambda shape: shape.x)
        ids = [shape.id for shape in by_place]
        paired += ids[::2] == ids[1::2]
        distinct += len(set(ids)) >= 3
    # At this size, two random outlines are sometimes alike in some pose, which can also part a true pair.
    assert min(paired, distinct) >= 8


def test_copies_match_where_their_outlines_overlap():
    turns = np.linspace(0, math.tau, 60, endpoint=False)
    outline = 12 * (1 + 0.2 * np.cos(3 * turns) + 0.15 * np.cos(5 * turns + 1)) * np.exp(1j * turns)
    scene = parse(drawn(outline + 30 + 30j, outline + 60 + 80j, outline + 79 + 82j, side=128, width=1))
    assert [shape.id for shape in scene.shapes] == [0, 0, 0]
