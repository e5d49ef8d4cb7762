"""Adds, respells, moves and removes affixes, wherever that shortens the description."""

from __future__ import annotations

import heapq
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

import numpy as np

from upsynth_morph.extended.rules.affixes import Affix, Edit
from upsynth_morph.extended.rules.morphology import Morphology
from upsynth_morph.extended.search.fit import FAILED, Fit
from upsynth_morph.extended.search.harmony import harmonies
from upsynth_morph.extended.search.placing import Offer, Placement, Placer, accepted
from upsynth_morph.extended.search.repairs import Key, Position, Repair, span
from upsynth_morph.extended.search.table import Table
from upsynth_morph.extended.search.votes import Votes
from upsynth_morph.extended.segments.alphabet import ANY

LEAST_GUARD = 4.0
"""Bits that hardly any guard is below."""
ROUND = 3
"""Votes are counted again before an affix is taken that saves less than the best so far by this factor."""
SLACK = 1.2
"""An affix is taken if no other may save more by this factor."""

Voters = Mapping[int, Sequence[Repair]]
"""The cells that ask for one edit, with the repairs in which they do."""


class AffixSearch:
    def __init__(self, table: Table) -> None:
        self._encoder, self._effort = table.encoder, table.effort
        self.placer, self.votes = Placer(table), Votes(table)
        self._tried: dict[Key, tuple[float, float, float]] = {}
        """For an edit, the sum of its votes when it was last tried, what it then saved, and with what caution."""
        self.barred: Collection[Key] = ()

    def forget(self, cells: Iterable[int] | None = None) -> None:
        """Gives another chance to every edit, or to those that some cells ask for."""
        if cells is None:
            self._tried.clear()
        for key in (key for cell in cells or () if cell < len(self.votes.by_cell) for key in self.votes.by_cell[cell]):
            self._tried.pop(key, None)

    def grow(self, fit: Fit, floor: float, caution: float = 0.0) -> Fit:
        """Adds affixes that save more than `floor`, best first, until none is left."""
        self.placer.caution = caution
        while not self._effort.is_late and (grown := self._round(fit, floor)) is not fit:
            fit = grown
        return fit

    def _round(self, start: Fit, floor: float) -> Fit:
        self.votes.update(fit := start)
        queue = []
        for number, (key, support) in enumerate(self.votes.support.items()):
            if support > floor + 12 and (bound := self._bound(key, support)) > floor and key not in self.barred:
                voters: Voters = self.votes.voters[key]
                if len(voters) > 1 or any(repair.whole for each in voters.values() for repair in each):
                    queue.append((-bound, number, key, False))
        heapq.heapify(queue)
        while queue and len(fit.morphology.slots) == len(start.morphology.slots) and not self._effort.is_late:
            hope, number, key, is_guessed = heapq.heappop(queue)
            if -hope <= floor:
                break
            rival = max(floor, -queue[0][0] / SLACK if queue else floor)
            voters = self._voters(key, fit, start)
            support = sum(max([repair.gain for repair in each]) for each in voters.values())
            if (bound := self._bound(key, support)) <= rival:
                if bound > floor:
                    heapq.heappush(queue, (-bound + 1e-6, number, key, is_guessed))
                continue
            exact = is_guessed or len(voters) < 6
            offer = self.best(fit, key, voters, exact=exact)
            self._tried[key] = support, offer.gain if offer else FAILED, self.placer.caution
            if offer and exact and offer.gain > rival:
                if (
                    self.placer.caution
                    and (core := (key[0], self.placer.core(offer))) != key
                    and core not in self.barred
                ):
                    shorter = self.best(fit, core, self._voters(core, fit, start))
                    offer = shorter if shorter and shorter.gain > offer.gain / ROUND else offer
                if (better := accepted(fit, offer)).beats(fit):
                    fit, floor = better, max(floor, offer.gain / ROUND)
                    del self._tried[key]
                else:
                    self._tried[key] = support, FAILED, self.placer.caution
            elif offer and offer.gain > floor:
                heapq.heappush(queue, (-offer.gain, number, key, True))
        return fit

    def _voters(self, key: Key, fit: Fit, counted: Fit) -> Voters:
        """Those that have not changed since the votes were counted."""
        voters = self.votes.voters.get(key, {})
        return {i: each for i, each in voters.items() if fit.derivations[i].surface == counted.derivations[i].surface}

    def _bound(self, key: Key, support: float) -> float:
        """A hopeful guess at what an edit can save."""
        bound = support - self._encoder.edit_bits(key[1]) - LEAST_GUARD
        if (last := self._tried.get(key)) is None:
            return bound
        return min(bound, last[1] + max(0.0, support - last[0]) + 2 * max(0.0, last[2] - self.placer.caution))

    def best(self, fit: Fit, key: Key, voters: Voters, *, exact: bool = True) -> Offer | None:
        """The best affix with this edit."""
        best = None
        for placement in _placements(fit, key[0], voters):
            asked = _asked(voters, placement.position)
            best = self.placer.offer(fit, key[1], placement, asked, best.gain if best else 0.0, exact=exact) or best
        return best

    def respell(self, fit: Fit, only: Collection[Affix] | None = None, caution: float = 0.0) -> Fit:
        """Tries for each affix the edits that its wrong cells ask for, and the letters that sound rules hide."""
        self.votes.update(fit)
        asked: dict[tuple[int, Affix | None], Counter[Edit]] = defaultdict(Counter)
        for cell, found in enumerate(self.votes.by_cell):
            for (_, edit), repair in ((key, repair) for key, each in found.items() for repair in each):
                index, is_new = repair.positions[0]
                if not is_new:
                    asked[index, fit.derivations[cell].affixes[index]][edit] += round(repair.gain)
        for index, affix in affixes_of(fit):
            if self._effort.is_late or (only is not None and affix not in only):
                continue
            (old, new, anchor), users = affix.edit, len(fit.users(index, affix))
            options = [edit for edit, gain in asked[index, affix].most_common(3) if gain > 3 * users]
            harmonic = [Edit(old, each, anchor) for each in _unharmonised(fit.morphology, new)]
            hidden = [Edit(old, each, anchor) for each in _sources(fit.morphology, new)] if options else []
            for edit in dict.fromkeys([*harmonic, *hidden, *options, Edit(ANY * len(old), new, anchor)]):
                if edit != affix.edit:
                    trial = fit.replacing(index, affix, respelled := Affix(affix.guard, edit))
                    # Of two spellings that fit as well, one that harmonises will fit more new stems.
                    margin = -1e-6 if edit in harmonic[:1] else 1e-6
                    if caution and edit in options:  # Most cells gain by a letter more, which is the next affix's.
                        margin = 1.5 * fit.table.costs.edit_bits * users
                    if trial.total < fit.total - margin:
                        fit, affix = trial, respelled
        return fit

    def prune(self, fit: Fit) -> Fit:
        """Removes the affixes and slots that do not pay."""
        for index, affix in affixes_of(fit):
            if not self._effort.is_late and not fit.beats(trial := fit.replacing(index, affix)):
                fit = trial
        return without_empty_slots(fit)

    def reguard(self, fit: Fit, only: Collection[Affix] | None = None, caution: float = 0.0) -> Fit:
        """Takes out each affix in turn, and puts it back with the best guard in the best slot."""
        self.votes.update(start := fit)
        self.placer.caution = caution
        for old, affix in reversed(affixes_of(fit)):
            index = next(
                (i for i in range(old, len(fit.morphology.slots)) if affix in fit.morphology.slots[i].affixes), None
            )
            if self._effort.is_late or index is None or (only is not None and affix not in only):
                continue
            slot, without = fit.morphology.slots[index], fit.replacing(index, affix)
            if not fit.beats(without):
                fit = without
            elif (joined := self._joined(fit, without, index, affix)) is not fit:
                fit = joined
            else:
                own, voters = _losses(fit, without), self._voters((slot.kind, affix.edit), fit, start)
                asked = own | {cell: max(repair.gain for repair in each) for cell, each in voters.items()}
                for placement in _moves(without, index, slot.affixes.index(affix), own, len(voters) > 1):
                    fit = self._put_back(fit, without, affix.edit, placement, asked)
        return without_empty_slots(fit)

    def _joined(self, fit: Fit, without: Fit, index: int, affix: Affix) -> Fit:
        """One guard may do for two affixes that have the same edit."""
        slot = fit.morphology.slots[index]
        for other in (each for each in slot.affixes if each.edit == affix.edit and each != affix):
            if (slot.kind, other) in fit.table.fixed:
                continue
            neither, rank = without.replacing(index, other), min(map(slot.affixes.index, (affix, other)))
            here = Placement(slot.kind, Position(index, False), rank)
            if (joined := self._put_back(fit, neither, affix.edit, here, _losses(fit, neither))) is not fit:
                return joined
        return fit

    def _put_back(self, fit: Fit, without: Fit, edit: Edit, placement: Placement, asked: Mapping[int, float]) -> Fit:
        offer = self.placer.offer(without, edit, placement, asked, without.total - fit.total)
        return trial if offer and (trial := accepted(without, offer)).beats(fit) else fit


def _losses(fit: Fit, without: Fit) -> dict[int, float]:
    lost = without.noise - fit.noise
    return {cell: float(lost[cell]) for cell in np.flatnonzero(lost > 0).tolist()}


def _asked(voters: Voters, position: Position) -> dict[int, float]:
    return {cell: repair.gain for cell, each in voters.items() for repair in each if position in repair.positions}


def _placements(fit: Fit, kind: str, voters: Voters) -> Iterator[Placement]:
    """The slot and the gap between slots that most cells ask for."""
    sums: dict[tuple[Position, ...], float] = defaultdict(float)
    for each in voters.values():
        for repair in each:
            sums[repair.positions] += repair.gain
    tally: dict[Position, float] = defaultdict(float)
    for positions, gain in sums.items():
        for position in positions:
            tally[position] += gain
    slots = fit.morphology.slots
    if old := [position for position in tally if not position.is_new]:
        position = max(old, key=lambda each: (round(tally[each]), len(slots[each.slot].affixes)))
        yield Placement(kind, position)
        if any(fit.derivations[cell].affixes[position.slot] is None for cell in voters):
            yield Placement(kind, position, len(slots[position.slot].affixes))
    if new := [position for position in tally if position.is_new]:
        position = max(new, key=lambda each: (round(tally[each]), each.slot))
        if not old or tally[position] > max(map(tally.__getitem__, old)) + 8:
            yield Placement(kind, position)


def _moves(fit: Fit, index: int, rank: int, cells: Collection[int], is_wanted: bool) -> Iterator[Placement]:
    slots = fit.morphology.slots
    kind = slots[index].kind
    for each in dict.fromkeys((rank, 0, len(slots[index].affixes))):
        yield Placement(kind, Position(index, False), each)
    for other in (index - 1, index + 1):
        if (
            other in span(fit.morphology, kind)
            and sum(fit.derivations[cell].affixes[other] is not None for cell in cells) <= len(cells) / 4
        ):
            yield Placement(kind, Position(other, False), len(slots[other].affixes))
    if is_wanted and slots[index].affixes:
        yield from (Placement(kind, Position(other, True)) for other in (index, index + 1))


def _unharmonised(morphology: Morphology, text: str) -> list[str]:
    """`text` with the vowels that harmony would turn into its own."""
    found = []
    for step in (1, -1):
        spelling = text
        for rule in reversed(harmonies(morphology.sound_rules)):
            spelling = spelling.translate({ord(new): old for old, new in rule.changes[::-step]})
        found.append(spelling)
    return found


def _sources(morphology: Morphology, text: str) -> Iterator[str]:
    """`text` with one letter as it was before some sound rule."""
    for old, new in (pair for rule in morphology.sound_rules for pair in rule.changes if all(pair)):
        yield from (text[:i] + old + text[i + 1 :] for i, letter in enumerate(text) if letter == new)


def affixes_of(fit: Fit) -> list[tuple[int, Affix]]:
    """Those that the user has not fixed."""
    found = [(index, affix) for index, slot in enumerate(fit.morphology.slots) for affix in dict.fromkeys(slot.affixes)]
    return [
        (index, affix) for index, affix in found if (fit.morphology.slots[index].kind, affix) not in fit.table.fixed
    ]


def without_empty_slots(fit: Fit) -> Fit:
    slots = fit.morphology.slots
    if len(kept := [index for index, slot in enumerate(slots) if slot.affixes]) == len(slots):
        return fit
    morphology = fit.morphology.with_slots(0, len(slots), *(slots[index] for index in kept))
    return fit.with_empty_slots(morphology, kept, [True] * len(kept))
