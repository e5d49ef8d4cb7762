"""A form as the edit actions that write it from its lemma, and the feature templates that predict the next action.

This is the transition system of Makarov, Ruzsics and Clematide (2017): copy a segment of the lemma, delete one, insert
a segment, or stop. Saved transducers number the templates and name the actions, so neither may change.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from upsynth_morph.extended.alignment import matching_blocks
from upsynth_morph.extended.segments.alphabet import COPY_1, EDGE, Alphabet

COPY, DELETE, STOP, DOUBLE = "keep", "drop", "stop", COPY_1
"""The named actions. `DOUBLE` repeats the last segment that was written. Any other action is a segment to insert."""
PAD = EDGE * 5
ESSENTIAL_TEMPLATES = (0, 1, 2, 3, 18)
"""The templates that dropout spares, by their position in `output_values` followed by `input_values`."""

Values = tuple[str | int, ...]
"""A value for each of some feature templates."""


class TransducerState(NamedTuple):
    read: int = 0
    """The number of the lemma's segments that have been copied or deleted."""
    written: str = ""
    history: str = ""
    """One character for each action so far: k for a copy, d for a deletion and + for an insertion."""

    def after(self, action: str, lemma: str) -> TransducerState:
        read, written, history = self
        if action in (COPY, DELETE):
            return TransducerState(read + 1, written + lemma[read] * (action == COPY), history + action[0])
        return TransducerState(read, written + (written[-1:] if action == DOUBLE else action), history + "+")


class TransitionSystem:
    """Works from left to right if `direction` is 1, and on reversed words if it is -1."""

    def __init__(self, alphabet: Alphabet, direction: int) -> None:
        self.direction, self._vowels = direction, alphabet.vowels
        # These three are tables for `str.translate`.
        self._shapes = {ord(code): "V" if code in alphabet.vowels else "C" for code in alphabet.segments}
        self._shapes |= {ord(code): " " for code in alphabet.segments if not alphabet.decode(code)[0].strip(" -")}
        self._only_vowels = dict.fromkeys(map(ord, alphabet.segments - alphabet.vowels))
        self._only_harmonic = dict.fromkeys(map(ord, alphabet.segments - alphabet.tiers["harmonic"]))

    def actions(self, lemma: str, form: str) -> Iterator[tuple[TransducerState, str]]:
        """The oracle: each action that writes `form`, with the state in which it is taken."""
        shared, state = matching_blocks(lemma, form, self._vowels, min(1, len(lemma) // 3)), TransducerState()
        if self.direction < 0:
            shared = [(len(lemma) - i - size, len(form) - j - size, size) for i, j, size in reversed(shared)]
        lemma, form = lemma[:: self.direction], form[:: self.direction]
        for i, j, size in [*shared, (len(lemma), len(form), 0)]:
            inserted = [DOUBLE if k and form[k] == form[k - 1] else form[k] for k in range(len(state.written), j)]
            for action in [*[DELETE] * (i - state.read), *inserted, *[COPY] * size]:
                yield state, action
                state = state.after(action, lemma)
        yield state, STOP

    def lemma_values(self, lemma: str) -> Values:
        """Describes the whole lemma: its ends, its vowels and its length."""
        vowels, end, start = lemma.translate(self._only_vowels), (PAD + lemma)[-4:], (lemma + PAD)[:3]
        return (
            *end, end[-2:], end[-3:], *end[1:].translate(self._shapes), *start, start,
            vowels[:1], vowels[-1:], vowels[-2:-1], lemma.translate(self._only_harmonic)[-1:],
            min(4, len(vowels)), min(8, len(lemma)),
        )  # fmt: skip

    def input_values(self, lemma: str, read: int) -> Values:
        """Describes the lemma's next segment: the window around it, and where in the lemma it stands."""
        lemma = lemma[:: self.direction]
        window, shape = (PAD + lemma + PAD)[read + 2 : read + 10], lemma.translate(self._shapes)
        return (
            window[3], *window[:3], *window[4:], window[2:4], window[3:5], *window[1:7].translate(self._shapes),
            window[2] == window[3], window[3] == window[4],
            min(4, read), min(8, len(lemma) - read), min(4, shape[read:].count("V")),
            " " in shape[:read], " " in shape[read:],
        )  # fmt: skip

    def output_values(self, state: TransducerState) -> Values:
        """Describes what has been written so far, and the last actions."""
        _, written, history = state
        end, before_insertions, inner = (PAD + written)[-4:], history.rstrip("+"), history.strip("d+")
        vowels, shape = written.translate(self._only_vowels), (PAD + written).translate(self._shapes)
        return (
            end[-1], history[-1:], history[-2:], min(10, len(history) - len(before_insertions)),
            history[-3:], *end[:-1], end[-2:], *shape[-2:], min(3, shape.count(" ")),
            vowels[-1:], min(3, len(vowels)), vowels.translate(self._only_harmonic)[-1:],
            before_insertions[-1:], "+" in inner, "d" in inner,
        )  # fmt: skip
