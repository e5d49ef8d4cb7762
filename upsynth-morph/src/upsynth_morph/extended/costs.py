"""The noise model and the prior: what forms and stems cost."""

from __future__ import annotations

from functools import cache
from itertools import pairwise
from math import log2
from typing import Any

from rapidfuzz.distance import Indel, Levenshtein

from upsynth_morph.extended import prosody
from upsynth_morph.extended.alphabet import Alphabet
from upsynth_morph.extended.meaning import Paradigm
from upsynth_morph.extended.saved import Inventory
from upsynth_morph.lexicon import Form, Lexeme

USUAL_LENGTH, SHORT_BITS = 3, 2.0
"""Few stems are shorter than this, so each segment less costs so many bits more."""
MARK_BITS = 1.0
"""What a vowel costs more for having a tone or stress, so that a stem has none where a rule can tell it."""


def distance(a: str, b: str) -> float:
    """Edits from one string to the other. A substitution counts more than an insertion, and less than two."""
    return (Levenshtein.distance(a, b) + Indel.distance(a, b)) / 2


@cache
def _flag_bits(rate: float) -> tuple[float, float]:
    return -log2(1 - rate), -log2(rate)


class Noise:
    """Each form is flagged as regular or not. An exception is coded as edits to what the rules give."""

    def __init__(self, inventory: Inventory, alphabet: Alphabet) -> None:
        self._read, self._longest, self._segments = alphabet.read, inventory.longest, max(2, len(inventory.segments))

    def __call__(self, lexeme: Lexeme, paradigm: Paradigm) -> float:
        """The lemma counts as one more form."""
        cells, rate = [*lexeme.forms.items(), (None, lexeme.citation)], paradigm.rates.exceptions
        return sum([self.form_bits(self._read(form), paradigm.surface(tag), rate) for tag, form in cells if form])

    def form_bits(self, form: str, output: str, rate: float) -> float:
        """An edit names a place and a segment, and one more bit tells whether another follows."""
        if form == output:
            return _flag_bits(rate)[0]
        places = max(self._longest, len(output)) + 1
        return _flag_bits(rate)[1] + log2(2 * places * self._segments) * distance(form, output)


class StemCode:
    """A stem is its length and then, from its end, whether each segment is a vowel and which one it is."""

    def __init__(self, inventory: Inventory, alphabet: Alphabet) -> None:
        self._longest, self._vowels, self._codes = inventory.longest, frozenset(inventory.vowels), alphabet.vowels
        sizes = len(inventory.segments) - len(self._vowels), len(self._vowels)
        self._shares = inventory.vowels_before if all(sizes) else ()
        lengths = (2 ** -(SHORT_BITS * max(0, USUAL_LENGTH - n) * bool(self._shares)) for n in range(self._longest + 1))
        self._length_bits = log2(1 + sum(lengths))
        has_marks = bool(self._shares) and inventory.sounds == "ipa"
        self._marked = frozenset(filter(prosody.is_marked, inventory.vowels if has_marks else ()))
        weights = sizes[0], sizes[1] - len(self._marked) * (1 - 2**-MARK_BITS)
        self._which = [log2(max(1, weight) if self._shares else max(2, sum(sizes))) for weight in weights]

    def text_bits(self, segments: Form) -> float:
        """Of all but whether the last segment is a vowel, for which the program has a rate."""
        kinds = [each in self._vowels for each in segments]
        bits = self._length_bits + max(0, len(kinds) - self._longest) + sum([self._which[k] for k in kinds])
        if self._shares:
            bits += MARK_BITS * sum(map(self._marked.__contains__, segments)) if self._marked else 0.0
            bits += SHORT_BITS * max(0, USUAL_LENGTH - len(kinds))
            bits += sum([_flag_bits(self._shares[after])[kind] for kind, after in pairwise(kinds)])
        return bits

    def drawn_bits(self, _: Any, paradigm: Paradigm) -> float:
        """What the program has a say in: the lemma's ending, whether there is a class, and the last segment's kind."""
        text, rates = paradigm.base.text, paradigm.rates
        bits = log2(1 + len(paradigm.morphology.endings)) + _flag_bits(rates.marked)[bool(paradigm.base.marks)]
        return bits + (_flag_bits(rates.open_stems)[text[-1] in self._codes] if text and self._shares else 0.0)
