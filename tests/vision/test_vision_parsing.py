import json
import math
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from upsynth import InputError
from upsynth_vision import parse
from vision_pictures import CLOSED, OPEN, Sheet

SVRT = Path(__file__).parents[3] / "shared/data/svrt"
SOLID = {"fill": "black", "line": None}
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=40)


@pytest.fixture(params=[(128, 1, False), (400, 3, True)], ids=["crisp", "smooth"])
def sheet(request):
    return Sheet(*request.param)


def structure(sheet):
    scene = parse(sheet.image())
    return [shape.id for shape in scene.shapes], scene.contains, scene.borders


def test_places_sizes_and_gaps_are_in_the_pictures_pixels():
    image = Image.new("L", (3000, 1500), "white")
    ImageDraw.Draw(image).circle((700, 800), 405, outline=0, width=11)
    ImageDraw.Draw(image).circle((2000, 800), 205, outline=0, width=11)
    scene = parse(image)
    assert (scene.width, scene.height) == (3000, 1500)
    assert [(shape.x, shape.y, shape.radius) for shape in scene.shapes] == [
        pytest.approx((700, 800, 400), abs=1.5),
        pytest.approx((2000, 800, 200), abs=1.5),
    ]
    assert scene.gaps[0][1] == scene.gaps[1][0] == pytest.approx(700, abs=3)


@seeded
@given(st.sampled_from([0.6, 0.8, 1]), st.integers(0, 23), st.booleans(), st.sampled_from(["boot", "hook"]))
@pytest.mark.long
def test_a_copy_has_the_pose_that_it_was_drawn_in(scale, twentyfourths, mirrored, name):
    sheet = Sheet(256, 2, smooth=True).add(name, 36 + 36j, 29)
    first, copy = parse(sheet.add(name, 92 + 92j, 26 * scale, 15 * twentyfourths, mirrored).image()).shapes
    assert (first.id, first.scale, first.rotation, first.mirrored) == (0, 1, 0, False)
    assert (copy.id, copy.mirrored, copy.open) == (0, mirrored, name in OPEN)
    assert copy.scale == pytest.approx(scale * 26 / 29, abs=0.03)
    assert abs(math.remainder(copy.rotation - 15 * twentyfourths, 360)) < 3


def test_a_symmetric_copy_has_the_plainest_pose(sheet):
    copy = parse(sheet.add("square", 30 + 30j, 20).add("square", 90.3 + 80.4j, 20, 90, True).image()).shapes[1]
    assert (copy.id, copy.scale, copy.rotation, copy.mirrored) == (0, 1, 0, False)


@pytest.mark.parametrize(("names", "style"), [(CLOSED, {}), (CLOSED, SOLID), (OPEN, {})], ids=["line", "fill", "open"])
def test_different_shapes_differ(sheet, names, style):
    for cell, name in enumerate(names):
        sheet.add(name, complex(22 + cell % 3 * 42, 22 + cell // 3 * 42), 16, 40 * cell, **style)
    shapes = parse(sheet.image()).shapes
    assert [shape.id for shape in shapes] == list(range(len(names)))
    assert {(shape.open, shape.filled) for shape in shapes} == {(names is OPEN, style is SOLID)}


@pytest.mark.parametrize("style", [{}, SOLID, {"fill": "orange"}, {"fill": "lightblue"}], ids=str)
def test_touching_shapes_come_apart(sheet, style):
    sheet.add("circle", 44 + 54j, 20, **style).add("circle", 84 + 54j, 20, **style)
    assert structure(sheet.add("triangle", 44 + 88j, 15, -90, **style)) in (
        ([0, 0, 1], (), ((0, 1), (0, 2))),
        ([0, 0, 1], (), ((0, 1), (1, 2))),
    )


@pytest.mark.parametrize("radius", [20, 28], ids=["round a gap", "overlapping"])
def test_three_circles_that_meet_are_three(sheet, radius):
    for place in (44 + 44j, 84 + 44j, 64 + 78.6j):
        sheet.add("circle", place, radius)
    assert structure(sheet) == ([0, 0, 0], (), ((0, 1), (0, 2), (1, 2)))


@pytest.mark.parametrize(
    ("place", "left", "right"),
    [(84 + 64j, {}, {}), (66 + 84j, {}, {}), (84 + 64j, {"fill": "red", "line": None}, SOLID)],
    ids=["one wall", "crossing", "two colours"],
)
def test_squares_that_meet_stay_whole(sheet, place, left, right):
    sheet.add("square", 44 + 64j, 28.3, 45, **left).add("square", place, 28.3, 45, **right)
    assert structure(sheet) == ([0, 0], (), ((0, 1),))


@pytest.mark.parametrize("fills", [[None] * 3, ["black", "white", "black"], ["red", "blue", "yellow"]], ids=str)
def test_nesting_is_found_at_any_depth(sheet, fills):
    for name, size, fill in zip(["circle", "star", "circle"], [55, 36, 9], fills, strict=True):
        sheet.add(name, 64 + 64j, size, fill=fill, line=None if fill else "black")
    assert structure(sheet) == ([0, 1, 0], ((0, 1), (0, 2), (1, 2)), ())


def test_a_shape_can_touch_its_container(sheet):
    assert structure(sheet.add("circle", 64 + 64j, 45).add("circle", 94 + 64j, 15)) == ([0, 0], ((0, 1),), ((0, 1),))


@pytest.mark.parametrize("fill", ["lightblue", "orange"])
def test_an_outline_and_its_fill_are_one_shape(sheet, fill):
    assert structure(sheet.add("circle", 64 + 64j, 50, fill=fill).add("triangle", 64 + 64j, 20)) == (
        [0, 1],
        ((0, 1),),
        (),
    )


@pytest.mark.parametrize(("missing", "closed"), [(2, True), (20, False)])
def test_a_slight_break_leaves_an_outline_closed(missing, closed):
    image = Sheet().add("square", 64 + 64j, 57, 45).add("star", 64 + 64j, 12).image()
    ImageDraw.Draw(image).rectangle((60, 20, 59 + missing, 30), fill="white")
    scene = parse(image)
    assert (scene.shapes[0].open, scene.contains) == (not closed, ((0, 1),) * closed)


def test_a_pinched_tip_is_no_second_shape():
    image = Image.new("L", (128, 128), "white")
    half = [(20, 15), (50, 4), (60, 0), (64, 0), (72, 3), (84, 0)]
    ImageDraw.Draw(image).polygon([(x, 64 + y) for x, y in half] + [(x, 64 - y) for x, y in half[::-1]], outline=0)
    assert len(parse(image).shapes) == 1


def test_a_fill_over_most_of_the_picture_is_not_the_paper(sheet):
    (shape,) = parse(sheet.add("square", 64 + 64j, 72, 45, **SOLID).image()).shapes
    assert shape.filled


@settings(seeded, max_examples=150)
@given(st.integers(0, 2**32), st.integers(1, 96), st.integers(1, 96))
def test_any_scribble_gives_a_consistent_scene_or_a_refusal(seed, width, height):
    rng = np.random.default_rng(seed)
    image = Image.new("RGB", (width, height), "white")
    for _ in range(rng.integers(1, 5)):
        points = (rng.random((rng.integers(3, 7), 2)) * image.size).ravel().tolist()
        fill, line = rng.choice([None, None, "black", "red", "pink"], 2)
        ImageDraw.Draw(image).polygon(points, fill, line or "black", int(rng.integers(1, 4)))
    try:
        scene = parse(image)
    except InputError as error:
        assert "blank" in str(error) or "overcrowded" in str(error)
        return
    for shape in scene.shapes:
        assert -1 <= shape.x <= width and -1 <= shape.y <= height and shape.radius > 0
        assert np.isfinite(shape.outline).all() and 0 <= shape.rotation < 360 and shape.scale > 0
    assert all(outer < inner for outer, inner in scene.contains)


def agrees(scene, truth):
    def nearest(position):
        shape, depth = scene.shapes[position], sum(inner == position for _, inner in scene.contains)
        places = [
            (real["x"], real["y"], 100 * sum(inner == i for _, inner in truth["contains"]))
            for i, real in enumerate(truth["shapes"])
        ]
        return min(range(len(places)), key=lambda i: math.dist(places[i], (shape.x, shape.y, 100 * depth)))

    twin = [nearest(position) for position in range(len(scene.shapes))]
    pairs = list(zip(scene.shapes, (truth["shapes"][i] for i in twin), strict=True))
    touching, near = ({frozenset((a, b)) for a, b, gap in truth["gaps"] if gap <= most} for most in (1, 4))
    return (
        sorted(twin) == list(range(len(truth["shapes"])))
        and all((a.id == b.id) == (c["id"] == d["id"]) for (a, c), (b, d) in combinations(pairs, 2))
        and sorted([twin[a], twin[b]] for a, b in scene.contains) == sorted(truth["contains"])
        and touching <= {frozenset((twin[a], twin[b])) for a, b in scene.borders} <= near
    )


@pytest.mark.skipif(not SVRT.exists(), reason="needs the SVRT images")
@pytest.mark.long
def test_real_pictures_parse_as_they_were_drawn():
    truths = {
        file.parent / truth["image"]: truth
        for file in sorted(SVRT.glob("*/truth.jsonl"))
        for truth in map(json.loads, file.read_text().splitlines()[::10])
    }
    wrong = [path for path, truth in truths.items() if not agrees(parse(path), truth)]
    assert len(wrong) < 0.005 * len(truths), wrong
