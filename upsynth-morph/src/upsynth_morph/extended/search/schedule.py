"""The whole search: several starting points, each improved by local search, within a fixed amount of work.

1. The search by columns finds hidden stems and sound rules, with one prefix and one suffix for each column of the
   table. Its work is in proportion to how well that suits the table.
2. The construction builds slots of affixes around the lemmas, several times with random variations.
3. Local search improves the best of these.

A `Hypothesis` is a set of rules with a stem for each lexeme. *Work* is a machine-independent measure of time, and each
step goes on for as long as its measured cost fits into what is left. A *lane* is the number of a worker process.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain
from random import Random

import numpy as np

from upsynth_morph.extended.search.affixes.classes import exceptions_instead_of_rules, mark_disharmonic_stems
from upsynth_morph.extended.search.affixes.construction import ConstructionOptions, construct_affixes, is_templatic
from upsynth_morph.extended.search.affixes.moves import without_idle_affixes
from upsynth_morph.extended.search.affixes.stacking import restack
from upsynth_morph.extended.search.columns.iterated import ColumnSearch
from upsynth_morph.extended.search.local_search import LocalSearch, prune
from upsynth_morph.extended.search.sound_rules.descent import improve_sound_rules, without_coincidences
from upsynth_morph.extended.search.sound_rules.harmony import guess_harmony
from upsynth_morph.extended.search.sound_rules.induction import RuleInducer
from upsynth_morph.extended.search.sound_rules.tone_shift import tone_shifts
from upsynth_morph.extended.search.state.data import TrainingData
from upsynth_morph.extended.search.state.hypothesis import Hypothesis
from upsynth_morph.extended.search.state.starts import first_hypothesis, lemma_endings
from upsynth_morph.extended.search.stems import StemSearch, improve_stems
from upsynth_morph.extended.search.tuning import Columns, Construction, Schedule


def search(data: TrainingData, rng: Random, lane: int = 0, share: float = 1.0) -> Iterator[Hypothesis]:
    """Yields the outcome of each run. Lanes make different runs, and `share` scales the work."""
    # The rules come from a limited number of paradigms. More would mostly add irregular lexemes that agree by chance.
    most_cells = int(len(data.cells) * Schedule.MOST_PARADIGMS / max(1, data.paradigms))
    sample = data.sample(most_cells, rng)
    work = share * max(Schedule.LEAST_WORK, len(sample.cells) * Schedule.WORK_PER_CELL)
    if sample is data:
        yield from _Runs(data, rng, lane, work)
    else:
        found = list(_Runs(sample, rng, lane, work * Schedule.SAMPLE_WORK_SHARE))
        yield transfer(shortest(found), data)


def shortest(hypotheses: Sequence[Hypothesis]) -> Hypothesis:
    return min(hypotheses, key=lambda hypothesis: round(hypothesis.with_best_rates.total, 5))


def presentable(hypothesis: Hypothesis) -> Hypothesis:
    """Returns a hypothesis as it is proposed: with no rule that fails to generalise, and its own rate of exceptions."""
    return without_idle_affixes(without_coincidences(hypothesis)).with_best_rates


def transfer(hypothesis: Hypothesis, data: TrainingData) -> Hypothesis:
    """Applies rules that were learned from a sample to the whole table."""
    if hypothesis.data.lexemes is data.lexemes:
        return hypothesis
    known = dict(zip(hypothesis.data.lexemes, hypothesis.bases, strict=True))
    stems = StemSearch(hypothesis.morphology, data.alphabet, data.prices)
    bases = [
        known.get(lexeme) or stems.quick([data.cells[cell] for cell in row], unchecked=bool(lexeme.citation))
        for lexeme, row in zip(data.lexemes, data.rows, strict=True)
    ]
    # More rows may show that a sound rule held by chance. It must go before their stems are bent to suit it.
    whole = without_coincidences(Hypothesis.of(data, hypothesis.morphology, bases))
    whole = improve_sound_rules(whole, RuleInducer(data), add=False)
    return improve_stems(whole, [row for row in whole.wrong_rows if data.lexemes[row] not in known])


class _Runs:
    """Iterating over it makes one lane's runs on one table, and yields the hypothesis that each ends in."""

    def __init__(self, data: TrainingData, rng: Random, lane: int, work: float) -> None:
        self._data, self._rng, self._lane, self._local = data, rng, lane, LocalSearch(data)
        self._work, self._work_limit = work, data.work.spent + work
        self._found: list[Hypothesis] = []

    @property
    def _work_left(self) -> float:
        return 0.0 if self._data.work.is_out_of_time else self._work_limit - self._data.work.spent

    def __iter__(self) -> Iterator[Hypothesis]:
        yield from map(self._record, chain(self._from_given_rules(), self._from_columns()))
        already_descended = list(self._found)
        yield from map(self._record, self._from_lemmas())
        best = shortest(self._found)
        if self._work_left > 0 or best not in already_descended:
            best = without_coincidences(self._local.descend(best, self._work_limit))
        # The search prices exceptions as rare, so some rules may not pay at the true rate.
        yield restack(prune(best.with_best_rates))

    def _record(self, hypothesis: Hypothesis) -> Hypothesis:
        """Keeps a run's outcome, with its affixes moved to slots in which they can combine."""
        self._found.append(restack(hypothesis))
        return self._found[-1]

    def _from_given_rules(self) -> Iterator[Hypothesis]:
        """The rules of the user's file, with the stems that suit them, and then with whatever they lack."""
        given = self._data.encoder.given
        if given.slots or given.sound_rules:
            start = improve_stems(first_hypothesis(self._data), range(len(self._data.rows)))
            yield start
            yield self._local.descend(start, self._work_limit)

    def _from_columns(self) -> Iterator[Hypothesis]:
        """Yields what the search by columns finds, and then the rival analyses that it cannot reach by itself."""
        data, work = self._data, self._work * self._data.suits_columns
        is_too_little = work * Columns.LEAST_WORK_SHARE <= Columns.LEAST_WORK
        if data.encoder.given.slots or is_too_little or len(data.columns) > Columns.MOST_COLUMNS:
            return
        sample, work_limit = data.sample(Columns.SAMPLE_CELLS, self._rng), self._work_limit - self._work + work
        share = Columns.LEAST_WORK_SHARE
        if data.alphabet.segments_with:  # Without phonetic features, a long search finds only lists of letters.
            share = max(share, Columns.WORK_SHARE * (len(sample.cells) / len(data.cells)) ** 2)

        def descended(hypothesis: Hypothesis) -> Hypothesis:
            return without_coincidences(self._local.descend(exceptions_instead_of_rules(hypothesis), work_limit))

        columns = ColumnSearch(sample, share * work)
        found = transfer(columns.run(self._lane), data)
        yield found
        yield descended(found)
        for shift in tone_shifts(data.alphabet):  # Perhaps every tone is heard one syllable from its own morpheme.
            unshifted = ColumnSearch(sample.with_forms(shift.undo), share * work)
            if shift.applied_to(unshifted.without_rules(), sample).beats(columns.without_rules()):
                yield descended(transfer(shift.applied_to(unshifted.run(self._lane), sample), data))
        if sample is data or self._work_left > self._work * Schedule.WORK_FOR_CLASSES:
            # Perhaps the alternations are inflection classes, and not sound rules.
            yield self._local.with_classes(transfer(columns.without_rules(), data))

    def _from_lemmas(self) -> Iterator[Hypothesis]:
        """Yields constructions from each start in turn, until they settle or would leave no work for local search."""
        data, endings, earlier = self._data, lemma_endings(self._data), len(self._found)
        starts, root_patterns = self._starts(endings), False
        for run in range(Schedule.MOST_RUNS):
            start, rounds = starts[(self._lane + run) % len(starts)], run // len(starts)
            options = self._options(is_varied=self._lane > 0 or rounds > 0)._replace(root_patterns=root_patterns)
            spent = data.work.spent
            built = [construct_affixes(start, self._local.affix_guards, endings, options)]
            cost = data.work.spent - spent
            if rounds == 0 and not root_patterns and not start.morphology.endings and is_templatic(start):
                # Try root-and-pattern morphology once. If it wins, the later runs use it too.
                options = options._replace(root_patterns=True)
                built.append(construct_affixes(start, self._local.affix_guards, endings, options))
                root_patterns = built[1].beats(built[0])
            for hypothesis in built:
                yield self._improved(hypothesis, cost, sound_rules=rounds % 2 == 0)
            has_tried_all = run + 1 >= len(starts)
            if self._work_left < cost * Schedule.COST_TO_GO_ON or (has_tried_all and self._is_settled(earlier)):
                return

    def _improved(self, built: Hypothesis, cost: float, *, sound_rules: bool) -> Hypothesis:
        """Returns a construction, which took `cost` to build, after as much local search as the work allows."""
        if self._work_left <= cost * Schedule.COST_TO_SWEEP:
            return mark_disharmonic_stems(built)  # Until then, a harmony rule looks worse than it is.
        swept = self._local.sweep(built, sound_rules=False)
        return self._local.sound_rules_instead_of_allomorphs(swept) if sound_rules else swept

    def _is_settled(self, earlier: int) -> bool:
        """Whether several runs have reached the best total, or no construction can match one of the `earlier` runs."""
        totals = [hypothesis.total for hypothesis in self._found]
        within_a_bit = [total for total in totals if total < min(totals) + 1]
        return len(within_a_bit) >= Schedule.REPEATS or totals.index(min(totals)) < earlier

    def _starts(self, endings: Sequence[str]) -> list[Hypothesis]:
        """The lemmas as stems, with and without classes by their endings. Both have a guess at vowel harmony."""
        # A final vowel that comes and goes is more often the stem's own than the mark of a class.
        classes = tuple(ending for ending in endings if ending not in self._data.alphabet.vowels)
        starts = [first_hypothesis(self._data, own) for own in dict.fromkeys([classes, ()])]
        rules = self._data.encoder.given.sound_rules or guess_harmony(starts[-1], endings)
        return [start.with_sound_rules(rules) for start in starts]

    def _options(self, is_varied: bool) -> ConstructionOptions:
        """The default options of a construction, or random ones with random weights on the forms (as in bagging)."""
        if not is_varied:
            return ConstructionOptions(np.ones(self._data.inflected))
        rng, shape = self._rng, Construction.WEIGHT_SHAPE
        weights = np.array([rng.gammavariate(shape, 1 / shape) for _ in range(self._data.inflected)])
        return ConstructionOptions(
            weights, rng.choice(Construction.OVERLAPS), rng.uniform(*Construction.SEGMENT_FACTORS)
        )
