"""Induces one sound rule, A -> B / L _ R, in two steps: generalise a change to a class, and then learn its context.

A *pair* is a change of one segment, such as b -> p. A *change* is a `SoundRule` with no context yet, and with as many
targets as it could have: b -> p generalises to [-voice] for every voiced segment, or to agreement in voicing with a
neighbour. A beam search over the *sites* where the change could apply then picks the context, and narrows the targets.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import cache, lru_cache, reduce
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
from attrs import evolve

from upsynth_morph.extended.encoding import feature_changes
from upsynth_morph.extended.rules.affixes import Guard
from upsynth_morph.extended.rules.processes import narrowed
from upsynth_morph.extended.rules.sound_rules import (
    AGREEMENT_SOURCES,
    SOUND_PLACES,
    TARGET,
    Agreement,
    SegmentPairs,
    SoundRule,
)
from upsynth_morph.extended.search.guards import GuardSearch
from upsynth_morph.extended.search.sound_rules.sites import SegmentPair, Sites
from upsynth_morph.extended.search.state.data import TrainingData
from upsynth_morph.extended.search.tuning import SoundRules
from upsynth_morph.extended.segments import prosody
from upsynth_morph.extended.segments.alphabet import ANY, DEPENDENT_FEATURES, MOVED, PLACE_FEATURES, SegmentSet

_TARGET = SOUND_PLACES.index(TARGET)


class InducedRule(NamedTuple):
    """A rule with its learned context."""

    rule: SoundRule
    gain: float
    """An estimate of the bits that it saves."""
    helped: list[int]
    """The cells that it brings closer to their forms."""


@lru_cache(1 << 12)
def pairs_of(change: SoundRule) -> frozenset[SegmentPair]:
    """Every change of one segment that a rule can make, metathesis included."""
    return frozenset(change.changes if change.agreement else change.pairs)


def _operation(output: str) -> str:
    """Returns the kind of change that a pair with this output makes."""
    return {"": "deletion", MOVED: "metathesis", ANY: "assimilation"}.get(output, "substitution")


def with_pair(rule: SoundRule, pair: SegmentPair) -> SoundRule:
    """The rule, with one more segment that it changes."""
    return evolve(rule, pairs=tuple(sorted((rule.mapping | dict([pair])).items())))


def merged(rule: SoundRule, other: SoundRule) -> SoundRule | None:
    """Returns one rule that makes the changes of both, or None unless they are substitutions in the same context."""
    are_substitutions = all(old and _operation(new) == "substitution" for old, new in (*rule.pairs, *other.pairs))
    return reduce(with_pair, other.pairs, rule) if are_substitutions and rule.guard == other.guard else None


class RuleInducer:
    """Lists changes and learns their contexts, for one table's alphabet."""

    def __init__(self, data: TrainingData) -> None:
        self._encoder, self._alphabet = encoder, alphabet = data.encoder, data.alphabet
        self._guards = GuardSearch(data, SOUND_PLACES, symbol="context", rule="neighbour", on_features=False)
        self._without_counterpart: dict[SegmentPairs, list[int]] = {}
        """For a change of features, the codes of the segments that would change in other features too."""
        self._change, self._generalisations = cache(self._new_change), cache(self._generalise)
        insertion = self._change((("", min(alphabet.segments)),))
        self.least_bits = encoder.rule_bits(insertion) + SoundRules.LEAST_CONTEXT_BITS
        """A rough lower bound on the bits of a rule."""
        classes = filter(None, (*alphabet.named_classes.values(), *alphabet.natural_classes))
        self._classes = sorted(classes, key=lambda members: encoder.bits("letters", encoder.segment_class(members)))

    def _new_change(self, pairs: SegmentPairs, agreement: Agreement | None = None, once: bool = False) -> SoundRule:
        return SoundRule(self._alphabet, pairs, Guard(), agreement, once)

    def _change_all(self, targets: SegmentSet, new: str, agreement: Agreement | None = None) -> SoundRule:
        return self._change(tuple((old, new) for old in sorted(targets - {new})), agreement)

    def _generalise(self, pair: SegmentPair) -> list[SoundRule]:
        """The changes of whole classes that a change of one segment may be an instance of."""
        (old, new), alphabet = pair, self._alphabet
        if not old:
            return [self._change((pair,))]
        tier = alphabet.tiers["vowel" if old in alphabet.vowels else "consonant"]
        # One consonant may become a vowel, or the reverse. But if all did, the rule would only spell out an affix.
        is_substitution = _operation(new) == "substitution"
        changes = [self._change_all(tier, new)] if not is_substitution or new in tier else []
        if is_substitution:
            changes += [*self._feature_changes(old, new), *self._assimilations(old, new, tier)]
        return [change for change in changes if pair in pairs_of(change)]

    def _feature_changes(self, old: str, new: str) -> Iterator[SoundRule]:
        """Yields each change of one or two features, such as [-voice], that turns `old` into `new`."""
        alphabet = self._alphabet
        for values in feature_changes(alphabet, {old: new}):
            mapping, features = alphabet.counterparts(values), [value[1:] for value in values]
            if mapping.get(old) == new and alphabet.differ_only_in(old, new, features):
                pairs = tuple(sorted(mapping.items()))
                unfit = [ord(pair[0]) for pair in pairs if not alphabet.differ_only_in(*pair, features)]
                self._without_counterpart[pairs] = unfit
                yield self._change(pairs)
                if features[0] in prosody.FEATURES:  # A tone may move by one syllable, without spreading further.
                    yield self._change(pairs, once=True)

    def _assimilations(self, old: str, new: str, tier: SegmentSet) -> Iterator[SoundRule]:
        """Yields each way for a tier to agree with a neighbour that could turn `old` into `new`.

        It agrees in one or two of the features in which those differ, or in tone, in place, or in everything.
        """
        alphabet, is_vowel = self._alphabet, old in self._alphabet.vowels
        differing = sorted({value[1:] for value in alphabet.feature_values[old] ^ alphabet.feature_values[new]})
        major = [name for name in differing if name not in DEPENDENT_FEATURES] or differing
        options = [*combinations(differing, 1), *combinations(major, 2)] if len(major) <= 2 else []
        options.append(("all",))
        if any(name in prosody.TONES for name in differing):
            options.append(("tone",))
        if not is_vowel and any(name in PLACE_FEATURES for name in differing):
            options.append(("place",))
        # A vowel agrees with the nearest vowel, and a consonant with the adjacent segment.
        sources = [place for place in AGREEMENT_SOURCES if place.tier == ("vowel" if is_vowel else "segment")]
        for dimensions, source in product(options, sources):
            if set(dimensions) <= set(alphabet.dimensions):
                yield self._change_all(tier, ANY, Agreement(source, dimensions))

    def changes(self, wanted: Collection[SegmentPair]) -> list[SoundRule]:
        """Each wanted change by itself, and the cheapest general change for each group of them."""
        changes, covered = [self._change((pair,)) for pair in wanted], set()
        general = dict.fromkeys(change for pair in wanted for change in self._generalisations(pair))
        for change in sorted(general, key=self._encoder.rule_bits):
            group, agreement = pairs_of(change).intersection(wanted), change.agreement
            # A general change that covers one wanted pair adds nothing, unless it behaves differently from that pair.
            is_distinct = len(group) > 1 or change.once or (agreement and "all" not in agreement.dimensions)
            key = group, agreement.source if agreement else None, change.once
            if is_distinct and key not in covered:
                covered.add(key)
                changes.append(change)
        return changes

    def changes_like(self, rule: SoundRule, made: frozenset[SegmentPair]) -> list[SoundRule]:
        """A rule's own change, and then the general changes that cover all those which it has `made`."""
        general = [change for change in self._generalisations(min(made)) if made <= pairs_of(change)]
        own = self._change(rule.pairs, rule.agreement, rule.once)
        return list(dict.fromkeys([own, *sorted(general, key=self._encoder.rule_bits)]))

    def induce(self, sites: Sites, change: SoundRule, gain_factor: float = 1.0) -> InducedRule | None:
        """Returns the best rule for some of a change, or None. A lower `gain_factor` favours simpler contexts."""
        items, gains, cells = sites.items(change)
        gains *= gain_factor
        if unfit := self._without_counterpart.get(change.pairs):
            gains[np.isin(items[:, _TARGET], unfit)] = -self.least_bits
        if gains[gains > 0].sum() <= self.least_bits:
            return None
        guards = self._guards
        floor = self.least_bits - SoundRules.LEAST_CONTEXT_BITS
        if (found := guards.best(items, gains, floor)) is None:
            return None

        # Keep the context that was found, and choose the targets anew, since a class may be cheaper than a list.
        context = [test for test in found.tests if test.column != _TARGET]
        guard, rows = narrowed(change.guard, guards.guard(context).conditions), guards.admitted(items, context)
        gain_by_target: dict[str, float] = defaultdict(float)
        for code, gain in zip(items[rows, _TARGET].tolist(), gains[rows].tolist(), strict=True):
            gain_by_target[chr(code) if code else ""] += gain
        tested_targets = dict(guards.guard(found.tests).conditions).get(_TARGET, change.mapping)
        options = []
        for targets in self._target_classes(gain_by_target, tested_targets):
            if pairs := tuple(pair for pair in change.pairs if pair[0] in targets):
                rule = evolve(change, pairs=pairs, guard=guard)
                gain = sum(gain_by_target.get(old, 0.0) for old, _ in pairs) - self._encoder.rule_bits(rule)
                options.append(InducedRule(rule, gain, cells[rows[gains[rows] > 0]].tolist()))
        return max(options, key=lambda option: option.gain, default=None)

    def _target_classes(self, gains: Mapping[str, float], tested: Collection[str]) -> Iterator[Collection[str]]:
        """The targets that the guard search chose, those that gain, and the cheapest class of those with no loser."""
        gainers = {segment for segment, gain in gains.items() if gain > 0}
        losers = {segment for segment, gain in gains.items() if gain < 0}
        yield from (tested, gainers)
        if len(gainers) > 1 or len(tested) > 1:
            yield next((members for members in self._classes if gainers <= members and losers.isdisjoint(members)), ())

    def further_pairs(self, sites: Sites, rule: SoundRule) -> list[SegmentPair]:
        """Changes of other segments that would also pay in a rule's context."""
        if "" in rule.mapping or rule.agreement:
            return []
        operation = min(_operation(new) for _, new in rule.pairs)
        alike = [(old, new) for old, new in sites.votes if old and _operation(new) == operation]
        commonest = sorted(alike, key=lambda pair: -sum(sites.votes[pair].values()))[: SoundRules.FURTHER_PAIRS_TRIED]
        new = (pair for pair in commonest if pair not in rule.pairs)
        return [pair for pair in new if sites.gain(*pair, rule.guard) > SoundRules.LEAST_PAIR_BITS]
