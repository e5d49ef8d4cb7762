"""Grows parts from pairs of lines that recur, however moved, turned or scaled. No subset is ever enumerated."""

from __future__ import annotations

import heapq
from itertools import count
from typing import NamedTuple

from upsynth_library.canvas import Piece
from upsynth_library.drawing.loops import nearest
from upsynth_library.library.sheets import Book, Sheet
from upsynth_library.outlines import Signature, measure
from upsynth_library.statements import Loop, Statement
from upsynth_library.strokes import bounds

PARTNERS = 20
"""In a long program, a line is paired with this many of the nearest."""

CROWD = 16

Key = tuple[Signature, ...]
"""A pair's signature, and any finer ones that were needed to tell it from others."""


class Pair(NamedTuple):
    """Two lines of a sheet. Loops that both have stay outside the part, which is the two `units`."""

    sheet: Sheet
    lines: tuple[Piece, Piece]
    units: tuple[Piece, Piece]
    loops: tuple[Loop, ...]
    size: float

    @property
    def mask(self) -> int:
        return self.units[0].mask | self.units[1].mask

    @property
    def saving(self) -> float:
        """What one line in place of the two may save."""
        prices = self.sheet.prices
        return self.sheet.weight * max(prices[self.lines[0]], prices[self.lines[1]])


def grow(book: Book) -> None:
    """Makes a part of the commonest pair and rewrites, for as long as a pair saves more than a line of a part costs.

    Such a part may not pay yet, but with enough lines it would. At a bit a line, and w in a part, k lines found n times
    save n(k - 1) and cost wk.
    """
    _Grower(book).run()


class _Grower:
    def __init__(self, book: Book) -> None:
        self._book = book
        self._pairs: dict[Key, list[Pair]] = {}
        self._weights: dict[Key, float] = {}
        self._changed: dict[Key, None] = {}
        self._units: dict[tuple[Sheet, Statement], Piece | None] = {}
        self._live: dict[Sheet, dict[Piece, complex]] = {}
        for sheet in book.in_time(book):
            program = sheet.program
            self._live[sheet] = {piece: measure(sheet.canvas.part(piece.mask))[1] for piece in program}
            near = nearest(list(self._live[sheet].values()), PARTNERS)
            for i, j in sorted({(min(i, j), max(i, j)) for i, others in enumerate(near) for j in others}):
                self._note(sheet, program[i], program[j])

    def run(self) -> None:
        queue: list[tuple[float, int, int, Key]] = []
        order = count()
        for _ in self._book.in_time(count()):
            for key in self._changed:
                if self._pairs[key] and self._weights[key] > self._cost(self._pairs[key][0]):
                    heapq.heappush(queue, (-self._weights[key], key[0][0], next(order), key))
            self._changed = {}
            if not queue:
                break
            weight, *_, key = heapq.heappop(queue)
            if -weight != self._weights[key]:
                continue
            pairs = self._keep(key, self._pairs[key])
            if self._weights[key] >= -weight:
                rest = self._merge(key[0], pairs)
                crowded = len(rest) > max(CROWD, 0.9 * len(pairs))
                self._keep(key, [] if crowded else rest)
                if crowded and len(key) < 3:
                    self._split(key, rest)
        for sheet, live in self._live.items():
            sheet.program = list(live)

    def _cost(self, pair: Pair) -> float:
        return min(map(self._book.prices.__getitem__, pair.units))

    def _split(self, key: Key, pairs: list[Pair]) -> None:
        """Many unlike pairs share the key, as in drawings made by hand. To try each on each would take too long."""
        for pair in pairs:
            self._file((*key, measure(pair.sheet.canvas.part(pair.mask), CROWD ** len(key))[0]), pair)

    def _file(self, key: Key, pair: Pair) -> None:
        self._pairs.setdefault(key, []).append(pair)
        self._weights[key], self._changed[key] = self._weights.get(key, 0.0) + pair.saving, None

    def _keep(self, key: Key, pairs: list[Pair]) -> list[Pair]:
        """Files the pairs whose lines are still there. A line counts for only one of them."""
        pairs = [pair for pair in pairs if all(line in self._live[pair.sheet] for line in pair.lines)]
        used: set[tuple[Sheet, int]] = set()
        weight = 0.0
        for pair in pairs:
            if used.isdisjoint(lines := [(pair.sheet, line.mask) for line in pair.lines]):
                used.update(lines)
                weight += pair.saving
        self._pairs[key], self._weights[key], self._changed[key] = pairs, weight, None
        return pairs

    def _note(self, sheet: Sheet, a: Piece, b: Piece) -> None:
        first, second, loops = _common_loops(a.statement, b.statement, sheet.canvas.tolerance)
        one, other = (self._unit(sheet, first), self._unit(sheet, second)) if loops else (a, b)
        if one and other:
            signature, _, size = measure(sheet.canvas.part(one.mask | other.mask))
            self._file((signature,), Pair(sheet, (a, b), (one, other), loops, size))

    def _unit(self, sheet: Sheet, statement: Statement) -> Piece | None:
        if (sheet, statement) not in self._units:
            self._units[sheet, statement] = sheet.canvas.piece(statement, self._book.shapes)
        return self._units[sheet, statement]

    def _merge(self, key: Signature, pairs: list[Pair]) -> list[Pair]:
        """Rewrites the copies of the largest pair, whose numbers are the most exact. Returns the other pairs."""
        model = max(pairs, key=lambda pair: pair.size)
        part = self._part(key, model)
        calls = [(pair, self._call(part, pair)) for pair in pairs]
        copies = [(pair, call) for pair, call in calls if call]
        if part.name in self._book.parts or sum(pair.saving for pair, _ in copies) > self._cost(model):
            if part.name not in self._book.parts:
                self._book.adopt(key, part)
            for pair, call in copies:
                self._replace(pair, call)
        return [pair for pair, call in calls if not call and pair is not model]

    def _part(self, key: Signature, pair: Pair) -> Sheet:
        book, canvas = self._book, pair.sheet.canvas
        for part in book.known.get(key, {}).values():
            if part is pair.sheet or pair.sheet.call(part, pair.mask):
                if part.name not in book.parts:
                    part.program = part.canvas.singles()
                    part.offer(self._body(part, pair))
                return part
        strokes = canvas.part(pair.mask)
        centre = sum(bounds(strokes)) / 2
        part = book.new_part(tuple(stroke.placed(1, -centre) for stroke in strokes), canvas.tolerance)
        part.offer(self._body(part, pair))
        return part

    def _body(self, part: Sheet, pair: Pair) -> list[Piece]:
        """The pair's lines, as the part would write them."""
        if not (call := pair.sheet.call(part, pair.mask)):
            return []
        there = call.statement
        back = Statement("", 1 / there.scale, -there.rotate, -there.move / there.factor)
        lines = [unit.statement.inside(back) for unit in pair.units]
        parts = self._book.parts
        lines = [line for line in lines if line.draw not in parts or part.may_call(parts[line.draw])]
        return [piece for line in lines if (piece := part.canvas.piece(line, self._book.shapes))]

    def _call(self, part: Sheet, pair: Pair) -> Piece | None:
        call = pair.sheet.call(part, pair.mask)
        if call and pair.loops:
            call = pair.sheet.canvas.piece(call.statement._replace(loops=pair.loops), self._book.shapes)
        return call if call and not any(line.mask & ~call.mask for line in pair.lines) else None

    def _replace(self, pair: Pair, call: Piece) -> None:
        sheet, live = pair.sheet, self._live[pair.sheet]
        sheet.offer([call])
        if all(line in live for line in pair.lines):
            centre = sum(live.pop(line) for line in pair.lines) / 2
            if call not in live:
                for other in heapq.nsmallest(PARTNERS, live, key=lambda line: abs(live[line] - centre)):
                    self._note(sheet, other, call)
                live[call] = centre


def _common_loops(a: Statement, b: Statement, tolerance: float) -> tuple[Statement, Statement, tuple[Loop, ...]]:
    """Both statements without the outer loops that they share, and those loops."""
    ours, theirs, common = list(a.loops), list(b.loops), list[Loop]()
    while shared := [
        (i, j)
        for i in _outermost(ours)
        for j in _outermost(theirs)
        if ours[i].times == theirs[j].times
        and abs(ours[i].rotate - theirs[j].rotate) < 0.01
        and abs(ours[i].point - theirs[j].point) <= tolerance
    ]:
        i, j = shared[0]
        common.insert(0, ours.pop(i))
        del theirs[j]
    return (a._replace(loops=tuple(ours)), b._replace(loops=tuple(theirs)), tuple(common)) if common else (a, b, ())


def _outermost(loops: list[Loop]) -> list[int]:
    """The loops that could be written last: straight ones may change places."""
    return [i for i in reversed(range(len(loops))) if i == len(loops) - 1 or not any(each.rotate for each in loops[i:])]
