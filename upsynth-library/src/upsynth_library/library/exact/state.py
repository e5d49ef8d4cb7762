"""The state of the search for a library of *parts*, the subroutines that several drawings share.

Each drawing and each part's body is a set of strokes that needs a program. The state keeps its current program, and
every line that is known to fit it. A line is a `Match`: a statement, and a bit mask of the strokes that it draws. A
program is chosen among those lines by set cover. Prices come from the domain's hooks, through `Pricing`.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator
from functools import cached_property

import numpy as np

from upsynth import Node, Objective, Pricing, TimeBudget
from upsynth_library.drawing.cover import Prices, cover, omission_prices
from upsynth_library.drawing.loops import find_loops
from upsynth_library.geometry.bitsets import mask_of
from upsynth_library.geometry.canvas import SEARCH_SHARE, Canvas
from upsynth_library.geometry.descriptors import Descriptor, alignments, describe
from upsynth_library.geometry.polylines import nearest_segments, segments_of, vertices_of
from upsynth_library.geometry.strokes import Drawing, diagonal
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
        """Returns the state of an observed drawing, whose program starts with a line for each stroke."""
        pricing = Pricing(objective)
        empty = pricing.input(drawing, ())
        prices = Prices(lambda line: pricing.input(drawing, (line,), over=empty), omission_prices(pricing, drawing))
        return cls(Canvas.of(drawing, objective.settings["tolerance"], SEARCH_SHARE), prices, count)

    @cached_property
    def specks(self) -> int:
        """The mask of the strokes that cannot be seen, being tiny and on another stroke. They never form a part."""
        strokes = self.canvas.strokes
        limit = PARAMETERS.speck_size * diagonal(strokes)
        tiny = [i for i, stroke in enumerate(strokes) if 2 * stroke.reach < limit and diagonal([stroke]) < limit]
        if not tiny:
            return 0
        starts, ends, owners = segments_of(list(map(vertices_of, strokes)))

        def distance_to_others(i: int) -> float:
            distances, _ = nearest_segments(np.array([strokes[i].middle]), starts[owners != i], ends[owners != i])
            return float(distances[0])

        return mask_of(i for i in tiny if distance_to_others(i) < limit)

    def bits(self, program: Iterable[Match]) -> float:
        return self.count * self.prices.total(program)

    def add_candidates(self, matches: Iterable[Match]) -> None:
        """Records lines that fit. Of two that call the same thing and draw the same strokes, the cheaper is kept."""
        for match in matches:
            by_mask = self.candidates.setdefault(match.statement.draw, {})
            rival = by_mask.setdefault(match.mask, match)
            if rival is not match and self.prices[match] < self.prices[rival]:
                by_mask[match.mask] = match

    def add_with_loops(self, matches: list[Match], shapes: Shapes) -> None:
        """Records the lines, and the loops that are found over them. `shapes` has the strokes of each part."""
        self.add_candidates([*matches, *find_loops(self.canvas, matches, shapes)])

    def may_call(self, part: Part) -> bool:
        """Returns whether this program may call the part. A part calls only smaller ones, so none is recursive."""
        return not self.name or len(part.canvas.strokes) < len(self.canvas.strokes)

    def cheapest_program(self, parts: Container[str], without: str = "") -> list[Match]:
        """Returns a cover by the candidates that are primitives or call one of `parts`, other than `without`."""
        names = (name for name in self.candidates if name != without and (name in parts or name in PRIMITIVES))
        matches = (match for name in names for match in self.candidates[name].values())
        return cover(self.canvas.everything, matches, self.prices)

    def rewrite(self, parts: Container[str]) -> None:
        """Covers the strokes again, and keeps the result unless the present program is cheaper."""
        self.program = min(self.cheapest_program(parts), self.program, key=self.bits)

    def fit_calls(self, part: Part, masks: Iterable[int]) -> list[Match]:
        """Returns a call of the part for each of the masks whose strokes are a copy of it."""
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
        """The strokes of every part that was ever made, by name."""
        self._definitions: dict[str, tuple[tuple[str, Program], ...]] = dict.fromkeys(PRIMITIVES, ())
        """For each name that a line may call, the least library in which such a line can be priced."""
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
