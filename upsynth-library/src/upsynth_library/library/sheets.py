"""The state of the search for a library: every drawing and part, with its program and the lines it could use."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator
from functools import cached_property, partial

from upsynth import Node, Objective
from upsynth_library.canvas import WORKING, Canvas, Piece
from upsynth_library.cover import cover
from upsynth_library.deadline import Deadline
from upsynth_library.drawing.loops import folded, loops_among
from upsynth_library.outlines import Outline, Signature, alignments, outline
from upsynth_library.prices import Prices, added
from upsynth_library.statements import PRIMITIVES, Library, Program, Shapes, Statement, stroke_by_stroke
from upsynth_library.strokes import Drawing


class Part:
    """Strokes that a line may call by name."""

    def __init__(self, canvas: Canvas, name: str) -> None:
        self.canvas, self.name = canvas, name

    @cached_property
    def outline(self) -> Outline:
        return outline(self.canvas, self.canvas.everything)


class Sheet(Part):
    """Strokes to be drawn: `weight` equal drawings or, if it has a `name`, a part's body."""

    def __init__(self, canvas: Canvas, prices: Prices, weight: int = 1, name: str = "") -> None:
        super().__init__(canvas, name)
        self.prices, self.weight, self.program = prices, weight, canvas.singles()
        self.options: dict[str, dict[int, Piece]] = {name: {} for name in PRIMITIVES}
        self.offer(self.program)

    @classmethod
    def of(cls, objective: Objective, drawing: Drawing, weight: int = 1) -> Sheet:
        prices = Prices.of(objective, drawing, partial(objective.input_bits, drawing))
        return cls(Canvas.of(drawing, objective.settings["tolerance"], WORKING), prices, weight)

    def bits(self, program: Iterable[Piece]) -> float:
        return self.weight * self.prices.total(program)

    def offer(self, pieces: Iterable[Piece]) -> None:
        for piece in pieces:
            options = self.options.setdefault(piece.statement.draw, {})
            if (rival := options.setdefault(piece.mask, piece)) is not piece and self.prices[piece] < self.prices[
                rival
            ]:
                options[piece.mask] = piece

    def offer_with_loops(self, pieces: list[Piece], shapes: Shapes) -> None:
        self.offer([*pieces, *loops_among(self.canvas, pieces, shapes)])

    def may_call(self, part: Part) -> bool:
        """A part calls only smaller ones, so none calls itself."""
        return not self.name or len(part.canvas.strokes) < len(self.canvas.strokes)

    def cheapest(self, parts: Container[str], without: str = "") -> list[Piece]:
        """The cheapest program among the options."""
        usable = (
            each for name, each in self.options.items() if name != without and (name in parts or name in PRIMITIVES)
        )
        return cover(self.canvas.everything, (piece for each in usable for piece in each.values()), self.prices)

    def rewrite(self, parts: Container[str], shapes: Shapes) -> None:
        """Takes the cheapest program under the library, unless the one that it has is cheaper."""
        program = folded(self.canvas, self.cheapest(parts), (), shapes, self.prices)
        self.offer(program)
        if self.bits(program) <= self.bits(self.program):
            self.program = program

    def calls(self, part: Part, masks: Iterable[int]) -> list[Piece]:
        known = self.options.get(part.name, {})
        return list(filter(None, (known.get(mask) or self.call(part, mask) for mask in masks)))

    def call(self, part: Part, mask: int) -> Piece | None:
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
    """`parts` is the library as it stands. A part that leaves is remembered, with its matches, in case it returns.

    `prices` are those of the lines of a part, and `entry` is what a part costs besides. The book is whole between any
    two steps that are taken `in_time`.
    """

    def __init__(self, objective: Objective, drawings: list[Sheet], deadline: Deadline) -> None:
        self._sketch, self.drawings, self.in_time = objective.sketch, drawings, deadline.in_time
        self.parts: dict[str, Sheet] = {}
        self.known: dict[Signature, dict[str, Sheet]] = {}
        self.shapes: dict[str, Drawing] = {}
        self._callees: dict[str, tuple[tuple[tuple[str, Program], ...], float]] = {}
        self.prices, self.entry = Prices(self._line_bits), added(self._bits(("new", ())), self._bits())

    def __iter__(self) -> Iterator[Sheet]:
        return iter([*self.drawings, *self.parts.values()])

    @property
    def loss(self) -> float:
        return sum(sheet.bits(sheet.program) for sheet in self) + self.entry * len(self.parts)

    def _bits(self, *subroutines: tuple[str, Program]) -> float:
        return self._sketch.program_bits(Node("subroutines", Library(subroutines)))

    def _line_bits(self, line: Statement) -> float:
        """What the line adds to a library that defines what it calls."""
        if line.draw not in self._callees:
            callee = tuple((name, stroke_by_stroke(self.shapes[name])) for name in {line.draw} - {*PRIMITIVES})
            self._callees[line.draw] = callee, self._bits(*callee, ("new", ()))
        callee, before = self._callees[line.draw]
        return added(self._bits(*callee, ("new", (line,))), before)

    def new_part(self, strokes: Drawing, tolerance: float) -> Sheet:
        part = Sheet(Canvas(strokes, tolerance), self.prices, name=f"#{len(self.shapes)}")
        self.shapes[part.name] = strokes
        return part

    def adopt(self, signature: Signature, part: Sheet) -> None:
        self.parts[part.name] = self.known.setdefault(signature, {})[part.name] = part
        part.rewrite(self.parts, self.shapes)
