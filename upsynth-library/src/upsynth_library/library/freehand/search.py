"""Learns a library from drawings made by hand: greedy dictionary learning, with k-means steps on aligned shapes.

A *pen stroke* is a polyline that was drawn without lifting the pen. A *part* is a subroutine that draws a few of them
approximately, and its `Prototype` is its shape during the search. A *fit* is a place where a part could draw some
strokes, and a *use* is a fit that a drawing's program calls. Both are rows of `Alignments`. The *tolerance* is the
standard deviation of the hand's error. Points are complex numbers, and costs are in units of one line of a program.

Each round tries groups of nearby pen strokes, the *seeds*, as new parts, and adds those that shorten the description.
It then moves each part to the mean of its uses, fits the tolerance to the errors, and removes the parts that no longer
pay. The learned program is `freehand(library, tolerance, how often each part is called)`.
"""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from random import Random

import numpy as np

from upsynth import Node, Objective, Pricing, Proposal, TimeBudget
from upsynth_library.geometry.polylines import Points
from upsynth_library.geometry.strokes import Drawing, degrees_of, longer_side
from upsynth_library.language.rounding import rounded_statement
from upsynth_library.language.statements import Library, Program, Shapes, Statement, statement_for
from upsynth_library.library.freehand.alignment import Alignments
from upsynth_library.library.freehand.noise import fitted_tolerance, name_bits
from upsynth_library.library.freehand.parameters import PARAMETERS
from upsynth_library.library.freehand.pen_strokes import lines_of, pen_drawing, traced
from upsynth_library.library.freehand.prototypes import fitted_polyline, mean_shape
from upsynth_library.library.freehand.state import FreehandState, LinePrices, Prototype

_ROUNDING = PARAMETERS.joining / 8
"""How far rounding a number may move a point, as a share of the size. The lines of a pen stroke must still join."""


def propose(objective: Objective, drawings: Sequence[Drawing], budget: TimeBudget, seed: int) -> Iterator[Proposal]:
    """Yields two answers: first every pen stroke as plain lines, with the least tolerance, and then a library."""
    programs = [_plain_lines(*pen_drawing(drawing)) for drawing in drawings]
    yield Proposal(Node("freehand", Library(), PARAMETERS.precision, ()), tuple(programs))
    rng = Random(seed)
    batches = list(_batches(drawings, rng))
    if not batches:
        return
    sample = [drawings[i] for i in batches[0]]
    state = FreehandState(list(map(pen_drawing, sample)), _prices(objective, sample[0]), PARAMETERS.first_tolerance)
    _learn(state, rng, budget.share(PARAMETERS.sample_time_share if batches[1:] else 1.0))
    counts = dict(state.call_counts.most_common())
    node = Node("freehand", _library(state, counts), float(f"{state.tolerance:.3g}"), tuple(counts.values()))
    for batch in chain(batches[:1], budget.iterate(batches[1:])):
        for i, program in zip(batch, _rewritten(objective, node, [drawings[i] for i in batch]), strict=True):
            programs[i] = program
    yield Proposal(node, tuple(programs))


def infer(objective: Objective, program: Node, drawing: Drawing) -> Program:
    """Returns a short program for a new drawing, under a library and a tolerance that are already learned."""
    return _rewritten(objective, program, [drawing])[0] if drawing else ()


def _batches(drawings: Sequence[Drawing], rng: Random) -> Iterator[list[int]]:
    """Yields the indices of the drawings that are not blank, in random batches."""
    batch, strokes = [], 0
    for i in rng.sample(range(len(drawings)), len(drawings)):
        if drawings[i]:
            batch.append(i)
            strokes += len(pen_drawing(drawings[i]).strokes)
        if strokes >= PARAMETERS.batch_strokes:
            yield batch
            batch, strokes = [], 0
    if batch:
        yield batch


def _prices(objective: Objective, drawing: Drawing) -> LinePrices:
    """Returns what the domain's prior charges for a line and for a part, by pricing programs with and without one.

    `Pricing` leaves out whatever is written as `...`, and subtracts the price that is given as `over`.
    """
    pricing, line = Pricing(objective), Statement("line")

    def library_price(*subroutines: tuple[str, Program], over: float | None = None) -> float:
        return pricing.program(Node("freehand", Library(subroutines), ..., ...), over)

    return LinePrices(
        in_drawing=pricing.input(drawing, (line,), over=pricing.input(drawing, ())),
        in_library=library_price(("new", (line,)), over=library_price(("new", ()))),
        part=library_price(("new", ()), over=library_price()),
    )


def _learn(state: FreehandState, rng: Random, budget: TimeBudget) -> None:
    """Runs rounds on the state until one gains little."""
    for _ in budget.iterate(range(PARAMETERS.max_rounds)):
        loss_before = state.loss
        _add_parts(state, rng, budget)
        for _ in range(PARAMETERS.refits):
            library = [_mean_polylines(state, state.uses(part)) for part in state.call_counts]
            tolerance = fitted_tolerance(*state.squared_errors(), state.tolerance)
            state.reset(library, list(state.call_counts.values()), tolerance)
            _prune(state)
        if state.loss > (1 - PARAMETERS.least_gain) * loss_before:
            break


def _add_parts(state: FreehandState, rng: Random, budget: TimeBudget) -> None:
    """Adds parts in order of their estimated gain. The queue is lazy: a gain is updated when it comes to the front."""
    strokes, seeds = state.table, []
    for group in budget.iterate(_seed_groups(state, rng)):
        name_price = name_bits(calls=1, all_calls=len(state.parts) + 1)  # As if every part were called equally often.
        # A seed is as shaky as the strokes that it is compared with, which doubles the squared error.
        fits, fit_prices = state.useful_fits(strokes.points[group], name_price, error_share=0.5)
        lines = sum(min(strokes.segments[stroke], PARAMETERS.max_stroke_lines) for stroke in group)
        seeds.append((fits, fit_prices, state.prices.in_library * lines))
    queue = [(-np.inf, i) for i in range(len(seeds))]  # Each seed's gain, negated, and its index.
    failures = 0
    while queue and failures < PARAMETERS.patience and not budget.expired():
        _, i = heapq.heappop(queue)
        fits, fit_prices, cost_of_lines = seeds[i]
        gains = state.gains(fits, fit_prices)
        if (gain := gains.sum() - cost_of_lines) <= 0:
            continue
        if queue and -gain > queue[0][0]:
            heapq.heappush(queue, (-gain, i))
        else:
            failures = 0 if _try_part(state, fits.rows(gains > 0)) else failures + 1


def _seed_groups(state: FreehandState, rng: Random) -> list[list[int]]:
    """Returns random groups, each of a pen stroke and none or more of its nearest neighbours."""
    nearest = zip(state.table.neighbours.tolist(), state.table.neighbour_count.tolist(), strict=True)
    groups = sorted({tuple(sorted(strokes[:size])) for strokes, count in nearest for size in range(1, count + 1)})
    return list(map(list, rng.sample(groups, min(len(groups), PARAMETERS.seeds))))


def _try_part(state: FreehandState, uses: Alignments) -> bool:
    """Moves a seed to the mean of the strokes that it would draw, and adds it to the library if it then pays."""
    calls = len(uses.strokes)
    name_price = name_bits(calls, all_calls=max(calls, state.call_counts.total()))  # Its calls replace others.
    shape, _ = mean_shape(state.table, uses)
    fits, fit_prices = state.useful_fits(shape, name_price)
    if not (is_used := state.gains(fits, fit_prices) > 0).any():
        return False
    part = Prototype(_mean_polylines(state, fits.rows(is_used)), name_price, state)
    programs = state.programs_with(part)
    if pays := state.saving(programs) > part.cost:
        state.add(part, programs)
    return pays


def _mean_polylines(state: FreehandState, uses: Alignments) -> list[Points]:
    """Returns the mean of a part's uses as polylines, with as many lines as save more in noise than they cost."""
    shape, weights = mean_shape(state.table, uses)
    # The Gaussian's cost for a squared error, in nats, converted to the units in which a line is priced.
    error_prices = weights / (2 * state.tolerance**2 * PARAMETERS.nats_per_line)
    return [
        fitted_polyline(points, state.prices.in_library, price)
        for points, price in zip(shape, error_prices, strict=True)
    ]


def _prune(state: FreehandState) -> None:
    """Removes each part that saves no more than it costs, least used first."""
    for part in sorted(state.parts, key=state.call_counts.__getitem__):
        programs = state.programs_without(part)
        if -state.saving(programs) <= part.cost:
            state.remove(part, programs)


def _library(state: FreehandState, parts: Iterable[Prototype]) -> Library:
    """Returns the parts as lines, each about the origin and in the size and direction of a typical use."""
    subroutines = []
    for i, part in enumerate(parts, 1):
        uses = state.uses(part)
        drawing_of_use = state.table.drawing[uses.strokes[:, 0]]  # That of its first stroke.
        # A use multiplies the part by a complex factor, which scales and turns it.
        factors = uses.factors * [state.drawings[drawing].size for drawing in drawing_of_use]
        directions = factors / abs(factors)
        medoid_direction = directions[abs(directions[:, None] - directions).sum(axis=1).argmin()]
        typical = np.median(abs(factors)) * medoid_direction
        centre = np.concatenate(part.polylines).mean()
        polylines = [(polyline - centre) * typical for polyline in part.polylines]
        size = longer_side(tuple(line for polyline in polylines for line in lines_of(polyline)))
        subroutines.append((f"f{i}", _plain_lines([polyline / size for polyline in polylines], size)))
    return Library(tuple(subroutines))


def _rewritten(objective: Objective, program: Node, drawings: Sequence[Drawing]) -> list[Program]:
    """Returns programs for drawings that are not blank."""
    library, tolerance, call_counts = program.args
    state = FreehandState(list(map(pen_drawing, drawings)), _prices(objective, drawings[0]), tolerance)
    state.reset(_polylines_of(library), call_counts, tolerance)
    names = dict(zip(state.parts, library.shapes, strict=True))
    return [_program(state, i, names, library.shapes) for i in range(len(drawings))]


@lru_cache(maxsize=1)
def _polylines_of(library: Library) -> list[list[Points]]:
    return list(map(traced, library.shapes.values()))


def _program(state: FreehandState, drawing: int, names: Mapping[Prototype, str], shapes: Shapes) -> Program:
    """Returns the state's current program for a drawing as statements, in the drawing's own units."""
    size, calls, plain = state.drawings[drawing].size, [], []
    for choice in state.programs[drawing]:
        if part := choice.part:
            fit = choice.row
            factor, shift = complex(part.fits.factors[fit] * size), complex(part.fits.shifts[fit] * size)
            call = Statement(names[part], abs(factor), degrees_of(factor), shift)
            calls.append(rounded_statement(call, shapes, _ROUNDING * size))
        else:
            (stroke,) = choice.strokes
            approximations, _ = state.approximations[stroke]
            plain.append(approximations[choice.row])
    return (*calls, *_plain_lines(plain, size))


def _plain_lines(polylines: Sequence[Points], size: float) -> Program:
    """Returns a line for each segment of the polylines, which are in units of `size`."""
    lines = (statement_for(line) for polyline in polylines for line in lines_of(polyline * size))
    return tuple(rounded_statement(line, {}, _ROUNDING * size) for line in lines)
