"""Every segment of every word at one stage of the sound rules, with its surroundings and what it should become."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np
from rapidfuzz.distance import Levenshtein

from upsynth_morph.extended.affixes import Guard, bare
from upsynth_morph.extended.alphabet import EDGE, PREFIX, SUFFIX
from upsynth_morph.extended.costs import distance
from upsynth_morph.extended.phonology import (
    DOUBLED,
    IN_PREFIX,
    IN_SUFFIX,
    NEIGHBOURS,
    REACH,
    SOUND_PLACES,
    TARGET,
    VOWELS,
)
from upsynth_morph.extended.saved import Place
from upsynth_morph.extended.search.alignment import Hunk, hunks
from upsynth_morph.extended.search.fit import Booleans, Fit, Floats, Integers
from upsynth_morph.extended.search.guards import codes_of

LONGEST_CHANGE = 2
"""A longer difference is a missing or wrong affix."""


class Sites:
    """`votes` has, for each change of one letter, the sites that ask for it and a guess at their gains."""

    def __init__(self, fit: Fit, stage: int) -> None:
        self._fit, costs = fit, fit.table.costs
        if stage == len(fit.morphology.sounds):
            words = [each.spoken for each in fit.derivations]
        else:
            early = fit.morphology.with_sounds(stage, len(fit.morphology.sounds))
            pairs = zip(fit.derivations, fit.grouping.features, strict=True)
            words = [early.pronounce(each.words, each.affixes, features).spoken for each, features in pairs]
        codes = codes_of("".join(words))
        kept = np.flatnonzero((codes != ord(SUFFIX)) & (codes != ord(PREFIX)))
        self._letters, self._cells = codes[kept], np.repeat(np.arange(len(words)), list(map(len, words)))[kept]
        self._after_boundary = np.diff(kept, prepend=-1) > 1
        self._after_prefix = codes[kept - 1] == ord(PREFIX)
        self._in_suffix = (codes[_last((codes == ord(SUFFIX)) | (codes == ord(EDGE)))] == ord(SUFFIX))[kept]
        self._in_prefix = (codes[_next((codes == ord(PREFIX)) | (codes == ord(EDGE)))] == ord(PREFIX))[kept]
        self._harm = np.where(fit.is_wrong, costs.edit_bits, costs.edit_bits + costs.exception_bits)[self._cells]
        self.votes: dict[tuple[str, str], dict[int, float]] = defaultdict(dict)
        starts, unclear = np.searchsorted(self._cells, np.arange(len(words))) + REACH, list[int]()
        for cell in fit.wrong:
            word, surface, form = bare(words[cell]), fit.derivations[cell].surface, fit.table.cells[cell].form
            share, start = costs.exception_bits / distance(surface, form), int(starts[cell])
            for hunk in hunks(word, surface, form):
                unclear += range(start + hunk.start, start + hunk.stop)
                for at, old, new in _steps(word, hunk):
                    self.votes[old, new][start + at] = distance(old, new) * (costs.edit_bits + share)
        self._harm[unclear] = 0
        fit.table.effort.spent += len(words) * (0.1 + 0.3 * (stage < len(fit.morphology.sounds))) + len(fit.wrong)

    def items(self, mapping: Mapping[str, str], features: Integers) -> tuple[Integers, Floats]:
        """The sites that a change could apply to, as a guard sees them, and what each would gain."""
        inserts, letters, gains = "" in mapping, self._letters.copy(), -self._harm
        for old, new in mapping.items():
            votes = self.votes.get((old, new), {})
            gains[list(votes)] = list(votes.values())
            if old and new:  # A substitution spreads, so its context is what its neighbours should become.
                letters[list(votes)] = ord(new)
        sites = self._sites(mapping)
        columns = [self._column(place, letters, sites, inserts) for place in SOUND_PLACES]
        self._fit.table.effort.spent += 10 + len(letters) / 500 + len(sites) / 100
        return np.column_stack([*columns, features[self._cells[sites]]]), gains[sites]

    def _sites(self, mapping: Mapping[str, str]) -> Integers:
        if "" not in mapping:
            return np.flatnonzero(np.isin(self._letters, codes_of("".join(mapping))))
        inside = self._letters != ord(EDGE)
        return np.flatnonzero(inside | np.roll(inside, 1))

    def cells(self, mapping: Mapping[str, str]) -> Integers:
        """The cell of each of the `items`."""
        return self._cells[self._sites(mapping)]

    def gain(self, old: str, new: str, guard: Guard) -> float:
        """A guess at what one substitution or deletion would save under a guard."""
        sites, votes = np.flatnonzero(self._letters == ord(old)), self.votes[old, new]
        for place, letters in guard.conditions:
            allowed = np.zeros(self._fit.table.alphabet.size, bool)
            allowed[codes_of("".join(letters))] = True
            sites = sites[allowed[self._column(SOUND_PLACES[place], self._letters, sites, inserts=False)]]
        features, self._fit.table.effort.spent = (
            self._fit.grouping.features,
            self._fit.table.effort.spent + 3 + len(self._letters) / 2000,
        )
        return float(
            sum(
                votes.get(site, -self._harm[site])
                for site in sites.tolist()
                if guard.admits(features[self._cells[site]])
            )
        )

    def _column(self, place: Place, letters: Integers, sites: Integers, inserts: bool) -> Integers:
        """An insertion's site is the segment that it goes before."""
        at = sites - place.n if place.origin == "left" else sites + place.n - inserts
        if place == TARGET:
            return self._letters[sites] * (not inserts)
        if place in NEIGHBOURS:
            return letters[at]
        if place in VOWELS:
            return self._vowels(place, letters, sites, inserts)
        if place in (IN_SUFFIX, IN_PREFIX):
            ends_suffix = self._in_suffix[sites - 1] & inserts
            present = self._in_suffix[sites] | ends_suffix if place == IN_SUFFIX else self._in_prefix[sites]
        elif place == DOUBLED:
            present = (self._letters[sites] == self._letters[sites - 1]) & (not inserts)
        else:
            present = self._after_boundary[at + (place.origin == "left")] & (
                place.origin == "left" or place.n > inserts
            )
        return np.where(present, ord(SUFFIX), 0)

    def _vowels(self, place: Place, letters: Integers, sites: Integers, inserts: bool) -> Integers:
        stops = np.zeros(self._fit.table.alphabet.size, bool)
        stops[codes_of("".join([EDGE, *self._fit.table.alphabet.tiers[place.tier]]))] = True
        if place.origin == "right":
            return letters[_next(stops[letters])[sites + 1 - inserts]]
        last, at = _last(stops[letters]), sites
        for _ in range(place.n):
            at = last[at - 1]
        return np.where(at < _last(self._after_prefix)[sites], ord(EDGE), letters[at])


def _last(marked: Booleans) -> Integers:
    """For each position, the last marked one up to it."""
    return np.maximum.accumulate(np.where(marked, np.arange(len(marked)), 0))


def _next(marked: Booleans) -> Integers:
    return len(marked) - 1 - _last(marked[::-1])[::-1]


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
