"""Segments as single characters, so that a word is a string, and the classes that they fall into."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache, cached_property, partial

from upsynth_morph import sounds
from upsynth_morph.extended.saved import Inventory
from upsynth_morph.lexicon import Form

MARKS = ("<#>", "<+>", "<=>", "<any>", "<copy 1>", "<copy 2>", "<copy 3>", "<copy stem>", "<moved>")
EDGE, SUFFIX, PREFIX, ANY, COPY_1, COPY_2, COPY_3, COPY_STEM, MOVED = map(chr, range(len(MARKS)))
"""A word's edge, the boundaries before a suffix and after a prefix, a wildcard, what an affix may copy, and a
particle's move to the other end of the word."""

MOST_FEATURES = 3
"""In the description of one natural class."""
FEATURE_NAMES = {
    "voi": "voice", "son": "sonorant", "syl": "syllabic", "nas": "nasal", "cont": "continuant", "back": "back",
    "round": "round", "hi": "high", "lo": "low", "long": "long", "cor": "coronal", "lab": "labial",
    "strid": "strident", "cons": "consonantal", "ant": "anterior", "lat": "lateral", "delrel": "delayed",
    "distr": "distributed", "tense": "tense", "sg": "spread", "cg": "constricted",
}  # fmt: skip
"""PanPhon's features in words. Of two descriptions that are as short, the one with earlier features is shown."""

Letters = frozenset[str]


class Alphabet:
    """Codes segments, and gives a new code to one that it has not seen."""

    def __init__(self, inventory: Inventory) -> None:
        self.features_of = inventory.features_of
        self._segments = [*MARKS, *inventory.segments]
        self._codes = {segment: chr(i) for i, segment in enumerate(self._segments)}
        self.counterparts = cache(self._counterparts)
        self.size = len(self._segments)
        self.letters = frozenset(self.encode(inventory.segments))
        self.vowels = frozenset(self.encode(inventory.vowels))
        self.harmony = tuple(frozenset(self.encode(each)) for each in inventory.harmony)
        self.tiers = {"segment": self.letters, "vowel": self.vowels, "consonant": self.letters - self.vowels}
        self.tiers["harmonic"] = frozenset().union(*self.harmony)
        self.groups = self.tiers | {f"harmony {i + 1}": each for i, each in enumerate(self.harmony)}
        """The sets that a rule can name."""
        self.values = {self._codes[each]: _values(each, inventory.sounds) for each in inventory.segments}
        """Each letter's distinctive features, such as "+voice"."""

    def encode(self, form: Iterable[str]) -> str:
        return "".join(self._codes.get(segment) or self._add(segment) for segment in form)

    def decode(self, word: Iterable[str]) -> Form:
        return tuple(self._segments[ord(code)] for code in word)

    def _add(self, segment: str) -> str:
        self._codes[segment] = chr(len(self._segments))
        self._segments.append(segment)
        return self._codes[segment]

    @cached_property
    def having(self) -> dict[str, Letters]:
        """The letters with each value of a feature that tells some apart."""
        names = [sign + name for name in FEATURE_NAMES.values() for sign in "+-"]
        found = {name: frozenset(code for code, values in self.values.items() if name in values) for name in names}
        return {name: members for name, members in found.items() if members and members != self.letters}

    def natural_class(self, values: Iterable[str]) -> Letters:
        return self.letters.intersection(*(self.having[value] for value in values))

    @cached_property
    def natural_classes(self) -> dict[Letters, tuple[str, ...]]:
        """Every set that a few features pick out, with its shortest description."""
        found: dict[Letters, tuple[str, ...]] = {self.letters: ()}
        for _ in range(MOST_FEATURES):
            for members, values in list(found.items()):
                for value, others in self.having.items():
                    found.setdefault(members & others, (*values, value))
        return {members: values for members, values in found.items() if members and values}

    def _counterparts(self, change: tuple[str, ...]) -> dict[str, str]:
        """For each letter that lacks these values, the most similar letter that has them."""
        outputs = sorted(self.natural_class(change))

        def gap(old: str, new: str) -> tuple[int, bool]:
            marks = [self._segments[ord(code)][1:] for code in (old, new)]
            return len(self.values[old] ^ self.values[new]), marks[0] != marks[1]

        return {
            code: min(outputs, key=partial(gap, code))
            for code, values in self.values.items()
            if values and outputs and code not in outputs
        }


def _values(segment: str, kind: str) -> frozenset[str]:
    signs = sounds.features(segment, kind)
    return frozenset("-+"[signs[key] > 0] + name for key, name in FEATURE_NAMES.items() if signs.get(key))
