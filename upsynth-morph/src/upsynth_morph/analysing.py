"""Analyses word forms: ranks the lemmas and tags that may lie behind each, by Bayes' rule."""

from __future__ import annotations

import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from upsynth import InputError, Model, read_text
from upsynth_morph.grammars import inflector
from upsynth_morph.lexicon import Form, Lexeme, Lexicon
from upsynth_morph.reading import LexemeReader
from upsynth_morph.tables.entries import Entry, Layout
from upsynth_morph.writing import FormWriter

LEAST_PROBABILITY = 0.001
MOST_ANALYSES = 20
"""An analysis is listed if it is at least that likely, and among this many likeliest."""


class Analysis(NamedTuple):
    lemma: str
    tags: str
    probability: float


class AnalysedWord(NamedTuple):
    """A form as it was typed, and its analyses, likeliest first. It has none if the rules cannot give it."""

    form: str
    analyses: list[Analysis]


def analyse(model: Model, words: Any, encoding: str | None = None) -> list[AnalysedWord]:
    """Analyses each of `words`: a list of forms, or the path of a file with a form on each line."""
    analyser = FormAnalyser(model)
    path = Path(words) if isinstance(words, str | os.PathLike) else None
    lines = read_text(path, encoding).splitlines() if path else list(words)
    # Whatever follows a tab, such as a count or a gloss, is no part of the form.
    texts = [unicodedata.normalize("NFC", " ".join(line.strip().split("\t")[0].split())) for line in lines]
    entries = [
        Entry(line, text, ("",), [text], [0], path or Path("words"), line) for line, text in enumerate(texts, 1) if text
    ]
    if not entries:
        raise InputError("holds no forms", path)
    reader = LexemeReader(model.context.sounds, model.context, [Layout("wide", False, (), [], [], entries, [])])
    found: dict[str, list[Analysis]] = {}
    for entry in entries:
        if entry.lemma not in found:
            word = reader.lexemes([entry])[0]
            found[entry.lemma] = [analysis for analysis, _ in analyser.ranked(word)] if word.forms else []
    return [AnalysedWord(entry.lemma, found[entry.lemma]) for entry in entries]


class FormAnalyser:
    """A word is taken to be of a learned lexeme or a new one with equal odds, and a tag to be as common as it was."""

    def __init__(self, model: Model) -> None:
        if not isinstance(model.context, Lexicon):
            raise InputError(f"the model is of the domain {model.domain.name!r}, not morph")
        self._lexicon: Lexicon = model.context
        self._rules = inflector(model)
        lexemes: list[Lexeme] = [observation.value for observation in model.observations]
        self._learned = list(zip(lexemes, model.inputs, strict=True))
        self._write = FormWriter([], self._lexicon, lexemes)
        self._tag_counts = Counter(tag for lexeme in lexemes for tag in lexeme.forms)
        self._attested = defaultdict[Form, list[tuple[int, str]]](list)
        self._rows_with_stem = defaultdict[Any, list[int]](list)
        for row, (lexeme, hidden) in enumerate(self._learned):
            self._rows_with_stem[hidden].append(row)
            for tag, form in lexeme.forms.items():
                self._attested[form].append((row, tag))

    def ranked(self, word: Lexeme) -> list[tuple[Analysis, Any]]:
        """The analyses of a lexeme's only form, likeliest first, each with its likeliest hidden input."""
        weights, best = defaultdict[tuple[str, str], float](float), dict[tuple[str, str], tuple[float, Any]]()
        for lemma, tag, hidden, probability in self._hypotheses(word):
            weights[lemma, tag] += probability * max(1, self._tag_counts[tag])
            best[lemma, tag] = max(
                best.get((lemma, tag), (-1.0, None)), (probability, hidden), key=lambda pair: pair[0]
            )
        total = sum(weights.values())
        likeliest = sorted(weights, key=lambda key: -weights[key])[:MOST_ANALYSES]
        return [
            (Analysis(*key, round(weights[key] / total, 4)), best[key][1])
            for key in likeliest
            if weights[key] > LEAST_PROBABILITY * total
        ]

    def _hypotheses(self, word: Lexeme) -> Iterable[tuple[str, str, Any, float]]:
        """Yields a lemma, a tag, a hidden input, and the probability of that lexeme."""
        (form,), learned_share = word.forms.values(), 1 / len(self._learned)
        for row, tag in self._attested.get(form, ()):
            yield self._learned[row][0].lemma, tag, self._learned[row][1], learned_share
        for tag, hidden, lemma, bits in self._rules.readings(form):
            rows: Sequence[int] = self._rows_with_stem.get(hidden, ())
            for lexeme in (self._learned[row][0] for row in rows):
                if tag not in lexeme.forms:  # A form in the table is counted above, and blocks any other.
                    yield lexeme.lemma, tag, hidden, learned_share
            if not rows:
                yield self._write(lemma, word), tag, hidden, 2**-bits
