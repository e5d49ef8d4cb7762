"""The state of the search for a library: every drawing and part, with its program and the lines it could use."""

from __future__ import annotations

import math
import time
from collections.abc import Container, Iterable, Iterator
from functools import cached_property
from itertools import takewhile
from typing import TypeVar

from upsynth_library.canvas import Canvas, Piece
from upsynth_library.cover import cover
from upsynth_library.drawing.loops import folded, loops_among
from upsynth_library.outlines import Outline, Signature, alignments, outline
from upsynth_library.statements import PRIMITIVES, Statement
from upsynth_library.strokes import Drawing

T = TypeVar("T")


class Sheet:
    """Strokes to be drawn at a cost of `weight` a line: a drawing or, if it has a `name`, a part's body."""

    def __init__(self, canvas: Canvas, weight: float, name: str = "") -> None:
        self.canvas, self.weight, self.name = canvas, weight, name
        self.program = canvas.singles()
        self.options: dict[str, dict[int, Piece]] = {name: {} for name in PRIMITIVES}
        self.offer(self.program)

    @cached_property
    def outline(self) -> Outline:
        return outline(self.canvas, self.canvas.everything)

    def offer(self, pieces: Iterable[Piece]) -> None:
        for piece in pieces:
            self.options.setdefault(piece.statement.draw, {}).setdefault(piece.mask, piece)

    def may_call(self, part: Sheet) -> bool:
        """A part calls only smaller ones, so none calls itself."""
        return not self.name or len(part.canvas.strokes) < len(self.canvas.strokes)

    def shortest(self, parts: Container[str], without: str = "") -> list[Piece]:
        """The shortest program among the options."""
        usable = (
            each for name, each in self.options.items() if name != without and (name in parts or name in PRIMITIVES)
        )
        return cover(self.canvas.everything, (piece for each in usable for piece in each.values()))

    def call(self, part: Sheet, mask: int) -> Piece | None:
        """The call that draws the strokes of `mask` with the part, if they are a copy of it."""
        target = outline(self.canvas, mask)
        for scale, rotate in alignments(part.outline, target, self.canvas) if self.may_call(part) else ():
            statement = Statement(part.name, scale, rotate)
            move = target.centre - part.outline.centre * statement.factor
            found = self.canvas.find(part.canvas.strokes, statement.factor, move)
            if not mask & ~found:
                return Piece(found, statement._replace(move=move))
        return None


class Book:
    """`parts` is the library as it stands. A part that leaves is remembered, with its matches, in case it returns."""

    def __init__(self, drawings: list[Sheet], w: float, deadline: float = math.inf) -> None:
        self.drawings, self.w, self._deadline = drawings, w, deadline
        self.parts: dict[str, Sheet] = {}
        self.known: dict[Signature, dict[str, Sheet]] = {}
        self.shapes: dict[str, Drawing] = {}

    def __iter__(self) -> Iterator[Sheet]:
        return iter([*self.drawings, *self.parts.values()])

    @property
    def loss(self) -> float:
        return sum(sheet.weight * len(sheet.program) for sheet in self)

    def in_time(self, steps: Iterable[T]) -> Iterator[T]:
        """The steps, until the deadline. The book is whole between any two."""
        return takewhile(lambda _: time.monotonic() < self._deadline, steps)

    def new_part(self, strokes: Drawing, tolerance: float) -> Sheet:
        part = Sheet(Canvas(strokes, tolerance), self.w, f"#{len(self.shapes)}")
        self.shapes[part.name] = strokes
        return part

    def adopt(self, signature: Signature, part: Sheet) -> None:
        self.parts[part.name] = self.known.setdefault(signature, {})[part.name] = part
        self.rewrite(part)

    def offer_with_loops(self, sheet: Sheet, pieces: list[Piece]) -> None:
        sheet.offer([*pieces, *loops_among(sheet.canvas, pieces, self.shapes)])

    def rewrite(self, sheet: Sheet) -> None:
        """Gives the sheet its shortest program under the library, unless the one that it has is shorter."""
        if len(sheet.program) > 1:
            program = folded(sheet.canvas, sheet.shortest(self.parts), (), self.shapes)
            sheet.offer(program)
            if len(program) <= len(sheet.program):
                sheet.program = program
