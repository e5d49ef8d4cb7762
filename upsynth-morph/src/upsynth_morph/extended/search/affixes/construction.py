"""Builds all the affixes at once: it segments every form, and then learns each slot from those segmentations.

A *slot* is a position class, in which a word takes at most one affix. From German kaufen: gekauft, the segmentation
says that one slot should replace -en with -t, and another should add ge-. A decision list is then learned for each slot
in turn: changes inside the stem, then suffixes, then prefixes. A slot is trained on its correct inputs (teacher
forcing), so it learns even from forms that another slot gets wrong. A *cell* is the number of an inflected form.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from attrs import evolve

from upsynth_morph.extended.alignment import Hunk, patched, shared_span
from upsynth_morph.extended.grammar import MOST_SLOTS
from upsynth_morph.extended.rules.affixes import SLOT_KINDS, Base, Slot, strip_boundaries
from upsynth_morph.extended.saved import Place
from upsynth_morph.extended.search.affixes.decision_lists import DecisionListLearner, Examples, WantedEdits
from upsynth_morph.extended.search.affixes.edits import (
    NO_EDIT,
    edge_edits,
    internal_edits,
    particle_movement,
    root_pattern,
    stem_changes,
)
from upsynth_morph.extended.search.affixes.segmentation import FeatureConjunctions, Span, SuffixCover, Unsegmented
from upsynth_morph.extended.search.guards import GuardSearch
from upsynth_morph.extended.search.sound_rules.harmony import harmony_rules, undo_harmony
from upsynth_morph.extended.search.state.data import Floats, codes_of
from upsynth_morph.extended.search.state.hypothesis import Hypothesis
from upsynth_morph.extended.search.tuning import Construction
from upsynth_morph.extended.segments.alphabet import EDGE, Alphabet

Spellings = tuple[str, ...]
"""What a form may have been before vowel harmony, and last the form itself."""


class ConstructionOptions(NamedTuple):
    """Restarts vary these, so that they end in different programs."""

    weights: Floats
    """A weight for each inflected cell."""
    overlap: int = Construction.OVERLAP
    segment_factor: float = Construction.SEGMENT_FACTOR
    root_patterns: bool = False


class _EdgeChange(NamedTuple):
    """The word loses its `lost` outermost segments, and gains the stretch of the form from `start` to `stop`."""

    lost: int = 0
    start: int = 0
    stop: int = 0


class _Segmented(NamedTuple):
    """A form as changes inside its stem, and as changes at each edge: first to the stem itself, and then by slot."""

    inside: list[Hunk]
    suffixes: list[_EdgeChange]
    prefixes: list[_EdgeChange]


class _SlotLearner:
    """Learns slots in order, and keeps the word that each cell should have after those so far."""

    def __init__(self, examples: Examples, stems: Sequence[str]) -> None:
        self._examples, self._stems = examples, stems
        self.words, self.slots = stems, list[Slot]()

    def learn(self, kind: str, wanted: Sequence[WantedEdits]) -> None:
        """Learns one slot, given the edits that would be right for each cell."""
        if all(NO_EDIT in edits for edits in wanted):
            return
        empty = Slot(self._examples.data.alphabet, kind)
        slot = DecisionListLearner(self._examples, empty, self.words, wanted).learn()
        if slot.affixes:
            self.slots.append(slot)
        self.words = [
            (empty.edited(word, edits[0], stem) if edits else None) or word
            for word, edits, stem in zip(self.words, wanted, self._stems, strict=True)
        ]

    def learn_edge(self, kind: str, changes: Sequence[_EdgeChange], spellings: Sequence[Spellings]) -> None:
        """Learns a slot of suffixes or of prefixes. Harmony has been undone only in suffixes."""
        alphabet, direction = self._examples.data.alphabet, 1 if kind == "suffix" else -1
        wanted: list[WantedEdits] = []
        for word, stem, (lost, start, stop), forms in zip(self.words, self._stems, changes, spellings, strict=True):
            if lost or start < stop:
                texts = [form[start:stop] for form in (forms if kind == "suffix" else forms[-1:])]
                wanted.append(edge_edits(alphabet, strip_boundaries(word), stem, lost, texts, direction))
            else:
                wanted.append((NO_EDIT,))
        self.learn(kind, wanted)


def construct_affixes(
    start: Hypothesis, guards: GuardSearch, endings: Sequence[str], options: ConstructionOptions
) -> Hypothesis:
    """Returns `start` with learned slots outside any that the user gave. `endings` are those that lemmas often lose."""
    data, alphabet = start.data, start.data.alphabet
    stems = [strip_boundaries(derivation.words[-1]) for derivation in start.derivations[: data.inflected]]
    bases = [start.base(cell)._replace(text=word) for cell, word in enumerate(stems)]
    forms = [cell.form for cell in data.cells[: data.inflected]]
    harmony = harmony_rules(start.morphology.sound_rules)
    spellings = [(*undo_harmony(harmony, form), form) for form in forms]

    movements = list(map(particle_movement, stems, forms))
    spellings = [  # A particle that moved is put back, so that the rest of the form can be segmented.
        tuple(movement.old + text[: -len(movement.old) - 1] for text in texts) if movement else texts
        for movement, texts in zip(movements, spellings, strict=True)
    ]
    learner = _SlotLearner(_examples(start, guards, options), stems)
    if options.root_patterns:
        bases, wanted = _in_root_patterns(alphabet, bases, spellings)
        learner.learn("stem", wanted)

    segmented = _segment(start, bases, spellings, endings, options)
    for wanted in _stem_slots(alphabet, [base.text for base in bases], segmented):
        learner.learn("stem", wanted)
    for changes in zip(*(form.suffixes for form in segmented), strict=True):
        learner.learn_edge("suffix", changes, spellings)
    for depth, changes in enumerate(zip(*(form.prefixes for form in segmented), strict=True)):
        learner.learn_edge("prefix", changes, spellings)
        if depth == 0:  # A particle moves before the true prefixes attach.
            learner.learn("prefix", [(movement or NO_EDIT,) for movement in movements])
    data.work.spent += data.inflected * 4
    while learner.slots and len(start.morphology.slots) + len(learner.slots) > MOST_SLOTS:  # The grammar's limit.
        learner.slots.remove(min(learner.slots, key=lambda slot: len(slot.affixes)))
    slots = sorted([*start.morphology.slots, *learner.slots], key=lambda slot: SLOT_KINDS.index(slot.kind))
    return Hypothesis.of(data, evolve(start.morphology, slots=tuple(slots)), start.bases)


def _in_root_patterns(
    alphabet: Alphabet, bases: Sequence[Base], spellings: Sequence[Spellings]
) -> tuple[list[Base], list[WantedEdits]]:
    """Returns each cell's stem in the pattern of vowels that its form shows, and the edits that would put it there."""
    patterned, wanted = list(bases), list[WantedEdits]()
    for cell, (base, texts) in enumerate(zip(bases, spellings, strict=True)):
        if pattern := root_pattern(base.text, texts[-1], alphabet.vowels):
            patterned[cell] = base._replace(text=pattern.stem)
            wanted.append((NO_EDIT, pattern.edit) if pattern.stem == base.text else (pattern.edit,))
        else:
            wanted.append((NO_EDIT,))
    return patterned, wanted


def is_templatic(start: Hypothesis) -> bool:
    """Whether many forms have all their stem's consonants, but other segments between them, as in Semitic."""
    data = start.data
    pairs = [(start.bases[cell.row].text, cell.form) for cell in data.cells[: data.inflected]]
    patterns = ((stem, root_pattern(stem, form, data.alphabet.vowels)) for stem, form in pairs)
    changed = [stem for stem, pattern in patterns if pattern and pattern.stem != stem]
    return len(changed) > len(pairs) * Construction.TEMPLATIC_SHARE


def _examples(start: Hypothesis, guards: GuardSearch, options: ConstructionOptions) -> Examples:
    """Describes each cell to the guard search: its stem's segments, two blanks for the word's edge, and its tag."""
    data, size = start.data, start.data.inflected
    profiles = codes_of("".join([start.base(cell).profile + EDGE * 2 for cell in range(size)])).reshape(size, -1)
    items = np.hstack([profiles, guards.feature_columns(start.features)[:size]])
    return Examples(data, guards, items, options.weights, options.segment_factor)


def _segment(
    start: Hypothesis,
    bases: Sequence[Base],
    spellings: Sequence[Spellings],
    endings: Sequence[str],
    options: ConstructionOptions,
) -> list[_Segmented]:
    """Finds each form's suffixes, then its prefixes, and last the changes that turn its stem into what is left."""
    data, vowels = start.data, start.data.alphabet.vowels
    conjunctions = FeatureConjunctions(data, start.features.by_cell[: data.inflected])

    def cover(words: Sequence[Unsegmented]) -> list[list[Span]]:
        return SuffixCover(data, conjunctions, words, options.weights, options.overlap).segment()

    def loose_end(base: Base) -> int:
        """The length of an ending that the stem still has, and that its forms probably lack."""
        return 0 if base.ending else next((len(ending) for ending in endings if base.text[1:].endswith(ending)), 0)

    stems, forms, loose = [base.text for base in bases], [texts[-1] for texts in spellings], list(map(loose_end, bases))
    cells = range(len(forms))
    stem_starts, stem_stops = zip(*(shared_span(stems[i], forms[i], vowels, loose[i]) for i in cells), strict=True)

    suffixes = cover([Unsegmented(spellings[cell], stem_stops[cell]) for cell in cells])
    stops = [suffixes[cell][0].start if suffixes[cell] else len(forms[cell]) for cell in cells]

    # The prefixes are the suffixes of what is left, reversed.
    heads = [forms[cell][: stops[cell]][::-1] for cell in cells]
    reversed_spans = cover([Unsegmented((heads[cell],), max(0, stops[cell] - stem_starts[cell])) for cell in cells])
    prefixes = [[Span(stops[cell] - j, stops[cell] - i, slot) for i, j, slot in reversed_spans[cell]] for cell in cells]
    starts = [prefixes[cell][0].stop if prefixes[cell] else 0 for cell in cells]

    segmented = []
    for cell in cells:
        core = forms[cell][starts[cell] : stops[cell]]
        front, inside, back = stem_changes(stems[cell], core, loose[cell], vowels)
        at_back = _EdgeChange(back.stop - back.start, stops[cell] - len(back.text), stops[cell])
        at_front = _EdgeChange(front.stop, starts[cell], starts[cell] + len(front.text))
        segmented.append(
            _Segmented(inside, [at_back, *_by_slot(suffixes[cell])], [at_front, *_by_slot(prefixes[cell])])
        )
    return segmented


def _by_slot(spans: Sequence[Span]) -> list[_EdgeChange]:
    """Returns one change for each slot of a side. It is empty where the form has no affix."""
    changes = [_EdgeChange()] * Construction.SLOTS_PER_SIDE
    for start, stop, slot in spans:
        changes[slot] = _EdgeChange(0, start, stop)
    return changes


def _stem_slots(alphabet: Alphabet, stems: Sequence[str], forms: Sequence[_Segmented]) -> Iterator[list[WantedEdits]]:
    """Yields the wanted edits of each slot that changes the inside of the stem, from its middle outward.

    There is a slot for each common *anchor*, such as "the last vowel". Each change is written at its commonest anchor.
    """
    ways = {
        (cell, hunk): internal_edits(alphabet, stems[cell], patched(stems[cell], [hunk]))
        for cell, form in enumerate(forms)
        for hunk in form.inside
    }
    counts = Counter(edit for edits in ways.values() for edit in edits)
    hunks_at: dict[Place, dict[int, Hunk]] = defaultdict(dict)
    for (cell, hunk), edits in ways.items():
        commonest = max(edits, key=counts.__getitem__, default=NO_EDIT)
        if commonest.anchor and counts[commonest] > 1:
            hunks_at[commonest.anchor][cell] = hunk
    anchors = sorted(hunks_at, key=lambda anchor: -len(hunks_at[anchor]))[: Construction.STEM_SLOTS]
    applied: dict[int, list[Hunk]] = defaultdict(list)
    for anchor in sorted(anchors, key=lambda anchor: -anchor.n):
        wanted: list[WantedEdits] = [(NO_EDIT,)] * len(forms)
        for cell, hunk in hunks_at[anchor].items():
            before = patched(stems[cell], applied[cell])
            applied[cell] = sorted([*applied[cell], hunk])
            wanted[cell] = internal_edits(alphabet, before, patched(stems[cell], applied[cell]))
        yield wanted
