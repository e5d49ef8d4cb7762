import io
import json
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps

from upsynth import InputError
from upsynth_vision import parse
from upsynth_vision.reading import read
from upsynth_vision.rendering import overlay, png
from vision_pictures import FORMS, Sheet, saved

SHARED_FORMS = Path(__file__).parents[3] / "shared/data/image_forms"
SHEET = Sheet().add("pentagon", 42 + 44j, 36).add("boot", 42 + 44j, 16).add("boot", 104 + 96j, 13, mirrored=True)
GREY = SHEET.add("circle", 25 + 106j, 8).add("triangle", 41 + 106j, 8, 180).image().convert("L")


def essentials(scene):
    return [(shape.id, shape.mirrored) for shape in scene.shapes], scene.contains, scene.borders


def places(scene):
    return np.array([(shape.x + 0.5, shape.y + 0.5) for shape in scene.shapes]) * 128 / scene.width


def refusal(path, content):
    path.write_bytes(content)
    with pytest.raises(InputError) as caught:
        parse(path)
    assert str(caught.value).startswith(f"{path}: ")
    return str(caught.value)


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_parse(tmp_path, name):
    (tmp_path / name).write_bytes(FORMS[name](GREY))
    scene = read([tmp_path]).observations[0].value
    assert essentials(scene) == ([(0, False), (1, False), (1, True), (2, False), (3, False)], ((0, 1),), ((3, 4),))
    assert places(scene) == pytest.approx(places(parse(GREY)), abs=0.6)


@pytest.mark.skipif(not SHARED_FORMS.exists(), reason="needs the shared picture forms")
def test_real_pictures_in_many_forms():
    for seen in read(sorted(SHARED_FORMS.glob("*-*-*"))).observations:
        counts = len(seen.value.shapes), len({shape.id for shape in seen.value.shapes}), len(seen.value.contains)
        assert "-".join(map(str, counts)) == Path(seen.name).parent.name, seen.name


def test_a_frame_at_the_edge_is_no_shape():
    assert essentials(parse(ImageOps.expand(GREY, 2, "black"))) == essentials(parse(GREY))


def test_a_cameras_second_frame_is_passed_over(tmp_path):
    colour = GREY.convert("RGB")
    colour.save(tmp_path / "a.jpg", "MPO", quality=90, save_all=True, append_images=[colour.reduce(2)])
    assert essentials(parse(tmp_path / "a.jpg")) == essentials(parse(GREY))


def test_a_folders_stray_files_are_passed_over(tmp_path):
    for name in (".DS_Store", "._a.png", "Thumbs.db", "notes.txt", "phone.heic"):
        (tmp_path / name).write_bytes(b"\0\5\26\7")
    (tmp_path / "a.PNG").write_bytes(saved(GREY))
    dataset = read([tmp_path])
    assert [seen.name for seen in dataset.observations] == [str(tmp_path / "a.PNG")]
    assert list(dataset.notes) == [f"{tmp_path}: passed over notes.txt, phone.heic"]


def dots(count):
    sheet = Sheet()
    for i in range(count):
        sheet.add("circle", complex(15 + i % 9 * 12, 15 + i // 9 * 12), 4)
    return sheet.image()


def claiming(side):
    """A PNG whose header gives this size. It lacks the pixels, so it can only be refused as large unread."""
    content = bytearray(saved(GREY))
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    return content


BAD = {
    "empty": (b"", "is not a picture"),
    "svg": (b'<svg xmlns="http://www.w3.org/2000/svg"/>', "is not a picture"),
    "postscript": (saved(GREY, "EPS"), "is not a picture"),
    "cut": (saved(GREY)[:200], "damaged"),
    "white": (saved(Image.new("L", (64, 64), "white")), "blank"),
    "clear": (saved(Image.new("RGBA", (64, 64))), "blank"),
    "grainy": (saved(Image.fromarray(np.random.default_rng(0).integers(200, 240, (99, 99), np.uint8))), "blank"),
    "dots": (saved(dots(65)), "limit of 64 shapes"),
    "mesh": (saved(Image.fromarray((np.indices((900, 900)) % 9 != 4).all(axis=0))), "limit of 64 shapes"),
    "large": (claiming(8001), "limit of 64 million pixels"),
    "vast": (claiming(100_000), "limit of 64 million pixels"),
    "pages": (saved(GREY, "TIFF", save_all=True, append_images=[GREY]), "several pages"),
}


@pytest.mark.parametrize("name", BAD)
def test_bad_pictures_are_refused_by_name(tmp_path, name):
    content, cause = BAD[name]
    assert cause in refusal(tmp_path / "a.png", content)


def test_the_limit_on_shapes_is_itself_allowed():
    assert [shape.id for shape in parse(dots(64)).shapes] == [0] * 64


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.png: cannot be read"):
        parse(tmp_path / "absent.png")


@settings(derandomize=True, database=None, deadline=None, max_examples=120)
@given(
    st.sampled_from(["one-bit.bmp", "plain.pgm", "palette.gif", "transparent.png", "float.tif", "sideways.jpg"]),
    st.dictionaries(st.integers(0, 400), st.integers(0, 255), max_size=4),
    st.none() | st.integers(0, 2000),
)
def test_a_damaged_file_is_read_or_refused_by_name(tmp_path_factory, name, changes, end):
    content = bytearray(FORMS[name](GREY))
    for position, byte in changes.items():
        content[position] = byte
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes(content[:end])
    try:
        assert parse(path).shapes
    except InputError as error:
        assert str(error).startswith(f"{path}: ")


def test_a_scene_drawn_again_parses_the_same():
    sheet = Sheet().add("circle", 40 + 40j, 32).add("star", 40 + 40j, 18, fill="black").add("arc", 96 + 90j, 20)
    scenes = [parse(sheet.image())]
    scenes.append(parse(Image.open(io.BytesIO(png(scenes[0])))))
    for scene in scenes:
        assert [(shape.open, shape.filled) for shape in scene.shapes] == [(False, False), (True, False), (False, True)]
    assert places(scenes[1]) == pytest.approx(places(scenes[0]), abs=1)


def test_labels_on_an_overlay_stay_text():
    assert overlay(parse(GREY), labels=["<b>"] * 5).data.count(b"&lt;b&gt;") == 5


def run(*arguments, folder):
    command = [Path(sys.executable).with_name("upsynth"), "vision", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def test_the_commands_generate_parse_and_refuse(tmp_path):
    assert run("generate", "4", "-n", "1", "-o", "out", folder=tmp_path).returncode == 0
    images = json.loads(run("parse", "./out/positive/000.png", "out/negative", "--json", folder=tmp_path).stdout)
    assert [(Path(image["name"]).parent.name, image["contains"]) for image in images["images"]] == [
        ("positive", [[0, 1]]),
        ("negative", []),
    ]
    assert images["images"][0]["name"] == "./out/positive/000.png"
    assert {"x", "y", "id", "scale", "rotation", "mirrored"} <= images["images"][0]["shapes"][0].keys()

    first = (tmp_path / "out/positive/000.png").read_bytes()
    again = run("generate", "5", "-n", "1", "-o", "out", folder=tmp_path)
    assert again.returncode == 2 and "exists already" in again.stderr
    assert (tmp_path / "out/positive/000.png").read_bytes() == first
