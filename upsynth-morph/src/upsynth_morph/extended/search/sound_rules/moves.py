"""The moves that add, revise and remove ordered sound rules. Each yields the analyses that it leads to.

An `Analysis` is a list of rules with the candidate stems and affixes that suit them best. A rule's *stage* is the
number of rules before it, and a *change* is a rule without a context, such as [-sonorant] -> [-voice]. To add a rule, a
change is first *supposed*: a relaxation picks the underlying forms that would be best if the change were free. Its
context is then learned on those forms, or taken from a catalogue of common *processes*, such as final devoicing.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import accumulate, product
from typing import NamedTuple

import numpy as np
from attrs import evolve

from upsynth_morph.extended.rules.affixes import Guard, strip_boundaries
from upsynth_morph.extended.rules.processes import processes
from upsynth_morph.extended.rules.sound_rules import SoundRule
from upsynth_morph.extended.search.sound_rules.induction import RuleInducer, merged, pairs_of, with_pair
from upsynth_morph.extended.search.sound_rules.lattice import Analysis, Scorer, total_of
from upsynth_morph.extended.search.sound_rules.relaxation import Relaxation
from upsynth_morph.extended.search.sound_rules.sites import SegmentPair, Sites
from upsynth_morph.extended.search.sound_rules.words import segment_edits
from upsynth_morph.extended.search.state.data import TrainingData
from upsynth_morph.extended.search.tuning import SoundRules

Supposition = tuple[Analysis, SoundRule]
"""An analysis with the affixes and stems that would suit a change, and that change."""


class Restrictions(NamedTuple):
    """They keep a descent from returning to where an earlier one ended."""

    barred: frozenset[SegmentPair] = frozenset()
    """The changes that no new rule may make."""
    keep_cuts: bool = False
    """Whether each affix must keep its length, and no rule may be removed."""


UNRESTRICTED = Restrictions()


class _ProcessTrial(NamedTuple):
    """A common process, tried on supposed stems without letting them adapt."""

    bits: float
    """The total that it would give if it did no harm."""
    harm: float
    """The bits of noise that it adds to cells."""
    outputs: bytes
    """The numbers of the words that come out, by which trials with the same effect are recognised."""
    supposed: Analysis
    stage: int
    rule: SoundRule


class SoundRuleMoves:
    """The moves for one table. Words are passed around as arrays of their numbers in the scorer's cache."""

    def __init__(self, data: TrainingData, scorer: Scorer, inducer: RuleInducer, only_general: bool = False) -> None:
        """With `only_general`, a learned context must help enough lexemes to be more than a list of them."""
        self._data, self._scorer, self._inducer, self._only_general = data, scorer, inducer, only_general
        self._rule_bits = data.encoder.rule_bits
        self._cells_by_row = np.concatenate(data.rows)
        self._row_starts = [0, *accumulate(map(len, data.rows))][:-1]
        self._processes: dict[SoundRule, list[SoundRule]] = defaultdict(list)
        """For each change, the common processes that make it."""
        if data.alphabet.segments_with:  # The processes are written in phonetic features.
            for rule in dict.fromkeys(processes(data.alphabet).values()):
                self._processes[evolve(rule, guard=Guard())].append(rule)
        self._clear()

    def _clear(self) -> None:
        self._scorer.clear()
        self._sites, self._induced = lru_cache(32)(self._new_sites), cache(self._induce)

    def additions(
        self, analysis: Analysis, restrictions: Restrictions, breadth: int, gain_factor: float = 1.0
    ) -> Iterator[Analysis]:
        """The analysis with better affixes, or with one more rule.

        It learns contexts for `breadth` assimilations and as many other changes, first and last in the order of rules.
        A `gain_factor` below 1 makes errors count less against a context's bits, which favours simple contexts.
        """
        scorer, rules = self._scorer, analysis.rules
        if len(scorer.cache.words) > SoundRules.MOST_WORDS:
            self._clear()
        relaxation = Relaxation(scorer, analysis, self._data.work, restrictions.keep_cuts)
        yield scorer.score(analysis.lattice, relaxation.optimum().choice, rules)
        wanted, stages = relaxation.likely_pairs(), list(dict.fromkeys((len(rules), 0)))

        def allowed(changes: Iterable[SoundRule]) -> list[SoundRule]:
            return [change for change in changes if pairs_of(change).isdisjoint(restrictions.barred)]

        common = allowed(change for change in self._processes if not pairs_of(change).isdisjoint(wanted))
        supposed = list(self._suppositions(analysis, relaxation, common, SoundRules.COMMON_CHANGES))
        # Where a change would suit other affixes, try it with the present ones too.
        supposed += [(analysis, change) for other, change in supposed if other.choice != analysis.choice]
        yield from self._as_processes(supposed, stages, gain_factor)

        changes = allowed(self._inducer.changes(wanted))
        for assimilates in (False, True):  # They are ranked apart, since the relaxation flatters an assimilation.
            own = [change for change in changes if assimilates == bool(change.agreement)]
            for (other, change), stage in product(self._suppositions(analysis, relaxation, own, breadth), stages):
                yield from self._with_learned_context(other, change, stage, gain_factor)

    def _suppositions(
        self, analysis: Analysis, relaxation: Relaxation, changes: Sequence[SoundRule], most: int
    ) -> Iterator[Supposition]:
        """Yields the `most` changes that would save most if they were free, each with the forms that suit it."""
        later_outputs = defaultdict(list)  # What the existing rules turn each segment into.
        for old, new in (pair for rule in analysis.rules if not rule.agreement for pair in rule.changes if pair[0]):
            later_outputs[old].append(new)

        def freed(change: SoundRule) -> list[SegmentPair]:
            """Its own pairs, and those that it makes by feeding a rule: pʰ -> p, before p -> m, gives pʰ -> m."""
            fed = ((old, last) for old, new in pairs_of(change) for last in later_outputs.get(new, ()))
            return [*pairs_of(change), *fed]

        optima = [(relaxation.optimum(freed(change)), change) for change in changes]
        optima.sort(key=lambda item: item[0].bits + self._rule_bits(item[1]) * SoundRules.CHANGE_BITS_SHARE)
        least_saving = self._inducer.least_bits * SoundRules.LEAST_SAVING_SHARE
        taken = Counter[int]()  # Many general changes give the same total, and must not crowd out the others.
        for (bits, choice, stems), change in optima:
            if relaxation.optimum().bits - bits > least_saving and taken[round(bits)] < most // 2:
                taken[round(bits)] += 1
                yield analysis._replace(choice=choice, stems=stems), change
                if taken.total() == most:
                    return

    def _as_processes(
        self, suppositions: Iterable[Supposition], stages: Sequence[int], gain_factor: float
    ) -> Iterator[Analysis]:
        """Adds the common processes that make these changes best. The very best are also narrowed, and reordered."""
        scorer = self._scorer
        trials = [trial for supposition in suppositions for trial in self._process_trials(*supposition, stages)]
        for trial in _best_trials(trials, SoundRules.LASTING_HARM)[: SoundRules.PROCESSES_SCORED]:
            yield scorer.with_rule(trial.supposed, trial.stage, trial.rule)
        for trial in _best_trials(trials, SoundRules.LASTING_HARM_IF_NARROWED)[: SoundRules.PROCESSES_NARROWED]:
            if trial.harm:
                yield from self._with_learned_context(trial.supposed, trial.rule, trial.stage, gain_factor)
            if len(stages) > 1:  # The caller leaves the order open, so try the stages in between too.
                for stage in range(len(trial.supposed.rules) + 1):
                    yield scorer.with_rule(trial.supposed, stage, trial.rule)

    def _process_trials(self, supposed: Analysis, change: SoundRule, stages: Sequence[int]) -> Iterator[_ProcessTrial]:
        """Tries every process that makes a change at every stage, in one batch."""
        scorer, words, rules = self._scorer, self._scorer.cache, supposed.rules
        before, outputs = scorer.with_rules(supposed, rules), []
        for stage in stages:
            inputs = words.apply(scorer.underlying(supposed), rules[:stage])
            changed = [inputs, *(words.apply(inputs, (rule,)) for rule in self._processes[change])]
            unchanged, *others = words.apply(np.concatenate(changed), rules[stage:]).reshape(len(changed), -1)
            outputs += others
        all_noise = words.noise(np.concatenate([unchanged, *outputs])).reshape(len(outputs) + 1, -1)
        noise_before, noise = all_noise[0], all_noise[1:]  # The second is by trial and cell.
        row_bits = np.add.reduceat(noise[:, self._cells_by_row], self._row_starts, axis=1)
        row_bits += supposed.lattice.stem_bits[before.rate, supposed.stems] + scorer.unfaithfulness(supposed)
        gains = np.maximum(before.row_bits - row_bits, 0).sum(axis=1).tolist()
        harms = np.maximum(noise - noise_before, 0).sum(axis=1).tolist()
        self._data.work.spent += 4
        ways = product(stages, self._processes[change])
        for (stage, rule), gain, harm, output in zip(ways, gains, harms, outputs, strict=True):
            # Other stems may add to the gain, so a process need only pay for half of its bits here.
            if gain > 1 and gain > (bits := self._rule_bits(rule)) / 2:
                yield _ProcessTrial(before.total - gain + bits, harm, output.tobytes(), supposed, stage, rule)

    def _with_learned_context(
        self, supposed: Analysis, change: SoundRule, stage: int, gain_factor: float = 1.0
    ) -> Iterator[Analysis]:
        """Adds the best rule for a change at one stage, and then lets it change further segments."""
        scorer = self._scorer
        inputs = scorer.cache.apply(scorer.underlying(supposed), supposed.rules[:stage])
        outputs = scorer.cache.apply(inputs, supposed.rules[stage:])
        rule, further_pairs = self._induced(inputs.tobytes(), outputs.tobytes(), change, gain_factor)
        if rule:
            best = scorer.with_rule(supposed, stage, rule)
            yield best
            for pair in further_pairs:
                wider = scorer.with_rule(supposed, stage, with_pair(best.rules[stage], pair))
                best = min(best, wider, key=total_of)
                yield best

    def _induce(
        self, inputs: bytes, outputs: bytes, change: SoundRule, gain_factor: float
    ) -> tuple[SoundRule | None, list[SegmentPair]]:
        """Returns the best rule for a change, or None, and further changes that might pay in its context."""
        sites = self._sites(inputs, outputs)
        if (induced := self._inducer.induce(sites, change, gain_factor)) is None:
            return None, []
        context_bits = self._rule_bits(induced.rule) * SoundRules.CONTEXT_SHARE
        if self._only_general and not self._data.is_general(induced.helped, context_bits):
            return None, []
        return induced.rule, self._inducer.further_pairs(sites, induced.rule)[: SoundRules.FURTHER_PAIRS_SCORED]

    def _new_sites(self, inputs: bytes, outputs: bytes) -> Sites:
        """The arguments are the word numbers of each cell, at some stage and at the end. Bytes can be cache keys."""
        words, last = (self._scorer.cache.texts(np.frombuffer(numbers, np.int32)) for numbers in (inputs, outputs))
        surfaces = enumerate(zip(self._data.cells, map(strip_boundaries, last), strict=True))
        return Sites(self._data, words, {i: surface for i, (cell, surface) in surfaces if surface != cell.form})

    def changes_made(self, analysis: Analysis, index: int) -> frozenset[SegmentPair]:
        """The changes of single segments that a rule actually makes in an analysis."""
        words, rule = self._scorer.cache, analysis.rules[index]
        before = words.apply(self._scorer.underlying(analysis), analysis.rules[:index])
        after = words.apply(before, (rule,))
        olds, news = (map(strip_boundaries, words.texts(numbers[before != after])) for numbers in (before, after))
        return pairs_of(rule).intersection(pair for edits in map(segment_edits, olds, news) for pair in edits)

    def removals(self, analysis: Analysis) -> Iterator[Analysis]:
        """Yields the analysis without each of its rules in turn, or with that rule merged into another."""
        for index, rule in enumerate(analysis.rules):
            yield self._scorer.without_rule(analysis, index)
            others = (*analysis.rules[:index], *analysis.rules[index + 1 :])
            for stage, other in enumerate(others):
                if both := merged(other, rule):
                    yield self._scorer.with_rules(analysis, (*others[:stage], both, *others[stage + 1 :]))

    def revisions(self, analysis: Analysis, index: int) -> Iterator[Analysis]:
        """Yields the analysis with one rule moved, replaced by a similar process, learned anew, or generalised."""
        scorer, rule = self._scorer, analysis.rules[index]
        without = scorer.without_rule(analysis, index)._replace(stems=analysis.stems)
        yield from (scorer.with_rule(without, stage, rule) for stage in range(len(analysis.rules)))
        if not (made := self.changes_made(analysis, index)):
            return
        similar = [(without, change) for change in self._processes if len(made & pairs_of(change)) > len(made) / 2]
        yield from self._as_processes(similar, [index], gain_factor=1.0)

        own, *general = self._inducer.changes_like(rule, made)[: SoundRules.REVISED_CHANGES]
        is_costly = self._rule_bits(rule) > SoundRules.PROCESS_BITS
        if is_costly:
            for stage in {0, len(without.rules)} - {index}:  # Other rules may hide its true context.
                yield from self._with_learned_context(without, own, stage)
        if is_costly or analysis.noise > SoundRules.PROCESS_BITS / 2:
            yield from self._with_learned_context(without, own, index)

        rest = without.rules
        for change in general:  # A general rule also replaces the others that make some of its changes.
            kept = [i for i, other in enumerate(rest) if other.agreement or not pairs_of(other) & pairs_of(change)]
            if is_costly or len(kept) < len(rest):
                others = without._replace(rules=tuple(rest[i] for i in kept))
                yield from self._with_learned_context(others, change, stage=bisect_left(kept, index))


def _best_trials(trials: Iterable[_ProcessTrial], harm_share: float) -> list[_ProcessTrial]:
    """The best trial for each set of outputs, best first, if this share of the harm counts."""
    by_outputs: dict[bytes, _ProcessTrial] = {}
    for trial in sorted(trials, key=lambda trial: trial.bits + harm_share * trial.harm):
        by_outputs.setdefault(trial.outputs, trial)
    return list(by_outputs.values())
