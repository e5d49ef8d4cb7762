"""Describes a word form as the edit actions that write it from its lemma, for a neural transducer to predict.

This is the transition system of Makarov, Ruzsics and Clematide (2017). For example, try -> tried is COPY, COPY, DELETE,
insert i, insert e, insert d, STOP. A word is a string with one character for each segment (sound or letter).

The `*_values` methods are the feature templates: each position of the tuple that they return is one template. Saved
transducers refer to templates by position and to actions by name, so neither may change.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from upsynth_morph.extended.alignment import matching_blocks
from upsynth_morph.extended.segments.alphabet import COPY_1, EDGE, Alphabet

COPY, DELETE, STOP, DOUBLE = "keep", "drop", "stop", COPY_1
"""The named actions. `DOUBLE` repeats the last segment that was written. Any other action is a segment to insert."""
PAD = EDGE * 5
"""Word-edge symbols, so that a window near the end of a word keeps its width."""
ESSENTIAL_TEMPLATES = (0, 1, 2, 3, 18)
"""The templates that dropout spares, by their position in `output_values` followed by `input_values`."""

Values = tuple[str | int, ...]
"""A value for each of some feature templates."""


class TransducerState(NamedTuple):
    """How far the writing of a form has got."""

    read: int = 0
    """The number of the lemma's segments that have been copied or deleted."""
    written: str = ""
    history: str = ""
    """One character for each action so far: k for a copy, d for a deletion and + for an insertion."""

    def after(self, action: str, lemma: str) -> TransducerState:
        """Returns the state after any action but `STOP`."""
        read, written, history = self
        if action == COPY:
            return TransducerState(read + 1, written + lemma[read], history + "k")
        if action == DELETE:
            return TransducerState(read + 1, written, history + "d")
        inserted = written[-1:] if action == DOUBLE else action
        return TransducerState(read, written + inserted, history + "+")


class TransitionSystem:
    """Works from left to right if `direction` is 1, and on reversed words if it is -1."""

    def __init__(self, alphabet: Alphabet, direction: int) -> None:
        self.direction, self._vowels = direction, alphabet.vowels
        # Tables for `str.translate`. The first gives a word's shape, as in "CVC CV". The others delete segments.
        self._shapes = {ord(code): "V" if code in alphabet.vowels else "C" for code in alphabet.segments}
        self._shapes |= {ord(code): " " for code in alphabet.segments if not alphabet.decode(code)[0].strip(" -")}
        self._only_vowels = dict.fromkeys(map(ord, alphabet.segments - alphabet.vowels))
        self._only_harmonic = dict.fromkeys(map(ord, alphabet.segments - alphabet.tiers["harmonic"]))

    def actions(self, lemma: str, form: str) -> Iterator[tuple[TransducerState, str]]:
        """Yields each action that writes `form`, with the state in which it is taken. This is the oracle."""
        unreliable_end = min(1, len(lemma) // 3)  # A longer lemma's last segment may match a suffix by chance.
        shared, state = matching_blocks(lemma, form, self._vowels, unreliable_end), TransducerState()
        if self.direction < 0:
            shared = [(len(lemma) - i - size, len(form) - j - size, size) for i, j, size in reversed(shared)]
        lemma, form = lemma[:: self.direction], form[:: self.direction]
        for in_lemma, in_form, size in [*shared, (len(lemma), len(form), 0)]:
            deletions = [DELETE] * (in_lemma - state.read)
            new_positions = range(len(state.written), in_form)
            insertions = [DOUBLE if at and form[at] == form[at - 1] else form[at] for at in new_positions]
            for action in [*deletions, *insertions, *[COPY] * size]:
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
        window = (PAD + lemma + PAD)[read + 2 : read + 10]  # Three segments, the next one at [3], and four more.
        shape = lemma.translate(self._shapes)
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
