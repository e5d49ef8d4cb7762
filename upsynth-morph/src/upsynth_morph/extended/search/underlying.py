"""The search that a phonologist makes: one affix a column, underlying forms, and ordered sound rules.

From each way to cut the forms, it adds the rule that saves most for its size, until none does. Then it takes rules
out of the best analysis and forbids their changes, so that the same forms must be explained the other way round.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import cycle
from random import Random

from upsynth_morph.extended.search.analyses import Analysis, Scorer, total
from upsynth_morph.extended.search.cuts import Affixes, Cuts
from upsynth_morph.extended.search.fit import Fit
from upsynth_morph.extended.search.moves import FREE, Limits, Moves
from upsynth_morph.extended.search.table import Table

FRAMES, FIRSTS = 6, 3
"""How many ways to cut the forms are tried, beside those near the best analysis's; and how many compete to be first."""
ROUGHER = 1.3
"""A cut is tried if its errors are at most so many times those of the likeliest, and one more in each row."""
WARY = 0.4
"""At first an error counts so much less against a context's bits, since a simpler rule may yet mend it."""
APPETITES = (15.0, 60.0, 250.0)
"""Bits that are added to a rule's size when its gain is divided by that. The more, the more the gain alone counts."""
NEAR_MISS = 14.0
"""A rule that falls short by no more bits may yet pay together with another."""
MOST_RUINED, EARLY = 4, 2
"""The most rules that are taken out at once; and that an analysis has early in a descent."""
PATIENCE = 10
"""The search ends after so many steps without a gain, for each rule or error of the best analysis."""
MOST_ERRORS = 8
"""That count for patience."""
SLACK, FINALISTS = 40.0, 4
"""Bits by which an analysis may be worse than the best even without its noise; and how many are scored exactly."""

Start = tuple[Analysis, Limits]


class UnderlyingSearch:
    def __init__(self, table: Table, rng: Random, budget: float) -> None:
        """It stops when the table's effort reaches `budget`."""
        self._table, self._rng, self._budget, self._scorer = table, rng, budget, Scorer(table)
        self._moves, self._cuts = Moves(table, self._scorer), Cuts(table, self._scorer.columns)
        self._likeliest = self._cuts.likeliest()[:FRAMES]
        self._best = self._plainest = min(map(self._scorer.of, self._likeliest[:FIRSTS]), key=total)
        self._passed: dict[tuple[object, Limits], Analysis] = {}
        self._waiting: dict[object, Analysis] = {}
        """Gains and near misses that a descent passed over."""

    @property
    def _is_over(self) -> bool:
        return self._table.effort.spent > self._budget or self._table.effort.is_late

    def best(self, lane: int) -> Fit:
        """Lanes start with different appetites."""
        costs, gained = self._table.costs, 0
        for count, (start, limits) in enumerate(self._starts(), lane):
            found = self._descent(start, limits, APPETITES[count % len(APPETITES)])
            work = count // len(APPETITES) + len(self._passed)
            gained, self._best = (
                work if found.total < self._best.total - 1 else gained,
                min(self._best, found, key=total),
            )
            errors = min(MOST_ERRORS, self._best.noise // (costs.exception_bits + costs.edit_bits))
            if work - gained > PATIENCE * (len(self._best.rules) + errors + 2) or self._is_over:
                break
        # The true rate of exceptions may be higher or lower than the one that the search goes by.
        seen = [self._best, *self._passed.values(), *self._waiting.values()]
        ranked = [sorted(seen, key=lambda each: each.total + more * each.noise) for more in (0, -0.2, 0.3)]
        finalists = {each.outcome: each for some in ranked for each in some[:FINALISTS]}
        fits = [(self._scorer.fit(each), self._scorer.drift(each).sum()) for each in finalists.values()]
        return min(fits, key=lambda each: round(each[0].rated.total + each[1], 5))[0]

    def without_rules(self) -> Fit:
        """The best affixes and stems that `best` found for no sound rules at all."""
        plain = (each for each in self._passed.values() if not each.rules)
        return self._scorer.fit(min([self._plainest, *plain], key=total))

    def _starts(self) -> Iterator[Start]:
        yield self._plainest, FREE
        for starts in cycle([self._other_cuts(), ruins := self._ruins(), self._passed_over(), ruins, self._recuts()]):
            yield next(starts) or (self._best, FREE)

    def _other_cuts(self) -> Iterator[Start | None]:
        """Each is kept to until no rule helps, since with no rules the likeliest would win at once.

        When none is new, any is begun again without some change that an earlier descent made first.
        """
        costs, tried, starts = self._table.costs, set[Affixes](), [self._plainest]
        most = ROUGHER * self._plainest.noise + len(self._table.rows) * (costs.exception_bits + 2 * costs.edit_bits)
        while True:
            if fresh := [
                each for each in (*self._likeliest, *self._cuts.near(self._best.affixes)) if each not in tried
            ]:
                tried.add(fresh[0])
                start = self._scorer.of(fresh[0])
                if start.noise <= most and start.total - start.noise < self._best.total + SLACK:
                    starts.append(start)
                    yield start, Limits(holds=True)
            elif early := [each for each in self._passed.values() if 0 < len(each.rules) <= EARLY]:
                start, other = self._rng.choice(starts), self._rng.choice(early)
                yield start, Limits(self._moves.made(other, self._rng.randrange(len(other.rules))), holds=True)
            else:
                yield None

    def _ruins(self) -> Iterator[Start | None]:
        """The best analysis without each rule in turn, and then without several."""
        tried: set[Limits] = set()
        while True:
            rules = self._costliest(self._best)
            if ruin := next((each for each in map(self._ruined, zip(rules)) if each[1] not in tried), None):
                tried.add(ruin[1])
            elif len(rules) > 1:
                ruin = self._ruined(tuple(self._rng.sample(rules, self._rng.randint(2, min(MOST_RUINED, len(rules))))))
            yield ruin

    def _recuts(self) -> Iterator[Start | None]:
        """The best analysis with a longer or shorter affix in one column, which a new rule might explain."""
        tried: set[Affixes] = set()
        while True:
            best = self._best
            others = (
                self._scorer.scored(best.frame, (*best.choice[:i], k, *best.choice[i + 1 :]), best.rules, best)
                for i, (options, own) in enumerate(zip(best.frame.options, best.affixes, strict=True))
                for k, option in enumerate(options)
                if list(map(len, option.affixes)) != list(map(len, own))
            )
            found = min((each for each in others if each.affixes not in tried), key=total, default=None)
            tried.update([found.affixes] if found else [])
            yield found and (found, Limits(holds=True))

    def _costliest(self, analysis: Analysis) -> list[int]:
        """The numbers of its rules, by falling bits."""
        return sorted(range(len(analysis.rules)), key=lambda i: -self._table.encoder.rule_bits(analysis.rules[i]))

    def _ruined(self, indices: tuple[int, ...]) -> Start:
        """The best analysis without these rules. The changes that the first of them made are barred."""
        rest = tuple(rule for i, rule in enumerate(self._best.rules) if i not in indices)
        return self._scorer.having(self._best, rest), Limits(self._moves.made(self._best, indices[0]))

    def _passed_over(self) -> Iterator[Start | None]:
        """Analyses with affixes or a rule that no descent has had. Each is the best such near some earlier step."""
        while True:
            known = {(each.affixes, rule) for each in self._passed.values() for rule in each.rules}
            step = self._rng.choice(list(self._passed.values()) or [self._best])
            own = (each for each in self._waiting.values() if each.frame is step.frame)
            ranked = sorted(own, key=lambda each: (abs(len(each.rules) - len(step.rules) - 1), each.total))
            found = next((e for e in ranked if not known.issuperset((e.affixes, rule) for rule in e.rules)), None)
            yield found and (self._waiting.pop(found.outcome), Limits(holds=True))

    def _descent(self, analysis: Analysis, limits: Limits, appetite: float) -> Analysis:
        """Goes on until nothing helps, even without the limits, or it comes where an earlier one has been."""
        while not self._is_over and analysis.rule_bits < self._best.rule_bits + self._best.noise + 2 * SLACK:
            analysis = self._scorer.reframed(analysis)
            if (key := (analysis.outcome, limits)) in self._passed and self._passed[key].total < analysis.total + 1e-6:
                break
            self._passed[key] = analysis
            if better := self._step(analysis, limits, appetite):
                analysis = better
            elif limits != FREE:
                limits = FREE
            elif analysis.total < self._best.total - 1 and (deeper := self._moves.deepened(analysis)):
                analysis = min(self._step(deeper, FREE, appetite) or deeper, analysis, key=total)
        return analysis

    def _step(self, analysis: Analysis, limits: Limits, appetite: float) -> Analysis | None:
        """The best move of the first kind that helps. The best analysis's rules have had their revisions."""
        moves, is_best = self._moves, analysis.total < self._best.total - 1
        due = (i for i in self._costliest(analysis) if is_best or analysis.rules[i] not in self._best.rules)
        kinds = (
            () if limits.holds else moves.simplifications(analysis),
            moves.additions(analysis, limits, WARY),
            *(moves.revisions(analysis, index) for index in due),
            moves.additions(analysis, limits, 1.0),
            moves.every_process(analysis) if is_best and limits == FREE else (),
        )

        def worth(other: Analysis) -> float:
            """Longer stems count as size, since they can explain away what a rule should."""
            gain, mended = analysis.total - other.total, analysis.noise - other.noise
            return gain / (appetite + max(0, other.rule_bits - analysis.rule_bits, mended - gain))

        for kind in kinds:
            found = [each for each in kind if each.total < analysis.total + NEAR_MISS]
            useful = (each for each in found if each.total - each.rule_bits < analysis.total - analysis.rule_bits - 1)
            self._waiting |= {each.outcome: each for each in useful}
            if gains := [each for each in found if each.total < analysis.total - 1e-4]:
                return max(gains, key=worth)
        return None
