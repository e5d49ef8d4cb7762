"""What the hooks charge for a line. The searches know no cost but these, so they follow an override.

Each line is priced alone, as what it adds to an empty program. The core then scores the whole.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence

from upsynth import Objective
from upsynth_library.canvas import Piece, members
from upsynth_library.statements import Program, Statement
from upsynth_library.strokes import Drawing

FREE, FORBIDDEN = 1e-12, 1e9
"""The least and the greatest price, so that fewer free lines win, and fewer forbidden ones."""


def added(bits: float, before: float) -> float:
    """What something costs that takes a total from `before` to `bits`."""
    return min(max(round(bits - (before if before < math.inf else 0.0), 9), FREE), FORBIDDEN)


class Prices(dict[Piece, float]):
    """The bits of each piece of one drawing or part: those of its line or, if less, of leaving its strokes out."""

    def __init__(self, line: Callable[[Statement], float], omissions: Sequence[float] = ()) -> None:
        self._line, self._omissions = line, omissions

    @classmethod
    def of(cls, objective: Objective, drawing: Drawing, bits: Callable[[Program], float]) -> Prices:
        """`bits` is the cost of the drawing's program."""
        empty, blank = bits(()), objective.noise(drawing, {})
        omissions = [added(blank, objective.noise(drawing, {each: True})) for each in drawing if blank < math.inf]
        return cls(lambda line: added(bits((line,)), empty), omissions)

    def __missing__(self, piece: Piece) -> float:
        self[piece] = price = min(self._line(piece.statement), self._omission(piece))
        return price

    def _omission(self, piece: Piece) -> float:
        return sum(self._omissions[i] for i in members(piece.mask)) if self._omissions else math.inf

    def total(self, pieces: Iterable[Piece]) -> float:
        return math.fsum(map(self.__getitem__, pieces))

    def is_drawn(self, piece: Piece) -> bool:
        """Whether its line is worth writing."""
        return not self._omissions or self._line(piece.statement) <= self._omission(piece)
