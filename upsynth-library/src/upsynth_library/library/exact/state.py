"""The state of the search for a library: each drawing and part, with its program and the lines that it could use."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator
from functools import cached_property
from operator import sub

import numpy as np

from upsynth import Node, Objective, Pricing, TimeBudget
from upsynth_library.drawing.cover import Prices, cover, omission_prices
from upsynth_library.drawing.loops import find_loops
from upsynth_library.geometry.bitsets import mask_of
from upsynth_library.geometry.canvas import SEARCH_SHARE, Canvas
from upsynth_library.geometry.descriptors import Descriptor, alignments, describe
from upsynth_library.geometry.polylines import nearest_segments, segments_of, vertices_of
from upsynth_library.geometry.strokes import Drawing, bounds
from upsynth_library.language.matches import Match, single_strokes
from upsynth_library.language.statements import PRIMITIVES, Library, Program, Shapes, Statement, stroke_by_stroke
from upsynth_library.library.exact.parameters import PARAMETERS


class Part:
    """Strokes that a line may call by name."""

    def __init__(self, canvas: Canvas, name: str) -> None:
        self.canvas, self.name = canvas, name

    @cached_property
    def descriptor(self) -> Descriptor:
        return describe(self.canvas, self.canvas.everything)


class DrawingState(Part):
    """Strokes that need a program: a drawing that occurs `count` times or, if it has a `name`, the body of a part.

    `candidates` holds every line that is known to fit, by what it calls and then by its mask.
    """

    def __init__(self, canvas: Canvas, prices: Prices, count: int = 1, name: str = "") -> None:
        super().__init__(canvas, name)
        self.prices, self.count, self.program = prices, count, single_strokes(canvas)
        self.candidates: dict[str, dict[int, Match]] = {name: {} for name in PRIMITIVES}
        self.add_candidates(self.program)

    @classmethod
    def of(cls, objective: Objective, drawing: Drawing, count: int = 1) -> DrawingState:
        pricing = Pricing(objective)
        empty = pricing.input(drawing, ())
        prices = Prices(lambda line: pricing.input(drawing, (line,), over=empty), omission_prices(pricing, drawing))
        return cls(Canvas.of(drawing, objective.settings["tolerance"], SEARCH_SHARE), prices, count)

    @cached_property
    def specks(self) -> int:
        """The mask of the strokes that cannot be seen, being tiny and on another stroke. They never form a part."""
        strokes, (low, high) = self.canvas.strokes, bounds(self.canvas.strokes)
        limit = PARAMETERS.speck_size * abs(high - low)
        tiny = [
            i for i, stroke in enumerate(strokes) if 2 * stroke.reach < limit and abs(sub(*bounds([stroke]))) < limit
        ]
        if not tiny:
            return 0
        starts, ends, owners = segments_of(list(map(vertices_of, strokes)))

        def gap(i: int) -> float:
            return float(nearest_segments(np.array([strokes[i].middle]), starts[owners != i], ends[owners != i])[0][0])

        return mask_of(i for i in tiny if gap(i) < limit)

    def bits(self, program: Iterable[Match]) -> float:
        return self.count * self.prices.total(program)

    def add_candidates(self, matches: Iterable[Match]) -> None:
        for match in matches:
            by_mask = self.candidates.setdefault(match.statement.draw, {})
            rival = by_mask.setdefault(match.mask, match)
            if rival is not match and self.prices[match] < self.prices[rival]:
                by_mask[match.mask] = match

    def add_with_loops(self, matches: list[Match], shapes: Shapes) -> None:
        self.add_candidates([*matches, *find_loops(self.canvas, matches, shapes)])

    def may_call(self, part: Part) -> bool:
        """A part may call only smaller ones, which rules out recursion."""
        return not self.name or len(part.canvas.strokes) < len(self.canvas.strokes)

    def cheapest_program(self, parts: Container[str], without: str = "") -> list[Match]:
        """Returns a cover by the candidates that are primitives or call one of `parts`, other than `without`."""
        names = (name for name in self.candidates if name != without and (name in parts or name in PRIMITIVES))
        return cover(self.canvas.everything, (m for name in names for m in self.candidates[name].values()), self.prices)

    def rewrite(self, parts: Container[str]) -> None:
        """Covers the strokes again, and keeps the result unless the present program is cheaper."""
        self.program = min(self.cheapest_program(parts), self.program, key=self.bits)

    def fit_calls(self, part: Part, masks: Iterable[int]) -> list[Match]:
        known = self.candidates.get(part.name, {})
        return list(filter(None, (known.get(mask) or self.fit_call(part, mask) for mask in masks)))

    def fit_call(self, part: Part, mask: int) -> Match | None:
        """Returns the call of the part that draws the strokes of `mask`, or None if they are not a copy of it."""
        if not self.may_call(part):
            return None
        target = describe(self.canvas, mask)
        for scale, rotate in alignments(part.descriptor, target, self.canvas.tolerance):
            statement = Statement(part.name, scale, rotate)
            move = target.centre - part.descriptor.centre * statement.factor
            found = self.canvas.find(part.canvas.strokes, statement.factor, move)
            if not mask & ~found:
                return Match(found, statement._replace(move=move))
        return None


class SearchState:
    """The drawings, and `parts`, the current library. Iterating yields both.

    `body_prices` are those of the lines in a part, and `part_price` is what a part costs besides. The state is a valid
    solution whenever the search consults its `budget`.
    """

    def __init__(self, objective: Objective, drawings: list[DrawingState], budget: TimeBudget) -> None:
        self._pricing, self.drawings, self.budget = Pricing(objective), drawings, budget
        self.parts: dict[str, DrawingState] = {}
        self.shapes: dict[str, Drawing] = {}
        self._definitions: dict[str, tuple[tuple[str, Program], ...]] = dict.fromkeys(PRIMITIVES, ())
        self.body_prices = Prices(self._body_line_price)
        self.part_price = self._library_price(("new", ()), over=self._library_price())

    def __iter__(self) -> Iterator[DrawingState]:
        return iter([*self.drawings, *self.parts.values()])

    @property
    def loss(self) -> float:
        return sum(drawing.bits(drawing.program) for drawing in self) + self.part_price * len(self.parts)

    def new_part(self, strokes: Drawing, tolerance: float) -> DrawingState:
        """Returns a part with a fresh name. It is not yet in the library."""
        part = DrawingState(Canvas(strokes, tolerance), self.body_prices, name=f"#{len(self.shapes)}")
        self.shapes[part.name] = strokes
        self._definitions[part.name] = ((part.name, stroke_by_stroke(strokes)),)
        return part

    def _library_price(self, *subroutines: tuple[str, Program], over: float | None = None) -> float:
        return self._pricing.program(Node("subroutines", Library(subroutines)), over)

    def _body_line_price(self, line: Statement) -> float:
        """Returns what the line adds to a library that defines whatever it calls."""
        callee = self._definitions[line.draw]
        return self._library_price(*callee, ("new", (line,)), over=self._library_price(*callee, ("new", ())))
