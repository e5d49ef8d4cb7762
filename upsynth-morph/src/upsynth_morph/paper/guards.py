"""The conditions with which `grammar=paper` chooses a suffix, by the last segment (sound or letter) of a stem.

A guard is a tuple of properties, all of which the segment must have. For example, ("coronal", "stop") holds for T and
D, after which the English past takes /IH D/. The properties are those of Ellis and others (2015), who define them for
ARPAbet. `sounds` names the notation of the segments: "letters", "ipa", "arpabet" or "cmudict".
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache
from itertools import product

from upsynth_morph.sounds import features, is_phonemic, standard

FeatureGuard = tuple[str, ...]

GUARD_BITS = 4
"""The fixed cost of a guard: one bit for each of the four features, to say whether it is tested."""
FEATURES = (
    ("voiced", "unvoiced"),
    ("labial", "coronal", "dorsal"),
    ("stop", "fricative", "nasal", "liquid", "glide"),
    ("sibilant",),
)
"""The values of voicing, place, manner and sibilancy."""
_ARPABET = {
    "unvoiced": "P T K F TH S SH HH CH",
    "labial": "P B F V M W",
    "coronal": "T D TH DH S Z SH ZH CH JH N L R",
    "dorsal": "K G NG HH Y",
    "stop": "P B T D K G",
    "fricative": "F V TH DH S Z SH ZH HH",
    "nasal": "M N NG",
    "liquid": "L R",
    "glide": "W Y",
    "sibilant": "S Z SH ZH CH JH",
}


@cache
def properties(segment: str, sounds: str) -> frozenset[str]:
    """Returns what a guard may say of a segment. A letter has no features, so its one property is its own name."""
    if sounds == "letters":
        return frozenset([segment])
    if not is_phonemic(sounds):
        return _ipa_properties(segment)
    found = frozenset(name for name, phonemes in _ARPABET.items() if segment in phonemes.split())
    return found if "unvoiced" in found else found | {"voiced"}


def _ipa_properties(segment: str) -> frozenset[str]:
    """Derives the properties from PanPhon's features. As in ARPAbet, a vowel has only voicing."""
    if not (signs := features(segment, "ipa")):
        return frozenset()
    positive, spelling = {name for name, sign in signs.items() if sign > 0}, standard(segment)
    voicing = "voiced" if "voi" in positive else "unvoiced"
    if "syl" in positive and "cons" not in positive:
        return frozenset([voicing])
    place = "coronal" if "cor" in positive else "labial" if "lab" in positive else "dorsal"
    sibilancy = "sibilant" if set(spelling) & set("szʃʒʂʐɕʑ") else None
    return frozenset(filter(None, [voicing, place, _manner(spelling[0], positive), sibilancy]))


def _manner(symbol: str, positive: set[str]) -> str | None:
    """Returns a consonant's manner, from its base symbol and its positive features. An affricate has none."""
    if "nas" in positive:
        return "nasal"
    if symbol in "hɦʔ":  # PanPhon counts the glottals as sonorants.
        return "stop" if symbol == "ʔ" else "fricative"
    if "son" in positive:
        return "liquid" if "cons" in positive or symbol in "ɹɻ" else "glide"
    if "cont" in positive:
        return "fricative"
    return None if "delrel" in positive else "stop"


def priced_guards(alphabet: Sequence[str], sounds: str) -> dict[FeatureGuard, float]:
    """Returns the guards and their bits. Of several that select the same segments, it keeps only the cheapest."""
    if sounds == "letters":
        return {(letter,): GUARD_BITS + math.log2(len(alphabet)) for letter in alphabet}
    bits = {value: math.log2(len(values)) for values in FEATURES for value in values}
    guards = [tuple(filter(None, values)) for values in product(*(("", *values) for values in FEATURES))]
    cheapest: dict[frozenset[str], FeatureGuard] = {}
    for guard in sorted(guards, key=lambda guard: (sum(bits[value] for value in guard), len(guard))):
        selected = frozenset(segment for segment in alphabet if properties(segment, sounds).issuperset(guard))
        cheapest.setdefault(selected, guard)
    return {guard: GUARD_BITS + sum(bits[value] for value in guard) for members, guard in cheapest.items() if members}
