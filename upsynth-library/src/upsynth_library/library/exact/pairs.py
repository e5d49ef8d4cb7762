"""Grows parts by merging the most frequent pair of lines, as byte pair encoding does with symbols.

Pairs are put in buckets by a signature that ignores position, rotation and scale, so no subset is ever enumerated.
"""

from __future__ import annotations

import heapq
from itertools import count
from typing import NamedTuple

from upsynth_library.geometry.descriptors import Signature, moments
from upsynth_library.geometry.neighbours import nearest_neighbours
from upsynth_library.geometry.strokes import bounds
from upsynth_library.language.matches import Match, match_statement
from upsynth_library.language.statements import Loop, Statement
from upsynth_library.library.exact.parameters import PARAMETERS
from upsynth_library.library.exact.state import DrawingState, SearchState

Key = tuple[Signature, ...]
"""A bucket's signature, followed by any finer ones that were needed to split it."""


class Pair(NamedTuple):
    """Two lines of one program. The outer `loops` that both have stay outside the part, which is the two `bodies`."""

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
        self._parts: dict[Signature, list[DrawingState]] = {}
        self._loop_bodies: dict[tuple[DrawingState, Statement], Match | None] = {}
        self._centres: dict[DrawingState, dict[Match, complex]] = {}  # The current lines of each program.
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
                    heapq.heappush(queue, (-self._savings[key], key[0][0], next(tie_break), key))
            self._changed = {}
            if not queue:
                break
            priority, *_, key = heapq.heappop(queue)
            if -priority == self._savings[key]:
                self._refill(key, self._buckets[key])
                if self._savings[key] >= -priority:
                    self._merge_bucket(key)
        for drawing, lines in self._centres.items():
            drawing.program = [*lines, *(line for line in drawing.program if not line.mask & ~drawing.specks)]

    def _line_cost(self, pair: Pair) -> float:
        return min(self._state.body_prices[body] for body in pair.bodies)

    def _add_pair(self, drawing: DrawingState, a: Match, b: Match) -> None:
        first, second, loops = _factor_out_loops(a.statement, b.statement, drawing.canvas.tolerance)
        one, other = (self._loop_body(drawing, first), self._loop_body(drawing, second)) if loops else (a, b)
        if one and other:
            signature, _, size = moments(drawing.canvas.select(one.mask | other.mask))
            self._add_to_bucket((signature,), Pair(drawing, (a, b), (one, other), loops, size))

    def _loop_body(self, drawing: DrawingState, statement: Statement) -> Match | None:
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
        """Merges one group of copies. If many unlike pairs remain, trying each on each would be slow: it is split."""
        pairs = self._buckets[key]
        others = self._merge_copies(key[0], pairs)
        is_crowded = len(others) > max(PARAMETERS.crowded_bucket, 0.9 * len(pairs))
        self._refill(key, [] if is_crowded else others)
        for pair in others if is_crowded and len(key) <= PARAMETERS.max_splits else ():
            finer = moments(pair.drawing.canvas.select(pair.mask), PARAMETERS.crowded_bucket ** len(key))[0]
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
        for pair, call in copies if part.name in library else ():
            self._replace(pair, call)
        return [pair for pair, call in calls if not call and pair is not exemplar]

    def _existing_part(self, signature: Signature, pair: Pair) -> DrawingState | None:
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
        return call if call and not any(line.mask & ~call.mask for line in pair.lines) else None

    def _replace(self, pair: Pair, call: Match) -> None:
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
        same_motion = abs(ours.rotate - theirs.rotate) < 0.01 and abs(ours.point - theirs.point) <= tolerance
        if ours.times != theirs.times or not same_motion:
            break
        a, b, shared = a._replace(loops=a.loops[:-1]), b._replace(loops=b.loops[:-1]), (ours, *shared)
    return a, b, shared
