"""Greedy improvement of the sound rules of a `Hypothesis`, whose affixes and stems stay as they are meanwhile.

The moves on sound rules work on a lattice of candidate underlying forms, and each yields `Analysis` objects: ordered
rules with their `total` in bits. Here the lattice has just one candidate for each form, the hypothesis's own.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from upsynth_morph.extended.search.sound_rules.induction import RuleInducer
from upsynth_morph.extended.search.sound_rules.lattice import Analysis, Lattice, Scorer, total_of
from upsynth_morph.extended.search.sound_rules.moves import UNRESTRICTED, SoundRuleMoves
from upsynth_morph.extended.search.state.hypothesis import TOLERANCE, Hypothesis
from upsynth_morph.extended.search.stems import improve_stems
from upsynth_morph.extended.search.tuning import Evidence, SoundRules


def improve_sound_rules(hypothesis: Hypothesis, inducer: RuleInducer, *, add: bool = True) -> Hypothesis:
    """Revises each rule once, adds rules if `add` is true, and then removes those that do not pay."""
    data = hypothesis.data
    scorer, given = Scorer(data, hypothesis.features.by_cell), set(data.encoder.given.sound_rules)
    moves = SoundRuleMoves(data, scorer, inducer, only_general=True)
    analysis = scorer.score(Lattice.of(hypothesis), (0,), hypothesis.morphology.sound_rules)

    def best(others: Iterable[Analysis]) -> Analysis:
        allowed = (other for other in data.work.budget.iterate(others) if given <= set(other.rules))
        return min([analysis, *allowed], key=lambda other: round(other.total, 5))

    for rule in analysis.rules:
        if rule in analysis.rules and not rule.guard.features and not data.encoder.is_given(rule):
            analysis = best(moves.revisions(analysis, analysis.rules.index(rule)))
    while add and hypothesis.wrong_cells:
        additions = data.work.budget.iterate(moves.additions(analysis, UNRESTRICTED, SoundRules.CHANGES))
        if (longer := _combined(scorer, analysis, additions)) is analysis:
            break
        analysis = longer
    while (simpler := best(moves.removals(analysis))) is not analysis:
        analysis = simpler
    improved = hypothesis.with_sound_rules(analysis.rules)
    return improved if improved.beats(hypothesis) else hypothesis


def _combined(scorer: Scorer, start: Analysis, additions: Iterable[Analysis]) -> Analysis:
    """Returns `start` with every new rule of `additions`, best first, that still pays after those before it.

    Finding additions is costly, so this takes several from one round. Each of them is `start` with one more rule.
    """
    combined = start
    for addition in sorted((other for other in additions if other.total < start.total - TOLERANCE), key=total_of):
        for stage, rule in enumerate(addition.rules):
            if rule not in combined.rules:
                is_last = stage == len(start.rules)
                longer = scorer.with_rule(combined, len(combined.rules) if is_last else stage, rule)
                if combined.total - longer.total > (start.total - addition.total) * SoundRules.KEPT_GAIN:
                    combined = longer
    return combined


def prune_sound_rules(hypothesis: Hypothesis) -> Hypothesis:
    """Removes each rule that does not pay."""
    for index in reversed(range(len(hypothesis.morphology.sound_rules))):
        rules = hypothesis.morphology.sound_rules
        if not hypothesis.beats(without := hypothesis.with_sound_rules(rules[:index] + rules[index + 1 :])):
            hypothesis = without
    return hypothesis


def without_coincidences(hypothesis: Hypothesis) -> Hypothesis:
    """Removes the rules that so few lexemes need that they may be irregular ones that agree by chance.

    Where segments have phonetic features, one lexeme may be evidence enough for a natural rule. The number of lexemes
    that a rule needs then grows with the number that have exceptions.
    """
    data, uses = hypothesis.data, Counter[object]()
    for row in data.rows:
        right = (hypothesis.derivations[cell] for cell in row if not hypothesis.is_wrong[cell])
        uses.update({rule for derivation in right for rule in derivation.applied_rules})
    fewest = data.fewest_lexemes
    if data.alphabet.segments_with:
        fewest = max(1, min(fewest, len(hypothesis.wrong_rows) // Evidence.IRREGULARS_PER_COINCIDENCE))
    kept = [rule for rule in hypothesis.morphology.sound_rules if uses[rule] >= fewest or data.encoder.is_given(rule)]
    without = hypothesis.with_sound_rules(kept)
    return hypothesis if without is hypothesis else improve_stems(without, without.wrong_rows)
