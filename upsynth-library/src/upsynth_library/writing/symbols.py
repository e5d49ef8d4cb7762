"""A library's parts as <symbol>s, and their calls as <use>s.

The picture comes first. A call that would break a join, or needs two pens, is written as its own lines instead.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import count
from typing import NamedTuple
from xml.etree.ElementTree import Element

from upsynth_library.canvas import Canvas, mask_of, members
from upsynth_library.finishing import ROUNDING, short, short_point
from upsynth_library.pages import Pen, Trace
from upsynth_library.statements import Library, Program, Statement, degrees_of, run
from upsynth_library.strokes import Drawing, Stroke, drawing_of
from upsynth_library.writing.paths import chained, cut, numbers, pairs, path_of


class Mark(NamedTuple):
    """A path or a use, which does not yet say its pen. A use also scales the pen's width."""

    element: Element
    pen: Pen
    scale: float = 1.0


def use(name: str, **attributes: str) -> Element:
    """Some editors know only the older name of href."""
    return Element("use", {"href": f"#{name}", "xlink:href": f"#{name}", **attributes})


def unique(name: str, taken: set[str]) -> str:
    """The name, with a number if it is taken. It then is."""
    found = next(each for n in count(1) if (each := f"{name}-{n}" if n > 1 else name).casefold() not in taken)
    taken.add(found.casefold())
    return found


def _hides_joins(pen: Pen) -> bool:
    """Two round ends that meet look the same as a round join."""
    return pen.cap == pen.join == "round"


class Symbols:
    """A part has one symbol for each way in which the drawings join its strokes. `taken` is the ids in use."""

    def __init__(self, library: Library, tolerance: float | None, taken: set[str]) -> None:
        self._library, self._tolerance, self._taken = library, tolerance, taken
        self._parts = {name: _tidied(Canvas.of(drawing_of(each), tolerance)) for name, each in library.shapes.items()}
        self._ids: dict[object, str] = {}
        self._elements: dict[str, Element] = {}

    def marks(self, drawing: Drawing, traces: Sequence[Trace], program: Program, spare: Pen) -> list[Mark]:
        """What the program draws, as the traces have it. The `spare` pen draws whatever they lack."""
        canvas = Canvas.of(drawing, self._tolerance)
        hits = {stroke: canvas.find((stroke,)) for stroke in run(program, self._library.shapes)}
        drawn = mask_of(i for mask in hits.values() for i in members(mask))
        traces = [each for trace in traces or chained(drawing, canvas.tolerance, spare) for each in cut(trace, drawn)]
        strays = drawing_of(stroke for stroke, mask in hits.items() if not mask)  # Another noise model may allow some.
        extra = [Mark(path_of(each, strays), spare) for each in chained(strays, canvas.tolerance, spare)]
        return self._marks(canvas, traces, program, scaling=True) + extra

    def used_by(self, marks: Iterable[Mark]) -> list[Element]:
        found: dict[str, Element] = {}
        pending = [mark.element for mark in marks][::-1]
        while pending:
            if (link := pending.pop().get("href")) and link not in found:
                found[link] = self._elements[link[1:]]
                pending += found[link]
        return list(found.values())

    def _marks(self, canvas: Canvas, traces: Sequence[Trace], program: Program, scaling: bool) -> list[Mark]:
        """In the order of the traces. Inside a symbol a use cannot be `scaling`, as it could not keep the width."""
        marks: list[tuple[int, Mark]] = []
        left = canvas.everything
        whole: set[Trace] = set()
        done: defaultdict[Pen, int] = defaultdict(int)
        through: dict[int, list[int]] = {i: [] for i in range(len(canvas.strokes))}
        for k, trace in enumerate(traces):
            for i in trace.places:
                through[i].append(k)
        pending = list(self._calls(program))[::-1]
        while pending:
            call = pending.pop()
            part = self._parts[call.draw].strokes
            own = {i: j for j, each in enumerate(part) for i in members(canvas.find((each,), call.factor, call.move))}
            if not left & (mask := mask_of(own)):
                continue
            near = sorted({k for i in own for k in through[i]})
            runs = [each for k in near for each in cut(traces[k], mask) if each is traces[k] or _hides_joins(each.pen)]
            fits = len(set(own.values())) == len(part) and mask_of(i for each in runs for i in each.places) == mask
            if fits and len({each.pen for each in runs}) == 1 and (scaling or abs(call.scale - 1) < 1e-9):
                inner = [each._replace(places=tuple(own[i] for i in each.places)) for each in runs]
                element = use(self._symbol(call.draw, inner), **_placing(call, canvas.tolerance))
                marks.append((near[0], Mark(element, runs[0].pen, call.scale)))
                left &= ~mask
                done[runs[0].pen] |= mask
                whole.update(runs)
            else:
                pending += list(self._calls(line.inside(call) for line in self._library.bodies[call.draw]))[::-1]
        for k, trace in enumerate(traces):
            rest = cut(trace, ~done[trace.pen]) if _hides_joins(trace.pen) else [trace] * (trace not in whole)
            marks += [(k, Mark(path_of(each, canvas.strokes), trace.pen)) for each in rest]
        return [mark for _, mark in sorted(marks, key=lambda each: each[0])]

    def _calls(self, lines: Iterable[Statement]) -> Iterator[Statement]:
        """Each copy of a part that the lines draw."""
        for line in lines:
            for factor, shift in line.poses() if line.draw in self._parts else ():
                yield Statement(line.draw, abs(factor), degrees_of(factor), shift)

    def _symbol(self, name: str, traces: Sequence[Trace]) -> str:
        part, pen = self._parts[name], traces[0].pen
        joins = frozenset((frozenset(each.places), each.closed and len(each.places) > 1) for each in traces)
        if (key := name if _hides_joins(pen) else (name, joins)) not in self._ids:
            self._ids[key] = unique(name, self._taken)
            self._elements[self._ids[key]] = symbol = Element("symbol", id=self._ids[key], overflow="visible")
            symbol.extend([mark.element for mark in self._marks(part, traces, self._library.bodies[name], False)])
        return self._ids[key]


def _tidied(canvas: Canvas) -> Canvas:
    """With short numbers, and once each where two lines of a body draw one stroke."""
    margin = ROUNDING * canvas.tolerance
    point = partial(short_point, margin=margin)
    strokes = (
        Stroke(point(s.start), point(s.end), short(s.radius, margin) or s.radius, tuple(map(point, s.controls)))
        for i, s in enumerate(canvas.strokes)
        if not canvas.find((s,)) & ((1 << i) - 1)
    )
    return Canvas(tuple(strokes), canvas.tolerance)


def _placing(call: Statement, tolerance: float) -> dict[str, str]:
    steps = [f"translate({pairs(move)})"] if (move := short_point(call.move, ROUNDING * tolerance / 8)) else []
    steps += [f"rotate({numbers(turn)})"] if (turn := short(call.rotate, 1e-9)) else []
    steps += [f"scale({numbers(call.scale)})"] if numbers(call.scale) != "1" else []
    return {"transform": " ".join(steps)} if steps else {}
