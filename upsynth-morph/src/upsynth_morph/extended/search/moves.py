"""The ways to change an analysis's sound rules.

A rule pays only once the underlying forms suit it, and they only once it is there. So a change is supposed, the
forms are picked that would be best if it were free, and only then is its context sought. A common process is tried
as it stands, since its context is known.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import permutations, product
from typing import NamedTuple

import numpy as np
from attrs import evolve

from upsynth_morph.extended.rules.affixes import Guard, strip_boundaries
from upsynth_morph.extended.rules.processes import processes
from upsynth_morph.extended.rules.sound_rules import SoundRule
from upsynth_morph.extended.search.analyses import Analysis, Scorer, total
from upsynth_morph.extended.search.errors import Errors
from upsynth_morph.extended.search.inducing import Inducer, asks, kind, widened
from upsynth_morph.extended.search.sites import Sites
from upsynth_morph.extended.search.speech import Pair, edits
from upsynth_morph.extended.search.table import Table

CHANGES, COMMON = 4, 12
"""How many changes get a context sought, of those that agree and of the others; and how many are tried as processes."""
PROCESSES, NARROWED = 6, 3
"""How many processes are scored with all stems, and how many get further conditions."""
HARM = 0.6
"""The share of a process's harm that other stems are not expected to mend."""
PLAIN = 20.0
"""Bits. A rule of no more is a process as it stands, so no context that is found for it would be shorter."""
MOST_WORDS = 120_000
"""Past so many, what the rules make of them is forgotten."""

Hope = tuple[Analysis, SoundRule]
"""A change, and an analysis with the affixes and stems that suit it."""


class Limits(NamedTuple):
    """No new rule may make a `barred` change. If the search `holds`, each affix keeps its length, and no rule goes."""

    barred: frozenset[Pair] = frozenset()
    holds: bool = False


FREE = Limits()


class _Trial(NamedTuple):
    """`bits` are the total that a process would give, if it did no `harm`."""

    bits: float
    harm: float
    outcome: bytes
    supposed: Analysis
    stage: int
    rule: SoundRule


class Moves:
    def __init__(self, table: Table, scorer: Scorer) -> None:
        self._table, self._scorer, self._inducer = table, scorer, Inducer(table)
        self._rule_bits = table.encoder.rule_bits
        self._rows = np.eye(len(table.rows))[[cell.row for cell in table.cells]]
        """For each cell, 1 at its row."""
        self._common: dict[SoundRule, list[SoundRule]] = defaultdict(list)
        """For each change, the common processes that make it."""
        for rule in dict.fromkeys(processes(table.alphabet).values() if table.alphabet.segments_with else ()):
            self._common[evolve(rule, guard=Guard())].append(rule)
        self._forget()

    def _forget(self) -> None:
        self._scorer.forget()
        self._sites, self._guarded = lru_cache(32)(self._new_sites), cache(self._new_guard)

    def additions(self, analysis: Analysis, limits: Limits, trust: float) -> Iterator[Analysis]:
        """With better affixes, or a rule more. Less `trust` gives simpler contexts."""
        scorer, rules, barred = self._scorer, analysis.rules, limits.barred
        if len(scorer.speech.words) > MOST_WORDS:
            self._forget()
        errors = Errors(self._table, scorer.speech, scorer.words(analysis.frame, None), analysis, limits.holds)
        yield scorer.scored(analysis.frame, errors.best()[1], rules)
        pairs, ends = errors.likely_pairs(), list(dict.fromkeys((len(rules), 0)))
        common = [each for each in self._common if asks(each).isdisjoint(barred) and not asks(each).isdisjoint(pairs)]
        hopes = list(self._hopes(analysis, errors, common, COMMON))
        hopes += [(analysis, change) for supposed, change in hopes if supposed.choice != analysis.choice]
        yield from self._as_processes(hopes, ends, trust)
        changes = [each for each in self._inducer.changes(pairs) if asks(each).isdisjoint(barred)]
        for agrees in (False, True):  # An agreement frees more changes than it may make.
            own = [each for each in changes if agrees == bool(each.agreement)]
            for supposed, change in self._hopes(analysis, errors, own, CHANGES):
                for stage in ends:
                    yield from self._in_context(supposed, change, stage, trust)

    def every_process(self, analysis: Analysis) -> Iterator[Analysis]:
        """With each that any candidate word asks for, first or last. It may pay by shorter stems alone."""
        scorer = self._scorer
        pairs = Errors(self._table, scorer.speech, scorer.words(analysis.frame, None), analysis).likely_pairs()
        for change in (each for each in self._common if not asks(each).isdisjoint(pairs)):
            for stage, rule in product({0, len(analysis.rules)}, self._common[change]):
                yield scorer.inserted(analysis, stage, rule)

    def _hopes(self, analysis: Analysis, errors: Errors, changes: Sequence[SoundRule], most: int) -> Iterator[Hope]:
        """The changes that promise most."""
        later, outcomes = defaultdict(list), Counter[int]()
        for old, new in (pair for rule in analysis.rules if not rule.agreement for pair in rule.changes if pair[0]):
            later[old].append(new)

        def free(change: SoundRule) -> Iterable[Pair]:
            """With what it would feed."""
            return [*asks(change), *((old, last) for old, new in asks(change) if new in later for last in later[new])]

        hopes = [(*errors.best(free(change)), change) for change in changes]
        hopes.sort(key=lambda hope: hope[0] + self._rule_bits(hope[-1]) / 2)
        for hoped, choice, stems, change in hopes:
            # Many general changes come to the same.
            if errors.best()[0] - hoped > self._inducer.least_bits / 3 and outcomes[round(hoped)] < most // 2:
                outcomes[round(hoped)] += 1
                yield analysis._replace(choice=choice, stems=stems), change
                if outcomes.total() == most:
                    return

    def _as_processes(self, hopes: Iterable[Hope], stages: Sequence[int], trust: float) -> Iterator[Analysis]:
        """With the processes that make these changes best. Some get further conditions, and other stages."""
        scorer, trials = self._scorer, [trial for hope in hopes for trial in self._trials(*hope, stages)]
        for trial in _likeliest(trials, HARM)[:PROCESSES]:
            yield scorer.inserted(trial.supposed, trial.stage, trial.rule)
        for _, harm, _, supposed, stage, rule in _likeliest(trials, HARM / 3)[:NARROWED]:
            if harm:
                yield from self._in_context(supposed, rule, stage, trust)
            if len(stages) > 1:
                yield from (scorer.inserted(supposed, other, rule) for other in range(len(supposed.rules) + 1))

    def _trials(self, supposed: Analysis, change: SoundRule, stages: Sequence[int]) -> Iterator[_Trial]:
        """Of each process that makes a change, on the supposed stems alone."""
        scorer, speech, rules = self._scorer, self._scorer.speech, supposed.rules
        before, ways, made = scorer.having(supposed, rules), list(product(stages, self._common[change])), []
        for stage in stages:
            words = speech.spoken(scorer.underlying(supposed), rules[:stage])
            changed = [words, *(speech.spoken(words, (rule,)) for rule in self._common[change])]
            plain, *others = speech.spoken(np.concatenate(changed), rules[stage:]).reshape(len(changed), -1)
            made += others
        noise = speech.noise(np.concatenate([plain, *made])).reshape(len(made) + 1, -1)
        rows = noise @ self._rows + supposed.frame.stem_bits[before.rate, supposed.stems] + scorer.drift(supposed)
        helped, harm = (
            np.maximum(before.rows - rows[1:], 0).sum(axis=1),
            np.maximum(noise[1:] - noise[0], 0).sum(axis=1),
        )
        self._table.effort.spent += 4
        for (stage, rule), good, bad, own in zip(ways, helped.tolist(), harm.tolist(), made, strict=True):
            if good > 1 and good > (bits := self._rule_bits(rule)) / 2:
                yield _Trial(before.total - good + bits, bad, own.tobytes(), supposed, stage, rule)

    def _in_context(self, supposed: Analysis, change: SoundRule, stage: int, trust: float) -> Iterator[Analysis]:
        """With the best rule for a change at one stage, and with other changes that do good in its context."""
        scorer, speech = self._scorer, self._scorer.speech
        words = speech.spoken(scorer.underlying(supposed), supposed.rules[:stage])
        spoken = speech.spoken(words, supposed.rules[stage:])
        rule, pairs = self._guarded(words.tobytes(), spoken.tobytes(), change, trust)
        if rule:
            yield (best := scorer.inserted(supposed, stage, rule))
            for pair in pairs:
                yield (best := min(best, scorer.inserted(supposed, stage, widened(best.rules[stage], pair)), key=total))

    def _new_guard(
        self, words: bytes, spoken: bytes, change: SoundRule, trust: float
    ) -> tuple[SoundRule | None, list[Pair]]:
        sites = self._sites(words, spoken)
        found = self._inducer.guarded(sites, change, trust=trust)
        return (found.rule, self._inducer.further_pairs(sites, found.rule)[:3]) if found else (None, [])

    def _new_sites(self, words: bytes, spoken: bytes) -> Sites:
        """From the numbers of each cell's word at some stage, and at the end."""
        now, last = (self._scorer.speech.texts(np.frombuffer(each, np.int32)) for each in (words, spoken))
        pairs = enumerate(zip(self._table.cells, map(strip_boundaries, last), strict=True))
        return Sites(self._table, now, {i: surface for i, (cell, surface) in pairs if surface != cell.form})

    def made(self, analysis: Analysis, index: int) -> frozenset[Pair]:
        """The changes that a rule makes."""
        speech, rule = self._scorer.speech, analysis.rules[index]
        before = speech.spoken(self._scorer.underlying(analysis), analysis.rules[:index])
        after = speech.spoken(before, (rule,))
        words = zip(speech.texts(before[before != after]), speech.texts(after[before != after]), strict=True)
        return asks(rule).intersection(
            pair for old, new in words for pair in edits(strip_boundaries(old), strip_boundaries(new))
        )

    def deepened(self, analysis: Analysis) -> Analysis | None:
        """With the further stems that its rules could hide."""
        made = (self.made(analysis, i) if rule.agreement else rule.pairs for i, rule in enumerate(analysis.rules))
        undone = frozenset(pair for each in made for pair in each if all(pair))
        return None if undone <= analysis.frame.undone else self._scorer.of(analysis.affixes, analysis.rules, undone)

    def simplifications(self, analysis: Analysis) -> Iterator[Analysis]:
        """With a rule less. Another that looks at the same place may make its changes too."""
        rules = analysis.rules
        yield from (self._scorer.without(analysis, index) for index in range(len(rules)))
        for (i, one), (j, other) in permutations(enumerate(rules), 2):
            is_alike = kind(one) == kind(other) and one.agreement == other.agreement
            if is_alike and "" not in one.mapping | other.mapping and one.context.keys() & other.context.keys():
                own, further = (rules[k].pairs if one.agreement else self.made(analysis, k) for k in (i, j))
                for pairs in (dict(one.pairs) | dict(further), dict(own) | dict(further)) if further else ():
                    merged = [*rules[:i], evolve(one, pairs=tuple(sorted(pairs.items()))), *rules[i + 1 :]]
                    yield self._scorer.having(analysis, (*merged[:j], *merged[j + 1 :]))

    def revisions(self, analysis: Analysis, index: int) -> Iterator[Analysis]:
        """With a rule moved, or found anew, perhaps as a more general one that does the work of others too."""
        scorer, rule = self._scorer, analysis.rules[index]
        without = scorer.without(analysis, index)._replace(stems=analysis.stems)
        yield from (scorer.inserted(without, stage, rule) for stage in range(len(analysis.rules)))
        if not (made := self.made(analysis, index)):
            return
        common = [(without, change) for change in self._common if len(made & asks(change)) * 2 > len(made)]
        yield from self._as_processes(common, [index], 1.0)
        changes = self._inducer.like(rule, made)[:4]
        # Other rules may hide the context that it needs, or make it.
        for stage in {0, len(without.rules)} - {index} if self._rule_bits(rule) > PLAIN else ():
            yield from self._in_context(without, changes[0], stage, 1.0)
        for number, change in enumerate(changes):
            rest = without.rules
            kept = [i for i, each in enumerate(rest) if not number or not asks(each) & asks(change) or each.agreement]
            others = without._replace(rules=tuple(rest[i] for i in kept))
            if len(kept) < len(rest) or self._rule_bits(rule) > PLAIN or (not number and analysis.noise > PLAIN / 2):
                yield from self._in_context(others, change, sum(i < index for i in kept), 1.0)


def _likeliest(trials: Iterable[_Trial], share: float) -> list[_Trial]:
    """The best with each outcome, if this share of their harm counts."""
    found: dict[bytes, _Trial] = {}
    for trial in sorted(trials, key=lambda each: each.bits + share * each.harm):
        found.setdefault(trial.outcome, trial)
    return list(found.values())
