"""The search for a library in the extended grammar: grow parts, match them everywhere, rewrite, and drop the idle."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping
from functools import lru_cache, reduce
from operator import or_

from upsynth_library.canvas import WORKING, Canvas, Piece
from upsynth_library.finishing import finished
from upsynth_library.library.matching import Matcher
from upsynth_library.library.pairs import grow
from upsynth_library.library.sheets import Book, Sheet
from upsynth_library.statements import MOST_LOOPS, PRIMITIVES, Library, Program, run
from upsynth_library.strokes import Drawing, drawing_of

ROUNDS = 6
FIRST_BATCH = 16


def rounds(
    drawings: Mapping[Drawing, int], w: float, tolerance: float | None, deadline: float, improve: bool
) -> Iterator[Book]:
    """Yields the state after stage 1, and after each round that lowers the loss. `drawings` says how many of each."""
    book = Book([Sheet(Canvas.of(each, tolerance, WORKING), n) for each, n in drawings.items()], w, deadline)
    for sheet in book.in_time(book):
        book.offer_with_loops(sheet, sheet.canvas.singles())
        book.rewrite(sheet)
    yield book
    in_drawings, matched = Matcher(book.drawings), dict[str, Sheet]()
    for _ in book.in_time(range(ROUNDS if improve else 1)):
        before = book.loss
        grow(book)
        prune(book)
        if improve:
            for batch in book.in_time(_unmatched(book, matched)):
                _match_new_parts(book, in_drawings, matched, batch)
                for sheet in book.in_time(book):
                    book.rewrite(sheet)
                prune(book)
        if book.loss >= before:
            return
        yield book


def written_out(book: Book) -> tuple[Library, list[Program]]:
    """The library, with its parts named from the smallest up, and the drawings' programs."""
    names: dict[str, str] = {name: name for name in PRIMITIVES}
    shapes: dict[str, Drawing] = {}

    def program(sheet: Sheet) -> Program:
        pieces = (Piece(mask, line._replace(draw=names[line.draw])) for mask, line in sheet.program)
        return finished(sheet.canvas, pieces, shapes)

    subroutines = []
    for i, part in enumerate(sorted(book.parts.values(), key=lambda part: len(part.canvas.strokes)), 1):
        names[part.name] = name = f"f{i}"
        subroutines.append((name, body := program(part)))
        shapes[name] = run(body, shapes)
    return Library(tuple(subroutines)), list(map(program, book.drawings))


def program_for(drawing: Drawing, library: Library, tolerance: float | None) -> Program:
    """A short program for a new drawing."""
    sheet = Sheet(Canvas.of(drawing, tolerance, WORKING), 1)
    book = Book([sheet], 0.0)
    book.parts, book.shapes = _parts(library, tolerance), library.shapes
    book.offer_with_loops(sheet, sheet.canvas.singles())
    _match(book, Matcher([sheet]), book.parts.values())
    book.rewrite(sheet)
    return finished(sheet.canvas, sheet.program, library.shapes)


@lru_cache(maxsize=1)
def _parts(library: Library, tolerance: float | None) -> dict[str, Sheet]:
    shapes = library.shapes.items()
    return {name: Sheet(Canvas.of(drawing_of(each), tolerance, WORKING), 0.0, name) for name, each in shapes}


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
    _match(book, in_drawings, fresh.values())
    if matched:
        _match(book, Matcher(list(matched.values())), fresh.values())
    for part in book.in_time(fresh.values()):
        book.offer_with_loops(part, part.canvas.singles())
    matched |= fresh
    _match(book, Matcher(list(fresh.values())), matched.values())


def _match(book: Book, matcher: Matcher, parts: Iterable[Sheet]) -> None:
    for part in book.in_time(parts):
        for sheet, calls in book.in_time(matcher.copies(part)):
            # Loops are slow to find, and seldom of use unless the copies hold some line of the program between them.
            reached = reduce(or_, (call.mask for call in calls), 0)
            if any(not line.mask & ~reached for line in sheet.program):
                book.offer_with_loops(sheet, calls)
            else:
                sheet.offer(calls)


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
        budget, programs = book.w * len(part.program) + 1e-9, []
        for sheet in users:
            _offer_inlined(book, sheet, part)
            programs.append(sheet.shortest(book.parts, without=name))
            if (budget := budget - sheet.weight * (len(programs[-1]) - len(sheet.program))) < 0:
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
