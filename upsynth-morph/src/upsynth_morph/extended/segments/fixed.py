"""Parses the stems and affixes that the user fixes in advance, so that only the rest of the grammar is learned.

The setting `stems=bunt=bund,rat=rad` gives the underlying stems of two lexemes (rows of the table). The setting
`affixes=plural=-e,PST;PTCP=ge-` gives a suffix and a prefix for the forms that have those grammatical features.
"""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator, Sequence

from upsynth import Dataset, InputError
from upsynth_morph.lexicon import Form, Lexeme, Lexicon
from upsynth_morph.sounds import split_like
from upsynth_morph.tags import features
from upsynth_morph.wording import some


def fixed_stems(setting: str | None, dataset: Dataset, lexicon: Lexicon) -> tuple[tuple[Lexeme, Form], ...]:
    """Parses the setting `stems`. A lexeme goes by its observation's name, or else by its lemma."""
    if not setting:
        return ()
    by_name = {observation.name: observation.value for observation in dataset.observations}
    lexemes, found = {lexeme.lemma: lexeme for lexeme in reversed(by_name.values())} | by_name, {}
    for name, text in _pairs("stems", setting, "bunt=bund,rat=rad"):
        if name not in lexemes:
            raise InputError(f"stems: there is no lexeme {name!r}; the table has {some(list(lexemes))}")
        found[lexemes[name]] = _segments("stems", text, lexicon)
    return tuple(found.items())


def fixed_affixes(setting: str | None, tags: Sequence[str], lexicon: Lexicon) -> tuple[tuple[str, str, Form], ...]:
    """Parses the setting `affixes` into tags, kinds and segments."""
    found = []
    for tag, text in _pairs("affixes", setting, "plural=-e,PST;PTCP=ge-"):
        if not any(features(tag) <= features(column) for column in tags):
            raise InputError(f"affixes: no cell has {tag!r}; the table has {some(tags)}")
        if text.startswith("-") == text.endswith("-"):
            raise InputError(
                f"affixes: write {text!r} as a suffix, -{text.strip('-')}, or a prefix, {text.strip('-')}-"
            )
        kind = "suffix" if text.startswith("-") else "prefix"
        found.append((tag, kind, _segments("affixes", text[1:] if kind == "suffix" else text[:-1], lexicon)))
    return tuple(dict.fromkeys(found))


def _pairs(key: str, setting: str | None, example: str) -> Iterator[tuple[str, str]]:
    """Yields the two sides of each `name=text` in a setting. A text may stand between slashes, as /bund/ does."""
    for item in filter(str.strip, unicodedata.normalize("NFC", setting or "").split(",")):
        name, _, text = (part.strip() for part in item.rpartition("="))
        if not name or not (text := text.strip("/")):
            raise InputError(f"{key}: cannot read {item!r}; write pairs such as {key}={example}")
        yield name, text


def _segments(key: str, text: str, lexicon: Lexicon) -> Form:
    try:
        return split_like(text, lexicon.sounds, lexicon.alphabet)
    except ValueError as error:
        raise InputError(f"{key}: {error}") from error
