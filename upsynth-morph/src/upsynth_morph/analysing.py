"""Morphological analysis: ranks the lemmas and tags that may lie behind a word form, by Bayes' rule.

For example, "walked" may be the lemma "walk" with the tag "past". A candidate is either a form of the training table,
or a stem and a tag from which the learned rules give the form. Its probability is that of its lexeme times the
frequency of its tag. A learned lexeme and a new one have equal prior odds.
"""

from __future__ import annotations

import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from upsynth import InputError, Model, read_text
from upsynth_morph.grammars import inflector, learned_stems
from upsynth_morph.lexicon import Form, Lexeme
from upsynth_morph.reading import LexemeReader
from upsynth_morph.tables.entries import Layout
from upsynth_morph.tables.untagged import word_entry
from upsynth_morph.writing import FormWriter

LEAST_PROBABILITY = 0.001
MOST_ANALYSES = 20
"""An analysis is listed if it has at least that probability, and is among this many likeliest."""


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
    entries = [word_entry(text, path or Path("words"), line) for line, text in enumerate(texts, 1) if text]
    if not entries:
        raise InputError("holds no forms", path)
    reader = LexemeReader(model.context.sounds, model.context, [Layout("wide", entries)])
    found: dict[str, list[Analysis]] = {}
    for entry in entries:
        if entry.lemma not in found:
            word = reader.lexemes([entry])[0]
            found[entry.lemma] = [analysis for analysis, _ in analyser.ranked(word)] if word.forms else []
    return [AnalysedWord(entry.lemma, found[entry.lemma]) for entry in entries]


class FormAnalyser:
    """Analyses forms under one model. `hidden` is a lexeme's hidden input, that is, its stem."""

    def __init__(self, model: Model) -> None:
        self._rules, self._learned = inflector(model), learned_stems(model)
        lexemes = [lexeme for lexeme, _ in self._learned]
        self._write = FormWriter([], model.context, lexemes)
        self._tag_counts = Counter(tag for lexeme in lexemes for tag in lexeme.forms)
        self._attested = defaultdict[Form, list[tuple[str, str, Any]]](list)
        self._lexemes_with_stem = defaultdict[Any, list[Lexeme]](list)
        for lexeme, hidden in self._learned:
            self._lexemes_with_stem[hidden].append(lexeme)
            for tag, form in lexeme.forms.items():
                self._attested[form].append((lexeme.lemma, tag, hidden))

    def ranked(self, word: Lexeme) -> list[tuple[Analysis, Any]]:
        """Returns the analyses of a lexeme that has one form, likeliest first, each with its likeliest stem."""
        weights = defaultdict[tuple[str, str], float](float)
        best_stems: dict[tuple[str, str], tuple[float, Any]] = {}
        for lemma, tag, hidden, probability in self._candidates(word):
            weights[lemma, tag] += probability * max(1, self._tag_counts[tag])
            if (lemma, tag) not in best_stems or probability > best_stems[lemma, tag][0]:
                best_stems[lemma, tag] = probability, hidden
        total = sum(weights.values())
        likeliest = sorted(weights, key=lambda key: -weights[key])[:MOST_ANALYSES]
        return [
            (Analysis(*key, round(weights[key] / total, 4)), best_stems[key][1])
            for key in likeliest
            if weights[key] > LEAST_PROBABILITY * total
        ]

    def _candidates(self, word: Lexeme) -> Iterable[tuple[str, str, Any, float]]:
        """Yields a lemma, a tag and a stem that give the word, and the prior probability of that lexeme."""
        (form,) = word.forms.values()
        learned_probability = 1 / len(self._learned)
        for lemma, tag, hidden in self._attested.get(form, ()):
            yield lemma, tag, hidden, learned_probability
        for tag, hidden, new_lemma, bits in self._rules.readings(form):
            if hidden not in self._lexemes_with_stem:
                yield self._write(new_lemma, word), tag, hidden, 2**-bits
            for lexeme in self._lexemes_with_stem.get(hidden, ()):
                if tag not in lexeme.forms:  # A form in the table is counted above, and blocks any other.
                    yield lexeme.lemma, tag, hidden, learned_probability
