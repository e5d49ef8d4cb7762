"""Guards on a stem's last segment. A guard is a tuple of properties, all of which the segment must have."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache
from itertools import product

from upsynth_morph.sounds import features, is_phonemic, standard

FeatureGuard = tuple[str, ...]

GUARD_BITS = 4
FEATURES = (
    ("voiced", "unvoiced"),
    ("labial", "coronal", "dorsal"),
    ("stop", "fricative", "nasal", "liquid", "glide"),
    ("sibilant",),
)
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
    """What a guard may say of a segment. A letter has no features, so its one property is to be itself."""
    if sounds == "letters":
        return frozenset([segment])
    if not is_phonemic(sounds):
        return _ipa_properties(segment)
    found = frozenset(name for name, phonemes in _ARPABET.items() if segment in phonemes.split())
    return found if "unvoiced" in found else found | {"voiced"}


def _ipa_properties(segment: str) -> frozenset[str]:
    """The ARPAbet classes, from PanPhon's features. As there, affricates have no manner and vowels only voicing."""
    has = {name for name, sign in features(segment, "ipa").items() if sign > 0}
    if not features(segment, "ipa"):
        return frozenset()
    found = {"voiced" if "voi" in has else "unvoiced"}
    if "syl" in has and "cons" not in has:
        return frozenset(found)
    found.add("coronal" if "cor" in has else "labial" if "lab" in has else "dorsal")
    spelling = standard(segment)
    if "nas" in has:
        found.add("nasal")
    elif spelling[0] in "hɦʔ":  # PanPhon counts the glottals as sonorants.
        found.add("stop" if spelling[0] == "ʔ" else "fricative")
    elif "son" in has:
        found.add("liquid" if "cons" in has or spelling[0] in "ɹɻ" else "glide")
    elif "cont" in has or "delrel" not in has:
        found.add("fricative" if "cont" in has else "stop")
    if set(spelling) & set("szʃʒʂʐɕʑ"):
        found.add("sibilant")
    return frozenset(found)


def priced_guards(alphabet: Sequence[str], sounds: str) -> dict[FeatureGuard, float]:
    """Each guard's bits. Of those that pick out the same segments, only the cheapest can be in a best program."""
    if sounds == "letters":
        return {(letter,): GUARD_BITS + math.log2(len(alphabet)) for letter in alphabet}
    bits = {value: math.log2(len(values)) for values in FEATURES for value in values}
    guards = [tuple(filter(None, values)) for values in product(*(("", *values) for values in FEATURES))]
    cheapest: dict[frozenset[str], FeatureGuard] = {}
    for guard in sorted(guards, key=lambda guard: (sum(bits[value] for value in guard), len(guard))):
        cheapest.setdefault(
            frozenset(segment for segment in alphabet if properties(segment, sounds).issuperset(guard)), guard
        )
    return {guard: GUARD_BITS + sum(bits[value] for value in guard) for members, guard in cheapest.items() if members}
