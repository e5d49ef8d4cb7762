"""Converts English spelling to phonemes and back, through the CMU Pronouncing Dictionary (CMUdict).

Phonemes are written in ARPAbet, so "walk" is the form ("W", "AO", "K"). A word may have several pronunciations.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, partial
from itertools import islice, product

from upsynth_morph.lexicon import Form
from upsynth_morph.sounds import ARPABET, split

MOST_VARIANTS = 32
"""The most pronunciations of one phrase. Those of its words multiply."""


def is_arpabet(text: str) -> bool:
    """Returns whether a text is ARPAbet, with # between words. Capitals tell the phoneme OW from the word ow."""
    return all(symbol.rstrip("012") in ARPABET or symbol == "#" for symbol in text.split())


def pronunciations(text: str) -> list[Form]:
    """Returns a text's pronunciations in CMUdict's order, or none if it lacks a word. ARPAbet stands for itself."""
    if is_arpabet(text):
        return [split(text, "arpabet")]
    import pronouncing

    words = text.replace("’", "'").split()
    entries = [[entry.partition("#")[0] for entry in pronouncing.phones_for_word(word)] for word in words]
    return [split(" # ".join(variant), "arpabet") for variant in islice(product(*entries), MOST_VARIANTS)]


def choose_together(options: Sequence[Sequence[Form]]) -> list[Form]:
    """Chooses a pronunciation for each form of a word, such that the others keep as much of the first as they can.

    For example, "use" is given a final Z rather than S, because "used" has one.
    """
    bases, *others = options
    rows = [[base, *(max(variants, key=partial(shared_start, base)) for variants in others)] for base in bases]
    return min(rows, key=lambda row: sum(len(row[0]) - shared_start(row[0], form) for form in row))


def shared_start(a: Sequence[str], b: Sequence[str]) -> int:
    """Returns the length of the longest common prefix."""
    return next((i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))


def spelling(form: Form, relative: str) -> str | None:
    """Returns the word that sounds like `form` and is spelled most like `relative`, whose first two letters it has."""
    words = [word for word in _words_by_start().get(relative[:2].lower(), ()) if form in _cached_pronunciations(word)]
    return max(words, key=lambda word: (shared_start(word, relative.lower()), -len(word)), default=None)


_cached_pronunciations = cache(pronunciations)


@cache
def _words_by_start() -> dict[str, list[str]]:
    import pronouncing

    pronouncing.init_cmu()
    words: dict[str, list[str]] = {}
    for word in filter(str.isalpha, pronouncing.lookup):
        words.setdefault(word[:2], []).append(word)
    return words
