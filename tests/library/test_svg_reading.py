"""What is read from an SVG file is what a renderer shows."""

import pytest

from sketchbook import look_alike, rendered
from upsynth_library import read

RING = '<circle cx="50" cy="50" r="5"/>'
BAR = '<path id="bar" class="a b" d="M10 20L40 30"/>'
PAGE = 'viewBox="0 0 100 100"'


def document(body, page=PAGE):
    pen = 'fill="none" stroke="black" stroke-linecap="round" stroke-linejoin="round"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {page} {pen}>{body}{RING}</svg>'


@pytest.fixture
def strokes(tmp_path):
    def strokes(body, page=PAGE):
        (tmp_path / "a.svg").write_text(document(body, page))
        return read(tmp_path / "a.svg").observations[0].value

    return strokes


def plainly(stroke):
    if stroke.radius:
        return f'<circle cx="{stroke.start.real}" cy="{stroke.start.imag}" r="{stroke.radius}"/>'
    start, *rest = (f"{z.real} {z.imag}" for z in (stroke.start, *stroke.controls, stroke.end))
    return f'<path d="M{start}{"C" if stroke.controls else "L"}{" ".join(rest)}"/>'


def styled(css):
    return f'<style>{css}</style><g id="layer">{BAR}</g>'


def having(attributes):
    return f"<g {attributes}>{BAR}</g>"


@pytest.mark.parametrize(
    "body",
    [
        '<path d="M10 50Q30 10 50 50S90 90 90 50T70 20c5-5 9 0 9 9t9 9s-5 5-9 9"/>',
        '<path d="M010 20l30.-5.5.5 20zl5 40m20 0 9 9h1e1v-.5e1"/>',
        '<path d="M20 20a30 10 30 1 0 20 30a1 1 0 0120 0A0 5 0 0 0 90 90\na5 5\n0 0 0 0 0"/>',
        '<rect x="10" y="10" width="60" height="30" rx="auto" ry="40"/><ellipse cx="70" cy="70" rx="20" ry="9"/>',
        '<rect x="10%" y="1em" width="1in" height="5mm" font-size="20"/>',
        '<g transform="skewX(20) , rotate (30 9 9)translate(9)">' + BAR + "</g>",
        having('transform="rotate(70)" transform-origin="center"'),
        having('transform="rotate(70)" transform-origin="20 30"'),
        '<svg x="10" y="40" width="40" height="50" viewBox="5 5 40 40" preserveAspectRatio="xMinYMax">'
        + BAR
        + "</svg>",
        '<symbol id="s" viewBox="0 0 50 40">' + BAR + '</symbol><use href="#s" x="9" width="90" height="40"/>',
        f'<switch><g systemLanguage="fr"><path d="M0 0L9 9"/></g>{BAR}<path d="M9 0L0 9"/></switch>',
        styled("#layer .a {stroke: none} #layer > #bar {stroke: red}"),
        styled(".a {display: inline !important} #bar {display: none}"),
        styled("@media print {.a {display: none}} .b:hover, g + path {display: none}"),
        '<clipPath id="c"><rect width="90" height="90" opacity="0"/></clipPath>' + having('clip-path="url(#c)"'),
        having('visibility="hidden"').replace("<path", '<path visibility="visible"'),
    ],
)
def test_what_shows_is_read(strokes, body):
    found = strokes(body)
    assert len(found) > 1
    assert look_alike(document(body), document("".join(map(plainly, found))))


@pytest.mark.parametrize(
    "body",
    [
        *map(having, ['opacity="0"', 'opacity="0%"', 'stroke-opacity="0.0"', 'stroke-width="0"', 'display="none"']),
        *(having(f'stroke="{paint}"') for paint in ("transparent", "#0000", "rgba(9,9,9,0)", "hsla(9,9%,9%,0)")),
        having('stroke="currentColor" color="transparent"'),
        having('stroke="url(#absent)"'),
        having('stroke="none" fill="black"'),
        having('transform="scale(0)"'),
        having('transform="translate(200)"'),
        having('systemLanguage="fr"'),
        '<use href="#absent"/>',
        '<linearGradient id="g"><stop stop-opacity="0"/><stop offset="1" stop-color="transparent"/></linearGradient>'
        '<linearGradient id="h" href="#g"/>' + having('stroke="url(#h)"'),
        '<clipPath id="c"><rect x="60" width="9" height="9"/></clipPath>' + having('clip-path="url(#c)"'),
        '<clipPath id="c"/>' + having('clip-path="url(#c)"'),
        '<mask id="m"><rect x="60" width="9" height="9" fill="white"/></mask>' + having('mask="url(#m)"'),
        f'<svg width="5" height="5">{BAR}</svg>',
        '<rect width="9" height="9" stroke="none" fill="black" fill-opacity="0"/>',
        '<circle cx="50" cy="50" r="80"/><path d="M-30 10L10-30"/>',
        '<path d="M9 9h0" stroke-linecap="butt"/>',
        styled("#layer .a {display: none}"),
        styled("g > path:first-child {opacity: 0}"),
        styled("[id=bar] {visibility: hidden}"),
        styled(".a {stroke: none !important} #bar {stroke: red}").replace("<path", '<path style="stroke: red"'),
        styled("<![CDATA[ /* } */ .b {stroke: red} .a {stroke: none} ]]>"),
    ],
)
def test_what_does_not_show_is_left_out(strokes, body):
    assert (rendered(document(body)) == rendered(document(""))).all()
    assert strokes(body) == strokes("")


# resvg lacks these parts of CSS, so each is set against the same picture as plain attributes give it.
@pytest.mark.parametrize(
    ("css", "plain"),
    [
        ("transform: rotate(.25turn) translate(2px, -50%)", 'transform="rotate(90) translate(2 -50)"'),
        ("transform: translateY(1em) scaleX(2) skew(0, 45deg)", 'transform="matrix(2 1 0 1 0 16)"'),
        ("transform: rotate(9deg); transform-origin: top right", 'transform="rotate(9 100 0)"'),
        ("transform: rotate(9deg); transform-origin: center; transform-box: fill-box", 'transform="rotate(9 25 25)"'),
        ("scale: 2; rotate: 9deg; translate: 5px 6px", 'transform="translate(5 6) rotate(9) scale(2)"'),
        ("--by: 5px; transform: translate(var(--by), var(--absent, 6px))", 'transform="translate(5 6)"'),
        ("transform: translate(calc(50% - (2px + 1px) * 2), calc(9px / 2))", 'transform="translate(44 4.5)"'),
        ("--ink: transparent; stroke: var(--ink)", 'display="none"'),
        ("--a: var(--a); stroke: var(--a)", ""),
        ("stroke: light-dark(red, transparent)", ""),
        ("stroke: rgb(0 0 0 / 0%)", 'display="none"'),
        ("DISPLAY: NONE", 'display="none"'),
        ("stroke: none; stroke: nonsense", 'display="none"'),
        ("stroke: null", ""),
        ("stroke: initial", 'display="none"'),
    ],
)
def test_css_values(strokes, css, plain):
    assert strokes(styled(f".a {{{css}}}")) == strokes(having(plain))


@pytest.mark.parametrize(
    ("rule", "applies"),
    [
        ("@media screen", True),
        ("@media not print", True),
        ("@media print, only screen and (min-width: 100px)", True),
        ("@media (prefers-color-scheme: light)", True),
        ("@media (width &lt; 101px)", True),
        ("@supports (display: none)", True),
        ("@layer base", True),
        ("@media print", False),
        ("@media screen and (max-width: 6em)", False),
        ("@media (prefers-color-scheme: dark)", False),
        ("@media (prefers-reduced-motion)", False),
        ("@keyframes fade", False),
    ],
)
def test_rules_apply_as_on_a_light_screen(strokes, rule, applies):
    assert len(strokes(styled(f"{rule} {{ .a {{display: none}} }}"))) == 2 - applies


def test_css_may_set_geometry_and_layers_lose(strokes):
    css = "@layer low { #bar {d: none} } path {d: path('M1 1L5 5')} circle {r: 7px}"
    assert [(each.end, each.radius) for each in strokes(styled(css))] == [(5 + 5j, 0), (50 + 50j, 7)]


@pytest.mark.parametrize(
    ("page", "kept"),
    [(PAGE, False), ('width="100" height="100"', False), (PAGE + ' width="3" height="1"', True), ("", True)],
)
def test_the_page_is_what_the_viewport_shows(strokes, page, kept):
    assert len(strokes(having('transform="translate(120)"'), page)) == 1 + kept


def test_a_white_background_is_no_stroke_but_a_white_shape_is(strokes):
    white = '<rect width="{0}" height="{0}" fill="white" stroke="none"/>'
    assert [len(strokes(white.format(side))) for side in ("100%", "50%")] == [1, 5]


def test_a_shape_that_is_partly_on_the_page_is_read_whole(strokes):
    assert len(strokes('<rect x="-20" y="9" width="19.75" height="9"/>')) == 5
