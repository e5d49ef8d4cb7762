"""Collects a table's segments, its vowels, and the sets of vowels that harmonise.

The harmony sets are found by spectral partitioning of the graph of neighbouring vowels.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np
from attrs import evolve
from numpy.typing import NDArray

from upsynth import Dataset, Settings
from upsynth_morph import sounds
from upsynth_morph.extended.saved import SegmentInventory
from upsynth_morph.extended.segments import prosody
from upsynth_morph.extended.segments.declared import Declarations
from upsynth_morph.extended.segments.fixed import fixed_affixes, fixed_stems
from upsynth_morph.extended.segments.letters import eigenvectors, join_digraphs, known_value, unaccented, vowel_letters
from upsynth_morph.lexicon import Form, Lexeme, Lexicon

MOST_FORMS = 30_000
"""Vowels and harmony are learned from a sample of about this many forms."""
MOST_HARMONIC_VOWELS = 64
"""Harmony is not sought among more vowels than this, which would be slow."""
HARMONY_BITS = 0.1
"""The bits that two sets of vowels must save on each vowel of the table, to count as harmony."""
NEUTRAL_BITS = 4.0
"""The bits that a vowel must save by being neutral, that is, in neither set."""
NEUTRAL, WORD_START = 2, 3
"""The states of the harmony model beside 0 and 1, which are its two sets."""


def inventory_of(dataset: Dataset, lexicon: Lexicon, settings: Settings) -> SegmentInventory:
    lexemes: list[Lexeme] = [observation.value for observation in dataset.observations]
    tags = tuple(dict.fromkeys(tag for lexeme in lexemes for tag in lexeme.forms))
    stems = fixed_stems(settings["stems"], dataset, lexicon)
    affixes = fixed_affixes(settings["affixes"], tags, lexicon)
    other_forms = [lexeme.citation for lexeme in lexemes if lexeme.citation]
    other_forms += [stem for _, stem in stems] + [affix for _, _, affix in affixes]
    declared = Declarations(settings["rules"], lexemes, lexicon)
    digraphs = tuple(parts for parts in declared.segments if len(parts) > 1)
    segments = {*lexicon.alphabet, *chain(*other_forms), *map("".join, declared.segments)}

    sample = lexemes[:: 1 + sum(len(lexeme.forms) for lexeme in lexemes) // MOST_FORMS]
    forms = sorted({form for lexeme in sample for form in (*lexeme.forms.values(), lexeme.citation) if form})
    forms = [join_digraphs(form, digraphs) for form in forms] if digraphs else forms
    onsets: tuple[Form, ...] = ()
    if lexicon.sounds == "letters":
        vowels = vowel_letters(sorted(segments), forms)
    else:
        vowels = _syllabic(sorted(segments), lexicon.sounds)
        if onsets := prosody.onsets(forms, vowels):
            forms = [prosody.join_stress(form, vowels) for form in forms]
        segments.update(prosody.variants(vowels, segments if onsets else ()))
        vowels = _syllabic(sorted(segments), lexicon.sounds)
    vowels = vowels if (own_vowels := declared.vowels(segments)) is None else own_vowels
    harmony = declared.harmony(vowels)
    return SegmentInventory(
        sounds=lexicon.sounds,
        segments=tuple(sorted(segments)),
        vowels=vowels,
        harmony=_harmony_sets(vowels, forms) if harmony is None else harmony,
        tags=tags,
        longest=max([lexicon.longest, *map(len, other_forms)]),
        vowels_before=_vowel_shares(vowels, forms),
        onsets=onsets,
        stems=stems,
        affixes=affixes,
        prefix_blocks_harmony=lexicon.sounds == "letters",
        digraphs=digraphs,
        rules=declared.file,
    )


def with_segments(inventory: SegmentInventory, new: Sequence[str]) -> SegmentInventory:
    """Adds segments that the table lacked. A new letter is a vowel if its plain form is one, or is known as one."""
    if inventory.sounds == "letters":
        vowels = tuple(
            letter for letter in new if unaccented(letter.lower()) in inventory.vowels or known_value(letter)
        )
    else:
        vowels = _syllabic(new, inventory.sounds)
    return evolve(inventory, segments=(*inventory.segments, *new), vowels=(*inventory.vowels, *vowels))


def _syllabic(segments: Sequence[str], kind: str) -> tuple[str, ...]:
    return tuple(name for name in segments if sounds.features(prosody.unstressed(name), kind).get("syl") == 1)


def _vowel_shares(vowels: Sequence[str], forms: Sequence[Form]) -> tuple[float, ...]:
    """The share of vowels before a consonant and before a vowel, with add-one smoothing."""
    is_vowel = set(vowels).__contains__
    pairs = Counter(pair for form in forms for pair in pairwise(map(is_vowel, form)))
    return tuple((pairs[True, after] + 1) / (pairs[True, after] + pairs[False, after] + 2) for after in (False, True))


def _harmony_sets(vowels: Sequence[str], forms: Sequence[Form]) -> tuple[tuple[str, ...], ...]:
    """The two sets of vowels such that the set of a word's last non-neutral vowel best predicts its next vowel."""
    if not 2 <= (size := len(vowels)) <= MOST_HARMONIC_VOWELS:
        return ()
    numbers = {vowel: i for i, vowel in enumerate(vowels)} | {sounds.SPACE: size}
    text = np.array([numbers[segment] for form in forms for segment in (sounds.SPACE, *form) if segment in numbers])

    def bits(sets: NDArray[np.intp]) -> float:
        """The code length of all the vowels, if each is in the set of this number."""
        states = np.append(sets, WORD_START)[text]
        last = np.maximum.accumulate(np.where(states != NEUTRAL, np.arange(len(text)), 0))
        counts = np.bincount(states[last[:-1]] * (size + 1) + text[1:], minlength=4 * (size + 1)).reshape(4, -1)[:, :-1]
        shares = (counts + 0.5) / (counts + 0.5).sum(axis=1, keepdims=True)
        return float(NEUTRAL_BITS * (sets == NEUTRAL).sum() - (counts * np.log2(shares)).sum())

    pairs = np.zeros((size + 1, size + 1))
    np.add.at(pairs, (text[:-1], text[1:]), 1)
    split = eigenvectors(pairs[:-1, :-1])[-2] > 0  # The second eigenvector approximates the minimum cut.
    sets = (split != split[0]).astype(np.intp)
    for vowel in [*range(size)] * 3:  # Three passes of coordinate descent.
        sets = min((np.where(np.arange(size) == vowel, choice, sets) for choice in (NEUTRAL, 0, 1)), key=bits)
    if bits(np.zeros(size, np.intp)) - bits(sets) < HARMONY_BITS * (text < size).sum() + size:
        return ()
    return tuple(tuple(vowel for vowel, own in zip(vowels, sets, strict=True) if own == number) for number in (0, 1))
