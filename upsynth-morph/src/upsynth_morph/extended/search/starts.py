"""First guesses at the stems, and at the lemmas' endings."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from upsynth_morph.extended.alignment import matching_blocks
from upsynth_morph.extended.grammar import LONGEST_ENDING
from upsynth_morph.extended.rules.affixes import ENDING_CLASSES, Base
from upsynth_morph.extended.rules.morphology import Morphology
from upsynth_morph.extended.search.fit import Fit
from upsynth_morph.extended.search.table import Table

OFTEN, AT_TIMES = 0.35, 0.12
"""A letter belongs to an ending if forms often lose it; or at times, if few letters stand in its place."""
FEW, FEWEST_LEMMAS = 3, 2


def first_fit(table: Table, endings: tuple[str, ...] = ()) -> Fit:
    """With the user's affixes alone. A stem is the lemma, or else what the forms have in common."""
    bases = []
    for lexeme, row in zip(table.lexemes, table.rows, strict=True):
        cells = [table.cells[i] for i in row]
        lemma, known = "".join(cell.form for cell in cells if not cell.features), table.costs.known.get(lexeme)
        lemma = known if known and lemma.removeprefix(known) not in endings else lemma
        bases.append(Base.of(table.alphabet, lemma or _common([cell.form for cell in cells]), endings=endings))
    return Fit.of(table, Morphology(table.fixed_slots, (), endings), bases)


def _common(forms: Sequence[str]) -> str:
    """The longest stretch that all the forms have; failing that, the shortest form."""
    shortest = min(forms, key=len)
    parts = (shortest[i : i + size] for size in range(len(shortest), 0, -1) for i in range(len(shortest) - size + 1))
    return next((part for part in parts if all(part in form for form in forms)), shortest)


def lemma_endings(table: Table) -> tuple[str, ...]:
    """The commonest endings that lemmas lose when they are inflected, longest first."""
    lemmas, losses = {cell.row: cell.form for cell in table.cells[table.inflected :]}, []
    for cell in (cell for cell in table.cells[: table.inflected] if cell.row in lemmas):
        # Letters of a suffix may match the lemma's last two by chance.
        start, _, size = matching_blocks(
            lemma := lemmas[cell.row], cell.form, table.alphabet.vowels, min(2, len(lemma) // 3)
        )[-1]
        losses.append((lemma, len(lemma) - start - size))
    counts = Counter(dict(_extended("", losses, max(FEWEST_LEMMAS, len(lemmas) // 60))))
    return tuple(sorted((ending for ending, _ in counts.most_common(len(ENDING_CLASSES))), key=len, reverse=True))


def _extended(ending: str, losses: list[tuple[str, int]], fewest: int) -> Iterator[tuple[str, int]]:
    """The endings that end in this one, with their numbers of lemmas."""
    size, rest = len(ending) + 1, {lemma for lemma, _ in losses}
    counts = Counter(lemma[-size:] for lemma in sorted(rest) if len(lemma) > size + 1)
    are_few = bool(ending) and sum(count for _, count in counts.most_common(FEW)) >= 0.8 * len(rest)
    for longer in (each for each, count in counts.items() if count >= fewest and size <= LONGEST_ENDING):
        own = [(lemma, lost) for lemma, lost in losses if lemma.endswith(longer)]
        if sum(lost >= size for _, lost in own) >= len(own) * (AT_TIMES if are_few else OFTEN):
            rest -= {lemma for lemma, _ in own}
            yield from _extended(longer, own, fewest)
    gone = [lost >= len(ending) for lemma, lost in losses if lemma in rest]
    if ending and len(rest) >= fewest and sum(gone) >= len(gone) * (AT_TIMES if len(gone) == len(losses) else OFTEN):
        yield ending, len(rest)
