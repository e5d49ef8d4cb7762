"""The search for a library of exact parts.

Each round grows parts from frequent pairs of lines, finds every copy of each new part, covers each drawing again, and
prunes the parts that do not pay.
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
    """Yields better and better libraries. A proposal's trace is the loss with no library, and after each round."""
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
    # Writing the answer out takes less time than finding the loops did.
    share = PARAMETERS.sample_time_share if loop_budget.cut_short else 1.0
    sample = [states[drawing] for drawing in counts if drawing in states]
    state = SearchState(objective, sample, budget.share(share, reserve=loop_budget.elapsed))
    for _ in _rounds(state, improve=objective.settings["method"] != "greedy"):
        if not loop_budget.cut_short:
            losses.append(round(state.loss, 6))
            yield proposal(*_written_out(state))
    if loop_budget.cut_short and states:
        library, programs = _written_out(state)
        for drawing in budget.iterate(shuffled[len(states) :]):
            programs[drawing] = infer(objective, library, drawing)
        yield proposal(library, programs)


@lru_cache(maxsize=1024)
def infer(objective: Objective, library: Library, drawing: Drawing) -> Program:
    """Returns a short program for a new drawing, under a library that is already learned."""
    state, shapes = DrawingState.of(objective, drawing), library.shapes
    state.add_with_loops(state.program, shapes)
    for _, part, masks in Matcher([state]).copies(_patterns(library, objective.settings["tolerance"])):
        state.add_with_loops(state.fit_calls(part, masks), shapes)
    state.rewrite(shapes)
    return rounded_program(state.canvas, filter(state.prices.is_worth_drawing, state.program), shapes)


@lru_cache(maxsize=1)
def _patterns(library: Library, tolerance: float | None) -> Patterns:
    distinct = {name: Canvas.of(drawing_of(s), tolerance).distinct_strokes() for name, s in library.shapes.items()}
    return Patterns(Part(Canvas.of(strokes, tolerance, SEARCH_SHARE), name) for name, strokes in distinct.items())


def _rounds(state: SearchState, improve: bool) -> Iterator[None]:
    """Pauses at the start, and after each round that lowers the loss. Without `improve`, parts only grow, once."""
    yield
    in_drawings, matched = Matcher(state.drawings), dict[str, DrawingState]()
    for _ in state.budget.iterate(range(PARAMETERS.max_rounds if improve else 1)):
        loss_before = state.loss
        PairMerger(state).run()
        _prune(state)
        for batch in state.budget.iterate(_batches(state, matched)) if improve else ():
            _add_calls(state, in_drawings, batch)
            _add_calls(state, Matcher(list(matched.values())), batch)
            matched |= batch
            _add_calls(state, Matcher(list(batch.values())), matched)
            for drawing in state.budget.iterate(state):
                drawing.rewrite(state.parts)
            _prune(state)
        if state.loss >= loss_before - PARAMETERS.least_gain:
            return
        yield


def _batches(state: SearchState, matched: Mapping[str, DrawingState]) -> Iterator[dict[str, DrawingState]]:
    """Yields the unmatched parts, those that draw most first. These get many others pruned before they are matched."""
    size = PARAMETERS.first_batch
    while names := [name for name in state.parts if name not in matched]:
        calls = Counter(line.statement.draw for drawing in state for line in drawing.program)
        names.sort(key=lambda name: -calls[name] * len(state.shapes[name]))
        yield {name: state.parts[name] for name in names[:size]}
        size *= 2


def _add_calls(state: SearchState, matcher: Matcher, parts: Mapping[str, DrawingState]) -> None:
    """Gives the matcher's drawings every call of the parts as a candidate, and loops over those calls."""
    patterns = Patterns(state.budget.iterate(parts.values()))
    for drawing, part, masks in state.budget.iterate(matcher.copies(patterns)):
        drawing.add_with_loops(drawing.fit_calls(part, masks), state.shapes)


def _prune(state: SearchState) -> None:
    """Removes each part that saves no more than it costs, least used first."""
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
    allowance, programs = part.bits(part.program) + state.part_price + PARAMETERS.least_gain, {}
    for user in users:
        if calls := [line.statement for line in user.program if line.statement.draw == part.name]:
            inlined = [line.statement.inside(call) for call in calls for line in part.program]
            matches = (match_statement(user.canvas, s, state.shapes) for s in inlined if len(s.loops) <= MAX_LOOPS)
            user.add_candidates(filter(None, matches))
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
