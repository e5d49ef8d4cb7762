"""Iterated local search over ordered sound rules, with one prefix and one suffix for each column.

A descent adds the rule that saves most for its size, until none does. Further descents start from other cuts of the
forms, or from the best analysis with some rules removed and their changes barred. The same forms must then be
explained the other way round, which is how an insertion comes to replace a deletion.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import count, cycle
from random import Random

from upsynth import ruin_and_recreate
from upsynth_morph.extended.search.columns.candidates import ColumnLattice, stem_pricer
from upsynth_morph.extended.search.columns.cuts import ColumnAffixes, CutSearch
from upsynth_morph.extended.search.sound_rules.induction import RuleInducer
from upsynth_morph.extended.search.sound_rules.lattice import Analysis, RuleOrder, Scorer, total_of
from upsynth_morph.extended.search.sound_rules.moves import UNRESTRICTED, Restrictions, SoundRuleMoves
from upsynth_morph.extended.search.sound_rules.relaxation import cut_of
from upsynth_morph.extended.search.sound_rules.sites import SegmentPair
from upsynth_morph.extended.search.state.data import TrainingData
from upsynth_morph.extended.search.state.hypothesis import Hypothesis
from upsynth_morph.extended.search.tuning import Columns

Restart = tuple[Analysis, Restrictions]


def _lattice(analysis: Analysis) -> ColumnLattice:
    assert isinstance(analysis.lattice, ColumnLattice)
    return analysis.lattice


class ColumnSearch:
    def __init__(self, data: TrainingData, rng: Random, work: float) -> None:
        """It stops once it has done so much `work`."""
        self._data, self._rng, self._work_limit = data, rng, data.work.spent + work
        self._scorer = Scorer(data, [cell.features for cell in data.cells])
        self._moves, self._cuts = SoundRuleMoves(data, self._scorer, RuleInducer(data)), CutSearch(data)
        self._lattices = cache(partial(ColumnLattice, data, stem_pricer(data)))
        self._likeliest_cuts = self._cuts.likeliest()[: Columns.CUTS]
        self._best = self._first = min(map(self._analysis, self._likeliest_cuts[: Columns.FIRST_CUTS]), key=total_of)
        self._visited: dict[tuple[object, Restrictions], Analysis] = {}

    def _analysis(self, cut: ColumnAffixes, rules: RuleOrder = (), undone: Iterable[SegmentPair] = ()) -> Analysis:
        rules = rules or self._data.encoder.given.sound_rules
        return self._scorer.score(self._lattices(cut, frozenset(undone)), (0,) * len(cut), rules)

    @property
    def _must_stop(self) -> bool:
        return self._data.work.spent > self._work_limit or self._data.work.is_out_of_time

    def run(self, lane: int) -> Hypothesis:
        """Returns the best hypothesis that is found. Each lane starts with another preference for small rules."""
        restarts, descents, prices = self._restarts(), count(lane), self._data.prices
        steps = last_gain = 0

        def descend_again(best: Analysis) -> Analysis | None:
            nonlocal steps, last_gain
            rounds, turn = divmod(next(descents), len(Columns.SIZE_OFFSETS))
            found = self._descend(*next(restarts), Columns.SIZE_OFFSETS[turn])
            steps = rounds + len(self._visited)
            last_gain = steps if found.total < best.total - 1 else last_gain
            self._best = min(best, found, key=total_of)
            return found if self._best is found else None

        def progress() -> float:
            errors = min(Columns.MOST_ERRORS, self._best.noise // (prices.exception_bits + prices.edit_bits))
            patience = Columns.PATIENCE * (len(self._best.rules) + errors + 2)
            return float(steps - last_gain > patience or self._must_stop)

        ruin_and_recreate(self._best, descend_again, total_of, progress, Random(lane))
        return _lattice(self._best).hypothesis(self._best)

    def without_rules(self) -> Hypothesis:
        """The best affixes and stems that `run` found for no sound rules at all."""
        best = min(
            [self._first, *(analysis for analysis in self._visited.values() if not analysis.rules)], key=total_of
        )
        return _lattice(best).hypothesis(best)

    def _restarts(self) -> Iterator[Restart]:
        yield self._first, UNRESTRICTED
        for kind in cycle([self._other_cuts(), ruins := self._ruins(), ruins]):
            yield next(kind) or (self._best, UNRESTRICTED)

    def _other_cuts(self) -> Iterator[Restart | None]:
        """Each other cut, with no rules. A descent must keep to it, or else the first cut would win at once.

        When no cut is new, it starts again from any of them, but bars a change that an earlier descent made early.
        """
        prices, tried, starts = self._data.prices, set[ColumnAffixes](), [self._first]
        most_noise = Columns.NOISIER_CUT * self._first.noise
        most_noise += len(self._data.rows) * (prices.exception_bits + 2 * prices.edit_bits)
        while True:
            cuts = (*self._likeliest_cuts, *self._cuts.near(self._best.affixes))
            if cut := next((cut for cut in cuts if cut not in tried), None):
                tried.add(cut)
                start = self._analysis(cut)
                if start.noise <= most_noise and start.total - start.noise < self._best.total + Columns.SLACK_BITS:
                    starts.append(start)
                    yield start, Restrictions(keep_cuts=True)
            elif early := [other for other in self._visited.values() if 0 < len(other.rules) <= Columns.EARLY_RULES]:
                start, other = self._rng.choice(starts), self._rng.choice(early)
                barred = self._moves.changes_made(other, self._rng.randrange(len(other.rules)))
                yield start, Restrictions(barred, keep_cuts=True)
            else:
                yield None

    def _ruins(self) -> Iterator[Restart | None]:
        """The best analysis without each of its rules in turn, and then without several at random."""
        tried: set[Restrictions] = set()
        while True:
            rules = self._costliest_first(self._best)
            if ruin := next((ruin for ruin in map(self._without, zip(rules)) if ruin[1] not in tried), None):
                tried.add(ruin[1])
            elif len(rules) > 1:
                ruin = self._without(
                    self._rng.sample(rules, self._rng.randint(2, min(Columns.MOST_REMOVED, len(rules))))
                )
            yield ruin

    def _without(self, indices: Sequence[int]) -> Restart:
        """The best analysis without these rules. The changes that the first of them made are barred."""
        rest = tuple(rule for i, rule in enumerate(self._best.rules) if i not in indices)
        return self._scorer.with_rules(self._best, rest), Restrictions(self._moves.changes_made(self._best, indices[0]))

    def _costliest_first(self, analysis: Analysis) -> list[int]:
        return sorted(range(len(analysis.rules)), key=lambda i: -self._data.encoder.rule_bits(analysis.rules[i]))

    def _descend(self, analysis: Analysis, restrictions: Restrictions, size_offset: float) -> Analysis:
        """Takes moves until none helps even without the restrictions, or it reaches a state that has been visited."""
        most_rule_bits = self._best.rule_bits + self._best.noise + 2 * Columns.SLACK_BITS
        while not self._must_stop and analysis.rule_bits < most_rule_bits:
            analysis = self._recentred(analysis)
            key = analysis.signature, restrictions
            if key in self._visited and self._visited[key].total < analysis.total + 1e-6:
                break
            self._visited[key] = analysis
            if better := self._step(analysis, restrictions, size_offset):
                analysis = better
            elif restrictions != UNRESTRICTED:
                restrictions = UNRESTRICTED
            elif analysis.total < self._best.total - 1 and (deeper := self._deepened(analysis)):
                analysis = min(self._step(deeper, UNRESTRICTED, size_offset) or deeper, analysis, key=total_of)
        return analysis

    def _recentred(self, analysis: Analysis) -> Analysis:
        """If the affixes have changed in length since the lattice was built, builds one around the new cut."""
        lattice = _lattice(analysis)
        if list(map(cut_of, analysis.affixes)) == list(map(cut_of, lattice.cut)):
            return analysis
        rebuilt = self._analysis(analysis.affixes, analysis.rules, lattice.undone)
        return min(rebuilt, analysis, key=lambda other: round(other.total, 1))

    def _deepened(self, analysis: Analysis) -> Analysis | None:
        """The analysis on a lattice that also has the stems which its own rules could hide. None if it has them."""
        rules = enumerate(analysis.rules)
        changes = (self._moves.changes_made(analysis, i) if rule.agreement else rule.pairs for i, rule in rules)
        undone = {pair for pairs in changes for pair in pairs if all(pair)}
        return None if undone <= _lattice(analysis).undone else self._analysis(analysis.affixes, analysis.rules, undone)

    def _step(self, analysis: Analysis, restrictions: Restrictions, size_offset: float) -> Analysis | None:
        """The best move of the first kind that has one which helps (variable neighbourhood descent)."""
        moves, is_record = self._moves, analysis.total < self._best.total - 1
        # The rules of the best analysis have been revised already.
        unrevised = (
            i for i in self._costliest_first(analysis) if is_record or analysis.rules[i] not in self._best.rules
        )
        neighbourhoods = (
            () if restrictions.keep_cuts else moves.simplifications(analysis),
            moves.additions(analysis, restrictions, Columns.CHANGES, Columns.SIMPLE_CONTEXT_FACTOR),
            *(moves.revisions(analysis, index) for index in unrevised),
            moves.additions(analysis, restrictions, Columns.CHANGES),
            moves.every_process(analysis) if is_record and restrictions == UNRESTRICTED else (),
        )

        def gain_per_bit(other: Analysis) -> float:
            """Longer stems count as size, like a longer rule, since they can explain away what a rule should."""
            gain, noise_saved = analysis.total - other.total, analysis.noise - other.noise
            return gain / (size_offset + max(0, other.rule_bits - analysis.rule_bits, noise_saved - gain))

        for neighbourhood in neighbourhoods:
            if gains := [other for other in neighbourhood if other.total < analysis.total - 1e-4]:
                return max(gains, key=gain_per_bit)
        return None
