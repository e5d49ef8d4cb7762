"""Adds, widens, reorders and removes sound rules, wherever that shortens the description."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import count

from attrs import evolve

from upsynth_morph.extended.rules.sound_rules import SoundRule
from upsynth_morph.extended.search.fit import FAILED, Fit
from upsynth_morph.extended.search.inducing import Inducer, asks, kind, widened
from upsynth_morph.extended.search.sites import Sites
from upsynth_morph.extended.search.stems import restem
from upsynth_morph.extended.search.table import Table

FEW = 0.1
"""A rule that a greater share of the rows need is not the work of bent stems."""
SEVERAL = 4
"""In long, full columns, a new guard must help so many lexemes."""


class SoundSearch:
    def __init__(self, table: Table, inducer: Inducer) -> None:
        self._table, self._inducer = table, inducer
        self._tried: dict[tuple[SoundRule, bool, bool], tuple[float, float]] = {}
        """For a change, the sum of its votes when it was last tried, and what it then promised."""

    def forget(self) -> None:
        self._tried.clear()

    def grow(self, fit: Fit, floor: float, by_tag: bool = False) -> Fit:
        """Adds rules that save more than `floor`. Only if `by_tag` may their guards name features."""
        while not self._table.effort.is_late and (grown := self._round(fit, floor, by_tag)) is not fit:
            fit = grown
        return fit

    def _round(self, start: Fit, floor: float, by_tag: bool) -> Fit:
        fit, offers, last, number = start, [], len(start.morphology.sound_rules), count()
        anywhere = self._table.is_full  # Elsewhere, trying a rule at every place in the order seldom pays.
        for stage in dict.fromkeys((last, 0) if anywhere else (last,)):
            sites = Sites.of(fit, stage)
            sums = {pair: sum(votes.values()) for pair, votes in sites.votes.items()}
            for change in self._inducer.changes(sums):
                support, key = sum(sums.get(pair, 0) for pair in asks(change)), (change, by_tag, stage == last)
                tried, promise = self._tried.get(key, (0.0, 0.0))
                if (
                    min(support - self._inducer.least_bits, promise + max(0.0, support - tried)) > floor
                    and not self._table.effort.is_late
                ):
                    promise, rule = self._guarded(fit, sites, change, by_tag)
                    self._tried[key] = support, promise
                    offers += [(-promise, next(number), rule, key)] if rule and promise > floor else []
        for hope, _, rule, key in sorted(offers):
            if -hope <= floor or self._table.effort.is_late:
                break
            end = len(fit.morphology.sound_rules)
            places = range(end, -1, -1) if anywhere else (end,)
            trial = _best(fit.with_sounds(fit.morphology.with_sound_rules(at, at, rule)) for at in places)
            if (gain := fit.total - trial.total) > max(floor, 1e-6) and (fit is start or gain > -hope * 0.8):
                fit, floor = self._widened(trial, trial.morphology.sound_rules.index(rule), sites), max(floor, gain / 3)
            elif fit is start:
                self._tried[key] = self._tried[key][0], min(gain, floor) if gain > 0 else FAILED
        return fit

    def _guarded(self, fit: Fit, sites: Sites, change: SoundRule, by_tag: bool) -> tuple[float, SoundRule | None]:
        # An insertion in some cells only is an affix.
        found = self._inducer.guarded(sites, change, fit.grouping if by_tag and "" not in change.mapping else None)
        # About a third of a rule is its change.
        if found is None or not self._table.supports(found.helped, self._table.encoder.rule_bits(found.rule) * 2 / 3):
            return FAILED, None
        return max(FAILED, found.gain), found.rule

    def _widened(self, fit: Fit, index: int, sites: Sites) -> Fit:
        """Lets a rule change further letters in the same surroundings."""
        for pair in self._inducer.further_pairs(sites, fit.morphology.sound_rules[index]):
            if (trial := _replaced(fit, index, widened(fit.morphology.sound_rules[index], pair))).beats(fit):
                fit = trial
        return fit

    def prune(self, fit: Fit) -> Fit:
        """Removes the rules that do not pay."""
        for index in reversed(range(len(fit.morphology.sound_rules))):
            fit = _best([_replaced(fit, index), fit])
        return fit

    def unbend(self, fit: Fit) -> Fit:
        """Removes the rules that pay only because a few stems were bent to suit them."""
        start = fit
        for index in reversed(range(len(fit.morphology.sound_rules))):
            without = _replaced(fit, index)
            if len(harmed := _helped(without, fit)) <= len(self._table.rows) * FEW:
                fit = _best([restem(without, harmed), fit])
        return fit if fit is start else restem(fit, fit.wrong_rows)

    def reguard(self, fit: Fit) -> Fit:
        """Gives each rule its best guard, and keeps even the letters that no affix has yet."""
        for index, rule in enumerate(fit.morphology.sound_rules):
            if self._table.effort.is_late:
                break
            without = _replaced(fit, index)
            if other := self._guarded(without, Sites.of(without, index), rule, by_tag=False)[1]:
                trial = _replaced(fit, index, evolve(rule, guard=other.guard))
                is_general = not self._table.is_full or len(_helped(fit, trial)) >= min(self._table.fewest, SEVERAL)
                fit = trial if trial.beats(fit) and trial.noise.sum() < fit.noise.sum() - 1 and is_general else fit
        return fit

    def revise(self, fit: Fit, thorough: bool = True) -> Fit:
        """Takes out each rule in turn, and puts it back only if it pays, with the best guard and letters."""
        for rule in fit.morphology.sound_rules:
            if self._table.effort.is_late or rule not in fit.morphology.sound_rules:
                continue
            index = fit.morphology.sound_rules.index(rule)
            without = _replaced(fit, index)
            sites, options = Sites.of(without, index), [without, fit]
            for change in self._inducer.like(rule)[:3]:
                if (other := self._guarded(without, sites, change, by_tag=thorough)[1]) and other != rule:
                    options.append(_replaced(fit, index, other))
            if thorough and 1 < len(rule.pairs) < 8:
                fewer = (evolve(rule, pairs=rule.pairs[:i] + rule.pairs[i + 1 :]) for i in range(len(rule.pairs)))
                options += [_replaced(fit, index, each) for each in fewer]
            if (fit := _best(options)) is not without:
                fit = self._merged(self._widened(fit, index, sites), index, thorough or self._table.is_full)
        return fit

    def _merged(self, fit: Fit, index: int, reorder: bool) -> Fit:
        """Joins a rule to another of its kind that looks at the same places, or moves it past the others."""
        morphology, rule, options = fit.morphology, fit.morphology.sound_rules[index], [fit]
        rest = morphology.with_sound_rules(index, index + 1)
        for at, other in enumerate(rest.sound_rules):
            alike = (
                kind(rule) == kind(other)
                and "" not in rule.mapping | other.mapping
                and rule.agreement == other.agreement
            )
            shared = len(rule.context.keys() & other.context.keys())
            enough = 1 if self._table.is_small else len(rule.context | other.context)
            if alike and shared >= enough and rule.mapping.keys().isdisjoint(other.mapping):
                both = evolve(other, pairs=tuple(sorted(rule.pairs + other.pairs)))
                options.append(fit.with_sounds(rest.with_sound_rules(at, at + 1, both)))
        if reorder and fit.wrong and len(morphology.sound_rules) > 1:
            without, last = fit.with_sounds(rest), len(rest.sound_rules)
            places = range(last + 1) if self._table.is_small else (0, last)
            options += [without.with_sounds(rest.with_sound_rules(at, at, rule)) for at in places if at != index]
        return _best(options)


def _replaced(fit: Fit, index: int, *rules: SoundRule) -> Fit:
    return fit.with_sounds(fit.morphology.with_sound_rules(index, index + 1, *rules))


def _helped(before: Fit, after: Fit) -> list[int]:
    """The rows that come out better."""
    return before.table.rows_of((after.noise < before.noise - 1e-6).nonzero()[0].tolist())


def _best(fits: Iterable[Fit]) -> Fit:
    """The first of those with the least total."""
    return min(fits, key=lambda fit: round(fit.total, 5))
