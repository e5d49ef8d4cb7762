"""The local-search moves that add affixes, relearn their guards, and remove them. Each must shorten the description.

An affix is an *edit* to the word, such as -y -> -ies, under a *guard* that says where it applies. It sits in a *slot*,
a list of which the first fitting affix applies. Each form that the rules get wrong (a *cell*) votes for the edits that
would mend it. An edit with votes is a *candidate*, and its *support* is the bits that all its voters would save.
"""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from upsynth_morph.extended.search.affixes.placing import AffixPlacer, NewAffix, Placement
from upsynth_morph.extended.search.affixes.repairs import Candidate, Position, Voters, Votes, best_gain
from upsynth_morph.extended.search.guards import GuardSearch
from upsynth_morph.extended.search.state.data import TrainingData
from upsynth_morph.extended.search.state.hypothesis import TOLERANCE, Hypothesis
from upsynth_morph.extended.search.tuning import Affixes


class _Attempt(NamedTuple):
    """What a candidate saved when it was last tried, and the support that it had then."""

    gain: float
    support: float


class _Queued(NamedTuple):
    """A candidate in a min-heap, which pops the greatest bound first."""

    negated_bound: float
    order: int
    candidate: Candidate


class AffixMoves:
    """Keeps the votes, and how each candidate last fared, from one move to the next."""

    def __init__(self, data: TrainingData, guards: GuardSearch) -> None:
        self._data, self._placer = data, AffixPlacer(data, guards)
        self.votes = Votes(data.inflected)
        self._attempts: dict[Candidate, _Attempt] = {}

    def forget(self, cells: Iterable[int] | None = None) -> None:
        """Gives every candidate another chance, or only those that some cells vote for."""
        if cells is None:
            self._attempts.clear()
        for cell in cells or ():
            if cell < self._data.inflected:  # A lemma has no votes.
                for candidate in self.votes.by_cell[cell]:
                    self._attempts.pop(candidate, None)

    def add(self, hypothesis: Hypothesis) -> Hypothesis:
        """Adds affixes, best first, until none pays."""
        while not self._data.work.is_out_of_time and (longer := self._round(hypothesis)) is not hypothesis:
            hypothesis = longer
        return hypothesis

    def _round(self, start: Hypothesis) -> Hypothesis:
        """Lazy greedy selection on one count of the votes. A new slot renumbers the positions, and so ends the round.

        Candidates are queued by a bound on their gain. One is taken if its exact gain is near the next one's bound.
        The round also ends once the gains are so much smaller than its best that the votes are probably stale.
        """
        self.votes.update(start)
        hypothesis, queue, floor = start, self._queue(), 0.0
        while queue and len(hypothesis.morphology.slots) == len(start.morphology.slots):
            negated_bound, order, candidate = heapq.heappop(queue)
            if -negated_bound <= floor or self._data.work.is_out_of_time:
                break
            to_beat = max(floor, -queue[0].negated_bound / Affixes.SLACK) if queue else floor
            voters = self._current_voters(candidate, hypothesis, start)
            support = sum(map(best_gain, voters.values()))
            if (bound := self._bound(candidate, support)) <= to_beat:
                if bound > floor:
                    heapq.heappush(queue, _Queued(-bound + TOLERANCE, order, candidate))
                continue
            new = self.best_affix(hypothesis, candidate, voters)
            self._attempts[candidate] = _Attempt(new.gain if new else Affixes.FAILED_GAIN, support)
            if new and new.gain > to_beat:
                if (longer := new.added_to(hypothesis)).beats(hypothesis):
                    hypothesis, floor = longer, max(floor, new.gain / Affixes.ROUND_RANGE)
                    del self._attempts[candidate]
                else:
                    self._attempts[candidate] = _Attempt(Affixes.FAILED_GAIN, support)
            elif new and new.gain > floor:
                heapq.heappush(queue, _Queued(-new.gain, order, candidate))
        return hypothesis

    def _queue(self) -> list[_Queued]:
        """Returns a heap of the candidates that could pay. A lone voter must be wholly mended by its candidate."""
        queue = []
        for order, (candidate, support) in enumerate(self.votes.support.items()):
            if support > Affixes.LEAST_BITS and (bound := self._bound(candidate, support)) > 0:
                voters = self.votes.voters[candidate]
                if len(voters) > 1 or any(repair.is_complete for repairs in voters.values() for repair in repairs):
                    queue.append(_Queued(-bound, order, candidate))
        heapq.heapify(queue)
        return queue

    def _current_voters(self, candidate: Candidate, hypothesis: Hypothesis, counted: Hypothesis) -> Voters:
        """The voters whose output is still the same as when the votes were `counted`."""
        now, then = hypothesis.derivations, counted.derivations
        voters = self.votes.voters.get(candidate, {})
        return {cell: repairs for cell, repairs in voters.items() if now[cell].surface == then[cell].surface}

    def _bound(self, candidate: Candidate, support: float) -> float:
        """An optimistic estimate of a candidate's gain. After an attempt, it rises only with new support."""
        bound = support - self._data.encoder.edit_bits(candidate.edit) - Affixes.LEAST_GUARD_BITS
        if (last := self._attempts.get(candidate)) is None:
            return bound
        return min(bound, last.gain + max(0.0, support - last.support))

    def best_affix(self, hypothesis: Hypothesis, candidate: Candidate, voters: Voters) -> NewAffix | None:
        """The best affix with a candidate's edit, at the positions that its voters favour."""
        (kind, edit), best = candidate, None
        for placement in _voted_placements(hypothesis, kind, voters):
            repairs = ((cell, repair) for cell, own in voters.items() for repair in own)
            votes = {cell: repair.gain for cell, repair in repairs if placement.position in repair.positions}
            floor = best.gain if best else 0.0
            best = self._placer.place(hypothesis, edit, placement, votes, floor) or best
        return best

    def relearn_guards(self, hypothesis: Hypothesis) -> Hypothesis:
        """Takes out each affix in turn, and puts it back with its best guard and priority if it still pays."""
        start = hypothesis
        self.votes.update(start)
        for index, affix in self._data.work.budget.iterate(reversed(start.free_affixes)):
            slot, without = hypothesis.morphology.slots[index], hypothesis.replacing(index, affix)
            if not hypothesis.beats(without):
                hypothesis = without
                continue
            losses = without.noise - hypothesis.noise
            votes = {cell: float(losses[cell]) for cell in np.flatnonzero(losses > 0).tolist()}
            voters = self._current_voters(Candidate(slot.kind, affix.edit), hypothesis, start)
            votes |= {cell: best_gain(repairs) for cell, repairs in voters.items()}
            for rank in dict.fromkeys((slot.affixes.index(affix), 0, len(slot.affixes) - 1)):
                placement = Placement(slot.kind, Position(index, is_new=False), rank)
                new = self._placer.place(without, affix.edit, placement, votes, without.total - hypothesis.total)
                if new and (trial := new.added_to(without)).beats(hypothesis):
                    hypothesis = trial
        return hypothesis.without_empty_slots()


def prune_affixes(hypothesis: Hypothesis) -> Hypothesis:
    """Removes the affixes and slots that do not pay."""
    for index, affix in hypothesis.data.work.budget.iterate(hypothesis.free_affixes):
        if not hypothesis.beats(without := hypothesis.replacing(index, affix)):
            hypothesis = without
    return hypothesis.without_empty_slots()


def without_idle_affixes(hypothesis: Hypothesis) -> Hypothesis:
    """Removes the affixes that save bits but state no generalisation.

    One kind derives no form correctly, and only makes some exceptions cheaper. The other replaces almost the whole
    stem of a single lexeme, and so is an exception in disguise.
    """
    while True:
        start = hypothesis
        for index, affix in start.free_affixes:
            rows = start.data.rows_of(cell for cell in hypothesis.users(index, affix) if not hypothesis.is_wrong[cell])
            is_suppletion = len(rows) == 1 and len(affix.edit.old) >= max(2, len(hypothesis.bases[rows[0]].text) - 1)
            if not rows or is_suppletion:
                hypothesis = hypothesis.replacing(index, affix)
        if hypothesis is start:
            return hypothesis.without_empty_slots()


def _voted_placements(hypothesis: Hypothesis, kind: str, voters: Voters) -> Iterator[Placement]:
    """Yields where to try a new affix: first and last in the existing slot with most votes, and in a new slot."""
    by_group: dict[tuple[Position, ...], float] = defaultdict(float)
    for repairs in voters.values():
        for repair in repairs:
            by_group[repair.positions] += repair.gain
    tally: dict[Position, float] = defaultdict(float)
    for positions, gain in by_group.items():
        for position in positions:
            tally[position] += gain
    slots = hypothesis.morphology.slots
    if existing := [position for position in tally if not position.is_new]:
        best = max(existing, key=lambda position: (round(tally[position]), len(slots[position.slot].affixes)))
        yield Placement(kind, best)
        if any(hypothesis.derivations[cell].affixes[best.slot] is None for cell in voters):
            yield Placement(kind, best, len(slots[best.slot].affixes))
    if new := [position for position in tally if position.is_new]:
        best = max(new, key=lambda position: (round(tally[position]), position.slot))
        if not existing or tally[best] > max(map(tally.__getitem__, existing)) + Affixes.NEW_SLOT_MARGIN:
            yield Placement(kind, best)
