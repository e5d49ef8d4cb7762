"""Chooses the pieces of text that are worth trying as constants in a program that makes random choices.

The observations are samples from the program, so they need not share any long piece. The candidates are instead the
commonest short substrings: for "abab", "ab" and "ababc", they start with "a", "b" and "ab". A `Text` hole is the place
of such a constant, with its alphabet and its longest length.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from upsynth._engines.search.generative.tuning import TUNING
from upsynth._engines.search.values import Hints
from upsynth._language.holes import Text

FRAGMENT_WEIGHT = 0.3
"""What a piece counts for if it is always part of the same longer one, as a letter of a word may be."""
ALPHABET_RANK = 3
"""The whole alphabet comes after so many of the commonest pieces, for a function that picks one of its symbols."""


class CommonPieces(Hints):
    """The hints that the search takes from some observed values, with the commonest short pieces as their text."""

    def __init__(self, values: Sequence[Any]) -> None:
        super().__init__(values)
        self._common: dict[Text, list[Any]] = {}

    def pieces(self, hole: Text, every: bool = False) -> list[Any]:
        if hole not in self._common:
            counts = Counter(piece for strings in self.strings for string in strings for piece in _short_pieces(string))
            ranked = _ranked(counts)
            ranked.insert(min(len(hole.alphabet), ALPHABET_RANK), hole.alphabet)
            possible = (piece for piece in ranked if hole.symbols.issuperset(piece))
            spelled = dict.fromkeys(map(hole.spell, possible))
            self._common[hole] = [piece for piece in spelled if hole.cost(piece) < math.inf][: TUNING.pieces]
        return self._common[hole]


def _short_pieces(string: Any) -> list[Any]:
    lengths = range(1, TUNING.longest_piece + 1)
    return [string[start : start + length] for length in lengths for start in range(len(string) - length + 1)]


def _ranked(counts: Counter[Any]) -> list[Any]:
    """Returns the pieces, common and short ones first. One that occurs only inside a longer one comes later."""
    fragments = {part for piece in counts for part in (piece[1:], piece[:-1]) if counts[part] == counts[piece]}

    def worth(piece: Any) -> float:
        return counts[piece] / math.sqrt(len(piece)) * (FRAGMENT_WEIGHT if piece in fragments else 1)

    return sorted(counts, key=worth, reverse=True)
