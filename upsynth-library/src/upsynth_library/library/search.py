"""The search for a library in the extended grammar: grow parts, match them everywhere, rewrite, and drop the idle."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterable, Iterator
from functools import lru_cache, reduce
from operator import or_

from upsynth import Objective
from upsynth_library.canvas import WORKING, Canvas, Piece
from upsynth_library.finishing import finished
from upsynth_library.library.matching import Matcher, Patterns
from upsynth_library.library.pairs import grow
from upsynth_library.library.sheets import Book, Part, Sheet
from upsynth_library.statements import MOST_LOOPS, PRIMITIVES, Library, Program, Shapes, run
from upsynth_library.strokes import Drawing, drawing_of

ROUNDS = 6
FIRST_BATCH = 16
_NOTHING = 1e-7
"""A gain this small is a rounding error."""


def rounds(book: Book, improve: bool) -> Iterator[None]:
    """Pauses at the start, and after each round that lowers the loss."""
    yield
    in_drawings, matched = Matcher(book.drawings), dict[str, Sheet]()
    for _ in book.in_time(range(ROUNDS if improve else 1)):
        before = book.loss
        grow(book)
        prune(book)
        if improve:
            for batch in book.in_time(_unmatched(book, matched)):
                _match_new_parts(book, in_drawings, matched, batch)
                for sheet in book.in_time(book):
                    sheet.rewrite(book.parts, book.shapes)
                prune(book)
        if book.loss >= before - _NOTHING:
            return
        yield


def written_out(book: Book) -> tuple[Library, dict[Drawing, Program]]:
    """The library, with its parts named from the smallest up, and the drawings' programs."""
    names: dict[str, str] = {name: name for name in PRIMITIVES}
    shapes: dict[str, Drawing] = {}

    def program(sheet: Sheet) -> Program:
        drawn = filter(sheet.prices.is_drawn, sheet.program)
        return finished(
            sheet.canvas, (Piece(mask, line._replace(draw=names[line.draw])) for mask, line in drawn), shapes
        )

    subroutines = []
    for i, part in enumerate(sorted(book.parts.values(), key=lambda part: len(part.canvas.strokes)), 1):
        names[part.name] = name = f"f{i}"
        subroutines.append((name, body := program(part)))
        shapes[name] = run(body, shapes)
    return Library(tuple(subroutines)), {sheet.canvas.strokes: program(sheet) for sheet in book.drawings}


@lru_cache(maxsize=1024)
def program_for(objective: Objective, drawing: Drawing, library: Library) -> Program:
    """A short program for a new drawing. The calls come first, as they leave few loops to look for."""
    sheet, shapes = Sheet.of(objective, drawing), library.shapes
    singles, patterns = sheet.program, _patterns(library, objective.settings["tolerance"])
    copies, found = [], list[int]()
    for _, part, masks in Matcher([sheet], set(patterns.kinds.tolist())).places(patterns):
        # A part that lies only inside larger ones is not worth fitting, unless their calls are dear.
        if any(all(mask & ~each for each in found) for mask in masks) and (calls := sheet.calls(part, masks)):
            copies.append((sheet, calls))
            found += [call.mask for call in calls if sheet.prices[call] <= sheet.prices[singles[0]]]
            sheet.offer(calls)
    sheet.program = sheet.cheapest(shapes) if copies else singles
    if len(sheet.program) > 1:
        loose = sum(each for each in sheet.canvas.families() if each.bit_count() > 1 and _holds_a_line(each, sheet))
        sheet.offer_with_loops([each for each in singles if each.mask & loose], shapes)
        _offer(copies, shapes)
        sheet.rewrite(shapes, shapes)
    return finished(sheet.canvas, filter(sheet.prices.is_drawn, sheet.program), shapes)


@lru_cache(maxsize=1)
def _patterns(library: Library, tolerance: float | None) -> Patterns:
    def drawn_once(strokes: Drawing) -> Canvas:
        """Two lines of a part may draw one stroke, rounded apart. A drawing has it once, so it would not align."""
        canvas = Canvas.of(drawing_of(strokes), tolerance)
        kept = (each for i, each in enumerate(canvas.strokes) if not canvas.find([each]) & (1 << i) - 1)
        return Canvas.of(tuple(kept), tolerance, WORKING)

    largest_first = sorted(library.shapes.items(), key=lambda item: -len(item[1]))
    return Patterns(Part(drawn_once(each), name) for name, each in largest_first)


def _unmatched(book: Book, matched: Container[str]) -> Iterator[dict[str, Sheet]]:
    """Batches of parts, those that draw the most first. They make many of the rest idle before those are matched."""
    size = FIRST_BATCH
    while names := [name for name in book.parts if name not in matched]:
        calls = Counter(line.statement.draw for sheet in book for line in sheet.program)
        names.sort(key=lambda name: -calls[name] * len(book.shapes[name]))
        yield {name: book.parts[name] for name in names[:size]}
        size *= 2


def _match_new_parts(book: Book, in_drawings: Matcher, matched: dict[str, Sheet], fresh: dict[str, Sheet]) -> None:
    """Offers each sheet every call that it could make. `matched` is the parts for which that was done before."""

    def match(matcher: Matcher, parts: dict[str, Sheet]) -> None:
        places = book.in_time(matcher.places(Patterns(book.in_time(parts.values()))))
        _offer(((sheet, sheet.calls(part, masks)) for sheet, part, masks in places), book.shapes)

    match(in_drawings, fresh)
    if matched:
        match(Matcher(list(matched.values())), fresh)
    for part in book.in_time(fresh.values()):
        part.offer_with_loops(part.canvas.singles(), book.shapes)
    matched |= fresh
    match(Matcher(list(fresh.values())), matched)


def _offer(copies: Iterable[tuple[Sheet, list[Piece]]], shapes: Shapes) -> None:
    for sheet, calls in copies:
        if _holds_a_line(reduce(or_, (call.mask for call in calls), 0), sheet):
            sheet.offer_with_loops(calls, shapes)
        else:
            sheet.offer(calls)


def _holds_a_line(mask: int, sheet: Sheet) -> bool:
    """Loops are slow to find, and those over some strokes seldom help unless a line of the program draws no others."""
    return any(not line.mask & ~mask for line in sheet.program)


def prune(book: Book) -> None:
    """Drops each part that saves no more than it costs."""
    callers: dict[str, dict[Sheet, None]] = {name: {} for name in (*PRIMITIVES, *book.parts)}

    def note(sheet: Sheet) -> None:
        for piece in sheet.program:
            callers[piece.statement.draw][sheet] = None

    for sheet in book:
        note(sheet)
    for name, part in book.in_time(sorted(book.parts.items(), key=lambda item: len(callers[item[0]]))):
        users = [
            sheet
            for sheet in callers[name]
            if (not sheet.name or sheet.name in book.parts) and any(p.statement.draw == name for p in sheet.program)
        ]
        budget, programs = part.bits(part.program) + book.entry + _NOTHING, []
        for sheet in users:
            _offer_inlined(book, sheet, part)
            programs.append(sheet.cheapest(book.parts, without=name))
            if (budget := budget - sheet.bits(programs[-1]) + sheet.bits(sheet.program)) < 0:
                break
        else:
            del book.parts[name]
            for sheet, program in zip(users, programs, strict=True):
                sheet.program = program
                note(sheet)


def _offer_inlined(book: Book, sheet: Sheet, part: Sheet) -> None:
    calls = [piece.statement for piece in sheet.program if piece.statement.draw == part.name]
    lines = [piece.statement.inside(call) for call in calls for piece in part.program]
    sheet.offer(filter(None, (sheet.canvas.piece(x, book.shapes) for x in lines if len(x.loops) <= MOST_LOOPS)))
