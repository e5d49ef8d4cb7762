"""What is learned before any rule: the segments, which of them are vowels, and which vowels go together."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np
from attrs import evolve
from numpy.typing import NDArray

from upsynth import Dataset, Settings
from upsynth_morph import sounds
from upsynth_morph.extended import prosody
from upsynth_morph.extended.known import known_affixes, known_stems
from upsynth_morph.extended.saved import Inventory
from upsynth_morph.lexicon import Form, Lexeme, Lexicon

EDITION = 2
MOST_FORMS = 30_000
"""Vowels and harmony are judged by about this many forms at most."""
RARE = 10
"""A letter that is seen less often is a vowel if it is one without its accents."""
HARMONY_BITS = 0.1
"""What two sets of vowels must tell about each vowel of a word, to count as harmony."""
NEUTRAL_BITS = 4.0
"""What a vowel must save by being in neither set."""
NEUTRAL, START = 2, 3


def inventory_of(dataset: Dataset, lexicon: Lexicon, settings: Settings) -> Inventory:
    lexemes: list[Lexeme] = [each.value for each in dataset.observations]
    tags = tuple(dict.fromkeys(tag for each in lexemes for tag in each.forms))
    stems = known_stems(settings["stems"], dataset, lexicon)
    affixes = known_affixes(settings["affixes"], tags, lexicon)
    others = (
        [each.citation for each in lexemes if each.citation]
        + [each[1] for each in stems]
        + [each[2] for each in affixes]
    )
    segments, longest = {*lexicon.alphabet, *chain(*others)}, max([lexicon.longest, *map(len, others)])
    some = lexemes[:: 1 + sum(len(each.forms) for each in lexemes) // MOST_FORMS]
    forms = sorted({form for each in some for form in (*each.forms.values(), each.citation) if form})
    onsets: tuple[Form, ...] = ()
    if lexicon.sounds == "letters":
        vowels = _vowel_letters(sorted(segments), forms)
    else:
        vowels = tuple(_syllabic(sorted(segments), lexicon.sounds))
        if onsets := prosody.onsets(forms, vowels):
            forms = [prosody.folded(form, vowels) for form in forms]
        segments.update(prosody.variants(vowels, segments if onsets else ()))
        vowels = tuple(_syllabic(sorted(segments), lexicon.sounds))
    is_vowel = set(vowels).__contains__
    pairs = Counter(pair for form in forms for pair in pairwise(map(is_vowel, form)))
    before = tuple((pairs[True, kind] + 1) / (pairs[True, kind] + pairs[False, kind] + 2) for kind in (False, True))
    harmony = _harmony(vowels, forms)
    return Inventory(
        lexicon.sounds, tuple(sorted(segments)), vowels, harmony, tags, longest, before, onsets, stems, affixes, EDITION
    )


def widened(inventory: Inventory, new: Sequence[str]) -> Inventory:
    """With segments that the table lacked. A new letter is a vowel if it is one in lower case and without accents."""
    if inventory.sounds == "letters":
        vowels = [each for each in new if unicodedata.normalize("NFD", each.lower())[0] in inventory.vowels]
    else:
        vowels = _syllabic(new, inventory.sounds)
    return evolve(inventory, segments=(*inventory.segments, *new), vowels=(*inventory.vowels, *vowels))


def _syllabic(segments: Sequence[str], kind: str) -> list[str]:
    return [each for each in segments if sounds.features(prosody.unstressed(each), kind).get("syl") == 1]


def _eigenvectors(pairs: NDArray[np.float64]) -> NDArray[np.float64]:
    """Of a graph's random walk, by rising eigenvalue."""
    both = pairs + pairs.T + 1e-3
    scale = both.sum(axis=0) ** -0.5
    return np.asarray(np.linalg.eigh(both * scale * scale[:, None])[1].T * scale)


def _vowel_letters(segments: Sequence[str], forms: Sequence[Form]) -> tuple[str, ...]:
    """The smaller side of the split of letters that words cross most often."""
    words = [[letter.lower() for letter in form] for form in forms]
    counts = Counter(letter for word in words for letter in word)
    names = {each: unicodedata.normalize("NFD", each)[0] if n < RARE else each for each, n in counts.items()}
    letters = {name: None for name in sorted(names.values()) if unicodedata.category(name[0])[0] in "LM"}
    numbers = {name: i for i, name in enumerate(letters)}
    index = {letter: numbers[name] for letter, name in names.items() if name in numbers}
    if not 2 <= len(letters) <= 1000:  # A script with more signs does not write single sounds.
        return ()
    pairs = np.zeros((len(letters), len(letters)))
    for (a, b), count in Counter(pair for word in words for pair in pairwise(word)).items():
        if a in index and b in index and index[a] != index[b]:
            pairs[index[a], index[b]] += count
    leaning = _eigenvectors(np.log1p(pairs))[0]  # The least eigenvector approximates the graph's maximum cut.
    leaning *= 1 if ((leaning > 0).sum(), leaning[0]) < ((leaning < 0).sum(), 0) else -1
    side = leaning > np.median(leaning[leaning > 0]) / 2  # The first letter of a digraph leans a little.
    return tuple(segment for segment in segments if segment.lower() in index and side[index[segment.lower()]])


def _harmony(vowels: Sequence[str], forms: Sequence[Form]) -> tuple[tuple[str, ...], ...]:
    """The two sets such that the set of a word's last vowel in either best predicts its next vowel."""
    if not 2 <= (size := len(vowels)) <= 64:
        return ()
    numbers = {vowel: i for i, vowel in enumerate(vowels)} | {sounds.SPACE: size}
    text = np.array([numbers[each] for form in forms for each in (sounds.SPACE, *form) if each in numbers])

    def bits(sides: NDArray[np.intp]) -> float:
        states = np.append(sides, START)[text]
        last = np.maximum.accumulate(np.where(states != NEUTRAL, np.arange(len(text)), 0))
        counts = np.bincount(states[last[:-1]] * (size + 1) + text[1:], minlength=4 * (size + 1)).reshape(4, -1)[:, :-1]
        shares = (counts + 0.5) / (counts + 0.5).sum(axis=1, keepdims=True)
        return float(NEUTRAL_BITS * (sides == NEUTRAL).sum() - (counts * np.log2(shares)).sum())

    pairs = np.zeros((size + 1, size + 1))
    np.add.at(pairs, (text[:-1], text[1:]), 1)
    split = _eigenvectors(pairs[:-1, :-1])[-2] > 0
    sides = (split != split[0]).astype(np.intp)
    for vowel in [*range(size)] * 3:
        sides = min((np.where(np.arange(size) == vowel, side, sides) for side in (NEUTRAL, 0, 1)), key=bits)
    if bits(np.zeros(size, np.intp)) - bits(sides) < HARMONY_BITS * (text < size).sum() + size:
        return ()
    return tuple(tuple(vowel for vowel, own in zip(vowels, sides, strict=True) if own == side) for side in (0, 1))
