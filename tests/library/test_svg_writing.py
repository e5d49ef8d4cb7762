"""Drawings go back to a designer as they came, with the parts as symbols."""

from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

import upsynth
from sketchbook import DRAWINGS, FLAG, learned, look_alike, needs_data, placed
from upsynth_library import drawing_of, read, to_sprite, to_svg_files
from upsynth_library.commands import app

HOUSE = '<path d="M0 0h8v8l-3 4l-5-4z"/><circle cx="3" cy="4" r="1.5"/>'
BODIES = {
    "plain.svg": f'<g transform="translate(5 5)">{HOUSE}</g>',
    "large.svg": f'<g transform="translate(22 3) rotate(30) scale(2)" stroke-width="0.5">{HOUSE}</g>',
    "street/row.svg": "".join(f'<g transform="translate({x} 9)">{HOUSE}</g>' for x in (0, 12, 24)),
    "street/plain.svg": '<path d="M5 5h8v8l-3 4l-5-4v-8l-4 9"/><circle cx="8" cy="9" r="1.5"/>',
    "two pens é.svg": HOUSE.replace("<circle", '<circle stroke-width="2"'),
    "f1.svg": f'<g transform="translate(9 5)" stroke="teal">{HOUSE}</g><path d="M1 30l9-9l9 9" stroke-width="3"/>',
}


def folder_of(tmp_path, pen):
    for name, body in BODIES.items():
        (file := tmp_path / "icons" / name).parent.mkdir(exist_ok=True)
        page = 'width="4em" height="4em" viewBox="-2 -1 40 40" fill="none" stroke="currentColor" stroke-width="1.5"'
        file.write_text(f'<svg xmlns="http://www.w3.org/2000/svg" {page} {pen}>{body}</svg>', "utf-8")
    return tmp_path / "icons"


@pytest.mark.parametrize("domain", ["drawing", "library"])
@pytest.mark.parametrize("pen", ["", 'stroke-linecap="round" stroke-linejoin="round"', 'stroke-linejoin="bevel"'])
def test_each_file_comes_back_as_it_looked(tmp_path, domain, pen):
    folder = folder_of(tmp_path, pen)
    upsynth.save(learned(domain, read(folder)), tmp_path / "model.json")
    CliRunner().invoke(app, ["expand", f"{tmp_path}/model.json", "--svg", f"{tmp_path}/out"], catch_exceptions=False)
    written = {name: (tmp_path / "out" / name).read_text("utf-8") for name in BODIES}
    for name, text in written.items():
        assert look_alike(text, (folder / name).read_text("utf-8")), name
        assert 'width="4em" height="4em" viewBox="-2 -1 40 40"' in text
    assert 'stroke="#008080"' in written["f1.svg"] and 'stroke="currentColor"' in written["plain.svg"]
    if domain == "library":
        assert [written[name].count("<use") for name in ("plain.svg", "large.svg", "street/row.svg")] == [1, 1, 3]
        assert written["street/row.svg"].count("<symbol") == written["street/row.svg"].count("Z") == 1


def test_a_sprite_sheet_has_each_part_once_and_each_drawing(tmp_path):
    folder = folder_of(tmp_path, "")
    sheet = ElementTree.fromstring(to_sprite(learned("library", read(folder))))
    ids = [each.get("id") for each in sheet[0]]
    assert sorted(ids) == ["f1", "f1-2", "large", "plain", "street-plain", "street-row", "two-pens-é"]
    symbols = ElementTree.tostring(sheet[0], "unicode")
    for name, symbol in ("f1.svg", "f1"), ("street/row.svg", "street-row"):
        page = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9">{symbols}<use href="#{symbol}"/></svg>'
        assert look_alike(page, (folder / name).read_text("utf-8"))


def test_any_ids_give_different_files_inside_the_folder():
    names = ["../up", "/root", "A", "a", "a.svg", "c:\0", "..", "é" * 300]
    data = [upsynth.Observation(name, drawing_of(placed(FLAG, 1, 0, i))) for i, name in enumerate(names)]
    files = to_svg_files(learned("library", upsynth.Dataset(data)))
    assert list(files) == [f"{each}.svg" for each in ("up", "root", "A", "a-2", "a-3", "c__", "drawing", "é" * 60)]


def test_samples_have_the_page_and_the_pen_of_the_data(tmp_path):
    model = learned("library", read(folder_of(tmp_path, "")))
    (path,) = upsynth.write_samples(model, upsynth.sample(model, 1), tmp_path / "samples")
    assert 'viewBox="-2 -1 40 40" fill="none" stroke="currentColor" stroke-width="1.5"' in path.read_text()


@needs_data
def test_real_icons_look_the_same():
    model = learned("library", read(DRAWINGS / "icons"))
    for name, text in to_svg_files(model).items():
        assert look_alike(text, (DRAWINGS / "icons" / name).read_text()), name
