"""Builds all the affixes at once: first each form's own derivation, and then each slot's rules from those.

A slot so learns from every form, also from those that another slot gets wrong.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve

from upsynth_morph.extended.alignment import Hunk, patched, shared_span
from upsynth_morph.extended.rules.affixes import AFFIX_PLACES, Base, Slot, strip_boundaries
from upsynth_morph.extended.search.covering import MOST_SLOTS, Conjunctions, Cover, Piece, Word
from upsynth_morph.extended.search.deciding import NOTHING, Decider, Wanted
from upsynth_morph.extended.search.edits import at_edge, inside, moved, patterned, stem_changes
from upsynth_morph.extended.search.fit import Fit
from upsynth_morph.extended.search.guards import GuardSearch, codes_of
from upsynth_morph.extended.search.table import Floats, Table

MOST_ANCHORS = 6
"""The slots of changes inside the stem."""


class _Cell(NamedTuple):
    """A form, cut up. At the stem's `front` and `back`, so many letters give way to a stretch of the form."""

    spellings: tuple[str, ...]
    prefixes: list[Piece]
    front: tuple[int, int, int]
    changes: list[Hunk]
    back: tuple[int, int, int]
    suffixes: list[Piece]


class Recipe(NamedTuple):
    """A way to build, with a weight for each cell. See `Cover` for `overlap`, and `Decider` for `doubt`."""

    weights: Floats
    overlap: int = 2
    doubt: float = 1.8
    patterns: bool = False


class Builder:
    def __init__(self, table: Table, endings: Sequence[str]) -> None:
        """`endings` are those that lemmas often lose."""
        self._table, self._endings = table, endings
        self._guards = GuardSearch(table, AFFIX_PLACES, "condition", "condition")

    def build(self, start: Fit, spellings: Sequence[tuple[str, ...]], recipe: Recipe) -> Fit:
        """`spellings` are what each form may be before the sound rules of `start`."""
        table, size = self._table, self._table.inflected
        bases = [start.base(cell) for cell in range(size)]
        features = self._guards.feature_columns(start.grouping)[:size]
        items = np.hstack([codes_of("".join([base.profile + "\0\0" for base in bases])).reshape(size, -1), features])
        stems = [base.text for base in bases]
        moves = [moved(stem, each[-1]) for stem, each in zip(stems, spellings, strict=True)]
        spellings = [
            tuple(move.old + text[: -len(move.old) - 1] for text in each) if move else each
            for move, each in zip(moves, spellings, strict=True)
        ]
        found = [
            patterned(stem, each[-1], table.alphabet.vowels) if recipe.patterns else None
            for stem, each in zip(stems, spellings, strict=True)
        ]
        roots = [each[1] if each else stem for each, stem in zip(found, stems, strict=True)]
        cells = self._cut(
            [base._replace(text=root) for base, root in zip(bases, roots, strict=True)],
            spellings,
            Conjunctions(table, start.grouping.features[:size]),
            recipe,
        )
        words, slots = stems, []

        def add(kind: str, wanted: Sequence[Wanted]) -> None:
            nonlocal words
            slot = Slot(table.alphabet, kind)
            if any(NOTHING not in each for each in wanted):
                slots.append(
                    Decider(table, self._guards, slot, items, words, wanted, recipe.weights, recipe.doubt).slot()
                )
                words = [
                    (each and slot.edited(word, each[0], stem)) or word
                    for word, each, stem in zip(words, wanted, stems, strict=True)
                ]

        add(
            "stem",
            [
                (*[NOTHING] * (root == stem), *(each or ())[:1])
                for each, root, stem in zip(found, roots, stems, strict=True)
            ],
        )
        for wanted in self._stem_slots(roots, cells):
            add("stem", wanted)
        for kind, step in (("suffix", 1), ("prefix", -1)):
            edges = [cell.back if step > 0 else cell.front for cell in cells]
            pieces = [
                {piece.owner: piece for piece in (cell.suffixes if step > 0 else cell.prefixes)} for cell in cells
            ]
            for depth in (None, *range(MOST_SLOTS)):
                spans = (
                    edges if depth is None else [(0, *own[depth][:2]) if depth in own else (0, 0, 0) for own in pieces]
                )
                add(
                    kind,
                    [
                        at_edge(
                            table.alphabet,
                            strip_boundaries(word),
                            stem,
                            lost,
                            [each[i:j] for each in cell.spellings[min(0, step) :]],
                            step,
                        )
                        if lost or i < j
                        else (NOTHING,)
                        for word, stem, cell, (lost, i, j) in zip(words, stems, cells, spans, strict=True)
                    ],
                )
                if depth is None and step < 0:
                    add(kind, [(move or NOTHING,) for move in moves])
        table.effort.spent += size * 4
        return Fit.of(table, evolve(start.morphology, slots=tuple(slot for slot in slots if slot.affixes)), start.bases)

    def _cut(
        self, bases: Sequence[Base], spellings: Sequence[tuple[str, ...]], tests: Conjunctions, recipe: Recipe
    ) -> list[_Cell]:
        table = self._table
        stems, vowels = [base.text for base in bases], table.alphabet.vowels
        loose = [
            0 if base.ending else next((len(e) for e in self._endings if base.text[1:].endswith(e)), 0)
            for base in bases
        ]
        spans = [shared_span(stem, each[-1], vowels, n) for stem, each, n in zip(stems, spellings, loose, strict=True)]
        words = [Word(each, stop) for each, (_, stop) in zip(spellings, spans, strict=True)]
        suffixes = Cover(table, tests, words, recipe.weights, recipe.overlap).pieces()
        stops = [own[0].start if own else len(each[0]) for own, each in zip(suffixes, spellings, strict=True)]
        words = [
            Word((each[-1][:stop][::-1],), max(0, stop - start))
            for each, stop, (start, _) in zip(spellings, stops, spans, strict=True)
        ]
        mirrored = Cover(table, tests, words, recipe.weights, recipe.overlap).pieces()
        prefixes = [
            [Piece(stop - j, stop - i, slot) for i, j, slot in own] for own, stop in zip(mirrored, stops, strict=True)
        ]
        starts = [own[0].stop if own else 0 for own in prefixes]
        cores = [each[-1][start:stop] for each, start, stop in zip(spellings, starts, stops, strict=True)]
        found = []
        for i, (front, changes, back) in enumerate(stem_changes(stems, cores, loose, vowels)):
            edges = (
                (front.stop, starts[i], starts[i] + len(front.text)),
                (back.stop - back.start, stops[i] - len(back.text), stops[i]),
            )
            found.append(_Cell(spellings[i], prefixes[i], edges[0], changes, edges[1], suffixes[i]))
        return found

    def _stem_slots(self, stems: Sequence[str], cells: Sequence[_Cell]) -> Iterator[list[Wanted]]:
        """A change goes to the slot of the anchor at which it is commonest. The slots work toward the edges."""
        alphabet, left = self._table.alphabet, [list(cell.changes) for cell in cells]
        options = {
            (i, hunk): inside(alphabet, stems[i], patched(stems[i], [hunk]))
            for i, own in enumerate(left)
            for hunk in own
        }
        counts, chosen = (
            Counter(edit for edits in options.values() for edit in edits),
            defaultdict[Any, dict[int, Hunk]](dict),
        )
        for (i, hunk), edits in options.items():
            if edits and counts[best := max(edits, key=counts.__getitem__)] > 1:
                chosen[best.anchor][i] = hunk
        done: dict[int, list[Hunk]] = defaultdict(list)
        for anchor in sorted(
            sorted(chosen, key=lambda each: -len(chosen[each]))[:MOST_ANCHORS], key=lambda each: -each.n
        ):
            wanted: list[Wanted] = [(NOTHING,)] * len(cells)
            for i, hunk in chosen[anchor].items():
                before = patched(stems[i], done[i])
                done[i] = sorted([*done[i], hunk])
                wanted[i] = inside(alphabet, before, patched(stems[i], done[i]))
            yield wanted
