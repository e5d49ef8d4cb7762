"""Tone and stress as features of a vowel. In IPA a stress mark stands before its syllable, so it is moved first."""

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


def values(vowel: str) -> frozenset[str]:
    marks = unicodedata.normalize("NFD", vowel)
    return frozenset("-+"[mark in marks] + name for mark, name in (_ACCENTS | _STRESSES).items())


def is_marked(vowel: str) -> bool:
    return any(value[0] == "+" for value in values(vowel))


def unstressed(segment: str) -> str:
    return segment.lstrip("".join(_STRESSES)) or segment


def variants(vowels: Sequence[str], segments: Collection[str]) -> set[str]:
    """Each vowel with each tone that any has, and each stress mark among `segments`, since a rule may give it those."""
    parts = [unicodedata.normalize("NFD", vowel) for vowel in vowels]
    accents = {"", *(mark for part in parts for mark in part if mark in _ACCENTS)}
    found = set()
    for part in parts:
        plain = "".join(mark for mark in part if mark not in _ACCENTS)
        cut = len(plain.rstrip("ːˑ:"))
        found |= {unicodedata.normalize("NFC", plain[:cut] + accent + plain[cut:]) for accent in accents}
    return {mark + each for each in {*found, *vowels} for mark in ("", *_STRESSES.keys() & segments)}


def folded(form: Form, vowels: Collection[str]) -> Form:
    """With each stress mark joined to the next vowel."""
    found, waiting = list[str](), None
    for segment in form:
        if segment in _STRESSES:
            waiting = len(found)
        elif waiting is not None and segment in vowels:
            segment, waiting = found.pop(waiting) + segment, None
        found.append(segment)
    return tuple(found)


def unfolded(form: Form, onsets: Collection[Form], passed: Collection[str] = ()) -> Form:
    """With each stress mark before the longest onset that its vowel has. Segments that are `passed` do not count."""
    found: list[str] = []
    for segment in form:
        if (vowel := unstressed(segment)) != segment:
            starts = (i for i, each in enumerate(found) if each not in passed)
            fitting = (i for i in starts if tuple(each for each in found[i:] if each not in passed) in onsets)
            found.insert(next(fitting, len(found)), segment[0])
        found.append(vowel)
    return tuple(found)


def onsets(forms: Sequence[Form], vowels: Collection[str]) -> tuple[Form, ...]:
    """What stands between a stress mark and its vowel. Nothing if that does not tell where every mark belongs."""
    found = {run for form in forms for run in _runs(form, vowels)}
    if any(found):
        found |= {
            (each,) for form in forms for each in form if each not in vowels and each not in (*_STRESSES, " ", ".")
        }
    is_exact = found and all(unfolded(folded(form, vowels), found) == form for form in forms)
    return tuple(sorted(found)) if is_exact else ()


def _runs(form: Form, vowels: Collection[str]) -> Iterable[Form]:
    for start in (i + 1 for i, segment in enumerate(form) if segment in _STRESSES):
        yield form[start : next((i for i in range(start, len(form)) if form[i] in vowels), start)]
