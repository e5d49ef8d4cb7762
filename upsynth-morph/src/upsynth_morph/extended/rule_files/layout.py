"""Cuts a user's file of inflection rules into its sections and declarations, without parsing the rules themselves.

A *section* is a heading, such as `suffix` or `sound rules`, with the lines below it. A *declaration* names a set of
segments, as in `V = {a e i}`. An exported file also has a *baseline*, the line `learned at 210.50 bits from table
3fa9c1d2`, against which the cost of the user's edits is reported.
"""

from __future__ import annotations

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from upsynth import InputError
from upsynth_morph.extended.saved import RuleFile
from upsynth_morph.lexicon import Lexeme

MOST_BYTES = 1_000_000
"""The largest file of rules. A program of 2,000 rules takes about a sixth of this."""
SEGMENT_DECLARATIONS = ("digraphs", "segments")
"""Either name declares segments beyond the table's letters."""

_HEADINGS = {
    "lemma prefix": r"(the )?lemma(.s)? prefix(, which .*)?",
    "endings": r"classes(, by the lemma.s ending.*)?",
    "stem": r"stem changes?( \d+)?",
    "suffix": r"suffix(es)?( \d+)?",
    "prefix": r"prefix(es)?( \d+)?",
    "sounds": r"sound rules(, in order)?",
    "forbidden": r"forbidden",
    "where": r"where",
}
"""The pattern for the heading of each kind of section."""
_DECLARATION = re.compile(r"(\w+)\s*=\s*\{?(.*?)\}?")
_BASELINE = re.compile(r"learned at (\d+\.\d+) bits from table (\w+)")
_REMARK = re.compile(r"\(\d[\d,]* lexemes?\b.*")
"""The count and the example that are printed after a rule."""


class NotationError(ValueError):
    """A line cannot be read. `on_line` turns it into an `InputError` that names the file and the line."""


class Line(NamedTuple):
    number: int
    text: str


class Section(NamedTuple):
    kind: str
    lines: list[Line]


class Declaration(NamedTuple):
    line: Line
    members: tuple[str, ...]


class Layout(NamedTuple):
    sections: list[Section]
    declarations: dict[str, Declaration]
    baselines: dict[str, float]
    """The bits of the exported model, by the fingerprint of its table."""


@contextmanager
def on_line(file: RuleFile, line: Line) -> Iterator[None]:
    try:
        yield
    except NotationError as error:
        raise InputError(str(error), file.path, line.number) from error


def lay_out(file: RuleFile) -> Layout:
    """Returns the parts of a file. Raises `InputError` for a line that belongs to none."""
    layout = Layout([], {}, {})
    for number, typed in enumerate(unicodedata.normalize("NFC", file.text).splitlines(), 1):
        text = _REMARK.sub("", typed.replace("\N{NO-BREAK SPACE}", " ").replace("→", "->")).strip()
        if text and not text.startswith("#"):
            with on_line(file, line := Line(number, text)):
                _add_line(layout, line)
    return layout


def _add_line(layout: Layout, line: Line) -> None:
    title = " ".join(line.text.rstrip(":").lower().split())
    if kind := next((kind for kind, pattern in _HEADINGS.items() if re.fullmatch(pattern, title)), None):
        layout.sections.append(Section(kind, []))
    elif baseline := _BASELINE.fullmatch(title):
        layout.baselines[baseline[2]] = float(baseline[1])
    elif declared := _DECLARATION.fullmatch(line.text):
        if declared[1] in layout.declarations:
            raise NotationError(f"{declared[1]} is declared twice")
        layout.declarations[declared[1]] = Declaration(line, tuple(re.findall(r"(?:\\.|[^\s,])+", declared[2])))
    elif not layout.sections or layout.sections[-1].kind == "where":
        raise NotationError(
            f"{line.text!r} is neither a declaration, such as V = {{a e i}}, nor under a heading: "
            "stem change, suffix, prefix, sound rules, classes, lemma prefix or forbidden"
        )
    else:
        layout.sections[-1].lines.append(line)


def unescaped(members: Iterable[str]) -> list[str]:
    """Removes the backslashes with which a file writes letters that are also signs of the notation."""
    return [re.sub(r"\\(.)", r"\1", member) for member in members]


def fingerprint(lexemes: Sequence[Lexeme]) -> str:
    """Identifies a table's contents, in whatever order. Bits can be compared only on one table."""
    rows = sorted((lexeme.lemma, sorted(lexeme.forms.items())) for lexeme in lexemes)
    return hashlib.sha256(ascii(rows).encode()).hexdigest()[:8]


def baseline_line(bits: float, lexemes: Sequence[Lexeme]) -> str:
    return f"learned at {bits:.2f} bits from table {fingerprint(lexemes)}"
