"""Tone and stress as features of a vowel.

IPA writes a stress mark before the whole syllable. To treat stress as a feature, the mark is joined to the syllable's
vowel when a form is read, and is put back before the onset when a form is written.
"""

from __future__ import annotations

import unicodedata
from collections.abc import Collection, Iterable, Sequence

from upsynth_morph.lexicon import Form

_ACCENTS = {
    "\N{COMBINING ACUTE ACCENT}": "hightone",
    "\N{COMBINING GRAVE ACCENT}": "lowtone",
    "\N{COMBINING MACRON}": "midtone",
    "\N{COMBINING CIRCUMFLEX ACCENT}": "falling",
    "\N{COMBINING CARON}": "rising",
}
_STRESSES = {"ˈ": "stress", "ˌ": "secondary"}
TONES = tuple(_ACCENTS.values())
FEATURES = (*TONES, *_STRESSES.values())


def feature_values(vowel: str) -> frozenset[str]:
    """A vowel's value for each feature of tone and stress, such as "+hightone" and "-stress"."""
    marks = unicodedata.normalize("NFD", vowel)
    return frozenset("-+"[mark in marks] + name for mark, name in (_ACCENTS | _STRESSES).items())


def has_tone_or_stress(vowel: str) -> bool:
    return any(value[0] == "+" for value in feature_values(vowel))


def unstressed(segment: str) -> str:
    return segment.lstrip("".join(_STRESSES)) or segment


def variants(vowels: Sequence[str], segments: Collection[str]) -> set[str]:
    """Every vowel with every tone that some vowel has, and with every stress mark among `segments`.

    A rule may produce these, although no form shows them.
    """
    decomposed = [unicodedata.normalize("NFD", vowel) for vowel in vowels]
    accents = {"", *(mark for vowel in decomposed for mark in vowel if mark in _ACCENTS)}
    toned = set(vowels)
    for vowel in decomposed:
        plain = "".join(mark for mark in vowel if mark not in _ACCENTS)
        cut = len(plain.rstrip("ːˑ:"))  # An accent goes before a length mark.
        toned |= {unicodedata.normalize("NFC", plain[:cut] + accent + plain[cut:]) for accent in accents}
    return {stress + vowel for vowel in toned for stress in ("", *_STRESSES.keys() & segments)}


def join_stress(form: Form, vowels: Collection[str]) -> Form:
    """Joins each stress mark to the next vowel."""
    joined, mark_at = list[str](), None
    for segment in form:
        if segment in _STRESSES:
            mark_at = len(joined)
        elif mark_at is not None and segment in vowels:
            segment, mark_at = joined.pop(mark_at) + segment, None
        joined.append(segment)
    return tuple(joined)


def split_stress(form: Form, onsets: Collection[Form], ignored: Collection[str] = ()) -> Form:
    """Moves each stress mark from its vowel to before the longest onset. An onset may span `ignored` symbols."""
    written: list[str] = []
    for segment in form:
        if (vowel := unstressed(segment)) != segment:
            starts = (i for i, earlier in enumerate(written) if earlier not in ignored)
            fitting = (i for i in starts if tuple(part for part in written[i:] if part not in ignored) in onsets)
            written.insert(next(fitting, len(written)), segment[0])
        written.append(vowel)
    return tuple(written)


def onsets(forms: Sequence[Form], vowels: Collection[str]) -> tuple[Form, ...]:
    """The onsets of stressed syllables. Empty if they would not put every stress mark back where it was."""
    found = {onset for form in forms for onset in _stressed_onsets(form, vowels)}
    if any(found):  # Any single consonant may be an onset too.
        consonants = {segment for form in forms for segment in form}.difference(vowels, _STRESSES, " .")
        found |= {(consonant,) for consonant in consonants}
    is_reversible = found and all(split_stress(join_stress(form, vowels), found) == form for form in forms)
    return tuple(sorted(found)) if is_reversible else ()


def _stressed_onsets(form: Form, vowels: Collection[str]) -> Iterable[Form]:
    for start in (i + 1 for i, segment in enumerate(form) if segment in _STRESSES):
        yield form[start : next((i for i in range(start, len(form)) if form[i] in vowels), start)]
