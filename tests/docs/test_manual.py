"""Runs the manual. Each page's `console` and `python` blocks run in order, in one empty folder.

A command must succeed, unless the page shows its error, and must print the lines that the page shows below it. There,
`...` stands for any text, and times may differ. A Python block whose first line is `# NAME.py` is saved as that file.
Blocks of other kinds, such as `sh`, are not run.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("upsynth-*/README.md")])
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())


def steady(text):
    """Text without its times, and with plain spacing."""
    return " ".join(re.sub(r"[\d.]+ s\b", "TIME", text).split())


def run_command(command, shown):
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8"
    )
    assert (done.returncode != 0) == shown.startswith("upsynth: "), f"{command}\n{done.stdout}"
    printed = steady(done.stdout)
    for piece in re.split(r"\.\.\.|\n", shown):
        assert steady(piece) in printed, f"{command}\n{done.stdout}"


@each_page
def test_commands_and_snippets(page, tmp_path, monkeypatch):
    for example in set(re.findall(r"upsynth learn (regression|templates|laws|lists|logs)", page.read_text("utf-8"))):
        pytest.importorskip(f"upsynth_{example}", reason=f"install docs/examples/upsynth-{example}")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names = {"__name__": "__main__"}
    for kind, code in BLOCK.findall(page.read_text("utf-8")):
        if kind == "console":
            for command, shown in COMMAND.findall(code):
                run_command(command, shown)
        elif kind == "python" and (file := re.match(r"# (\w+\.py)\n", code)):
            Path(file[1]).write_text(code, "utf-8")
        elif kind == "python":
            exec(compile(code, page.name, "exec"), names)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", BLOCK.sub("", page.read_text("utf-8"))):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists() and (not anchor or anchor in anchors(target)), link


def test_ci_runs_the_readmes_test_command():
    _, first_block = BLOCK.search((ROOT / "README.md").read_text("utf-8")).groups()
    _, test = first_block.splitlines()
    assert test in (ROOT / ".ci/run").read_text()
