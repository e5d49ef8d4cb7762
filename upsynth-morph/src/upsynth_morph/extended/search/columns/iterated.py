"""Iterated local search over ordered sound rules, for a table with one prefix and one suffix in each column.

The state is an `Analysis`: rules, with the candidate stems and affixes that suit them best. Its *noise* is the bits of
the forms that come out wrong. A *descent* adds the rule that saves most for its size, until none does. Further descents
start from other *cuts* of the forms into stem and affixes, or from the best analysis with one rule removed and its
changes barred. The forms must then be explained the other way round, which is how an insertion replaces a deletion.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache, partial
from random import Random

from upsynth import ruin_and_recreate
from upsynth_morph.extended.search.columns.candidates import ColumnLattice, stem_pricer
from upsynth_morph.extended.search.columns.cuts import ColumnAffixes, CutSearch
from upsynth_morph.extended.search.sound_rules.induction import RuleInducer
from upsynth_morph.extended.search.sound_rules.lattice import Analysis, RuleOrder, Scorer, total_of
from upsynth_morph.extended.search.sound_rules.moves import UNRESTRICTED, Restrictions, SoundRuleMoves
from upsynth_morph.extended.search.sound_rules.sites import SegmentPair
from upsynth_morph.extended.search.state.data import TrainingData
from upsynth_morph.extended.search.state.hypothesis import TOLERANCE, Hypothesis
from upsynth_morph.extended.search.tuning import Columns

Restart = tuple[Analysis, Restrictions]
"""Where a descent starts, and what it may not do at first."""


def _lattice(analysis: Analysis) -> ColumnLattice:
    assert isinstance(analysis.lattice, ColumnLattice)
    return analysis.lattice


def _clearly_beats(analysis: Analysis, other: Analysis) -> bool:
    return analysis.total < other.total - Columns.LEAST_PROGRESS


class ColumnSearch:
    """One search, which stops at the latest when it has done so much `work`."""

    def __init__(self, data: TrainingData, work: float) -> None:
        self._data, self._work_limit = data, data.work.spent + work
        self._scorer = Scorer(data, [cell.features for cell in data.cells])
        self._moves, self._cuts = SoundRuleMoves(data, self._scorer, RuleInducer(data)), CutSearch(data)
        self._lattices = cache(partial(ColumnLattice, data, stem_pricer(data)))
        self._likeliest_cuts = self._cuts.likeliest()[: Columns.CUTS]
        self._best = self._first = min(map(self._analysis, self._likeliest_cuts[: Columns.FIRST_CUTS]), key=total_of)
        self._visited: dict[tuple[object, Restrictions], Analysis] = {}
        self._tried_cuts, self._tried_bans = set[ColumnAffixes](), set[frozenset[SegmentPair]]()

    def _analysis(self, cut: ColumnAffixes, rules: RuleOrder = (), undone: Iterable[SegmentPair] = ()) -> Analysis:
        """Returns the best stems for a cut and some rules. The candidates also undo the changes in `undone`."""
        rules = rules or self._data.encoder.given.sound_rules
        return self._scorer.score(self._lattices(cut, frozenset(undone)), (0,) * len(cut), rules)

    @property
    def _must_stop(self) -> bool:
        return self._data.work.spent > self._work_limit or self._data.work.is_out_of_time

    def run(self, lane: int) -> Hypothesis:
        """Returns the best hypothesis that is found. Each worker (`lane`) starts with another taste for small rules."""
        prices, descents, steps_at_last_gain, is_exhausted = self._data.prices, 0, 0, False

        def descend_again(best: Analysis) -> Analysis | None:
            nonlocal descents, steps_at_last_gain, is_exhausted
            if (restart := self._restart(descents)) is None:
                is_exhausted = True
                return None
            found = self._descend(*restart, Columns.SIZE_OFFSETS[(lane + descents) % len(Columns.SIZE_OFFSETS)])
            descents += 1
            if _clearly_beats(found, best):
                steps_at_last_gain = len(self._visited)
            self._best = min(best, found, key=total_of)
            return found if self._best is found else None

        def progress() -> float:
            errors = min(Columns.MOST_ERRORS, self._best.noise // (prices.exception_bits + prices.edit_bits))
            patience = Columns.PATIENCE * (len(self._best.rules) + errors + 2)
            return 1.0 if is_exhausted or len(self._visited) - steps_at_last_gain > patience or self._must_stop else 0.0

        ruin_and_recreate(self._best, descend_again, total_of, progress, Random(lane))
        return _lattice(self._best).hypothesis(self._best)

    def without_rules(self) -> Hypothesis:
        """Returns the best affixes and stems that have been found so far for no sound rules at all."""
        ruleless = [analysis for analysis in self._visited.values() if not analysis.rules]
        best = min([self._first, *ruleless], key=total_of)
        return _lattice(best).hypothesis(best)

    def _restart(self, number: int) -> Restart | None:
        """Returns the start of a descent, or None if all have been tried. Every third is from another cut."""
        if number == 0:
            return self._first, UNRESTRICTED
        if number % 3 == 1:
            return self._other_cut() or self._without_a_rule()
        return self._without_a_rule() or self._other_cut()

    def _other_cut(self) -> Restart | None:
        """Returns a new, plausible cut with no rules. A descent must keep to it, or the first would win at once."""
        prices = self._data.prices
        most_noise = Columns.NOISIER_CUT * self._first.noise
        most_noise += len(self._data.rows) * (prices.exception_bits + 2 * prices.edit_bits)
        for cut in (*self._likeliest_cuts, *self._cuts.near(self._best.affixes)):
            if cut not in self._tried_cuts:
                self._tried_cuts.add(cut)
                start = self._analysis(cut)
                if start.noise <= most_noise and start.total - start.noise < self._best.total + Columns.SLACK_BITS:
                    return start, Restrictions(keep_cuts=True)
        return None

    def _without_a_rule(self) -> Restart | None:
        """Returns the best analysis without one rule, whose changes are barred. Each is tried once, costliest first."""
        for index in self._costliest_first(self._best):
            if (changes := self._moves.changes_made(self._best, index)) not in self._tried_bans:
                self._tried_bans.add(changes)
                return self._scorer.without_rule(self._best, index), Restrictions(barred=changes)
        return None

    def _costliest_first(self, analysis: Analysis) -> list[int]:
        return sorted(range(len(analysis.rules)), key=lambda i: -self._data.encoder.rule_bits(analysis.rules[i]))

    def _descend(self, analysis: Analysis, restrictions: Restrictions, size_offset: float) -> Analysis:
        """Takes moves until none helps even without the restrictions, or it reaches a state that has been visited."""
        most_rule_bits = self._best.rule_bits + self._best.noise + 2 * Columns.SLACK_BITS
        while not self._must_stop and analysis.rule_bits < most_rule_bits:
            key = analysis.signature, restrictions
            if key in self._visited and self._visited[key].total < analysis.total + TOLERANCE:
                break
            self._visited[key] = analysis
            if better := self._step(analysis, restrictions, size_offset):
                analysis = better
            elif restrictions != UNRESTRICTED:
                restrictions = UNRESTRICTED
            elif _clearly_beats(analysis, self._best) and (deeper := self._deepened(analysis)):
                analysis = min(self._step(deeper, UNRESTRICTED, size_offset) or deeper, analysis, key=total_of)
        return analysis

    def _deepened(self, analysis: Analysis) -> Analysis | None:
        """Returns the analysis with further candidate stems, or None if it has them all already.

        They have segments that its own rules would hide in every form, such as the /ɡ/ of Catalan sek, seɣə.
        """
        rules = enumerate(analysis.rules)
        changes = (self._moves.changes_made(analysis, i) if rule.agreement else rule.pairs for i, rule in rules)
        undone = {pair for pairs in changes for pair in pairs if all(pair)}
        return None if undone <= _lattice(analysis).undone else self._analysis(analysis.affixes, analysis.rules, undone)

    def _step(self, analysis: Analysis, restrictions: Restrictions, size_offset: float) -> Analysis | None:
        """The best move of the first kind that has one which helps (variable neighbourhood descent)."""
        moves, is_record = self._moves, _clearly_beats(analysis, self._best)
        # The rules of the best analysis have been revised already.
        unrevised = (
            i for i in self._costliest_first(analysis) if is_record or analysis.rules[i] not in self._best.rules
        )
        neighbourhoods = (
            () if restrictions.keep_cuts else moves.removals(analysis),
            moves.additions(analysis, restrictions, Columns.CHANGES, Columns.SIMPLE_CONTEXT_FACTOR),
            *(moves.revisions(analysis, index) for index in unrevised),
            moves.additions(analysis, restrictions, Columns.CHANGES),
        )

        def gain_per_bit(other: Analysis) -> float:
            """Longer stems count as size, like a longer rule, since they can explain away what a rule should."""
            gain, noise_saved = analysis.total - other.total, analysis.noise - other.noise
            return gain / (size_offset + max(0, other.rule_bits - analysis.rule_bits, noise_saved - gain))

        for neighbourhood in neighbourhoods:
            if gains := [other for other in neighbourhood if other.total < analysis.total - Columns.LEAST_STEP]:
                return max(gains, key=gain_per_bit)
        return None
