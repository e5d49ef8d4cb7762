"""The search that a phonologist makes: one affix a column, underlying forms, and ordered sound rules.

A rule pays only once the underlying forms suit it, and they only once it is there. So each step supposes a change,
picks the forms that would be best if that change were free, and only then looks for its context. Analyses with the
same number of rules compete, and the best of each size is taken further in turn.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import cycle
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from upsynth_morph.extended.affixes import Affix, Base, Edit, Guard, Slot, bare
from upsynth_morph.extended.alphabet import MOVED
from upsynth_morph.extended.morphology import Morphology
from upsynth_morph.extended.phonology import SoundRule
from upsynth_morph.extended.search.cuts import Affixes, Cuts
from upsynth_morph.extended.search.fit import Fit
from upsynth_morph.extended.search.frames import Frame, Memo, Rules, Speech
from upsynth_morph.extended.search.inducing import Inducer, Pair, asks, widened
from upsynth_morph.extended.search.sites import Sites, steps
from upsynth_morph.extended.search.table import Floats, Integers, Table

FRAMES, CHANGES, PAIRS = 6, 6, 40
"""How many are tried: ways to cut the forms, changes of each kind, and pairs of letters to make changes of."""
UNEXPLAINED = 0.1
"""The share of an error's cost that stays when a supposed change would mend it."""
WEIGHTS = (1.0, 0.5, 2.0)
"""Of the noise, when an analysis is picked to go on from. Each round has the next."""
PATIENCE = 9
"""The search ends after so many steps without a gain, for each rule of the best analysis and one or two more."""
SLACK, FINALISTS = 15.0, 6
"""Bits by which an analysis may be worse than the best even without its noise; and how many are scored exactly."""

Choice = tuple[int, ...]
"""The number of each column's option."""


class Analysis(NamedTuple):
    """`bits` are those of the affixes, rules and stems."""

    frame: Frame
    choice: Choice
    stems: Integers
    rules: Rules
    bits: float
    noise: float

    @property
    def total(self) -> float:
        return self.bits + self.noise

    @property
    def affixes(self) -> Affixes:
        return tuple(options[k].affixes for options, k in zip(self.frame.options, self.choice, strict=True))

    @property
    def signature(self) -> tuple[object, ...]:
        """The same for analyses that differ only in how their rules are put."""
        return round(self.noise, 1), round(self.bits / 8), self.affixes, *(self.frame.stems[i] for i in self.stems)


class _Errors:
    """What is wrong with every candidate word under some rules, to tell which are best if a change were free."""

    def __init__(self, table: Table, speech: Speech, wanted: Sequence[Memo[list[Pair]]], of: Analysis) -> None:
        self._of, frame, self._effort = of, of.frame, table.effort
        options = [each for column in frame.options for each in column]
        self._firsts = np.cumsum([0, *map(len, frame.options)])
        self._bits = np.array([each.bits for each in options])
        self._noise = np.concatenate([frame.noise(each, of.rules) for each in options])
        self._places = np.concatenate([k * len(frame.stems) + each.stems for k, each in enumerate(options)])
        words = (zip(each.cells, speech.spoken(each.words, of.rules), strict=True) for each in options)
        pairs = [wanted[cell][word] for each in words for cell, word in each]
        self._sizes = np.array(list(map(len, pairs)))
        self._numbers: dict[Pair, int] = {}
        self._pairs = np.array(
            [self._numbers.setdefault(pair, len(self._numbers)) for each in pairs for pair in each], int
        )
        self._owners = np.repeat(np.arange(len(pairs)), self._sizes)
        table.effort.spent += len(pairs) / 30

    def likely_pairs(self) -> dict[Pair, float]:
        """The changes that words ask for. A word counts more if little is wrong with it, and it is near the best."""
        frame, table = self._of.frame, self._table(self._noise)
        chosen = table[self._firsts[:-1] + self._of.choice]
        totals = (
            table - np.repeat(chosen, np.diff(self._firsts), axis=0) + chosen.sum(axis=0) + frame.stem_bits.mean(axis=0)
        )
        best = np.minimum.reduceat(totals.min(axis=0), frame.starts)[frame.rows]
        weights = 0.5 ** ((totals - best).ravel()[self._places] / 10) / np.maximum(1, self._sizes)
        sums = np.bincount(self._pairs, weights[self._owners], len(self._numbers))
        return dict(sorted(zip(self._numbers, sums.tolist(), strict=True), key=lambda item: -item[1])[:PAIRS])

    def _table(self, noise: Floats) -> Floats:
        size = len(self._of.frame.stems)
        return np.asarray(np.bincount(self._places, noise, len(self._bits) * size), float).reshape(-1, size)

    def best(self, free: Iterable[Pair] = ()) -> tuple[float, Choice, Integers]:
        """The bits, affixes and stems, if these changes cost little."""
        frame, is_free = self._of.frame, np.zeros(len(self._numbers))
        is_free[[self._numbers[pair] for pair in free if pair in self._numbers]] = 1 - UNEXPLAINED
        mended = np.bincount(self._owners, is_free[self._pairs], len(self._noise)) / np.maximum(1, self._sizes)
        table, choice = self._table(self._noise * (1 - mended)), list(self._of.choice)
        noise, stem_bits = table[self._firsts[:-1] + choice].sum(axis=0), frame.stem_bits[len(frame.stem_bits) // 2]
        for column, (first, stop) in enumerate(zip(self._firsts, self._firsts[1:], strict=False)):
            trials = noise - table[first + choice[column]] + table[first:stop]
            totals = np.minimum.reduceat(trials + stem_bits, frame.starts, axis=1).sum(axis=1) + self._bits[first:stop]
            choice[column] = int(totals.argmin())
            noise = trials[choice[column]]
        stems, bits = frame.best_stems(noise)
        self._effort.spent += 3 + len(choice) + len(self._noise) / 1000
        return bits + noise[stems].sum() + self._bits[self._firsts[:-1] + choice].sum(), tuple(choice), stems


class UnderlyingSearch:
    def __init__(self, table: Table) -> None:
        self._table, self._speech, self._inducer = table, Speech(table), Inducer(table)
        self._columns = list(dict.fromkeys(cell.features for cell in table.cells))
        self._wanted = [Memo(partial(_pairs_wanted, cell.form)) for cell in table.cells]
        self._shared_saving = cache(self._saving_if_shared)
        self._frames = Memo(partial(Frame, table, self._speech, self._columns))
        self._analyses: dict[tuple[Frame, Choice, Rules], Analysis] = {}
        self._waiting: dict[int, list[Analysis]] = defaultdict(list)

    def best(self, budget: float, lane: int) -> Fit:
        """Lanes start their rounds at different weights."""
        table, done, idle, patience = self._table, set(), 0, 2 * PATIENCE
        for affixes in Cuts(table, self._columns).likeliest()[:FRAMES]:
            self._scored(self._frames[affixes], (0,) * len(self._columns), ())
        least, weights = min(each.total for each in self._analyses.values()), cycle(np.roll(WEIGHTS, -lane))
        while (
            any(self._waiting.values()) and idle < patience and table.effort.spent < budget and not table.effort.is_late
        ):
            weight, size = next(weights), 0
            while size <= max(self._waiting) and table.effort.spent < budget and not table.effort.is_late:
                waiting = [each for each in self._waiting[size] if each.bits < least + SLACK]
                waiting.sort(key=lambda each: -each.bits - weight * each.noise)
                while waiting and waiting[-1].signature in done:
                    waiting.pop()
                self._waiting[size], size = waiting, size + 1
                if waiting:
                    done.add(waiting[-1].signature)
                    self._expand(waiting.pop())
                    best = min(self._analyses.values(), key=lambda each: each.total)
                    now, patience = best.total, PATIENCE * (len(best.rules) + 1 + (best.noise > table.costs.edit_bits))
                    idle, least = 0 if now < least - 1 else idle + 1, now
        ranked = [sorted(self._analyses.values(), key=lambda each: each.bits + w * each.noise) for w in (1.0, 0.8)]
        fits = [self._fit(analysis) for each in ranked for analysis in each[:FINALISTS]]
        return min(fits, key=lambda fit: round(fit.rated.total, 5))

    def without_rules(self) -> Fit:
        """The best affixes and stems that `best` found for no sound rules at all."""
        return self._fit(min((each for each in self._analyses.values() if not each.rules), key=lambda each: each.total))

    def _scored(self, frame: Frame, choice: Choice, rules: Rules) -> Analysis:
        """With each row's best stem."""
        if (key := (frame, choice, rules)) not in self._analyses:
            options = [each[k] for each, k in zip(frame.options, choice, strict=True)]
            noise = np.sum([frame.by_stem(each, frame.noise(each, rules)) for each in options], axis=0)
            stems, bits = frame.best_stems(noise)
            bits += sum(each.bits for each in options) + sum(map(self._table.notation.rule_bits, rules))
            bits -= sum(self._shared_saving(texts) for texts in zip(*(each.affixes for each in options), strict=True))
            self._analyses[key] = Analysis(frame, choice, stems, rules, bits, float(noise[stems].sum()))
            self._table.effort.spent += 4 + len(options)
            self._waiting[len(rules)].append(self._analyses[key])
        return self._analyses[key]

    def _saving_if_shared(self, texts: tuple[str, ...]) -> float:
        """If every column has the same prefix, or suffix, it is written once."""
        table, own = self._table, dict(zip(self._columns, texts, strict=True))
        apart = (Affix(table.guard_for(features), Edit("", text)) for features, text in own.items() if text)
        return sum(map(table.notation.rule_bits, apart)) - sum(map(table.notation.rule_bits, _affixes(table, own)))

    def _expand(self, analysis: Analysis) -> None:
        cut = (
            len(a) == len(b)
            for pairs in zip(analysis.affixes, analysis.frame.affixes, strict=True)
            for a, b in zip(*pairs, strict=True)
        )
        if not all(cut):  # Its frame's stems were read off other cuts.
            analysis = self._scored(self._frames[analysis.affixes], (0,) * len(self._columns), analysis.rules)
        frame, rules = analysis.frame, analysis.rules
        errors = _Errors(self._table, self._speech, self._wanted, analysis)
        total, choice, _ = errors.best()
        self._scored(frame, choice, rules)
        hopes = [(*errors.best(asks(change)), change) for change in self._inducer.changes(errors.likely_pairs())]
        hopes.sort(key=lambda hope: hope[0] + self._table.notation.rule_bits(hope[-1]) / 2)
        outcomes, kinds = Counter[tuple[bool, int]](), Counter[bool]()
        for hoped, choice, stems, change in hopes:
            # An agreement frees more changes than it may make, and many general changes come to the same.
            agrees, is_hopeful = bool(change.agreement), total - hoped > self._inducer.least_bits / 2
            if is_hopeful and kinds[agrees] < CHANGES and outcomes[agrees, round(hoped)] < 2:
                outcomes[agrees, round(hoped)] += 1
                kinds[agrees] += 1
                self._add(analysis._replace(choice=choice, stems=stems), change, dict.fromkeys((len(rules), 0)))
        for index, rule in enumerate(rules):
            self._revise(analysis, index, rule)

    def _add(self, supposed: Analysis, change: SoundRule, stages: Iterable[int]) -> None:
        """Finds a context for the change at each stage, and tries the rule there."""
        frame, choice, rules = supposed.frame, supposed.choice, supposed.rules
        for stage in stages:
            sites = self._sites(supposed, stage)
            if (found := self._inducer.guarded(sites, change)) is None:
                continue
            best = self._scored(frame, choice, (*rules[:stage], found.rule, *rules[stage:]))
            for pair in self._inducer.further_pairs(sites, found.rule)[:3]:
                wider = self._scored(frame, choice, (*rules[:stage], widened(best.rules[stage], pair), *rules[stage:]))
                best = min(best, wider, key=lambda each: each.total)

    def _revise(self, analysis: Analysis, index: int, rule: SoundRule) -> None:
        """Drops a rule, moves it, or finds it anew, perhaps as a more general one that does the work of others too."""
        frame, choice, rest = analysis.frame, analysis.choice, (*analysis.rules[:index], *analysis.rules[index + 1 :])
        self._scored(frame, choice, rest)
        for stage in range(len(rest) + 1):
            self._scored(frame, choice, (*rest[:stage], rule, *rest[stage:]))
        before = self._speech.spoken(self._words(analysis), analysis.rules[:index])
        pairs = zip(before, self._speech.spoken(before, (rule,)), strict=True)
        made = {pair for old, new in pairs if old != new for pair in _pairs_wanted(bare(new), old)} & asks(rule)
        for number, change in enumerate(self._inducer.like(rule, made)[:5]):
            kept = [i for i, each in enumerate(rest) if not number or not asks(each) & asks(change) or each.agreement]
            stage = sum(i < index for i in kept)
            self._add(analysis._replace(rules=tuple(rest[i] for i in kept)), change, [stage])

    def _words(self, analysis: Analysis) -> list[str]:
        """Each cell's underlying form."""
        words = [""] * len(self._table.cells)
        for options, k in zip(analysis.frame.options, analysis.choice, strict=True):
            option = options[k]
            for i in np.flatnonzero(analysis.stems[analysis.frame.rows[option.stems]] == option.stems).tolist():
                words[option.cells[i]] = option.words[i]
        return words

    def _sites(self, analysis: Analysis, stage: int) -> Sites:
        words = self._speech.spoken(self._words(analysis), analysis.rules[:stage])
        pairs = enumerate(
            zip(self._table.cells, map(bare, self._speech.spoken(words, analysis.rules[stage:])), strict=True)
        )
        return Sites(self._table, words, {i: surface for i, (cell, surface) in pairs if surface != cell.form})

    def _fit(self, analysis: Analysis) -> Fit:
        table, frame = self._table, analysis.frame
        texts = dict(zip(self._columns, analysis.affixes, strict=True))
        fixed, slots = table.fixed_slots, []
        for side, kind in ((1, "suffix"), (0, "prefix")):
            slots += (given := [slot for slot in fixed if slot.kind == kind])
            own = {
                each: "" if any(slot.fitting[each] for slot in given) else pair[side] for each, pair in texts.items()
            }
            if affixes := tuple(_affixes(table, own)):
                slots.append(Slot(table.alphabet, kind, affixes))
        bases = [Base.of(table.alphabet, frame.stems[i]) for i in analysis.stems]
        return Fit.of(table, Morphology(tuple(slots), analysis.rules), bases)


def _affixes(table: Table, texts: dict[frozenset[str], str]) -> Iterator[Affix]:
    """A column with no affix needs a line only to keep out that of a column with fewer features."""
    if len(texts) > 1 and len(shared := set(texts.values())) == 1 and all(shared):
        yield Affix(Guard(), Edit("", shared.pop()))
        return
    for features in sorted(filter(None, texts), key=len, reverse=True):
        if texts[features] or any(text and other < features for other, text in texts.items()):
            yield Affix(table.guard_for(features), Edit("", texts[features]))


def _pairs_wanted(form: str, word: str) -> list[Pair]:
    """The edits that part a word from its form."""
    surface = bare(word)
    edits = Levenshtein.editops(surface, form)
    if len(edits) == 2 and (swaps := [each[1] for each in steps(surface, surface, form)[0] if each[1][1] == MOVED]):
        return swaps[:1]
    return [
        ("" if e.tag == "insert" else surface[e.src_pos], "" if e.tag == "delete" else form[e.dest_pos]) for e in edits
    ]
