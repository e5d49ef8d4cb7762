"""Grows *parts*, the subroutines of a library of drawings, by merging the most frequent pair of lines.

This is byte pair encoding on graphics programs. Two nearby lines of a program form a pair, and pairs are put in buckets
by a *signature* of their strokes that ignores position, rotation and scale. The bucket that saves most becomes a part,
a call of it replaces each pair, and the calls form new pairs. So no subset of strokes is ever enumerated.

A line is a `Match`: a statement, and a bit mask of the strokes that it draws. A `DrawingState` holds the program of a
drawing, or the body of a part.
"""

from __future__ import annotations

import heapq
from itertools import count
from typing import NamedTuple

from upsynth_library.geometry.descriptors import Signature, moments
from upsynth_library.geometry.neighbours import nearest_neighbours
from upsynth_library.geometry.strokes import bounds
from upsynth_library.language.matches import Match, draws_all, match_statement
from upsynth_library.language.statements import Loop, Statement
from upsynth_library.library.exact.parameters import PARAMETERS
from upsynth_library.library.exact.state import DrawingState, SearchState

Key = tuple[Signature, ...]
"""A bucket's signature, followed by any finer ones that were needed to split it."""
_SAME_DEGREES = 0.01
"""Two loops turn alike if their angles are this near."""


class Pair(NamedTuple):
    """Two lines of one program, which one call of a part could replace.

    If both lines end in the same `loops`, those stay outside the part and repeat its call. `bodies` are the lines
    without them, and `size` is proportional to the scale of what those draw.
    """

    drawing: DrawingState
    lines: tuple[Match, Match]
    bodies: tuple[Match, Match]
    loops: tuple[Loop, ...]
    size: float

    @property
    def mask(self) -> int:
        return self.bodies[0].mask | self.bodies[1].mask

    @property
    def saving(self) -> float:
        """The most that one line in place of the two can save."""
        prices = self.drawing.prices
        return self.drawing.count * max(prices[self.lines[0]], prices[self.lines[1]])


class PairMerger:
    """Merges pairs for as long as a merge saves more than one more line in the library costs.

    The new part may not pay yet, but with enough lines it would: at a bit a line, and w bits in the library, k lines
    that occur n times save n(k - 1) and cost wk. Pruning later removes the parts that never got there.
    """

    def __init__(self, state: SearchState) -> None:
        self._state = state
        self._buckets: dict[Key, list[Pair]] = {}
        self._savings: dict[Key, float] = {}
        self._changed: dict[Key, None] = {}
        """The buckets that must be queued again, as an ordered set."""
        self._parts: dict[Signature, list[DrawingState]] = {}
        self._loop_bodies: dict[tuple[DrawingState, Statement], Match | None] = {}
        self._centres: dict[DrawingState, dict[Match, complex]] = {}
        """The current lines of each program, with the centre of what each draws. Invisible specks are left out."""
        for part in state.parts.values():
            self._parts.setdefault(part.descriptor.signature, []).append(part)
        for drawing in state.budget.iterate(state):
            program = [line for line in drawing.program if line.mask & ~drawing.specks]
            self._centres[drawing] = {line: moments(drawing.canvas.select(line.mask))[1] for line in program}
            near = nearest_neighbours(list(self._centres[drawing].values()), PARAMETERS.partners)
            for i, j in sorted({(min(i, j), max(i, j)) for i, others in enumerate(near) for j in others}):
                self._add_pair(drawing, program[i], program[j])

    def run(self) -> None:
        """Merges the buckets in order of saving. The queue is lazy: an entry is checked when it comes to the front."""
        queue: list[tuple[float, int, int, Key]] = []
        tie_break = count()
        while not self._state.budget.expired():
            for key in self._changed:
                if self._buckets[key] and self._savings[key] > self._line_cost(self._buckets[key][0]):
                    stroke_count = key[0][0]  # Of equal savings, the smaller part goes first.
                    heapq.heappush(queue, (-self._savings[key], stroke_count, next(tie_break), key))
            self._changed = {}
            if not queue:
                break
            priority, *_, key = heapq.heappop(queue)
            if -priority == self._savings[key]:
                self._refill(key, self._buckets[key])
                if self._savings[key] >= -priority:
                    self._merge_bucket(key)
        for drawing, lines in self._centres.items():
            speck_lines = [line for line in drawing.program if not line.mask & ~drawing.specks]
            drawing.program = [*lines, *speck_lines]

    def _line_cost(self, pair: Pair) -> float:
        """Returns the price of one more line in the library, which is the least that merging the pair must save."""
        return min(self._state.body_prices[body] for body in pair.bodies)

    def _add_pair(self, drawing: DrawingState, a: Match, b: Match) -> None:
        first, second, loops = _factor_out_loops(a.statement, b.statement, drawing.canvas.tolerance)
        one, other = (self._loop_body(drawing, first), self._loop_body(drawing, second)) if loops else (a, b)
        if one and other:
            signature, _, size = moments(drawing.canvas.select(one.mask | other.mask))
            self._add_to_bucket((signature,), Pair(drawing, (a, b), (one, other), loops, size))

    def _loop_body(self, drawing: DrawingState, statement: Statement) -> Match | None:
        """Returns the match of a statement whose outer loops were removed. It is cached, as a line is in many pairs."""
        if (drawing, statement) not in self._loop_bodies:
            self._loop_bodies[drawing, statement] = match_statement(drawing.canvas, statement, self._state.shapes)
        return self._loop_bodies[drawing, statement]

    def _add_to_bucket(self, key: Key, pair: Pair) -> None:
        self._buckets.setdefault(key, []).append(pair)
        self._savings[key], self._changed[key] = self._savings.get(key, 0.0) + pair.saving, None

    def _refill(self, key: Key, pairs: list[Pair]) -> None:
        """Sets a bucket to the pairs whose lines still exist. A line counts toward the saving of only one of them."""
        pairs = [pair for pair in pairs if all(line in self._centres[pair.drawing] for line in pair.lines)]
        used: set[tuple[DrawingState, int]] = set()
        saving = 0.0
        for pair in pairs:
            if used.isdisjoint(lines := [(pair.drawing, line.mask) for line in pair.lines]):
                used.update(lines)
                saving += pair.saving
        self._buckets[key], self._savings[key], self._changed[key] = pairs, saving, None

    def _merge_bucket(self, key: Key) -> None:
        """Merges the copies of one pair of a bucket, and keeps the other pairs for later.

        If that removed few of many pairs, going on one by one would take quadratic time. The bucket is then split by a
        finer signature.
        """
        pairs = self._buckets[key]
        others = self._merge_copies(key[0], pairs)
        is_crowded = len(others) > max(PARAMETERS.crowded_bucket, PARAMETERS.crowded_share * len(pairs))
        self._refill(key, [] if is_crowded else others)
        if is_crowded and len(key) <= PARAMETERS.max_splits:
            for pair in others:
                finer, _, _ = moments(pair.drawing.canvas.select(pair.mask), PARAMETERS.crowded_bucket ** len(key))
                self._add_to_bucket((*key, finer), pair)

    def _merge_copies(self, signature: Signature, pairs: list[Pair]) -> list[Pair]:
        """Rewrites the copies of the largest pair, whose numbers are the most precise. Returns the other pairs."""
        exemplar, library = max(pairs, key=lambda pair: pair.size), self._state.parts
        part = self._existing_part(signature, exemplar) or self._new_part(exemplar)
        calls = [(pair, self._call_for(part, pair)) for pair in pairs]
        copies = [(pair, call) for pair, call in calls if call]
        if part.name not in library and sum(pair.saving for pair, _ in copies) > self._line_cost(exemplar):
            library[part.name] = part
            self._parts.setdefault(signature, []).append(part)
            part.rewrite(library)
        if part.name in library:
            for pair, call in copies:
                self._replace(pair, call)
        return [pair for pair, call in calls if not call and pair is not exemplar]

    def _existing_part(self, signature: Signature, pair: Pair) -> DrawingState | None:
        """Returns a part of the library that already draws the pair's strokes, if there is one."""
        similar = self._parts.get(signature, ())
        return next((part for part in similar if part is pair.drawing or pair.drawing.fit_call(part, pair.mask)), None)

    def _new_part(self, pair: Pair) -> DrawingState:
        """Returns a part with the pair's strokes about the origin, and the pair's two lines as candidates."""
        state, canvas = self._state, pair.drawing.canvas
        strokes = canvas.select(pair.mask)
        centre = sum(bounds(strokes)) / 2
        part = state.new_part(tuple(stroke.placed(1, -centre) for stroke in strokes), canvas.tolerance)
        for body in pair.bodies:
            line = body.statement.inside(Statement("", move=-centre))
            if line.draw not in state.parts or part.may_call(state.parts[line.draw]):
                part.add_candidates(filter(None, [match_statement(part.canvas, line, state.shapes)]))
        return part

    def _call_for(self, part: DrawingState, pair: Pair) -> Match | None:
        """Returns the line that draws both lines of the pair by calling the part, if there is one."""
        call = pair.drawing.fit_call(part, pair.mask)
        if call and pair.loops:
            call = match_statement(pair.drawing.canvas, call.statement._replace(loops=pair.loops), self._state.shapes)
        return call if draws_all(call, pair.lines) else None

    def _replace(self, pair: Pair, call: Match) -> None:
        """Replaces the pair's lines by the call, if both still exist, and pairs the call with its nearest lines."""
        drawing, centres = pair.drawing, self._centres[pair.drawing]
        drawing.add_candidates([call])
        if all(line in centres for line in pair.lines):
            centre = sum(centres.pop(line) for line in pair.lines) / 2
            if call not in centres:
                for other in heapq.nsmallest(PARAMETERS.partners, centres, lambda line: abs(centres[line] - centre)):
                    self._add_pair(drawing, other, call)
                centres[call] = centre


def _factor_out_loops(a: Statement, b: Statement, tolerance: float) -> tuple[Statement, Statement, tuple[Loop, ...]]:
    """Returns both statements without the outer loops that they share, and those loops."""
    shared: tuple[Loop, ...] = ()
    while a.loops and b.loops:
        ours, theirs = a.loops[-1], b.loops[-1]
        same_motion = abs(ours.rotate - theirs.rotate) < _SAME_DEGREES and abs(ours.point - theirs.point) <= tolerance
        if ours.times != theirs.times or not same_motion:
            break
        a, b, shared = a._replace(loops=a.loops[:-1]), b._replace(loops=b.loops[:-1]), (ours, *shared)
    return a, b, shared
