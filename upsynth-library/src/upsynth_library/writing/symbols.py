"""Writes a library's *parts*, or subroutines, as SVG <symbol>s, and their calls as <use>s.

The result must look like the original file. A *trace* is one of that file's paths: a pen, and the indices of its
strokes in the drawing. A call becomes a <use> only if its strokes have one pen, and cutting them out of their traces
changes no join. Otherwise it is inlined, and its own calls are tried. Whatever is left is written as plain paths. A set
of strokes is a bit mask.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import count
from operator import itemgetter
from typing import NamedTuple
from xml.etree.ElementTree import Element

from upsynth_library.context import Pen, Trace
from upsynth_library.geometry.bitsets import mask_of, members
from upsynth_library.geometry.canvas import Canvas
from upsynth_library.geometry.strokes import Drawing, Stroke, degrees_of, drawing_of
from upsynth_library.language.rounding import ROUNDING_SHARE, rounded, rounded_point
from upsynth_library.language.statements import Library, Program, Statement
from upsynth_library.language.statements import run as run_program
from upsynth_library.writing.paths import coordinates, numerals, path_of, runs_in, traces_of


class StyledElement(NamedTuple):
    """A <path> or a <use>, with the pen that it is to be given. A <use> multiplies the pen's width by `scale`."""

    element: Element
    pen: Pen
    scale: float = 1.0


def use(name: str, **attributes: str) -> Element:
    """Returns a <use> of a symbol, with both spellings of href because some editors know only the older one."""
    return Element("use", {"href": f"#{name}", "xlink:href": f"#{name}", **attributes})


def unique(name: str, taken: set[str]) -> str:
    """Returns the name, with a number if it is already taken, and adds the result to `taken`."""
    found = next(option for n in count(1) if (option := f"{name}-{n}" if n > 1 else name).casefold() not in taken)
    taken.add(found.casefold())
    return found


def _hides_joins(pen: Pen) -> bool:
    """Returns whether a path in this pen can be cut unseen, since two round caps that meet look like a round join."""
    return pen.cap == pen.join == "round"


class Symbols:
    """A part has one symbol for each way in which the drawings join its strokes. `taken` is the ids in use."""

    def __init__(self, library: Library, tolerance: float | None, taken: set[str]) -> None:
        self._library, self._tolerance, self._taken = library, tolerance, taken
        self._parts = {name: _tidied(Canvas.of(drawing_of(part), tolerance)) for name, part in library.shapes.items()}
        self._ids: dict[object, str] = {}
        self._definitions: dict[str, Element] = {}

    def elements(self, drawing: Drawing, traces: Sequence[Trace], program: Program, spare: Pen) -> list[StyledElement]:
        """Returns what the program draws, in the pens of the traces. The `spare` pen draws whatever they lack."""
        canvas = Canvas.of(drawing, self._tolerance)
        hits = {stroke: canvas.find((stroke,)) for stroke in run_program(program, self._library.shapes)}
        drawn = mask_of(i for mask in hits.values() for i in members(mask))
        traces = traces or traces_of(drawing, canvas.tolerance, spare)
        traces = [run for trace in traces for run in runs_in(trace, drawn)]
        strays = drawing_of(stroke for stroke, mask in hits.items() if not mask)  # Another noise model may allow some.
        extra = [StyledElement(path_of(trace, strays), spare) for trace in traces_of(strays, canvas.tolerance, spare)]
        return self._elements_for(canvas, traces, program, may_scale=True) + extra

    def used_by(self, elements: Iterable[StyledElement]) -> list[Element]:
        """Returns the symbols that the elements use, directly or through other symbols."""
        found: dict[str, Element] = {}
        pending = [styled.element for styled in elements][::-1]
        while pending:
            if (link := pending.pop().get("href")) and link not in found:
                found[link] = self._definitions[link[1:]]
                pending += found[link]
        return list(found.values())

    def _elements_for(
        self, canvas: Canvas, traces: Sequence[Trace], program: Program, may_scale: bool
    ) -> list[StyledElement]:
        """Returns uses and paths in the order of the traces. A use inside a symbol may not scale, as its pen would."""
        found: list[tuple[int, StyledElement]] = []  # Each with the index of its first trace.
        used_runs: set[Trace] = set()
        used_strokes: defaultdict[Pen, int] = defaultdict(int)
        for first_trace, styled, runs in self._uses(canvas, traces, program, may_scale):
            found.append((first_trace, styled))
            used_runs.update(runs)
            used_strokes[styled.pen] |= mask_of(i for run in runs for i in run.places)
        for index, trace in enumerate(traces):
            if _hides_joins(trace.pen):
                rest = list(runs_in(trace, ~used_strokes[trace.pen]))
            else:
                rest = [] if trace in used_runs else [trace]
            found += [(index, StyledElement(path_of(run, canvas.strokes), trace.pen)) for run in rest]
        return [styled for _, styled in sorted(found, key=itemgetter(0))]

    def _uses(
        self, canvas: Canvas, traces: Sequence[Trace], program: Program, may_scale: bool
    ) -> Iterator[tuple[int, StyledElement, list[Trace]]]:
        """Yields each call that can be a <use>: the index of its first trace, its element, and what it replaces."""
        traces_through: defaultdict[int, list[int]] = defaultdict(list)
        for index, trace in enumerate(traces):
            for i in trace.places:
                traces_through[i].append(index)
        undrawn = canvas.everything
        pending = list(self._calls(program))[::-1]
        while pending:
            call = pending.pop()
            part = self._parts[call.draw].strokes
            matches = (canvas.find((stroke,), call.factor, call.move) for stroke in part)
            index_in_part = {i: j for j, mask in enumerate(matches) for i in members(mask)}
            if not undrawn & (mask := mask_of(index_in_part)):
                continue
            touched = sorted({index for i in index_in_part for index in traces_through[i]})
            runs = _separable_runs([traces[index] for index in touched], mask)
            has_every_stroke = len(set(index_in_part.values())) == len(part)
            if runs and has_every_stroke and (may_scale or abs(call.scale - 1) < 1e-9):
                part_traces = [run._replace(places=tuple(index_in_part[i] for i in run.places)) for run in runs]
                element = use(self._symbol(call.draw, part_traces), **_transform(call, canvas.tolerance))
                yield touched[0], StyledElement(element, runs[0].pen, call.scale), runs
                undrawn &= ~mask
            else:
                pending += list(self._calls(self._library.inlined(call)))[::-1]

    def _calls(self, lines: Iterable[Statement]) -> Iterator[Statement]:
        """Yields each copy of a part that the lines draw."""
        for line in lines:
            for factor, shift in line.poses() if line.draw in self._parts else ():
                yield Statement(line.draw, abs(factor), degrees_of(factor), shift)

    def _symbol(self, name: str, traces: Sequence[Trace]) -> str:
        """Returns the id of the symbol for a part whose strokes are joined in these traces. It is made if it is new."""
        joins = frozenset((frozenset(trace.places), trace.closed and len(trace.places) > 1) for trace in traces)
        key = name if _hides_joins(traces[0].pen) else (name, joins)
        if key not in self._ids:
            self._ids[key] = symbol_id = unique(name, self._taken)
            self._definitions[symbol_id] = symbol = Element("symbol", id=symbol_id, overflow="visible")
            body = self._elements_for(self._parts[name], traces, self._library.bodies[name], may_scale=False)
            symbol.extend([styled.element for styled in body])
        return self._ids[key]


def _separable_runs(traces: Sequence[Trace], mask: int) -> list[Trace]:
    """Returns the runs that draw `mask`, or none if they need two pens or cutting them out would change a join."""
    runs = [run for trace in traces for run in runs_in(trace, mask) if run is trace or _hides_joins(run.pen)]
    is_whole = mask_of(i for run in runs for i in run.places) == mask
    return runs if is_whole and len({run.pen for run in runs}) == 1 else []


def _tidied(canvas: Canvas) -> Canvas:
    """Returns the canvas with rounded numbers, and without repeated strokes."""
    margin = ROUNDING_SHARE * canvas.tolerance
    point = partial(rounded_point, margin=margin)
    strokes = (
        Stroke(point(start), point(end), rounded(radius, margin) or radius, tuple(map(point, controls)))
        for start, end, radius, controls in canvas.distinct_strokes()
    )
    return Canvas(tuple(strokes), canvas.tolerance)


def _transform(call: Statement, tolerance: float) -> dict[str, str]:
    """Returns the `transform` attribute of a call's <use>, or no attribute if the call leaves the part where it is."""
    move = rounded_point(call.move, ROUNDING_SHARE * tolerance / 8)
    steps = [f"translate({coordinates(move)})"] if move else []
    steps += [f"rotate({numerals(turn)})"] if (turn := rounded(call.rotate, 1e-9)) else []
    steps += [f"scale({numerals(call.scale)})"] if numerals(call.scale) != "1" else []
    return {"transform": " ".join(steps)} if steps else {}
