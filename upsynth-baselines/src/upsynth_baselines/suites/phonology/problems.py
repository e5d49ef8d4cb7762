"""Phonology problems for the benchmark: read from a folder, or invented at random.

A problem is a table with a row for each stem and a column for each suffix, and its answer is each row's underlying
stem. To invent one, random stems and suffixes are joined, and a few sound rules are applied to each word in order.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import count
from pathlib import Path
from random import Random
from typing import Any

from attrs import evolve, frozen

from upsynth import InputError, read_text
from upsynth_baselines.suites.datasets import read_json


@frozen
class Problem:
    """A table of forms in IPA with no header, and the accepted stems of each row."""

    name: str
    table: str
    stems: Sequence[Collection[str]]
    published: float | None = None
    """The share of these stems that Ellis and others (2022) found."""


def problems_in(folder: Path) -> list[Problem]:
    """Reads `answers.json`, and NAME.csv for each problem that it names."""

    def convert(answers: Any) -> list[Problem]:
        return [
            Problem(name, "", [frozenset(row) for row in answer["stems"]], answer.get("ellis_2022"))
            for name, answer in answers.items()
        ]

    path = folder / "answers.json"
    problems = read_json(path, convert, 'must map each problem to {"stems": a list of accepted stems for each row}')
    if not problems or not all(problem.stems for problem in problems):
        raise InputError("must list at least one problem, and stems for each", path)
    return [evolve(problem, table=read_text(folder / f"{problem.name}.csv")) for problem in problems]


def _mapping(old: str, new: str) -> Callable[[re.Match[str]], str]:
    """Returns a replacement for `re.sub` that turns each letter of `old` into the one at its position in `new`."""
    return lambda match: new[old.index(match[0])]


_V, _C = "[aeiouə]", "[^aeiouə+#]"
RULES: dict[str, tuple[str, str | Callable[[re.Match[str]], str]]] = {
    "final devoicing": ("[bdɡzv](?=#)", _mapping("bdɡzv", "ptksf")),
    "intervocalic voicing": (rf"(?<={_V})[ptk](?=\+{_V})", _mapping("ptk", "bdɡ")),
    "spirantisation": (rf"(?<={_V})[ptk](?=\+{_V})", _mapping("ptk", "fsx")),
    "palatalisation": (r"[ks](?=\+?[ie])", "ʃ"),
    "nasal assimilation": (r"n(?=\+[pbm])", "m"),
    "regressive devoicing": (r"[bdɡz](?=\+[ptks])", _mapping("bdɡz", "ptks")),
    "progressive voicing": (r"(?<=[bdɡzmnl]\+)[tk]", _mapping("tk", "dɡ")),
    "loss of the first vowel in hiatus": (rf"{_V}(?=\+{_V})", ""),
    "loss of the second vowel in hiatus": (rf"(?<={_V}\+){_V}", ""),
    "glide formation": (rf"[iu](?=\+{_V})", _mapping("iu", "jw")),
    "epenthesis": (rf"(?<={_C})(?=\+{_C}#)", "ə"),
    "final cluster reduction": (f"(?<={_C}){_C}(?=#)", ""),
    "final raising": ("[eo](?=#)", _mapping("eo", "iu")),
    "umlaut": (rf"[ao](?={_C}*\+{_C}*i)", "e"),
    "rhotacism": (rf"(?<={_V})s(?=\+{_V})", "r"),
    "degemination": (r"([ptkmnsl])(?=\+\1)", ""),
    "nasalisation": (r"[ptk](?=\+[mn])", _mapping("ptk", "mnŋ")),
    "l-vocalisation": (r"l(?=#|\+[^aeiou])", "w"),
}
"""Each rule is a regex and its replacement, on a word such as #stem+suffix#. They do not use upsynth's own rules."""
SEGMENTS = {"C": "ptkbdɡszmnlr", "V": "aeiou", "R": "nlrs", "T": "ptkd"}
"""The sounds that each letter of a shape stands for. A shape that is listed twice is twice as likely."""
STEM_SHAPES = ("CVC", "CVC", "CVCVC", "CVCV", "CVRT")
SUFFIX_SHAPES = ("V", "VC", "CV", "CV", "VCV", "C", "CVC")
BARE_STEM_RATE = 0.75
"""The share of problems that have a column with no suffix."""
FEWEST_STEMS = 3
"""A problem is kept only if each of its rules changes at least so many stems."""


def invented_problems(seed: int) -> Iterator[Problem]:
    """Yields problems without end, each with two to four ordered rules, up to five columns and up to thirty stems."""
    candidates = (_invent(1 + seed * 1_000_000 + number) for number in count())
    return (problem for problem in candidates if problem)


def _invent(seed: int) -> Problem | None:
    """Returns a random problem, or None if it has equal suffixes or rows, or too little evidence for a rule."""
    rng = Random(seed)

    def morpheme(shape: str) -> str:
        return "".join(rng.choice(SEGMENTS[kind]) for kind in shape)

    rules = rng.sample(list(RULES), rng.choice([2, 3, 3, 4]))
    suffixes = [""] if rng.random() < BARE_STEM_RATE else []
    suffixes += map(morpheme, rng.sample(SUFFIX_SHAPES, rng.choice([2, 3, 4])))
    stems = list(dict.fromkeys(morpheme(rng.choice(STEM_SHAPES)) for _ in range(rng.randint(16, 30))))
    changed_stems = {rule: set[str]() for rule in rules}

    def form(stem: str, suffix: str) -> str:
        word = f"#{stem}+{suffix}#" if suffix else f"#{stem}#"
        for rule in rules:
            before, word = word, re.sub(*RULES[rule], word)
            if word != before:
                changed_stems[rule].add(stem)
        return re.sub("[#+]", "", word)

    rows = [",".join(form(stem, suffix) for suffix in suffixes) + "\n" for stem in stems]
    is_ambiguous = len(set(suffixes)) < len(suffixes) or len(set(rows)) < len(rows)
    if is_ambiguous or min(map(len, changed_stems.values())) < FEWEST_STEMS:
        return None
    return Problem(f"invented-{seed}", "".join(rows), [{stem} for stem in stems])
