"""The training examples for learning where a sound change applies, as numpy arrays.

A *site* is one segment of one word, at some stage of the ordered sound rules. If the rules give klub where the table
has klup, the last site *votes* for the change b -> p, and is a positive example for it. Every other b is a negative
one. A site is described by a row (*item*) with a column for each *place* that a rule may test, such as "the segment to
the left" or "ends a syllable". These columns must agree with the regular expressions in `rules.sound_rules`.

A *cell* is one observed form of the table, and its *output* is what all the present rules give for it. Every word has
`REACH` copies of `EDGE` on each side, so a site's neighbours can be indexed without a check. Each method adds an
estimate of its own time to `data.work`, by which the search shares out its effort.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import OSA, Levenshtein

from upsynth_morph.extended.alignment import Hunk, hunks
from upsynth_morph.extended.costs import edit_distance
from upsynth_morph.extended.rules.affixes import Guard, strip_boundaries
from upsynth_morph.extended.rules.sound_rules import (
    DOUBLED,
    HOMORGANIC,
    IN_PREFIX,
    IN_SUFFIX,
    NEIGHBOUR_PLACES,
    REACH,
    SOUND_PLACES,
    SYLLABLE_END,
    SYLLABLE_START,
    TARGET,
    VOWEL_PLACES,
    Agreement,
    SoundRule,
)
from upsynth_morph.extended.saved import Place
from upsynth_morph.extended.search.state.data import Booleans, Floats, Integers, TrainingData, codes_of
from upsynth_morph.extended.search.tuning import SoundRules
from upsynth_morph.extended.segments.alphabet import EDGE, MOVED, PREFIX, SUFFIX, Alphabet

SegmentPair = tuple[str, str]
"""A segment and what it becomes. The first is empty for an insertion, and the second for a deletion."""
_NEVER_OF_AN_INSERTION = (DOUBLED, HOMORGANIC, SYLLABLE_START, SYLLABLE_END, Place("right", "boundary", 1))
"""An insertion has no segment of its own, and it goes after any boundary."""


class Sites:
    """The sites are numbered along the concatenation of all the words, without their boundaries."""

    def __init__(self, data: TrainingData, words: Sequence[str], wrong: Mapping[int, str]) -> None:
        """`words` has every cell's word at this stage. `wrong` has the output of each cell that comes out wrong."""
        self._data, prices = data, data.prices
        codes = codes_of("".join(words))
        is_edge, is_suffix, is_prefix = (codes == ord(symbol) for symbol in (EDGE, SUFFIX, PREFIX))
        kept = np.flatnonzero(~is_suffix & ~is_prefix)
        self._segments, self._cells = codes[kept], np.repeat(np.arange(len(words)), list(map(len, words)))[kept]
        # What the morpheme boundaries, which are no sites themselves, say about each site.
        self._after_boundary = np.diff(kept, prepend=-1) > 1
        self._stem_start = _previous(is_prefix[kept - 1] & data.alphabet.prefix_blocks_harmony)
        """How far left each site may look for a vowel: to its stem's start or, if a prefix does not block that, 0."""
        self._in_suffix = is_suffix[_previous(is_suffix | is_edge)][kept]
        self._in_prefix = is_prefix[_next(is_prefix | is_edge)][kept]
        self._nearest_vowel: dict[tuple[str, str], Integers] = {}

        harm = np.full(len(words), prices.edit_bits + prices.exception_bits)
        harm[list(wrong)] = prices.edit_bits
        self._harm = harm[self._cells]
        """What it would cost to change each site without need."""
        self.votes: dict[SegmentPair, dict[int, float]] = defaultdict(dict)
        """For each change of one segment, the sites that want it, with an estimate of what each would save."""
        starts, wrong_sites = (np.searchsorted(self._cells, np.arange(len(words))) + REACH).tolist(), list[int]()
        for cell, output in wrong.items():
            changes, positions = wanted_changes(strip_boundaries(words[cell]), output, data.cells[cell].form)
            wrong_sites += [starts[cell] + position for position in positions]
            for position, pair, edits, share in changes:
                self.votes[pair][starts[cell] + position] = edits * prices.edit_bits + share * prices.exception_bits
        self._harm[wrong_sites] = 0
        data.work.spent += 5 + len(words) * 0.1 + len(wrong) / 3

    def items(self, change: SoundRule) -> tuple[Integers, Floats, Integers]:
        """The sites that a change could apply to: their items for a `GuardSearch`, their gains, and their cells."""
        inserts = "" in change.mapping
        sites, gains, context = self._targets(change.mapping), -self._harm, self._segments
        if change.agreement:
            sites, outputs = self._assimilated(change, change.agreement, sites)
            pairs = zip(sites.tolist(), map(chr, context[sites].tolist()), map(chr, outputs.tolist()), strict=True)
            gains[sites] = [self.votes.get((old, new), {}).get(site, gains[site]) for site, old, new in pairs]
        else:
            for votes in filter(None, map(self.votes.get, change.pairs)):
                gains[list(votes)] = list(votes.values())
            if change.spreads:  # It is applied again and again, so it sees its neighbours after they have changed.
                context = self._segments_after(change.pairs)
        self._data.work.spent += 10 + len(context) / 500 + len(sites) / 100
        items = np.column_stack([self._column(place, context, sites, inserts) for place in SOUND_PLACES])
        for place, allowed in change.guard.conditions:
            is_admitted = self._mask(allowed)[items[:, place]]
            items, sites = items[is_admitted], sites[is_admitted]
        return items, gains[sites], self._cells[sites]

    def _assimilated(self, change: SoundRule, agreement: Agreement, sites: Integers) -> tuple[Integers, Integers]:
        """Returns the sites that an assimilation would change, and what each would become.

        A site copies features from its source, such as the vowel before it. In harmony that vowel may itself have
        changed, unless the rule applies only once.
        """
        context = self._segments if change.once else self._segments_after(change.changes)
        sources = self._column(agreement.source, context, sites, inserts=False)
        outputs = _assimilations(self._data.alphabet, agreement.dimensions)[self._segments[sites], sources]
        return sites[outputs > 0], outputs[outputs > 0]

    def _segments_after(self, substitutions: Iterable[SegmentPair]) -> Integers:
        """Returns all the sites' segments, with these substitutions made wherever they are wanted."""
        segments = self._segments.copy()
        for old, new in substitutions:
            if votes := self.votes.get((old, new)):
                segments[list(votes)] = ord(new)
        return segments

    def _targets(self, mapping: Mapping[str, str]) -> Integers:
        """The sites of a change's inputs. An insertion may go before any segment of a word, or at its end."""
        if "" not in mapping:
            return np.flatnonzero(self._mask(mapping)[self._segments])
        inside = self._segments != ord(EDGE)
        return np.flatnonzero(inside | np.roll(inside, 1))

    def gain(self, old: str, new: str, guard: Guard) -> float:
        """An estimate of what one substitution or deletion would save under a guard's conditions."""
        sites, votes = np.flatnonzero(self._segments == ord(old)), self.votes.get((old, new), {})
        for place, allowed in guard.conditions:
            sites = sites[self._mask(allowed)[self._column(SOUND_PLACES[place], self._segments, sites, inserts=False)]]
        self._data.work.spent += 3 + len(self._segments) / 2000
        return float(sum(votes.get(site, -self._harm[site]) for site in sites.tolist()))

    def _mask(self, segments: Iterable[str]) -> Booleans:
        mask = np.zeros(self._data.alphabet.size, bool)
        mask[list(map(ord, segments))] = True
        return mask

    def _column(self, place: Place, context: Integers, sites: Integers, inserts: bool) -> Integers:
        """Returns the segment that each site has at a place or, for a yes-or-no place, `SUFFIX` for yes and 0 for no.

        Guards test sets of symbols, so yes needs a symbol. The boundary symbol serves, since no site holds it.

        The site of an insertion is the segment that it goes before, which is thus its first neighbour on the right.
        """
        at = sites - place.n if place.origin == "left" else sites + place.n - (1 if inserts else 0)
        if place == TARGET:
            return np.zeros_like(sites) if inserts else self._segments[sites]
        if place in NEIGHBOUR_PLACES:
            return context[at]
        if place in VOWEL_PLACES:
            return self._vowel_column(place, context, sites, inserts)
        if inserts and place in _NEVER_OF_AN_INSERTION:
            return np.zeros_like(sites)
        if place == IN_SUFFIX:  # An insertion after a suffix's last segment is in it too.
            holds = self._in_suffix[sites] | self._in_suffix[sites - 1] if inserts else self._in_suffix[sites]
        elif place == IN_PREFIX:
            holds = self._in_prefix[sites]
        elif place == DOUBLED:
            holds = self._segments[sites] == self._segments[sites - 1]
        elif place == HOMORGANIC:
            own, before = self._articulators[self._segments[sites]], self._articulators[self._segments[sites - 1]]
            holds = (own == before) & (own > 0)
        elif place.tier == "boundary":
            holds = self._after_boundary[at + 1 if place.origin == "left" else at]
        else:
            holds = self._syllable_flag(place, context, sites, at)
        return np.where(holds, ord(SUFFIX), 0)

    def _syllable_flag(self, place: Place, context: Integers, sites: Integers, at: Integers) -> Booleans:
        """Whether each site starts a syllable, ends one, or has a coda `at` a neighbour, as the place asks.

        For a syllable's start, that neighbour is the segment before the site. For its end, it is the one after.
        """
        is_vowel, is_consonant = self._tiers["vowel"], self._tiers["consonant"]
        own, neighbour = context[sites], context[at]
        if place == SYLLABLE_START:
            is_onset = is_consonant[own] & is_vowel[context[sites + 1]]
            return np.asarray((neighbour == ord(EDGE)) | is_onset | (is_vowel[own] & is_vowel[neighbour]))
        neighbour_is_coda = is_consonant[neighbour] & ~is_vowel[context[at + 1]]
        if place == SYLLABLE_END:
            return np.where(is_vowel[own], ~neighbour_is_coda, ~is_vowel[neighbour])
        return neighbour_is_coda

    @cached_property
    def _tiers(self) -> dict[str, Booleans]:
        return {name: self._mask(members) for name, members in self._data.alphabet.tiers.items()}

    @cached_property
    def _articulators(self) -> Integers:
        """For each segment, the number of its articulator, or 0."""
        masks = list(map(self._mask, self._data.alphabet.articulators))
        return np.select(masks, range(1, len(masks) + 1))

    def _vowel_column(self, place: Place, context: Integers, sites: Integers, inserts: bool) -> Integers:
        """Returns each site's `place.n`th vowel on one side, or `EDGE` if the word or the stem ends first."""
        is_right = place.origin == "right"
        if (key := (place.origin, place.tier)) not in self._nearest_vowel:
            stops = self._tiers[place.tier][self._segments] | (self._segments == ord(EDGE))
            self._nearest_vowel[key] = _next(stops) if is_right else _previous(stops)
        at = sites - 1 if inserts and is_right else sites
        for _ in range(place.n):
            at = self._nearest_vowel[key][at + (1 if is_right else -1)]
        return context[at] if is_right else np.where(at < self._stem_start[sites], ord(EDGE), context[at])


@lru_cache(1 << 8)
def _assimilations(alphabet: Alphabet, dimensions: tuple[str, ...]) -> Integers:
    """A matrix by target and source of what the target becomes, with 0 where it stays as it is."""
    outputs = np.zeros((alphabet.size, alphabet.size), np.intp)
    for (old, source), new in alphabet.agreements(dimensions).items():
        outputs[ord(old), ord(source)] = ord(new)
    return outputs


def _previous(is_marked: Booleans) -> Integers:
    """For each position, the last marked position at or before it."""
    return np.maximum.accumulate(np.where(is_marked, np.arange(len(is_marked)), 0))


def _next(is_marked: Booleans) -> Integers:
    """For each position, the first marked position at or after it."""
    return len(is_marked) - 1 - _previous(is_marked[::-1])[::-1]


class WantedChange(NamedTuple):
    """A change of one segment that brings a word closer to its observed form."""

    position: int
    pair: SegmentPair
    edits: float
    """The edit distance that it removes."""
    share: float
    """That distance as a share of the whole word's."""


@lru_cache(1 << 16)
def wanted_changes(word: str, output: str, form: str) -> tuple[list[WantedChange], list[int]]:
    """The changes to `word`, an earlier stage of `output`, that lead to the observed `form`; and its wrong positions.

    They come from the hunks of a diff from `output` to `form`, with positions in `word`. If `word` and `output` have
    the same length, their positions are taken to correspond.
    """
    changes, wrong, distance = [], list[int](), edit_distance(output, form)
    for hunk in hunks(word, output, form):
        wrong += range(hunk.start, hunk.stop)
        changes += [(at, (old, new), edit_distance(old, new)) for at, old, new in _single_changes(word, hunk)]
    if len(word) == len(output) and OSA.distance(output, form) < Levenshtein.distance(output, form):
        for i in range(len(word) - 1):
            swapped = output[:i] + output[i + 1] + output[i] + output[i + 2 :]
            if edit_distance(swapped, form) <= distance - 2:  # A metathesis, which does the work of two edits.
                changes.append((i, (word[i], MOVED), 2.0))
    return [WantedChange(at, pair, edits, edits / distance) for at, pair, edits in changes], wrong


def _single_changes(word: str, hunk: Hunk) -> Iterator[tuple[int, str, str]]:
    """Splits a short hunk into changes of one segment. If its sides differ in length, it aligns them from both ends."""
    old, new = word[hunk.start : hunk.stop], hunk.text
    longest = SoundRules.LONGEST_SUBSTITUTION if len(old) == len(new) else SoundRules.LONGEST_CHANGE
    if max(len(old), len(new)) > longest:
        return
    for direction in (1, -1) if old and new and len(old) != len(new) else (1,):
        for edit in Levenshtein.editops(old[::direction], new[::direction]):
            removed = "" if edit.tag == "insert" else old[::direction][edit.src_pos]
            at = hunk.start + edit.src_pos if direction > 0 else hunk.stop - edit.src_pos - len(removed)
            yield at, removed, "" if edit.tag == "delete" else new[::direction][edit.dest_pos]
