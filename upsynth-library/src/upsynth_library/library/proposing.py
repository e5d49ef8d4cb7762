"""Libraries for the core to score, and programs under a library that is already known."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from upsynth import Node, Proposal, Settings
from upsynth_library.drawing.table import short_program
from upsynth_library.library import search
from upsynth_library.library.fragments import rewritten
from upsynth_library.library.greedy import Learned, greedy, pruned
from upsynth_library.settings import is_paper
from upsynth_library.statements import Library, stroke_by_stroke
from upsynth_library.strokes import Drawing

SEARCHING = 0.7
"""The share of the time that is spent before the last answer is written out and scored."""


def propose(drawings: Sequence[Drawing], settings: Settings, seconds: float) -> Iterator[Proposal]:
    """A proposal's trace is the loss with no library, and after each iteration."""
    return (_paper if is_paper(settings) else _extended)(drawings, settings, time.monotonic() + SEARCHING * seconds)


def infer(library: Node, drawing: Drawing, settings: Settings) -> Any:
    if is_paper(settings):
        fragments = [fragment for fragment, there in library.args[0].items() if there]
        return dict.fromkeys(rewritten(short_program(drawing, settings["tolerance"]), fragments), True)
    return search.program_for(drawing, library.args[0], settings["tolerance"])


def _paper(drawings: Sequence[Drawing], settings: Settings, deadline: float) -> Iterator[Proposal]:
    programs = [short_program(each, settings["tolerance"]) for each in drawings]

    def proposal(learned: Learned) -> Proposal:
        inputs = tuple(dict.fromkeys(learned.programs[each], True) for each in programs)
        return Proposal(Node("fragments", dict.fromkeys(learned.library, True)), inputs, tuple(learned.losses))

    learned = greedy(Counter(programs), settings["w"], deadline)
    yield proposal(learned)
    if settings["method"] != "greedy":
        yield proposal(pruned(Counter(programs), learned, settings["w"], deadline))


def _extended(drawings: Sequence[Drawing], settings: Settings, deadline: float) -> Iterator[Proposal]:
    # Stage 1 may take most of the time on large data, so there is an answer before it.
    start = time.monotonic()
    yield Proposal(Node("subroutines", Library()), tuple(map(stroke_by_stroke, drawings)))
    deadline -= 3 * (time.monotonic() - start)  # The last answer takes a few times as long to write out and score.
    counts, losses = Counter(drawings), list[float]()
    for book in search.rounds(counts, settings["w"], settings["tolerance"], deadline, settings["method"] != "greedy"):
        library, programs = search.written_out(book)
        lines = sum(n * len(program) for n, program in zip(counts.values(), programs, strict=True))
        loss = lines + book.w * sum(map(len, library.bodies.values()))
        if not losses or loss < losses[-1]:
            losses.append(loss)
            by_drawing = dict(zip(counts, programs, strict=True))
            yield Proposal(Node("subroutines", library), tuple(by_drawing[each] for each in drawings), tuple(losses))
