"""Every segment of every word at one stage of the sound rules, with its surroundings and what it should become."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache

import numpy as np
from rapidfuzz.distance import OSA, Levenshtein

from upsynth_morph.extended.alignment import Hunk, hunks
from upsynth_morph.extended.costs import edit_distance
from upsynth_morph.extended.rules.affixes import Guard, strip_boundaries
from upsynth_morph.extended.rules.sound_rules import (
    CODA_PLACES,
    DOUBLED,
    HOMORGANIC,
    IN_PREFIX,
    IN_SUFFIX,
    NEIGHBOUR_PLACES,
    REACH,
    SOUND_PLACES,
    SYLLABLE_START,
    TARGET,
    VOWEL_PLACES,
    SoundRule,
)
from upsynth_morph.extended.saved import Place
from upsynth_morph.extended.search.fit import Fit
from upsynth_morph.extended.search.guards import codes_of
from upsynth_morph.extended.search.table import Booleans, Floats, Integers, Table
from upsynth_morph.extended.segments.alphabet import EDGE, MOVED, PREFIX, SUFFIX, Alphabet

LONGEST_CHANGE = 2
"""A longer difference is a missing or wrong affix."""


class Sites:
    """`votes` has, for each change of one letter, the sites that ask for it and a guess at their gains."""

    @classmethod
    def of(cls, fit: Fit, stage: int) -> Sites:
        if stage == len(fit.morphology.sound_rules):
            words = [each.output for each in fit.derivations]
        else:
            early, late = (
                fit.morphology.with_sound_rules(stage, len(fit.morphology.sound_rules)),
                fit.morphology.sound_rules[stage:],
            )
            words = [
                early.pronounce(each.words, each.affixes, features).output
                if each.applied_rules and each.applied_rules[-1] in late
                else each.output
                for each, features in zip(fit.derivations, fit.grouping.features, strict=True)
            ]
        return cls(fit.table, words, {cell: fit.derivations[cell].surface for cell in fit.wrong})

    def __init__(self, table: Table, words: Sequence[str], wrong: Mapping[int, str]) -> None:
        """`words` has every cell at this stage, and `wrong` the surface of those that come out wrong."""
        self._table, costs = table, table.costs
        codes = codes_of("".join(words))
        kept = np.flatnonzero((codes != ord(SUFFIX)) & (codes != ord(PREFIX)))
        self._letters, self._cells = codes[kept], np.repeat(np.arange(len(words)), list(map(len, words)))[kept]
        self._after_boundary = np.diff(kept, prepend=-1) > 1
        self._stem_start = _last((codes[kept - 1] == ord(PREFIX)) & table.alphabet.prefix_blocks_harmony)
        self._nearest: dict[tuple[str, str], Integers] = {}
        self._in_suffix = (codes[_last((codes == ord(SUFFIX)) | (codes == ord(EDGE)))] == ord(SUFFIX))[kept]
        self._in_prefix = (codes[_next((codes == ord(PREFIX)) | (codes == ord(EDGE)))] == ord(PREFIX))[kept]
        harm = np.full(len(words), costs.edit_bits + costs.exception_bits)
        harm[list(wrong)] = costs.edit_bits
        self._harm = harm[self._cells]
        self.votes: dict[tuple[str, str], dict[int, float]] = defaultdict(dict)
        starts, unclear = (np.searchsorted(self._cells, np.arange(len(words))) + REACH).tolist(), list[int]()
        for cell, surface in wrong.items():
            start = starts[cell]
            asked, changed = steps(strip_boundaries(words[cell]), surface, table.cells[cell].form)
            unclear += [start + at for at in changed]
            for at, pair, edits, share in asked:
                self.votes[pair][start + at] = edits * costs.edit_bits + share * costs.exception_bits
        self._harm[unclear] = 0
        table.effort.spent += 5 + len(words) * 0.1 + len(wrong) / 3

    def items(self, change: SoundRule) -> tuple[Integers, Floats, Integers]:
        """The sites that a change could apply to, as a guard sees them, what each would gain, and its cell."""
        inserts, letters, gains = "" in change.mapping, self._letters.copy(), -self._harm
        for old, new in change.changes if change.agreement else change.pairs:
            if votes := self.votes.get((old, new)):
                gains[list(votes)] = list(votes.values())
                if change.spreads or (change.agreement and not change.once):
                    letters[list(votes)] = ord(new)  # The context is what the neighbours should become.
        sites = self._sites(change.mapping)
        if change.agreement:
            outputs = _agreeing(self._table.alphabet, change.agreement.dimensions)
            made = outputs[self._letters[sites], self._column(change.agreement.source, letters, sites, inserts)]
            sites, made, letters = sites[made > 0], made[made > 0], self._letters
            pairs = zip(sites.tolist(), map(chr, letters[sites].tolist()), map(chr, made.tolist()), strict=True)
            gains = -self._harm
            gains[sites] = [self.votes.get((old, new), {}).get(site, gains[site]) for site, old, new in pairs]
        self._table.effort.spent += 10 + len(letters) / 500 + len(sites) / 100
        columns = [self._column(place, letters, sites, inserts) for place in SOUND_PLACES]
        items = np.column_stack(columns)
        for place, allowed in change.guard.conditions:
            kept = self._mask(allowed)[items[:, place]]
            items, sites = items[kept], sites[kept]
        return items, gains[sites], self._cells[sites]

    def _sites(self, mapping: Mapping[str, str]) -> Integers:
        if "" not in mapping:
            return np.flatnonzero(self._mask(mapping)[self._letters])
        inside = self._letters != ord(EDGE)
        return np.flatnonzero(inside | np.roll(inside, 1))

    def gain(self, old: str, new: str, guard: Guard) -> float:
        """A guess at what one substitution or deletion would save under a guard's conditions."""
        sites, votes = np.flatnonzero(self._letters == ord(old)), self.votes.get((old, new), {})
        for place, letters in guard.conditions:
            sites = sites[self._mask(letters)[self._column(SOUND_PLACES[place], self._letters, sites, inserts=False)]]
        self._table.effort.spent += 3 + len(self._letters) / 2000
        return float(sum(votes.get(site, -self._harm[site]) for site in sites.tolist()))

    def _mask(self, letters: Iterable[str]) -> Booleans:
        mask = np.zeros(self._table.alphabet.size, bool)
        mask[list(map(ord, letters))] = True
        return mask

    def _column(self, place: Place, letters: Integers, sites: Integers, inserts: bool) -> Integers:
        """An insertion's site is the segment that it goes before."""
        at = sites - place.n if place.origin == "left" else sites + place.n - inserts
        if place == TARGET:
            return self._letters[sites] * (not inserts)
        if place in NEIGHBOUR_PLACES:
            return letters[at]
        if place in VOWEL_PLACES:
            return self._vowels(place, letters, sites, inserts)
        if place in (IN_SUFFIX, IN_PREFIX):
            ends_suffix = self._in_suffix[sites - 1] & inserts
            present = self._in_suffix[sites] | ends_suffix if place == IN_SUFFIX else self._in_prefix[sites]
        elif place == DOUBLED:
            present = (self._letters[sites] == self._letters[sites - 1]) & (not inserts)
        elif place == HOMORGANIC:
            own, before = self._articulators[self._letters[sites]], self._articulators[self._letters[sites - 1]]
            present = (own == before) & (own > 0) & (not inserts)
        elif place.tier == "boundary":
            is_left = place.origin == "left"
            present = self._after_boundary[at + is_left] & (is_left or place.n > inserts)
        else:
            present = self._syllabic(place, letters, sites, at) & (place in CODA_PLACES or not inserts)
        return np.where(present, ord(SUFFIX), 0)

    def _syllabic(self, place: Place, letters: Integers, sites: Integers, at: Integers) -> Booleans:
        is_vowel, is_consonant = self._tiers["vowel"], self._tiers["consonant"]
        own, there, beyond = letters[sites], letters[at], letters[at + 1]
        if place == SYLLABLE_START:
            is_onset = is_consonant[own] & is_vowel[letters[sites + 1]]
            return np.asarray((there == ord(EDGE)) | is_onset | (is_vowel[own] & is_vowel[there]))
        closes = is_consonant[there] & ~is_vowel[beyond]
        return closes if place in CODA_PLACES else np.where(is_vowel[own], ~closes, ~is_vowel[there])

    @cached_property
    def _tiers(self) -> dict[str, Booleans]:
        return {name: self._mask(members) for name, members in self._table.alphabet.tiers.items()}

    @cached_property
    def _articulators(self) -> Integers:
        masks = list(map(self._mask, self._table.alphabet.articulators))
        return np.select(masks, range(1, len(masks) + 1))

    def _vowels(self, place: Place, letters: Integers, sites: Integers, inserts: bool) -> Integers:
        if (key := (place.origin, place.tier)) not in self._nearest:
            stops = self._tiers[place.tier][self._letters] | (self._letters == ord(EDGE))
            self._nearest[key] = _next(stops) if place.origin == "right" else _last(stops)
        nearest, at = self._nearest[key], sites - (inserts and place.origin == "right")
        for _ in range(place.n):
            at = nearest[at + (1 if place.origin == "right" else -1)]
        return (
            letters[at] if place.origin == "right" else np.where(at < self._stem_start[sites], ord(EDGE), letters[at])
        )


@lru_cache(1 << 8)
def _agreeing(alphabet: Alphabet, dimensions: tuple[str, ...]) -> Integers:
    """By a target and its source, what the target becomes; 0 if it stays."""
    outputs = np.zeros((alphabet.size, alphabet.size), np.intp)
    for (old, source), new in alphabet.agreements(dimensions).items():
        outputs[ord(old), ord(source)] = ord(new)
    return outputs


def _last(marked: Booleans) -> Integers:
    """For each position, the last marked one up to it."""
    return np.maximum.accumulate(np.where(marked, np.arange(len(marked)), 0))


def _next(marked: Booleans) -> Integers:
    return len(marked) - 1 - _last(marked[::-1])[::-1]


Step = tuple[int, tuple[str, str], float, float]
"""A position, the change that is wanted there, the edits that it saves, and their share of all the word's."""


@lru_cache(1 << 16)
def steps(word: str, surface: str, form: str) -> tuple[list[Step], list[int]]:
    """The changes of single letters in an earlier stage that would mend a surface form, and all that is amiss there."""
    found, changed, whole = [], list[int](), edit_distance(surface, form)
    for hunk in hunks(word, surface, form):
        changed += range(hunk.start, hunk.stop)
        found += [(at, (old, new), edit_distance(old, new)) for at, old, new in _steps(word, hunk)]
    if len(word) == len(surface) and OSA.distance(surface, form) < Levenshtein.distance(surface, form):
        swaps = (surface[:i] + surface[i + 1] + surface[i] + surface[i + 2 :] for i in range(len(word) - 1))
        found += [(i, (word[i], MOVED), 2.0) for i, each in enumerate(swaps) if edit_distance(each, form) <= whole - 2]
    return [(*each, each[-1] / whole) for each in found], changed


def _steps(word: str, hunk: Hunk) -> Iterator[tuple[int, str, str]]:
    """A short hunk as changes of single letters, each with its position. Where they can be told in two ways, both."""
    old, new = word[hunk.start : hunk.stop], hunk.text
    if max(len(old), len(new)) > LONGEST_CHANGE + 2 * (len(old) == len(new)):
        return
    for way in (1, -1) if old and new and len(old) != len(new) else (1,):
        for step in Levenshtein.editops(old[::way], new[::way]):
            removed = "" if step.tag == "insert" else old[::way][step.src_pos]
            at = hunk.start + step.src_pos if way > 0 else hunk.stop - step.src_pos - len(removed)
            yield at, removed, "" if step.tag == "delete" else new[::way][step.dest_pos]
