"""Adds, widens, reorders and removes sound rules, wherever that shortens the description."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import count

from attrs import evolve

from upsynth_morph.extended.affixes import Guard
from upsynth_morph.extended.grammar import SOME_CELLS_BITS, feature_changes
from upsynth_morph.extended.phonology import SOUND_PLACES, TARGET, Pairs, SoundRule
from upsynth_morph.extended.search.fit import FAILED, Fit, Table
from upsynth_morph.extended.search.guards import NEVER, GuardSearch
from upsynth_morph.extended.search.sites import Sites

LEAST_CONTEXT, LEAST_PAIR = 10.0, 6.0
"""Bits that hardly any sound rule's context, or further pair of letters, is below."""


class SoundSearch:
    def __init__(self, table: Table) -> None:
        self._table, self._guards = table, GuardSearch(table, SOUND_PLACES, "context", "neighbour")
        insertion = SoundRule(table.alphabet, (("", min(table.alphabet.letters)),), Guard())
        self._least = table.notation.rule_bits(insertion) + LEAST_CONTEXT
        self._tried: dict[tuple[Pairs, bool, bool], tuple[float, float]] = {}
        """For a change, the sum of its votes when it was last tried, and what it then promised."""

    def forget(self) -> None:
        self._tried.clear()

    def grow(self, fit: Fit, floor: float, by_tag: bool = False) -> Fit:
        """Adds rules that save more than `floor`. Only if `by_tag` may their guards name features."""
        while not self._table.effort.is_late and (grown := self._round(fit, floor, by_tag)) is not fit:
            fit = grown
        return fit

    def _round(self, start: Fit, floor: float, by_tag: bool) -> Fit:
        fit, offers, last, number = start, [], len(start.morphology.sounds), count()
        anywhere = self._table.is_full  # Elsewhere, trying a rule at every place in the order seldom pays.
        for stage in dict.fromkeys((last, 0) if anywhere else (last,)):
            sites = Sites(fit, stage)
            for mapping in self._mappings(sites):
                support = sum(sum(sites.votes.get(pair, {}).values()) for pair in mapping.items())
                key = tuple(mapping.items()), by_tag, stage == last
                tried, promise = self._tried.get(key, (0.0, 0.0))
                if (
                    min(support - self._least, promise + max(0.0, support - tried)) > floor
                    and not self._table.effort.is_late
                ):
                    promise, rule = self._guarded(fit, sites, mapping, by_tag)
                    self._tried[key] = support, promise
                    offers += [(-promise, next(number), rule, key)] if rule and promise > floor else []
        for hope, _, rule, key in sorted(offers):
            if -hope <= floor or self._table.effort.is_late:
                break
            end = len(fit.morphology.sounds)
            places = range(end, -1, -1) if anywhere else (end,)
            trial = _best(fit.with_sounds(fit.morphology.with_sounds(at, at, rule)) for at in places)
            if (gain := fit.total - trial.total) > max(floor, 1e-6) and (fit is start or gain > -hope * 0.8):
                fit, floor = self._widened(trial, trial.morphology.sounds.index(rule), sites), max(floor, gain / 3)
            elif fit is start:
                self._tried[key] = self._tried[key][0], min(gain, floor) if gain > 0 else FAILED
        return fit

    def _mappings(self, sites: Sites) -> Iterator[dict[str, str]]:
        """Each change of a letter that is asked for; then all deletions, and each change of features."""
        alphabet, asked = self._table.alphabet, list(sites.votes)
        yield from ({old: new} for old, new in asked)
        if sum(not new for _, new in asked) > 1:
            yield dict.fromkeys(sorted(alphabet.letters), "")
        seen = set()
        changes = [each for old, new in asked if old and new for each in feature_changes(alphabet, {old: new})]
        for change in sorted(dict.fromkeys(changes), key=len):
            mapping = alphabet.counterparts(change)
            if len(shared := frozenset(mapping.items() & asked)) > 1 and shared not in seen:
                seen.add(shared)
                yield mapping

    def _guarded(
        self, fit: Fit, sites: Sites, mapping: Mapping[str, str], by_tag: bool
    ) -> tuple[float, SoundRule | None]:
        """The best rule that makes some of these changes, with a guess at what it saves."""
        items, gains = sites.items(mapping, self._guards.feature_columns(fit.grouping))
        # An insertion in some cells only is an affix.
        surcharge = self._guards.on_features * (SOME_CELLS_BITS if by_tag and "" not in mapping else NEVER)
        if (found := self._guards.best(items, gains, self._least - LEAST_CONTEXT, surcharge)) is None:
            return FAILED, None
        guard, rows = self._guards.guard(found.tests), self._guards.admitted(items, found.tests)
        conditions = dict(guard.conditions)
        targets = conditions.pop(SOUND_PLACES.index(TARGET), mapping.keys())
        helped = set(map(chr, items[rows[gains[rows] > 0], SOUND_PLACES.index(TARGET)]))
        guard, options = guard._replace(conditions=tuple(conditions.items())), []
        for kept in (targets, helped):
            if pairs := tuple(sorted((old, new) for old, new in mapping.items() if old in kept or not old)):
                options.append(SoundRule(self._table.alphabet, pairs, guard))
        if not options:
            return FAILED, None
        rule = min(options, key=self._table.notation.rule_bits)
        bits, cells = self._table.notation.rule_bits(rule), sites.cells(mapping)[rows[gains[rows] > 0]]
        if not self._table.supports(cells.tolist(), bits * 2 / 3):  # About a third of a rule is its change.
            return FAILED, None
        return max(FAILED, float(gains[rows].sum()) - bits), rule

    def _widened(self, fit: Fit, index: int, sites: Sites) -> Fit:
        """Lets a rule change further letters in the same surroundings."""
        rule = fit.morphology.sounds[index]
        if "" in rule.mapping:
            return fit
        support = {
            pair: sum(votes.values())
            for pair, votes in sites.votes.items()
            if pair[0] and bool(pair[1]) == all(rule.mapping.values())
        }
        for old, new in sorted(support, key=lambda pair: -support[pair])[:12]:
            if rule.mapping.get(old) != new and sites.gain(old, new, rule.guard) > LEAST_PAIR:
                wider = evolve(rule, pairs=tuple(sorted((rule.mapping | {old: new}).items())))
                if (trial := _replaced(fit, index, wider)).beats(fit):
                    fit, rule = trial, wider
        return fit

    def prune(self, fit: Fit) -> Fit:
        """Removes the rules that do not pay."""
        for index in reversed(range(len(fit.morphology.sounds))):
            fit = _best([_replaced(fit, index), fit])
        return fit

    def reguard(self, fit: Fit) -> Fit:
        """Gives each rule its best guard, and keeps even the letters that no affix has yet."""
        for index, rule in enumerate(fit.morphology.sounds):
            without = _replaced(fit, index)
            if other := self._guarded(without, Sites(without, index), rule.mapping, by_tag=False)[1]:
                trial = _replaced(fit, index, evolve(rule, guard=other.guard))
                fit = trial if trial.beats(fit) and trial.noise.sum() < fit.noise.sum() - 1 else fit
        return fit

    def revise(self, fit: Fit, thorough: bool = True) -> Fit:
        """Takes out each rule in turn, and puts it back only if it pays, with the best guard and letters."""
        for rule in fit.morphology.sounds:
            if self._table.effort.is_late or rule not in fit.morphology.sounds:
                continue
            index = fit.morphology.sounds.index(rule)
            without = _replaced(fit, index)
            sites, options = Sites(without, index), [without, fit]
            general = [dict.fromkeys(sorted(self._table.alphabet.letters), "")] * (not any(rule.mapping.values()))
            if rule.spreads:
                fulls = map(self._table.alphabet.counterparts, feature_changes(self._table.alphabet, rule.mapping))
                general += [full for full in fulls if rule.mapping.items() <= full.items()][:2]
            for mapping in (rule.mapping, *general):
                if (other := self._guarded(without, sites, mapping, by_tag=thorough)[1]) and other != rule:
                    options.append(_replaced(fit, index, other))
            if thorough and 1 < len(rule.pairs) < 8:
                fewer = (evolve(rule, pairs=rule.pairs[:i] + rule.pairs[i + 1 :]) for i in range(len(rule.pairs)))
                options += [_replaced(fit, index, each) for each in fewer]
            if (fit := _best(options)) is not without:
                fit = self._merged(self._widened(fit, index, sites), index, thorough or self._table.is_full)
        return fit

    def _merged(self, fit: Fit, index: int, reorder: bool) -> Fit:
        """Joins a rule to another of its kind that looks at the same places, or moves it past the others."""
        morphology, rule, options = fit.morphology, fit.morphology.sounds[index], [fit]
        rest = morphology.with_sounds(index, index + 1)
        for at, other in enumerate(rest.sounds):
            alike = all(rule.mapping.values()) == all(other.mapping.values()) and "" not in rule.mapping | other.mapping
            shared = len(rule.context.keys() & other.context.keys())
            enough = 1 if self._table.is_small else len(rule.context | other.context)
            if alike and shared >= enough and rule.mapping.keys().isdisjoint(other.mapping):
                both = evolve(other, pairs=tuple(sorted(rule.pairs + other.pairs)))
                options.append(fit.with_sounds(rest.with_sounds(at, at + 1, both)))
        if reorder and fit.wrong and len(morphology.sounds) > 1:
            without, last = fit.with_sounds(rest), len(rest.sounds)
            places = range(last + 1) if self._table.is_small else (0, last)
            options += [without.with_sounds(rest.with_sounds(at, at, rule)) for at in places if at != index]
        return _best(options)


def _replaced(fit: Fit, index: int, *rules: SoundRule) -> Fit:
    return fit.with_sounds(fit.morphology.with_sounds(index, index + 1, *rules))


def _best(fits: Iterable[Fit]) -> Fit:
    """The first of those with the least total."""
    return min(fits, key=lambda fit: round(fit.total, 5))
