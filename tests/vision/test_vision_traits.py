"""What the parser says a shape is, and the pictures in which lines and shapes meet."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

from upsynth import InputError
from upsynth_vision import parse
from upsynth_vision.extended.statements.properties import looks
from upsynth_vision.reading import read
from vision_pictures import Sheet, saved

STYLES = [(128, 1, False), (100, 2, True), (400, 3, True)]
T = np.linspace(-1, 1, 200)


def lines(*each, width=2, side=100):
    image = Image.new("L", (4 * side, 4 * side), "white")
    for line in each:
        ImageDraw.Draw(image).line([(4 * z.real, 4 * z.imag) for z in line], 0, 4 * width, "curve")
    return image.reduce(4)


def ring(middle, radius, turn=1):
    return middle + radius * np.exp(1j * np.pi * T * turn)


@pytest.mark.parametrize("style", STYLES, ids=str)
@pytest.mark.parametrize(
    ("name", "kind", "corners", "words"),
    [
        ("circle", "circle", 0, {"convex", "smooth", "compact", "symmetric"}),
        ("ellipse", "ellipse", 0, {"convex", "smooth", "level"}),
        ("triangle", "triangle", 3, {"convex", "straight-sided", "with a sharp corner"}),
        ("oblong", "quadrangle", 4, {"level", "with only blunt corners"}),
        ("hexagon", "polygon", 6, {"convex", "with only blunt corners"}),
        ("star", "polygon", 10, {"concave", "with an inward corner", "symmetric"}),
        ("boot", "polygon", 6, {"concave", "straight-sided"}),
        ("line", "segment", 0, {"elongated", "level"}),
        ("arc", "curve", 0, {"smooth"}),
        ("zigzag", "curve", 3, {"straight-sided"}),
    ],
)
def test_a_shape_has_its_kind_corners_and_looks(style, name, kind, corners, words):
    scene = parse(Sheet(*style).add(name, 64 + 64j, 44, 7).image())
    traits = scene.shapes[0].traits
    assert (traits.kind, len(traits.corners)) == (kind, corners)
    assert words <= set(looks(scene)[0])


@pytest.mark.parametrize("style", STYLES, ids=str)
@pytest.mark.parametrize("fill", [None, "black"])
def test_small_shapes_keep_their_kinds(fill, style):
    sheet = Sheet(*style)
    for i, name in enumerate(["circle", "triangle", "square"] * 2):
        sheet.add(name, complex(20 + 17 * i, 40 + 40 * (i % 2)), 8, 25 * i, fill=fill)
    kinds = [shape.traits.kind for shape in sorted(parse(sheet.image()).shapes, key=lambda shape: shape.x)]
    assert kinds == ["circle", "triangle", "quadrangle"] * 2


def test_area_length_and_direction_are_those_drawn():
    traits = parse(Sheet(256, 2, True).add("oblong", 64 + 64j, 40, 30).image()).shapes[0].traits
    assert (traits.area, traits.length, traits.elongation) == pytest.approx((136 * 80, 432, 1.7), rel=0.03)
    assert traits.direction == pytest.approx(30, abs=2)


def test_a_wiggly_triangle_is_a_triangle():
    corners = 50 + 50j + 38 * np.exp(2j * np.pi * np.arange(4) / 3)
    plain = np.interp(np.linspace(0, 3, 600), range(4), corners)
    scene = parse(lines(plain + 2 * np.sin(np.linspace(0, 48 * np.pi, 600)) * np.exp(1j * np.angle(plain - 50 - 50j))))
    assert {"triangle", "wiggly"} <= set(looks(scene)[0])


@pytest.mark.parametrize("width", [1, 2])
@pytest.mark.parametrize(
    ("drawn", "expected"),
    [
        ([ring(20 + 50j, 40, 0.33), ring(80 + 50j, -40, 0.33)], [(True, 0)] * 2),
        ([20 + 50j + 30 * (1.5 * T) ** 2 + 20j * ((1.5 * T) ** 3 - 1.5 * T)], [(True, 1)]),
        ([50 + 50j + 40 * np.cos(np.pi * T) + 22j * np.sin(2 * np.pi * T)], [(False, 1)]),
        ([ring(50 + 50j, 30, 0.97)], [(True, 0)]),
        ([ring(40 + 50j, 25), 50 + 50j + 40 * T * (1 + 0.5j)], [(False, 0), (True, 0)]),
    ],
    ids=["crossing arcs", "loop", "eight", "close ends", "line through a circle"],
)
def test_lines_are_followed(drawn, expected, width):
    shapes = parse(lines(*drawn, width=width)).shapes
    assert sorted((shape.open, shape.traits.crossings) for shape in shapes) == expected


@pytest.mark.parametrize(("radius", "rise"), [(20, 0), (13, 14)], ids=["three sides", "two sides"])
def test_a_circle_may_touch_a_triangle_from_inside(radius, rise):
    scene = parse(lines(50 + 55j - 40j * np.exp(2j * np.pi * np.arange(5) / 3), ring(50 + (55 - rise) * 1j, radius)))
    assert ([shape.traits.kind for shape in scene.shapes], scene.contains) == (["triangle", "circle"], ((0, 1),))


@pytest.mark.parametrize(("lower", "upper"), [("black", "white"), ("white", "black"), ("white", "white")])
def test_a_shape_on_top_is_known_and_the_one_under_it_is_whole(lower, upper):
    sheet = Sheet(128, 2, True).add("circle", 50 + 60j, 34, fill=lower).add("triangle", 88 + 64j, 28, 180, fill=upper)
    scene = parse(sheet.image())
    assert [(s.traits.kind, s.filled) for s in scene.shapes] == [
        ("circle", lower == "black"),
        ("triangle", upper == "black"),
    ]
    assert scene.covers == ((1, 0),)


def test_a_white_shape_on_a_black_one_is_not_filled():
    scene = parse(Sheet().add("circle", 64 + 64j, 45, fill="black").add("square", 64 + 64j, 20, fill="white").image())
    assert [(shape.traits.kind, shape.filled) for shape in scene.shapes] == [("circle", True), ("quadrangle", False)]


@pytest.mark.parametrize("inset", [1, 3, 6])
def test_a_frame_near_the_edge_is_no_shape(inset):
    image = Sheet().add("triangle", 64 + 64j, 30).image()
    far = 127 - inset
    ImageDraw.Draw(image).polygon([(inset, inset), (far, inset + 1), (far, far), (inset + 1, far)], None, "black", 2)
    assert [shape.traits.kind for shape in parse(image).shapes] == ["triangle"]


def test_round_dots_have_no_pose():
    sheet = Sheet(100, 1, True)
    for i in range(8):
        sheet.add("circle", complex(15 + 13.3 * i, 30 + 7.7 * i), 2.6 + 0.1 * i, fill="black")
    assert {(s.traits.kind, s.rotation, s.mirrored) for s in parse(sheet.image()).shapes} == {("dot", 0, False)}


def test_a_thin_line_survives_in_a_large_picture():
    image = Image.new("L", (7000, 3000), "white")
    ImageDraw.Draw(image).circle((1500, 1500), 700, fill=0)
    ImageDraw.Draw(image).polygon([(4000, 600), (6000, 900), (5000, 2400)], outline=0)
    assert sorted(shape.traits.kind for shape in parse(image).shapes) == ["circle", "triangle"]


def test_a_hot_pixel_does_not_hide_a_faint_shape():
    levels = np.where(np.asarray(Sheet().add("square", 64 + 64j, 30).image().convert("L")), 400, 2000).astype(np.uint16)
    levels[20, 20] = 65535
    assert len(parse(Image.fromarray(levels)).shapes) == 1


def test_black_and_white_shapes_both_show_on_a_clear_ground():
    image = Image.new("RGBA", (120, 80))
    ImageDraw.Draw(image).circle((30, 40), 18, outline="black", width=2)
    ImageDraw.Draw(image).rectangle((70, 20, 100, 60), outline="white", width=2)
    assert sorted(shape.traits.kind for shape in parse(image).shapes) == ["circle", "quadrangle"]


def test_a_tiffs_thumbnail_is_no_page(tmp_path):
    page = Sheet().add("square", 64 + 64j, 30).image()
    small = page.reduce(4)
    small.encoderinfo = {"tiffinfo": {254: 1}}
    page.save(tmp_path / "a.tif", save_all=True, append_images=[small])
    assert parse(tmp_path / "a.tif").width == 128


def test_a_blank_picture_is_an_empty_scene_only_among_others(tmp_path):
    (tmp_path / "a.png").write_bytes(saved(Sheet().image()))
    with pytest.raises(InputError, match=r"a\.png: is blank"):
        read([tmp_path])
    (tmp_path / "b.png").write_bytes(saved(Sheet().add("square", 64 + 64j, 30).image()))
    dataset = read([tmp_path])
    assert [len(observation.value.shapes) for observation in dataset.observations] == [0, 1]
    assert "a.png: no shape stands out" in dataset.notes[0]
