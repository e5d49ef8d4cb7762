"""The state of the search for a library of parts in drawings made by hand.

A *pen stroke* is a polyline that was drawn without lifting the pen, and all of them are numbered in one `StrokeTable`.
A *part* is a subroutine that draws a few strokes approximately, and a *fit* is a place where it could. A stroke is
drawn either by a call of a part or by *plain* lines. A drawing's program is the cheapest set cover of its strokes by
such choices. A price includes the noise, and for a call the cost of naming its part, which falls as the part is used
more.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from upsynth_library.drawing.cover import set_cover
from upsynth_library.geometry.polylines import Floats, Points
from upsynth_library.library.freehand.alignment import Alignments, StrokeTable
from upsynth_library.library.freehand.noise import name_bits, segment_bits
from upsynth_library.library.freehand.pen_strokes import PenDrawing
from upsynth_library.library.freehand.prototypes import approximations, samples_of


class LinePrices(NamedTuple):
    """The bits of a line in a drawing's program and in the library, and of a part besides its lines."""

    in_drawing: float
    in_library: float
    part: float


class Prototype:
    """A part's polylines, and the places where calling it is cheaper than drawing the strokes with plain lines."""

    def __init__(self, polylines: list[Points], name_price: float, state: FreehandState) -> None:
        self.polylines, self.name_price = polylines, name_price
        self.fits, self.prices = state.useful_fits(samples_of(polylines), name_price)
        self.cost = state.prices.part + state.prices.in_library * sum(len(line) - 1 for line in polylines)


class Choice(NamedTuple):
    """A way to draw some pen strokes: the fit `row` of a part or, with no part, one stroke's approximation `row`."""

    price: float
    strokes: tuple[int, ...]
    part: Prototype | None
    row: int


Programs = dict[int, list[Choice]]
"""The choices that draw some of the drawings, by the drawing's index."""


class FreehandState:
    """The library, every way to draw each drawing's strokes, and each drawing's current program."""

    def __init__(self, drawings: Sequence[PenDrawing], prices: LinePrices, tolerance: float) -> None:
        self.drawings, self.prices, self.table = drawings, prices, StrokeTable(drawings)
        self.approximations = list(map(approximations, self.table.polylines, self.table.points))
        """For each stroke, the polylines that could draw it with plain lines, and their squared errors."""
        self.stroke_prices = np.zeros(len(self.table.polylines))
        """The price of each current choice, spread over its strokes. It estimates what a new fit would gain."""
        self.programs: Programs = {}
        self.call_counts: Counter[Prototype] = Counter()
        self.reset([], [], tolerance)

    @property
    def loss(self) -> float:
        return float(self.stroke_prices.sum()) + sum(part.cost for part in self.parts)

    def reset(self, library: Iterable[list[Points]], call_counts: Sequence[int], tolerance: float) -> None:
        """Sets the parts and the tolerance, and covers every drawing again."""
        self.tolerance, self.parts = tolerance, list[Prototype]()
        self._choices: list[list[Choice]] = [[] for _ in self.drawings]
        self._plain_prices = np.zeros(len(self.table.polylines))
        for stroke, (polylines, errors) in enumerate(self.approximations):
            prices = self.table.segments[stroke] * segment_bits(errors, tolerance)
            prices += [self.prices.in_drawing * (len(line) - 1) for line in polylines]
            self._plain_prices[stroke] = price = float(prices.min())
            self._choices[self.table.drawing[stroke]].append(Choice(price, (stroke,), None, int(prices.argmin())))
        for polylines, count in zip(library, call_counts, strict=True):
            self.add(Prototype(polylines, name_bits(count, sum(call_counts)), self), {})
        self._adopt({drawing: self._cover(choices) for drawing, choices in enumerate(self._choices)})

    def useful_fits(self, samples: Points, name_price: float, error_share: float = 1.0) -> tuple[Alignments, Floats]:
        """Returns a part's best fit to each set of strokes, if it beats plain lines, and the price of each."""
        fits = self.table.align(samples, self.tolerance)
        noise = self.table.segments[fits.strokes] * segment_bits(error_share * fits.squared_errors, self.tolerance)
        prices = self.prices.in_drawing + name_price + noise.sum(axis=1)
        rows = np.flatnonzero(prices < self._plain_prices[fits.strokes].sum(axis=1))
        stroke_sets = np.sort(fits.strokes[rows], axis=1)
        order = np.lexsort([prices[rows], *stroke_sets.T])
        is_cheapest_of_its_set = np.diff(stroke_sets[order], axis=0, prepend=-1).any(axis=1)
        rows = rows[order][is_cheapest_of_its_set]
        return fits.rows(rows), prices[rows]

    def gains(self, fits: Alignments, prices: Floats) -> Floats:
        """Estimates what each fit would save over the current programs: nothing, if a better fit overlaps it."""
        gains = self.stroke_prices[fits.strokes].sum(axis=1) - prices
        best_on_stroke = np.zeros(len(self.stroke_prices))
        np.maximum.at(best_on_stroke, fits.strokes, gains[:, None])
        return np.where(gains >= best_on_stroke[fits.strokes].max(axis=1), gains, 0)

    def programs_with(self, part: Prototype) -> Programs:
        """Returns the programs that would become cheaper if the part were in the library."""
        extra: Programs = {}
        for drawing, choice in self._calls(part, np.flatnonzero(self.gains(part.fits, part.prices)).tolist()):
            extra.setdefault(drawing, []).append(choice)
        programs = {drawing: self._cover(self._choices[drawing] + calls) for drawing, calls in extra.items()}
        return {i: program for i, program in programs.items() if _price(program) < _price(self.programs[i])}

    def programs_without(self, part: Prototype) -> Programs:
        """Returns programs that do not call the part, for the drawings that now do."""
        users = dict.fromkeys(self.table.drawing[self.uses(part).strokes[:, 0]].tolist())
        return {i: self._cover([choice for choice in self._choices[i] if choice.part is not part]) for i in users}

    def saving(self, programs: Programs) -> float:
        """Returns the bits that adopting these programs would save, counting the change in the price of every name."""
        before = sum(_price(self.programs[drawing]) for drawing in programs) + _name_correction(self.call_counts)
        return before - sum(map(_price, programs.values())) - _name_correction(self._call_counts_with(programs))

    def add(self, part: Prototype, programs: Programs) -> None:
        """Adds a part to the library, and adopts the programs that call it."""
        self.parts.append(part)
        for drawing, choice in self._calls(part, range(len(part.prices))):
            self._choices[drawing].append(choice)
        self._adopt(programs)

    def remove(self, part: Prototype, programs: Programs) -> None:
        """Removes a part from the library, and adopts the programs that do without it."""
        self.parts.remove(part)
        for drawing in set(self.table.drawing[part.fits.strokes[:, 0]].tolist()):
            self._choices[drawing] = [choice for choice in self._choices[drawing] if choice.part is not part]
        self._adopt(programs)

    def uses(self, part: Prototype) -> Alignments:
        """Returns the fits of the part that the current programs call."""
        rows = [choice.row for program in self.programs.values() for choice in program if choice.part is part]
        return part.fits.rows(rows)

    def squared_errors(self) -> tuple[Floats, Floats]:
        """Returns the squared error and the number of segments of each pen stroke that the programs draw."""
        errors: list[float] = []
        all_strokes: list[int] = []
        for _, strokes, part, row in chain.from_iterable(self.programs.values()):
            _, plain_errors = self.approximations[strokes[0]]
            errors.extend(part.fits.squared_errors[row] if part else [plain_errors[row]])
            all_strokes += strokes
        return np.array(errors), self.table.segments[all_strokes]

    def _call_counts_with(self, programs: Programs) -> Counter[Prototype]:
        """Returns how often each part would be called if these programs were adopted."""
        removed = Counter(choice.part for i in programs for choice in self.programs.get(i, ()) if choice.part)
        added = Counter(choice.part for program in programs.values() for choice in program if choice.part)
        return self.call_counts + added - removed

    def _calls(self, part: Prototype, rows: Iterable[int]) -> list[tuple[int, Choice]]:
        """Returns the drawing and the choice for each of these fits of the part."""
        drawings = self.table.drawing[part.fits.strokes[:, 0]].tolist()
        prices, strokes = part.prices.tolist(), part.fits.strokes.tolist()
        return [(drawings[row], Choice(prices[row], tuple(strokes[row]), part, row)) for row in rows]

    def _cover(self, choices: Sequence[Choice]) -> list[Choice]:
        """Returns a cheap cover of a drawing. The first of the choices must be for its first stroke."""
        if not choices:
            return []
        first_stroke, all_strokes = choices[0].strokes[0], 0
        cheapest: dict[int, Choice] = {}
        for choice in choices:
            mask = sum([1 << (stroke - first_stroke) for stroke in choice.strokes])
            all_strokes |= mask
            if choice.price < cheapest.setdefault(mask, choice).price:
                cheapest[mask] = choice
        prices = {mask: choice.price for mask, choice in cheapest.items()}
        return [cheapest[mask] for mask in set_cover(all_strokes, prices)]

    def _adopt(self, programs: Programs) -> None:
        """Makes these the drawings' programs. A choice's price is shared in proportion to its strokes' plain prices."""
        self.call_counts = self._call_counts_with(programs)
        self.programs |= programs
        for drawing, program in programs.items():
            self.stroke_prices[self.table.first_stroke[drawing] : self.table.first_stroke[drawing + 1]] = 0
            for price, strokes, _, _ in program:
                plain = self._plain_prices[list(strokes)]
                self.stroke_prices[list(strokes)] += price * plain / plain.sum()


def _price(program: list[Choice]) -> float:
    return sum(choice.price for choice in program)


def _name_correction(call_counts: Counter[Prototype]) -> float:
    """Returns what naming the parts would cost at these counts, beyond what the prices of their calls assume."""
    total = call_counts.total()
    return sum(count * (name_bits(count, total) - part.name_price) for part, count in call_counts.items())
