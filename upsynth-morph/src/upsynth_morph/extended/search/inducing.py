"""From the changes that single letters ask for to a sound rule: first a general change, and then its context."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import cache, lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
from attrs import evolve

from upsynth import Pricing
from upsynth_morph.extended.encoding import feature_changes
from upsynth_morph.extended.rules.affixes import Guard
from upsynth_morph.extended.rules.processes import narrowed
from upsynth_morph.extended.rules.sound_rules import AGREEMENT_SOURCES, SOUND_PLACES, TARGET, Agreement, SoundRule
from upsynth_morph.extended.search.fit import Grouping
from upsynth_morph.extended.search.guards import GuardSearch
from upsynth_morph.extended.search.sites import Sites
from upsynth_morph.extended.search.table import Table
from upsynth_morph.extended.segments.alphabet import ANY, DEPENDENT_FEATURES, MOVED, PLACE_FEATURES, SegmentSet
from upsynth_morph.extended.segments.prosody import FEATURES, TONES

LEAST_CONTEXT, LEAST_PAIR = 6.0, 6.0
"""Bits that hardly any sound rule's context, or further pair of letters, is below."""
MOST_PAIRS = 12

Pair = tuple[str, str]


class Induced(NamedTuple):
    """A rule, a guess at what it saves, and the cells that it helps."""

    rule: SoundRule
    gain: float
    helped: list[int]


@lru_cache(1 << 12)
def asks(change: SoundRule) -> frozenset[Pair]:
    """The pairs whose votes count for a change."""
    return frozenset(change.changes if change.agreement else change.pairs)


def kind(rule: SoundRule) -> str:
    """What a rule that deletes, swaps or agrees puts in place of each target. For any other, a letter."""
    return min([new for _, new in rule.pairs] + [chr(ord(MOVED) + 1)])


def widened(rule: SoundRule, pair: Pair) -> SoundRule:
    return evolve(rule, pairs=tuple(sorted((rule.mapping | dict([pair])).items())))


class Inducer:
    """A change is a sound rule with no guard, and with as many targets as it could have."""

    def __init__(self, table: Table) -> None:
        self._encoder, self._alphabet = table.encoder, table.alphabet
        self._guards = GuardSearch(table, SOUND_PLACES, "context", "neighbour")
        self._poor: dict[tuple[Pair, ...], list[int]] = {}
        """For a change of features, the letters that have no true counterpart, and so must not undergo it."""
        self._change, self._general = cache(self._new_change), cache(self._generalisations)
        self.least_bits = self._encoder.rule_bits(self._change((("", min(self._alphabet.segments)),))) + LEAST_CONTEXT
        classes = [each for each in (*self._alphabet.named_classes.values(), *self._alphabet.natural_classes) if each]
        self._classes = sorted(
            classes, key=lambda each: self._encoder.bits("letters", self._encoder.segment_class(each))
        )

    def _new_change(self, pairs: tuple[Pair, ...], agreement: Agreement | None = None, once: bool = False) -> SoundRule:
        return SoundRule(self._alphabet, pairs, Guard(), agreement, once)

    def _of_all(self, letters: SegmentSet, new: str, agreement: Agreement | None = None) -> SoundRule:
        return self._change(tuple((old, new) for old in sorted(letters - {new})), agreement)

    def _generalisations(self, pair: Pair) -> list[SoundRule]:
        """The changes of many letters that one change of a letter may be a case of."""
        (old, new), alphabet = pair, self._alphabet
        if not old:
            return [self._change((pair,))]
        tier = alphabet.tiers["vowel" if old in alphabet.vowels else "consonant"]
        found = [self._of_all(tier, new)]
        if new <= MOVED:
            return found
        for values in feature_changes(alphabet, {old: new}):
            mapping, names = alphabet.counterparts(values), [value[1:] for value in values]
            if mapping.get(old) == new and alphabet.differ_only_in(old, new, names):
                found.append(change := self._change(tuple(sorted(mapping.items()))))
                self._poor[change.pairs] = [
                    ord(pair[0]) for pair in change.pairs if not alphabet.differ_only_in(*pair, names)
                ]
                found += [self._change(change.pairs, None, True)] * (values[0][1:] in FEATURES)
        names = sorted({value[1:] for value in alphabet.feature_values[old] ^ alphabet.feature_values[new]})
        wholes = [("all",), *[("tone",)] * any(name in TONES for name in names)]
        wholes += [("place",)] * (old not in alphabet.vowels and any(name in PLACE_FEATURES for name in names))
        major = [name for name in names if name not in DEPENDENT_FEATURES] or names
        parts = [*combinations(names, 1), *combinations(major, 2)] if len(major) <= 2 else []
        for dimensions in (each for each in (*parts, *wholes) if set(each) <= set(alphabet.dimensions)):
            sources = AGREEMENT_SOURCES[2:] if old in alphabet.vowels else AGREEMENT_SOURCES[:2]
            found += [self._of_all(tier, ANY, Agreement(source, dimensions)) for source in sources]
        return [each for each in found if pair in asks(each)]

    def changes(self, support: Mapping[Pair, float]) -> list[SoundRule]:
        """Each change of a letter that is asked for, and each general change that makes several of them."""
        found, seen = [self._change((pair,)) for pair in support], set()
        general = dict.fromkeys(each for pair in support for each in self._general(pair))
        for change in sorted(general, key=self._encoder.rule_bits):
            shared = asks(change).intersection(support)
            is_new = (key := (shared, change.agreement and change.agreement.source, change.once)) not in seen
            if is_new and (len(shared) > 1 or change.once or (change.agreement and "all" not in change.agreement[1])):
                seen.add(key)
                found.append(change)
        return found

    def like(self, rule: SoundRule, made: Collection[Pair] = ()) -> list[SoundRule]:
        """A rule's own change, and the general ones that cover the changes which it has `made`, or can make."""
        made = frozenset(made or asks(rule))
        general = [each for each in self._general(min(made)) if made <= asks(each)] if made else []
        own = self._change(rule.pairs, rule.agreement, rule.once)
        return list(dict.fromkeys([own, *sorted(general, key=self._encoder.rule_bits)]))

    def guarded(
        self, sites: Sites, change: SoundRule, grouping: Grouping | None = None, trust: float = 1.0
    ) -> Induced | None:
        """The best rule that makes some of these changes. Only with a `grouping` may its guard name features."""
        items, gains, cells = sites.items(change)
        gains *= trust
        target = SOUND_PLACES.index(TARGET)
        if poor := self._poor.get(change.pairs):
            gains[np.isin(items[:, target], poor)] = -self.least_bits
        if gains[gains > 0].sum() <= self.least_bits:
            return None
        features = np.zeros((len(items), self._guards.width - items.shape[1]), np.intp)
        items = np.hstack([items, self._guards.feature_columns(grouping)[cells] if grouping else features])
        surcharge = self._guards.on_features * (self._encoder.some_cells_bits if grouping else Pricing.FORBIDDEN)
        if (found := self._guards.best(items, gains, self.least_bits - LEAST_CONTEXT, surcharge)) is None:
            return None
        context = [test for test in found.tests if test.column != target]
        guard, rows = self._guards.guard(context), self._guards.admitted(items, context)
        guard = guard._replace(conditions=narrowed(change.guard, guard.conditions).conditions)
        by_letter: dict[str, float] = defaultdict(float)
        for code, gain in zip(items[rows, target].tolist(), gains[rows].tolist(), strict=True):
            by_letter[chr(code) if code else ""] += gain
        chosen = self._guards.guard(found.tests).conditions
        options = []
        for kept in self._targets(by_letter, dict(chosen).get(target, change.mapping)):
            if pairs := tuple(pair for pair in change.pairs if pair[0] in kept):
                rule = evolve(change, pairs=pairs, guard=guard)
                gain = sum(by_letter.get(old, 0.0) for old, _ in pairs) - self._encoder.rule_bits(rule)
                options.append(Induced(rule, gain, cells[rows[gains[rows] > 0]].tolist()))
        return max(options, key=lambda each: each.gain, default=None)

    def _targets(self, gains: Mapping[str, float], chosen: Collection[str]) -> Iterator[Collection[str]]:
        """Those that the guard chose, those that gain, and the cheapest class with those and none that lose."""
        good, bad = ({letter for letter, gain in gains.items() if gain * sign > 0} for sign in (1, -1))
        yield from (chosen, good)
        if len(good) > 1 or len(chosen) > 1:
            yield next((each for each in self._classes if good <= each and bad.isdisjoint(each)), ())

    def further_pairs(self, sites: Sites, rule: SoundRule) -> list[Pair]:
        """The changes of other letters that would do good in the same surroundings."""
        if "" in rule.mapping or rule.agreement:
            return []
        alike = [pair for pair in sites.votes if pair[0] and min(pair[1], chr(ord(MOVED) + 1)) == kind(rule)]
        likeliest = sorted(alike, key=lambda pair: -sum(sites.votes[pair].values()))[:MOST_PAIRS]
        return [pair for pair in likeliest if pair not in rule.pairs and sites.gain(*pair, rule.guard) > LEAST_PAIR]
