"""Segments as single characters, so that a word is a string, and the classes that they fall into."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from functools import cache, cached_property, lru_cache, partial

from upsynth_morph import sounds
from upsynth_morph.extended import prosody
from upsynth_morph.extended.saved import Inventory
from upsynth_morph.lexicon import Form

MARKS = ("<#>", "<+>", "<=>", "<any>", *(f"<copy {each}>" for each in (1, 2, 3, "CV", "syllable", "stem")), "<moved>")
EDGE, SUFFIX, PREFIX, ANY, COPY_1, COPY_2, COPY_3, COPY_CV, COPY_SYLLABLE, COPY_STEM, MOVED = map(
    chr, range(len(MARKS))
)
"""A word's edge, the boundaries before a suffix and after a prefix, a wildcard, what an affix may copy, and a
move: of a particle to the other end of the word, or of a segment past the next."""

MOST_FEATURES = 3
"""In the description of one natural class."""
FEATURE_NAMES = {
    "voi": "voice", "son": "sonorant", "syl": "syllabic", "nas": "nasal", "cont": "continuant", "back": "back",
    "round": "round", "hi": "high", "lo": "low", "long": "long", "cor": "coronal", "lab": "labial",
    "strid": "strident", "cons": "consonantal", "ant": "anterior", "lat": "lateral", "delrel": "delayed",
    "distr": "distributed", "tense": "tense", "sg": "spread", "cg": "constricted",
}  # fmt: skip
"""PanPhon's features in words. Of two descriptions that are as short, the one with earlier features is shown."""
PLACE = ("labial", "anterior", "back", "coronal", "high", "distributed")
"""The features of a consonant's place, weightiest first."""
MANNER = ("syllabic", "sonorant", "nasal", "continuant", "lateral", "voice", "spread", "constricted", "long")
SLIGHT = ("low", "tense", "distributed", "delayed", "strident", "anterior", "labial")
"""Features that often follow from others, so that a change of one other may take them along."""

Letters = frozenset[str]


class Alphabet:
    """Codes segments, and gives a new code to one that it has not seen."""

    def __init__(self, inventory: Inventory) -> None:
        self._inventory, self.features_of = inventory, inventory.features_of
        self._segments = [*MARKS, *inventory.segments]
        self._codes = {segment: chr(i) for i, segment in enumerate(self._segments)}
        self.counterparts = cache(self._counterparts)
        self._gap = cache(self._new_gap)
        self.agreements = cache(self._agreements)
        self.size = len(self._segments)
        self.letters = frozenset(self.encode(inventory.segments))
        self.vowels = frozenset(self.encode(inventory.vowels))
        self.harmony = tuple(frozenset(self.encode(each)) for each in inventory.harmony)
        self.tiers = {"segment": self.letters, "vowel": self.vowels, "consonant": self.letters - self.vowels}
        self.tiers["harmonic"] = frozenset().union(*self.harmony)
        self.groups = self.tiers | {f"harmony {i + 1}": each for i, each in enumerate(self.harmony)}
        """The sets that a rule can name."""
        self.prefixes_bar = inventory.sounds == "letters" or inventory.edition == 1
        """Whether the search for an earlier vowel ends at a prefix, which in spelling may be a word of its own."""
        self.values = {self._codes[each]: _values(each, inventory) for each in inventory.segments}
        """Each letter's distinctive features, such as "+voice"."""

    def encode(self, form: Iterable[str]) -> str:
        return "".join(self._codes.get(segment) or self._add(segment) for segment in form)

    def decode(self, word: Iterable[str]) -> Form:
        return tuple([self._segments[ord(code)] for code in word])

    def read(self, form: Form) -> str:
        """A whole form, as the rules see it."""
        if self._inventory.onsets:
            form = prosody.folded(form, self._inventory.vowels)
        try:
            return "".join([self._codes[segment] for segment in form])
        except KeyError:
            return self.encode(form)

    def spell(self, word: str) -> Form:
        """Undoes `read`."""
        form = self.decode(word)
        return prosody.unfolded(form, self._inventory.onsets, MARKS) if self._inventory.onsets else form

    def _add(self, segment: str) -> str:
        self._codes[segment] = chr(len(self._segments))
        self._segments.append(segment)
        return self._codes[segment]

    @cached_property
    def having(self) -> dict[str, Letters]:
        """The letters with each value of a feature that tells some apart."""
        names = [sign + name for name in (*FEATURE_NAMES.values(), *prosody.FEATURES) for sign in "+-"]
        found = {name: frozenset(code for code, values in self.values.items() if name in values) for name in names}
        used = {name: members for name, members in found.items() if members and members != self.letters}
        return {
            name: members for name, members in used.items() if name[1:] not in prosody.FEATURES or found["+" + name[1:]]
        }

    @cached_property
    def dimensions(self) -> tuple[str, ...]:
        """What one segment can take from another: a feature, its place or tone, or all that it is."""
        names = dict.fromkeys(value[1:] for value in self.having)
        return (*names, *["place"] * bool(names), *["tone"] * (not names.keys().isdisjoint(prosody.TONES)), "all")

    @cached_property
    def symbols(self) -> dict[str, str]:
        """Each letter in IPA, as PanPhon spells it."""
        spellings = sounds.ARPABET if sounds.is_phonemic(self._inventory.sounds) else {}
        return {self._codes[each]: sounds.standard(spellings.get(each, each)) for each in self._inventory.segments}

    @cached_property
    def articulators(self) -> tuple[Letters, ...]:
        """The consonants that are made with the lips, with the blade of the tongue, and with its body."""
        lips, blade, body = (
            self.having.get(value, Letters()) - self.vowels for value in ("+labial", "+coronal", "+high")
        )
        return lips, blade - lips, body - blade - lips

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
        return {
            code: min(outputs, key=partial(self._gap, code))
            for code, values in self.values.items()
            if values and outputs and code not in outputs
        }

    def _new_gap(self, old: str, new: str) -> tuple[float, bool]:
        differing, marks = self.values[old] ^ self.values[new], [self._segments[ord(code)][1:] for code in (old, new)]
        slight = sum(value[1:] in SLIGHT for value in differing) if self._inventory.edition > 1 else 0
        return len(differing) - slight * 0.6, marks[0] != marks[1]

    def is_sound(self, old: str, new: str, names: Collection[str]) -> bool:
        """Whether two letters differ in these features and slight ones alone. A counterpart may be a poor one."""
        return all(value[1:] in names or value[1:] in SLIGHT for value in self.values[old] ^ self.values[new])

    def _agreements(self, dimensions: tuple[str, ...]) -> dict[tuple[str, str], str]:
        """What a letter becomes when it takes these from a second letter, wherever that is a change."""
        found, letters = {}, sorted(self.letters)
        names = [name for each in dimensions for name in (prosody.TONES if each == "tone" else (each,))]
        for source in letters:
            if "all" in names:
                mapping = dict.fromkeys(letters, source)
            else:
                own = (value for value in self.having if value[1:] in names and value in self.values[source])
                pairs = self.counterparts(tuple(own)).items()
                mapping = {old: new for old, new in pairs if self.is_sound(old, new, names)}
            for old in letters:
                new = mapping.get(old, old)
                if (new := self._placed(new, source) if "place" in names else new) != old:
                    found[old, source] = new
        return found

    def _placed(self, old: str, source: str) -> str:
        """The consonant of the same manner that is made nearest to where another consonant is."""
        if old in self.vowels or source in self.vowels or not (self.values[old] and self.values[source]):
            return old

        def gap(new: str) -> tuple[object, ...]:
            apart = {value[1:] for value in self.values[new] ^ self.values[source]}
            return *(name in apart for name in PLACE), new != old, self._gap(old, new)

        return min(self._alike[old], key=gap)

    @cached_property
    def _alike(self) -> dict[str, list[str]]:
        manners = {code: {each for each in values if each[1:] in MANNER} for code, values in self.values.items()}
        return {code: [other for other in manners if manners[other] == own] for code, own in manners.items()}


def _values(segment: str, inventory: Inventory) -> frozenset[str]:
    signs = sounds.features(prosody.unstressed(segment), inventory.sounds)
    values = frozenset("-+"[signs[key] > 0] + name for key, name in FEATURE_NAMES.items() if signs.get(key))
    return values | prosody.values(segment) if inventory.edition > 1 and "+syllabic" in values else values


@lru_cache(8)
def alphabet_of(inventory: Inventory) -> Alphabet:
    return Alphabet(inventory)
