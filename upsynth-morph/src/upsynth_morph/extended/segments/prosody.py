"""Treats tone and stress in IPA as features of a vowel, so that sound rules can test and change them.

A form is a tuple of segments, such as ("p", "a", "ˈ", "t", "r", "á"). Tone is an accent, and is already part of its
vowel's segment. A stress mark is a segment of its own, which IPA writes before the syllable's *onset*: the consonants
that precede the vowel, here t r. `join_stress` moves the mark onto the vowel, giving ("p", "a", "t", "r", "ˈá"), and
`split_stress` moves it back. To do that it must know which consonants can form an onset, which `onsets` learns.
"""

from __future__ import annotations

import unicodedata
from collections.abc import Collection, Iterator, Sequence
from functools import cache

import regex

from upsynth_morph.lexicon import Form

_TONE_OF_ACCENT = {
    "\N{COMBINING ACUTE ACCENT}": "hightone",
    "\N{COMBINING GRAVE ACCENT}": "lowtone",
    "\N{COMBINING MACRON}": "midtone",
    "\N{COMBINING CIRCUMFLEX ACCENT}": "falling",
    "\N{COMBINING CARON}": "rising",
}
_STRESS_OF_MARK = {"ˈ": "stress", "ˌ": "secondary"}
TONES = tuple(_TONE_OF_ACCENT.values())
FEATURES = (*TONES, *_STRESS_OF_MARK.values())

_ACCENT = regex.compile(f"[{''.join(_TONE_OF_ACCENT)}]")
_FIRST_LETTER = regex.compile(r".[^\P{Mn}\u035c\u0361]*")
"""A letter with its diacritics, apart from a tie bar (U+035C or U+0361) to the next letter."""


def feature_values(vowel: str) -> frozenset[str]:
    """Returns a vowel's value for each feature of tone and stress, such as "+hightone" and "-stress"."""
    characters = unicodedata.normalize("NFD", vowel)
    feature_of_mark = _TONE_OF_ACCENT | _STRESS_OF_MARK
    return frozenset(("+" if mark in characters else "-") + name for mark, name in feature_of_mark.items())


def has_tone_or_stress(vowel: str) -> bool:
    return any(value.startswith("+") for value in feature_values(vowel))


def unstressed(segment: str) -> str:
    """Returns a vowel without the stress mark that was joined to it. A mark that stands alone is returned as it is."""
    return segment.lstrip("".join(_STRESS_OF_MARK)) or segment


@cache
def plain(segment: str) -> str:
    """Returns a segment without its tone and stress, in Unicode's decomposed form."""
    return _ACCENT.sub("", unicodedata.normalize("NFD", unstressed(segment)))


def variants(vowels: Sequence[str], stress_marks: Collection[str]) -> set[str]:
    """Returns every vowel with every tone that some vowel has, and with and without each stress mark.

    A rule may produce these, although no form shows them. Items of `stress_marks` that are not such marks are ignored.
    An accent goes where the table puts one on that vowel, and otherwise on its first letter, as in áː and á͡ɪ.
    """
    decomposed = [unicodedata.normalize("NFD", vowel) for vowel in vowels]
    accents = {"", *_ACCENT.findall("".join(decomposed))}
    attested = {plain(vowel): found.start() for vowel in decomposed if (found := _ACCENT.search(vowel))}
    toned = set(vowels)
    for vowel in map(plain, vowels):
        position = attested.get(vowel) or len(_FIRST_LETTER.findall(vowel)[0])
        toned |= {unicodedata.normalize("NFC", vowel[:position] + accent + vowel[position:]) for accent in accents}
    return {mark + vowel for vowel in toned for mark in ("", *_STRESS_OF_MARK.keys() & stress_marks)}


def join_stress(form: Form, vowels: Collection[str]) -> Form:
    """Joins each stress mark to the next vowel."""
    joined: list[str] = []
    mark_index = None  # Where a mark is waiting for its vowel.
    for segment in form:
        if segment in _STRESS_OF_MARK:
            mark_index = len(joined)
        elif mark_index is not None and segment in vowels:
            segment, mark_index = joined.pop(mark_index) + segment, None
        joined.append(segment)
    return tuple(joined)


def split_stress(form: Form, onsets: Collection[Form], ignored: Collection[str] = ()) -> Form:
    """Moves each stress mark from its vowel to before the longest of `onsets` that precedes the vowel.

    An onset may have `ignored` symbols inside it, such as the boundary of an affix.
    """
    written: list[str] = []
    for segment in form:
        vowel = unstressed(segment)
        if vowel != segment:
            written.insert(_onset_start(written, onsets, ignored), segment[0])
        written.append(vowel)
    return tuple(written)


def _onset_start(segments: Sequence[str], onsets: Collection[Form], ignored: Collection[str]) -> int:
    """Returns where the longest onset at the end of `segments` starts, or their length if they end in none."""
    for start, first in enumerate(segments):
        if first not in ignored and tuple(part for part in segments[start:] if part not in ignored) in onsets:
            return start
    return len(segments)


def onsets(forms: Sequence[Form], vowels: Collection[str]) -> tuple[Form, ...]:
    """Returns the onsets that these forms show after a stress mark, and every single consonant.

    Returns nothing if `split_stress` could not restore every form with them. Stress marks then stay segments.
    """
    found = {onset for form in forms for onset in _stressed_onsets(form, vowels)}
    if any(found):  # Otherwise the table writes each mark right before its vowel.
        consonants = {segment for form in forms for segment in form}.difference(vowels, _STRESS_OF_MARK, [" ", "."])
        found |= {(consonant,) for consonant in consonants}
    is_reversible = found and all(split_stress(join_stress(form, vowels), found) == form for form in forms)
    return tuple(sorted(found)) if is_reversible else ()


def _stressed_onsets(form: Form, vowels: Collection[str]) -> Iterator[Form]:
    """Yields the segments between each stress mark and the next vowel."""
    for start, segment in enumerate(form, 1):
        if segment in _STRESS_OF_MARK:
            next_vowel = next((i for i in range(start, len(form)) if form[i] in vowels), start)
            yield form[start:next_vowel]
