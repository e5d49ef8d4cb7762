"""The web page, as text and in a real browser."""

import html
import os
import re
import shutil
import subprocess
from itertools import count
from pathlib import Path

import pytest
from attrs import evolve

import upsynth
from upsynth import Dataset, Observation, Picture, Section, Span, hookimpl

PLUGIN = Path(__file__).parents[1] / "offsets_plugin.py"
HOSTILE = "</td></pre><script>document.title='taken'</script><img src=x onerror=\"document.title='taken'\">"
SVG = (
    b'<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30"><script>top.document.title="taken"</script></svg>'
)


class View:
    @hookimpl
    def upsynth_view(self):
        rows = [(f"row {i}", (Span(HOSTILE, 1), Span("odd", marked=i % 100 == 0))) for i in range(3099)]
        return [
            Section(HOSTILE, rows, ("name", HOSTILE), note=HOSTILE),
            Section("Pictures", [(Picture(SVG, "image/svg+xml", HOSTILE),)]),
        ]

    @hookimpl
    def upsynth_show(self):
        return HOSTILE


def test_a_domain_without_a_view_gets_a_plain_table():
    model = upsynth.learn(PLUGIN, Dataset([Observation(HOSTILE, 3), Observation("b", 8), Observation("c", 13)]), jobs=0)
    page = upsynth.report(model)
    assert "<tr><td>c</td><td>13</td><td>13</td><td>2</td><td>3.00</td><td>0.00</td></tr>" in page
    assert "5 * n + 3" in page and "12.00 bits for 3 observations" in page and "Proven" in page
    assert "<script>document" not in page and HOSTILE in html.unescape(page)
    assert not re.search(r'(src|href)="(?!data:)', page)
    assert html.unescape(re.search(r'srcdoc="([^"]*)"', model._repr_html_())[1]) == page


class Linked:
    @hookimpl
    def upsynth_view(self):
        return [
            Section("Later", [((Span("there", 1, anchor=HOSTILE, link="picture"),),)], ("name",)),
            Section("Sooner", [(Picture(SVG, "image/svg+xml", link=HOSTILE, anchor="picture"),)], first=True),
        ]


def test_a_section_may_come_first_and_cells_may_link():
    page = upsynth.report(upsynth.learn(PLUGIN, overrides=[Linked], jobs=0))
    assert page.index("Sooner") < page.index('<pre class="program"') < page.index("Later")
    picture, span = re.findall(r'<a id="([^"]*)" href="#([^"]*)">(<figure>|there</a>)', page)
    assert (picture[0], picture[1]) == (span[1], span[0])
    assert "<script>document" not in page


class Unruly:
    @hookimpl
    def upsynth_view(self):
        word, rule = (Span("ספר", 0), Span("ים", 1)), (Span("ם"), Span(" → "), Span("מ"))
        return [
            Section("\u202eevil", [(word, rule, "a\x1b[2J", Picture(SVG, "image/svg+xml", "\x07"))], "abcd"),
            Section("Endless", ((f"row {i}",) for i in count()), ["name"]),
            Section("Wide", [("x",) * 1000] * 101, ["c"] * 1000),
            Section("Gallery", [("y",) * 10_002]),
        ]

    @hookimpl
    def upsynth_show(self):
        return "ה → ות / _ <#"


def test_no_text_steers_the_page_and_no_section_is_endless():
    page = upsynth.report(upsynth.learn(PLUGIN, overrides=[Unruly], jobs=0))
    assert not re.search("[\u202e\x1b\x07]", page) and r"\u202eevil" in page
    assert "<bdi>ה</bdi> → <bdi>ות</bdi> / _ &lt;#" in page and "<td><bdi>ם</bdi> → <bdi>מ</bdi></td>" in page
    assert '<span class="c0">ספר</span><span class="c1">ים</span>' in page
    assert re.findall("Only the first (.*) are", page) == ["10,000 rows", "100 of 101 rows", "10,000 of 10,002 items"]
    assert "row 9999<" in page and "row 10000<" not in page and page.count("<td>x</td>") == 100_000


def test_an_unproven_result_says_so():
    model = evolve(upsynth.learn(PLUGIN, jobs=0), status="best-found", lower_bound=None, history=())
    assert "A shorter description may exist" in upsynth.report(model)


PROBE = """<script>
const seen = [], visible = () => seen.push(document.querySelectorAll(".scroll tbody tr:not([hidden])").length);
const [search, marked] = document.querySelectorAll(".controls input");
visible();
marked.click(); visible(); marked.click();
search.value = "ROW 3098"; search.oninput(); visible();
search.value = ""; document.querySelector(".controls button").click(); visible();
onload = () => { document.body.dataset.seen = [...seen, document.images.length, document.images[0].naturalWidth] };
</script>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
@pytest.mark.long
def test_a_long_page_in_chromium(tmp_path):
    model = upsynth.learn(PLUGIN, overrides=[View], jobs=0)
    (page := tmp_path / "report.html").write_text(upsynth.report(model).replace("</body>", PROBE + "</body>"), "utf-8")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    flags += " disable-sync dump-dom" + " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = ["chromium", *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={tmp_path / 'profile'}"]
    dom = subprocess.run([*command, page.as_uri()], capture_output=True, encoding="utf-8", timeout=120).stdout
    # A page of rows, the marked rows, one search hit, every row, then one picture, which has loaded.
    assert re.search(r'data-seen="(.*?)"', dom)[1] == "200,31,1,3099,1,40"
    assert "<title>upsynth: offsets_plugin</title>" in dom


def test_the_report_counts_observations_as_the_printed_result_does():
    model = upsynth.learn(PLUGIN, Dataset.of([3, 8, 13], counts=[1000, 200, 1]), jobs=0)
    assert "1,201 observations" in str(model)
    assert "bits for 1,201 observations" in upsynth.report(model)
