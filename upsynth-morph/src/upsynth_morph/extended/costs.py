"""The bits of a word's data under the extended grammar: its stem (the hidden input) and its forms (the noise).

A program derives all the forms of a word from its stem, and the result is a `Paradigm`. A form that matches it is
almost free, and any other is an *exception*, which pays for its edits. The program states the rate of exceptions and
two rates for stems, so some costs depend on it. A *segment* is a letter or a speech sound.
"""

from __future__ import annotations

from functools import cache
from itertools import pairwise
from math import log2
from typing import Any

from rapidfuzz.distance import Indel, Levenshtein

from upsynth_morph.extended.denotation import Paradigm
from upsynth_morph.extended.saved import SegmentInventory
from upsynth_morph.extended.segments import prosody
from upsynth_morph.extended.segments.alphabet import Alphabet
from upsynth_morph.lexicon import Form, Lexeme

USUAL_LENGTH = 3
"""Few stems have fewer segments than this."""
SHORT_STEM_BITS = 2.0
"""The surcharge for each segment by which a stem falls short of the usual length."""
PROSODY_BITS = 1.0
"""The surcharge on a vowel with tone or stress, so that a stem has none where a rule can predict it."""


def edit_distance(first: str, second: str) -> float:
    """Returns an edit distance in which an insertion or a deletion counts 1, and a substitution about 1.5."""
    return (Levenshtein.distance(first, second) + Indel.distance(first, second)) / 2


@cache
def _bernoulli_bits(rate: float) -> dict[bool, float]:
    """Returns the bits to say whether an event of this probability happened."""
    return {False: -log2(1 - rate), True: -log2(rate)}


class EditNoise:
    """Each form is flagged as regular or as an exception. An exception is coded as edits to what the rules give."""

    def __init__(self, inventory: SegmentInventory, alphabet: Alphabet) -> None:
        self._read, self._longest, self._segments = alphabet.read, inventory.longest, max(2, len(inventory.segments))

    def __call__(self, lexeme: Lexeme, paradigm: Paradigm) -> float:
        """Returns the bits of all a lexeme's forms. The lemma counts as one more form."""
        cells, rate = [*lexeme.forms.items(), (None, lexeme.citation)], paradigm.rates.exceptions
        return sum([self.form_bits(self._read(form), paradigm.surface(tag), rate) for tag, form in cells if form])

    def form_bits(self, form: str, output: str, rate: float) -> float:
        """Returns the bits of a form, given the rules' output and the rate of exceptions.

        An edit names a position and a segment, and one more bit says whether another edit follows.
        """
        if form == output:
            return _bernoulli_bits(rate)[False]
        positions = max(self._longest, len(output)) + 1
        return _bernoulli_bits(rate)[True] + log2(2 * positions * self._segments) * edit_distance(form, output)


class StemPrior:
    """Codes a stem as its length and then, from its end, whether each segment is a vowel and which one it is.

    Whether a segment is a vowel depends on the segment after it. If the inventory has no such statistics, or only one
    kind of segment, all segments cost the same.
    """

    def __init__(self, inventory: SegmentInventory, alphabet: Alphabet) -> None:
        self._longest, self._vowels, self._vowel_codes = inventory.longest, frozenset(inventory.vowels), alphabet.vowels
        consonants, vowels = len(inventory.segments) - len(self._vowels), len(self._vowels)
        self._vowel_shares = inventory.vowels_before if consonants and vowels else ()
        """The probability of a vowel before a consonant, and before a vowel. Empty if all segments cost the same."""
        self._prosodic = frozenset[str]()
        """The vowels that have a tone or stress."""
        self._consonant_bits = self._vowel_bits = log2(max(2, consonants + vowels))
        if self._vowel_shares:
            if inventory.sounds == "ipa":
                self._prosodic = frozenset(filter(prosody.has_tone_or_stress, inventory.vowels))
            vowel_weight = vowels - len(self._prosodic) * (1 - 2**-PROSODY_BITS)
            self._consonant_bits, self._vowel_bits = log2(consonants), log2(max(1, vowel_weight))
        # This normalises the lengths' weights. The 1 is shared by all stems longer than any form, at a bit a segment.
        self._length_bits = log2(1 + sum(2 ** -self._shortness_bits(n) for n in range(self._longest + 1)))

    def _shortness_bits(self, length: int) -> float:
        return SHORT_STEM_BITS * max(0, USUAL_LENGTH - length) if self._vowel_shares else 0.0

    def text_bits(self, segments: Form) -> float:
        """Returns the part of a stem's cost that does not depend on the program."""
        are_vowels = [segment in self._vowels for segment in segments]
        bits = self._length_bits + max(0, len(segments) - self._longest)
        bits += sum([self._vowel_bits if is_vowel else self._consonant_bits for is_vowel in are_vowels])
        if self._vowel_shares:
            bits += PROSODY_BITS * sum(map(self._prosodic.__contains__, segments)) if self._prosodic else 0.0
            bits += self._shortness_bits(len(segments))
            bits += sum([_bernoulli_bits(self._vowel_shares[after])[own] for own, after in pairwise(are_vowels)])
        return bits

    def drawn_bits(self, _: Any, paradigm: Paradigm) -> float:
        """Returns the part that depends on the program.

        It says which ending the lemma has, whether the stem has an inflection class, and whether it ends in a vowel.
        """
        base, rates = paradigm.base, paradigm.rates
        bits = log2(1 + len(paradigm.morphology.endings)) + _bernoulli_bits(rates.classed)[bool(base.lexical_class)]
        if base.text and self._vowel_shares:
            bits += _bernoulli_bits(rates.vowel_final)[base.text[-1] in self._vowel_codes]
        return bits
