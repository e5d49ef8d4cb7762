"""Phonology problems: those of a folder, and invented ones whose stems are known because they were planted."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import count
from pathlib import Path
from random import Random

from attrs import frozen

from upsynth import InputError, read_text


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
    path = folder / "answers.json"
    try:
        answers = [
            (name, [frozenset(row) for row in answer["stems"]], answer.get("ellis_2022"))
            for name, answer in json.loads(read_text(path)).items()
        ]
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError('must map each problem to {"stems": a list of accepted stems for each row}', path) from error
    if not answers or not all(stems for _, stems, _ in answers):
        raise InputError("must list at least one problem, and stems for each", path)
    return [Problem(name, read_text(folder / f"{name}.csv"), stems, published) for name, stems, published in answers]


def _mapping(old: str, new: str) -> Callable[[re.Match[str]], str]:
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
STEM_SHAPES = ("CVC", "CVC", "CVCVC", "CVCV", "CVRT")
SUFFIX_SHAPES = ("V", "VC", "CV", "CV", "VCV", "C", "CVC")
FEWEST_STEMS = 3
"""A problem is kept only if each of its rules changes at least so many stems."""


def invented_problems(seed: int) -> Iterator[Problem]:
    """Endless problems, each with two to four ordered rules, up to five columns and up to thirty stems."""
    candidates = (_invent(1 + seed * 1_000_000 + number) for number in count())
    return (problem for problem in candidates if problem)


def _invent(seed: int) -> Problem | None:
    rng = Random(seed)

    def morpheme(shape: str) -> str:
        return "".join(rng.choice(SEGMENTS[kind]) for kind in shape)

    rules = rng.sample(list(RULES), rng.choice([2, 3, 3, 4]))
    suffixes = [""] if rng.random() < 0.75 else []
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
