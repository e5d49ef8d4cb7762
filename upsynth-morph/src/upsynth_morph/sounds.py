"""Splits text into segments and joins them again, and looks up the segments' distinctive features in PanPhon.

A segment is a letter or a speech sound, and a form is a tuple of segments. The argument `sounds` names the notation:
"letters" for spelling, "ipa" for the International Phonetic Alphabet, and "arpabet" or "cmudict" for English phonemes
such as `W AO K`. For example, the IPA text "t͡ʃaːkʰ" has the three segments t͡ʃ, aː and kʰ.
"""

from __future__ import annotations

import csv
import re
import sys
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

import regex

from upsynth_morph.lexicon import Form

SOUNDS = ("letters", "ipa", "arpabet", "cmudict")
SPACE = " "

ARPABET = dict(
    pair.split("=")
    for pair in """AA=ɑ AE=æ AH=ʌ AO=ɔ AW=a AY=a B=b CH=t͡ʃ D=d DH=ð EH=ɛ ER=ɜ˞ EY=e F=f G=ɡ HH=h IH=ɪ IY=i JH=d͡ʒ K=k
    L=l M=m N=n NG=ŋ OW=o OY=ɔ P=p R=ɹ S=s SH=ʃ T=t TH=θ UH=ʊ UW=u V=v W=w Y=j Z=z ZH=ʒ""".split()  # noqa: SIM905
)
"""Each phoneme with the IPA segment that gives it features. A diphthong has those of its start."""

_PANPHON_SPELLING = str.maketrans(
    {"ʦ": "t͡s", "ʣ": "d͡z", "ʧ": "t͡ʃ", "ʤ": "d͡ʒ", "ʨ": "t͡ɕ", "ʥ": "d͡ʑ", "ɚ": "ə˞", "ɝ": "ɜ˞"}
    | {"g": "ɡ", ":": "ː", "\N{COMBINING DOUBLE BREVE BELOW}": "\N{COMBINING DOUBLE INVERTED BREVE}"}
)
_TIE = "\N{COMBINING DOUBLE INVERTED BREVE}"
_STRESS = "ˈˌ"
_TONE_LEVELS = {
    symbol: level for symbols in ("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹", "₀₁₂₃₄₅₆₇₈₉") for level, symbol in enumerate(symbols)
} | {symbol: level for level, symbol in enumerate("˩˨˧˦˥", 1)}
"""Tone numerals and Chao's tone letters. A contour is a sequence of levels."""
_TONE_FEATURES = {1: (-1, -1), 2: (-1, 1), 4: (1, -1), 5: (1, 1)}
"""The register and the pitch within it, from the lowest level to the highest. Other levels have neither."""
_SEGMENT = regex.compile(rf"[ {_STRESS}]|.(?:(?![ {_STRESS}])(?:[\p{{Mn}}\p{{Lm}}:˞]|(?<=[{_TIE}\u035c]).))*")
"""An IPA segment: a space, a stress mark, or a symbol with its diacritics and any symbol that is tied to it."""
_LONGEST_SEGMENT = 4
"""The most IPA symbols that a user writes as one segment: a stress mark and a triphthong."""
_SINGLE_SYMBOL_SHARE = 0.6
"""Spaces separate segments, and not words, only if this share of what lies between them is a single symbol."""
_FIRST_CJK = "\u2e80"
"""From here on, Unicode's characters are whole syllables or words."""
_SIGNS = {"-": -1, "0": 0, "+": 1}
HANGUL = re.compile("[가-힣]+")


def is_phonemic(sounds: str) -> bool:
    """Returns whether the segments are ARPAbet phonemes."""
    return sounds in ("arpabet", "cmudict")


def split(text: str, sounds: str) -> Form:
    """Returns the segments of a text. Raises ValueError if ARPAbet is expected and a symbol is not ARPAbet."""
    if is_phonemic(sounds):
        return tuple(map(_phoneme, text.split()))
    text = unicodedata.normalize("NFC", SPACE.join(text.split()))
    if sounds == "ipa":
        return _split_ipa(text)
    # A Hangul syllable is several letters, and an affix may be one of them.
    return letters(HANGUL.sub(lambda found: unicodedata.normalize("NFD", found[0]), text))


def letters(text: str) -> Form:
    """Splits text into characters. They are interned, so that a large table holds each letter once."""
    return tuple(text) if text.isascii() else tuple(map(sys.intern, text))


def are_spaced(texts: Sequence[str]) -> bool:
    """Returns whether these forms have a space after each segment, as `w ɔ k t` has, and not just between words."""
    parts = [part for text in texts for part in text.split()]
    if sum(SPACE in text for text in texts) <= len(texts) / 2 or all(text.isupper() for text in texts):
        return False  # Capitals are ARPAbet.
    single = sum(len(_split_ipa(part.lstrip(_STRESS))) <= 1 and part < _FIRST_CJK for part in parts)
    return single >= len(parts) * _SINGLE_SYMBOL_SHARE and all(
        len(_split_ipa(part)) <= _LONGEST_SEGMENT for part in parts
    )


def unspaced(text: str) -> str:
    """Removes the spaces between segments, and CLDF's + between morphs. `_` or `#` becomes a space between words."""
    return "".join(SPACE if part in ("_", "#") else part for part in text.split() if part != "+").strip() or text


def join(form: Iterable[str], sounds: str) -> str:
    """Returns segments as text. It is the reverse of `split`."""
    if is_phonemic(sounds):
        return " ".join("#" if segment == SPACE else segment for segment in form)
    return unicodedata.normalize("NFC", "".join(form))


def _phoneme(symbol: str) -> str:
    """Returns an ARPAbet symbol without its stress digit. CMUdict writes one vowel as AH0 or IH0, so both give IH."""
    phoneme = "IH" if symbol.upper() == "AH0" else symbol.upper().rstrip("012")
    if phoneme not in ARPABET and symbol != "#":
        raise ValueError(f"{symbol!r} is not an ARPAbet phoneme")
    return SPACE if symbol == "#" else phoneme


def _split_ipa(text: str) -> Form:
    return tuple(map(sys.intern, _SEGMENT.findall(text)))


@cache
def standard(segment: str) -> str:
    """Returns an IPA segment as PanPhon spells it, which is the same for ʧ and t͡ʃ."""
    return unicodedata.normalize("NFD", segment).translate(_PANPHON_SPELLING)


def split_like(text: str, sounds: str, alphabet: Iterable[str]) -> Form:
    """Splits a text, and spells each IPA segment as `alphabet` does: ʧ becomes t͡ʃ if the alphabet has that."""
    spelling = {standard(segment): segment for segment in alphabet} if sounds == "ipa" else {}
    return tuple(spelling.get(standard(segment), segment) for segment in split(text, sounds))


@cache
def features(segment: str, sounds: str) -> Mapping[str, int]:
    """Returns PanPhon's features, each +1, -1 or 0. Letters and unknown symbols have none.

    A diacritic that PanPhon does not know on this base, such as a tone mark, leaves the features as they were.
    """
    if sounds == "letters":
        return {}
    names, table = _feature_table()
    if segment in _TONE_LEVELS:
        register, pitch = _TONE_FEATURES.get(_TONE_LEVELS[segment], (0, 0))
        return dict.fromkeys(names, 0) | {"tonal": 1, "hireg": register, "hitone": pitch}
    spelling = standard(ARPABET.get(segment, "") if is_phonemic(sounds) else segment)
    known = next((spelling[:end] for end in range(len(spelling), 0, -1) if spelling[:end] in table), "")
    if not known:
        return {}
    for diacritic in spelling[len(known) :]:
        if known + diacritic in table:
            known += diacritic
    return {name: _SIGNS[sign] for name, sign in zip(names, table[known], strict=True)}


@cache
def _feature_table() -> tuple[list[str], dict[str, list[str]]]:
    # PanPhon's own loader takes seconds in every worker, most of them to import pandas.
    table = Path(str(distribution("panphon").locate_file("panphon/data/ipa_all.csv"))).read_text(encoding="utf-8")
    (_, *names), *rows = csv.reader(table.splitlines())
    return names, {unicodedata.normalize("NFD", segment): signs for segment, *signs in rows}
