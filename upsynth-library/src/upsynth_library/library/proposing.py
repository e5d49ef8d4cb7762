"""Libraries for the core to score, and programs under a library that is already known."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from random import Random
from typing import Any

from upsynth import Node, Objective, Proposal
from upsynth_library.deadline import Deadline
from upsynth_library.drawing.table import short_program
from upsynth_library.library import search
from upsynth_library.library.fragments import Fragment, rewritten, subsets, usable
from upsynth_library.library.greedy import Costs, Learned, greedy, pruned
from upsynth_library.library.sheets import Book, Sheet
from upsynth_library.prices import added
from upsynth_library.settings import is_paper
from upsynth_library.statements import Library, Program, stroke_by_stroke
from upsynth_library.strokes import Drawing

GREEDY = 0.7
"""The share of the time that the paper's loop may take, before its answer is scored."""
STAGE_ONE = 0.2
"""The share of the time that loops may take, as the whole search takes about five times as long as they do."""
LEARNING = 0.4
"""Where there are too many drawings for that: the share of the rest in which a library is learned from some."""


def propose(objective: Objective, drawings: Sequence[Drawing], seconds: float, seed: int) -> Iterator[Proposal]:
    """A proposal's trace is the loss with no library, and after each iteration."""
    deadline = Deadline(seconds)
    if is_paper(objective.settings):
        yield from _paper(objective, drawings, deadline.share(GREEDY))
        return
    yield Proposal(Node("subroutines", Library()), tuple(map(stroke_by_stroke, drawings)))
    yield from _extended(objective, drawings, deadline.before_last_answer(), Random(seed))
    deadline.own_up()


def infer(objective: Objective, library: Node, drawing: Drawing) -> Any:
    if not is_paper(objective.settings):
        return search.program_for(objective, drawing, library.args[0])
    program = short_program(drawing, objective.settings["tolerance"])
    fragments = [fragment for fragment, there in library.args[0].items() if there]
    return dict.fromkeys(rewritten(program, fragments, lambda line: _line_bits(objective, drawing, line)), True)


def _line_bits(objective: Objective, drawing: Drawing, line: Fragment) -> float:
    return added(objective.input_bits(drawing, {line: True}), objective.input_bits(drawing, {}))


def _paper(objective: Objective, drawings: Sequence[Drawing], deadline: Deadline) -> Iterator[Proposal]:
    programs = [short_program(each, objective.settings["tolerance"]) for each in drawings]
    examples = dict(zip(programs, drawings, strict=True))
    users = {line: drawing for program, drawing in examples.items() for line in usable(program, subsets(program))}

    def library_bits(*fragments: Fragment) -> float:
        return objective.sketch.program_bits(Node("fragments", dict.fromkeys(fragments, True)))

    def proposal(learned: Learned) -> Proposal:
        inputs = tuple(dict.fromkeys(learned.programs[each], True) for each in programs)
        return Proposal(Node("fragments", dict.fromkeys(learned.library, True)), inputs, tuple(learned.losses))

    costs = Costs(
        cache(lambda line: _line_bits(objective, users[line], line)),
        cache(lambda fragment: added(library_bits(fragment), library_bits())),
    )
    yield proposal(learned := greedy(Counter(programs), costs, deadline))
    if objective.settings["method"] == "greedy":
        deadline.own_up()
    else:  # The engine goes on from here, and says itself if it is cut short.
        yield proposal(pruned(Counter(programs), learned, costs, deadline))


def _extended(objective: Objective, drawings: Sequence[Drawing], deadline: Deadline, rng: Random) -> Iterator[Proposal]:
    counts, losses = Counter(drawings), list[float]()
    order, sheets, first = rng.sample(list(counts), len(counts)), dict[Drawing, Sheet](), deadline.share(STAGE_ONE)
    for drawing in first.in_time(order):
        sheets[drawing] = sheet = Sheet.of(objective, drawing, counts[drawing])
        sheet.offer_with_loops(sheet.program, {})
        sheet.rewrite({}, {})
    learning = deadline.share(LEARNING if first.struck else 1.0, reserve=first.spent)  # To write out takes less.
    book = Book(objective, [sheets[each] for each in counts if each in sheets], learning)
    rounds = search.rounds(book, objective.settings["method"] != "greedy")

    def proposal(library: Library, programs: Mapping[Drawing, Program]) -> Proposal:
        return Proposal(Node("subroutines", library), tuple(programs[each] for each in drawings), tuple(losses))

    if not first.struck:
        for _ in rounds:
            losses.append(round(book.loss, 6))
            yield proposal(*search.written_out(book))
    elif sheets:
        list(rounds)
        library, programs = search.written_out(book)
        for drawing in deadline.in_time(order[len(sheets) :]):
            programs[drawing] = search.program_for(objective, drawing, library)
        yield proposal(library, programs | {each: stroke_by_stroke(each) for each in counts if each not in programs})
