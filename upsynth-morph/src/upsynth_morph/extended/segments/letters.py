"""Finds the vowels of a spelling.

Most letters of the common scripts have a known value. Any other letter is classified by its neighbours: vowels and
consonants alternate, so they are the two sides of a maximum cut, which spectral partitioning approximates.
"""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from upsynth_morph.lexicon import Form

RARE_LETTER = 10
"""A letter that occurs less often than this is classified together with its unaccented form."""
MOST_LETTERS = 1000
"""A script with more signs than this does not write single sounds, so it has no vowels."""

_LETTERS = {
    "Latin": ("aeiouæøœıəɛɔɨʉɪʊ", "bcdfghjklmnpqrstvxzßðþłđħŋ"),
    "Greek": ("αεηιουω", "βγδζθκλμνξπρσςτφχψ"),
    "Cyrillic": ("аеиоуыэюяієәөүұ", "бвгджзйклмнпрстфхцчшщўґђјљњћџғқңһҗ"),
    "Hebrew": ("וי", "אבגדהזחטךכלםמןנסעףפץצקרשת"),
    "Arabic": ("اويىیێۆە", "ءبتثجحخدذرزسشصضطظعغفقكلمنهپچژکگڕڵڤھ"),
}
"""The vowels and the consonants of each script. The vowels of Hebrew and Arabic are their matres lectionis.

Letters such as y, w and ъ are in neither list, since their value depends on the language.
"""
_VOWELS, _CONSONANTS = (frozenset("".join(letters)) for letters in zip(*_LETTERS.values(), strict=True))


def known_value(letter: str) -> bool | None:
    """Returns True for a known vowel, False for a known consonant, and None for any other letter."""
    for name in (letter.lower(), unaccented(letter.lower())):
        if name in _VOWELS or name in _CONSONANTS:
            return name in _VOWELS
    return None


def unaccented(letter: str) -> str:
    return unicodedata.normalize("NFD", letter)[0]


def join_digraphs(form: Form, digraphs: Sequence[Form]) -> Form:
    """Makes one segment of each digraph, from left to right. Of several that fit, it takes the first."""
    joined = []
    while form:
        parts = next((parts for parts in digraphs if form[: len(parts)] == parts), form[:1])
        joined.append("".join(parts))
        form = form[len(parts) :]
    return tuple(joined)


def vowel_letters(segments: Sequence[str], forms: Sequence[Form]) -> tuple[str, ...]:
    """Returns the segments that are vowels. `forms` are words, which show the neighbours of each letter."""
    alternating = _vowels_by_alternation(forms)
    values = ((segment, known_value(segment)) for segment in segments)
    return tuple(segment for segment, value in values if (segment.lower() in alternating if value is None else value))


def eigenvectors(pair_counts: NDArray[np.float64]) -> NDArray[np.float64]:
    """Returns the eigenvectors of the random walk on a graph with these edge counts, by rising eigenvalue."""
    weights = pair_counts + pair_counts.T + 1e-3  # A little weight on every edge keeps the graph connected.
    scale = weights.sum(axis=0) ** -0.5
    return np.asarray(np.linalg.eigh(weights * scale * scale[:, None])[1].T * scale)


def _vowels_by_alternation(forms: Sequence[Form]) -> set[str]:
    """Returns the letters, in lower case, that behave as vowels by alternating with the others."""
    words = [[letter.lower() for letter in form] for form in forms]
    counts = Counter(letter for word in words for letter in word)
    names = {letter: unaccented(letter) if count < RARE_LETTER else letter for letter, count in counts.items()}
    letters = sorted({name for name in names.values() if unicodedata.category(name[0])[0] in "LM"})
    if not 2 <= len(letters) <= MOST_LETTERS:
        return set()
    numbers = {name: i for i, name in enumerate(letters)}
    node = {letter: numbers[name] for letter, name in names.items() if name in numbers}
    pairs = np.zeros((len(letters), len(letters)))
    for (first, second), count in Counter(pair for word in words for pair in pairwise(word)).items():
        if first in node and second in node and node[first] != node[second]:
            pairs[node[first], node[second]] += count
    scores = eigenvectors(np.log1p(pairs))[0]  # The least eigenvector approximates the maximum cut.
    if not _vowels_are_positive(scores, letters):
        scores = -scores
    is_vowel = scores > np.median(scores[scores > 0]) / 2  # The first letter of a digraph scores slightly above 0.
    return {letter for letter, number in node.items() if is_vowel[number]}


def _vowels_are_positive(scores: NDArray[np.float64], letters: Sequence[str]) -> bool:
    """Returns which side of the cut holds the vowels: that with the known ones or, if few are known, the smaller."""
    known = [{True: 1, False: -1, None: 0}[known_value(letter)] for letter in letters]
    agreement = np.sign(scores) @ known
    if np.count_nonzero(known) > len(letters) / 2 and agreement:
        return bool(agreement > 0)
    positive, negative = (scores > 0).sum(), (scores < 0).sum()
    return bool(positive < negative if positive != negative else scores[0] < 0)
