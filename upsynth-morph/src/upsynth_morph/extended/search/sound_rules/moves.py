"""The moves that add, revise, merge and remove sound rules. Each yields analyses, scored with their best stems.

To add a rule, a change is first *supposed*: the relaxation picks the underlying forms that would be best if the change
were free. Its context is then learned on those forms, or taken from the catalogue of common processes.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import accumulate, permutations, product
from typing import NamedTuple

import numpy as np
from attrs import evolve

from upsynth_morph.extended.rules.affixes import Guard, strip_boundaries
from upsynth_morph.extended.rules.processes import processes
from upsynth_morph.extended.rules.sound_rules import SoundRule
from upsynth_morph.extended.search.sound_rules.induction import RuleInducer, operation_of, pairs_of, with_pair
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
    outputs: bytes
    supposed: Analysis
    stage: int
    rule: SoundRule


class SoundRuleMoves:
    def __init__(self, data: TrainingData, scorer: Scorer, inducer: RuleInducer, only_general: bool = False) -> None:
        """With `only_general`, a learned context must help enough lexemes to be more than a list of them."""
        self._data, self._scorer, self._inducer, self._only_general = data, scorer, inducer, only_general
        self._rule_bits = data.encoder.rule_bits
        self._cells_by_row = np.concatenate(data.rows)
        self._row_starts = [0, *accumulate(map(len, data.rows))][:-1]
        self._processes: dict[SoundRule, list[SoundRule]] = defaultdict(list)
        """For each change, the common processes that make it."""
        for rule in dict.fromkeys(processes(data.alphabet).values() if data.alphabet.segments_with else ()):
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
        supposed += [(analysis, change) for other, change in supposed if other.choice != analysis.choice]
        yield from self._as_processes(supposed, stages, gain_factor)

        changes = allowed(self._inducer.changes(wanted))
        for assimilates in (False, True):  # They are ranked apart, since the relaxation flatters an assimilation.
            own = [change for change in changes if assimilates == bool(change.agreement)]
            for (other, change), stage in product(self._suppositions(analysis, relaxation, own, breadth), stages):
                yield from self._with_learned_context(other, change, stage, gain_factor)

    def every_process(self, analysis: Analysis) -> Iterator[Analysis]:
        """The analysis with each process that any candidate word asks for. One may pay only through shorter stems."""
        wanted = Relaxation(self._scorer, analysis, self._data.work).likely_pairs()
        for change in (change for change in self._processes if not pairs_of(change).isdisjoint(wanted)):
            for stage, rule in product({0, len(analysis.rules)}, self._processes[change]):
                yield self._scorer.with_rule(analysis, stage, rule)

    def _suppositions(
        self, analysis: Analysis, relaxation: Relaxation, changes: Sequence[SoundRule], most: int
    ) -> Iterator[Supposition]:
        """The changes that would save most if they were free."""
        later_outputs = defaultdict(list)
        for old, new in (pair for rule in analysis.rules if not rule.agreement for pair in rule.changes if pair[0]):
            later_outputs[old].append(new)

        def freed(change: SoundRule) -> list[SegmentPair]:
            """Its own changes, and those that it would make by feeding an existing rule."""
            fed = ((old, last) for old, new in pairs_of(change) for last in later_outputs.get(new, ()))
            return [*pairs_of(change), *fed]

        optima = [(relaxation.optimum(freed(change)), change) for change in changes]
        optima.sort(key=lambda item: item[0].bits + self._rule_bits(item[1]) / 2)
        taken = Counter[int]()  # Many general changes give the same total, and must not crowd out the others.
        for (bits, choice, stems), change in optima:
            if relaxation.optimum().bits - bits > self._inducer.least_bits / 3 and taken[round(bits)] < most // 2:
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
        for trial in _best_trials(trials, SoundRules.LASTING_HARM / 3)[: SoundRules.PROCESSES_NARROWED]:
            if trial.harm:
                yield from self._with_learned_context(trial.supposed, trial.rule, trial.stage, gain_factor)
            for stage in range(len(trial.supposed.rules) + 1) if len(stages) > 1 else ():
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
        noise = words.noise(np.concatenate([unchanged, *outputs])).reshape(len(outputs) + 1, -1)
        row_bits = np.add.reduceat(noise[1:, self._cells_by_row], self._row_starts, axis=1)
        row_bits += supposed.lattice.stem_bits[before.rate, supposed.stems] + scorer.unfaithfulness(supposed)
        gains = np.maximum(before.row_bits - row_bits, 0).sum(axis=1).tolist()
        harms = np.maximum(noise[1:] - noise[0], 0).sum(axis=1).tolist()
        self._data.work.spent += 4
        ways = product(stages, self._processes[change])
        for (stage, rule), gain, harm, output in zip(ways, gains, harms, outputs, strict=True):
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
            yield (best := scorer.with_rule(supposed, stage, rule))
            for pair in further_pairs:
                wider = scorer.with_rule(supposed, stage, with_pair(best.rules[stage], pair))
                yield (best := min(best, wider, key=total_of))

    def _induce(
        self, inputs: bytes, outputs: bytes, change: SoundRule, gain_factor: float
    ) -> tuple[SoundRule | None, list[SegmentPair]]:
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

    def simplifications(self, analysis: Analysis) -> Iterator[Analysis]:
        """The analysis with one rule removed, or merged into another that tests some of the same places."""
        rules = analysis.rules
        yield from (self._scorer.without_rule(analysis, index) for index in range(len(rules)))
        for (i, kept), (j, merged) in permutations(enumerate(rules), 2):
            is_alike = operation_of(kept) == operation_of(merged) and kept.agreement == merged.agreement
            if is_alike and "" not in kept.mapping | merged.mapping and kept.context.keys() & merged.context.keys():
                own, further = (rules[k].pairs if kept.agreement else self.changes_made(analysis, k) for k in (i, j))
                for pairs in (dict(kept.pairs) | dict(further), dict(own) | dict(further)) if further else ():
                    wider = [*rules[:i], evolve(kept, pairs=tuple(sorted(pairs.items()))), *rules[i + 1 :]]
                    yield self._scorer.with_rules(analysis, (*wider[:j], *wider[j + 1 :]))

    def revisions(self, analysis: Analysis, index: int) -> Iterator[Analysis]:
        """The analysis with one rule moved or learned anew, perhaps as a more general rule that replaces others too."""
        scorer, rule = self._scorer, analysis.rules[index]
        without = scorer.without_rule(analysis, index)._replace(stems=analysis.stems)
        yield from (scorer.with_rule(without, stage, rule) for stage in range(len(analysis.rules)))
        if not (made := self.changes_made(analysis, index)):
            return
        similar = [(without, change) for change in self._processes if len(made & pairs_of(change)) * 2 > len(made)]
        yield from self._as_processes(similar, [index], 1.0)

        own, *general = self._inducer.changes_like(rule, made)[: SoundRules.REVISED_CHANGES]
        is_costly = self._rule_bits(rule) > SoundRules.PROCESS_BITS
        for stage in {0, len(without.rules)} - {index} if is_costly else ():  # Other rules may hide its true context.
            yield from self._with_learned_context(without, own, stage)
        if is_costly or analysis.noise > SoundRules.PROCESS_BITS / 2:
            yield from self._with_learned_context(without, own, index)
        for change in general:
            rest = without.rules
            kept = [
                i for i, other in enumerate(rest) if other.agreement or pairs_of(other).isdisjoint(pairs_of(change))
            ]
            if is_costly or len(kept) < len(rest):
                others = without._replace(rules=tuple(rest[i] for i in kept))
                yield from self._with_learned_context(others, change, sum(i < index for i in kept))


def _best_trials(trials: Iterable[_ProcessTrial], harm_share: float) -> list[_ProcessTrial]:
    """The best trial for each set of outputs, best first, if this share of the harm counts."""
    by_outputs: dict[bytes, _ProcessTrial] = {}
    for trial in sorted(trials, key=lambda trial: trial.bits + harm_share * trial.harm):
        by_outputs.setdefault(trial.outputs, trial)
    return list(by_outputs.values())
