"""Local search on a `Hypothesis`, which is a set of rules with a stem for each lexeme.

A *sweep* applies each kind of move in turn: to the affixes and their guards (the conditions under which they apply),
the sound rules, the inflection classes and the stems. A move is taken only if it shortens the description length.
"""

from __future__ import annotations

from upsynth_morph.extended.rules.affixes import AFFIX_PLACES
from upsynth_morph.extended.search.affixes.classes import add_classes, mark_disharmonic_stems
from upsynth_morph.extended.search.affixes.moves import AffixMoves, prune_affixes
from upsynth_morph.extended.search.guards import GuardSearch
from upsynth_morph.extended.search.sound_rules.descent import improve_sound_rules, prune_sound_rules
from upsynth_morph.extended.search.sound_rules.induction import RuleInducer
from upsynth_morph.extended.search.state.data import TrainingData
from upsynth_morph.extended.search.state.hypothesis import Hypothesis
from upsynth_morph.extended.search.stems import improve_stems
from upsynth_morph.extended.search.tuning import Schedule


class LocalSearch:
    """Holds the moves for one table, whose caches last from one sweep to the next."""

    def __init__(self, data: TrainingData) -> None:
        self.affix_guards = GuardSearch(data, AFFIX_PLACES, symbol="condition", rule="condition")
        self._data, self._affixes, self._inducer = data, AffixMoves(data, self.affix_guards), RuleInducer(data)

    def sweep(self, hypothesis: Hypothesis, *, sound_rules: bool = True) -> Hypothesis:
        """Reconsiders every affix, class and stem once, and the sound rules too unless told not to."""
        affixes = self._affixes
        affixes.forget()
        hypothesis = affixes.relearn_guards(mark_disharmonic_stems(hypothesis))
        hypothesis = affixes.add(hypothesis)
        if sound_rules:
            hypothesis = improve_sound_rules(hypothesis, self._inducer)
        hypothesis = add_classes(hypothesis, affixes)
        # A stem that is its lemma, has no class and gives every form can hardly get shorter.
        stems = enumerate(zip(self._data.lexemes, hypothesis.bases, strict=True))
        rows = {row for row, (lexeme, base) in stems if base.lexical_class or not lexeme.citation}
        return prune_affixes(improve_stems(hypothesis, sorted(rows.union(hypothesis.wrong_rows))))

    def sound_rules_instead_of_allomorphs(self, hypothesis: Hypothesis) -> Hypothesis:
        """Learns sound rules as if no affix depended on the stem, and then drops the affixes that they make needless.

        Once an alternation has been written into several affixes, no error is left that would suggest the sound rule.
        """
        bare = hypothesis
        for index, affix in hypothesis.free_affixes:
            if affix.guard.conditions or affix.edit.old:
                bare = bare.replacing(index, affix)
        rules = improve_sound_rules(bare.without_empty_slots(), self._inducer).morphology.sound_rules
        if set(rules) <= set(hypothesis.morphology.sound_rules):
            return hypothesis
        trial = self.sweep(prune(hypothesis.with_sound_rules(rules)), sound_rules=False)
        return trial if trial.beats(hypothesis) else hypothesis

    def descend(self, hypothesis: Hypothesis, work_limit: float) -> Hypothesis:
        """Sweeps at least once. It stops when a sweep saves little, or another would pass the limit on the work."""
        work = self._data.work
        while True:
            before, spent = hypothesis, work.spent
            hypothesis = self.sweep(hypothesis)
            least_gain = (hypothesis.total - hypothesis.stem_bits) * Schedule.LEAST_GAIN
            next_cost = (work.spent - spent) * Schedule.NEXT_SWEEP
            gain = before.total - hypothesis.total
            if gain < least_gain or work.is_out_of_time or work.spent + next_cost > work_limit:
                return hypothesis

    def with_classes(self, hypothesis: Hypothesis) -> Hypothesis:
        """Adds inflection classes, and nothing else."""
        self._affixes.forget()
        return prune(add_classes(hypothesis, self._affixes))


def prune(hypothesis: Hypothesis) -> Hypothesis:
    """Removes every rule that does not pay."""
    return prune_sound_rules(prune_affixes(hypothesis))
