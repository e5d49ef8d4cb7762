"""A form as the moves that spell it from its lemma, and the cues by which each move may be foreseen."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from upsynth_morph.extended.alphabet import COPY_1, EDGE, Alphabet
from upsynth_morph.extended.search.alignment import blocks

KEEP, DROP, STOP, DOUBLE = "keep", "drop", "stop", COPY_1
"""The moves that pass a letter of the lemma, the last move, and one that repeats a letter. Any other is a letter."""
PAD = EDGE * 5
CORE = (0, 1, 2, 3, 18)
"""The cues that every move depends on, by their place in those `behind` a state followed by those `around` it."""

Cues = tuple[str | int, ...]


class State(NamedTuple):
    """So many letters of the lemma are `passed`. `history` has k, d or + for each that was kept, dropped or added."""

    passed: int = 0
    made: str = ""
    history: str = ""

    def after(self, move: str, lemma: str) -> State:
        passed, made, history = self
        if move in (KEEP, DROP):
            return State(passed + 1, made + lemma[passed] * (move == KEEP), history + move[0])
        return State(passed, made + (made[-1:] if move == DOUBLE else move), history + "+")


class Speller:
    """It works from left to right or, if `step` is -1, on mirror images."""

    def __init__(self, alphabet: Alphabet, step: int) -> None:
        self.step, self._vowels = step, alphabet.vowels
        self._kinds = {ord(each): "CV"[each in alphabet.vowels] for each in alphabet.letters}
        self._kinds |= {ord(each): " " for each in alphabet.letters if not alphabet.decode(each)[0].strip(" -")}
        self._only_vowels, self._only_harmonic = (
            dict.fromkeys(map(ord, alphabet.letters - alphabet.tiers[tier])) for tier in ("vowel", "harmonic")
        )

    def moves(self, lemma: str, form: str) -> Iterator[tuple[State, str]]:
        """Each move, with the state in which it is made."""
        shared, state = blocks(lemma, form, self._vowels, min(1, len(lemma) // 3)), State()
        if self.step < 0:
            shared = [(len(lemma) - i - size, len(form) - j - size, size) for i, j, size in reversed(shared)]
        lemma, form = lemma[:: self.step], form[:: self.step]
        for i, j, size in [*shared, (len(lemma), len(form), 0)]:
            added = [DOUBLE if k and form[k] == form[k - 1] else form[k] for k in range(len(state.made), j)]
            for move in [*[DROP] * (i - state.passed), *added, *[KEEP] * size]:
                yield state, move
                state = state.after(move, lemma)
        yield state, STOP

    def whole(self, lemma: str) -> Cues:
        """The lemma's ends, vowels and size."""
        vowels, end, start = lemma.translate(self._only_vowels), (PAD + lemma)[-4:], (lemma + PAD)[:3]
        return (
            *end, end[-2:], end[-3:], *end[1:].translate(self._kinds), *start, start,
            vowels[:1], vowels[-1:], vowels[-2:-1], lemma.translate(self._only_harmonic)[-1:],
            min(4, len(vowels)), min(8, len(lemma)),
        )  # fmt: skip

    def around(self, lemma: str, passed: int) -> Cues:
        """The letters on each side of the next, and where that stands."""
        lemma = lemma[:: self.step]
        near, kinds = (PAD + lemma + PAD)[passed + 2 : passed + 10], lemma.translate(self._kinds)
        return (
            near[3], *near[:3], *near[4:], near[2:4], near[3:5], *near[1:7].translate(self._kinds),
            near[2] == near[3], near[3] == near[4],
            min(4, passed), min(8, len(lemma) - passed), min(4, kinds[passed:].count("V")),
            " " in kinds[:passed], " " in kinds[passed:],
        )  # fmt: skip

    def behind(self, state: State) -> Cues:
        """What has been made so far, and how."""
        _, made, history = state
        end, earlier, inner = (PAD + made)[-4:], history.rstrip("+"), history.strip("d+")
        vowels, kinds = made.translate(self._only_vowels), (PAD + made).translate(self._kinds)
        return (
            end[-1], history[-1:], history[-2:], min(10, len(history) - len(earlier)),
            history[-3:], *end[:-1], end[-2:], *kinds[-2:], min(3, kinds.count(" ")),
            vowels[-1:], min(3, len(vowels)), vowels.translate(self._only_harmonic)[-1:],
            earlier[-1:], "+" in inner, "d" in inner,
        )  # fmt: skip
