"""Guesses that every tone moves one syllable along the word, as in many Bantu languages.

No form then shows a tone on the morpheme that it belongs to, so no candidate stem or affix has it there. The search
finds them in a copy of the table in which the shift has been undone.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from upsynth_morph.extended.rules.morphology import LEMMA, Morphology
from upsynth_morph.extended.rules.processes import process
from upsynth_morph.extended.rules.sound_rules import SoundRule
from upsynth_morph.extended.search.sound_rules.descent import prune_sound_rules
from upsynth_morph.extended.search.state.data import TrainingData
from upsynth_morph.extended.search.state.hypothesis import Hypothesis
from upsynth_morph.extended.segments.alphabet import Alphabet

_RIGHTWARD = ("V -> [αtone] < / _, once", "V -> [-hightone] / # C* _")
_LEFTWARD = ("V -> [αtone] > / _, once", "V -> [-hightone] / _ C* #")
"""Each vowel takes the tone of the one to its left (<) or right (>).

The vowel at the word's edge (#) has no such neighbour, and loses its own.
"""


class ToneShift(NamedTuple):
    """The sound rules of a shift in one direction."""

    rules: tuple[SoundRule, ...]
    inverse: Morphology
    """A program that has only the shift in the other direction."""

    def undo(self, form: str) -> str:
        return self.inverse.pronounce((form,), (), LEMMA).surface

    def applied_to(self, unshifted: Hypothesis, data: TrainingData) -> Hypothesis:
        """Turns a hypothesis about the forms before the shift into one about `data`, which has the real forms."""
        last = len(unshifted.morphology.sound_rules)
        morphology = unshifted.morphology.with_sound_rules(last, last, *self.rules)
        return prune_sound_rules(Hypothesis.of(data, morphology, unshifted.bases))


def tone_shifts(alphabet: Alphabet) -> Iterator[ToneShift]:
    """A shift in each direction, or none if the table has no high tone."""
    if "+hightone" in alphabet.segments_with:
        right, left = (tuple(process(alphabet, text) for text in texts) for texts in (_RIGHTWARD, _LEFTWARD))
        yield ToneShift(right, Morphology(sound_rules=left))
        yield ToneShift(left, Morphology(sound_rules=right))
