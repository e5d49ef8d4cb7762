"""The search for a library of *parts*: subroutines that redraw strokes of several drawings within a small tolerance.

Each drawing starts with a program of single strokes and loops. Each round then has four steps:

1. Grow new parts by merging frequent pairs of lines, and prune those that do not pay.
2. Find every copy of each new part, moved, turned or scaled, in the drawings and in the other parts.
3. Choose each program again from the lines that are now known to fit, by set cover.
4. Prune again.

A `DrawingState` holds the program of a drawing or of a part's body. A line is a `Match`: a statement, and a bit mask of
the strokes that it draws. The learned program is `subroutines(library)`, and each drawing's input is its own program.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from random import Random

from upsynth import Node, Objective, Proposal, TimeBudget
from upsynth_library.geometry.canvas import SEARCH_SHARE, Canvas
from upsynth_library.geometry.strokes import Drawing, drawing_of
from upsynth_library.language.matches import Match, match_statement
from upsynth_library.language.rounding import rounded_program
from upsynth_library.language.statements import MAX_LOOPS, PRIMITIVES, Library, Program, run, stroke_by_stroke
from upsynth_library.library.exact.matching import Matcher, Patterns
from upsynth_library.library.exact.pairs import PairMerger
from upsynth_library.library.exact.parameters import PARAMETERS
from upsynth_library.library.exact.state import DrawingState, Part, SearchState


def propose(objective: Objective, drawings: Sequence[Drawing], budget: TimeBudget, seed: int) -> Iterator[Proposal]:
    """Yields better and better libraries. A proposal's trace is the loss with no library, and after each round.

    If there is no time to find the loops of every drawing, the library is learned from a random sample of them.
    """
    counts, losses = Counter(drawings), list[float]()

    def proposal(library: Library, programs: Mapping[Drawing, Program]) -> Proposal:
        inputs = (programs[drawing] if drawing in programs else stroke_by_stroke(drawing) for drawing in drawings)
        return Proposal(Node("subroutines", library), tuple(inputs), tuple(losses) or None)

    yield proposal(Library(), {})
    shuffled = Random(seed).sample(list(counts), len(counts))
    states: dict[Drawing, DrawingState] = {}
    loop_budget = budget.share(PARAMETERS.loop_time_share)
    for drawing in loop_budget.iterate(shuffled):
        states[drawing] = start = DrawingState.of(objective, drawing, counts[drawing])
        start.add_with_loops(start.program, {})
        start.rewrite({})
    is_sample = loop_budget.cut_short
    # Writing the answer out takes less time than finding the loops did, so that much is reserved.
    search_budget = budget.share(PARAMETERS.sample_time_share if is_sample else 1.0, reserve=loop_budget.elapsed)
    state = SearchState(objective, [states[drawing] for drawing in counts if drawing in states], search_budget)
    for loss in _rounds(state, improve=objective.settings["method"] != "greedy"):
        if not is_sample:
            losses.append(round(loss, 6))
            yield proposal(*_written_out(state))
    if is_sample and states:
        library, programs = _written_out(state)
        for drawing in budget.iterate(shuffled[len(states) :]):
            programs[drawing] = infer(objective, library, drawing)
        yield proposal(library, programs)


@lru_cache(maxsize=1024)
def infer(objective: Objective, library: Library, drawing: Drawing) -> Program:
    """Returns a short program for a new drawing, under a library that is already learned."""
    state, shapes = DrawingState.of(objective, drawing), library.shapes
    single_strokes = state.program
    for _, part, masks in Matcher([state]).copies(_patterns(library, objective.settings["tolerance"])):
        state.add_with_loops(state.fit_calls(part, masks), shapes)
    state.rewrite(shapes)
    # Finding loops of single strokes is the slowest step, and seldom helps if the library's parts draw everything.
    if any(line.statement.draw in PRIMITIVES for line in state.program):
        state.add_with_loops(single_strokes, shapes)
        state.rewrite(shapes)
    return rounded_program(state.canvas, filter(state.prices.is_worth_drawing, state.program), shapes)


@lru_cache(maxsize=1)
def _patterns(library: Library, tolerance: float | None) -> Patterns:
    """Returns a learned library's parts, prepared for matching."""
    parts = []
    for name, strokes in library.shapes.items():
        distinct = Canvas.of(drawing_of(strokes), tolerance).distinct_strokes()
        parts.append(Part(Canvas.of(distinct, tolerance, SEARCH_SHARE), name))
    return Patterns(parts)


def _rounds(state: SearchState, improve: bool) -> Iterator[float]:
    """Yields the loss at the start, and after each round that lowers it. Without `improve`, parts only grow, once."""
    yield (loss := state.loss)
    in_drawings = Matcher(state.drawings)
    for _ in state.budget.iterate(range(PARAMETERS.max_rounds if improve else 1)):
        old_parts = dict(state.parts)
        PairMerger(state).run()
        _prune(state)
        new_parts = {name: part for name, part in state.parts.items() if name not in old_parts}
        if improve and new_parts and not state.budget.expired():
            _add_calls(state, in_drawings, new_parts)
            _add_calls(state, Matcher([part for name, part in old_parts.items() if name in state.parts]), new_parts)
            _add_calls(state, Matcher(list(new_parts.values())), state.parts)
            for drawing in state.budget.iterate(state):
                drawing.rewrite(state.parts)
            _prune(state)
        if state.loss >= loss - PARAMETERS.least_gain:
            return
        yield (loss := state.loss)


def _add_calls(state: SearchState, matcher: Matcher, parts: Mapping[str, DrawingState]) -> None:
    """Gives the matcher's drawings every call of the parts as a candidate, and loops over those calls."""
    patterns = Patterns(state.budget.iterate(parts.values()))
    for drawing, part, masks in state.budget.iterate(matcher.copies(patterns)):
        drawing.add_with_loops(drawing.fit_calls(part, masks), state.shapes)


def _prune(state: SearchState) -> None:
    """Removes each part that saves no more than it costs, least used first."""
    # For each name, the programs that call it, as an ordered set.
    callers: dict[str, dict[DrawingState, None]] = {name: {} for name in (*PRIMITIVES, *state.parts)}

    def record_calls(drawing: DrawingState) -> None:
        for line in drawing.program:
            callers[line.statement.draw][drawing] = None

    for drawing in state:
        record_calls(drawing)
    for name in state.budget.iterate(sorted(state.parts, key=lambda name: len(callers[name]))):
        users = [user for user in callers[name] if not user.name or user.name in state.parts]
        if (programs := _programs_without(state, state.parts[name], users)) is not None:
            del state.parts[name]
            for user, program in programs.items():
                user.program = program
                record_calls(user)


def _programs_without(
    state: SearchState, part: DrawingState, users: list[DrawingState]
) -> dict[DrawingState, list[Match]] | None:
    """Returns programs for the part's users that do not call it, or None if they cost more than the part does."""
    allowance = part.bits(part.program) + state.part_price + PARAMETERS.least_gain
    programs = {}
    for user in users:
        if calls := [line.statement for line in user.program if line.statement.draw == part.name]:
            inlined = [line.statement.inside(call) for call in calls for line in part.program]
            legal = (line for line in inlined if len(line.loops) <= MAX_LOOPS)
            user.add_candidates(filter(None, (match_statement(user.canvas, line, state.shapes) for line in legal)))
            programs[user] = user.cheapest_program(state.parts, without=part.name)
            allowance -= user.bits(programs[user]) - user.bits(user.program)
            if allowance < 0:
                return None
    return programs


def _written_out(state: SearchState) -> tuple[Library, dict[Drawing, Program]]:
    """Returns the library, with its parts named from the smallest up, and the drawings' programs."""
    names: dict[str, str] = {name: name for name in PRIMITIVES}
    shapes: dict[str, Drawing] = {}

    def program_of(drawing: DrawingState) -> Program:
        drawn = filter(drawing.prices.is_worth_drawing, drawing.program)
        renamed = (Match(mask, line._replace(draw=names[line.draw])) for mask, line in drawn)
        return rounded_program(drawing.canvas, renamed, shapes)

    subroutines = []
    for i, part in enumerate(sorted(state.parts.values(), key=lambda part: len(part.canvas.strokes)), 1):
        names[part.name] = name = f"f{i}"
        subroutines.append((name, body := program_of(part)))
        shapes[name] = run(body, shapes)
    return Library(tuple(subroutines)), {drawing.canvas.strokes: program_of(drawing) for drawing in state.drawings}
