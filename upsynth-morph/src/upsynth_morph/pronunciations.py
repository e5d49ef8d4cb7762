"""English spelling as phonemes and back, through the CMU Pronouncing Dictionary."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from itertools import islice, product

from upsynth_morph.lexicon import Form
from upsynth_morph.sounds import ARPABET, split

MOST_VARIANTS = 32


def is_arpabet(text: str) -> bool:
    """Capitals tell the phoneme OW from the word ow."""
    return all(symbol.rstrip("012") in ARPABET or symbol == "#" for symbol in text.split())


def pronunciations(text: str) -> list[Form]:
    """In the dictionary's order; none if it lacks a word. Text that is ARPAbet already stands for itself."""
    if is_arpabet(text):
        return [split(text, "arpabet")]
    import pronouncing

    words = text.replace("’", "'").split()
    entries = [[entry.partition("#")[0] for entry in pronouncing.phones_for_word(word)] for word in words]
    return [split(" # ".join(variant), "arpabet") for variant in islice(product(*entries), MOST_VARIANTS)]


def choose_together(options: Sequence[Sequence[Form]]) -> list[Form]:
    """A variant of each form, such that the others keep as much of the first as they can: /juːz/ goes with used."""
    rows = [[max(variants, key=lambda form: shared_start(base, form)) for variants in options] for base in options[0]]
    for row, base in zip(rows, options[0], strict=True):
        row[0] = base
    return min(rows, key=lambda row: sum(len(row[0]) - shared_start(row[0], form) for form in row))


def shared_start(a: Sequence[str], b: Sequence[str]) -> int:
    return next((i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))


def spelling(form: Form, relative: str) -> str | None:
    """The word that sounds like `form` and is spelled most like `relative`, if one starts as that does."""
    words = [word for word in _words_by_initial().get(relative[:2].lower(), ()) if form in _cached(word)]
    return max(words, key=lambda word: (shared_start(word, relative.lower()), -len(word)), default=None)


_cached = cache(pronunciations)


@cache
def _words_by_initial() -> dict[str, list[str]]:
    import pronouncing

    pronouncing.init_cmu()
    words: dict[str, list[str]] = {}
    for word in filter(str.isalpha, pronouncing.lookup):
        words.setdefault(word[:2], []).append(word)
    return words
