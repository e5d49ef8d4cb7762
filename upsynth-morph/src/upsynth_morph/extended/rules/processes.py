"""A catalogue of phonological processes that recur across languages, such as final devoicing. These cost few bits.

A process is a text such as `[-sonorant] -> [-voice] / _ #`, which says what changes, to what, and in which context.
`V`, `C`, `N`, `G` and `X` are a vowel, a consonant, a nasal, a glide and any segment. `#` is a word's edge, `+` an
affix's boundary, `]σ` a syllable's end, and `[αvoice]` an assimilation. A change of features skips a segment unless the
language has a counterpart that differs in just those features. Models save the text, so none may go or change its
meaning.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache, lru_cache

from upsynth_morph import sounds
from upsynth_morph.extended.rules.affixes import Guard
from upsynth_morph.extended.rules.notation import as_conditions, parse_context
from upsynth_morph.extended.rules.sound_rules import (
    Agreement,
    SegmentPairs,
    SoundRule,
)
from upsynth_morph.extended.saved import Place
from upsynth_morph.extended.segments.alphabet import ANY, EDGE, Alphabet, SegmentSet

_OBSTRUENT, _STOP, _FRICATIVE = "[-sonorant]", "[-sonorant -continuant]", "[-sonorant +continuant]"
_VOICED_STOP, _RESONANT = "[-sonorant -continuant +voice]", "[+sonorant +voice -syllabic]"
_HIGH, _MID, _FRONT = "[+syllabic +high]", "[+syllabic -high -low]", "[-consonantal -back -low]"
_HIGH_FRONT, _SIBILANT, _DENTAL = (
    "[-consonantal -back +high]",
    "[+strident +coronal]",
    "[-continuant -nasal +coronal -delayed]",
)
_CODA = "_ #; _ ]σ; _ C"
_ACCENTS = ("stress", "hightone")
"""An acute often marks stress."""

FAMILIES: tuple[tuple[float, str, str], ...] = (
    # Voicing and other laryngeal features.
    (4, f"{_OBSTRUENT} -> [-voice]; {_STOP} -> [-voice]", "_ #; _ ]σ; [-voice] _; _ [-voice]"),
    (2, f"{_OBSTRUENT} -> [αvoice] >; {_OBSTRUENT} -> [αvoice αspread] >", f"_ {_OBSTRUENT}; _ C"),
    (1, f"{_OBSTRUENT} -> [αvoice] <", f"C _; C + _; {_OBSTRUENT} _"),
    (2, f"{_STOP} -> [+voice]; {_OBSTRUENT} -> [+voice]", "N _; V _ V; [+sonorant] _ V; V _ + V; _ [-sonorant +voice]"),
    (1, "C -> [-spread]; C -> [-voice -spread]; C -> [-spread -constricted]", _CODA),
    # Assimilation of place and manner.
    (3, "N -> [αplace] >; [+nasal +coronal] -> [αplace] >", f"_ C; _ + C; _ {_OBSTRUENT}; _ {_STOP}"),
    (1, f"{_STOP} -> [+nasal +sonorant +voice]; l -> n", "_ N; N _"),
    (0.5, "V -> [+nasal]", "_ N ]σ; _ N; N _"),
    (1, "C -> [αall] >; [+coronal] -> [αall] >; N -> [αall] >", f"_ + C; _ {_RESONANT}; _ [+coronal]"),
    (0.5, "C -> [αall] <; [+coronal] -> [αall] <", f"C + _; {_RESONANT} _; N _"),
    (
        2,
        "k ɡ x -> t͡ʃ d͡ʒ ʃ; t d s z -> t͡ʃ d͡ʒ ʃ ʒ; [+coronal -high] -> [+high]; C -> [+high]; t d -> s z; "
        "k ɡ x -> t͡ʃ ʒ ʃ; t d -> t͡s d͡z",
        f"_ {_HIGH_FRONT}; _ {_FRONT}; _ j",
    ),
    # Weakening and hardening.
    (
        2,
        f"b d ɡ d͡ʒ -> β ð ɣ ʒ; {_VOICED_STOP} -> [+continuant]; {_STOP} -> [+continuant]; p t k -> f θ x",
        "V _ V; [+continuant] _ V; V _; [+continuant] _",
    ),
    (1, "s -> r; l -> r; d -> r; t d -> ɾ ɾ; s -> h; d -> l; p k -> w j", "V _ V; V _ + V; V + _ V"),
    (1, "β v l r ɣ w j z ʒ -> b b d d ɡ b d͡ʒ d͡z d͡ʒ; [-sonorant] -> [-continuant]; h -> p", "N _"),
    (1, "[-sonorant +coronal] -> t; N -> n; N -> ŋ; l -> w; l -> o; s -> h; [-sonorant -continuant] -> ʔ", _CODA),
    # Loss of consonants.
    (3, "C -> ∅", "_, if doubled; _ ]σ, if doubled; _ #, if doubled; C X _, if doubled"),
    (
        4,
        f"C -> ∅; {_STOP} -> ∅; {_DENTAL} -> ∅; [+coronal] -> ∅; {_RESONANT} -> ∅",
        "_ #; C _ #; C _ C; C + _; # _ C; _ C; C _ ]σ; _ C ]σ; _ s; _ ]σ",
    ),
    (0.5, f"{_STOP} -> ∅", "_ #, if homorganic; _ ]σ, if homorganic"),
    (1, "N -> ∅", f"_ {_RESONANT}; _ {_FRICATIVE}; _ N; _ ]σ; _ #; _ [-voice]"),
    (0.5, f"[-voice] -> ∅; {_VOICED_STOP} -> ∅", "N _; N _ #"),
    (1, "G -> ∅; {k ɡ ɣ} -> ∅; {h ʔ} -> ∅; C -> ∅", "V _ V; V _ + V; C _ ]σ; _ [+syllabic +high]"),
    # Vowels that meet, and vowels that are lost.
    (4, f"V -> ∅; [+syllabic -high] -> ∅; {_HIGH} -> ∅", "_ V; V _; _ + V; V + _; _, if doubled"),
    (2, f"V -> ∅; {_HIGH} -> ∅; [+syllabic -long] -> ∅", "_ #; V C _ C V; V C _ C + V; V C* V C* _ #; V C* _ #"),
    (1, f"{_HIGH} -> [-syllabic]; i e u o -> j j w w", "_ V; _ + V; V _"),
    (0.5, "G -> [+syllabic]; i u -> e o", "C _ ]σ; a _"),
    # Insertion.
    (
        4,
        "∅ -> ə; ∅ -> i; ∅ -> e; ∅ -> a; ∅ -> ɨ; ∅ -> u; ∅ -> ɪ; ∅ -> o",
        f"C _ C ]σ; C _ C #; C _ C C; C C _ C; C + _ C; # C _ C; C _ {_RESONANT} ]σ; # _ C C; C _ #; "
        f"{_SIBILANT} _ {_SIBILANT}; {_DENTAL} _ {_DENTAL}",
    ),
    (2, "∅ -> j; ∅ -> w; ∅ -> ʔ; ∅ -> h; ∅ -> n; ∅ -> t", f"V + _ V; V _ V; {_HIGH} _ V; # _ V"),
    (1, "∅ -> j", "[+syllabic -back] + _ V; [+syllabic -back] _ V"),
    (1, "∅ -> w", "[+syllabic +round] + _ V; [+syllabic +round] _ V"),
    # Length.
    (2, "V -> [-long]", "_ C ]σ; _ C C; _ #; _ C #; _ V"),
    (1, "V -> [+long]", "_ ]σ; _ #; _ N C; _ [-sonorant +voice] #; C G _; _ + V"),
    # The quality of vowels.
    (
        4,
        f"V -> [αback] <; V -> [αback αround] <; {_HIGH} -> [αround] <; V -> [αround] <; {_HIGH} -> [αback αround] <; "
        "V -> [αall] <; [+syllabic -low] -> [αhigh] <; V -> [αtense] <",
        "_, in a suffix; _",
    ),
    (
        1,
        "V -> [αback] >; [+syllabic -low] -> [αhigh] >; V -> [αround] >; V -> [αall] >; V -> [αtense] >",
        "_; _, in a prefix",
    ),
    (1, f"{_MID} -> [+high]; V -> [+high]", f"_ #; _ C* {_HIGH}; _ C #; _ N; {_HIGH} C* _"),
    (1, f"{_HIGH} -> [-high]", f"_ #; {_MID} C* _; _ C* {_MID}; _ C ]σ"),
    (0.5, "V -> [-back]", f"_ C* {_HIGH_FRONT}; _ C* [-back]; [-back] C* _"),
    (0.5, "V -> [+round]", "[+round] C* _; _ C* [+round]"),
    # Stress and tone.
    *(
        family
        for accent in _ACCENTS
        for family in (
            (0.5, f"[-{accent}] -> ə; [-{accent} -high -low] -> a; [-{accent} -high -low] -> [+high]", "_"),
            (0.5, f"[-{accent}] -> ∅", "V C _ C V; _ #; _ V; V _"),
            (1, f"V -> [+{accent}]", "_ C* V C* #; _ C* #; # C* _"),
            (0.5, f"V -> [-{accent}]", f"_ C* [+{accent}]; [+{accent}] C* _; _ C* #"),
        )
    ),
    (
        0.5,
        "V -> [+hightone]",
        "[+hightone] C* _, once; [+hightone] C* _; [+hightone] C* _ C* V, once; [+hightone] C* _ C* V",
    ),
    (0.5, "V -> [αhightone] <; V -> [αtone] <", "_, once; _, in a suffix"),
)
"""Each family has a weight, changes, and contexts in which any of them may happen. Both lists have the likeliest first.
An agreement is with the segment or vowel before (`<`), or after (`>`)."""

_TOKEN = re.compile(r"\[.*?\]|\{.*?\}|\S+")
_SHORTHANDS = {"N": "[+nasal -syllabic]", "G": "[-syllabic -consonantal +voice]"}
_TIERS = {"X": "segment", "V": "vowel", "C": "consonant"}


@cache
def weights() -> dict[str, float]:
    """Returns the prior weight of every process, by its text."""
    found: dict[str, float] = {}
    for weight, changes, contexts in FAMILIES:
        for change, change_share in _shares(changes):
            for context_text, context_share in _shares(contexts):
                text = f"{change} / {context_text}"
                found[text] = found.get(text, 0.0) + weight * change_share * context_share
    return found


@cache
def context_weights() -> dict[str, float]:
    """Returns the total weight of the processes in each context. Any other change is likelier in these contexts too."""
    found: dict[str, float] = {}
    for text, weight in weights().items():
        if (context_text := text.split(" / ")[1]) != "_" and not context_text.endswith(", once"):
            found[context_text] = found.get(context_text, 0.0) + weight
    return found


def _shares(listed: str) -> Iterator[tuple[str, float]]:
    """Yields the items of a list that is separated by semicolons, with weights that fall by Zipf's law and sum to 1."""
    items = listed.split("; ")
    total = sum(1 / (rank + 2) for rank in range(len(items)))
    return ((item, 1 / (rank + 2) / total) for rank, item in enumerate(items))


def process(alphabet: Alphabet, text: str) -> SoundRule:
    """Parses a process. The rule has no pairs if the alphabet lacks what it changes or makes."""
    change, context_text = text.split(" / ")
    pairs, agreement = _change(alphabet, change)
    return SoundRule(alphabet, pairs, guard_of(alphabet, context_text), agreement, context_text.endswith(", once"))


@lru_cache(8)
def processes(alphabet: Alphabet) -> dict[str, SoundRule]:
    """Returns the processes that can apply to this alphabet, by their text."""
    rules = {text: process(alphabet, text) for text in weights()}
    return {text: rule for text, rule in rules.items() if rule.pairs and all(rule.context.values())}


@lru_cache(1 << 10)
def _segment_class(alphabet: Alphabet, token: str) -> SegmentSet:
    """Returns the alphabet's segments that a token such as `#`, `V`, `[-voice]`, `s` or `{h ʔ}` stands for."""
    token = _SHORTHANDS.get(token, token)
    if token == "#":
        return frozenset(EDGE)
    if token in _TIERS:
        return alphabet.tiers[_TIERS[token]]
    names = set(token.strip("[]{}").split())
    if token[0] == "[":
        return frozenset(code for code, values in alphabet.feature_values.items() if names <= values)
    return frozenset(code for code, symbol in alphabet.symbols.items() if symbol in map(sounds.standard, names))


@lru_cache(1 << 10)
def _change(alphabet: Alphabet, text: str) -> tuple[SegmentPairs, Agreement | None]:
    """Parses the part of a process before its slash, into pairs of an old and a new segment, and any assimilation."""
    olds, news = (_TOKEN.findall(side) for side in text.split(" -> "))
    targets = [""] if olds == ["∅"] else sorted(_segment_class(alphabet, olds[0]))
    if news == ["∅"]:
        return tuple((old, "") for old in targets), None
    if not news[0].startswith("["):
        sources = [targets] if len(olds) == 1 else [_segment_class(alphabet, token) for token in olds]
        outputs = [min(_segment_class(alphabet, token), default=None) for token in news]
        pairs = ((old, new) for group, new in zip(sources, outputs, strict=True) if new for old in group if old != new)
        return tuple(sorted(pairs)), None
    values = tuple(news[0].strip("[]").split())
    features = tuple(value[1:] for value in values)
    if values[0].startswith("α"):
        tier = "vowel" if alphabet.vowels.issuperset(targets) else "segment"
        agreement = Agreement(Place("left" if news[1] == "<" else "right", tier, 1), features)
        return tuple((old, ANY) for old in targets if set(features) <= set(alphabet.dimensions)), agreement
    counterparts = alphabet.counterparts(values) if set(values) <= alphabet.segments_with.keys() else {}
    pairs = ((old, counterparts[old]) for old in targets if old in counterparts)
    return tuple(pair for pair in pairs if alphabet.differ_only_in(*pair, features)), None


@lru_cache(1 << 10)
def guard_of(alphabet: Alphabet, text: str) -> Guard:
    """Parses the part of a process after its slash."""

    def segments_of(place: Place, token: str) -> SegmentSet | None:
        return None if token == "X" else _segment_class(alphabet, token) & (alphabet.tiers[place.tier] | {EDGE})

    frame, *notes = text.split(", ")
    return Guard(conditions=as_conditions(parse_context(alphabet, [_TOKEN.findall(frame)], notes, segments_of)))


def narrowed(guard: Guard, conditions: tuple[tuple[int, SegmentSet], ...]) -> Guard:
    """Adds conditions to a guard. Two conditions on one place are intersected."""
    both = dict(guard.conditions)
    for place, segments in conditions:
        both[place] = both.get(place, segments) & segments
    return guard._replace(conditions=tuple(sorted(both.items())))
