"""Applies the sound-rule moves to a `Hypothesis`, whose affixes and stems stay as they are meanwhile."""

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
    """Revises each rule once, adds rules if `add` is true, and then removes or merges those that do not pay."""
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
        start = analysis
        additions = data.work.budget.iterate(moves.additions(start, UNRESTRICTED, SoundRules.CHANGES))
        # One round of additions is costly, so every rule that it finds gets its chance, best first.
        for other in sorted((other for other in additions if other.total < start.total - TOLERANCE), key=total_of):
            for stage, rule in enumerate(other.rules):
                if rule not in analysis.rules and rule not in start.rules:
                    longer = scorer.with_rule(
                        analysis, len(analysis.rules) if stage == len(start.rules) else stage, rule
                    )
                    if analysis.total - longer.total > (start.total - other.total) * SoundRules.KEPT_GAIN:
                        analysis = longer
        if analysis is start:
            break
    while (simpler := best(moves.simplifications(analysis))) is not analysis:
        analysis = simpler
    improved = hypothesis.with_sound_rules(analysis.rules)
    return improved if improved.beats(hypothesis) else hypothesis


def prune_sound_rules(hypothesis: Hypothesis) -> Hypothesis:
    """Removes each rule that does not pay."""
    for index in reversed(range(len(hypothesis.morphology.sound_rules))):
        rules = hypothesis.morphology.sound_rules
        if not hypothesis.beats(without := hypothesis.with_sound_rules(rules[:index] + rules[index + 1 :])):
            hypothesis = without
    return hypothesis


def without_coincidences(hypothesis: Hypothesis) -> Hypothesis:
    """Removes the rules that so few lexemes need that they may be irregular ones that agree by chance.

    Where segments have features, one lexeme may be evidence enough for a natural rule. The number of lexemes that
    a rule needs then grows with the number that have exceptions.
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
