"""Codes each segment (letter or speech sound) as one character, and groups segments by their phonological features.

A *form* is a tuple of segments as the table spells them, such as ("t͡ʃ", "aː"). A *word* is the string of their codes,
on which rules can use string methods and regular expressions. It may also hold the special symbols below. A *feature
value* is a text such as "+voice", and a *natural class* is the set of segments that have a few given values.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from functools import cache, cached_property, lru_cache, partial

from upsynth_morph import sounds
from upsynth_morph.extended.saved import SegmentInventory
from upsynth_morph.extended.segments import prosody
from upsynth_morph.extended.segments.letters import join_digraphs
from upsynth_morph.lexicon import Form

MARKS = ("<#>", "<+>", "<=>", "<any>", *(f"<copy {part}>" for part in (1, 2, 3, "CV", "syllable", "stem")), "<moved>")
"""How programs name the special symbols. These have the lowest codes, so `code > MOVED` tests for a real segment."""
EDGE, SUFFIX, PREFIX, ANY, COPY_1, COPY_2, COPY_3, COPY_CV, COPY_SYLLABLE, COPY_STEM, MOVED = map(
    chr, range(len(MARKS))
)
"""The special symbols: a word's edge, the boundary before a suffix, the boundary after a prefix, a wildcard, six kinds
of reduplication, and movement (of a particle to the other end of the word, or of a segment past the next)."""

MOST_FEATURES = 3
"""The most feature values that describe one natural class."""
FEATURE_NAMES = {
    "voi": "voice", "son": "sonorant", "syl": "syllabic", "nas": "nasal", "cont": "continuant", "back": "back",
    "round": "round", "hi": "high", "lo": "low", "long": "long", "cor": "coronal", "lab": "labial",
    "strid": "strident", "cons": "consonantal", "ant": "anterior", "lat": "lateral", "delrel": "delayed",
    "distr": "distributed", "tense": "tense", "sg": "spread", "cg": "constricted",
    "tonal": "tonal", "hireg": "upper", "hitone": "raised",
}  # fmt: skip
"""PanPhon's features in full. Of two equally short descriptions of a class, the one with earlier features is shown."""
PLACE_FEATURES = ("labial", "anterior", "back", "coronal", "high", "distributed")
"""The features of a consonant's place of articulation, most important first."""
MANNER_FEATURES = ("syllabic", "sonorant", "nasal", "continuant", "lateral", "voice", "spread", "constricted", "long")
DEPENDENT_FEATURES = ("low", "tense", "distributed", "delayed", "strident", "anterior", "labial")
"""Features that often follow from others, so that a rule which changes another feature may change these too."""
DEPENDENT_DISCOUNT = 0.6
"""How much less than 1 a dependent feature counts in the distance between two segments."""

SegmentSet = frozenset[str]
"""A set of coded segments."""


class Alphabet:
    """The codes and the features of an inventory's segments. A segment that it has not seen gets a new code."""

    def __init__(self, inventory: SegmentInventory) -> None:
        self._inventory, self.features_of = inventory, inventory.features_of
        self._names = [*MARKS, *inventory.segments]
        self._codes = {name: chr(i) for i, name in enumerate(self._names)}
        self._digraphs = {"".join(parts): parts for parts in inventory.digraphs}
        self.counterparts = cache(self._counterparts)
        self.agreements = cache(self._agreements)
        self._distance = cache(self._feature_distance)
        self.size = len(self._names)
        """The number of codes, apart from those that are added later for new segments."""
        self.prefix_blocks_harmony = inventory.prefix_blocks_harmony
        self.segments = frozenset(self.encode(inventory.segments))
        self.vowels = frozenset(self.encode(inventory.vowels))
        self.harmony = tuple(frozenset(self.encode(vowels)) for vowels in inventory.harmony)
        self.tiers = {
            "segment": self.segments,
            "vowel": self.vowels,
            "consonant": self.segments - self.vowels,
            "harmonic": SegmentSet().union(*self.harmony),
        }
        """The sets along which a `Place` counts."""
        self.named_classes = self.tiers | {f"harmony {i}": vowels for i, vowels in enumerate(self.harmony, 1)}
        """The sets that a rule can name without features."""
        self.feature_values = {self._codes[name]: _feature_values(name, inventory) for name in inventory.segments}
        """Each segment's distinctive features, such as "+voice". Letters of a spelling have none."""

    def encode(self, form: Iterable[str]) -> str:
        return "".join(self._codes.get(segment) or self._add(segment) for segment in form)

    def decode(self, word: Iterable[str]) -> Form:
        return tuple([self._names[ord(code)] for code in word])

    def read(self, form: Form) -> str:
        """Encodes a whole form. Unlike `encode`, it first joins digraphs, and each stress mark to its vowel."""
        if self._digraphs:
            form = join_digraphs(form, self._inventory.digraphs)
        if self._inventory.onsets:
            form = prosody.join_stress(form, self._inventory.vowels)
        try:
            return "".join([self._codes[segment] for segment in form])
        except KeyError:
            return self.encode(form)

    def spell(self, word: str) -> Form:
        """Decodes a whole word, and puts each stress mark back before its syllable. It undoes `read`."""
        form = self.decode(word)
        if self._inventory.onsets:
            form = prosody.split_stress(form, self._inventory.onsets, MARKS)
        return tuple(part for name in form for part in self._digraphs.get(name, (name,))) if self._digraphs else form

    def _add(self, segment: str) -> str:
        self._codes[segment] = chr(len(self._names))
        self._names.append(segment)
        return self._codes[segment]

    @cached_property
    def segments_with(self) -> dict[str, SegmentSet]:
        """The segments that have each feature value. Features that distinguish no segments are left out."""
        values = [sign + name for name in (*FEATURE_NAMES.values(), *prosody.FEATURES) for sign in "+-"]
        members = {
            value: frozenset(code for code, own in self.feature_values.items() if value in own) for value in values
        }
        unused_prosody = {name for name in prosody.FEATURES if not members["+" + name]}
        return {
            value: segments
            for value, segments in members.items()
            if segments and segments != self.segments and value[1:] not in unused_prosody
        }

    @cached_property
    def dimensions(self) -> tuple[str, ...]:
        """What one segment can take from another in assimilation: a feature, its "place", its "tone", or "all"."""
        names = list(dict.fromkeys(value[1:] for value in self.segments_with))
        has_tone = any(name in prosody.TONES for name in names)
        return (*names, *(["place"] if names else []), *(["tone"] if has_tone else []), "all")

    @cached_property
    def symbols(self) -> dict[str, str]:
        """Each segment in IPA, as PanPhon spells it."""
        ipa = sounds.ARPABET if sounds.is_phonemic(self._inventory.sounds) else {}
        return {self._codes[name]: sounds.standard(ipa.get(name, name)) for name in self._inventory.segments}

    @cached_property
    def articulators(self) -> tuple[SegmentSet, ...]:
        """The labial consonants, the coronal ones and the dorsal ones."""
        labial, coronal, dorsal = (
            self.segments_with.get(value, SegmentSet()) - self.vowels for value in ("+labial", "+coronal", "+high")
        )
        return labial, coronal - labial, dorsal - coronal - labial

    def natural_class(self, values: Iterable[str]) -> SegmentSet:
        """Returns the segments that have all of these feature values."""
        return self.segments.intersection(*(self.segments_with[value] for value in values))

    @cached_property
    def natural_classes(self) -> dict[SegmentSet, tuple[str, ...]]:
        """Every set of segments that a few feature values pick out, with the fewest values that do so."""
        classes: dict[SegmentSet, tuple[str, ...]] = {self.segments: ()}
        for _ in range(MOST_FEATURES):
            for members, values in list(classes.items()):
                for value, others in self.segments_with.items():
                    classes.setdefault(members & others, (*values, value))
        return {members: values for members, values in classes.items() if members and values}

    def differ_only_in(self, old: str, new: str, features: Collection[str]) -> bool:
        """Returns whether two segments differ only in these features and dependent ones, as t and d do in voice."""
        differing = self.feature_values[old] ^ self.feature_values[new]
        return all(value[1:] in features or value[1:] in DEPENDENT_FEATURES for value in differing)

    def _counterparts(self, values: tuple[str, ...]) -> dict[str, str]:
        """Maps each segment that lacks these feature values to the most similar segment that has them."""
        outputs = sorted(self.natural_class(values))
        return {
            code: min(outputs, key=partial(self._distance, code))
            for code, own in self.feature_values.items()
            if own and outputs and code not in outputs
        }

    def _feature_distance(self, old: str, new: str) -> tuple[float, bool, bool]:
        """Returns the weighted count of differing feature values, and two tests that break ties.

        A tie goes to the same vowel with another tone or stress, since a diphthong has just the features of its start.
        Next it goes to a segment with the same diacritics.
        """
        differing = self.feature_values[old] ^ self.feature_values[new]
        dependent = sum(value[1:] in DEPENDENT_FEATURES for value in differing)
        old_name, new_name = self.decode(old + new)
        is_other_vowel = self._inventory.prosody_keeps_vowel and prosody.plain(old_name) != prosody.plain(new_name)
        return len(differing) - dependent * DEPENDENT_DISCOUNT, is_other_vowel, old_name[1:] != new_name[1:]

    def _agreements(self, dimensions: tuple[str, ...]) -> dict[tuple[str, str], str]:
        """Maps a target and a source to what the target becomes by assimilating in these dimensions, if it changes."""
        outputs, segments = {}, sorted(self.segments)
        features = [name for part in dimensions for name in (prosody.TONES if part == "tone" else (part,))]
        for source in segments:
            if "all" in features:
                mapping = dict.fromkeys(segments, source)
            else:
                of_source = self.feature_values[source]
                values = tuple(value for value in self.segments_with if value[1:] in features and value in of_source)
                pairs = self.counterparts(values).items()
                mapping = {old: new for old, new in pairs if self.differ_only_in(old, new, features)}
            for old in segments:
                new = mapping.get(old, old)
                if "place" in features:
                    new = self._at_place_of(new, source)
                if new != old:
                    outputs[old, source] = new
        return outputs

    def _at_place_of(self, old: str, source: str) -> str:
        """Returns the consonant with the manner of `old` whose place of articulation is nearest to that of `source`."""
        if old in self.vowels or source in self.vowels:
            return old
        if not (self.feature_values[old] and self.feature_values[source]):
            return old

        def distance(new: str) -> tuple[object, ...]:
            """Compares by each feature of place in turn. A tie goes to `old`, or else to what is most like it."""
            differing = {value[1:] for value in self.feature_values[new] ^ self.feature_values[source]}
            return *(name in differing for name in PLACE_FEATURES), new != old, self._distance(old, new)

        return min(self._same_manner[old], key=distance)

    @cached_property
    def _same_manner(self) -> dict[str, list[str]]:
        manners = {
            code: {value for value in values if value[1:] in MANNER_FEATURES}
            for code, values in self.feature_values.items()
        }
        return {code: [other for other in manners if manners[other] == manner] for code, manner in manners.items()}


def _feature_values(segment: str, inventory: SegmentInventory) -> frozenset[str]:
    """Returns a segment's values for PanPhon's features and, if it is a vowel, for tone and stress."""
    signs = sounds.features(prosody.unstressed(segment), inventory.sounds)
    values = frozenset(("+" if signs[key] > 0 else "-") + name for key, name in FEATURE_NAMES.items() if signs.get(key))
    return values | prosody.feature_values(segment) if "+syllabic" in values else values


@lru_cache(8)
def alphabet_of(inventory: SegmentInventory) -> Alphabet:
    """Returns the one alphabet of an inventory, so that all its users agree on the codes of new segments."""
    return Alphabet(inventory)
