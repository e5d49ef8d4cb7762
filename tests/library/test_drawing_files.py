"""Stroke sets and SVG, as people and programs save them."""

import json
import math
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from upsynth import InputError
from upsynth_library import circle, curve, drawing_of, line, read, to_json_lines, to_svg

seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)


@pytest.fixture
def opened(tmp_path):
    def opened(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read(tmp_path / name)

    return opened


@pytest.fixture
def svg(opened):
    def svg(body, root='viewBox="-50 -50 100 100" stroke="black" stroke-linecap="round"'):
        text = (
            f'<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" {root}>\n{body}</svg>'
        )
        return opened("a.svg", text).observations[0].value

    return svg


def values(dataset):
    return {each.name: each.value for each in dataset.observations}


DRAWINGS = {"é": drawing_of([circle(1, 2, 3), line(0, 0, 1, 1)]), "b": drawing_of([curve(0, 0, 1, 2, 3, 2, 4, 0)])}
LINES = to_json_lines(DRAWINGS)
RECORDS = list(map(json.loads, LINES.splitlines()))


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
        LINES.replace("\n", "\r").encode("utf-16"),
        LINES * 2,
        json.dumps(RECORDS, indent=2, ensure_ascii=False),
        "\n".join(json.dumps({**each, "strokes": each["strokes"][::-1] * 2, "by": "me"}, indent=1) for each in RECORDS),
    ],
)
def test_stroke_sets_however_saved(opened, content):
    assert values(opened("drawings", content)) == DRAWINGS


CIRCLE = '{"id": "c", "strokes": [{"kind": "circle", "x": 0, "y": 0, "r": %s}]}'


@pytest.mark.parametrize(
    ("third", "cause"),
    [
        *((CIRCLE % r, "r = ") for r in ("NaN", "-Infinity", "1e999", '"1"', "true", "null", "-1", "0", "9" * 400)),
        (CIRCLE % "1,5", "not whole JSON"),
        (CIRCLE % '1, "r": 2', "same key twice"),
        ((CIRCLE % 1)[:30], "not whole JSON"),
        (CIRCLE.replace("circle", "arc") % 1, "'arc'"),
        (CIRCLE.replace('"y"', '"z"') % 1, "has no y"),
        (CIRCLE.replace('"c"', '"b"') % 1, "id 'b'"),
        ('{"id": "c"}', "not a drawing"),
        pytest.param('{"a":' * 100_000, "nested too deeply", id="deep"),
        pytest.param(json.dumps({"strokes": [{}] * 2001}), "limit of 2,000", id="long"),
    ],
)
def test_a_bad_stroke_set_is_refused_with_its_line(opened, third, cause):
    with pytest.raises(InputError, match=rf"bad\.jsonl, line 3: .*{cause}"):
        opened("bad.jsonl", LINES + third)


@pytest.mark.parametrize("times", [[], [[0, 9, 20, 31]]], ids=["simplified", "raw"])
def test_quick_draw(opened, times):
    record = {"word": "x", "key_id": "51", "drawing": [[[0, 4, 4, 4.5], [0, 0, 0, 3], *times], [[7], [8]]]}
    assert values(opened("x.ndjson", json.dumps(record))) == {
        "51": drawing_of([line(0, 0, 4, 0), line(4, 0, 4.5, 3), line(7, 8, 7, 8)])
    }


@pytest.mark.parametrize("stroke", ["[[0, 1], [0]]", '[[0, "1"], [0, 1]]', "[[0, NaN], [0, 1]]", "[0, 1]"])
def test_a_bad_quick_draw_stroke_is_refused(opened, stroke):
    with pytest.raises(InputError, match=r"line 1: stroke 1 is not \[xs, ys\]"):
        opened("x.ndjson", f'{{"drawing": [{stroke}]}}')


@pytest.mark.parametrize(
    "record", [{"strokes": [{"kind": "line"}] * 1000}, {"drawing": [[[0] * 1001, []]]}], ids=["sets", "Quick Draw"]
)
def test_too_many_strokes_are_refused_before_any_is_read(tmp_path, record):
    for name in "a.jsonl", "b.jsonl":
        (tmp_path / name).write_text((json.dumps(record) + "\n") * 251)
    with pytest.raises(InputError, match=r"b\.jsonl: .*limit of 500,000 strokes"):
        read(tmp_path)


def test_two_files_may_have_the_same_ids(tmp_path):
    for name in "a.jsonl", "b.jsonl":
        (tmp_path / name).write_text(LINES)
    (tmp_path / ".DS_Store").write_bytes(b"\0")
    assert list(values(read(tmp_path))) == ["é", "b", f"{tmp_path / 'b.jsonl'}:é", f"{tmp_path / 'b.jsonl'}:b"]


BOX = drawing_of([line(10, 20, 40, 20), line(40, 20, 40, 30), line(40, 30, 10, 30), line(10, 30, 10, 20)])


@pytest.mark.parametrize(
    "body",
    [
        '<rect x="10" y="20" width="30" height="10"/>',
        '<rect x="10%" y="20%" width="22.5pt" height="1e1px" rx="0"/>',
        '<polygon points="10,20 40,20 40,30 10,30"/>',
        '<polyline points="10 20 40 20 40 30 10 30 10 20"/>',
        '<path d="M10 20H40V30H10V20Z"/>',
        '<path d="m 10,20 30,0 0,10 -30,0 z"/>',
        '<path d="m10 20c0 0 30 0 30 0v10q-10 0-30 0z"/>',
        '<g transform="translate(10,20)"><g transform="scale(10)"><rect width="3" height="1"/></g></g>',
        '<rect width="10" height="30" transform="translate(40 20) rotate(90)"/>',
        '<rect width="30" height="10" transform="matrix(-1 0 0 1 40 20)"/>',
        '<rect x="20" y="10" width="10" height="30" transform="rotate(-90, 25, 25)"/>',
        '<defs><rect id="r" width="30" height="10"/></defs><use xlink:href="#r" x="10" y="20"/>',
        '<use href="#s" x="10" y="20" width="30" height="10"/>'
        '<symbol id="s" viewBox="0 0 3 1"><rect width="3" height="1"/></symbol>',
        '<svg x="10" y="20"><rect width="30" height="10"/></svg>',
        '<style>.off{display:none} circle{fill:none;stroke:none}</style><path class="off" d="M0 0h9"/><circle r="3"/>'
        '<g visibility="hidden"><line x2="4"/><rect visibility="visible" x="10" y="20" width="30" height="10"/></g>',
    ],
)
def test_one_rectangle_however_written(svg, body):
    assert svg(body) == BOX


INKSCAPE = """<?xml version="1.0" encoding="UTF-8" standalone="no"?>
<svg width="210mm" height="297mm" viewBox="0 0 210 297" version="1.1" xmlns="http://www.w3.org/2000/svg"
   xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape"
   xmlns:sodipodi="http://sodipodi.sourceforge.net/DTD/sodipodi-0.dtd">
  <sodipodi:namedview inkscape:document-units="mm"><inkscape:grid type="xygrid"/></sodipodi:namedview>
  <defs><marker id="m"><path d="M 0,0 5,5"/></marker></defs>
  <g inkscape:groupmode="layer" inkscape:label="Sketch" style="display:none"><path d="M 0,0 9,9"/></g>
  <g inkscape:groupmode="layer" transform="translate(-5,-5)">
    <path style="fill:none;stroke:#000000" d="m 15,25 h 30 v 10 H 15 Z" sodipodi:nodetypes="ccccc"/>
    <path style="fill:none;stroke:#000" d="m 65,30 a 10,10 0 0 1 -10,10 10,10 0 0 1 -10,-10 10,10 0 0 1 10,-10
      10,10 0 0 1 10,10 z"/>
  </g>
</svg>"""
FIGMA = """<svg width="100" height="50" viewBox="0 0 100 50" fill="none" xmlns="http://www.w3.org/2000/svg">
<g clip-path="url(#clip0_1_2)">
<path d="M10 20H40V30H10V20Z" stroke="black"/>
<path d="M60 25C60 30.5228 55.5228 35 50 35C44.4772 35 40 30.5228 40 25C40 19.4772 44.4772 15 50 15C55.5228 15
60 19.4772 60 25Z" stroke="black"/>
</g>
<defs><clipPath id="clip0_1_2"><rect width="100" height="50" fill="white"/></clipPath></defs>
</svg>"""


@pytest.mark.parametrize(
    ("content", "note"),
    [(INKSCAPE, "hidden"), (FIGMA, "clips"), (FIGMA.encode("utf-16"), "clips")],
    ids=["Inkscape", "Figma", "UTF-16"],
)
@pytest.mark.parametrize("name", ["a.SVG", "no-suffix"])
def test_editors_files(opened, name, content, note):
    dataset = opened(name, content)
    assert dataset.observations[0].value == drawing_of([*BOX, circle(50, 25, 10)])
    assert note in dataset.notes[0]


def along(stroke, t):
    a, (b, c), d = stroke.start, stroke.controls, stroke.end
    return (1 - t) ** 3 * a + 3 * (1 - t) ** 2 * t * b + 3 * (1 - t) * t**2 * c + t**3 * d


@pytest.mark.parametrize(
    ("body", "count"),
    [
        ('<ellipse rx="6" ry="2"/>', 4),
        ('<circle r="2" transform="scale(3 1)"/>', 4),
        ('<path d="M6 0A6 2 0 1 1 0-2"/>', 3),
        ('<path d="M6 0a2 6 90 00-12 0"/>', 2),
    ],
)
def test_curves_are_kept_and_stay_on_their_ellipse(svg, body, count):
    strokes = svg(body)
    assert [each.kind for each in strokes] == ["curve"] * count
    for z in (along(each, t / 8) for each in strokes for t in range(9)):
        assert math.hypot(z.real / 6, z.imag / 2) == pytest.approx(1, abs=3e-4)


def test_text_and_images_are_left_out_with_a_note(opened):
    body = '<text> </text><text><tspan>Pump</tspan></text><image href="a.png"/><circle r="2"/>'
    dataset = opened("a.svg", f"<svg>{body}</svg>")
    assert dataset.observations[0].value == (circle(0, 0, 2),)
    assert [re.search(r"left out (\w+).*\((\d)\)", note).groups() for note in dataset.notes] == [
        ("text", "1"),
        ("images", "1"),
    ]


def test_an_open_shape_that_is_only_filled_has_its_closing_side(svg):
    assert svg('<path stroke="none" d="M10 20H40V30H10"/>') == BOX


def test_round_corners_and_dots_are_kept(svg):
    kinds = sorted(each.kind for each in svg('<rect width="9" height="5" rx="1"/><path d="M3 3h0"/>'))
    assert kinds == ["curve"] * 4 + ["line"] * 5


@pytest.mark.parametrize(("cap", "strokes"), [("round", 2), ("butt", 1)])
def test_a_speck_shows_only_by_its_caps(svg, cap, strokes):
    assert len(svg(f'<path d="M3 3h.001M5 5h9" fill="none" stroke-linecap="{cap}"/>')) == strokes


BOMB = "".join(f'<g id="g{i}">' + f'<use href="#g{i + 1}"/>' * 9 + "</g>" for i in range(12)) + '<g id="g12"/>'


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('<circle r="NaN"/>', "r='NaN'"),
        ('<circle r="1,5"/>', "r='1,5'"),
        ('<circle r="2vw"/>', "unit"),
        ('<circle r="-1"/>', "negative"),
        ('<line x2="1e999"/>', "limit"),
        ('<path d="M0 0L1 NaN"/>', "malformed.*L1 NaN"),
        ('<path d="M0 0C1 2 3 4"/>', "malformed"),
        ('<polygon points="0 0 1 1 2"/>', "points is malformed"),
        ('<g transform="rotate(x)"/>', "transform='x'"),
        ('<g transform="rotate(1 2)"/>', "transform is malformed"),
        ('<path d="M0 0 1 1 2 L5 5"/>', "malformed"),
        ('<path d="M0 0 1 1 # 5 5"/>', "malformed"),
        ('<path d="M0 0 1 1 z 5 5"/>', "malformed"),
        ('<path d="L5 5"/>', "malformed"),
        ('<path d="M0 0A1 1 0 2 1 5 5"/>', "malformed"),
        ('<g transform="scale(1e8) scale(1e8)"><line x2="1"/></g>', "limit"),
        ('<use href="other.svg#a"/>', "not an element of this file"),
        ('<g id="a"><use href="#a"/></g>', "limit of 100 deep"),
        ("<g>", "not whole SVG"),
        pytest.param("<g>" * 200 + "</g>" * 200, "limit of 100 deep", id="deep"),
        pytest.param(BOMB, "limit of 20,000 elements", id="bomb"),
        pytest.param('<path d="M0 0' + "h1v1" * 1001 + '"/>', "limit of 2,000 strokes", id="long"),
    ],
)
def test_bad_svg_is_refused_with_its_line(svg, body, cause):
    with pytest.raises(InputError, match=rf"a\.svg, line 2: .*{cause}"):
        svg(body)


NUMBERS = st.integers(-4000, 4000).map(lambda n: n / 8)
BENT = st.builds(curve, *[NUMBERS] * 8).filter(
    lambda s: abs(s.end - s.start) > 20 and abs(((s.controls[0] - s.start) / (s.end - s.start)).imag) > 0.01
)
ANY_DRAWING = st.lists(
    st.builds(line, *[NUMBERS] * 4) | st.builds(circle, NUMBERS, NUMBERS, NUMBERS.map(abs).filter(bool)) | BENT,
    max_size=6,
).map(drawing_of)


@seeded
@given(st.dictionaries(st.text(), ANY_DRAWING, min_size=1, max_size=3))
def test_stroke_sets_are_read_as_written(opened, drawings):
    assert values(opened("a.jsonl", to_json_lines(drawings))) == drawings


@seeded
@given(ANY_DRAWING)
def test_svg_is_read_as_written(opened, drawing):
    assert opened("a.svg", to_svg(drawing)).observations[0].value == drawing


STYLED = """<svg viewBox="0 0 9 9"><style>@media (min-width: 2px) {g > .a {--x: 1px; stroke: hsl(9 9% 9% / .5);
transform: translate(var(--x), calc(2px / 3)) skew(9deg); transform-box: fill-box; transform-origin: top}}</style>
<clipPath id="c"><circle r="5"/></clipPath><g clip-path="url(#c)"><path class="a" d="M1 1a2 2 0 0 1 3 3"/></g></svg>"""
JUNK = st.sampled_from([*'0-.,"<>/{}[]e %zZaAmM\0', "", "1e999", "1e-320", "NaN", "null", "&x;", "0 0"])


@settings(seeded, max_examples=200)
@given(
    st.sampled_from([LINES, INKSCAPE, FIGMA, STYLED]),
    st.lists(st.tuples(st.floats(0, 1), st.integers(0, 4), JUNK), max_size=3),
)
def test_a_damaged_file_is_read_or_refused(opened, text, edits):
    for share, count, junk in edits:
        at = int(share * len(text))
        text = text[:at] + junk + text[at + count :]
    try:
        dataset = opened("damaged", text)
    except InputError as error:
        assert "damaged" in str(error)
    else:
        assert all(abs(s.start) + abs(s.end) + s.radius < 1e10 for each in dataset.observations for s in each.value)
