"""What the learned stems say about a new one: how likely its spelling is, and which inflection class it suggests.

Both are Markov models with Witten-Bell smoothing. A stem is a `Base`, which has its segments twice: `whole` with the
lemma's ending, as in hablar, and `text` without it, as in habl. Its `lexical_class` is empty for the regular class.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from math import log2

from upsynth_morph.extended.rules.affixes import Base, Features
from upsynth_morph.extended.rules.morphology import Morphology
from upsynth_morph.extended.segments.alphabet import EDGE, Alphabet

ORDER = 3
"""The most segments or vowels that a prediction depends on."""
MOST_STEMS = 5_000
"""The models are fitted to the first so many stems."""


class _WittenBell:
    """Predicts an outcome from a context, backing off to ever shorter starts of that context."""

    def __init__(self, events: Sequence[tuple[str, Hashable]], outcomes: int) -> None:
        self._uniform, self._counts = 1 / outcomes, defaultdict[str, Counter[Hashable]](Counter)
        for context, outcome in events:
            for size in range(min(len(context), ORDER) + 1):
                self._counts[context[:size]][outcome] += 1

    def probability(self, context: str, outcome: Hashable, held_out: bool = False) -> float:
        """Returns the outcome's probability. With `held_out`, one such event is left out of the counts."""
        probability, removed = self._uniform, 1 if held_out else 0
        for size in range(min(len(context), ORDER) + 1):
            counts = self._counts.get(context[:size], Counter())
            own = counts[outcome] - removed
            # Holding out an outcome's only event removes that outcome too.
            if distinct := len(counts) - (removed if own == 0 else 0):
                probability = (own + distinct * probability) / (counts.total() - removed + distinct)
        return probability


class SpellingModel:
    """Prices a whole lemma from right to left, each segment given those that follow it."""

    def __init__(self, alphabet: Alphabet, bases: Sequence[Base]) -> None:
        events = [event for base in bases[:MOST_STEMS] for event in self._events(base)]
        self._model = _WittenBell(events, len(alphabet.segments) + 1)

    def _events(self, base: Base) -> list[tuple[str, Hashable]]:
        word = EDGE + base.whole + EDGE
        return [(word[i + 1 : i + 1 + ORDER], segment) for i, segment in enumerate(word[:-1])]

    def bits(self, base: Base) -> float:
        return -sum(log2(self._model.probability(*event)) for event in self._events(base))


class ClassModel:
    """Predicts a stem's inflection class from its last segments, its last vowels, its first segments, or nothing.

    It takes the cue that best predicts each learned stem's class from the other stems. If no affix depends on a
    class, the classes only mark exceptions to sound rules, such as loans, and their frequencies alone are used.
    """

    def __init__(self, alphabet: Alphabet, morphology: Morphology, bases: Sequence[Base]) -> None:
        def nothing(base: Base) -> str:
            return ""

        def last_segments(base: Base) -> str:
            return base.whole[::-1]

        def last_vowels(base: Base) -> str:
            return "".join(segment for segment in base.text[::-1] if segment in alphabet.vowels)

        def first_segments(base: Base) -> str:
            return base.text

        bases, cues = bases[:MOST_STEMS], [nothing, last_segments, last_vowels, first_segments]
        self.classes = list(dict.fromkeys(base.lexical_class for base in bases))
        tested = {name for slot in morphology.slots for affix in slot.affixes for name in affix.guard.features}
        has_inflection_classes = any(features & tested for features in self.classes)
        models: dict[Callable[[Base], str], _WittenBell] = {
            cue: _WittenBell([(cue(base), base.lexical_class) for base in bases], len(self.classes))
            for cue in (cues if has_inflection_classes else cues[:1])
        }

        def held_out_bits(cue: Callable[[Base], str]) -> float:
            return -sum(log2(models[cue].probability(cue(base), base.lexical_class, True)) for base in bases)

        self._cue = min(models, key=held_out_bits)
        self._model = models[self._cue]

    def bits(self, base: Base, inflection_class: Features) -> float:
        return -log2(self._model.probability(self._cue(base), inflection_class))
